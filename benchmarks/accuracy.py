"""Held-out accuracy of `train` with its defaults, and the finding of planted wrong classes."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.common import PICTURES, SEEDS, collection, show
from benchmarks.copies import relabelled, scratch
from semilatent import Settings, train

TASKS = [
    ("labelme8", {"modalities": PICTURES}),
    ("labelme8_ldac", {}),
    ("tvhi", {"folds": "split"}),
    ("esc10", {"folds": "fold"}),
    ("film_posters", {}),
    ("pascal_sentences", {}),
    ("labelme8", {"model": "dac-mmst"}),
    ("film_posters", {"model": "dac-mmst"}),
    ("pascal_sentences", {"model": "dac-mmst"}),
]


def measure(name: str, settings: dict) -> None:
    with scratch(name) as copy:
        each = [train(copy, Settings(seed=seed, **settings)).metrics for seed in SEEDS]
    for metric in each[0]:
        if each[0][metric] is not None:
            show(
                f"{name} {settings.get('model', 'm2latm')} {metric}", [one[metric] for one in each]
            )


def wrong_classes(seed: int) -> float:
    """The AUC of `wrong_label_score` over labelme8, with a tenth of its classes made wrong."""
    source, rng = collection("labelme8"), np.random.default_rng(seed)
    names, truth = np.unique(source.labels().classes, return_inverse=True)
    wrong = rng.permutation(len(truth)) < len(truth) / 10
    given = names[(truth + wrong * rng.integers(1, len(names), len(truth))) % len(names)]
    columns = {"class": given, "split": source.column("split")}
    with tempfile.TemporaryDirectory() as folder:
        copy = relabelled(source, np.arange(len(truth)), columns, Path(folder) / "copy")
        return roc_auc_score(wrong, train(copy, Settings(seed=seed)).findings.wrong_label_score)


def main() -> None:
    """Arguments, if there are any, name the data sets to run."""
    for name, settings in TASKS:
        if name in sys.argv[1:] or not sys.argv[1:]:
            measure(name, settings)
    if "labelme8" in sys.argv[1:] or not sys.argv[1:]:
        show("labelme8 wrong_label_score AUC", [wrong_classes(seed) for seed in SEEDS])


if __name__ == "__main__":
    main()
