"""The collections that `benchmarks.walk` visits, made once."""

import shutil
from pathlib import Path

from benchmarks.common import DATA, WORKSPACE, collection
from semilatent import Collection, Reviewer, import_source
from semilatent.storage.experiment import ExperimentSettings
from semilatent.storage.run import Run, Settings, runs_in
from semilatent.workflows.experimenting import experiment
from semilatent.workflows.previews import warm
from semilatent.workflows.samples import prepare_sample
from semilatent.workflows.training import train
from semilatent_samples import SAMPLES

FOLDER = WORKSPACE / "walk"
UPLOADS = {  # Each collection, and a file to predict from
    "social-events": SAMPLES["social-events"] / "clips/002.mp4",
    "emoji": SAMPLES["emoji"] / "images/swan.png",
    "esc10": next(DATA.glob("esc10/*/*.*"), None),
    "awa": None,
    "no-labels": SAMPLES["emoji"] / "images/swan.png",
    "no-run": None,
}


def workspace() -> Path:
    for name in UPLOADS:
        if not (done := FOLDER / f".{name}-done").exists():
            shutil.rmtree(FOLDER / name, ignore_errors=True)
            _make(FOLDER / name)
            for path in runs_in(Collection(FOLDER / name)):
                warm(Run(path))
            done.touch()
    return FOLDER


def _make(folder: Path) -> None:
    if folder.name in SAMPLES:
        _disagree(prepare_sample(SAMPLES[folder.name], folder))
    elif folder.name.startswith("no-"):
        (source := FOLDER / ".pictures").mkdir(parents=True, exist_ok=True)
        for file in sorted(SAMPLES["emoji"].glob("images/*"))[::12]:
            shutil.copy(file, source)
        import_source(source, folder, ["sift", "colour"])
        if folder.name != "no-run":
            train(folder)
    else:
        shutil.copytree(collection(folder.name).path, folder, ignore=lambda *_: ["experiments"])
        names = Collection(folder).labels().attribute_names
        train(folder, Settings(attributes=names[::2]))
        _disagree(train(folder))
    if folder.name == "social-events":
        experiment("rediscovery", Collection(folder), ExperimentSettings(1))


def _disagree(run: Run) -> None:
    """Two reviewers, so that History and Team have something to show."""
    topic, item = run.topics[-1], run.items["id"].iat[0]
    for number, verdict in enumerate(["meaningful", "junk"]):
        one = Reviewer(run.collection, f"Reviewer {number + 1}")
        one.review_topic(run, topic.id, name="a name that goes on for a while", verdict=verdict)
        one.set_class(item, run.summary.classes[number])
    one.mark_interesting(item)
    run.collection.save_subset("The first five", run.summary.attributes[:5])
