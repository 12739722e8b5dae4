"""What the review workflows share: a run's lasting by-products, and its labels as they are now."""

import hashlib
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from semilatent.analysis.embedding import embed
from semilatent.analysis.topics import Topic
from semilatent.errors import SemilatentError
from semilatent.parallel import run_all
from semilatent.storage.files import read_arrays, write_arrays
from semilatent.storage.run import Run
from semilatent.workflows.reviewing import current_names

NAMED_KINDS = ("attribute", "class")

Arrays = dict[str, np.ndarray]


def is_discovered(topic: Topic) -> bool:
    return topic.kind not in NAMED_KINDS


def cached(run: Run, name: str, make: Callable[[], Arrays]) -> Arrays:
    """Arrays that depend on finished runs alone, and so are made once."""
    return _kept(run.cache / f"{name}.npz", make)


def _kept(path: Path, make: Callable[[], Arrays]) -> Arrays:
    with suppress(SemilatentError):  # Not there, or damaged
        return read_arrays(path)
    arrays = make()
    with suppress(OSError):  # A read-only collection is only slower.
        write_arrays(path, arrays)
    return arrays


@lru_cache(maxsize=2)
def embedding(run: Run) -> tuple[np.ndarray, np.ndarray]:
    """(n_items, n_dimensions), `embed` of each modality side by side; and each column's modality.

    It uses no label, so runs with the same words and training items share it.
    """
    trained = run.items["trained"].to_numpy()

    def one(modality: str) -> np.ndarray:
        return embed(run.collection.counts(modality)[: len(trained)], trained)

    def make() -> Arrays:
        tables = run_all(one, run.modalities)
        of_modality = np.repeat(range(len(tables)), [table.shape[1] for table in tables])
        return {"places": np.hstack(tables) / len(tables) ** 0.5, "of_modality": of_modality}

    made_of = repr((run.collection.manifest.generation, run.summary.codebooks)).encode()
    name = hashlib.sha256(made_of + trained.tobytes()).hexdigest()[:32]
    arrays = _kept(run.collection.cache / "embeddings" / f"{name}.npz", make)
    return arrays["places"], arrays["of_modality"]


@lru_cache(maxsize=4)
def is_training(run: Run) -> np.ndarray:
    """(n_items,) the run's items that have words and are not in the test split."""
    has_words = np.any([table.any(axis=1) for table in run.findings.shares.values()], axis=0)
    return has_words & (run.collection.items["split"] == "train").to_numpy(bool)[: len(has_words)]


@dataclass(frozen=True, eq=False)
class Present:
    """The current labels of a run's items. Items imported since then wait for the next run."""

    run: Run
    classes: np.ndarray  # (n_items,) objects of the run's target, None for unknown
    attribute_names: list[str]
    attributes: np.ndarray  # (n_items, n_attributes) 1, 0 and NaN
    per_class: np.ndarray  # (n_attributes,) whether it is given by class
    position: int

    @staticmethod
    def of(run: Run) -> "Present":
        """Made once for each state of the log, and shared: its arrays must not be changed."""
        return _present(run, run.collection.revision)

    def class_chances(self) -> pd.DataFrame:
        """The run's held-out probabilities, under current names: merged classes are summed."""
        return _renamed(self.run, "class", tuple(current_names(self.run, "class").values()))

    def attribute_chances(self) -> pd.DataFrame:
        """The same for attributes. Of merged ones, the likeliest counts."""
        names = current_names(self.run, "attribute")
        return _renamed(self.run, "attribute", tuple(names.values()))


@lru_cache(maxsize=4)
def _present(run: Run, revision: Hashable) -> Present:
    collection = run.collection
    labels = collection.labels()
    target, rows = collection.column_name(run.summary.settings.target), slice(len(run.items))
    classes = labels.classes if target == "class" else collection.column(target)
    names, values = labels.attribute_names, labels.attributes[rows]
    return Present(run, classes[rows], names, values, labels.per_class, labels.position)


@lru_cache(maxsize=4)
def _renamed(run: Run, field: str, names: tuple[str | None, ...]) -> pd.DataFrame:
    found, is_class = run.findings, field == "class"
    table = found.class_probabilities if is_class else found.attribute_probabilities
    columns: dict[str, list[int]] = {}
    for column, name in enumerate(names if table.shape[1] else ()):
        if name is not None:
            columns.setdefault(name, []).append(column)
    values = table.take([some[0] for some in columns.values()], axis=1)
    for place, some in enumerate(columns.values()):
        if len(some) > 1:
            values[:, place] = (np.sum if is_class else np.max)(table[:, some], axis=1)
    return pd.DataFrame(values, columns=pd.Index(list(columns), dtype=object), copy=False)
