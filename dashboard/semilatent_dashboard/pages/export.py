"""Labels, reviews and results as tables, and a run as one web page."""

from functools import partial

import streamlit as st

from semilatent.storage.run import Run
from semilatent.workflows.browsing import Catalogue
from semilatent.workflows.exporting import export_bytes
from semilatent.workflows.reporting import report_bytes
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import box, draw, section, text
from semilatent_dashboard.components.wording import size
from semilatent_dashboard.context import Context

_FORMATS = {".csv": "CSV", ".xlsx": "Excel (xlsx)", ".parquet": "Parquet"}
_REPORT = (
    "One web page with the run's metrics, topics, reviews and surprises. "
    "It holds its own pictures and sounds, and opens offline."
)
_TABLES = {  # Each has a title, what it holds, and whether it is a run's
    "labels": (
        "Labels",
        "Each item's class and attributes as they stand. It imports again.",
        False,
    ),
    "decisions": ("Decisions", "The log of every review, with who made it and when.", False),
    "topics": ("Topic reviews", "Each topic's name, verdict, note and top items.", True),
    "profiles": ("Item profiles", "How much of each topic each item has.", True),
    "predictions": ("Predictions", "Held-out classes and attributes, and surprise.", True),
}


def show(context: Context, catalogue: Catalogue) -> None:
    frame.header("Export", "Take labels, reviews and results with you.")
    left, right = st.columns([5, 3], gap="medium")
    with left:
        _tables(catalogue, context.run)
    with right, st.container(border=True):
        draw("report", section("Report", _REPORT))
        if context.run is None:
            st.info("A report describes a run, so train first.")
        else:
            _report(context.run)


def _tables(catalogue: Catalogue, run: Run | None) -> None:
    collection = catalogue.collection
    suffix = st.segmented_control(
        "Format",
        _FORMATS,
        default=".csv",
        required=True,
        format_func=_FORMATS.__getitem__,
        label_visibility="collapsed",
    )
    for what, (title, content, is_of_run) in _TABLES.items():
        own = run if is_of_run else None
        with st.container(border=True, horizontal=True, wrap=False, vertical_alignment="center"):
            note = content if own or not is_of_run else "This comes from a run, so train first."
            draw(what, box("tight", text(title, "name"), text(note, "note")))
            st.download_button(
                "Download",
                partial(export_bytes, collection, suffix, what, own),
                f"{collection.name}-{own.name}-{what}{suffix}"
                if own
                else f"{collection.name}-{what}{suffix}",
                key=f"export-{what}",
                icon=":material/download:",
                on_click="ignore",
                disabled=is_of_run and run is None,
            )
    st.caption(
        "To move a whole collection, `semilatent export` also writes the histograms, embeddings "
        "and per-class attributes that belong beside its labels."
    )


def _report(run: Run) -> None:
    """It is kept until a review makes it stale."""
    state, place = (run, run.collection.revision), st.empty()

    def progress(stage: str, done: float, total: float) -> None:
        place.progress(done / total, stage)

    if st.session_state.get("report", [None])[0] != state:
        if not place.button("Make the report", type="primary", width="stretch"):
            return
        st.session_state["report"] = state, report_bytes(run, progress)
    page = st.session_state["report"][1]
    place.download_button(
        f"Download the report ({size(len(page))})",
        page,
        f"{run.collection.name}-{run.name}.html",
        "text/html",
        type="primary",
        icon=":material/download:",
        on_click="ignore",
        width="stretch",
    )
