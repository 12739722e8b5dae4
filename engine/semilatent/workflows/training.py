"""From a collection to a run: choose the rows, fit, measure, analyse and save."""

from dataclasses import dataclass
from datetime import UTC, datetime
from os import PathLike

import numpy as np
import pandas as pd

from semilatent.analysis.findings import analyse
from semilatent.errors import SemilatentError
from semilatent.experiments.metrics import Metrics, confusion, mean_metrics, measure
from semilatent.inference.corpus import Matrix, best_layout, row_totals
from semilatent.models.fitted import Reading
from semilatent.models.heads import TEXT
from semilatent.models.inputs import check_labels
from semilatent.models.labels import Supervision
from semilatent.models.m2latm import M2LATM, MOST_TOPICS
from semilatent.parallel import serial_blas
from semilatent.progress import Progress, silent
from semilatent.storage.collection import Collection
from semilatent.storage.run import Run, RunItems, Settings, Summary
from semilatent.workflows.ontology import chosen_attributes, chosen_modalities

MOST_FOLDS = 100


@dataclass(frozen=True)
class Trial:
    """One model, fitted on some rows, and what it makes of all of them."""

    model: M2LATM
    attributes: list[str]
    classes: list[str]
    known: Supervision  # of every item; a class that the model never saw counts as unknown
    reading: Reading  # of every item, held out
    metrics: Metrics
    confusion: pd.DataFrame


class Trainer:
    """A collection's histograms and labels, read once for any number of fits."""

    def __init__(self, collection: Collection, settings: Settings) -> None:
        self.settings = settings
        self.labels = collection.labels()
        is_class = settings.target.strip().casefold() == "class"
        self.classes = self.labels.classes if is_class else collection.column(settings.target)
        self.groups = pd.factorize(collection.items["group"])[0]
        modalities = chosen_modalities(collection, settings.modalities)
        self.counts = {name: best_layout(collection.counts(name)) for name in modalities}

    def rows(self, chosen: np.ndarray) -> dict[str, Matrix]:
        return {name: matrix[chosen] for name, matrix in self.counts.items()}

    def trial(self, trained: np.ndarray, tested: np.ndarray, progress: Progress) -> Trial:
        """Fit on the rows of one mask, and measure on those of the other."""
        counts = self.rows(trained)
        if not any(row_totals(matrix).any() for matrix in counts.values()):
            raise SemilatentError(f"No training item has any words of {', '.join(counts)}.")
        names = chosen_attributes(self.labels, self.settings.attributes, trained)
        columns = pd.Index(self.labels.attribute_names).get_indexer(names)
        values = self.labels.attributes[:, columns]
        model = M2LATM(self.settings.n_topics, random_state=self.settings.seed).fit(
            counts,
            self.classes[trained],
            values[trained],
            groups=self.groups[trained],
            progress=progress,
        )
        classes = model.classes_.tolist()
        indices = pd.Index(classes, dtype=object).get_indexer(self.classes)
        known = Supervision(indices, len(classes), values, self.groups)
        reading = self._read_all(model, trained)
        answers = reading.answers[tested]
        has_text = TEXT in counts and bool(row_totals(self.counts[TEXT])[tested].any())
        truth = Supervision(indices, len(classes), known.attribute_targets, self.groups)[tested]
        table = pd.DataFrame(confusion(answers, truth), classes, classes)
        return Trial(
            model, names, classes, known, reading, measure(answers, truth, has_text), table
        )

    def _read_all(self, model: M2LATM, trained: np.ndarray) -> Reading:
        if model.held_out_ is None:
            return model.fitted_.read(self.counts)
        if trained.all():
            return model.held_out_
        rest = model.fitted_.read(self.rows(~trained))
        order = np.argsort(np.argsort(~trained, kind="stable"))
        return Reading.stacked([model.held_out_, rest])[order]

    def standard_rows(self, split: np.ndarray) -> tuple[np.ndarray, np.ndarray, str]:
        """The rows to train on, those to measure on, and the latter in plain words."""
        trained, tested = split == "train", split == "test"
        if not trained.any():
            raise SemilatentError("Every item is in the test split: there is nothing to train on.")
        seen, asked = (set(self.classes[rows]) - {None} for rows in (trained, tested))
        if not (seen and asked and seen.isdisjoint(asked)):
            return trained, tested, f"{tested.sum()} test items" if tested.any() else "nothing"
        _, known = check_labels(trained.sum(), self.classes[trained], None, self.groups[trained])
        tested = np.zeros_like(trained)
        tested[trained] = known.folds(np.random.default_rng(0)) == 0
        words = (
            f"{tested.sum()} held-out items of the training classes: the test classes are unseen"
        )
        return trained & ~tested, tested, words


def train(
    collection: Collection | str | PathLike[str],
    settings: Settings | None = None,
    progress: Progress = silent,
) -> Run:
    """Train from a cold start on the `train` rows, and store the result as a new run."""
    collection = collection if isinstance(collection, Collection) else Collection(collection)
    settings = settings or Settings()
    _check(settings)
    progress("Reading words", 0, 1)
    trainer = Trainer(collection, settings)
    folds = _fold_masks(collection, settings.folds) if settings.folds else []
    trained, tested, evaluation = trainer.standard_rows(collection.column("split"))
    with serial_blas():
        main = trainer.trial(trained, tested, progress)
        metrics, tables = [main.metrics], [main.confusion]
        if folds:
            evaluation = f"each of the {len(folds)} values of {settings.folds} in turn"
            metrics, tables = [], []
        for number, fold in enumerate(folds):

            def report(stage: str, done: float, total: float, number: int = number) -> None:
                progress("Measuring each fold", number, len(folds))

            is_main = np.array_equal(fold, tested) and np.array_equal(~fold, trained)
            trial = main if is_main else trainer.trial(~fold, fold, report)
            metrics.append(trial.metrics)
            tables.append(trial.confusion)
        fitted, rng = main.model.fitted_, np.random.default_rng(settings.seed)
        names = main.attributes, main.classes
        topics, found = analyse(
            fitted, main.reading, trainer.counts, main.known, *names, rng, progress, trained
        )
    progress("Saving", 0, 1)
    table = pd.concat(tables).groupby(level=0).sum()
    summary = Summary(
        settings,
        datetime.now(UTC).isoformat(timespec="seconds"),
        trainer.labels.position,
        {name: collection.modalities[name].codebook for name in trainer.counts},
        *names,
        fitted.layout.n_topics,
        int(trained.sum()),
        evaluation,
        mean_metrics(metrics),
        table.index.tolist(),
        table[table.index].to_numpy(int).tolist(),
        topics,
    )
    items = RunItems(collection.items["id"].tolist(), trainer.classes.tolist(), trained)
    return Run.save(collection, summary, items, fitted, found)


def _check(settings: Settings) -> None:
    if settings.model != "m2latm":
        raise SemilatentError(f"There is no model {settings.model!r}. There is: m2latm.")
    if settings.n_topics is not None and not 1 <= settings.n_topics <= MOST_TOPICS:
        raise SemilatentError(f"The number of topics must be from 1 to {MOST_TOPICS}.")
    if not 0 <= settings.seed < 2**32:
        raise SemilatentError(f"The seed must be from 0 to {2**32 - 1}.")


def _fold_masks(collection: Collection, column: str) -> list[np.ndarray]:
    """One mask for each value. Items with a blank are never held out."""
    numbers, values = pd.factorize(collection.column(column), sort=True)
    if not 2 <= len(values) <= MOST_FOLDS:
        raise SemilatentError(
            f"Folds need a column with 2 to {MOST_FOLDS} values, and {column!r} has {len(values)}."
        )
    return [numbers == number for number in range(len(values))]
