"""Class labels that are likely wrong."""

import numpy as np
from scipy.special import logsumexp, softmax

from semilatent.analysis.surprise import wrong_label_scores
from semilatent.inference.corpus import Source
from semilatent.models.kernel import Kernel
from semilatent.models.labels import Supervision
from semilatent.models.modalities import in_memory, is_vectors
from semilatent.parallel import run_all

FEWEST_ROWS, MOST_ROWS = 30, 2500
MOST_CLASSES = 50  # there is a machine for each pair of them
N_FOLDS = 16
SUSPECT_FROM = 0.9
LOGITS_PER_MARGIN = 3.0
SAY = 0.7  # the second opinion's, against the first's


def second_opinion(
    counts: dict[str, Source],
    weights: dict[str, float],
    known: Supervision,
    probabilities: np.ndarray,
    trained: np.ndarray,
) -> np.ndarray:
    """Held-out class probabilities, joined with those of an SVM that saw no suspect label.

    Wrong labels mislead the model that is to find them, and a hinge loss is misled the least. That
    matters where there are few items, so a large collection keeps its `probabilities`. Items are
    held out alone: a group that is wrong together is suspect already, and cannot vouch for itself.
    """
    labelled = known.classes >= 0
    trusted = trained & (wrong_label_scores(probabilities, known.classes) < SUSPECT_FROM)
    if not (FEWEST_ROWS <= trusted.sum() <= MOST_ROWS and 2 <= known.n_classes <= MOST_CLASSES):
        return probabilities

    def view(name: str) -> np.ndarray:
        own = in_memory({name: counts[name][labelled]})[name]
        return weights[name] * Kernel.fit(own[trusted[labelled]], is_vectors(name))(own)

    similarities = np.sum(run_all(view, weights), axis=0, dtype=float) / sum(weights.values())
    margins = _held_out_margins(similarities, trusted[labelled], known[labelled])
    # Price's coupling of pairwise chances: p_i = 1 / Σ_j exp(−logit_ij).
    logits = -logsumexp(-LOGITS_PER_MARGIN * margins, axis=2)
    first = np.log(probabilities[labelled] + 1e-30)
    joined = probabilities.astype(float)
    joined[labelled] = softmax(
        np.where(np.isnan(logits), first, SAY * logits + (1 - SAY) * first), 1
    )
    return joined


def _held_out_margins(
    similarities: np.ndarray, trusted: np.ndarray, known: Supervision
) -> np.ndarray:
    """(n_items, n_classes, n_classes) of each class against each other one.

    similarities: (n_items, n_trusted). A class with no example in reach is NaN against the others.
    """
    from sklearn.svm import SVC

    folds = np.argsort(np.argsort(np.where(trusted, known.classes, -1), kind="stable")) % N_FOLDS
    margins = np.full((len(folds), known.n_classes, known.n_classes), np.nan, np.float32)

    def fill(fold: int) -> None:
        inside, taught = np.flatnonzero(folds == fold), (folds != fold)[trusted]
        rows = np.flatnonzero(trusted)[taught]
        if len(seen := np.unique(known.classes[rows])) < 2:
            return
        machine = SVC(kernel="precomputed", decision_function_shape="ovo")
        machine.fit(similarities[np.ix_(rows, taught)], known.classes[rows])
        found = machine.decision_function(similarities[np.ix_(inside, taught)])
        found = (
            -found[:, None] if found.ndim == 1 else found
        )  # with two classes, it is the second's
        first, second = seen[np.array(np.triu_indices(len(seen), 1))]
        margins[np.ix_(inside, seen)] = np.where(np.eye(known.n_classes)[seen], 0, np.inf)
        margins[inside[:, None], first, second], margins[inside[:, None], second, first] = (
            found,
            -found,
        )

    run_all(fill, range(N_FOLDS))
    return margins
