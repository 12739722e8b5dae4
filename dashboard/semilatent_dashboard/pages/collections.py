"""Import collections, look through their items, and see what is labelled."""

import streamlit as st

from semilatent.errors import SemilatentError
from semilatent.figures.style import modality_look
from semilatent.storage.run import runs_in
from semilatent.workflows.browsing import Catalogue
from semilatent.workflows.jobs import Jobs
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import (
    Block,
    badge,
    box,
    draw,
    empty,
    grid,
    row,
    table,
    text,
)
from semilatent_dashboard.components.demo import demo_buttons
from semilatent_dashboard.components.importing import import_form
from semilatent_dashboard.components.items import item_dialog, item_grid, poster
from semilatent_dashboard.components.jobs import watch
from semilatent_dashboard.components.labels import label_coverage
from semilatent_dashboard.components.read_only import is_read_only
from semilatent_dashboard.components.relinking import relink_form
from semilatent_dashboard.components.topics import modality_badge
from semilatent_dashboard.components.wording import count
from semilatent_dashboard.context import Context, select
from semilatent_dashboard.workspace import Workspace

_PAGE = 28


def show(context: Context) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        purpose = "Your videos, images and sounds, with whatever labels they have."
        frame.header("Collections", purpose)
        demo_buttons(context)
    workspace, catalogue = context.workspace, context.catalogue
    if not (names := workspace.names()):
        _welcome(workspace)
        return
    cards = (_card(workspace, name, name == st.session_state["collection"]) for name in names)
    draw(
        "collections",
        grid(cards, 340 if len(names) < 4 else 205),
        on_action=lambda action: select(**action, run=None),
    )
    if st.session_state.pop("finished-job", None) == "import":
        st.session_state["view"] = "Items"
    if not is_read_only():
        _warnings(workspace.jobs, st.session_state["collection"])
    if catalogue:
        relink_form(catalogue.collection)
    view = frame.tabs(
        "view", "Items", "Labels", "Skipped files", *["Import"] * (not is_read_only())
    )
    if view == "Import":
        import_form(workspace, catalogue.collection if catalogue else None)
    elif catalogue is None:
        frame.problem(context.fault)
    elif view == "Items":
        _browse(catalogue)
    elif view == "Labels":
        draw("labels", *label_coverage(catalogue))
    else:
        _skipped(catalogue.collection.skipped)


def _warnings(jobs: Jobs, name: str) -> None:
    """Those of the collection's imports, until they are dismissed."""
    for job in jobs.all():
        if job.collection == name and (warnings := job.result.get("warnings")):
            with st.container(horizontal=True, vertical_alignment="center"):
                draw(job.id, *(text(warning, "warning") for warning in warnings))
                st.button("Dismiss", key=f"warned-{job.id}", on_click=jobs.dismiss, args=[job])


def _welcome(workspace: Workspace) -> None:
    if active := workspace.jobs.active():
        advice = "The media is being turned into words. You can leave this page: the work goes on."
        draw("welcome", empty("hourglass_top", "Getting your first collection ready", advice))
        watch(workspace.jobs, active[0])
    elif is_read_only():
        draw("welcome", empty("lock", "No collection yet", "This server is read-only."))
    else:
        advice = "Point to a folder of media, or upload one. Your files are only ever read."
        draw("welcome", empty("add_photo_alternate", "Import your first collection", advice))
        import_form(workspace)


def _card(workspace: Workspace, name: str, is_chosen: bool) -> Block:
    try:
        collection = workspace.collection(name)
    except SemilatentError:
        return box(
            "card" + ".chosen" * is_chosen,
            text(name, "name"),
            text("It cannot be opened.", "problem"),
            action={"collection": name},
        )
    ids = collection.items["id"]
    posters = [poster(collection, item) for item in ids[:: max(1, len(ids) // 6)][:6]]
    facts = f"{count(len(ids), 'item')} · {count(len(runs_in(collection)), 'run')}"
    return box(
        "card.collection" + ".chosen" * is_chosen,
        box("lines", text(name, "name"), text(facts, "label")),
        box("even", *posters) if any(posters) else badge("No media", sign="bar_chart"),
        help=", ".join(modality_look(modality).name for modality in collection.modalities),
        action={"collection": name},
    )


@st.fragment
def _browse(catalogue: Catalogue) -> None:
    collection = catalogue.collection
    left, right = st.columns([3, 2])
    facets = left.multiselect(
        "Filter",
        catalogue.facets,
        format_func=lambda facet: f"{facet[0].removeprefix('column ')}: {facet[1]}",
        placeholder="Filter by class, attribute, missing labels or any column",
        label_visibility="collapsed",
    )
    words = right.text_input(
        "Search", placeholder="Search names and text", label_visibility="collapsed"
    )
    rows = catalogue.matching(facets, words)
    if not len(rows):
        draw("items", empty("search_off", "No item matches", "Take a filter away to see more."))
        return
    pager = frame.Pager("items", len(rows), _PAGE, collection.name, facets, words)
    ids, classes = collection.items["id"], catalogue.labels.classes
    tiles = item_grid(
        collection, ((ids.iat[n], classes[n] or "No class") for n in rows[pager.rows])
    )
    clicked = draw(
        "items",
        box(
            "spread",
            text(count(len(rows), "item"), "note"),
            box("wrap", *map(modality_badge, collection.modalities)),
        ),
        tiles,
    )
    pager.controls()
    if "item" in clicked:
        item_dialog(catalogue, clicked["item"])


def _skipped(skipped: list[dict[str, str]]) -> None:
    if not skipped:
        draw("skipped", empty("task_alt", "Nothing was skipped", "Every file could be read."))
        return
    pager = frame.Pager("skipped", len(skipped), 50)
    rows = (row(entry["id"], entry["reason"]) for entry in skipped[pager.rows])
    draw("skipped", table(["Item", "Why it was skipped"], rows))
    pager.controls()
