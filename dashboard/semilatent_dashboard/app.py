"""The shell: navigation, the choice of collection and run, and jobs. A page is a line in PAGES."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple

import streamlit as st

from semilatent.errors import ReadOnlyError, SemilatentError
from semilatent.storage.run import runs_in
from semilatent.workflows.previews import queue_previews
from semilatent_assets import ICON, LOGO
from semilatent_dashboard.components import frame, read_only
from semilatent_dashboard.components.background import preload
from semilatent_dashboard.components.blocks import WEB, draw, empty
from semilatent_dashboard.components.demo import reset_button, tour_banner
from semilatent_dashboard.components.jobs import job_panel, open_results, watch
from semilatent_dashboard.components.runs import describe
from semilatent_dashboard.components.signing import signature
from semilatent_dashboard.context import Context, chooser, select
from semilatent_dashboard.pages import (
    collections,
    correct,
    experiments,
    export,
    find,
    modalities,
    new_classes,
    ontology,
    predict,
    promote,
    retrain,
    review,
    sides,
    similarity,
    surprises,
    team,
    topics,
    training,
)
from semilatent_dashboard.workspace import Workspace


class Page(NamedTuple):
    group: Literal["Collection", "Explore", "Improve", "Use"]
    path: str
    title: str
    icon: str
    show: Callable[..., None]  # Given the context, and then the catalogue or run that it needs
    needs: Literal["", "catalogue", "run"]


PAGES = [
    Page("Collection", "collections", "Collections", "photo_library", collections.show, ""),
    Page("Collection", "training", "Ontology and training", "tune", training.show, "catalogue"),
    Page("Collection", "ontology", "Classes and attributes", "sell", ontology.show, "catalogue"),
    Page("Explore", "topics", "Topics", "grid_view", topics.show, "run"),
    Page("Explore", "modalities", "Modalities", "graphic_eq", modalities.show, "run"),
    Page("Explore", "similarity", "Similarity", "compare_arrows", similarity.show, "run"),
    Page("Explore", "surprises", "Surprises", "bolt", surprises.show, "run"),
    Page("Explore", "sides", "Visual and non-visual", "visibility", sides.show, "run"),
    Page("Improve", "review", "Review", "rate_review", review.show, "run"),
    Page("Improve", "promote", "Promote", "upgrade", promote.show, "run"),
    Page("Improve", "correct", "Correct", "rule", correct.show, "run"),
    Page("Improve", "new-classes", "New classes", "new_label", new_classes.show, "run"),
    Page("Improve", "retrain", "Retrain", "model_training", retrain.show, "run"),
    Page("Improve", "team", "Team", "group", team.show, "catalogue"),
    Page("Use", "find", "Find", "search", find.show, "run"),
    Page("Use", "predict", "Predict", "online_prediction", predict.show, "run"),
    Page("Use", "experiments", "Experiments", "science", experiments.show, "catalogue"),
    Page("Use", "export", "Export", "download", export.show, "catalogue"),
]
_CHANGING = ("training", "ontology", "experiments")  # As all under "Improve" are
_DECIDING = ("review", "promote", "correct", "new-classes")
_queue_previews_once = lru_cache(256)(queue_previews)


def main(workspace: Workspace) -> None:
    st.set_page_config("Semilatent", str(ICON), "wide", initial_sidebar_state=264)
    st.logo(str(LOGO), size="large", icon_image=str(ICON))
    st.html(WEB / "page.css")
    context = Context(workspace)
    groups: dict[str, list[Any]] = {}
    for page in PAGES:
        context.pages[page.path] = st.Page(
            partial(_show, page, context),
            title=page.title,
            icon=f":material/{page.icon}:",
            url_path=page.path,
            default=page is PAGES[0],
        )
        groups.setdefault(page.group, []).append(context.pages[page.path])
    current = st.navigation(groups, expanded=True)
    if going := st.session_state.pop("going", None):
        context.go(**going)
    open_results(workspace.jobs)
    with st.sidebar:
        with st.container():
            try:
                _choose(context)
            except SemilatentError as error:
                context.fault = str(error)
            reset_button(context)
        job_panel(workspace.jobs)
        (read_only.read_only_mark if read_only.is_read_only() else signature)()
    read_only.tell_refusal()
    current.run()
    frame.preload_charts()


def _choose(context: Context) -> None:
    workspace = context.workspace
    if not (names := workspace.names()):
        return
    name = chooser("collection", "Collection", _best_first(names), on_change=_changed_collection)
    context.catalogue = workspace.catalogue(name)
    collection = context.catalogue.collection
    if not (runs := [path.name for path in runs_in(collection)]):
        return
    for run in runs:
        with suppress(SemilatentError):
            context.runs[run] = workspace.run(collection, run)
    chosen = chooser("run", "Run", runs, on_change=_changed_run, help="One training, as it ended.")
    context.run = workspace.run(collection, chosen)
    st.caption(describe(context.run))
    _queue_previews_once(workspace.jobs, context.run)
    preload(context.run)


def _best_first(names: list[str]) -> list[str]:
    """The video sample shows the most, so it is the one that opens."""
    return sorted(names, key=lambda name: name != "social-events")


def _changed_collection() -> None:
    select(run=None)
    _changed_run()


def _changed_run() -> None:
    st.query_params.pop("topic", None)


def _show(page: Page, context: Context) -> None:
    tour_banner(context)
    if read_only.is_read_only() and (page.group == "Improve" or page.path in _CHANGING):
        read_only.read_only_note()
    is_alone = page.path in _DECIDING and context.who and context.run
    (_by_itself if is_alone else _unless_refused)(page, context)


@st.fragment
def _by_itself(page: Page, context: Context) -> None:
    """A decision draws its page again, and spares server and browser the shell."""
    collection, run = context.opened.collection, context.run
    context.catalogue = context.workspace.catalogue(collection.name)
    if context.catalogue.collection is not collection or not (run and run.path.exists()):
        st.rerun()
    _unless_refused(page, context)


def _unless_refused(page: Page, context: Context) -> None:
    try:
        with st.container(key=f"page-{page.path}"):
            _page(page, context)
    except ReadOnlyError as error:
        read_only.refused(error)
        st.rerun()


def _page(page: Page, context: Context) -> None:
    if not page.needs:
        page.show(context)
    elif (needed := getattr(context, page.needs)) is not None:
        page.show(context, needed)
    else:
        st.title(page.title, anchor=False)
        _not_yet(context)


def _not_yet(context: Context) -> None:
    """What stands between the user and this page."""
    jobs = context.workspace.jobs
    name = context.catalogue.collection.name if context.catalogue else None
    if context.fault:
        frame.problem(context.fault)
    elif job := next((job for job in jobs.active() if name in (None, job.collection)), None):
        draw("wait", empty("hourglass_top", "Nearly there", "This page opens when the job ends."))
        watch(jobs, job)
    elif name is None:
        draw("none", empty("photo_library", "No collection yet", "Import some media to begin."))
        _lead_to(context, "collections", "Import a collection")
    else:
        advice = "Training learns your attributes and discovers the ones that you did not name."
        draw("none", empty("tune", f"{name} has not been trained yet", advice))
        _lead_to(context, "training", "Choose attributes and train")


def _lead_to(context: Context, page: str, label: str) -> None:
    if read_only.is_read_only():
        return
    if st.container(horizontal_alignment="center").button(label, type="primary"):
        context.go(page)


def show_error(error: Exception) -> bool:
    """A message in place of a traceback, which goes to the terminal."""
    if isinstance(error, SemilatentError):
        frame.problem(error)
    else:
        st.error("This page ran into a fault. The terminal that started the app has the details.")
    return True
