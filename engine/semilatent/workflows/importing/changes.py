"""What an import changes in the labels of the items that a collection has already."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from semilatent.storage.label_changes import Changes
from semilatent.storage.label_ledger import UNKNOWN, Ledger
from semilatent.storage.labels import LabelState, corrections
from semilatent.storage.manifest import METADATA_PREFIX
from semilatent.storage.names import fold
from semilatent.storage.review_opinions import TRUTH, reviewed_cells
from semilatent.workflows.importing.items import Merge

_MARKS = re.compile(r"(?<=\w)[ _+-](?=\w)|(?<=\d)\.0+$|^0+(?=\d)")

Change = tuple[int, str, str | None, Any, Any, bool]


@dataclass(frozen=True)
class Differences:
    new_items: list[str]
    new_classes: list[str]
    new_attributes: list[str]  # Their values are all new, and are not among the changes.
    # Columns: id; field ("class", "attribute" or "column"); name (of the attribute or column);
    # now; file; applied (False where a review stands against the file).
    changes: pd.DataFrame
    skipped: list[dict[str, str]]  # id and reason

    def __bool__(self) -> bool:
        new = self.new_items or self.new_classes or self.new_attributes
        return bool(new or len(self.changes))

    def listing(self) -> dict[str, Any]:
        return vars(self) | {"changes": self.changes.to_dict("records")}


def label_news(merge: Merge, ledger: Ledger) -> Changes:
    news = Changes(ledger, merge.source.labels, merge.rows, merge.source.path.as_uri())
    _doubt_near_twins(ledger, news)
    return news


def _doubt_near_twins(ledger: Ledger, news: Changes) -> None:
    """Names stay as typed, but `2` and `2.0`, or `sea lion` and `sea_lion`, are seldom two."""
    new = {term.number for term in news.terms}
    for field in ("class", "attribute"):
        firsts: dict[str, str] = {}
        for number, _, name in ledger.ontology.live(field):
            first = firsts.setdefault(_MARKS.sub("", fold(name)), name)
            if first != name and number in new:
                logging.getLogger(__name__).warning(
                    "The %s %r is new beside %r. If they are one, merge them.", field, name, first
                )
                break


def differences(merge: Merge, before: LabelState, ledger: Ledger, news: Changes) -> Differences:
    """`before` is the state of `ledger` before the news was applied to it."""
    n_earlier, ids = len(merge.earlier), merge.items["id"].tolist()
    after = LabelState(ledger)
    found = [
        *_applied(before, after, n_earlier),
        *_overruled(merge, ledger, news, after),
        *_in_metadata(merge, ledger),
    ]
    rows = [(ids[row], *rest) for row, *rest in sorted(found, key=lambda change: change[0])]
    columns = ["id", "field", "name", "now", "file", "applied"]
    return Differences(
        ids[n_earlier:],
        [term.name for term in news.terms if term.field == "class"],
        [term.name for term in news.terms if term.field == "attribute"],
        pd.DataFrame(rows, columns=columns, dtype=object).astype({"applied": bool}),
        [{"id": one["id"], "reason": one["reason"]} for one in merge.skipped()],
    )


def _applied(before: LabelState, after: LabelState, n_items: int) -> Iterator[Change]:
    was, now = before.class_names()[:n_items], after.class_names()[:n_items]
    for row in np.flatnonzero(was != now).tolist():
        yield row, "class", None, was[row], now[row], True
    for term, old, new in zip(before.attribute_terms, before.values, after.values, strict=False):
        for row in np.flatnonzero(old[:n_items] != new[:n_items]).tolist():
            yield row, "attribute", term.name, TRUTH[old[row]], TRUTH[new[row]], True


def _overruled(merge: Merge, ledger: Ledger, news: Changes, now: LabelState) -> Iterator[Change]:
    """Every review that the source contradicts, whether or not the source has changed there."""
    places = {row: place for place, row in enumerate(merge.rows[merge.rows >= 0].tolist())}
    classes = now.class_names()
    for (field, term), row in reviewed_cells(ledger, "class", "attribute"):
        if row not in places or (field, term) not in news.said:
            continue
        said = news.said[field, term][places[row]]
        if field == "class":
            if (name := ledger.ontology.name(said)) not in (None, classes[row]):
                yield row, field, None, classes[row], name, False
        elif said not in (UNKNOWN, value := now.values[now.index[term], row]):
            yield row, field, ledger.ontology.name(term), TRUTH[value], TRUTH[said], False


def _in_metadata(merge: Merge, ledger: Ledger) -> Iterator[Change]:
    """Any such column may be a target."""
    stored = {fold(name): name for name in merge.earlier if name.startswith(METADATA_PREFIX)}
    known = (merge.rows >= 0) & (merge.rows < len(merge.earlier))
    for column, cells in merge.source.items[known].items():
        if fold(column) in stored:
            name = stored[fold(column)].removeprefix(METADATA_PREFIX)
            was, reviews = merge.earlier[stored[fold(column)]].tolist(), corrections(ledger, name)
            for row, cell in zip(merge.rows[known].tolist(), cells.tolist(), strict=True):
                now = reviews.get(row, was[row])
                if cell and cell != now and fold(cell) != fold(now):
                    yield row, "column", name, now or None, cell, row not in reviews
