"""The processes that run a workspace's jobs. They stay alive, since starting one costs seconds."""

import gc
import json
import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from semilatent.errors import SemilatentError
from semilatent.storage import access
from semilatent.workflows.jobs import LANES, SPARE, WORK, Job, Jobs
from semilatent.workflows.uploads import UPLOADS

_POLL, _REPORT_EVERY, _RESTART_AFTER = 0.15, 0.2, 1.0  # Seconds
_NICENESS = {WORK: 10, SPARE: 19}  # A click comes before any job.


class CancelledError(BaseException):
    """Raised through a job's own code, which must not take it for a fault of its input."""


class Reporter:
    """A running job's `Progress`: it stores where the job is, and stops it when asked to."""

    def __init__(self, jobs: Jobs, job: Job) -> None:
        self.jobs, self.job = jobs, job
        self._saved = 0.0
        self._stage_start = 0.0, 0.0  # When, and with what fraction done

    def __call__(self, stage: str, done: float, total: float) -> None:
        while self.job.lane == SPARE and self.jobs.active(WORK):
            time.sleep(_POLL)
        if self.jobs.is_cancelled(self.job):
            raise CancelledError
        now, fraction = time.monotonic(), min(1.0, done / total) if total else 0.0
        if stage != self.job.stage or fraction < self.job.fraction:
            self._stage_start = now, fraction
        elif now - self._saved < _REPORT_EVERY:
            return
        elapsed, gained = now - self._stage_start[0], fraction - self._stage_start[1]
        left = (1 - fraction) * elapsed / gained if gained > 0 and elapsed > 0.5 else None
        self.job = self.jobs.save(self.job, stage=stage, fraction=fraction, seconds_left=left)
        self._saved = now


def run_job(jobs: Jobs, job: Job) -> Job:
    """Do one job in this process, and store how it ended."""
    from semilatent.workflows.job_kinds import KINDS

    try:
        job = jobs.save(job, state="running", stage="Starting", process=os.getpid())
        result = KINDS[job.kind](jobs, job, Reporter(jobs, job))
    except CancelledError:
        return jobs.end(job, state="cancelled")
    except (SemilatentError, OSError) as error:
        return jobs.end(job, state="failed", reason=str(error))
    except MemoryError:
        return jobs.end(job, state="failed", reason="There is not enough memory for this job.")
    except Exception as error:
        logging.getLogger(__name__).exception("%s failed", job.title)
        return jobs.end(job, state="failed", reason=f"{type(error).__name__}: {error}")
    return jobs.end(job, state="done", result=result)


def _serve(jobs: Jobs, lane: str) -> None:
    """Run the lane's jobs in order. A second app's worker waits here until the first has gone."""
    with FileLock(jobs.folder / f"{lane}.lock"):
        jobs.fail_running(lane, "The app was closed before this had finished.")
        if lane == WORK:
            import semilatent.workflows.job_kinds  # noqa: F401 (loaded before anyone waits for it)
        while True:
            waiting = [job for job in jobs.all(lane) if job.state == "waiting"]
            if waiting and not (lane == SPARE and jobs.active(WORK)):
                run_job(jobs, waiting[0])
            else:
                time.sleep(_POLL)


def _death(code: int) -> str:
    if code == -9:
        return "Its process was killed, perhaps because memory ran out."
    return f"Its process stopped unexpectedly, with exit code {code}."


def _supervise(jobs: Jobs, lane: str, stopping: threading.Event) -> None:
    command = [sys.executable, "-P", "-m", __name__, str(jobs.workspace), lane]
    command.append(json.dumps(access.current().folders, default=str))
    # A group keeps Ctrl-C away. In a new session, Linux would ignore a worker's low priority.
    while not stopping.is_set():
        with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0) as process:
            while process.poll() is None:
                if stopping.wait(_POLL):
                    return  # Leaving the block closes the pipe, which ends the worker.
        with suppress(OSError):
            jobs.fail_running(lane, _death(process.returncode), process.pid)
        stopping.wait(_RESTART_AFTER)


@contextmanager
def workers(jobs: Jobs) -> Iterator[None]:
    """Keep one worker alive for each lane. They end with the block, or with this process.

    They may read what this process may. They write even if it does not, to prepare the samples.
    """
    stopping = threading.Event()
    threads = [
        threading.Thread(target=_supervise, args=(jobs, lane, stopping), daemon=True)
        for lane in LANES
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for thread in threads:
            thread.join()


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _main(workspace: str, lane: str, named: str) -> None:
    gc.set_threshold(10_000)  # As in the commands: libraries load, and numba compiles, sooner.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS[lane])
    folders = None if (paths := json.loads(named)) is None else tuple(map(Path, paths))
    with access.limited(access.Access(folders, Path(workspace, UPLOADS))):
        _serve(Jobs(Path(workspace)), lane)


if __name__ == "__main__":
    _main(*sys.argv[1:])
