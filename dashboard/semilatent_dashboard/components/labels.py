"""What is labelled in a collection, and what is not."""

from semilatent.figures.style import KINDS, tinted
from semilatent.workflows.browsing import Catalogue
from semilatent_dashboard.components.blocks import (
    Block,
    bar,
    bars,
    box,
    figures,
    more,
    section,
    stacked_bar,
)
from semilatent_dashboard.components.wording import count

_MOST_ROWS = 100
_COLOUR = KINDS["attribute"].colour


def support_bar(present: int, absent: int, unknown: int) -> Block:
    """Present is solid, absent is pale, and unknown is left empty."""
    total = max(1, present + absent + unknown)
    parts = [(present / total, _COLOUR), (absent / total, tinted(_COLOUR, 0.22))]
    meaning = f"{present:,} present, {absent:,} absent, {unknown:,} unknown"
    return stacked_bar(parts, f"{present:,}", help=meaning)


def label_coverage(catalogue: Catalogue) -> list[Block]:
    total = len(catalogue.collection.items)
    gaps = [(f"{mask.sum():,}", name.lower()) for name, mask in catalogue.gaps().items()]
    classes, attributes = catalogue.class_counts(), catalogue.attribute_counts()
    class_bars = [
        (name, bar(number / classes.max(), f"{number:,}", KINDS["class"].colour))
        for name, number in classes.head(_MOST_ROWS).items()
    ]
    support = [(name, support_bar(*n)) for name, *n in attributes.head(_MOST_ROWS).itertuples()]
    cards = [
        _card(count(len(classes), "class", "classes"), "Items in each.", class_bars, len(classes)),
        _card(
            count(len(attributes), "attribute"),
            "Items that have each. The pale part lacks it, and the rest is not annotated.",
            support,
            len(attributes),
        ),
    ]
    return [figures((f"{total:,}", "items"), *gaps), box("columns", *cards, width=320)]


def _card(title: str, note: str, rows: list[tuple[str, Block]], total: int) -> Block:
    note = note if rows else "None were given. Topics can be discovered without them."
    return box("card", section(title, note, bars(rows), more(total, len(rows))))
