"""Telling which kind of source a path is."""

import logging
import re
from os import PathLike
from pathlib import Path

from semilatent.errors import SemilatentError
from semilatent.storage import access
from semilatent.storage.manifest import MANIFEST
from semilatent.storage.sources.attributes import read_class_attributes
from semilatent.storage.sources.awa import add_awa_classes, awa_features, read_awa
from semilatent.storage.sources.embeddings import EMBEDDING_SUFFIXES, LONE_NAME, add_embeddings
from semilatent.storage.sources.folders import entries_of, is_media, read_file, read_folder
from semilatent.storage.sources.histograms import read_histograms
from semilatent.storage.sources.ldac import is_ldac, read_ldac
from semilatent.storage.sources.paths import named
from semilatent.storage.sources.rows import TABLE_SUFFIXES
from semilatent.storage.sources.source import ColumnReading, Source
from semilatent.storage.sources.tables import KnownColumns, read_item_table
from semilatent.storage.sources.usaa import Blocks, read_usaa

_CLASS_TABLE = "class_attributes"


def read_source(
    path: Path,
    positives_only: bool = False,
    known: KnownColumns | None = None,
    embeddings: str | PathLike[str] | None = None,
    blocks: Blocks | None = None,
) -> Source:
    """Read and check any source but a zip. No media is opened.

    `known` columns keep the roles that a collection gave them, whatever they hold this time.
    `embeddings` names a file to read in place of any that lies beside the source.
    `blocks` parts the columns of a MATLAB file into modalities.
    """
    try:
        source = _read(path, positives_only, known or {}, blocks)
        if embeddings is None:
            _add_embeddings_beside(source, path)
        else:
            source.named_embeddings = add_embeddings(source, access.chosen_path(embeddings))
        return source
    except FileNotFoundError as error:
        raise SemilatentError(f"{error.filename} does not exist.") from error
    except OSError as error:
        raise SemilatentError(f"Cannot read {error.filename}: {error.strerror}.") from error


def _read(path: Path, positives_only: bool, known: KnownColumns, blocks: Blocks | None) -> Source:
    path.stat()
    if (path / MANIFEST).is_file() and (path / "items").is_dir():
        raise SemilatentError(
            f"{path} is a collection. Give the source first, then the collection."
        )
    if path.is_file() and is_media(path.name):
        return read_file(path)
    beside = _beside(path)
    table = named(beside, "items", TABLE_SUFFIXES) if path.is_dir() else path
    if table is not None and table.suffix.lower() in (*TABLE_SUFFIXES, ".txt"):
        source = read_item_table(table, positives_only, known)
        _add_histograms(source, beside)
        _note_unread(source, _rivals(source, path, beside))
    elif matlab := _matlab_file(path, beside):
        source = read_usaa(matlab, beside, blocks)
    elif path.is_dir() and (features := awa_features(beside)):
        source = read_awa(path, features)
    elif data := list(filter(is_ldac, beside if path.is_dir() else [path])):
        source = read_ldac(path, data, beside)
    elif path.is_dir():
        source = read_folder(path)
        tables = (file for file in beside if file.suffix.lower() in TABLE_SUFFIXES)
        others = [t for t in tables if not re.search(f"{_CLASS_TABLE}|{LONE_NAME}", t.stem.lower())]
        _note_unread(source, {file: f"To use it, name it items{file.suffix}" for file in others})
    elif path.suffix.lower() == ".npz":
        raise SemilatentError(f"{path.name} lists no items. Give the table that lies beside it.")
    else:
        raise SemilatentError(
            f"{path.name} is no table (CSV, TSV, xlsx, Parquet, JSON Lines), "
            "media file, MATLAB file, LDA-C or zip."
        )
    _add_class_attributes(source, beside)
    add_awa_classes(source, beside)
    return source


def _beside(path: Path) -> list[Path]:
    """All but the media in a folder, or in a file's folder."""
    entries = entries_of(path if path.is_dir() else path.parent)
    return sorted(Path(entry.path) for entry in entries if not is_media(entry.name))


def _rivals(source: Source, given: Path, beside: list[Path]) -> dict[Path, str]:
    """Files that look as if they were read with a table, and what to do about each."""
    rivals = {}
    if given.is_dir() and (twin := named([*{*beside} - {source.path}], "items", TABLE_SUFFIXES)):
        rivals[twin] = f"To use it in place of {source.path.name}, give it as the source"
    if not source.histograms and (lone := named(beside, "counts", (".npy", ".csv", ".mat"))):
        rivals[lone] = "To use it as histograms, save it with np.savez as counts.npz"
    return {file: advice for file, advice in rivals.items() if file != source.path}


def _note_unread(source: Source, advice: dict[Path, str]) -> None:
    for file, what in advice.items():
        source.columns.append(ColumnReading(file.name, f"Not read. {what}", []))
        logging.getLogger(__name__).warning("%s is not read. %s.", file.name, what)


def _matlab_file(path: Path, beside: list[Path]) -> Path | None:
    if path.is_dir():
        return named(beside, "input", (".mat",))
    return path if path.suffix.lower() == ".mat" else None


def _add_histograms(source: Source, beside: list[Path]) -> None:
    """counts.npz follows the order of items.csv, so it is no other table's while that is there."""
    file = named(beside, f"{source.path.stem}.counts", (".npz",))
    if source.path.stem.casefold() == "items" or not named(beside, "items", TABLE_SUFFIXES):
        file = file or named(beside, "counts", (".npz",))
    if file is not None:
        source.histograms = read_histograms(file, source.items)
        source.beside.append(file)
        names = list(source.histograms)
        source.columns.append(ColumnReading(file.name, "Ready-made histograms", names))


def _add_embeddings_beside(source: Source, path: Path) -> None:
    """Another table in the folder may be of other items than its embeddings.npz is."""
    if path.is_file() and is_media(path.name):
        return
    beside = _beside(path)
    own = named(beside, f"{source.path.stem}.{LONE_NAME}", EMBEDDING_SUFFIXES)
    if file := own or named(beside, LONE_NAME, EMBEDDING_SUFFIXES):
        is_other = source.path.stem.casefold() != "items" and named(beside, "items", TABLE_SUFFIXES)
        add_embeddings(source, file, must_match=bool(own) or not is_other)


def _add_class_attributes(source: Source, beside: list[Path]) -> None:
    own = named(beside, f"{source.path.stem}.{_CLASS_TABLE}", TABLE_SUFFIXES)
    if file := own or named(beside, _CLASS_TABLE, TABLE_SUFFIXES):
        source.labels.described_classes, source.labels.by_class = read_class_attributes(file)
        source.beside.append(file)
        examples = source.labels.by_class.names[:3]
        source.columns.append(ColumnReading(file.name, "Attributes given per class", examples))
