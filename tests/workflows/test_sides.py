"""Synthetic pictures and sounds, in which we know what each word of the text refers to."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.io import wavfile
from typer.testing import CliRunner

from semilatent.analysis.ties import bright_places, ties
from semilatent.cli.commands import app
from semilatent.errors import SemilatentError
from semilatent.storage.collection import Collection
from semilatent.storage.run import Settings
from semilatent.workflows import sides
from semilatent.workflows.annotating import retrieve
from semilatent.workflows.exporting import WHAT, export_table
from semilatent.workflows.importing import import_source
from semilatent.workflows.importing.again import collected_warnings, last_source
from semilatent.workflows.reporting import report_bytes
from semilatent.workflows.training import train
from semilatent.workflows.trying import tried_file, try_file

COLOURS = {"red": (220, 30, 30), "blue": (30, 40, 220), "green": (30, 190, 40)}
COLOURS |= {"yellow": (235, 220, 30), "purple": (150, 30, 170), "teal": (20, 170, 170)}
STORIES = [["tax", "loan", "bank", "debt"], ["poem", "verse", "rhyme", "stanza"]]
TONES = {"hum": 220, "drone": 500, "chime": 900, "ring": 1500, "whistle": 2500, "squeak": 5000}
N_ITEMS, N_TEXTLESS = 240, 24


def picture(left, right, rng):
    halves = np.repeat([COLOURS[left], COLOURS[right]], 48, axis=0)
    pixels = np.clip(halves + rng.normal(0, 12, (96, 96, 3)), 0, 255).astype(np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), "png")
    return file.getvalue()


def sound(first, second, rng):
    times, samples = np.arange(48000) / 16000, rng.normal(0, 0.05, 48000)
    for name, middle in ((first, 0.75), (second, 2.25)):
        is_on = abs(times - middle) < rng.uniform(0.1, 0.4)
        samples += 0.3 * np.sin(2 * np.pi * TONES[name] * times) * is_on
    wavfile.write(file := io.BytesIO(), 16000, (samples * 32767).astype(np.int16))
    return file.getvalue()


def planted(folder, names, make, suffix, modality, n_items):
    """Each item has two parts, which its text names, and three words of a story told at random."""
    rng, rows = np.random.default_rng(0), []
    for n in range(n_items):
        first, second = rng.choice(list(names), 2, replace=False)
        (folder / f"{n}{suffix}").write_bytes(make(first, second, rng))
        words = [first, second, *rng.choice(STORIES[rng.integers(2)], 3, replace=False)]
        text = " ".join(words) * (n >= N_TEXTLESS)
        rows.append((f"{n}{suffix}", min(first, second), text, first, second))
    table = pd.DataFrame(rows, columns=["file", "class", "text", "first", "second"])
    table.to_csv(folder / "items.csv", index=False)
    import_source(folder, place := folder.with_name(f"{modality}-made"), [modality, "text"])
    return train(place, Settings(model="dac-mmst")), table.set_index("file")


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    return planted(tmp_path_factory.mktemp("pictures"), COLOURS, picture, ".png", "colour", N_ITEMS)


def test_ties_follow_bayes_rule():
    rng = np.random.default_rng(0)
    word_topics, shares = rng.dirichlet(np.ones(5), 3).T, rng.dirichlet(np.ones(3))
    chances = np.array([0.6, 0.1, 0.3])
    topics = rng.choice(3, 400_000, p=shares)
    regions = (rng.random(len(topics)) > word_topics.cumsum(axis=0)[:, topics]).sum(axis=0)
    is_said = rng.random(len(topics)) < chances[topics]
    simulated = pd.Series(is_said).groupby(regions).mean()
    assert 0.6 * ties(word_topics, shares, chances) == pytest.approx(simulated.to_numpy(), abs=0.02)


def test_only_the_place_and_moment_of_the_ties_are_bright():
    places = np.random.default_rng(0).random((20_000, 4)) * [1, 1, 1, 4]
    is_tied = (places[:, 0] < 0.3) & (places[:, 1] > 0.6) & (places[:, 3] > 3)
    x, y, strength, time = bright_places(places, is_tied * 1.0).T
    assert (x.max() < 0.35, y.min() > 0.55, time.min() > 3, strength.max()) == (1, 1, 1, 1)
    assert len(bright_places(places, np.full(len(places), 0.3))) == 0


def test_words_take_their_sides_and_light_their_halves(pictures):
    run, table = pictures
    sided, lit = [], []
    for item_id, item in table[N_TEXTLESS : N_TEXTLESS + 30].iterrows():
        words = sides.sided_words(run, item_id)
        assert [item["text"][word.start : word.end] for word in words] == item["text"].split()
        sided.append([word.kind == "visual" for word in words])
        halves = (sides.tied_regions(run, item_id, word.word)[0].marks for word in words[:2])
        lit.append([np.mean(marks[:, 0] < 0.5) for marks in halves])
    assert np.mean(sided, axis=0) == pytest.approx([1, 1, 0, 0, 0], abs=0.1)
    assert np.mean(lit, axis=0) == pytest.approx([1, 0], abs=0.1)
    assert sides.visual_rate(run) == pytest.approx(0.4, abs=0.1)
    assert sides.sided_words(run, table.index[0]) == []


def test_a_word_lights_the_moments_of_its_sound(tmp_path):
    (folder := tmp_path / "sounds").mkdir()
    run, table = planted(folder, TONES, sound, ".wav", "mfcc", 80)
    leads = []
    for item_id in table.index[-30:]:
        words = sides.sided_words(run, item_id)[:2]
        curves = (sides.tied_regions(run, item_id, word.word)[0] for word in words)
        leads.append([one.weights[20] - one.weights[60] for one in curves])
    assert np.mean([first > second for first, second in leads]) >= 0.9


def test_a_class_has_its_own_topics_and_items(pictures):
    run, table = pictures
    topic, _ = sides.topics_in(run, "visual", "blue")[0]
    blue = run.collection.word_names("text").index("blue")
    assert blue in run.top_words(topic, "text", 2)  # patches on the border have two colours
    assert set(table["class"][sides.top_items_in(run, topic, "green", 5)]) == {"green"}
    every = sides.topics_in(run, "visual")
    assert len(sides.topics_in(run, "visual", "blue")) < len(every)
    assert set(sides.stick_weights(run)) == {topic.id for topic, _ in every}


def test_words_find_pictures_that_have_no_text(pictures):
    run, table = pictures
    found = retrieve(run, "The REDS, of xyzzy", 3)
    assert list(found.words) == ["red"]
    assert table["text"][found.textless].tolist() == [""] * 3
    for ids in (found.textless, found.written):
        assert table.loc[ids, ["first", "second"]].eq("red").any(axis=1).tolist() == [True] * 3
    assert not table["text"][found.unwritten].str.contains("red").any()
    with pytest.raises(SemilatentError, match="None of these words"):
        retrieve(run, "xyzzy")


def test_a_new_picture_gets_both_lists(pictures, tmp_path):
    run, content = pictures[0], picture("teal", "red", np.random.default_rng(1))
    tried = try_file(run, "=../new, one.PNG", io.BytesIO(content))
    assert tried.inspection.item.id == "=../new, one.PNG"
    assert set([*tried.inspection.words.visible][:2]) == {"teal", "red"}
    assert set(tried.inspection.words.goes_with) == {*STORIES[0], *STORIES[1]}
    assert Image.open(tried_file(run.collection, tried.copy)).size == (96, 96)
    with pytest.raises(SemilatentError):
        tried_file(run.collection, "../../collection.json")
    with pytest.raises(SemilatentError, match="No item can be predicted"):
        try_file(run, "broken.png", io.BytesIO(b"not a picture"))
    assert try_file(run, "text", None, "blue tax").inspection.words is None

    (tmp_path / "new.png").write_bytes(content)
    command = ["predict", str(run.path), str(tmp_path / "new.png"), "--details"]
    (listed,) = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert listed["visible"] == pytest.approx(tried.inspection.words.visible)
    assert "stanza" in CliRunner().invoke(app, command).stdout


def test_exports_and_the_report_serve_this_model_too(pictures):
    run = pictures[0]
    tables = {what: export_table(run.collection, what) for what in WHAT}
    assert set(tables["topics"]["kind"]) == {"visual", "non-visual"}
    assert tables["profiles"].shape == (N_ITEMS, 1 + len(run.topics))
    assert b"Non-visual 1" in report_bytes(run)


def test_an_import_leaves_its_source_and_warnings(pictures, tmp_path):
    source = last_source(pictures[0].collection)
    assert source.name == "items.csv"
    pd.read_csv(source).head(30).to_csv(few := source.with_name("a few%.csv"), index=False)
    with collected_warnings() as warnings:
        import_source(few, tmp_path / "few", ["text", "mfcc"])
    assert warnings == ["Left out, since no training item has such words: mfcc."]
    assert last_source(Collection(tmp_path / "few")) == few
