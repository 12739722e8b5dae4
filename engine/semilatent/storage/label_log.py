"""The append-only log of labels, in SQLite. docs/storage.md explains each table."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from semilatent.errors import SemilatentError
from semilatent.storage.files import FORMAT, check_format
from semilatent.storage.parquet import reading

LOG = "labels.sqlite"
_WAIT_SECONDS = 60

_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS batches (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    who TEXT NOT NULL,
    time TEXT NOT NULL,
    source TEXT NOT NULL,
    suggested_by TEXT,
    seen INTEGER,
    undoes INTEGER REFERENCES batches,
    note TEXT
);
CREATE TABLE IF NOT EXISTS terms (
    term INTEGER PRIMARY KEY,
    batch INTEGER NOT NULL REFERENCES batches,
    field TEXT NOT NULL,
    name TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS entries (
    entry INTEGER PRIMARY KEY,
    batch INTEGER NOT NULL REFERENCES batches,
    action TEXT NOT NULL,
    field TEXT NOT NULL,
    subjects BLOB NOT NULL,
    terms BLOB NOT NULL,
    value
);
CREATE INDEX IF NOT EXISTS entries_by_batch ON entries (batch);
CREATE TABLE IF NOT EXISTS subsets (name TEXT PRIMARY KEY, terms TEXT NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@dataclass(frozen=True)
class Term:
    """A class or an attribute. Entries refer to it by number, so its name is free to change."""

    number: int
    field: str  # "class" or "attribute"
    name: str


@dataclass(frozen=True)
class Entry:
    """One statement about many subjects: item rows, or class terms for "class_attribute"."""

    action: str  # "set", or "ask": a list was asked about these attributes, absent until set
    field: str  # "class", "attribute" or "class_attribute"
    subjects: np.ndarray
    terms: np.ndarray  # The class, or the attributes
    value: int = 1  # 0 for an absent attribute


class LabelLog:
    """One open transaction on a collection's log."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def position(self) -> int:
        """The number of the last batch, and 0 before the first."""
        return self._connection.execute("SELECT max(position) FROM batches").fetchone()[0] or 0

    def terms(self, position: int) -> list[Term]:
        query = "SELECT term, field, name FROM terms WHERE batch <= ? ORDER BY term"
        return [Term(*row) for row in self._connection.execute(query, [position])]

    def entries(self, position: int) -> Iterator[Entry]:
        query = """SELECT action, field, subjects, terms, value FROM entries
            WHERE batch <= ? ORDER BY batch, entry"""
        for action, field, subjects, terms, value in self._connection.execute(query, [position]):
            yield Entry(action, field, _unpack(subjects), _unpack(terms), value)

    def append(
        self, kind: str, who: str, source: str, terms: Iterable[Term], entries: Iterable[Entry]
    ) -> None:
        """Add one batch, with the terms that it brings in."""
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        batch = self._connection.execute(
            "INSERT INTO batches (kind, who, time, source) VALUES (?, ?, ?, ?)",
            [kind, who, time, source],
        ).lastrowid
        self._connection.executemany(
            "INSERT INTO terms VALUES (?, ?, ?, ?)",
            ((term.number, batch, term.field, term.name) for term in terms),
        )
        self._connection.executemany(
            "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            (
                (batch, one.action, one.field, _pack(one.subjects), _pack(one.terms), one.value)
                for one in entries
            ),
        )

    def subsets(self) -> dict[str, list[int]]:
        rows = self._connection.execute("SELECT name, terms FROM subsets ORDER BY name")
        return {name: json.loads(terms) for name, terms in rows}

    def save_subset(self, name: str, terms: Sequence[int]) -> None:
        self._connection.execute("REPLACE INTO subsets VALUES (?, ?)", [name, json.dumps(terms)])

    def delete_subset(self, name: str) -> None:
        self._connection.execute("DELETE FROM subsets WHERE name = ?", [name])


def _pack(numbers: np.ndarray) -> bytes:
    return np.asarray(numbers, "<u4").tobytes()


def _unpack(blob: bytes) -> np.ndarray:
    return np.frombuffer(blob, "<u4")


def create_log(collection: Path) -> None:
    with _saving(collection), closing(sqlite3.connect(collection / LOG)) as connection:
        connection.executescript(_SCHEMA)
        if LabelLog(connection).position():  # Its rows are those of items that are gone.
            raise SemilatentError(f"{collection} is damaged: it has labels and no list of items.")


@contextmanager
def _saving(collection: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise SemilatentError(f"Cannot write to {collection / LOG}: {error}.") from error


@contextmanager
def _transaction(path: Path, options: str, begin: str) -> Iterator[LabelLog]:
    address = f"{path.as_uri()}?{options}"
    with closing(sqlite3.connect(address, _WAIT_SECONDS, isolation_level=None, uri=True)) as link:
        check_format(link.execute("PRAGMA user_version").fetchone()[0], path)
        link.execute("PRAGMA synchronous = FULL")
        link.execute(begin)
        yield LabelLog(link)
        link.execute("COMMIT")


@contextmanager
def read_log(collection: Path) -> Iterator[LabelLog]:
    """A snapshot. On a read-only disk SQLite cannot make its WAL files, and needs none."""
    frozen = not os.access(collection, os.W_OK) and not (collection / f"{LOG}-wal").exists()
    options = "mode=ro&immutable=1" if frozen else "mode=rw"
    with reading(collection / LOG), _transaction(collection / LOG, options, "BEGIN") as log:
        yield log


@contextmanager
def write_log(collection: Path) -> Iterator[LabelLog]:
    """One writer at a time. What it wrote is on the disk when the block ends, or none of it is."""
    with _saving(collection), _transaction(collection / LOG, "mode=rw", "BEGIN IMMEDIATE") as log:
        yield log
