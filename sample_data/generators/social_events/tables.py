"""The labels that users see, and the truth that tests see."""

from typing import Any

import pandas as pd

from .ontology import CONCEPTS
from .script import Clip


def items_table(clips: list[Clip]) -> pd.DataFrame:
    """The rows of items.csv. A blank cell is a label that nobody gave."""
    return pd.DataFrame(
        {
            "file": clip.file,
            "class": clip.given_class or "",
            "split": clip.split,
            "attributes": _attributes_cell(clip.given_attributes),
        }
        for clip in clips
    )


def first_look_table(clips: list[Clip]) -> pd.DataFrame:
    """The rows that the first start shows while it reads the rest."""
    return items_table([clip for clip in clips if clip.split == "train"][:48])


def _attributes_cell(attributes: list[str] | None) -> str:
    return "" if attributes is None else "; ".join(attributes) or "none"


def truth(clips: list[Clip]) -> dict[str, Any]:
    """Concepts by name, and clips by item id."""
    return {
        "concepts": {
            name: {"modalities": list(concept.modalities), "withheld": concept.withheld}
            for name, concept in CONCEPTS.items()
        },
        "clips": {clip.file: _clip_truth(clip) for clip in clips},
    }


def _clip_truth(clip: Clip) -> dict[str, Any]:
    named = [name for name in clip.concepts if not CONCEPTS[name].withheld]
    given = named if clip.given_attributes is None else clip.given_attributes
    return {
        "class": clip.true_class,
        "concepts": {name: list(span) for name, span in clip.concepts.items()},
        "odd": bool(clip.odd),
        "odd_concepts": clip.odd,
        "wrong": clip.given_class not in (None, clip.true_class),
        "missed_attributes": [name for name in named if name not in given],
    }
