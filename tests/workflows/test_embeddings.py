import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import NearestNeighbors

from semilatent.errors import SemilatentError
from semilatent.features.embeddings import EmbeddingWords
from semilatent.storage.collection import Collection
from semilatent.workflows.encoding import encode_source
from semilatent.workflows.exporting import export_labels
from semilatent.workflows.importing import import_source, preview_source
from tests.storage.helpers import content_of, write_image, write_table

IDS = [f"{number:03}" for number in range(20)]
VECTORS = np.random.default_rng(0).normal(size=(20, 6)).astype(np.float32)


@pytest.fixture
def source(tmp_path):
    rows = (f"{i},{'ab'[n % 2]},{'test' if n > 15 else 'train'},dog\n" for n, i in enumerate(IDS))
    return write_table(tmp_path / "source", "id,class,split,text\n" + "".join(rows)).parent


def imported(source, folder, **options):
    return Collection(import_source(source, folder, **options)["collection"])


def save(path, ids, vectors, layout):
    if layout == "npz":
        np.savez(path / "Embeddings.npz", ID=ids, embeddings=vectors.astype(float))
    elif layout == "lists":
        frame = pd.DataFrame({"id": ids, "embeddings": list(vectors), "note": "x"})
        frame.to_parquet(path / "embeddings.parquet")
    else:
        pd.DataFrame(vectors, ids).add_prefix("d").to_parquet(path / "embeddings.parquet")


@pytest.mark.parametrize("layout", ["npz", "lists", "columns"])
def test_vectors_are_joined_by_id_and_kept_as_given(source, tmp_path, layout):
    save(source, ["stranger", *IDS[:0:-1]], np.vstack([VECTORS[:1], VECTORS[:0:-1]]), layout)
    assert preview_source(source).modalities == ["embeddings", "text"]
    made = imported(source, tmp_path / "made")
    assert made.modality("embeddings").n_dimensions == 6
    assert made.vectors("embeddings").tolist() == [[0] * 6, *VECTORS[1:].tolist()]
    assert (made.counts("embeddings").sum(axis=1) > 0).tolist() == [False] + [True] * 19
    assert made.vectors("text").shape == (20, 0)


def test_they_are_added_later_exported_and_read_for_prediction(source, tmp_path):
    before = imported(source, tmp_path / "made")
    np.savez(tmp_path / "mine.npz", id=IDS, text=VECTORS)
    made = imported(source, tmp_path / "made", embeddings=tmp_path / "mine.npz")
    assert list(made.modalities) == ["text_embeddings", "text"]
    assert made.modality("text") == before.modality("text")
    table = export_labels(made, tmp_path / "out" / "labels.csv")[0]
    again = imported(table, tmp_path / "again")
    assert content_of(again) == content_of(made)
    assert np.array_equal(again.vectors("text_embeddings"), VECTORS)
    versions = {"text_embeddings": made.modality("text_embeddings").codebook}
    encoded = encode_source(made, source, versions, embeddings=tmp_path / "mine.npz")
    assert np.array_equal(encoded.vectors["text_embeddings"], VECTORS)
    assert (encoded.counts["text_embeddings"] != made.counts("text_embeddings")).nnz == 0


def test_pictures_in_folders_keep_their_own_words(tmp_path):
    names = [f"{'ab'[n % 2]}/{n}.png" for n in range(6)]
    for seed, name in enumerate(names):
        write_image(tmp_path / "pictures" / name, seed)
    save(tmp_path / "pictures", [name.replace("/", "\\") for name in names], VECTORS[:6], "lists")
    archive = shutil.make_archive(tmp_path / "all", "zip", tmp_path, "pictures")
    assert "embeddings" in preview_source(archive).modalities
    made = imported(archive, tmp_path / "made")
    assert set(made.modalities) == {"sift", "colour", "embeddings"}
    assert np.array_equal(made.vectors("embeddings")[made.rows_of(names)], VECTORS[:6])


def test_a_row_with_nothing_at_all_is_skipped(tmp_path):
    write_table(tmp_path / "source", "id,class\n000,a\n001,b\n002,a\nlost,b\n")
    save(tmp_path / "source", IDS, VECTORS, "npz")
    assert [one["id"] for one in imported(tmp_path / "source", tmp_path / "c").skipped] == ["lost"]


def test_test_rows_do_not_shape_the_words(source, tmp_path):
    save(source, IDS, VECTORS, "npz")
    first = imported(source, tmp_path / "first")
    save(source, IDS, np.vstack([VECTORS[:16], 9 + VECTORS[16:]]), "npz")
    assert imported(source, tmp_path / "second").modalities == first.modalities


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"clip": VECTORS}, "named id"),
        ({"id": np.array(IDS, object), "clip": VECTORS}, "Python objects"),
        ({"id": IDS}, "no vectors"),
        ({"id": IDS[:5], "clip": VECTORS}, "each of the 5 ids"),
        ({"id": ["000"] * 20, "clip": VECTORS}, "'000' twice"),
        ({"id": np.arange(20), "clip": VECTORS}, "No id in"),
        ({"id": IDS, "clip": np.where(VECTORS > 1, np.nan, VECTORS)}, "not finite"),
        ({"id": IDS, "clip": VECTORS[:, :3]}, "3 dimensions"),
        ({"id": IDS, "clip": -VECTORS}, "other embeddings"),
    ],
)
def test_bad_embeddings_are_refused_and_nothing_changes(source, tmp_path, arrays, message):
    np.savez(tmp_path / "mine.npz", id=IDS, clip=VECTORS)
    before = imported(source, tmp_path / "made", embeddings=tmp_path / "mine.npz")
    np.savez(tmp_path / "mine.npz", **arrays)
    with pytest.raises(SemilatentError, match=message):
        import_source(source, tmp_path / "made", embeddings=tmp_path / "mine.npz")
    assert Collection(tmp_path / "made").manifest == before.manifest


def test_words_keep_neighbours_whatever_the_offset_and_scale():
    rng = np.random.default_rng(0)
    clusters = np.arange(300) % 30
    vectors = 1e-3 * (rng.normal(size=(30, 100))[clusters] + rng.normal(size=(300, 100)) - 50)
    counts = EmbeddingWords.fit(vectors[:200]).counts(vectors)
    nearest = NearestNeighbors(metric="cosine").fit(counts[:200]).kneighbors(counts[200:], 1)[1]
    assert (clusters[nearest[:, 0]] == clusters[200:]).mean() > 0.95


@pytest.mark.parametrize("vectors", [[[1.0, -2.0]], [[1.0], [-1.0], [3.0]], [[2.0, 2.0]] * 3])
def test_the_fewest_vectors_still_have_words(vectors):
    counts = EmbeddingWords.fit(np.array(vectors)).counts(np.array(vectors))
    assert (counts.sum(axis=1) > 0).all()
