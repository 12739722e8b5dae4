"""Run the papers' experiments on a collection, and read their results."""

from collections.abc import Hashable
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any

import streamlit as st

from semilatent.errors import SemilatentError
from semilatent.experiments.protocols import PROTOCOLS
from semilatent.figures.style import modality_look
from semilatent.models.modalities import media_of
from semilatent.storage.collection import Collection
from semilatent.storage.experiment import ExperimentResult, ExperimentSettings, stored_results
from semilatent.workflows.browsing import Catalogue
from semilatent.workflows.experimenting import MOST_REPEATS, prepare
from semilatent.workflows.experimenting.data import ExperimentData
from semilatent.workflows.jobs import Job, Jobs
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import Block, badge, box, draw, empty, section, text
from semilatent_dashboard.components.controls import MAYBE, YES
from semilatent_dashboard.components.experiments import downloads, show_panels
from semilatent_dashboard.components.jobs import start_job, watch
from semilatent_dashboard.context import Context

_REFRESH = 4.0  # Seconds between looks at a result that is growing


@lru_cache(32)
def _prepared(collection: Collection, revision: Hashable, *chosen: Any) -> ExperimentData:
    return prepare(collection, ExperimentSettings(1, *chosen))


def _data(collection: Collection, settings: ExperimentSettings) -> ExperimentData:
    _, *chosen = (tuple(v) if isinstance(v, list) else v for v in asdict(settings).values())
    return _prepared(collection, collection.revision, *chosen)


def _is_current(collection: Collection, result: ExperimentResult) -> bool:
    try:
        return _data(collection, result.settings).fingerprint == result.fingerprint
    except SemilatentError:  # It names an attribute or a column that has gone.
        return False


def show(context: Context, catalogue: Catalogue) -> None:
    frame.header("Experiments", "Check what the two papers claim, on your own collection.")
    collection, jobs = catalogue.collection, context.workspace.jobs
    results, name = stored_results(collection), st.query_params.get("experiment")
    running = {
        job.arguments["name"]: job
        for job in jobs.active()
        if job.kind == "experiment" and job.collection == collection.name
    }
    if name in PROTOCOLS:
        own = [result for result in results if result.name == name]
        _experiment(name, collection, own, jobs, running.get(name))
        return
    newest = {result.name: result for result in reversed(results)}
    cards = (_card(one, collection, newest.get(one), one in running) for one in PROTOCOLS)
    draw("experiments", box("grid", *cards, width=290), on_action=st.query_params.update)


def _state(collection: Collection, result: ExperimentResult | None, is_running: bool) -> Block:
    if is_running:
        return badge("Running", MAYBE)
    if result is None:
        return badge("Not run yet")
    if not _is_current(collection, result):
        return badge("Out of date", MAYBE)
    done = result.share_done
    return badge("Done", YES) if done == 1 else badge(f"Stopped at {int(100 * done)}%", MAYBE)


def _card(name: str, collection: Collection, result: ExperimentResult | None, on: bool) -> Block:
    protocol = PROTOCOLS[name]
    obstacle = "" if result else _data(collection, ExperimentSettings()).obstacle(name)
    state = text(_sentence(obstacle), "warning") if obstacle else _state(collection, result, on)
    head = box("tight", text(protocol.title, "heading"), text(protocol.source, "note"))
    return box(
        "card", head, text(protocol.purpose), box("wrap", state), action={"experiment": name}
    )


def _sentence(obstacle: str) -> str:
    return f"{obstacle[0].upper()}{obstacle[1:]}."


def _leave() -> None:
    st.query_params.pop("experiment", None)


def _experiment(
    name: str, collection: Collection, results: list[ExperimentResult], jobs: Jobs, job: Job | None
) -> None:
    protocol = PROTOCOLS[name]
    st.button(
        "All experiments",
        type="tertiary",
        icon=":material/arrow_back:",
        on_click=_leave,
    )
    draw("about", section(f"{protocol.title} ({protocol.source})", protocol.purpose))
    left, right = st.columns([5, 2], gap="medium")
    with right, st.container(border=True):
        result = _chosen(results, f"{collection.name}-{name}")
        settings = _settings(collection, name, result)
        obstacle = "choose a modality"
        if settings.modalities:
            obstacle = _data(collection, settings).obstacle(name)
        label = _label(collection, result, settings)
        can_run = not (obstacle or job or label == "Done")
        if st.button(label, type="primary", width="stretch", disabled=not can_run):
            title = f"{protocol.title} on {collection.name}"
            start_job(
                jobs, "experiment", title, collection.name, name=name, settings=asdict(settings)
            )
    with left:
        if job:
            watch(jobs, job)
            st.fragment(_growing, run_every=_REFRESH)(collection, name, job)
        elif result and result.grids:
            _finished(collection, result)
        elif obstacle:
            draw("none", empty("block", "This cannot run here", _sentence(obstacle)))
        else:
            advice = "It runs in the background, and goes on from where it was if it is stopped."
            draw("none", empty("science", "Not run yet", advice))
    if result and result.grids and not job:
        with right:
            downloads(result)


def _growing(collection: Collection, name: str, job: Job) -> None:
    newest = next((one for one in stored_results(collection) if one.name == name), None)
    asked = replace(ExperimentSettings(**job.arguments["settings"]), sizes=None)
    if newest and replace(newest.settings, sizes=None) == asked and _is_current(collection, newest):
        show_panels(newest)


def _finished(collection: Collection, result: ExperimentResult) -> None:
    if not _is_current(collection, result):
        st.warning(
            "Labels or words have changed since this was measured.", icon=":material/history:"
        )
    show_panels(result)


def _chosen(results: list[ExperimentResult], key: str) -> ExperimentResult | None:
    """The newest, unless there are results of several settings to choose from."""
    if len(results) < 2:
        return next(iter(results), None)
    names = [_described(result.settings) for result in results]
    key = f"result-{key}-{hash(tuple(names))}"
    return results[
        st.selectbox("Result", range(len(names)), format_func=names.__getitem__, key=key)
    ]


def _described(settings: ExperimentSettings) -> str:
    parts = [", ".join(modality_look(name).name for name in settings.modalities or [])]
    parts += [settings.target] * (settings.target != "class") + [f"seed {settings.seed}"]
    parts += ["chosen attributes"] * (settings.attributes is not None)
    return " · ".join([*parts, *filter(None, ["/".join(map(str, settings.sizes or []))])])


def _settings(
    collection: Collection, name: str, result: ExperimentResult | None
) -> ExperimentSettings:
    """They start from those of the result that is shown."""
    start = result.settings if result else ExperimentSettings()
    key = f"{collection.name}-{name}-{hash(repr(start))}"
    names = media_of(collection.modalities)
    names += [one for one in start.modalities or [] if one in collection.modalities.keys() - names]
    modalities = st.multiselect(
        "Modalities",
        names,
        [one for one in names if one in (start.modalities or names)],
        format_func=lambda one: modality_look(one).name,
        key=f"modalities-{key}",
    )
    targets = list(dict.fromkeys([start.target, "class", *collection.targets()]))
    target = st.selectbox("Target", targets, key=f"target-{key}") if targets[1:] else targets[0]
    advice = "Each draws its own items, classes and attributes. Finished ones are kept."
    repeats = st.number_input(
        "Repeats", 1, MOST_REPEATS, start.repeats, help=advice, key=f"n-{key}"
    )
    seed = st.number_input("Seed", 0, 2**32 - 1, start.seed, key=f"seed-{key}")
    ordered = [one for one in collection.modalities if one in modalities]
    return replace(start, repeats=repeats, modalities=ordered, target=target, seed=seed)


def _label(
    collection: Collection, result: ExperimentResult | None, settings: ExperimentSettings
) -> str:
    if result is None or replace(result.settings, repeats=settings.repeats) != settings:
        return "Run"
    if not _is_current(collection, result):
        return "Run again"
    return "Done" if result.share_done == 1 and result.settings == settings else "Go on"
