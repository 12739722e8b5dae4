"""The class as a softmax of an item's topic frequencies (Eq. 7 of the DAC_mmst paper).

frequencies: (n_items, n_topics). coefficients: (n_topics, n_classes), the paper's δ.
targets: (n_items, n_classes) of 0 and 1. A row of zeros is an unknown class, and is left out.
"""

import numpy as np
import scipy
from scipy.special import log_softmax


def class_likelihood(logits: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """Σ log p(class), and its gradient in the logits."""
    log_chance = log_softmax(logits, axis=1)
    residuals = targets - np.exp(log_chance) * targets.sum(axis=1, keepdims=True)
    return float((targets * log_chance).sum(dtype=np.float64)), residuals


def class_gradient(
    frequencies: np.ndarray, coefficients: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """The likelihood's gradient in the frequencies: how the class pulls on each item's topics."""
    return class_likelihood(frequencies @ coefficients, targets)[1] @ coefficients.T


def fit_softmax(
    frequencies: np.ndarray, start: np.ndarray, targets: np.ndarray, penalty: float, steps: int = 40
) -> np.ndarray:
    """Coefficients that maximise the likelihood less penalty × their squared norm / 2."""

    def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
        logits = frequencies @ point.reshape(start.shape).astype(np.float32)
        value, residuals = class_likelihood(logits, targets)
        gradient = (frequencies.T @ residuals).ravel()
        return penalty * (point @ point) / 2 - value, penalty * point - gradient

    options = {"maxiter": steps, "ftol": 1e-4}
    found = scipy.optimize.minimize(
        cost, start.ravel().astype(float), jac=True, method="L-BFGS-B", options=options
    )
    return found.x.reshape(start.shape).astype(np.float32)
