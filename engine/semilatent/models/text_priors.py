"""The text's priors, chosen by how well the media predict held-out text."""

from dataclasses import replace
from typing import Any

import numpy as np

from semilatent.inference.switch import TextPriors
from semilatent.models.annotator import Paired, held_out_likelihood
from semilatent.parallel import run_all
from semilatent.progress import Progress

FIRST = TextPriors(n_nonvisual=10, visual_rate=0.5, firmness=100, smoothing=10)
CHOICES: list[tuple[str, tuple[Any, ...]]] = [
    ("smoothing", (1, 3, 10, 30, 100)),
    ("visual_rate", (0.1, 0.3, 0.5, 0.7, 0.9)),
    ("n_nonvisual", (5, 10, 20)),
    ("firmness", (10, 100)),
    ("smoothing", (1, 3, 10, 30, 100, 300)),
]


def choose_text_priors(
    items: Paired, visibility: np.ndarray, n_nonvisual: int | None, seed: int, progress: Progress
) -> TextPriors:
    """Search one prior at a time. `n_nonvisual` is searched only if it is None."""
    best = FIRST if n_nonvisual is None else replace(FIRST, n_nonvisual=n_nonvisual)
    items = items[items.judged()]
    scores: dict[TextPriors, float] = {}
    for done, (field, values) in enumerate(CHOICES):
        progress("Choosing priors", done, len(CHOICES))
        is_given = field == "n_nonvisual" and n_nonvisual is not None
        if is_given or (field != "smoothing" and not best.n_nonvisual):
            continue
        rivals = [best, *(replace(best, **{field: value}) for value in values)]
        new = [priors for priors in dict.fromkeys(rivals) if priors not in scores]
        found = run_all(lambda priors: held_out_likelihood(items, priors, visibility, seed), new)
        scores |= dict(zip(new, found, strict=True))
        best = max(rivals, key=scores.__getitem__)
    return best
