"""Promoting a topic to a withheld labelme8 tag, against as many answers on random items.

Each of the 20 commonest training tags is withheld in turn from a run on SIFT and colour. The best
discovered topic is chosen on training rows, and the result is scored on test rows within class.
Training seeds take turns from tag to tag, and the random items are drawn with each seed.
"""

from collections import defaultdict

import numpy as np
import pandas as pd

from benchmarks.common import PICTURES, SEEDS, show, timed
from benchmarks.copies import scratch
from semilatent.analysis.ranking import auc, largest
from semilatent.storage.run import Run, Settings
from semilatent.workflows.ontology import chosen_attributes
from semilatent.workflows.promoting import GRID, learner_for, next_round
from semilatent.workflows.run_context import is_discovered, is_training
from semilatent.workflows.training import train

N_TAGS, N_ANSWERS = 20, 40


def trial(run: Run, truth: np.ndarray, seconds: list[float]) -> dict[str, float]:
    """The test AUC of each way to learn one tag."""
    training, classes = is_training(run), pd.factorize(run.items["class"])[0]

    def within_class(scores: np.ndarray, rows: np.ndarray) -> float:
        return float(auc(np.array(scores)[rows, None], truth[rows, None], classes[rows])[0])

    def from_rows(topics: tuple[str, ...], rows: np.ndarray) -> float:
        answers = np.where(np.isin(np.arange(len(truth)), rows), truth, np.nan)
        return within_class(learner_for(run, topics).believe(answers).chances, ~training)

    discovered = filter(is_discovered, run.topics)
    topic = max(discovered, key=lambda one: within_class(run.weights(one), training))
    told, asked = dict(zip(run.items["id"], truth == 1, strict=True)), next_round(run, topic.id, {})
    answers: dict[str, bool] = {}
    for _ in range(N_ANSWERS // GRID):
        answers |= {item: told[item] for item in asked.ids}
        with timed(seconds):
            asked = next_round(run, topic.id, answers)
    pool = np.flatnonzero(training)
    draws = [np.random.default_rng(seed).choice(pool, N_ANSWERS, replace=False) for seed in SEEDS]
    return {
        "promotion, 40 answers": within_class(asked.scores, ~training),
        "40 random items": np.mean([from_rows((), rows) for rows in draws]),
        "40 random items, and the topic": np.mean([from_rows((topic.id,), r) for r in draws]),
        "the topic alone": within_class(run.weights(topic), ~training),
        "all training labels, and the topic": from_rows((topic.id,), pool),
    }


def main() -> None:
    results, seconds = defaultdict(list), list[float]()
    with scratch("labelme8") as copy:
        labels, rows = copy.labels(), copy.column("split") == "train"
        usual = chosen_attributes(labels, None, rows)
        for number, column in enumerate(largest(np.nansum(labels.attributes[rows], 0), N_TAGS)):
            others = [name for name in usual if name != labels.attribute_names[column]]
            seed = SEEDS[number % len(SEEDS)]
            run = train(copy, Settings(attributes=others, modalities=PICTURES, seed=seed))
            for way, area in trial(run, labels.attributes[:, column], seconds).items():
                results[way].append(area)
    for way, areas in results.items():
        show(f"labelme8 within-class AUC: {way}", areas)
    show("seconds a round: median", [float(np.median(seconds))])


if __name__ == "__main__":
    main()
