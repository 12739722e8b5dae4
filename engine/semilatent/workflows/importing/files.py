"""A first look at a source's files: what they hold, and which are the same."""

import hashlib
import os
from collections.abc import Container
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from semilatent.errors import UnreadableMediaError
from semilatent.media.probe import MediaInfo, probe
from semilatent.parallel import ordered_map
from semilatent.progress import Progress
from semilatent.storage.sources.source import Source
from semilatent.workflows.encoding_media import MISSING_FILE

_BLOCK, _BLOCKS = 1 << 16, 64  # Part of the format: stored keys are compared with new ones.


@dataclass(frozen=True)
class FileChecks:
    keys: np.ndarray  # (n_items,) int64, 0 where there is no readable file
    reasons: np.ndarray  # (n_items,) objects: why a named file is unreadable, else ""
    infos: dict[int, MediaInfo]  # By key, for the files that the collection lacks


def file_key(path: Path) -> int:
    """A hash of the size and the content, of which a large file gives evenly spread blocks."""
    if not path.is_file():
        raise UnreadableMediaError("This is not a file.")
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        digest = hashlib.blake2b(str(size).encode(), digest_size=8)
        if size <= _BLOCK * _BLOCKS:
            digest.update(file.read())
        else:
            for block in range(_BLOCKS):
                file.seek(block * (size - _BLOCK) // (_BLOCKS - 1))
                digest.update(file.read(_BLOCK))
    return int.from_bytes(digest.digest(), "little", signed=True)


def _check(known: Container[int], path: Path) -> tuple[int, MediaInfo | None, str]:
    try:
        key = file_key(path)
        return key, None if key in known else probe(path), ""
    except UnreadableMediaError as error:
        return 0, None, str(error)
    except OSError as error:
        return 0, None, f"The file cannot be read: {error.strerror}."


def check_files(source: Source, known: Container[int], progress: Progress) -> FileChecks:
    cells = source.items["path"].tolist()
    paths = list(filter(None, dict.fromkeys(cells)))
    keys, reasons, infos = {"": 0}, {"": MISSING_FILE}, {}
    checks = ordered_map(partial(_check, known), (source.root / path for path in paths))
    for done, (path, (key, info, reason)) in enumerate(zip(paths, checks, strict=True), 1):
        keys[path], reasons[path] = key, reason
        if info is not None:
            infos[key] = info
        progress("Checking files", done, len(paths))
    by_item = np.array([reasons[cell] for cell in cells], object)
    by_item[(source.items["file"] == "").to_numpy()] = ""
    return FileChecks(np.array([keys[cell] for cell in cells], np.int64), by_item, infos)
