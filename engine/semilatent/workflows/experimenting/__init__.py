"""Running the papers' experiments on a collection, and going on from where they stopped."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike

import numpy as np
from filelock import FileLock, Timeout

from semilatent.errors import SemilatentError
from semilatent.experiments.cells import Cell
from semilatent.experiments.protocols import PROTOCOLS
from semilatent.experiments.results import Row
from semilatent.experiments.study import Repeat, Study
from semilatent.parallel import serial_blas
from semilatent.progress import Progress, silent
from semilatent.storage.collection import Collection
from semilatent.storage.experiment import ExperimentResult, ExperimentSettings
from semilatent.workflows.experimenting.data import ExperimentData
from semilatent.workflows.ontology import resolve

MOST_REPEATS = 100
_SAVE_EVERY = 0.5  # seconds: a process that is killed loses no more of its finished cells


def experiment(
    name: str,
    collection: Collection | str | PathLike[str],
    settings: ExperimentSettings | None = None,
    progress: Progress = silent,
    fresh: bool = False,
) -> ExperimentResult:
    """Run one experiment, or what is left of it. With `fresh`, nothing stored is reused."""
    return run_experiments([name], prepare(collection, settings), progress, fresh)[0]


def prepare(
    collection: Collection | str | PathLike[str], settings: ExperimentSettings | None = None
) -> ExperimentData:
    settings = settings or ExperimentSettings()
    if settings.repeats not in range(1, MOST_REPEATS + 1):
        raise SemilatentError(f"The number of repeats must be from 1 to {MOST_REPEATS}.")
    if settings.seed not in range(2**32):
        raise SemilatentError(f"The seed must be from 0 to {2**32 - 1}.")
    if not all(isinstance(size, int) and size > 0 for size in settings.sizes or ()):
        raise SemilatentError("Sizes must be whole numbers from 1 up.")
    opened = Collection.of(collection)
    return ExperimentData(opened, settings)


def run_experiments(
    names: Sequence[str], data: ExperimentData, progress: Progress = silent, fresh: bool = False
) -> list[ExperimentResult]:
    """Several experiments, a repeat at a time, so that they share their kernels and fits."""
    names = resolve(names, list(PROTOCOLS), "experiment")
    for name in names:
        if obstacle := data.obstacle(name):
            raise SemilatentError(data.refusal(name, obstacle))
    with ExitStack() as stack:
        plans = [data.plan(name) for name in names]
        results = [_opened(data, *pair, fresh, stack) for pair in zip(names, plans, strict=True)]
        if any(result.share_done < 1 for result in results):
            with serial_blas():
                _fill(data, results, plans, progress)
    return results


def _opened(
    data: ExperimentData, name: str, cells: list[Cell], fresh: bool, stack: ExitStack
) -> ExperimentResult:
    """The result so far. It is locked, and saved when the stack ends, however that happens."""
    settings = replace(data.settings, sizes=data.sizes(name))
    rows = [Row(cell.panel, cell.condition, cell.method, []) for cell in cells]
    collection, notes = data.collection, data.notes(name)
    result = ExperimentResult(name, collection.name, settings, data.fingerprint, notes, rows)
    path = result.path(collection)
    try:
        stack.enter_context(FileLock(path.with_suffix(".lock"), timeout=0))
    except Timeout:
        raise SemilatentError(f"{name} is already running on {collection.name}.") from None
    earlier = None if fresh else ExperimentResult.read(path)
    if earlier and earlier.fingerprint == data.fingerprint:
        values = {(row.panel, row.condition, row.method): row.values for row in earlier.rows}
        for row in rows:
            row.values.extend(values.get((row.panel, row.condition, row.method), []))
    stack.callback(result.save, collection)
    return result


def _fill(
    data: ExperimentData,
    results: list[ExperimentResult],
    plans: list[list[Cell]],
    progress: Progress,
) -> None:
    work = [
        (result, row, cell)
        for result, cells in zip(results, plans, strict=True)
        for row, cell in zip(result.rows, cells, strict=True)
    ]
    repeats, saved = data.settings.repeats, time.monotonic()
    done = sum(min(len(row.values), repeats) for _, row, _ in work)

    def tick(*_: object) -> None:
        progress("Measuring", done, len(work) * repeats)

    tick()
    study = Study(data.load(), tick)
    for number in range(repeats):
        repeat = Repeat(study, data.settings.seed, number)
        for result, row, cell in work:
            if len(row.values) > number:
                continue
            try:
                value = cell.measure(repeat)
            except SemilatentError as error:
                raise SemilatentError(data.refusal(result.name, error)) from error
            row.values.append(value if np.isfinite(value) else None)
            done += 1
            if time.monotonic() > saved + _SAVE_EVERY or row is result.rows[-1]:
                result.save(data.collection)
                saved = time.monotonic()
            tick()
