"""The collections and runs of the served workspace, opened once for all pages and routes."""

from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path

from semilatent.errors import SemilatentError
from semilatent.storage import access
from semilatent.storage.collection import Collection, collections_in
from semilatent.storage.files import reading
from semilatent.storage.manifest import MANIFEST
from semilatent.storage.run import SUMMARY, Run, runs_in
from semilatent.workflows.browsing import Catalogue
from semilatent.workflows.jobs import Jobs


class Workspace:
    """Everything is asked for by name, and only names that are listed here are opened."""

    def __init__(self, jobs: Jobs) -> None:
        self.jobs, self.path = jobs, jobs.workspace

    def names(self) -> list[str]:
        return [path.name for path in collections_in(self.path)]

    def collection(self, name: str) -> Collection:
        if name not in self.names():
            raise SemilatentError(f"There is no collection {name!r}.")
        return _collection(self.path / name, version(self.path / name))

    def catalogue(self, name: str) -> Catalogue:
        collection = self.collection(name)
        return _catalogue(collection, collection.revision)

    def run(self, collection: Collection, name: str) -> Run:
        for path in runs_in(collection):
            if path.name == name:
                return _run(collection, path, (path / SUMMARY).stat().st_mtime_ns)
        raise SemilatentError(f"{collection.name} has no run {name!r}.")


def version(collection: Path) -> int:
    """Changes when a collection's items do."""
    return (collection / MANIFEST).stat().st_mtime_ns


@lru_cache(32)
def _collection(path: Path, version: int) -> Collection:
    access.check_links(path)
    return Collection(path)


@lru_cache(32)
def _catalogue(collection: Collection, revision: Hashable) -> Catalogue:
    return Catalogue(collection, collection.labels())


@lru_cache(64)
def _run(collection: Collection, path: Path, version: int) -> Run:
    with reading(path / SUMMARY):
        run = Run(path)
        run.collection = collection.with_codebooks(run.summary.codebooks)
    return run
