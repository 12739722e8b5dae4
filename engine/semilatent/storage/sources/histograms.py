"""counts.npz: ready-made histograms, one array per modality."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from scipy import sparse

from semilatent.errors import SemilatentError
from semilatent.storage import limits
from semilatent.storage.files import DAMAGE, cause_of
from semilatent.storage.names import tidy
from semilatent.storage.shards import compact, take_rows
from semilatent.storage.sources.source import Histogram

LONE_MODALITY = "words"
_CELLS_AT_ONCE = 1 << 22


@contextmanager
def opened_arrays(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            limits.check(f"bytes in {path.name}", _n_bytes(arrays), limits.HISTOGRAM_BYTES)
            yield arrays
    except (SemilatentError, FileNotFoundError):
        raise
    except DAMAGE as error:
        raise SemilatentError(
            f"{path.name} cannot be read as NumPy arrays: {cause_of(error)}"
        ) from error


def _n_bytes(arrays: Any) -> int:
    return sum(member.file_size for member in arrays.zip.infolist())


def _header(member: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    """The shape, whether columns come first, and the type. The values follow."""
    if np.lib.format.read_magic(member) == (1, 0):
        return np.lib.format.read_array_header_1_0(member)
    return np.lib.format.read_array_header_2_0(member)


def _shape(arrays: Any, name: str) -> tuple[int, ...]:
    """From the array's header alone, which must not promise more than the file holds."""
    with arrays.zip.open(f"{name}.npy") as member:
        shape, _, dtype = _header(member)
    n_bytes = math.prod(shape) * max(1, dtype.itemsize)
    if dtype.hasobject:
        raise ValueError(f"{name!r} holds Python objects. Save text as np.array(ids, str).")
    if n_bytes > arrays.zip.getinfo(f"{name}.npy").file_size:
        raise ValueError(f"{name!r} is cut short.")
    return shape


def whole(arrays: Any, name: str) -> np.ndarray:
    limits.check(f"numbers in {name!r}", math.prod(_shape(arrays, name)), limits.NUMBERS_AT_ONCE)
    array = arrays[name]
    if array.dtype.kind == "U":  # NumPy takes any number for a character.
        array.astype(array.dtype.newbyteorder("<")).tobytes().decode("utf-32-le")
    return array


def _blocks(arrays: Any, name: str) -> Iterator[np.ndarray]:
    """A dense array's rows, a few at a time."""
    with arrays.zip.open(f"{name}.npy") as member:
        (n_rows, width), by_column, dtype = _header(member)
        if by_column or dtype.kind not in "biuf":
            yield whole(arrays, name)
            return
        step = max(1, _CELLS_AT_ONCE // width)
        for first in range(0, n_rows, step):
            size = min(step, n_rows - first)
            content = member.read(size * width * dtype.itemsize)
            yield np.frombuffer(content, dtype).reshape(size, width)


def read_histograms(path: Path, ids: pd.Series) -> dict[str, Histogram]:
    """Dense arrays; sparse ones as NAME/data, /indices, /indptr and /shape; or SciPy's own file."""
    with opened_arrays(path) as arrays:
        stored_ids = whole(arrays, "id").astype(str) if "id" in arrays else None
        keys = [""] if "shape" in arrays and "format" in arrays else _modality_keys(arrays)
        histograms = {}
        for key in keys:
            shape = _shape(arrays, key) if key in arrays else tuple(arrays[_part(key, "shape")])
            _check_shape(path, key, shape, len(ids if stored_ids is None else stored_ids))
            rows = None if stored_ids is None else _rows_by_id(path, stored_ids, ids)
            names = whole(arrays, f"{key}/names") if f"{key}/names" in arrays else None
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
    with opened_arrays(path) as arrays, np.errstate(over="ignore"):
        if key in arrays:
            counts = from_blocks(path, key, _blocks(arrays, key))
        elif key:
            parts = tuple(whole(arrays, f"{key}/{part}") for part in ("data", "indices", "indptr"))
            counts = sparse.csr_array(parts, tuple(arrays[f"{key}/shape"]), np.float32)
        else:
            stored = sparse.load_npz(path)
            if hasattr(stored, "check_format"):
                stored.check_format(full_check=True)
            counts = sparse.csr_array(stored, dtype=np.float32)
        counts.check_format(full_check=True)
    counts = checked_counts(path, key or LONE_MODALITY, counts)
    return counts if rows is None else compact(take_rows(counts, rows))


def checked_counts(path: Path, name: str, counts: sparse.csr_array) -> sparse.csr_array:
    bad = ~(np.isfinite(counts.data) & (counts.data >= 0))
    if bad.any():
        place = int(bad.argmax())
        raise SemilatentError(
            f"{path.name}: {name!r} has {counts.data[place]:g} in row "
            f"{np.searchsorted(counts.indptr, place, side='right')}, column "
            f"{counts.indices[place] + 1}. Counts must be finite and not negative."
        )
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return compact(counts)


def from_blocks(path: Path, name: str, blocks: Iterable[np.ndarray]) -> sparse.csr_array:
    """Dense blocks of rows. SciPy's own conversion takes two 64-bit indices for every count."""
    values, words, lengths, n_counts, width = [], [], [np.zeros(1, np.int64)], 0, 0
    for block in blocks:
        if block.dtype.kind not in "biuf":
            raise SemilatentError(f"{path.name}: {name!r} holds {block.dtype.name}, not numbers.")
        present, width = block != 0, block.shape[1]
        with np.errstate(over="ignore"):
            values.append(block[present].astype(np.float32))
        words.append(np.broadcast_to(np.arange(width, dtype=np.int32), block.shape)[present])
        lengths.append(np.count_nonzero(present, axis=1))
        n_counts += len(values[-1])
        limits.check(f"counts above zero in {name!r}", n_counts, limits.NUMBERS_AT_ONCE)
    ends = np.cumsum(np.concatenate(lengths)).astype(np.int32)
    parts = np.concatenate(values), np.concatenate(words), ends
    return sparse.csr_array(parts, (len(ends) - 1, width))
