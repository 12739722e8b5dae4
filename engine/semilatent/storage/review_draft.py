"""One decision as it is being written: its checks, its entries and the conflicts that it meets."""

from dataclasses import dataclass
from typing import Any

from semilatent.errors import SemilatentError
from semilatent.storage import limits
from semilatent.storage.collection import Collection
from semilatent.storage.label_ledger import NO_ROW, Ledger
from semilatent.storage.label_log import Batch, Entry, Term
from semilatent.storage.label_terms import EDITS
from semilatent.storage.names import tidy
from semilatent.storage.review_opinions import open_opinions, plain

MOST_NAME, MOST_NOTE = 200, 10_000  # Characters


@dataclass(frozen=True)
class Conflict:
    """Another reviewer's word, which differs from the one just saved. Both are kept."""

    item_id: str | None  # None for a topic
    field: str  # "class", "attribute", "column", or an aspect of a topic such as "verdict"
    who: str
    value: Any
    time: str
    position: int
    unseen: bool  # It came after the position that the reviewer was looking at


class Saved(int):
    """A decision's position in the log, once it is on the disk, with the conflicts that it met."""

    conflicts: tuple[Conflict, ...] = ()


def checked_text(text: str, what: str, most: int) -> str:
    if len(text) > most:
        raise SemilatentError(f"{what} may have up to {most:,} characters.")
    return text.encode(errors="replace").decode()


def checked_name(name: str, what: str = "A name") -> str:
    if not tidy(name):
        raise SemilatentError(f"{what} cannot be blank.")
    return checked_text(tidy(name), what, MOST_NAME)


class Draft:
    def __init__(self, collection: Collection, ledger: Ledger, batch: Batch) -> None:
        self.collection, self.ledger, self.batch = collection, ledger, batch
        self.ontology = ledger.ontology
        self.terms: list[Term] = []
        self.entries: list[Entry] = []
        self.conflicts: list[Conflict] = []

    def term(self, field: str, name: str) -> int:
        """The number of a topic or a column, which is brought in when first mentioned."""
        if number := self.ontology.find(field, name):
            return number
        self.terms.append(Term(self.ontology.next_number + len(self.terms), field, name))
        return self.terms[-1].number

    def add(self, field: str, name: str) -> int:
        name = checked_name(name)
        self.ontology.check_free(field, name)
        if field == "attribute":
            count = len(self.ontology.live(field)) + 1
            limits.check("attributes", count, limits.ATTRIBUTES)
            limits.check("items × attributes", count * self.ledger.n_items, limits.ATTRIBUTE_VALUES)
        number = self.term(field, name)
        self.entries.append(Entry("add", field, (), [number], None))
        return number

    def say(self, action: str, field: str, term: int, rows: list[int], value: Any) -> None:
        """State a stored value. A no to a merged attribute is a no to each of its members."""
        if field == "class":
            self.entries.append(Entry(action, field, rows, [value] if value else []))
        else:
            terms = self.ontology.members[term] if field == "attribute" and value != 1 else [term]
            self.entries.append(Entry(action, field, rows, terms, value))
        if action != "settle" and field not in ("intruder", "note", "promoted"):
            for row in rows or [NO_ROW]:
                self._meet(field, term, row, plain(self.ontology, field, value))

    def _meet(self, field: str, term: int, row: int, value: Any) -> None:
        for other in open_opinions(self.ledger, (field, term), row):
            if not other.from_file and other.who != self.batch.who and other.value != value:
                item_id = None if row == NO_ROW else self.collection.items["id"].iat[row]
                unseen = self.batch.seen is not None and other.position > self.batch.seen
                said = other.who, other.value, other.time, other.position
                self.conflicts.append(Conflict(item_id, field, *said, unseen))

    def may_have_changed(self, row: int, since: int) -> bool:
        """Whether an item's labels may differ from those at a position, which is slow to replay."""
        return any(
            batch.kind != "review" or any(e.action in EDITS or row in e.subjects for e in entries)
            for batch, entries in self.ledger.batches[since:]
        )

    def undo(self, position: int | None) -> None:
        """Anyone may undo a change to the ontology. Other decisions are their maker's to undo."""
        ledger, who = self.ledger, self.batch.who
        live = (b for b, _ in reversed(ledger.batches) if b.position not in ledger.undone)
        if position is None:
            position = next((b.position for b in live if (b.kind, b.who) == ("review", who)), None)
            if position is None:
                raise SemilatentError(f"{who} has nothing to undo.")
        if not 1 <= position <= ledger.position or ledger.batches[position - 1][0].kind != "review":
            raise SemilatentError(f"There is no decision at position {position}.")
        if position in ledger.undone:
            raise SemilatentError(f"The decision at position {position} is undone already.")
        batch, entries = ledger.batches[position - 1]
        if batch.who != who and any(entry.action not in EDITS for entry in entries):
            raise SemilatentError(f"That decision is {batch.who}'s: give your own instead.")
        for entry in entries:
            if entry.action == "add":
                self._check_unused(int(entry.terms[0]), position)
        self.batch = self.batch._replace(kind="undo", undoes=int(position))

    def _check_unused(self, term: int, position: int) -> None:
        for batch, entries in self.ledger.batches[position:]:
            if batch.position not in self.ledger.undone and any(_uses(e, term) for e in entries):
                raise SemilatentError(
                    f"{self.ontology.names[term]!r} has been used since, by {batch.who}. "
                    "Undo that first, or retire it."
                )


def _uses(entry: Entry, term: int) -> bool:
    if entry.field == "promoted":
        return entry.value == term
    return term in entry.terms or (entry.field == "class_attribute" and term in entry.subjects)
