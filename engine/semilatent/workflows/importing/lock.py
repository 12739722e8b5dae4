"""One change to a collection's items at a time, and clearing up after those that were killed."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from semilatent.errors import SemilatentError
from semilatent.progress import Progress
from semilatent.storage import access
from semilatent.storage.manifest import LOCK, MANIFEST, UNFINISHED
from semilatent.storage.sources.folders import is_system_file

_OURS = {MANIFEST, UNFINISHED, LOCK}


@contextmanager
def locked(folder: Path, progress: Progress) -> Iterator[None]:
    """One import at a time. A first import that fails before any work leaves nothing behind."""
    access.check_writable()
    existed = folder.exists()
    if folder.is_file() or (existed and (names := _names(folder)) and not names & _OURS):
        raise SemilatentError(
            f"{folder} {'is a file' if folder.is_file() else 'holds other files'}. "
            "Give the source first, and then a collection or a new folder."
        )
    lock = FileLock(folder / LOCK)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.25)
        except Timeout:
            progress("Waiting for another import", 0, 1)
    try:
        (folder / UNFINISHED).mkdir(exist_ok=True)
        yield
    finally:
        with suppress(OSError):  # rmdir refuses a folder that holds finished work.
            if (folder / MANIFEST).exists():
                (folder / UNFINISHED).rmdir()
            elif _names(folder) <= _OURS:
                (folder / UNFINISHED).rmdir()
                (folder / LOCK).unlink()
                if not existed:
                    folder.rmdir()
        lock.release()


def _names(folder: Path) -> set[str]:
    return {entry.name for entry in folder.iterdir() if not is_system_file(entry.name)}


def clear_up(folder: Path) -> None:
    """Remove the scratch space, and the half-written files of an import that was killed."""
    shutil.rmtree(folder / UNFINISHED)
    for part in ("items", "codebooks", "posters", "words/*"):
        for leftover in folder.glob(f"{part}/.{'[0-9a-f]' * 32}.*"):
            leftover.unlink()
