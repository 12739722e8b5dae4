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
from semilatent_dashboard.components.runs import compare_runs
from semilatent_dashboard.components.wording import count
from semilatent_dashboard.context import Context
from semilatent_dashboard.workspace import worth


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
        label = f"Train with {count(len(attributes), 'attribute')}"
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
    with st.spinner("Measuring each attribute's worth…"):
        table = worth(catalogue.collection, target)
    picker = AttributePicker(catalogue.collection, table)
    picker.show()
    return picker.ticked


def _settings(collection: Collection) -> dict[str, Any]:
    def kept(name: str) -> dict[str, Any]:
        return {"key": f"{name}-{collection.name}", "persist_state": "session"}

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
    n_topics = st.number_input(
        "Topics in each modality",
        1,
        MOST_TOPICS,
        None,
        placeholder="Automatic",
        help="In all. Automatic makes room for each attribute and class, and for more "
        "discovered topics the more items there are.",
        **kept("topics"),
    )
    seed = st.number_input("Seed", 0, 2**32 - 1, help="One seed gives one result.", **kept("seed"))
    return {"modalities": modalities, "target": target, "n_topics": n_topics, "seed": seed}
