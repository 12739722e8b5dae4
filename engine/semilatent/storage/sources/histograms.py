"""counts.npz: ready-made histograms, one array per modality."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from semilatent.errors import SemilatentError
from semilatent.storage import limits
from semilatent.storage.names import tidy
from semilatent.storage.shards import compact, take_rows
from semilatent.storage.sources.source import Histogram

LONE_MODALITY = "words"
_ROWS_AT_ONCE = 4096


@contextmanager
def opened_arrays(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            limits.check(f"bytes in {path.name}", _n_bytes(arrays), limits.HISTOGRAM_BYTES)
            yield arrays
    except SemilatentError:
        raise
    except (ValueError, TypeError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise SemilatentError(f"{path.name} cannot be read as NumPy arrays: {error}.") from error


def _n_bytes(arrays: Any) -> int:
    return sum(member.file_size for member in arrays.zip.infolist())


def _shape(arrays: Any, name: str) -> tuple[int, ...]:
    """From the array's header alone."""
    with arrays.zip.open(f"{name}.npy") as member:
        if np.lib.format.read_magic(member) == (1, 0):
            return np.lib.format.read_array_header_1_0(member)[0]
        return np.lib.format.read_array_header_2_0(member)[0]


def read_histograms(path: Path, ids: pd.Series) -> dict[str, Histogram]:
    """Dense arrays; sparse ones as NAME/data, /indices, /indptr and /shape; or SciPy's own file."""
    with opened_arrays(path) as arrays:
        stored_ids = arrays["id"].astype(str) if "id" in arrays else None
        keys = [""] if "shape" in arrays and "format" in arrays else _modality_keys(arrays)
        histograms = {}
        for key in keys:
            shape = _shape(arrays, key) if key in arrays else tuple(arrays[_part(key, "shape")])
            _check_shape(path, key, shape, len(ids if stored_ids is None else stored_ids))
            rows = None if stored_ids is None else _rows_by_id(path, stored_ids, ids)
            names = arrays.get(f"{key}/names")
            if names is not None and names.shape != shape[1:]:
                raise SemilatentError(f"{path.name}: '{key}/names' needs one name for each word.")
            cells = math.prod(shape if key in arrays else _shape(arrays, _part(key, "data")))
            histograms[tidy(key) or LONE_MODALITY] = Histogram(
                partial(_load, path, key, rows),
                6 * cells,
                None if names is None else names.astype(str).tolist(),
            )
    if not histograms:
        raise SemilatentError(f"{path.name} holds no arrays.")
    return histograms


def _part(key: str, part: str) -> str:
    return f"{key}/{part}" if key else part


def _modality_keys(arrays: Any) -> list[str]:
    return list(dict.fromkeys(name.split("/")[0] for name in arrays.files if name != "id"))


def _check_shape(path: Path, key: str, shape: tuple[int, ...], n_rows: int) -> None:
    if len(shape) != 2 or shape[0] != n_rows or not shape[1]:
        raise SemilatentError(
            f"{path.name}: {key or LONE_MODALITY!r} has shape {tuple(map(int, shape))}, and needs "
            f"{n_rows} rows, one for each item, and one column for each word."
        )
    limits.check(f"words in {key or LONE_MODALITY!r}", shape[1], limits.HISTOGRAM_WORDS)


def _rows_by_id(path: Path, stored_ids: np.ndarray, ids: pd.Series) -> np.ndarray:
    index = pd.Index(stored_ids.ravel())
    if not index.is_unique:
        raise SemilatentError(f"{path.name} has the id {index[index.duplicated()][0]!r} twice.")
    return index.get_indexer(ids)


def _load(path: Path, key: str, rows: np.ndarray | None) -> sparse.csr_array:
    with opened_arrays(path) as arrays:
        if key in arrays:
            counts = _from_dense(path, key, arrays[key])
        elif key:
            parts = tuple(arrays[f"{key}/{part}"] for part in ("data", "indices", "indptr"))
            counts = sparse.csr_array(parts, tuple(arrays[f"{key}/shape"]), np.float32)
        else:
            counts = sparse.csr_array(sparse.load_npz(path), dtype=np.float32)
        counts.check_format(full_check=True)
    bad = ~(np.isfinite(counts.data) & (counts.data >= 0))
    if bad.any():
        place = int(bad.argmax())
        raise SemilatentError(
            f"{path.name}: {key or LONE_MODALITY!r} has {counts.data[place]:g} in row "
            f"{np.searchsorted(counts.indptr, place, side='right')}, column "
            f"{counts.indices[place] + 1}. Counts must be finite and not negative."
        )
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return compact(counts if rows is None else take_rows(counts, rows))


def _from_dense(path: Path, key: str, dense: np.ndarray) -> sparse.csr_array:
    """In blocks: SciPy's own conversion takes two 64-bit indices for every count."""
    if dense.dtype.kind not in "biuf":
        raise SemilatentError(f"{path.name}: {key!r} holds {dense.dtype.name}, not numbers.")
    columns = np.arange(dense.shape[1], dtype=np.int32)
    values, words, lengths = [], [], [np.zeros(1, np.int64)]
    for first in range(0, len(dense), _ROWS_AT_ONCE):
        block = dense[first : first + _ROWS_AT_ONCE]
        present = block != 0
        with np.errstate(over="ignore"):
            values.append(block[present].astype(np.float32))
        words.append(np.broadcast_to(columns, block.shape)[present])
        lengths.append(np.count_nonzero(present, axis=1))
    ends = np.cumsum(np.concatenate(lengths))
    ends = ends.astype(np.int32) if ends[-1] < 2**31 else ends
    return sparse.csr_array((np.concatenate(values), np.concatenate(words), ends), dense.shape)
