"""The first look at a sample."""

import pandas as pd
import pytest

from semilatent.storage.collection import Collection, collections_in
from semilatent.storage.run import runs_in
from semilatent.workflows.jobs import Jobs
from semilatent.workflows.reviewing import Reviewer
from semilatent.workflows.samples import FIRST_LOOK, queue_samples
from semilatent.workflows.worker import run_job


@pytest.mark.parametrize("is_worked_in", [False, True])
def test_a_first_look_comes_first_and_stays_only_if_it_is_worked_in(tmp_path, is_worked_in):
    source, jobs = tmp_path / "source", Jobs(tmp_path / "workspace")
    source.mkdir()
    texts = ["cake song", "drum song", "cake tree"] * 10 + ["bell drum"] * 10
    table = pd.DataFrame({"id": range(40), "class": ["x", "y"] * 20, "text": texts})
    table.to_csv(source / "items.csv", index=False)
    table[:30].to_csv(source / FIRST_LOOK, index=False)

    queue_samples(jobs, {"sample": source})
    assert run_job(jobs, jobs.active()[0]).result["run"] == "first-look"
    [glance] = map(Collection, collections_in(jobs.workspace))
    assert (glance.name, len(glance.items)) == ("sample (first look)", 30)
    if is_worked_in:
        Reviewer(glance, "Reviewer").set_class("0", "y")

    queue_samples(jobs, {"sample": source})  # As after a stop: the first look is not made again.
    assert run_job(jobs, *jobs.active()).state == "done"
    assert {path.name for path in jobs.workspace.iterdir()} == {
        ".jobs",
        "sample",
        *[glance.name] * is_worked_in,
    }
    whole = Collection(jobs.workspace / "sample")
    assert "bell" in whole.word_names("text")
    assert runs_in(whole)[-1].name == "run-001"
