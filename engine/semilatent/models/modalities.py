"""What the keys of an estimator's X mean."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from semilatent.inference.corpus import Matrix, Source, best_layout

LONE_MODALITY = "words"
TEXT = "text"
VECTORS = ":vectors"  # a key that ends so holds signed vectors, for the kernel machines alone


def is_vectors(name: str) -> bool:
    return name.endswith(VECTORS)


def with_words(names: Iterable[str]) -> list[str]:
    return [name for name in names if not is_vectors(name)]


def media_of(names: Iterable[str]) -> list[str]:
    """The keys other than text; text itself where there is nothing else."""
    names = list(names)
    return [name for name in names if name != TEXT] or names


def rows_of(tables: Mapping[str, Any], rows: np.ndarray | slice) -> dict[str, Any]:
    return {name: table[rows] for name, table in tables.items()}


def in_memory(counts: Mapping[str, Source], rows: np.ndarray | None = None) -> dict[str, Matrix]:
    """Every modality's rows, or the given ones, which are in order."""

    def load(name: str, source: Source) -> Matrix:
        some = source if rows is None or len(rows) == source.shape[0] else source[rows]
        return some if is_vectors(name) else best_layout(some)

    return {name: load(name, source) for name, source in counts.items()}
