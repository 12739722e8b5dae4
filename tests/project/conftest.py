"""Small versions of the files and collections that the manual's examples name."""

import shutil
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from semilatent import Settings, import_source, train
from semilatent_samples import SAMPLES
from tests.storage.test_published import usaa

CLASSES = ["birthday", "concert", "graduation", "parade", "wedding"]


def sample_table(name):
    table = pd.read_csv(SAMPLES[name] / "items.csv", dtype=str, keep_default_na=False)
    return table.assign(id=table["file"], file=[SAMPLES[name] / one for one in table["file"]])


def copy_in_class_folders(table, folder):
    names = [f"{one}/{file.name}" for one, file in zip(table["class"], table["file"], strict=True)]
    for file, name in zip(table["file"], names, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / name)
    return names


@pytest.fixture(scope="session")
def desk(tmp_path_factory):
    """`workspace/events` has one run, and its picnics have no class."""
    folder, clips = tmp_path_factory.mktemp("manual"), sample_table("social-events")
    shutil.copy(clips["file"].iloc[-1], folder / "party.mp4")
    picnics = clips[clips["class"] == "picnic"]
    copy_in_class_folders(picnics.tail(2), folder / "examples")
    own = clips[clips["class"].isin(CLASSES[:3])].groupby("class").head(4)
    names = copy_in_class_folders(own, folder / "own" / "my-videos")
    own = own[["class", "attributes"]].assign(file=names)
    own.to_csv(folder / "own" / "items.csv", index=False)
    clips = clips[(clips.index < 50) & clips["class"].isin([*CLASSES, "picnic"])]
    clips = clips.drop(columns="split").replace({"class": {"picnic": ""}})
    clips.to_csv(folder / "events.csv", index=False)
    import_source(folder / "events.csv", folder / "workspace" / "events", ["colour"])
    train(folder / "workspace" / "events", Settings(attributes="all"))
    return folder


@pytest.fixture
def given(desk, tmp_path, monkeypatch):
    """For a page's name: enters a copy of the desk, and returns the names that the page assumes."""

    def enter(page):
        shutil.copytree(desk, tmp_path, dirs_exist_ok=True)
        monkeypatch.chdir(tmp_path)
        for variable in ("HOME", "USERPROFILE"):
            monkeypatch.setenv(variable, str(tmp_path))
        (tmp_path / "own" / "my-videos").rename("my-videos")
        return _ASSUMED.get(page, lambda _: None)(tmp_path) or {}

    return enter


def _start(folder):
    shutil.rmtree(folder / "workspace")


def _reference(folder):
    (folder / "own" / "items.csv").rename("my-videos/items.csv")


def _input(folder):
    variables, rng = usaa(), np.random.default_rng(0)
    wide = {name: np.tile(variables[name], 1400) for name in ("Xtrain", "Xtest")}
    (folder / "usaa").mkdir()
    savemat(folder / "usaa" / "input.mat", variables | wide)
    arrays = {name: rng.integers(0, 5, (3, 8)) for name in ("sift", "mfcc", "vectors")}
    return {"np": np, "ids": ["a", "b", "c"], **arrays}


def _storage(folder):
    """Stand-in vectors have the name of DINOv2's, which needs an extra."""
    clips = sample_table("social-events").head(14)
    clips["id"] = [f"clips/{number}.mp4" for number in range(len(clips))]
    clips.to_csv("parades.csv", index=False)
    vectors = np.random.default_rng(0).normal(size=(len(clips), 4))
    np.savez("parades.embeddings.npz", id=np.array(clips["id"], str), dino=vectors)
    with patch("semilatent.storage.sources.embeddings.sense_of", return_value="other"):
        import_source("parades.csv", "workspace/parades", ["sift", "dino"])
    shutil.copytree(train("workspace/parades").path, "workspace/parades/runs/run-002")


def _suggestions(folder):
    emoji = sample_table("emoji")
    emoji = emoji[emoji["class"].isin(["symbols", "smileys & emotion"])].groupby("class").head(20)
    emoji.to_csv("emoji.csv", index=False)
    shutil.copy(emoji["file"].iloc[0], "new.jpg")
    import_source("emoji.csv", "emoji", ["colour", "text"])
    return {"run": train("emoji", Settings("dac-mmst", n_topics=6)), "item_id": emoji["id"].iloc[0]}


_ASSUMED = {
    "start.md": _start,
    "reference.md": _reference,
    "input.md": _input,
    "storage.md": _storage,
    "suggestions.md": _suggestions,
}
