"""Histograms cut into chunks that depend on the data alone, never on the number of workers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array
Blocks = tuple[slice, ...]  # the columns of each modality, where several share their proportions
WHOLE: Blocks = (slice(None),)

DENSE_FROM = 0.12  # the share of non-zero cells from which matrix products beat gathering
DENSE_CHUNK_ROWS = 200
SPARSE_CHUNK_ENTRIES = 10_000


@dataclass(frozen=True)
class Stored:
    """Histograms that stay on disk until `best_layout` reads them. Indexing only picks rows."""

    read: Callable[[np.ndarray], sparse.csr_array]  # given positions; it can be sent to a worker
    positions: np.ndarray  # (n_items,)
    totals: np.ndarray  # (n_items,) words in each
    n_words: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.positions), self.n_words

    def __getitem__(self, rows: np.ndarray | slice) -> "Stored":
        return replace(self, positions=self.positions[rows], totals=self.totals[rows])


Source: TypeAlias = Matrix | Stored


def best_layout(counts: Source) -> Matrix:
    """The same numbers in memory as float32, dense or sparse, whichever multiplies faster."""
    if isinstance(counts, Stored):
        counts = counts.read(counts.positions)
    filled = np.count_nonzero((counts if isinstance(counts, np.ndarray) else counts.data) != 0)
    if filled < DENSE_FROM * counts.shape[0] * counts.shape[1]:
        return sparse.csr_array(counts, dtype=np.float32)
    return np.ascontiguousarray(densify(counts), dtype=np.float32)


def densify(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def row_totals(counts: Source) -> np.ndarray:
    if isinstance(counts, Stored):
        return counts.totals
    return np.asarray(counts.sum(axis=1)).ravel()


def is_present(matrix: Source) -> np.ndarray:
    """(n_items,) whether each row holds anything: an all-zero row is a missing modality."""
    return np.asarray(
        matrix.any(axis=1) if isinstance(matrix, np.ndarray) else row_totals(matrix) > 0
    )


def scale_rows(counts: Matrix, factors: np.ndarray) -> Matrix:
    scaled = counts * factors.astype(np.float32)[:, None]
    return scaled if isinstance(scaled, np.ndarray) else sparse.csr_array(scaled)


def unit_rows(table: np.ndarray) -> np.ndarray:
    """Each at length 1, or else all zero."""
    return table / np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-30)


def root_shares(counts: Matrix) -> Matrix:
    """Square roots of each row's proportions: unit vectors, or zero for a missing modality."""
    shares = scale_rows(counts, 1 / np.maximum(row_totals(counts), 1e-30))
    return shares.sqrt() if sparse.issparse(shares) else np.sqrt(shares)  # type: ignore[union-attr]


def joined(parts: list[Matrix]) -> tuple[Matrix, Blocks]:
    """Several modalities as one vocabulary, and the columns of each."""
    edges = np.cumsum([0, *(part.shape[1] for part in parts)])
    if all(isinstance(part, np.ndarray) for part in parts):
        together = np.hstack(parts)
    else:
        together = sparse.hstack([sparse.csr_array(part) for part in parts], format="csr")
    return best_layout(together), tuple(slice(start, stop) for start, stop in pairwise(edges))


def row_blocks(n_rows: int, size: int) -> list[slice]:
    """Nearly equal runs of rows, none longer than `size`; an even number if more than one."""
    n_blocks = -(-n_rows // size)
    n_blocks += n_blocks > 1 and n_blocks % 2
    edges = np.linspace(0, n_rows, max(n_blocks, 1) + 1).astype(int)
    return [slice(start, stop) for start, stop in pairwise(edges)]


@dataclass(frozen=True)
class Corpus:
    """Float32 histograms, as (rows, counts) chunks."""

    chunks: list[tuple[slice, Matrix]]
    lengths: np.ndarray  # (n_items,) words in each item
    n_words: int
    blocks: Blocks

    @classmethod
    def of(cls, counts: Matrix, blocks: Blocks = WHOLE) -> "Corpus":
        n_items, n_words = counts.shape
        size = DENSE_CHUNK_ROWS
        if not isinstance(counts, np.ndarray):
            # Each chunk returns n_words statistics, so it must hold enough work to pay for them.
            entries = max(SPARSE_CHUNK_ENTRIES, 2 * n_words, counts.nnz // 64)
            size = max(1, entries * n_items // max(counts.nnz, 1))
        chunks = [(rows, counts[rows]) for rows in row_blocks(n_items, size)]
        return cls(chunks, row_totals(counts), n_words, blocks)

    def matrix(self) -> Matrix:
        parts = [counts for _, counts in self.chunks]
        return np.vstack(parts) if isinstance(parts[0], np.ndarray) else sparse.vstack(parts)

    def word_totals(self) -> np.ndarray:
        return np.vstack([counts.sum(axis=0) for _, counts in self.chunks]).sum(axis=0)

    def split(self, share: float, rng: np.random.Generator) -> tuple["Corpus", "Corpus"]:
        """The corpus without a random share of its tokens, and those tokens."""
        taken = [(rows, _thinned(counts, share, rng)) for rows, counts in self.chunks]
        left = [(rows, a - b) for (rows, a), (_, b) in zip(self.chunks, taken, strict=True)]
        lengths = np.concatenate([row_totals(counts) for _, counts in taken])
        return (
            replace(self, chunks=left, lengths=self.lengths - lengths),
            replace(self, chunks=taken, lengths=lengths),
        )


def _thinned(counts: Matrix, share: float, rng: np.random.Generator) -> Matrix:
    """A weight that is not whole is cut into equal tokens of at most 1."""
    taken = counts.copy()
    values = taken if isinstance(taken, np.ndarray) else taken.data
    tokens = np.ceil(values).astype(np.int64)
    values *= rng.binomial(tokens, share) / np.maximum(tokens, 1)
    return taken
