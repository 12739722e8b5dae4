"""Topics set against each other, within a run or between two."""

from dataclasses import dataclass, replace

import numpy as np

from semilatent.analysis.similarity import cluster_order, cosines, diagonal_order, match_threshold
from semilatent.analysis.topics import Topic
from semilatent.errors import SemilatentError
from semilatent.storage.run import Run

KINDS = ("attribute", "class", "discovered", "visual", "non-visual")


@dataclass(frozen=True)
class Similarity:
    """A sorted matrix of cosines. NaN is for two topics that show in no common modality."""

    rows: list[Topic]
    columns: list[Topic]
    values: np.ndarray


@dataclass(frozen=True)
class Match:
    attribute: Topic | None  # of the reference run; None if nothing there can be compared
    topic: Topic | None  # of the other run; likewise
    similarity: float


@dataclass(frozen=True)
class Rediscovery:
    """What a run's latent topics make of the attributes that only a reference run was given."""

    threshold: float  # the cosine from which two topics count as one
    rediscovered: list[Match]  # withheld attributes with their latent topics, the best first
    missed: list[Match]  # the other withheld attributes, with the nearest latent topic
    novel: list[Match]  # discovered topics like no attribute of the reference, the least like first


def common_modalities(first: Run, second: Run) -> list[str]:
    """Those in which the two runs' words mean the same."""
    if first.path.parent != second.path.parent:
        raise SemilatentError("Only runs of one collection share words, and can be compared.")
    ours, theirs = first.summary.codebooks, second.summary.codebooks
    return [name for name, version in ours.items() if theirs.get(name) == version]


def similarity(
    run: Run,
    other: Run | None = None,
    *,
    row_kinds: tuple[str, ...] = KINDS,
    column_kinds: tuple[str, ...] = KINDS,
    modality: str | None = None,
) -> Similarity:
    """`run`'s topics (rows) against `other`'s, or against its own, in one modality or in all."""
    other = other or run
    modalities = [name for name in common_modalities(run, other) if modality in (None, name)]
    left = run.topic_set.of_kind(*row_kinds).shown_in(modalities)
    right = other.topic_set.of_kind(*column_kinds).shown_in(modalities)
    values = cosines(left, right, modalities)
    if other.path == run.path and left.topics == right.topics:
        rows = columns = cluster_order(values)
    else:
        rows, columns = diagonal_order(values)
    return Similarity(
        [left.topics[row] for row in rows],
        [right.topics[column] for column in columns],
        values[np.ix_(rows, columns)],
    )


def most_alike(run: Run, topic_id: str) -> list[tuple[Topic, float]]:
    """The run's other topics with their cosines, the nearest first. 0 is for nothing in common."""
    topic = run.topic(topic_id)
    own = replace(run.topic_set, topics=[topic])
    values = np.nan_to_num(cosines(own, run.topic_set, run.modalities))[0].tolist()
    pairs = (pair for pair in zip(run.topics, values, strict=True) if pair[0] is not topic)
    return sorted(pairs, key=lambda pair: -pair[1])


def taught(run: Run) -> set[str]:
    """The attributes that have a topic. In a DAC_mmst run, none has."""
    return {topic.name for topic in run.topics if topic.kind == "attribute"}


def rediscovery(reference: Run, run: Run) -> Rediscovery:
    """The paper's Fig. 9: `reference` was trained with attributes that `run` was not given."""
    modalities = common_modalities(reference, run)
    named, latent = reference.topic_set.of_kind("attribute"), run.topic_set.of_kind(*KINDS[1:])
    values = np.nan_to_num(cosines(named, latent, modalities))
    threshold = match_threshold(reference.topic_set, modalities)

    def nearest(topics: list[Topic], scores: np.ndarray) -> tuple[Topic | None, float]:
        return (topics[scores.argmax()], float(scores.max())) if scores.any() else (None, 0.0)

    given = taught(run)
    withheld = [
        Match(topic, *nearest(latent.topics, scores))
        for topic, scores in zip(named.topics, values, strict=True)
        if topic.name not in given
    ]
    withheld.sort(key=lambda match: -match.similarity)
    novel = []
    for topic, scores in zip(latent.topics, values.T, strict=True):
        attribute, score = nearest(named.topics, scores)
        comparable = set(topic.modalities) & set(modalities)
        if topic.kind != "class" and comparable and score < threshold:
            novel.append(Match(attribute, topic, score))
    return Rediscovery(
        threshold,
        [match for match in withheld if match.similarity >= threshold],
        [match for match in withheld if match.similarity < threshold],
        sorted(novel, key=lambda match: match.similarity),
    )
