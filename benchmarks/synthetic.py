"""Synthetic collections of stated sizes, made once."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import WORKSPACE
from semilatent import Collection, import_source

SHAPES = {  # items, classes, attributes, and each modality's words and tokens an item
    "usaa-sized": (1600, 8, 69, {"sift": (5000, 5000), "stip": (5000, 5000), "mfcc": (4000, 3000)}),
    "awa-sized": (
        30_000,
        50,
        85,
        {
            "sift": (2000, 30_000),
            "surf": (2000, 30_000),
            "lss": (2000, 6000),
            "rgsift": (2000, 3000),
            "phog": (252, 3000),
        },
    ),
}


def synthetic(name: str) -> Collection:
    """Histograms mixed from topics of classes, attributes and 30 other things."""
    if not (WORKSPACE / name / "collection.json").exists():
        with tempfile.TemporaryDirectory() as folder:
            _write(Path(folder), *SHAPES[name])
            import_source(folder, WORKSPACE / name)
    return Collection(WORKSPACE / name)


def _write(
    folder: Path, n_items: int, n_classes: int, n_attributes: int, sizes: dict[str, tuple[int, int]]
) -> None:
    rng = np.random.default_rng(0)
    classes = rng.integers(n_classes, size=n_items)
    chances = rng.choice([0.05, 0.2, 0.7], (n_classes, n_attributes))
    attributes = rng.random((n_items, n_attributes)) < chances[classes]
    present = np.hstack([attributes, np.eye(n_classes)[classes], np.ones((n_items, 30))])
    counts = {}
    for name, (n_words, length) in sizes.items():
        shares = present * rng.gamma(0.3, size=present.shape)
        shares *= length / shares.sum(axis=1, keepdims=True)
        topics = rng.dirichlet(rng.gamma(1, 0.2, n_words), present.shape[1])
        counts[name] = rng.poisson(shares @ topics).astype(np.uint16)
    np.savez(folder / "counts.npz", **counts)
    table = pd.DataFrame(attributes.astype(int)).add_prefix("attr:attribute ")
    table.insert(0, "class", [f"class {number}" for number in classes])
    table.to_csv(folder / "items.csv", index_label="id")
