"""Decisions in plain words."""

from datetime import datetime
from typing import Any

import pandas as pd

from semilatent.storage.label_terms import EDITS
from semilatent.storage.review_draft import Conflict
from semilatent_dashboard.components.blocks import Block, badge, box, empty, row, table, text
from semilatent_dashboard.components.controls import button
from semilatent_dashboard.components.wording import said

_ONTOLOGY = {
    "add": "Added the {field} {about}",
    "rename": "Renamed the {field} {about} to {value}",
    "merge": "Merged the {field} {about} into {value}",
    "retire": "Retired the {field} {about}",
}
_FIELDS = {  # With a value, and without
    "class": ("{id} is {value}", "{id} has no class"),
    "column": ("{id} has {value} as its {about}", "{id} has no {about}"),
    "attribute": ("{id} has {about}", "{id} lacks {about}"),
    "queue": ("Skipped {id}",) * 2,
    "item": ("{id} is correct and interesting",) * 2,
    "verdict": ("{about} is {value}", "{about} has no verdict"),
    "name": ("{about} is named “{value}”", "{about} has no name"),
    "note": ("Note on {about}: {value}", "{about} has no note"),
    "merged_into": ("{about} is merged into {value}", "{about} stands alone"),
    "hidden": ("{about} is hidden", "{about} is shown"),
    "promoted": ("{about} became the attribute {value}", "{about} became an attribute"),
    "intruder": ("Found the intruder in {about}", "Missed the intruder in {about}"),
}


def _sentence(line: dict[str, Any]) -> str:
    if line["action"] in EDITS:
        return _ONTOLOGY[line["action"]].format(**line)
    if line["field"] == "attribute" and line["value"] is None:
        return f"{line['about']} is unknown for {line['id']}"
    return _FIELDS[line["field"]][not line["value"]].format(**line)


def decided(history: pd.DataFrame, topics: dict[str, str]) -> list[dict[str, Any]]:
    """A line of `history` for each decision, with its `words`. `topics` names "RUN ID"s."""
    found: dict[int, dict[str, Any]] = {}
    columns = history.columns.tolist()
    for values in history.to_numpy(object):
        if (line := dict(zip(columns, values, strict=True)))["field"] is None:
            continue
        names = {"about": topics.get(line["about"], line["about"])}
        if line["field"] == "merged_into" and line["value"]:
            names["value"] = topics.get(
                f"{line['about'].split()[0]} {line['value']}", line["value"]
            )
        found.setdefault(line["position"], line | {"all": []})["all"].append(
            _sentence(line | names)
        )
    for line in found.values():
        more = f"; and {len(line['all']) - 2:,} more" if len(line["all"]) > 2 else ""
        line["words"] = "; ".join(line["all"][:2]) + more
    return list(found.values())


def undoing(line: dict[str, Any]) -> dict[str, Any]:
    return {"do": "undo", "position": int(line["position"]), "about": line["about"]}


def history_table(lines: list[dict[str, Any]], who: str) -> Block:
    if not lines:
        return empty("history", "No decision yet", "Each will be listed here, with who and when.")
    rows = []
    for line in lines:
        last = None
        if line["undone_by"]:
            last = text(f"Undone by {line['undone_by']}", "note")
        elif line["who"] == who or line["action"] in EDITS:
            last = button("Undo", undoing(line), sign="undo")
        words = text(line["words"], "undone" if line["undone_by"] else "plain")
        source = line["suggested_by"] and badge(f"suggested by {line['suggested_by']}")
        time = datetime.fromisoformat(line["time"]).astimezone()
        when, by = text(f"{time:%d %b, %H:%M}", "one-line"), text(line["who"], "one-line")
        rows.append(row(when, by, box("wrap", words, source), last))
    return table(["When", "Who", "Decision", ""], rows)


def conflict_words(conflict: Conflict) -> str:
    about = conflict.item_id or f"this topic's {conflict.field.replace('_into', ' topic')}"
    when = " while you were looking at it" if conflict.unseen else ""
    return (
        f"{conflict.who} said “{said(conflict.value)}” for {about}{when}. "
        "Yours stands for now, and both are kept until someone settles it."
    )
