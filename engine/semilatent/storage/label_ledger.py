"""The log replayed: what files say, and apart from that, what each reviewer says."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from semilatent.storage.label_log import Batch, Entry, LabelLog, Term, read_log, write_log
from semilatent.storage.label_terms import EDITS, Ontology

UNKNOWN = -1
UNSAID = -2  # No reviewer has spoken
STATEMENTS = ("set", "confirm", "settle")
NO_ROW = -1
_MOST_KEPT = 4

Subject = tuple[str, int]  # A field and a term; the term is 0 for "class"


class Statement(NamedTuple):
    batch: Batch
    action: str  # One of STATEMENTS, or "import" for a file that spoke after a review
    value: Any  # For a class its term, or 0; for an attribute 1, 0 or UNKNOWN


def standing(statements: list[Statement], suggested: bool = True) -> Statement | None:
    """The latest review. Without `suggested`, those that a model prompted are passed over, and
    so are those that only repeat one."""
    found, prompted = None, None
    for one in statements:
        if one.action == "import":
            continue
        if not suggested and (one.batch.suggested_by or (prompted and prompted.value == one.value)):
            prompted = one
        else:
            found, prompted = one, None
    return found


class Ledger:
    """It is kept by term as first named, so that merges and retirements can be undone.

    Rows that were added after the collection was opened are passed over.
    """

    def __init__(self, n_items: int) -> None:
        self.n_items = n_items
        self.last: Batch | None = None
        self.classes = np.zeros(n_items, np.intp)  # As files give them: terms, and 0 for unknown
        self.attributes: dict[int, np.ndarray] = {}  # As files give them: (n_items,) int8
        self.by_class: dict[int, dict[int, int]] = defaultdict(dict)  # attribute: class: value
        self.listed: set[int] = set()  # Attributes that an `attributes` list has asked about
        self.statements: dict[Subject, dict[int, list[Statement]]] = defaultdict(dict)  # By row
        self.reviewed: dict[Subject, np.ndarray] = {}  # The standing reviews, or UNSAID
        self.batches: list[tuple[Batch, list[Entry]]] = []  # All, in order
        self.undone: dict[int, Batch] = {}  # By position, the batch that undid each
        self.terms: list[tuple[int, Term]] = []  # With the position that brought each in
        self.edits: list[tuple[int, Entry]] = []
        self.kept: dict[str, Any] = {}  # Room for readers that also catch up step by step
        self._ontology: Ontology | None = None

    @property
    def position(self) -> int:
        return self.last.position if self.last else 0

    @property
    def ontology(self) -> Ontology:
        if self._ontology is None:
            self._ontology = self.ontology_at(self.position)
        return self._ontology

    def ontology_at(self, position: int) -> Ontology:
        def live(at: int) -> bool:
            return at <= position and not (
                at in self.undone and self.undone[at].position <= position
            )

        # A topic or column stays known when the review that first named it is undone.
        terms = [term for at, term in self.terms if live(at) or term.field in ("topic", "column")]
        edits = [edit for at, edit in self.edits if live(at)]
        return Ontology(terms, edits, self.terms[-1][1].number + 1 if self.terms else 1)

    def catch_up(self, log: LabelLog, position: int | None = None) -> "Ledger":
        last = log.position() if position is None else position
        if last > self.position:
            for batch, terms, entries in log.read(self.position, last):
                self.apply(batch, terms, entries)
        return self

    def apply(self, batch: Batch, terms: list[Term], entries: list[Entry]) -> None:
        self.last = batch
        self.batches.append((batch, entries))
        if terms:
            self.terms += [(batch.position, term) for term in terms]
            self._ontology = None
        if batch.undoes:
            self._undo(batch.undoes, batch)
        for entry in entries:
            if batch.kind == "import":
                self._import(batch, entry)
            elif entry.action in EDITS:
                self.edits.append((batch.position, entry))
                self._ontology = None
            elif entry.action in STATEMENTS:
                self._review(batch, entry)

    def _import(self, batch: Batch, entry: Entry) -> None:
        rows, terms = np.asarray(entry.subjects, np.intp), list(map(int, entry.terms))
        if entry.field == "class_attribute":
            for term in terms:
                self.by_class[term].update(dict.fromkeys(rows.tolist(), entry.value))
            return
        rows = rows[rows < self.n_items]
        if entry.field == "class":
            self.classes[rows] = terms[0]
        else:
            for term in terms:
                if term not in self.attributes:
                    self.attributes[term] = np.full(self.n_items, UNKNOWN, np.int8)
                self.attributes[term][rows] = entry.value
            self.listed.update(terms if entry.action == "ask" else ())
        subjects, value = about(entry)
        for subject in subjects:
            if subject in self.reviewed:
                for row in rows[self.reviewed[subject][rows] != UNSAID].tolist():
                    self.statements[subject][row].append(Statement(batch, "import", value))

    def _cells(self, entry: Entry, subjects: list[Subject]) -> list[tuple[Subject, int]]:
        rows = entry.subjects if len(entry.subjects) else [NO_ROW]
        return [(one, int(row)) for one in subjects for row in rows if row < self.n_items]

    def _review(self, batch: Batch, entry: Entry) -> None:
        subjects, value = about(entry)
        statement = Statement(batch, entry.action, value)
        for subject, row in self._cells(entry, subjects):
            self.statements[subject].setdefault(row, []).append(statement)
            self._stand(subject, row, value)

    def _stand(self, subject: Subject, row: int, value: Any) -> None:
        if subject[0] in ("class", "attribute"):
            if subject not in self.reviewed:
                kind = np.intp if subject[0] == "class" else np.int8
                self.reviewed[subject] = np.full(self.n_items, UNSAID, kind)
            self.reviewed[subject][row] = value

    def _undo(self, position: int, by: Batch) -> None:
        self.undone[position] = by
        for entry in self.batches[position - 1][1]:
            if entry.action in EDITS:
                self._ontology = None
            elif entry.action in STATEMENTS:
                for subject, row in self._cells(entry, about(entry)[0]):
                    said = self.statements[subject].pop(row, [])
                    rest = [one for one in said if one.batch.position != position]
                    while rest and rest[0].action == "import":
                        del rest[0]
                    if latest := standing(rest):
                        self.statements[subject][row] = rest
                    self._stand(subject, row, latest.value if latest else UNSAID)

    def reviews(self, subject: Subject, suggested: bool = True) -> np.ndarray | None:
        """(n_items,) the standing reviews of the class or of an attribute, if it has any."""
        if suggested or subject not in self.reviewed:
            return self.reviewed.get(subject)
        values = np.full_like(self.reviewed[subject], UNSAID)
        for row, statements in self.statements[subject].items():
            if latest := standing(statements, suggested=False):
                values[row] = latest.value
        return values


def about(entry: Entry) -> tuple[list[Subject], Any]:
    """What an entry speaks of, and the value that it gives."""
    if entry.field == "class":
        return [("class", 0)], int(entry.terms[0]) if len(entry.terms) else 0
    return [(entry.field, int(term)) for term in entry.terms], entry.value


_ledgers: OrderedDict[tuple[Path, int], Ledger] = OrderedDict()
_lock = threading.RLock()


@contextmanager
def _kept(log: LabelLog, collection: Path, n_items: int) -> Iterator[Ledger]:
    """This process's ledger, caught up. A log that was replaced by another is read anew."""
    with _lock:
        ledger = _ledgers.pop((collection, n_items), None)
        if ledger is None or log.batch(ledger.position) != ledger.last:
            ledger = Ledger(n_items)
        _ledgers[collection, n_items] = ledger.catch_up(log)
        if len(_ledgers) > _MOST_KEPT:
            _ledgers.popitem(last=False)
        yield ledger


@contextmanager
def read_ledger(collection: Path, n_items: int) -> Iterator[Ledger]:
    """The current ledger. It is shared between threads, so nothing may keep it past the block."""
    with _lock, read_log(collection) as log, _kept(log, collection, n_items) as ledger:
        yield ledger


@contextmanager
def write_ledger(collection: Path, n_items: int) -> Iterator[tuple[LabelLog, Ledger]]:
    """The log, open for writing, and the ledger as it is before anything is appended."""
    with read_ledger(collection, n_items):
        pass  # A long first replay should not keep other writers waiting.
    with write_log(collection) as log, _kept(log, collection, n_items) as ledger:
        yield log, ledger
