"""An experiment's result: a plot and a table for each panel, and its files."""

from functools import partial

import streamlit as st

from semilatent.experiments.names import MEANINGS
from semilatent.experiments.results import Grid
from semilatent.figures.experiments import panel_figure
from semilatent.storage.experiment import ExperimentResult
from semilatent.workflows.experimenting.files import caption, result_bytes
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import Block, draw, row, section, table, text

_FILES = {".csv": "CSV", ".tex": "LaTeX", ".html": "Plots (HTML)"}


def show_panels(result: ExperimentResult) -> None:
    draw("caption", text(caption(result), "note"))
    for place, grid in enumerate(result.grids):
        with st.container(border=True):
            draw(f"title-{place}", section(grid.panel.title, grid.heading))
            frame.chart(panel_figure(grid), f"panel-{place}", "The table below, as a plot")
            draw(f"table-{place}", _table(grid))


def _table(grid: Grid) -> Block:
    """The best of each condition is bold."""
    conditions = grid.means.index
    rows = (
        row(
            text(method, help=MEANINGS.get(method)),
            *(
                text(grid.text(c, method), "name" if grid.is_best(c, method) else "plain")
                for c in conditions
            ),
        )
        for method in grid.means.columns
    )
    return table(["", *conditions], rows)


def downloads(result: ExperimentResult) -> None:
    with st.container(gap="xsmall"):
        for suffix, label in _FILES.items():
            st.download_button(
                label,
                partial(result_bytes, [result], suffix),
                f"{result.collection}-{result.name}{suffix}",
                icon=":material/download:",
                on_click="ignore",
                width="stretch",
            )
