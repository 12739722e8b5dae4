"""The log as tables: the live decisions for queues, and the whole history for people."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from semilatent.storage.collection import Collection
from semilatent.storage.label_ledger import STATEMENTS, Ledger
from semilatent.storage.label_log import Batch, Entry
from semilatent.storage.label_terms import EDITS, Ontology
from semilatent.storage.review_opinions import plain
from semilatent.storage.review_topics import topic_of

ITEM_FIELDS = ("class", "attribute", "column", "queue", "item")
DECISION_COLUMNS = ["row", "id", "field", "attribute", "action", "value"]
DECISION_COLUMNS += ["who", "time", "position", "suggested_by"]
HISTORY_COLUMNS = ["position", "time", "who", "action", "field", "id", "about", "value"]
HISTORY_COLUMNS += ["suggested_by", "undone_by"]


def _describe(ontology: Ontology, entry: Entry) -> tuple[str | None, Any]:
    """The name of what an entry is about, and its value."""
    term = int(entry.terms[0]) if len(entry.terms) else 0
    if entry.field == "class" and entry.action in STATEMENTS:
        return None, ontology.name(term)
    return ontology.name(term), plain(ontology, entry.field, entry.value)


def _decided(collection: Collection, ledger: Ledger, start: int) -> pd.DataFrame:
    ontology, n_items = ledger.ontology, ledger.n_items
    found = [
        (row, entry.field, name, entry.action, value, *signed)
        for batch, entries in ledger.batches[start:]
        if batch.kind == "review"
        for signed in [(batch.who, batch.time, batch.position, batch.suggested_by)]
        for entry in entries
        if entry.field in ITEM_FIELDS and entry.action not in EDITS
        for name, value in [_describe(ontology, entry)]
        if name is not None
        or not len(entry.terms)  # Not about something retired
        or (entry.field == "class" and value is not None)
        for row in entry.subjects
        if row < n_items
    ]
    names = [name for name in DECISION_COLUMNS if name != "id"]
    table = pd.DataFrame(found, columns=names, dtype=object).astype({"row": int, "position": int})
    ids = collection.items["id"].take(table["row"]).to_numpy(object)
    table.insert(1, "id", pd.Series(ids, dtype=object))
    return table


def decisions(collection: Collection) -> pd.DataFrame:
    """A row for each item of each decision that is not undone, the oldest first.

    | field     | action               | attribute         | value               |
    | class     | set, confirm, settle |                   | the class, or None  |
    | column    | set, confirm, settle | the target column | its value, or None  |
    | attribute | set, confirm, settle | the attribute     | True, False or None |
    | queue     | skip                 | one, or None      | the queue's name    |
    | item      | interesting          |                   | 1                   |

    The other columns are row, id, who, time, position and suggested_by. Names are current.
    """
    with collection.ledger() as ledger:
        edits = [at for at, _ in ledger.edits if at not in ledger.undone]
        known, start, table = ledger.kept.get("decisions", (None, 0, None))
        if known != edits:
            table = _decided(collection, ledger, 0)
        elif start < len(ledger.batches):
            table = pd.concat([table, _decided(collection, ledger, start)], ignore_index=True)
        ledger.kept["decisions"] = edits, len(ledger.batches), table
        return table[~table["position"].isin(list(ledger.undone))].reset_index(drop=True)


def _lines(ledger: Ledger, batch: Batch, entries: list[Entry], ids: np.ndarray) -> Iterator[tuple]:
    """Action, field, id, about and value. What is retired or undone keeps its first name."""
    if batch.kind != "review":
        yield batch.kind, None, None, batch.source or None, batch.undoes
        return
    for entry in entries:
        first = [ledger.terms[int(term) - 1][1] for term in entry.terms]
        if entry.action in EDITS:
            names = ledger.ontology_at(batch.position - 1).names
            was = [names.get(term.number, term.name) for term in first]
            value = was[1] if entry.action == "merge" else entry.value
            yield entry.action, entry.field, None, was[0], value
            continue
        name, value = _describe(ledger.ontology, entry)
        if entry.field == "class":
            value = value or (first[0].name if first else None)
        elif first and first[0].field == "topic":
            name = " ".join(topic_of(first[0].name))
        elif first:
            name = name or first[0].name
        rows = [row for row in entry.subjects if row < len(ids)]
        for item_id in ids[rows] if len(entry.subjects) else [None]:
            yield entry.action, entry.field, item_id, name, value


def history(
    collection: Collection, who: str | None = None, limit: int | None = None
) -> pd.DataFrame:
    """Imports, decisions and undos, the newest first, with a row for each item of a decision.

    `limit` counts positions. `undone_by` names the person who undid a decision.
    """
    ids, found, count = collection.items["id"].to_numpy(object), [], 0
    with collection.ledger() as ledger:
        for batch, entries in reversed(ledger.batches):
            if who is not None and (batch.who != who or batch.kind == "import"):
                continue
            if limit is not None and (count := count + 1) > limit:
                break
            undoing = ledger.undone.get(batch.position)
            marks = batch.suggested_by, undoing.who if undoing else None
            for line in _lines(ledger, batch, entries, ids):
                found.append((batch.position, batch.time, batch.who, *line, *marks))
    return pd.DataFrame(found, columns=HISTORY_COLUMNS, dtype=object).astype({"position": int})
