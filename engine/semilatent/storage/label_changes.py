"""Logging a source's labels: only those that the log does not hold already."""

import getpass
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from semilatent.storage import limits
from semilatent.storage.label_log import Entry, LabelLog, Term
from semilatent.storage.labels import UNKNOWN, LabelState
from semilatent.storage.names import fold, usual_spellings
from semilatent.storage.sources.source import AttributeValues, GivenLabels


def log_changes(
    log: LabelLog, given: GivenLabels, rows: np.ndarray, n_items: int, source: str
) -> None:
    """`rows` holds each source item's row in the collection, or -1 if it was skipped.

    A blank says nothing, so it never erases a label.
    """
    position = log.position()
    terms = log.terms(position)
    n_known = len(terms)
    kept = rows >= 0
    class_names = [*filter(None, given.classes[kept]), *given.described_classes]
    classes = _number(terms, "class", class_names)
    attributes = _number(terms, "attribute", given.attribute_names)
    n_attributes = sum(term.field == "attribute" for term in terms)
    limits.check("attributes", n_attributes, limits.ATTRIBUTES)
    limits.check("items × attributes", n_attributes * n_items, limits.ATTRIBUTE_VALUES)
    changes = _Changes(LabelState.replay(log, n_items, position, terms), attributes, rows)
    changes.classes(np.array([classes.get(name, 0) for name in given.classes], np.intp))
    changes.class_attributes([classes[name] for name in given.described_classes], given.by_class)
    changes.item_attributes(given)
    if changes.entries or terms[n_known:]:
        log.append("import", _user(), source, terms[n_known:], changes.entries)


def _user() -> str:
    with suppress(KeyError, OSError):  # A container's user may have no name.
        return getpass.getuser()
    return ""


def _number(terms: list[Term], field: str, names: Iterable[str]) -> dict[str, int]:
    """The term for each spelling. New names are added to `terms`, in the order given."""
    names = list(names)
    usual = usual_spellings(names)
    known = {fold(term.name): term.number for term in terms if term.field == field}
    for name in dict.fromkeys(names):
        if fold(name) not in known:
            terms.append(Term(terms[-1].number + 1 if terms else 1, field, usual[name]))
            known[fold(name)] = terms[-1].number
    return {name: known[fold(name)] for name in usual}


class _Changes:
    """Gathers entries, and applies each so that the next is compared with its result."""

    def __init__(self, state: LabelState, attributes: dict[str, int], rows: np.ndarray) -> None:
        self.entries: list[Entry] = []
        self._state = state
        self._attributes = attributes
        self._terms = np.array([term.number for term in state.attribute_terms], np.intp)
        self._kept = rows >= 0
        self._rows = rows[self._kept]

    def _add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._state.apply(entry)

    def _indexed(self, given: AttributeValues) -> Iterator[tuple[int, np.ndarray]]:
        for name, values in zip(given.names, given.values, strict=True):
            yield self._state.index[self._attributes[name]], values

    def _set(self, field: str, attribute: int, subjects: np.ndarray, values: np.ndarray) -> None:
        for value in (0, 1):
            if len(chosen := subjects[values == value]):
                self._add(Entry("set", field, chosen, self._terms[[attribute]], value))

    def classes(self, terms: np.ndarray) -> None:
        """`terms` has one class for each source item, and 0 for a blank."""
        terms = terms[self._kept]
        changed = (terms > 0) & (self._state.index[terms] != self._state.classes[self._rows])
        for term, rows in pd.Series(self._rows[changed]).groupby(terms[changed]):
            self._add(Entry("set", "class", rows.to_numpy(), np.array([term])))

    def class_attributes(self, classes: list[int], given: AttributeValues) -> None:
        terms = np.array(classes, np.intp)
        for attribute, values in self._indexed(given):
            changed = values != self._state.by_class[attribute, self._state.index[terms]]
            self._set("class_attribute", attribute, terms[changed], values[changed])

    def item_attributes(self, given: GivenLabels) -> None:
        """A complete list is asked about its own table's names, and those of earlier lists."""
        state, rows, complete = self._state, self._rows, given.complete[self._kept]
        asked = state.listed.copy()
        asked[[attribute for attribute, _ in self._indexed(given.lists)]] = True
        wanted = np.full((len(asked), len(rows)), UNKNOWN, np.int8)
        wanted[np.ix_(asked, complete)] = 0
        for attribute, values in (*self._indexed(given.lists), *self._indexed(given.columns)):
            np.copyto(wanted[attribute], values[self._kept], where=values[self._kept] != UNKNOWN)
        fresh = complete & (state.values()[np.ix_(asked, rows)] == UNKNOWN).all(axis=0)
        if complete.any() and asked.any() and (fresh.any() or (asked != state.listed).any()):
            self._add(Entry("ask", "attribute", rows[fresh], self._terms[asked], 0))
        for attribute, (values, now) in enumerate(zip(wanted, state.values(), strict=True)):
            changed = values != now[rows]
            self._set("attribute", attribute, rows[changed], values[changed])
