"""Words of text, each marked as visual or non-visual."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import streamlit as st

from semilatent.analysis.topics import Topic
from semilatent.figures.style import KINDS, modality_look
from semilatent.models.modalities import TEXT
from semilatent.storage.run import Run
from semilatent.workflows.carrying import topic_names
from semilatent.workflows.sides import (
    NON_VISUAL,
    VISUAL,
    SidedWord,
    has_written_text,
    sided_words,
    tied_regions,
)
from semilatent.workflows.word_places import peak
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import Block, box, draw, empty, text
from semilatent_dashboard.components.items import item_grid, overlay, player
from semilatent_dashboard.components.topics import opening, topic_badge, word_names
from semilatent_dashboard.context import Context

_PAGE, _MOST_CHARACTERS = 16, 4000
_TRACES = {"seen": ("Seen", KINDS[VISUAL].colour), "heard": ("Heard", modality_look("mfcc").colour)}


def side(word: str, kind: str, **options: Any) -> Block:
    return {"type": "side", "text": word, "kind": kind, "colour": KINDS[kind].colour, **options}


def side_list(words: Iterable[str], kind: str) -> Block:
    return box("wrap", *(side(word, kind) for word in words))


def top_spellings(run: Run, topic: Topic, count: int) -> list[str]:
    words = run.top_words(topic, TEXT, count)
    names = word_names(run.collection, TEXT) if words else None
    return [names[word] if names else f"word {word}" for word in words]


def top_text(run: Run, topic: Topic, count: int) -> Block | None:
    words = top_spellings(run, topic, count)
    return side_list(words, topic.kind) if words else None


def text_view(context: Context, run: Run) -> None:
    """One item's text beside its media, and other items to choose."""
    if not has_written_text(run):
        advice = "Give the items a text column of captions or tags, and train again."
        draw("sides", empty("notes", "This run had no text", advice))
        return
    stage = st.container()
    words = st.text_input(
        "Search", placeholder="Search names and text", label_visibility="collapsed", width=420
    )
    items, rows = run.collection.items, context.opened.matching([], words)
    rows = rows[(rows < len(run.items)) & (items["text"] != "").to_numpy(bool)[rows]]
    if not len(rows):
        draw("texts", empty("search_off", "No item matches", "Try other words."))
        return
    pager = frame.Pager("texts", len(rows), _PAGE, run.path, words)
    shown = items["id"].take(rows[pager.rows]).tolist()
    state = st.session_state.setdefault(f"sided-{run.path}", {})
    if state.get("item") not in shown:
        state.update(item=shown[0], word=None)
    classes = [name or "No class" for name in run.items["class"].take(rows[pager.rows])]
    tiles = item_grid(run.collection, zip(shown, classes, strict=True), state["item"], 118)
    draw("texts", tiles, on_action=lambda action: state.update(action, word=None))
    pager.controls()
    with stage:
        context.follow(
            draw("sides", _stage(run, state["item"], state["word"]), on_action=state.update)
        )


def _stage(run: Run, item_id: str, place: int | None) -> Block:
    """Until a word is chosen, the most surely visual one is."""
    written = run.collection.items["text"].iat[run.collection.rows_of([item_id])[0]]
    words = [word for word in sided_words(run, item_id) if word.end <= _MOST_CHARACTERS]
    if place is None and words:
        place = int(np.argmax([word.visual for word in words]))
    chosen = None if place is None else words[place]
    is_lit = chosen is not None and chosen.kind == VISUAL
    traces = tied_regions(run, item_id, chosen.word) if chosen and is_lit else []
    drawn = [overlay(t, _TRACES[t.modality][0], "light", _TRACES[t.modality][1]) for t in traces]
    marks = [
        side("", word.kind, chosen=n == place, action={"word": n}, help=f"{word.visual:.0%} visual")
        | {"start": word.start, "end": word.end}
        for n, word in enumerate(words)
    ]
    key = [side(VISUAL, VISUAL), side(NON_VISUAL, NON_VISUAL)]
    panel = box(
        "card",
        box("spread", text(item_id, "label"), box("wrap.key", *key)),
        {"type": "sided", "text": written[:_MOST_CHARACTERS], "words": marks},
        text("Choose a word. Plain ones are too rare or too common to count.", "note"),
    )
    about = _about(run, written[chosen.start : chosen.end], chosen) if chosen else None
    media = player(run.collection, item_id, drawn, peak(traces))
    return box("columns", media and box("card", media), box("stack", panel, about), width=360)


def _about(run: Run, spelling: str, word: SidedWord) -> Block:
    meaning = (
        f"{word.visual:.0%} visual. What it was tied to is lit."
        if word.kind == VISUAL
        else f"{1 - word.visual:.0%} non-visual. It is tied to no part of the media."
    )
    topic, origin = word.topic, None
    if topic is not None:
        name = topic_badge(topic, topic_names(run)[topic.id], action=opening(run, topic))
        origin = box(
            "stack", box("wrap", text("Most likely from", "note"), name), top_text(run, topic, 8)
        )
    head = box("tight", text(spelling, "heading"), text(meaning, "note"))
    return box("card.chosen-word", head, origin, colour=KINDS[word.kind].colour)
