"""Training again from a run's topics with the labels as they are now, and what that changed."""

from dataclasses import dataclass, replace
from os import PathLike

import numpy as np
import pandas as pd

from semilatent.analysis.similarity import cosines
from semilatent.analysis.topics import Topic
from semilatent.models.estimator import Start
from semilatent.models.fitted import FittedJointly
from semilatent.models.modalities import TEXT
from semilatent.progress import Progress, silent
from semilatent.storage.collection import Collection
from semilatent.storage.run import Run, Settings
from semilatent.workflows.carrying import current_reviews, match_runs
from semilatent.workflows.comparing import common_modalities
from semilatent.workflows.ontology import chosen_attributes
from semilatent.workflows.reviewing import current_names
from semilatent.workflows.training import train
from semilatent.workflows.trials import Trials

UNMOVED_FROM = 0.9  # the cosine from which a topic is taken to be as it was


def retrain(run: Run | str | PathLike[str], progress: Progress = silent) -> Run:
    """A new run with the same settings, which goes on from this one's topics.

    Attributes follow their renames, merges and retirements, and those added since come in too. One
    that was promoted starts from the topic that it was promoted from.
    """
    run = Run.of(run)
    collection = Collection(run.collection.path)
    settings = _settings_now(run, collection)
    return train(collection, settings, progress, lambda *given: _start(run, collection, *given))


def _settings_now(run: Run, collection: Collection) -> Settings:
    settings, labels = run.summary.settings, collection.labels()
    trained = (collection.items["split"] == "train").to_numpy()
    with collection.ledger() as ledger:
        then = ledger.ontology_at(run.summary.label_position)
        names_then = collection.labels(run.summary.label_position).attribute_names
        existed = {ledger.ontology.name(then.find("attribute", name)) for name in names_then}
    has_examples = (labels.attributes[trained] >= 0.5).any(axis=0)
    promoted = {review.promoted for review in current_reviews(run).values()}
    wanted = set(current_names(run, "attribute").values())
    if not isinstance(settings.attributes, list):
        wanted |= set(chosen_attributes(labels, settings.attributes, trained))
    attributes = [
        name
        for name, is_ready in zip(labels.attribute_names, has_examples, strict=True)
        if name in wanted or (is_ready and (name in promoted or name not in existed))
    ]
    n_topics = settings.n_topics
    if isinstance(n_topics, int) and not isinstance(run.model, FittedJointly):
        n_classes = len(set(collection.column(settings.target)[trained]) - {None})
        n_topics += len(attributes) + n_classes - run.model.layout.free.start
    return replace(settings, attributes=attributes, modalities=run.modalities, n_topics=n_topics)


def _start(
    run: Run, collection: Collection, trials: Trials, trained: np.ndarray
) -> tuple[str, Start] | None:
    """None if the run's topics have seen an item that is now held out."""
    if not trained[: len(run.items)][run.items["trained"]].all():
        return None
    usable = {
        name: one
        for name, one in run.model.topics.items()
        if collection.modalities[name].codebook == run.summary.codebooks[name]
    }
    if isinstance(run.model, FittedJointly):
        return run.name, {name: one.word_topics.T for name, one in usable.items() if name != TEXT}
    attributes = chosen_attributes(trials.labels, trials.settings.attributes, trained)
    classes = sorted(set(trials.classes[trained]) - {None})
    sources = _sources(run)
    named = [sources.get(("attribute", name)) for name in attributes]
    named += [sources.get(("class", name)) for name in classes]
    start = {}
    for name, one in usable.items():
        rows = [-1 if topic is None else topic.rows.get(name, -1) for topic in named]
        free = range(run.model.layout.free.start, np.count_nonzero(one.prior))
        rows += [-1 if row in rows else row for row in free]  # a promoted row is free to start anew
        start[name] = np.where(np.array(rows)[:, None] < 0, np.nan, one.word_topics.T[rows])
    return run.name, start


def _sources(run: Run) -> dict[tuple[str, str | None], Topic]:
    """The topic that stands for each (kind, current name)."""
    reviews = current_reviews(run).items()
    sources: dict[tuple[str, str | None], Topic] = {
        ("attribute", one.promoted): run.topic(key) for key, one in reviews if one.promoted
    }
    for kind in ("attribute", "class"):
        now = current_names(run, kind)
        own = sorted((t for t in run.topics if t.kind == kind), key=lambda topic: topic.share)
        sources |= {(kind, now[topic.name]): topic for topic in own}
    return sources


@dataclass(frozen=True)
class Move:
    earlier: Topic
    later: Topic
    similarity: float


@dataclass(frozen=True)
class Changes:
    """What became of one run's metrics and topics in another."""

    metrics: pd.DataFrame  # before, after and change, for each metric that either has
    gained: list[Topic]  # of the later run
    lost: list[Topic]  # of the earlier run
    moved: list[Move]  # the same topic with other words, or of another kind; the furthest first
    kept: list[Move]


def changes(earlier: Run, later: Run) -> Changes:
    """Named topics are followed by name and promotion, and the others by what they hold."""
    values = np.nan_to_num(
        cosines(earlier.topic_set, later.topic_set, common_modalities(earlier, later))
    )
    places = {topic.id: place for place, topic in enumerate(earlier.topics)}
    sources, now = _sources(earlier), {k: current_names(later, k) for k in ("attribute", "class")}
    origins = {
        topic.id: source
        for topic in later.topics
        if topic.kind in now and (source := sources.get((topic.kind, now[topic.kind][topic.name])))
    }
    taken = {topic.id for topic in origins.values()}
    for new, (old, _) in match_runs(earlier, later).items():
        if new not in origins and old not in taken:
            origins[new] = earlier.topic(old)
    moves = [
        Move(origins[topic.id], topic, float(values[places[origins[topic.id].id], place]))
        for place, topic in enumerate(later.topics)
        if topic.id in origins
    ]
    moves.sort(key=lambda move: move.similarity)
    followed = {move.earlier.id for move in moves}
    metrics = pd.DataFrame({"before": earlier.metrics, "after": later.metrics}, dtype=float)
    return Changes(
        metrics.dropna(how="all").assign(change=lambda table: table["after"] - table["before"]),
        [topic for topic in later.topics if topic.id not in origins],
        [topic for topic in earlier.topics if topic.id not in followed],
        [move for move in moves if _has_moved(move)],
        [move for move in moves if not _has_moved(move)],
    )


def _has_moved(move: Move) -> bool:
    """A topic that shows in no modality, before or after, has no words to move."""
    shows = bool(move.earlier.modalities or move.later.modalities)
    return move.earlier.kind != move.later.kind or (shows and move.similarity < UNMOVED_FROM)
