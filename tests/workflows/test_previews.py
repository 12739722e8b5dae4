"""Words as media, on pictures and sounds with something planted at a known place or moment."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.io import wavfile

from semilatent.errors import SemilatentError
from semilatent.media.probe import probe
from semilatent.storage.collection import Collection
from semilatent.workflows.browsing import Catalogue
from semilatent.workflows.importing import import_source
from semilatent.workflows.jobs import SPARE, Jobs
from semilatent.workflows.previews import queue_previews, viewable, warm
from semilatent.workflows.training import train
from semilatent.workflows.word_media import TILE, word_sheet, word_sound
from semilatent.workflows.word_places import peak, traces

RATE = 16000


def planted(folder, suffix, write, modality):
    """A run on 40 items, every second one of which has the attribute."""
    rng, names = np.random.default_rng(0), [f"{number}{suffix}" for number in range(40)]
    for number, name in enumerate(names):
        write(folder / name, number % 2, rng)
    table = {"file": names, "attr:planted": [0, 1] * 20, "class": list("xxyy") * 10}
    pd.DataFrame(table).to_csv(folder / "items.csv", index=False)
    import_source(folder / "items.csv", folder / "workspace/c", [modality])
    return train(folder / "workspace/c")


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    def write(path, has_it, rng):
        picture = rng.integers(0, 200, (6, 8, 3), np.uint8)
        picture[..., 0] //= 4
        if has_it:
            picture[:3, 5:] = 250, 10, 10
        Image.fromarray(picture).resize((160, 120), Image.Resampling.NEAREST).save(path)

    return planted(tmp_path_factory.mktemp("pictures"), ".tif", write, "colour")


@pytest.fixture(scope="module")
def sounds(tmp_path_factory):
    def write(path, has_it, rng):
        times = np.arange(3 * RATE) / RATE
        tone = np.sin(2 * np.pi * 1000 * times) * (np.abs(times - 2.3) < 0.4)
        wavfile.write(path, RATE, np.float32(rng.normal(0, 0.02, len(times)) + 0.5 * has_it * tone))

    return planted(tmp_path_factory.mktemp("sounds"), ".wav", write, "mfcc")


def test_patches_and_marks_are_of_the_red_corner(pictures):
    topic = pictures.topics[0]
    first_word = np.array(Image.open(word_sheet(pictures, topic, "colour")))[:TILE, :TILE]
    assert np.median(first_word[..., 0]) > 200
    assert np.median(first_word[..., 1]) < 60
    (trace,) = traces(pictures, topic, pictures.top_items(topic)[0])
    assert np.mean((trace.marks[:, 0] > 0.55) & (trace.marks[:, 1] < 0.6)) > 0.7


def test_the_snippet_and_the_peak_are_of_the_tone(sounds):
    topic = sounds.topics[0]
    rate, snippet = wavfile.read(word_sound(sounds, topic, "mfcc", 0))
    assert np.abs(np.fft.rfft(snippet)).argmax() * rate / len(snippet) == pytest.approx(1000, abs=5)
    # The tone lasts from 1.9 s to 2.7 s, and a word of sound takes in what lies around it.
    assert 1.5 < peak(traces(sounds, topic, sounds.top_items(topic)[0])) < 2.9


def test_what_a_browser_cannot_show_is_converted_once(pictures, sounds):
    for run, item in ((pictures, "1.tif"), (sounds, "1.wav")):
        copy = viewable(run.collection, item)
        made = copy.stat().st_mtime_ns
        assert copy.is_relative_to(run.collection.cache)
        assert probe(copy).playable
        assert viewable(run.collection, item).stat().st_mtime_ns == made


def test_warming_passes_over_a_missing_file_and_is_queued_only_until_done(pictures):
    jobs = Jobs(pictures.collection.path.parent)
    pictures.collection.media_path("0.tif").unlink()
    with pytest.raises(SemilatentError, match="no longer"):
        viewable(pictures.collection, "0.tif")
    queue_previews(jobs, pictures)
    jobs.dismiss(*jobs.active(SPARE))
    warm(pictures)
    n_sheets = sum(len(topic.modalities) for topic in pictures.topics)
    assert len(list(pictures.collection.cache.glob("words/*/*.webp"))) == n_sheets
    queue_previews(jobs, pictures)
    assert jobs.active(SPARE) == []


def test_filters_join_values_of_a_field_with_or_and_fields_with_and(sounds):
    collection = Collection(sounds.collection.path)
    matching = Catalogue(collection, collection.labels()).matching
    assert len(matching([("class", "x"), ("class", "y")])) == 40
    assert matching([("class", "x"), ("has", "planted")]).tolist() == list(range(1, 40, 4))
    assert matching([("class", "x")], "3.WAV").tolist() == [13, 33]
