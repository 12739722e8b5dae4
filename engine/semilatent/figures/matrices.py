"""Confusion and similarity matrices. Cells sit at whole numbers: x is the column and y the row."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from semilatent.analysis.topics import Topic
from semilatent.figures.style import ACCENT, KINDS, literal, tinted

_MOST_TICKS, _MOST_NUMBERS, _MOST_HOVERED = 100, 14, 200
_BRIGHT = "#6d6af5"  # The accent, lifted so that it stands out on dark too
_SCALE = [[0, tinted(ACCENT, 0.05)], [0.5, tinted(_BRIGHT, 0.5)], [1, tinted(_BRIGHT, 1)]]


def confusion_figure(classes: Sequence[str], counts: Sequence[Sequence[int]]) -> go.Figure:
    """Given class by predicted class, shaded by the share of each row."""
    table, names = np.array(counts).reshape(len(classes), -1), [literal(n, 20) for n in classes]
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    figure = _matrix(shares, names, names, "%{z:.0%} of the row", "Labelled as", "Predicted as")
    if len(classes) <= _MOST_NUMBERS:
        figure.update_traces(text=np.where(table > 0, table.astype(str), "").tolist())
        figure.update_traces(texttemplate="%{text}", textfont={"size": 13})
        figure.update_traces(colorscale=[[0, tinted(ACCENT, 0.05)], [1, tinted(ACCENT, 0.6)]])
    return figure.update_traces(showscale=False).update_layout(
        height=max(400, 170 + 12 * min(len(classes), _MOST_TICKS))
    )


def similarity_figure(
    rows: Sequence[Topic],
    columns: Sequence[Topic],
    values: np.ndarray,
    row_title: str = "",
    column_title: str = "",
) -> go.Figure:
    """Cosines between topics. A gap is for two that show in no common modality."""
    left, bottom = ([_label(topic) for topic in topics] for topics in (rows, columns))
    figure = _matrix(values, left, bottom, "Similarity %{z:.2f}", row_title, column_title)
    height = max(500, 170 + 11 * len(figure.layout.yaxis.tickvals))
    return figure.update_layout(height=height, margin_r=56)


def _label(topic: Topic) -> str:
    look = KINDS[topic.kind]
    return f'<span style="color:{look.colour}">{look.sign}</span> {literal(topic.name, 20)}'


def _matrix(
    values: np.ndarray, rows: list[str], columns: list[str], hover: str, *titles: str
) -> go.Figure:
    named = max(len(rows), len(columns)) <= _MOST_HOVERED
    heatmap = go.Heatmap(
        z=values.astype(np.float32),
        zmin=0,
        zmax=1,
        colorscale=_SCALE,
        xgap=int(len(columns) <= _MOST_TICKS),
        ygap=int(len(rows) <= _MOST_TICKS),
        hovertext=np.add.outer(np.array(rows, object) + "<br>", columns) if named else None,
        hovertemplate=f"{'%{hovertext}<br>' * named}{hover}<extra></extra>",
        colorbar={"thickness": 8, "len": 0.5, "xpad": 4, "outlinewidth": 0},
    )
    layout = {
        "yaxis": {**_axis(rows, titles[0], _MOST_TICKS), "autorange": "reversed"},
        "xaxis": {
            **_axis(columns, titles[1], _MOST_TICKS // 3),
            "tickangle": -45 if len(columns) < 16 else -90,
        },
        "margin": {"l": _room(rows, titles[0]), "r": 8, "t": 4, "b": _room(columns, titles[1])},
        "plot_bgcolor": "rgba(0,0,0,0)",
    }
    return go.Figure(heatmap, layout)


def _room(labels: list[str], title: str) -> int:
    """Pixels for an axis. Plotly's own fitting draws the whole figure several times."""
    longest = max((len(html.unescape(label.rpartition(">")[2])) for label in labels), default=0)
    return 22 + round(6.2 * longest) + 26 * bool(title)


def _axis(labels: list[str], title: str, most: int) -> dict[str, Any]:
    ticks = range(0, len(labels), -(-len(labels) // most) or 1)
    return {
        "tickvals": list(ticks),
        "ticktext": [labels[tick] for tick in ticks],
        "tickfont": {"size": 12 if len(labels) <= 30 else 10},
        "title": {"text": literal(title, 60), "font": {"size": 13}},
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
        "automargin": False,
    }
