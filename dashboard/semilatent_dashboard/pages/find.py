"""Find items by attributes and topics together, by words, or by an example."""

from typing import Any

import streamlit as st

from semilatent.errors import SemilatentError
from semilatent.figures.style import KINDS
from semilatent.storage.run import Run
from semilatent.workflows.annotating import VISUAL_FROM, can_retrieve, retrieve
from semilatent.workflows.browsing import Catalogue
from semilatent.workflows.finding import DETECTOR, Condition, find, more_like, vocabulary
from semilatent.workflows.run_context import is_discovered
from semilatent.workflows.sides import NON_VISUAL, VISUAL
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import (
    Block,
    badge,
    box,
    draw,
    empty,
    more,
    section,
    text,
)
from semilatent_dashboard.components.items import item_dialog, item_facts, item_grid, player, scored
from semilatent_dashboard.components.sides import side
from semilatent_dashboard.components.wording import count
from semilatent_dashboard.context import Context

_LABELS, _WORDS, _LIKE = "By attributes and topics", "By words", "More like this"
_PAGE, _MOST_HITS, _ALIKE, _FOR_WORDS, _OFFERED = 28, 560, 15, 16, 30


def show(context: Context, run: Run) -> None:
    frame.header("Find", "Search by labels and topics together, by words, or by an example.")
    view = frame.tabs("find", _LABELS, _WORDS, _LIKE)
    try:
        {_LABELS: _by_labels, _WORDS: _by_words, _LIKE: _by_example}[view](context.opened, run)
    except SemilatentError as error:
        frame.problem(error)


def _results(catalogue: Catalogue, *blocks: Block) -> None:
    if "item" in (clicked := draw("found", *blocks, on_action=_chosen)):
        item_dialog(catalogue, clicked["item"])


def _chosen(action: dict[str, str]) -> None:
    if "like" in action:
        st.query_params["like"] = action["like"]
    elif "add" in action:
        typed = st.session_state.get("query", "").strip(" ,")
        st.session_state["query"] = f"{typed}, {action['add']}" if typed else action["add"]


def _typed(key: str, label: str, hint: str) -> str:
    look: dict[str, Any] = {"label_visibility": "collapsed", "icon": ":material/search:"}
    return st.text_input(label, "", key=key, placeholder=hint, bind="query-params", **look).strip()


def _condition(run: Run, one: Condition, name: str, **options: Any) -> Block:
    look = KINDS[run.topic(one.name).kind if one.field == "topic" else one.field]
    return badge(name, look.colour, look.icon if one.wanted else "block", **options)


def _by_labels(catalogue: Catalogue, run: Run) -> None:
    names = vocabulary(run)
    hint = ", ".join(map("{} {}".format, ("Such as: has", "not"), names.values()))
    phrase = _typed("query", "Attributes, classes and topics", hint)
    if not phrase:
        return _results(catalogue, _offers(run, names))
    found = find(run, phrase, _MOST_HITS)
    understood = [
        _condition(run, one, "not " * (not one.wanted) + names[Condition(one.field, one.name)])
        for one in found.conditions
    ]
    n_guessed = found.n_found - found.n_labelled
    total = count(found.n_found, "item")
    if n_guessed:
        total += f", {n_guessed:,} of them on a detector's word where a label is unknown"
    total += f". The best {_MOST_HITS} are shown" * (found.n_found > _MOST_HITS)
    head = box("spread.folding", box("wrap", *understood), text(total, "note"))
    if not found.hits:
        return _results(
            catalogue,
            head,
            empty("search_off", "No item matches", "Take a condition away to see more."),
        )
    pager = frame.Pager("found", len(found.hits), _PAGE, run.path, phrase)
    given = catalogue.labels.classes
    captions = (
        (
            hit.id,
            f"Guess · {hit.score:.0%}" if DETECTOR in hit.sources else given[hit.row] or "No class",
        )
        for hit in found.hits[pager.rows]
    )
    _results(catalogue, head, item_grid(run.collection, captions))
    return pager.controls()


def _offers(run: Run, names: dict[Condition, str]) -> Block:
    """What can be asked for. A click starts a search."""
    titles = {"attribute": "Attributes", "class": "Classes", "topic": "Topics"}
    leads = {"attribute": "has", "class": "class", "topic": "topic"}
    cards, unnamed = [], {topic.name for topic in run.topics if is_discovered(topic)}
    for field, title in titles.items():
        own = [(one, name) for one, name in names.items() if one.field == field]
        own.sort(key=lambda pair: pair[1] in unnamed)
        badges = [
            _condition(run, one, name, action={"add": f"{leads[field]} {name}"})
            for one, name in own[:_OFFERED]
        ]
        if own:
            offered = box("wrap", *badges, more(len(own), _OFFERED))
            cards.append(box("card", text(title, "heading"), offered))
    advice = "Join names with commas, and put “not” before those to leave out. Or click one."
    return box("stack", text(advice, "note"), *cards)


def _by_words(catalogue: Catalogue, run: Run) -> None:
    if not can_retrieve(run):
        advice = "Train on media that have captions or tags. Words then find the others too."
        return _results(
            catalogue, empty("notes", "This run did not learn from both media and text", advice)
        )
    if not (phrase := _typed("words", "Words", "Words, such as those of the captions")):
        advice = "Words are matched with what the media show, so an item needs no text to be found."
        return _results(catalogue, empty("image_search", "Type some words", advice))
    found = retrieve(run, phrase, _FOR_WORDS)
    known = (
        side(word, VISUAL if share >= VISUAL_FROM else NON_VISUAL, help=f"{share:.0%} visual")
        for word, share in found.words.items()
    )
    groups = [
        ("In their text", "", found.written),
        ("Items without text", "The likeliest, from their media.", found.textless),
        ("Not in their text", "The likeliest, from their media and class.", found.unwritten),
    ]
    sections = (
        section(title, note, item_grid(run.collection, _with_classes(catalogue, ids), None, 118))
        for title, note, ids in groups
        if ids
    )
    return _results(catalogue, box("wrap", text("Looking for", "note"), *known), *sections)


def _with_classes(catalogue: Catalogue, ids: list[str]) -> list[tuple[str, str]]:
    given = catalogue.labels.classes[catalogue.collection.rows_of(ids)]
    return [(item_id, name or "No class") for item_id, name in zip(ids, given, strict=True)]


def _by_example(catalogue: Catalogue, run: Run) -> None:
    collection, ids = run.collection, run.items["id"]
    item_id = st.query_params.get("like")
    if item_id is None or item_id not in collection.items["id"].array:
        some = _with_classes(catalogue, ids[:: max(1, len(ids) // _PAGE)][:_PAGE].tolist())
        note = "Or press “More like this” under any item, on any page."
        return _results(
            catalogue, section("Choose an example", note, item_grid(collection, some, key="like"))
        )
    captions = ((other, f"{value:.0%} alike") for other, value in more_like(run, item_id, _ALIKE))
    example = box("card", player(collection, item_id), item_facts(catalogue, item_id))
    tiles = item_grid(collection, scored(catalogue, captions), None, 118, key="like")
    note = "By their topics. Click one to go on from it."
    return _results(catalogue, box("example", example, section("Nearest items", note, tiles)))
