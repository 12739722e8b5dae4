"""Sources as people have them give, through the whole import, what their clean twins give."""

import csv
import json
import shutil
import unicodedata
import zipfile

import openpyxl
import pytest

from semilatent.errors import SemilatentError
from semilatent.storage.collection import Collection
from semilatent.workflows.importing import import_source
from semilatent.workflows.relinking import relink, some_lost_file
from tests.storage.helpers import content_of, write_sound, write_table
from tests.storage.test_tables import as_csv

NAMES = ["café/é #1.wav", "café/50% a+b.wav", "rain/2019/c.wav", "rain/%20d.wav", "lone/e.wav"]
ROWS = [
    ["file", "end", "class", "attributes", "loud", "text"],
    [NAMES[0], "0.25", "café", "brass band;crowd", "1", "Über, all"],
    [NAMES[1], "", "café", "brass band", "0", "boat"],
    [NAMES[2], "1200.5", "rain", "none", "", "boat"],
    [NAMES[3], "", "rain", "brass band;crowd", "1", ""],
    [NAMES[4], "", "lone", "", "0", "sea"],
]


def decomposed(text):
    return unicodedata.normalize("NFD", text)


def sounds(folder, spell=str):
    for seed, name in enumerate(NAMES):
        write_sound(folder / spell(name), seed, seconds=0.3)
    return folder


def imported(source, folder):
    assert import_source(source, folder)["skipped"] == []
    return content_of(Collection(folder))


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    root = tmp_path_factory.mktemp("clean")
    folders = imported(sounds(root / "source"), root / "folders")
    table = imported(write_table(root / "source", as_csv(ROWS)), root / "table")
    assert table["classes"] == ["café", "café", "rain", "rain", "lone"]
    assert table["attributes"]["brass band"] == [1, 1, 0, 1, None]
    assert Collection(root / "table").items["split"].iat[-1] == "train"  # The class's one member
    return {"folders": folders, "table": table}


def untidy():
    """Titles, empty rows, other letter case and spaces, decimal commas and Windows paths."""
    rows = [[cell.upper() if cell != "loud" else cell for cell in ROWS[0]], *map(list, ROWS[1:])]
    for row in rows[1:]:
        row[:2] = decomposed(row[0]).replace("/", "\\"), row[1].replace(".", ",")
    rows[2][2:5] = "CAFÉ ", " Brass  Band;", "No"
    rows[3][1] = "1.200,5"
    return [["Field recordings"], [], *rows[:3], [""] * 6, *rows[3:], []]


def delimited(suffix, encoding="utf-8", **dialect):
    return lambda folder: write_table(
        folder, as_csv(untidy(), **dialect).encode(encoding), f"Items.{suffix}"
    )


def workbook(folder):
    book = openpyxl.Workbook()
    for row in untidy():
        book.active.append([{"0,25": 0.25, "1": True, "": None}.get(cell, cell) for cell in row])
    book.save(folder / "items.XLSX")


def json_lines(folder):
    header, *rows = filter(any, untidy()[2:])
    lines = (json.dumps(dict(zip(header, row, strict=True))) for row in rows)
    write_table(folder, "\r\n\r\n".join(lines).encode("utf-8-sig"), "items.jsonl")


def one_attribute_in_two_columns(folder):
    extra = ["LOUD ", "", "0", "", "1", "0"]
    write_table(folder, as_csv([[*row, cell] for row, cell in zip(ROWS, extra, strict=True)]))


TABLES = {
    "semicolons and CRLF": delimited("CSV", "utf-8-sig", delimiter=";", lineterminator="\r\n"),
    "quoted and CR": delimited("csv", quoting=csv.QUOTE_ALL, lineterminator="\r"),
    "tabs in UTF-16": delimited("tsv", "utf-16", delimiter="\t"),
    "workbook": workbook,
    "JSON Lines": json_lines,
    "one attribute in two columns": one_attribute_in_two_columns,
}


@pytest.mark.parametrize("twin", TABLES)
def test_tables(clean, tmp_path, twin):
    TABLES[twin](sounds(tmp_path / "source", str.upper))
    assert imported(tmp_path / "source", tmp_path / "made") == clean["table"]


@pytest.mark.parametrize("packing", ["folder", "zip", "zip from Windows"])
def test_folders(clean, tmp_path, packing):
    source = sounds(tmp_path / "my #1 50%+ sounds", decomposed)
    junk = [".DS_Store", "rain/._c.wav", "rain/Thumbs.db", "rain/desktop.ini", "__MACOSX/._x.wav"]
    for name in [*junk, "rain/thumbnails/c.jpg", "lone/@eaDir/e.wav/s.jpg", "lone/notes.txt"]:
        write_sound(source / name, 9)
    if packing != "folder":
        with zipfile.ZipFile(tmp_path / "all.ZIP", "w") as archive:
            for file in filter(lambda path: path.is_file(), source.rglob("*")):
                name = file.relative_to(tmp_path).as_posix()
                archive.writestr(name.replace("/", "/\\"["Windows" in packing]), file.read_bytes())
        source = tmp_path / "all.ZIP"
    assert imported(source, tmp_path / "made") == clean["folders"]
    assert Collection(tmp_path / "made").media_path(NAMES[0]).is_file()


def test_upper_case_extensions(tmp_path):
    source = sounds(tmp_path / "source", lambda name: name.replace(".wav", ".WAV"))
    assert len(imported(source, tmp_path / "made")["classes"]) == len(NAMES)


def test_a_workbooks_error_is_not_a_blank(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "start", "text"], ["a", "#DIV/0!", "boat"]):
        book.active.append(row)
    book.save(tmp_path / "items.xlsx")
    with pytest.raises(SemilatentError, match="row 2, column 'start': '#DIV/0!' is not a time"):
        import_source(tmp_path, tmp_path / "made")


def test_moved_media_is_found_by_its_content(tmp_path):
    before = imported(sounds(tmp_path / "old"), made := tmp_path / "made")
    assert some_lost_file(Collection(made)) is None
    new = shutil.move(tmp_path / "old", tmp_path / "disk" / "deep" / "new")
    (new / NAMES[0]).rename(new / "renamed.WAV")
    write_sound(new / NAMES[0], 50)  # Another file, under its name
    (tmp_path / "later").mkdir()
    (new / NAMES[4]).rename(tmp_path / "later" / "e.wav")
    assert some_lost_file(Collection(made)).is_relative_to(tmp_path / "old")
    with pytest.raises(SemilatentError, match="None of the missing files"):
        relink(made, new / "lone")
    result = relink(made, tmp_path / "disk")
    assert (result["found"], result["missing"]) == (4, [NAMES[4]])
    (made / "import.unfinished" / "spool").mkdir(parents=True)  # A stopped import's work
    assert relink(made, tmp_path / "later")["missing"] == []
    assert (made / "import.unfinished" / "spool").exists()
    found = Collection(made)
    places = [new / "renamed.WAV", *(new / name for name in NAMES[1:4]), tmp_path / "later/e.wav"]
    assert list(map(found.media_path, NAMES)) == places
    assert content_of(found) == before and some_lost_file(found) is None
