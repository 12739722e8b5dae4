"""What an import changes, as lines of text."""

import sys

from semilatent.cli.output import plain
from semilatent.workflows.importing import Differences

_MOST_NAMES, _MOST_CHANGES = 10, 200
_WORDS = {True: "yes", False: "no", None: "unknown"}


def print_differences(found: Differences, applied: bool) -> None:
    """What was applied goes to stderr, beside the totals. What would be is the result itself."""
    new = {
        "items": found.new_items,
        "classes": found.new_classes,
        "attributes": found.new_attributes,
    }
    lines = [
        f"New {what} ({len(names):,}): {plain(names[:_MOST_NAMES])}"
        + ", …" * (len(names) > _MOST_NAMES)
        for what, names in new.items()
        if names
    ]
    changes = found.changes.sort_values("applied", kind="stable")
    for item_id, field, name, now, file, is_applied in changes[:_MOST_CHANGES].to_numpy():
        now, file = (plain(_WORDS.get(value, value)) for value in (now, file))
        outcome = f"{now} → {file}" if is_applied else f"the review ({now}) stands against {file}"
        lines.append(f"{plain(item_id)}, {plain(name or field)}: {outcome}")
    if len(changes) > _MOST_CHANGES:
        advice = "" if applied else " --json lists them all."
        lines.append(f"… and {len(changes) - _MOST_CHANGES:,} more changes.{advice}")
    print("\n".join(lines) or "No new items or labels.", file=sys.stderr if applied else sys.stdout)
