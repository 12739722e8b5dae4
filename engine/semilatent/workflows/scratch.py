"""A copy of a collection to play with, which goes back to the original's state in a moment.

Stored files are replaced and never edited, so the copy shares them through hard links. The label
log is the one file that is edited, and the copy has its own.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path

from filelock import FileLock, Timeout

from semilatent.errors import SemilatentError
from semilatent.storage import access
from semilatent.storage.collection import Collection
from semilatent.storage.files import read_json, write_json
from semilatent.storage.label_log import copy_log
from semilatent.storage.manifest import LOCK, MANIFEST, Manifest, Root

MARK = "scratch.json"
_SHARED = ("items", "codebooks", "words", "posters", "media", "runs", "cache")

Place = str | PathLike[str]


def original_of(folder: Place) -> Path | None:
    """The collection that this is a scratch copy of; None for any other folder.

    A copy that was given another name is someone's to keep, and is scratch no longer.
    """
    path = Path(folder).expanduser().resolve()
    if not (path / MARK).is_file() or (mark := read_json(path / MARK)).get("name") != path.name:
        return None
    original = Root(**mark["original"])
    places = [place.resolve() for place in original.places("", path)]
    if access.is_limited():  # The mark must not bring another folder into the workspace.
        places = [place for place in places if place.parent == path.parent]
    found = (place for place in places if (place / MANIFEST).is_file())
    return next(found, places[0] if places else None)


def make_scratch(collection: Collection | Place, destination: Place | None = None) -> Collection:
    """A copy, by default "NAME (scratch)" beside the original. One that exists is kept as it is."""
    access.check_writable()
    original = Collection(collection.path if isinstance(collection, Collection) else collection)
    beside = original.path.with_name(f"{original.name} (scratch)")
    path = Path(destination or beside).expanduser().resolve()
    if original_of(path) != original.path:
        if path.exists():
            raise SemilatentError(f"{path} exists, and is no scratch copy of {original.name}.")
        if path.is_relative_to(original.path):
            raise SemilatentError(f"A scratch copy cannot lie within {original.name}.")
        with _workroom(path) as room:
            _copy(original, room / "new", path).rename(path)
    return Collection(path)


def reset_scratch(folder: Place) -> Collection:
    """Drop all that was done in a scratch copy, and take the original as it is now."""
    path, original = _checked(folder)
    with _workroom(path) as room:
        fresh = _copy(Collection(original), room / "new", path)
        path.rename(room / "old")
        fresh.rename(path)
    return Collection(path)


def remove_scratch(folder: Place) -> None:
    path, _ = _checked(folder)
    with _workroom(path) as room:
        path.rename(room / "old")


def _checked(folder: Place) -> tuple[Path, Path]:
    access.check_writable()
    path = Path(folder).expanduser().resolve()
    original = original_of(path)
    if original is None or original.is_relative_to(path):
        raise SemilatentError(f"{path} is not a scratch copy, so it is left as it is.")
    try:
        with FileLock(path / LOCK, timeout=0):
            return path, original
    except Timeout:
        raise SemilatentError(f"An import into {path.name} is running. Stop it first.") from None


@contextmanager
def _workroom(path: Path) -> Iterator[Path]:
    """A hidden folder beside the copy, and the only one that is ever deleted."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".scratch-", dir=path.parent) as room:
            yield Path(room)
    except OSError as error:
        raise SemilatentError(f"Cannot write the scratch copy {path}: {error}.") from error


def _link(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:  # Another disk, or one without hard links
        shutil.copy2(source, destination)


def _copy(original: Collection, draft: Path, path: Path) -> Path:
    """Build in `draft` the copy that will lie at `path`."""

    def moved(root: Root) -> Root:
        found = next((place for place in root.places("", original.path) if place.exists()), None)
        return Root.of(found.resolve(), path) if root.absolute and found else root

    access.check_links(original.path)
    draft.mkdir()
    passing = shutil.ignore_patterns(".*", "*.lock")  # Drafts and locks
    for name in _SHARED:
        if (original.path / name).is_dir():
            shutil.copytree(original.path / name, draft / name, ignore=passing, copy_function=_link)
    copy_log(original.path, draft)  # After the runs, which name positions in it
    manifest = original.manifest
    if Manifest.read(original.path) != manifest:
        raise SemilatentError(f"An import changed {original.name} meanwhile. Try again.")
    roots, sources = (list(map(moved, some)) for some in (manifest.roots, manifest.sources))
    replace(manifest, roots=roots, sources=sources).write(draft)
    write_json(draft / MARK, {"name": path.name, "original": asdict(Root.of(original.path, path))})
    return draft
