"""A collection's or a source's words as a model's X. Predicting needs no estimator for it."""

from collections.abc import Mapping

import numpy as np

from semilatent.cluster import is_on_cluster
from semilatent.inference.corpus import Matrix, Source, best_layout
from semilatent.models.modalities import VECTORS
from semilatent.storage.collection import Collection

MOST_IN_MEMORY = 10_000  # items; the words of more are read from their shards as they are needed


def model_inputs(
    counts: Mapping[str, Matrix], vectors: Mapping[str, np.ndarray]
) -> dict[str, Matrix]:
    """An estimator's X."""
    words = {name: best_layout(matrix) for name, matrix in counts.items()}
    return words | {name + VECTORS: table for name, table in vectors.items() if table.shape[1]}


def collection_inputs(collection: Collection, modalities: list[str]) -> dict[str, Source]:
    """The X of all its items. Words stay on disk if they are many, or for a cluster."""
    with_vectors = [name for name in modalities if collection.modality(name).n_dimensions]
    vectors = model_inputs({}, {name: collection.vectors(name) for name in with_vectors})
    if len(collection.items) > MOST_IN_MEMORY or is_on_cluster():
        return {name: collection.stored(name) for name in modalities} | vectors
    return {name: best_layout(collection.counts(name)) for name in modalities} | vectors
