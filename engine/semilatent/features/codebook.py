"""Vocabularies of media words: k-means on the principal components of descriptors."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from semilatent.errors import SemilatentError
from semilatent.features import colour, dino, mfcc, sift, stip
from semilatent.features.descriptors import Family
from semilatent.parallel import run_all, serial_blas

SAMPLE_SIZE = 100_000

RECIPES = {
    "sift": sift.RECIPE,
    "stip": stip.RECIPE,
    "mfcc": mfcc.RECIPE,
    "colour": colour.RECIPE,
    "dino": dino.RECIPE,
}

_PASSES = (0.3, 0.3, 0.3, 0.5, 1.0, 1.0)  # The share of the sample that each pass looks at.
_DESCRIPTORS_PER_WORD = 12  # With fewer in the sample, the vocabulary shrinks.
_CHUNK = 8192  # Rows per task.
_BLOCK = 256  # Rows whose scores stay in the cache.
_STORED = "mean", "projection", "centres"


@dataclass(frozen=True)
class _Quantiser:
    """The words of one family: mean (d,), projection (d, components), centres (words, same)."""

    mean: np.ndarray
    projection: np.ndarray
    centres: np.ndarray

    @cached_property
    def _weights(self) -> np.ndarray:
        return _score_weights(self.centres)

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        points = vectors[:, : len(self.mean)].astype(np.float32) @ self.projection
        points -= self.mean @ self.projection
        return _nearest(self._weights, points)


@dataclass(frozen=True)
class Codebook:
    """Turns one modality's descriptors into word numbers."""

    modality: str
    recipe: int
    _quantisers: tuple[_Quantiser, ...]

    @classmethod
    def fit(cls, modality: str, sample: np.ndarray, seed: int = 0) -> "Codebook":
        """Learn the words from (n, d) descriptors, of which `SAMPLE_SIZE` are enough."""
        if not len(sample):
            raise SemilatentError(f"There are no {modality} descriptors to learn words from.")
        recipe, rng = RECIPES[modality], np.random.default_rng(seed)
        with serial_blas():
            quantisers = tuple(
                _fit_family(sample[sample[:, 0] == number, 1:], family, rng)
                for number, family in enumerate(recipe.families)
            )
        return cls(modality, recipe.version, quantisers)

    @property
    def n_words(self) -> int:
        return sum(len(quantiser.centres) for quantiser in self._quantisers)

    @property
    def n_dimensions(self) -> int:
        return RECIPES[self.modality].n_dimensions

    def quantise(self, vectors: np.ndarray) -> np.ndarray:
        """(n,) int32: the word of each descriptor."""
        if self.recipe != RECIPES[self.modality].version:
            raise SemilatentError(
                f"The {self.modality} words were learnt by another release of Semilatent (recipe "
                f"{self.recipe}). Use that release, or import the media into a new collection."
            )
        words, first = np.zeros(len(vectors), np.int32), 0
        with serial_blas():
            for number, quantiser in enumerate(self._quantisers):
                rows = np.flatnonzero(vectors[:, 0] == number)
                for start in range(0, len(rows), _CHUNK):
                    chunk = rows[start : start + _CHUNK]
                    words[chunk] = first + quantiser(vectors[chunk, 1:])
                first += len(quantiser.centres)
        return words

    def arrays(self) -> dict[str, np.ndarray]:
        """All that `from_arrays` needs."""
        arrays = {"modality": np.array(self.modality), "recipe": np.array(self.recipe)}
        for number, quantiser in enumerate(self._quantisers):
            arrays |= {f"{name}_{number}": getattr(quantiser, name) for name in _STORED}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Codebook":
        quantisers = tuple(
            _Quantiser(*(arrays[f"{name}_{number}"] for name in _STORED))
            for number in range(sum(name.startswith("centres_") for name in arrays))
        )
        return cls(str(arrays["modality"]), int(arrays["recipe"]), quantisers)


def _fit_family(sample: np.ndarray, family: Family, rng: np.random.Generator) -> _Quantiser:
    # The shorter families of a modality are padded with zeros.
    used = np.flatnonzero(np.bitwise_or.reduce(sample.view(f"u{sample.itemsize}"))).max(initial=0)
    points = sample[:, : used + 1].astype(np.float32) if len(sample) else np.zeros((1, 1), "f4")
    mean = np.full(len(points), 1 / len(points), np.float32) @ points
    points -= mean
    variances, axes = np.linalg.eigh((points.T @ points).astype(np.float64) / len(points))
    variances, axes = variances[::-1][: family.n_components], axes[:, ::-1]
    scales = (variances.clip(0) + 1e-3 * variances[0] + 1e-6) ** (-family.whitening / 2)
    projection = (axes[:, : len(scales)] * scales).astype(np.float32)
    n_words = min(family.n_words, max(1, len(points) // _DESCRIPTORS_PER_WORD))
    return _Quantiser(mean, projection, _k_means(points @ projection, n_words, rng))


def _k_means(points: np.ndarray, n_centres: int, rng: np.random.Generator) -> np.ndarray:
    """Lloyd's passes from distinct random points. Centres that win no point are dropped."""
    shuffled = points.take(rng.permutation(len(points)), axis=0)
    candidates = shuffled[: 20 * n_centres]
    fingerprints = candidates.round(2).astype(np.float64) * rng.random(points.shape[1])
    distinct = np.unique(fingerprints.sum(axis=1), return_index=True)[1]
    centres = candidates[np.sort(distinct)[:n_centres]]
    for share in _PASSES:
        used = shuffled[: max(len(candidates), round(share * len(points)))]
        chunks = np.split(used, range(_CHUNK, len(used), _CHUNK))
        nearest = np.concatenate(run_all(partial(_nearest, _score_weights(centres)), chunks))
        members = sparse.csr_array((np.ones(len(used), "f4"), (nearest, np.arange(len(used)))))
        sizes = np.bincount(nearest)
        centres = ((members @ used)[sizes > 0] / sizes[sizes > 0, None]).astype(np.float32)
    return centres


def _score_weights(centres: np.ndarray) -> np.ndarray:
    """The closest centre maximises point · centre − |centre|² / 2: one matrix product."""
    return np.ascontiguousarray(np.vstack([centres.T, -0.5 * (centres**2).sum(axis=1)]))


def _nearest(weights: np.ndarray, points: np.ndarray) -> np.ndarray:
    padded = np.hstack([points, np.ones((len(points), 1), np.float32)])
    scores, found = np.empty((_BLOCK, weights.shape[1]), np.float32), np.empty(len(points), np.intp)
    for first in range(0, len(points), _BLOCK):
        block = padded[first : first + _BLOCK]
        np.matmul(block, weights, out=scores[: len(block)]).argmax(1, found[first:][:_BLOCK])
    return found
