"""counts.npz: ready-made histograms, one array per modality, read a block of rows at a time."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from semilatent.errors import SemilatentError
from semilatent.storage import limits
from semilatent.storage.names import tidy
from semilatent.storage.shards import compact
from semilatent.storage.sources.arrays import Arrays, opened_arrays
from semilatent.storage.sources.matching import id_name, rows_by_id
from semilatent.storage.sources.source import Histogram

LONE_MODALITY = "words"
COUNTS_AT_ONCE = 8_000_000  # In one block, which becomes one shard
_CELLS_AT_ONCE = 1 << 20  # Of a dense array


def read_histograms(path: Path, items: pd.DataFrame) -> dict[str, Histogram]:
    """Dense arrays; sparse ones as NAME/data, /indices, /indptr and /shape; or SciPy's own file."""
    with opened_arrays(path) as arrays:
        rows, n_rows = None, len(items)
        if ids := id_name(arrays.files):
            listed = arrays.whole(ids).ravel().astype(str).tolist()
            rows, n_rows = rows_by_id(path, listed, items), len(listed)
        keys = dict.fromkeys(name.split("/")[0] for name in arrays.files if name != ids)
        histograms = {
            _modality_name(key): _histogram(path, arrays, key, n_rows, rows)
            for key in ([""] if "shape" in arrays and "format" in arrays else keys)
        }
    if not histograms:
        raise SemilatentError(f"{path.name} holds no arrays.")
    return histograms


def _modality_name(key: str) -> str:
    return tidy(key) or LONE_MODALITY


def _part(key: str, part: str) -> str:
    return f"{key}/{part}" if key else part


def _histogram(
    path: Path, arrays: Arrays, key: str, n_rows: int, rows: np.ndarray | None
) -> Histogram:
    name, is_dense = _modality_name(key), key in arrays
    shape = arrays.shape(key) if is_dense else tuple(map(int, arrays.whole(_part(key, "shape"))))
    if len(shape) != 2 or shape[0] != n_rows or shape[1] < 1:
        raise SemilatentError(
            f"{path.name}: {name!r} has shape {shape}, and needs {n_rows} rows, one for each "
            "item, and one column for each word."
        )
    limits.check(f"words in {name!r}", shape[1], limits.HISTOGRAM_WORDS)
    names = arrays.whole(f"{key}/names") if f"{key}/names" in arrays else None
    if names is not None and names.shape != shape[1:]:
        raise SemilatentError(f"{path.name}: '{key}/names' needs one name for each word.")
    return Histogram(
        partial(_blocks, path, key, *shape),
        6 * math.prod(shape if is_dense else arrays.shape(_part(key, "data"))),
        None if names is None else names.astype(str).tolist(),
        rows=rows,
    )


def _blocks(path: Path, key: str, n_rows: int, width: int) -> Iterator[sparse.csr_array]:
    with opened_arrays(path) as arrays:
        pieces: Iterable[np.ndarray | sparse.csr_array]
        if key in arrays:
            step = max(1, _CELLS_AT_ONCE // width)
            pieces = arrays.pieces(key, np.diff([*range(0, n_rows, step), n_rows]).tolist())
        elif key or arrays.whole("format").astype(str) == "csr":
            pieces = _csr_pieces(arrays, key, n_rows, width)
        else:
            stored = sparse.load_npz(path)
            if hasattr(stored, "check_format"):
                stored.check_format(full_check=True)
            counts = sparse.csr_array(stored)
            pieces = (counts[first:end] for first, end in pairwise(_cuts(counts.indptr)))
        yield from checked_blocks(path, _modality_name(key), pieces)


def _cuts(ends: np.ndarray) -> np.ndarray:
    """The row at which each block starts, and then the number of rows."""
    return np.append(np.unique(ends[:-1] // COUNTS_AT_ONCE, return_index=True)[1], len(ends) - 1)


def _csr_pieces(arrays: Arrays, key: str, n_rows: int, width: int) -> Iterator[sparse.csr_array]:
    ends = arrays.whole(_part(key, "indptr")).astype(np.int64)
    if ends.shape != (n_rows + 1,) or ends[0] or (np.diff(ends) < 0).any():
        raise ValueError(f"{_part(key, 'indptr')!r} must rise from 0, in {n_rows} steps.")
    cuts = _cuts(ends)
    lengths = np.diff(ends[cuts]).tolist()
    values, words = (arrays.pieces(_part(key, part), lengths) for part in ("data", "indices"))
    for (first, end), data, indices in zip(pairwise(cuts), values, words, strict=True):
        edges = (ends[first : end + 1] - ends[first]).astype(np.int32)
        piece = sparse.csr_array((_as_float32(data), indices, edges), (end - first, width))
        piece.check_format(full_check=True)
        yield piece


def _as_float32(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def checked_blocks(
    path: Path, name: str, pieces: Iterable[np.ndarray | sparse.csr_array]
) -> Iterator[sparse.csr_array]:
    """Dense or sparse rows, gathered into blocks of float32 counts above zero."""
    first_row = 0
    for block in _gathered(_sparse(path, name, piece) for piece in pieces):
        if (bad := ~((block.data >= 0) & (block.data <= limits.COUNT))).any():
            place = int(bad.argmax())
            raise SemilatentError(
                f"{path.name}: {name!r} has {block.data[place]:g} in row "
                f"{first_row + np.searchsorted(block.indptr, place, side='right')}, column "
                f"{block.indices[place] + 1}. Counts must be from 0 to {limits.COUNT:g}."
            )
        block.sum_duplicates()
        block.eliminate_zeros()
        first_row += block.shape[0]
        yield compact(block)


def _sparse(path: Path, name: str, piece: np.ndarray | sparse.csr_array) -> sparse.csr_array:
    if piece.dtype.kind not in "biuf":
        raise SemilatentError(f"{path.name}: {name!r} holds {piece.dtype.name}, not numbers.")
    if not isinstance(piece, np.ndarray):
        with np.errstate(over="ignore"):
            return sparse.csr_array(piece, dtype=np.float32)
    places = np.flatnonzero(piece != 0)  # SciPy's own conversion takes several times as long.
    ends = np.searchsorted(places, np.arange(0, piece.size + 1, piece.shape[1]))
    parts = _as_float32(piece.ravel()[places]), places % piece.shape[1], ends
    return compact(sparse.csr_array(parts, piece.shape))


def _gathered(pieces: Iterable[sparse.csr_array]) -> Iterator[sparse.csr_array]:
    waiting, n_counts = [], 0
    for piece in pieces:
        waiting.append(piece)
        n_counts += piece.nnz
        if 2 * n_counts > COUNTS_AT_ONCE:
            yield sparse.vstack(waiting, "csr")
            waiting, n_counts = [], 0
    if waiting:
        yield sparse.vstack(waiting, "csr")
