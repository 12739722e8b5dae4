"""What a run makes of a new video, image or sound."""

import streamlit as st

from semilatent.analysis.topics import Topic
from semilatent.errors import SemilatentError
from semilatent.figures.style import KINDS
from semilatent.storage.run import Run
from semilatent.workflows.carrying import renamed, topic_names
from semilatent.workflows.inspecting import Inspection
from semilatent.workflows.run_context import is_discovered
from semilatent.workflows.sides import NON_VISUAL, VISUAL
from semilatent.workflows.trying import Tried, try_file
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import (
    Block,
    bar,
    bars,
    box,
    draw,
    empty,
    section,
    text,
)
from semilatent_dashboard.components.items import item_dialog, item_grid, stage_for
from semilatent_dashboard.components.sides import side_list, top_spellings
from semilatent_dashboard.components.topics import opening, topic_badge
from semilatent_dashboard.context import Context
from semilatent_dashboard.routes import tried_url

_CLASSES, _LEAST_ATTRIBUTES, _MOST_ATTRIBUTES, _LANES = 3, 2, 20, 4  # The last, of each kind


def show(context: Context, run: Run) -> None:
    frame.header("Predict", "What this run makes of a new item. The collection does not change.")
    origins = {run.collection.modality(name).origin for name in run.modalities}
    if not origins & {"media", "text"}:
        advice = "New items need histograms or embeddings too: give their table to the command "
        advice += "semilatent predict."
        draw("tried", empty("bar_chart", "This run did not learn from media files", advice))
        return
    try:
        tried = _tried(run, origins)
    except SemilatentError as error:
        frame.problem(error)
        return
    if tried is None:
        advice = "See its class, attributes, topics over time, surprise and nearest items."
        draw("tried", empty("upload_file", "Upload a video, an image or a sound", advice))
        return
    clicked = draw("tried", *_answer(run, tried))
    context.follow(clicked)
    if "item" in clicked:
        item_dialog(context.opened, clicked["item"])


def _tried(run: Run, origins: set[str]) -> Tried | None:
    """The form, and the answer to it, which is kept until the form changes."""
    file, words = None, ""
    with st.container(horizontal=True):
        if "media" in origins:
            file = st.file_uploader("A video, image or sound")
        if "text" in origins:
            words = st.text_input(
                "Its text, if it has any", placeholder="A caption or tags"
            ).strip()
    if file is None and not words:
        return None
    question = run, file and file.file_id, words
    if st.session_state.get("tried", [None])[0] != question:
        with st.spinner("Turning it into words…", show_time=True):
            name = file.name if file else "Your text"
            st.session_state["tried"] = question, try_file(run, name, file, words)
    return st.session_state["tried"][1]


def _answer(run: Run, tried: Tried) -> list[Block | None]:
    found = tried.inspection
    left = box("stack", _media(run, tried), *_words(found))
    right = box("stack", *_labels(run, found), _surprise(run, found))
    alike = item_grid(run.collection, ((i, f"{v:.0%} alike") for i, v in found.nearest), None, 118)
    return [box("split", left, right), section("Nearest items", "By their topics.", alike)]


def _media(run: Run, tried: Tried) -> Block:
    """The item with its topics: as lanes under a video or sound, and otherwise as bars."""
    found, names = tried.inspection, topic_names(run)
    kinds = [one.topic.kind for one in found.topics]
    shown = [one for n, one in enumerate(found.topics) if kinds[:n].count(kinds[n]) < _LANES]
    labels = [_label(run, one.topic, names[one.topic.id]) for one in shown]
    stage, info = None, found.item.info
    if info and tried.copy and tried.poster:
        urls = (tried_url(run.collection, name) for name in (tried.copy, tried.poster))
        stage = stage_for(found.item.id, info.kind, info.width, info.height, *urls)
        stage |= {"start": 0, "end": info.duration, "autoplay": True}
    lanes = [
        {
            "label": label,
            "trace": {
                "times": one.times.round(3).tolist(),
                "weights": one.curve.round(4).tolist(),
                "colour": KINDS[one.topic.kind].colour,
            },
        }
        for one, label in zip(shown, labels, strict=True)
        if one.curves
    ]
    if stage and lanes:
        note = text("Topics over time, each scaled to its own peak. Click a lane to seek.", "note")
        return box("card", {"type": "lanes", "player": stage, "lanes": lanes}, note)
    return box("card", stage, box("wrap", text("Its topics", "note"), *labels))


def _label(run: Run, topic: Topic, name: str) -> Block:
    """A topic that nobody has named is known by its top words of text."""
    words = top_spellings(run, topic, 2) if name == topic.name and is_discovered(topic) else []
    label = f"{name}: {', '.join(words)}" if words else name
    return topic_badge(topic, label, action=opening(run, topic))


def _words(found: Inspection) -> list[Block]:
    if found.words is None:
        return []
    lists = [
        ("What is visible", found.words.visible, VISUAL),
        ("What goes with it", found.words.goes_with, NON_VISUAL),
    ]
    cards = (
        box(
            "card",
            text(title, "heading"),
            side_list(words, kind) if words else text("The run has no such words.", "note"),
            help="From the media alone, the likeliest first.",
        )
        for title, words, kind in lists
    )
    return [box("columns", *cards, width=220)]


def _labels(run: Run, found: Inspection) -> list[Block]:
    n_likely = sum(chance > 0.5 for chance in found.attributes.values())
    lists = [
        ("Class", "class", found.classes, _CLASSES),
        (
            "Attributes",
            "attribute",
            found.attributes,
            min(n_likely + _LEAST_ATTRIBUTES, _MOST_ATTRIBUTES),
        ),
    ]
    cards = []
    for title, kind, chances, most in lists:
        names, colour = renamed(run, kind), KINDS[kind].colour
        rows = [(names[name], bar(p, f"{p:.0%}", colour)) for name, p in [*chances.items()][:most]]
        if rows:
            head = f"Class: {rows[0][0]}" if kind == "class" else title
            cards.append(box(f"card.{kind}", text(head, "heading"), bars(rows), colour=colour))
    return cards


def _surprise(run: Run, found: Inspection) -> Block:
    reasons = (topic_badge(t, phrase, action=opening(run, t)) for t, phrase in found.reasons)
    return box(
        "card",
        text("Surprise", "heading"),
        bar(found.surprise_rank, f"{found.surprise:.2f}", help="An ordinary item is near 1."),
        text(f"More unusual than {min(found.surprise_rank, 0.99):.0%} of the collection.", "note"),
        box("wrap", *reasons) if found.reasons else None,
    )
