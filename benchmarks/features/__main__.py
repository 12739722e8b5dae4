"""python -m benchmarks.features [small] [large] [API] [CLI] [page]

It measures those columns of benchmarks/features.md, by default all, and keeps the others.
"""

import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from benchmarks.commands import command
from benchmarks.common import timed
from benchmarks.features.calls import FEATURES, Feature
from benchmarks.features.case import SIZES, Case, new_case
from benchmarks.features.clicks import Timings, on_pages

TABLE = Path(__file__).parents[1] / "features.md"
_HEAD = """# Every feature, in seconds

Written by `python -m benchmarks.features`: one timing a cell, each column from an empty workspace
and in this order, with numba's cache warm. A dash is what that interface or input does not offer.

| Column | Meaning |
|---|---|
| Small | LabelMe: 1,600 images with classes, attributes and text |
| Large | 100,000 synthetic items: a sparse histogram, text, 20 classes and 40 attributes |
| API | In one process, on one opened run. The first feature to need a table makes it. |
| CLI | A new process, from start to exit |
| Page | In Chromium, from the click to the answer, once the run's pages are prepared |

"""

Cells = dict[str, dict[str, str]]  # by column, and then by feature


def _offered(case: Case) -> Iterator[Feature]:
    return (one for one in FEATURES if case.picture or not one.needs_media)


def in_python(case: Case) -> Timings:
    for feature in (one for one in _offered(case) if one.call):
        with timed(seconds := []):
            feature.call(case)
        yield feature.name, seconds[0]


def as_commands(case: Case) -> Timings:
    for feature in (one for one in _offered(case) if one.command):
        command(seconds := [], *feature.command(case))
        yield feature.name, seconds[0]


WAYS = {"API": in_python, "CLI": as_commands, "page": on_pages}
COLUMNS = {f"{size.capitalize()}: {way}": (size, way) for size, way in product(SIZES, WAYS)}


def _read() -> Cells:
    lines = TABLE.read_text(encoding="utf-8").splitlines() if TABLE.exists() else []
    rows = [line.strip("| ").split(" | ") for line in lines if line.count(" | ") == len(COLUMNS)]
    return {column: {row[0]: row[n] for row in rows} for n, column in enumerate(COLUMNS, 1)}


def _write(cells: Cells) -> None:
    rows = [[one.name, *(own.get(one.name, "–") for own in cells.values())] for one in FEATURES]
    head, *lines = (f"| {' | '.join(row)} |\n" for row in [["Feature", *cells], *rows])
    rule = f"|---|{'--:|' * len(cells)}\n"
    TABLE.write_text("".join([_HEAD, head, rule, *lines]), encoding="utf-8")


def main(*asked: str) -> None:
    if unknown := set(asked) - {*SIZES, *WAYS}:
        sys.exit(f"There is no column {unknown.pop()!r}. Use: {__doc__}")
    sizes, ways = (set(asked) & set(names) or names for names in (SIZES, WAYS))
    for column, (size, way) in COLUMNS.items():
        if size in sizes and way in ways:
            with new_case(size) as case:
                found = {}
                for name, seconds in WAYS[way](case):
                    found[name] = f"{seconds:.{2 if seconds < 10 else 1}f}"
                    print(f"{column:<12} {name:<40} {found[name]}", flush=True)
            _write(_read() | {column: found})


if __name__ == "__main__":
    main(*sys.argv[1:])
