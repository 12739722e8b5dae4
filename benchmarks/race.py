"""The time to reach tomotopy's held-out perplexity after 100 sweeps (α = 1, η = 0.01).

    python -m benchmarks.race [CORPUS ...] [--topics 20 100 500] [--seeds 3] [--converged]

A corpus is COLLECTION:MODALITY, "docstrings", or "awa:lss+labels". One evaluator scores every
trainer's topics. Our time is that of a whole `fit` with default settings, compilation left out.
"""

import argparse
import ast
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from itertools import islice, product
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks import peers
from benchmarks.common import collection, show, timed
from benchmarks.peers import SETTINGS, Setting
from semilatent import M2LATM

N_TRAINED, N_SCORED = 800, 200  # rows; text trains on all that are not scored
PASSES = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 18, 20, 30, 50, 100, 200)


def perplexity(topic_words: np.ndarray, counts: sparse.csr_array) -> float:
    """Proportions are fitted on a random half of each row's tokens, and the rest is scored."""
    used = np.unique(counts.indices)
    topics = (topic_words / topic_words.sum(axis=1, keepdims=True))[:, used].astype(np.float32)
    given = np.random.default_rng(0).binomial(whole := counts[:, used].toarray(), 0.5)
    given, asked = given.astype(np.float32), whole - given
    proportions = np.full((len(given), len(topics)), 1 / len(topics), np.float32)
    for _ in range(200):
        proportions = proportions * ((given / (proportions @ topics)) @ topics.T) + 0.5
        proportions /= proportions.sum(axis=1, keepdims=True)
    return float(np.exp(-(asked * np.log(proportions @ topics)).sum() / asked.sum()))


def docstrings() -> sparse.csr_array:
    """The longer docstrings of four installed packages."""
    texts = {
        ast.get_docstring(node) or ""
        for package in ("numpy", "scipy", "sklearn", "pandas")
        for file in Path(import_module(package).__path__[0]).rglob("*.py")
        if "tests" not in file.parts
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    }
    words = CountVectorizer(stop_words="english", min_df=3, token_pattern="[a-z]{3,}")
    return words.fit_transform(sorted(text for text in texts if len(text) > 300))


def corpus(name: str) -> tuple[sparse.csr_array, np.ndarray | None]:
    if name == "docstrings":
        return sparse.csr_array(docstrings(), dtype=np.int32), None
    source, modality = name.removesuffix("+labels").split(":")
    counts = sparse.csr_array(collection(source).counts(modality), dtype=np.int32)
    filled = np.flatnonzero(counts.sum(axis=1))
    labels = collection(source).labels().attributes[filled] if "+labels" in name else None
    return counts[filled], labels


def race(name: str, n_topics: int, seed: int, converged: bool) -> dict[str, float]:
    counts, labels = corpus(name)
    order = np.random.default_rng(seed).permutation(counts.shape[0])
    is_dense = counts.nnz > 0.05 * np.prod(counts.shape)
    scored, trained = np.split(order, [min(N_SCORED, len(order) // 5)])
    trained = trained[: N_TRAINED if is_dense else None]
    test, train, labels = (
        counts[scored],
        counts[trained],
        None if labels is None else labels[trained],
    )
    sweeps = peers.gibbs(train, n_topics, seed, labels)
    fastest, topics = next(sweeps)
    target = perplexity(topics, test)
    found = {"tomotopy's perplexity": target, "tomotopy's seconds": fastest}
    for peer in (peers.scikit_learn, peers.gensim) if labels is None else ():
        trials = {setting: _Trial(peer(train, n_topics, seed, *setting)) for setting in SETTINGS}
        best, seconds = _best_setting(trials, test, target, fastest)
        found[f"{peer.__name__}'s seconds"] = seconds
        found[f"{peer.__name__}'s batch"] = best[0]
        found[f"{peer.__name__}'s perplexity then"] = trials[best].perplexity
        fastest = min(fastest, seconds)
    given = train.toarray() if is_dense else train

    def fit(passes: int | None) -> np.ndarray:
        model = M2LATM(n_topics, max_iter=passes, random_state=seed)
        return model.fit(given, attributes=labels).topic_words_["words"]

    score = cache(lambda passes: perplexity(fit(passes), test))
    found["our perplexity at convergence, by default"] = score(None)
    passes = next((count for count in PASSES if score(count) <= target), None)
    if passes is None:
        found["NOT REACHED: timed to this perplexity, 1% higher"] = 1.01 * target
        passes = next((count for count in PASSES if score(count) <= 1.01 * target), None)
    ours: list[float] = []
    for _ in range(9 if passes else 0):
        with timed(ours):
            fit(passes)
    seconds = float(np.median(ours or [np.inf]))
    found |= {"our passes": passes or np.nan, "our seconds": seconds}
    found["times faster than tomotopy"] = found["tomotopy's seconds"] / seconds
    found["times faster than the fastest"] = fastest / seconds
    if converged:
        found["tomotopy's after 1,000"] = perplexity(next(islice(sweeps, 8, None))[1], test)
    return found


@dataclass
class _Trial:
    steps: peers.Steps
    seconds: float = 0.0
    perplexity: float = np.inf

    def run(self, test: sparse.csr_array, target: float, limit: float) -> float:
        """Go on until the limit. Returns the seconds to the target, or infinity."""
        while self.seconds < limit and self.perplexity > target:
            due = 1.1 * self.seconds
            self.seconds, topics = next(step for step in self.steps if step[0] >= due)
            self.perplexity = perplexity(topics, test)
        return self.seconds if self.perplexity <= target else np.inf


def _best_setting(
    trials: dict[Setting, _Trial], test: sparse.csr_array, target: float, limit: float
) -> tuple[Setting, float]:
    """Every setting has an eighth of the time to beat, and then the best has all of it."""
    share = limit / 8
    for trial in trials.values():
        share = min(share, trial.run(test, target, share))
    best = min(trials, key=lambda one: (max(trials[one].perplexity, target), trials[one].seconds))
    return best, trials[best].run(test, target, limit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["awa:lss"])
    parser.add_argument("--topics", nargs="+", type=int, default=[100])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--converged", action="store_true")
    asked = parser.parse_args()
    for name, n_topics in product(asked.corpora, asked.topics):
        each = [race(name, n_topics, seed, asked.converged) for seed in range(asked.seeds)]
        for what in dict.fromkeys(key for one in each for key in one):
            show(f"{name}, {n_topics}: {what}", [one.get(what, np.nan) for one in each])


if __name__ == "__main__":
    main()
