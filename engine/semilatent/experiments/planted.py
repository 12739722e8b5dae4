"""Synthetic corpora whose classes, attributes and hidden concepts are known."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Planted:
    counts: dict[str, np.ndarray]  # modality: (n_items, n_words)
    classes: np.ndarray  # (n_items,)
    attributes: np.ndarray  # (n_items, n_attributes) of 0 and 1
    shown_in: np.ndarray  # (n_attributes, n_modalities) whether it has words there
    attribute_words: np.ndarray  # (n_modalities, n_attributes, n_words)
    concepts: np.ndarray  # (n_items, n_concepts) of 0 and 1; these show in every modality
    concept_words: np.ndarray  # (n_modalities, n_concepts, n_words)


def plant(
    n_items: int = 400,
    n_classes: int = 4,
    n_attributes: int = 8,
    n_concepts: int = 4,
    n_modalities: int = 2,
    n_words: int = 200,
    length: int = 300,
    strength: float = 1.0,
    seed: int = 0,
) -> Planted:
    """Attributes that go with the class, and that show in any set of modalities, even none.

    `strength` is the weight of an attribute's words, against 1 for a class or a concept.
    """
    rng = np.random.default_rng(seed)
    classes = rng.permutation(n_items) % n_classes
    chance = rng.choice([0.1, 0.3, 0.8], (n_classes, n_attributes))
    attributes = (rng.random((n_items, n_attributes)) < chance[classes]).astype(float)
    concepts = (rng.random((n_items, n_concepts)) < 0.25).astype(float)
    subsets = rng.permutation(max(n_attributes, 2**n_modalities))[:n_attributes]
    shown_in = (subsets[:, None] >> np.arange(n_modalities) & 1).astype(bool)

    def topics(count: int, spread: float = 0.05) -> np.ndarray:
        return rng.dirichlet(np.full(n_words, spread), (n_modalities, count))

    attribute_words, concept_words = topics(n_attributes), topics(n_concepts)
    words = np.concatenate([attribute_words, concept_words, topics(n_classes), topics(3, 1.0)], 1)
    counts = {}
    for modality in range(n_modalities):
        shown = strength * attributes * shown_in[:, modality]
        present = np.hstack([shown, concepts, np.eye(n_classes)[classes], np.ones((n_items, 3))])
        mixture = (present * rng.gamma(2.0, size=present.shape)) @ words[modality]
        mixture /= mixture.sum(axis=1, keepdims=True)
        counts[f"modality{modality + 1}"] = rng.multinomial(length, mixture)
    return Planted(counts, classes, attributes, shown_in, attribute_words, concepts, concept_words)


def lda_corpus(
    n_topics: int, n_items: int = 600, n_words: int = 300, length: int = 200, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Counts drawn from LDA with this many topics, and the items' true proportions."""
    rng = np.random.default_rng(seed)
    proportions = rng.dirichlet(np.full(n_topics, 0.1), n_items)
    words = rng.dirichlet(np.full(n_words, 0.05), n_topics)
    return rng.multinomial(length, proportions @ words), proportions


def stories(
    n_items: int, n_stories: int = 8, n_words: int = 20, length: int = 6, seed: int = 0
) -> np.ndarray:
    """(n_items, n_stories × n_words) text that no image can tell: each item's is from one story."""
    rng = np.random.default_rng(seed)
    words = np.eye(n_stories).repeat(n_words, axis=1) / n_words
    return rng.multinomial(length, words[rng.integers(n_stories, size=n_items)])
