"""A trained synthetic collection of 100,000 sparse histograms, with captions.

    python -m benchmarks.many_items COLLECTION

It has 20 classes, 40 attributes, two histograms and text. A fifth of the items have no labels,
and one in a hundred has those of another.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from semilatent import Collection, import_source
from semilatent.storage.run import Settings
from semilatent.workflows.training import train

N_ITEMS, N_CLASSES, N_ATTRIBUTES, N_HIDDEN, N_WORDS, N_TOKENS = 100_000, 20, 40, 20, 1000, 60


def write_source(folder: Path, histograms: tuple[str, ...] = ("sift", "mfcc")) -> None:
    rng = np.random.default_rng(0)
    classes = rng.integers(N_CLASSES, size=N_ITEMS)
    chances = rng.choice([0.02, 0.05, 0.4], (N_CLASSES, N_ATTRIBUTES + N_HIDDEN))
    has = rng.random((N_ITEMS, chances.shape[1])) < chances[classes]
    present = np.hstack([has, np.eye(N_CLASSES)[classes]])
    counts = {}
    for name in histograms:
        shares = present * rng.gamma(1, size=present.shape)
        shares *= N_TOKENS / shares.sum(axis=1, keepdims=True)
        topics = rng.dirichlet(np.full(N_WORDS, 0.02), present.shape[1])
        blocks = (rng.poisson(block @ topics) for block in np.split(shares, 20))
        counts[name] = np.vstack([block.astype(np.uint8) for block in blocks])
    np.savez(folder / "counts.npz", **counts)
    table = pd.DataFrame(has[:, :N_ATTRIBUTES], dtype="Int8").add_prefix("attr:attribute ")
    table.insert(0, "class", [f"class {number}" for number in classes])
    table.iloc[::100] = table.iloc[1::100].to_numpy()
    table[rng.random(N_ITEMS) < 0.2] = None
    table["text"] = [" ".join(f"tag{n}" for n in np.flatnonzero(row)[-6:]) for row in present]
    table.to_csv(folder / "items.csv", index_label="id")


def main(collection: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_source(Path(folder))
        import_source(folder, collection)
    print(train(Collection(collection), Settings()))


if __name__ == "__main__":
    main(*sys.argv[1:])
