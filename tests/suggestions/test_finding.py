"""Finding items, and inspecting new ones."""

import json
import wave

import numpy as np
import pytest
from typer.testing import CliRunner

from semilatent import import_source
from semilatent.cli.commands import app
from semilatent.errors import SemilatentError
from semilatent.storage.run import Settings
from semilatent.workflows.correcting import evidence, queue
from semilatent.workflows.finding import Condition, find, more_like, parse
from semilatent.workflows.inspecting import inspect
from semilatent.workflows.predicting import predict
from semilatent.workflows.training import train
from semilatent.workflows.word_places import peak, traces
from tests.storage.helpers import write_table
from tests.suggestions.world import ATTRIBUTES, CLEAR, IDS, PLANTED, UNLABELLED, topic_of


def test_phrases(run, ann):
    ann.review_topic(run, "d2", name="sea")
    for phrase, expected in {
        "has sky, not sea": "+attribute sky/-attribute sea",
        "  SKY and without  Sea;": "+attribute sky/-attribute sea",
        "sky but no sea": "+attribute sky/-attribute sea",
        "no entry and black and white": "+attribute no entry/+attribute black and white",
        "has no no entry": "-attribute no entry",
        'is not a cat, -"sky"': "-class cat/-attribute sky",
        "topic: sea, not d3, Discovered 1": "+topic d2/-topic d3/+topic d1",
        " , ": "",
    }.items():
        read = (f"{'-+'[one.wanted]}{one.field} {one.name}" for one in parse(run, phrase))
        assert "/".join(read) == expected, phrase
    for phrase, message in {
        "has skye": "mean 'sky'",
        "class sky": "no class",
        "not": "'not'",
    }.items():
        with pytest.raises(SemilatentError, match=message):
            parse(run, phrase)
    with pytest.raises(SemilatentError, match="at most"):
        parse(run, "sky, " * 1000)


def test_labels_decide_and_detectors_fill_the_gaps(run):
    name, labels = ATTRIBUTES[CLEAR], run.collection.labels()
    values = labels.attributes[:, labels.attribute_names.index(name)]
    found = find(run, f"has {name}, not cat", 400)
    sure, guessed = found.hits[: found.n_labelled], found.hits[found.n_labelled :]
    assert [hit.row for hit in sure] == np.flatnonzero(
        (values == 1) & (labels.classes != "cat")
    ).tolist()
    assert all(hit.sources == ["label", "label"] and hit.score == 1 for hit in sure)
    assert all(hit.sources == ["detector"] * 2 and hit.row in UNLABELLED for hit in guessed)
    truth = (PLANTED.attributes[:, CLEAR] == 1) & (PLANTED.classes != 0)
    assert truth[[hit.row for hit in guessed]].mean() > 0.85
    assert find(run, "cat, dog").n_found == find(run, "cat").n_found + find(run, "dog").n_found


def test_unknown_is_neither_present_nor_absent_without_a_detector(run):
    assert find(run, "spots").n_found + find(run, "no spots").n_found == 360 - len(UNLABELLED)
    assert find(run, "").n_found == 360
    with pytest.raises(SemilatentError, match="no attribute"):
        find(run, [Condition("attribute", "moon")])


def test_topics_and_examples_find_the_planted_concept(run):
    for wanted in (True, False):
        hits = find(run, [Condition("topic", topic_of(run, 1).id, wanted)], 400).hits
        assert (PLANTED.concepts[[hit.row for hit in hits], 1] == wanted).mean() > 0.85
    rows = np.array([run.collection.rows_of(dict(more_like(run, one, 3))) for one in IDS[:60]])
    assert (rows != np.arange(60)[:, None]).all()
    assert (PLANTED.concepts[rows] == PLANTED.concepts[:60, None]).mean() > 0.8


def test_a_new_item_is_judged_as_the_same_test_item_was(run, tmp_path):
    rows = np.arange(300, 304)
    source = write_table(tmp_path / "new", "id\nw\nx\ny\nz")
    np.savez(source.with_name("counts.npz"), **{n: t[rows] for n, t in PLANTED.counts.items()})
    command = ["predict", str(run.path), str(source), "--json"]
    plain, detailed = (
        json.loads(CliRunner().invoke(app, command + more).stdout) for more in ([], ["--details"])
    )
    assert list(plain[0]) == ["id", "class", "probability", "attributes"]
    for row, short, one in zip(rows, plain, detailed, strict=True):
        assert short.items() <= one.items()
        assert one["nearest"][0] == {"id": IDS[row], "likeness": pytest.approx(1, abs=1e-3)}
        assert one["surprise"] == pytest.approx(run.findings.surprise[row], rel=1e-2)
        assert one["reasons"] == [phrase for _, phrase in run.reasons(row)]


def write_whistle(path, seed, start):
    """Three seconds of noise, with a synthetic warble for one of them unless `start` is None."""
    rng, times = np.random.default_rng(seed), np.arange(48000) / 16000
    sound = rng.normal(0, 500, len(times))
    if start is not None:
        is_on = (times >= start) & (times < start + 1)
        sound += 8000 * is_on * np.sin(2 * np.pi * 1500 * times + 20 * np.sin(30 * times))
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(sound.astype("<i2").tobytes())
    return path


def test_evidence_and_curves_point_at_the_moment_of_the_sound(tmp_path):
    lines = ["file,whistle,split"]
    for number in range(30):
        write_whistle(tmp_path / f"{number}.wav", number, None if number % 2 else 1.8 - number / 20)
        lines.append(f"{number}.wav,{int(number % 2 == 0 and number > 0)},train")
    import_source(write_table(tmp_path, "\n".join(lines)), tmp_path / "made")
    run = train(tmp_path / "made", Settings(n_topics=3))
    entry = queue(run, "attributes").entries[0]
    assert (entry.id, entry.given, entry.suggested) == ("0.wav", False, True)
    assert peak(traces(run, evidence(run, entry), entry.id)) == pytest.approx(2.3, abs=0.55)

    found = inspect(predict(run, write_whistle(tmp_path / "new.wav", 99, 0.2)))
    whistle = found.topics[0]
    assert (whistle.topic.name, found.classes) == ("whistle", {})
    assert 0.2 <= whistle.times[whistle.curves["mfcc"].argmax()] <= 1.2
    assert all(int(name.removesuffix(".wav")) % 2 == 0 for name, _ in found.nearest)
