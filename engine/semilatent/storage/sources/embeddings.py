"""Embeddings that users already have: vectors of signed numbers, in npz or Parquet, with ids."""

import logging
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from semilatent.errors import SemilatentError
from semilatent.features.modalities import sense_of
from semilatent.storage import limits
from semilatent.storage.files import DAMAGE, cause_of
from semilatent.storage.names import keyword, tidy
from semilatent.storage.sources.histograms import opened_arrays, whole
from semilatent.storage.sources.source import ColumnReading, Source

EMBEDDING_SUFFIXES = (".npz", ".parquet")
LONE_NAME = "embeddings"

_ID_NAMES = ("id", "ids", "file", "files", "__index_level_0__")  # The last is pandas's index.

_logger = logging.getLogger(__name__)


def add_embeddings(source: Source, path: Path, must_match: bool = True) -> list[str]:
    """Give each of the source's items its vectors, by id or else by file. Returns their names."""
    if path.suffix.lower() not in EMBEDDING_SUFFIXES:
        raise SemilatentError(f"Embeddings come in an npz or Parquet file, not in {path.name}.")
    ids, arrays = _read_npz(path) if path.suffix.lower() == ".npz" else _read_parquet(path)
    if not arrays:
        raise SemilatentError(f"{path.name} holds no vectors of numbers beside its ids.")
    rows = _rows(path, ids, source.items)
    if (rows < 0).all():
        if must_match:
            raise SemilatentError(
                f"No id in {path.name} is an item's. It has ids such as {ids[:2]}, and the items "
                f"have {source.items['id'].tolist()[:2]}."
            )
        return []
    if n_lacking := int((rows < 0).sum()):
        _logger.warning("%d of %d items are not in %s.", n_lacking, len(rows), path.name)
    names = [_modality_name(key, source) for key in arrays]
    for name, (key, array) in zip(names, arrays.items(), strict=True):
        source.embeddings[name] = _checked(path, key, array, ids)[rows] * (rows >= 0)[:, None]
    source.beside.append(path)
    source.columns.append(ColumnReading(path.name, "Embeddings", names))
    return names


def _modality_name(key: str, source: Source) -> str:
    """Names such as `text` and `dino` are taken."""
    name = LONE_NAME if re.fullmatch(r"arr_0|\s*", key) else tidy(key)
    is_taken = sense_of(name) != "other" or name in source.histograms
    return f"{name}_{LONE_NAME}" if is_taken else name


def _id_name(path: Path, names: Iterable[str]) -> str:
    by_keyword = {keyword(name): name for name in names}
    for name in _ID_NAMES:
        if name in by_keyword:
            return by_keyword[name]
    raise SemilatentError(f"{path.name} needs an array or column named id, to find each item by.")


def _read_npz(path: Path) -> tuple[list[str], dict[str, np.ndarray]]:
    with opened_arrays(path) as stored:
        id_name = _id_name(path, stored.files)
        ids = whole(stored, id_name).ravel().astype(str).tolist()
        arrays = {name: whole(stored, name) for name in stored.files if name != id_name}
    return ids, {name: array for name, array in arrays.items() if array.ndim > 1}


def _read_parquet(path: Path) -> tuple[list[str], dict[str, np.ndarray]]:
    """Each column of lists is a modality. Without any, the columns of fractions make up one."""
    try:
        with path.open("rb") as opened, pq.ParquetFile(opened) as file:
            about = file.metadata
            sizes = (about.row_group(n).total_byte_size for n in range(about.num_row_groups))
            limits.check(f"bytes in {path.name}", sum(sizes), 4 * limits.NUMBERS_AT_ONCE)
            table = file.read()
        id_name = _id_name(path, table.column_names)
        ids = table[id_name].cast(pa.string()).fill_null("").to_pylist()
        columns = dict(zip(table.column_names, table.columns, strict=True))
        del columns[id_name]
        lists = {n: _from_lists(path, n, c) for n, c in columns.items() if _holds_vectors(c.type)}
    except (SemilatentError, FileNotFoundError):
        raise
    except (pa.ArrowException, *DAMAGE) as error:
        raise SemilatentError(
            f"{path.name} cannot be read as Parquet: {cause_of(error)}"
        ) from error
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


def _plain(ids: Iterable[str]) -> list[str]:
    return [unicodedata.normalize("NFC", one).strip().replace("\\", "/") for one in ids]


def _rows(path: Path, ids: list[str], items: pd.DataFrame) -> np.ndarray:
    """For each item, its row in the file, or -1."""
    index = pd.Index(_plain(ids), dtype=object)
    if not index.is_unique:
        raise SemilatentError(f"{path.name} has the id {index[index.duplicated()][0]!r} twice.")
    by_id, by_file = (index.get_indexer(_plain(items[name].tolist())) for name in ("id", "file"))
    return by_id if (by_id >= 0).any() else np.where(items["file"] == "", -1, by_file)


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
        vectors = array.astype(np.float32)
    vectors[np.isnan(vectors).all(axis=1)] = 0
    if not (finite := np.isfinite(vectors).all(axis=1)).all():
        raise SemilatentError(
            f"{path.name}: {key!r} has a number that is not finite for {ids[finite.argmin()]!r}."
        )
    return vectors
