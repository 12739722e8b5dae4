"""A table with one row per item."""

import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from semilatent.storage.manifest import METADATA_PREFIX
from semilatent.storage.names import fold, keyword
from semilatent.storage.sources.attributes import (
    doubt_metadata,
    doubt_placeholders,
    is_attribute,
    read_answers,
    read_lists,
    refuse_contradictions,
    stacked,
    unprefixed,
)
from semilatent.storage.sources.cells import KNOWN_COLUMNS, Table, mapped, read_cells
from semilatent.storage.sources.paths import FileFinder
from semilatent.storage.sources.source import (
    ColumnReading,
    GivenLabels,
    Source,
    column_reading,
    item_frame,
)
from semilatent.storage.sources.spans import read_spans, span_suffix

SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
ROLES = {
    "id": "The item's id",
    "file": "The media file",
    "start": "Where the span starts",
    "end": "Where the span ends",
    "class": "The class",
    "split": "Training or test",
    "group": "Items that stay on one side of a split",
    "text": "Text",
    "attributes": "A list of attributes; those left out are absent",
}
_TAGS = "A list of attributes; those left out are unknown"
_ATTRIBUTE = "An attribute"
METADATA = "Metadata, to filter by or to predict"
_OTHER_NAMES = {
    "class": ("label", "labels", "category", "classes", "class_name"),
    "file": ("filename", "file_name", "file name", "path", "filepath", "file_path"),
    "text": ("caption", "captions", "description"),
}

KnownColumns = Mapping[str, bool]  # Of a collection: whether each name is an attribute's


def read_item_table(path: Path, positives_only: bool, known: KnownColumns) -> Source:
    table = _without_totals(read_cells(path, ["file", "id"]))
    answers, metadata = _other_columns(table, {fold(name): known[name] for name in known})
    doubt_placeholders(table, "class")
    lists = read_lists(table)
    refuse_contradictions(table, lists, answers)
    complete = (table.cells("attributes") != "") & (not positives_only)
    labels = GivenLabels(table.cells("class"), stacked(table, answers), lists, complete)
    files = mapped(table.cells("file"), lambda cell: cell.replace("\\", "/"))
    start, end = read_spans(table)
    columns = {
        "id": _ids(table, files, start, end),
        "file": files,
        "path": mapped(files, FileFinder(path.parent).find),
        "start": start,
        "end": end,
        "split": _splits(table),
        "given_group": table.cells("group"),
        "text": table.cells("text"),
    }
    items = item_frame(len(table), columns | metadata)
    return Source(path, path.parent, items, labels, _readings(table, answers, positives_only))


def _without_totals(table: Table) -> Table:
    """A last row that is headed "Total" and names no file, class or text is no item."""
    last = {keyword(name): keyword(cells[-1]) for name, cells in table.columns.items()}
    words = [cell for cell in last.values() if cell and not cell[0].isdigit()]
    is_total = words in (["total"], ["totals"], ["sum"]) and last.get("text") != words[0]
    if not is_total or len(table) < 2 or (last.get("class") == words[0] and last.get("id")):
        return table
    columns = {name: cells[:-1] for name, cells in table.columns.items()}
    return Table(table.path, columns, table.numbers[:-1])


def _other_columns(
    table: Table, known: KnownColumns
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Attribute values by column, and metadata cells by stored name."""
    answers, metadata = {}, {}
    for column, cells in table.columns.items():
        if keyword(column) in KNOWN_COLUMNS:
            continue
        is_new = fold(column) not in known
        if is_attribute(column, cells) if is_new else known[fold(column)]:
            answers[column] = read_answers(table, column)
        else:
            metadata[column] = cells
        if is_new:
            _doubt_name(table, column)
        if is_new and column in metadata:
            doubt_metadata(table, column)
    names = unprefixed(table, metadata)
    return answers, {METADATA_PREFIX + names[column]: cells for column, cells in metadata.items()}


def _doubt_name(table: Table, column: str) -> None:
    for ours, others in _OTHER_NAMES.items():
        if keyword(column) in others and not table.name_of(ours):
            logging.getLogger(__name__).warning(
                "%s has no column %r. If %r is meant, rename it.", table.path.name, ours, column
            )


def _ids(table: Table, files: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    given = table.cells("id")
    column = "id" if table.name_of("id") else "file"
    table.refuse((given == "") & (files == ""), column, "is blank, and a row needs an id or a file")
    ids = given.copy()
    for row in np.flatnonzero(given == ""):
        ids[row] = files[row] + span_suffix(start[row], end[row])
    table.refuse_repeats(ids, column, "each item needs an id, file or span of its own")
    return ids


def _splits(table: Table) -> np.ndarray:
    cells = table.cells("split")
    splits = mapped(cells, lambda cell: SPLITS.get(keyword(cell), ""))
    table.refuse((cells != "") & (splits == ""), "split", "is not train, test or blank")
    groups = table.cells("group")
    given = np.flatnonzero((splits != "") & (groups != ""))
    sides = pd.Series(splits[given] == "test")
    torn = np.zeros(len(table), bool)
    torn[given] = sides != sides.groupby(groups[given]).transform("first")
    table.refuse(torn, "group", "is in both train and test, and a group must stay on one side")
    return splits


def _readings(
    table: Table, answers: dict[str, np.ndarray], positives_only: bool
) -> list[ColumnReading]:
    roles = ROLES | {"attributes": _TAGS} if positives_only else ROLES
    return [
        column_reading(
            name, _ATTRIBUTE if name in answers else roles.get(keyword(name), METADATA), cells
        )
        for name, cells in table.columns.items()
    ]
