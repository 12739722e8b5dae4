"""Retraining, and what the last one changed."""

from functools import lru_cache

from semilatent.analysis.topics import Topic
from semilatent.storage.run import Run
from semilatent.workflows.retraining import Changes, changes
from semilatent.workflows.reviewed import reviewed
from semilatent_dashboard.components.blocks import (
    Block,
    badge,
    bar,
    box,
    draw,
    empty,
    figures,
    grid,
    row,
    section,
    table,
    text,
)
from semilatent_dashboard.components.controls import NO, YES
from semilatent_dashboard.components.desk import header
from semilatent_dashboard.components.jobs import watch
from semilatent_dashboard.components.runs import METRICS
from semilatent_dashboard.components.topics import opening, topic_badge, topic_glance
from semilatent_dashboard.components.wording import count
from semilatent_dashboard.context import Context

_MOST_CARDS = 8
_changes = lru_cache(8)(changes)


def show(context: Context, run: Run) -> None:
    header(context, "Retrain", "Go on from this run's topics, with the labels as they are now.")
    jobs, names = context.workspace.jobs, list(context.runs)
    for job in jobs.active():
        if (job.kind, job.collection) == ("retrain", run.collection.name):
            watch(jobs, job)
            return
    before = run.summary.started_from or next(iter(names[names.index(run.name) + 1 :]), "")
    if (earlier := context.runs.get(before)) is None:
        advice = "Review, promote and correct, and then retrain to see what your decisions changed."
        draw("changes", empty("model_training", f"{run.name} has no earlier run", advice))
        return
    found = _changes(earlier, run)
    how = "" if run.summary.started_from else "It was trained from a cold start."
    groups = ("gained", "lost", "moved", "kept")
    totals = figures(*((str(len(getattr(found, name))), f"topics {name}") for name in groups))
    clicked = draw(
        "changes",
        section(f"What changed from {before} to {run.name}", how, totals),
        box("halves.changes", _metrics(earlier, run, found), _moved(earlier, run, found)),
        _topics("Gained", f"With no clear match in {before}.", run, found.gained),
        _topics("Lost", f"With no clear match in {run.name}.", earlier, found.lost),
    )
    context.follow(clicked)


def _metrics(earlier: Run, run: Run, found: Changes) -> Block:
    n_corrected, rows = run.summary.n_corrected, []
    for key, (name, meaning) in METRICS.items():
        if key in found.metrics.index:
            before, after, change = found.metrics.loc[key]
            cells = [_share(before), _share(after), _change(change)]
            if n_corrected:
                cells.append(_share(run.summary.metrics_with_corrections.get(key)))
            rows.append(row(text(name, "name"), *cells, help=meaning))
    head = ["", earlier.name, run.name, "Change", *["With corrections"] * bool(n_corrected)]
    note = "No test label was changed on a model's suggestion."
    if n_corrected:
        note = (
            f"Only the last column counts the changes to {count(n_corrected, 'test item')} "
            "that a model suggested, since those flatter it."
        )
    if not rows:
        return section("Metrics", "These runs have no labelled test items to be measured on.")
    return section("Metrics", f"On {run.summary.evaluation}. {note}", table(head, rows))


def _share(value: float | None) -> str:
    return f"{value:.1%}" if value is not None and value >= 0 else "–"  # NaN is not


def _change(change: float) -> Block | str:
    points = round(100 * change, 1)
    return badge(f"{points:+.1f} points", YES if points > 0 else NO) if abs(points) > 0 else "–"


def _badge(run: Run, topic: Topic) -> Block:
    return topic_badge(reviewed(run).named(topic), action=opening(run, topic))


def _topics(title: str, note: str, run: Run, topics: list[Topic]) -> Block | None:
    cards = grid((topic_glance(run, topic) for topic in topics[:_MOST_CARDS]), 250)
    rest = box("wrap", *(_badge(run, topic) for topic in topics[_MOST_CARDS:]))
    return section(title, note, cards, rest) if topics else None


def _moved(earlier: Run, run: Run, found: Changes) -> Block | None:
    rows = [
        row(
            _badge(earlier, m.earlier),
            _badge(run, m.later),
            bar(m.similarity, f"{m.similarity:.2f}"),
        )
        for m in found.moved
    ]
    moved = table([earlier.name, run.name, "Similarity"], rows)
    note = "The same topic with other words, or of another kind."
    return section("Moved", note, moved) if rows else None
