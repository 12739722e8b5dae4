"""Getting the samples ready on the first start. Every step is skipped once it has been done."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from semilatent.features.modalities import CLASSIC_MODALITIES
from semilatent.progress import Progress, silent
from semilatent.storage.files import replacing
from semilatent.workflows.jobs import Jobs

if TYPE_CHECKING:
    from semilatent.storage.run import Run

_READY = "sample-source.txt"  # Names the folder, so that a moved installation imports again.


def queue_samples(jobs: Jobs, sources: Mapping[str, Path]) -> None:
    """Queue each sample that is not ready, in place of any attempt that was interrupted."""
    for job in jobs.all():
        if job.kind == "sample":
            jobs.dismiss(job)
    for name, source in sources.items():
        ready = jobs.workspace / name / _READY
        if not ready.is_file() or ready.read_text(encoding="utf-8") != str(source):
            jobs.submit("sample", f"Preparing the sample {name}", name, source=str(source))


def is_sample(folder: Path) -> bool:
    """Whether this is a sample with all of its runs."""
    return (folder / _READY).is_file()


def prepare_sample(source: Path, folder: Path, progress: Progress = silent) -> Run:
    """Import, and train: without every second attribute, with all, and DAC_mmst given captions."""
    from semilatent.storage.collection import Collection
    from semilatent.storage.run import Run, Settings, runs_in
    from semilatent.workflows.importing import import_source, preview_source
    from semilatent.workflows.training import train

    present = preview_source(source, (*CLASSIC_MODALITIES, "text")).modalities
    import_source(source, folder, present, progress=progress)
    collection = Collection(folder)
    halved = Settings(attributes=collection.labels().attribute_names[::2])
    trained = [Run(path).summary.settings for path in runs_in(collection)]
    joint = [Settings(model="dac-mmst")] * ({"text"} < set(collection.modalities))
    for settings in (halved, Settings(), *joint):
        if settings not in trained:
            train(collection, settings, progress)
    with replacing(folder / _READY) as temporary:
        temporary.write_text(str(source), encoding="utf-8")
    return Run(runs_in(collection)[0])
