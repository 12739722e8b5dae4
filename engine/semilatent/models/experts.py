"""Kernel machines on the histograms: one for each modality, and one for all media together."""

from dataclasses import dataclass, replace

import numpy as np

from semilatent.inference.corpus import Matrix, row_blocks
from semilatent.models.kernel import Kernel, nystrom
from semilatent.models.ridge import Linear, Ridge
from semilatent.parallel import run_all

JOINT, WORDS = "+media", "+words"  # all media's scores for the labels, and for the words of text

Scores = dict[str, np.ndarray]  # expert: (n_items, n_classes + n_attributes), or (n_items, n_words)


@dataclass(frozen=True)
class KernelExperts:
    kernels: dict[str, Kernel]
    weights: dict[str, float]  # of each medium in the joint kernel; they sum to 1
    models: dict[str, Linear]
    words: np.ndarray  # the commonest words of text, which the WORDS expert scores

    def __call__(self, counts: dict[str, Matrix]) -> Scores:
        def score(rows: slice) -> Scores:
            views = {name: kernel(counts[name][rows]) for name, kernel in self.kernels.items()}
            views[JOINT] = views[WORDS] = joint_view(views, self.weights)
            return {name: model(views[name]) for name, model in self.models.items()}

        parts = run_all(score, row_blocks(next(iter(counts.values())).shape[0], 400))
        return {name: np.vstack([part[name] for part in parts]) for name in self.models}

    def similarities(self, counts: dict[str, Matrix]) -> np.ndarray:
        """(n_items, n_landmarks) under the joint kernel."""
        return joint_view({n: self.kernels[n](counts[n]) for n in self.weights}, self.weights)

    def deviations(self, counts: dict[str, Matrix]) -> np.ndarray:
        """All media's `Kernel.deviations`, side by side and weighted."""
        parts = [w**0.5 * self.kernels[n].deviations(counts[n]) for n, w in self.weights.items()]
        return np.hstack(parts)


def kernel_ridge(
    similarities: np.ndarray, landmarks: np.ndarray, groups: np.ndarray, tables: list[np.ndarray]
) -> list[tuple[Linear, np.ndarray]]:
    """For each table of targets, a model of the similarities and its held-out scores."""
    features, projection = nystrom(similarities, landmarks)
    ridge = Ridge(features, groups)
    return [
        (replace(model, coefficients=projection @ model.coefficients), scores)
        for model, scores in map(ridge.fit, tables)
    ]


def joint_view(views: dict[str, np.ndarray], weights: dict[str, float]) -> np.ndarray:
    first, *rest = (np.float32(weight) * views[name] for name, weight in weights.items())
    return sum(rest, first)
