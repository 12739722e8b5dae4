"""The reviewer's name: asked once, and kept by the browser, so a shared link does not carry it."""

from urllib.parse import unquote

import streamlit as st

from semilatent.storage.names import tidy
from semilatent.storage.review_draft import MOST_NAME
from semilatent_dashboard.components.blocks import draw
from semilatent_dashboard.components.read_only import VISITOR, is_read_only
from semilatent_dashboard.components.wording import code

_COOKIE = "semilatent-reviewer"


def signed_name() -> str:
    """Empty until it is given. Where nothing is saved, nobody is asked."""
    if is_read_only():
        return VISITOR
    if "who" not in st.session_state:
        st.session_state["who"] = tidy(unquote(st.context.cookies.get(_COOKIE, "")))[:MOST_NAME]
    return st.session_state["who"]


def _name_form(key: str, label: str) -> None:
    def sign() -> None:
        st.session_state["who"] = tidy(st.session_state[key]) or signed_name()

    with st.form(f"form-{key}", border=False):
        st.text_input("Your name", signed_name(), MOST_NAME, key=key)
        st.form_submit_button(label, type="primary", on_click=sign)


def ask_for_name() -> None:
    with st.container(border=True, width=440):
        st.subheader("Who is reviewing?", anchor=False)
        st.caption("Each decision is kept with its reviewer's name. This browser remembers yours.")
        _name_form("first-name", "Start")


def signature() -> None:
    """Who is reviewing, for the sidebar."""
    if who := signed_name():
        with st.container(key="signature", gap=None):
            with st.popover(code(who), icon=":material/person:", type="tertiary"):
                _name_form("other-name", "Change")
            draw("cookie", {"type": "cookie", "name": _COOKIE, "value": who})
