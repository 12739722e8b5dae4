"""Picking the attributes to train with."""

from concurrent.futures import Future, wait
from functools import lru_cache

import pandas as pd
import streamlit as st

from semilatent.workflows.browsing import Catalogue
from semilatent.workflows.ontology import pick_attributes, support_table
from semilatent.workflows.previews import stored_attribute_table
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.background import background
from semilatent_dashboard.components.blocks import bar, draw, text
from semilatent_dashboard.components.labels import support_bar
from semilatent_dashboard.components.read_only import is_read_only

_RULES = {"Top": "top", "Bottom": "bottom", "Random": "random"}
_HEAD = [
    "Attribute",
    text(
        "Support", help="Training items that have it. The pale part lacks it; the rest is unknown."
    ),
    text("Worth", help="What it tells about the class, times how reliably it is detected."),
]
_WAITING = text("Measuring…", "note")
_PAGE = 100
_PATIENCE, _POLL = 0.1, 0.5  # Seconds


@lru_cache(8)
def _measuring(catalogue: Catalogue, target: str) -> Future[pd.DataFrame]:
    return background.submit(stored_attribute_table, catalogue.collection, target)


@st.fragment(run_every=_POLL)
def _show_when_measured(measuring: Future[pd.DataFrame]) -> None:
    if measuring.done():
        st.rerun()


class AttributePicker:
    """Ticks that last for the session, for each collection. Nothing waits for their worth."""

    def __init__(self, catalogue: Catalogue, target: str) -> None:
        collection, self.measuring = catalogue.collection, _measuring(catalogue, target)
        self.is_measured = bool(wait([self.measuring], _PATIENCE).done)
        if self.is_measured:
            table = self.measuring.result()
        else:
            table = support_table(collection, catalogue.labels)
        self.collection, self.table = collection, table
        self.suggested = table.index[table["default"]].tolist()
        self.state = st.session_state.setdefault(
            f"ticks-{collection.name}", {"ticked": self.suggested, "picks": 0}
        )

    @property
    def ticked(self) -> list[str]:
        return self.table.index[self.table.index.isin(self.state["ticked"])].tolist()

    def show(self) -> None:
        self._shortcuts()
        ranked = self.table.sort_values(["worth", "present"], ascending=False, kind="stable")
        pager = frame.Pager("attributes", len(ranked), _PAGE, self.collection.name)
        best = max(ranked["worth"].max(), 1e-9)
        rows = [
            [
                a.Index,
                support_bar(a.present, a.absent, a.unknown),
                bar(a.worth / best, f"{a.worth:.2f}") if self.is_measured else _WAITING,
            ]
            for a in ranked[pager.rows].itertuples()
        ]
        ticked = {"names": self.ticked, "picks": self.state["picks"]}
        checklist = {"type": "checklist", "head": _HEAD, "rows": rows, "ticked": ticked}
        draw("attributes", checklist, on_action=self.state.update)
        pager.controls()
        if not self.is_measured:
            _show_when_measured(self.measuring)

    def _tick(self, names: list[str]) -> None:
        self.state.update(ticked=names, picks=self.state["picks"] + 1)

    def _pick(self, rule: str) -> None:
        number = st.session_state[f"how-many-{self.collection.name}"]
        self._tick(pick_attributes(self.measuring.result(), rule, number, self.state["picks"]))

    def _shortcuts(self) -> None:
        names = self.table.index.tolist()
        with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
            hint = "Those with enough examples to learn from."
            st.button("Suggested", on_click=self._tick, args=[self.suggested], help=hint)
            st.button("All", on_click=self._tick, args=[names])
            st.button("None", on_click=self._tick, args=[[]])
            with st.popover("By worth"):
                key = f"how-many-{self.collection.name}"
                st.number_input("How many", 1, len(names), -(-len(names) // 2), key=key)
                with st.container(horizontal=True):
                    for label, rule in _RULES.items():
                        st.button(label, on_click=self._pick, args=[rule])
            with st.popover("Saved subsets"):
                self._subsets()

    def _subsets(self) -> None:
        if saved := self.collection.subsets():
            name = st.selectbox("Subset", list(saved))
            with st.container(horizontal=True):
                st.button("Use", on_click=self._tick, args=[saved[name]])
                st.button(
                    "Delete",
                    on_click=self.collection.delete_subset,
                    args=[name],
                    disabled=is_read_only(),
                )
        with st.form("subset", clear_on_submit=True, border=False):
            st.text_input("Save what is ticked as", key="subset-name")
            st.form_submit_button("Save", on_click=self._save, disabled=is_read_only())

    def _save(self) -> None:
        if name := st.session_state["subset-name"].strip():
            self.collection.save_subset(name, self.ticked)
