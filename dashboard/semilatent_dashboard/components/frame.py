"""What every page has: a header, pages of results, and messages."""

import math
from contextlib import AbstractContextManager
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from semilatent_dashboard.components.wording import code


def header(title: str, purpose: str) -> None:
    with st.container(gap=None):
        st.title(title, anchor=False)
        st.caption(purpose)


def problem(message: object) -> None:
    st.error(code(str(message)), icon=":material/error:")


def placing() -> AbstractContextManager[None]:
    """A spinner for work that the spare worker has usually done by now."""
    return st.spinner("Placing the items, once for this run…", show_time=True)


def tabs(key: str, *names: str) -> str:
    """The chosen one of a page's views, which the URL keeps. Only that view needs to run."""
    shown = st.tabs(names, key=key, on_change="rerun", bind="query-params")
    return next((name for name, tab in zip(names, shown, strict=True) if tab.open), names[0])


class Pager:
    """One page of a long list. It starts again when `context` or the number of pages changes."""

    def __init__(self, name: str, total: int, size: int, *context: Any) -> None:
        self._pages = math.ceil(total / size)
        self._key = f"page-{name}-{hash(repr((self._pages, context)))}"
        first = (st.session_state.get(self._key, 1) - 1) * size
        self.rows = slice(first, first + size)

    def controls(self) -> None:
        if self._pages > 1:
            with st.container(horizontal_alignment="center"):
                st.pagination(self._pages, key=self._key, persist_state="session")


def chart(figure: go.Figure, key: str, description: str) -> None:
    st.plotly_chart(figure, key=key, config={"displayModeBar": False}, alt=description)


def preload_charts() -> None:
    """Draw one chart out of sight, so that Plotly has loaded before a page needs it."""
    if not st.session_state.get("charts-loaded"):
        st.session_state["charts-loaded"] = True
        with st.sidebar.container(key="preload"):
            chart(go.Figure(go.Heatmap(z=[[0]]), {"height": 100}), "preloaded", "Nothing")
