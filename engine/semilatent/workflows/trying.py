"""One uploaded file put to a run, with a copy that a browser can show."""

import re
import shutil
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pandas as pd

from semilatent.errors import SemilatentError
from semilatent.media.preview import write_preview
from semilatent.progress import Progress, silent
from semilatent.storage.collection import Collection
from semilatent.storage.files import replacing
from semilatent.storage.run import Run
from semilatent.storage.table_files import table_bytes
from semilatent.workflows.encoding import EncodedItem
from semilatent.workflows.inspecting import Inspection, inspect
from semilatent.workflows.predicting import predict
from semilatent.workflows.previews import write_picture
from semilatent.workflows.uploads import clear_old

_FOLDER = "tried"
_NAME = re.compile(r"[0-9a-f]{32}\.(jpg|mp4)")


@dataclass(frozen=True)
class Tried:
    inspection: Inspection
    copy: str | None  # Names for `tried_file`. None for a text alone.
    poster: str | None


def try_file(
    run: Run, name: str, file: IO[bytes] | None, text: str = "", progress: Progress = silent
) -> Tried:
    """Inspect a file, a text or both. The copies stay in the collection's cache for a day."""
    with tempfile.TemporaryDirectory() as scratch:
        table, own = Path(scratch, "items.csv"), "upload" + re.sub(r"[^.\w]", "", Path(name).suffix)
        if file is not None:
            file.seek(0)
            with Path(scratch, own).open("wb") as copy:
                shutil.copyfileobj(file, copy)
        row = {"id": name, "file": own if file else "", "text": text}
        table.write_bytes(table_bytes(pd.DataFrame([row]), ".csv"))
        try:
            found = inspect(predict(run, table, progress))
        except SemilatentError as error:
            raise SemilatentError(str(error).replace(str(table), "the upload")) from error
        progress("Making a preview", 0, 1)
        return Tried(found, *_copies(run.collection.cache / _FOLDER, found.item))


def _copies(folder: Path, item: EncodedItem) -> tuple[str | None, str | None]:
    if item.path is None or item.info is None:
        return None, None
    clear_old(folder)
    poster = folder / f"{uuid.uuid4().hex}.jpg"
    if item.info.kind == "image":
        write_picture(item.path, poster)
        return poster.name, poster.name
    with replacing(poster) as temporary:
        temporary.write_bytes(item.poster or b"")
    copy = poster.with_suffix(".mp4")
    (shutil.move if item.info.playable else write_preview)(item.path, copy)
    return copy.name, poster.name


def tried_file(collection: Collection, name: str) -> Path:
    path = collection.cache / _FOLDER / name
    if not _NAME.fullmatch(name) or not path.is_file():
        raise SemilatentError("The upload is no longer kept.")
    return path
