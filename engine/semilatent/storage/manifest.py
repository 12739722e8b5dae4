"""collection.json, which names the files that make up a collection, and the table of items.

An import writes new files first and replaces the manifest last, so readers see all of it or none.
"""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from semilatent.storage import access
from semilatent.storage.files import read_arrays, read_json, reading, write_arrays, write_json
from semilatent.storage.parquet import read_table, write_table

MANIFEST = "collection.json"
LOCK = "import.lock"
UNFINISHED = "import.unfinished"  # The work of an import that is running or was stopped
METADATA_PREFIX = "meta:"
KEY_COLUMNS = {"media": "media_key", "text": "text_key", "counts": "id_key", "vectors": "id_key"}

ITEM_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "file": pa.string(),
        "start": pa.float64(),
        "end": pa.float64(),
        "split": pa.string(),
        "group": pa.string(),
        "text": pa.string(),
        "kind": pa.string(),
        "duration": pa.float64(),
        "width": pa.int32(),
        "height": pa.int32(),
        "has_sound": pa.bool_(),
        "playable": pa.bool_(),
        "given_group": pa.string(),  # The source's own cell
        "root": pa.int32(),  # Which of the manifest's roots holds the file; -1 for no file
        "path": pa.string(),  # From that root, as the file system spells it
        "file_key": pa.int64(),
        "media_key": pa.int64(),
        "text_key": pa.int64(),
        "id_key": pa.int64(),
    }
)


@dataclass(frozen=True)
class Modality:
    """One kind of word, and the version of the codebook that defines its words."""

    name: str
    n_words: int
    codebook: str
    has_places: bool
    origin: str = "counts"  # Of its words: "media", "text", or the user's "counts" or "vectors"
    n_dimensions: int = 0  # Of the vector that each item has beside its words; 0 for none


@dataclass(frozen=True)
class Root:
    """A folder or a source's file, known by two paths so that it or the collection may move."""

    absolute: str | None  # None for a folder within the collection
    relative: str | None  # From the collection; None on another drive

    @classmethod
    def of(cls, folder: Path, collection: Path) -> "Root":
        same_drive = folder.anchor == collection.anchor
        relative = Path(os.path.relpath(folder, collection)).as_posix() if same_drive else None
        return cls(None if folder.is_relative_to(collection) else str(folder), relative)

    def find(self, path: str, collection: Path) -> Path | None:
        """None if the file is in neither place, or where this process may not read."""
        for file in self.places(path, collection):
            if access.may_read(file, collection) and os.path.isfile(file):  # noqa: PTH113 (never raises)
                return file.resolve()
        return None

    def places(self, path: str, collection: Path) -> list[Path]:
        return [
            collection / one / path for one in (self.absolute, self.relative) if one is not None
        ]


@dataclass
class Manifest:
    generation: int = 0  # Names the table of items
    roots: list[Root] = field(default_factory=list)
    modalities: dict[str, Modality] = field(default_factory=dict)
    word_shards: dict[str, list[str]] = field(default_factory=dict)  # By codebook version
    media_shards: list[str] = field(default_factory=list)
    skipped: list[dict[str, str]] = field(default_factory=list)  # id, reason, source
    sources: list[Root] = field(default_factory=list)  # The files that export must spare
    retired: list[Modality] = field(default_factory=list)  # Replaced, and kept for earlier runs
    blocks: dict[str, int] = field(default_factory=dict)  # The columns of its MATLAB source
    prototypes: str | None = None  # Their version among the codebooks

    @classmethod
    def read(cls, collection: Path) -> "Manifest":
        with reading(collection / MANIFEST):
            stored = read_json(collection / MANIFEST)
            manifest = cls(
                int(stored["generation"]),
                [Root(**root) for root in stored["roots"]],
                {name: Modality(**entry) for name, entry in dict(stored["modalities"]).items()},
                stored["word_shards"],
                stored["media_shards"],
                stored["skipped"],
                [Root(**root) for root in stored.get("sources", [])],
                [Modality(**entry) for entry in stored.get("retired", [])],
                stored.get("blocks", {}),
                stored.get("prototypes"),
            )
            manifest._check()
            return manifest

    def _check(self) -> None:
        """Whatever names a file of the collection is a bare name, and so cannot lead out of it."""
        shards = [name for names in self.word_shards.values() for name in names]
        versions = [one.codebook for one in (*self.modalities.values(), *self.retired)]
        for name in (*self.word_shards, *shards, *self.media_shards, *versions):
            _bare(name)

    def write(self, collection: Path) -> None:
        write_json(collection / MANIFEST, asdict(self))


def _bare(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError(f"{name!r} is not the name of a stored file")
    return name


def items_path(collection: Path, generation: int) -> Path:
    return collection / "items" / f"{generation}.parquet"


def read_items(collection: Path, generation: int) -> pd.DataFrame:
    """The columns of ITEM_SCHEMA, then the metadata columns under METADATA_PREFIX."""
    return read_table(items_path(collection, generation)).to_pandas()


def write_items(collection: Path, generation: int, items: pd.DataFrame) -> None:
    metadata = [(name, pa.string()) for name in items if name.startswith(METADATA_PREFIX)]
    table = pa.Table.from_pandas(items, pa.schema([*ITEM_SCHEMA, *metadata]), preserve_index=False)
    write_table(items_path(collection, generation), table)
    # The table before this one stays, for whoever opens the collection meanwhile.
    items_path(collection, generation - 2).unlink(missing_ok=True)


def write_codebook(collection: Path, modality: str, arrays: Mapping[str, np.ndarray]) -> str:
    """Store a codebook under a version that depends on its content alone."""
    digest = hashlib.blake2b(modality.encode(), digest_size=8)
    for name in sorted(arrays):
        digest.update(name.encode() + np.asarray(arrays[name]).tobytes())
    write_arrays(collection / "codebooks" / f"{digest.hexdigest()}.npz", arrays)
    return digest.hexdigest()


def write_prototypes(collection: Path, table: pd.DataFrame) -> str:
    names = {"class": np.array(table.index, str), "attribute": np.array(table.columns, str)}
    return write_codebook(collection, "prototypes", names | {"values": table.to_numpy(float)})


def read_codebook(collection: Path, version: str) -> dict[str, np.ndarray]:
    with reading(collection):
        return read_arrays(collection / "codebooks" / f"{_bare(version)}.npz")
