"""Embeddings that users already have: vectors of signed numbers, in npz or Parquet, with ids."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from semilatent.errors import SemilatentError
from semilatent.features.modalities import sense_of
from semilatent.storage import limits
from semilatent.storage.files import parsing
from semilatent.storage.names import tidy
from semilatent.storage.sources.arrays import opened_arrays
from semilatent.storage.sources.matching import id_name, rows_by_id
from semilatent.storage.sources.source import ColumnReading, Source

EMBEDDING_SUFFIXES = (".npz", ".parquet")
LONE_NAME = "embeddings"


def add_embeddings(source: Source, path: Path, must_match: bool = True) -> list[str]:
    """Give each of the source's items its vectors, by id or else by file. Returns their names."""
    if path.suffix.lower() not in EMBEDDING_SUFFIXES:
        raise SemilatentError(f"Embeddings come in an npz or Parquet file, not in {path.name}.")
    path.stat()
    ids, arrays = _read_npz(path) if path.suffix.lower() == ".npz" else _read_parquet(path)
    if not arrays:
        raise SemilatentError(f"{path.name} holds no vectors of numbers beside its ids.")
    rows = rows_by_id(path, ids, source.items, must_match)
    if (rows < 0).all():
        return []
    names = [_modality_name(key, source) for key in arrays]
    for name, (key, array) in zip(names, arrays.items(), strict=True):
        source.embeddings[name] = _checked(path, key, array, ids)[rows]
        source.embeddings[name][rows < 0] = 0
    source.beside.append(path)
    source.columns.append(ColumnReading(path.name, "Embeddings", names))
    return names


def _modality_name(key: str, source: Source) -> str:
    """Names such as `text` and `dino` are taken."""
    name = LONE_NAME if re.fullmatch(r"arr_0|\s*", key) else tidy(key)
    is_taken = sense_of(name) != "other" or name in source.histograms
    return f"{name}_{LONE_NAME}" if is_taken else name


def _id_name(path: Path, names: list[str]) -> str:
    if name := id_name(names):
        return name
    raise SemilatentError(f"{path.name} needs an array or column named id, to find each item by.")


def _read_npz(path: Path) -> tuple[list[str], dict[str, np.ndarray]]:
    with opened_arrays(path) as stored:
        ids = stored.whole(_id_name(path, stored.files)).ravel().astype(str).tolist()
        matrices = (name for name in stored.files if len(stored.shape(name)) > 1)
        return ids, {name: stored.whole(name) for name in matrices if name != id_name(stored.files)}


def _read_parquet(path: Path) -> tuple[list[str], dict[str, np.ndarray]]:
    """Each column of lists is a modality. Without any, the columns of fractions make up one."""
    with parsing(path, "Parquet", pa.ArrowException), pq.ParquetFile(path) as file:
        about = file.metadata
        sizes = (about.row_group(n).total_byte_size for n in range(about.num_row_groups))
        limits.check(f"bytes in {path.name}", sum(sizes), 4 * limits.NUMBERS_AT_ONCE)
        table = file.read()
        columns = dict(zip(table.column_names, table.columns, strict=True))
        ids = columns.pop(_id_name(path, list(columns))).cast(pa.string()).fill_null("").to_pylist()
        lists = {n: _from_lists(path, n, c) for n, c in columns.items() if _holds_vectors(c.type)}
    numbers = [
        column.to_numpy() for column in columns.values() if pa.types.is_floating(column.type)
    ]
    return ids, lists or ({LONE_NAME: np.column_stack(numbers)} if numbers else {})


def _holds_vectors(kind: pa.DataType) -> bool:
    is_list = isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
    return is_list and (pa.types.is_floating(kind.value_type) or kind.value_type == pa.int8())


def _from_lists(path: Path, name: str, column: pa.ChunkedArray) -> np.ndarray:
    """A null or an empty list is an item without a vector."""
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    widths = np.unique(lengths[lengths > 0]).tolist() or [0]
    if len(widths) > 1:
        raise SemilatentError(
            f"{path.name}: {name!r} has vectors of {widths[0]} and of {widths[-1]} numbers."
        )
    limits.check(f"numbers in {name!r}", len(lengths) * widths[0], limits.NUMBERS_AT_ONCE)
    vectors = np.zeros((len(lengths), widths[0]), np.float32)
    if widths[0]:
        vectors[lengths > 0] = pc.list_flatten(column).to_numpy().reshape(-1, widths[0])
    return vectors


def _checked(path: Path, key: str, array: np.ndarray, ids: list[str]) -> np.ndarray:
    """(len(ids), d) float32. A row of nothing but NaN is an item without a vector."""
    if (
        array.dtype.kind not in "biuf"
        or array.ndim != 2
        or len(array) != len(ids)
        or not array.size
    ):
        raise SemilatentError(
            f"{path.name}: {key!r} holds {array.dtype.name} of shape {array.shape}, and needs a "
            f"row of numbers for each of the {len(ids)} ids."
        )
    limits.check(f"dimensions in {key!r}", array.shape[1], limits.DIMENSIONS)
    with np.errstate(over="ignore"):
        vectors = array.astype(np.float32, copy=False)
    vectors[np.isnan(vectors).all(axis=1)] = 0
    if not (finite := np.isfinite(vectors).all(axis=1)).all():
        raise SemilatentError(
            f"{path.name}: {key!r} has a number that is not finite for {ids[finite.argmin()]!r}."
        )
    return vectors
