"""The rows of a CSV, TSV, workbook, Parquet or JSON Lines file, as text."""

import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from semilatent.errors import SemilatentError
from semilatent.storage import limits
from semilatent.storage.files import parsing
from semilatent.storage.names import fold, keyword
from semilatent.storage.sources.text_files import check_lines, read_text
from semilatent.storage.sources.workbooks import read_sheets

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls")
JSON_SUFFIXES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES, *JSON_SUFFIXES, ".parquet")

_SEPARATORS = ",\t;|"

Row = tuple[int, list[str]]  # Its number as a spreadsheet shows it, and its cells


def readings_of(path: Path) -> list[tuple[str, Iterator[Row]]]:
    """Each way to read the file, by sheet or by separator, with the name of any sheet."""
    limits.check(f"bytes in {path.name}", path.stat().st_size, limits.TABLE_BYTES)
    suffix = path.suffix.lower()
    if suffix in WORKBOOK_SUFFIXES:
        return [(name, _sheet_rows(grid)) for name, grid in read_sheets(path).items()]
    if suffix in JSON_SUFFIXES:
        return [("", _records(path))]
    if suffix == ".parquet":
        return [("", _parquet_rows(path))]
    check_lines(path, text := read_text(path), quoted=True)
    return [("", _delimited(path, text, separator)) for separator in _SEPARATORS]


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
    check_lines(path, text := read_text(path))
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
