"""M2LATM: named and latent attributes as topics over several modalities (Fu et al., 2014)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from semilatent.errors import SemilatentError
from semilatent.inference.corpus import Corpus, Matrix
from semilatent.inference.em import fit_topics, random_topics
from semilatent.inference.priors import MOST_TOPICS, TopicLayout, default_free_topics
from semilatent.inference.start import informed_start
from semilatent.inference.sticks import TRUNCATION, fit_with_sticks, full_prior
from semilatent.inference.switch import TextPriors
from semilatent.models.annotator import Paired, fit_annotator, fit_text
from semilatent.models.estimator import Start, TopicEstimator
from semilatent.models.experts import fit_kernel_experts
from semilatent.models.fitted import Fitted, Reading
from semilatent.models.heads import fit_heads
from semilatent.models.labels import Supervision
from semilatent.models.modalities import TEXT, media_of, with_words
from semilatent.models.topics import (
    Topics,
    automatic_length,
    first_topics,
    held_out_shares,
    rescaled,
    resume_topics,
)
from semilatent.progress import Progress

# Classes and attributes stop gaining from further passes long before the likelihood does.
PASSES_WITH_LABELS, PASSES_WITHOUT = 20, 200
# exp ψ(n + α) is about n + α − ½. With the half put back, plain LDA weighs topics as a collapsed
# sampler does, and predicts held-out words better.
COLLAPSED_SHIFT = 0.5
ANNOTATION_PRIORS = TextPriors(n_nonvisual=0, visual_rate=1, firmness=0, smoothing=3)


@dataclass(frozen=True)
class _Learned:
    """One modality's topics, and the training items' held-out shares if there are folds."""

    topics: Topics
    shares: np.ndarray
    n_passes: int

    def padded(self, n_topics: int) -> "_Learned":
        """With rows that are not in use, up to the count of the modality that needs the most."""
        extra = (0, n_topics - len(self.topics.prior))
        words = self.topics.word_topics
        words = np.pad(words, [(0, 0), extra], constant_values=1 / len(words))
        topics = Topics(words, np.pad(self.topics.prior, extra), self.topics.length)
        return _Learned(topics, np.pad(self.shares, [(0, 0), extra]), self.n_passes)


class M2LATM(TopicEstimator):
    """One topic for each attribute, some for each class, and free ones for all the rest.

    With neither classes nor attributes it is plain LDA, and fits nothing else.

    Parameters
    ----------
    n_topics : topics in each modality, in all. By default, room for every attribute and class,
        and from 12 to 100 free topics, by the number of items and classes. "auto" learns how many
        free topics each modality needs; `n_topics_in_use_` then gives each modality's total.
    topics_per_class : class topics for each class.
    max_iter : the most passes over the data. By default 20, or 200 for plain LDA.
    tol : training stops once a pass gains less than this, in nats a word.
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
        tol: float = 5e-5,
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
        counts: dict[str, Matrix],
        known: Supervision,
        start: Start,
        rng: np.random.Generator,
        progress: Progress,
    ) -> tuple[Fitted, Reading | None]:
        layout, names = self._layout(known), with_words(counts)
        folds = known.folds(rng) if known.any else None
        learned: dict[str, _Learned] = {}

        def on_pass(done: int) -> None:  # the count is not known in advance
            progress("Learning topics", len(learned) + done / (done + 10), len(names))

        for name in names:
            learned[name] = self._learn(
                name, counts[name], layout, known, folds, start, rng, on_pass
            )
        layout = replace(layout, n_topics=max(len(one.topics.prior) for one in learned.values()))
        learned = {name: one.padded(layout.n_topics) for name, one in learned.items()}
        self.n_iter_ = max(one.n_passes for one in learned.values())
        widths = {name: matrix.shape[1] for name, matrix in counts.items()}
        model = Fitted(layout, widths, {name: one.topics for name, one in learned.items()})
        if folds is None:
            return model, None
        shares = {name: one.shares for name, one in learned.items()}
        return _with_heads(model, counts, shares, known, folds, rng, progress)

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

    def _learn(
        self,
        name: str,
        counts: Matrix,
        layout: TopicLayout,
        known: Supervision,
        folds: np.ndarray | None,
        start: Start,
        rng: np.random.Generator,
        on_pass: Callable[[int], None],
    ) -> _Learned:
        asked = self.words_per_item
        asked = asked.get(name) if isinstance(asked, dict) else asked
        length = automatic_length(counts) if asked is None else float(asked)
        corpus, eta = Corpus.of(counts := rescaled(counts, length)), self.eta
        if name in start:
            layout = replace(layout, n_topics=len(start[name]))
            if layout.n_topics <= layout.free.start:
                raise SemilatentError(f"start needs more than {layout.free.start} topics.")
        alpha = layout.prior(known.classes, known.attributes)
        if name in start:
            topics = first_topics(corpus, layout.n_topics, rng, start[name])
            fit = resume_topics(corpus, alpha, topics, eta, on_pass)
        elif self.n_topics == "auto":
            named, topics = (
                alpha[:, : layout.free.start],
                random_topics(corpus, layout.n_topics, rng),
            )
            found = fit_with_sticks(corpus, named, topics, rng, on_pass)
            alpha, eta = full_prior(named, found.prior), found.eta
            fit = resume_topics(corpus, alpha, found.fit.word_topics, eta, lambda _: None)
        else:
            if not known.any:
                alpha += COLLAPSED_SHIFT
            topics, items = informed_start(corpus, alpha, rng)
            fit = fit_topics(
                corpus,
                alpha,
                topics,
                eta=eta,
                max_passes=self.max_iter or (PASSES_WITH_LABELS if known.any else PASSES_WITHOUT),
                tolerance=self.tol,
                start=items,
                on_pass=on_pass,
            )
        prior, shares = np.ones(alpha.shape[1], np.float32), fit.item_counts[:0]
        if folds is not None:
            shares = held_out_shares(counts, corpus.blocks, alpha, prior, fit, folds, eta)
        return _Learned(Topics(fit.word_topics, prior, length), shares, fit.n_passes)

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
    counts: dict[str, Matrix],
    shares: dict[str, np.ndarray],
    known: Supervision,
    folds: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[Fitted, Reading]:
    """Add the classifier, the detectors and, where there is text, an annotator."""
    experts, scores = fit_kernel_experts(counts, known, rng, progress)
    weights = {name: experts.weights.get(name, 1.0) for name in media_of(shares)}
    heads, answers = fit_heads(counts, shares, weights, (experts, scores), known, folds)
    model = replace(model, heads=heads)
    if TEXT in shares and TEXT not in weights:
        visual, everything = model.visual(shares), np.ones(model.widths[TEXT])
        items = Paired(counts[TEXT], visual, visual, np.nan_to_num(known.class_targets), folds)
        text = fit_text(items, ANNOTATION_PRIORS, everything, 0)
        annotator = fit_annotator(text, items, answers, experts.words, everything, 0)
        model = replace(model, annotator=annotator)
    return model, Reading(shares, answers)
