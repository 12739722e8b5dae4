"""A user's text file, whole or as lines."""

import json
import re
from itertools import islice
from pathlib import Path

from semilatent.errors import SemilatentError
from semilatent.storage import limits

ROWS_ABOVE_HEADER = 50
_QUOTED = re.compile(r'"[^"]*"')
_FILLED_LINE = re.compile(r"[^\s,;|][^\r\n]*")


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
    check_lines(path, text)
    lines = enumerate(map(str.strip, text.splitlines()), 1)
    return [(number, line) for number, line in lines if line]


def check_lines(path: Path, text: str, quoted: bool = False) -> None:
    """Refuse too many rows before any is parsed. Blank rows and breaks within cells are none."""
    most = limits.ITEMS + ROWS_ABOVE_HEADER
    if max(text.count("\n"), text.count("\r")) > most:
        rows = _FILLED_LINE.finditer(_QUOTED.sub("x", text) if quoted else text)
        if next(islice(rows, most, None), None):
            raise limits.exceeded(f"rows in {path.name}", limits.ITEMS)
