"""A data set's histograms under other labels, as a collection of its own."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import PICTURES, collection
from semilatent import Collection, import_source

MEDIA = {"labelme8": PICTURES, "esc10": ["mfcc"]}  # labelme8's text repeats its tags


def relabelled(source: Collection, rows: np.ndarray, columns: dict, folder: Path) -> Collection:
    """These rows, with their groups, and the given columns in place of all their labels."""
    folder.mkdir(parents=True)
    kept = {name: source.items[name].to_numpy(object)[rows] for name in ("id", "group")}
    pd.DataFrame(kept | columns).to_csv(folder / "items.csv", index=False)
    counts = {name: source.counts(name)[rows].toarray() for name in MEDIA[source.name]}
    np.savez(folder / "counts.npz", **counts)
    import_source(folder / "items.csv", folder / "collection")
    return Collection(folder / "collection")


@contextmanager
def scratch(name: str) -> Iterator[Collection]:
    """A copy of a real data set's collection, whose runs are thrown away."""
    with tempfile.TemporaryDirectory() as folder:
        passed_over = shutil.ignore_patterns("runs", "cache")
        yield Collection(
            shutil.copytree(collection(name).path, Path(folder) / name, ignore=passed_over)
        )
