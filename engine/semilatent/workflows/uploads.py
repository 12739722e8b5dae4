"""Uploaded files, kept as one zip until an import has unpacked them into a collection."""

import io
import shutil
import time
import uuid
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from semilatent.errors import SemilatentError
from semilatent.storage import access, limits
from semilatent.storage.files import replacing

UPLOADS = ".uploads"
_KEPT_SECONDS = 24 * 3600  # For an upload that nobody imported


def store_upload(workspace: Path, files: Mapping[str, IO[bytes]]) -> Path:
    """A source to import. Names are only ever names within the zip, which import checks."""
    access.check_writable()
    n_bytes = sum(file.seek(0, io.SEEK_END) for file in files.values())
    if n_bytes > limits.UPLOAD_MEGABYTES << 20:
        raise SemilatentError(
            f"An upload can hold {limits.UPLOAD_MEGABYTES:,} MB, and this has {n_bytes >> 20:,}. "
            "Upload it in parts, or import it from a path."
        )
    folder = workspace / UPLOADS
    clear_old(folder)
    path = folder / f"upload-{uuid.uuid4().hex[:12]}.zip"
    for file in files.values():
        file.seek(0)
    try:
        with replacing(path) as temporary:
            _write_zip(temporary, files)
    except OSError as error:
        raise SemilatentError(f"The upload cannot be stored: {error.strerror}.") from error
    return path


def _write_zip(path: Path, files: Mapping[str, IO[bytes]]) -> None:
    if len(files) == 1 and next(iter(files)).lower().endswith(".zip"):
        with path.open("wb") as copy:
            shutil.copyfileobj(next(iter(files.values())), copy)
        return
    with zipfile.ZipFile(path, "w") as archive:
        for name, file in files.items():
            with archive.open(name, "w", force_zip64=True) as member:
                shutil.copyfileobj(file, member)


def clear_old(folder: Path) -> None:
    """Make a folder for uploads, or delete those in it that are a day old."""
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.iterdir():
        if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
            old.unlink(missing_ok=True)


def discard_upload(workspace: Path, source: Path) -> None:
    """Delete a source if, and only if, it is a stored upload."""
    if source.parent == workspace / UPLOADS:
        source.unlink(missing_ok=True)
