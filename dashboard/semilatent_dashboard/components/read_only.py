"""How a read-only server explains itself. The engine is what refuses the changes."""

import streamlit as st

from semilatent.storage import access
from semilatent_dashboard.components.blocks import box, draw, text

VISITOR = "Visitor"
_ICON = ":material/lock:"


def is_read_only() -> bool:
    return access.current().is_read_only


def read_only_mark() -> None:
    """For the sidebar."""
    hint = "Look at anything, search, predict and export. Nothing that you do is saved."
    st.badge("Read-only", icon=_ICON, color="gray", help=hint)


def read_only_note() -> None:
    """Above a page whose purpose is to change something."""
    words = "Read-only: look around as you like. Decisions are not saved, and nothing is trained."
    draw("read-only", box("wrap", {"type": "icon", "name": "lock"}, text(words, "note")))


def refused(error: Exception) -> None:
    """Have the next run of the page say that a change was refused."""
    st.session_state["refused"] = str(error)


def tell_refusal() -> None:
    if message := st.session_state.pop("refused", None):
        st.toast(message, icon=_ICON)
