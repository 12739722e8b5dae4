"""The parts of a search for a new class: its description, its examples and its matches."""

from collections.abc import Mapping, Sequence

from semilatent.analysis.match_reasons import Reason
from semilatent.figures.style import ACCENT, KINDS
from semilatent.storage.run import Run
from semilatent_dashboard.components.blocks import (
    Action,
    Block,
    badge,
    bar,
    box,
    grid,
    item_name,
    more,
    section,
    text,
)
from semilatent_dashboard.components.controls import MAYBE, NO, YES, button, field, kept
from semilatent_dashboard.components.items import poster
from semilatent_dashboard.components.topics import opening, topic_badge

TILE_WIDTH = 148
_MOST_EXAMPLES = 18
_STATES = {  # colour, sign, meaning, and the state that a click leads to
    None: (None, "", "Don't care", 1),
    1: (YES, "check", "Yes", 0),
    0: (NO, "block", "No", None),
}


def choice(words: str, size: int, is_on: bool, does: Action) -> Block:
    return button(f"{words} · {size:,}", does, is_on=is_on)


def description_card(names: Sequence[str], stated: Mapping[str, int]) -> Block:
    toggles = []
    for name in names:
        colour, sign, meaning, then = _STATES[stated.get(name)]
        does = {"do": "state", "name": name, "to": then}
        toggles.append(badge(name, colour, sign, action=does, help=meaning))
    note = "Click once for yes, again for no, and again for don't care."
    note = note if names else "This run learned no attributes, so only examples can show a class."
    return kept("card.describing", section("Attributes", note), kept("wrap", *toggles))


def examples_card(run: Run, ids: Sequence[str], uploaded: Sequence[str]) -> Block:
    tiles, named = [], [badge(name, ACCENT, "upload_file") for name in uploaded]
    for item_id in ids[-_MOST_EXAMPLES:]:
        does = {"do": "drop", "id": item_id}
        if picture := poster(run.collection, item_id):
            tiles.append(box("tile", picture, action=does, help=f"Take {item_id} away"))
        else:
            named.append(badge(item_id, ACCENT, "close", action=does))
    if rest := more(len(ids), _MOST_EXAMPLES):
        named.append(rest)
    note = "Click one to take it away." if ids else "Press Example under any item."
    by_id = field("Or an item's id", None, {"do": "example"}, version=len(ids))
    shown = grid(tiles, 76) if tiles else None, box("wrap", *named) if named else None
    return box("card.shown", section("Examples", note, *shown), by_id)


def reason_badges(run: Run, reasons: Sequence[Reason]) -> list[Block]:
    look, badges = KINDS["attribute"], []
    for one in reasons:
        if one.topic is not None:
            topic = run.topics[one.topic]
            badges.append(topic_badge(topic, one.name, action=opening(run, topic)))
        else:
            style = (look.colour, look.icon) if one.agrees else (MAYBE, "warning")
            badges.append(badge(one.words, *style))
    return badges


def match_tile(
    run: Run,
    item_id: str,
    given: str | None,
    fit: float | None = None,
    why: Sequence[Block] = (),
    is_match: bool = False,
) -> Block:
    """An item, with its present class, how well it fits and why."""
    face = (
        poster(run.collection, item_id),
        text(given or "No class", "name"),
        item_name(item_id),
    )
    meaning = "Its likeness to the new class, less part of that to the nearest known one."
    refuse = button("", {"do": "refuse", "id": item_id}, sign="close", help="Not of this class")
    take = button("Example", {"do": "example", "id": item_id}, sign="add")
    return box(
        "card.glance.match",
        box("tile", *face, action={"item": item_id}, help=item_id),
        None if fit is None else bar(fit, f"{fit:.2f}", help=meaning),
        box("wrap", *why),
        box("fill", take, refuse if is_match else None),
    )
