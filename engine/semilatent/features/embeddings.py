"""Words for vectors of signed numbers, so that topics can be learnt from users' embeddings."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from semilatent.parallel import run_all, serial_blas

RECIPE_VERSION = 1

_N_COMPONENTS = 128
_LENGTH = 500  # About how many words each item gets
_SAMPLE_SIZE, _CHUNK = 10_000, 2048


@dataclass(frozen=True)
class EmbeddingWords:
    """Each principal component gives two words, counted by how far an item lies to either side.

    `mean` is (n_dimensions,) and `axes` is (n_dimensions, n_components).
    """

    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(cls, vectors: np.ndarray) -> "EmbeddingWords":
        """From the first `_SAMPLE_SIZE` vectors, so give them in a random order."""
        from sklearn.utils.extmath import randomized_svd  # It would slow every import's start.

        sample = vectors[:_SAMPLE_SIZE].astype(np.float64)
        mean, n_axes = sample.mean(axis=0), min(_N_COMPONENTS, *sample.shape)
        with serial_blas():
            axes = randomized_svd(sample - mean, n_axes, random_state=0)[2]
        return cls(mean.astype(np.float32), axes.T.astype(np.float32))

    @property
    def n_words(self) -> int:
        return 2 * self.axes.shape[1]

    def counts(self, vectors: np.ndarray) -> sparse.csr_array:
        """(n, n_words) float32 whole numbers. An all-zero vector has no words."""
        chunks = np.split(vectors, range(_CHUNK, len(vectors), _CHUNK))
        return sparse.vstack(run_all(self._counts, chunks), "csr")

    def _counts(self, vectors: np.ndarray) -> sparse.csr_array:
        scores = (vectors.astype(np.float64) - self.mean) @ self.axes
        sides = np.hstack([scores, -scores]).clip(0)
        sides[~sides.any(axis=1)] = 1  # The mean itself lies to no side.
        counts = np.round(_LENGTH * sides / sides.sum(axis=1, keepdims=True))
        return sparse.csr_array(counts * vectors.any(axis=1, keepdims=True), dtype=np.float32)

    def arrays(self) -> dict[str, np.ndarray]:
        """All that `from_arrays` needs."""
        return {"recipe": np.array(RECIPE_VERSION), **vars(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "EmbeddingWords":
        return cls(arrays["mean"], arrays["axes"])
