"""From a collection to a run: choose the rows, fit, measure, analyse and save."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from os import PathLike

import numpy as np
import pandas as pd

from semilatent.analysis.findings import Outcome, analyse
from semilatent.checkpoints import NOT_KEPT, Checkpoints
from semilatent.errors import SemilatentError
from semilatent.experiments.metrics import mean_metrics
from semilatent.inference.priors import MOST_TOPICS
from semilatent.models.estimator import Start
from semilatent.parallel import serial_blas
from semilatent.progress import Progress, silent
from semilatent.storage.checkpoints import resumable
from semilatent.storage.collection import Collection
from semilatent.storage.run import Run, RunItems, Settings, Summary
from semilatent.workflows.trials import ESTIMATORS, Measured, Trials

MOST_FOLDS = 100

WarmStart = Callable[[Trials, np.ndarray], tuple[str, Start] | None]
"""Given the rows to train on: the name of a run, and the topics of it to go on from."""


def train(
    collection: Collection | str | PathLike[str],
    settings: Settings | None = None,
    progress: Progress = silent,
    warm_start: WarmStart | None = None,
) -> Run:
    """Train on the `train` rows, by default from a cold start, and store a new run.

    If it is stopped, the same call goes on from the steps that were finished.
    """
    collection = Collection.of(collection)
    settings = _checked(settings or Settings())
    progress("Reading words", 0, 1)
    trials = Trials(collection, settings)
    folds = _fold_masks(collection, settings.folds) if settings.folds else []
    trained, tested, rows = trials.standard_rows(collection.column("split"))
    earlier, start = (warm_start and warm_start(trials, trained)) or (None, None)
    with resumable(collection, (trials.task, trained, folds, start)) as checkpoints, serial_blas():
        outcome = trials.fit(trained, progress, checkpoints, start)
        measured = _measure_folds(trials, outcome, folds, progress, checkpoints)
        measured = measured or [trials.measure(outcome, tested)]
        rng = np.random.default_rng(settings.seed)
        topics, found = analyse(outcome, trials.inputs, rng, progress)
        progress("Saving", 0, 1)
        tables = (pd.DataFrame(one.confusion, one.classes, one.classes) for one in measured)
        table = pd.concat(tables).groupby(level=0).sum()
        summary = Summary(
            settings=settings,
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            started_from=earlier,
            label_position=trials.labels.position,
            codebooks={name: collection.modalities[name].codebook for name in trials.modalities},
            attributes=outcome.attributes,
            classes=outcome.classes,
            n_topics=outcome.model.layout.n_topics,
            n_trained=int(trained.sum()),
            evaluation=f"each of the {len(folds)} values of {settings.folds}" if folds else rows,
            metrics=mean_metrics([one.metrics for one in measured]),
            metrics_with_corrections=mean_metrics([one.with_corrections for one in measured]),
            n_corrected=sum(one.n_corrected for one in measured),
            confusion_classes=table.index.tolist(),
            confusion=table[table.index].to_numpy(int).tolist(),
            topics=topics,
        )
        items = RunItems(collection.items["id"].tolist(), trials.classes.tolist(), trained)
        return Run.save(collection, summary, items, outcome.model, found)


def _checked(settings: Settings) -> Settings:
    if settings.model not in ESTIMATORS:
        choices = ", ".join(ESTIMATORS)
        raise SemilatentError(f"There is no model {settings.model!r}. There are: {choices}.")
    if settings.n_topics not in (None, "auto", *range(1, MOST_TOPICS + 1)):
        raise SemilatentError(f"The number of topics must be from 1 to {MOST_TOPICS}, or auto.")
    if not 0 <= settings.seed < 2**32:
        raise SemilatentError(f"The seed must be from 0 to {2**32 - 1}.")
    return settings


def _fold_masks(collection: Collection, column: str) -> list[np.ndarray]:
    """One mask for each value. Items with a blank are never held out."""
    numbers, values = pd.factorize(collection.column(column), sort=True)
    if not 2 <= len(values) <= MOST_FOLDS:
        raise SemilatentError(
            f"Folds need a column with 2 to {MOST_FOLDS} values, and {column!r} has {len(values)}."
        )
    return [numbers == number for number in range(len(values))]


def _measure_folds(
    trials: Trials,
    main: Outcome,
    folds: list[np.ndarray],
    progress: Progress,
    checkpoints: Checkpoints,
) -> list[Measured]:
    def measure(number: int) -> Measured:
        def report(stage: str, done: float, total: float) -> None:
            progress("Measuring each fold", number, len(folds))

        rest = ~folds[number]
        is_main = np.array_equal(rest, main.trained)
        return trials.measure(main if is_main else trials.fit(rest, report, NOT_KEPT), ~rest)

    return [checkpoints.step(f"fold-{n}", Measured, partial(measure, n)) for n in range(len(folds))]
