"""M2LATM: named and latent attributes as topics over several modalities (Fu et al., 2014)."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from semilatent.errors import SemilatentError
from semilatent.inference.corpus import Matrix
from semilatent.inference.priors import TopicLayout
from semilatent.models.fitted import Fitted, Reading
from semilatent.models.heads import fit_heads
from semilatent.models.inputs import check_counts, check_labels
from semilatent.models.labels import Supervision
from semilatent.models.topics import (
    Topics,
    automatic_length,
    held_out_shares,
    learn_topics,
    rescaled,
)
from semilatent.parallel import serial_blas
from semilatent.progress import Progress, silent

MOST_TOPICS = 5000


def default_topic_count(n_items: int, n_named: int) -> int:
    """Room for the attribute and class topics, and more free ones the more items there are."""
    return n_named + int(np.clip(round(n_items / 10), 12, 100))


class M2LATM(ClassifierMixin, TransformerMixin, BaseEstimator):
    """One topic for each attribute, some for each class, and free ones for all the rest.

    With neither classes nor attributes it is plain LDA, and fits nothing else.

    Parameters
    ----------
    n_topics : topics in each modality, in all. By default, room for every attribute and class,
        and from 12 to 100 free topics, one for every ten items.
    topics_per_class : class topics for each class.
    max_iter : the most passes over the data.
    tol : training stops once a pass gains less than this, in nats a word.
    eta : the smoothing added to each word's count in each topic.
    words_per_item : the length to which rows are rescaled, for all modalities or as a dict; 0
        leaves them alone. By default only histograms that are not whole numbers are rescaled.
    random_state : one seed gives one result, whatever the number of cores.

    Attributes
    ----------
    topic_words_ : {modality: (n_topics, n_words)}; rows sum to 1.
    classes_ : the class names, in the order of `predict_proba`'s columns.
    held_out_ : the `Reading` of each training item by models that did not see it, or None for
        plain LDA. Fit or show this, and not `transform` of the training items.
    n_iter_ : the most passes that a modality took.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_topics": [Interval(Integral, 1, MOST_TOPICS, closed="both"), None],
        "topics_per_class": [Interval(Integral, 0, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "eta": [Interval(Real, 0, None, closed="neither")],
        "words_per_item": [Interval(Real, 0, None, closed="left"), dict, None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_topics: int | None = None,
        *,
        topics_per_class: int = 1,
        max_iter: int = 200,
        tol: float = 1e-4,
        eta: float = 0.1,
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

    def fit(
        self,
        X: Any,
        y: Any = None,
        attributes: Any = None,
        *,
        groups: Any = None,
        progress: Progress = silent,
    ) -> "M2LATM":
        """Learn from counts, dense or sparse, or from {modality: counts}.

        An all-zero row is a missing modality. None in `y` and NaN in `attributes` are unknown.
        Items that share a value of `groups` are held out together.
        """
        self._validate_params()
        counts = check_counts(self, X)
        n_items = next(iter(counts.values())).shape[0]
        self.classes_, known = check_labels(n_items, y, attributes, groups)
        layout = self._layout(known)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        folds = known.folds(rng) if layout.n_classes or layout.n_attributes else None
        with serial_blas():
            topics, shares = self._fit_topics(counts, layout, known, folds, rng, progress)
            heads, self.held_out_ = None, None
            if folds is not None:
                heads, answers = fit_heads(counts, shares, known, folds, rng, progress)
                self.held_out_ = Reading(shares, answers)
        self.fitted_ = Fitted(layout, topics, heads)
        return self

    def _layout(self, known: Supervision) -> TopicLayout:
        n_items, n_attributes = known.attributes.shape
        n_named = n_attributes + known.n_classes * self.topics_per_class
        n_topics = self.n_topics or default_topic_count(n_items, n_named)
        if not n_named < n_topics <= MOST_TOPICS:
            raise SemilatentError(
                f"{n_attributes} attributes and {known.n_classes} classes need more than {n_named}"
                f" topics, so that one is free; got {n_topics}, and the limit is {MOST_TOPICS}."
            )
        return TopicLayout(n_attributes, known.n_classes, self.topics_per_class, n_topics)

    def _fit_topics(
        self,
        counts: dict[str, Matrix],
        layout: TopicLayout,
        known: Supervision,
        folds: np.ndarray | None,
        rng: np.random.Generator,
        progress: Progress,
    ) -> tuple[dict[str, Topics], dict[str, np.ndarray]]:
        """Each modality's topics and, if there are folds, the items' held-out shares."""
        alpha = layout.prior(known.classes, known.attributes)
        topics: dict[str, Topics] = {}
        shares, self.n_iter_ = {}, 0

        def on_pass(done: int) -> None:
            progress("Learning topics", len(topics) + done / self.max_iter, len(counts))

        for name, matrix in counts.items():
            asked = self.words_per_item
            asked = asked.get(name) if isinstance(asked, dict) else asked
            length = automatic_length(matrix) if asked is None else float(asked)
            matrix = rescaled(matrix, length)
            fit = learn_topics(
                matrix,
                alpha,
                layout.free.start,
                rng,
                eta=self.eta,
                max_passes=self.max_iter,
                tolerance=self.tol,
                on_pass=on_pass,
            )
            if folds is not None:
                shares[name] = held_out_shares(matrix, alpha, fit, folds, self.eta)
            topics[name] = Topics(fit.word_topics, length)
            self.n_iter_ = max(self.n_iter_, fit.n_passes)
        return topics, shares

    @property
    def topic_words_(self) -> dict[str, np.ndarray]:
        rows = {name: t.word_topics.T.astype(np.float64) for name, t in self.fitted_.topics.items()}
        return {name: table / table.sum(axis=1, keepdims=True) for name, table in rows.items()}

    def _counts(self, X: Any) -> dict[str, Matrix]:
        check_is_fitted(self)
        return check_counts(self, X, self.fitted_.widths)

    def transform(self, X: Any) -> np.ndarray:
        """(n_items, n_modalities × n_topics) proportions, inferred with every topic open.

        Each modality's block holds attribute, class, then free topics, and sums to 1. That of a
        missing modality is uniform.
        """
        counts = self._counts(X)
        blocks = self.fitted_.shares(counts).values()
        even = np.float32(1 / self.fitted_.layout.n_topics)
        return np.hstack([np.where(block.any(1, keepdims=True), block, even) for block in blocks])

    def read(self, X: Any) -> Reading:
        """Topic shares, classes and attributes, from one inference."""
        counts = self._counts(X)
        return self.fitted_.read(counts)

    def predict_proba(self, X: Any) -> np.ndarray:
        """(n_items, n_classes) probabilities."""
        answers = self.read(X).answers
        if not len(self.classes_):
            raise SemilatentError("This model was fitted without classes, so it predicts none.")
        return answers.classes

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_attributes(self, X: Any) -> np.ndarray:
        """(n_items, n_attributes) probabilities."""
        return self.read(X).answers.attributes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.target_tags.required = False
        tags.transformer_tags.preserves_dtype = ["float32"]
        tags.classifier_tags.poor_score = True  # scikit-learn's blobs are not histograms
        return tags
