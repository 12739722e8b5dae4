"""DAC_mmst: visual and non-visual topics for media with loose text (Chen et al., 2018)."""

from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from semilatent.checkpoints import Checkpoints
from semilatent.errors import SemilatentError
from semilatent.inference.corpus import Blocks, Corpus, Matrix, joined
from semilatent.inference.em import TopicFit, fit_topics
from semilatent.inference.priors import MOST_TOPICS, TopicLayout
from semilatent.inference.start import informed_start
from semilatent.inference.sticks import (
    LARGEST_ALPHA,
    SETTLING_PASSES,
    TRUNCATION,
    FreeTopics,
    full_prior,
    stick_prior,
)
from semilatent.inference.switch import TextEM
from semilatent.models.annotator import Paired, fit_annotator, fit_text, word_visibility
from semilatent.models.estimator import Start, TopicEstimator
from semilatent.models.experts import WORDS
from semilatent.models.fitted import VISUAL, FittedJointly, Reading
from semilatent.models.heads import fit_heads
from semilatent.models.items import Items
from semilatent.models.machines import fit_machines
from semilatent.models.modalities import TEXT, with_words
from semilatent.models.steering import Steering
from semilatent.models.text_priors import choose_text_priors
from semilatent.models.topics import (
    Topics,
    as_shares,
    automatic_length,
    count_topics,
    first_topics,
    held_out_shares,
    rescaled,
    resume_topics,
    usual_length,
)
from semilatent.progress import Progress

MOST_VISUAL_WORDS = 3000.0  # an item's, shared among the media by their merit
ETA = 0.1


@dataclass(frozen=True)
class Visual:
    """The media as one vocabulary, and its topics so far."""

    counts: Matrix
    blocks: Blocks
    prior: np.ndarray  # (n_topics,) α₀·π
    eta: float
    fit: TopicFit

    @property
    def alpha(self) -> np.ndarray:
        return full_prior(np.empty((self.counts.shape[0], 0), np.float32), self.prior)

    @property
    def open_prior(self) -> np.ndarray:
        """A new item's. Under a smaller α, a topic that falls behind early never recovers."""
        return np.maximum(self.prior, LARGEST_ALPHA).astype(np.float32)


class DACmmst(TopicEstimator):
    """Visual topics that have words of media and of text, non-visual topics that have only words
    of text, a switch between the two for each word, and a class that shapes both.

    Parameters
    ----------
    n_topics : visual topics. By default their number is learned, under a hierarchical Dirichlet
        process truncated at `truncation`.
    n_nonvisual : non-visual topics. By default it is chosen on held-out training items, as the
        switch's prior and the text's smoothing always are.
    class_strength : how many times the class counts in an item's likelihood; 0 leaves it out.
    max_iter : passes in which the media, the text and the class are fitted together.
    random_state : one seed gives one result, whatever the number of cores.

    Attributes
    ----------
    n_visual_topics_, n_nonvisual_topics_ : those in use. The visual ones come first among the
        rows of `topic_words_["text"]`.
    topic_weights_ : (n_visual_topics_,) the corpus-level weights π.
    visual_share_ : (n_text_words,) the share of each word's occurrences given to visual topics.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_topics": [Interval(Integral, 1, MOST_TOPICS, closed="both"), StrOptions({"auto"}), None],
        "truncation": [Interval(Integral, 1, MOST_TOPICS, closed="both")],
        "n_nonvisual": [Interval(Integral, 0, MOST_TOPICS, closed="both"), None],
        "class_strength": [Interval(Real, 0, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_topics: int | Literal["auto"] | None = None,
        *,
        truncation: int = TRUNCATION,
        n_nonvisual: int | None = None,
        class_strength: float = 5.0,
        max_iter: int = 30,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_topics = n_topics
        self.truncation = truncation
        self.n_nonvisual = n_nonvisual
        self.class_strength = class_strength
        self.max_iter = max_iter
        self.random_state = random_state

    def _fit(
        self,
        items: Items,
        start: Start,
        rng: np.random.Generator,
        progress: Progress,
        checkpoints: Checkpoints,
    ) -> tuple[FittedJointly, Reading]:
        counts, known = items.core_counts, items.core_known
        media = [name for name in with_words(counts) if name != TEXT]
        if not media:
            raise SemilatentError("DAC_mmst needs words of media, and has only text. Use M2LATM.")
        folds, seed = known.folds(rng), int(rng.integers(2**31))
        machines = fit_machines(items, rng, progress, checkpoints)
        experts, scores = machines.experts, machines.scores
        lengths = _lengths({name: counts[name] for name in media}, experts.weights)
        together = joined([rescaled(counts[name], lengths[name]) for name in media])
        first = np.hstack([start[name] for name in media]) if start.keys() >= set(media) else None
        alone = partial(self._media_alone, Corpus.of(*together), first, rng, progress)
        found = checkpoints.step("topics", FreeTopics, alone)
        visual = Visual(*together, found.prior, found.eta, found.fit)
        classes, em = np.nan_to_num(known.class_targets), None
        if TEXT in counts:
            visibility = word_visibility(counts[TEXT], scores[WORDS], experts.words)
            shares = as_shares(visual.fit.item_counts)
            paired = Paired(counts[TEXT], shares, shares, classes, folds)
            priors = choose_text_priors(paired, visibility, self.n_nonvisual, seed, progress)
            em = TextEM(paired.text, shares, priors, visibility, np.random.default_rng(seed))
        visual, tied = self._all_together(visual, em, classes, progress)
        unaided = held_out_shares(
            *together, visual.alpha, visual.open_prior, visual.fit, folds, visual.eta
        )
        self.n_iter_, self.topic_weights_ = visual.fit.n_passes, visual.prior / visual.prior.sum()
        topics = {
            name: Topics(visual.fit.word_topics[block], visual.open_prior, lengths[name])
            for name, block in zip(media, visual.blocks, strict=True)
        }
        widths = {name: matrix.shape[1] for name, matrix in counts.items()}
        model = FittedJointly(
            TopicLayout(0, 0, 0, len(visual.prior)), widths, topics, sticks=self.topic_weights_
        )
        if em is not None:
            # Words are tied to the shares that a new item would get, or they would overfit.
            paired = replace(paired, visual=unaided if tied is None else tied, unaided=unaided)
            text = fit_text(paired, priors, visibility, seed)
            topics[TEXT] = Topics(text.word_topics, np.ones(text.word_topics.shape[1], "f4"), 0)
            model = replace(model, text_priors=priors)
        held_out = model.spread(unaided, counts)
        heads, answers = fit_heads(counts, held_out, {VISUAL: 1}, (experts, scores), known, folds)
        annotator = None
        if em is not None:
            annotator = fit_annotator(text, paired, answers, experts.words, visibility, seed)
        model = replace(model, heads=heads, annotator=annotator, space=machines.space)
        return model, items.held_out(model, Reading(held_out, answers))

    def _media_alone(
        self, corpus: Corpus, start: np.ndarray | None, rng: np.random.Generator, progress: Progress
    ) -> FreeTopics:
        def on_pass(done: int) -> None:  # the count is not known in advance
            progress("Learning topics", done, done + 60)

        nothing = np.empty((len(corpus.lengths), 0), np.float32)
        count = self.n_topics if start is None else len(start)
        if count is None or count == "auto":
            even = np.ones((len(nothing), self.truncation), np.float32)
            topics, _ = informed_start(corpus, even, rng)
            return count_topics(corpus, nothing, topics, rng, on_pass)
        prior = np.full(count, LARGEST_ALPHA)
        alpha = full_prior(nothing, prior)
        if start is None:
            topics, _ = informed_start(corpus, alpha, rng)
            fit = fit_topics(
                corpus, alpha, topics, eta=ETA, max_passes=SETTLING_PASSES, on_pass=on_pass
            )
        else:
            fit = resume_topics(
                corpus, alpha, first_topics(corpus, count, rng, start), ETA, on_pass
            )
            prior = stick_prior(fit.item_counts, nothing, prior)
        return FreeTopics(fit, prior, ETA)

    def _all_together(
        self, visual: Visual, text: TextEM | None, classes: np.ndarray, progress: Progress
    ) -> tuple[Visual, np.ndarray | None]:
        """The topics after joint training and, if words are not tied to the media's own shares,
        the shares that they are tied to."""
        corpus = Corpus.of(visual.counts, visual.blocks)
        fit = fit_topics(
            corpus,
            visual.alpha,
            visual.fit.word_topics,
            eta=visual.eta,
            max_passes=self.max_iter,
            momentum=0.5,
            start=visual.fit.item_counts,
            steer=Steering(text, classes, self.class_strength),
            on_pass=lambda done: progress("Fitting media, text and class", done, self.max_iter),
        )
        return replace(visual, fit=fit), None

    @property
    def n_visual_topics_(self) -> int:
        return self.fitted_.layout.n_topics

    @property
    def n_nonvisual_topics_(self) -> int:
        annotator = self.fitted_.annotator
        return 0 if annotator is None else annotator.topics.priors.n_nonvisual

    @property
    def visual_share_(self) -> np.ndarray:
        annotator = self.fitted_.annotator
        return np.zeros(0) if annotator is None else annotator.topics.visual_share

    def transform(self, X: Any) -> np.ndarray:
        """(n_items, n_visual_topics_ + n_nonvisual_topics_): two blocks that each sum to 1.

        The first is from the media, and the second from the text. A missing one is uniform.
        """
        shares = self._proportions(X)
        if not self.n_nonvisual_topics_:
            return shares[VISUAL]
        return np.hstack([shares[VISUAL], as_shares(shares[TEXT][:, self.n_visual_topics_ :])])


def _lengths(media: dict[str, Matrix], weights: dict[str, float]) -> dict[str, float]:
    """What each modality's rows are rescaled to: its share of the words, by its merit.

    A modality that has fewer than that is left as it is (0).
    """
    own = {name: automatic_length(counts) for name, counts in media.items()}
    usual = {name: own[name] or usual_length(counts) for name, counts in media.items()}
    best = max(media, key=weights.__getitem__)
    per_weight = min(
        MOST_VISUAL_WORDS / sum(weights[name] for name in media),
        (usual[best] or np.inf) / weights[best],
    )
    allowed = {name: per_weight * weights[name] for name in media}
    return {n: own[n] if usual[n] <= 1.001 * allowed[n] else allowed[n] for n in media}
