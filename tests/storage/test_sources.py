import os
import unicodedata
import zipfile

import numpy as np
import pytest
from scipy import sparse

from semilatent.errors import SemilatentError
from semilatent.storage import limits
from semilatent.storage.sources.archives import content_of, unpack
from semilatent.storage.sources.reading import read_source
from tests.storage.helpers import write_table


def folder_of(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def classes_by_id(path):
    source = read_source(path)
    return dict(zip(source.items["id"], source.labels.classes, strict=True))


def test_class_folders_as_people_have_them(tmp_path):
    decomposed = unicodedata.normalize("NFD", "café/é #1 50%+.JPG")
    folder_of(tmp_path, decomposed, "dog/2019/a.Mp4", "loose.wav", "dog/notes.txt", ".DS_Store")
    folder_of(tmp_path, "dog/._a.jpg", "dog/Thumbs.db", "dog/@eaDir/a.jpg", ".thumbnails/a.png")
    folder_of(tmp_path, "made/collection.json", "made/media/a.jpg")
    (tmp_path / "dog" / "up").symlink_to(tmp_path)
    expected = {"café/é #1 50%+.JPG": "café", "dog/2019/a.Mp4": "dog", "loose.wav": ""}
    assert classes_by_id(tmp_path) == expected
    items = read_source(tmp_path).items
    assert items["meta:folder"].tolist() == ["café", "dog/2019", ""]
    assert all((tmp_path / path).is_file() for path in items["path"])


def test_wrapping_and_split_folders_are_not_classes(tmp_path):
    folder_of(tmp_path, "all/Train/cat/a.jpg", "all/Train/dog/b.jpg", "all/test/cat/c.jpg")
    source = read_source(tmp_path)
    assert source.labels.classes.tolist() == ["cat", "dog", "cat"]
    assert source.items["split"].tolist() == ["train", "train", "test"]


@pytest.mark.parametrize(
    ("tops", "splits"), [("test train val", "test train train"), ("Valid train", "test train")]
)
def test_validation_folders_and_loose_files_do_not_hide_the_classes(tmp_path, tops, splits):
    folder_of(tmp_path, "Cover.png", *(f"{top}/ox/a.jpg" for top in tops.split()))
    source = read_source(tmp_path)
    assert source.labels.classes.tolist() == ["", *["ox"] * len(tops.split())]
    assert source.items["split"].tolist() == ["", *splits.split()]


def test_tables_and_histograms_that_are_not_read_are_warned_of(tmp_path, caplog):
    read_source(folder_of(tmp_path, "a.jpg", "labels.csv"))
    read_source(write_table(folder_of(tmp_path, "items.xlsx", "counts.npy"), "id\na\n").parent)
    unread = [message.partition(" is not read")[0] for message in caplog.messages]
    assert unread == ["labels.csv", "items.xlsx", "counts.npy"]


def test_a_name_that_is_not_text_is_listed_as_missing(tmp_path):
    folder_of(tmp_path, os.fsdecode(b"caf\xe9.jpg"), "b.jpg")
    assert read_source(tmp_path).items["path"].tolist() == ["b.jpg", ""]


def test_what_is_no_source(tmp_path):
    folder_of(tmp_path, "notes.doc", "counts.npz")
    for name, message in [
        ("", "holds no videos"),
        ("notes.doc", "is no table"),
        ("counts.npz", "Give the table"),
        ("x", "not exist"),
    ]:
        with pytest.raises(SemilatentError, match=message):
            read_source(tmp_path / name)


@pytest.mark.parametrize("top", ["", "data/", "data\\", "/data/"])
def test_a_zip_reads_as_its_folder(tmp_path, top):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in (f"{top}cat/é.jpg", f"{top}dog/b.jpg", "__MACOSX/._b.jpg", "../out.jpg"):
            archive.writestr(name, b"x")
    content = content_of(unpack(tmp_path / "a.zip", tmp_path / "into"))
    assert classes_by_id(content) == {"cat/é.jpg": "cat", "dog/b.jpg": "dog"}
    assert not list(tmp_path.rglob("out.jpg"))


def test_bad_and_huge_zips_are_refused(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.jpg", bytes(5000))
    (tmp_path / "cut.zip").write_bytes((tmp_path / "a.zip").read_bytes()[:60])
    with pytest.raises(SemilatentError, match="cannot be unpacked"):
        unpack(tmp_path / "cut.zip", tmp_path / "into")
    monkeypatch.setattr(limits, "ZIP_BYTES", 4999)
    with pytest.raises(SemilatentError, match="Too many bytes"):
        unpack(tmp_path / "a.zip", tmp_path / "into")


def test_dense_and_sparse_histograms(tmp_path):
    write_table(tmp_path, "id\na\nb\n")
    dense = np.array([[0, 2.5, 0], [1, 0, 0]])
    np.savez_compressed(tmp_path / "counts.npz", sift=np.asfortranarray(dense))
    np.testing.assert_array_equal(read_source(tmp_path).histograms["sift"].load().toarray(), dense)
    sparse.save_npz(tmp_path / "counts.npz", sparse.csc_array(dense))
    np.testing.assert_array_equal(read_source(tmp_path).histograms["words"].load().toarray(), dense)


def test_another_table_does_not_take_the_histograms_of_items_csv(tmp_path):
    write_table(tmp_path, "id\na\nb\n")
    np.savez(tmp_path / "counts.npz", sift=np.eye(2))
    assert not read_source(write_table(tmp_path, "id\nb\na\n", "sorted.csv")).histograms


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.ones((3, 4)), r"shape \(3, 4\), and needs 2 rows"),
        (np.ones(2), r"shape \(2,\)"),
        (np.array([[1, 1], [1, -2]]), "-2 in row 2, column 2"),
        (np.array([[0, 1e30], [1, 1]]), "row 1, column 2. Counts must be from 0 to"),
        (np.array([[0, np.nan], [1, 1]]), "nan in row 1, column 2"),
        (np.array([["a"], ["b"]]), "not numbers"),
        (np.array([[{}], [{}]]), "cannot be read"),
    ],
)
def test_bad_histograms(tmp_path, array, message):
    write_table(tmp_path, "id\na\nb\n")
    np.savez(tmp_path / "counts.npz", sift=array)
    with pytest.raises(SemilatentError, match=message):
        read_source(tmp_path).histograms["sift"].load()


def test_ldac(tmp_path):
    write_table(tmp_path, "2 0:3 2:1\r\n0\r\n", "train-data.dat")
    write_table(tmp_path, "1\n0\n", "train-label.dat")
    write_table(tmp_path, "1 1:7\n\n", "test-data.dat")
    write_table(tmp_path, "sky\nsea\nsand\nsun\n", "vocab.txt")
    source = read_source(tmp_path)
    assert classes_by_id(tmp_path) == {"train-1": "1", "train-2": "0", "test-1": ""}
    assert source.items["split"].tolist() == ["train", "train", "test"]
    words = source.histograms["words"]
    assert words.load().toarray().tolist() == [[3, 0, 1, 0], [0, 0, 0, 0], [0, 7, 0, 0]]
    assert words.names == ["sky", "sea", "sand", "sun"]


@pytest.mark.parametrize("line", ["2 1:1", "1 x:1", "1 1:-1", "1 1.5:1", "1 1:nan", "1 9999999:1"])
def test_a_bad_ldac_line_is_named(tmp_path, line):
    write_table(tmp_path, f"1 0:1\n\n{line}\n", "corpus.dat")
    with pytest.raises(SemilatentError, match=r"corpus\.dat, line 3"):
        read_source(tmp_path).histograms["words"].load()


def test_ldac_labels_must_match(tmp_path):
    write_table(tmp_path, "1 0:1\n", "data.dat")
    write_table(tmp_path, "0\n1\n", "labels.dat")
    with pytest.raises(SemilatentError, match="2 labels for the 1 lines"):
        read_source(tmp_path)
