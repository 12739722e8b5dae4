"""What each kind of background job does. A new kind is a function here and a line in KINDS."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from semilatent.progress import Progress
from semilatent.storage.collection import Collection
from semilatent.storage.experiment import ExperimentSettings
from semilatent.storage.run import RUNS, Run, Settings
from semilatent.workflows.experimenting import experiment
from semilatent.workflows.importing import import_source
from semilatent.workflows.importing.again import collected_warnings
from semilatent.workflows.jobs import SPARE, Job, Jobs
from semilatent.workflows.previews import queue_previews, stored_attribute_table, warm
from semilatent.workflows.retraining import retrain
from semilatent.workflows.samples import prepare_sample
from semilatent.workflows.training import train
from semilatent.workflows.uploads import discard_upload

Result = dict[str, Any]  # "message" is shown, and "run" is opened, for whoever started the job


def _import(jobs: Jobs, job: Job, progress: Progress) -> Result:
    folder = jobs.workspace / job.collection
    with collected_warnings() as warnings:
        totals = import_source(collection=folder, progress=progress, **job.arguments)
    discard_upload(jobs.workspace, Path(job.arguments["source"]))
    jobs.submit("worth", "Measuring the attributes", job.collection, SPARE)
    skipped = f", and {len(totals['skipped']):,} skipped" if totals["skipped"] else ""
    warned = " The Collections page has warnings." * bool(warnings)
    message = f"Imported: {totals['items']:,} items{skipped}.{warned}"
    return {"message": message, "warnings": warnings}


def _train(jobs: Jobs, job: Job, progress: Progress) -> Result:
    run = train(jobs.workspace / job.collection, Settings(**job.arguments), progress)
    queue_previews(jobs, run)
    return {"run": run.name, "message": f"Trained: {run.name} is ready."}


def _retrain(jobs: Jobs, job: Job, progress: Progress) -> Result:
    """Its previews are queued by the page that opens it, so that they do not delay that page."""
    run = retrain(jobs.workspace / job.collection / RUNS / job.arguments["run"], progress)
    return {"run": run.name, "message": f"Retrained: {run.name} is ready."}


def _sample(jobs: Jobs, job: Job, progress: Progress) -> Result:
    run = prepare_sample(Path(job.arguments["source"]), jobs.workspace / job.collection, progress)
    queue_previews(jobs, run)
    return {"run": run.name, "message": f"The sample {job.collection} is ready."}


def _previews(jobs: Jobs, job: Job, progress: Progress) -> Result:
    warm(Run(jobs.workspace / job.collection / job.arguments["run"]), progress)
    return {}


def _worth(jobs: Jobs, job: Job, progress: Progress) -> Result:
    stored_attribute_table(Collection(jobs.workspace / job.collection))
    return {}


def _experiment(jobs: Jobs, job: Job, progress: Progress) -> Result:
    name, settings = job.arguments["name"], ExperimentSettings(**job.arguments["settings"])
    experiment(name, jobs.workspace / job.collection, settings, progress)
    return {"message": f"The experiment {name} is done."}


KINDS: dict[str, Callable[[Jobs, Job, Progress], Result]] = {
    "import": _import,
    "train": _train,
    "retrain": _retrain,
    "sample": _sample,
    "previews": _previews,
    "worth": _worth,
    "experiment": _experiment,
}
