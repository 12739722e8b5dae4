"""What importing a source again would change, shown before it is applied."""

from semilatent.workflows.importing import Differences
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import (
    Block,
    badge,
    box,
    draw,
    figures,
    more,
    row,
    table,
    text,
)
from semilatent_dashboard.components.wording import said

_PAGE, _MOST_NAMES = 12, 12


def show_differences(found: Differences) -> None:
    changes = found.changes.sort_values("applied", ascending=False, kind="stable")
    n_applied = int(changes["applied"].sum())
    counts = figures(
        (f"{len(found.new_items):,}", "new items"),
        (f"{n_applied:,}", "labels change"),
        (f"{len(changes) - n_applied:,}", "reviews stand"),
    )
    pager = frame.Pager("differences", len(changes), _PAGE)
    rows = [
        row(
            one.id,
            one.name or one.field,
            said(one.now),
            said(one.file),
            "Changes" if one.applied else badge("Review stands", sign="person"),
        )
        for one in changes[pager.rows].itertuples()
    ]
    draw(
        "differences",
        counts,
        None if found else text("The source has no new items or labels.", "note"),
        _names("New items", found.new_items),
        _names("New classes", found.new_classes),
        _names("New attributes", found.new_attributes),
        _names("Skipped", [one["id"] for one in found.skipped]),
        table(["Item", "Label", "Now", "In the source", "Outcome"], rows) if rows else None,
    )
    pager.controls()


def _names(title: str, names: list[str]) -> Block | None:
    shown = map(badge, names[:_MOST_NAMES])
    return (
        box("wrap", text(title, "note"), *shown, more(len(names), _MOST_NAMES)) if names else None
    )
