"""An import's labels and its manifest, which take effect together or not at all."""

import uuid
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from semilatent.storage.files import write_json
from semilatent.storage.label_log import LOG, Batch, Entry, LabelLog, Term, read_log
from semilatent.storage.manifest import MANIFEST, UNFINISHED, Manifest

_WAITING = "manifest-{}.json"


def append_import(
    log: LabelLog,
    folder: Path,
    manifest: Manifest,
    batch: Batch,
    terms: list[Term],
    entries: list[Entry],
) -> None:
    """Put the new manifest aside, and name it in the batch. The log's commit decides for both."""
    token = uuid.uuid4().hex
    write_json(folder / UNFINISHED / _WAITING.format(token), asdict(manifest))
    log.append(batch._replace(note=token), terms, entries)


def finish_import(folder: Path) -> None:
    """Move a committed manifest into place. Anyone may: the import, or a reader after a kill."""
    if not (folder / LOG).exists() or not any((folder / UNFINISHED).glob(_WAITING.format("*"))):
        return
    with read_log(folder) as log:
        batch = log.last_import()
    if batch is not None:
        with suppress(FileNotFoundError):  # It was never committed, or is in place already.
            (folder / UNFINISHED / _WAITING.format(batch.note)).replace(folder / MANIFEST)
