"""Other libraries' trainers. Each yields (seconds so far, topics) as it goes.

Imports and the loading of tokens are left out of their time.
"""

import time
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
import tomotopy
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation

from semilatent.parallel import worker_count

ALPHA, ETA = 1.0, 0.01
# Items in a batch, and updates of each. Histograms do best in small batches, and text in large.
SETTINGS = ((8, 10), (8, 20), (16, 10), (32, 5), (512, 5))
Setting = tuple[int, int]
Steps = Iterator[tuple[float, np.ndarray]]


def _steps(advance: Callable[[], object], topics: Callable[[], np.ndarray]) -> Steps:
    seconds = 0.0
    while True:
        start = time.perf_counter()
        advance()
        seconds += time.perf_counter() - start
        yield seconds, topics()


def gibbs(counts: sparse.csr_array, n_topics: int, seed: int, labels: np.ndarray | None) -> Steps:
    """tomotopy, 100 sweeps at a time, on whichever of its ways to use the cores is fastest.

    With labels it is PLDA: a topic for each label, and latent ones for the rest.
    """
    priors = {"alpha": ALPHA, "eta": ETA, "seed": seed + 1}
    if labels is None:
        model = tomotopy.LDAModel(k=n_topics, **priors)
    else:
        model = tomotopy.PLDAModel(latent_topics=n_topics - labels.shape[1], **priors)
    model.optim_interval = 0
    words = np.arange(counts.shape[1]).astype(str).astype(object)
    for place, row in enumerate(counts):
        named = [] if labels is None else [np.flatnonzero(labels[place]).astype(str).tolist()]
        model.add_doc(np.repeat(words[row.indices], row.data).tolist(), *named)
    model.train(0)
    schemes = tomotopy.ParallelScheme
    ways = [(1, schemes.NONE), *product([worker_count()], [schemes.PARTITION, schemes.COPY_MERGE])]

    def trial(way: tuple[int, int]) -> float:
        copy = model.copy()
        return next(_steps(lambda: copy.train(2, *way), lambda: words))[0]

    def topics() -> np.ndarray:
        table = np.full((model.k, counts.shape[1]), ETA)
        rows = [model.get_topic_word_dist(topic, normalize=False) for topic in range(model.k)]
        table[:, np.array(list(model.used_vocabs), int)] = rows
        return table

    best = min(ways, key=trial)
    return _steps(lambda: model.train(100, *best), topics)


def scikit_learn(
    counts: sparse.csr_array, n_topics: int, seed: int, batch: int, updates: int
) -> Steps:
    """Online variational Bayes, a pass at a time."""
    model = LatentDirichletAllocation(
        n_topics,
        doc_topic_prior=ALPHA,
        topic_word_prior=ETA,
        learning_decay=0.51,
        learning_offset=1,
        batch_size=batch,
        max_doc_update_iter=updates,
        n_jobs=worker_count() if batch > 100 else 1,
        total_samples=counts.shape[0],
        random_state=seed,
    )
    counts = counts.astype(np.float32)
    return _steps(lambda: model.partial_fit(counts), lambda: model.components_)


def gensim(counts: sparse.csr_array, n_topics: int, seed: int, batch: int, updates: int) -> Steps:
    """The same method, with higher priors. On two cores, LdaMulticore is no faster."""
    rows = list(Sparse2Corpus(sparse.csr_matrix(counts), documents_columns=False))
    model = LdaModel(
        num_topics=n_topics,
        id2word={word: str(word) for word in range(counts.shape[1])},
        alpha=ALPHA + 0.5,
        eta=10 * ETA,
        chunksize=batch,
        iterations=updates,
        eval_every=None,
        random_state=seed,
    )
    model.state.numdocs = len(rows)

    def one_pass() -> None:
        model.state.numdocs -= len(rows)  # or it would take the same rows for further ones
        model.update(rows)

    return _steps(one_pass, model.get_topics)
