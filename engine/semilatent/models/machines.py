"""Fitting all that a model learns from the kernel on its histograms, and not from its topics."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from semilatent.checkpoints import Checkpoints
from semilatent.inference.corpus import Matrix, densify, is_present
from semilatent.models.class_space import ClassSpace, fit_class_space
from semilatent.models.experts import JOINT, WORDS, KernelExperts, Scores, joint_view, kernel_ridge
from semilatent.models.items import Items
from semilatent.models.kernel import Kernel, choose_landmarks
from semilatent.models.modalities import TEXT, is_vectors, media_of
from semilatent.models.ridge import Linear, side_by_side
from semilatent.parallel import ordered_map, run_all, run_both
from semilatent.progress import Progress

MOST_WORDS = 1000
LEAST_WEIGHT = 0.05  # of a modality, against the best: what it holds may matter to some attribute


@dataclass(frozen=True)
class Machines:
    experts: KernelExperts
    scores: Scores  # held out, of the core items
    space: ClassSpace


def fit_machines(
    items: Items, rng: np.random.Generator, progress: Progress, checkpoints: Checkpoints
) -> Machines:
    landmarks = choose_landmarks(items.core_known.is_labelled, rng)
    return checkpoints.step("machines", Machines, partial(_fit, items, landmarks, progress))


def _fit(items: Items, landmarks: np.ndarray, progress: Progress) -> Machines:
    """A lone medium's machine is the joint one."""
    counts, known, media = items.core_counts, items.core_known, media_of(items.counts)
    progress("Fitting detectors", 0, len(counts) + 1)
    kernels, views = _kernels(counts, landmarks)
    words, word_targets = _word_targets(counts)
    targets = [known.class_targets, known.attribute_targets]
    judge = next((table for table in targets if table.size), word_targets[:, :50])
    fits: dict[str, tuple[Linear, np.ndarray]] = {}
    merits, apart = dict.fromkeys(media, 1.0), [name for name in views if [name] != media]

    def ridge(view: np.ndarray, further: np.ndarray) -> list[tuple[Linear, np.ndarray]]:
        return kernel_ridge(view, landmarks, known.groups, [*targets, further])

    alone = partial(ridge, further=judge[:, : 0 if known.any else None])
    for name, parts in zip(apart, ordered_map(alone, map(views.get, apart)), strict=True):
        fits[name] = side_by_side(parts[:2])
        held_out = next((table for _, table in parts if table.size), judge)
        merits[name] = _explained(held_out[:, : judge.shape[1]], judge, is_present(counts[name]))
        progress("Fitting detectors", len(fits), len(apart) + 1)
    weights = _weights({name: merits[name] for name in media})
    joint = joint_view(views, weights)
    views.clear()
    parts, space = run_both(
        lambda: ridge(joint, word_targets), lambda: fit_class_space(joint, known)
    )
    fits[JOINT if media[1:] else media[0]], fits[WORDS] = side_by_side(parts[:2]), parts[2]
    experts = KernelExperts(kernels, weights, {name: fit[0] for name, fit in fits.items()}, words)
    return Machines(experts, {name: fit[1] for name, fit in fits.items()}, space)


def _kernels(
    counts: dict[str, Matrix], landmarks: np.ndarray
) -> tuple[dict[str, Kernel], dict[str, np.ndarray]]:
    """Each modality's kernel, and the items' similarities under it."""
    fitted = run_all(lambda n: Kernel.with_own_view(counts[n][landmarks], is_vectors(n)), counts)
    kernels, views = (dict(zip(counts, part, strict=True)) for part in zip(*fitted, strict=True))
    if len(landmarks) < next(iter(counts.values())).shape[0]:
        views = {name: kernel(counts[name]) for name, kernel in kernels.items()}
    return kernels, views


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
