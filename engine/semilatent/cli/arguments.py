"""The program, and the arguments that its commands share."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer(
    help="Explore videos, images and sounds whose labels are few, incomplete or wrong.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

AsJson = Annotated[
    bool, Option("--json", help="Print one JSON value, and nothing else, on stdout.")
]
CollectionPath = Annotated[Path, Argument(metavar="COLLECTION", help="A collection's folder.")]
RunPath = Annotated[Path, Argument(metavar="RUN", help="A run's folder, as `train` printed it.")]
SourcePath = Annotated[Path, Argument(metavar="SOURCE", help="A folder, table, zip or media file.")]
Modalities = Annotated[
    str | None, Option(metavar="NAME,...", help="By default, all that there are.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on the dask cluster of this scheduler.")
]
Attributes = Annotated[
    str | None, Option(metavar="all|none|NAME,...", help="By default, those with enough examples.")
]
Target = Annotated[str, Option(metavar="COLUMN", help="The column to predict.")]


def attributes_in(listed: str | None) -> list[str] | str | None:
    """The rule "all" or "none" as it is, and anything else as names."""
    is_rule = listed is not None and listed.strip().casefold() in ("all", "none")
    return listed if is_rule else names_in(listed)


def names_in(listed: str | None) -> list[str] | None:
    """Names separated by commas. One that holds a comma goes in double quotes."""
    import csv

    if listed is None:
        return None
    cells = next(csv.reader([listed.replace("\n", " ")], skipinitialspace=True), [])
    return [cell.strip() for cell in cells if cell.strip()]
