import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.svm import SVC

from semilatent.errors import UnreadableMediaError
from semilatent.features.budget import MAX_WORDS, estimate
from semilatent.features.codebook import Codebook
from semilatent.features.extract import extract
from semilatent.features.modalities import CLASSIC_MODALITIES, applies, sense_of
from semilatent.media.probe import probe
from semilatent.media.video import VideoReader
from semilatent.parallel import run_all
from tests.media.makers import beep, clock_frame, write_media

WHOLE = (None, None)


def whole(path, modalities=CLASSIC_MODALITIES):
    (result,) = extract(path, [WHOLE], modalities)
    return result


def same(one, other):
    return one.descriptors.keys() == other.descriptors.keys() and all(
        np.array_equal(part.vectors, other.descriptors[name].vectors)
        and np.array_equal(part.places, other.descriptors[name].places)
        for name, part in one.descriptors.items()
    )


def shaking(seconds, start, end):
    """A square around (x, y) = (0.25, 0.75) that shakes between two times."""
    frames = np.full((round(seconds * 25), 72, 128, 3), 60, np.uint8)
    for index, frame in enumerate(frames):
        left = 27 + (round(3 * np.sin(index * 0.6)) if start <= index / 25 < end else 0)
        frame[49:59, left : left + 10] = (250, 220, 40)
    return frames


@pytest.fixture(scope="module")
def event(tmp_path_factory):
    path = tmp_path_factory.mktemp("event") / "a.mkv"
    return write_media(path, shaking(8, 5, 6), sound=beep(8, 2), sound_codec="flac", offset=30)


def test_words_say_where_and_when(event):
    (result,) = extract(event, [(1, 7)], CLASSIC_MODALITIES)
    places = {name: part.places for name, part in result.descriptors.items()}
    assert places.keys() == set(CLASSIC_MODALITIES)
    assert all(((part[:, 3] >= 1) & (part[:, 3] <= 7)).all() for part in places.values())
    assert places["stip"][:, :2].mean(axis=0) == pytest.approx([0.25, 0.75], abs=0.04)
    assert np.ptp(places["sift"][:, 3]) > 4
    assert np.abs(places["stip"][:, 3] - 5.5).max() < 0.7
    assert np.abs(places["mfcc"][:, 3] - 2.1).max() < 0.13
    assert not places["mfcc"][:, :3].any()
    assert Image.open(io.BytesIO(result.poster)).size == (128, 72)


def test_places_are_in_the_upright_frame(tmp_path):
    path = write_media(
        tmp_path / "a.mp4", shaking(1, 0, 1), prepare=lambda s: s.set_display_rotation(-90)
    )
    places = whole(path).descriptors["stip"].places
    assert places[:, :2].mean(axis=0) == pytest.approx([0.25, 0.25], abs=0.04)


def test_a_span_does_not_depend_on_the_others_or_on_threads(event):
    spans = [(5, None), (9, 10), (None, 3), (1.5, 5.5), (4, 4), (5, 100)]
    together = list(extract(event, spans, CLASSIC_MODALITIES))
    apart = run_all(lambda span: next(extract(event, [span], CLASSIC_MODALITIES)), spans)
    failed = [isinstance(result, UnreadableMediaError) for result in together]
    assert failed == [False, True, False, False, True, False]
    assert all(same(together[index], apart[index]) for index in (0, 2, 3, 5))
    assert same(together[0], together[5]) and not same(together[0], together[3])


def test_items_lack_what_they_do_not_have(tmp_path):
    Image.new("RGB", (50, 50)).save(tmp_path / "black.png")
    Image.new("RGB", (50, 50), "red").save(tmp_path / "red.png")
    write_media(tmp_path / "still.mp4", shaking(2, 0, 0), sound=np.zeros(96000, "f4"))
    write_media(tmp_path / "one_frame.mp4", [clock_frame(0)])
    write_media(
        tmp_path / "offset.wav",
        sound=np.full(9000, 0.25, "f4"),
        sound_codec="pcm_s16le",
        rate=22050,
    )
    write_media(tmp_path / "click.wav", sound=beep(0.003, 0), sound_codec="pcm_s16le")
    assert {path.stem: set(whole(path).descriptors) for path in tmp_path.iterdir()} == {
        "black": set(),
        "red": {"colour"},
        "still": {"sift", "colour"},
        "one_frame": {"sift", "colour"},
        "offset": set(),
        "click": {"mfcc"},
    }


def test_only_what_is_asked_for_is_extracted(event, tmp_path):
    assert set(whole(event, ["stip", "text"]).descriptors) == {"stip"}
    sound = write_media(tmp_path / "a.m4a", sound=beep(1, 0.5))
    result = whole(sound, ["sift"])
    assert result.descriptors == {} and np.ptp(Image.open(io.BytesIO(result.poster))) > 200
    assert [name for name in CLASSIC_MODALITIES if applies(name, result.info)] == ["mfcc"]
    assert [sense_of(name) for name in ("stip", "text", "phog")] == ["moving", "text", "other"]


def test_a_long_video_is_sampled_evenly_and_mostly_not_decoded(tmp_path, monkeypatch):
    frames = [clock_frame(0, 32, 32)] * (240 * 25)
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 240 * 8000).astype("f4")
    path = write_media(tmp_path / "a.mkv", frames, sound=noise, sound_codec="flac", rate=8000)
    decode, decoded = VideoReader._decode, []
    monkeypatch.setattr(
        VideoReader, "_decode", lambda *a: (decoded.append(f[0]) or f for f in decode(*a))
    )
    found = whole(path, ["sift", "mfcc"]).descriptors
    assert 24 < len(decoded) < len(frames) / 3
    for name in "sift", "mfcc":
        assert 0.9 * MAX_WORDS < len(found[name]) <= MAX_WORDS
        per_minute = np.bincount((found[name].places[:, 3] // 60).astype(int))
        assert per_minute == pytest.approx([len(found[name]) / 4] * 4, rel=0.1)


def test_real_clips_have_every_modality_and_about_the_estimated_words(real_data):
    for path in sorted((real_data / "tvhi_originals").glob("*/*.avi")):
        found = whole(path).descriptors
        assert found.keys() == set(CLASSIC_MODALITIES)
        _, n_words = estimate(probe(path), WHOLE, CLASSIC_MODALITIES)
        assert sum(map(len, found.values())) == pytest.approx(n_words, rel=0.3)


@pytest.mark.parametrize(
    ("name", "modality", "reach"),
    [("labelme8", "sift", 0.6), ("labelme8", "colour", 0.45), ("esc10", "mfcc", 0.6)],
)
def test_words_tell_real_classes_apart(real_data, name, modality, reach):
    table = pd.read_csv(real_data / name / "items.csv").query("split == 'train'")
    table = table.groupby("class").sample(16, random_state=0).sort_values("file")
    vectors = [
        whole(real_data / name / file, [modality]).descriptors[modality].vectors
        for file in table.file
    ]
    learn = (table.groupby("class").cumcount() < 10).to_numpy()
    sample = np.concatenate([part[::23] for part, used in zip(vectors, learn, strict=True) if used])
    codebook = Codebook.fit(modality, sample)
    counts = np.array(
        [np.bincount(codebook.quantise(v), minlength=codebook.n_words) for v in vectors]
    )
    roots, classes = np.sqrt(counts / counts.sum(axis=1, keepdims=True)), table["class"].to_numpy()
    assert SVC(C=10).fit(roots[learn], classes[learn]).score(roots[~learn], classes[~learn]) > reach
