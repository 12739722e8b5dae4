"""How much each attribute is worth (section 5.3): what it says of the class, if it can be found."""

import numpy as np
from scipy.special import xlogy

from semilatent.analysis.ranking import auc
from semilatent.inference.corpus import Matrix, best_layout
from semilatent.models.experts import kernel_ridge
from semilatent.models.kernel import Kernel, choose_landmarks
from semilatent.models.labels import Supervision
from semilatent.models.modalities import media_of

MOST_ROWS = 1200


def information(known: Supervision) -> np.ndarray:
    """(n_attributes,) bits of mutual information with the class; without classes, of entropy."""
    targets = known.attribute_targets
    values = np.stack([targets >= 0.5, targets < 0.5]).astype(
        np.float32
    )  # (2, n_items, n_attributes)
    if known.n_classes < 2:
        chance = values.sum(axis=1) / np.maximum(values.sum(axis=(0, 1)), 1)
        return -xlogy(chance, chance).sum(axis=0) / np.log(2)
    joint = (np.nan_to_num(known.class_targets).T @ values).astype(
        float
    )  # (2, n_classes, n_attributes)
    joint /= np.maximum(joint.sum(axis=(0, 1)), 1)
    apart = joint.sum(axis=0, keepdims=True) * joint.sum(axis=1, keepdims=True)
    return (xlogy(joint, joint) - xlogy(joint, apart)).sum(axis=(0, 1)).clip(0) / np.log(2)


def reliability(counts: dict[str, Matrix], known: Supervision) -> np.ndarray:
    """(n_attributes,) 2 × AUC − 1 of a held-out detector on the media, and at least 0."""
    rows = choose_landmarks(known.is_labelled, np.random.default_rng(0), MOST_ROWS)
    media = [best_layout(counts[name][rows]) for name in media_of(counts)]
    similarities = np.mean([Kernel.with_own_view(matrix)[1] for matrix in media], axis=0)
    targets = known.attribute_targets[rows]
    [(_, scores)] = kernel_ridge(similarities, np.arange(len(rows)), known.groups[rows], [targets])
    areas = auc(scores, targets)
    return np.nan_to_num(2 * areas - 1).clip(0)
