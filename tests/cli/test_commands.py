import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from semilatent.cli import main
from semilatent_samples import SAMPLES
from tests.storage.helpers import sound_folders
from tests.storage.test_published import usaa


@pytest.fixture
def command(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["semilatent", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, *capsys.readouterr()

    return call


@pytest.fixture
def source(tmp_path):
    """Thirty of the sample's clips, and a file that is no video."""
    folder = SAMPLES["social-events"]
    table = pd.read_csv(folder / "items.csv", dtype=str, keep_default_na=False).head(30)
    table["file"] = [str(folder / name) for name in table["file"]]
    table.loc[30] = dict.fromkeys(table.columns, "") | {"file": "broken.mp4", "split": "train"}
    (tmp_path / "broken.mp4").write_text("not a video")
    table.to_csv(tmp_path / "items.csv", index=False)
    return tmp_path / "items.csv"


def test_from_videos_to_predictions(command, source, tmp_path):
    def value(*arguments):
        status, out, _ = command(*arguments, "--json")
        assert status == 0
        return json.loads(out)

    collection = tmp_path / "collection"
    totals = value("import", source, collection, "--modalities", "colour, mfcc")
    assert list(totals) == ["collection", "items", "classes", "attributes", "modalities", "skipped"]
    assert (totals["items"], [one["id"] for one in totals["skipped"]]) == (30, ["broken.mp4"])
    trained = value("train", collection, "--attributes", "Music,outdoor", "--topics", 14)
    assert list(trained) == ["run", "metrics"]
    run = trained["run"]
    topics = value("topics", run)
    assert list(topics[0]) == ["id", "name", "kind", "modalities", "top_words", "top_items"]
    assert {one["name"] for one in topics if one["kind"] == "attribute"} == {"music", "outdoor"}
    surprises = value("surprises", run)
    assert list(surprises[0]) == ["id", "class", "surprise", "wrong_label_score", "reasons"]
    assert len(surprises) == 30
    [found] = value("predict", run, SAMPLES["social-events"] / "clips" / "100.mp4")
    assert found["class"] in totals["classes"]
    assert set(found["attributes"]) == {"music", "outdoor"}
    assert value("retrain", run)["run"] != run
    value("export", collection, tmp_path / "labels.csv")
    assert len(pd.read_csv(tmp_path / "labels.csv")) == 30
    for name, expected in {"topics": "Discovered 1", "surprises": surprises[0]["id"]}.items():
        assert expected in command(name, run)[1]


def test_predict_takes_embeddings_from_a_named_file(command, tmp_path):
    signs = np.array([1, -1] * 10)
    vectors = signs[:, None] + np.random.default_rng(0).normal(0, 0.2, (20, 4))
    np.savez(file := tmp_path / "mine.npz", id=np.arange(20).astype(str), clip=vectors)
    pd.DataFrame({"class": signs[:18]}).to_csv(tmp_path / "old.csv", index_label="id")
    (tmp_path / "new.csv").write_text("id\n18\n19\n")
    command("import", tmp_path / "old.csv", tmp_path / "made", "--embeddings", file)
    command("train", tmp_path / "made")
    asked = "predict", tmp_path / "made/runs/run-001", tmp_path / "new.csv", "--json"
    assert "embeddings named 'clip'" in command(*asked)[2]
    found = json.loads(command(*asked, "--embeddings", file)[1])
    assert [one["class"] for one in found] == ["1", "-1"]


def test_blocks_and_relink(command, tmp_path):
    savemat(tmp_path / "input.mat", usaa())
    out = command("import", tmp_path / "input.mat", tmp_path / "a", "--blocks", "x=4,y=6", "--json")
    assert json.loads(out[1])["modalities"] == ["x", "y"]
    asked = "import", sound_folders(tmp_path / "old", per_class=1), tmp_path / "b"
    assert "for a MATLAB file" in command(*asked, "--blocks", "x=4")[2]
    command(*asked)
    (tmp_path / "old").rename(tmp_path / "new")
    result = json.loads(command("relink", tmp_path / "b", tmp_path / "new", "--json")[1])
    assert result == {"collection": str(tmp_path / "b"), "found": 2, "missing": []}


@pytest.mark.parametrize(
    "arguments",
    [
        ["train", "nowhere"],
        ["topics", "nowhere", "--json"],
        ["import", "nowhere", "nowhere else"],
        ["train", "nowhere", "--seed", "x"],
        ["train"],
        ["dance"],
    ],
)
def test_a_failure_is_one_line_on_stderr(command, arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, error = command(*arguments)
    assert status != 0
    assert out == ""
    assert error.startswith("Error: ")
    assert error.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_help_loads_nothing_heavy():
    arguments = [sys.executable, "-X", "importtime", "-m", "semilatent", "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "surprises" in done.stdout
    assert "numpy" not in done.stderr


def test_reading_a_run_loads_nothing_that_only_training_needs():
    code = "import sys; from semilatent.workflows import exporting, listings; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "numba", "scipy.stats", "scipy.optimize", "cv2", "av"} & set(loaded)
