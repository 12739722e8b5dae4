"""What every reader gives: items, labels and histograms, checked but not yet stored."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from semilatent.errors import SemilatentError
from semilatent.storage import limits
from semilatent.storage.manifest import Modality
from semilatent.storage.shards import compact, take_rows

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
    """One ready-made modality, which stays in its file until it is asked for."""

    blocks: Callable[[], Iterator[sparse.csr_array]]  # The file's rows in order, as float32
    n_bytes: int  # Roughly, once stored
    names: list[str] | None = None
    states_width: bool = True  # A block of LDA-C is only as wide as its own words need.
    rows: np.ndarray | None = None  # Each item's row in the file, or -1. None is the items' order.

    def parts(self, known: Modality | None = None) -> Iterator[tuple[np.ndarray, sparse.csr_array]]:
        """Some of the source's items at a time, with their counts in a known modality's words."""
        first = 0
        for block in self._blocks_of(known):
            end = first + block.shape[0]
            if self.rows is None:
                yield np.arange(first, end), block
            else:
                items = np.flatnonzero((first <= self.rows) & (self.rows < end))
                yield items, block[self.rows[items] - first]
            first = end

    def load(self, known: Modality | None = None) -> sparse.csr_array:
        """(n_items, n_words), all at once."""
        blocks = list(self._blocks_of(known))
        width = max(block.shape[1] for block in blocks)
        for block in blocks:
            block.resize(block.shape[0], width)
        counts = sparse.vstack(blocks, "csr")
        return compact(counts if self.rows is None else take_rows(counts, self.rows))

    def _blocks_of(self, known: Modality | None) -> Iterator[sparse.csr_array]:
        """LDA-C words past the collection's last are left out, as unknown words of a text are."""
        for block in self.blocks():
            if known and block.shape[1] != known.n_words:
                if self.states_width:
                    raise SemilatentError(
                        f"The histograms {known.name!r} have {block.shape[1]} columns, and the "
                        f"collection's have {known.n_words}."
                    )
                block.resize(block.shape[0], known.n_words)
            yield block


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
