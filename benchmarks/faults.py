"""What kills, a full disk and two imports at once leave behind.

    python -m benchmarks.faults [--times 100] [--disk FOLDER] [--seed 0]

The sources are small and synthetic. Each job runs in a fork of this process, and is killed at a
random moment or runs out of room at a random size. Room is a limit on the size of files or, with
--disk, a small empty file system that is filled. Then the collection must open, hold all that was
acknowledged, and end as an undisturbed one does when the job is run again, without redoing its
finished shards or fits. The exit status is 1 if any does not.
"""

import argparse
import json
import os
import resource
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from random import Random

from benchmarks.fault_cases import Case, Say, Unsound, cases, import_twice_at_once
from semilatent.errors import SemilatentError

_REFUSED = 3  # The exit status of a job that ended with a message
_MOST_DISK = 64 << 20


class Job:
    """A function that runs in a fork, and the lines that it says."""

    def __init__(self, work: Callable[[Say], object], file_size: int | None = None) -> None:
        reader, writer = os.pipe()
        self.process = os.fork()
        if not self.process:
            os._exit(self._work(work, writer, file_size))
        os.close(writer)
        self._lines, self.said = os.fdopen(reader), list[str]()

    @staticmethod
    def _work(work: Callable[[Say], object], writer: int, file_size: int | None) -> int:
        if file_size is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, resource.RLIM_INFINITY))
        try:
            work(lambda line: os.write(writer, f"{line}\n".encode()))
        except (SemilatentError, OSError):  # The command line prints either in one line.
            return _REFUSED
        except BaseException:
            resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
            traceback.print_exc()
            return 1
        return 0

    def wait_for(self, wanted: str) -> None:
        for line in self._lines:
            self.said.append(line.strip())
            if self.said[-1] == wanted:
                return

    def end(self) -> int:
        with self._lines:
            self.said += map(str.strip, self._lines)
        return os.waitstatus_to_exitcode(os.waitpid(self.process, 0)[1])


def _check(case: Case, folder: Path, said: list[str], counts: Counter[str], room=None) -> None:
    counts["faults"] += 1
    try:
        with room or nullcontext():
            case.check(folder, said)
        counts.update(case.resume(folder, said))
    except (Unsound, SemilatentError) as error:
        counts["unsound"] += 1
        print(f"{case.name}: {error}", file=sys.stderr)


def kill(case: Case, folder: Path, times: int, random: Random) -> Counter[str]:
    """Moments are spread over the job's own duration. One that comes too late does not count."""
    counts, seconds = Counter(unsound=0), None
    while counts["faults"] < times:
        case.prepare(folder)
        job = Job(lambda say: case.work(folder, say))
        job.wait_for(case.kill_from)
        started = time.perf_counter()
        if seconds is not None:
            time.sleep(random.uniform(0, seconds))
            os.kill(job.process, signal.SIGKILL)
        job.wait_for("end")
        elapsed = time.perf_counter() - started
        if job.end() not in (0, -signal.SIGKILL):
            raise RuntimeError(f"{case.name} failed by itself.")
        if "end" in job.said:
            seconds = elapsed if seconds is None else 0.9 * seconds
        else:
            _check(case, folder, job.said, counts)
    return counts


@contextmanager
def _filled(disk: Path | None, room: int) -> Iterator[None]:
    if disk is None:
        yield
        return
    (filler := disk / "filler").write_bytes(bytes(max(0, shutil.disk_usage(disk).free - room)))
    try:
        yield
    finally:
        filler.unlink()


def fill(case: Case, folder: Path, times: int, random: Random, disk: Path | None) -> Counter[str]:
    """Room is from a kilobyte to a few megabytes. A job that has enough does not count."""
    counts = Counter(unsound=0)
    while counts["faults"] < times:
        case.prepare(folder)
        room = int(2 ** random.uniform(10, 21))
        with _filled(disk, room):
            job = Job(lambda say: case.work(folder, say), None if disk else room)
            status = job.end()
        if status:
            counts["unsound"] += status != _REFUSED
            _check(case, folder, job.said, counts, _filled(disk, 0))
    return counts


def at_once(root: Path, times: int, random: Random) -> Counter[str]:
    counts = Counter(unsound=0)
    for _ in range(times):
        works, is_sound = import_twice_at_once(root)
        first = Job(works[0])
        time.sleep(random.choice([0, random.uniform(0, 0.1)]))
        statuses = Job(works[1]).end(), first.end()
        counts.update(faults=1, unsound=int(any(statuses) or not is_sound()))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--times", type=int, default=100, help="kills of each job")
    parser.add_argument("--disk", type=Path, help="an empty file system of 8 to 64 MB")
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    if asked.disk and shutil.disk_usage(asked.disk).total > _MOST_DISK:
        parser.error("--disk is filled to the brim, so it must be a small one made for this")
    random, fewer, unsound = Random(asked.seed), max(1, asked.times // 5), 0

    def show(fault: str, job: str, counts: Counter[str]) -> int:
        print(json.dumps({"fault": fault, "job": job, **counts}), flush=True)
        return counts["unsound"]

    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        for case in cases(root):
            unsound += show("kill", case.name, kill(case, root / "made", asked.times, random))
            if case.kill_from == "start":
                folder = (asked.disk or root) / "made"
                unsound += show(
                    "full disk", case.name, fill(case, folder, fewer, random, asked.disk)
                )
        unsound += show("two at once", "import", at_once(root, fewer, random))
    sys.exit(bool(unsound))


if __name__ == "__main__":
    main()
