"""Runs side by side."""

from datetime import datetime

import streamlit as st

from semilatent.figures.matrices import confusion_figure
from semilatent.storage.run import Run
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import Block, bar, box, draw, row, table, text
from semilatent_dashboard.components.topics import modality_badge
from semilatent_dashboard.components.wording import code, count

METRICS = {
    "accuracy": ("Classes right", "From the media alone (accuracy)"),
    "accuracy_with_text": ("… with the text too", "accuracy_with_text"),
    "accuracy_topics_only": ("… from topics only", "Without the kernel machine"),
    "attribute_auc": ("Attributes detected", "Mean AUC: 50% is chance"),
    "annotation_f5": ("Words suggested", "F-measure of the top five, from the media alone"),
    "zero_shot_accuracy": ("Unseen classes right", "Zero-shot accuracy, the mean over classes"),
}
MODELS = {"m2latm": "M2LATM", "dac-mmst": "DAC_mmst"}
_MOST_COMPARED = 4


def describe(run: Run) -> str:
    counts = count(len(run.summary.attributes), "attribute"), count(len(run.topics), "topic")
    return " · ".join([*["DAC_mmst"] * (run.summary.settings.model == "dac-mmst"), *counts])


def compare_runs(runs: dict[str, Run], current: Run) -> None:
    others = [name for name in runs if name != current.name]
    names = st.multiselect(
        "Runs to compare", list(runs), [current.name, *others[:1]], max_selections=_MOST_COMPARED
    )
    chosen = [runs[name] for name in names]
    if not chosen:
        return
    draw("runs", table(["", *(text(name, "name") for name in names)], _rows(chosen)))
    measured = [run for run in chosen if any(map(any, run.summary.confusion))]
    for first in range(0, len(measured), 2):
        for place, (column, run) in enumerate(zip(st.columns(2), measured[first:], strict=False)):
            with column, st.container(border=True):
                st.markdown(f"**Confusion in** {code(run.name)}", help="Counts of held-out items.")
                figure = confusion_figure(run.summary.confusion_classes, run.summary.confusion)
                frame.chart(figure, f"confusion-{first + place}", "A confusion matrix")


def _corrected(runs: list[Run]) -> list[Block]:
    """Metrics with the test labels that were changed on a suggestion, if any were."""
    if not any(run.summary.n_corrected for run in runs):
        return []
    rows = [
        row("Test items corrected on a suggestion", *(str(r.summary.n_corrected) for r in runs))
    ]
    for key, (name, _) in METRICS.items():
        values = [run.summary.metrics_with_corrections.get(key) for run in runs]
        if values != [run.metrics.get(key) for run in runs]:
            cells = ("–" if value is None else f"{value:.1%}" for value in values)
            rows.append(row(f"{name}, with those corrections", *cells))
    return rows


def _rows(runs: list[Run]) -> list[Block]:
    rows = []
    for key, (name, meaning) in METRICS.items():
        values = [run.metrics.get(key) for run in runs]
        if any(value is not None for value in values):
            cells = ("–" if value is None else bar(value, f"{value:.1%}") for value in values)
            rows.append(row(text(name, "name"), *cells, help=meaning))
    summaries = [run.summary for run in runs]
    times = (datetime.fromisoformat(summary.created).astimezone() for summary in summaries)
    return [
        *rows,
        row("Measured on", *(summary.evaluation for summary in summaries)),
        row("Model", *(MODELS[summary.settings.model] for summary in summaries)),
        *_corrected(runs),
        row("Went on from", *(summary.started_from or "A cold start" for summary in summaries)),
        row("Target", *(summary.settings.target for summary in summaries)),
        row(
            "Attributes",
            *(text(str(len(s.attributes)), help=", ".join(s.attributes)) for s in summaries),
        ),
        row("Modalities", *(box("wrap", *map(modality_badge, run.modalities)) for run in runs)),
        row("Topics in each modality", *(str(summary.n_topics) for summary in summaries)),
        row(
            "Trained",
            *(
                f"{t:%d %b %Y, %H:%M}, on {count(s.n_trained, 'item')}"
                for t, s in zip(times, summaries, strict=True)
            ),
        ),
    ]
