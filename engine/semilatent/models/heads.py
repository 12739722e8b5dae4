"""Classes and attributes, from the topics together with kernel machines on the histograms.

Several experts score every item: kernel ridge on each modality, the same on all media together,
and linear models of the topic profile. A blend, fitted on their held-out scores, weighs them for
the class and for each attribute. There is one blend for items with text and one for those without.
"""

from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.special import softmax

from semilatent.inference.corpus import Matrix, row_blocks, row_totals
from semilatent.models.blend import Blend
from semilatent.models.kernel import Kernel, choose_landmarks, nystrom
from semilatent.models.labels import Supervision
from semilatent.models.logistic import fit_logistic
from semilatent.models.ridge import Linear, Ridge
from semilatent.parallel import ordered_map, run_all
from semilatent.progress import Progress

TEXT = "text"
JOINT, TOPICS = "+media", "+topics"  # the experts that are not one modality's kernel
MOST_ROWS = 20_000  # heads learn from at most this many items, labelled ones first
REPEATS_FROM = 0.7  # a word this correlated with an attribute is that attribute in disguise

Scores = dict[str, np.ndarray]  # expert: (n_items, n_classes + n_attributes)


def media_of(modalities: list[str]) -> list[str]:
    """The modalities other than text; text itself where there is nothing else."""
    return [name for name in modalities if name != TEXT] or modalities


@dataclass(frozen=True)
class Answers:
    """Probabilities for some items: each is (n_items, n_classes) or (n_items, n_attributes)."""

    classes: np.ndarray  # using text where an item has some
    classes_from_media: np.ndarray  # using text only for an item that has nothing else
    classes_from_topics: np.ndarray  # from the media's topic profile alone
    attributes: np.ndarray
    attributes_from_media: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Answers":
        return Answers(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def stacked(parts: list["Answers"]) -> "Answers":
        names = [field.name for field in fields(Answers)]
        return Answers(*(np.vstack([getattr(part, name) for part in parts]) for name in names))


@dataclass(frozen=True)
class Heads:
    n_classes: int
    kernels: dict[str, Kernel]
    mean_roots: dict[str, np.ndarray]  # media modality: (n_topics,), which stand in where missing
    experts: dict[str, Linear]
    class_blends: dict[str, Blend]  # "media", and "text" if there is text beside it
    attribute_blends: dict[str, Blend]

    def __call__(self, counts: dict[str, Matrix], shares: dict[str, np.ndarray]) -> Answers:
        def answer(rows: slice) -> Answers:
            block = {name: matrix[rows] for name, matrix in counts.items()}
            views = _kernel_views(self.kernels, block)
            views[TOPICS] = _profile({n: s[rows] for n, s in shares.items()}, self.mean_roots)
            return self.blend({name: self.experts[name](views[name]) for name in views}, block)

        n_items = next(iter(counts.values())).shape[0]
        return Answers.stacked(run_all(answer, row_blocks(n_items, 400)))

    def blend(self, scores: Scores, counts: dict[str, Matrix]) -> Answers:
        for_class, for_attributes = _split(scores, self.n_classes)
        from_topics = for_class[TOPICS]
        classes = _choose(self.class_blends, for_class, counts)
        attributes = _choose(self.attribute_blends, for_attributes, counts)
        return Answers(
            *classes, softmax(from_topics, axis=1) if self.n_classes else from_topics, *attributes
        )


def fit_heads(
    counts: dict[str, Matrix],
    shares: dict[str, np.ndarray],
    known: Supervision,
    folds: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[Heads, Answers]:
    """The heads, and their held-out answers for the training items. `shares` are held-out too."""
    if len(folds) > MOST_ROWS:
        rows = choose_landmarks(known.is_labelled, rng, MOST_ROWS)
        some = ({name: table[name][rows] for name in table} for table in (counts, shares))
        heads, held_out = fit_heads(*some, known[rows], folds[rows], rng, progress)  # type: ignore[call-arg]
        order = np.arange(len(folds))
        order[rows] = len(folds) + np.arange(len(rows))
        return heads, Answers.stacked([heads(counts, shares), held_out])[order]

    landmarks = choose_landmarks(known.is_labelled, rng)
    fitted = run_all(lambda matrix: Kernel.fit(matrix[landmarks]), counts.values())
    kernels = dict(zip(counts, fitted, strict=True))
    mean_roots = {
        name: np.sqrt(shares[name]).sum(axis=0) / max(np.count_nonzero(shares[name].any(axis=1)), 1)
        for name in media_of(list(counts))
    }
    views = _kernel_views(kernels, counts)
    experts, scores = {}, {}
    progress("Fitting detectors", 0, len(views) + 1)
    results = ordered_map(lambda view: kernel_expert(view, landmarks, known), views.values())
    for name, result in zip(views, results, strict=True):
        experts[name], scores[name] = result
        progress("Fitting detectors", len(experts), len(views) + 1)
    experts[TOPICS], scores[TOPICS] = _topic_expert(_profile(shares, mean_roots), known, folds)
    heads = Heads(known.n_classes, kernels, mean_roots, experts, {}, {})
    heads = _with_blends(heads, scores, counts, known)
    return heads, heads.blend(scores, counts)


def kernel_expert(
    similarities: np.ndarray, landmarks: np.ndarray, known: Supervision
) -> tuple[Linear, np.ndarray]:
    """Kernel ridge for the classes and then the attributes, with its held-out scores."""
    features, projection = nystrom(similarities, landmarks)
    ridge = Ridge(features, known.groups)
    model, scores = _side_by_side(
        ridge.fit(known.class_targets), ridge.fit(known.attribute_targets)
    )
    return replace(model, coefficients=projection @ model.coefficients), scores


def _topic_expert(
    profile: np.ndarray, known: Supervision, folds: np.ndarray
) -> tuple[Linear, np.ndarray]:
    detectors = Ridge(profile, known.groups).fit(known.attribute_targets)
    if not known.n_classes:
        return detectors
    return _side_by_side(fit_logistic(profile, known, folds), detectors)


def _side_by_side(*parts: tuple[Linear, np.ndarray]) -> tuple[Linear, np.ndarray]:
    coefficients = np.hstack([model.coefficients for model, _ in parts])
    intercept = np.concatenate([model.intercept for model, _ in parts])
    return Linear(coefficients, intercept), np.hstack([scores for _, scores in parts])


def _kernel_views(kernels: dict[str, Kernel], counts: dict[str, Matrix]) -> dict[str, np.ndarray]:
    views = {name: kernel(counts[name]) for name, kernel in kernels.items()}
    media = media_of(list(kernels))
    if len(media) > 1:
        views[JOINT] = np.mean([views[name] for name in media], axis=0)
    return views


def _profile(shares: dict[str, np.ndarray], mean_roots: dict[str, np.ndarray]) -> np.ndarray:
    """The square roots of the media's topic shares, side by side."""
    return np.hstack(
        [
            np.where(shares[name].any(axis=1, keepdims=True), np.sqrt(shares[name]), mean)
            for name, mean in mean_roots.items()
        ]
    ).astype(np.float32)


def _split(scores: Scores, n_classes: int) -> tuple[Scores, Scores]:
    return (
        {name: table[:, :n_classes] for name, table in scores.items()},
        {name: table[:, n_classes:] for name, table in scores.items()},
    )


def _with_blends(
    heads: Heads, scores: Scores, counts: dict[str, Matrix], known: Supervision
) -> Heads:
    media = media_of(list(counts))
    prior: dict[str, np.ndarray | float] = dict.fromkeys(media, 0.0)
    prior |= {JOINT if len(media) > 1 else media[0]: 1.0, TOPICS: 0.5}
    for_class, for_attributes = _split(scores, known.n_classes)

    def blends(
        scores: Scores, targets: np.ndarray, text: np.ndarray | float, exclusive: bool
    ) -> dict[str, Blend]:
        if not targets.shape[1]:
            return {}
        found = {"media": Blend.fit(scores, targets, prior, exclusive)}
        if TEXT in counts and TEXT not in media:
            with_text = np.where((row_totals(counts[TEXT]) > 0)[:, None], targets, np.nan)
            found[TEXT] = Blend.fit(scores, with_text, prior | {TEXT: text}, exclusive)
        return found

    targets = known.attribute_targets
    text = np.where(repeated_by_text(counts[TEXT], targets), np.nan, 1) if TEXT in counts else 1.0
    return replace(
        heads,
        class_blends=blends(for_class, known.class_targets, 1.0, True),
        attribute_blends=blends(for_attributes, targets, text, False),
    )


def _choose(
    blends: dict[str, Blend], scores: Scores, counts: dict[str, Matrix]
) -> tuple[np.ndarray, np.ndarray]:
    """The best answers, and those from the media alone."""
    from_media = blends["media"](scores) if blends else scores[TOPICS]
    if TEXT not in blends:
        return from_media, from_media
    has = {name: row_totals(matrix)[:, None] > 0 for name, matrix in counts.items()}
    best = np.where(has.pop(TEXT), blends[TEXT](scores), from_media)
    return best, np.where(np.any(list(has.values()), axis=0), from_media, best)


def repeated_by_text(text: Matrix, attributes: np.ndarray) -> np.ndarray:
    """(n_attributes,) whether the text gives each one away.

    It does where one word is all but the attribute itself. Where that holds for most attributes the
    text is a list of them, and gives away the rest too.
    """
    has_word = (text > 0).astype(np.float32)
    known = (~np.isnan(attributes) & (row_totals(text) > 0)[:, None]).astype(np.float32)
    present = known * (attributes >= 0.5)
    total = np.maximum(known.sum(axis=0), 1)
    word_rate, both = has_word.T @ known / total, has_word.T @ present / total
    rate = present.sum(axis=0) / total
    spread = np.sqrt(word_rate * (1 - word_rate) * rate * (1 - rate))
    repeated = ((both - word_rate * rate) / (spread + 1e-9)).max(axis=0) >= REPEATS_FROM
    return repeated | (2 * repeated.sum() > len(repeated))
