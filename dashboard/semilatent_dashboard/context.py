"""What a page is given: the workspace, and the collection and run that the URL names."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.errors import StreamlitAPIException

from semilatent.errors import SemilatentError
from semilatent.storage.run import Run
from semilatent.workflows.browsing import Catalogue
from semilatent.workflows.reviewing import Reviewer
from semilatent_dashboard.components.blocks import Action
from semilatent_dashboard.components.signing import ask_for_name, signed_name
from semilatent_dashboard.workspace import Workspace


@dataclass
class Context:
    workspace: Workspace
    pages: dict[str, Any] = field(default_factory=dict)  # Streamlit's, by their paths
    catalogue: Catalogue | None = None
    run: Run | None = None
    runs: dict[str, Run] = field(default_factory=dict)  # The collection's sound ones, newest first
    fault: str = ""  # Why the chosen collection or run did not open

    @property
    def opened(self) -> Catalogue:
        """The catalogue, for a page that was given a run and so has one."""
        if self.catalogue is None:
            raise SemilatentError("Import a collection first.")
        return self.catalogue

    @property
    def who(self) -> str:
        """The reviewer's name, or "" if it has not been given."""
        return signed_name()

    @property
    def reviewer(self) -> Reviewer:
        """Without a name, this asks for one, and the page stops here. Not for use in callbacks."""
        if not self.who:
            ask_for_name()
            st.stop()
        return Reviewer(self.opened.collection, self.who)

    def go(self, page: str, widgets: dict[str, str] | None = None, **query: str) -> None:
        """`widgets` are values by key, such as a tab. A widget alone may put its own in the URL."""
        st.session_state.update(widgets or {})
        st.switch_page(self.pages[page], query_params=query)

    def follow(self, action: Action) -> None:
        """Open the topic that was clicked, if one was."""
        if "topic" in action:
            select(run=action["run"])
            self.go("topics", topic=action["topic"])


def select(**wanted: str | None) -> None:
    """Choose the collection or run for the page's next run. None is the default one."""
    st.session_state.setdefault("wanted", {}).update(wanted)


def chooser(key: str, label: str, options: list[str], **settings: Any) -> str:
    """A box whose choice is always in the URL, and follows from page to page."""
    current = st.session_state.get(key) or st.query_params.get(key)
    wanted = st.session_state.get("wanted", {}).pop(key, current)
    chosen = wanted if wanted in options else options[0]
    if st.query_params.get(key) != chosen:
        with suppress(StreamlitAPIException):  # Once the box exists, it writes the URL itself.
            st.query_params[key] = chosen
    if chosen != st.session_state.get(key) or chosen != st.query_params.get(key):
        st.session_state[key] = chosen
    settings |= {"key": key, "bind": "query-params", "required": True}
    return st.selectbox(label, options, None, **settings) or chosen
