"""The paper's classifier: logistic regression on the profile, cross-validated for its penalty."""

import numpy as np
from scipy.special import log_softmax

from semilatent.inference.softmax import fit_softmax
from semilatent.models.labels import Supervision
from semilatent.models.ridge import Linear
from semilatent.parallel import run_all

PENALTIES = (1.0, 0.3, 0.1, 0.03, 0.01, 0.003)  # in units of a row's mean squared norm
MOST_ROWS = 4000


def fit_logistic(
    features: np.ndarray, known: Supervision, folds: np.ndarray
) -> tuple[Linear, np.ndarray]:
    """The model's logits, and every item's logits from the model fitted without its fold."""
    centre = features.mean(axis=0)
    spread = max(float(np.sqrt(((features - centre) ** 2).sum(axis=1).mean())), 1e-6)
    design = np.hstack([(features - centre) / spread, np.ones((len(features), 1), np.float32)])
    labelled, targets = known.classes >= 0, known.class_targets
    taught = np.zeros_like(labelled)
    taught[np.random.default_rng(0).permutation(np.flatnonzero(labelled))[:MOST_ROWS]] = True
    masks = [taught & (folds != fold) for fold in range(folds.max() + 1)] + [taught]
    weights = [np.zeros((design.shape[1], known.n_classes), np.float32)] * len(masks)
    best_loss, best = np.inf, None
    for penalty in PENALTIES:  # each fit starts from the last, until the held-out loss turns
        weights = run_all(
            lambda task: fit_softmax(design[task[0]], task[1], targets[task[0]], task[2]),
            zip(masks, weights, [penalty] * len(masks), strict=True),
        )
        logits = np.empty(targets.shape, np.float32)
        for fold, fitted in enumerate(weights[:-1]):
            logits[folds == fold] = design[folds == fold] @ fitted
        loss = -(log_softmax(logits, axis=1) * targets)[labelled].sum()
        if best is not None and loss >= best_loss:
            break
        best_loss, best = loss, (weights[-1], logits)
    assert best is not None
    coefficients = best[0][:-1] / spread
    return Linear(coefficients, best[0][-1] - centre @ coefficients), best[1]
