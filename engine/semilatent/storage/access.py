"""What this process may read and change. Only a server sets limits, and they bind all its threads.

With limits, a file is read only if it lies in a folder that the owner named, or in the upload or
the collection that refers to it. Links are followed before that is judged.
"""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from semilatent.errors import ReadOnlyError, SemilatentError

Place = str | PathLike[str]


@dataclass(frozen=True)
class Access:
    folders: tuple[Path, ...] | None = None  # Resolved. None is no limit.
    uploads: Path | None = None  # Where the server keeps what visitors send
    is_read_only: bool = False


_current = [Access()]


def current() -> Access:
    return _current[-1]


@contextmanager
def limited(access: Access) -> Iterator[None]:
    _current.append(access)
    try:
        yield
    finally:
        _current.pop()


def is_limited() -> bool:
    return current().folders is not None


def may_read(path: Place, home: Place | None = None) -> bool:
    """`home` is the folder of the table or collection that refers to the path."""
    if (folders := current().folders) is None:
        return True
    try:
        real = Path(os.path.realpath(path))
    except ValueError:  # A null character
        return False
    return any(map(real.is_relative_to, folders)) or (
        home is not None and real.is_relative_to(os.path.realpath(home))
    )


def chosen_path(typed: Place) -> Path:
    """A path that someone gave, in full. A refusal does not tell whether it exists."""
    folders, uploads = current().folders, current().uploads
    path = Path(os.path.expanduser(typed)).absolute()  # noqa: PTH111 (never raises)
    if folders is None:
        return path
    path = Path(os.path.normpath(path))
    if path.parent == uploads and may_read(path, uploads):
        return path
    if may_read(path) and (path.is_dir() or may_read(path.parent)):
        return path
    named = f" and from {', '.join(map(str, folders))}" if folders else ""
    raise SemilatentError(f"This server reads only from uploads{named}.")


def without_links_out(entries: Iterable[os.DirEntry[str]]) -> Iterator[os.DirEntry[str]]:
    """A folder's entries, but for links that lead where this process may not read."""
    for entry in entries:
        if is_limited() and entry.is_symlink() and not may_read(entry.path):
            logging.getLogger(__name__).warning(
                "%s is passed over: it is a link that leads out of this server's folders.",
                entry.name,
            )
        else:
            yield entry


def check_links(collection: Path) -> None:
    """Refuse a collection whose own files are links to what this process may not read."""
    waiting = [str(collection)] if is_limited() else []
    while waiting:
        try:
            with os.scandir(waiting.pop()) as listing:
                entries = list(listing)
        except OSError:  # A draft that has just been renamed
            continue
        for entry in entries:
            if entry.is_symlink() and not may_read(entry.path, collection):
                raise SemilatentError(
                    f"{entry.path} is a link that leads out of this server's folders."
                )
            if entry.is_dir(follow_symlinks=False):
                waiting.append(entry.path)


def check_writable() -> None:
    """Called before any change to a workspace. Caches can be made again, and are not changes."""
    if current().is_read_only:
        raise ReadOnlyError("This server is read-only, so nothing was changed.")
