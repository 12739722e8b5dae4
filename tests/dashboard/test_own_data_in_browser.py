"""From an empty workspace to explored topics, with awkward names and damaged neighbours."""

import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.io import savemat

from semilatent.storage.collection import Collection
from semilatent.storage.run import Run
from semilatent.workflows.importing import import_source
from semilatent.workflows.training import train
from semilatent_samples import SAMPLES
from tests.dashboard.driving import PAGES, answered, go, serving, settle, tab, wait_until
from tests.storage.helpers import sound_folders
from tests.storage.test_published import usaa

VIDEOS = SAMPLES["social-events"]
SLOW = 180_000
MARKUP = "<b>x</b> ![a](/no.png) **`y`** $z$"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("workspace")


@pytest.fixture(scope="module")
def url(browser, workspace):
    with serving(workspace) as address:
        yield address


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Thirty clips of the sample, each as the span from 1 s to 2.5 s, and a broken file."""
    folder = tmp_path_factory.mktemp("source") / "clips"
    folder.mkdir()
    table = pd.read_csv(VIDEOS / "items.csv").head(31).drop(columns="split")
    for file in table["file"]:
        shutil.copy(VIDEOS / file, folder)
    table["file"] = table["file"].str.removeprefix("clips/")
    (folder / table["file"].iat[-1]).write_text("not a video")
    table.assign(start=1, end=2.5).to_csv(folder / "items.csv", index=False)
    return folder


def give_path(page, path):
    page.get_by_label("Folder, table or zip").fill(str(path))
    page.keyboard.press("Enter")


def test_import_by_path_then_train_and_explore(page, url, workspace, source, no_charts):
    page.goto(url)
    give_path(page, source / "nowhere")
    expect(page.get_by_test_id("stAlert")).to_contain_text("does not exist")
    give_path(page, source)
    expect(page.locator("tr", has_text="attributes")).to_be_visible()
    expect(page.get_by_text("of disk")).to_be_visible()
    page.get_by_role("button", name="Start import").click()
    expect(page.get_by_text("30 items", exact=True)).to_be_visible(timeout=SLOW)
    page.locator(".tile").first.click()
    stopped = "video => video.paused && Math.abs(video.currentTime - 2.5) < 0.01"
    wait_until(page.locator(".player video"), stopped)
    assert page.locator(".player video").evaluate("v => v.played.start(0)") == pytest.approx(1, 0.1)
    page.keyboard.press("Escape")
    tab(page, "Skipped files")
    expect(page.locator("tbody tr")).to_contain_text("031.mp4")

    go(page, "Topics")
    expect(page.get_by_text("has not been trained yet")).to_be_visible()
    go(page, "Ontology and training")
    page.get_by_role("button", name="By worth").click()
    page.get_by_role("button", name="Top", exact=True).click()
    expect(page.locator(".checklist input:checked")).to_have_count(11)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="None", exact=True).click()
    expect(page.locator(".checklist input:checked")).to_have_count(0)
    for name in ("music", "outdoor"):
        page.get_by_role("checkbox", name=name).check()
    expect(page.get_by_role("button", name="Train with 2 attributes")).to_be_visible()
    page.get_by_role("button", name="Saved subsets").click()
    page.get_by_label("Save what is ticked as").fill("two")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("button", name="Use", exact=True)).to_be_visible()
    assert Collection(workspace / "clips").subsets() == {"two": ["music", "outdoor"]}
    page.keyboard.press("Escape")
    with answered(page):
        page.get_by_role("button", name="Train with 2 attributes").click()
    go(page, "Topics")  # The work goes on.
    expect(page.locator(".topic")).to_have_count(2, timeout=SLOW)
    assert Run(workspace / "clips/runs/run-001").summary.attributes == ["music", "outdoor"]


def test_cancel_and_then_import_by_upload(page, url, workspace, source, no_charts):
    page.goto(f"{url}?view=Import")
    give_path(page, VIDEOS)
    page.get_by_role("button", name="Start import").click()
    expect(page.locator(".job").first).to_contain_text("s left", timeout=SLOW)
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".job")).to_have_count(0, timeout=SLOW)
    assert not (workspace / "social-events/collection.json").exists()

    page.get_by_text("Upload files").click()
    page.locator("input[type=file]").set_input_files(sorted(source.glob("00[1-6].mp4")))
    expect(page.locator(".card", has_text="items").last).to_contain_text("6")
    page.get_by_role("button", name="Start import").click()
    expect(page.get_by_text("6 items", exact=True)).to_be_visible(timeout=SLOW)
    assert Collection(workspace / "uploads").media_path("001.mp4").is_relative_to(workspace)


def test_names_stay_text_and_damage_hides_nothing(page, url, workspace, tmp_path):
    rng = np.random.default_rng(0)
    classes, flags = np.arange(120) % 2, rng.integers(2, size=120)
    rates = 1 + 6 * np.repeat(np.column_stack([classes, flags, 1 - flags]), 5, axis=1)
    np.savez(tmp_path / "counts.npz", **{"<i>bars": rng.poisson(rates)})
    names = np.array([MARKUP, "plain"])[classes]
    table = {"id": [f"<u>{n}" for n in range(120)], "class": names, f"attr:{MARKUP}": flags}
    pd.DataFrame(table).to_csv(tmp_path / "items.csv", index=False)
    import_source(tmp_path, workspace / "bare")
    train(workspace / "bare")
    (workspace / "damaged").mkdir()
    (workspace / "damaged/collection.json").write_text("{")
    page.goto(f"{url}?collection=damaged")
    expect(page.get_by_test_id("stAlert")).to_contain_text("is damaged")
    page.locator(".collection", has_text="bare").click()
    for name in PAGES:
        go(page, name)
        expect(page.get_by_test_id("stMain").get_by_text("<b>x</b>").first).to_be_visible()
        rendered = page.get_by_test_id("stMain").locator("b, u, img[src*='no.png'], .katex")
        assert rendered.evaluate_all("found => found.map(one => one.outerHTML)") == []
    go(page, "Topics")
    expect(page.locator(".topic .bar").first).to_be_visible()


def test_a_matlab_files_blocks_are_asked_for(page, url, workspace, tmp_path, no_charts):
    savemat(tmp_path / "usaa.mat", usaa())
    page.goto(f"{url}?view=Import")
    give_path(page, tmp_path / "usaa.mat")
    for blocks, answer in {"sift=5,mfcc=4": "add up to 9", "sift=6,mfcc=4": "of disk"}.items():
        page.get_by_role("textbox", name="Blocks of the 10 columns").fill(blocks)
        page.keyboard.press("Enter")
        expect(page.get_by_text(answer)).to_be_visible()
        settle(page)
    page.get_by_role("button", name="Start import").click()
    expect(page.get_by_text("24 items · 0 runs")).to_be_visible(timeout=SLOW)
    modalities = Collection(workspace / "usaa").modalities
    assert {name: one.n_words for name, one in modalities.items()} == {"sift": 6, "mfcc": 4}


def test_moved_media_is_pointed_to_again(page, url, workspace, tmp_path, no_charts):
    import_source(sound_folders(tmp_path / "old"), workspace / "moved")
    (tmp_path / "old").rename(tmp_path / "new")
    page.goto(f"{url}?collection=moved")
    for folder, answer in {"old": "is not a folder", "new": "media of 10 items"}.items():
        page.get_by_label("The folder that holds it now").fill(str(tmp_path / folder))
        page.get_by_role("button", name="Find the files").click()
        expect(page.get_by_text(answer)).to_be_visible()
    expect(page.get_by_text("Some media has moved")).to_have_count(0)
    assert Collection(workspace / "moved").media_path("bird/0.wav") == tmp_path / "new/bird/0.wav"
