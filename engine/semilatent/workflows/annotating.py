"""Words of text for media, and media for words, from any run that learned from both."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from semilatent.analysis.ranking import largest
from semilatent.errors import SemilatentError
from semilatent.features.text import Vocabulary
from semilatent.inference.corpus import Matrix, densify, is_present
from semilatent.models.annotator import TextTopics
from semilatent.models.fitted import FittedJointly, Reading
from semilatent.models.modalities import TEXT, media_of
from semilatent.storage.manifest import read_codebook
from semilatent.storage.run import Run
from semilatent.workflows.finding import check_length

VISUAL_FROM = 0.5  # The share of a word's occurrences from which it counts as visual


@dataclass(frozen=True)
class Annotation:
    """Each list gives a word's expected share of the item's text, the likeliest first."""

    visible: dict[str, float]
    goes_with: dict[str, float]


def annotate(run: Run, reading: Reading, count: int = 8) -> list[Annotation | None]:
    """Both lists for each item, from its media alone. None without media or a model of text."""
    model = run.model
    if model.annotator is None:
        return [None] * len(reading.answers.classes)
    names = run.collection.word_names(TEXT)
    topics, visual = model.annotator.topics, model.visual(reading.shares)
    is_visual, unseen = topics.visual_share >= VISUAL_FROM, slice(visual.shape[1], None)
    # The media say nothing of the non-visual topics, except through the class.
    weights = topics.weights(visual, reading.answers.classes_from_media)
    implied = weights[:, unseen] @ topics.word_topics[:, unseen].T

    def best(chances: np.ndarray) -> dict[str, float]:
        top = largest(chances, count)
        return {names[word] if names else f"word {word}": float(chances[word]) for word in top}

    has_media = np.any([is_present(reading.shares[m]) for m in media_of(model.topics)], axis=0)
    return [
        Annotation(best(chances * is_visual), best(others * ~is_visual)) if is_seen else None
        for chances, others, is_seen in zip(
            model.annotate(reading), implied, has_media, strict=True
        )
    ]


@dataclass(frozen=True)
class Retrieval:
    """Ids, in the order of how likely the run finds the words for each."""

    words: dict[str, float]  # The typed words that the run knows, each with its visual share
    written: list[str]  # Items whose text has them all
    unwritten: list[str]  # Items whose text does not
    textless: list[str]  # Items without a word of text


def can_retrieve(run: Run) -> bool:
    return run.model.annotator is not None and run.collection.modality(TEXT).origin == "text"


def retrieve(run: Run, phrase: str, count: int = 16) -> Retrieval:
    """Items for words, through their media's topics and their class. They need no text."""
    check_length(phrase)
    topics, vocabulary, text, weights = text_index(run)
    words = list(dict.fromkeys(vocabulary.encode(phrase)[0].tolist()))
    if not words:
        raise SemilatentError("None of these words is common enough in the text to be known.")
    chances = np.exp(np.log(weights @ topics.word_topics[words].T + 1e-30).mean(axis=1))
    has_all, has_text = (densify(text[:, words]) > 0).all(axis=1), is_present(text)
    has_media = is_present(weights)
    masks = has_all, has_media & has_text & ~has_all, has_media & ~has_text
    return Retrieval(
        {vocabulary.names[word]: float(topics.visual_share[word]) for word in words},
        *(run.items["id"].take(largest(chances * mask, count)).tolist() for mask in masks),
    )


def visual_shares(run: Run) -> np.ndarray:
    """(n_items, n_visual) the media's topics to which text is tied; zeros without media."""
    shares = run.findings.shares
    if isinstance(run.model, FittedJointly):  # Every medium that an item has holds the same row.
        return np.max([shares[name] for name in media_of(shares)], axis=0)
    return run.model.visual(shares)


@lru_cache(maxsize=2)
def text_index(run: Run) -> tuple[TextTopics, Vocabulary, Matrix, np.ndarray]:
    """The text's topics and vocabulary, each item's text, and its weights over those topics."""
    if run.model.annotator is None or not can_retrieve(run):
        raise SemilatentError(f"{run.name} did not learn from both media and text.")
    codebook = read_codebook(run.collection.path, run.summary.codebooks[TEXT])
    visual = visual_shares(run)
    topics = run.model.annotator.topics
    weights = topics.weights(visual, run.findings.class_probabilities)
    text = run.collection.counts(TEXT)[: len(visual)]
    return topics, Vocabulary.from_arrays(codebook), text, weights * is_present(visual)[:, None]
