"""Items that are unusual for their class, and labels that are likely wrong."""

from functools import lru_cache
from typing import Any

import streamlit as st

from semilatent.figures.style import KINDS
from semilatent.storage.run import Run
from semilatent.workflows.browsing import ranked_surprises
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import Block, badge, bar, box, draw, empty, grid, text
from semilatent_dashboard.components.items import item_facts, player, poster, topic_player
from semilatent_dashboard.components.topics import topic_badge
from semilatent_dashboard.context import Context

_ranked = lru_cache(16)(ranked_surprises)
_PAGE = 12
_UNUSUAL = "The most unusual first, by distance from the rest of the class (Mahalanobis)."
_WRONG = "To a model that never saw the label, another class is four times as likely or more."


def show(context: Context, run: Run) -> None:
    frame.header("Surprises", "Items that do not fit their class, and why. Click one to play it.")
    surprises, wrong = _ranked(run)
    is_wrong = frame.tabs("list", "Unusual items", "Likely wrong labels") != "Unusual items"
    ranked = wrong if is_wrong else surprises
    if ranked.empty:
        draw(
            "surprises",
            empty("task_alt", "Nothing to look at", "No label looks wrong to this run."),
        )
        return
    pager = frame.Pager("surprises", len(ranked), _PAGE, run.path, is_wrong)
    rows, most = ranked[pager.rows].to_dict("index"), max(ranked["surprise"].max(), 1e-9)
    cards = [
        _card(run, row, item, _doubt(item) if is_wrong else _surprise(run, row, item, most))
        for row, item in rows.items()
    ]
    clicked = draw("surprises", text(_WRONG if is_wrong else _UNUSUAL, "note"), grid(cards, 240))
    pager.controls()
    if "row" in clicked:
        _item(context, run, clicked["row"])


def _class(name: str | None) -> Block:
    return badge(name, KINDS["class"].colour, KINDS["class"].icon) if name else badge("No class")


def _card(run: Run, row: int, item: dict[str, Any], why: Block) -> Block:
    head = box("spread", text(item["id"], "label"), _class(item["class"]))
    return box("card.surprise", poster(run.collection, item["id"]), head, why, action={"row": row})


def _surprise(run: Run, row: int, item: dict[str, Any], most: float) -> Block:
    reasons = [topic_badge(topic, phrase) for topic, phrase in run.reasons(row)]
    score = bar(item["surprise"] / most, f"{item['surprise']:.2f}", help="Surprise")
    vague = text("A little unusual in many ways, and very unusual in none.", "note")
    return box("stack", score, box("wrap", *reasons or [vague]))


def _doubt(item: dict[str, Any]) -> Block:
    score = item["wrong_label_score"]
    verdict = box("wrap", "More likely", _class(item["predicted"]))
    return box("stack", bar(score, f"{score:.0%}", help="Wrong-label score"), verdict)


@st.dialog("Why it stands out", width="medium")
def _item(context: Context, run: Run, row: int) -> None:
    item_id, reasons = run.items["id"].iat[row], run.reasons(row)
    key = f"reason-{run.path}-{row}"
    if reasons:
        shown = topic_player(run, reasons[st.session_state.get(key, 0)][0], item_id)
    else:
        shown = player(run.collection, item_id)
    hint = "Show where this topic's words are"
    phrases = (
        topic_badge(*reason, action={"reason": n}, help=hint) for n, reason in enumerate(reasons)
    )
    draw(
        "surprise",
        shown and shown | {"autoplay": True, "at": None},
        box("wrap", *phrases),
        item_facts(context.catalogue, item_id) if context.catalogue else None,
        on_action=lambda action: st.session_state.update({key: action["reason"]}),
    )
