"""USAA's input.mat: features, classes and attributes of training and test videos."""

import logging
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from semilatent.errors import SemilatentError
from semilatent.storage import limits
from semilatent.storage.labels import UNKNOWN
from semilatent.storage.names import fold, tidy
from semilatent.storage.sources.histograms import LONE_MODALITY, checked_blocks
from semilatent.storage.sources.matlab import Variable, as_numbers, as_texts, read_variables
from semilatent.storage.sources.paths import named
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
from semilatent.storage.sources.text_files import read_lines

Blocks = Mapping[str, int] | str  # Each modality's number of columns, in order

USUAL_BLOCKS = "sift=5000,stip=5000,mfcc=4000"
ONTOLOGY = "USAA ontology"

_SIDES = ("train", "test")
_PARTS = ("X{}", "{}_video_label", "{}_attr", "{}_video_name")
_BLOCK = re.compile(r"\s*([^=:\s][^=:]*)[=:]\s*([1-9][0-9]{0,8})\s*")

_logger = logging.getLogger(__name__)


def parse_blocks(blocks: Blocks) -> dict[str, int]:
    cells = (
        blocks.split(",")
        if isinstance(blocks, str)
        else map("{}={}".format, blocks, blocks.values())
    )
    widths: dict[str, int] = {}
    for cell in cells:
        if not (match := _BLOCK.fullmatch(cell)) or fold(match[1]) in map(fold, widths):
            raise SemilatentError(
                f"{cell.strip()[:80]!r} is no block of columns. Give each a name of its own and "
                f"a width, as in {USUAL_BLOCKS}."
            )
        widths[tidy(match[1])] = int(match[2])
    return widths


def read_usaa(path: Path, beside: list[Path], blocks: Blocks | None) -> Source:
    """`beside` lists the folder, where the names and the ontology may be."""
    stored = read_variables(path, [part.format(side) for part in _PARTS for side in _SIDES])
    sides = [side for side in _SIDES if f"X{side}" in stored]
    if not sides:
        raise SemilatentError(f"{path.name} has neither Xtrain nor Xtest, as USAA's input.mat has.")
    ids, labels, features, values = zip(*(_side(path, stored, side) for side in sides), strict=True)
    splits = np.repeat(sides, list(map(len, ids))).astype(object)
    items = item_frame(len(splits), {"id": _unique(np.concatenate(ids), splits), "split": splits})
    class_names, attribute_names = (_names(beside, kind) for kind in ("class", "attribute"))
    given = GivenLabels.of_classes(_classes(path, np.concatenate(labels), class_names))
    given.columns = _attributes(path, values, attribute_names)
    source = Source(path, path.parent, items, given, [])
    _add_blocks(source, features, blocks)
    source.columns = [
        column_reading("video_name", ROLES["id"], items["id"].to_numpy(object)),
        column_reading("video_label", ROLES["class"], given.classes),
        ColumnReading("attr", "Attributes", given.columns.names[:3]),
        ColumnReading("X", "Ready-made histograms", list(source.histograms)),
    ]
    if ontology := named(beside, "USAA_ontology_data", (".mat",)):
        _add_ontology(source, ontology, class_names)
    return source


def _side(path: Path, stored: dict[str, Variable], side: str) -> tuple:
    """Ids (n,), labels (n,), features (n, n_columns) and attributes (n, n_attributes)."""
    features = stored[f"X{side}"]
    labels, attributes, names = (stored.get(part.format(side)) for part in _PARTS[1:])
    if isinstance(features, list) or features.dtype.kind not in "biuf" or 0 in features.shape:
        raise SemilatentError(f"{path.name}: X{side} must be a matrix of numbers.")
    lists = [as_texts(one) for one in (labels, names) if one is not None]
    n_videos = len(lists[0]) if lists else features.shape[0]
    limits.check("items", n_videos, limits.ITEMS)

    def by_video(part: int, matrix: Variable) -> Variable:
        if matrix.ndim != 2 or n_videos not in matrix.shape:
            raise SemilatentError(
                f"{path.name}: {_PARTS[part].format(side)} has shape {matrix.shape}, and needs a "
                f"row for each of {n_videos} videos."
            )
        return matrix if matrix.shape[0] == n_videos else matrix.T

    def texts(part: int, value: Variable) -> np.ndarray:
        cells = [""] * n_videos if value is None else as_texts(value)
        return by_video(part, np.array(cells, object).reshape(-1, 1) if cells else np.ones(0))[:, 0]

    values = np.zeros((n_videos, 0)) if attributes is None else by_video(2, as_numbers(attributes))
    return texts(3, names), texts(1, labels), by_video(0, features), values


def _unique(names: np.ndarray, splits: np.ndarray) -> list[str]:
    """Videos are numbered, as in `train-7`, unless each has a name of its own."""
    names = np.array([tidy(name) for name in names], object)
    if names.all() and pd.Index(names).is_unique:
        return names.tolist()
    numbers = pd.Series(splits).groupby(splits).cumcount() + 1
    parts = zip(splits, numbers, names, strict=True)
    return [f"{split}-{number} {name}".strip() for split, number, name in parts]


def _names(beside: list[Path], kind: str) -> list[str]:
    if file := named(beside, f"{kind}_names", (".txt",)):
        names = [line for _, line in read_lines(file)]
    elif file := named(beside, "attr_cls_name", (".mat",)):
        names = as_texts(read_variables(file, [f"{kind}_name"]).get(f"{kind}_name", []))
    else:
        return []
    if not all(names) or len(set(map(fold, names))) != len(names):
        raise SemilatentError(f"{file.name}: each {kind} needs a name of its own.")
    return list(map(tidy, names))


def _classes(path: Path, labels: np.ndarray, names: list[str]) -> np.ndarray:
    """MATLAB counts from 1."""
    by_number = {"": "", **{str(number): name for number, name in enumerate(names, 1)}}
    if not names or not any(label.isdecimal() for label in labels):
        return labels
    if unnamed := sorted(set(labels) - set(by_number)):
        raise SemilatentError(
            f"{path.name} has the class {unnamed[0]!r}, and the names beside it are for classes "
            f"1 to {len(names)}."
        )
    return np.array([by_number[label] for label in labels], object)


def _attributes(path: Path, sides: tuple[np.ndarray, ...], names: list[str]) -> AttributeValues:
    """A side without attributes is not annotated."""
    width = max(side.shape[1] for side in sides)
    limits.check("attributes", width, limits.ATTRIBUTES)
    if len(widths := {side.shape[1] for side in sides} | {len(names) * bool(width)} | {0}) > 2:
        low, high = sorted(widths)[1], max(widths)
        raise SemilatentError(
            f"{path.name}: train_attr, test_attr and the attribute names beside it must agree, "
            f"and they have {low} and {high} attributes."
        )
    filled = (side if side.shape[1] else np.full((len(side), width), np.nan) for side in sides)
    values = np.vstack(list(filled)).T
    absent = 0 if (values == 0).any() else -1
    if (bad := ~np.isin(values, (1, absent)) & ~np.isnan(values)).any():
        raise SemilatentError(f"{path.name}: an attribute is {values[bad][0]:g}, and not 1 or 0.")
    names = names[:width] or [f"attribute {number}" for number in range(1, width + 1)]
    return AttributeValues(names, np.where(np.isnan(values), UNKNOWN, values == 1).astype(np.int8))


def _add_blocks(source: Source, sides: tuple[Variable, ...], blocks: Blocks | None) -> None:
    name, width = source.path.name, sides[0].shape[1]
    if sides[-1].shape[1] != width:
        raise SemilatentError(
            f"{name}: Xtrain has {width} columns, and Xtest {sides[-1].shape[1]}."
        )
    source.blocks = parse_blocks(blocks or {LONE_MODALITY: width})
    if (total := sum(source.blocks.values())) != width:
        raise SemilatentError(f"The blocks add up to {total:,} columns, and {name} has {width:,}.")
    if not blocks:
        advice = "To part them, state the blocks of columns. USAA's are believed to be"
        _logger.warning("All %d columns are one modality. %s %s.", width, advice, USUAL_BLOCKS)
    first = 0
    for modality, size in source.blocks.items():
        limits.check(f"words in {modality!r}", size, limits.HISTOGRAM_WORDS)
        pieces = [side[:, first : first + size] for side in sides]
        counts = partial(checked_blocks, source.path, modality, pieces)
        source.histograms[modality] = Histogram(counts, 6 * size * len(source.items))
        first += size


def _add_ontology(source: Source, path: Path, class_names: list[str]) -> None:
    """Some attributes by number, and which of them each class has."""
    stored, names = (
        read_variables(path, ["ontology_attr", "ontology_gt"]),
        source.labels.columns.names,
    )
    numbers = as_numbers(stored.get("ontology_attr", [])).ravel()
    if not len(numbers) or not np.isin(numbers, range(1, len(names) + 1)).all():
        _logger.warning("%s is passed over: it is not about these attributes.", path.name)
        return
    source.subsets[ONTOLOGY] = chosen = [names[int(number) - 1] for number in numbers]
    source.columns.append(ColumnReading(path.name, "A saved subset of attributes", chosen[:3]))
    values = as_numbers(stored.get("ontology_gt", []))
    classes = class_names or [str(number) for number in range(1, len(values) + 1)]
    if values.shape == (len(classes), len(chosen)):
        source.prototypes = pd.DataFrame(values, classes, chosen)
