"""Pointing a collection at media that has moved. Files are known by their content."""

from collections.abc import Iterable
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from semilatent.errors import SemilatentError, UnreadableMediaError
from semilatent.parallel import ordered_map
from semilatent.progress import Progress, silent
from semilatent.storage import access
from semilatent.storage.collection import Collection
from semilatent.storage.manifest import Root, write_items
from semilatent.storage.sources.folders import is_text, media_in
from semilatent.storage.sources.paths import FileFinder, loose
from semilatent.workflows.importing.files import file_key
from semilatent.workflows.importing.lock import locked

_SAMPLED = 40  # Items of each media folder


def some_lost_file(collection: Collection) -> Path | None:
    """Where a file used to be, if any of a sample is gone. It is quick enough for a page."""
    roots, paths = collection.records["root"].to_numpy(), collection.records["path"]
    for number, root in enumerate(collection.manifest.roots):
        rows = np.flatnonzero(roots == number)
        for path in paths.take(rows[:: len(rows) // _SAMPLED + 1]):
            if root.find(path, collection.path) is None:
                return next(iter(root.places(path, collection.path)), None)
    return None


def relink(
    collection: str | PathLike[str], folder: str | PathLike[str], progress: Progress = silent
) -> dict[str, Any]:
    """Seek the collection's lost files anywhere below a folder, under any names.

    Returns the number of items that were `found`, and the ids of those that are still `missing`.
    Words, labels and runs stay as they are.
    """
    place, folder = Collection(collection).path, access.chosen_path(folder).resolve()
    if not folder.is_dir():
        raise SemilatentError(f"{folder} is not a folder.")
    with locked(place, progress):
        opened = Collection(place)
        lost = _lost(opened)
        paths = lost["file_key"].map(_search(folder, lost, progress)).dropna()
        if len(paths):
            _store(opened, folder, paths)
    if len(lost) and not len(paths):
        raise SemilatentError(
            f"None of the missing files, such as {lost['path'].iat[0]!r}, is in {folder}. "
            "A file that was edited or converted counts as another."
        )
    missing = lost["id"].drop(paths.index).tolist()
    return {"collection": str(place), "found": len(paths), "missing": missing}


def _lost(collection: Collection) -> pd.DataFrame:
    items, roots = collection.records[collection.records["root"] >= 0], collection.manifest.roots
    places = zip(items["root"].tolist(), items["path"].tolist(), strict=True)
    is_lost = [roots[root].find(path, collection.path) is None for root, path in places]
    return items[np.array(is_lost, bool)]


def _search(folder: Path, lost: pd.DataFrame, progress: Progress) -> dict[int, str]:
    """Paths by file key. Files of other names are read only if those of the same do not do."""
    wanted, found = set(lost["file_key"].tolist()), dict[int, str]()
    if not wanted:
        return found
    names = {_name(path) for path in lost["path"].tolist()}
    others = sorted(filter(is_text, media_in(folder)), key=lambda path: _name(path) not in names)
    in_place = filter(None, map(FileFinder(folder).find, lost["path"].tolist()))
    paths = list(dict.fromkeys([*in_place, *others]))
    for done, (path, key) in enumerate(zip(paths, _keys(folder, paths), strict=True), 1):
        if key in wanted:
            found.setdefault(key, path)
        progress("Looking for the files", done, len(paths))
        if len(found) == len(wanted):
            break
    return found


def _name(path: str) -> str:
    return loose(path.rpartition("/")[2])


def _keys(folder: Path, paths: list[str]) -> Iterable[int]:
    def key(path: str) -> int:
        with suppress(UnreadableMediaError, OSError):
            return file_key(folder / path)
        return 0

    return ordered_map(key, paths)


def _store(collection: Collection, folder: Path, paths: pd.Series) -> None:
    manifest, items = collection.manifest, collection.records.copy()
    if (root := Root.of(folder, collection.path)) not in manifest.roots:
        manifest.roots.append(root)
    items.loc[paths.index, "root"] = manifest.roots.index(root)
    items.loc[paths.index, "path"] = paths
    manifest.generation += 1
    write_items(collection.path, manifest.generation, items)
    manifest.write(collection.path)
