"""A training's finished steps, kept in the collection's cache until its run is saved."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import joblib

from semilatent.checkpoints import Checkpoints, Record
from semilatent.errors import SemilatentError
from semilatent.storage.collection import Collection
from semilatent.storage.files import DAMAGE
from semilatent.storage.run_format import read_record, write_record

KEPT_FROM = 1.0  # seconds: a quicker step is done again
MOST_UNFINISHED = 3  # trainings, beside the one that starts


@dataclass(frozen=True)
class StoredCheckpoints(Checkpoints):
    """A step that cannot be read or written is merely done again."""

    folder: Path

    def find(self, name: str, kind: type[Record]) -> Record | None:
        with suppress(SemilatentError, *DAMAGE):
            return read_record(self.folder / f"{name}.npz", kind)
        return None

    def keep(self, name: str, compute: Callable[[], Record]) -> Record:
        began, record = time.monotonic(), compute()
        if time.monotonic() - began >= KEPT_FROM:
            with suppress(OSError):
                write_record(self.folder / f"{name}.npz", record)
        return record


@contextmanager
def resumable(collection: Collection, task: object) -> Iterator[Checkpoints]:
    """The checkpoints of the training that `task` describes in full, but for the items' words."""
    words = collection.manifest.generation, collection.manifest.word_shards, collection.modalities
    folder = collection.cache / "training" / joblib.hash((version("semilatent"), words, task))
    with suppress(OSError):  # another training has just removed its own
        others = sorted(set(folder.parent.iterdir()) - {folder}, key=lambda p: -p.stat().st_mtime)
        for abandoned in others[MOST_UNFINISHED:]:
            shutil.rmtree(abandoned)
    yield StoredCheckpoints(folder)
    shutil.rmtree(folder, ignore_errors=True)
