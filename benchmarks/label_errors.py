"""Finding planted wrong labels, against cleanlab on a tuned χ² SVM over the same histograms.

Neither side sees a clean label or any text. labelme8 is its 800 test rows, and esc10 all its rows.
cleanlab gets held-out probabilities, and the best of its three scores in hindsight.
"""

import tempfile
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, log_loss
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.svm import SVC

from benchmarks.common import SEEDS, collection, show
from benchmarks.copies import MEDIA, relabelled
from semilatent import Collection
from semilatent.storage.run import Run, Settings
from semilatent.workflows.correcting import ATTRIBUTES, CLASSES, queue
from semilatent.workflows.ontology import well_supported
from semilatent.workflows.training import train

WRONG_CLASSES, WRONG_VALUES = 0.1, 0.05
CLEANLAB_SCORES = ("self_confidence", "normalized_margin", "confidence_weighted_entropy")


def distances(source: Collection, rows: np.ndarray) -> np.ndarray:
    """χ², with a mean of 1 in each modality."""
    tables = (source.counts(name)[rows].toarray() for name in MEDIA[source.name])
    each = [-additive_chi2_kernel(table / table.sum(axis=1, keepdims=True)) for table in tables]
    return np.mean([table / table.mean() for table in each], axis=0)


def tuned_svm(kernels: list, labels: np.ndarray, folds: list, costs: tuple) -> np.ndarray:
    """The held-out probabilities of the setting with the lowest log loss."""
    found = []
    for kernel, cost in product(kernels, costs):
        if labels.max() > 1:
            machine = SVC(C=cost, kernel="precomputed", probability=True, random_state=0)
            found.append(
                cross_val_predict(machine, kernel, labels, cv=folds, method="predict_proba")
            )
        else:
            machine = SVC(C=cost, kernel="precomputed")
            scores = cross_val_predict(
                machine, kernel, labels, cv=folds, method="decision_function"
            )
            scaling = LogisticRegression(C=1e4).fit(scores[:, None], labels)
            found.append(scaling.predict_proba(scores[:, None]))
    return min(found, key=lambda chances: log_loss(labels, chances))


def cleanlab(wrong: np.ndarray, labels: np.ndarray, chances: np.ndarray) -> float:
    qualities = (get_label_quality_scores(labels, chances, method=one) for one in CLEANLAB_SCORES)
    return max(average_precision_score(wrong, -quality) for quality in qualities)


def queued(run: Run, name: str, columns: list) -> np.ndarray:
    """(n_items × n_columns,) the scores of a whole queue, and 0 for what is not in it."""
    scores = np.zeros((len(run.items), len(columns)))
    for entry in queue(run, name, scores.size).entries:
        scores[entry.row, columns.index(entry.attribute)] = entry.score
    return scores.ravel()


def trial(source: Collection, rows: np.ndarray, apart: np.ndarray, seed: int) -> dict[str, float]:
    rng, labels = np.random.default_rng(seed), source.labels()
    truth, names = pd.factorize(labels.classes[rows])
    wrong = rng.permutation(len(rows)) < WRONG_CLASSES * len(rows)
    given = (truth + wrong * rng.integers(1, len(names), len(rows))) % len(names)
    values = labels.attributes[rows][:, well_supported(labels.attributes[rows])].astype(int)
    flipped = rng.random(values.shape) < WRONG_VALUES
    values, tags = values ^ flipped, [f"tag {number}" for number in range(values.shape[1])]
    columns = {f"attr:{tag}": column for tag, column in zip(tags, values.T, strict=True)}
    columns |= {"class": names[given], "split": "train"}
    with tempfile.TemporaryDirectory() as folder:
        run = train(relabelled(source, rows, columns, Path(folder) / "copy"), Settings(seed=seed))
        of_classes, of_values = queued(run, CLASSES, [None]), queued(run, ATTRIBUTES, tags)
        of_all = run.findings.wrong_label_score

    def folds(count: int) -> list:
        return list(StratifiedKFold(count, shuffle=True, random_state=seed).split(rows, given))

    kernels = [np.exp(-rate * apart) for rate in (1, 0.5, 2)]
    chances = tuned_svm(kernels, given, folds(10), (0.5, 2, 8))
    found = {
        "classes, wrong_label_score": average_precision_score(wrong, of_all),
        "classes, only what is queued": average_precision_score(wrong, of_classes),
        "classes, cleanlab": cleanlab(wrong, given, chances),
    }
    if tags:
        five = folds(5)
        each = [tuned_svm(kernels[::2], column, five, (0.3, 3)) for column in values.T]
        found["attributes, only what is queued"] = average_precision_score(
            flipped.ravel(), of_values
        )
        found["attributes, cleanlab"] = cleanlab(
            flipped.T.ravel(), values.T.ravel(), np.vstack(each)
        )
    return found


def main() -> None:
    warnings.filterwarnings("ignore", "The `probability` parameter")
    for name, splits in {"esc10": ["train", "test"], "labelme8": ["test"]}.items():
        source = collection(name)
        rows = np.flatnonzero(source.items["split"].isin(splits))
        apart = distances(source, rows)
        for what, values in pd.DataFrame([trial(source, rows, apart, s) for s in SEEDS]).items():
            show(f"{name} average precision: {what}", values.tolist())


if __name__ == "__main__":
    main()
