"""A collection's current labels, as tables and histograms that import again."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from semilatent.storage.collection import Collection
from semilatent.storage.labels import UNKNOWN, LabelState
from semilatent.storage.names import keyword
from semilatent.storage.sources.attributes import is_attribute, split_prefix
from semilatent.storage.sources.cells import KNOWN_COLUMNS
from semilatent.storage.sources.spans import format_time


def _answers(values: np.ndarray) -> pd.arrays.IntegerArray:
    return pd.arrays.IntegerArray(values, values == UNKNOWN)


def item_table(collection: Collection, state: LabelState, folder: Path | None) -> pd.DataFrame:
    """`folder` is where the table will lie, if that is known."""
    records = collection.records
    own: dict[str, Iterable[str]] = {
        "id": records["id"].tolist(),
        "file": _files(collection, folder),
        "start": map(format_time, records["start"].tolist()),
        "end": map(format_time, records["end"].tolist()),
        "class": (name or "" for name in state.class_names()),
        "split": records["split"].tolist(),
        "group": records["given_group"].tolist(),
        "text": records["text"].tolist(),
    }
    filled = {name: np.array(list(cells), object) for name, cells in own.items()}
    columns: dict[str, Any] = {
        name: cells for name, cells in filled.items() if name == "class" or cells.any()
    }
    for term, values in zip(state.attribute_terms, state.values, strict=True):
        columns[f"attr:{term.name}"] = _answers(values)
    for name in collection.metadata:
        cells = np.array(collection.cells(name), object)
        unclear = (
            keyword(name) in KNOWN_COLUMNS or split_prefix(name)[0] or is_attribute(name, cells)
        )
        columns[f"meta:{name}" if unclear else name] = cells
    return pd.DataFrame(columns)


def _files(collection: Collection, folder: Path | None) -> Iterable[str]:
    """From the table's folder for media within it, else in full. A lost file keeps its cell."""
    records, roots = collection.records, collection.manifest.roots
    for cell, root, path in zip(
        *(records[n].tolist() for n in ("file", "root", "path")), strict=True
    ):
        place = None if root < 0 else roots[root].find(path, collection.path)
        if place is None:
            yield cell
        elif folder is not None and place.is_relative_to(folder):
            yield place.relative_to(folder).as_posix()
        else:
            yield place.as_posix()


def class_table(state: LabelState) -> pd.DataFrame:
    """The attributes that are given per class; empty if there are none."""
    known = state.by_class[:, :-1] != UNKNOWN
    described = np.flatnonzero(known.any(axis=0))
    columns: dict[str, Any] = {"class": [state.class_terms[one].name for one in described]}
    for attribute in np.flatnonzero(known.any(axis=1)):
        name = state.attribute_terms[attribute].name
        columns[f"attr:{name}"] = _answers(state.by_class[attribute, described])
    return pd.DataFrame(columns)


def arrays_beside(collection: Collection) -> dict[str, dict[str, Any]]:
    """By suffix, the words that no media gives. With ids, so that rows may be sorted or removed."""
    given = (name for name, one in collection.modalities.items() if one.origin == "vectors")
    found = {
        ".counts.npz": _histograms(collection),
        ".embeddings.npz": {name: collection.vectors(name) for name in given},
    }
    ids = np.array(collection.items["id"].tolist(), str)
    return {suffix: arrays | {"id": ids} for suffix, arrays in found.items() if arrays}


def _histograms(collection: Collection) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    for name, modality in collection.modalities.items():
        if modality.origin == "counts":
            counts = collection.counts(name)
            arrays |= {
                f"{name}/{part}": getattr(counts, part) for part in ("data", "indptr", "shape")
            }
            arrays[f"{name}/indices"] = counts.indices.astype(np.min_scalar_type(counts.shape[1]))
            if names := collection.word_names(name):
                arrays[f"{name}/names"] = np.array(names, str)
    return arrays
