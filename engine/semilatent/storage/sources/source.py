"""What every reader gives: items, labels and histograms, checked but not yet stored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from semilatent.storage import limits

_BLANK_ITEM = {
    "id": "",
    "file": "",
    "path": "",  # From the root, as the file system spells it; blank if the file is missing
    "start": np.nan,
    "end": np.nan,
    "split": "",
    "given_group": "",
    "text": "",
}


@dataclass(frozen=True)
class ColumnReading:
    """How one column of a source was understood."""

    name: str
    role: str
    examples: list[str]


@dataclass(frozen=True)
class AttributeValues:
    """Attributes of some subjects, which are items or classes."""

    names: list[str]
    values: np.ndarray  # (n_attributes, n_subjects) int8: 1, 0, or -1 for unknown

    @classmethod
    def none(cls, n_subjects: int) -> "AttributeValues":
        return cls([], np.zeros((0, n_subjects), np.int8))


@dataclass
class GivenLabels:
    classes: np.ndarray  # (n_items,) objects, "" for unknown
    columns: AttributeValues  # From one column per attribute
    lists: AttributeValues  # From the `attributes` column: 1 where listed, else unknown
    complete: np.ndarray  # (n_items,) bool: whatever the item's list leaves out is absent
    described_classes: list[str] = field(default_factory=list)
    by_class: AttributeValues = field(default_factory=lambda: AttributeValues.none(0))

    @classmethod
    def of_classes(cls, classes: np.ndarray) -> "GivenLabels":
        nothing = AttributeValues.none(len(classes))
        return cls(classes, nothing, nothing, np.zeros(len(classes), bool))

    @property
    def attribute_names(self) -> list[str]:
        return [*self.by_class.names, *self.columns.names, *self.lists.names]


@dataclass(frozen=True)
class Histogram:
    """One ready-made modality. A preview does not load it."""

    load: Callable[[], sparse.csr_array]  # (n_items, n_words) float32
    n_bytes: int  # Roughly, once stored
    names: list[str] | None = None
    states_width: bool = True  # LDA-C gives only the words that occur


@dataclass
class Source:
    path: Path  # The table, or else the folder or file
    root: Path  # The folder that paths start from
    items: pd.DataFrame  # See `item_frame`
    labels: GivenLabels
    columns: list[ColumnReading]
    histograms: dict[str, Histogram] = field(default_factory=dict)
    beside: list[Path] = field(default_factory=list)  # Other files that were read with `path`
    embeddings: dict[str, np.ndarray] = field(default_factory=dict)  # (n_items, d), 0 where none
    named_embeddings: list[str] = field(default_factory=list)  # From a file that the user named
    blocks: dict[str, int] = field(default_factory=dict)  # How one matrix was cut into histograms
    subsets: dict[str, list[str]] = field(default_factory=dict)  # Of attributes, to be saved
    prototypes: pd.DataFrame | None = None  # Classes by attributes, from 0 to 1; NaN is unknown


def item_frame(n_items: int, columns: Mapping[str, Any]) -> pd.DataFrame:
    """The given columns, and blanks in the other columns that every source has."""
    limits.check("items", n_items, limits.ITEMS)
    return pd.DataFrame({**_BLANK_ITEM, **columns}, index=pd.RangeIndex(n_items))


def column_reading(name: str, role: str, cells: np.ndarray) -> ColumnReading:
    examples = [cell[:80] for cell in pd.unique(cells[:5000]) if cell]
    return ColumnReading(name, role, examples[:3])
