"""Class labels that are likely wrong."""

import numpy as np
from scipy.special import softmax

from semilatent.inference.corpus import Matrix, densify, row_totals
from semilatent.models.blend import Blend
from semilatent.models.kernel import nystrom, root_shares
from semilatent.models.labels import Supervision
from semilatent.models.ridge import Ridge
from semilatent.parallel import run_all

FEWEST_ROWS, MOST_ROWS = 30, 2000
SVM_COST, SVM_FOLDS, SVM_MOST_CLASSES = 3.0, 8, 30  # it has a machine for each pair of classes


def second_opinion(
    counts: dict[str, Matrix], known: Supervision, probabilities: np.ndarray, trained: np.ndarray
) -> np.ndarray:
    """Held-out class probabilities, joined with those of machines that saw no suspect label.

    Wrong labels mislead the model that is to find them. That matters where there are few items, so
    a large collection keeps its `probabilities`. The machines hold out one item, not its group: a
    group that is wrong together is suspect already, and so cannot vouch for itself.
    """
    if known.n_classes < 2:
        return probabilities
    rows = np.flatnonzero(known.classes >= 0)
    classes, teachers = known.classes[rows], np.flatnonzero(trained[rows])
    trusted = trained[rows] & (probabilities[rows].argmax(axis=1) == classes)
    if not FEWEST_ROWS <= len(teachers) <= MOST_ROWS or len(set(classes[trusted])) < 2:
        return probabilities
    views = run_all(lambda table: _linear_kernel(table[rows], teachers), counts.values())
    similarities, targets = np.mean(views, axis=0), known.class_targets[rows]
    ridge = Ridge(nystrom(similarities, teachers)[0].astype(np.float32), np.arange(len(rows)))
    scores = [ridge.fit(np.where(trusted[:, None], targets, np.nan))[1]]
    if known.n_classes <= SVM_MOST_CLASSES:
        scores.append(_svm_scores(similarities[:, trusted[teachers]], trusted, known[rows]))
    targets[~trained[rows]] = np.nan
    opinions = [probabilities[rows]]
    opinions += [Blend.fit({"": one}, targets, {"": 1.0}, True)({"": one}) for one in scores]
    joined = probabilities.astype(float)
    joined[rows] = softmax(np.log(np.array(opinions) + 1e-30).mean(axis=0), axis=1)
    return joined


def _linear_kernel(counts: Matrix, teachers: np.ndarray) -> np.ndarray:
    """(n_items, n_teachers) centred products of root shares: smoother than the run's own kernel."""
    roots, present = root_shares(counts).astype(float), row_totals(counts) > 0
    products = densify(roots @ roots[teachers].T)
    average = present[teachers] / max(present[teachers].sum(), 1)
    products -= average @ products[teachers]
    products -= (products @ average)[:, None]
    products *= np.outer(present, present[teachers])
    return products / max(float(average @ products[teachers].diagonal()), 1e-2)


def _svm_scores(similarities: np.ndarray, trusted: np.ndarray, known: Supervision) -> np.ndarray:
    """(n_items, n_classes) held-out votes. similarities: (n_items, n_trusted)."""
    from sklearn.svm import SVC

    folds = np.argsort(np.argsort(np.where(trusted, known.classes, -1), kind="stable")) % SVM_FOLDS
    scores = np.zeros((len(folds), known.n_classes))

    def fill(fold: int) -> None:
        inside, taught = folds == fold, (folds != fold)[trusted]
        rows = np.flatnonzero(trusted)[taught]
        if inside.any() and len(set(known.classes[rows])) > 1:
            machine = SVC(C=SVM_COST, kernel="precomputed")
            machine.fit(similarities[np.ix_(rows, taught)], known.classes[rows])
            votes = machine.decision_function(similarities[np.ix_(inside, taught)])
            votes = np.column_stack([-votes, votes]) if votes.ndim == 1 else votes
            scores[np.ix_(inside, machine.classes_)] = votes

    run_all(fill, range(SVM_FOLDS))
    return scores
