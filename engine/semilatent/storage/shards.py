"""Words, places and posters, in files that are written once and never changed.

A shard is indexed by content keys, not by rows. So a duplicate file is stored once, an item whose
text or file changes just points at another key, and a stopped import finds what it had finished.
"""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from semilatent.inference.corpus import Stored, row_totals
from semilatent.storage.files import mapped_arrays, read_arrays, reading, write_arrays
from semilatent.storage.parquet import read_table, write_table

RECORDS_PER_GROUP = 16  # Part of the format: a look-up reads one row group.
MEDIA_FACTS = ("kind", "duration", "width", "height", "has_sound", "playable")
_MEDIA_TYPES = (pa.string(), pa.float64(), pa.int32(), pa.int32(), pa.bool_(), pa.bool_())
_MEDIA_SCHEMA = pa.schema(
    [("key", pa.int64()), *zip(MEDIA_FACTS, _MEDIA_TYPES, strict=True), ("poster", pa.binary())]
)


@dataclass(frozen=True)
class Occurrences:
    """Each word of one item in one modality."""

    words: np.ndarray  # (n,)
    places: np.ndarray  # (n, 4) float32: x, y, size, time. NaN for text.
    offsets: np.ndarray | None = None  # For text, (n, 2): where each word starts and ends

    @classmethod
    def in_text(cls, words: np.ndarray, offsets: np.ndarray) -> "Occurrences":
        return cls(words, np.full((len(words), 4), np.nan, np.float32), offsets.reshape(-1, 2))

    @classmethod
    def none(cls) -> "Occurrences":
        return cls(np.zeros(0, np.int32), np.zeros((0, 4), np.float32))


def histograms(items: Sequence[Occurrences], n_words: int) -> sparse.csr_array:
    """(n_items, n_words) float32 counts."""
    words = np.concatenate([np.zeros(0, np.int32), *(item.words for item in items)], dtype=np.int32)
    ends = np.cumsum([0, *(len(item.words) for item in items)])
    counts = sparse.csr_array((np.ones(len(words), np.float32), words, ends), (len(items), n_words))
    counts.sum_duplicates()
    return compact(counts)


def compact(counts: sparse.csr_array) -> sparse.csr_array:
    """The same matrix, with 32-bit indices where they fit."""
    if counts.nnz < 2**31:
        counts.indices, counts.indptr = sparse.safely_cast_index_arrays(counts, np.int32)
    return counts


def take_rows(counts: sparse.csr_array, rows: np.ndarray) -> sparse.csr_array:
    """The given rows, and an all-zero row for each -1."""
    if np.array_equal(rows, np.arange(counts.shape[0])):
        return counts
    found = counts[rows[rows >= 0]]
    ends = found.indptr[np.concatenate([[0], np.cumsum(rows >= 0)])]
    return sparse.csr_array((found.data, found.indices, ends), (len(rows), counts.shape[1]))


class Shards:
    """The named shards of one folder, or all that it holds."""

    suffix = ".parquet"

    def __init__(self, folder: Path, names: Iterable[str] | None = None) -> None:
        self.folder = folder
        found = (path.stem for path in folder.glob(f"[!.]*{self.suffix}"))
        self.names = sorted(found if names is None else names)

    @property
    def paths(self) -> list[Path]:
        return [self.folder / f"{name}{self.suffix}" for name in self.names]

    def _keys(self, path: Path) -> np.ndarray:
        return read_table(path, ["key"])["key"].to_numpy()

    @cached_property
    def _index(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The sorted keys, the position of each among all records, and each shard's first."""
        by_shard = [np.zeros(0, np.int64), *map(self._keys, self.paths)]
        keys, positions = np.unique(np.concatenate(by_shard), return_index=True)
        return keys, positions, np.cumsum([len(part) for part in by_shard])

    def find(self, wanted: np.ndarray) -> np.ndarray:
        """The position of each key among all records, or -1."""
        keys, positions, _ = self._index
        if not len(keys):
            return np.full(len(wanted), -1)
        nearest = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where(keys[nearest] == wanted, positions[nearest], -1)

    def _record(self, key: int, columns: list[str] | None = None) -> pa.Table | None:
        position = self.find(np.array([key]))[0]
        if position < 0:
            return None
        starts = self._index[2]
        shard = np.searchsorted(starts, position, side="right") - 1
        group, row = divmod(int(position - starts[shard]), RECORDS_PER_GROUP)
        path = self.folder / f"{self.names[shard]}.parquet"
        return read_table(path, columns, group).slice(row, 1)

    def _new_path(self) -> Path:
        return self.folder / f"{uuid.uuid4().hex[:16]}{self.suffix}"

    def _added(self, path: Path) -> None:
        self.names.append(path.stem)
        self.__dict__.pop("_index", None)


class MediaShards(Shards):
    """What each piece of media is, and its poster."""

    def add(self, records: Sequence[Mapping[str, Any]]) -> None:
        path = self._new_path()
        write_table(path, pa.Table.from_pylist(records, _MEDIA_SCHEMA), RECORDS_PER_GROUP)
        self._added(path)

    def facts(self, keys: np.ndarray) -> pa.Table:
        """One row for each key, which is null where the key is not stored."""
        columns = list(MEDIA_FACTS)
        tables = [read_table(path, columns) for path in self.paths]
        positions = self.find(keys)
        table = pa.concat_tables([_MEDIA_SCHEMA.empty_table().select(columns), *tables])
        return table.take(pa.array(positions, mask=positions < 0))

    def poster(self, key: int) -> bytes | None:
        record = self._record(key, ["poster"])
        return None if record is None else record["poster"][0].as_py() or None


class WordShards(Shards):
    """One codebook's histograms and vectors (npz), with any occurrences (Parquet)."""

    suffix = ".npz"

    def _keys(self, path: Path) -> np.ndarray:
        return read_arrays(path, "keys")["keys"]

    def add(
        self,
        keys: np.ndarray,
        counts: sparse.csr_array,
        items: Sequence[Occurrences] = (),
        vectors: np.ndarray | None = None,
    ) -> None:
        """The npz file comes last, so a shard that has one is whole."""
        path = self._new_path()
        if items:
            write_table(path.with_suffix(".parquet"), _occurrence_table(items), RECORDS_PER_GROUP)
        words = counts.indices.astype(np.min_scalar_type(counts.shape[1]))
        arrays = {"keys": keys, "ends": counts.indptr, "words": words, "counts": counts.data}
        write_arrays(path, arrays if vectors is None else arrays | {"vectors": vectors})
        self._added(path)

    def take_over(self, drafts: "WordShards") -> None:
        """Move another folder's histograms here."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for path in drafts.paths:
            self._added(path.rename(self.folder / path.name))

    def drop_unlisted(self) -> None:
        for path in set(WordShards(self.folder).paths) - set(self.paths):
            path.unlink()

    def counts(self, keys: np.ndarray, n_words: int) -> sparse.csr_array:
        """(len(keys), n_words) float32, all zero where a key is not stored."""
        parts = [_whole(path, n_words) for path in self.paths]
        return _gathered(parts, self.find(keys), n_words)

    def some_counts(self, keys: np.ndarray, n_words: int) -> sparse.csr_array:
        """The same, without reading the other records."""
        return _rows(self.paths, self._index[2], n_words, self.find(keys))

    def stored(self, keys: np.ndarray, n_words: int) -> Stored:
        """The same, left on disk. Each shard is read once, which also checks it."""
        totals = [row_totals(_whole(path, n_words)) for path in self.paths]
        positions, starts = self.find(keys), self._index[2]
        lengths = np.concatenate([*totals, np.zeros(1, np.float32)])[positions]
        return Stored(partial(_rows, self.paths, starts, n_words), positions, lengths, n_words)

    def vectors(self, keys: np.ndarray, n_dimensions: int) -> np.ndarray:
        """(len(keys), n_dimensions) float32, all zero where a key is not stored."""
        found = np.zeros((len(keys), n_dimensions), np.float32)
        positions, starts = self.find(keys), self._index[2]
        for path, first, end in zip(self.paths, starts[:-1], starts[1:], strict=True):
            rows = np.flatnonzero((first <= positions) & (positions < end))
            if n_dimensions and len(rows):
                with reading(path):
                    found[rows] = read_arrays(path, "vectors")["vectors"][positions[rows] - first]
        return found

    def occurrences(self, key: int) -> Occurrences:
        record = self._record(key)
        if record is None:
            return Occurrences.none()
        words, where = (np.array(column[0].values) for column in record.columns)
        if "offsets" in record.column_names:
            return Occurrences.in_text(words, where)
        return Occurrences(words, where.reshape(4, -1).T.copy())


def _whole(path: Path, n_words: int) -> sparse.csr_array:
    with reading(path):
        stored = read_arrays(path, "counts", "words", "ends")
        arrays = stored["counts"], stored["words"].astype(np.int32), stored["ends"]
        return sparse.csr_array(arrays, (len(stored["ends"]) - 1, n_words))


def _rows(
    paths: list[Path], starts: np.ndarray, n_words: int, positions: np.ndarray
) -> sparse.csr_array:
    """The records at these positions, or zeros for -1, without reading any others."""
    wanted, parts = np.unique(positions[positions >= 0]), []
    by_shard = np.split(wanted, np.searchsorted(wanted, starts[1:-1]))
    for path, first, own in zip(paths, starts, by_shard, strict=False):
        if len(own):
            with reading(path):
                counts, words, ends = mapped_arrays(path, "counts", "words", "ends")
                cells = [slice(ends[row], ends[row + 1]) for row in (own - first).tolist()]
                values = np.concatenate([counts[span] for span in cells])
                columns = np.concatenate([words[span] for span in cells], dtype=np.int32)
            edges = np.cumsum([0, *(span.stop - span.start for span in cells)], dtype=ends.dtype)
            parts.append(sparse.csr_array((values, columns, edges), (len(own), n_words)))
    places = np.where(positions >= 0, np.searchsorted(wanted, positions), -1)
    return _gathered(parts, places, n_words)


def _gathered(parts: list[sparse.csr_array], rows: np.ndarray, n_words: int) -> sparse.csr_array:
    if not parts:
        return sparse.csr_array((len(rows), n_words), dtype=np.float32)
    return compact(take_rows(parts[0] if len(parts) == 1 else sparse.vstack(parts, "csr"), rows))


def _occurrence_table(items: Sequence[Occurrences]) -> pa.Table:
    """Places are stored as all x, then all y, size and time, which compresses well."""
    words = pa.array([item.words.astype(np.int32) for item in items], pa.list_(pa.int32()))
    offsets = [item.offsets.astype(np.int32).ravel() for item in items if item.offsets is not None]
    if offsets:
        return pa.table({"words": words, "offsets": pa.array(offsets, pa.list_(pa.int32()))})
    places = [item.places.astype(np.float32).T.ravel() for item in items]
    return pa.table({"words": words, "places": pa.array(places, pa.list_(pa.float32()))})
