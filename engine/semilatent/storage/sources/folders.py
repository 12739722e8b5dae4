"""A folder of class folders, a flat folder, or one media file."""

import logging
import os
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from semilatent.errors import SemilatentError
from semilatent.media.probe import MEDIA_SUFFIXES
from semilatent.storage import access, limits
from semilatent.storage.manifest import MANIFEST, METADATA_PREFIX, UNFINISHED
from semilatent.storage.names import keyword
from semilatent.storage.sources.source import GivenLabels, Source, column_reading, item_frame
from semilatent.storage.sources.tables import METADATA, ROLES, SPLITS

_SYSTEM = re.compile(
    r"\..*|~\$.*|__macosx|@eadir|\$recycle\.bin|system volume information|lost\+found"
    r"|(eh)?thumbs\.db|desktop\.ini|icon\r|_?thumb(nail)?s|albumart(small|_\{.*)\.jpg",
    re.IGNORECASE | re.DOTALL,
)
_VALIDATION = ("val", "valid", "validation", "dev")


def is_system_file(name: str) -> bool:
    return _SYSTEM.fullmatch(name) is not None


def is_media(name: str) -> bool:
    return name[name.rfind(".") :].lower() in MEDIA_SUFFIXES


def entries_of(folder: Path | str) -> list[os.DirEntry[str]]:
    """What a folder holds, but for system files and what this process may not read."""
    with os.scandir(folder) as listing:
        own = (entry for entry in listing if not is_system_file(entry.name))
        return list(access.without_links_out(own))


def _media_below(folder: str, prefix: str, above: frozenset[str]) -> Iterator[str]:
    """Links are followed unless they lead back up. Collections are passed over."""
    real = os.path.realpath(folder)
    entries = entries_of(folder)
    if real in above or any(entry.name in (MANIFEST, UNFINISHED) for entry in entries if prefix):
        return
    for entry in entries:
        if entry.is_dir():
            yield from _media_below(entry.path, f"{prefix}{entry.name}/", above | {real})
        elif is_media(entry.name):
            yield prefix + entry.name


def media_in(folder: Path) -> list[str]:
    """The path of each media file, from the folder."""
    paths = list(islice(_media_below(str(folder), "", frozenset()), limits.ITEMS + 1))
    if len(paths) > limits.ITEMS:
        raise limits.exceeded(f"files in {folder.name}", limits.ITEMS)
    return paths


def read_folder(folder: Path) -> Source:
    if not (paths := media_in(folder)):
        raise SemilatentError(
            f"{folder} holds no videos, images or sounds, no items.csv and no LDA-C files."
        )
    return _source(folder, folder, paths)


def read_file(file: Path) -> Source:
    return _source(file, file.parent, [file.name])


def _source(origin: Path, root: Path, paths: list[str]) -> Source:
    names = {path: _readable(path) for path in paths}
    paths = sorted(paths, key=lambda path: (names[path], path))
    ids = np.array([names[path] for path in paths], object)
    if len(twins := np.flatnonzero(ids[1:] == ids[:-1])):
        raise SemilatentError(
            f"Two files are named {ids[twins[0]]!r}, with accents stored in two ways: rename one."
        )
    splits, folders = _meaning([name.split("/")[:-1] for name in ids])
    classes = np.array([parts[0].strip() if parts else "" for parts in folders], object)
    stored = [path if is_text(path) else "" for path in paths]
    columns = {"id": ids, "file": ids, "path": stored, "split": splits}
    readings = [column_reading("File", ROLES["file"], ids)]
    if splits.any():
        readings.append(column_reading("Top folder", ROLES["split"], splits))
    if classes.any():
        readings.append(column_reading("Folder", ROLES["class"], classes))
    if any(len(parts) > 1 for parts in folders):
        nested = np.array(["/".join(parts) for parts in folders], object)
        columns[f"{METADATA_PREFIX}folder"] = nested
        readings.append(column_reading("Nested folder", METADATA, nested))
    items = item_frame(len(ids), columns)
    return Source(origin, root, items, GivenLabels.of_classes(classes), readings)


def _readable(path: str) -> str:
    return unicodedata.normalize("NFC", path.encode(errors="backslashreplace").decode()).strip()


def is_text(path: str) -> bool:
    """False for a name in an old encoding, whose bytes Python keeps as surrogates."""
    return path.encode(errors="ignore").decode() == path


def _meaning(folders: list[list[str]]) -> tuple[np.ndarray, list[list[str]]]:
    """Each file's split, and its folders from the class down. Loose files have neither."""
    splits = np.full(len(folders), "", object)
    while filed := list(filter(None, folders)):
        tops = {parts[0] for parts in filed}
        if not splits.any() and (sides := _sides(tops)):
            splits = np.array([sides[parts[0]] if parts else "" for parts in folders], object)
        elif len(tops) > 1 or any(len(parts) == 1 for parts in filed):
            break  # These are classes, and not one folder that only wraps the others.
        folders = [parts[1:] for parts in folders]
    return splits, folders


def _sides(tops: set[str]) -> dict[str, str]:
    """Each folder's split, if all of them name one. Validation is test, if nothing else is."""
    sides = {top: SPLITS.get(keyword(top), "") for top in tops}
    side = "train" if "test" in sides.values() else "test"
    validation = sorted(top for top in tops if keyword(top) in _VALIDATION)
    sides |= dict.fromkeys(validation, side)
    if set(sides.values()) != {"train", "test"}:
        return {}
    for top in validation:
        logging.getLogger(__name__).warning("The folder %r counts as %s.", top, side)
    return sides
