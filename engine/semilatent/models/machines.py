"""All that a model learns from the kernel on its histograms, and not from its topics."""

from dataclasses import dataclass

import numpy as np

from semilatent.checkpoints import Checkpoints
from semilatent.models.class_space import ClassSpace, fit_class_space
from semilatent.models.experts import KernelExperts, Scores, fit_kernel_experts
from semilatent.models.items import Items
from semilatent.models.kernel import choose_landmarks
from semilatent.progress import Progress


@dataclass(frozen=True)
class Machines:
    experts: KernelExperts
    scores: Scores  # held out, of the core items
    space: ClassSpace


def fit_machines(
    items: Items, rng: np.random.Generator, progress: Progress, checkpoints: Checkpoints
) -> Machines:
    known = items.core_known
    landmarks = choose_landmarks(known.is_labelled, rng)

    def fit() -> Machines:
        experts, scores, joint = fit_kernel_experts(items.core_counts, known, landmarks, progress)
        return Machines(experts, scores, fit_class_space(joint, known))

    return checkpoints.step("machines", Machines, fit)
