import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semilatent.errors import SemilatentError
from semilatent.storage.collection import Collection, collections_in
from semilatent.storage.names import keys_of
from semilatent.storage.shards import Occurrences, WordShards, histograms
from semilatent.workflows.importing import import_source
from tests.storage.helpers import write_table

TABLE = """id,class,attributes,Place,serial,fold,text
a,x,sky;sea,Rome,s1,1,Two Boats sailing
b,y,sky,rome,s2,2,
c,,,Oslo,s3,1,a boat
d,x,none,Rome,s4,2,boats
e,y,,Oslo,s5,1,sail
f,y,,Oslo,s6,2,sail
g,y,,,s7,2,sail
"""


@pytest.fixture
def collection(tmp_path):
    write_table(tmp_path / "source", TABLE)
    np.savez(tmp_path / "source" / "counts.npz", sift=np.eye(7, 5))
    import_source(tmp_path / "source", tmp_path / "made")
    return Collection(tmp_path / "made")


def test_items_and_words(collection):
    assert collection.rows_of(["c", "a"]).tolist() == [2, 0]
    counts = collection.counts("sift")
    assert counts.dtype == np.float32
    np.testing.assert_array_equal(counts.toarray(), np.eye(7, 5))
    assert not collection.counts("text")[[1]].nnz
    assert collection.media_path("a") is None and collection.poster("a") is None
    assert collection.word_names("sift") is None
    assert not len(collection.occurrences("sift", "a").words)
    found, text = collection.occurrences("text", "a"), collection.items["text"][0]
    assert [text[start:end] for start, end in found.offsets] == ["Boats", "sailing"]
    assert [collection.word_names("text")[word][:4] for word in found.words] == ["boat", "sail"]


def test_columns_and_targets(collection):
    assert collection.column("PLACE").tolist() == [
        "Rome",
        "Rome",
        "Oslo",
        "Rome",
        "Oslo",
        "Oslo",
        None,
    ]
    assert collection.column("Class")[:3].tolist() == ["x", "y", None]
    assert collection.targets() == ["class", "Place"]


@pytest.mark.parametrize(
    ("method", "argument", "message"),
    [
        ("column", "town", "class, split, group, Place, serial, fold"),
        ("counts", "stip", "It has: sift, text"),
        ("rows_of", ["z"], "no item 'z'"),
        ("labels", 9, "end at 1"),
    ],
)
def test_what_it_lacks_is_named(collection, method, argument, message):
    with pytest.raises(SemilatentError, match=message):
        getattr(collection, method)(argument)


def test_subsets(collection):
    collection.save_subset("'; DROP TABLE subsets", ["SKY", "sea"])
    collection.save_subset("empty", [])
    collection.delete_subset("empty")
    assert Collection(collection.path).subsets() == {"'; DROP TABLE subsets": ["sky", "sea"]}
    with pytest.raises(SemilatentError, match="no attribute 'sun'"):
        collection.save_subset("bad", ["sun"])


def test_an_open_collection_outlives_later_imports(collection, tmp_path):
    revisions = {collection.revision, Collection(collection.path).revision}
    for row in ("a,y,", "h,z,boat", "i,z,boat", "j,z,boat"):
        import_source(write_table(tmp_path, f"id,class,text\n{row}\n"), collection.path)
        revisions.add(collection.revision)
    assert len(revisions) == 5
    assert collection.labels().classes.tolist() == ["y", "y", None, "x", "y", "y", "y"]
    assert collection.counts("text").shape[0] == 7


@pytest.mark.parametrize("pattern", ["*.json", "*.sqlite", "items/*", "words/*/*.npz"])
@pytest.mark.parametrize("cut", [True, False])
def test_damage_gets_a_message(collection, pattern, cut):
    for file in collection.path.glob(pattern):
        file.write_bytes(file.read_bytes()[:50]) if cut else file.unlink()
    with pytest.raises(SemilatentError, match=r"damaged|not a collection"):
        Collection(collection.path).counts("sift")


def test_labels_whose_items_are_lost_are_not_given_to_others(collection, tmp_path):
    (collection.path / "collection.json").unlink()
    with pytest.raises(SemilatentError, match=r"damaged|other files"):
        import_source(write_table(tmp_path, "id,text\nz,boat"), collection.path)


def test_a_newer_format_is_refused(collection):
    with closing(sqlite3.connect(collection.path / "labels.sqlite")) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(SemilatentError, match="upgrade"):
        Collection(collection.path)


def test_a_workspace_lists_its_collections(collection, tmp_path):
    shutil.copytree(collection.path, tmp_path / "A #1 %20?")
    assert [Collection(path).name for path in collections_in(tmp_path)] == ["A #1 %20?", "made"]
    assert collections_in(tmp_path / "nowhere") == []


def test_opening_needs_no_heavy_library(collection):
    script = (
        "import sys; from semilatent.storage.collection import Collection;"
        "Collection(sys.argv[1]).labels();"
        "print({'av', 'cv2', 'numba', 'sklearn'} & {*sys.modules})"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script, collection.path]).strip() == b"set()"
    )


def test_keys_never_change():
    assert keys_of(["", "é"]).tolist() == [0, 3394012004367669963]


@given(
    st.lists(
        st.lists(st.lists(st.integers(0, 299), max_size=4), min_size=1, max_size=40), max_size=3
    )
)
def test_shards_return_what_was_stored(tmp_path_factory, parts):
    folder, stored = tmp_path_factory.mktemp("shards"), {}
    for part in parts:
        keys = keys_of(str(len(stored) + number) for number in range(len(part)))
        places = (np.random.default_rng(len(words)).random((len(words), 4), "f4") for words in part)
        items = [Occurrences(np.array(w, int), p) for w, p in zip(part, places, strict=True)]
        WordShards(folder).add(keys, histograms(items, 300), items)
        stored |= dict(zip(keys.tolist(), items, strict=True))
    shards, wanted = WordShards(folder), [5, *sorted(stored)]
    for key, row in zip(wanted, shards.counts(np.array(wanted), 300).toarray(), strict=True):
        item, found = stored.get(key, Occurrences.none()), shards.occurrences(key)
        assert row.tolist() == np.bincount(item.words, minlength=300).tolist()
        assert (found.words.tolist(), found.places.tolist()) == (
            item.words.tolist(),
            item.places.tolist(),
        )
