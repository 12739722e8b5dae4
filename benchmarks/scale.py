"""`semilatent train`, with all analyses, on synthetic collections of stated sizes.

python -m benchmarks.scale [usaa-sized awa-sized sparse-10000 ... pass tokens stream cluster]
"""

import json
import shutil
import sys
import time
from functools import partial
from timeit import repeat
from unittest.mock import patch

import numpy as np
import psutil
from distributed import Client

from benchmarks.commands import command
from benchmarks.common import SEEDS, collection, show
from benchmarks.loopback import loopback_cluster
from benchmarks.race import corpus, perplexity
from benchmarks.synthetic import SHAPES, synthetic
from semilatent import M2LATM, Settings, on_cluster, train
from semilatent.inference.corpus import Corpus
from semilatent.inference.em import fit_topics, random_topics
from semilatent.models import learning

SPARSE_TOPICS = 100


def whole_command(name: str) -> None:
    seconds: list[float] = []
    options = ["--topics", SPARSE_TOPICS] if name.startswith("sparse") else []
    output, peak = command(seconds, "train", synthetic(name).path, "--json", *options)
    printed = json.loads(output)
    shutil.rmtree(printed["run"])
    print(
        f"{name}: {seconds[0]:.1f} s, {peak:.2f} GB, accuracy {printed['metrics']['accuracy']:.3f}"
    )


def _lss() -> np.ndarray:
    return collection("awa").counts("lss")[:800].toarray()


def dense_pass() -> None:
    """Whole passes of EM, against a large product under the same BLAS settings."""
    dense, alpha = Corpus.of(counts := _lss()), np.ones((800, 100), np.float32)
    topics, square = (
        random_topics(dense, 100, np.random.default_rng(0)),
        np.ones((2048,) * 2, "f4"),
    )
    fit = partial(fit_topics, dense, alpha, topics, eta=0.01, max_passes=30)
    ours = 30 * 6 * counts.size * 100 / min(repeat(fit, number=1, repeat=7)) / 1e9
    peak = 2 * 2048**3 / min(repeat(lambda: square @ square, number=1, repeat=7)) / 1e9
    print(f"dense pass: {ours:.0f} of {peak:.0f} GFLOP/s, {ours / peak:.0%}")


def tokens() -> None:
    for factor in (1, 10):
        fit = partial(M2LATM(100, max_iter=30, tol=0, random_state=0).fit, factor * _lss())
        show(f"seconds for 30 passes, tokens × {factor}", repeat(fit, number=1, repeat=4)[1:])


def stream() -> None:
    """What it costs to visit most items once, as a large collection does."""
    counts = corpus("awa:lss")[0]
    counts = counts[np.random.default_rng(0).permutation(counts.shape[0])]
    for sampled in (3000, 500):
        with patch.multiple(learning, FEWEST_SAMPLED=sampled, MOST_SAMPLED=sampled):
            fits = [M2LATM(100, random_state=seed).fit(counts[:3000]) for seed in SEEDS]
        scores = [perplexity(fit.topic_words_["words"], counts[3000:3200]) for fit in fits]
        show(f"perplexity, with {sampled} of 3000 items in the sample", scores, 1)


def _costs(client: Client, name: str) -> np.ndarray:
    def counters() -> np.ndarray:
        workers = sum(client.run(time.process_time).values())
        sent = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
        return np.array([time.process_time(), workers, sent / 1e6])

    before = counters()
    with on_cluster(client.scheduler.address):
        shutil.rmtree(train(synthetic(name), Settings(n_topics=SPARSE_TOPICS)).path)
    return counters() - before


def cluster() -> None:
    """What stays with the command, what the workers do, and all bytes sent between them."""
    with loopback_cluster(2) as (client, _):
        for name in ("sparse-10000", "sparse-100000"):
            here, there, megabytes = _costs(client, name)
            print(f"{name}: {here:.1f} CPU s here, {there:.1f} on workers, {megabytes:.0f} MB sent")


def main() -> None:
    others = {"pass": dense_pass, "tokens": tokens, "stream": stream, "cluster": cluster}
    for name in sys.argv[1:] or [*SHAPES, *others]:
        others[name]() if name in others else whole_command(name)


if __name__ == "__main__":
    main()
