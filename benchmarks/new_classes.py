"""Zero-shot and few-shot accuracy on AwA's ten test classes, and the speed of the page.

    python -m benchmarks.new_classes [accuracy] [page]

Accuracies are means over classes, except that of the batch which is mostly one class.
"""

import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import SEEDS, collection, show
from benchmarks.pages import timed_click
from semilatent import M2LATM, Settings, import_source, train
from semilatent.experiments.baselines import (
    dap,
    prototype_distances,
    strong_svm_ud,
    unseen_posteriors,
)
from semilatent.experiments.metrics import mean_over_classes
from semilatent.experiments.planted import plant
from semilatent.models.inputs import check_labels
from semilatent.models.shots import described_scores, example_scores, few_shot_features
from semilatent.workflows.trials import Trials
from tests.dashboard.driving import chromium, open_tab, serving, settle, sign

N_FEW, N_SUBSETS, N_DRAWS = 9, 30, 50
PAGE_ITEMS = 100_000

Figures = Iterator[tuple[str, float]]


@dataclass(frozen=True)
class Task:
    seen: dict
    classes: np.ndarray
    attributes: np.ndarray
    unseen: dict
    truth: np.ndarray
    prototypes: np.ndarray

    @classmethod
    def awa(cls) -> "Task":
        source = collection("awa")
        trials, seen = Trials(source, Settings()), source.column("split") == "train"
        values = trials.labels.attributes
        _, first, truth = np.unique(trials.classes[~seen], return_index=True, return_inverse=True)
        known = trials.rows(seen), trials.classes[seen], values[seen]
        return cls(*known, trials.rows(~seen), truth, values[~seen][first])

    @cached_property
    def svm_posteriors(self) -> np.ndarray:
        """(n_unseen, n_attributes) from SVM-UD's detectors, one for each attribute."""
        _, known = check_labels(len(self.classes), self.classes, self.attributes, None)
        return unseen_posteriors(self.seen, known, self.unseen)

    def svm_ud(self, name: str, prototypes: np.ndarray) -> Figures:
        published = prototype_distances(self.svm_posteriors, prototypes).argmin(axis=1)
        yield f"{name}, SVM-UD as published", mean_over_classes(published, self.truth)
        strong = strong_svm_ud(self.svm_posteriors, prototypes)
        yield f"{name}, strong SVM-UD", mean_over_classes(strong, self.truth)


def zero_shot(task: Task, model: M2LATM, rng: np.random.Generator) -> Figures:
    """Batches are judged as `zero_shot` judges them, from one reading of the items."""
    truth, prototypes, space = task.truth, task.prototypes, model.fitted_.space
    places, chances = model.fitted_.places(task.unseen), model.predict_attributes(task.unseen)

    def ours(rows: np.ndarray | list[int]) -> np.ndarray:
        return described_scores(space, places[rows], chances[rows], prototypes).argmax(axis=1)

    yield "zero-shot", mean_over_classes(model.zero_shot(task.unseen, prototypes), truth)
    alone = np.concatenate([ours([row]) for row in range(len(truth))])
    yield "one item at a time", mean_over_classes(alone, truth)
    detectors = {
        "nearest prototype": prototype_distances(chances, prototypes).argmin(axis=1),
        "standardised": strong_svm_ud(chances, prototypes),
        "DAP": dap(chances, prototypes, task.attributes.mean(axis=0)),
    }
    for name, found in detectors.items():
        yield f"the detectors alone, {name}", mean_over_classes(found, truth)
    for number in range(len(prototypes)):
        own, others = np.flatnonzero(truth == number), np.flatnonzero(truth != number)
        rows = np.concatenate([own, rng.choice(others, len(own) // 4, replace=False)])
        yield "80% one class", np.mean(ours(rows) == truth[rows])
        yield "80% one class, the detectors (DAP)", np.mean((detectors["DAP"] == truth)[rows])
        rows = np.flatnonzero(rng.random(len(truth)) < rng.uniform(0.2, 1, len(prototypes))[truth])
        yield "classes of unequal size", mean_over_classes(ours(rows), truth[rows])


def few_shot(task: Task, model: M2LATM, rng: np.random.Generator) -> Figures:
    """Examples are drawn at random, and every other item is judged alone."""
    truth, fitted = task.truth, model.fitted_
    features = few_shot_features(fitted.space, fitted.heads.kernel_experts, task.unseen)
    by_class = [np.flatnonzero(truth == number) for number in range(len(task.prototypes))]
    for count in (1, 5, 10) * N_DRAWS:
        shown = np.concatenate([rng.choice(rows, count, replace=False) for rows in by_class])
        scores = example_scores(features, features[shown], truth[shown])
        rest = np.delete(np.arange(len(truth)), shown)
        yield f"{count}-shot", mean_over_classes(scores.argmax(axis=1)[rest], truth[rest])


def by_ontology(task: Task, model: M2LATM, rng: np.random.Generator) -> Figures:
    """For both models, all attributes but a random few are "don't care"."""
    places, chances = model.fitted_.places(task.unseen), model.predict_attributes(task.unseen)
    yield from task.svm_ud("zero-shot", task.prototypes)
    for _ in range(N_SUBSETS):
        few = np.where(rng.permutation(task.prototypes.shape[1]) < N_FEW, task.prototypes, np.nan)
        found = described_scores(model.fitted_.space, places, chances, few).argmax(axis=1)
        yield f"{N_FEW} random attributes", mean_over_classes(found, task.truth)
        yield from task.svm_ud(f"{N_FEW} random attributes", few)


def accuracy() -> None:
    """After each seed, the means so far."""
    task, means = Task.awa(), defaultdict(list)
    for seed in SEEDS:
        model = M2LATM(random_state=seed).fit(task.seen, task.classes, task.attributes)
        for protocol in (zero_shot, few_shot, by_ontology):
            figures = pd.DataFrame(protocol(task, model, np.random.default_rng(seed)))
            for name, mean in figures.groupby(0, sort=False)[1].mean().items():
                means[name].append(mean)
                show(f"awa {name}", means[name])


def synthetic_workspace(folder: Path, n_items: int) -> Path:
    """A trained collection of synthetic histograms, a third of whose classes nobody labelled."""
    world, source = plant(n_items, 24, n_attributes=85, n_modalities=1, length=100), folder / "in"
    table = pd.DataFrame(world.attributes.astype(int)).add_prefix("attribute ")
    table["id"], table["class"] = table.index, np.where(world.classes < 16, world.classes, None)
    table["split"] = np.where(table.index < 3000, "train", "test")
    source.mkdir()
    table.to_csv(source / "items.csv", index=False)
    np.savez(source / "counts.npz", **world.counts)
    import_source(source, folder / "workspace" / "synthetic")
    train(folder / "workspace" / "synthetic")
    return folder / "workspace"


def toggle_times(workspace: Path) -> None:
    """From the press on an attribute until it is drawn anew, in one step with the matches."""
    with serving(workspace) as url, chromium() as browser:
        page = open_tab(browser)
        page.set_default_timeout(120_000)
        sign(page, f"{url}new-classes", "Benchmark")
        page.wait_for_timeout(4000)  # The workers are still starting.
        seconds = []
        for toggle in page.locator(".describing .badge").all()[:12]:
            seconds.append(timed_click(page, toggle, ".describing .badge"))
            settle(page)
    show("seconds after a toggle: median", [statistics.median(seconds)], 2)
    show("seconds after a toggle: slowest", [max(seconds)], 2)


def main() -> None:
    asked = sys.argv[1:] or ["accuracy", "page"]
    if "accuracy" in asked:
        accuracy()
    if "page" in asked:
        with tempfile.TemporaryDirectory() as folder:
            toggle_times(synthetic_workspace(Path(folder), PAGE_ITEMS))


if __name__ == "__main__":
    main()
