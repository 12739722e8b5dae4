"""Classes and attributes, from the topics together with the kernel machines.

Several experts score every item: kernel ridge on each modality, the same on all media together,
and linear models of the topic profile. A blend, fitted on their held-out scores, weighs them for
the class and for each attribute. There is one blend for items with text and one for those without.
"""

from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.special import softmax

from semilatent.inference.corpus import Matrix, is_present
from semilatent.models.blend import Blend
from semilatent.models.experts import JOINT, WORDS, KernelExperts, Scores
from semilatent.models.labels import Supervision
from semilatent.models.logistic import fit_logistic
from semilatent.models.modalities import TEXT, media_of
from semilatent.models.ridge import Linear, Ridge, side_by_side

TOPICS, ALL_TOPICS = "+topics", "+topics and text"
SAYS = (0.25, 0.75)  # of logistic and of ridge regression, in the class from topics
REPEATS_FROM = 0.7  # a word this correlated with an attribute is that attribute in disguise


@dataclass(frozen=True)
class Answers:
    """Probabilities for some items: each is (n_items, n_classes) or (n_items, n_attributes)."""

    classes: np.ndarray  # using text where an item has some
    classes_from_media: np.ndarray  # using text only for an item that has nothing else
    classes_from_topics: np.ndarray  # from the media's topic profile alone
    attributes: np.ndarray
    attributes_from_media: np.ndarray
    words: np.ndarray  # (n_items, n_common_words) the media's kernel scores for words of text

    def __getitem__(self, rows: np.ndarray | slice) -> "Answers":
        return Answers(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def none(n_items: int) -> "Answers":
        return Answers(*[np.empty((n_items, 0))] * len(fields(Answers)))


@dataclass(frozen=True)
class Profile:
    """The square roots of some modalities' topic shares, side by side and weighted."""

    weights: dict[str, float]
    means: dict[str, np.ndarray]  # (n_topics,), which stand in for a missing modality

    @classmethod
    def fit(cls, shares: dict[str, np.ndarray], weights: dict[str, float]) -> "Profile":
        tables = {name: shares[name] for name in weights}
        means = {n: np.sqrt(t).sum(axis=0) / max(is_present(t).sum(), 1) for n, t in tables.items()}
        return cls(weights, means)

    def __call__(self, shares: dict[str, np.ndarray]) -> np.ndarray:
        blocks = [
            weight**0.5 * np.where(is_present(shares[n])[:, None], shares[n] ** 0.5, self.means[n])
            for n, weight in self.weights.items()
        ]
        return np.hstack(blocks, dtype=np.float32)


@dataclass(frozen=True)
class Heads:
    n_classes: int
    kernel_experts: KernelExperts
    profiles: dict[str, Profile]  # TOPICS, and ALL_TOPICS if there is text beside the media
    topic_experts: dict[str, Linear]
    class_blends: dict[str, Blend]  # "media", and "text" if there is text beside it
    attribute_blends: dict[str, Blend]

    def __call__(self, counts: dict[str, Matrix], shares: dict[str, np.ndarray]) -> Answers:
        scores = self.kernel_experts(counts)
        for name, profile in self.profiles.items():
            scores[name] = self.topic_experts[name](profile(shares))
        return self.blend(scores, counts)

    def blend(self, scores: Scores, counts: dict[str, Matrix]) -> Answers:
        for_class, for_attributes = _split(scores, self.n_classes)
        logits = for_class[TOPICS]
        return Answers(
            *_choose(self.class_blends, for_class, counts),
            softmax(logits, axis=1) if self.n_classes else logits,
            *_choose(self.attribute_blends, for_attributes, counts),
            scores[WORDS],
        )


def fit_heads(
    counts: dict[str, Matrix],
    shares: dict[str, np.ndarray],
    weights: dict[str, float],
    kernel_fit: tuple[KernelExperts, Scores],
    known: Supervision,
    folds: np.ndarray,
) -> tuple[Heads, Answers]:
    """The heads, and their held-out answers for the training items.

    `shares` are held out too. `weights` names the media's shares that make up the topic profile.
    """
    kernel_experts, scores = kernel_fit[0], dict(kernel_fit[1])
    profiles = {TOPICS: Profile.fit(shares, weights)}
    if TEXT in shares and TEXT not in weights and known.n_classes:
        profiles[ALL_TOPICS] = Profile.fit(shares, weights | {TEXT: 1.0})
    experts = {}
    for name, profile in profiles.items():
        features = profile(shares)
        ridge = Ridge(features, known.groups)
        parts = [_topic_classifier(ridge, known, folds)] if known.n_classes else []
        if name == TOPICS:
            parts.append(ridge.fit(known.attribute_targets))
        experts[name], scores[name] = side_by_side(parts)
    heads = Heads(known.n_classes, kernel_experts, profiles, experts, {}, {})
    heads = _with_blends(heads, scores, counts, known)
    return heads, heads.blend(scores, counts)


def _topic_classifier(
    ridge: Ridge, known: Supervision, folds: np.ndarray
) -> tuple[Linear, np.ndarray]:
    """Logits from the paper's logistic regression and from ridge regression, in a fixed ratio.

    Ridge ranks better where classes have few items each, but a likelihood would not favour it.
    """
    fits = fit_logistic(ridge.features, known, folds), ridge.fit(known.class_targets)
    scales = [say / (scores.std() + 1e-3) for say, (_, scores) in zip(SAYS, fits, strict=True)]

    def mixed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return scales[0] * first + scales[1] * second

    (one, one_scores), (other, other_scores) = fits
    scores = mixed(one_scores, other_scores)
    blend = Blend.fit({TOPICS: scores}, known.class_targets, {TOPICS: 1.0}, exclusive=True)
    slope = blend.weights[TOPICS]
    model = Linear(
        slope * mixed(one.coefficients, other.coefficients),
        slope * mixed(one.intercept, other.intercept) + blend.intercept,
    )
    return model, slope * scores + blend.intercept


def _split(scores: Scores, n_classes: int) -> tuple[Scores, Scores]:
    return (
        {name: table[:, :n_classes] for name, table in scores.items()},
        {name: table[:, n_classes:] for name, table in scores.items()},
    )


def _with_blends(
    heads: Heads, scores: Scores, counts: dict[str, Matrix], known: Supervision
) -> Heads:
    media = media_of(counts)
    prior: dict[str, np.ndarray | float] = dict.fromkeys(media, 0.0)
    prior |= {JOINT if len(media) > 1 else media[0]: 1.0, TOPICS: 0.5}
    has_text = TEXT in counts and TEXT not in media

    def blends(
        scores: Scores, targets: np.ndarray, text: dict[str, np.ndarray | float], exclusive: bool
    ) -> dict[str, Blend]:
        if not targets.shape[1]:
            return {}
        found = {"media": Blend.fit(scores, targets, prior, exclusive)}
        if has_text:
            with_text = np.where(is_present(counts[TEXT])[:, None], targets, np.nan)
            found[TEXT] = Blend.fit(scores, with_text, prior | text, exclusive)
        return found

    for_class, for_attributes = _split(scores, known.n_classes)
    targets = known.attribute_targets
    text = np.where(repeated_by_text(counts[TEXT], targets), np.nan, 1) if has_text else 1.0
    return replace(
        heads,
        class_blends=blends(for_class, known.class_targets, {TEXT: 1.0, ALL_TOPICS: 0.0}, True),
        attribute_blends=blends(for_attributes, targets, {TEXT: text}, False),
    )


def _choose(
    blends: dict[str, Blend], scores: Scores, counts: dict[str, Matrix]
) -> tuple[np.ndarray, np.ndarray]:
    """The best answers, and those from the media alone."""
    from_media = blends["media"](scores) if blends else scores[TOPICS]
    if TEXT not in blends:
        return from_media, from_media
    has = {name: is_present(matrix)[:, None] for name, matrix in counts.items()}
    best = np.where(has.pop(TEXT), blends[TEXT](scores), from_media)
    return best, np.where(np.any(list(has.values()), axis=0), from_media, best)


def repeated_by_text(text: Matrix, attributes: np.ndarray) -> np.ndarray:
    """(n_attributes,) whether the text gives each one away.

    It does where one word is all but the attribute itself. Where that holds for most attributes the
    text is a list of them, and gives away the rest too.
    """
    has_word = (text > 0).astype(np.float32)
    known = (~np.isnan(attributes) & is_present(text)[:, None]).astype(np.float32)
    present = known * (attributes >= 0.5)
    total = np.maximum(known.sum(axis=0), 1)
    word_rate, both = has_word.T @ known / total, has_word.T @ present / total
    rate = present.sum(axis=0) / total
    spread = np.sqrt(word_rate * (1 - word_rate) * rate * (1 - rate))
    repeated = ((both - word_rate * rate) / (spread + 1e-9)).max(axis=0) >= REPEATS_FROM
    return repeated | (2 * repeated.sum() > len(repeated))
