import csv
import datetime
import io
import json
import unicodedata

import numpy as np
import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from semilatent.errors import SemilatentError
from semilatent.storage import limits
from semilatent.storage.names import escape_formula, unescape_formula
from semilatent.storage.sources.reading import read_source
from semilatent.storage.sources.spans import format_time, parse_time
from tests.storage.helpers import write_table

ROWS = [
    ["id", "file", "start", "end", "class", "split", "attributes", "music", "text", "place"],
    ["007", "a/é.wav", "0.5", "90", "Café", "train", "crowd;flag", "1", "Hello, you", "Rome"],
    ["NA", "a/b.wav", "", "", "None", "test", "none", "0", 'Say "no"; go', ""],
    ["3", "a/c.wav", "1.25", "", "", "", "", "", "", "Oslo"],
]


def as_csv(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def changed(**cells):
    """ROWS with other cells in the first item's row."""
    first = [cells.get(name, cell) for name, cell in zip(ROWS[0], ROWS[1], strict=True)]
    return [ROWS[0], first, *ROWS[2:]]


def meaning(path):
    source = read_source(path)
    labels = source.labels
    return (
        source.items.rename(columns=str.lower).to_csv(),
        labels.classes.tolist(),
        [
            ([n.lower() for n in one.names], one.values.tolist())
            for one in (labels.columns, labels.lists)
        ],
        labels.complete.tolist(),
    )


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a").mkdir()
    for name in (unicodedata.normalize("NFD", "é.wav"), "B.WAV"):
        (tmp_path / "a" / name).touch()
    return tmp_path


def test_every_column_is_read_as_typed(folder):
    source = read_source(write_table(folder, as_csv()))
    items, labels = source.items, source.labels
    assert items["id"].tolist() == ["007", "NA", "3"]
    assert [(folder / path).is_file() for path in items["path"]] == [True, True, False]
    np.testing.assert_array_equal(
        items[["start", "end"]], [[0.5, 90], [np.nan] * 2, [1.25, np.nan]]
    )
    assert items["meta:place"].tolist() == ["Rome", "", "Oslo"]
    assert items["text"][1] == 'Say "no"; go'
    assert labels.classes.tolist() == ["Café", "None", ""]
    assert (labels.columns.names, labels.columns.values.tolist()) == (["music"], [[1, 0, -1]])
    assert labels.lists.names == ["crowd", "flag"]
    assert labels.complete.tolist() == [True, True, False]


TWINS = {
    "semicolons": as_csv(delimiter=";"),
    "tabs": as_csv(delimiter="\t"),
    "pipes": as_csv(delimiter="|"),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "crlf": as_csv(lineterminator="\r\n"),
    "cr": as_csv(lineterminator="\r"),
    "bom": as_csv().encode("utf-8-sig"),
    "utf-16": as_csv(delimiter="\t").encode("utf-16"),
    "decomposed accents": unicodedata.normalize("NFD", as_csv()),
    "title": "Clips\nFile,export.csv\n\n" + as_csv(),
    "separator line": "sep=;\n" + as_csv(delimiter=";"),
    "empty rows": as_csv([ROWS[0], [], ROWS[1], [" "], *ROWS[2:], [""] * 10]),
    "trailing separator": as_csv([[*row, ""] for row in ROWS]),
    "empty first column": as_csv([["", *row] for row in ROWS]),
    "two tables joined": as_csv(ROWS[:2]) + "\ufeff" + as_csv([ROWS[0], *ROWS[2:]]),
    "pasted": as_csv(changed(id="007\u200b", music="oui")),
    "totals": as_csv([*ROWS, ["Total", "", "1.75", "90", "", "", "", "1"]]),
    "code fence": f"```csv\n{as_csv()}```\n",
    "header case": as_csv([[f" {name.upper()} " for name in ROWS[0]], *ROWS[1:]]),
    "prefix": as_csv([[name.replace("music", "Attr: music") for name in ROWS[0]], *ROWS[1:]]),
    "decimal comma": as_csv(changed(start="0,5", music="1,0"), delimiter=";"),
    "timecodes": as_csv(changed(start="00:00:00,500", end="1:30")),
    "windows path": as_csv(changed(file="a\\é.wav")),
    "words": as_csv(changed(music="YES", split="Training")),
    "spaced list": as_csv(changed(attributes=" crowd ; flag; FLAG ;")),
}


@pytest.mark.parametrize("twin", TWINS)
def test_a_table_as_people_save_it_means_the_same(folder, twin):
    clean = meaning(write_table(folder, as_csv()))
    assert meaning(write_table(folder, TWINS[twin], "other.CSV")) == clean


def test_a_workbook_means_the_same(folder):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on the clips"])
    sheet = workbook.create_sheet()
    first = changed(start=0.5, end=datetime.time(0, 1, 30), music=True)[1]
    for row in (["A title"], [], ROWS[0], first, ROWS[2], [3, *ROWS[3][1:]]):
        sheet.append(row)
    workbook.save(folder / "items.xlsx")
    assert meaning(folder / "items.xlsx") == meaning(write_table(folder, as_csv()))


def test_excels_unicode_text_means_the_same(folder):
    path = write_table(folder, TWINS["utf-16"], "items.txt")
    assert meaning(path) == meaning(write_table(folder, as_csv()))


def test_no_sheet_of_items_is_passed_over_in_silence(tmp_path, caplog):
    workbook = openpyxl.Workbook()
    for name, rows in [("Old", ROWS[:2]), ("New", ROWS), ("Key", [["id", "meaning"]])]:
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(tmp_path / "items.xlsx")
    with pytest.raises(SemilatentError, match="sheets 'Old' and 'New' both"):
        read_source(tmp_path)
    workbook["Old"].sheet_state = "hidden"
    workbook.save(tmp_path / "items.xlsx")
    assert len(read_source(tmp_path).items) == 3
    assert caplog.messages == ["items.xlsx: the sheet 'New' is read, and 'Key' is not."]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("id,class\na,ox\nb,N/A\n", "row 3, column 'class': 'N/A' is taken as a name"),
        ("id,attributes\na,?\n", "row 2, column 'attributes': '?' is taken as a name"),
        ("id,x\na,yes\nb,no\nc,yse\n", "row 4, column 'x': 'yse' is not yes, no or blank"),
        ("id,Label\na,ox\n", "no column 'class'. If 'Label' is meant"),
        ("id,class,label,children,sex,meta:x\na,,a,0,F,1\nb,,,1,F,0\nc,,,2,M,z\n", ""),
    ],
)
def test_what_may_be_misread_is_warned_of(tmp_path, caplog, text, warning):
    read_source(write_table(tmp_path, text))
    assert warning in caplog.text and len(caplog.messages) == bool(warning)


def test_a_class_merged_over_rows_holds_for_each(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["id", "class"], ["a", "cat"], ["b"], ["c"]):
        workbook.active.append(row)
    workbook.active.merge_cells("B2:B3")
    workbook.save(tmp_path / "items.xlsx")
    assert read_source(tmp_path).labels.classes.tolist() == ["cat", "cat", ""]


def test_json_lines_mean_the_same(folder):
    records = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
    records[0] |= {"start": 0.5, "attributes": ["crowd", "flag"], "music": True}
    records[1] |= {"start": None, "attributes": [], "music": 0}
    records[2] = {"ID": 3, "file": "a/c.wav", "start": 1.25, "place": "Oslo"}
    path = write_table(folder, "\n\n".join(map(json.dumps, records)), "items.jsonl")
    assert meaning(path) == meaning(write_table(folder, as_csv()))


def test_ids_come_from_files_and_spans(folder):
    path = write_table(folder, "file,start,end\na/b.wav,,\na/b.wav,,2.50\na/b.wav,1:00,\n")
    assert read_source(path).items["id"].tolist() == ["a/b.wav", "a/b.wav#t=0,2.5", "a/b.wav#t=60"]


def test_a_path_from_another_computer_is_found_by_its_tail(folder):
    path = write_table(folder, "file\nC:\\Users\\me\\data\\a\\b.wav\n")
    assert read_source(path).items["path"].tolist() == ["a/B.WAV"]


def test_which_columns_are_attributes(folder):
    text = "id,a,b,fold,meta:c,attr:d,n,e\nx,yes,1,0,1,,0,\ny,?,-1,1,0,,2,\n"
    source = read_source(write_table(folder, text))
    assert source.labels.columns.names == ["a", "b", "d"]
    assert source.labels.columns.values.tolist() == [[1, -1], [1, 0], [-1, -1]]
    assert [name[5:] for name in source.items if "meta:" in name] == ["fold", "c", "n", "e"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ('"name","label"\n"a","b"\n', "needs a column named 'file' or 'id'.*'name', 'label'"),
        ("id,class\n", "no rows"),
        ("Title\n\nid,text\na,x\nb,y\na,z\n", "row 6, column 'id': 'a' repeats row 4"),
        ("id,text\n,x\n", "row 2, column 'id'.*needs an id or a file"),
        ("id,Split\na,dev\n", "row 2, column 'Split': 'dev'"),
        ("id,start\na,1\nb,soon\n", "row 3, column 'start': 'soon' is not a time"),
        ("id,start\na,-1\n", "row 2, column 'start'"),
        ("id,start,end\na,5,5\n", "row 2, column 'end'.*not after the start"),
        ("id;start\na;1,250\n", "row 2, column 'start'.*thousands or a decimal"),
        ("id,attr:x\na,1\nb,maybe\n", "row 3, column 'attr:x': 'maybe'"),
        ("id,x\n" + "".join(f"{n},1\n" for n in range(30)) + "z,yse\n", "row 32, column 'x'"),
        ("id,Music,music \na,1,0\n", "columns 2 and 3 are both named"),
        ("id,music,attr:Music\na,1,0\n", "have the same name"),
        ("id,attributes,x\na,x,0\n", "row 2, column 'x'.*contradicts"),
        ('id,attributes\na,"x, y"\nb,y\n', "row 2, column 'attributes'.*semicolons"),
        ("id,attributes\na,y\nb,x|y\n", "row 3, column 'attributes'.*semicolons"),
        ("id,attributes\na,['x']\n", "row 2, column 'attributes'.*semicolons"),
        ("id,text\na,one, two\n", "row 2, column 3: 'two' has no column name"),
        ('id,text\na,fine\nb,"open\nc,x\n', "row 3: a quotation mark"),
        ("id,split,group\na,train,g\nb,test,g\n", "row 3, column 'group'.*both train and test"),
        ("id,class\na,b\nc,café\n".encode("cp1252"), "line 3: the text is not UTF-8"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(SemilatentError, match=message):
        read_source(write_table(tmp_path, text))


@pytest.mark.parametrize("limit", ["ITEMS", "COLUMNS", "TABLE_BYTES", "TABLE_CELLS", "ATTRIBUTES"])
def test_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(SemilatentError, match="the limit is 1"):
        read_source(write_table(tmp_path, as_csv()))


PIECES = [*ROWS[0], "attr:", "meta:", "1", "0", "1:2", "é", "none", *',;\t\n\r" {}[]:\\/\0']


@given(
    st.sampled_from(["id,file,start,attributes\n", '{"id": "a", "text": ', ""]),
    st.lists(st.sampled_from(PIECES), max_size=30),
    st.sampled_from(["csv", "jsonl", "xlsx", "dat"]),
)
@example('{"id": "\\ud800", "\\udc00": {"a": "\\ud800"}}', [], "jsonl")
@example("file\n", ["/", "\0", "/", "a" * 5000], "csv")
def test_any_text_is_read_or_refused_in_one_line(tmp_path_factory, head, pieces, suffix):
    path = write_table(tmp_path_factory.mktemp("fuzz"), head + "".join(pieces), f"items.{suffix}")
    try:
        items = read_source(path).items
    except SemilatentError as error:
        assert "\n" not in str(error)
    else:
        assert items["id"].is_unique and (items["id"] != "").all()


@given(st.integers(0, 99), st.integers(0, 59), st.integers(0, 59_999))
def test_timecodes(hours, minutes, thousandths):
    seconds = parse_time(f"{hours}:{minutes:02}:{thousandths / 1000:06.3f}")
    assert seconds == pytest.approx(3600 * hours + 60 * minutes + thousandths / 1000, abs=1e-6)
    assert parse_time(format_time(seconds)) == seconds


@given(st.text("'=+-@\t1a", max_size=5))
def test_escaping_is_undone(cell):
    escaped = escape_formula(cell)
    assert unescape_formula(escaped) == cell
    assert not escaped.startswith(tuple("=+-@\t")) or escaped[1:].isdigit()
