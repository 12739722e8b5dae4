"""Every item as a short vector, so that a model of a few answers refits in an instant."""

import numpy as np
from scipy import linalg

from semilatent.inference.corpus import Matrix, best_layout, row_blocks
from semilatent.models.kernel import Kernel, choose_landmarks

MOST_LANDMARKS = 1000
MOST_DIMENSIONS = 128


def embed(counts: Matrix, trained: np.ndarray) -> np.ndarray:
    """(n_items, n_dimensions) whose inner products are close to one modality's kernel.

    They are its leading principal components among the `trained` rows. No label is used, and an
    item without the modality is at the centre.
    """
    rows = np.flatnonzero(trained)
    rows = rows[choose_landmarks(trained[rows], np.random.default_rng(0), MOST_LANDMARKS)]
    kernel, among = Kernel.with_own_view(best_layout(counts[rows]))
    values, vectors = linalg.eigh(among, driver="evd")
    kept = np.flatnonzero(values > 1e-3)[-MOST_DIMENSIONS:]
    projection = vectors[:, kept] / np.sqrt(values[kept])
    blocks = row_blocks(counts.shape[0], 4000)
    return np.vstack([kernel(best_layout(counts[block])) @ projection for block in blocks])
