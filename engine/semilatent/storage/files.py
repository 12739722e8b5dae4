"""Whole-or-absent writes, and the format version that every stored file carries."""

import json
import mmap
import os
import sqlite3
import struct
import uuid
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from semilatent.errors import SemilatentError

FORMAT = 1

# What libraries raise for bytes that are not what they should be
DAMAGE = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    EOFError,
    RuntimeError,
    SyntaxError,
    TokenError,
    struct.error,
    zlib.error,
    BadZipFile,
    sqlite3.Error,
)


def cause_of(error: BaseException) -> str:
    """A library's message, in one short line."""
    return " ".join(str(error).split())[:300] or type(error).__name__


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read a stored file into a message."""
    try:
        yield
    except SemilatentError:
        raise
    except DAMAGE as error:
        raise SemilatentError(f"{path} is damaged or missing: {cause_of(error)}") from error


@contextmanager
def parsing(path: Path, kind: str, *errors: type[Exception]) -> Iterator[None]:
    """The same for a user's file, which should be of this kind. `errors` are its library's own."""
    damage: tuple[type[Exception], ...] = (*DAMAGE, *errors)
    try:
        yield
    except (SemilatentError, FileNotFoundError):
        raise
    except damage as error:
        raise SemilatentError(f"{path.name} cannot be read as {kind}: {cause_of(error)}") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name with the same suffix, which becomes `path` if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def check_format(found: int, path: Path) -> None:
    """Refuse a file that a later release wrote."""
    if found > FORMAT:
        raise SemilatentError(
            f"{path} has format {found}, and this release reads up to {FORMAT}: upgrade Semilatent."
        )


def _checksum(content: Mapping[str, Any]) -> str:
    return f"{zlib.crc32(json.dumps(dict(content)).encode()):08x}"


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    with replacing(path) as temporary:
        whole = {"format": FORMAT, "checksum": _checksum(content), **content}
        temporary.write_text(json.dumps(whole, ensure_ascii=False, indent=1), encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    """A file that is edited by hand is read once its "checksum" line has been deleted."""
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
        found = int(content.pop("format"))
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
        raise SemilatentError(f"{path} is damaged: {error}") from error
    check_format(found, path)
    if "checksum" in content and content.pop("checksum") != _checksum(content):
        raise SemilatentError(f"{path} is damaged: its content does not match its checksum.")
    return content


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as temporary:
        np.savez(temporary, allow_pickle=False, format=FORMAT, **arrays)


def read_arrays(path: Path, *names: str) -> dict[str, np.ndarray]:
    """The named arrays of an npz file, or all of them."""
    with reading(path), path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
        check_format(int(stored["format"]), path)
        return {name: stored[name] for name in names or stored.files if name != "format"}


def mapped_arrays(path: Path, *names: str) -> list[np.ndarray]:
    """One-dimensional arrays of `write_arrays`, mapped into memory. NumPy maps only npy files."""
    arrays = []
    with path.open("rb") as file, ZipFile(file) as archive:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        for name in names:
            with archive.open(f"{name}.npy"):  # which leaves the file at the member's first byte
                np.lib.format.read_magic(file)
                (size,), _, dtype = np.lib.format.read_array_header_1_0(file)
            arrays.append(np.frombuffer(mapped, dtype, size, file.tell()))
    return arrays
