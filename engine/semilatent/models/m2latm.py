"""M2LATM: named and latent attributes as topics over several modalities (Fu et al., 2014)."""

from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from semilatent.checkpoints import Checkpoints
from semilatent.errors import SemilatentError
from semilatent.inference.priors import MOST_TOPICS, TopicLayout, default_free_topics
from semilatent.inference.sticks import TRUNCATION
from semilatent.inference.switch import TextPriors
from semilatent.models.annotator import Paired, fit_annotator, fit_text
from semilatent.models.estimator import Start, TopicEstimator
from semilatent.models.fitted import Fitted, Reading
from semilatent.models.heads import fit_heads
from semilatent.models.items import Items
from semilatent.models.labels import Supervision
from semilatent.models.learning import Lesson, Recipe, learn
from semilatent.models.machines import Machines, fit_machines
from semilatent.models.modalities import TEXT, media_of, rows_of, with_words
from semilatent.progress import Progress

ANNOTATION_PRIORS = TextPriors(n_nonvisual=0, visual_rate=1, firmness=0, smoothing=3)


class M2LATM(TopicEstimator):
    """One topic for each attribute, some for each class, and free ones for all the rest.

    With neither classes nor attributes it is plain LDA, and fits nothing else.

    Parameters
    ----------
    n_topics : topics in each modality, in all. By default, room for every attribute and class,
        and from 12 to 100 free topics, by the number of items and classes. "auto" learns how many
        free topics each modality needs; `n_topics_in_use_` then gives each modality's total.
    topics_per_class : class topics for each class.
    max_iter : the most passes over the data. By default 15, or up to 200 for plain LDA.
    tol : training stops once a pass gains less than this, in nats a word. Past 30 passes, plain
        LDA also stops where held-out items gain no more. With 0, every pass is made.
    eta : the smoothing added to each word's count in each topic. "auto" chooses its own.
    words_per_item : the length to which rows are rescaled, for all modalities or as a dict; 0
        leaves them alone. By default only histograms that are not whole numbers are rescaled.
    random_state : one seed gives one result, whatever the number of cores.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_topics": [Interval(Integral, 1, MOST_TOPICS, closed="both"), StrOptions({"auto"}), None],
        "topics_per_class": [Interval(Integral, 0, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left"), None],
        "tol": [Interval(Real, 0, None, closed="left")],
        "eta": [Interval(Real, 0, None, closed="neither")],
        "words_per_item": [Interval(Real, 0, None, closed="left"), dict, None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_topics: int | Literal["auto"] | None = None,
        *,
        topics_per_class: int = 1,
        max_iter: int | None = None,
        tol: float = 1e-5,
        eta: float = 0.01,
        words_per_item: float | dict[str, float] | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_topics = n_topics
        self.topics_per_class = topics_per_class
        self.max_iter = max_iter
        self.tol = tol
        self.eta = eta
        self.words_per_item = words_per_item
        self.random_state = random_state

    def _fit(
        self,
        items: Items,
        start: Start,
        rng: np.random.Generator,
        progress: Progress,
        checkpoints: Checkpoints,
    ) -> tuple[Fitted, Reading | None]:
        counts, known = items.counts, items.known
        layout, names = self._layout(known), with_words(counts)
        folds = known.folds(rng) if known.any else None
        lesson = partial(Lesson, known=known, order=items.order, folds=folds, layout=layout)
        lessons = [
            lesson(counts[name], recipe=self._recipe(name), start=start.get(name), seed=seed)
            for name, seed in zip(names, rng.integers(2**31, size=len(names)).tolist(), strict=True)
        ]
        learned = dict(zip(names, learn(lessons, progress, checkpoints), strict=True))
        layout = replace(layout, n_topics=max(len(one.topics.prior) for one in learned.values()))
        learned = {name: one.padded(layout.n_topics) for name, one in learned.items()}
        self.n_iter_ = max(one.n_passes for one in learned.values())
        widths = {name: matrix.shape[1] for name, matrix in counts.items()}
        model = Fitted(layout, widths, {name: one.topics for name, one in learned.items()})
        if folds is None:
            return model, None
        shares = {name: one.shares for name, one in learned.items()}
        machines = fit_machines(items, rng, progress, checkpoints)
        model, of_core = _with_heads(model, items, shares, folds[items.core], machines)
        return model, items.held_out(model, of_core, shares)

    def _recipe(self, name: str) -> Recipe:
        asked = self.words_per_item
        length = asked.get(name) if isinstance(asked, dict) else asked
        return Recipe(self.n_topics == "auto", self.max_iter, self.tol, self.eta, length)

    def _layout(self, known: Supervision) -> TopicLayout:
        n_items, n_attributes = known.attributes.shape
        n_named = n_attributes + known.n_classes * self.topics_per_class
        if self.n_topics == "auto":
            n_topics = n_named + TRUNCATION
        else:
            n_topics = self.n_topics or n_named + default_free_topics(n_items, known.n_classes)
        if not n_named < n_topics <= MOST_TOPICS:
            raise SemilatentError(
                f"{n_attributes} attributes and {known.n_classes} classes need more than {n_named}"
                f" topics, so that one is free; got {n_topics}, and the limit is {MOST_TOPICS}."
            )
        return TopicLayout(n_attributes, known.n_classes, self.topics_per_class, n_topics)

    @property
    def n_topics_in_use_(self) -> dict[str, int]:
        return {name: int((one.prior > 0).sum()) for name, one in self.fitted_.topics.items()}

    def transform(self, X: Any) -> np.ndarray:
        """(n_items, n_modalities × n_topics) proportions, inferred with every topic open.

        Each modality's block holds attribute, class, then free topics, and sums to 1. That of a
        missing modality is uniform.
        """
        return np.hstack(list(self._proportions(X).values()))


def _with_heads(
    model: Fitted,
    items: Items,
    shares: dict[str, np.ndarray],
    folds: np.ndarray,
    machines: Machines,
) -> tuple[Fitted, Reading]:
    """Add the classifier, the detectors and, where there is text, an annotator."""
    counts, known, shares = items.core_counts, items.core_known, rows_of(shares, items.core)
    experts, scores = machines.experts, machines.scores
    weights = {name: experts.weights.get(name, 1.0) for name in media_of(shares)}
    heads, answers = fit_heads(counts, shares, weights, (experts, scores), known, folds)
    model = replace(model, heads=heads, space=machines.space)
    if TEXT in shares and TEXT not in weights:
        visual, everything = model.visual(shares), np.ones(model.widths[TEXT])
        paired = Paired(counts[TEXT], visual, visual, np.nan_to_num(known.class_targets), folds)
        text = fit_text(paired, ANNOTATION_PRIORS, everything, 0)
        annotator = fit_annotator(text, paired, answers, experts.words, everything, 0)
        model = replace(model, annotator=annotator)
    return model, Reading(shares, answers)
