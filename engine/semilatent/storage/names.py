"""When two spellings are one name, and the stable keys that are made from text."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np

_ESCAPED = re.compile(r"'+[=+\-@\t\r]")
_NEEDS_ESCAPE = re.compile(r"'*[=+\-@\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-][0-9]+([.,][0-9]+)?")


def tidy(name: str) -> str:
    """A name with composed accents and single spaces."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def fold(name: str) -> str:
    """What spellings of one name share. A lone letter keeps its case: `a` and `A` are classes."""
    name = tidy(name)
    return name if len(name) == 1 else name.casefold()


def keyword(cell: str) -> str:
    """A cell as it is compared with our own words, such as `train` and `yes`."""
    return tidy(unicodedata.normalize("NFKC", cell)).casefold().removesuffix(".")


def usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """Map each spelling to the most frequent spelling of the same name."""
    usual: dict[str, str] = {}
    ranked = Counter(names).most_common()
    return {name: usual.setdefault(fold(name), tidy(name)) for name, _ in ranked}


def escape_formula(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run."""
    return f"'{cell}" if _NEEDS_ESCAPE.match(cell) and not _SIGNED_NUMBER.fullmatch(cell) else cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if _ESCAPED.match(cell) else cell


def keys_of(texts: Iterable[str]) -> np.ndarray:
    """(n,) int64 hashes that are the same in every release, and 0 for an empty text."""
    digests = (
        hashlib.blake2b(text.encode(), digest_size=8).digest() if text else bytes(8)
        for text in texts
    )
    return np.frombuffer(b"".join(digests), "<i8").copy()
