"""Getting the samples ready on the first start. Every step is skipped once it has been done.

A sample with a FIRST_LOOK table shows those few items within seconds, as a collection of their own.
The whole sample owes nothing to it, and then deletes it, unless someone has worked in it.
"""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from semilatent.features.modalities import CLASSIC_MODALITIES
from semilatent.progress import Progress, silent
from semilatent.storage.files import replacing
from semilatent.workflows.jobs import Jobs

if TYPE_CHECKING:
    from semilatent.storage.collection import Collection
    from semilatent.storage.run import Run, Settings

FIRST_LOOK = "first-look.csv"
_READY = "sample-source.txt"  # Names the folder, so that a moved installation imports again.


def queue_samples(jobs: Jobs, sources: Mapping[str, Path]) -> None:
    """Queue each sample that is not ready, in place of any attempt that was interrupted."""
    for job in jobs.all():
        if job.kind == "sample":
            jobs.dismiss(job)
    for name, source in sources.items():
        ready = jobs.workspace / name / _READY
        if ready.is_file() and ready.read_text(encoding="utf-8") == str(source):
            continue
        title, glance = f"Preparing the sample {name}", _first_look(ready.parent)
        if (source / FIRST_LOOK).is_file() and not (ready.is_file() or is_sample(glance)):
            few = str(source / FIRST_LOOK)
            jobs.submit("sample", f"{title}: a first look", glance.name, source=few)
        jobs.submit("sample", title, name, source=str(source))


def is_sample(folder: Path) -> bool:
    """Whether this is a sample with all of its runs."""
    return (folder / _READY).is_file()


def _first_look(folder: Path) -> Path:
    return folder.with_name(f"{folder.name} (first look)")


def prepare_sample(source: Path, folder: Path, progress: Progress = silent) -> Run:
    """Import and train a sample, or the first look at one. Returns the run to open."""
    from semilatent.storage.collection import Collection
    from semilatent.storage.run import Run, runs_in
    from semilatent.workflows.importing import import_source, preview_source
    from semilatent.workflows.training import train

    present = preview_source(source, (*CLASSIC_MODALITIES, "text")).modalities
    import_source(source, folder, present, progress=progress)
    collection = Collection(folder)
    if source.name == FIRST_LOOK:  # Under a number, a page would go on to the sample's own run-001.
        for old in runs_in(collection):
            shutil.rmtree(old)
        made = train(collection, progress=progress).path
        made.rename(made.with_name(source.stem))
    else:
        trained = [Run(path).summary.settings for path in runs_in(collection)]
        for settings in (one for one in _trainings(collection) if one not in trained):
            train(collection, settings, progress)
    with replacing(folder / _READY) as temporary:
        temporary.write_text(str(source), encoding="utf-8")
    glance = _first_look(folder)
    if not (is_sample(glance) and Collection(glance).labels().position > 1):  # 1 is its import
        _remove(glance)
    return Run(runs_in(collection)[0])


def _trainings(collection: Collection) -> list[Settings]:
    """Without every second attribute, with all, and DAC_mmst given captions."""
    from semilatent.storage.run import Settings

    halved = Settings(attributes=collection.labels().attribute_names[::2])
    joint = [Settings(model="dac-mmst")] * ({"text"} < set(collection.modalities))
    return [halved, Settings(), *joint]


def _remove(folder: Path) -> None:
    """It leaves the workspace at once, so that no page finds half of it."""
    with suppress(OSError), tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as room:
        folder.rename(Path(room, "old"))
