"""What the estimators share: checking their input, and answering from a fitted model."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from semilatent.checkpoints import NOT_KEPT, Checkpoints
from semilatent.errors import SemilatentError
from semilatent.inference.corpus import Matrix, is_present, row_blocks
from semilatent.models.fitted import Fitted, Reading
from semilatent.models.inputs import check_counts, check_labels, encode_classes
from semilatent.models.items import Items
from semilatent.models.modalities import in_memory, rows_of
from semilatent.models.shots import (
    FITS_FROM,
    check_prototypes,
    described_scores,
    example_scores,
    few_shot_features,
    fits,
)
from semilatent.parallel import run_all, serial_blas
from semilatent.progress import Progress, silent

Start = dict[str, np.ndarray]  # modality: (n_topics, n_words); rows of NaN start at random


class TopicEstimator(ClassifierMixin, TransformerMixin, BaseEstimator):
    """A topic model with a classifier, attribute detectors and an annotator.

    Attributes
    ----------
    topic_words_ : {modality: (n_topics, n_words)}; rows sum to 1.
    classes_ : the class names, in the order of `predict_proba`'s columns.
    held_out_ : the `Reading` of each training item by models that did not see it, or None for
        plain LDA. Fit or show this, and not `transform` of the training items.
    n_iter_ : the most passes that a modality took.
    """

    random_state: int | np.random.RandomState | None
    fitted_: Fitted
    held_out_: Reading | None

    def fit(
        self,
        X: Any,
        y: Any = None,
        attributes: Any = None,
        *,
        groups: Any = None,
        start: Start | None = None,
        progress: Progress = silent,
        checkpoints: Checkpoints = NOT_KEPT,
    ) -> "TopicEstimator":
        """Learn from counts, dense or sparse, or from {modality: counts}.

        An all-zero row is a missing modality. The key "text" is text, and a key that ends in
        ":vectors" holds signed vectors, which only the classifier and the detectors use.
        None in `y` and NaN in `attributes` are unknown. Items that share a value of `groups` are
        held out together. `start` is an earlier model's `topic_words_`, to go on from.
        """
        self._validate_params()
        counts = check_counts(self, X)
        self.classes_, known = check_labels(
            next(iter(counts.values())).shape[0], y, attributes, groups
        )
        for name, words in (start or {}).items():
            if name not in counts or np.ndim(words) != 2 or words.shape[1] != counts[name].shape[1]:
                raise SemilatentError(f"start's topics for {name} do not fit X.")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        items = Items.of(counts, known, rng)
        with serial_blas():
            self.fitted_, self.held_out_ = self._fit(items, start or {}, rng, progress, checkpoints)
        return self

    def _fit(
        self,
        items: Items,
        start: Start,
        rng: np.random.Generator,
        progress: Progress,
        checkpoints: Checkpoints,
    ) -> tuple[Fitted, Reading | None]:
        raise NotImplementedError

    @property
    def topic_words_(self) -> dict[str, np.ndarray]:
        rows = {name: t.word_topics.T.astype(np.float64) for name, t in self.fitted_.topics.items()}
        return {name: table / table.sum(axis=1, keepdims=True) for name, table in rows.items()}

    def _counts(self, X: Any) -> tuple[dict[str, Matrix], np.ndarray]:
        """The rows in an order of their own, and the order that restores them.

        A matrix product rounds a row by its position, and no answer should depend on that.
        """
        check_is_fitted(self)
        counts = in_memory(check_counts(self, X, self.fitted_.widths))
        first = next(iter(counts.values()))
        order = np.argsort(first @ np.random.default_rng(0).random(first.shape[1], np.float32))
        return {name: matrix[order] for name, matrix in counts.items()}, np.argsort(order)

    def _proportions(self, X: Any) -> dict[str, np.ndarray]:
        """Shares, with a uniform row for a missing modality."""
        counts, order = self._counts(X)
        return {
            name: np.where(is_present(table)[:, None], table, np.float32(1 / table.shape[1]))[order]
            for name, table in self.fitted_.shares(counts).items()
        }

    def read(self, X: Any) -> Reading:
        """Topic shares, classes and attributes, from one inference."""
        counts, order = self._counts(X)
        return self.fitted_.read(counts)[order]

    def predict_proba(self, X: Any) -> np.ndarray:
        """(n_items, n_classes) probabilities, using an item's text where it has some."""
        answers = self.read(X).answers
        if not len(self.classes_):
            raise SemilatentError("This model was fitted without classes, so it predicts none.")
        return answers.classes.astype(np.float32)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_attributes(self, X: Any) -> np.ndarray:
        """(n_items, n_attributes) probabilities."""
        return self.read(X).answers.attributes

    def annotate(self, X: Any, topics_only: bool = False) -> np.ndarray:
        """(n_items, n_text_words) probabilities from the media alone; rows sum to 1."""
        reading = self.read(X)
        if self.fitted_.annotator is None:
            raise SemilatentError('To annotate, a model must be fitted on media and "text".')
        return self.fitted_.annotate(reading, topics_only)

    def _few_shot_features(self, counts: dict[str, Matrix]) -> np.ndarray:
        model = self.fitted_
        if model.space is None or model.heads is None:  # plain LDA knows only its topics
            roots = [np.sqrt(table) for table in model.shares(counts).values()]
            return np.hstack([table - table.mean(axis=1, keepdims=True) for table in roots])
        return few_shot_features(model.space, model.heads.kernel_experts, counts)

    def zero_shot(self, X: Any, prototypes: Any, among_known: bool = False) -> np.ndarray:
        """Each item's row in `prototypes`: (n_new_classes, n_attributes), NaN for "don't care".

        The items of a batch help each other, by showing where the described classes really lie.
        With `among_known`, each is judged alone, and is −1 if it is of a seen class or of none.
        """
        (counts, order), space = self._counts(X), self.fitted_.space
        prototypes, chances = check_prototypes(prototypes, space), self.predict_attributes(X)
        places = self.fitted_.places(counts)[order]
        assert space is not None
        if not among_known:
            return described_scores(space, places, chances, prototypes).argmax(axis=1)
        centres = space.expected(prototypes)
        table = fits(space, places, chances, space.familiarity(places), centres, prototypes)
        return np.where(table.max(axis=1) >= FITS_FROM, table.argmax(axis=1), -1)

    def few_shot(self, X: Any, examples: Any, example_labels: Any) -> np.ndarray:
        """Each item's label, out of those of the examples. Every item is judged alone."""
        (counts, order), (given, given_order) = self._counts(X), self._counts(examples)
        shown = self._few_shot_features(given)[given_order]
        names, classes = encode_classes(example_labels)
        if len(classes) != len(shown) or not len(names):
            raise SemilatentError(f"There are {len(shown)} examples, and each needs a label.")

        def best(rows: slice) -> np.ndarray:
            features = self._few_shot_features(rows_of(counts, rows))
            return example_scores(features, shown, classes).argmax(axis=1)

        return names[np.concatenate(run_all(best, row_blocks(len(order), 400)))[order]]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.target_tags.required = False
        tags.transformer_tags.preserves_dtype = ["float32"]
        tags.classifier_tags.poor_score = True  # scikit-learn's blobs are not histograms
        return tags
