"""A table file as named columns of text, wherever its header is."""

import logging
import unicodedata
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from semilatent.errors import SemilatentError
from semilatent.storage import limits
from semilatent.storage.names import fold, keyword, unescape_formula
from semilatent.storage.sources.rows import Row, readings_of
from semilatent.storage.sources.text_files import ROWS_ABOVE_HEADER

KNOWN_COLUMNS = ("id", "file", "start", "end", "class", "split", "group", "text", "attributes")

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Table:
    path: Path
    columns: dict[str, np.ndarray]  # Each is (n_rows,) objects of stripped text
    numbers: np.ndarray  # (n_rows,) the row numbers that people see

    def __len__(self) -> int:
        return len(self.numbers)

    def name_of(self, wanted: str) -> str | None:
        """How this table spells one of our own column names."""
        return next((name for name in self.columns if keyword(name) == wanted), None)

    def cells(self, wanted: str) -> np.ndarray:
        """One of our own columns, which is all blank if the table lacks it."""
        name = self.name_of(wanted)
        return np.full(len(self), "", object) if name is None else self.columns[name]

    def refuse(self, bad: np.ndarray, column: str, problem: str) -> None:
        """Raise for the first bad row, if there is one. `problem` follows the quoted cell."""
        if bad.any():
            raise SemilatentError(self._about(bad, column, problem))

    def doubt(self, odd: np.ndarray, column: str, problem: str) -> None:
        """The same as a warning."""
        if odd.any():
            _logger.warning("%s", self._about(odd, column, problem))

    def _about(self, rows: np.ndarray, column: str, problem: str) -> str:
        row, name = int(rows.argmax()), self.name_of(column) or column
        return (
            f"{self.path.name}, row {self.numbers[row]}, column {name!r}: "
            f"{self.columns[name][row][:80]!r} {problem}."
        )

    def refuse_repeats(self, values: np.ndarray, column: str, advice: str) -> None:
        repeated = pd.Index(values, object).duplicated()
        if repeated.any():
            first = self.numbers[np.argmax(values == values[repeated.argmax()])]
            self.refuse(repeated, column, f"repeats row {first}: {advice}")


def mapped(cells: np.ndarray, function: Callable[[str], Any], dtype: Any = object) -> np.ndarray:
    """Apply a function once to each distinct cell."""
    distinct = list(dict.fromkeys(listed := cells.tolist()))
    results = dict(zip(distinct, map(function, distinct), strict=True))
    return np.fromiter(map(results.__getitem__, listed), dtype, len(cells))


class _Header(NamedTuple):
    merit: tuple[int, int]  # How many of our columns it names, and how many in all
    sheet: str
    row: Row
    below: Iterator[Row]
    problem: SemilatentError | None  # That reading the top rows met


def read_cells(path: Path, required: Collection[str]) -> Table:
    """Find the header, which names one of the required columns, and read the rows below it."""
    headers = _headers(path, required)
    best = max(headers, key=lambda header: header.merit)
    if best.problem:
        raise best.problem
    for other in headers:
        if other.sheet != best.sheet and other.merit[0] == best.merit[0]:
            raise SemilatentError(
                f"{path.name}: the sheets {best.sheet!r} and {other.sheet!r} both look like the "
                "table. Put their rows on one sheet, or hide all but the one to read."
            )
    for sheet in dict.fromkeys(other.sheet for other in headers if other.sheet != best.sheet):
        _logger.warning("%s: the sheet %r is read, and %r is not.", path.name, best.sheet, sheet)
    return _table(path, best.row, best.below)


def _headers(path: Path, required: Collection[str]) -> list[_Header]:
    """The top rows of each sheet or separator that name a required column: at least one."""
    headers, first_rows = [], []
    for sheet, rows in readings_of(path):
        top: list[Row] = []
        problem = None
        try:
            top.extend(islice(rows, ROWS_ABOVE_HEADER))
        except SemilatentError as error:
            problem = error
        first_rows.append((next((cells for _, cells in top if any(cells)), []), problem))
        for place, row in enumerate(top, 1):
            names = {keyword(cell) for cell in row[1] if len(cell) < 40}
            if names.intersection(required):
                merit = len(names.intersection(KNOWN_COLUMNS)), sum(map(bool, row[1]))
                headers.append(_Header(merit, sheet, row, chain(top[place:], rows), problem))
    if not headers:
        widest, problem = max(first_rows, key=lambda first: len(first[0]), default=([], None))
        found = ", ".join(repr(cell[:30]) for cell in widest[:8] if cell.strip())
        needed = " or ".join(map(repr, required))
        raise problem or SemilatentError(
            f"{path.name} needs a column named {needed}, and "
            + (f"its first row has {found}." if found else "it is empty.")
        )
    return headers


def _clean(cell: str) -> str:
    text = cell.replace("\0", "").replace("\xa0", " ").replace("\r\n", "\n").replace("\r", "\n")
    text = text.strip().strip("\ufeff\u200b").strip()  # Of no width, from joining or pasting
    return unescape_formula(unicodedata.normalize("NFC", text))


def _grid(path: Path, rows: Iterator[Row], width: int) -> tuple[np.ndarray, np.ndarray]:
    """The numbers (n,) and cells (n, width) of the rows that are not empty."""
    limits.check(f"columns in {path.name}", width, limits.COLUMNS)
    numbers, flat = [], []
    for number, cells in rows:
        if len(cells) > width and (extra := "".join(cells[width:]).strip()):
            raise SemilatentError(
                f"{path.name}, row {number}, column {width + 1}: {extra[:80]!r} has no column "
                "name above it. Name the column, or quote the cell that holds the separator."
            )
        if "".join(cells).strip() not in ("", "```"):  # A table copied with its code fence
            numbers.append(number)
            flat += cells if len(cells) == width else (cells + [""] * width)[:width]
            if len(flat) > limits.TABLE_CELLS or len(numbers) > limits.ITEMS:
                limits.check(f"rows in {path.name}", len(numbers), limits.ITEMS)
                limits.check(f"cells in {path.name}", len(flat), limits.TABLE_CELLS)
    if not numbers:
        raise SemilatentError(f"{path.name} has a header and no rows below it.")
    return np.array(numbers), np.array(flat, object).reshape(-1, width)


def _table(path: Path, header: Row, rows: Iterator[Row]) -> Table:
    names = [_clean(cell) for cell in header[1]]
    while not names[-1]:
        names.pop()
    rest = header[1][1:]  # Tables that were joined repeat the header, perhaps after a BOM.
    below = (row for row in rows if row[1][1:] != rest or not rest or _clean(row[1][0]) != names[0])
    numbers, grid = _grid(path, below, len(names))
    columns, places = dict[str, np.ndarray](), dict[str, int]()
    for place, name in enumerate(names, 1):
        cells = mapped(grid[:, place - 1], _clean)
        if name and (first := places.setdefault(fold(name), place)) != place:
            name, earlier = names[first - 1], columns[names[first - 1]]
            if (differ := (cells != earlier) & (cells != "") & (earlier != "")).any():
                raise SemilatentError(
                    f"{path.name}: columns {first} and {place} are both named {name!r}, and "
                    f"differ in row {numbers[differ.argmax()]}. Rename or remove one."
                )
            cells = np.where(cells == "", earlier, cells)
        if name or cells.any():
            columns[name or f"column {place}"] = cells
    return Table(path, columns, numbers)
