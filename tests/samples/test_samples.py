import json
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from sample_data.generators.social_events.encoding import write_clip
from sample_data.generators.social_events.script import write_script
from sample_data.generators.social_events.tables import first_look_table, items_table, truth
from semilatent.workflows.samples import FIRST_LOOK
from semilatent_samples import SAMPLES

EVENTS = SAMPLES["social-events"]
TRUTH = json.loads((Path(__file__).parents[2] / "sample_data/truth/social-events.json").read_text())


def read_items(name, table="items.csv"):
    return pd.read_csv(SAMPLES[name] / table, dtype=str, keep_default_na=False)


def decode_sound(path):
    with av.open(path) as movie:
        frames = list(movie.decode(audio=0))
    return np.concatenate([frame.to_ndarray()[0] for frame in frames]), frames[0].sample_rate


def decode_pictures(path):
    with av.open(path) as movie:
        return np.array([frame.to_ndarray(format="gray") for frame in movie.decode(video=0)], float)


def test_the_samples_are_under_10_mb_together():
    files = [path for folder in SAMPLES.values() for path in folder.rglob("*") if path.is_file()]
    assert 5e6 < sum(path.stat().st_size for path in files) < 10e6


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_holds_its_listed_files_and_credits_only(name):
    folder = SAMPLES[name]
    found = [path.relative_to(folder).as_posix() for path in folder.rglob("*.*")]
    assert set(found) - {FIRST_LOOK} == {*read_items(name)["file"], "items.csv", "CREDITS.md"}


def test_the_stored_table_and_truth_are_what_the_generator_makes():
    clips = write_script()
    assert truth(clips) == TRUTH
    assert items_table(clips).to_dict("list") == read_items("social-events").to_dict("list")
    few = read_items("social-events", FIRST_LOOK)
    assert first_look_table(clips).to_dict("list") == few.to_dict("list")


def test_the_table_differs_from_the_truth_only_where_the_truth_says():
    withheld = {name for name, concept in TRUTH["concepts"].items() if concept["withheld"]}
    for row in read_items("social-events").to_dict("records"):
        clip = TRUTH["clips"][row["file"]]
        assert clip["wrong"] == (row["class"] not in ("", clip["class"]))
        if row["attributes"]:
            expected = set(clip["concepts"]) - withheld - set(clip["missed_attributes"])
            assert set(row["attributes"].split("; ")) - {"none"} == expected
        if row["split"] == "test":
            assert row["class"] == clip["class"]
            assert row["attributes"] and not clip["missed_attributes"]


def test_flaws_and_oddities_are_planted():
    items, clips = read_items("social-events"), TRUTH["clips"].values()
    assert (items["class"] == "").sum() == 8
    assert (items["attributes"] == "").sum() == 10
    assert sum(clip["wrong"] for clip in clips) == 8
    assert sum(clip["odd"] for clip in clips) == 8
    assert sum(len(clip["missed_attributes"]) for clip in clips) == 6


@pytest.mark.parametrize("concept", TRUTH["concepts"])
def test_a_concept_varies_within_classes(concept):
    clips = pd.DataFrame(TRUTH["clips"].values())
    present = clips["concepts"].map(lambda concepts: concept in concepts)
    shares = present.groupby(clips["class"]).mean()
    assert present.sum() >= 15
    assert shares.between(0.15, 0.85).any()


def test_a_clip_is_made_the_same_way_twice_and_as_it_is_stored(tmp_path):
    clip = next(clip for clip in write_script() if {"fireworks", "confetti"} <= set(clip.concepts))
    first, second = tmp_path / "first.mp4", tmp_path / "second.mp4"
    write_clip(clip, first)
    write_clip(clip, second)
    assert first.read_bytes() == second.read_bytes()
    assert np.abs(decode_pictures(first) - decode_pictures(EVENTS / clip.file)).mean() < 3
    made, stored = decode_sound(first)[0], decode_sound(EVENTS / clip.file)[0]
    assert np.corrcoef(made, stored)[0, 1] > 0.9


@pytest.mark.parametrize("file", list(TRUTH["clips"])[::20])
def test_a_clip_suits_browsers_and_is_loud_when_the_truth_says(file):
    with av.open(EVENTS / file) as movie:
        video, audio = movie.streams.video[0].cctx, movie.streams.audio[0].cctx
        assert (video.codec.name, video.pix_fmt, audio.codec.name) == ("h264", "yuv420p", "aac")
    content = (EVENTS / file).read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")
    assert len(decode_pictures(EVENTS / file)) == 48
    sound, rate = decode_sound(EVENTS / file)
    spans = [
        span
        for name, span in TRUTH["clips"][file]["concepts"].items()
        if "heard" in TRUTH["concepts"][name]["modalities"]
    ]
    assert spans
    for start, end in spans:
        assert sound[int(start * rate) : int(end * rate)].std() > 0.02
    if (first := min(spans)[0]) > 0.2:
        assert sound[: int((first - 0.1) * rate)].std() < 0.01


def test_every_emoji_has_a_picture_a_class_and_text():
    items = read_items("emoji")
    assert (items != "").all(axis=None)
    assert items["class"].value_counts().min() >= 50
    assert not items["text"].str.contains("skin tone").any()
    for file in items["file"]:
        with Image.open(SAMPLES["emoji"] / file) as image:
            assert image.size == (64, 64)
            assert image.convert("RGBA").getbbox()


def test_ids_do_not_give_away_wrong_labels():
    wrong = [number for number, clip in enumerate(TRUTH["clips"].values()) if clip["wrong"]]
    assert np.ptp(wrong) > len(TRUTH["clips"]) / 2
