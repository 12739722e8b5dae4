"""The labels at one place in the log: what files say, overruled by what reviewers say."""

import json
from dataclasses import dataclass, field

import numpy as np

from semilatent.storage.label_ledger import UNKNOWN, UNSAID, Ledger, standing

__all__ = ["UNKNOWN", "LabelState", "Labels", "corrections"]


@dataclass(frozen=True)
class Labels:
    classes: np.ndarray  # (n_items,) objects, None for unknown
    attribute_names: list[str]
    attributes: np.ndarray  # (n_items, n_attributes) float32, NaN for unknown
    per_class: np.ndarray  # (n_attributes,) bool: given by class
    position: int
    class_names: list[str] = field(default_factory=list)  # Also those that no item has yet


class LabelState:
    """The live classes and attributes, and their values as int8: 1, 0 or UNKNOWN.

    Of merged attributes, present stands before absent, and absent before unknown. Of merged
    classes, the values of the one that remains stand before those of the others.
    """

    def __init__(self, ledger: Ledger, suggested: bool = True, reviews: bool = True) -> None:
        ontology = self.ontology = ledger.ontology
        self.position = ledger.position
        self.class_terms, self.attribute_terms = ontology.live("class"), ontology.live("attribute")
        self.index = np.full(ontology.next_number, UNKNOWN, np.intp)  # Each term's place in those
        for group in (self.class_terms, self.attribute_terms):
            for place, term in enumerate(group):
                self.index[ontology.members[term.number]] = place

        def overruled(values: np.ndarray, field: str, term: int) -> np.ndarray:
            said = ledger.reviews((field, term), suggested) if reviews else None
            return values if said is None else np.where(said == UNSAID, values, said)

        self.classes = self.index[overruled(ledger.classes, "class", 0)]
        n_attributes = len(self.attribute_terms)
        self.values = np.full((n_attributes, ledger.n_items), UNKNOWN, np.int8)
        # The last column stays unknown, and is the one that an unknown class (-1) picks.
        self.by_class = np.full((n_attributes, len(self.class_terms) + 1), UNKNOWN, np.int8)
        for place, term in enumerate(self.attribute_terms):
            for member in ontology.members[term.number]:
                values = ledger.attributes.get(member, np.full(ledger.n_items, UNKNOWN, np.int8))
                if member in ledger.by_class:
                    of_class = self._of_classes(ledger.by_class[member])
                    self.by_class[place] = np.maximum(self.by_class[place], of_class)
                    values = np.where(values == UNKNOWN, of_class[self.classes], values)
                values = overruled(values, "attribute", member)
                np.maximum(self.values[place], values, out=self.values[place])

    def _of_classes(self, given: dict[int, int]) -> np.ndarray:
        members = (self.ontology.members[term.number] for term in self.class_terms)
        values = (next((given[one] for one in some if one in given), UNKNOWN) for some in members)
        return np.array([*values, UNKNOWN], np.int8)

    def class_names(self) -> np.ndarray:
        return np.array([*(term.name for term in self.class_terms), None], object)[self.classes]

    def labels(self) -> Labels:
        values = np.ascontiguousarray(self.values.T)
        return Labels(
            self.class_names(),
            [term.name for term in self.attribute_terms],
            np.where(values == UNKNOWN, np.float32("nan"), values),
            (self.by_class != UNKNOWN).any(axis=1),
            self.position,
            [term.name for term in self.class_terms],
        )


def corrections(ledger: Ledger, column: str, suggested: bool = True) -> dict[int, str]:
    """By row, the cells that reviewers gave to a metadata column; "" is a blank."""
    said = ledger.statements.get(("column", ledger.ontology.find("column", column)), {})
    latest = ((row, standing(statements, suggested)) for row, statements in said.items())
    return {row: json.loads(one.value)[0] for row, one in latest if one}
