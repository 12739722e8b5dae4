"""How well reviewers agree, and the disagreements to settle."""

from collections.abc import Hashable
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

import pandas as pd
import streamlit as st

from semilatent.errors import SemilatentError
from semilatent.storage.collection import Collection
from semilatent.storage.review_opinions import Opinion
from semilatent.workflows.agreement import Disagreement, agreement, disagreements, settle
from semilatent.workflows.browsing import Catalogue
from semilatent.workflows.reviewing import Reviewer
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import (
    Action,
    Block,
    badge,
    bar,
    box,
    draw,
    empty,
    grid,
    row,
    table,
    text,
)
from semilatent_dashboard.components.items import item_dialog, poster
from semilatent_dashboard.components.wording import code, count, said
from semilatent_dashboard.context import Context

_PAGE = 12
_FIELDS = {"class": "Classes", "attribute": "All attributes", "verdict": "Topic verdicts"}
_ALPHA = (
    "Krippendorff's α: 1 is full agreement and 0 is chance; 0.8 is usually called reliable. "
    "People may see the standing label as they decide, which raises it."
)


def show(context: Context, catalogue: Catalogue) -> None:
    frame.header("Team", "How well reviewers agree, and what is left to settle.")
    collection = catalogue.collection
    if frame.tabs("team", "To settle", "Agreement") == "Agreement":
        draw("team", *_agreement(agreement(collection)))
        return
    position = catalogue.labels.position
    if not (disputes := _disputes(collection, collection.revision)):
        advice = "When two people differ, or a file changes against a review, it is listed here."
        draw("team", empty("handshake", "Nothing to settle", advice))
        return
    reviewer, pager = context.reviewer, frame.Pager("team", len(disputes), _PAGE, collection.name)
    note = f"{count(len(disputes), 'disagreement')}. Choose the view to keep: all stay in the log."
    clicked = draw(
        "team",
        text(note, "note"),
        grid((_card(context, collection, one) for one in disputes[pager.rows]), 250),
        on_action=lambda action: _settle(reviewer, disputes, position, action),
    )
    pager.controls()
    context.follow(clicked)
    if "item" in clicked:
        item_dialog(catalogue, clicked["item"])


@lru_cache(8)
def _disputes(collection: Collection, revision: Hashable) -> list[Disagreement]:
    return disagreements(collection)


def _identity(dispute: Disagreement) -> list[Any]:
    return [dispute.field, dispute.item_id, dispute.name, dispute.run, dispute.topic_id]


def _settle(reviewer: Reviewer, disputes: list[Disagreement], seen: int, action: Action) -> None:
    """Only a dispute that is still as it was shown is settled."""
    if "settle" not in action:
        return
    collection = reviewer.collection
    shown = next((one for one in disputes if _identity(one) == action["settle"]), None)
    if shown is None or shown not in _disputes(collection, collection.revision):
        st.toast(
            "Someone has just changed this one, so nothing was saved.", icon=":material/group:"
        )
        return
    try:
        settle(reviewer, shown, action["value"], seen)
    except SemilatentError as error:
        st.toast(code(str(error)), icon=":material/error:")
    else:
        st.toast(f"Settled: {code(said(action['value']))}", icon=":material/check_circle:")


def _card(context: Context, collection: Collection, dispute: Disagreement) -> Block:
    if dispute.item_id is not None:
        picture, subject = poster(collection, dispute.item_id), dispute.item_id
        action = {"item": dispute.item_id}
        question = (
            f"Has {dispute.name}?" if dispute.field == "attribute" else dispute.name or "Class"
        )
    else:
        picture, subject = None, f"{dispute.run} · {dispute.topic_id}"
        action = {"topic": dispute.topic_id or "", "run": dispute.run or ""}
        question = f"A topic's {dispute.field.replace('_', ' ')}"
        if run := context.runs.get(dispute.run or ""):
            items = run.top_items(run.topic(action["topic"]), 3)
            picture = box("even", *(poster(collection, item) for item in items))
    head = box(
        "stack",
        picture,
        box("lines", text(question, "name"), text(subject, "label")),
        action=action,
    )
    return box("card.surprise.dispute", head, *(_view(dispute, one) for one in dispute.opinions))


def _view(dispute: Disagreement, opinion: Opinion) -> Block:
    file = PurePosixPath(unquote(opinion.who)).name or "The file"
    who = (
        badge(file, sign="description") if opinion.from_file else badge(opinion.who, sign="person")
    )
    stands = text("stands", "note") if opinion == dispute.standing else None
    return box(
        "card.view",
        box("spread.folding", text(said(opinion.value), "name"), box("wrap", stands, who)),
        action={"settle": _identity(dispute), "value": opinion.value},
        help="Keep this view",
    )


def _agreement(found: pd.DataFrame) -> list[Block]:
    if found.empty:
        advice = "Agreement is measured where two people have judged the same label or topic."
        return [empty("group", "No two reviewers overlap yet", advice)]
    rows = (
        row(
            text(one.name or _FIELDS[one.field], "plain" if one.name else "name"),
            text("Undefined: one value throughout", "note")
            if pd.isna(one.alpha)
            else bar(one.alpha, f"{one.alpha:.2f}"),
            f"{one.unanimous:,} of {one.units:,}",
            str(one.reviewers),
        )
        for one in found.sort_values("name", na_position="first").itertuples()
    )
    return [text(_ALPHA, "note"), table(["", "Agreement (α)", "Unanimous", "Reviewers"], rows)]
