"""A run as reviewers have left it: today's names, merges and hiding, and the decisions since."""

from collections.abc import Hashable
from dataclasses import replace
from functools import lru_cache

from semilatent.analysis.reasons import explain
from semilatent.analysis.topics import Topic
from semilatent.storage.run import Run
from semilatent.workflows.carrying import CurrentReview, current_reviews, renamed, topic_names
from semilatent.workflows.comparing import Similarity
from semilatent.workflows.run_context import is_discovered

_TAUGHT = ("class", "attribute", "column", "promoted")  # The fields that training reads


class Reviewed:
    def __init__(self, run: Run) -> None:
        self.run, self.reviews = run, current_reviews(run)
        for topic in run.topics:  # An attribute or class outlives what was said of its forerunner.
            if not is_discovered(topic) and "hidden" in self.review(topic).carried:
                self.reviews[topic.id] = replace(self.review(topic), hidden=False)
        self.names = topic_names(run, self.reviews)  # By topic id
        self.classes, self.attributes = renamed(run, "class"), renamed(run, "attribute")

    def review(self, topic: Topic) -> CurrentReview:
        return self.reviews.get(topic.id) or CurrentReview()

    def named(self, topic: Topic) -> Topic:
        """A copy under today's name, to be shown. Workflows take the run's own."""
        return replace(topic, name=self.names[topic.id])

    def is_shown(self, topic: Topic) -> bool:
        review = self.review(topic)
        return not (review.hidden or review.merged_into)

    def merged(self, topic: Topic) -> list[Topic]:
        """The topics that were merged into this one."""
        reviews = self.reviews.items()
        return [self.run.topic(key) for key, one in reviews if one.merged_into == topic.id]

    def judged_as(self, row: int) -> str | None:
        """The class under which an item's surprise is judged, which need not be its label."""
        classes = self.run.summary.classes
        return self.classes[classes[self.run.findings.estimated[row]]] if classes else None

    def reasons(self, row: int) -> list[tuple[Topic, str]]:
        """`Run.reasons` without hidden topics. A merged one speaks under its new name."""
        found: dict[str, Topic] = {}
        for topic, has in self.run.marked(self.run.findings.reasons[row]):
            whole = self.run.topic(self.review(topic).merged_into or topic.id)
            if self.is_shown(whole):
                found.setdefault(explain(self.named(whole), has, self.judged_as(row)), topic)
        return [(topic, phrase) for phrase, topic in found.items()]


def reviewed(run: Run) -> Reviewed:
    """Shared by all reviewers, until a decision is about more than an item's labels."""
    return _at_revision(run, run.collection.revision)


@lru_cache(8)
def _at_revision(run: Run, revision: Hashable) -> Reviewed:
    with run.collection.ledger() as ledger:
        wider = (
            batch
            for batch, entries in reversed(ledger.batches)
            if batch.kind != "review" or not all(len(entry.subjects) for entry in entries)
        )
        last = next(wider, None)
    return _since(run, last)


@lru_cache(8)
def _since(run: Run, batch: Hashable) -> Reviewed:
    return Reviewed(run)


def as_shown(matrix: Similarity, of_rows: Run, of_columns: Run) -> Similarity:
    """Without the topics that are hidden or merged."""
    rows, columns = (
        [place for place, topic in enumerate(topics) if now.is_shown(topic)]
        for topics, now in (
            (matrix.rows, reviewed(of_rows)),
            (matrix.columns, reviewed(of_columns)),
        )
    )
    topics = [matrix.rows[row] for row in rows], [matrix.columns[column] for column in columns]
    return Similarity(*topics, matrix.values[rows][:, columns])


def n_waiting(run: Run) -> int:
    """Decisions on labels and the ontology that a retraining would take in, or take back."""
    trained_at = run.summary.label_position
    with run.collection.ledger() as ledger:
        later = [batch for batch, _ in ledger.batches[trained_at:]]
        made = [b.position for b in later if b.kind == "review" and b.position not in ledger.undone]
        undone = [b.undoes for b in later if b.undoes and b.undoes <= trained_at]
        return sum(
            any(entry.field in _TAUGHT for entry in ledger.batches[position - 1][1])
            for position in made + undone
        )
