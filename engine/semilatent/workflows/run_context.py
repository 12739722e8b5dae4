"""What the review workflows share: a run's lasting by-products, and its labels as they are now."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from semilatent.analysis.embedding import embed
from semilatent.analysis.topics import Topic
from semilatent.parallel import run_all
from semilatent.storage.collection import Collection, Labels
from semilatent.storage.files import read_arrays, write_arrays
from semilatent.storage.run import Run
from semilatent.workflows.reviewing import current_names
from semilatent.workflows.word_media import run_cache

NAMED_KINDS = ("attribute", "class")

Arrays = dict[str, np.ndarray]


def is_discovered(topic: Topic) -> bool:
    return topic.kind not in NAMED_KINDS


def cached(run: Run, name: str, make: Callable[[], Arrays]) -> Arrays:
    """Arrays that depend on finished runs alone, and so are made once."""
    path = run_cache(run) / f"{name}.npz"
    with suppress(OSError, BadZipFile, EOFError, ValueError):
        return read_arrays(path)
    arrays = make()
    with suppress(OSError):  # A read-only collection is only slower.
        write_arrays(path, arrays)
    return arrays


@lru_cache(maxsize=2)
def embeddings(run: Run) -> Arrays:
    """{modality: (n_items, n_dimensions)}, as `embed` gives them."""
    trained = run.items["trained"].to_numpy()

    def one(modality: str) -> np.ndarray:
        return embed(run.collection.counts(modality)[: len(trained)], trained)

    arrays = cached(
        run,
        "embedding",
        lambda: {f"m{n}": table for n, table in enumerate(run_all(one, run.modalities))},
    )
    return {name: arrays[f"m{number}"] for number, name in enumerate(run.modalities)}


def is_training(run: Run) -> np.ndarray:
    """(n_items,) the run's items that have words and are not in the test split."""
    has_words = np.any([table.any(axis=1) for table in run.findings.shares.values()], axis=0)
    return has_words & (run.collection.items["split"] == "train").to_numpy(bool)[: len(has_words)]


@dataclass(frozen=True)
class Present:
    """The current labels of a run's items. Items imported since then wait for the next run."""

    run: Run
    classes: np.ndarray  # (n_items,) objects of the run's target, None for unknown
    attribute_names: list[str]
    attributes: np.ndarray  # (n_items, n_attributes) 1, 0 and NaN
    per_class: np.ndarray  # (n_attributes,) whether it is given by class
    position: int

    @classmethod
    def of(cls, run: Run) -> "Present":
        collection: Collection = run.collection
        labels: Labels = collection.labels()
        target, rows = collection.column_name(run.summary.settings.target), slice(len(run.items))
        classes = labels.classes if target == "class" else collection.column(target)
        names, values = labels.attribute_names, labels.attributes[rows]
        return cls(run, classes[rows], names, values, labels.per_class, labels.position)

    def class_chances(self) -> pd.DataFrame:
        """The run's held-out probabilities, under current names: merged classes are summed."""
        return self._renamed("class", self.run.findings.class_probabilities, np.sum)

    def attribute_chances(self) -> pd.DataFrame:
        """The same for attributes. Of merged ones, the likeliest counts."""
        return self._renamed("attribute", self.run.findings.attribute_probabilities, np.max)

    def _renamed(self, field: str, table: np.ndarray, combine: Callable) -> pd.DataFrame:
        columns: dict[str, list[int]] = {}
        if table.shape[1]:
            for column, name in enumerate(current_names(self.run, field).values()):
                if name is not None:
                    columns.setdefault(name, []).append(column)
        merged = [combine(table[:, some], axis=1) for some in columns.values()]
        values = np.reshape(merged, (len(columns), len(table))).T
        return pd.DataFrame(values, columns=pd.Index(list(columns), dtype=object))
