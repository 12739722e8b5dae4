"""A DAC_mmst run's visual topics beside its non-visual ones, as in the paper's Fig. 4."""

from functools import lru_cache

import streamlit as st

from semilatent.analysis.topics import Topic
from semilatent.figures.style import KINDS
from semilatent.storage.run import Run
from semilatent.workflows.carrying import topic_names
from semilatent.workflows.item_facts import has_media_words
from semilatent.workflows.sides import (
    NON_VISUAL,
    VISUAL,
    has_sides,
    stick_weights,
    top_items_in,
    topics_in,
    visual_rate,
)
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import (
    Block,
    bar,
    box,
    draw,
    empty,
    figures,
    grid,
    row,
    section,
    table,
    text,
)
from semilatent_dashboard.components.items import poster
from semilatent_dashboard.components.read_only import is_read_only
from semilatent_dashboard.components.sides import text_view, top_text
from semilatent_dashboard.components.topics import opening, topic_words
from semilatent_dashboard.context import Context, select

_PAGE = 6
_ABOUT = {
    VISUAL: "What the media show, with the words that people use for it.",
    NON_VISUAL: "Words that go together, unseen.",
}


def show(context: Context, run: Run) -> None:
    frame.header("Visual and non-visual", "Which words can be seen, and which only go with them.")
    if not has_sides(run):
        _lead_on(context, run)
        return
    view = frame.tabs("side", "Topics", "Words of an item", "Weights")
    if view == "Weights":
        context.follow(draw("sides", *_weights(run)))
    elif view == "Topics":
        _gallery(context, run)
    else:
        text_view(context, run)


def _lead_on(context: Context, run: Run) -> None:
    advice = "The model DAC_mmst learns which words of a text can be seen in the media."
    draw("sides", empty("visibility", f"{run.name} is an M2LATM run", advice))
    other = next((one.name for one in context.runs.values() if has_sides(one)), None)
    place = st.container(horizontal_alignment="center")
    if other:
        place.button(f"Open {other}", type="primary", on_click=select, kwargs={"run": other})
    elif not is_read_only() and place.button("Train DAC_mmst", type="primary"):
        st.session_state[f"model-{run.collection.name}"] = "dac-mmst"
        context.go("training")


def _gallery(context: Context, run: Run) -> None:
    name = None
    if run.summary.classes:
        name = st.selectbox(
            "Class",
            run.summary.classes,
            None,
            placeholder="All classes",
            label_visibility="collapsed",
            width=320,
            key=f"side-class-{run.path}",
            persist_state="session",
        )
    ranked = {kind: topics_in(run, kind, name) for kind in _ABOUT}
    pager = frame.Pager("sides", max(map(len, ranked.values())), _PAGE, run.path, name)
    names, columns = topic_names(run), []
    for kind, about in _ABOUT.items():
        cards = [
            _card(run, topic.id, names[topic.id], weight, name)
            for topic, weight in ranked[kind][pager.rows]
        ]
        body = grid(cards, 300) if ranked[kind] else text(_why_none(run, kind), "note")
        columns.append(section(f"{KINDS[kind].name} · {len(ranked[kind])}", about, body))
    context.follow(draw("sides", box("sides", *columns)))
    pager.controls()


def _why_none(run: Run, kind: str) -> str:
    if any(topic.kind == kind for topic in run.topics):
        return "None stands out in this class."
    if visual_rate(run) is None:
        return "None: this run had no text."
    return "None: the text was best predicted with every word visual."


@lru_cache(256)
def _card(run: Run, topic_id: str, name: str, weight: float, class_name: str | None) -> Block:
    topic, collection = run.topic(topic_id), run.collection
    share = text(f"{weight:.1%}", "note", help="Its share of an average item's words.")
    shown: list[Block | None] = []
    if topic.kind == VISUAL:
        posters = [poster(collection, item) for item in top_items_in(run, topic, class_name, 5)]
        media = [one for one in topic.modalities if has_media_words(collection, one)]
        shown += [box("even", *posters) if any(posters) else None]
        shown += [topic_words(run, topic, one, True) for one in _most_telling(media)]
    return box(
        f"card.topic.{topic.kind}",
        box("spread", text(name, "name"), share),
        top_text(run, topic, 6),
        *shown,
        colour=KINDS[topic.kind].colour,
        action=opening(run, topic),
    )


def _most_telling(modalities: list[str]) -> list[str]:
    return ["dino"] if "dino" in modalities else modalities[:1]


def _weights(run: Run) -> list[Block]:
    sticks, names = stick_weights(run), topic_names(run)
    by_kind = {kind: [one for one in run.topics if one.kind == kind] for kind in _ABOUT}
    counts = [(f"{len(some)}", f"{kind} topics in use") for kind, some in by_kind.items()]
    if (rate := visual_rate(run)) is not None:
        counts.append((f"{rate:.0%}", "of the text's words are visual"))

    def ranked(some: list[Topic]) -> Block:
        most = max(one.share for one in some)
        rows = (
            row(
                text(names[one.id], "name"),
                bar(one.share / most, f"{one.share:.1%}", KINDS[one.kind].colour),
                f"{sticks[one.id]:.3f}" if one.id in sticks else None,
                top_text(run, one, 3),
                action=opening(run, one),
            )
            for one in some
        )
        prior = text("π", help="Its prior weight, from the sticks.") if some[0].id in sticks else ""
        return table(["Topic", "Share", prior, "Words" if rate is not None else ""], rows)

    how = "was set" if isinstance(run.summary.settings.n_topics, int) else "was learned"
    notes = {
        VISUAL: f"Each one's share of an average item. Their number {how}.",
        NON_VISUAL: "Each one's share of an average text.",
    }
    tables = (section(KINDS[k].name, notes[k], ranked(some)) for k, some in by_kind.items() if some)
    return [figures(*counts), box("columns", *tables, width=420)]
