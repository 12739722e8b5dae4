"""LDA-C: one line per item, `N word:count ...`, with the classes in a file beside it."""

import re
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

from semilatent.errors import SemilatentError
from semilatent.storage import limits
from semilatent.storage.shards import compact
from semilatent.storage.sources.cells import Lines, read_lines, read_text
from semilatent.storage.sources.histograms import LONE_MODALITY
from semilatent.storage.sources.source import (
    ColumnReading,
    GivenLabels,
    Histogram,
    Source,
    column_reading,
    item_frame,
)
from semilatent.storage.sources.tables import ROLES, SPLITS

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


def read_ldac(origin: Path, files: list[Path], beside: list[Path]) -> Source:
    """`beside` lists the folder, where the labels and a vocabulary may be."""
    parts = {
        file: read_lines(file) for file in sorted(files, key=lambda f: (_split(f) != "train", f))
    }
    stems = [_stem(file) or "item" for file in parts]
    ids, splits, classes = [], [], []
    for (file, lines), stem in zip(parts.items(), stems, strict=True):
        name = stem if stems.count(stem) == 1 else file.name
        ids += [f"{name}-{number}" for number in range(1, len(lines) + 1)]
        splits += [_split(file)] * len(lines)
        classes += _classes(file, len(lines), beside)
    vocabulary = next((file for file in beside if "vocab" in file.name.lower()), None)
    names = None if vocabulary is None else read_text(vocabulary).rstrip().splitlines()
    n_bytes = sum(file.stat().st_size for file in files)
    histogram = Histogram(partial(_counts, parts, names), n_bytes, names, states_width=False)
    labels = GivenLabels.of_classes(np.array(classes, object))
    readings = [ColumnReading(file.name, "Ready-made histograms", []) for file in parts]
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
    if not (values.min() >= 0 and values.max() < np.inf) or (pairs[:, 0] % 1).any():
        raise SemilatentError(f"{place}: words must be whole numbers, and counts not negative.")
    if (last := pairs[:, 0].max(initial=0)) >= most_words:
        raise SemilatentError(f"{place} has word {last:.0f}, past the last of {most_words:,}.")
    return pairs


def _counts(parts: dict[Path, Lines], names: list[str] | None) -> sparse.csr_array:
    most_words = len(names) if names else limits.HISTOGRAM_WORDS
    rows = [_pairs(path, *line, most_words) for path, lines in parts.items() for line in lines]
    pairs = np.concatenate(rows)
    words = pairs[:, 0].astype(np.int32)
    shape = len(rows), len(names) if names else int(words.max(initial=0)) + 1
    counts = sparse.csr_array((pairs[:, 1].copy(), words, np.cumsum([0, *map(len, rows)])), shape)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return compact(counts)
