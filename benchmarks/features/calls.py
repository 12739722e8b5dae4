"""Each feature's call in Python and its command, in the order in which they are timed."""

from collections.abc import Callable
from typing import NamedTuple

import semilatent as api
from benchmarks.features.case import EXPERIMENT, Case
from semilatent.workflows import (
    agreement,
    annotating,
    browsing,
    carrying,
    comparing,
    correcting,
    finding,
    inspecting,
    listings,
    ontology,
    previews,
    promoting,
    sides,
    topic_queue,
)
from semilatent.workflows.importing import label_differences
from semilatent.workflows.run_context import is_discovered


class Feature(NamedTuple):
    name: str
    call: Callable[[Case], object] | None
    command: Callable[[Case], list[object]] | None = None
    step: str = ""  # of `benchmarks.pages`, where one click is its page
    needs_media: bool = False


def _browse(case: Case) -> object:
    collection = api.Collection(case.collection)
    return browsing.Catalogue(collection, collection.labels()).matching([], case.word)


def _promote(case: Case) -> object:
    return promoting.next_round(case.run, next(filter(is_discovered, case.run.topics)).id, {})


def _queue(name: str, queue: str, step: str) -> Feature:
    return Feature(f"Queue: {name}", lambda c: correcting.queue(c.run, queue), step=step)


def _export(what: str, file: str) -> Feature:
    return Feature(
        f"Export {what}, {file.rpartition('.')[2]}",
        lambda c: api.export(c.collection, c.folder / file, what),
        lambda c: ["export", c.collection, c.folder / file, "--what", what],
    )


def _modalities(case: Case) -> list[str]:
    return ["--modalities", ",".join(case.modalities)] if case.modalities else []


EXPORTS = {
    "labels": "labels.csv",
    "decisions": "decisions.csv",
    "topics": "topics.csv",
    "profiles": "profiles.csv",
    "predictions": "predictions.csv",
}

FEATURES = [
    Feature("Help", None, lambda c: ["--help"]),
    Feature("Start the app", None),
    Feature(
        "Import",
        lambda c: api.import_source(c.source, c.collection, c.modalities),
        lambda c: ["import", c.source, c.collection, *_modalities(c)],
    ),
    Feature(
        "What a second import would change",
        lambda c: label_differences(c.source, c.collection),
        lambda c: ["import", c.source, c.collection, "--dry-run"],
    ),
    Feature("Train M2LATM", lambda c: api.train(c.collection), lambda c: ["train", c.collection]),
    Feature("Browse items", _browse, step="To Collections"),
    Feature(
        "Attributes' worth",
        lambda c: ontology.attribute_table(c.run.collection),
        step="To Ontology and training",
    ),
    Feature(
        "Topics",
        lambda c: listings.list_topics(c.run),
        lambda c: ["topics", c.run_path()],
        "To Topics",
    ),
    Feature("Modalities", lambda c: listings.association_table(c.run), step="To Modalities"),
    Feature("Similarity", lambda c: comparing.similarity(c.run), step="To Similarity"),
    Feature(
        "Surprises",
        lambda c: listings.list_surprises(c.run),
        lambda c: ["surprises", c.run_path(), "--json"],
        "To Surprises",
    ),
    Feature("Queue: topics", lambda c: topic_queue.topic_queue(c.run), step="To Review"),
    _queue("wrong classes", correcting.CLASSES, "To Correct"),
    _queue("attributes", correcting.ATTRIBUTES, "Wrong or missing"),
    _queue("label next", correcting.UNLABELLED, "Label next"),
    Feature("Promote a topic", _promote, step="To Promote"),
    Feature(
        "Find by attributes", lambda c: finding.find(c.run, c.attribute), step="Find by a label"
    ),
    Feature(
        "More like this", lambda c: finding.more_like(c.run, c.examples[0]), step="More like this"
    ),
    Feature("Find by words", lambda c: annotating.retrieve(c.run, c.word)),
    Feature(
        "Predict one item, with details",
        lambda c: inspecting.inspect(api.predict(c.run, c.one)).details(),
        lambda c: ["predict", c.run_path(), c.one, "--details"],
    ),
    Feature(
        "Predict as many as were imported",
        lambda c: api.predict(c.run, c.source).listing(),
        lambda c: ["predict", c.run_path(), c.source, "--json"],
    ),
    Feature(
        "Zero-shot",
        lambda c: api.match_classes(c.run, c.described).listing(),
        lambda c: ["zero-shot", c.run_path(), c.folder / "described.csv"],
    ),
    Feature(
        "Few-shot",
        lambda c: api.match_classes(c.run, c.shown).listing(),
        lambda c: ["few-shot", c.run_path(), c.folder / "shown.csv"],
    ),
    Feature("Prepare a run's pages", lambda c: previews.warm(c.run)),
    Feature(
        "A decision", lambda c: api.Reviewer(c.run.collection, "A").set_class(c.examples[0], None)
    ),
    Feature("Agreement", lambda c: agreement.agreement(c.run.collection), step="Agreement"),
    *(_export(what, file) for what, file in EXPORTS.items()),
    _export("labels", "labels.parquet"),
    _export("labels", "labels.xlsx"),
    Feature(
        "Report",
        lambda c: api.write_report(c.run, c.folder / "report.html"),
        lambda c: ["report", c.run_path(), c.folder / "report.html"],
    ),
    Feature("Retrain", lambda c: api.retrain(c.run), lambda c: ["retrain", c.run_path()]),
    Feature(
        "Compare runs",
        lambda c: carrying.match_runs(c.run, api.Run(c.run_path(2))),
        step="Compare runs",
    ),
    Feature(
        "Train DAC_mmst",
        lambda c: api.train(c.collection, api.Settings("dac-mmst")),
        lambda c: ["train", c.collection, "--model", "dac-mmst"],
    ),
    Feature("Visual and non-visual topics", lambda c: sides.topics_in(c.joint, sides.VISUAL)),
    Feature(
        f"Experiment: {EXPERIMENT}, once",
        lambda c: api.experiment(EXPERIMENT, c.collection, api.ExperimentSettings(1)),
        lambda c: ["experiment", EXPERIMENT, c.collection, "--repeats", 1],
    ),
    Feature(
        "Relink",
        lambda c: api.relink(c.collection, c.move_source()),
        lambda c: ["relink", c.collection, c.move_source()],
        needs_media=True,
    ),
    Feature("The slowest click of any page", None),
]
