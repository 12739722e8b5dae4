"""A gallery of a run's topics."""

from collections import Counter

import streamlit as st

from semilatent.figures.style import KINDS, modality_look
from semilatent.storage.names import fold
from semilatent.storage.run import Run
from semilatent.workflows.reviewed import reviewed
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import draw, empty, grid, text
from semilatent_dashboard.components.topics import topic_card
from semilatent_dashboard.context import Context
from semilatent_dashboard.pages import topic as topic_view

_PAGE = 12
_AWAY, _AWAY_HELP = "away", "Reviewers hid or merged these. Open one to show it again."
_RANKS = {"meaningful": 0, None: 1, "mixed": 1, "junk": 2}


def show(context: Context, run: Run) -> None:
    wanted = st.query_params.get("topic")
    if chosen := next((topic for topic in run.topics if topic.id == wanted), None):
        topic_view.show(context, run, chosen)
        return
    frame.header("Topics", "The patterns that training found, each with its top items and words.")
    now = reviewed(run)
    groups = {topic.id: topic.kind if now.is_shown(topic) else _AWAY for topic in run.topics}
    kind, modality, words = _filters(run, Counter(groups.values()))
    topics = [
        topic
        for topic in run.topics
        if groups[topic.id] == kind
        and modality in (None, *topic.modalities)
        and words in fold(now.names[topic.id])
    ]
    topics.sort(key=lambda topic: _RANKS[now.review(topic).verdict])
    pager = frame.Pager("topics", len(topics), _PAGE, run.path, kind, modality, words)
    cards = grid((topic_card(run, topic.id) for topic in topics[pager.rows]), 290)
    nothing = empty("search_off", "No topic matches", "Try another kind, modality or name.")
    meaning = _AWAY_HELP if kind == _AWAY else KINDS[kind].help
    context.follow(draw("topics", text(meaning, "note"), cards if topics else nothing))
    pager.controls()


def _filters(run: Run, sizes: Counter[str]) -> tuple[str, str | None, str]:
    kinds = [kind for kind in (*KINDS, _AWAY) if sizes[kind]]

    def label(kind: str) -> str:
        if kind == _AWAY:
            return f":material/visibility_off: Hidden · {sizes[kind]}"
        return f":material/{KINDS[kind].icon}: {KINDS[kind].name} · {sizes[kind]}"

    with st.container(horizontal=True):
        kind = st.segmented_control(
            "Kind",
            kinds,
            default=kinds[0],
            required=True,
            format_func=label,
            key=f"kind-{run.path}-{sizes[_AWAY]}",
            persist_state="session",
            label_visibility="collapsed",
        )
        modality = st.selectbox(
            "Modality",
            run.modalities,
            None,
            format_func=lambda name: modality_look(name).name,
            placeholder="Any modality",
            label_visibility="collapsed",
        )
        words = st.text_input("Name", placeholder="Search by name", label_visibility="collapsed")
    return kind, modality, fold(words)
