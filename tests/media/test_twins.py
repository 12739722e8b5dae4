"""Files as people have them, through the real import, against their clean twins."""

import numpy as np
import pytest

from semilatent.media.images import read_image
from semilatent.workflows.previews import viewable
from tests.media.twins import HEIGHT, SECONDS, WIDTH, place_at, scene, square_in


def likeness(collection, modality, first, second):
    """The Bhattacharyya coefficient of two items' words."""
    counts = collection.counts(modality)[collection.rows_of([first, second])].toarray()
    return np.sqrt(counts.prod(axis=0) / counts.sum(axis=1).prod()).sum()


def facts(collection, item):
    return collection.items.iloc[collection.rows_of([item])[0]]


def modalities_of(collection, item):
    return {name for name in collection.modalities if len(collection.occurrences(name, item).words)}


@pytest.mark.parametrize(("kind", "suffix"), [("video", "mp4"), ("sound", "wav"), ("image", "png")])
def test_words_are_those_of_the_clean_twin(imported, kind, suffix):
    collection, ids = imported
    clean, other = f"{kind}/clean.{suffix}", f"{kind}/other.{suffix}"
    for modality in modalities_of(collection, clean):
        having = [item for item in ids[kind] if (item, modality) != ("video/no-sound.mp4", "mfcc")]
        found = {item: likeness(collection, modality, item, clean) for item in having}
        unlike = likeness(collection, modality, other, clean)
        assert [item for item in having if not found[item] > unlike + 0.12] == [], modality
        assert np.median(list(found.values())) > 0.8, modality
    assert {facts(collection, item).kind for item in ids[kind]} == {kind}


def test_videos_have_their_size_and_length_and_motion_is_at_its_place_and_time(imported):
    collection, ids = imported
    for item in ids["video"]:
        found, length = facts(collection, item), 0.9 * SECONDS if "cut" in item else SECONDS
        assert (found.width, found.height) == pytest.approx((WIDTH, HEIGHT), abs=1), item
        assert found.duration == pytest.approx(length, abs=0.15), item
        x, y, _, time = collection.occurrences("stip", item).places.T
        errors = np.subtract((x, y), place_at(time))
        assert np.abs(errors.mean(axis=1)).max() < 0.035, item


def test_pages_get_each_image_upright_and_in_its_colours(imported):
    collection, ids = imported
    for item in ids["image"]:
        assert (facts(collection, item).width, facts(collection, item).height) == (WIDTH, HEIGHT)
        shown = read_image(viewable(collection, item), WIDTH)
        assert square_in(shown) == pytest.approx(place_at(1), abs=0.01), item
        assert np.abs(shown.astype(int) - scene([1])[0]).mean() < 4, item


def test_items_with_little_in_them_are_kept_with_what_they_have(imported):
    collection, _ = imported
    assert modalities_of(collection, "video/one-frame.mp4") == {"sift", "colour"}
    assert modalities_of(collection, "video/no-sound.mp4") == {"sift", "colour", "stip"}
    assert modalities_of(collection, "sound/click.wav") == {"mfcc"}
    assert modalities_of(collection, "sound/silence.wav") == set()
