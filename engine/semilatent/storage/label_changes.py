"""Logging a source's labels: only those that the log does not hold already."""

import getpass
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from semilatent.storage import limits
from semilatent.storage.label_ledger import UNKNOWN, Ledger, Subject, standing
from semilatent.storage.label_log import Batch, Entry, Term
from semilatent.storage.labels import LabelState
from semilatent.storage.names import fold, usual_spellings
from semilatent.storage.sources.source import GivenLabels


def user_name() -> str:
    with suppress(KeyError, OSError):  # A container's user may have no name.
        return getpass.getuser()
    return ""


class Changes:
    """The terms and entries that a source adds. They are applied to `ledger` as they are found.

    A label is news if it differs both from what files said before and from the current label. So
    neither an unchanged file nor an export disturbs a review. A blank says nothing.
    """

    def __init__(self, ledger: Ledger, given: GivenLabels, rows: np.ndarray, source: str) -> None:
        """`rows` holds each source item's row in the collection, or -1 if it was skipped."""
        self.batch = Batch("import", user_name(), source, position=ledger.position + 1)
        self.terms: list[Term] = []
        self.entries: list[Entry] = []
        # What the source says of each item that it keeps, news or not, by live subject
        self.said: dict[Subject, np.ndarray] = {}
        self._ledger, self._given, self._kept = ledger, given, rows >= 0
        self._rows = rows[self._kept]
        class_names = [*filter(None, given.classes[self._kept]), *given.described_classes]
        self._classes = self._number("class", class_names)
        self._attributes = self._number("attribute", given.attribute_names)
        ledger.apply(self.batch, self.terms, [])
        n_attributes = sum(term.field == "attribute" for term in ledger.ontology.terms.values())
        limits.check("attributes", n_attributes, limits.ATTRIBUTES)
        limits.check("items × attributes", n_attributes * ledger.n_items, limits.ATTRIBUTE_VALUES)
        self._item_classes()
        self._class_attributes()
        self._item_attributes()

    def _number(self, field: str, names: Iterable[str]) -> dict[str, int]:
        """The term for each spelling. New names get new terms, in the order given."""
        names, ontology = list(names), self._ledger.ontology
        usual = usual_spellings(names)
        known = {fold(name): ontology.find(field, name) for name in usual}
        for name in dict.fromkeys(names):
            if not known[fold(name)]:
                known[fold(name)] = ontology.next_number + len(self.terms)
                self.terms.append(Term(known[fold(name)], field, usual[name]))
        return {name: known[fold(name)] for name in usual}

    def _add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._ledger.apply(self.batch, [], [entry])

    def _set(self, field: str, attribute: int, subjects: np.ndarray, values: np.ndarray) -> None:
        for value in (0, 1):
            if len(chosen := subjects[values == value]):
                self._add(Entry("set", field, chosen, [attribute], value))

    def _contested(self, field: str, term: int) -> np.ndarray:
        """Where a file's last word is against a review. That it now agrees is news too."""
        said = self._ledger.statements.get((field, term), {})
        rows = [row for row, some in said.items() if some[-1] is not standing(some)]
        return np.isin(self._rows, rows)

    def _item_classes(self) -> None:
        names, rows = self._given.classes[self._kept], self._rows
        terms = np.array([self._classes.get(name, 0) for name in names], np.intp)
        now, self.said["class", 0] = LabelState(self._ledger), terms
        same = (now.index[terms] == now.classes[rows]) & (now.classes[rows] != UNKNOWN)
        changed = (terms > 0) & (terms != self._ledger.classes[rows])
        changed &= ~same | self._contested("class", 0)
        for term, chosen in pd.Series(rows[changed]).groupby(terms[changed]):
            self._add(Entry("set", "class", chosen.to_numpy(), [term]))

    def _class_attributes(self) -> None:
        given, now = self._given.by_class, LabelState(self._ledger)
        classes = np.array([self._classes[name] for name in self._given.described_classes], int)
        alone = self._alone(self._attributes[name] for name in given.names)
        for name, values in zip(given.names, given.values, strict=True):
            term = self._attributes[name]
            before = self._ledger.by_class.get(term, {})
            changed = values != [before.get(one, UNKNOWN) for one in classes.tolist()]
            if term in alone:
                changed &= values != now.by_class[now.index[term], now.index[classes]]
            self._set("class_attribute", term, classes[changed], values[changed])

    def _alone(self, terms: Iterable[int]) -> set[int]:
        """The live attributes for which the source has one name, and not several merged ones."""
        current = pd.Series({term: self._ledger.ontology.current[term] for term in terms})
        return set(current.index[(current > 0) & ~current.duplicated(keep=False)])

    def _wanted(self, asked: set[int]) -> dict[int, np.ndarray]:
        given = self._given
        blank = np.full(len(self._rows), UNKNOWN, np.int8)
        wanted = dict.fromkeys(sorted(asked), np.where(given.complete[self._kept], 0, blank))
        for part in (given.lists, given.columns):
            for name, values in zip(part.names, part.values[:, self._kept], strict=True):
                term = self._attributes[name]
                wanted[term] = np.where(values == UNKNOWN, wanted.get(term, blank), values)
        return wanted

    def _from_files(self, term: int, files: LabelState) -> np.ndarray:
        """What files say of the source's items, one by one or through their classes."""
        own = self._ledger.attributes.get(term)
        values = np.full(len(self._rows), UNKNOWN, np.int8) if own is None else own[self._rows]
        if term not in self._ledger.by_class or files.index[term] == UNKNOWN:
            return values
        of_class = files.by_class[files.index[term], files.classes[self._rows]]
        return np.where(values == UNKNOWN, of_class, values)

    def _item_attributes(self) -> None:
        """A complete list is asked about its own table's names and those of earlier lists, but
        never about an attribute that a reviewer added."""
        ledger, rows, complete = self._ledger, self._rows, self._given.complete[self._kept]
        named = {self._attributes[name] for name in self._given.lists.names}
        asked = (ledger.listed | named) - ledger.ontology.added
        files, fresh = LabelState(ledger, reviews=False), complete.copy()
        for term in asked:
            fresh &= self._from_files(term, files) == UNKNOWN
        if complete.any() and asked and (fresh.any() or asked != ledger.listed):
            self._add(Entry("ask", "attribute", rows[fresh], sorted(asked), 0))
        wanted, now = self._wanted(asked if complete.any() else set()), LabelState(ledger)
        alone = self._alone(wanted)
        for term, values in wanted.items():
            subject = "attribute", ledger.ontology.current[term]
            self.said[subject] = np.maximum(values, self.said.get(subject, UNKNOWN))
            changed = values != self._from_files(term, files)
            if term in alone and changed.any():
                differs = values != now.values[now.index[term], rows]
                changed &= differs | self._contested("attribute", term)
            self._set("attribute", term, rows[changed], values[changed])
