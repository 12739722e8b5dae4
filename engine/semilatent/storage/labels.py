"""The labels at one place in the log."""

from dataclasses import dataclass

import numpy as np

from semilatent.storage.label_log import Entry, LabelLog, Term

UNKNOWN = -1


@dataclass(frozen=True)
class Labels:
    classes: np.ndarray  # (n_items,) objects, None for unknown
    attribute_names: list[str]
    attributes: np.ndarray  # (n_items, n_attributes) float32, NaN for unknown
    per_class: np.ndarray  # (n_attributes,) bool: given by class
    position: int


class LabelState:
    """What a replay of the log leaves. Values are int8: 1, 0 or UNKNOWN."""

    def __init__(self, terms: list[Term], n_items: int, position: int) -> None:
        self.position = position
        self.class_terms = [term for term in terms if term.field == "class"]
        self.attribute_terms = [term for term in terms if term.field == "attribute"]
        self.index = np.zeros(max((term.number for term in terms), default=0) + 1, np.intp)
        for group in (self.class_terms, self.attribute_terms):
            self.index[[term.number for term in group]] = np.arange(len(group))
        n_attributes = len(self.attribute_terms)
        self.classes = np.full(n_items, UNKNOWN, np.intp)
        self.own = np.full((n_attributes, n_items), UNKNOWN, np.int8)
        # The last column stays unknown, and is the one that an unknown class (-1) picks.
        self.by_class = np.full((n_attributes, len(self.class_terms) + 1), UNKNOWN, np.int8)
        self.listed = np.zeros(n_attributes, bool)  # Those that an `attributes` list has asked

    @classmethod
    def replay(
        cls, log: LabelLog, n_items: int, position: int, terms: list[Term] | None = None
    ) -> "LabelState":
        state = cls(log.terms(position) if terms is None else terms, n_items, position)
        for entry in log.entries(position):
            state.apply(entry)
        return state

    def apply(self, entry: Entry) -> None:
        """Rows that were added after the collection was opened are passed over."""
        terms = self.index[entry.terms]
        if entry.field == "class_attribute":
            self.by_class[terms[:, None], self.index[entry.subjects]] = entry.value
            return
        rows = entry.subjects[entry.subjects < len(self.classes)]
        if entry.field == "class":
            self.classes[rows] = terms[0]
            return
        self.own[terms[:, None], rows] = entry.value
        self.listed[terms] |= entry.action == "ask"

    def values(self) -> np.ndarray:
        """(n_attributes, n_items). An item's own value stands before that of its class."""
        return np.where(self.own == UNKNOWN, self.by_class[:, self.classes], self.own)

    def class_names(self) -> np.ndarray:
        return np.array([*(term.name for term in self.class_terms), None], object)[self.classes]

    def labels(self) -> Labels:
        values = np.ascontiguousarray(self.values().T)
        return Labels(
            self.class_names(),
            [term.name for term in self.attribute_terms],
            np.where(values == UNKNOWN, np.float32("nan"), values),
            (self.by_class != UNKNOWN).any(axis=1),
            self.position,
        )
