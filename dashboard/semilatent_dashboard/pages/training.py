"""Choose attributes and settings, train, and compare runs."""

from typing import Any

import streamlit as st

from semilatent.figures.style import modality_look
from semilatent.inference.priors import MOST_TOPICS
from semilatent.storage.collection import Collection
from semilatent.workflows.browsing import Catalogue
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import draw, empty
from semilatent_dashboard.components.jobs import start_job, watch
from semilatent_dashboard.components.ontology import AttributePicker
from semilatent_dashboard.components.runs import MODELS, compare_runs
from semilatent_dashboard.components.wording import count
from semilatent_dashboard.context import Context

_BY_SIZE, _LEARNED, _SET = "By size", "Learned", "Set"


def show(context: Context, catalogue: Catalogue) -> None:
    frame.header("Ontology and training", "Choose the attributes to teach. The rest is discovered.")
    if st.session_state.pop("finished-job", None) == "train":
        st.session_state["step"] = "Compare runs"
    if frame.tabs("step", "Train", "Compare runs") == "Train":
        _train(context, catalogue)
    elif context.run is None:
        draw("runs", empty("tune", "No run to compare yet", "Each training is kept as a run."))
    else:
        compare_runs(context.runs, context.run)


def _train(context: Context, catalogue: Catalogue) -> None:
    collection, jobs = catalogue.collection, context.workspace.jobs
    left, right = st.columns([5, 3], gap="medium")
    panel = right.container(border=True)
    with panel:
        settings = _settings(collection)
    with left:
        attributes = _attributes(catalogue, settings["target"])
    with panel:
        label = "Train with " + (
            count(len(attributes), "attribute") if attributes else "no attributes"
        )
        is_ready = bool(settings["modalities"])
        if st.button(label, type="primary", width="stretch", disabled=not is_ready):
            title = f"Training {collection.name}"
            start_job(jobs, "train", title, collection.name, attributes=attributes, **settings)
    with right:
        for job in jobs.active():
            if job.collection == collection.name:
                watch(jobs, job)


def _attributes(catalogue: Catalogue, target: str) -> list[str]:
    if not catalogue.labels.attribute_names:
        advice = "Training will find class topics and discover the rest by itself."
        draw("attributes", empty("sell", "This collection has no attributes", advice))
        return []
    picker = AttributePicker(catalogue, target)
    picker.show()
    return picker.ticked


def _settings(collection: Collection) -> dict[str, Any]:
    def kept(name: str) -> dict[str, Any]:
        return {"key": f"{name}-{collection.name}", "persist_state": "session"}

    model = st.radio(
        "Model",
        MODELS,
        format_func=MODELS.__getitem__,
        captions=[
            "A topic for each attribute and class, and discovered ones.",
            "Visual and non-visual topics, for media with text. Attributes get detectors only.",
        ],
        **kept("model"),
    )
    names = list(collection.modalities)
    modalities = st.multiselect(
        "Modalities",
        names,
        names,
        format_func=lambda name: modality_look(name).name,
        help="The kinds of word to learn from.",
        **kept("modalities"),
    )
    target = st.selectbox(
        "Target",
        list(dict.fromkeys(["class", *collection.targets()])),
        help="The column whose values are the classes.",
        **kept("target"),
    )
    ways = [_BY_SIZE, _LEARNED, _SET][model == "dac-mmst" :]
    way = st.segmented_control(
        "Number of topics",
        ways,
        default=ways[0],
        required=True,
        help=f"{_BY_SIZE}: room for each attribute and class, and more discovered topics the more "
        f"items there are. {_LEARNED}: as many as the data support (a stick-breaking prior).",
        **kept(f"count-{model}"),
    )
    n_topics: int | str | None = "auto" if way == _LEARNED else None
    if way == _SET:
        label = "Visual topics" if model == "dac-mmst" else "Topics in each modality, in all"
        n_topics = st.number_input(label, 1, MOST_TOPICS, 100, **kept("topics"))
    seed = st.number_input("Seed", 0, 2**32 - 1, help="One seed gives one result.", **kept("seed"))
    chosen = {"model": model, "modalities": modalities, "target": target}
    return chosen | {"n_topics": n_topics, "seed": seed}
