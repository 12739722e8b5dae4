"""Storing users' embeddings, as they are given and as words."""

import numpy as np

from semilatent.errors import SemilatentError
from semilatent.features.embeddings import EmbeddingWords
from semilatent.storage.manifest import Modality, read_codebook, write_codebook
from semilatent.storage.shards import compact
from semilatent.workflows.importing.items import Merge

_ITEMS_PER_SHARD = 16_384


def store_embeddings(merge: Merge, name: str, vectors: np.ndarray) -> None:
    """`vectors` has a row for each of the source's items. Training items must have some."""
    manifest = merge.manifest
    given = np.flatnonzero((merge.rows >= 0) & vectors.any(axis=1))
    keys = merge.items["id_key"].to_numpy()[merge.rows[given]]
    if name not in manifest.modalities:
        trains = merge.items["split"].to_numpy()[merge.rows[given]] == "train"
        if not trains.any():
            return
        words = EmbeddingWords.fit(vectors[given[trains][np.argsort(keys[trains])]])
        version = write_codebook(merge.folder, name, words.arrays())
        modality = Modality(name, words.n_words, version, False, "vectors", vectors.shape[1])
        manifest.modalities[name] = modality
    version = manifest.modalities[name].codebook
    words = EmbeddingWords.from_arrays(read_codebook(merge.folder, version))
    shards = merge.listed_shards(version)
    shards.drop_unlisted()
    known = shards.find(keys) >= 0
    stored = shards.vectors(keys[known], vectors.shape[1])
    _check_same(merge, name, given[known], stored, vectors[given[known]])
    given, keys = given[~known], keys[~known]
    for first in range(0, len(given), _ITEMS_PER_SHARD):
        part = slice(first, first + _ITEMS_PER_SHARD)
        found = vectors[given[part]]
        shards.add(keys[part], compact(words.counts(found)), vectors=found)
    manifest.word_shards[version] = shards.names


def _check_same(
    merge: Merge, name: str, items: np.ndarray, stored: np.ndarray, given: np.ndarray
) -> None:
    """Vectors of two networks must not mix. Those of one differ a little from run to run."""
    differs = np.abs(given - stored).sum(axis=1) > 0.02 * np.abs(stored).sum(axis=1)
    if differs.any():
        item_id = merge.source.items["id"].iat[items[differs.argmax()]]
        raise SemilatentError(
            f"The collection has other embeddings named {name!r} for {item_id!r}. Give these "
            "another name in their file, or give a new item a new id."
        )
