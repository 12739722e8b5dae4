"""How far reviewers agree, and the disagreements that are left to settle."""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from semilatent.storage.collection import Collection
from semilatent.storage.label_ledger import NO_ROW, Ledger, Subject
from semilatent.storage.names import fold
from semilatent.storage.review_opinions import (
    Opinion,
    open_opinions,
    opinions,
    reviewed_cells,
    statements_on,
)
from semilatent.storage.review_topics import stored_topics, topic_of
from semilatent.workflows.reviewing import Reviewer, Saved

_LABELS = ("class", "attribute", "column")
_OF_TOPICS = ("verdict", "name", "merged_into", "hidden")


def krippendorff_alpha(units: Iterable[Sequence[Hashable]]) -> float | None:
    """Nominal α, from the values that each unit was given; None among them is a missing value.

    It is undefined, and None, unless the units with two values or more hold two distinct values.
    """
    totals: Counter[Hashable] = Counter()
    observed = 0.0
    for unit in units:
        counts = Counter(value for value in unit if value is not None)
        if (size := counts.total()) > 1:
            totals += counts
            observed += (size**2 - sum(count**2 for count in counts.values())) / (size - 1)
    n_values = totals.total()
    expected = n_values**2 - sum(count**2 for count in totals.values())
    return 1 - (n_values - 1) * observed / expected if expected else None


def agreement(collection: Collection) -> pd.DataFrame:
    """α for classes, each other target, attributes and topic verdicts, where two people overlap.

    Columns: field ("class", "column", "attribute" or "verdict"); name (of the column or attribute,
    and None for a whole field); alpha (NaN if undefined); units; unanimous (how many of those);
    reviewers. Each person's latest word counts. Files, settlements and "unknown" do not.
    """
    groups: dict[tuple[str, str | None], list[dict[str, Any]]] = defaultdict(list)
    with collection.ledger() as ledger:
        for (field, term), row in reviewed_cells(ledger, *_LABELS, "verdict"):
            said = statements_on(ledger, (field, term), row)
            own = [one for one in said if one.action in ("set", "confirm")]
            each = opinions(ledger, field, own) if len(own) > 1 else []
            unit = {one.who: one.value for one in each if one.value is not None}
            if len(unit) > 1 and field != "column":
                groups[field, None].append(unit)
            if len(unit) > 1 and field in ("attribute", "column"):
                groups[field, ledger.ontology.name(term)].append(unit)
    rows = [
        (*key, krippendorff_alpha(values), len(units), unanimous, len(set().union(*units)))
        for key, units in groups.items()
        for values in [[list(unit.values()) for unit in units]]
        for unanimous in [sum(len(set(some)) == 1 for some in values)]
    ]
    kinds = {"alpha": float, "units": int, "unanimous": int, "reviewers": int}
    return pd.DataFrame(rows, columns=["field", "name", *kinds], dtype=object).astype(kinds)


@dataclass(frozen=True)
class Disagreement:
    field: str  # "class", "attribute", "column", or a topic's "verdict", "name", ...
    item_id: str | None
    name: str | None  # Of the attribute or the column
    run: str | None  # With `topic_id`, for a topic
    topic_id: str | None
    opinions: list[Opinion]  # The oldest first

    @property
    def standing(self) -> Opinion:
        """The opinion that holds until this is settled: the latest review."""
        return next(one for one in reversed(self.opinions) if not one.from_file)


def _open(collection: Collection, ledger: Ledger, subject: Subject, row: int) -> list[Opinion]:
    """A file's opinion is left out where it is that of the latest review."""
    field, term = subject
    said = statements_on(ledger, subject, row)
    found = open_opinions(ledger, subject, row) if len(said) > 1 or field == "column" else []
    if field == "column":  # Metadata is outside the log, so each review holds the cell that it saw.
        cell, given = json.loads(said[-1].value)
        now = collection.metadata[ledger.ontology.names[term]].iat[row]
        if fold(now) not in (fold(cell), fold(given)):
            found.append(Opinion("", now, ledger.position, "", "import"))
    if len(found) > 1 and found[-1].from_file and found[-1].value == found[-2].value:
        found.pop()
    return found


def disagreements(collection: Collection) -> list[Disagreement]:
    """Those between people, and between a review and a file that changed later; oldest first."""
    found, ids = [], collection.items["id"]
    with collection.ledger() as ledger:
        topics = stored_topics(collection, ledger)
        for (field, term), row in reviewed_cells(ledger, *_LABELS, *_OF_TOPICS):
            said = _open(collection, ledger, (field, term), row)
            if len({one.value for one in said}) < 2:
                continue
            if row != NO_ROW:
                name = ledger.ontology.name(term)
                found.append(Disagreement(field, ids.iat[row], name, None, None, said))
            elif term in topics:
                found.append(Disagreement(field, None, None, *topic_of(topics[term]), said))
    return sorted(found, key=lambda one: one.opinions[-1].position)


def settle(reviewer: Reviewer, dispute: Disagreement, value: Any, seen: int | None = None) -> Saved:
    """Decide it, for one of the opinions or for another value. Every opinion stays in the log."""
    name, item_id = dispute.name or "class", dispute.item_id or ""
    if dispute.run and dispute.topic_id:
        aspect = {dispute.field: value}
        return reviewer.review_topic(
            dispute.run, dispute.topic_id, seen=seen, settle=True, **aspect
        )
    if dispute.field == "attribute":
        return reviewer.set_attribute(item_id, name, value, seen=seen, settle=True)
    return reviewer.set_class(item_id, value, target=name, seen=seen, settle=True)
