"""Writes the small collection that every later release must open. Its content is synthetic.

    python -m tests.storage.keep_release

Run it once for each release that changes what is stored, and never again for an earlier one.
"""

import json
import os
import tempfile
import zipfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.fault_cases import write_sounds
from semilatent import Collection, Reviewer, Settings, import_source, train
from semilatent.workflows.listings import list_surprises, list_topics
from semilatent.workflows.predicting import predict

KEPT = Path(__file__).with_name("releases")
N_ITEMS = 14
IDS = [f"{number}.wav" for number in range(N_ITEMS)]
BARS = np.array([[9, 1 + n % 3, 0, 0] if n % 2 else [0, 0, 9, 1 + n % 5] for n in range(N_ITEMS)])
VECTORS = np.array([[(-1) ** n, n / 32, -0.5] for n in range(N_ITEMS)])


def write_source(folder):
    """Sounds with text, histograms, embeddings, metadata and an attribute per class."""
    table = pd.read_csv(write_sounds(folder, range(N_ITEMS)) / "items.csv")
    table["split"] = ["train"] * 10 + ["test"] * 4
    table.assign(place=["Århus"] * 10 + ["007"] * 4).to_csv(folder / "items.csv", index=False)
    (folder / "class_attributes.csv").write_text("class,wet\na,0\nb,1\n")
    np.savez(folder / "counts.npz", bars=BARS)
    np.savez(folder / "embeddings.npz", id=np.array(IDS), clip=VECTORS)
    return folder


def review(collection, topic_id):
    first, second = Reviewer(collection, "First"), Reviewer(collection, "Second")
    first.set_class("0.wav", "b")
    first.undo()
    first.set_class("1.wav", "a")
    second.set_class("1.wav", "b")
    second.set_class("2.wav", "b", suggested_by="run-001")
    first.set_attribute("0.wav", "loud", True)
    collection.save_subset("few", ["loud"])
    first.rename_attribute("loud", "noisy")
    first.review_topic("run-001", topic_id, verdict="meaningful", name="Hoot", note="At night")
    first.promote("run-001", topic_id, "hooting")


def results(run, source):
    return {
        "metrics": run.metrics,
        "topics": list_topics(run),
        "surprises": list_surprises(run),
        "predictions": predict(run, source).listing(),
    }


def keep(root, destination):
    source, folder = write_source(root / "source"), root / "kept"
    with zipfile.ZipFile(root / "source.zip", "w") as archive:  # So the media lies within it
        for file in source.iterdir():
            archive.write(file, file.name)
    import_source(root / "source.zip", folder, ["mfcc", "bars", "clip", "text"])
    runs = [
        train(folder, Settings(attributes="all", n_topics=6)),
        train(folder, Settings("dac-mmst", attributes="all", n_topics=4)),
    ]
    topic_id = next(topic.id for topic in runs[0].topics if topic.kind == "discovered")
    review(Collection(folder), topic_id)
    recorded = {"topic": topic_id, "runs": {run.name: results(run, source) for run in runs}}
    with zipfile.ZipFile(destination, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        archive.writestr("recorded.json", json.dumps(recorded))
        for file in sorted(folder.rglob("*")):
            if file.is_file() and "cache" not in file.relative_to(folder).parts:
                archive.write(file, file.relative_to(root))


if __name__ == "__main__":
    os.environ["LOGNAME"] = "importer"
    KEPT.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        keep(Path(scratch), file := KEPT / f"{version('semilatent')}.zip")
    print(f"{file}: {file.stat().st_size:,} bytes")
