"""The `start` and `end` columns: seconds or timecodes."""

import math
import re

import numpy as np

from semilatent.storage.names import keyword
from semilatent.storage.sources.cells import Table, mapped

_SECONDS = re.compile(r"\+?((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?) ?s?")
_TIMECODE = re.compile(r"(?:(\d{1,4}):(?=[0-5]?\d:))?(\d{1,6}):([0-5]?\d(?:\.\d+)?)")
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(  # 1 200, 1,200.5 or 1.200,5: each can be read in one way only
    r"\d{1,3}(?:([ '])\d{3}(?:[.,]\d+)?|([.,])\d{3}(?!\2)[.,]\d+)"
)
_NOT_GIVEN = ("", "na", "n/a", "nan", "null")


def parse_time(cell: str) -> float:
    """Seconds. NaN for a blank, and infinity for what is no time."""
    text = keyword(cell)
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1] or grouped[2], "")
    text = text.replace(",", ".")
    if text in _NOT_GIVEN:
        return math.nan
    if match := _SECONDS.fullmatch(text):
        return round(float(match[1]), 6)
    if match := _TIMECODE.fullmatch(text):
        return round(int(match[1] or 0) * 3600 + int(match[2]) * 60 + float(match[3]), 6)
    return math.inf


def format_time(seconds: float) -> str:
    return "" if math.isnan(seconds) else f"{seconds:.6f}".rstrip("0").rstrip(".")


def span_suffix(start: float, end: float) -> str:
    """What a span adds to an id, written as a media fragment: `#t=1.5,4`."""
    return "" if math.isnan(start) else f"#t={format_time(start)},{format_time(end)}".rstrip(",")


def read_spans(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """(n,) starts and ends. Both are NaN for a whole file, and the end for a span to its end."""
    _refuse_unclear_commas(table)
    start, end = (mapped(table.cells(name), parse_time, float) for name in ("start", "end"))
    advice = "is not a time. Give seconds, such as 12.5, or a timecode, such as 1:02:03.5"
    table.refuse(np.isinf(start), "start", advice)
    table.refuse(np.isinf(end), "end", advice)
    start[np.isnan(start) & ~np.isnan(end)] = 0
    table.refuse(end <= start, "end", "is not after the start")
    return start, end


def _refuse_unclear_commas(table: Table) -> None:
    """1,250 is a decimal only where another cell, such as 0,5, shows that commas are."""
    with_comma = {
        cell
        for name in ("start", "end")
        for cell in table.cells(name)
        if "," in cell and ":" not in cell and "." not in cell.partition(",")[2]
    }
    if with_comma and all(map(_MAYBE_THOUSANDS.fullmatch, with_comma)):
        for name in ("start", "end"):
            unclear = mapped(table.cells(name), with_comma.__contains__, bool)
            table.refuse(unclear, name, "may be thousands or a decimal. Write 1250 or 1.25")
