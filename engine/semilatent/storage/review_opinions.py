"""Each person's latest word on one label, and whether those words are in dispute."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from semilatent.storage.label_ledger import UNKNOWN, Ledger, Statement, Subject
from semilatent.storage.label_terms import Ontology

TRUTH = {1: True, 0: False, UNKNOWN: None}


@dataclass(frozen=True)
class Opinion:
    who: str  # A reviewer, or the file's address
    value: Any  # A name, a verdict, True or False; None for "unknown"
    position: int
    time: str
    action: str  # "set", "confirm", "settle", or "import" for a file

    @property
    def from_file(self) -> bool:
        return self.action == "import"


def plain(ontology: Ontology, field: str, value: Any) -> Any:
    """A stored value as people know it now."""
    if field in ("class", "promoted"):
        return ontology.name(value)
    if field == "column":
        return json.loads(value)[0] or None
    return TRUTH[value] if field in ("attribute", "hidden") else value


def _members(ledger: Ledger, subject: Subject) -> list[Subject]:
    field, term = subject
    return [(field, member) for member in ledger.ontology.members.get(term, [term])]


def statements_on(ledger: Ledger, subject: Subject, row: int) -> list[Statement]:
    """In order. On a merged attribute, each speaker's yes to any member counts as a yes."""
    members = _members(ledger, subject)
    said = [(m, one) for m in members for one in ledger.statements.get(m, {}).get(row, [])]
    if len(members) == 1:
        return [one for _, one in said]
    latest: dict[tuple[str, str], dict[Subject, int]] = {}
    merged = []
    for member, one in sorted(said, key=lambda pair: pair[1].batch.position):
        values = latest.setdefault((one.batch.kind, one.batch.who), {})
        values[member] = one.value
        merged.append(one._replace(value=max(values.values())))
    return merged


def opinions(ledger: Ledger, field: str, statements: list[Statement]) -> list[Opinion]:
    """Each speaker's latest, in order. Files count as one speaker, until a review answers them."""
    latest: dict[str | None, Opinion] = {}
    for batch, action, value in statements:
        speaker = None if action == "import" else batch.who
        latest.pop(None, None)
        latest.pop(speaker, None)
        value = plain(ledger.ontology, field, value)
        who = batch.source if speaker is None else speaker
        latest[speaker] = Opinion(who, value, batch.position, batch.time, action)
    return list(latest.values())


def open_opinions(ledger: Ledger, subject: Subject, row: int) -> list[Opinion]:
    """The opinions from the last settlement onwards."""
    said = statements_on(ledger, subject, row)
    start = max((place for place, one in enumerate(said) if one.action == "settle"), default=0)
    return opinions(ledger, subject[0], said[start:])


def reviewed_cells(ledger: Ledger, *fields: str) -> Iterator[tuple[Subject, int]]:
    """Every live label of these fields on which a reviewer has spoken."""
    current = ledger.ontology.current
    found: dict[Subject, set[int]] = {}
    for (field, term), rows in ledger.statements.items():
        if field in fields and (field == "class" or current.get(term)):
            found.setdefault((field, current[term]), set()).update(rows)
    return ((subject, row) for subject in sorted(found) for row in sorted(found[subject]))
