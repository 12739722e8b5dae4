"""Tables as CSV, xlsx or Parquet files, in which no cell runs as a formula."""

import io
from collections.abc import Callable
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from semilatent.errors import SemilatentError
from semilatent.storage.names import escape_formula, unescape_formula

SUFFIXES = (".csv", ".xlsx", ".parquet")
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CHARACTERS = 1_048_576, 16_384, 32_767


def checked_suffix(name: str) -> str:
    """The format that a file's name, or a bare suffix, asks for."""
    suffix = f".{name.rpartition('.')[2].lower()}"
    if suffix not in SUFFIXES:
        raise SemilatentError(f"{name} needs to end in .csv, .xlsx or .parquet.")
    return suffix


def table_bytes(table: pd.DataFrame, suffix: str) -> bytes:
    """Each column holds text, numbers or truth values, with any blanks."""
    writers = {".csv": _csv, ".xlsx": _workbook, ".parquet": _parquet}
    return writers[checked_suffix(suffix)](table)


def _typed_text(cell: str) -> str:
    """Typed text needs no apostrophe, unless it has one that import would take for an escape."""
    return cell if unescape_formula(cell) == cell else f"'{cell}"


def _cells(column: pd.Series, escape: Callable[[str], str]) -> list[Any]:
    """Plain values, with None for a blank."""
    cells = column.astype(object).where(column.notna(), None).tolist()
    if pd.api.types.is_numeric_dtype(column):
        return cells
    texts = {
        cell: escape(str(cell).encode(errors="backslashreplace").decode()) or None
        for cell in set(cells) - {None}
    }
    return list(map(texts.get, cells))


def _csv(table: pd.DataFrame) -> bytes:
    columns = [
        pa.array(cells)
        if cells.dtype.kind in "iuf"
        else pa.array(_cells(cells.astype(object), escape_formula), pa.large_string())
        for _, cells in table.items()
    ]
    written = io.BytesIO()
    csv.write_csv(pa.table(columns, list(map(escape_formula, table.columns))), written)
    return written.getvalue()


def _parquet(table: pd.DataFrame) -> bytes:
    arrays = [
        pa.array(cells)
        if pd.api.types.is_numeric_dtype(cells)
        else pa.array(_cells(cells, _typed_text), pa.string())
        for _, cells in table.items()
    ]
    content = io.BytesIO()
    pq.write_table(pa.table(arrays, names=list(map(_typed_text, table.columns))), content)
    return content.getvalue()


def _workbook(table: pd.DataFrame) -> bytes:
    from xlsxwriter import Workbook

    columns = [
        [_typed_text(str(name)), *_cells(cells, _typed_text)] for name, cells in table.items()
    ]
    longest = max(len(cell) for cells in columns for cell in cells if isinstance(cell, str))
    if len(table) >= _SHEET_ROWS or len(columns) > _SHEET_COLUMNS or longest > _SHEET_CHARACTERS:
        raise SemilatentError(
            f"A workbook holds {_SHEET_ROWS:,} rows, {_SHEET_COLUMNS:,} columns and "
            f"{_SHEET_CHARACTERS:,} characters in a cell. Export this table as CSV or Parquet."
        )
    content = io.BytesIO()
    with Workbook(content, {"constant_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 1)
        sheet.set_column(0, len(columns) - 1, 16)
        text, heading = (book.add_format({"num_format": "@", "bold": on}) for on in (False, True))
        for row, cells in enumerate(zip(*columns, strict=True)):
            style = text if row else heading
            for place, cell in enumerate(cells):
                if isinstance(cell, str) and cell.startswith("<r>"):
                    # Written whole, XlsxWriter would take it for its own markup.
                    sheet.write_rich_string(row, place, cell[:1], style, cell[1:], style)
                elif isinstance(cell, str):
                    sheet.write_string(row, place, cell, style)
                elif cell is not None:
                    sheet.write(row, place, cell)
    return content.getvalue()
