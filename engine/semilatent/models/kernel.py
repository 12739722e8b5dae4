"""The kernel on histograms: exp(−squared Hellinger distance), through Nyström's landmarks.

Hellinger's distance lies within a factor √2 of the paper's χ², and is one matrix product. Rare
words count for more, by their inverse document frequency. Up to `MOST_LANDMARKS` items every item
is a landmark, and the kernel is exact.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from semilatent.inference.corpus import (
    Matrix,
    densify,
    is_present,
    root_shares,
    row_blocks,
    row_totals,
    scale_rows,
)
from semilatent.parallel import run_all

MOST_LANDMARKS = 2500
WIDEST_DENSE = 20_000  # words; up to it, a product of two sparse tables is the slower way
SHARPNESS = 0.7  # the kernel falls to exp(−SHARPNESS) at the mean squared distance


def choose_landmarks(
    is_labelled: np.ndarray, rng: np.random.Generator, most: int = MOST_LANDMARKS
) -> np.ndarray:
    """A random set of rows, taking the labelled ones first."""
    order = rng.permutation(len(is_labelled))
    return np.sort(order[np.argsort(~is_labelled[order], kind="stable")][:most])


def _directions(matrix: Matrix, centre: np.ndarray | None, scales: np.ndarray) -> Matrix:
    """Unit vectors: of histograms' root shares, or of signed vectors from their centre."""
    if centre is None:
        vectors = root_shares(matrix) * scales
    else:
        vectors = (densify(matrix) - centre) * is_present(matrix)[:, None]
    return scale_rows(vectors, np.maximum(row_totals(vectors * vectors), 1e-30) ** -0.5)


@dataclass(frozen=True)
class Kernel:
    """One modality's similarity to the landmarks, centred so that a missing row is average."""

    landmarks: Matrix  # (n_landmarks, n_words) unit vectors
    centre: np.ndarray | None  # of signed vectors; None for histograms
    scales: np.ndarray  # (n_words,) larger for rare words
    rate: float
    column_means: np.ndarray  # (n_landmarks,)
    scale: float  # makes the mean similarity of a landmark to itself 1

    @classmethod
    def fit(cls, counts: Matrix, signed: bool = False) -> "Kernel":
        return cls.with_own_view(counts, signed)[0]

    @classmethod
    def with_own_view(cls, counts: Matrix, signed: bool = False) -> tuple["Kernel", np.ndarray]:
        """The kernel with these items as its landmarks, and their similarities to each other."""
        present = is_present(counts)
        n_present = np.float32(max(present.sum(), 1))
        centre = counts.sum(axis=0) / n_present if signed else None
        rarity = 1 + np.log((1 + n_present) / (1 + (counts != 0).sum(axis=0)))
        scales = rarity.astype(np.float32)
        landmarks, means = _directions(counts, centre, scales), np.zeros(len(present), np.float32)
        cosines, kernel = (
            densify(landmarks @ landmarks.T),
            cls(landmarks, centre, scales, 1.0, means, 1.0),
        )
        if present.any():
            distances = 1 - cosines[np.ix_(present, present)]
            rate = SHARPNESS / max(float(distances.mean()), 1e-3)
            means[present] = np.exp(-rate * distances).mean(axis=0)
            scale = 1 / max(1 - float(means[present].mean()), 1e-2)
            kernel = cls(landmarks, centre, scales, rate, means, scale)
        return kernel, kernel._similarities(cosines, present)

    def _similarities(self, cosines: np.ndarray, has_words: np.ndarray) -> np.ndarray:
        present = (self.column_means > 0).astype(np.float32)
        similarity = np.exp(self.rate * (cosines - 1)) - self.column_means
        similarity -= (similarity @ (present / max(present.sum(), 1)))[:, None]
        return similarity * (self.scale * present) * has_words[:, None]

    def _cosines(self, directions: Matrix) -> np.ndarray:
        if isinstance(self.landmarks, np.ndarray):
            return densify(directions) @ self.landmarks.T
        if directions.shape[1] > WIDEST_DENSE:
            return densify(directions @ self.landmarks.T)
        return np.ascontiguousarray((self.landmarks @ densify(directions).T).T)

    def deviations(self, counts: Matrix) -> np.ndarray:
        """(n_items, n_words) each item's direction less the landmarks' mean; 0 if it is missing."""
        mean = self.landmarks.sum(axis=0) / np.float32(max((self.column_means > 0).sum(), 1))
        directions = densify(_directions(counts, self.centre, self.scales))
        return (directions - mean) * is_present(counts)[:, None]

    def __call__(self, counts: Matrix) -> np.ndarray:
        """(n_items, n_landmarks)"""
        result = np.empty((counts.shape[0], len(self.column_means)), np.float32)

        def fill(rows: slice) -> None:
            block = counts[rows]
            cosines = self._cosines(_directions(block, self.centre, self.scales))
            result[rows] = self._similarities(cosines, is_present(block))

        run_all(fill, row_blocks(counts.shape[0], 400))
        return result


def nystrom(similarities: np.ndarray, landmark_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Features whose inner products are the kernel, and the matrix that makes them."""
    among = similarities[landmark_rows].astype(np.float64)
    among[np.diag_indices_from(among)] += 2e-3  # duplicates make it singular
    lower = linalg.cholesky(among, lower=True, overwrite_a=True, check_finite=False)
    projection = linalg.lapack.dtrtri(lower, lower=True)[0].T.astype(np.float32)
    return similarities @ projection, projection
