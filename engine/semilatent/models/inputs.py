"""Checks on what an estimator is given."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_non_negative, column_or_1d, validate_data

from semilatent.errors import SemilatentError
from semilatent.inference.corpus import Source, Stored, best_layout, densify
from semilatent.models.labels import Supervision
from semilatent.models.modalities import LONE_MODALITY, is_vectors, with_words


def check_counts(
    estimator: BaseEstimator, X: Any, widths: dict[str, int] | None = None
) -> dict[str, Source]:
    """{modality: float32 counts}. `widths` are those seen in training, once there are any.

    A modality that was seen in training and is left out is missing for every item.
    """
    rules: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float32}
    if isinstance(X, Mapping) and not sparse.issparse(X):  # SciPy has a sparse dict
        counts = {
            str(name): matrix if isinstance(matrix, Stored) else check_array(matrix, **rules)
            for name, matrix in X.items()
        }
    elif widths is not None and len(widths) > 1:
        raise SemilatentError(f"X must be a dict of the modalities {', '.join(widths)}.")
    else:
        name = next(iter(widths)) if widths else LONE_MODALITY
        counts = {name: validate_data(estimator, X, reset=widths is None, **rules)}
    heights = {matrix.shape[0] for matrix in counts.values()}
    if len(heights) != 1 or not (widths or with_words(counts)):
        raise SemilatentError(
            "X needs one modality of counts or more, all with the same number of rows."
        )
    for name, matrix in counts.items():
        if not (is_vectors(name) or isinstance(matrix, Stored)):
            check_non_negative(matrix, f"{type(estimator).__name__} (modality {name})")
        if widths is not None and widths.get(name) != matrix.shape[1]:
            expected = ", ".join(f"{known} ({width} words)" for known, width in widths.items())
            raise SemilatentError(
                f"X has {name} with {matrix.shape[1]} words, but the model knows {expected}."
            )
    n_items = heights.pop()
    for name, width in (widths or {}).items():
        counts.setdefault(name, sparse.csr_array((n_items, width), dtype=np.float32))
    return {
        name: (densify if is_vectors(name) else _laid_out)(counts[name])
        for name in widths or counts
    }


def _laid_out(counts: Source) -> Source:
    return counts if isinstance(counts, Stored) else best_layout(counts)


def check_labels(
    n_items: int, y: Any, attributes: Any, groups: Any
) -> tuple[np.ndarray, Supervision]:
    """The class names in order, and all that is known about the items."""
    names, classes = (np.empty(0), np.full(n_items, -1)) if y is None else encode_classes(y)
    table = np.empty((n_items, 0), np.float32)
    if attributes is not None:
        table = check_array(
            attributes.toarray() if sparse.issparse(attributes) else attributes,
            dtype=np.float32,
            ensure_all_finite="allow-nan",
            ensure_min_features=0,
            input_name="attributes",
        )
    if ((table < 0) | (table > 1)).any():
        raise SemilatentError("attributes must lie between 0 and 1, with NaN for unknown.")
    numbers = np.arange(n_items)
    if groups is not None:
        numbers = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    for name, values in {"y": classes, "attributes": table, "groups": numbers}.items():
        if len(values) != n_items:
            raise SemilatentError(f"X has {n_items} rows, but {name} has {len(values)}.")
    return names, Supervision(classes, len(names), table, numbers)


def encode_classes(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Sorted class names, and each item's index among them: −1 for None or NaN."""
    y = column_or_1d(np.asarray(y, dtype=object if isinstance(y, list) else None), warn=True)
    is_known = ~pd.isna(y)
    values = np.array(y[is_known].tolist()) if y.dtype == object else y[is_known]
    if values.dtype.kind not in "Uiub":
        check_classification_targets(values)
    classes = np.full(len(y), -1)
    names, classes[is_known] = np.unique(values, return_inverse=True)
    return names, classes
