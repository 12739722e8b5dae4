"""Class labels that are likely wrong."""

import numpy as np
from scipy.special import softmax

from semilatent.inference.corpus import Matrix
from semilatent.models.blend import Blend
from semilatent.models.kernel import Kernel, nystrom
from semilatent.models.labels import Supervision
from semilatent.models.ridge import Ridge
from semilatent.parallel import run_all

FEWEST_ROWS, MOST_ROWS = 30, 2000


def second_opinion(
    counts: dict[str, Matrix], known: Supervision, probabilities: np.ndarray, trained: np.ndarray
) -> np.ndarray:
    """Held-out class probabilities, joined with those of a machine that saw no suspect label.

    Wrong labels mislead the model that is to find them. That matters where there are few items, so
    a large collection keeps its `probabilities`.
    """
    labelled = known.classes >= 0
    if known.n_classes < 2 or not FEWEST_ROWS <= (trained & labelled).sum() <= MOST_ROWS:
        return probabilities
    teachers = np.flatnonzero((trained & labelled)[labelled])
    known, first = known[labelled], probabilities[labelled]
    targets = np.full(first.shape, np.nan, np.float32)
    targets[teachers] = known.class_targets[teachers]
    trusted = np.where((first.argmax(axis=1) == known.classes)[:, None], targets, np.nan)
    rows = np.flatnonzero(labelled)
    views = run_all(lambda table: Kernel.fit(table[rows[teachers]])(table[rows]), counts.values())
    features, _ = nystrom(np.mean(views, axis=0), teachers)
    scores = {"refit": Ridge(features, known.groups).fit(trusted)[1]}
    second = Blend.fit(scores, targets, {"refit": 1.0}, exclusive=True)(scores)
    joined = probabilities.astype(float)
    joined[labelled] = softmax(np.log(first * second + 1e-30) / 2, axis=1)
    return joined
