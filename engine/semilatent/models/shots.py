"""Items given to new classes, which are described by attributes or shown by examples."""

from typing import Any

import numpy as np
from scipy.special import softmax

from semilatent.errors import SemilatentError
from semilatent.models.class_space import ClassSpace

FREEDOM = 0.025  # how far a batch may move a described centre, against the spread of centres
SHARPNESS = 2.0  # the space overstates the noise within a class
N_ROUNDS = 8
MOST_SAY = 90  # items a class: in a larger batch, clusters would outvote the descriptions
SIZE_SAY, EVEN_SIZE = 0.5, 5.0  # how far a class's size in the batch counts; items assumed in each


def check_prototypes(prototypes: Any, space: ClassSpace | None) -> np.ndarray:
    """(n_new_classes, n_attributes) from 0 to 1, with NaN for "don't care"."""
    if space is None or not len(space.attribute_means):
        raise SemilatentError("This model learned no attributes, so none can describe a class.")
    try:
        table = np.asarray(prototypes, np.float32)
    except (TypeError, ValueError) as error:
        raise SemilatentError(f"prototypes must be a table of numbers: {error}") from error
    if table.shape[1:] != space.attribute_means.shape or not len(table):
        raise SemilatentError(
            f"prototypes need a row for each class and {len(space.attribute_means)} columns,"
            f" one for each attribute; got the shape {table.shape}."
        )
    if ((table < 0) | (table > 1)).any():
        raise SemilatentError("prototypes must lie between 0 and 1, with NaN for don't care.")
    return table


def described_scores(space: ClassSpace, places: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    """(n_items, n_prototypes) logits, after the batch has refined each class's centre and size.

    This is EM in a mixture whose centres are held near those that the attributes predict. No item
    counts towards the centre against which it is judged, so a lone item changes nothing.
    """
    expected = space.expected(prototypes)
    freedom = FREEDOM * space.spread**0.75
    say = min(1.0, MOST_SAY * len(expected) / len(places))
    squares = places**2
    logits = SHARPNESS * _closeness(places, expected)
    for _ in range(N_ROUNDS):
        members = say * softmax(logits, axis=1)
        sizes = members.sum(axis=0)
        doubt = 1 / (1 / freedom + sizes[:, None])
        centres = doubt * (expected / freedom + members.T @ places)
        own = members * (squares @ doubt.T - places @ (centres * doubt).T)
        logits = SHARPNESS * (_closeness(places, centres) - own)
        logits += SIZE_SAY * np.log(sizes - members + EVEN_SIZE)
    return logits


def _closeness(places: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(n_items, n_centres) log likelihoods, against that of a class at the origin."""
    return places @ centres.T - (centres**2).sum(axis=1) / 2


def example_scores(
    places: np.ndarray, examples: np.ndarray, classes: np.ndarray, spread: np.ndarray | float
) -> np.ndarray:
    """(n_items, n_classes) each item's length along the mean of each class's examples.

    Axes count by how much classes differ on them. No item's score depends on another item.
    """
    weights = spread / (1 + 2 * spread)
    sums = (classes == np.arange(classes.max() + 1)[:, None]) @ examples
    lengths = np.sqrt((weights * sums**2).sum(axis=1))
    return places @ (weights * sums).T / (lengths + 1e-9)
