"""Items as posters, tiles and players."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import streamlit as st

from semilatent.analysis.topics import Topic
from semilatent.figures.style import ACCENT, KINDS, modality_look
from semilatent.storage.collection import Collection
from semilatent.storage.run import Run
from semilatent.workflows.browsing import Catalogue, strongest_topics
from semilatent.workflows.item_facts import span_of_item
from semilatent.workflows.reviewed import reviewed
from semilatent.workflows.word_places import Trace, peak, text_marks, traces
from semilatent_dashboard.components.blocks import (
    Block,
    badge,
    bar,
    bars,
    box,
    draw,
    grid,
    item_name,
    section,
    text,
)
from semilatent_dashboard.components.wording import duration
from semilatent_dashboard.routes import item_url

MEDIA = ("video", "image", "sound")
_SHAPES = {"colour": "square", "stip": "cross", "dino": "triangle"}
_PAIR = (("circle", "#e5484d"), ("cross", "#0d74ce"))
_MOST_CHARACTERS, _PROFILE = 2000, 6


def _fact(collection: Collection, item_id: str, column: str) -> Any:
    return collection.items[column].iat[collection.rows_of([item_id])[0]]


def has_media(collection: Collection, item_id: str) -> bool:
    return _fact(collection, item_id, "kind") in MEDIA


def poster(collection: Collection, item_id: str) -> Block | None:
    """None for an item without media. A video plays while the pointer rests on it."""
    if not has_media(collection, item_id):
        return None
    kind = _fact(collection, item_id, "kind")
    block = {"type": "poster", "src": item_url("poster", collection, item_id), "name": item_id}
    if kind != "image":
        start, end = span_of_item(collection, item_id)
        block["length"] = duration(end - start)
        if kind == "video" and _fact(collection, item_id, "playable"):
            block["preview"] = f"{item_url('item', collection, item_id)}#t={start},{end}"
    return block | {"kind": kind}


def item_grid(
    collection: Collection,
    captions: Iterable[tuple[str, str]],
    chosen: str | None = None,
    width: int = 130,
    key: str = "item",
) -> Block:
    """Tiles for (item id, caption) pairs. A click reports {key: id}."""
    tiles, is_bare = [], True
    for item_id, caption in captions:
        picture = poster(collection, item_id)
        style = ("tile" if picture else "card") + ".chosen" * (item_id == chosen)
        lines = box("lines", text(caption, "name") if caption else None, item_name(item_id))
        tiles.append(box(style, picture, lines, action={key: item_id}, help=item_id))
        is_bare &= picture is None
    return grid(tiles, 190 if is_bare else width)


def scored(catalogue: Catalogue, scores: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Captions for `item_grid`. With no picture to tell what an item is, its class does."""
    for item_id, score in scores:
        given = catalogue.labels.classes[catalogue.collection.rows_of([item_id])[0]]
        is_told = not given or has_media(catalogue.collection, item_id)
        yield item_id, score if is_told else f"{score} · {given}"


def player(
    collection: Collection,
    item_id: str,
    drawn: Sequence[dict[str, Any]] = (),
    at: float | None = None,
    autoplay: bool = False,
) -> Block | None:
    """The item, with `overlay`s on it, waiting at a moment of its file."""
    if not has_media(collection, item_id):
        return None
    kind, width, height = (_fact(collection, item_id, name) for name in ("kind", "width", "height"))
    start, end = span_of_item(collection, item_id)
    urls = (item_url(route, collection, item_id) for route in ("item", "poster"))
    timing = {"start": start, "end": end, "at": at, "autoplay": autoplay}
    return stage_for(item_id, kind, width, height, *urls) | timing | {"traces": list(drawn)}


def stage_for(name: str, kind: str, width: int, height: int, src: str, still: str) -> Block:
    """A player of any file. A video or sound also needs a start and an end."""
    return {
        "type": "player",
        "name": name,
        "kind": kind,
        "src": src,
        "poster": still,
        "ratio": 3 if kind == "sound" else float(width / height),
        "height": 0 if kind == "sound" else int(height),
        "traces": [],
    }


def overlay(trace: Trace, name: str, shape: str, colour: str) -> dict[str, Any]:
    arrays = {"marks": trace.marks, "times": trace.times, "weights": trace.weights}
    lists = {key: np.round(values.astype(float), 4).tolist() for key, values in arrays.items()}
    return {"name": name, "shape": shape, "colour": colour, **lists}


def topic_player(run: Run, topic: Topic, item_id: str) -> Block | None:
    """The item with one topic's words on it, at the moment when the topic is strongest."""
    if not has_media(run.collection, item_id):
        return _profile(run, item_id)
    return _traced(run, topic.id, item_id)


@lru_cache(128)
def _traced(run: Run, topic_id: str, item_id: str) -> Block | None:
    """Reviewers work through the same queues, and so are shown the same items."""
    topic = run.topic(topic_id)
    found, drawn = traces(run, topic, item_id), []
    for trace in found:
        look = modality_look(trace.modality)
        drawn.append(overlay(trace, look.name, _SHAPES.get(trace.modality, "circle"), look.colour))
    return player(run.collection, item_id, drawn, peak(found))


def _profile(run: Run, item_id: str) -> Block:
    """What there is to see of an item without media."""
    names, shares = reviewed(run).names, strongest_topics(run, item_id, _PROFILE)
    most = max((share for _, share in shares), default=1)
    rows = []
    for topic, share in shares:
        look, name = KINDS[topic.kind], names[topic.id]
        label = badge(name, look.colour, look.icon, help=name)
        rows.append((label, bar(share / most, f"{share:.0%}", look.colour)))
    return section(item_id, "Its strongest topics, by their share of its words.", bars(rows))


def pair_player(pair: Sequence[tuple[Run, Topic]], item_id: str) -> Block | None:
    """Two topics on one frame, as circles and crosses."""
    found, drawn = [], []
    common = set(pair[0][1].modalities) & set(pair[1][1].modalities)
    for (run, topic), style in zip(pair, _PAIR, strict=True):
        own = traces(run, topic, item_id)
        own.sort(key=lambda trace: (trace.modality not in common, not len(trace.marks)))
        for trace in own[:1]:
            found.append(trace)
            name = f"{reviewed(run).names[topic.id]} · {modality_look(trace.modality).name}"
            drawn.append(overlay(trace, name, *style))
    return player(pair[0][0].collection, item_id, drawn, peak(found))


def item_facts(catalogue: Catalogue, item_id: str, of: tuple[Run, Topic] | None = None) -> Block:
    """The item's labels, metadata and text, in which the words `of` a topic are marked."""
    collection = catalogue.collection
    row = collection.rows_of([item_id])[0]
    given = catalogue.labels.classes[row]
    labels = [
        badge(given, KINDS["class"].colour, KINDS["class"].icon) if given else badge("No class")
    ]
    look = KINDS["attribute"]
    labels += [badge(name, look.colour, look.icon) for name in catalogue.attributes_of(row)[:40]]
    cells = {"split": _fact(collection, item_id, "split"), **collection.metadata.iloc[row, :12]}
    details = " · ".join([item_id, *(f"{name}: {cell}" for name, cell in cells.items() if cell)])
    words = _fact(collection, item_id, "text")[:_MOST_CHARACTERS]
    marks = [mark for mark in text_marks(*of, item_id) if mark[1] <= len(words)] if of else []
    marked = {"type": "marked", "text": words, "marks": marks}
    if of:
        marked["colour"] = KINDS[of[1].kind].colour
    to_find = {"go": {"page": "find", "widgets": {"find": "More like this"}, "like": item_id}}
    link = badge("More like this", ACCENT, "image_search", action=to_find)
    foot = box("spread", text(details, "note"), link)
    return box("stack", box("wrap", *labels), marked if words else None, foot)


@st.dialog("Item", width="medium")
def item_dialog(catalogue: Catalogue, item_id: str) -> None:
    shown = player(catalogue.collection, item_id, autoplay=True)
    draw("item", shown, item_facts(catalogue, item_id))
