"""A CSV, TSV, workbook, Parquet or JSON Lines file as named columns of text."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from semilatent.errors import SemilatentError
from semilatent.storage import limits
from semilatent.storage.files import parsing
from semilatent.storage.names import fold, keyword, unescape_formula
from semilatent.storage.sources.workbooks import read_sheets

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls")
JSON_SUFFIXES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES, *JSON_SUFFIXES, ".parquet")
KNOWN_COLUMNS = ("id", "file", "start", "end", "class", "split", "group", "text", "attributes")

_SEPARATORS = ",\t;|"
_ROWS_ABOVE_HEADER = 50
_QUOTED = re.compile(r'"[^"]*"')
_FILLED_LINE = re.compile(r"[^\s,;|][^\r\n]*")

Row = tuple[int, list[str]]  # Its number as a spreadsheet shows it, and its cells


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
            row, name = int(bad.argmax()), self.name_of(column) or column
            raise SemilatentError(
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


def read_text(path: Path) -> str:
    """UTF-8, or the UTF-16 that spreadsheets call Unicode text."""
    limits.check(f"bytes in {path.name}", path.stat().st_size, limits.TABLE_BYTES)
    content = path.read_bytes()
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SemilatentError(
            f"{path.name}, line {line}: the text is not UTF-8. Save it as CSV UTF-8, or as xlsx."
        ) from error


def read_lines(path: Path) -> list[tuple[int, str]]:
    """Those that are not blank, with their numbers."""
    text = read_text(path)
    _check_lines(path, text)
    lines = enumerate(map(str.strip, text.splitlines()), 1)
    return [(number, line) for number, line in lines if line]


def _check_lines(path: Path, text: str, quoted: bool = False) -> None:
    """Refuse too many rows before any is parsed. Blank rows and breaks within cells are none."""
    most = limits.ITEMS + _ROWS_ABOVE_HEADER
    if max(text.count("\n"), text.count("\r")) > most:
        rows = _FILLED_LINE.finditer(_QUOTED.sub("x", text) if quoted else text)
        if next(islice(rows, most, None), None):
            raise limits.exceeded(f"rows in {path.name}", limits.ITEMS)


def read_cells(path: Path, required: Collection[str]) -> Table:
    """Find the header, which names one of the required columns, and read the rows below it."""
    limits.check(f"bytes in {path.name}", path.stat().st_size, limits.TABLE_BYTES)
    suffix = path.suffix.lower()
    if suffix in WORKBOOK_SUFFIXES:
        readings = list(map(_sheet_rows, read_sheets(path)))
    elif suffix in JSON_SUFFIXES:
        readings = [_records(path)]
    elif suffix == ".parquet":
        readings = [_parquet_rows(path)]
    else:
        text = read_text(path)
        _check_lines(path, text, quoted=True)
        readings = [_delimited(path, text, separator) for separator in _SEPARATORS]
    header, rows = _find_header(path, readings, required)
    return _table(path, header, rows)


def _find_header(
    path: Path, readings: Iterable[Iterator[Row]], required: Collection[str]
) -> tuple[Row, Iterator[Row]]:
    """Of the top rows of each sheet or separator, the first that names most of our columns."""
    candidates, first_rows = [], []
    for rows in readings:
        top: list[Row] = []
        problem = None
        try:
            top.extend(islice(rows, _ROWS_ABOVE_HEADER))
        except SemilatentError as error:
            problem = error
        first_rows.append((next((cells for _, cells in top if any(cells)), []), problem))
        for index, (_, cells) in enumerate(top):
            names = {keyword(cell) for cell in cells if len(cell) < 40}
            if names.intersection(required):
                merit = len(names.intersection(KNOWN_COLUMNS)), sum(map(bool, cells))
                candidates.append((merit, top[index:], rows, problem))
    if not candidates:
        widest, problem = max(first_rows, key=lambda first: len(first[0]), default=([], None))
        found = ", ".join(repr(cell[:30]) for cell in widest[:8] if cell.strip())
        needed = " or ".join(map(repr, required))
        raise problem or SemilatentError(
            f"{path.name} needs a column named {needed}, and "
            + (f"its first row has {found}." if found else "it is empty.")
        )
    _, top, rows, problem = max(candidates, key=lambda candidate: candidate[0])
    if problem:
        raise problem
    return top[0], chain(top[1:], rows)


def _delimited(path: Path, text: str, separator: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))
    number = 0
    try:
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            number += 1
            yield number, cells
    except csv.Error as error:
        raise SemilatentError(
            f"{path.name}, row {number + 1}: a quotation mark is out of place ({error}). "
            "Inside a quoted cell, write each one twice."
        ) from error


def _sheet_rows(grid: list[list[Any]]) -> Iterator[Row]:
    return enumerate(([_as_text(cell) for cell in row] for row in grid), 1)


def _parquet_rows(path: Path) -> Iterator[Row]:
    with parsing(path, "Parquet", pa.ArrowException), pq.ParquetFile(path) as file:
        n_rows, n_columns = file.metadata.num_rows, file.metadata.num_columns
        limits.check(f"rows in {path.name}", n_rows, limits.ITEMS)
        limits.check(f"cells in {path.name}", n_rows * n_columns, limits.TABLE_CELLS)
        table = file.read()
        names = table.column_names
        columns = [
            [_json_text(name, cell if cell == cell else None) for cell in cells.to_pylist()]  # NaN
            for name, cells in zip(names, table.columns, strict=True)
        ]
    yield 0, names
    yield from enumerate(map(list, zip(*columns, strict=True)), 1)


def _records(path: Path) -> Iterator[Row]:
    """Numbers keep their spelling, and a list becomes names separated by semicolons."""
    records: list[tuple[int, dict[str, Any]]] = []
    spellings, usual = dict[str, str](), dict[str, str]()
    _check_lines(path, text := read_text(path))
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line, parse_int=str, parse_float=str, parse_constant=str)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply")
            raise SemilatentError(
                f"{path.name}, line {number} is not a JSON object: {cause}."
            ) from error
        if not isinstance(record, dict):
            raise SemilatentError(f"{path.name}, line {number}: each line must be one object.")
        if isinstance(record.get("attributes"), dict):
            record |= {f"attr:{name}": value for name, value in record.pop("attributes").items()}
        for key in [key for key in record if key not in spellings]:
            spellings[key] = usual.setdefault(fold(key), key)
        limits.check(f"columns in {path.name}", len(usual), limits.COLUMNS)
        limits.check(f"cells in {path.name}", len(usual) * len(records), limits.TABLE_CELLS)
        records.append((number, {spellings[key]: value for key, value in record.items()}))
    names = list(usual.values())
    yield 0, list(map(_as_text, names))
    for number, cells in records:
        yield number, [_json_text(name, cells.get(name)) for name in names]


def _json_text(name: str, value: Any) -> str:
    if value == [] and keyword(name) == "attributes":
        return "none"
    return _as_text(value)


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_as_text, value))
    if isinstance(value, dict):
        value = json.dumps(value, ensure_ascii=False)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    # JSON allows half of a surrogate pair, which is not text.
    return "" if value is None else str(value).encode(errors="replace").decode()


def _clean(cell: str) -> str:
    text = cell.replace("\0", "").replace("\xa0", " ").replace("\r\n", "\n").replace("\r", "\n")
    return unescape_formula(unicodedata.normalize("NFC", text).strip())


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
    numbers, grid = _grid(path, rows, len(names))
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
