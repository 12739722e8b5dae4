"""Parquet files that carry the format version, and the error for a damaged file."""

import sqlite3
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from semilatent.errors import SemilatentError
from semilatent.storage.files import FORMAT, check_format, replacing

_DAMAGE = (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, sqlite3.Error)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read a stored file into a message."""
    try:
        yield
    except SemilatentError:
        raise
    except _DAMAGE as error:
        cause = " ".join(str(error).split())
        raise SemilatentError(f"{path} is damaged or missing: {cause}") from error


def write_table(path: Path, table: pa.Table, rows_per_group: int | None = None) -> None:
    table = table.replace_schema_metadata({"format": str(FORMAT)})
    with replacing(path) as temporary:
        pq.write_table(table, temporary, rows_per_group, compression="zstd")


def read_table(path: Path, columns: list[str] | None = None, group: int | None = None) -> pa.Table:
    """The named columns, or all, of one row group or of the whole file."""
    with reading(path), pq.ParquetFile(path) as file:
        check_format(int(file.metadata.metadata[b"format"]), path)
        if group is None:
            return file.read(columns, use_threads=False)
        return file.read_row_group(group, columns, use_threads=False)
