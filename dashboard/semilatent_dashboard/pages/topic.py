"""One topic: its words where and when they occur, in the items that have the most of it."""

from typing import Literal

import streamlit as st

from semilatent.analysis.topics import Topic
from semilatent.figures.style import how_it_shows
from semilatent.storage.run import Run
from semilatent.workflows.browsing import best_examples
from semilatent.workflows.reviewed import reviewed
from semilatent.workflows.run_context import is_discovered
from semilatent_dashboard.components.blocks import Block, box, draw, section, text
from semilatent_dashboard.components.items import item_facts, item_grid, scored, topic_player
from semilatent_dashboard.components.topics import kind_badge, review_badges, word_cards
from semilatent_dashboard.context import Context

_ITEMS = 16


def show(context: Context, run: Run, topic: Topic) -> None:
    now = reviewed(run)
    _steps(context, run, topic)
    summary = f"{how_it_shows(topic.modalities)}. {topic.share:.1%} of an average item's words."
    title = box(
        "tight",
        text(now.names[topic.id], "title"),
        box("wrap", kind_badge(topic), *review_badges(now, topic), text(summary, "note")),
        text(note) if (note := now.review(topic).note) else None,
    )
    key = f"item-{run.path}-{topic.id}"
    items = best_examples(run, topic, _ITEMS)
    item = st.session_state.get(key, items[0] if items else None)
    stage = tiles = None
    if item is not None:
        facts = item_facts(context.opened, item, (run, topic))
        stage = box("card", topic_player(run, topic, item), facts)
        weights = run.weights(topic)[run.collection.rows_of(items)]
        captions = scored(context.opened, zip(items, map("{:.0%}".format, weights), strict=True))
        meaning = (
            "The detector's chance for each. Items labelled as lacking it are left out."
            if topic.kind == "attribute"
            else "Its share of each one's words."
        )
        tiles = section("Top items", meaning, item_grid(run.collection, captions, item, 118))
    draw(
        "topic",
        title,
        box("split", stage, _words(run, topic)),
        tiles,
        on_action=lambda action: st.session_state.update({key: action["item"]}),
    )


def _words(run: Run, topic: Topic) -> Block:
    cards = word_cards(run, topic)
    note = (
        "Those that most set it apart." if cards else "No modality shows it more than chance does."
    )
    return section("Top words", note, *cards)


def _steps(context: Context, run: Run, topic: Topic) -> None:
    def step(label: str, icon: str, to: str | None, side: Literal["left", "right"]) -> None:
        icon = f":material/{icon}:"
        st.button(label, icon=icon, icon_position=side, type="tertiary", on_click=_open, args=[to])

    now = reviewed(run)
    ids = [other.id for other in run.topics if now.is_shown(other) or other is topic]
    place = ids.index(topic.id)
    with st.container(horizontal=True):
        step("All topics", "arrow_back", None, "left")
        st.space("stretch")
        if is_discovered(topic):
            label = "Review" if now.is_shown(topic) else "Review, or show it again"
            if st.button(label, icon=":material/rate_review:", type="tertiary"):
                context.go("review", topic=topic.id)
        step("Previous", "chevron_left", ids[place - 1], "left")
        step("Next", "chevron_right", ids[(place + 1) % len(ids)], "right")


def _open(topic_id: str | None) -> None:
    if topic_id is None:
        st.query_params.pop("topic", None)
    else:
        st.query_params["topic"] = topic_id
