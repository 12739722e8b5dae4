"""A collection's items and a run's results, filtered and ranked for people to look through."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from semilatent.analysis.ranking import largest
from semilatent.analysis.topics import Topic
from semilatent.storage.collection import Collection, Labels
from semilatent.storage.labels import corrections
from semilatent.storage.run import Run
from semilatent.workflows.comparing import Similarity
from semilatent.workflows.reviewing import current_names
from semilatent.workflows.run_context import Present

LIKELY_WRONG = 0.8  # The score at which the average other class is four times as likely
_MOST_VALUES = 200  # In a column that is offered as a filter


@dataclass(frozen=True, eq=False)
class Catalogue:
    """A collection with its labels at one moment."""

    collection: Collection
    labels: Labels

    def gaps(self) -> dict[str, np.ndarray]:
        """Masks of the items that lack each kind of label, by a name in plain words."""
        unknown = np.isnan(self.labels.attributes)
        found = {"No class": pd.isna(self.labels.classes)}
        if unknown.shape[1]:
            found["No attributes"] = unknown.all(axis=1)
            found["Some attributes unknown"] = unknown.any(axis=1) & ~unknown.all(axis=1)
        if (blank := (self.collection.items["text"] == "").to_numpy(bool)).sum() < len(blank):
            found["No text"] = blank
        return found

    @cached_property
    def metadata(self) -> pd.DataFrame:
        """The collection's, with reviewers' corrections."""
        table = self.collection.metadata.copy()
        with self.collection.ledger() as ledger:
            for name in table:
                if cells := corrections(ledger, name):
                    table.loc[list(cells), name] = list(cells.values())
        return table

    @cached_property
    def facets(self) -> list[tuple[str, str]]:
        """Every (field, value) that `matching` can filter by."""
        found = [("class", name) for name in self.class_counts().index]
        found += [("has", name) for name in self.labels.attribute_names]
        found += [("labels", name) for name, mask in self.gaps().items() if mask.any()]
        found += [("split", name) for name in sorted(self.collection.items["split"].unique())]
        for name, cells in self.metadata.items():
            if len(values := cells[cells != ""].unique()) <= _MOST_VALUES:
                found += [(f"column {name}", value) for value in sorted(values)]
        return found

    def matching(self, facets: list[tuple[str, str]], words: str = "") -> np.ndarray:
        """The rows with every chosen attribute, and with any chosen value of each other field."""
        items, masks = self.collection.items, dict[object, np.ndarray]()
        for field, value in facets:
            key = (field, value) if field == "has" else field
            masks[key] = masks.get(key, False) | self._mask(field, value)
        for word in words.split():
            found = (items[n].str.contains(word, case=False, regex=False) for n in ("id", "text"))
            masks[word,] = np.logical_or(*found).to_numpy(bool)
        return np.flatnonzero(np.all([np.ones(len(items), bool), *masks.values()], axis=0))

    def _mask(self, field: str, value: str) -> np.ndarray:
        if field == "class":
            return self.labels.classes == value
        if field == "has":
            return self.labels.attributes[:, self.labels.attribute_names.index(value)] >= 0.5
        if field == "labels":
            return self.gaps()[value]
        table = self.collection.items if field == "split" else self.metadata
        return (table[field.removeprefix("column ")] == value).to_numpy(bool)

    def class_counts(self) -> pd.Series:
        return pd.Series(self.labels.classes).value_counts().sort_index()

    def attribute_counts(self) -> pd.DataFrame:
        """Columns present, absent and unknown, over all items, the commonest attribute first."""
        values = self.labels.attributes
        masks = {"present": values >= 0.5, "absent": values < 0.5, "unknown": np.isnan(values)}
        counts = {name: mask.sum(axis=0) for name, mask in masks.items()}
        table = pd.DataFrame(counts, self.labels.attribute_names)
        return table.sort_values("present", ascending=False, kind="stable")

    def attributes_of(self, row: int) -> list[str]:
        present = np.flatnonzero(self.labels.attributes[row] >= 0.5)
        return [self.labels.attribute_names[column] for column in present]


@lru_cache(maxsize=2)
def ranked_surprises(run: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Rows of `run.items`, worst first: the surprises and, apart, the likely wrong labels."""
    wrong = run.items["wrong_label_score"] >= LIKELY_WRONG
    return (
        run.items[~wrong].sort_values("surprise", ascending=False, kind="stable"),
        run.items[wrong].sort_values("wrong_label_score", ascending=False, kind="stable"),
    )


def best_examples(run: Run, topic: Topic, count: int) -> list[str]:
    """A topic's top items. Those labelled as lacking an attribute are no examples of it."""
    name = current_names(run, "attribute")[topic.name] if topic.kind == "attribute" else None
    if name is None:
        return run.top_items(topic, count)
    present = Present.of(run)
    lacks = present.attributes[:, present.attribute_names.index(name)] < 0.5
    return run.items["id"].take(largest(run.weights(topic) * ~lacks, count)).tolist()


def strongest_topics(run: Run, item_id: str, count: int) -> list[tuple[Topic, float]]:
    """An item's topics with their shares of its words, averaged over its modalities."""
    row = run.collection.rows_of([item_id])[0]
    own = {name: table[row] for name, table in run.findings.shares.items() if table[row].any()}
    totals = [sum(own[m][n] for m, n in topic.rows.items() if m in own) for topic in run.topics]
    shares = np.array(totals) / max(len(own), 1)
    return [(run.topics[place], float(shares[place])) for place in largest(shares, count)]


def closest_pair(matrix: Similarity, is_within: bool) -> tuple[int, int]:
    """The row and column of the two most alike. Within a run, a topic is not paired with itself."""
    values = np.nan_to_num(matrix.values)
    if is_within:
        values = values - [[row.id == other.id for other in matrix.columns] for row in matrix.rows]
    row, column = np.unravel_index(values.argmax(), values.shape)
    return int(row), int(column)
