"""The command that runs the papers' experiments."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from semilatent.cli.arguments import (
    AsJson,
    Attributes,
    CollectionPath,
    Modalities,
    Target,
    app,
    attributes_in,
    names_in,
)
from semilatent.cli.output import plain, print_json, print_table, progress_bars
from semilatent.errors import SemilatentError

if TYPE_CHECKING:
    from semilatent.storage.experiment import ExperimentResult

_NAMES = (
    "multi-task, n-shot, zero-shot, modalities, label-noise, joint, detectors, rediscovery, "
    "scaling or dac-mmst; several with commas; or all that the collection allows."
)
_SIZES = (
    "Items a class (multi-task), examples (n-shot, joint), words an item (scaling) or topics "
    "(dac-mmst). By default, the paper's."
)


@app.command()
def experiment(
    name: Annotated[str, Argument(metavar="NAME", help=_NAMES)],
    collection: CollectionPath,
    repeats: Annotated[int, Option(help="Each draws its own items, classes and attributes.")] = 5,
    modalities: Modalities = None,
    attributes: Attributes = None,
    sizes: Annotated[str | None, Option(metavar="N,...", help=_SIZES)] = None,
    target: Target = "class",
    seed: int = 0,
    output: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Write a .csv, .tex or .html. Repeatable.")
    ] = None,
    fresh: Annotated[bool, Option("--fresh", help="Measure finished cells again.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run an experiment of the papers on a collection, or go on with one that was stopped."""
    from semilatent.experiments.protocols import PROTOCOLS
    from semilatent.storage.experiment import ExperimentSettings
    from semilatent.workflows.experimenting import prepare, run_experiments
    from semilatent.workflows.experimenting.files import checked_file, listing, write_results
    from semilatent.workflows.exporting import refuse_own

    files = [checked_file(file) for file in output or []]
    settings = ExperimentSettings(
        repeats, names_in(modalities), attributes_in(attributes), _sizes(sizes), target, seed
    )
    data, names = prepare(collection, settings), names_in(name) or [name]
    for file in files:
        refuse_own(data.collection, file.resolve())
    skipped = {}
    if names == ["all"]:
        skipped = {one: data.refusal(one, why) for one in PROTOCOLS if (why := data.obstacle(one))}
        names = [one for one in PROTOCOLS if one not in skipped] or list(PROTOCOLS)
    with progress_bars() as progress:
        results = run_experiments(names, data, progress, fresh)
    for file in files:
        write_results(results, file)
    if as_json:
        reasons = [{"experiment": one, "reason": reason} for one, reason in skipped.items()]
        return print_json({"experiments": list(map(listing, results)), "skipped": reasons})
    for reason in skipped.values():
        print(plain(reason), file=sys.stderr)
    return print_results(results)


def _sizes(listed: str | None) -> list[int] | None:
    try:
        return [int(size) for size in names_in(listed) or []] or None
    except ValueError:
        raise SemilatentError(f"--sizes takes whole numbers with commas, not {listed!r}.") from None


def print_results(results: "list[ExperimentResult]") -> None:
    from semilatent.workflows.experimenting.files import caption

    for result in results:
        print(plain(f"{result.name}. {caption(result)}"), end="\n\n")
        for grid in result.grids:
            conditions = grid.means.index
            print(plain(f"{grid.panel.title}. {grid.heading}"))
            rows = ([m, *(grid.text(c, m) for c in conditions)] for m in grid.means.columns)
            print_table(["", *map(plain, conditions)], rows)
            print()
