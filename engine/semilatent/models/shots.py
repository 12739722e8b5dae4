"""Items given to new classes, which are described by attributes or shown by examples."""

from typing import Any

import numpy as np
from scipy.special import softmax

from semilatent.errors import SemilatentError
from semilatent.inference.corpus import Matrix, unit_rows
from semilatent.models.class_space import ClassSpace
from semilatent.models.experts import KernelExperts

FREEDOM = 0.035  # how far a batch may move a described centre, against the spread of centres
SHARPNESS = 2.0  # the space overstates the noise within a class
N_ROUNDS = 12
MOST_SAY = 90  # items a class: in a larger batch, clusters would outvote the descriptions
SIZE_SAY, EVEN_SIZE = 0.5, 5.0  # how far a class's size in the batch counts; items assumed in each
DETECTOR_SAY, DETECTOR_FIT = 0.6, 0.1  # of `_evidence`, in a logit and in a fit
EXAMPLE_SAY = 0.6  # of one example against a description, on an axis whose spread is 1
RIVALRY = 0.5  # how much likeness to a seen class counts against a new one
EVEN_AT = 15  # seen classes, at which the space counts as much as plain histograms
FITS_FROM = 0.1  # a fit below this is no match
FAMILIAR_FROM = 0.6  # of the usual likeness: an item below it is of no seen class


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


def described_scores(
    space: ClassSpace, places: np.ndarray, chances: np.ndarray, prototypes: np.ndarray
) -> np.ndarray:
    """(n_items, n_prototypes) logits, for items that are each of one of the described classes.

    `chances` are the items' attribute probabilities.
    """
    return batch_scores(space, places, chances, space.expected(prototypes), prototypes)


def batch_scores(
    space: ClassSpace,
    places: np.ndarray,
    chances: np.ndarray,
    expected: np.ndarray,
    prototypes: np.ndarray,
) -> np.ndarray:
    """Logits, after the batch has refined each class's centre and size.

    This is EM in a mixture whose centres are held near the expected ones. No item counts towards
    the centre or the size against which it is judged, so a small batch changes little.
    """
    freedom = FREEDOM * space.spread**0.75
    say = min(1.0, MOST_SAY * len(expected) / len(places))
    squares, evidence = places**2, DETECTOR_SAY * _evidence(space, chances, prototypes)
    logits = SHARPNESS * _closeness(places, expected) + evidence
    for _ in range(N_ROUNDS * (len(places) > 1)):
        members = say * softmax(logits, axis=1)
        sizes = members.sum(axis=0)
        doubt = 1 / (1 / freedom + sizes[:, None])
        centres = doubt * (expected / freedom + members.T @ places)
        own = members * (squares @ doubt.T - places @ (centres * doubt).T)
        logits = SHARPNESS * (_closeness(places, centres) - own) + evidence
        logits += SIZE_SAY * np.log(sizes - members + EVEN_SIZE)
    return logits


def _closeness(places: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(n_items, n_centres) log likelihoods but for a constant, with centres of one length."""
    return places @ unit_rows(centres).T * np.linalg.norm(centres, axis=1).mean()


def _evidence(space: ClassSpace, chances: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    """(n_items, n_prototypes) the detectors' log likelihood ratios, over the stated attributes.

    Their sum is divided by the root of their number, since attributes repeat each other.
    """
    columns = []
    for prototype in prototypes:
        stated = np.flatnonzero(~np.isnan(prototype))
        wanted, usual = prototype[stated], space.attribute_means[stated].clip(0.02, 0.98)
        if_absent = (1 - wanted) / (1 - usual)
        ratios = if_absent + (wanted / usual - if_absent) * chances[:, stated].clip(0.01, 0.99)
        columns.append(np.log(ratios).sum(axis=1) / max(len(stated), 1) ** 0.5)
    return np.column_stack(columns)


def with_examples(
    space: ClassSpace, prototypes: np.ndarray, examples: list[np.ndarray]
) -> np.ndarray:
    """(n_classes, n_axes) centres, from each one's prototype and the places of its examples."""
    centres, say = space.expected(prototypes), EXAMPLE_SAY * space.spread
    for centre, places in zip(centres, examples, strict=True):
        centre += say * (places - centre).sum(axis=0) / (1 + say * len(places))
    return centres


def fits(
    space: ClassSpace,
    places: np.ndarray,
    chances: np.ndarray,
    familiarity: np.ndarray,
    centres: np.ndarray,
    prototypes: np.ndarray,
) -> np.ndarray:
    """(n_items, n_classes) for items that may be of a seen class or of none, each judged alone.

    A fit is a likeness, less part of that to the nearest seen class; FITS_FROM makes a match.
    """
    likeness = space.likeness(places, centres) - RIVALRY * familiarity[:, None]
    return likeness + DETECTOR_FIT * _evidence(space, chances, prototypes)


def example_scores(items: np.ndarray, examples: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """(n_items, n_classes) each item's cosine with the mean direction of each class's examples."""
    sums = (classes == np.arange(classes.max() + 1)[:, None]) @ unit_rows(examples)
    return unit_rows(items) @ unit_rows(sums).T


def few_shot_features(
    space: ClassSpace, experts: KernelExperts, counts: dict[str, Matrix]
) -> np.ndarray:
    """An item's place in the space, beside its plain histograms.

    A space that was learned from few classes misses most ways in which new ones differ.
    """
    places = space.places(experts, counts) * np.sqrt(space.spread / (1 + 2 * space.spread))
    plain_say = EVEN_AT / max(len(space.centres), 1)
    return np.hstack([unit_rows(places), plain_say * unit_rows(experts.deviations(counts))])
