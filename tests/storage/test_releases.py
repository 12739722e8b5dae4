"""What each release stored still opens, means the same, and says so when it is damaged."""

import json
import random
import shutil
import sqlite3
import sys
from contextlib import closing

import numpy as np
import pytest

from benchmarks.fault_cases import write_sounds
from semilatent import Collection, Reviewer, Run, import_source, retrain
from semilatent.cli import main
from semilatent.errors import SemilatentError
from semilatent.storage.run import runs_in
from semilatent.workflows.agreement import disagreements
from semilatent.workflows.reviewing import decisions, topic_reviews
from tests.storage.helpers import attributes_of, content_of
from tests.storage.keep_release import BARS, IDS, KEPT, N_ITEMS, VECTORS, results

RELEASES = sorted(KEPT.glob("*.zip"))
PLANTED = ["ab"[number % 2] for number in range(N_ITEMS)]


@pytest.fixture(params=RELEASES, ids=lambda file: file.stem)
def kept(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return Collection(tmp_path / "kept")


@pytest.fixture
def recorded(kept):
    return json.loads((kept.path.parent / "recorded.json").read_text())


def test_there_is_a_small_one():
    assert RELEASES and all(file.stat().st_size < 300_000 for file in RELEASES)


def test_items_and_words(kept):
    assert kept.items["id"].tolist() == IDS
    assert kept.items["split"].tolist() == ["train"] * 10 + ["test"] * 4
    assert kept.column("place")[[0, -1]].tolist() == ["Århus", "007"]
    np.testing.assert_array_equal(kept.counts("bars").toarray(), BARS)
    np.testing.assert_array_equal(kept.vectors("clip"), VECTORS)
    assert [kept.word_names("text")[w] for w in kept.occurrences("text", "1.wav").words] == [
        "rain",
        "drop",
    ]
    heard, counts = kept.occurrences("mfcc", "3.wav"), kept.counts("mfcc").toarray()[3]
    assert counts.any() and (np.bincount(heard.words, minlength=len(counts)) == counts).all()
    assert 0 <= heard.places[:, 3].min() < heard.places[:, 3].max() <= 0.15
    assert kept.media_path("3.wav").read_bytes()[:4] == b"RIFF" and kept.poster("3.wav")


def test_labels_and_reviews(kept, recorded):
    loud, wet = [n % 3 % 2 for n in range(N_ITEMS)], [n % 2 for n in range(N_ITEMS)]
    assert (
        kept.labels(1).classes.tolist() == kept.labels(suggested=False).classes.tolist() == PLANTED
    )
    assert attributes_of(kept, 1) == {"wet": wet, "loud": loud}
    assert kept.labels().classes.tolist() == ["a", "b", "b", *PLANTED[3:]]
    now = {"wet": [0, 1, 1, *wet[3:]], "noisy": [1, *loud[1:]], "hooting": [None] * N_ITEMS}
    assert attributes_of(kept) == now and kept.subsets() == {"few": ["noisy"]}
    assert len(disagreements(kept)) == 1 and {"First", "Second"} <= set(decisions(kept)["who"])
    review = topic_reviews(kept, "run-001")[recorded["topic"]]
    said = review.verdict, review.name, review.note, review.promoted, review.who
    assert said == ("meaningful", "Hoot", "At night", "hooting", "First")


def assert_holds(found, then):
    """A later release may add keys, and round otherwise."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(found[key], value)
    elif isinstance(then, list):
        for pair in zip(found, then, strict=True):
            assert_holds(*pair)
    else:
        assert found == pytest.approx(then, abs=1e-3)


def test_runs_answer_as_they_did(kept, recorded):
    runs = list(map(Run, runs_in(kept)))
    assert [run.summary.settings.model for run in runs] == ["dac-mmst", "m2latm"]
    for run in runs:
        found = results(run, kept.media_path("0.wav").parent)
        assert [one["class"] for one in found["predictions"]] == PLANTED
        assert_holds(found, recorded["runs"][run.name])


def test_work_goes_on(kept, tmp_path):
    import_source(write_sounds(tmp_path / "more", range(20, 22)), kept.path)
    Reviewer(kept.path, "Third").set_class("2.wav", "a")
    later = retrain(kept.path / "runs/run-001")
    assert later.summary.started_from == "run-001" and "noisy" in later.summary.attributes
    assert later.items["predicted"].tolist()[-6:] == ["a", "b"] * 3


def everything(folder):
    collection = Collection(folder)
    found = [
        content_of(collection),
        decisions(collection).to_csv(),
        collection.vectors("clip").tolist(),
    ]
    for name in collection.modalities:
        found += [collection.word_names(name), collection.occurrences(name, "3.wav").words.tolist()]
    for run in map(Run, runs_in(collection)):
        found += [run.items.to_csv(), [run.top_words(topic, "bars") for topic in run.topics]]
    return [*found, collection.poster("3.wav")]


def _noise(content, rng):
    first = rng.randrange(len(content))
    return content[:first] + rng.randbytes(len(content[first : first + 64])) + content[first + 64 :]


@pytest.mark.parametrize("kept", RELEASES[-1:], indirect=True)
@pytest.mark.parametrize(
    "harm",
    [lambda *_: b"", lambda content, _: content[:-99], _noise],
    ids=["emptied", "cut", "noise"],
)
def test_harm_to_any_file_gives_a_message_or_changes_nothing(kept, harm):
    sound, rng, n_refused = everything(kept.path), random.Random(0), 0
    for file in sorted(kept.path.rglob("*.*")):
        if file.stat().st_size and "media" not in file.relative_to(kept.path).parts:
            content = file.read_bytes()
            file.write_bytes(harm(content, rng))
            try:
                assert everything(kept.path) == sound, file
            except SemilatentError as error:
                assert "damaged" in str(error) and str(kept.path) in str(error)
                n_refused += 1
            file.write_bytes(content)
    assert n_refused >= 10


@pytest.mark.parametrize("kept", RELEASES[-1:], indirect=True)
@pytest.mark.parametrize("name", ["collection.json", "labels.sqlite", "runs/run-001/run.json"])
@pytest.mark.parametrize("problem", ["is damaged", "upgrade Semilatent"])
def test_the_command_line_names_the_file_and_the_problem(kept, name, problem, monkeypatch, capsys):
    file = kept.path / name
    if "damaged" in problem:
        file.write_text("[1, 2]")
    elif file.suffix == ".json":
        file.write_text('{"format": 99}')
    else:
        with closing(sqlite3.connect(file)) as connection:
            connection.execute("PRAGMA user_version = 99")
    monkeypatch.setattr(sys, "argv", ["semilatent", "topics", str(kept.path / "runs/run-001")])
    with pytest.raises(SystemExit, match="1"):
        main()
    [line] = capsys.readouterr().err.splitlines()
    assert str(file) in line and problem in line
