"""What M2LATM is compared with (section 5.2): Direct, SVM-UD and DAP.

A classifier is given a table for all items, the rows to learn from and their `Supervision`, and
returns every item's class. Whatever it tunes, it tunes on those rows.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.preprocessing import normalize

from semilatent.analysis.ranking import known_mean
from semilatent.experiments.svm import COSTS, Machines, centred, chi2_kernel, detect
from semilatent.inference.corpus import Matrix, densify, is_present, joined
from semilatent.models.kernel import root_shares
from semilatent.models.labels import Supervision
from semilatent.models.logistic import fit_logistic

MOST_FOR_NEIGHBOURS = 10  # items a class, above which the paper's Direct is an SVM
FEWEST_TO_TUNE = 3  # items a class
NEIGHBOURS = (1, 3, 5, 9)
RIDGES = (1.0, 0.3, 0.1, 0.03)
FEWEST_CLASS_FOLDS = 10  # classes, from which detectors are tuned on held-out classes

Scorer = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From some rows and their (n_rows, n_classes) marks, every item's score for each class."""
Candidate = tuple[np.ndarray, Callable[[], np.ndarray]]
"""A classifier's held-out scores for the training rows, and a way to get every item's."""


def _folds(known: Supervision) -> np.ndarray:
    return known.folds(np.random.default_rng(0))


def _candidate(scorer: Scorer, rows: np.ndarray, known: Supervision) -> Candidate:
    marks, folds = known.class_targets, _folds(known)
    held_out = np.zeros_like(marks)
    for fold in np.unique(folds):
        inside = folds == fold
        held_out[inside] = scorer(rows[~inside], marks[~inside])[rows[inside]]
    return held_out, partial(scorer, rows, marks)


def _svms(kernel: np.ndarray, rows: np.ndarray, known: Supervision) -> Iterator[Candidate]:
    machines = Machines(kernel, rows, known.class_targets)
    for cost, scores in zip(COSTS, machines.held_out(_folds(known), COSTS), strict=True):
        yield scores, partial(machines.scores, cost)


def _best(candidates: list[Candidate], known: Supervision) -> np.ndarray:
    right = [(scores.argmax(axis=1) == known.classes).sum() for scores, _ in candidates]
    return candidates[int(np.argmax(right))][1]().argmax(axis=1)


def _votes(kernel: np.ndarray, count: int, rows: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """The nearer neighbour breaks a tie."""
    order = np.argsort(-kernel[:, rows], axis=1)[:, :count]
    return np.einsum("ikc,k->ic", marks[order], 1 + 0.01 / np.arange(1, order.shape[1] + 1))


def _ridge(kernel: np.ndarray, penalty: float, rows: np.ndarray, marks: np.ndarray) -> np.ndarray:
    similarities = centred(kernel, rows)
    among = similarities[rows] + np.float32(penalty) * np.eye(len(rows), dtype=np.float32)
    return similarities @ np.linalg.solve(among, marks) + marks.mean(axis=0)


def _prototypes(cosines: np.ndarray, rows: np.ndarray, marks: np.ndarray) -> np.ndarray:
    products = cosines[:, rows] @ marks
    return products / np.sqrt(np.maximum((products[rows] * marks).sum(axis=0), 1e-9))


def _per_class(known: Supervision) -> float:
    return len(known.classes) / len(np.unique(known.classes))


def direct(kernel: np.ndarray, rows: np.ndarray, known: Supervision) -> np.ndarray:
    """The paper's Direct: nearest neighbours up to ten items a class, and an SVM beyond."""
    if _per_class(known) > MOST_FOR_NEIGHBOURS:
        return _best(list(_svms(kernel, rows, known)), known)
    if _per_class(known) < FEWEST_TO_TUNE:
        return _votes(kernel, 1, rows, known.class_targets).argmax(axis=1)
    return _best([_candidate(partial(_votes, kernel, k), rows, known) for k in NEIGHBOURS], known)


def strong_direct(
    kernel: np.ndarray, cosines: np.ndarray, rows: np.ndarray, known: Supervision
) -> np.ndarray:
    """The best, out of fold, of kernel ridge, SVMs and prototypes under `root_cosines`."""
    if _per_class(known) < FEWEST_TO_TUNE:
        return _prototypes(cosines, rows, known.class_targets).argmax(axis=1)
    scorers: list[Scorer] = [partial(_ridge, kernel, penalty) for penalty in RIDGES]
    scorers.append(partial(_prototypes, cosines))
    candidates = [_candidate(scorer, rows, known) for scorer in scorers]
    return _best([*candidates, *_svms(kernel, rows, known)], known)


def root_cosines(counts: Matrix, trained: np.ndarray) -> np.ndarray:
    """(n_items, n_items) cosines of square-root histograms, about the `trained` rows' mean."""
    roots, present = root_shares(counts), is_present(counts)
    products, rows = densify(roots @ roots.T), trained[present[trained]]
    with_mean = products[:, rows].sum(axis=1) / np.float32(max(len(rows), 1))
    products -= with_mean + with_mean[:, None] - with_mean[rows].sum() / max(len(rows), 1)
    scales = present / np.sqrt(np.maximum(products.diagonal(), np.float32(1e-6)))
    return products * scales * scales[:, None]


def logistic(profiles: np.ndarray, rows: np.ndarray, known: Supervision) -> np.ndarray:
    """Cross-validated logistic regression: SVM-UD on posteriors, and M2LATM on its profile."""
    model, _ = fit_logistic(profiles[rows], known, _folds(known))
    return model(profiles).argmax(axis=1)


def detector_folds(known: Supervision, for_new_classes: bool) -> np.ndarray:
    """Detectors that must serve new classes are tuned on held-out ones, if there are enough."""
    if for_new_classes and len(np.unique(known.classes)) >= FEWEST_CLASS_FOLDS:
        return _folds(Supervision(0 * known.classes, 1, known.attributes, known.classes))
    return _folds(known)


def prototype_distances(posteriors: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    """(n_items, n_prototypes) mean squared differences (Eq. 6), leaving out a prototype's NaN."""
    columns = [
        cdist(posteriors[:, said], one[None, said], "sqeuclidean") / said.sum()
        if said.any()
        else np.ones((len(posteriors), 1))
        for one, said in zip(prototypes, ~np.isnan(prototypes), strict=True)
    ]
    return np.hstack(columns)


def dap(posteriors: np.ndarray, prototypes: np.ndarray, priors: np.ndarray | float) -> np.ndarray:
    """Direct attribute prediction (Lampert et al., 2009): the most of Π p(a | x) / p(a)."""
    chance, prior = posteriors.clip(1e-6, 1 - 1e-6), np.clip(priors, 0.02, 0.98)
    present, absent = np.log(chance / prior), np.log((1 - chance) / (1 - prior))
    return (present @ (prototypes >= 0.5).T + absent @ (prototypes < 0.5).T).argmax(axis=1)


def strong_svm_ud(posteriors: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    """Each item's nearest prototype by cosine, once each attribute is standardised on both sides.

    Detectors are biased on classes that they never saw. Standardising over the items takes that
    out, so it needs a batch with a mix of the classes.
    """
    return (_standardised(posteriors) @ normalize(_standardised(prototypes)).T).argmax(axis=1)


def _standardised(table: np.ndarray) -> np.ndarray:
    """Each column's z-scores, and 0 for NaN."""
    offsets = table - known_mean(table)
    return np.nan_to_num(offsets / (np.sqrt(known_mean(offsets**2)) + 1e-6))


def unseen_posteriors(
    seen: Mapping[str, Matrix], known: Supervision, unseen: Mapping[str, Matrix]
) -> np.ndarray:
    """(n_unseen, n_attributes) from SVM-UD's detectors, learned on the histograms of `seen`."""
    rows = np.arange(len(known.classes))
    together = (joined([seen[name].T, unseen[name].T])[0].T for name in seen)
    kernel = np.mean([chi2_kernel(counts, rows) for counts in together], axis=0)
    return detect(kernel, rows, known.attribute_targets, detector_folds(known, True))[len(rows) :]
