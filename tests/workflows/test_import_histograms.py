"""Ready-made histograms go from their file to the shards a block at a time."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from semilatent import Collection, import_source
from semilatent.errors import SemilatentError
from semilatent.storage.sources import histograms, ldac
from semilatent.workflows import importing
from tests.storage.helpers import write_table

COUNTS = np.random.default_rng(0).poisson(0.5, (40, 30)) * (np.arange(40) % 9 > 0)[:, None]
COUNTS[:, -1], COUNTS[25, -1] = 0, 3  # The last word first occurs in a late block.


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(histograms, "_CELLS_AT_ONCE", 100)
    for module in (histograms, ldac):
        monkeypatch.setattr(module, "COUNTS_AT_ONCE", 60)


def write_source(folder, counts, form):
    matrix, file = sparse.csr_array(counts), folder / "counts.npz"
    if form == "ldac":
        pairs = ([str(row.nnz), *map("{}:{}".format, row.indices, row.data)] for row in matrix)
        return write_table(folder, "\n".join(map(" ".join, pairs)), "data.dat")
    table = write_table(folder, "id\n" + "".join(f"{n:03}\n" for n in range(len(counts))))
    if form in ("C", "F"):
        np.savez(file, words=np.asarray(counts, order=form))
    elif form == "by id":
        order = np.random.default_rng(1).permutation(len(counts))
        parts = ("data", "indices", "indptr", "shape")
        arrays = {f"words/{part}": getattr(matrix[order], part) for part in parts}
        np.savez(file, id=[f"{n:03}" for n in order], **arrays)
    else:
        sparse.save_npz(file, matrix.asformat(form))
    return table


def shards_in(folder):
    return sorted(folder.glob("words/*/*.npz"))


@pytest.mark.parametrize("form", ["C", "F", "csr", "csc", "coo", "by id", "ldac"])
def test_every_form_gives_the_same_counts_in_many_shards(tmp_path, form):
    import_source(write_source(tmp_path / "some", COUNTS[:30], form), tmp_path / "made")
    changed = COUNTS.copy()
    changed[28, 0] += 1
    result = import_source(write_source(tmp_path / "all", changed, form), tmp_path / "made")
    assert [one["id"] for one in result["skipped"]] == ["item-29" if form == "ldac" else "028"]
    np.testing.assert_array_equal(Collection(tmp_path / "made").counts("words").toarray(), COUNTS)
    assert len(shards_in(tmp_path / "made")) > 4


@pytest.mark.parametrize("form", ["C", "csr", "ldac"])
def test_memory_holds_a_block_and_not_the_source(tmp_path, monkeypatch, form):
    counts = np.ones((200, 2500), np.float32)
    source = write_source(tmp_path / "source", counts, form)
    for module in (histograms, ldac):
        monkeypatch.setattr(module, "COUNTS_AT_ONCE", 10_000)
    import_source(source, tmp_path / "warm")
    tracemalloc.start()
    try:
        import_source(source, tmp_path / "made")
        assert tracemalloc.get_traced_memory()[1] < counts.nbytes
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("form", ["C", "csr"])
def test_a_fault_in_a_late_block_is_named_and_leaves_nothing(tmp_path, form):
    counts = COUNTS.copy()
    counts[37, 4] = -1
    source = write_source(tmp_path / "source", counts, form)
    for attempt in (import_source, importing.label_differences):
        with pytest.raises(SemilatentError, match="-1 in row 38, column 5"):
            attempt(source, tmp_path / "made")
    assert not (tmp_path / "made").exists()


def test_the_shards_of_a_stopped_import_are_not_left_behind(tmp_path):
    def stop(stage, *_):
        if stage == "Saving":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_source(
            write_source(tmp_path / "a", 2 * COUNTS, "C"), tmp_path / "made", progress=stop
        )
    n_shards = len(shards_in(tmp_path / "made"))
    import_source(write_source(tmp_path / "b", COUNTS, "C"), tmp_path / "made")
    np.testing.assert_array_equal(Collection(tmp_path / "made").counts("words").toarray(), COUNTS)
    assert len(shards_in(tmp_path / "made")) == n_shards


def test_ids_that_are_not_the_items_are_refused_or_warned_of(tmp_path, caplog):
    table = write_table(tmp_path, "id\n007\n008\n")
    np.savez(tmp_path / "counts.npz", id=[7, 8], words=np.eye(2))
    with pytest.raises(SemilatentError, match=r"No id in counts.npz.*'7'.*'007'"):
        import_source(table, tmp_path / "made")
    np.savez(tmp_path / "counts.npz", ids=["007", "8"], words=np.eye(2))
    import_source(table, tmp_path / "made")
    assert "1 of 2 items are not in counts.npz, such as '008'" in caplog.text
