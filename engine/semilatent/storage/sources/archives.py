"""A zip of any other source."""

import hashlib
import shutil
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from semilatent.errors import SemilatentError
from semilatent.progress import Progress, silent
from semilatent.storage import limits
from semilatent.storage.sources.folders import is_media, is_system_file

_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, UnicodeDecodeError)
_SAMPLED_FILES, _SAMPLED_BYTES = 12, 100 << 20


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def _open(path: Path) -> zipfile.ZipFile:
    """macOS writes names in UTF-8 without saying so; Windows keeps to the standard."""
    try:
        return zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(path)


def _members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    members = []
    for member in archive.infolist():
        name = PureWindowsPath(member.filename)  # Takes either slash
        parts = name.parts[bool(name.anchor) :]
        if parts and member.filename[-1] not in "/\\" and not any(map(is_system_file, parts)):
            member.filename = "/".join(parts)
            members.append(member)
    limits.check("files in the zip", len(members), 2 * limits.ITEMS)
    limits.check("bytes in the zip", sum(one.file_size for one in members), limits.ZIP_BYTES)
    return members


def unpack(path: Path, parent: Path, progress: Progress = silent, sample: bool = False) -> Path:
    """Unpack into a folder of `parent` that is named for the content, unless it is there.

    With `sample`, all but a few media files are left empty, which is enough for a preview.
    """
    try:
        with _open(path) as archive:
            members = _members(archive)
            listing = repr([(one.filename, one.file_size, one.CRC) for one in members])
            folder = parent / hashlib.blake2b(listing.encode(), digest_size=8).hexdigest()
            if not folder.exists():
                partial = folder.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir(parents=True)
                _extract(
                    archive, _sample(members, partial) if sample else members, partial, progress
                )
                partial.rename(folder)
    except _ZIP_ERRORS as error:
        raise SemilatentError(f"{path.name} cannot be unpacked: {error}.") from error
    return folder


def unpacked_bytes(path: Path) -> int:
    with _open(path) as archive:
        return sum(member.file_size for member in _members(archive))


def _extract(
    archive: zipfile.ZipFile, members: list[zipfile.ZipInfo], folder: Path, progress: Progress
) -> None:
    total, done = sum(member.file_size for member in members), 0
    if total > shutil.disk_usage(folder).free:
        raise SemilatentError(f"The zip holds {total / 1e9:.1f} GB, and the disk has less free.")
    for member in members:
        progress("Unpacking", done, total)
        archive.extract(member, folder)
        done += member.file_size


def _sample(members: list[zipfile.ZipInfo], folder: Path) -> list[zipfile.ZipInfo]:
    """Make an empty file for each media file, and return the members to unpack in full."""
    media = [member for member in members if is_media(member.filename)]
    for member in media:
        placeholder = folder / member.filename
        placeholder.parent.mkdir(parents=True, exist_ok=True)
        placeholder.touch()
    chosen, size = [], 0
    for member in media[:: max(1, len(media) // _SAMPLED_FILES)]:
        if size < _SAMPLED_BYTES:
            chosen.append(member)
            size += member.file_size
    return chosen + [member for member in members if not is_media(member.filename)]


def content_of(folder: Path) -> Path:
    """The source in an unpacked zip: the one folder or file that was zipped, else all of it.

    Further wrapping folders are passed only to reach a table, so that ids are as in the folder.
    """
    levels = [folder]
    while levels[-1].is_dir() and len(entries := list(levels[-1].iterdir())) == 1:
        levels.append(entries[0])
    files = filter(Path.is_file, levels[-1].iterdir() if levels[-1].is_dir() else levels[-1:])
    return levels[:2][-1] if all(is_media(file.name) for file in files) else levels[-1]
