"""The paper's classifier: logistic regression on the profile, cross-validated for its penalty."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from semilatent.models.labels import Supervision
from semilatent.models.ridge import Linear
from semilatent.parallel import run_all

PENALTIES = (1.0, 0.3, 0.1, 0.03, 0.01, 0.003)  # in units of a row's mean squared norm


def fit_logistic(
    features: np.ndarray, known: Supervision, folds: np.ndarray
) -> tuple[Linear, np.ndarray]:
    """The model's logits, and every item's logits from the model fitted without its fold."""
    centre = features.mean(axis=0)
    spread = max(float(np.sqrt(((features - centre) ** 2).sum(axis=1).mean())), 1e-6)
    design = np.hstack([(features - centre) / spread, np.ones((len(features), 1), np.float32)])
    labelled, targets = known.classes >= 0, known.class_targets
    masks = [labelled & (folds != fold) for fold in range(folds.max() + 1)] + [labelled]
    weights = [np.zeros((design.shape[1], known.n_classes), np.float32)] * len(masks)
    best_loss, best = np.inf, None
    for penalty in PENALTIES:  # each fit starts from the last, until the held-out loss turns
        weights = run_all(
            lambda task: _minimise(design[task[0]], targets[task[0]], task[1], task[2]),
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


def _minimise(
    design: np.ndarray, targets: np.ndarray, start: np.ndarray, penalty: float
) -> np.ndarray:
    def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights = point.reshape(start.shape).astype(np.float32)
        log_chance = log_softmax(design @ weights, axis=1)
        loss = penalty * (point @ point) / 2 - (targets * log_chance).sum(dtype=np.float64)
        return loss, (design.T @ (np.exp(log_chance) - targets)).ravel() + penalty * point

    options = {"maxiter": 40, "ftol": 1e-4}
    found = minimize(
        cost, start.ravel().astype(float), jac=True, method="L-BFGS-B", options=options
    )
    return found.x.reshape(start.shape).astype(np.float32)
