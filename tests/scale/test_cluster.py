"""A real scheduler and worker processes on loopback give the result of one machine."""

import os
import socket

import numpy as np
import pytest
from typer.testing import CliRunner

from benchmarks.loopback import loopback_cluster
from semilatent import Collection, SemilatentError, cluster, import_source, on_cluster, train
from semilatent.cli import app
from tests.media.makers import write_clock
from tests.storage.helpers import sound_folders


@pytest.fixture(scope="module")
def workers():
    with loopback_cluster(3) as started:
        yield started


def killing(workers, stage):
    """Progress that kills a worker in the middle of a stage, if possible one that has a task."""
    client, processes = workers
    by_pid = {process.pid: process for process in processes}
    pids = client.run(os.getpid)

    def progress(now, done, total):
        if now == stage and done > 0 and not progress.killed:
            tasks = client.processing()
            progress.killed = by_pid[pids[max(tasks, key=lambda address: len(tasks[address]))]]
            progress.killed.kill()

    progress.killed = None
    return progress


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_import_is_the_same_when_a_worker_is_killed(workers, tmp_path):
    source = tmp_path / "source"
    sound_folders(source, per_class=10)
    (source / "clock").mkdir()
    write_clock(source / "clock" / "one.mp4", seconds=1)
    (source / "clock" / "broken.mp4").write_bytes(b"not a video")
    here = import_source(source, tmp_path / "here")
    progress = killing(workers, "Reading a sample of the media")
    with on_cluster(workers[0].scheduler.address):
        there = import_source(source, tmp_path / "there", progress=progress)
    assert progress.killed.wait() < 0
    assert tasks_done(workers[0]) > 10
    assert there | {"collection": None} == here | {"collection": None}
    for name in here["modalities"]:
        one, other = (Collection(tmp_path / side).counts(name) for side in ("here", "there"))
        np.testing.assert_array_equal(one.toarray(), other.toarray())


def test_training_is_the_same_when_a_worker_is_killed(workers, histograms, low_limits):
    here, before = train(histograms), tasks_done(workers[0])
    progress = killing(workers, "Learning topics")
    with on_cluster(workers[0].scheduler.address):
        there = train(histograms, progress=progress)
    assert progress.killed.wait() < 0
    assert tasks_done(workers[0]) > before + 20
    assert there.metrics == here.metrics
    for name, topics in here.model.topics.items():
        np.testing.assert_array_equal(there.model.topics[name].word_topics, topics.word_topics)
    np.testing.assert_array_equal(there.findings.weights, here.findings.weights)


def test_an_address_without_a_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(SemilatentError, match="No dask scheduler"), on_cluster(address):
            pass


def test_the_commands_take_a_scheduler(workers, tmp_path):
    sound_folders(tmp_path / "source")
    for arguments in (["import", tmp_path / "source"], ["train"]):
        before, address = tasks_done(workers[0]), workers[0].scheduler.address
        line = [*map(str, arguments), str(tmp_path / "made"), "--scheduler", address]
        assert CliRunner().invoke(app, line).exit_code == 0
        assert tasks_done(workers[0]) > before
