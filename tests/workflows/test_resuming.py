import shutil

import numpy as np
import pytest

from semilatent import Collection, Reviewer, Settings, train
from semilatent.storage import checkpoints
from tests.workflows.test_training import imported


class Stop(Exception):
    pass


@pytest.fixture(scope="module")
def untouched(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("resuming")).path


@pytest.fixture
def folder(untouched, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "KEPT_FROM", 0)
    return shutil.copytree(untouched, tmp_path / "copy")


def stopped(folder, settings, *moment):
    def progress(*now):
        if now[: len(moment)] == moment:
            raise Stop

    with pytest.raises(Stop):
        train(folder, settings, progress)


def finished(folder, settings):
    """What the run says, and the progress that was reported."""
    said = []
    run = train(folder, settings, lambda *now: said.append(now))
    content = run.metrics, run.summary.confusion, run.items.to_csv(), run.findings.weights.tolist()
    return content, said


@pytest.mark.parametrize(
    ("settings", "moment", "spared"),
    [
        (Settings(), ("Fitting detectors",), "Learning topics"),
        (Settings(folds="part"), ("Measuring each fold", 2), ("Measuring each fold", 1, 3)),
        (Settings("dac-mmst", n_topics=8), ("Fitting media, text and class",), "Learning topics"),
        (Settings("dac-mmst", n_topics=8), ("Analysing",), "Fitting media, text and class"),
    ],
)
def test_a_stopped_training_resumes_and_gives_the_same_run(folder, settings, moment, spared):
    whole, all_steps = finished(folder, settings)
    stopped(folder, settings, *moment)
    resumed, steps = finished(folder, settings)
    assert resumed == whole
    assert any(spared in (step, step[0]) for step in all_steps)
    assert not any(spared in (step, step[0]) for step in steps)
    assert not list(folder.glob("cache/training/*"))


def test_a_damaged_step_is_done_again(folder):
    whole, _ = finished(folder, Settings())
    stopped(folder, Settings(), "Fitting detectors")
    (first,) = folder.glob("cache/training/*/topics-0.npz")
    first.write_bytes(first.read_bytes()[:-200])
    resumed, steps = finished(folder, Settings())
    assert resumed == whole
    assert {total for stage, _, total in steps if stage == "Learning topics"} == {1}


def test_steps_from_other_labels_or_settings_are_not_used(folder):
    stopped(folder, Settings(), "Analysing")
    assert "Learning topics" in np.array(finished(folder, Settings(seed=1))[1])
    collection = Collection(folder)
    other = next(
        name for name in collection.labels().classes if name != collection.labels().classes[0]
    )
    Reviewer(collection, "Reviewer").set_class("000", other)
    assert "Learning topics" in np.array(finished(folder, Settings())[1])


def test_only_the_latest_unfinished_trainings_are_kept(folder, monkeypatch):
    monkeypatch.setattr(checkpoints, "MOST_UNFINISHED", 1)
    for seed in range(3):
        stopped(folder, Settings(seed=seed), "Fitting detectors")
    assert len(list(folder.glob("cache/training/*"))) == 2
    assert "Learning topics" not in np.array(finished(folder, Settings(seed=1))[1])
