"""Parquet files that carry the format version and checksums."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from semilatent.storage.files import FORMAT, check_format, reading, replacing


def write_table(path: Path, table: pa.Table, rows_per_group: int | None = None) -> None:
    table = table.replace_schema_metadata({"format": str(FORMAT)})
    with replacing(path) as temporary:
        pq.write_table(
            table, temporary, rows_per_group, compression="zstd", write_page_checksum=True
        )


def read_table(path: Path, columns: list[str] | None = None, group: int | None = None) -> pa.Table:
    """The named columns, or all, of one row group or of the whole file."""
    with reading(path), pq.ParquetFile(path, page_checksum_verification=True) as file:
        check_format(int(file.metadata.metadata[b"format"]), path)
        if group is None:
            return file.read(columns, use_threads=False)
        return file.read_row_group(group, columns, use_threads=False)
