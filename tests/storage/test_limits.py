"""Sources past the real limits are refused by a process that has little time and memory."""

import io
import json
import resource
import subprocess
import sys
import zipfile

import h5py
import numpy as np
import openpyxl
import pytest

from semilatent.errors import SemilatentError
from semilatent.storage import limits
from semilatent.workflows.uploads import store_upload
from tests.storage.helpers import write_table

CPU_SECONDS, MEMORY = 30, 1 << 30

_READ_EACH = """
import json, sys
from pathlib import Path
from semilatent.errors import SemilatentError
from semilatent.storage.sources.reading import read_source
for folder in sorted(Path(sys.argv[1]).iterdir()):
    try:
        [histogram.load() for histogram in read_source(folder).histograms.values()]
    except SemilatentError as error:
        print(json.dumps([folder.name, str(error)]))
"""


def write_sources(root):
    """Returns what each one's message must say."""
    n_rows = limits.ITEMS + 100
    write_table(root / "rows", "id,text\n" + 'a,"b"\n' * n_rows)
    write_table(root / "lines", '{"id": 1}\n' * n_rows, "items.jsonl")
    write_table(root / "ldac rows", "1 0:1\n" * n_rows, "a.dat")
    write_table(root / "ldac words", "1 4000000000:1\n", "a.dat")
    write_table(root / "columns", "id," + ",".join(f"c{n}" for n in range(20_000)) + "\na\n")
    write_table(
        root / "keys", "\n".join(f'{{"id": {n}, "k{n}": 1}}' for n in range(99_999)), "items.jsonl"
    )
    write_table(root / "tags", "id,attributes\n" + "".join(f"{n},t{n}\n" for n in range(50_000)))
    with write_table(root / "bytes", "id\n").open("ab") as file:
        file.truncate(limits.TABLE_BYTES + 1)
    for name in ("words", "promise", "corner", "matlab"):
        write_table(
            root / name, "id\na\n", "notes.txt" if name in ("corner", "matlab") else "items.csv"
        )
    np.savez(root / "words/counts.npz", **{"a/shape": [1, 10**10]})
    with (
        zipfile.ZipFile(root / "promise/embeddings.npz", "w") as archive,
        archive.open("id.npy", "w") as member,
    ):
        np.lib.format.write_array_header_1_0(
            member, {"descr": "<U9", "fortran_order": False, "shape": (10**9,)}
        )
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "id", "stray"
    book.save(root / "corner/items.xlsx")
    with h5py.File(root / "matlab/input.mat", "w") as file:
        file.create_dataset("Xtrain", (10**6, 10**6), "f8", chunks=(10, 10))
    return {
        "rows": "Too many rows in items.csv",
        "lines": "Too many rows in items.jsonl",
        "ldac rows": "Too many rows in a.dat",
        "ldac words": "past the last of 1,000,000",
        "columns": "Too many columns",
        "keys": "Too many columns",
        "tags": "Too many attributes",
        "bytes": "Too many bytes",
        "words": "Too many words",
        "promise": "cut short",
        "corner": "column XFD and row 1,048,576",
        "matlab": "Too many numbers",
    }


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))


def test_what_is_too_large_is_refused_under_a_cap(tmp_path, monkeypatch):
    expected = write_sources(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # Each thread reserves memory.
    printed = subprocess.check_output([sys.executable, "-c", _READ_EACH, tmp_path], preexec_fn=cap)
    said = dict(map(json.loads, printed.splitlines()))
    assert {
        name: said.get(name) for name in expected if expected[name] not in said.get(name, "")
    } == {}


def test_an_upload_past_the_limit_is_not_stored(tmp_path):
    with (tmp_path / "large").open("w+b") as large:
        large.truncate(limits.UPLOAD_MEGABYTES << 20)
        with pytest.raises(SemilatentError, match="can hold 4,000 MB"):
            store_upload(tmp_path / "workspace", {"a.mp4": large, "b.mp4": io.BytesIO(b"1")})
    assert not (tmp_path / "workspace").exists()
