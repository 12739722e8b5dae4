"""The commands that recognise new classes."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from semilatent.cli.arguments import AsJson, RunPath, app
from semilatent.cli.output import plain, print_json, print_skipped, print_table, progress_bars

_EXAMPLES = "Class folders, or a table with classes: of files, or of ids in the collection."
Judged = Annotated[
    Path | None,
    Argument(
        metavar="[SOURCE]",
        help="The items to judge. By default, the collection's that have no class of the run's.",
    ),
]
OnlyNew = Annotated[
    bool, Option("--only-new", help="Every item is of one of the new classes: always choose one.")
]
AcceptAs = Annotated[
    str | None,
    Option(metavar="REVIEWER", help="Label the matches that have no class, under this name."),
]


@app.command("zero-shot")
def zero_shot(
    run: RunPath,
    descriptions: Annotated[
        Path,
        Argument(
            metavar="DESCRIPTIONS",
            help="A table: a class column, and yes, no or a blank for each attribute.",
        ),
    ],
    source: Judged = None,
    examples: Annotated[Path | None, Option(help=_EXAMPLES)] = None,
    only_new: OnlyNew = False,
    accept_as: AcceptAs = None,
    as_json: AsJson = False,
) -> None:
    """Find the items of classes that are described by their attributes."""
    _match(run, descriptions, examples, source, only_new, accept_as, as_json)


@app.command("few-shot")
def few_shot(
    run: RunPath,
    examples: Annotated[Path, Argument(metavar="EXAMPLES", help=_EXAMPLES)],
    source: Judged = None,
    only_new: OnlyNew = False,
    accept_as: AcceptAs = None,
    as_json: AsJson = False,
) -> None:
    """Find the items of classes that are shown by a few examples."""
    _match(run, None, examples, source, only_new, accept_as, as_json)


def _match(
    path: Path,
    descriptions: Path | None,
    examples: Path | None,
    source: Path | None,
    only_new: bool,
    reviewer: str | None,
    as_json: bool,
) -> None:
    from semilatent.storage.run import Run
    from semilatent.workflows.new_class_files import add_examples, read_descriptions
    from semilatent.workflows.new_classes import accept_matches, match_classes
    from semilatent.workflows.reviewing import Reviewer

    run = Run(path)
    classes = read_descriptions(run, descriptions) if descriptions else []
    with progress_bars() as progress:
        classes, skipped = (
            add_examples(run, classes, examples, progress) if examples else (classes, [])
        )
        found = match_classes(run, classes, source, only_new=only_new, progress=progress)
    print_skipped([*skipped, *found.items.skipped])
    if reviewer is not None:
        for name, count in accept_matches(Reviewer(run.collection, reviewer), found).items():
            print(f"Accepted as {plain(name)}: {count}", file=sys.stderr)
    listed = found.listing()
    if as_json:
        return print_json(listed)
    rows = (
        [one["id"], one["class"] or _otherwise(one["known_class"]), one["fit"], one["reasons"]]
        for one in listed
    )
    return print_table(["id", "class", "fit", "reasons"], rows)


def _otherwise(known: str | None) -> str:
    return f"(known: {known})" if known else "(fits nothing)"
