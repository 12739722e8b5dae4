import errno
import io
import os
import signal
import threading
import time
import zipfile

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

from semilatent.storage.collection import Collection
from semilatent.storage.run import Run, runs_in
from semilatent.workflows import job_kinds, worker
from semilatent.workflows.importing import import_source
from semilatent.workflows.jobs import SPARE, Jobs
from semilatent.workflows.samples import prepare_sample, queue_samples
from semilatent.workflows.uploads import discard_upload, store_upload
from semilatent.workflows.worker import Reporter, run_job, workers


@pytest.fixture
def jobs(tmp_path):
    (tmp_path / "workspace/.jobs").mkdir(parents=True)
    return Jobs(tmp_path / "workspace")


@pytest.fixture
def source(tmp_path):
    rng, folder = np.random.default_rng(0), tmp_path / "source"
    folder.mkdir()
    texts = [" ".join(rng.choice(["cake", "drum", "song", "tree", "bell"], 6)) for _ in range(60)]
    flags = {f"attr:{name}": rng.integers(2, size=60) for name in "abcd"}
    table = pd.DataFrame({"id": range(60), "class": ["x", "y"] * 30, "text": texts, **flags})
    table.to_csv(folder / "items.csv", index=False)
    return folder


def wait_for(jobs, job, condition):
    deadline = time.monotonic() + 120
    while not condition(found := next(one for one in jobs.all() if one.id == job.id)):
        assert time.monotonic() < deadline, found
        time.sleep(0.05)
    return found


def test_a_killed_job_fails_with_its_reason_and_the_next_one_runs(jobs, source):
    stale = jobs.save(jobs.submit("train", "Training", "old"), state="running", process=-1)
    with workers(jobs):
        with FileLock(jobs.workspace / "c/import.lock"):
            job = jobs.submit("import", "Importing", "c", source=str(source))
            job = wait_for(jobs, job, lambda found: found.stage.startswith("Waiting"))
            os.kill(job.process, signal.SIGKILL)
            assert "killed" in wait_for(jobs, job, lambda found: found.state == "failed").reason
        again = jobs.submit("import", "Importing", "c", source=str(source))
        again = wait_for(jobs, again, lambda found: not found.is_active)
    assert again.result == {"message": "Imported: 60 items.", "warnings": []}
    assert "closed" in wait_for(jobs, stale, lambda found: found.state == "failed").reason
    with pytest.raises(ProcessLookupError):
        os.kill(again.process, 0)


def test_a_cancelled_training_leaves_no_run(jobs, source):
    import_source(source, jobs.workspace / "c")
    job = jobs.submit("train", "Training", "c", seed=1)
    assert jobs.submit("train", "Training", "c", seed=1) == job
    jobs.cancel(job)
    assert jobs.active() == []
    assert run_job(jobs, job).state == "cancelled"
    assert runs_in(Collection(jobs.workspace / "c")) == []
    assert run_job(jobs, jobs.submit("train", "Training", "c", seed=1)).result["run"] == "run-001"
    assert [job.kind for job in jobs.active(SPARE)] == ["previews"]


def test_failures_carry_their_reasons(jobs, monkeypatch):
    assert "not a collection" in run_job(jobs, jobs.submit("train", "Training", "c")).reason
    monkeypatch.setitem(job_kinds.KINDS, "faulty", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in run_job(jobs, jobs.submit("faulty", "Dividing", "c")).reason


def test_a_job_fails_with_its_reason_even_if_nothing_can_be_written(jobs, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    job = jobs.submit("train", "Training", "c")
    monkeypatch.setattr("semilatent.workflows.jobs.write_json", refuse)
    assert [run_job(jobs, job)] == jobs.all() and "disk is full" in jobs.all()[0].reason
    assert jobs.active() == []


def test_time_left_follows_the_stage_s_own_pace(jobs, monkeypatch):
    report = Reporter(jobs, jobs.submit("train", "Training", "c"))
    for now, stage, done in ((0, "One", 0), (100, "Two", 0), (110, "Two", 1)):
        monkeypatch.setattr(worker.time, "monotonic", lambda now=now: now)
        report(stage, done, 4)
    assert (jobs.all()[0].fraction, jobs.all()[0].seconds_left) == (0.25, 30)


def test_previews_wait_while_a_training_does(jobs):
    training = jobs.submit("train", "Training", "c")
    report = Reporter(jobs, jobs.submit("previews", "Previews", "c", SPARE))
    step = threading.Thread(target=report, args=("Making", 0, 1), daemon=True)
    step.start()
    step.join(0.4)
    assert step.is_alive()
    jobs.save(training, state="done")
    step.join(10)
    assert not step.is_alive()


def test_an_interrupted_sample_resumes_and_is_then_left_alone(jobs, source):
    folder = jobs.workspace / "sample"

    def interrupt(stage, done, total):
        if (folder / "runs/run-001").exists():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        prepare_sample(source, folder, interrupt)
    queue_samples(jobs, {"sample": source})
    assert run_job(jobs, *jobs.active()).result["run"] == "run-002"
    attributes = [Run(path).summary.attributes for path in runs_in(Collection(folder))]
    assert attributes == [["a", "b", "c", "d"], ["a", "c"]]
    queue_samples(jobs, {"sample": source})
    assert jobs.active() == []


def test_uploads_become_one_zip_and_only_they_are_discarded(jobs, source):
    stored = store_upload(jobs.workspace, {"cats/1.png": io.BytesIO(b"one")})
    assert zipfile.ZipFile(stored).read("cats/1.png") == b"one"
    again = store_upload(jobs.workspace, {"all.ZIP": io.BytesIO(stored.read_bytes())})
    assert again.read_bytes() == stored.read_bytes()
    for path in (stored, source / "items.csv"):
        discard_upload(jobs.workspace, path)
    assert not stored.exists()
    assert (source / "items.csv").exists()
