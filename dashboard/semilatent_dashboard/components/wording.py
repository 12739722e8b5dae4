"""Numbers and names as people read them."""

import re


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def size(n_bytes: float) -> str:
    return f"{max(1, n_bytes / 1e6):.0f} MB" if n_bytes < 1e9 else f"{n_bytes / 1e9:.1f} GB"


def said(value: object) -> str:
    """A label's value."""
    words: dict[object, str] = {True: "Yes", False: "No", None: "Unknown"}
    return words.get(value, str(value))


def code(words: str) -> str:
    """Users' text for a label that Streamlit reads as Markdown: a code span is literal."""
    fence = "`" * (1 + max(map(len, re.findall("`+", words)), default=0))
    return f"{fence} {' '.join(words.split())} {fence}"


def unquoted(typed: str) -> str:
    """A path as it was typed, or pasted with the quotation marks that file managers add."""
    return typed.strip().strip("\"'")
