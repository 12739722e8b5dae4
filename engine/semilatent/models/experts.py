"""Kernel machines on the histograms: one for each modality, and one for all media together."""

from dataclasses import dataclass, replace

import numpy as np

from semilatent.inference.corpus import Matrix, densify, is_present, row_blocks
from semilatent.models.kernel import Kernel, nystrom
from semilatent.models.labels import Supervision
from semilatent.models.modalities import TEXT, is_vectors, media_of
from semilatent.models.ridge import Linear, Ridge, side_by_side
from semilatent.parallel import ordered_map, run_all
from semilatent.progress import Progress

JOINT, WORDS = "+media", "+words"  # all media's scores for the labels, and for the words of text
MOST_WORDS = 1000
LEAST_WEIGHT = 0.05  # of a modality, against the best: what it holds may matter to some attribute

Scores = dict[str, np.ndarray]  # expert: (n_items, n_classes + n_attributes), or (n_items, n_words)


@dataclass(frozen=True)
class KernelExperts:
    kernels: dict[str, Kernel]
    weights: dict[str, float]  # of each medium in the joint kernel; they sum to 1
    models: dict[str, Linear]
    words: np.ndarray  # the commonest words of text, which the WORDS expert scores

    def __call__(self, counts: dict[str, Matrix]) -> Scores:
        def score(rows: slice) -> Scores:
            views = {name: kernel(counts[name][rows]) for name, kernel in self.kernels.items()}
            views[JOINT] = views[WORDS] = _joint(views, self.weights)
            return {name: model(views[name]) for name, model in self.models.items()}

        parts = run_all(score, row_blocks(next(iter(counts.values())).shape[0], 400))
        return {name: np.vstack([part[name] for part in parts]) for name in self.models}

    def similarities(self, counts: dict[str, Matrix]) -> np.ndarray:
        """(n_items, n_landmarks) under the joint kernel."""
        return _joint({n: self.kernels[n](counts[n]) for n in self.weights}, self.weights)

    def deviations(self, counts: dict[str, Matrix]) -> np.ndarray:
        """All media's `Kernel.deviations`, side by side and weighted."""
        parts = [w**0.5 * self.kernels[n].deviations(counts[n]) for n, w in self.weights.items()]
        return np.hstack(parts)


def fit_kernel_experts(
    counts: dict[str, Matrix], known: Supervision, landmarks: np.ndarray, progress: Progress
) -> tuple[KernelExperts, Scores, np.ndarray]:
    """The experts, and the training items' held-out scores and joint similarities."""
    media = media_of(counts)
    fitted = run_all(lambda n: Kernel.with_own_view(counts[n][landmarks], is_vectors(n)), counts)
    kernels, views = (dict(zip(counts, part, strict=True)) for part in zip(*fitted, strict=True))
    if len(landmarks) < len(known.classes):
        views = {name: kernel(counts[name]) for name, kernel in kernels.items()}
    words, word_targets = _word_targets(counts)
    targets = [known.class_targets, known.attribute_targets]
    judge = next((table for table in targets if table.size), word_targets[:, :50])
    models, scores, merits = {}, {}, {}

    def single(name: str) -> list[tuple[Linear, np.ndarray]]:
        further = word_targets if media == [name] else judge[:, : 0 if known.any else None]
        return kernel_ridge(views[name], landmarks, known.groups, [*targets, further])

    progress("Fitting detectors", 0, len(views) + 1)
    for name, parts in zip(views, ordered_map(single, views), strict=True):
        models[name], scores[name] = side_by_side(parts[:2])
        held_out = next((table for _, table in parts if table.size), judge)
        merits[name] = _explained(held_out[:, : judge.shape[1]], judge, is_present(counts[name]))
        if media == [name]:
            models[WORDS], scores[WORDS] = parts[2]
        progress("Fitting detectors", len(merits), len(views) + 1)
    weights = _weights({name: merits[name] for name in media})
    joint = _joint(views, weights)
    if len(media) > 1:
        parts = kernel_ridge(joint, landmarks, known.groups, [*targets, word_targets])
        models[JOINT], scores[JOINT] = side_by_side(parts[:2])
        models[WORDS], scores[WORDS] = parts[2]
    return KernelExperts(kernels, weights, models, words), scores, joint


def kernel_ridge(
    similarities: np.ndarray, landmarks: np.ndarray, groups: np.ndarray, tables: list[np.ndarray]
) -> list[tuple[Linear, np.ndarray]]:
    """For each table of targets, a model of the similarities and its held-out scores."""
    features, projection = nystrom(similarities, landmarks)
    ridge = Ridge(features, groups)
    return [
        (replace(model, coefficients=projection @ model.coefficients), scores)
        for model, scores in map(ridge.fit, tables)
    ]


def _joint(views: dict[str, np.ndarray], weights: dict[str, float]) -> np.ndarray:
    first, *rest = (np.float32(weight) * views[name] for name, weight in weights.items())
    return sum(rest, first)


def _word_targets(counts: dict[str, Matrix]) -> tuple[np.ndarray, np.ndarray]:
    """The commonest words, and whether each item's text has them: NaN where it has no text."""
    if TEXT not in counts or TEXT in media_of(counts):
        return np.zeros(0, int), np.zeros((next(iter(counts.values())).shape[0], 0), np.float32)
    has_word = counts[TEXT] > 0
    words = np.argsort(-has_word.sum(axis=0), kind="stable")[:MOST_WORDS]
    has_text = is_present(counts[TEXT])[:, None]
    return words, np.where(has_text, densify(has_word[:, words]), np.nan).astype(np.float32)


def _explained(scores: np.ndarray, targets: np.ndarray, rows: np.ndarray) -> float:
    """The squared correlation of held-out scores with their targets; 0 if it is negative."""
    known = ~np.isnan(targets) & rows[:, None]
    size = np.maximum(known.sum(axis=0), 1)
    a, b = (np.where(known, t - np.where(known, t, 0).sum(0) / size, 0) for t in (scores, targets))
    return float(max((a * b).sum(), 0) ** 2 / ((a * a).sum() * (b * b).sum() + 1e-12))


def _weights(merits: dict[str, float]) -> dict[str, float]:
    """Modalities that tell about as much count about equally, and the others for little."""
    values = np.array(list(merits.values())) + 0.02
    values = np.maximum((values / values.max()) ** 2, LEAST_WEIGHT)
    return dict(zip(merits, (values / values.sum()).tolist(), strict=True))
