"""Items that are unusual for their class, and labels that are likely wrong."""

from typing import Any

import streamlit as st

from semilatent.figures.style import KINDS
from semilatent.storage.run import Run
from semilatent.workflows.correcting import interesting, open_surprises, open_wrong_labels
from semilatent.workflows.reviewed import Reviewed, reviewed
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
    item_name,
    text,
)
from semilatent_dashboard.components.controls import MAYBE, button
from semilatent_dashboard.components.desk import Desk, header
from semilatent_dashboard.components.items import item_facts, player, poster, topic_player
from semilatent_dashboard.components.signing import ask_for_name
from semilatent_dashboard.components.topics import topic_badge
from semilatent_dashboard.context import Context

_PAGE = 12
_WRONG, _MARKED = "Likely wrong labels", "Correct and interesting"
_LISTS = {  # Its rows, what they are, and why there may be none
    "Unusual items": (
        open_surprises,
        "The most unusual first, by distance from the rest of the class (Mahalanobis).",
        "Every item has been looked at.",
    ),
    _WRONG: (
        open_wrong_labels,
        "The clearest cases, judged without the label. Put them right, and more, under Correct.",
        "No label is clearly wrong. The Correct page has the doubtful ones.",
    ),
    _MARKED: (
        interesting,
        "Reviewers marked these, so they do not come back in any list or queue.",
        "Mark an unusual item to keep it here.",
    ),
}


def show(context: Context, run: Run) -> None:
    header(
        context, "Surprises", "Items that do not fit their class, and why. Click one to play it."
    )
    view, now = frame.tabs("list", *_LISTS), reviewed(run)
    rank, meaning, nothing = _LISTS[view]
    ranked = rank(run)
    pager = frame.Pager("surprises", len(ranked), _PAGE, run.path, view)
    most = max(ranked["surprise"].max(), 1e-9)
    rows = ranked[pager.rows].to_dict("index").items()
    cards = [_card(now, row, item, view, most) for row, item in rows]
    body = grid(cards, 240) if cards else empty("task_alt", "Nothing to look at", nothing)
    clicked = _draw(context, text(meaning, "note"), body)
    pager.controls()
    if "row" in clicked:
        _item(context, run, clicked["row"])


def _draw(context: Context, note: Block, body: Block) -> Action:
    """Looking needs no name. Marking does."""
    if not context.who:
        if "interesting" in (clicked := draw("surprises", note, body)):
            _sign(context)
        return clicked
    desk = Desk(context, "surprises")

    def mark(action: Action) -> None:
        if "interesting" in action:
            desk.reviewer.mark_interesting(action["interesting"])

    return desk.draw(mark, desk.status(note), body)


@st.dialog("Give your name, and then mark it")
def _sign(context: Context) -> None:
    if context.who:
        st.rerun()
    ask_for_name()


def _class(now: Reviewed, name: str | None) -> Block:
    look = KINDS["class"]
    return badge(now.classes.get(name, name), look.colour, look.icon) if name else badge("No class")


def _card(now: Reviewed, row: int, item: dict[str, Any], view: str, most: float) -> Block:
    mark = button(_MARKED, None, sign="star", colour=MAYBE, action={"interesting": item["id"]})
    return box(
        "card.surprise",
        poster(now.run.collection, item["id"]),
        box("spread", item_name(item["id"]), _class(now, item["class"])),
        _doubt(now, item) if view == _WRONG else _surprise(now, row, item, most),
        None if view == _MARKED else mark,
        action={"row": row},
    )


def _judged(now: Reviewed, row: int) -> Block | None:
    """Said only where the item is judged under another class than its label."""
    given, judged = now.run.items["class"].iat[row], now.judged_as(row)
    if judged in (None, now.classes.get(given)):
        return None
    words = "Judged not by its label, but as" if given else "Judged as its likeliest class,"
    return box("wrap", text(words, "note"), badge(judged, KINDS["class"].colour))


def _surprise(now: Reviewed, row: int, item: dict[str, Any], most: float) -> Block:
    reasons = [topic_badge(topic, phrase) for topic, phrase in now.reasons(row)]
    score = bar(item["surprise"] / most, f"{item['surprise']:.2f}", help="Surprise")
    vague = "A little unusual in many ways, and very unusual in none."
    if now.run.reasons(row):
        vague = "Unusual only in topics that are hidden."
    return box("stack", score, _judged(now, row), box("wrap", *reasons or [text(vague, "note")]))


def _doubt(now: Reviewed, item: dict[str, Any]) -> Block:
    score, rival = item["wrong_label_score"], item["predicted"]
    verdict = box("wrap", "More likely", _class(now, rival)) if rival != item["class"] else None
    meaning = "The average other class's chance, as a share of that and the label's"
    return box("stack", bar(score, f"{score:.0%}", help=meaning), verdict)


@st.dialog("Why it stands out", width="medium")
def _item(context: Context, run: Run, row: int) -> None:
    item_id, reasons = run.items["id"].iat[row], reviewed(run).reasons(row)
    key = f"reason-{run.path}-{row}-{len(reasons)}"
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
        _judged(reviewed(run), row),
        box("wrap", *phrases),
        item_facts(context.opened, item_id),
        on_action=lambda action: st.session_state.update({key: action["reason"]}),
    )
