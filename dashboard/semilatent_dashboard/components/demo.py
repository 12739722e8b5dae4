"""For demos: a tour of the samples, and a scratch copy that resets."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from semilatent.errors import SemilatentError
from semilatent.workflows.samples import is_sample
from semilatent.workflows.scratch import make_scratch, original_of, remove_scratch, reset_scratch
from semilatent_dashboard.components.read_only import is_read_only
from semilatent_dashboard.components.wording import code
from semilatent_dashboard.context import Context, select

_VIDEOS, _EMOJI = "social-events", "emoji"


class Stop(NamedTuple):
    collection: str
    run: str
    page: str
    widgets: dict[str, str]
    words: str


_TOUR = [
    Stop(
        _VIDEOS,
        "run-002",
        "topics",
        {},
        "These synthetic clips of social events were turned into words of shape, colour, motion "
        "and sound. Each card is a topic. Open one to see its words drawn on a clip.",
    ),
    Stop(
        _VIDEOS,
        "run-002",
        "modalities",
        {},
        "Nobody said that music is heard and dancing moves. The run measured it.",
    ),
    Stop(
        _VIDEOS,
        "run-002",
        "similarity",
        {"compare": "Rediscovered attributes"},
        "Half of the attributes were withheld from run-001. These are the ones that it found again "
        "by itself, which is how topics show what an ontology lacks.",
    ),
    Stop(
        _VIDEOS,
        "run-002",
        "surprises",
        {},
        "Clips that do not fit their class, each with its reason. Click one to play it.",
    ),
    Stop(
        _VIDEOS,
        "run-002",
        "find",
        {"find": "By attributes and topics", "query": "has music, not outdoor"},
        "Search by attributes and topics together. Where a label is unknown, a detector answers.",
    ),
    Stop(
        _EMOJI,
        "run-003",
        "sides",
        {},
        "With text beside the pictures, DAC_mmst parts the words that can be seen from those that "
        "only go with them.",
    ),
    Stop(
        _VIDEOS,
        "run-001",
        "review",
        {},
        "Your turn: name what run-001 discovered, promote it to an attribute, and retrain.",
    ),
]
_SCRATCH = " To play without keeping anything, make a scratch copy on the Collections page."


def _stops(context: Context) -> list[Stop]:
    """Those whose sample is ready."""
    folder = context.workspace.path
    return [
        stop for stop in _TOUR if stop.page in context.pages and is_sample(folder / stop.collection)
    ]


def _visit(context: Context, number: int) -> None:
    stop = _stops(context)[number]
    st.session_state["tour"] = number
    select(collection=stop.collection, run=stop.run)
    context.go(stop.page, stop.widgets)


def tour_banner(context: Context) -> None:
    """Above whichever page is open, while the tour lasts."""
    number = st.session_state.get("tour")
    if number is None or number >= len(stops := _stops(context)):
        return
    left, right = st.container(key="tour", border=True).columns([5, 3], vertical_alignment="center")
    words = stops[number].words + _SCRATCH * (stops[number].page == "review" and not is_read_only())
    left.markdown(f"**{number + 1} of {len(stops)}** · {words}")
    with right.container(horizontal=True, horizontal_alignment="right"):
        if st.button("Back", disabled=not number, key="tour-back"):
            _visit(context, number - 1)
        if number + 1 < len(stops) and st.button("Next stop", type="primary"):
            _visit(context, number + 1)
        st.button("End tour", type="tertiary", on_click=st.session_state.pop, args=["tour"])


def demo_buttons(context: Context) -> None:
    if _stops(context) and st.button("Take the tour", icon=":material/tour:"):
        _visit(context, 0)
    if context.catalogue is None or is_read_only():
        return
    path = context.catalogue.collection.path
    if original := original_of(path):
        hint = "The original stays as it is."
        _button(context, "Delete scratch copy", "delete", hint, lambda: _remove(path, original))
    else:
        hint = "A copy to review and train in, which goes back to this state with one click."
        _button(
            context, "Make a scratch copy", "content_copy", hint, lambda: make_scratch(path).name
        )


def reset_button(context: Context) -> None:
    """For the sidebar, while a scratch copy is open."""
    if context.catalogue is None or is_read_only():
        return
    if original_of(path := context.catalogue.collection.path):
        hint = "Drops every decision and run that was made in this copy."
        _button(
            context, "Reset scratch copy", "restart_alt", hint, lambda: reset_scratch(path).name
        )


def _remove(path: Path, original: Path) -> str:
    remove_scratch(path)
    return original.name


def _button(context: Context, label: str, icon: str, hint: str, act: Callable[[], str]) -> None:
    """`act` returns the collection to open. It waits for the open one's jobs to end."""

    def clicked() -> None:
        try:
            select(collection=act(), run=None)
        except SemilatentError as error:
            st.toast(code(str(error)), icon=":material/error:")
        else:
            st.query_params.pop("topic", None)
            st.toast(f"Done: {label.lower()}.", icon=":material/check_circle:")

    name = st.session_state["collection"]
    is_busy = any(job.collection == name for job in context.workspace.jobs.active())
    st.button(label, icon=f":material/{icon}:", help=hint, on_click=clicked, disabled=is_busy)
