"""Topics against each other, within a run and between two."""

from functools import lru_cache

import streamlit as st

from semilatent.figures.matrices import similarity_figure
from semilatent.figures.style import KINDS, modality_look
from semilatent.storage.run import Run
from semilatent.workflows.browsing import closest_pair
from semilatent.workflows.comparing import Similarity, similarity, taught
from semilatent.workflows.reviewed import as_shown, reviewed
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import draw, empty
from semilatent_dashboard.components.pairs import pair_view
from semilatent_dashboard.context import Context
from semilatent_dashboard.pages import rediscovery

_similarity = lru_cache(32)(similarity)
_ALL = "All topics"


def show(context: Context, run: Run) -> None:
    frame.header("Similarity", "Topics that use the same words.")
    view = frame.tabs("compare", "Within this run", "Between two runs", "Rediscovered attributes")
    others = [other for other in context.runs.values() if other is not run]
    if view != "Within this run" and not others:
        advice = "Train again with some attributes left out, to see whether they are rediscovered."
        draw("lonely", empty("compare_arrows", "This needs a second run", advice))
        return
    controls = st.container(horizontal=True)
    other = run
    if view != "Within this run":
        differing = sorted(others, key=lambda o: taught(o) == taught(run))
        other = context.runs[
            controls.selectbox("Compare with", [o.name for o in differing], width=200)
        ]
    if view == "Rediscovered attributes":
        rediscovery.show(context, run, other)
        return
    with controls:
        rows = _kinds(
            f"Rows, from {other.name}", other, "attribute" if other is run else "discovered"
        )
        columns = _kinds(f"Columns, from {run.name}", run, "attribute")
        modality = st.selectbox(
            "Modality",
            run.modalities,
            None,
            format_func=lambda name: modality_look(name).name,
            placeholder="All that both show in",
        )
    matrix = _similarity(other, run, row_kinds=rows, column_kinds=columns, modality=modality)
    matrix = as_shown(matrix, other, run)
    if not matrix.values.size:
        draw("lonely", empty("search_off", "No topics to compare", "Try another kind or modality."))
        return
    left, right = st.columns([11, 9], gap="medium")
    with left, st.container(key="matrix", border=True):
        titles = () if other is run else (other.name, run.name)
        down = list(map(reviewed(other).named, matrix.rows))
        across = list(map(reviewed(run).named, matrix.columns))
        figure = similarity_figure(down, across, matrix.values, *titles)
        frame.chart(figure, "similarity", "A matrix of similarities between topics")
    with right:
        _pair(context, run, other, matrix, figure.layout.margin.to_plotly_json())


def _kinds(label: str, run: Run, default: str) -> tuple[str, ...]:
    kinds = [kind for kind in KINDS if any(topic.kind == kind for topic in run.topics)]
    chosen = st.selectbox(
        label,
        [*kinds, _ALL],
        kinds.index(default) if default in kinds else 0,
        format_func=lambda kind: (
            f"{KINDS[kind].sign} {KINDS[kind].name}" if kind in KINDS else kind
        ),
    )
    return tuple(kinds) if chosen == _ALL else (chosen,)


@st.fragment
def _pair(
    context: Context, run: Run, other: Run, matrix: Similarity, margin: dict[str, int]
) -> None:
    key = f"cell-{hash((run, other, *(topic.id for topic in matrix.rows + matrix.columns)))}"
    row, column = st.session_state.get(key) or closest_pair(matrix, run is other)
    pair = (other, matrix.rows[row]), (run, matrix.columns[column])
    cells = {"chart": "matrix", "shape": matrix.values.shape, "margin": margin, "of": key}
    clicked = draw(
        "pair",
        {"type": "cell_clicks", "ticked": [row, column], **cells},
        *pair_view(*pair, float(matrix.values[row, column])),
        on_action=lambda action: st.session_state.update({key: action.get("cell")}),
    )
    context.follow(clicked)
