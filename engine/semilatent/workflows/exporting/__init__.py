"""Labels, reviews and results as CSV, xlsx or Parquet: to a file, or as bytes for a download."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from semilatent.errors import SemilatentError
from semilatent.storage.collection import Collection
from semilatent.storage.files import replacing
from semilatent.storage.names import escape_formula, tidy, unescape_formula
from semilatent.storage.run import RUNS, Run, runs_in
from semilatent.storage.sources.text_files import read_text
from semilatent.storage.table_files import SUFFIXES, checked_suffix, table_bytes
from semilatent.workflows.exporting.labels import arrays_beside, class_table, item_table
from semilatent.workflows.exporting.results import predictions_table, profiles_table, topics_table
from semilatent.workflows.reviewing import history

if TYPE_CHECKING:  # It would load the decoders and the estimators.
    from semilatent.workflows.predicting import Predictions

    Results = Run | Predictions | str | PathLike[str] | None

__all__ = [
    "SUFFIXES",
    "WHAT",
    "export",
    "export_bytes",
    "export_labels",
    "export_table",
    "import_subset",
    "subset_list",
]

WHAT = ("labels", "topics", "profiles", "predictions", "decisions")

Place = str | PathLike[str]


def _results(collection: Collection, run: Results) -> Run | Predictions:
    if run is None:
        if not (runs := runs_in(collection)):
            raise SemilatentError(f"{collection.name} has no run yet: train it first.")
        return Run(runs[0])
    if not isinstance(run, str | PathLike):
        return run
    named = collection.path / RUNS / run
    opened = Run(named if named.is_dir() else run)
    if opened.path.parents[1] != collection.path:
        raise SemilatentError(f"{run} is not a run of {collection.name}.")
    return opened


def export_table(
    collection: Collection | Place, what: str = "labels", run: Results = None
) -> pd.DataFrame:
    """One of WHAT. `run` is a run, its name or folder, or `Predictions`; by default the newest."""
    collection = Collection.of(collection)
    if what not in WHAT:
        raise SemilatentError(f"There is no export {what!r}. There are: {', '.join(WHAT)}.")
    if what in ("labels", "decisions") and run is not None:
        raise SemilatentError(f"The {what} are the collection's, and take no run.")
    if what == "labels":
        return item_table(collection, collection.label_state(), None)
    if what == "decisions":
        table = history(collection).iloc[::-1].reset_index(drop=True)
        return table.assign(value=[None if one is None else str(one) for one in table["value"]])
    found = _results(collection, run)
    if what == "topics":
        return topics_table(found if isinstance(found, Run) else found.run)
    return profiles_table(found) if what == "profiles" else predictions_table(found)


def export_bytes(
    collection: Collection | Place, suffix: str, what: str = "labels", run: Results = None
) -> bytes:
    """The table alone, in one of SUFFIXES. Labels give each file's full path."""
    return table_bytes(export_table(collection, what, run), suffix)


def export(
    collection: Collection | Place, destination: Place, what: str = "labels", run: Results = None
) -> list[Path]:
    """Write the table in the format that the suffix names, and return the files written."""
    collection, path = Collection.of(collection), Path(destination).expanduser().resolve()
    suffix = checked_suffix(path.name)
    if what == "labels" and run is None:
        return export_labels(collection, path)
    with writing(collection, path) as temporary:
        temporary.write_bytes(export_bytes(collection, suffix, what, run))
    return [path]


def export_labels(collection: Collection | Place, destination: Place) -> list[Path]:
    """What a new collection would also need goes beside the table: NAME.class_attributes for
    attributes given per class, NAME.counts.npz for histograms, and NAME.embeddings.npz."""
    collection, path = Collection.of(collection), Path(destination).expanduser().resolve()
    suffix, state = checked_suffix(path.name), collection.label_state()
    tables = {path: item_table(collection, state, path.parent)}
    if len(per_class := class_table(state)):
        tables[path.with_suffix(f".class_attributes{suffix}")] = per_class
    beside = {path.with_suffix(end): arrays for end, arrays in arrays_beside(collection).items()}
    for file in (*tables, *beside):
        refuse_own(collection, file)
    for file, table in tables.items():
        with writing(collection, file) as temporary:
            temporary.write_bytes(table_bytes(table, suffix))
    for file, arrays in beside.items():
        with writing(collection, file) as temporary:
            np.savez(temporary, **arrays)
    return [*tables, *beside]


@contextmanager
def writing(collection: Collection, path: Path) -> Iterator[Path]:
    """A temporary file that becomes `path`, unless the collection depends on what is there."""
    refuse_own(collection, path)
    try:
        with replacing(path) as temporary:
            yield temporary
    except OSError as error:
        raise SemilatentError(f"Cannot write {path}: {error.strerror}.") from error


def refuse_own(collection: Collection, path: Path) -> None:
    """Refuse to write over the collection's files or its sources. `path` is resolved."""
    if path.parent != collection.path and path.is_relative_to(collection.path):
        raise SemilatentError(f"{path} is among {collection.name}'s own files. Export elsewhere.")
    sources = (root.find("", collection.path) for root in collection.manifest.sources)
    if path.is_file() and any(source and path.samefile(source) for source in sources):
        raise SemilatentError(
            f"{path} is a source of {collection.name}, and source files never change. "
            "Export under another name."
        )


def subset_list(collection: Collection, name: str) -> str:
    """A saved ontology subset as text, with one attribute a line."""
    subsets = collection.subsets()
    if tidy(name) not in subsets:
        raise SemilatentError(f"{collection.name} has no subset {name!r}.")
    return "".join(f"{escape_formula(attribute)}\n" for attribute in subsets[tidy(name)])


def import_subset(collection: Collection, name: str, listed: str | Path) -> list[str]:
    """Save such a list, or a file of one, as a subset. Returns the names that are no attribute."""
    try:
        text = read_text(listed) if isinstance(listed, Path) else listed.removeprefix("\ufeff")
    except OSError as error:
        raise SemilatentError(f"Cannot read {listed}: {error.strerror}.") from error
    names = [unescape_formula(tidy(line)) for line in text.splitlines() if tidy(line)]
    with collection.ledger() as ledger:
        ontology = ledger.ontology
    now = {one: ontology.name(ontology.find("attribute", one)) for one in names}
    if not any(now.values()):
        raise SemilatentError(f"The list names no attribute of {collection.name}. Give one a line.")
    collection.save_subset(name, filter(None, now.values()))
    return [one for one, current in now.items() if current is None]
