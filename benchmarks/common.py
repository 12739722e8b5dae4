"""What the benchmarks share: the real data sets, imported once, and tables of results."""

import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from semilatent import Collection, import_source

DATA = Path(os.environ.get("SEMILATENT_DATA", Path(__file__).parents[2] / "shared" / "data"))
WORKSPACE = Path(
    os.environ.get("SEMILATENT_BENCHMARKS", Path(tempfile.gettempdir()) / "semilatent-benchmarks")
)
SEEDS = (0, 1, 2)
PICTURES = ["sift", "colour"]
MODALITIES = {  # named, so that figures do not depend on which extras are installed
    "labelme8": [*PICTURES, "text"],
    "film_posters": [*PICTURES, "text"],
    "pascal_sentences": [*PICTURES, "dino", "text"],
    "tvhi": ["sift", "stip", "mfcc", "colour"],
}


def collection(name: str) -> Collection:
    """One of the real data sets, imported on first use."""
    if not (WORKSPACE / name / "collection.json").exists():
        import_source(DATA / name, WORKSPACE / name, MODALITIES.get(name))
    return Collection(WORKSPACE / name)


@contextmanager
def timed(seconds: list[float]) -> Iterator[None]:
    """Append the block's wall time."""
    start = time.perf_counter()
    yield
    seconds.append(time.perf_counter() - start)


def show(what: str, values: Sequence[float], digits: int = 3) -> None:
    """Print the mean, and each value behind it."""
    each = ", ".join(f"{value:.{digits}f}" for value in values)
    print(f"{what:<64} {np.mean(values):.{digits}f}  ({each})", flush=True)
