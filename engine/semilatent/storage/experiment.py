"""An experiment's result, which is stored as it grows so that it can go on after a stop."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from semilatent.errors import SemilatentError
from semilatent.experiments.cells import Panel
from semilatent.experiments.results import Grid, Row, grids, long_table
from semilatent.storage.collection import Collection
from semilatent.storage.files import read_json, write_json

EXPERIMENTS = "experiments"


@dataclass(frozen=True)
class ExperimentSettings:
    """None is the default that suits the collection and the experiment."""

    repeats: int = 5
    modalities: list[str] | None = None
    attributes: list[str] | str | None = None  # names, "all", "none", or those with enough examples
    sizes: list[int] | None = None  # what the experiment varies, such as items a class
    target: str = "class"
    seed: int = 0


@dataclass(frozen=True)
class ExperimentResult:
    name: str
    collection: str
    settings: ExperimentSettings  # with its modalities and sizes spelled out
    fingerprint: str  # of the words and labels that it was measured on
    notes: list[str]  # on the data, in plain words
    rows: list[Row]  # they keep any repeats beyond those asked for

    @property
    def shown(self) -> list[Row]:
        return [replace(row, values=row.values[: self.settings.repeats]) for row in self.rows]

    @cached_property
    def grids(self) -> list[Grid]:
        """For each panel, `means` and 95% `margins` as conditions by methods."""
        return grids(self.shown)

    @property
    def table(self) -> pd.DataFrame:
        """A line for each panel, condition and method."""
        return long_table(self.shown)

    @property
    def share_done(self) -> float:
        return sum(len(row.values) for row in self.shown) / (len(self.rows) * self.settings.repeats)

    def path(self, collection: Collection) -> Path:
        """Results that differ only in their repeats are one file."""
        settings = json.dumps(asdict(replace(self.settings, repeats=0)))
        key = hashlib.blake2b(settings.encode(), digest_size=6).hexdigest()
        return collection.path / EXPERIMENTS / f"{self.name}-{key}.json"

    def save(self, collection: Collection) -> None:
        write_json(self.path(collection), asdict(self))

    @classmethod
    def read(cls, path: Path) -> "ExperimentResult | None":
        """None for a file that is absent or damaged: its numbers can be measured again."""
        with suppress(OSError, SemilatentError, TypeError, KeyError):
            stored = read_json(path)
            stored["rows"] = [
                Row(**row | {"panel": Panel(**row["panel"])}) for row in stored["rows"]
            ]
            stored["settings"] = ExperimentSettings(**stored["settings"])
            return cls(**stored)
        return None


def stored_results(collection: Collection) -> list[ExperimentResult]:
    """The newest first."""
    paths = (collection.path / EXPERIMENTS).glob("[!.]*.json")
    found = map(ExperimentResult.read, sorted(paths, key=lambda path: -path.stat().st_mtime_ns))
    return [result for result in found if result]
