"""An experiment's result as JSON, CSV, LaTeX or a page of plots."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from semilatent.errors import SemilatentError
from semilatent.experiments.protocols import PROTOCOLS
from semilatent.experiments.results import Grid
from semilatent.figures.experiments import results_figure
from semilatent.storage.experiment import ExperimentResult
from semilatent.storage.files import replacing
from semilatent.storage.table_files import table_bytes

Results = list[ExperimentResult]

_COMMANDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
}
_LATEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {letter: f"{{{letter}}}" for letter in '[]*"`'}  # After \\, a bracket or a star is an option.
    | {letter: f"\\{name}{{}}" for letter, name in _COMMANDS.items()}
)


def latex_text(words: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", words).translate(_LATEX)


def caption(result: ExperimentResult) -> str:
    settings = result.settings
    how = f"Means of {settings.repeats} repeats, with 95% intervals"
    how = "One repeat" if settings.repeats == 1 else how
    unfinished = [f"Unfinished: {int(100 * result.share_done)}% is measured."]
    words = f"{how}, on {', '.join(settings.modalities or [])}."
    return " ".join([*unfinished * (result.share_done < 1), words, *result.notes])


def _latex_cell(grid: Grid, condition: str, method: str) -> str:
    mean, margin = grid.words(condition, method)
    if not mean:
        return "--"
    mean = f"\\mathbf{{{mean}}}" if grid.is_best(condition, method) else mean
    return f"${mean} \\pm {margin}$" if margin else f"${mean}$"


def _latex_table(result: ExperimentResult, grid: Grid) -> str:
    conditions, methods = grid.means.index, grid.means.columns
    title = f"{PROTOCOLS[result.name].title} on {result.collection}. {grid.panel.title}."

    def line(*cells: str) -> str:
        return " & ".join(cells) + r" \\"

    lines = [
        r"\begin{table}",
        r"\centering\small",
        f"\\caption{{{latex_text(f'{title} {grid.heading}. {caption(result)}')}}}",
        f"\\begin{{tabular}}{{l{'r' * len(conditions)}}}",
        r"\hline",
        line("", *map(latex_text, conditions)),
        r"\hline",
        *(line(latex_text(m), *(_latex_cell(grid, c, m) for c in conditions)) for m in methods),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _latex(results: Results) -> bytes:
    return "\n".join(_latex_table(one, grid) for one in results for grid in one.grids).encode()


def _csv(results: Results) -> bytes:
    table = pd.concat({one.name: one.table for one in results}, names=["experiment"])
    return table_bytes(table.reset_index(0), ".csv")


def _html(results: Results) -> bytes:
    """It holds Plotly itself, so that it opens offline."""
    panels = [(PROTOCOLS[one.name].title, grid) for one in results for grid in one.grids]
    return results_figure(panels).to_html(config={"displaylogo": False}).encode()


_WRITERS: dict[str, Callable[[Results], bytes]] = {".csv": _csv, ".tex": _latex, ".html": _html}


def checked_file(file: str | PathLike[str]) -> Path:
    path = Path(file).expanduser()
    if path.suffix.lower() not in _WRITERS or path.is_dir():
        raise SemilatentError(f"{path} needs to be a file that ends in .csv, .tex or .html.")
    return path


def result_bytes(results: Results, suffix: str) -> bytes:
    return _WRITERS[suffix](results)


def write_results(results: ExperimentResult | Results, file: str | PathLike[str]) -> None:
    """The format follows the file's ending."""
    path, results = checked_file(file), results if isinstance(results, list) else [results]
    with replacing(path) as temporary:
        temporary.write_bytes(result_bytes(results, path.suffix.lower()))


def listing(result: ExperimentResult) -> dict[str, Any]:
    """What --json prints."""
    table = result.table.loc[:, :"repeats"]
    cells = json.loads(table.to_json(orient="records", double_precision=15))
    return {
        "experiment": result.name,
        "settings": asdict(result.settings),
        "notes": result.notes,
        "cells": [c | {"values": row.values} for c, row in zip(cells, result.shown, strict=True)],
    }
