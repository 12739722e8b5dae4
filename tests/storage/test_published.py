"""AwA's text files, and synthetic files of the shape that USAA's authors describe."""

import shutil

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import savemat

from semilatent.errors import SemilatentError
from semilatent.storage.collection import Collection
from semilatent.storage.sources.reading import read_source
from semilatent.workflows.importing import import_source
from semilatent.workflows.reviewing import Reviewer
from tests.storage.helpers import attributes_of, write_image, write_table

BLOCKS = {"mfcc": 2, "sift": 5, "stip": 3}
AWA = {
    "classes.txt": "     1\tkiller+whale\r\n     2\tox\r\n     3\tpig\r\n",
    "predicates.txt": "1\tbig\n2\twet\n",
    "predicate-matrix-binary.txt": "1 1\n1 0\n0 0\n",
    "predicate-matrix-continuous.txt": "  90.00  80.00\n  70.00  -1.00\n  20.00   5.00\n",
    "testclasses.txt": "pig\n",
}


def imported(source, folder, **options):
    return Collection(import_source(source, folder, **options)["collection"])


def save_hdf5(path, variables):
    """As MATLAB 7.3 does: transposed, with cells as references and text as 16-bit numbers."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            if sparse.issparse(value):
                file.create_group(name).attrs["MATLAB_sparse"] = value.shape[0]
                file[name].update(data=value.data, ir=value.indices, jc=value.indptr)
            elif value.dtype.kind == "O":
                cells = file.create_dataset(name, (1, len(value)), h5py.ref_dtype)
                for place, text in enumerate(value):
                    letters = np.frombuffer(text.encode("utf-16-le"), "<u2")[:, None]
                    cell = file.create_dataset(f"#refs#/{name}{place}", data=letters)
                    cell.attrs["MATLAB_class"] = np.bytes_("char")
                    cells[0, place] = cell.ref
            else:
                file[name] = value.T


def usaa(seed=0, sizes=(16, 8), n_attributes=69):
    rng, variables = np.random.default_rng(seed), {}
    for side, n in zip(("train", "test"), sizes, strict=True):
        features = rng.integers(0, 3, (n, 10)) / 4
        features[0] = 0
        variables |= {
            f"X{side}": features,
            f"{side}_attr": rng.integers(0, 2, (n, n_attributes)).astype(float),
            f"{side}_video_label": np.arange(n)[:, None] % 8 + 1.0,
            f"{side}_video_name": np.array([f"é{side}{row}" for row in range(n)], object),
        }
    return variables


def both(variables, pattern):
    return np.concatenate([variables[pattern.format(side)] for side in ("train", "test")])


@given(
    save=st.sampled_from([savemat, save_hdf5]),
    layout=st.sampled_from([np.asarray, np.transpose, sparse.csc_array]),
    sizes=st.tuples(st.integers(1, 9), st.integers(1, 9)),
    seed=st.integers(0, 9),
)
def test_both_versions_give_what_was_saved(tmp_path_factory, save, layout, sizes, seed):
    path, variables = tmp_path_factory.mktemp("usaa") / "input.mat", usaa(seed, sizes, 3)
    save(path, variables | {name: layout(variables[name]) for name in ("Xtrain", "Xtest")})
    source = read_source(path, blocks="mfcc=2, sift = 5,stip:3")
    assert source.items["id"].tolist() == both(variables, "{}_video_name").tolist()
    assert source.items["split"].tolist() == ["train"] * sizes[0] + ["test"] * sizes[1]
    assert (source.labels.classes.astype(int) == both(variables, "{}_video_label")[:, 0]).all()
    np.testing.assert_array_equal(source.labels.columns.values.T, both(variables, "{}_attr"))
    blocks = [source.histograms[name].load() for name in BLOCKS]
    assert [block.shape[1] for block in blocks] == list(BLOCKS.values())
    np.testing.assert_array_equal(sparse.hstack(blocks).toarray(), both(variables, "X{}"))


@pytest.mark.parametrize("beside", ["*", "*.mat"])
def test_usaas_real_names_and_ontology(real_data, tmp_path, beside):
    for file in (real_data / "usaa_names").glob(beside):
        shutil.copy(file, tmp_path)
    savemat(tmp_path / "input.mat", usaa())
    made = imported(tmp_path, tmp_path / "made", blocks=BLOCKS)
    labels, [ontology] = made.labels(), made.subsets().values()
    published = (real_data / "usaa_names" / "attribute_names.txt").read_text().split()
    assert labels.attribute_names == published and not labels.per_class.any()
    assert labels.classes[[0, 4]].tolist() == ["birthday party", "parade"]
    assert len(ontology) == 15 and {"Bride", "Groom", "Church"} < set(ontology)
    brides = made.prototypes()["Bride"]
    assert all(name.startswith("wedding") for name in brides.index[brides == 1]) and brides.any()


def test_a_collection_remembers_its_blocks(tmp_path, caplog):
    savemat(tmp_path / "input.mat", usaa())
    imported(tmp_path, tmp_path / "made", blocks=BLOCKS)
    savemat(tmp_path / "more.mat", more := usaa(1, (20, 8)) | {"train_video_name": np.arange(20)})
    made = imported(tmp_path / "more.mat", tmp_path / "made")
    np.testing.assert_array_equal(made.counts("sift")[24:].toarray(), more["Xtrain"][:, 2:7])
    with pytest.raises(SemilatentError, match="has the blocks mfcc=2,sift=5,stip=3"):
        import_source(tmp_path, made.path, blocks="sift=5,mfcc=2,stip=3")
    assert "one modality" not in caplog.text
    assert list(imported(tmp_path, tmp_path / "whole").modalities) == ["words"]
    assert "All 10 columns are one modality" in caplog.text


@pytest.mark.parametrize(
    ("changes", "blocks", "message"),
    [
        ({}, "sift=5,stip=4", "add up to 9 columns, and input.mat has 10"),
        ({}, "sift=5,SIFT=5", "'SIFT=5' is no block"),
        ({}, "5,5", "'5' is no block"),
        ({"Xtest": np.ones((8, 9))}, BLOCKS, "Xtrain has 10 columns, and Xtest 9"),
        ({"Xtest": -np.ones((8, 10))}, BLOCKS, "-1 in row 17, column 1"),
        ({"Xtest": np.array(["a"], object)}, BLOCKS, "Xtest must be a matrix"),
        ({"test_attr": np.ones((7, 69))}, BLOCKS, r"test_attr has shape \(7, 69\)"),
        ({"test_attr": np.ones((8, 68))}, BLOCKS, "68 and 69 attributes"),
        ({"test_attr": np.full((8, 69), 2)}, BLOCKS, "an attribute is 2"),
        ({"test_video_label": np.zeros(8)}, BLOCKS, "the class '0'.*classes 1 to 8"),
    ],
)
@pytest.mark.parametrize("save", [savemat, save_hdf5])
def test_what_does_not_fit_is_named(tmp_path, save, changes, blocks, message):
    write_table(tmp_path, "\n".join("abcdefgh"), "class_names.txt")
    save(tmp_path / "input.mat", usaa() | changes)
    with pytest.raises(SemilatentError, match=message):
        import_source(tmp_path, tmp_path / "made", blocks=blocks)


def test_a_matlab_file_cannot_stand_for_another_file(tmp_path):
    (tmp_path / "other").write_bytes(bytes(range(1, 5)))
    with h5py.File(tmp_path / "input.mat", "w") as file:
        file.create_dataset("Xtrain", (2, 2), "u1", external=[(tmp_path / "other", 0, 4)])
    with pytest.raises(SemilatentError, match="kept in another file"):
        read_source(tmp_path)


@pytest.fixture
def awa(tmp_path):
    for name, text in AWA.items():
        write_table(tmp_path / "awa", text, name)
    for number, image in enumerate(["killer+whale/k_1", "ox/o_1", "pig/p_1"]):
        write_table(
            tmp_path / "awa/Features/cq-hist" / image[:-4], f"{number} 0 1.5\n", f"{image[-3:]}.txt"
        )
    write_table(tmp_path / "awa/Features/phog-hist/ox", "1e-1\n0.9\n", "o_1.txt")
    write_image(tmp_path / "awa/JPEGImages/ox/o_1.jpg", 0)
    return tmp_path / "awa"


def test_awa_as_published(awa, tmp_path):
    made = imported(awa, tmp_path / "made")
    assert made.items["id"].tolist() == ["killer+whale/k_1", "ox/o_1", "pig/p_1"]
    assert made.items["split"].tolist() == ["train", "train", "test"]
    assert made.counts("cq").toarray().tolist() == [[0, 0, 1.5], [1, 0, 1.5], [2, 0, 1.5]]
    assert made.counts("phog").sum(axis=1) == pytest.approx([0, 1, 0])
    assert attributes_of(made) == {"big": [1, 1, 0], "wet": [1, 0, 0]}
    assert made.poster("ox/o_1") and list(made.modalities) == ["cq", "phog"]
    Reviewer(made, "Ann").rename_class("ox", "cattle")
    assert made.prototypes().index.tolist() == ["killer+whale", "cattle", "pig"]
    np.testing.assert_allclose(made.prototypes(), [[0.9, 0.8], [0.7, np.nan], [0.2, 0.05]])


def test_awas_lists_describe_class_folders_too(awa):
    shutil.rmtree(awa / "Features")
    (awa / "predicate-matrix-binary.txt").unlink()
    write_image(awa / "JPEGImages/Killer Whale/a.jpg", 1)
    labels = read_source(awa).labels
    assert labels.classes.tolist() == labels.described_classes[:2] == ["Killer Whale", "ox"]
    assert labels.by_class.values.tolist() == [[1, 1, 0], [1, -1, 0]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("predicate-matrix-binary.txt", "1 1\n1 0\n", "2 lines for 3 classes"),
        ("predicate-matrix-binary.txt", "1 1\n1 7\n0 0", "other than 1 and 0"),
        ("predicate-matrix-continuous.txt", "1 1\n1 x\n0 0", "line 2 needs 2 numbers"),
        ("testclasses.txt", "zebra", "'zebra', and classes.txt has not"),
        ("classes.txt", "1 ox\n2 OX\n3 pig", "none twice"),
        ("Features/cq-hist/pig/p_1.txt", "1 2", "p_1.txt needs 3 numbers"),
    ],
)
def test_a_bad_awa_file_is_named(awa, tmp_path, name, text, message):
    write_table(awa, text, name)
    with pytest.raises(SemilatentError, match=message):
        import_source(awa, tmp_path / "made")


def test_the_real_continuous_matrix_gives_the_published_binary_one(real_data, tmp_path):
    for name in set(AWA) - {"predicate-matrix-binary.txt"}:
        shutil.copy(real_data / "awa" / name, tmp_path)
    rows = [row.rsplit(",", 1) for row in (real_data / "awa/items.csv").read_text().splitlines()]
    source = read_source(write_table(tmp_path, "\n".join(row[0] for row in rows)))
    assert source.items["split"].tolist() == [row[1] for row in rows[1:]]
    values, continuous = source.labels.by_class.values.T, source.prototypes.to_numpy()
    published = np.loadtxt(real_data / "awa/predicate-matrix-binary.txt")
    np.testing.assert_array_equal(values, np.where(np.isnan(continuous), -1, published))
    assert source.prototypes.loc["antelope", "gray"] == pytest.approx(0.1234)
