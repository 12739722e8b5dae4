"""Attributes as tables give them: in a list, in a column each, or per class."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from semilatent.errors import SemilatentError
from semilatent.storage import limits
from semilatent.storage.labels import UNKNOWN
from semilatent.storage.names import fold, keyword, tidy, usual_spellings
from semilatent.storage.sources.cells import Table, mapped, read_cells
from semilatent.storage.sources.source import AttributeValues

_YES = "1 yes y true t present x ✓ ✔ ☑ wahr vrai verdadero ja oui sí"
_NO = "0 no n false f absent ✗ ✘ ☐ falsch faux falso nein non"
_NOT_KNOWN = ("", "?", "-", "na", "n/a", "#n/a", "nan", "null", "unknown")
_ANSWERS = dict.fromkeys(_YES.split(), 1) | dict.fromkeys(_NO.split(), 0)
_ANSWERS |= dict.fromkeys(_NOT_KNOWN, UNKNOWN)
_MINUS_ONE, _OTHER = 2, 3
_SLIPS = 0.05  # A column with fewer other cells than this is an attribute with mistakes in it.
_BRACKETED = re.compile(r"""\[(["'].*["'])?\]""")  # A list as Python or JSON writes it
_PREFIX = re.compile(r"(attr|meta)\s*:\s*(.+)", re.IGNORECASE | re.DOTALL)


def split_prefix(column: str) -> tuple[str, str]:
    """("attr", "meta" or "", and the name after it)."""
    match = _PREFIX.fullmatch(column)
    return (match[1].lower(), tidy(match[2])) if match else ("", tidy(column))


def _answer(cell: str) -> int:
    word = keyword(cell)
    if word in _ANSWERS:
        return _ANSWERS[word]
    try:
        return {1.0: 1, 0.0: 0, -1.0: _MINUS_ONE}.get(float(word.replace(",", ".")), _OTHER)
    except ValueError:
        return _OTHER


def _answers(cells: np.ndarray) -> np.ndarray:
    values = mapped(cells, _answer, np.int8)
    if not (values == 0).any():
        values[values == _MINUS_ONE] = 0  # The convention of 1 and -1
    return values


def is_attribute(column: str, cells: np.ndarray) -> bool:
    """Whether a column, other than our own, holds an attribute and not metadata."""
    if prefix := split_prefix(column)[0]:
        return prefix == "attr"
    if keyword(column) in ("fold", "folds") or len(set(cells[:1000])) > 100:
        return False
    values = _answers(cells)
    return (values > 1).sum() < _SLIPS * (values != UNKNOWN).sum()


def doubt_metadata(table: Table, column: str) -> None:
    """Warn of metadata that is mostly yeses and noes, unless the rest are counts."""
    cells = table.columns[column]
    if not split_prefix(column)[0] and len(set(cells[:1000])) <= 100:
        values = _answers(cells)
        n_no, n_yes, n_other = (values == 0).sum(), (values == 1).sum(), (values > 1).sum()
        if n_no and n_yes and n_other < n_no + n_yes:
            odd = (values > 1) & ~mapped(cells, lambda cell: cell[:1].isdigit(), bool)
            table.doubt(odd, column, "is not yes, no or blank, so the column is no attribute")


def doubt_placeholders(table: Table, column: str) -> None:
    """Names stay as typed, but these were perhaps meant as blanks."""
    odd = mapped(table.cells(column), lambda cell: bool(cell) and keyword(cell) in _NOT_KNOWN, bool)
    table.doubt(odd, column, "is taken as a name. If it means not annotated, leave it blank")


def read_answers(table: Table, column: str) -> np.ndarray:
    """(n,) int8 values of an attribute's column."""
    values = _answers(table.columns[column])
    advice = f". If the column is no attribute, name it 'meta:{column}'"
    problem = "is not 1, 0, yes, no or blank" + ("" if split_prefix(column)[0] else advice)
    table.refuse(values > 1, column, problem)
    return values


def unprefixed(table: Table, columns: Iterable[str]) -> dict[str, str]:
    """Each column's name without its prefix. No two may come to the same."""
    names = {column: split_prefix(column)[1] for column in columns}
    firsts: dict[str, str] = {}
    for column, name in names.items():
        if (first := firsts.setdefault(fold(name), column)) != column:
            raise SemilatentError(
                f"{table.path.name}: columns {first!r} and {column!r} have the same name. "
                "Rename or remove one."
            )
    return names


def stacked(table: Table, answers: dict[str, np.ndarray]) -> AttributeValues:
    values = np.array(list(answers.values()), np.int8).reshape(len(answers), len(table))
    return AttributeValues(list(unprefixed(table, answers).values()), values)


def _refuse_other_lists(table: Table) -> None:
    """A name may hold `,` or `|`. But with no semicolon anywhere, parts that recur are lists."""
    cells = table.cells("attributes")
    distinct = {cell: fold(cell) for cell in set(cells)}
    if not any(";" in cell for cell in distinct):
        parts = {name: [*map(fold, re.split("[,|]", name))] for name in set(distinct.values())}
        uses = Counter(part for some in parts.values() for part in some)
        lists = {
            name
            for name, some in parts.items()
            if _BRACKETED.fullmatch(name) or (len(some) > 1 and any(uses[p] > 1 for p in some))
        }
        bad = mapped(cells, lambda cell: distinct[cell] in lists, bool)
        table.refuse(bad, "attributes", "looks like a list. Separate plain names with semicolons")


def _split_lists(cells: np.ndarray) -> list[list[str]]:
    """`none` is no name. Nor is `None` or `NONE`, unless it is ever listed beside other names."""
    lists = [[name for name in map(str.strip, cell.split(";")) if name] for cell in cells]
    alone = {names[0] for names in lists if len(names) == 1}
    accompanied = {name for names in lists if len(names) > 1 for name in names}
    nothing = {"none", *(name for name in alone - accompanied if keyword(name) == "none")}
    return [[name for name in names if name not in nothing] for names in lists]


def read_lists(table: Table) -> AttributeValues:
    """The `attributes` column: 1 where a name is listed, and unknown elsewhere."""
    if not table.name_of("attributes"):
        return AttributeValues.none(len(table))
    _refuse_other_lists(table)
    doubt_placeholders(table, "attributes")
    lists = _split_lists(table.cells("attributes"))
    mentions = [name for names in lists for name in names]
    usual = usual_spellings(mentions)
    names = sorted(set(usual.values()), key=fold)
    limits.check("attributes", len(names), limits.ATTRIBUTES)
    limits.check("items × attributes", len(names) * len(table), limits.ATTRIBUTE_VALUES)
    places = {name: place for place, name in enumerate(names)}
    attributes = np.array([places[usual[name]] for name in mentions], np.intp)
    rows = np.repeat(np.arange(len(table)), [len(names) for names in lists])
    values = np.full((len(names), len(table)), UNKNOWN, np.int8)
    values[attributes, rows] = 1
    return AttributeValues(names, values)


def refuse_contradictions(
    table: Table, lists: AttributeValues, answers: dict[str, np.ndarray]
) -> None:
    listed = dict(zip(map(fold, lists.names), lists.values, strict=True))
    for column, values in answers.items():
        if (in_list := listed.get(fold(split_prefix(column)[1]))) is not None:
            table.refuse((in_list == 1) & (values == 0), column, "contradicts the row's list")


def read_class_attributes(path: Path) -> tuple[list[str], AttributeValues]:
    """The classes that a table describes, and their attributes."""
    table = read_cells(path, ["class"])
    classes = table.cells("class")
    table.refuse(classes == "", "class", "is blank, and each row needs a class")
    table.refuse_repeats(mapped(classes, fold), "class", "each class has one row")
    answers = {}
    for column, cells in table.columns.items():
        if keyword(column) in ("class", "attributes") or split_prefix(column)[0] == "meta":
            continue
        is_remarks = all(
            _answer(cell) in (_OTHER, UNKNOWN) and not cell[:1].isdigit() for cell in cells
        )
        if split_prefix(column)[0] or not is_remarks:
            answers[column] = read_answers(table, column)
    lists = read_lists(table)
    refuse_contradictions(table, lists, answers)
    lists.values[(lists.values == UNKNOWN) & (table.cells("attributes") != "")] = 0
    columns = stacked(table, answers)
    both = AttributeValues(lists.names + columns.names, np.vstack([lists.values, columns.values]))
    return classes.tolist(), both
