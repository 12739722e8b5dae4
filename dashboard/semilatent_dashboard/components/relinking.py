"""Saying that a collection's media has moved, and asking where it is now."""

from pathlib import Path

import streamlit as st

from semilatent.errors import SemilatentError
from semilatent.storage import access
from semilatent.storage.collection import Collection
from semilatent.workflows.relinking import relink, some_lost_file
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import box, draw, text
from semilatent_dashboard.components.wording import count, unquoted


def relink_form(collection: Collection) -> None:
    """Draws nothing while the media is where it was."""
    if outcome := st.session_state.pop("relinked", None):
        st.toast(outcome, icon=":material/link:")
    if (lost := some_lost_file(collection)) is None:
        return
    if not access.may_read(lost, collection.path):
        advice = f"To play it, start the app with --allow and a folder that holds {lost}."
        title = text("This server may not read the collection's media", "name")
        draw("lost", box("card", box("tight", title, text(advice, "note"))))
    elif not access.current().is_read_only:
        _form(collection, lost)


def _form(collection: Collection, lost: Path) -> None:
    with st.form("relink"):
        advice = f"{lost} is gone. Labels and runs are safe, but such files cannot be played."
        draw("lost", box("tight", text("Some media has moved", "name"), text(advice, "note")))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            folder = st.text_input(
                "The folder that holds it now",
                placeholder="Files are found at any depth, even if they were renamed",
            )
            is_asked = st.form_submit_button("Find the files", icon=":material/link:")
        if is_asked and unquoted(folder):
            _relink(collection, unquoted(folder))


def _relink(collection: Collection, folder: str) -> None:
    place = st.empty()

    def progress(stage: str, done: float, total: float) -> None:
        if done % 50 == 0:
            place.progress(done / total, stage)

    try:
        result = relink(collection.path, folder, progress)
    except SemilatentError as error:
        with place:
            frame.problem(error)
        return
    left = f" {len(result['missing']):,} still missing." * bool(result["missing"])
    st.session_state["relinked"] = f"Found the media of {count(result['found'], 'item')}.{left}"
    st.rerun()
