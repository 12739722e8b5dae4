"""What reviewers have said about the topics of each run."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from semilatent.errors import SemilatentError
from semilatent.storage.collection import Collection
from semilatent.storage.label_ledger import NO_ROW, Ledger, Statement
from semilatent.storage.review_opinions import opinions, plain
from semilatent.storage.run import RUNS, Run, runs_in

VERDICTS = ("meaningful", "mixed", "junk")
ASPECTS = ("verdict", "name", "note", "merged_into", "hidden", "promoted")


@dataclass(frozen=True)
class TopicReview:
    """The latest word on each aspect. `who`, `time` and `position` are those of the last of all."""

    verdict: str | None = None
    name: str | None = None
    note: str | None = None
    merged_into: str | None = None  # A topic of the same run, which is not itself merged
    hidden: bool = False
    promoted: str | None = None  # The attribute that it became, by its current name
    intruders_found: int = 0
    intruders_asked: int = 0
    who: str = ""
    time: str = ""
    position: int = 0
    verdicts: dict[str, str] = field(default_factory=dict)  # By reviewer
    notes: dict[str, str] = field(default_factory=dict)  # By reviewer


def topic_term(run: Run, topic_id: str) -> str:
    """A deleted run may leave its name to another, so the time of training is part of it."""
    return f"{run.name}/{run.summary.created}/{run.topic(topic_id).id}"


def topic_of(term_name: str) -> tuple[str, str]:
    """The run's name and the topic's id."""
    run_name, _, topic_id = term_name.rsplit("/", 2)
    return run_name, topic_id


def _review(ledger: Ledger, term: int) -> dict[str, Any]:
    said: dict[str, list[Statement]] = {
        aspect: statements
        for aspect in (*ASPECTS, "intruder")
        if (statements := ledger.statements.get((aspect, term), {}).get(NO_ROW))
    }
    if not said:
        return {}
    last = max((some[-1].batch for some in said.values()), key=lambda batch: batch.position)
    answers = [one.value for one in said.pop("intruder", [])]
    found = {
        aspect: plain(ledger.ontology, aspect, some[-1].value) for aspect, some in said.items()
    }
    for aspect in ("verdict", "note"):
        each = opinions(ledger, aspect, said.get(aspect, []))
        found[f"{aspect}s"] = {one.who: one.value for one in each if one.value}
    found |= {"intruders_found": sum(answers), "intruders_asked": len(answers)}
    return found | {"who": last.who, "time": last.time, "position": last.position}


def reviews_in(ledger: Ledger, run: Run) -> dict[str, TopicReview]:
    terms = {one.id: ledger.ontology.find("topic", topic_term(run, one.id)) for one in run.topics}
    found = {topic: review for topic, term in terms.items() if (review := _review(ledger, term))}
    merges = {topic: review.get("merged_into") for topic, review in found.items()}
    for topic, review in found.items():
        chain = [topic]
        while (into := merges.get(chain[-1])) and into not in chain:
            chain.append(into)
        end = min(chain[chain.index(into) :]) if into else chain[-1]  # An undo can leave a ring.
        review["merged_into"] = None if end == topic else end
    return {topic: TopicReview(**review) for topic, review in found.items()}


def open_run(collection: Collection, run: Run | str) -> Run:
    return run if isinstance(run, Run) else Run(collection.path / RUNS / run)


def topic_reviews(collection: Collection, run_name: Run | str) -> dict[str, TopicReview]:
    """By topic id, for the topics of one run that anyone has reviewed."""
    run = open_run(collection, run_name)
    with collection.ledger() as ledger:
        return reviews_in(ledger, run)


def stored_topics(collection: Collection, ledger: Ledger) -> dict[int, str]:
    """The terms of the reviewed topics whose runs are still there, the newest run's first."""
    terms, found = ledger.ontology.live("topic"), dict[int, str]()
    names = {topic_of(term.name)[0] for term in terms}
    for path in runs_in(collection):
        if path.name in names:
            with suppress(SemilatentError):  # A damaged run hides no other's reviews.
                run = Run(path)
                own = {topic_term(run, topic.id) for topic in run.topics}
                found |= {term.number: term.name for term in terms if term.name in own}
    return found


def reviewed_runs(collection: Collection) -> list[str]:
    """The names of the runs that have reviews, the newest first."""
    with collection.ledger() as ledger:
        topics = stored_topics(collection, ledger).items()
        names = [topic_of(name)[0] for term, name in topics if _review(ledger, term)]
    return list(dict.fromkeys(names))
