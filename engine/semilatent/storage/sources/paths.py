"""Finding files whose names a table spells as another system would."""

import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from semilatent.storage import access

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")


def loose(name: str) -> str:
    """What spellings of a file name share on macOS and Windows."""
    return unicodedata.normalize("NFC", name).casefold()


def loose_path(path: str) -> str:
    return loose(posixpath.normpath(path.replace("\\", "/")))


def named(files: list[Path], stem: str, suffixes: tuple[str, ...]) -> Path | None:
    """The file of that name in any letter case, with the first of the suffixes that is there."""
    by_name = {loose(file.name): file for file in files}
    names = (loose(f"{stem}{suffix}") for suffix in suffixes)
    return next((by_name[name] for name in names if name in by_name), None)


class FileFinder:
    """Looks for files from one folder, and lists each folder at most once."""

    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self._listings: dict[str, tuple[set[str], dict[str, list[str]]]] = {}

    def find(self, cell: str) -> str:
        """The path from the root as the file system spells it, or "" if there is no such file.

        An absolute path that does not exist, as from another computer, is sought under the root
        by its longest tail. A file that this process may not read does not exist.
        """
        if not cell:
            return ""
        if access.is_limited() and ".." in cell.split("/"):  # Its way may not be listed.
            cell = os.path.normpath(Path(os.path.realpath(self._root), cell))
        if not _ABSOLUTE.match(cell):
            return self._walk("", cell.split("/"))
        if self._may_read(cell) and os.path.isfile(cell):  # noqa: PTH113 (never raises)
            return cell
        parts = cell.split("/")
        found = self._walk("/", parts) if cell.startswith("/") else ""
        tails = (self._walk("", parts[first:]) for first in range(1, min(len(parts), 64)))
        return found or next(filter(None, tails), "")

    def _may_read(self, path: str) -> bool:
        return not access.is_limited() or access.may_read(Path(self._root, path), self._root)

    def _walk(self, folder: str, parts: list[str]) -> str:
        for part in parts:
            if part in ("", "."):
                continue
            exact, by_loose_name = self._listing(folder)
            if part not in exact:
                matches = by_loose_name.get(loose(part), [])
                same_case = [name for name in matches if unicodedata.normalize("NFC", name) == part]
                if len(same_case or matches) != 1:
                    return ""
                part = (same_case or matches)[0]
            folder += f"{part}/"
        return folder.removesuffix("/") if self._may_read(folder) else ""

    def _listing(self, folder: str) -> tuple[set[str], dict[str, list[str]]]:
        if folder not in self._listings:
            names = []
            if self._may_read(folder):
                with suppress(OSError):
                    names = os.listdir(Path(self._root, folder))  # noqa: PTH208 (names, not paths)
            by_loose_name = defaultdict(list)
            for name in names:
                by_loose_name[loose(name)].append(name)
            self._listings[folder] = {*names, ".."}, by_loose_name
        return self._listings[folder]
