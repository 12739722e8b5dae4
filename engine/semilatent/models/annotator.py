"""An item's text from its media alone, through text topics that are tied to the visual ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy
from scipy import sparse

from semilatent.inference.corpus import Matrix, densify, is_present
from semilatent.inference.kernels import kernel
from semilatent.inference.switch import TextEM, TextPriors
from semilatent.models.heads import Answers
from semilatent.models.topics import as_shares
from semilatent.parallel import run_all

TEXT_PASSES = 40
MOST_ROWS = 4000  # items on which priors and mixtures are judged


@dataclass(frozen=True)
class Paired:
    """Training items, as the text's topics need them."""

    text: Matrix
    visual: np.ndarray  # (n_items, n_visual) the shares to which training words are tied
    unaided: np.ndarray  # the same, found without text or labels, as for a new item
    classes: np.ndarray  # (n_items, n_classes) of 0 and 1; zeros for unknown
    folds: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Paired":
        parts = self.text, self.visual, self.unaided, self.classes, self.folds
        return Paired(*(part[rows] for part in parts))

    def judged(self) -> np.ndarray:
        """Some rows that have both text and media."""
        rows = np.flatnonzero(is_present(self.text) & is_present(self.unaided))
        return rows[:: len(rows) // MOST_ROWS + 1]


@dataclass(frozen=True)
class TextTopics:
    word_topics: np.ndarray  # (n_words, n_visual + n_nonvisual)
    priors: TextPriors
    visual_share: np.ndarray  # (n_words,) of each word's occurrences
    # The last row of each is for all items, and the others for each class.
    nonvisual_mix: np.ndarray  # (n_classes + 1, n_nonvisual) E[(1 − b) θ | class]
    class_words: np.ndarray  # (n_classes + 1, n_words) word frequencies

    @classmethod
    def of(cls, em: TextEM, items: Paired) -> "TextTopics":
        members = np.column_stack([items.classes, np.ones(len(items.classes))]).astype(np.float32)
        by_topic = _shrunk(members.T @ em.item_counts, 10)
        seen, every = em.word_counts[:, : em.n_visual].sum(axis=1), em.word_counts.sum(axis=1)
        return cls(
            em.word_topics,
            em.priors,
            np.divide(seen, every, out=np.full_like(seen, 0.5), where=every > 0).clip(0, 1),
            by_topic[:, em.n_visual :],
            _shrunk((items.text.T @ members).T, items.text.shape[1] / 2),
        )

    def weights(self, visual: np.ndarray, classes: np.ndarray | None = None) -> np.ndarray:
        """Mixing weights from the image alone: Eq. 14, or with θ told by class probabilities."""
        unseen = _expected(self.nonvisual_mix, classes, len(visual))
        visual = np.where(is_present(visual)[:, None], visual, 1 / visual.shape[1])
        return np.hstack([visual * (1 - unseen.sum(1, keepdims=True)), unseen], dtype=np.float32)


def _shrunk(counts: np.ndarray, strength: float) -> np.ndarray:
    """Rows as proportions, each drawn towards the last."""
    overall = (counts[-1] + 0.01) / (counts[-1] + 0.01).sum()
    smoothed = counts + np.float32(strength) * overall
    return smoothed / smoothed.sum(axis=1, keepdims=True)


def _expected(by_class: np.ndarray, classes: np.ndarray | None, n_items: int) -> np.ndarray:
    if classes is None or not classes.size:
        return np.tile(by_class[-1], (n_items, 1))
    return classes.astype(np.float32) @ by_class[:-1]


def fit_text(items: Paired, priors: TextPriors, visibility: np.ndarray, seed: int) -> TextTopics:
    em = TextEM(items.text, items.visual, priors, visibility, np.random.default_rng(seed))
    for _ in range(TEXT_PASSES):
        em.step(items.visual)
    return TextTopics.of(em, items)


def word_visibility(text: Matrix, scores: np.ndarray, words: np.ndarray) -> np.ndarray:
    """(n_words,) a first guess at the visual words: those that the media predict out of fold."""
    rows = is_present(text)
    visibility = np.full(text.shape[1], 0.5, np.float32)
    if rows.sum() > 2:
        has = sparse.csr_array(text[rows][:, words] > 0).astype(np.float32)
        standard = (scores[rows] - scores[rows].mean(axis=0)) / (scores[rows].std(axis=0) + 1e-9)
        evidence = has.multiply(standard).sum(axis=0) / np.sqrt(np.maximum(has.sum(axis=0), 1))
        visibility[words] = np.clip((evidence - 1) / 3, 0.02, 0.98)
    return visibility


def held_out_likelihood(
    items: Paired, priors: TextPriors, visibility: np.ndarray, seed: int, n_folds: int = 2
) -> float:
    """Eq. 14's log likelihood of the text of some folds, under topics fitted without them."""
    total = 0.0
    for fold in np.unique(items.folds)[:n_folds]:
        inside = items[items.folds == fold]
        topics = fit_text(items[items.folds != fold], priors, visibility, seed)
        weights = topics.weights(inside.unaided)
        total += kernel(inside.text, weights, topics.word_topics, fit=True)[2]
    return total


N_PARTS, N_TOPIC_PARTS = 9, 5


def _parts(
    topics: TextTopics, common_words: np.ndarray, visual: np.ndarray, answers: Answers
) -> Iterator[np.ndarray]:
    """N_PARTS guesses at each item's words. The first N_TOPIC_PARTS use no kernel machine."""
    classes, overall = answers.classes_from_topics, topics.class_words[-1]

    def also_for_visual_words(chances: np.ndarray) -> Iterator[np.ndarray]:
        yield chances
        yield as_shares(topics.visual_share * chances + (1 - topics.visual_share) * overall)

    yield topics.weights(visual) @ topics.word_topics.T  # Eq. 14
    yield topics.weights(visual, classes) @ topics.word_topics.T
    yield np.broadcast_to(overall, (len(visual), len(overall)))
    yield from also_for_visual_words(_expected(topics.class_words, classes, len(visual)))
    by_kernel = np.tile(overall, (len(visual), 1))
    common = overall[common_words].sum()
    by_kernel[:, common_words] = common * as_shares(answers.words.clip(0) + 1e-9)
    yield from also_for_visual_words(by_kernel)
    yield (by_class := _expected(topics.class_words, answers.classes_from_media, len(visual)))
    yield as_shares(np.sqrt(by_class * by_kernel))


@dataclass(frozen=True)
class Annotator:
    """A mixture of the topics' words, the likely classes' words and the kernel machine's."""

    topics: TextTopics
    common_words: np.ndarray  # those that the kernel machine scores
    mixture: np.ndarray  # (N_PARTS,)
    topic_mixture: np.ndarray  # (N_TOPIC_PARTS,)

    def __call__(self, visual: np.ndarray, answers: Answers, topics_only: bool) -> np.ndarray:
        """(n_items, n_words) probabilities."""
        mixture = self.topic_mixture if topics_only else self.mixture
        parts = _parts(self.topics, self.common_words, visual, answers)
        chances = np.zeros((len(visual), len(self.topics.word_topics)))
        for weight, part in zip(mixture, parts, strict=False):
            chances += weight * part
        return as_shares(chances)


def fit_annotator(
    topics: TextTopics,
    items: Paired,
    answers: Answers,
    common_words: np.ndarray,
    visibility: np.ndarray,
    seed: int,
) -> Annotator:
    """Weigh the parts by how well each predicts held-out text. `answers` are held out."""
    rows = items.judged()
    items, answers = items[rows], answers[rows]

    def judge(fold: int) -> tuple[np.ndarray, np.ndarray]:
        """The parts' chances of the fold's tokens, under their counts; and their inner products."""
        inside = items.folds == fold
        others = fit_text(items[~inside], topics.priors, visibility, seed)
        tokens = sparse.coo_array(items.text[inside])
        chances, common = [tokens.data], []
        for part in _parts(others, common_words, items.unaided[inside], answers[inside]):
            chances.append(part[tokens.row, tokens.col])
            common.append(part[:, common_words].ravel())
        truth = as_shares(densify(items.text[inside][:, common_words] > 0).astype(np.float32))
        table = np.array([*common, truth.ravel()], float)
        return np.vstack(chances), table @ table.T

    by_fold = run_all(judge, np.unique(items.folds))
    tokens = np.hstack([np.ones((1 + N_PARTS, 1)), *(chances for chances, _ in by_fold)])
    products = sum((products for _, products in by_fold), 1e-6 * np.eye(N_PARTS + 1))
    topic_mixture = _likeliest(tokens[1 : 1 + N_TOPIC_PARTS], tokens[0])
    return Annotator(topics, common_words, _closest(products), topic_mixture)


def _likeliest(chances: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The mixture with the lowest perplexity."""
    weights = np.full(len(chances), 1 / len(chances))
    for _ in range(200):
        weights = weights * (chances @ (counts / (weights @ chances))) / counts.sum()
    return weights


def _closest(products: np.ndarray) -> np.ndarray:
    """The mixture with the least squared error, which is what ranks the top words best."""
    root = np.linalg.cholesky(products).T
    weights = scipy.optimize.nnls(root[:, :-1], root[:, -1])[0] + 1e-3  # no word is ever impossible
    return weights / weights.sum()
