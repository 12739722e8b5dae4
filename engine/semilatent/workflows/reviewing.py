"""People's decisions on labels, on the ontology and on topics. Each is one entry in the log."""

import json
from collections.abc import Callable, Iterable
from os import PathLike
from typing import Any

import pandas as pd

from semilatent.errors import SemilatentError
from semilatent.storage.collection import Collection
from semilatent.storage.label_ledger import UNKNOWN, write_ledger
from semilatent.storage.label_log import Batch, Entry
from semilatent.storage.names import fold, keyword, tidy
from semilatent.storage.review_draft import (
    MOST_NOTE,
    Conflict,
    Draft,
    Saved,
    checked_name,
    checked_text,
)
from semilatent.storage.review_history import decisions, history
from semilatent.storage.review_topics import (
    VERDICTS,
    TopicReview,
    open_run,
    reviewed_runs,
    reviews_in,
    topic_reviews,
    topic_term,
)
from semilatent.storage.run import Run

__all__ = [
    "VERDICTS",
    "Conflict",
    "Reviewer",
    "Saved",
    "TopicReview",
    "current_names",
    "decisions",
    "history",
    "reviewed_runs",
    "topic_reviews",
]


def current_names(run: Run, field: str) -> dict[str, str | None]:
    """What a run's "class" or "attribute" names are now; None for those that are retired."""
    names = run.summary.classes if field == "class" else run.summary.attributes
    if field == "class" and keyword(run.summary.settings.target) != "class":
        return {name: name for name in names}
    with run.collection.ledger() as ledger:
        then = ledger.ontology_at(run.summary.label_position)
        return {name: ledger.ontology.name(then.find(field, name)) for name in names}


class Reviewer:
    """One named person. Each method saves one decision, and returns its position in the log.

    The latest decision stands. Where it differs from another person's, both are kept, the result's
    `conflicts` says so, and `workflows.agreement` lists it until someone settles it.

    `seen` is the position of the labels that the person was looking at. `suggested_by` names the
    run whose suggestion they took. `settle` makes the decision a settlement.
    """

    def __init__(self, collection: Collection | str | PathLike[str], who: str) -> None:
        self.collection = Collection.of(collection)
        self.who = checked_name(who, "A reviewer's name")
        with self.collection.ledger() as ledger:  # "ann" goes on as "Ann".
            known = {batch.who for batch, _ in ledger.batches if batch.kind == "review"}
        self.who = next((name for name in sorted(known) if fold(name) == fold(who)), self.who)

    def _save(
        self,
        write: Callable[[Draft], object],
        seen: int | None = None,
        suggested_by: str | None = None,
    ) -> Saved:
        collection, seen = self.collection, None if seen is None else int(seen)
        with write_ledger(collection.path, len(collection.items)) as (log, ledger):
            draft = Draft(collection, ledger, Batch("review", self.who, "", suggested_by, seen))
            write(draft)
            saved = Saved(log.append(draft.batch, draft.terms, draft.entries))
        saved.conflicts = tuple(draft.conflicts)
        return saved

    def _rows(self, item_ids: str | Iterable[str]) -> list[int]:
        rows = self.collection.rows_of([item_ids] if isinstance(item_ids, str) else item_ids)
        if not len(rows):
            raise SemilatentError("Choose at least one item.")
        return list(dict.fromkeys(rows.tolist()))

    def _say_class(
        self, draft: Draft, action: str, rows: list[int], name: str | None, target: str
    ) -> None:
        column = self.collection.column_name(target)
        if column == "class":
            term = 0 if name is None else draft.ontology.require("class", name)
            return draft.say(action, "class", 0, rows, term)
        if column not in self.collection.metadata:
            raise SemilatentError(f"An item's {column} never changes.")
        cell, term = "" if name is None else checked_name(name), draft.term("column", column)
        known = set(self.collection.column(column)) - {None}
        cell = next((one for one in known if fold(one) == fold(cell)), cell)
        for row in rows:  # With the file's cell, so that a later change in the file shows.
            given = self.collection.metadata[column].iat[row]
            draft.say(action, "column", term, [row], json.dumps([cell, given]))
        return None

    def set_class(
        self,
        item_id: str | Iterable[str],
        name: str | None,
        *,
        target: str = "class",
        seen: int | None = None,
        suggested_by: str | None = None,
        settle: bool = False,
    ) -> Saved:
        """Give one item, or several, a class or a value in another target. None is unknown."""
        rows, action = self._rows(item_id), "settle" if settle else "set"
        return self._save(
            lambda draft: self._say_class(draft, action, rows, name, target), seen, suggested_by
        )

    def set_attribute(
        self,
        item_ids: str | Iterable[str],
        name: str,
        value: bool | None,
        *,
        seen: int | None = None,
        suggested_by: str | None = None,
        settle: bool = False,
    ) -> Saved:
        """Say that these items have an attribute, that they lack it, or that it is unknown."""
        if value not in (True, False, None):
            raise SemilatentError(f"An attribute is True, False or None, not {value!r}.")
        rows, stored = self._rows(item_ids), UNKNOWN if value is None else int(value)

        def write(draft: Draft) -> None:
            term = draft.ontology.require("attribute", name)
            draft.say("settle" if settle else "set", "attribute", term, rows, stored)

        return self._save(write, seen, suggested_by)

    def confirm(
        self,
        item_id: str,
        attribute: str | None = None,
        *,
        target: str = "class",
        seen: int | None = None,
    ) -> Saved:
        """Say that the class, or an attribute, is right as it was at `seen` or else as it is."""
        rows = self._rows(item_id)

        def write(draft: Draft) -> None:
            then = seen if seen is not None and draft.may_have_changed(rows[0], seen) else None
            if attribute is None:
                name = self.collection.column(target, then)[rows[0]]
                return self._say_class(draft, "confirm", rows, name, target)
            state = self.collection.label_state(then)
            place = state.index[state.ontology.require("attribute", attribute)]
            term = draft.ontology.require("attribute", attribute)
            return draft.say("confirm", "attribute", term, rows, int(state.values[place, rows[0]]))

        return self._save(write, seen)

    def skip(self, queue: str, item_id: str | Iterable[str], attribute: str | None = None) -> Saved:
        """Pass over an entry of a queue. No label changes."""
        rows, queue = self._rows(item_id), checked_name(queue, "A queue's name")

        def write(draft: Draft) -> None:
            terms = [] if attribute is None else [draft.ontology.require("attribute", attribute)]
            draft.entries.append(Entry("skip", "queue", rows, terms, queue))

        return self._save(write)

    def mark_interesting(self, item_id: str) -> Saved:
        """Say that a surprise is correct and interesting."""
        entry = Entry("interesting", "item", self._rows(item_id))
        return self._save(lambda draft: draft.entries.append(entry))

    def _edit(self, action: str, field: str, name: str, other: str = "") -> Saved:
        def write(draft: Draft) -> None:
            terms, value = [draft.ontology.require(field, name)], None
            if action == "rename":
                value = checked_name(other)
                draft.ontology.check_free(field, value, owner=terms[0])
            elif action == "merge":
                terms.append(draft.ontology.require(field, other))
                if terms[0] == terms[1]:
                    raise SemilatentError(f"{name!r} and {other!r} are one {field} already.")
            draft.entries.append(Entry(action, field, (), terms, value))

        return self._save(write)

    def add_attribute(self, name: str) -> Saved:
        """It is unknown for every item until someone judges it."""
        return self._save(lambda draft: draft.add("attribute", name))

    def rename_attribute(self, name: str, new_name: str) -> Saved:
        return self._edit("rename", "attribute", name, new_name)

    def merge_attributes(self, name: str, into: str) -> Saved:
        """An item has the result if it had either."""
        return self._edit("merge", "attribute", name, into)

    def retire_attribute(self, name: str) -> Saved:
        return self._edit("retire", "attribute", name)

    def add_class(self, name: str) -> Saved:
        return self._save(lambda draft: draft.add("class", name))

    def rename_class(self, name: str, new_name: str) -> Saved:
        return self._edit("rename", "class", name, new_name)

    def merge_classes(self, name: str, into: str) -> Saved:
        return self._edit("merge", "class", name, into)

    def retire_class(self, name: str) -> Saved:
        """Its items become unlabelled."""
        return self._edit("retire", "class", name)

    def review_topic(
        self,
        run: Run | str,
        topic_id: str,
        *,
        seen: int | None = None,
        settle: bool = False,
        **aspects: Any,
    ) -> Saved:
        """Give any of `verdict`, `name`, `note`, `hidden` and `merged_into`. None clears one."""
        opened = open_run(self.collection, run)
        name = topic_term(opened, topic_id)
        stored = {aspect: _stored_aspect(aspect, value) for aspect, value in aspects.items()}
        if not stored:
            raise SemilatentError("A review needs a verdict, a name, a note, a merge or hiding.")

        def write(draft: Draft) -> None:
            if into := stored.get("merged_into"):
                other = reviews_in(draft.ledger, opened).get(opened.topic(into).id)
                if topic_id in (into, other and other.merged_into):
                    raise SemilatentError(f"{topic_id} and {into} are one topic already.")
            term = draft.term("topic", name)
            for aspect, value in stored.items():
                draft.say("settle" if settle else "set", aspect, term, [], value)

        return self._save(write, seen)

    def promote(self, run: Run | str, topic_id: str, attribute: str) -> Saved:
        """Record that a topic became an attribute, which is added if new. No item gets a value."""
        name = topic_term(open_run(self.collection, run), topic_id)

        def write(draft: Draft) -> None:
            known = draft.ontology.current[draft.ontology.find("attribute", attribute)]
            number = known or draft.add("attribute", attribute)
            draft.say("set", "promoted", draft.term("topic", name), [], number)

        return self._save(write)

    def answer_intruder(self, run: Run | str, topic_id: str, found: bool) -> Saved:
        """Record whether the person picked the intruder among a topic's top items."""
        name = topic_term(open_run(self.collection, run), topic_id)
        return self._save(
            lambda draft: draft.say("set", "intruder", draft.term("topic", name), [], int(found))
        )

    def undo(self, position: int | None = None) -> Saved:
        """Cancel one decision: by default this person's latest that is not yet undone."""
        return self._save(lambda draft: draft.undo(position))

    def history(self, limit: int | None = None) -> pd.DataFrame:
        """This person's decisions, the newest first."""
        return history(self.collection, self.who, limit)


def _stored_aspect(aspect: str, value: Any) -> Any:
    if aspect == "hidden":
        return int(bool(value))
    if aspect not in ("verdict", "name", "note", "merged_into"):
        raise SemilatentError(f"A topic's review has no {aspect!r}.")
    if value is None or not tidy(value):
        return None
    if aspect == "verdict" and value not in VERDICTS:
        raise SemilatentError(f"A verdict is one of {', '.join(VERDICTS)}, not {value!r}.")
    return (
        checked_text(value.strip(), "A note", MOST_NOTE)
        if aspect == "note"
        else checked_name(value)
    )
