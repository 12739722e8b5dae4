"""Background jobs. Their state is on disk, so any process can queue, watch or cancel them."""

import time
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from semilatent.errors import SemilatentError
from semilatent.storage import access
from semilatent.storage.files import read_json, write_json

WORK, SPARE = "work", "spare"
LANES = (WORK, SPARE)  # Each runs one job at a time. The spare lane gives way to the other.
_KEPT = 20  # Finished jobs
_FULL = "The disk is full, or cannot be written to. Make room, and start it again."


@dataclass(frozen=True)
class Job:
    id: str  # Sorts by the time of submission
    kind: str  # A key of `job_kinds.KINDS`
    title: str
    collection: str  # A folder of the workspace
    arguments: dict[str, Any]
    lane: str = WORK
    state: str = "waiting"  # Then "running", and then "done", "failed" or "cancelled"
    stage: str = ""
    fraction: float = 0.0  # Of the stage
    seconds_left: float | None = None  # In the stage
    process: int = 0
    reason: str = ""  # Why it failed
    result: dict[str, Any] = field(default_factory=dict)

    @property
    def is_active(self) -> bool:
        return self.state in ("waiting", "running")


class Jobs:
    """The queue of one workspace. Once a job is submitted, only its lane's worker writes it."""

    def __init__(self, workspace: Path) -> None:
        self.workspace = workspace
        self.folder = workspace / ".jobs"

    def all(self, lane: str = WORK) -> list[Job]:
        """The oldest first. A job that is cancelled while it waits reads as cancelled at once."""
        found = []
        for path in sorted(self.folder.glob(f"{lane}/[!.]*.json")):
            with suppress(OSError, SemilatentError, TypeError):
                job = Job(**read_json(path))
                if job.state == "waiting" and self.is_cancelled(job):
                    job = replace(job, state="cancelled")
                elif job.is_active and self._path(job, "full").exists():
                    job = replace(job, state="failed", reason=_FULL)
                found.append(job)
        return found

    def active(self, lane: str = WORK) -> list[Job]:
        return [job for job in self.all(lane) if job.is_active]

    def submit(
        self, kind: str, title: str, collection: str, lane: str = WORK, **arguments: Any
    ) -> Job:
        """Queue a job, or return the same one if it is already waiting or running."""
        if lane != SPARE:  # Which only fills caches
            access.check_writable()
        for finished in [job for job in self.all(lane) if not job.is_active][:-_KEPT]:
            self._forget(finished)
        for job in self.active(lane):
            same = (job.kind, job.collection, job.arguments) == (kind, collection, arguments)
            if same and not self.is_cancelled(job):
                return job
        name = f"{time.time_ns():020}-{uuid.uuid4().hex[:6]}"
        try:
            return self.save(Job(name, kind, title, collection, arguments, lane))
        except OSError as error:
            raise SemilatentError(_FULL) from error

    def save(self, job: Job, **changes: Any) -> Job:
        job = replace(job, **changes)
        write_json(self._path(job, "json"), asdict(job))
        return job

    def end(self, job: Job, **changes: Any) -> Job:
        """Save how a job ended. Where that does not fit on the disk, an empty file still does."""
        try:
            return self.save(job, **changes)
        except OSError:
            self._path(job, "full").touch()
            return replace(job, state="failed", reason=_FULL)

    def cancel(self, job: Job) -> None:
        """A running job stops when it next reports its progress."""
        access.check_writable()
        self._path(job, "cancel").touch()

    def is_cancelled(self, job: Job) -> bool:
        return self._path(job, "cancel").exists()

    def dismiss(self, job: Job) -> None:
        """Forget a job that is not running."""
        access.check_writable()
        self._forget(job)

    def _forget(self, job: Job) -> None:
        for suffix in ("json", "cancel", "full"):
            self._path(job, suffix).unlink(missing_ok=True)

    def fail_running(self, lane: str, reason: str, process: int | None = None) -> None:
        """Record that the lane's worker has died: any worker, or the one with this process id."""
        for job in self.all(lane):
            if job.state == "running" and process in (None, job.process):
                self.end(job, state="failed", reason=reason)

    def _path(self, job: Job, suffix: str) -> Path:
        return self.folder / job.lane / f"{job.id}.{suffix}"
