"""Synthetic collections of stated sizes, made once."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import WORKSPACE
from semilatent import Collection, import_source
from semilatent.inference.corpus import row_blocks
from semilatent.models.topics import as_shares

AWA = {"sift": (2000, 30_000), "surf": (2000, 30_000), "lss": (2000, 6000)}
USAA = {"sift": (5000, 5000), "stip": (5000, 5000), "mfcc": (4000, 3000)}
SHAPES = {  # items, classes, attributes, and each modality's words and tokens an item
    "usaa-sized": (1600, 8, 69, USAA),
    "awa-sized": (30_000, 50, 85, AWA | {"rgsift": (2000, 3000), "phog": (252, 3000)}),
    **{f"sparse-{n}": (n, 20, 30, {"words": (5000, 215)}) for n in (10**4, 10**5, 10**6)},
}
N_HIDDEN, PER_IMPORT = 50, 100_000


def synthetic(name: str) -> Collection:
    """Histograms mixed from the topics of classes, of attributes and of hidden concepts."""
    n_items, n_classes, n_attributes, sizes = SHAPES[name]
    if (WORKSPACE / name / "collection.json").exists():
        return Collection(WORKSPACE / name)
    rng, n_topics = np.random.default_rng(0), n_attributes + n_classes + N_HIDDEN
    chances = rng.choice([0.02, 0.1, 0.6], (n_classes, n_attributes))
    topics = {
        modality: rng.dirichlet(rng.gamma(2, 0.05, n_words), n_topics).astype(np.float32) * length
        for modality, (n_words, length) in sizes.items()
    }
    for first in range(0, n_items, PER_IMPORT):
        classes = rng.integers(n_classes, size=min(PER_IMPORT, n_items - first))
        attributes = rng.random((len(classes), n_attributes)) < chances[classes]
        hidden = rng.random((len(classes), N_HIDDEN)) < 0.1
        present = np.hstack([attributes, np.eye(n_classes)[classes], hidden])
        table = pd.DataFrame(attributes.astype(int), first + np.arange(len(classes)))
        table = table.add_prefix("attr:attribute ").assign(**{"class": np.char.mod("c%d", classes)})
        with tempfile.TemporaryDirectory() as folder:
            counts = {modality: _drawn(present, words, rng) for modality, words in topics.items()}
            np.savez(Path(folder) / "counts.npz", **counts)
            table.to_csv(Path(folder) / "items.csv", index_label="id")
            import_source(folder, WORKSPACE / name)
    return Collection(WORKSPACE / name)


def _drawn(present: np.ndarray, topics: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Counts near their expectation under random shares of the topics that are present."""
    counts = np.empty((len(present), topics.shape[1]), np.uint16)
    for rows in row_blocks(len(present), 500):
        shares = as_shares(present[rows] * rng.gamma(1, size=present[rows].shape)).astype("f4")
        rates = shares @ topics
        is_sparse = rates.mean() < 0.1  # then rounding at random is all but Poisson, and quicker
        counts[rows] = rates + rng.random(rates.shape, "f4") if is_sparse else rng.poisson(rates)
    return counts
