import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semilatent.errors import SemilatentError
from semilatent.storage.collection import Collection
from semilatent.workflows.exporting import export_bytes, export_labels
from semilatent.workflows.importing import import_source
from tests.storage.helpers import content_of, sound_folders, write_table


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def round_trip(source, folder, destination):
    """Check that the export changes nothing in its collection, and makes an equal one."""
    made = Collection(import_source(source, folder / "made")["collection"])
    revision = made.revision
    export_labels(made, destination)
    import_source(destination, made.path)
    import_source(destination, folder / "copy")
    assert made.revision == revision
    assert content_of(Collection(folder / "copy")) == content_of(made)
    return rows_of(destination)


@pytest.mark.parametrize("beside", [True, False])
def test_media_with_every_column(tmp_path, beside):
    sounds = sound_folders(tmp_path / "sounds", per_class=2)
    table = """file,start,end,class,group,attributes,attr:-loud,text,meta:flag,=depth
bird/0.wav,0,0.25,=1+1,g,@home;sky,1,"Two
lines, ""quoted"" boat",1,-5
bird/0.wav,0.25,,007,,none,,+boat,0,-a
rain/1.wav,,,,g,,0,,1,
rain/3.wav,,,NA,,sky,,boat,,
"""
    destination = (sounds if beside else tmp_path / "out") / "labels.csv"
    rows = round_trip(write_table(sounds, table), tmp_path, destination)
    assert [row["class"] for row in rows] == ["'=1+1", "007", "", "NA"]
    assert [row["attr:sky"] for row in rows] == ["1", "0", "", "1"]
    assert [row["'=depth"] for row in rows] == ["-5", "'-a", "", ""]
    assert rows[0]["file"] == ("bird/0.wav" if beside else (sounds / "bird/0.wav").as_posix())


def test_histograms_and_class_attributes(tmp_path):
    source = tmp_path / "source"
    write_table(source, "id,class\na,cat\nb,seal\nc,")
    write_table(source, "class,furry\ncat,1\nseal,0\nyak,1", "class_attributes.csv")
    np.savez(source / "counts.npz", sift=np.arange(6).reshape(3, 2) / 2)
    rows = round_trip(source, tmp_path, tmp_path / "out" / "items.csv")
    assert [row["attr:furry"] for row in rows] == ["1", "0", ""]
    assert export_bytes(tmp_path / "made", "csv") == (tmp_path / "out/items.csv").read_bytes()
    import_source(write_table(tmp_path / "out", "id\nc\na"), tmp_path / "sorted")
    assert Collection(tmp_path / "sorted").counts("sift").toarray().tolist() == [[2, 2.5], [0, 0.5]]


def test_another_format_is_refused(tmp_path):
    import_source(write_table(tmp_path, "id,text\na,boat"), tmp_path / "made")
    with pytest.raises(SemilatentError, match=r"end in \.csv"):
        export_labels(tmp_path / "made", tmp_path / "labels.json")


CELL = st.text("'=+-@\",;\t\n 0aé", max_size=4).map(lambda text: text + "z")


@settings(max_examples=12)
@given(st.lists(st.tuples(CELL, CELL, CELL), min_size=1, max_size=3), CELL)
def test_any_names_survive_and_none_is_a_formula(tmp_path_factory, rows, name):
    folder = tmp_path_factory.mktemp("export")
    with (folder / "items.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "class", "text", name, f"attr:{name}"])
        writer.writerows([f"{a}{n}", b, f"{c} boat", c, 1] for n, (a, b, c) in enumerate(rows))
    exported = round_trip(folder / "items.csv", folder, folder / "out.csv")
    assert not any(cell.startswith(tuple("=+-@")) for r in exported for cell in (*r, *r.values()))
