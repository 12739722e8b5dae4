"""A collection's current labels, as a table that imports again."""

import csv
import io
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from semilatent.errors import SemilatentError
from semilatent.storage.collection import Collection
from semilatent.storage.files import replacing
from semilatent.storage.labels import UNKNOWN, LabelState
from semilatent.storage.names import escape_formula, keyword
from semilatent.storage.sources.attributes import is_attribute, split_prefix
from semilatent.storage.sources.cells import KNOWN_COLUMNS, mapped
from semilatent.storage.sources.spans import format_time

_CELLS = np.array(["0", "1", ""], object)  # An unknown value, -1, picks the last.


def export_labels(
    collection: Collection | str | PathLike[str], destination: str | PathLike[str]
) -> list[Path]:
    """Write NAME.csv, and return the files written.

    What a new collection would also need goes beside it: NAME.class_attributes.csv for
    attributes given per class, NAME.counts.npz for ready-made histograms, and
    NAME.embeddings.npz for embeddings.
    """
    collection = collection if isinstance(collection, Collection) else Collection(collection)
    path = Path(destination).expanduser().resolve()
    if path.suffix.lower() != ".csv":
        raise SemilatentError(f"Labels are exported as CSV: {path.name} needs to end in .csv.")
    state = collection.label_state()
    tables = {path: _item_columns(collection, state, path.parent)}
    if (state.by_class != UNKNOWN).any():
        tables[path.with_suffix(".class_attributes.csv")] = _class_columns(state)
    try:
        for file, columns in tables.items():
            with replacing(file) as temporary:
                temporary.write_bytes(_as_csv(columns))
        return [
            *tables,
            *_write(collection, path.with_suffix(".counts.npz"), _histograms(collection)),
            *_write(collection, path.with_suffix(".embeddings.npz"), _embeddings(collection)),
        ]
    except OSError as error:
        raise SemilatentError(f"Cannot write {path}: {error.strerror}.") from error


def labels_csv(collection: Collection) -> bytes:
    """The table alone, for a download, with each file's full path."""
    return _as_csv(_item_columns(collection, collection.label_state(), None))


def _as_csv(columns: Mapping[str, np.ndarray]) -> bytes:
    text = io.StringIO(newline="")
    writer = csv.writer(text)
    writer.writerow(map(escape_formula, columns))
    writer.writerows(
        zip(*(mapped(cells, escape_formula) for cells in columns.values()), strict=True)
    )
    return text.getvalue().encode(errors="backslashreplace")


def _item_columns(
    collection: Collection, state: LabelState, folder: Path | None
) -> dict[str, np.ndarray]:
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
    columns = {name: cells for name, cells in filled.items() if name == "class" or cells.any()}
    for term, values in zip(state.attribute_terms, state.values, strict=True):
        columns[f"attr:{term.name}"] = _CELLS[values]
    for name, series in collection.metadata.items():
        cells = series.to_numpy(object)
        unclear = (
            keyword(name) in KNOWN_COLUMNS or split_prefix(name)[0] or is_attribute(name, cells)
        )
        columns[f"meta:{name}" if unclear else name] = cells
    return columns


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


def _class_columns(state: LabelState) -> dict[str, np.ndarray]:
    known = state.by_class[:, :-1] != UNKNOWN
    described = np.flatnonzero(known.any(axis=0))
    columns = {"class": np.array([state.class_terms[one].name for one in described], object)}
    for attribute in np.flatnonzero(known.any(axis=1)):
        name = state.attribute_terms[attribute].name
        columns[f"attr:{name}"] = _CELLS[state.by_class[attribute, described]]
    return columns


def _embeddings(collection: Collection) -> dict[str, Any]:
    given = (name for name, one in collection.modalities.items() if one.origin == "vectors")
    return {name: collection.vectors(name) for name in given}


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


def _write(collection: Collection, path: Path, arrays: Mapping[str, Any]) -> list[Path]:
    """With ids, so that the table's rows may be sorted or removed."""
    if not arrays:
        return []
    with replacing(path) as temporary:
        np.savez(temporary, id=np.array(collection.items["id"].tolist(), str), **arrays)
    return [path]
