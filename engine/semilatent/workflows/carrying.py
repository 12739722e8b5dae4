"""Topics followed from run to run, and the reviews that go with them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from semilatent.analysis.lineage import clear_matches, item_correlations
from semilatent.analysis.similarity import cosines
from semilatent.analysis.topics import Topic
from semilatent.storage.label_ledger import NO_ROW
from semilatent.storage.review_topics import topic_term
from semilatent.storage.run import Run, runs_in
from semilatent.workflows.comparing import common_modalities
from semilatent.workflows.reviewing import TopicReview, current_names, reviewed_runs, topic_reviews
from semilatent.workflows.run_context import NAMED_KINDS, Arrays, cached

MOST_ITEMS = 20_000
_CARRIED = ("name", "verdict", "note", "hidden", "promoted")
WEAKEST_CHAIN = 0.7  # the product of similarities, under which a topic has drifted too far

Matches = dict[str, tuple[str, float]]


@dataclass(frozen=True)
class CurrentReview(TopicReview):
    """A topic's own review, with what it lacks filled in from an earlier run."""

    carried: tuple[str, ...] = ()  # which of name, verdict, note, hidden and promoted were
    from_run: str | None = None  # where the newest of those was given, and to which topic
    from_topic: str | None = None
    similarity: float | None = None


def match_runs(earlier: Run, later: Run) -> Matches:
    """{later topic id: (earlier topic id, similarity)}, one to one, for clear matches only.

    Topics of any kind are matched by what they hold, never by name.
    """
    modalities = common_modalities(earlier, later)

    def match() -> Arrays:
        theirs = pd.Index(earlier.items["id"]).get_indexer(later.items["id"])
        ours = np.flatnonzero(theirs >= 0)
        ours = ours[:: len(ours) // MOST_ITEMS + 1]
        weights = earlier.findings.weights[theirs[ours]], later.findings.weights[ours]
        by_words = cosines(earlier.topic_set, later.topic_set, modalities)
        return {"pairs": np.array(clear_matches(by_words, item_correlations(*weights)))}

    pairs = cached(later, f"matches-{earlier.cache.name}", match)["pairs"].tolist()
    return {
        later.topics[int(new)].id: (earlier.topics[int(old)].id, similarity)
        for old, new, similarity in pairs
    }


def current_reviews(run: Run) -> dict[str, CurrentReview]:
    """By topic id: the run's own reviews, and what is carried over from earlier runs.

    The newest word on each aspect stands, even if it cleared the aspect. Merges, intruder checks
    and each reviewer's separate opinion belong to the run in which they were given.
    """
    own = topic_reviews(run.collection, run)
    found = {topic: CurrentReview(**vars(review)) for topic, review in own.items()}
    said = _aspects_given(run)
    for source, matches in _ancestry(run):
        reviews, given = topic_reviews(run.collection, source), _aspects_given(source)
        for topic, (old, similarity) in matches.items():
            fresh = [aspect for aspect in given[old] if aspect not in said[topic]]
            said[topic] += fresh
            values = {name: getattr(reviews.get(old), name, None) for name in fresh}
            if values := {name: value for name, value in values.items() if value}:
                one = found.get(topic) or CurrentReview(
                    who=reviews[old].who, time=reviews[old].time
                )
                if not one.carried:
                    one = replace(one, from_run=source.name, from_topic=old, similarity=similarity)
                found[topic] = replace(one, carried=(*one.carried, *values), **values)
    return found


def _aspects_given(run: Run) -> dict[str, list[str]]:
    """By topic id, those that anyone has set or cleared in this run."""
    with run.collection.ledger() as ledger:
        terms = {t.id: ledger.ontology.find("topic", topic_term(run, t.id)) for t in run.topics}
        return {
            topic: [one for one in _CARRIED if ledger.statements.get((one, term), {}).get(NO_ROW)]
            for topic, term in terms.items()
        }


def _ancestry(run: Run) -> list[tuple[Run, Matches]]:
    """Each earlier run that has reviews, the newest first, with this run's matches in it."""
    reviewed = set(reviewed_runs(run.collection))
    paths = runs_in(run.collection)
    paths = paths[paths.index(run.path) + 1 :] if run.path in paths else []
    while paths and paths[-1].name not in reviewed:
        paths.pop()
    found: list[tuple[Run, Matches]] = []
    previous, chain = run, {topic.id: (topic.id, 1.0) for topic in run.topics}
    for path in paths:
        earlier = Run(path)
        earlier.collection = run.collection  # Only its log and cache are used.
        step = match_runs(earlier, previous) if chain else {}
        chain = {
            topic: (step[via][0], so_far * step[via][1])
            for topic, (via, so_far) in chain.items()
            if via in step and so_far * step[via][1] >= WEAKEST_CHAIN
        }
        if path.name in reviewed:
            direct = match_runs(earlier, run)
            taken = {old for old, _ in direct.values()}
            chain = {topic: one for topic, one in chain.items() if one[0] not in taken} | direct
            found.append((earlier, chain))
        previous = earlier
    return found


def renamed(run: Run, field: str) -> dict[str, str]:
    """Each of a run's class or attribute names as it is now. A retired one stays as it was."""
    return {old: new or old for old, new in current_names(run, field).items()}


def topic_names(run: Run, reviews: dict[str, CurrentReview] | None = None) -> dict[str, str]:
    """By topic id, what to call each topic now: a reviewer's name, or else the run's.

    An attribute or class keeps its own name against one that was carried over.
    """
    reviews = current_reviews(run) if reviews is None else reviews
    now = {field: renamed(run, field) for field in NAMED_KINDS}

    def name(topic: Topic, review: CurrentReview) -> str:
        if topic.kind not in now:
            return review.name or review.promoted or topic.name
        return ("name" not in review.carried and review.name) or now[topic.kind][topic.name]

    return {topic.id: name(topic, reviews.get(topic.id, CurrentReview())) for topic in run.topics}
