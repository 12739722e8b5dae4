"""An experiment's means and intervals: dots by condition, or curves where conditions grow."""

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from semilatent.experiments import names as n
from semilatent.experiments.results import Grid
from semilatent.figures.style import ACCENT, literal, modality_look, tinted

_GREY, _AMBER, _ORANGE, _GREEN = "#8a93a6", "#c58a0a", "#d9652b", "#12a07c"
_PINK, _CYAN = "#d6479b", "#0d9bb8"
_LOOKS = {  # Methods that appear together differ in sign as well as in colour.
    n.DIRECT: (_GREY, "circle-open"),
    n.STRONG: (_GREY, "circle"),
    n.DAP: (_GREY, "circle-open"),
    n.DAP_PRIORS: (_GREY, "circle"),
    n.SVM_UD: (_AMBER, "square"),
    n.STRONG_SVM_UD: (_ORANGE, "star-square"),
    n.ST: (_PINK, "triangle-up"),
    n.SCA_METHOD: (_PINK, "triangle-up"),
    n.LATM: (_AMBER, "triangle-down"),
    n.INDEPENDENT: (_ORANGE, "triangle-down"),
    n.UD_TOPICS: (_CYAN, "x"),
    n.MM_LDA: (_GREY, "circle"),
    n.CORR_LDA: (_AMBER, "square"),
    n.CHANCE: (_GREY, "circle"),
    n.WORDS: (_GREY, "circle"),
    **dict.fromkeys([n.PUBLISHED, n.DAC_PUBLISHED, n.LATENT], (_GREEN, "diamond")),
    **dict.fromkeys([n.DEFAULT, n.DAC_DEFAULT, n.TAUGHT, n.VOCABULARY], (ACCENT, "star")),
}
_HEIGHT = 330


def _look(method: str) -> tuple[str, str]:
    """Its colour and its marker."""
    return _LOOKS.get(method) or (modality_look(method.removeprefix(n.ALONE)).colour, "square-open")


def _traces(grid: Grid) -> list[go.Scatter]:
    conditions, methods, is_curve = grid.means.index, grid.means.columns, grid.panel.is_curve
    step, traces = 0.03 if is_curve else min(0.12, 0.7 / len(methods)), []
    for place, method in enumerate(methods):
        colour, sign = _look(method)
        name = literal(method, 40)
        traces.append(
            go.Scatter(
                x=(np.arange(len(conditions)) + step * (place - (len(methods) - 1) / 2)).tolist(),
                y=grid.means[method].tolist(),
                error_y={
                    "array": grid.margins[method].fillna(0).tolist(),
                    "width": 0,
                    "thickness": 1.5,
                },
                mode="lines+markers" if is_curve else "markers",
                name=name,
                marker={"color": colour, "symbol": sign, "size": 10},
                text=[f"{name}<br>{literal(c)}: {grid.text(c, method)}" for c in conditions],
                hoverinfo="text",
            )
        )
    return traces


def _axes(grid: Grid) -> tuple[dict, dict]:
    count = len(grid.means)
    across = {
        "tickvals": list(range(count)),
        "ticktext": [literal(condition) for condition in grid.means.index],
        "range": [-0.5, count - 0.5],
        "minor": {
            "tickvals": [gap + 0.5 for gap in range(count - 1)],
            "showgrid": True,
            "gridcolor": tinted(_GREY, 0.2),
        },
        "showgrid": False,
        "zeroline": False,
    }
    up: dict = {"type": "log", "dtick": 1} if grid.panel.unit == "ms" else {}
    if grid.panel.unit == "%":  # The interval of a few repeats may reach beyond what can be.
        up["autorangeoptions"] = {"clipmin": -2, "clipmax": 102}
    up["ticksuffix"] = {"%": "%", "ms": " ms"}.get(grid.panel.unit, "")
    return across, up


def panel_figure(grid: Grid) -> go.Figure:
    across, up = _axes(grid)
    layout = {
        "height": _HEIGHT,
        "xaxis": across | {"fixedrange": True},
        "yaxis": up | {"fixedrange": True},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.02},
        "margin": {"l": 0, "r": 0, "t": 30, "b": 0},
    }
    return go.Figure(_traces(grid), layout)


def results_figure(panels: list[tuple[str, Grid]]) -> go.Figure:
    """Panels one under another, each under its experiment's title, with a legend of its own."""
    titles = [
        literal(f"{title}. {grid.panel.title}. {grid.heading}", 140) for title, grid in panels
    ]
    count = max(len(panels), 1)
    figure = make_subplots(count, subplot_titles=titles, vertical_spacing=0.25 / count)
    for row, (_, grid) in enumerate(panels, 1):
        legend, (across, up) = f"legend{row + 1}", _axes(grid)
        figure.add_traces([trace.update(legend=legend) for trace in _traces(grid)], row, 1)
        figure.update_xaxes(across, row=row).update_yaxes(up, row=row)
        figure.update_layout({legend: {"y": figure.get_subplot(row, 1).yaxis.domain[1]}})
    return figure.update_layout(height=120 + (_HEIGHT + 70) * count, template="plotly_white")
