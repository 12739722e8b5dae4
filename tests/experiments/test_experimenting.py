"""Whole experiments on synthetic collections: results, resuming, refusals and files."""

import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from typer.testing import CliRunner

from semilatent import Reviewer, SemilatentError
from semilatent.cli import app
from semilatent.experiments import names as n
from semilatent.experiments import study
from semilatent.experiments.protocols import PROTOCOLS
from semilatent.figures.experiments import panel_figure
from semilatent.storage.experiment import ExperimentSettings, stored_results
from semilatent.workflows.experimenting import experiment, prepare, run_experiments
from semilatent.workflows.experimenting.files import latex_text, result_bytes, write_results
from tests.experiments.planted import PLANTED, captions, imported

ONCE = ExperimentSettings(repeats=1, sizes=[8])
QUICK = ExperimentSettings(repeats=2, modalities=["modality1"], attributes="none", sizes=[2])


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    collection = imported(tmp_path_factory.mktemp("all"), text=captions())
    return {one.name: one for one in run_experiments(list(PROTOCOLS), prepare(collection, ONCE))}


@pytest.fixture
def collection(tmp_path):
    return imported(tmp_path)


class StopError(Exception):
    pass


def calls_of(monkeypatch, name):
    calls, function = [], getattr(study, name)
    monkeypatch.setattr(study, name, lambda *given: calls.append(1) or function(*given))
    return calls


def test_every_experiment_fills_its_tables(results):
    assert list(results) == list(PROTOCOLS)
    for result in results.values():
        assert result.share_done == 1 and np.isfinite(result.table["mean"]).all()


def test_latent_topics_make_up_for_a_small_ontology(results):
    means = results["multi-task"].grids[0].means
    assert list(means.index) == ["All 12", "Random 2", "No attributes", "Top 2", "Bottom 2"]
    assert means[[n.STRONG, n.SCA_METHOD, n.PUBLISHED, n.DEFAULT]].min(axis=None) > 55
    assert means.loc["Random 2", n.PUBLISHED] > means.loc["Random 2", n.SVM_UD] + 20
    assert np.isnan(means.loc["No attributes", n.SVM_UD])


def test_every_method_transfers_better_than_chance(results):
    for name in ("zero-shot", "n-shot", "joint"):
        assert results[name].grids[0].means.loc["All 12"].min() > 100 / 3 + 5


def test_the_loss_to_noise_is_the_difference_and_spares_direct(results):
    clean, noisy, lost = (grid.means for grid in results["label-noise"].grids)
    assert lost.to_numpy() == pytest.approx((clean - noisy)[lost.columns].to_numpy())
    assert clean[n.DIRECT].equals(noisy[n.DIRECT]) and lost[n.SVM_UD].abs().sum() > 0


def test_planted_attributes_are_rediscovered_above_chance(results):
    for grid in results["rediscovery"].grids:
        assert grid.means[n.LATENT].mean() > grid.means[n.CHANCE].mean()


def test_text_that_names_the_class_helps_and_is_kept_from_the_other_experiments(results):
    perplexity, *_, from_media, with_text = (g.means for g in results["dac-mmst"].grids)
    assert perplexity.max(axis=None) < 14  # of 18 words
    assert with_text[n.DAC_DEFAULT].item() > from_media[n.DAC_DEFAULT].item()
    assert results["multi-task"].settings.modalities == ["modality1", "modality2"]


def test_conditions_and_experiments_share_kernels_detectors_and_topics(collection, monkeypatch):
    made = [calls_of(monkeypatch, name) for name in ("chi2_kernel", "detect", "learn_topics")]
    settings = replace(ONCE, modalities=["modality1"])
    run_experiments(["n-shot", "zero-shot"], prepare(collection, settings))
    assert list(map(len, made)) == [1, 1, 4]  # four ontologies


def test_it_goes_on_after_a_stop_to_the_same_numbers(collection, monkeypatch):
    def stop(stage, done, total):
        if done == 6:
            raise StopError

    with pytest.raises(StopError):
        experiment("n-shot", collection, QUICK, stop)
    [stopped], seen = stored_results(collection), []
    assert stopped.share_done == 6 / 8
    fits = calls_of(monkeypatch, "learn_topics")
    resumed = experiment("n-shot", collection, QUICK, lambda stage, done, total: seen.append(done))
    assert (seen[0], seen[-1], len(fits)) == (6, 8, 1)
    assert experiment("n-shot", collection, replace(QUICK, repeats=1)).table["repeats"].max() == 1
    assert experiment("n-shot", collection, QUICK) == resumed and len(fits) == 1
    assert experiment("n-shot", collection, QUICK, fresh=True) == resumed and len(fits) == 3
    assert len({tuple(row.values) for row in resumed.rows}) > 1


@pytest.mark.parametrize("change", ["class", "attribute", "words", "damage"])
def test_nothing_is_reused_after_a_change(collection, monkeypatch, change):
    settings = replace(QUICK, repeats=1, attributes=["tag 0"], sizes=[1])
    first = experiment("joint", collection, settings)
    if change == "class":
        Reviewer(collection, "Ann").set_class(["0"], f"kind {(PLANTED.classes[0] + 1) % 6}")
    elif change == "attribute":
        Reviewer(collection, "Ann").set_attribute(["0"], "tag 0", not PLANTED.attributes[0, 0])
    elif change == "words":
        counts = {name: table[::-1] for name, table in PLANTED.counts.items()}
        earlier, collection = collection, imported(collection.path.parent, "other", counts)
        shutil.copytree(first.path(earlier).parent, first.path(collection).parent)
    else:
        first.path(collection).write_text('{"format": 1, "rows": [')
    fits = calls_of(monkeypatch, "learn_topics")
    again = experiment("joint", collection.path, settings)
    assert len(fits) == 6 and (again.fingerprint == first.fingerprint) == (change == "damage")


def test_one_experiment_does_not_run_twice_at_once(collection):
    result = experiment("scaling", collection, QUICK)
    lock = FileLock(result.path(collection).with_suffix(".lock"))
    with lock, pytest.raises(SemilatentError, match="already running"):
        experiment("scaling", collection, QUICK)


def test_a_split_by_class_gives_the_new_classes(tmp_path):
    collection = imported(tmp_path, split=np.where(PLANTED.classes > 3, "test", "train"))
    result = experiment("zero-shot", collection, replace(ONCE, attributes=["tag 0", "tag 1"]))
    assert "are 2 that only the test split has" in result.notes[-1]
    assert [grid.panel.title for grid in result.grids] == [
        "New classes alone",
        "Among seen classes",
    ]


def test_a_collection_is_told_what_it_lacks(tmp_path):
    tags, one = [f"tag {i}" for i in range(12)], {"only": PLANTED.counts["modality1"]}
    bare = prepare(imported(tmp_path, "bare", one, drop=[*tags, "class"]))
    assert [name for name in PROTOCOLS if not bare.obstacle(name)] == ["scaling"]
    three = imported(tmp_path, "three", one, tags, **{"class": PLANTED.classes % 3})
    needs = {"n-shot": "four classes", "label-noise": "attributes", "dac-mmst": "text"}
    for name, need in (needs | {"modalities": "two modalities"}).items():
        with pytest.raises(SemilatentError, match=f"{name} cannot run on three: it needs {need}"):
            experiment(name, three)
    assert stored_results(three) == []


@pytest.mark.parametrize(
    "wrong", [{"repeats": 0}, {"seed": -1}, {"sizes": [0]}, {"modalities": ["x"]}, {"target": "x"}]
)
def test_bad_settings_are_refused(collection, wrong):
    with pytest.raises(SemilatentError):
        experiment("n-shot", collection, ExperimentSettings(**wrong))


def test_users_names_stay_text_in_every_file(results, tmp_path):
    name, result = r"=<b>50% & $x_1$ \input{y}", results["rediscovery"]
    rows = [replace(row, condition=row.condition.replace("modality1", name)) for row in result.rows]
    result = replace(result, collection=name, rows=rows)
    table = pd.read_csv(io.BytesIO(result_bytes([result], ".csv")))
    assert table["condition"][0] == f"'{name}" and table["mean"][0] == pytest.approx(
        rows[0].values[0]
    )
    escaped = r"=\textless{}b\textgreater{}50\% \& \$x\_1\$ \textbackslash{}input\{y\}"
    latex = result_bytes([result], ".tex").decode()
    assert latex_text(name) == escaped and latex.count(escaped) == 2 * len(result.grids)
    assert r"\input" not in latex and f"{rows[0].values[0]:.3f}" in latex
    assert "<b>" not in str(panel_figure(result.grids[0]).to_plotly_json())
    with pytest.raises(SemilatentError, match=r"\.csv, \.tex or \.html"):
        write_results(result, tmp_path / "table.pdf")


def test_the_command_runs_what_it_can_and_writes_files(tmp_path):
    collection = imported(tmp_path, drop=["class"])
    files = [tmp_path / f"out{suffix}" for suffix in (".csv", ".tex", ".html")]
    command = [sys.executable, "-m", "semilatent", "experiment", "all", collection.path, "--json"]
    command += ["--repeats=2", "--sizes=100", *(f"--output={file}" for file in files)]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert [one["experiment"] for one in printed["experiments"]] == ["rediscovery", "scaling"]
    assert len(printed["skipped"]) == 8 and "it needs" in printed["skipped"][0]["reason"]
    cell = printed["experiments"][0]["cells"][0]
    assert cell["low"] < cell["mean"] == pytest.approx(np.mean(cell["values"]))
    assert pd.read_csv(files[0])["mean"][0] == pytest.approx(cell["mean"])
    assert "Rediscovery" in files[1].read_text() and "Rediscovery" in files[2].read_text("utf-8")


def test_the_command_never_writes_over_the_source(tmp_path):
    collection, [source] = imported(tmp_path), tmp_path.glob("*/items.csv")
    arguments = ["experiment", "scaling", str(collection.path), "--output", str(source)]
    assert "source files never change" in str(CliRunner().invoke(app, arguments).exception)
