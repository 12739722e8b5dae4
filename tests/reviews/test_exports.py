import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from semilatent.errors import SemilatentError
from semilatent.storage.collection import Collection
from semilatent.storage.sources.cells import read_cells
from semilatent.storage.table_files import table_bytes
from semilatent.workflows.exporting import (
    SUFFIXES,
    WHAT,
    export,
    export_bytes,
    export_table,
    import_subset,
    subset_list,
)
from semilatent.workflows.importing import import_source
from semilatent.workflows.predicting import predict
from semilatent.workflows.reviewing import Reviewer
from tests.reviews.small import TABLE, classes_of, imported
from tests.storage.helpers import attributes_of, content_of, write_table

AWKWARD = [
    "=1+1",
    "'=1",
    "{=A1}",
    "007",
    "1e3",
    "<r><t>x</t></r>",
    "https://a.example",
    "a_x0041_",
    "NA",
]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_reviewed_labels_import_again_unchanged(tmp_path, suffix):
    write_table(tmp_path / "source", "class,fur\ncat,1\ndog,0\nfox,1", "class_attributes.csv")
    made = imported(tmp_path, TABLE)
    ann = Reviewer(made, "Ann")
    ann.rename_class("cat", "=1+1"), ann.merge_classes("fox", "dog"), ann.add_class("007")
    ann.set_class("a", "007"), ann.set_class("b", "dog", suggested_by="run-001")
    ann.merge_attributes("sea", "sky"), ann.add_attribute("@music")
    ann.set_attribute("c", "@music", True), ann.set_attribute("a", "sky", None)
    revision, file = made.revision, tmp_path / "out" / f"labels{suffix}"
    export(made, file)
    import_source(file, made.path)
    assert made.revision == revision and classes_of(made, suggested=False)[1] == "=1+1"
    import_source(file, tmp_path / "copy")
    assert content_of(Collection(tmp_path / "copy")) == content_of(made)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_awkward_cells_come_back_as_typed(tmp_path, suffix):
    file = tmp_path / f"table{suffix}"
    file.write_bytes(table_bytes(pd.DataFrame({"id": AWKWARD, "=name": AWKWARD}), suffix))
    columns = read_cells(file, ["id"]).columns
    assert {name: list(cells) for name, cells in columns.items()} == {
        "id": AWKWARD,
        "=name": AWKWARD,
    }


def test_workbook_text_is_typed_as_text():
    table = pd.DataFrame({"=id": AWKWARD, "n": 0.5})
    texts, numbers = openpyxl.load_workbook(io.BytesIO(table_bytes(table, "xlsx"))).active.columns
    assert {(cell.data_type, cell.number_format) for cell in texts} == {("s", "@")}
    assert [cell.value for cell in texts[:2]] == ["=id", "=1+1"]
    assert {cell.data_type for cell in numbers[1:]} == {"n"}
    with pytest.raises(SemilatentError, match="32,767 characters"):
        table_bytes(pd.DataFrame({"text": ["x" * 40_000]}), "xlsx")


def test_parquet_from_elsewhere(tmp_path):
    table = {"id": [1, 2], "text": "boat", "attributes": [["sky"], []], "sea": [1.0, np.nan]}
    pd.DataFrame(table).to_parquet(tmp_path / "items.parquet")
    import_source(tmp_path / "items.parquet", tmp_path / "made")
    assert attributes_of(Collection(tmp_path / "made")) == {"sea": [1, None], "sky": [1, 0]}
    with pytest.raises(SemilatentError, match="cannot be read as Parquet"):
        import_source(write_table(tmp_path, "id\na", "bad.parquet"), tmp_path / "other")


def test_every_table_in_every_format(run):
    ann, collection = Reviewer(run.collection, "=Ann"), run.collection
    ann.review_topic(run, "d1", name="=band", verdict="meaningful")
    ann.set_attribute("i0", "sky", False), ann.rename_class("<b>dog</b>", "dog")
    for what in WHAT:
        csv, book, parquet = (io.BytesIO(export_bytes(collection, one, what)) for one in SUFFIXES)
        tables = (
            pd.read_csv(csv, dtype=str),
            pd.read_excel(book, engine="openpyxl"),
            pd.read_parquet(parquet),
        )
        assert len({table.shape for table in tables}) == 1
        assert not any(str(cell).startswith("=") for cell in tables[0].to_numpy().ravel())
    topics = export_table(collection, "topics", run.name).set_index("topic")
    assert topics.loc["d1", ["name", "verdict", "who"]].tolist() == ["=band", "meaningful", "=Ann"]
    profiles = export_table(collection, "profiles", run.path)
    assert profiles["d1: =band"].to_numpy() == pytest.approx(run.weights(run.topic("d1")), abs=1e-6)
    guesses = export_table(collection, "predictions")
    assert guesses["predicted"].tolist() == guesses["labelled"].tolist() == ["=cat", "dog"] * 30
    assert export_table(collection, "decisions")["action"].tolist()[::4] == ["import", "rename"]


def test_predictions_of_new_items_and_merged_classes(run, trained_once):
    found = predict(run, trained_once.parent / "source")
    table = export_table(run.collection, "predictions", found)
    assert table["predicted"].tolist() == [one["class"] for one in found.listing()]
    held_out = ~run.items["trained"]
    ours, theirs = (export_table(run.collection, "profiles", one)[held_out] for one in (found, run))
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-3)
    Reviewer(run.collection, "Ann").merge_classes("=cat", "<b>dog</b>")
    merged = export_table(run.collection, "predictions", found)
    assert merged["probability"].to_numpy() == pytest.approx(1, abs=1e-5)


def test_no_source_or_stored_file_is_overwritten(tmp_path):
    write_table(tmp_path / "all/source", "class,fur\ncat,1", "class_attributes.csv")
    imported(tmp_path / "all", TABLE)
    moved = (tmp_path / "all").rename(tmp_path / "moved")
    (moved / "link.csv").symlink_to(moved / "source/items.csv")
    before = {file: file.read_bytes() for file in moved.rglob("*") if file.is_file()}
    for name in (
        "source/items.csv",
        "source/class_attributes.csv",
        "link.csv",
        "made/items/1.parquet",
    ):
        for what in ("labels", "decisions"):
            with pytest.raises(SemilatentError, match=r"never change|own files"):
                export(moved / "made", moved / name, what)
    assert {file: file.read_bytes() for file in moved.rglob("*") if file.is_file()} == before
    assert export(moved / "made", moved / "out.csv") == export(moved / "made", moved / "out.csv")


def test_subsets_as_lists(small, tmp_path):
    Reviewer(small, "Ann").rename_attribute("sky", "=blue")
    listed = write_table(tmp_path, "SKY\r\n\r\n sea \r\nsun\r\n".encode("utf-16"), "list.txt")
    assert import_subset(small, "mine", listed) == ["sun"]
    assert subset_list(small, "mine") == "'=blue\nsea\n"
    assert import_subset(small, "copy", subset_list(small, "mine")) == []
    assert small.subsets()["copy"] == ["=blue", "sea"]
    with pytest.raises(SemilatentError, match="names no attribute"):
        import_subset(small, "none", "sky, sea")
