"""The commands: each reads its arguments, calls one workflow and prints the result."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from semilatent.cli.arguments import (
    AsJson,
    Attributes,
    CollectionPath,
    Modalities,
    RunPath,
    Scheduler,
    SourcePath,
    Target,
    app,
    attributes_in,
    names_in,
)
from semilatent.cli.output import (
    print_fields,
    print_json,
    print_run,
    print_skipped,
    print_table,
    progress_bars,
)

Embeddings = Annotated[
    Path | None, Option(metavar="FILE", help="Vectors by id, in npz or Parquet.")
]


@app.command("app")
def serve(
    workspace: Annotated[
        Path | None, Argument(help="A folder of collections. By default, the samples.")
    ] = None,
    port: Annotated[int | None, Option(min=1, max=65535, help="By default, a free one.")] = None,
    host: Annotated[str, Option(help="Any but loopback requires a secret.")] = "127.0.0.1",
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    allow: Annotated[
        list[Path] | None,
        Option(metavar="FOLDER", help="One that a shared server may read. Repeat it for more."),
    ] = None,
    read_only: Annotated[bool, Option("--read-only", help="Change nothing, for demos.")] = False,
    url: Annotated[
        str | None, Option(metavar="https://NAME", help="Where a proxy offers the server.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Open the dashboard."""
    from semilatent_dashboard.launcher import launch
    from semilatent_dashboard.sharing import Sharing

    def on_ready(link: str) -> None:
        if as_json:
            print_json({"url": link})
        else:
            print(f"Semilatent is at {link} (Ctrl+C stops it)", flush=True)

    launch(workspace, port, host, browser, on_ready, Sharing(allow or (), read_only, url))


@app.command("import")
def import_(
    source: SourcePath,
    collection: CollectionPath,
    modalities: Modalities = None,
    positives_only: Annotated[
        bool, Option("--positives-only", help="Attributes not listed are unknown, not absent.")
    ] = False,
    embeddings: Embeddings = None,
    blocks: Annotated[
        str | None,
        Option(metavar="NAME=COLUMNS,...", help="The modalities in a MATLAB file, in order."),
    ] = None,
    language: Annotated[
        str | None, Option(metavar="NAME", help="Of the text. By default, told from the text.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the new items and changed labels, and stop.")
    ] = False,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Make a collection from a source, or add what is new to one."""
    from semilatent.cli.differences import print_differences
    from semilatent.cluster import on_cluster
    from semilatent.workflows.importing import Differences, import_source, label_differences

    if dry_run:
        with progress_bars() as progress:
            found = label_differences(
                source, collection, positives_only, progress, embeddings=embeddings, blocks=blocks
            )
        if as_json:
            return print_json(found.listing())
        print_skipped(found.skipped)
        return print_differences(found, applied=False)
    changes: list[Differences] = []
    with on_cluster(scheduler), progress_bars() as progress:
        totals = import_source(
            source,
            collection,
            names_in(modalities),
            positives_only,
            progress,
            embeddings=embeddings,
            blocks=blocks,
            language=language,
            on_differences=changes.append,
        )
    for found in changes:
        print_differences(found, applied=True)
    if as_json:
        return print_json(totals)
    print_skipped(totals["skipped"])
    counted = {name: len(totals[name]) for name in ("classes", "attributes", "skipped")}
    return print_fields(totals | counted)


@app.command()
def relink(
    collection: CollectionPath,
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Where the media is now.")],
    as_json: AsJson = False,
) -> None:
    """Point a collection at media that has been moved or renamed."""
    from semilatent.workflows import relinking

    with progress_bars() as progress:
        result = relinking.relink(collection, folder, progress)
    if as_json:
        return print_json(result)
    missing = result["missing"]
    examples = {"such as": missing[:5]} if missing else {}
    return print_fields(result | {"missing": len(missing)} | examples)


@app.command()
def train(
    collection: CollectionPath,
    model: Annotated[str, Option(metavar="m2latm|dac-mmst")] = "m2latm",
    attributes: Attributes = None,
    modalities: Modalities = None,
    topics: Annotated[
        str | None, Option(metavar="N|auto", help="In all. By default it suits the collection.")
    ] = None,
    target: Target = "class",
    folds: Annotated[
        str | None, Option(metavar="COLUMN", help="Hold out each of its values in turn.")
    ] = None,
    seed: int = 0,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Train on a collection's train rows, and measure on its test rows."""
    from semilatent.cluster import on_cluster
    from semilatent.storage.run import Settings
    from semilatent.workflows import training

    chosen = attributes_in(attributes)
    count = int(topics) if topics and topics.isdecimal() else topics
    settings = Settings(model, chosen, names_in(modalities), count, target, folds, seed)
    with on_cluster(scheduler), progress_bars() as progress:
        run = training.train(collection, settings, progress)
    print_run(run, as_json)


@app.command()
def retrain(run: RunPath, as_json: AsJson = False) -> None:
    """Train again from a run's topics, with the labels as they are now."""
    from semilatent.workflows import retraining

    with progress_bars() as progress:
        later = retraining.retrain(run, progress)
    print_run(later, as_json)


@app.command()
def topics(run: RunPath, as_json: AsJson = False) -> None:
    """List a run's topics, with their top words and items."""
    from semilatent.storage.run import Run
    from semilatent.workflows.listings import list_topics

    listed = list_topics(Run(run))
    if as_json:
        return print_json(listed)
    keys = ("id", "name", "kind", "modalities")
    rows = ([*map(one.get, keys), one["top_words"][:5], one["top_items"][:2]] for one in listed)
    return print_table([*keys, "top words", "top items"], rows)


@app.command()
def surprises(
    run: RunPath,
    limit: Annotated[int, Option(min=1, help="Rows to show. --json gives every item.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List the items that are unusual for their class, and why."""
    from semilatent.storage.run import Run
    from semilatent.workflows.listings import list_surprises

    listed = list_surprises(Run(run), None if as_json else limit)
    if as_json:
        return print_json(listed)
    keys = ("id", "class", "surprise", "wrong_label_score")
    rows = ([*map(one.get, keys), "; ".join(one["reasons"])] for one in listed)
    return print_table([*keys, "reasons"], rows)


@app.command()
def predict(
    run: RunPath,
    source: SourcePath,
    embeddings: Embeddings = None,
    details: Annotated[
        bool, Option("--details", help="Add words, topics, surprise and nearest items.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Give the class and attributes of new items."""
    from semilatent.workflows import predicting

    with progress_bars() as progress:
        found = predicting.predict(run, source, progress, embeddings=embeddings)
    print_skipped(found.skipped)
    listed, keys = found.listing(), ["id", "class", "probability"]
    if details:
        from semilatent.workflows.inspecting import inspect

        listed = [one | inspect(found, place).details() for place, one in enumerate(listed)]
    if as_json:
        return print_json(listed)
    rows = (
        [*map(one.get, keys), [name for name, chance in one["attributes"].items() if chance > 0.5]]
        for one in listed
    )
    print_table([*keys, "likely attributes"], rows)
    for one in listed if details else []:
        print()
        names = [topic["name"] for topic in one["topics"]]
        nearest = [other["id"] for other in one["nearest"]]
        fields = {key: one[key] for key in ("id", "surprise", "reasons")}
        words = {key.replace("_", " "): [*one[key]] for key in ("visible", "goes_with") if one[key]}
        print_fields(fields | words | {"topics": names, "nearest": nearest})
    return None


@app.command()
def export(
    collection: CollectionPath,
    file: Annotated[Path, Argument(metavar="FILE", help="Ends in .csv, .xlsx or .parquet.")],
    what: Annotated[
        str, Option(metavar="labels|topics|profiles|predictions|decisions", help="Which table.")
    ] = "labels",
    run: Annotated[
        str | None, Option("--run", metavar="RUN", help="A name or folder. By default, the newest.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the labels as a table that imports again, or write reviews or results."""
    from semilatent.workflows import exporting

    exporting.export(collection, file, what, run)
    (print_json if as_json else print_fields)({"file": str(file)})


@app.command()
def report(
    run: RunPath,
    file: Annotated[Path, Argument(metavar="FILE.html")],
    as_json: AsJson = False,
) -> None:
    """Write a run as one web page, with its pictures and sounds, that opens offline."""
    from semilatent.workflows.reporting import write_report

    with progress_bars() as progress:
        write_report(run, file, progress)
    (print_json if as_json else print_fields)({"file": str(file)})
