"""A small or a large input, in a new workspace, with the files that its features need."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from benchmarks.common import DATA, MODALITIES, WORKSPACE
from benchmarks.many_items import write_source
from semilatent import NewClass, Run

SIZES = ("small", "large")
EXPERIMENT = "rediscovery"


@dataclass
class Case:
    folder: Path
    modalities: list[str] | None
    attribute: str
    word: str  # of the text
    examples: list[str]  # ids
    picture: Path | None  # a new item; without one, it is the word alone

    @property
    def source(self) -> Path:
        return self.folder / "source"

    @property
    def collection(self) -> Path:
        return self.folder / "workspace" / "source"

    def run_path(self, number: int = 1) -> Path:
        return self.collection / "runs" / f"run-{number:03}"

    @cached_property
    def run(self) -> Run:
        """Opened once, as in a notebook. The second run is its retraining."""
        return Run(self.run_path(1))

    @cached_property
    def joint(self) -> Run:
        return Run(self.run_path(3))

    @property
    def one(self) -> Path:
        return self.picture or self.folder / "one.csv"

    @property
    def described(self) -> list[NewClass]:
        return [NewClass("new", {self.attribute: 1})]

    @property
    def shown(self) -> list[NewClass]:
        return [NewClass("new", examples=self.examples)]

    def move_source(self) -> Path:
        return self.source.rename(self.folder / "moved")


def _large_source() -> Path:
    folder = WORKSPACE / "features-source"
    if not (folder / "items.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        write_source(folder, ("sift",))
    return folder


@contextmanager
def new_case(size: str) -> Iterator[Case]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder, is_small = Path(name), size == "small"
        source = shutil.copytree(
            DATA / "labelme8" if is_small else _large_source(), folder / "source"
        )
        ids = pd.read_csv(source / "items.csv", nrows=5, dtype=str).iloc[:, 0].tolist()
        if is_small:
            case = Case(folder, MODALITIES["labelme8"], "sky", "boat", ids, source / ids[0])
        else:
            case = Case(folder, None, "attribute 0", "tag50", ids, None)
        tables = {
            "one": {"id": ["new"], "text": [case.word]},
            "described": {"class": ["new"], case.attribute: ["yes"]},
            "shown": {"id": ids, "class": "new"},
        }
        for stem, columns in tables.items():
            pd.DataFrame(columns).to_csv(folder / f"{stem}.csv", index=False)
        yield case
