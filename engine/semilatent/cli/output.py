"""Results on stdout, and progress on stderr."""

import json
import sys
import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from semilatent.progress import Progress

if TYPE_CHECKING:
    from semilatent.storage.run import Run

LINE_EVERY = 3.0  # seconds


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False), flush=True)


def plain(value: Any) -> str:
    """A value for a terminal: users' text cannot move the cursor or change colours."""
    if isinstance(value, list):
        return ", ".join(map(plain, value)) or "–"
    if isinstance(value, float):
        return f"{value:.3f}"
    text = "–" if value is None else str(value)
    return "".join(" " if unicodedata.category(letter) == "Cc" else letter for letter in text)


def print_fields(fields: dict[str, Any]) -> None:
    width = max(map(len, fields))
    for name, value in fields.items():
        print(f"{name:<{width}}  {plain(value)}")


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    cells = [list(header), *([plain(value) for value in row] for row in rows)]
    widths = [min(max(map(len, column)), 40) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def print_run(run: "Run", as_json: bool) -> None:
    """Metrics with suggested corrections appear only where a held-out item has one."""
    summary, metrics = run.summary, {"metrics": run.metrics}
    if summary.n_corrected:
        metrics["metrics_with_corrections"] = summary.metrics_with_corrections
    if as_json:
        return print_json({"run": str(run.path), **metrics})
    fields: dict[str, Any] = {"run": run.path, "measured on": summary.evaluation}
    for suffix, values in zip(["", " with corrections"], metrics.values(), strict=False):
        fields |= {name + suffix: value for name, value in values.items() if value is not None}
    return print_fields(fields)


def print_skipped(skipped: list[dict[str, str]]) -> None:
    for one in skipped:
        print(f"Skipped {plain(one['id'])}: {plain(one['reason'])}", file=sys.stderr)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar with the time left on a terminal, and elsewhere a line every few seconds."""
    from rich.console import Console
    from rich.progress import Progress as Bars

    console = Console(stderr=True)
    with Bars(console=console, transient=True, disable=not console.is_terminal) as bars:
        tasks: dict[str, Any] = {}
        said = time.monotonic()

        def report(stage: str, done: float, total: float) -> None:
            nonlocal said
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
            for name, task in tasks.items():
                bars.update(task, visible=name == stage)
            bars.update(tasks[stage], completed=done, total=total)
            if not console.is_terminal and not total:  # a notice, which comes only once
                print(stage, file=sys.stderr, flush=True)
            elif not console.is_terminal and time.monotonic() > said + LINE_EVERY:
                said, task = time.monotonic(), bars.tasks[tasks[stage]]
                left = f", {task.time_remaining} s left" if task.time_remaining else ""
                print(f"{stage}: {task.percentage:.0f}%{left}", file=sys.stderr, flush=True)

        yield report
