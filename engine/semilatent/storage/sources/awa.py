"""Animals with Attributes as published: text files that describe classes, and one per histogram."""

import os
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from semilatent.errors import SemilatentError
from semilatent.storage import limits
from semilatent.storage.labels import UNKNOWN
from semilatent.storage.names import fold, tidy
from semilatent.storage.sources.cells import mapped
from semilatent.storage.sources.folders import entries_of
from semilatent.storage.sources.histograms import checked_blocks
from semilatent.storage.sources.paths import FileFinder, loose, named
from semilatent.storage.sources.source import (
    AttributeValues,
    ColumnReading,
    GivenLabels,
    Histogram,
    Source,
    column_reading,
    item_frame,
)
from semilatent.storage.sources.tables import ROLES
from semilatent.storage.sources.text_files import read_lines, read_text

_NUMBERED = re.compile(r"^[0-9]+\s+")
_MISSING = -1  # In the continuous matrix


def _text_file(beside: list[Path], stem: str) -> Path | None:
    return named(beside, stem, (".txt",))


def _key(name: str) -> str:
    """The lists write `killer+whale` for a folder that may be `killer whale`."""
    return fold(re.sub("[+_]", " ", name))


def _names(path: Path) -> list[str]:
    names = [tidy(_NUMBERED.sub("", line)) for _, line in read_lines(path)]
    if len(set(map(_key, names))) != len(names) or not names:
        raise SemilatentError(f"{path.name} needs one name a line, and none twice.")
    return names


def _numbers(text: str) -> np.ndarray:
    """Empty if any is no number."""
    try:
        return np.array(text.split(), float)
    except ValueError:
        return np.zeros(0)


def _matrix(path: Path, classes: list[str], attributes: list[str]) -> np.ndarray:
    """(n_classes, n_attributes), with NaN for a missing value."""
    lines, rows = read_lines(path), []
    if len(lines) != len(classes):
        raise SemilatentError(f"{path.name} has {len(lines)} lines for {len(classes)} classes.")
    for number, line in lines:
        rows.append(row := _numbers(line))
        if len(row) != len(attributes) or ((row < 0) & (row != _MISSING) | np.isinf(row)).any():
            raise SemilatentError(
                f"{path.name}, line {number} needs {len(attributes)} numbers, one for each "
                "attribute, that are not negative or are -1 for a missing one."
            )
    return np.where(np.equal(rows, _MISSING), np.nan, rows)


def add_awa_classes(source: Source, beside: list[Path]) -> None:
    """Give any source the attributes, strengths and split that the text files beside it state."""
    lists = [file for stem in ("classes", "predicates") if (file := _text_file(beside, stem))]
    binary, continuous = (
        _text_file(beside, f"predicate-matrix-{kind}") for kind in ("binary", "continuous")
    )
    if len(lists) < 2 or not (matrix := binary or continuous):
        return
    listed, attributes = map(_names, lists)
    limits.check("attributes", len(attributes), limits.ATTRIBUTES)
    spellings = {_key(name): name for name in sorted(set(source.labels.classes))}
    classes = [spellings.get(_key(name), name) for name in listed]
    if continuous:
        strengths = _matrix(continuous, classes, attributes)
        scale = max(
            100 if np.nanmax(strengths, initial=0) > 1 else 1, np.nanmax(strengths, initial=0)
        )
        source.prototypes = pd.DataFrame(strengths / scale, classes, attributes)
        source.columns.append(ColumnReading(continuous.name, "Each class's prototype", []))
    if not source.labels.described_classes:
        values = _yes_or_no(matrix, _matrix(matrix, classes, attributes), matrix == binary)
        source.labels.described_classes = classes
        source.labels.by_class = AttributeValues(attributes, values.T)
        source.columns.append(
            ColumnReading(matrix.name, "Attributes given per class", attributes[:3])
        )
    if (source.items["split"] == "").all() and (held_out := _text_file(beside, "testclasses")):
        _split_by_class(source, held_out, listed)


def _yes_or_no(path: Path, values: np.ndarray, is_binary: bool) -> np.ndarray:
    """The published binary matrix is the continuous one, cut at the mean of all cells."""
    known = values[~np.isnan(values)]
    if is_binary and not np.isin(known, (0, 1)).all():
        raise SemilatentError(f"{path.name} has numbers other than 1 and 0.")
    cut = 0.5 if is_binary else known.sum() / values.size
    return np.where(np.isnan(values), UNKNOWN, values > cut).astype(np.int8)


def _split_by_class(source: Source, path: Path, classes: list[str]) -> None:
    held_out = {_key(name): name for name in _names(path)}
    if strangers := sorted(set(held_out) - set(map(_key, classes))):
        raise SemilatentError(
            f"{path.name} has {held_out[strangers[0]]!r}, and classes.txt has not."
        )
    source.items["split"] = mapped(
        source.labels.classes, lambda name: name and ("test" if _key(name) in held_out else "train")
    )
    source.columns.append(ColumnReading(path.name, "The test classes", [*held_out.values()][:3]))


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    return sorted(entries_of(folder), key=lambda entry: entry.name)


def awa_features(beside: list[Path]) -> dict[str, dict[str, str]]:
    """From Features/NAME-hist/CLASS/IMAGE.txt: for each NAME, the file of each CLASS/IMAGE."""
    folder = next((one for one in beside if loose(one.name) == "features" and one.is_dir()), None)
    if folder is None or not _text_file(beside, "classes"):
        return {}
    found = {
        tidy(kind.name.removesuffix("-hist")): {
            tidy(f"{animal.name}/{file.name[:-4]}"): file.path
            for animal in _entries(kind.path)
            if animal.is_dir()
            for file in _entries(animal.path)
            if file.name.lower().endswith(".txt")
        }
        for kind in _entries(folder)
        if kind.is_dir()
    }
    return {name: files for name, files in found.items() if files}


def read_awa(folder: Path, features: dict[str, dict[str, str]]) -> Source:
    """Pictures in JPEGImages are only shown."""
    ids = np.array(sorted(set(chain(*features.values()))), object)
    finder = FileFinder(folder)
    files = [finder.find(f"JPEGImages/{name}.jpg") for name in ids]
    items = item_frame(len(ids), {"id": ids, "file": files, "path": files})
    labels = GivenLabels.of_classes(np.array([name.split("/")[0] for name in ids], object))
    histograms = {}
    for name, by_id in features.items():
        width = len(read_text(Path(next(iter(by_id.values())))).split())
        limits.check(f"words in {name!r}", width, limits.HISTOGRAM_WORDS)
        blocks = partial(_counts, folder, name, [by_id.get(one) for one in ids], max(1, width))
        histograms[name] = Histogram(blocks, 6 * width * len(by_id))
    readings = [
        column_reading("Folder", ROLES["class"], labels.classes),
        ColumnReading("Features", "Ready-made histograms", list(histograms)),
    ]
    return Source(folder, folder, items, labels, readings, histograms)


def _counts(
    folder: Path, name: str, files: list[str | None], width: int
) -> Iterator[sparse.csr_array]:
    """An image without a file lacks the modality."""

    def rows() -> Iterator[np.ndarray]:
        for file in files:
            row = np.zeros(width) if file is None else _numbers(read_text(Path(file)))
            if len(row) != width:
                place = Path(str(file)).relative_to(folder)
                raise SemilatentError(f"{place} needs {width} numbers, as the first file has.")
            yield row[None]

    return checked_blocks(folder, name, rows())
