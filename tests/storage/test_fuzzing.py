"""Readers give back what was written, and answer any other bytes with a result or one line."""

import io
import json
import os
import random
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from semilatent.errors import SemilatentError
from semilatent.storage.sources import histograms
from semilatent.storage.sources.archives import content_of, is_zip, unpack
from semilatent.storage.sources.reading import read_source
from semilatent.storage.sources.spans import parse_time
from semilatent.storage.sources.usaa import parse_blocks
from semilatent.storage.table_files import table_bytes
from tests.storage.helpers import write_table
from tests.storage.test_published import AWA, save_hdf5, usaa
from tests.storage.test_tables import ROWS, as_csv

ROUNDS = int(os.environ.get("SEMILATENT_FUZZ_ROUNDS", 30))  # For each file

CELLS = st.text("ab é,;|\t\"'\n=#%\\東", max_size=8).map(lambda cell: f"x{cell}x")
MATRICES = st.tuples(st.integers(1, 6), st.integers(1, 7), st.integers(0, 99)).map(
    lambda drawn: np.random.default_rng(drawn[2]).poisson(0.7, drawn[:2])
)


@given(
    st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4, unique_by=lambda row: row[0]),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["csv", "jsonl", "xlsx", "parquet"]),
)
def test_any_cells_come_back(tmp_path_factory, rows, separator, end, encoding, suffix):
    table = pd.DataFrame(rows, columns=["id", "text"])
    texts = {
        "csv": as_csv([["id", "text"], *rows], delimiter=separator, lineterminator=end),
        "jsonl": end.join(map(json.dumps, table.to_dict("records"))),
    }
    content = texts[suffix].encode(encoding) if suffix in texts else table_bytes(table, suffix)
    items = read_source(write_table(tmp_path_factory.mktemp("t"), content, f"a.{suffix}")).items
    assert list(zip(items["id"], items["text"], strict=True)) == rows


@given(MATRICES, st.sampled_from(["u1", ">i4", "f2", "f8"]), st.sampled_from("CF"))
def test_any_histograms_come_back(tmp_path_factory, counts, kind, order):
    folder = tmp_path_factory.mktemp("h")
    lines = (
        " ".join([f"{row.nnz}", *map("{}:{}".format, row.indices, row.data)])
        for row in sparse.csr_array(counts)
    )
    write_table(folder / "ldac", "\n".join([*lines, f"1 {counts.shape[1] - 1}:1"]), "a.dat")
    found = read_source(folder / "ldac").histograms["words"].load()
    np.testing.assert_array_equal(found.toarray()[:-1], counts)
    write_table(folder, "\n".join(["id", *map(str, range(len(counts)))]))
    np.savez_compressed(folder / "counts.npz", words=counts.astype(kind, order))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(histograms, "_CELLS_AT_ONCE", 9)
        found = read_source(folder).histograms["words"].load()
    np.testing.assert_array_equal(found.toarray(), counts)


@given(st.integers(1000, 999_999), st.integers(1, 9), st.sampled_from([",.", ".,", " ,", "'."]))
def test_times_with_thousands(whole, tenths, marks):
    typed = f"{whole:_}".replace("_", marks[0]) + f"{marks[1]}{tenths}"
    assert parse_time(typed) == pytest.approx(whole + tenths / 10)


@given(st.text("ab=:, 10-.²٣\n", max_size=12))
def test_any_blocks_and_times_are_read_or_refused(typed):
    assert not parse_time(typed) < 0
    try:
        assert all(name and width > 0 for name, width in parse_blocks(typed).items())
    except SemilatentError as error:
        assert "\n" not in str(error)


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """One small sound source in each format."""
    root, table = tmp_path_factory.mktemp("sources"), pd.DataFrame(ROWS[1:], columns=ROWS[0])
    for suffix in ("csv", "xlsx", "parquet"):
        write_table(root / suffix, table_bytes(table, suffix), f"items.{suffix}")
    write_table(root / "jsonl", table.to_json(orient="records", lines=True), "items.jsonl")
    write_table(
        root / "csv", "class,big,attributes\nCafé,1,a;b\nNone,0,none\n", "class_attributes.csv"
    )
    parts = {
        f"b/{part}": getattr(sparse.eye_array(3, format="csr"), part)
        for part in ("data", "indices", "indptr", "shape")
    }
    np.savez(root / "csv/counts.npz", a=np.eye(3), id=np.array(table["id"], str), **parts)
    np.savez(root / "csv/embeddings.npz", id=np.array(table["id"], str), clip=np.eye(3))
    vectors = pd.DataFrame({"id": table["id"], "clip": np.eye(3).tolist()})
    vectors.to_parquet(root / "jsonl/embeddings.parquet")
    ldac = {
        "train-data.dat": "2 0:3 2:1\n1 1:7\n",
        "train-label.dat": "1\n0\n",
        "vocab.txt": "a\nb\nc",
    }
    for folder, files in {"ldac": ldac, "awa": AWA}.items():
        for name, text in files.items():
            write_table(root / folder, text, name)
    write_table(root / "awa/Features/cq-hist/ox", "1 0 2.5", "1.txt")
    write_table(root / "usaa", "\n".join("abcdefgh"), "class_names.txt")
    save_hdf5(root / "usaa/input.mat", usaa(0, (2, 2), 3))
    (root / "zip").mkdir()
    with zipfile.ZipFile(root / "zip/all.zip", "w") as archive:
        archive.writestr("é/items.csv", as_csv())
        archive.writestr("é/a/b.wav", b"")
    return root


def mutated(content, rng):
    """Cut, or with a few bytes changed. In half of zips it is a member, past the checksum."""
    if content.startswith(b"PK") and rng.random() < 0.5:
        with (
            zipfile.ZipFile(io.BytesIO(content)) as old,
            zipfile.ZipFile(out := io.BytesIO(), "w") as new,
        ):
            chosen = rng.choice(old.namelist())
            for name in old.namelist():
                new.writestr(
                    name, mutated(old.read(name), rng) if name == chosen else old.read(name)
                )
        return out.getvalue()
    content, pieces = bytearray(content), [b"", b"\n", b'"', b"-1", b"9" * 12, b"nan", b"\0", b" "]
    for _ in range(rng.randint(1, 3)):
        place = rng.randint(0, len(content))
        content[place : place + 1] = rng.choice([rng.randbytes(1), rng.choice(pieces)])
    return bytes(content[: rng.randint(0, len(content))] if rng.random() < 0.1 else content)


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet", "jsonl", "ldac", "awa", "usaa", "zip"])
def test_damaged_sources_are_read_or_refused_in_one_line(sources, tmp_path, kind):
    path, rng = sources / ("zip/all.zip" if kind == "zip" else kind), random.Random(0)

    def read():
        source = read_source(content_of(unpack(path, tmp_path)) if is_zip(path) else path)
        assert source.items["id"].is_unique and len(source.labels.classes) == len(source.items)
        for counts in (histogram.load() for histogram in source.histograms.values()):
            assert counts.shape[0] == len(source.items) and (counts.data > 0).all()

    read()
    n_refused = 0
    for file in sorted(filter(lambda one: one.is_file(), (sources / kind).rglob("*"))):
        sound = file.read_bytes()
        for _ in range(ROUNDS):
            file.write_bytes(mutated(sound, rng))
            try:
                read()
            except SemilatentError as error:
                assert "\n" not in str(error)
                n_refused += 1
        file.write_bytes(sound)
    assert n_refused
