"""Labelling in the queue's order, against random order, from three items of each class.

The counts include those first items. Accuracy is that of a model trained on the labels so far, on
test rows. esc10's test rows are few, so each of its five folds is the test in turn.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import SEEDS, collection, show, timed
from benchmarks.copies import MEDIA, relabelled
from semilatent import M2LATM, Collection
from semilatent.storage.run import Settings
from semilatent.workflows.correcting import UNLABELLED, queue
from semilatent.workflows.reviewing import Reviewer
from semilatent.workflows.training import train

FIRST, FEWER, FULL = 3, 140, 200


def in_queue_order(
    source: Collection, pool: np.ndarray, first: np.ndarray, seed: int, seconds: list[float]
) -> np.ndarray:
    """The rows that have a class after answering the queue one entry at a time."""
    truth = source.column("class")[pool]
    columns = {"class": np.where(np.isin(pool, first), truth, None), "split": "train"}
    with tempfile.TemporaryDirectory() as folder:
        copy = relabelled(source, pool, columns, Path(folder) / "copy")
        run, reviewer = train(copy, Settings(seed=seed)), Reviewer(copy, "simulated")
        for _ in range(FEWER - len(first)):
            with timed(seconds):
                entry = queue(run, UNLABELLED).entries[0]
            reviewer.set_class(entry.id, truth[entry.row])
        return pool[~pd.isna(copy.column("class"))]


def trial(source: Collection, tested: np.ndarray, seed: int, seconds: list[float]) -> dict:
    pool, truth, groups = np.flatnonzero(~tested), source.column("class"), source.column("group")
    order = np.random.default_rng(seed).permutation(pool)
    first = pd.Series(order).groupby(truth[order]).head(FIRST).to_numpy()
    order = np.concatenate([first, order[~np.isin(order, first)]])
    counts = {name: source.counts(name) for name in MEDIA[source.name]}

    def accuracy(labelled: np.ndarray) -> float:
        classes = np.where(np.isin(pool, labelled), truth[pool], None)
        model = M2LATM(random_state=seed)
        model.fit(
            {name: table[pool] for name, table in counts.items()}, classes, groups=groups[pool]
        )
        guesses = model.predict({name: table[tested] for name, table in counts.items()})
        return float(np.mean(guesses == truth[tested]))

    return {
        f"{FEWER} in the queue's order": accuracy(
            in_queue_order(source, pool, first, seed, seconds)
        ),
        f"{FULL} in random order": accuracy(order[:FULL]),
        f"{FEWER} in random order": accuracy(order[:FEWER]),
    }


def tests_of(source: Collection) -> Iterator[np.ndarray]:
    if "fold" in source.metadata:
        folds = source.column("fold")
        yield from (folds == fold for fold in sorted(set(folds)))
    else:
        yield source.column("split") == "test"


def main() -> None:
    for name in MEDIA:
        source, seconds = collection(name), list[float]()
        by_seed = [
            pd.DataFrame([trial(source, rows, seed, seconds) for rows in tests_of(source)]).mean()
            for seed in SEEDS
        ]
        for what, values in pd.DataFrame(by_seed).items():
            show(f"{name} accuracy: {what}", values.tolist())
        show(f"{name} seconds to the next entry: median", [float(np.median(seconds))])


if __name__ == "__main__":
    main()
