"""New classes as files give them: a table of descriptions, and a source of examples."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from semilatent.errors import SemilatentError
from semilatent.progress import Progress, silent
from semilatent.storage.labels import UNKNOWN
from semilatent.storage.names import fold
from semilatent.storage.run import Run
from semilatent.storage.sources.attributes import read_class_attributes
from semilatent.storage.sources.reading import read_source
from semilatent.workflows.new_classes import NewClass, describable
from semilatent.workflows.ontology import resolve
from semilatent.workflows.placing import own_items, shot_features, source_items


def read_descriptions(run: Run, path: Path) -> list[NewClass]:
    """A table like class_attributes.csv, in which a blank is "don't care".

    Classes that the run learned, and attributes that it did not, are passed over.
    """
    if not path.is_file():
        raise SemilatentError(f"There is no table {path}.")
    names, given = read_class_attributes(path)
    resolve(given.names, [*run.collection.labels().attribute_names], "attribute")
    learned, seen = set(map(fold, describable(run))), set(map(fold, run.summary.classes))
    return [
        NewClass(
            name,
            {
                attribute: int(value)
                for attribute, value in zip(given.names, values, strict=True)
                if value != UNKNOWN and fold(attribute) in learned
            },
        )
        for name, values in zip(names, given.values.T, strict=True)
        if fold(name) not in seen
    ]


def add_examples(
    run: Run, classes: list[NewClass], source: Path, progress: Progress = silent
) -> tuple[list[NewClass], list[dict[str, str]]]:
    """The classes with a source's items as examples, and the items that were skipped.

    The source is anything that `import` takes, or a table of ids in the collection with classes.
    """
    read = read_source(source, blocks=run.collection.manifest.blocks)
    labels = pd.Series(read.labels.classes, pd.Index(read.items["id"], dtype=object))
    labels = labels[labels != ""]
    if labels.empty:
        raise SemilatentError(f"{source} gives no classes: use class folders or a class column.")
    is_own = not (read.histograms or read.items["file"].any())
    items = own_items(run) if is_own else source_items(run, source, progress)
    by_name = {fold(one.name): one for one in classes}
    for key, own in labels.groupby(labels.map(fold), sort=False):
        new = by_name.get(key, NewClass(own.iloc[0]))
        rows = np.flatnonzero(items.ids.isin(own.index) & items.has_media)
        by_name[key] = (
            replace(new, examples=own.index.tolist())
            if is_own
            else replace(
                new, outside=items.places[rows], outside_features=[*shot_features(run, items, rows)]
            )
        )
    return list(by_name.values()), items.skipped
