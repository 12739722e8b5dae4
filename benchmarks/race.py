"""The time to reach tomotopy's held-out perplexity after 100 sweeps, on AwA's histograms.

800 random rows train 100 topics (α = 1, η = 0.01), and 200 others are scored by one evaluator for
both. Imports and compilation are left out, and so is tomotopy's loading of its tokens.
"""

import sys

import numpy as np
import tomotopy

from benchmarks.common import DATA, SEEDS, show, timed
from semilatent import M2LATM
from semilatent.parallel import worker_count

N_TOPICS, ETA = 100, 0.01


def perplexity(topic_words: np.ndarray, counts: np.ndarray) -> float:
    """Proportions are fitted on a random half of each row's tokens, and the rest is scored."""
    given = np.random.default_rng(0).binomial(counts, 0.5)
    proportions = np.full((len(counts), N_TOPICS), 1 / N_TOPICS)
    for _ in range(200):
        proportions = proportions * ((given / (proportions @ topic_words)) @ topic_words.T) + 0.5
        proportions /= proportions.sum(axis=1, keepdims=True)
    asked = counts - given
    return float(np.exp(-(asked * np.log(proportions @ topic_words)).sum() / asked.sum()))


def gibbs(counts: np.ndarray, seed: int, seconds: list[float]) -> np.ndarray:
    model = tomotopy.LDAModel(k=N_TOPICS, alpha=1, eta=ETA, seed=seed + 1)
    model.optim_interval = 0
    words = np.arange(counts.shape[1]).astype(str).astype(object)
    for row in counts:
        model.add_doc(np.repeat(words, row).tolist())
    model.train(0)
    with timed(seconds):
        model.train(100, workers=worker_count())
    topic_words = np.full((N_TOPICS, counts.shape[1]), ETA)
    used = np.array(list(model.used_vocabs), int)
    topic_words[:, used] = [model.get_topic_word_dist(k, normalize=False) for k in range(N_TOPICS)]
    return topic_words / topic_words.sum(axis=1, keepdims=True)


def ours(train: np.ndarray, test: np.ndarray, target: float, seed: int) -> tuple[float, int]:
    """The seconds and passes of the shortest whole `fit` that reaches the target."""
    for passes in (*range(10, 60, 3), *range(60, 301, 20)):
        model, seconds = M2LATM(N_TOPICS, max_iter=passes, tol=0, eta=ETA, random_state=seed), []
        if perplexity(model.fit(train).topic_words_["words"], test) <= target:
            for _ in range(3):
                with timed(seconds):
                    model.fit(train)
            return float(np.median(seconds)), passes
    return np.inf, 0


def main() -> None:
    for name in sys.argv[1:] or ["lss"]:
        counts, theirs, targets, found = np.load(DATA / "awa" / "counts.npz")[name], [], [], []
        for seed in SEEDS:
            rows = np.random.default_rng(seed).permutation(len(counts))
            train, test = counts[rows[:800]], counts[rows[800:1000]]
            targets.append(perplexity(gibbs(train, seed, theirs), test))
            found.append(ours(train, test, targets[-1], seed))
        seconds, passes = np.array(found).T
        show(f"{name}: tomotopy's perplexity", targets, 0)
        show(f"{name}: tomotopy's seconds", theirs, 2)
        show(f"{name}: our seconds", seconds)
        show(f"{name}: our passes", passes, 0)
        show(f"{name}: times faster", theirs / seconds, 0)


if __name__ == "__main__":
    main()
