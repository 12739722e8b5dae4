"""LDA-C: one line per item, `N word:count ...`, with the classes in a file beside it."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from scipy import sparse

from semilatent.errors import SemilatentError
from semilatent.storage import limits
from semilatent.storage.shards import compact
from semilatent.storage.sources.histograms import COUNTS_AT_ONCE, LONE_MODALITY
from semilatent.storage.sources.source import (
    ColumnReading,
    GivenLabels,
    Histogram,
    Source,
    column_reading,
    item_frame,
)
from semilatent.storage.sources.tables import ROLES, SPLITS
from semilatent.storage.sources.text_files import read_lines, read_text

_ROLE_WORD = re.compile(r"[-_. ]*(data|labels?)(?![a-z])[-_. ]*")
_FIRST_PAIR = re.compile(rb"^\W*\d+[ \t]+\d+:\d", re.MULTILINE)


def is_ldac(path: Path) -> bool:
    if path.suffix.lower() not in (".dat", ".ldac") or not path.is_file():
        return False
    with path.open("rb") as file:
        return _FIRST_PAIR.search(file.read(4096)) is not None


def _stem(path: Path) -> str:
    """What a data file and its label file have in common: "train" for train-label.dat."""
    return _ROLE_WORD.sub("-", path.stem.lower()).strip("-")


def _split(path: Path) -> str:
    return next((SPLITS[word] for word in re.findall("[a-z]+", _stem(path)) if word in SPLITS), "")


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """Those that are not blank, with their numbers."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        yield from ((number, line) for number, line in enumerate(file, 1) if not line.isspace())


def _n_lines(path: Path) -> int:
    limits.check(f"bytes in {path.name}", path.stat().st_size, limits.HISTOGRAM_BYTES)
    if (n_lines := sum(1 for _ in islice(_lines(path), limits.ITEMS + 1))) > limits.ITEMS:
        raise limits.exceeded(f"rows in {path.name}", limits.ITEMS)
    return n_lines


def read_ldac(origin: Path, files: list[Path], beside: list[Path]) -> Source:
    """`beside` lists the folder, where the labels and a vocabulary may be."""
    files = sorted(files, key=lambda file: (_split(file) != "train", file))
    stems = [_stem(file) or "item" for file in files]
    ids, splits, classes = [], [], []
    for file, stem in zip(files, stems, strict=True):
        name, n_lines = stem if stems.count(stem) == 1 else file.name, _n_lines(file)
        ids += [f"{name}-{number}" for number in range(1, n_lines + 1)]
        splits += [_split(file)] * n_lines
        classes += _classes(file, n_lines, beside)
    vocabulary = next((file for file in beside if "vocab" in file.name.lower()), None)
    names = None if vocabulary is None else read_text(vocabulary).rstrip().splitlines()
    n_bytes = sum(file.stat().st_size for file in files)
    histogram = Histogram(partial(_blocks, files, names), n_bytes, names, states_width=False)
    labels = GivenLabels.of_classes(np.array(classes, object))
    readings = [ColumnReading(file.name, "Ready-made histograms", []) for file in files]
    if labels.classes.any():
        readings.append(column_reading("Labels", ROLES["class"], labels.classes))
    items = item_frame(len(ids), {"id": ids, "split": splits})
    return Source(origin, files[0].parent, items, labels, readings, {LONE_MODALITY: histogram})


def _classes(data: Path, n_items: int, beside: list[Path]) -> list[str]:
    for file in beside:
        if "label" in file.name.lower() and _stem(file) == _stem(data) and not is_ldac(file):
            classes = [line for _, line in read_lines(file)]
            if len(classes) != n_items:
                raise SemilatentError(
                    f"{file.name} has {len(classes)} labels for the {n_items} lines of {data.name}."
                )
            return classes
    return [""] * n_items


def _pairs(path: Path, number: int, line: str, most_words: int) -> np.ndarray:
    """(n, 2) words and counts."""
    place = f"{path.name}, line {number}"
    try:
        values = np.fromstring(line.replace(":", " "), np.float32, sep=" ")
    except ValueError:
        values = np.zeros(0, np.float32)
    if len(values) != 2 * line.count(":") + 1:
        raise SemilatentError(f"{place} is not a number followed by word:count pairs.")
    pairs = values[1:].reshape(-1, 2)
    if values[0] != len(pairs):
        raise SemilatentError(f"{place} announces {values[0]:g} words and has {len(pairs)}.")
    if not (values.min() >= 0 and values.max() <= limits.COUNT) or (pairs[:, 0] % 1).any():
        raise SemilatentError(f"{place}: words must be whole, and counts 0 to {limits.COUNT:g}.")
    if (last := pairs[:, 0].max(initial=0)) >= most_words:
        raise SemilatentError(f"{place} has word {last:.0f}, past the last of {most_words:,}.")
    return pairs


def _blocks(files: list[Path], names: list[str] | None) -> Iterator[sparse.csr_array]:
    most_words = len(names) if names else limits.HISTOGRAM_WORDS
    rows, n_counts = list[np.ndarray](), 0
    for path in files:
        for number, line in _lines(path):
            if n_counts >= COUNTS_AT_ONCE:
                yield _block(rows, names)
                rows, n_counts = [], 0
            rows.append(_pairs(path, number, line, most_words))
            n_counts += len(rows[-1])
    yield _block(rows, names)


def _block(rows: list[np.ndarray], names: list[str] | None) -> sparse.csr_array:
    pairs = np.concatenate(rows)
    words = pairs[:, 0].astype(np.int32)
    shape = len(rows), len(names) if names else int(words.max(initial=0)) + 1
    counts = sparse.csr_array((pairs[:, 1].copy(), words, np.cumsum([0, *map(len, rows)])), shape)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return compact(counts)
