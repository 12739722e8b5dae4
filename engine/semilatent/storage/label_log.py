"""The append-only log of labels, in SQLite. docs/storage.md explains each table."""

import json
import sqlite3
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from semilatent.errors import SemilatentError
from semilatent.storage import access
from semilatent.storage.files import FORMAT, check_format, reading

LOG = "labels.sqlite"
_WAIT_SECONDS = 60
_CANNOT_WRITE = (
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_FULL,
)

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


class Term(NamedTuple):
    """What entries refer to by number, so that its name is free to change."""

    number: int
    field: str  # "class", "attribute", "column" or "topic"
    name: str


class Entry(NamedTuple):
    """One statement about any number of subjects: item rows, or classes for "class_attribute"."""

    action: str
    field: str
    subjects: Sequence[int] | np.ndarray = ()
    terms: Sequence[int] | np.ndarray = ()
    value: Any = 1  # A whole number, a text or None


class Batch(NamedTuple):
    """One import or one decision. The log gives it its position and time."""

    kind: str  # "import", "review" or "undo"
    who: str
    source: str = ""
    suggested_by: str | None = None
    seen: int | None = None
    undoes: int | None = None
    note: str | None = None
    position: int = 0
    time: str = ""


class LabelLog:
    """One open transaction on a collection's log."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def position(self) -> int:
        """The number of the last batch, and 0 before the first."""
        return self._connection.execute("SELECT max(position) FROM batches").fetchone()[0] or 0

    def check(self) -> None:
        """Damaged pages could otherwise hide rows without an error."""
        if (found := self._connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(found)

    def _batches(self, condition: str, *values: int) -> Iterator[Batch]:
        query = f"SELECT {', '.join(Batch._fields)} FROM batches WHERE {condition}"
        return map(Batch._make, self._connection.execute(query, values))

    def batch(self, position: int) -> Batch | None:
        return next(self._batches("position = ?", position), None)

    def last_import(self) -> Batch | None:
        return next(self._batches("kind = 'import' ORDER BY position DESC LIMIT 1"), None)

    def read(self, after: int, last: int) -> Iterator[tuple[Batch, list[Term], list[Entry]]]:
        """The batches past one position and up to another, with their terms and entries."""
        terms, entries, span = defaultdict(list), defaultdict(list), (after + 1, last)
        query = "SELECT batch, term, field, name FROM terms WHERE batch BETWEEN ? AND ?"
        for batch, *term in self._connection.execute(f"{query} ORDER BY term", span):
            terms[batch].append(Term(*term))
        query = """SELECT batch, action, field, subjects, terms, value FROM entries
            WHERE batch BETWEEN ? AND ? ORDER BY batch, entry"""
        for batch, action, field, rows, about, value in self._connection.execute(query, span):
            entries[batch].append(Entry(action, field, _unpack(rows), _unpack(about), value))
        for one in self._batches("position BETWEEN ? AND ? ORDER BY position", *span):
            yield one, terms.get(one.position, []), entries.get(one.position, [])

    def append(self, batch: Batch, terms: Iterable[Term], entries: Iterable[Entry]) -> int:
        """Add one batch, with the terms that it brings in, and return its position."""
        position = self.position() + 1
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._connection.execute(
            f"INSERT INTO batches ({', '.join(Batch._fields)}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            batch._replace(position=position, time=time),
        )
        self._connection.executemany(
            "INSERT INTO terms VALUES (?, ?, ?, ?)",
            ((term.number, position, term.field, term.name) for term in terms),
        )
        self._connection.executemany(
            "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            (
                (position, one.action, one.field, _pack(one.subjects), _pack(one.terms), one.value)
                for one in entries
            ),
        )
        return position

    def copy_to(self, path: Path) -> None:
        with closing(sqlite3.connect(path)) as copy:
            self._connection.backup(copy)

    def subsets(self) -> dict[str, list[int]]:
        rows = self._connection.execute("SELECT name, terms FROM subsets ORDER BY name")
        return {name: json.loads(terms) for name, terms in rows}

    def save_subset(self, name: str, terms: Sequence[int]) -> None:
        self._connection.execute("REPLACE INTO subsets VALUES (?, ?)", [name, json.dumps(terms)])

    def delete_subset(self, name: str) -> None:
        self._connection.execute("DELETE FROM subsets WHERE name = ?", [name])


def _pack(numbers: Sequence[int] | np.ndarray) -> bytes:
    return np.asarray(numbers, "<u4").tobytes()


def _unpack(blob: bytes) -> Sequence[int] | np.ndarray:
    """A decision names a few numbers, which replay faster as a tuple. An import names many."""
    if len(blob) > 1024:
        return np.frombuffer(blob, "<u4")
    return struct.unpack(f"<{len(blob) // 4}I", blob)


def create_log(collection: Path) -> None:
    with _saving(collection), closing(sqlite3.connect(collection / LOG)) as connection:
        connection.executescript(_SCHEMA)
        if LabelLog(connection).position():  # Its rows are those of items that are gone.
            raise SemilatentError(f"{collection} is damaged: it has labels and no list of items.")


def copy_log(collection: Path, destination: Path) -> None:
    with read_log(collection) as log, _saving(destination):
        log.copy_to(destination / LOG)


@contextmanager
def _saving(collection: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise SemilatentError(f"Cannot write to {collection / LOG}: {error}.") from error


def _begin(path: Path, options: str, begin: str) -> sqlite3.Connection:
    address = f"{path.as_uri()}?{options}"
    with ExitStack() as on_failure:
        link = sqlite3.connect(address, _WAIT_SECONDS, isolation_level=None, uri=True)
        on_failure.callback(link.close)
        check_format(link.execute("PRAGMA user_version").fetchone()[0], path)
        link.execute("PRAGMA synchronous = FULL")
        link.execute(begin)
        on_failure.pop_all()
    return link


def _begin_reading(path: Path) -> sqlite3.Connection:
    """On a full or read-only disk SQLite cannot make its WAL files, and nobody can be writing."""
    try:
        return _begin(path, "mode=rw", "BEGIN")
    except sqlite3.OperationalError as error:
        wal = path.with_name(f"{LOG}-wal")
        if error.sqlite_errorcode & 0xFF not in _CANNOT_WRITE or (
            wal.exists() and wal.stat().st_size
        ):
            raise
        return _begin(path, "mode=ro&immutable=1", "BEGIN")


@contextmanager
def read_log(collection: Path) -> Iterator[LabelLog]:
    """A snapshot."""
    with reading(collection / LOG), closing(_begin_reading(collection / LOG)) as link:
        yield LabelLog(link)


@contextmanager
def write_log(collection: Path) -> Iterator[LabelLog]:
    """One writer at a time. What it wrote is on the disk when the block ends, or none of it is."""
    access.check_writable()
    with (
        _saving(collection),
        closing(_begin(collection / LOG, "mode=rw", "BEGIN IMMEDIATE")) as link,
    ):
        yield LabelLog(link)
        link.execute("COMMIT")
