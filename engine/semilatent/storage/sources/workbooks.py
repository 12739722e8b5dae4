"""The sheets of a workbook, as grids of values."""

import io
import re
import zipfile
from functools import reduce
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from semilatent.errors import SemilatentError
from semilatent.storage import limits
from semilatent.storage.files import parsing

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?\br="([A-Z]{1,7})(\d{1,12})"[^<>/]*>')
_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c\s[^<>]*?\bt=)"e"')


def read_sheets(path: Path) -> dict[str, list[list[Any]]]:
    """By name. Hidden ones are passed over."""
    with parsing(path, "a workbook", CalamineError):
        content = _prepared(path) if zipfile.is_zipfile(path) else io.BytesIO(path.read_bytes())
        with CalamineWorkbook.from_filelike(content) as workbook:
            return {
                sheet.name: _grid(workbook.get_sheet_by_name(sheet.name, load_merged_cells=True))
                for sheet in workbook.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            }


def _prepared(path: Path) -> io.BytesIO:
    """A copy of checked size, with errors such as #DIV/0! as text. They would read as blank."""
    content = io.BytesIO()
    with zipfile.ZipFile(path) as book, zipfile.ZipFile(content, "w") as copy:
        parts = [one for one in book.infolist() if one.filename.endswith((".xml", ".rels", ".bin"))]
        n_bytes = sum(part.file_size for part in parts)
        limits.check(f"bytes in {path.name} once unpacked", n_bytes, limits.TABLE_BYTES)
        for part in parts:
            xml = book.read(part)
            _check_extent(path, xml)
            copy.writestr(
                part.filename, _ERROR_CELL.sub(rb'\1"str"', xml) if b't="e"' in xml else xml
            )
    content.seek(0)
    return content


def _check_extent(path: Path, xml: bytes) -> None:
    """Every cell up to the last row and column takes memory, and running out ends the process."""
    columns, last_row = {b"A"}, 0
    for cell in _FILLED_CELL.finditer(xml):
        columns.add(cell[1])
        last_row = max(last_row, int(cell[2]))
    letters = max(columns, key=lambda column: (len(column), column))
    if last_row * reduce(lambda n, letter: 26 * n + letter - 64, letters, 0) > limits.TABLE_CELLS:
        raise SemilatentError(
            f"{path.name} reaches column {letters.decode()} and row {last_row:,}, and the limit is "
            f"{limits.TABLE_CELLS:,} cells. Delete any stray cells far from the table."
        )


def _grid(sheet: CalamineSheet) -> list[list[Any]]:
    """A cell that is merged over several rows holds for each of them."""
    grid = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]
    return grid
