"""Finding, predicting, settling, exporting and demos, beside the samples."""

import re
import shutil
from functools import partial

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from semilatent.storage.collection import Collection
from semilatent.storage.manifest import read_codebook
from semilatent.storage.run import Run, runs_in
from semilatent.workflows import sides
from semilatent.workflows.agreement import agreement, disagreements
from semilatent.workflows.annotating import retrieve
from semilatent.workflows.finding import find, more_like
from semilatent.workflows.importing import import_source
from semilatent.workflows.inspecting import inspect
from semilatent.workflows.predicting import predict
from semilatent.workflows.reviewing import Reviewer
from semilatent_samples import SAMPLES
from tests.dashboard.driving import answered, choose, go, link, settle, tab, wait_until

SLOW = 120_000
LIT = """canvas => {
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const shades = data.filter((_, place) => place % 4 === 3);
    return shades.some(shade => shade > 150) && shades.some(shade => shade < 40);
}"""


@pytest.fixture
def videos(workspace):
    return Run(workspace / "social-events/runs/run-002")


@pytest.fixture
def emoji(workspace):
    return Run(workspace / "emoji/runs/run-003")


def enter(page, label, words):
    page.get_by_role("textbox", name=label).fill(str(words))
    page.keyboard.press("Enter")


def button(page, name):
    return page.get_by_role("button", name=name)


def test_find_and_go_on_from_an_item(page, url, videos, no_charts):
    page.goto(f"{url}find")
    page.locator(".badge", has_text="music").click()
    expect(page.get_by_role("textbox")).to_have_value("has music")
    enter(page, "Attributes", "has musik")
    expect(page.get_by_test_id("stAlert")).to_contain_text("Did you mean 'music'?")
    enter(page, "Attributes", "has music, not outdoor")
    found = find(videos, "has music, not outdoor")
    expect(page.get_by_text(f"{found.n_found} items")).to_be_visible()
    page.locator(".tile").first.click()
    button(page, "More like this").click()
    alike = [item for item, _ in more_like(videos, found.hits[0].id, 15)]
    expect(page.locator(".example .tile .label")).to_have_text(alike)
    page.locator(".tile").first.click()
    expect(page.locator(".example > .card")).to_contain_text(alike[0])
    tab(page, "By words")
    expect(page.get_by_text("did not learn from both media and text")).to_be_visible()


@pytest.mark.parametrize("page", ["dark"], indirect=True)
def test_a_new_video_plays_with_its_topics(page, url, videos, no_charts):
    file = SAMPLES["social-events"] / "clips/002.mp4"
    found = inspect(predict(videos, file))
    page.goto(f"{url}predict")
    broken = {"name": "a.mp4", "mimeType": "video/mp4", "buffer": b"not a video"}
    page.locator("input[type=file]").set_input_files(broken)
    expect(page.get_by_test_id("stAlert")).to_contain_text("can be predicted")
    page.locator("input[type=file]").set_input_files(file)
    expect(page.locator(".card.class .heading")).to_have_text(f"Class: {next(iter(found.classes))}")
    expect(page.locator(".card.attribute")).to_contain_text("stage lights")
    expect(page.locator(".tile .label")).to_have_text([item for item, _ in found.nearest])
    video, lane = page.locator(".player video"), page.locator(".lane").first
    wait_until(video, "video => video.currentTime > 0.3")
    video.evaluate("video => video.pause()")
    lane.click(position={"x": 0.75 * lane.bounding_box()["width"], "y": 10})
    wait_until(video, "video => Math.abs(video.currentTime - 0.75 * video.duration) < 0.06")


def test_the_emoji_have_two_sides(page, url, emoji, no_charts):
    page.goto(f"{url}sides?collection=emoji")
    name = emoji.summary.classes[0]
    expect(page.locator(".topic.non-visual").first).to_be_visible()
    choose(page, "Class", name)
    ranked = [topic.name for topic, _ in sides.topics_in(emoji, "visual", name)]
    expect(page.locator(".topic.visual .name")).to_have_text(ranked[:6])
    tab(page, "Weights")
    expect(page.locator("tbody tr")).to_have_count(len(emoji.topics))

    tab(page, "Words of an item")
    texts = ((item, sides.sided_words(emoji, item)) for item in emoji.items["id"])
    item, words = next(one for one in texts if len({word.kind for word in one[1]}) == 2)
    enter(page, "Search", item)
    expect(page.locator(".sided .side")).to_have_class([re.compile(f" {w.kind}") for w in words])
    for kind, is_lit in (("non-visual", False), ("visual", True)):
        word = page.locator(f".sided .{kind}").last
        word.click()
        expect(word).to_have_class(re.compile("chosen"))
        expect(page.locator(".player .badge")).to_have_count(int(is_lit))
    wait_until(page.locator(".player canvas"), LIT)

    choose(page, "Run", "run-002")
    button(page, "Open run-003").click()
    expect(page.get_by_role("tab", name="Weights")).to_be_visible()


def test_a_picture_gets_words_and_words_get_pictures(page, url, emoji, no_charts):
    file = SAMPLES["emoji"] / "images/swan.png"
    words = inspect(predict(emoji, file)).words
    page.goto(f"{url}predict?collection=emoji")
    page.locator("input[type=file]").set_input_files(file)
    expect(page.locator(".side.visual")).to_have_text(list(words.visible))
    expect(page.locator(".side.non-visual")).to_have_text(list(words.goes_with))
    wait_until(page.locator(".stage img"), "image => image.naturalWidth > 0")
    go(page, "Find")
    tab(page, "By words")
    enter(page, "Words", "hearts")
    found = retrieve(emoji, "heart")
    expect(page.locator(".tile .label")).to_have_text(
        found.written + found.textless + found.unwritten
    )


def test_the_other_pages_serve_a_dac_mmst_run(page, url, emoji):
    page.goto(f"{url}topics?collection=emoji&topic=n1")
    expect(page.locator("mark").first).to_be_visible()
    go(page, "Modalities")
    expect(page.locator("tbody tr")).to_have_count(len(emoji.summary.attributes))
    go(page, "Similarity")
    expect(page.locator(".pair")).to_be_visible()
    tab(page, "Rediscovered attributes")
    expect(page.locator("tbody tr")).to_have_count(len(emoji.summary.attributes))
    go(page, "Surprises")
    page.locator(".surprise").first.click()
    expect(page.locator(".player")).to_be_visible()


def test_tables_and_the_report_download(page, url, videos, no_charts):
    page.goto(f"{url}export")
    readers = {
        "CSV": pd.read_csv,
        "Excel": partial(pd.read_excel, engine="openpyxl"),
        "Parquet": pd.read_parquet,
    }
    for (form, read), what in zip(
        readers.items(), ("labels", "profiles", "predictions"), strict=True
    ):
        with answered(page):
            page.get_by_role("radio", name=form).click()
        with page.expect_download() as download:
            page.locator(f".st-key-export-{what}").get_by_role("button").click()
        assert what in download.value.suggested_filename
        assert read(download.value.path())["id"].tolist() == videos.items["id"].tolist()
    page.goto(f"{url}export?collection=emoji")
    button(page, "Make the report").click()
    with page.expect_download(timeout=SLOW) as download:
        button(page, "Download the report").click(timeout=SLOW)
    assert "Non-visual 1" in download.value.path().read_text(encoding="utf-8")


def test_the_tour_visits_its_pages(page, url, no_charts):
    page.goto(url)
    button(page, "Take the tour").click()
    sights = [".topic", "tbody tr", "tr:has-text('Rediscovered')", ".surprise", ".tile", ".sides"]
    for number, sight in enumerate(sights, 1):
        expect(page.locator(".st-key-tour")).to_contain_text(f"{number} of 7")
        expect(page.locator(sight).first).to_be_visible()
        settle(page)
        button(page, "Next stop").click()
    expect(page.get_by_label("Your name")).to_be_visible()
    button(page, "End tour").click()
    expect(page.locator(".st-key-tour")).to_have_count(0)


def test_a_scratch_copy_is_settled_in_and_reset(page, url, workspace, no_charts):
    page.goto(url)
    button(page, "Make a scratch copy").click()
    expect(button(page, "Reset scratch copy")).to_be_visible()
    copy = Collection(workspace / "social-events (scratch)")
    ids, before = copy.items["id"][:4], copy.labels().classes[0]
    for who, classes in (
        ("Ann", "parade parade picnic picnic"),
        ("Bo", "wedding parade picnic picnic"),
    ):
        for item, name in zip(ids, classes.split(), strict=True):
            Reviewer(copy, who).set_class(item, name)
    link(page, "Team").click()
    enter(page, "Your name", "Cy")
    expect(page.locator(".view")).to_have_text(
        [re.compile("parade.*Ann"), re.compile("wedding.*Bo")]
    )
    page.locator(".view").first.click()
    expect(page.get_by_text("Nothing to settle")).to_be_visible()
    assert (copy.labels().classes[0], disagreements(copy)) == ("parade", [])
    tab(page, "Agreement")
    expect(page.locator("tbody tr")).to_contain_text(f"{agreement(copy)['alpha'][0]:.2f}3 of 4")
    button(page, "Reset scratch copy").click()
    expect(page.get_by_text("No two reviewers overlap yet")).to_be_visible()
    assert Collection(copy.path).labels().classes[0] == before
    go(page, "Collections")
    button(page, "Delete scratch copy").click()
    expect(page.locator(".collection", has_text="scratch")).to_have_count(0)
    assert Collection(workspace / "social-events").labels().classes[0] == before


def test_import_options_and_dac_mmst_are_offered(page, url, workspace, tmp_path):
    table = pd.read_csv(SAMPLES["emoji"] / "items.csv").head(60)
    (source := tmp_path / "few/images").mkdir(parents=True)
    for file in table["file"]:
        shutil.copy(SAMPLES["emoji"] / file, source)
    table.to_csv(source.with_name("items.csv"), index=False)
    vectors = np.random.default_rng(0).normal(size=(58, 8))
    np.savez(tmp_path / "clip.npz", id=table["file"][:58].to_numpy(str), clip=vectors)
    page.goto(f"{url}?view=Import")
    enter(page, "Folder, table or zip", source.parent)
    expect(page.locator(".offer")).to_contain_text("semilatent[neural]")
    choose(page, "Language of the text", "Danish")
    enter(page, "Embeddings of your own", tmp_path / "clip.npz")
    expect(page.locator(".warning")).to_contain_text("2 of 60 items are not in clip.npz")
    button(page, "Start import").click()
    expect(page.get_by_text("60 items", exact=True)).to_be_visible(timeout=SLOW)
    expect(page.locator(".warning")).to_contain_text("are not in clip.npz")
    button(page, "Dismiss").click()
    expect(page.locator(".warning")).to_have_count(0)
    few = Collection(workspace / "few")
    assert "clip" in few.modalities
    assert read_codebook(few.path, few.modality("text").codebook)["language"] == "danish"

    go(page, "Ontology and training")
    page.get_by_test_id("stMain").get_by_text("DAC_mmst").click()
    expect(page.get_by_role("radio", name="By size")).to_have_count(0)
    button(page, "Train with").click()
    expect(page.locator("tr", has_text="Model")).to_contain_text("DAC_mmst", timeout=SLOW)
    assert Run(runs_in(few)[0]).summary.settings.n_topics == "auto"


def test_differences_are_shown_before_they_are_applied(page, url, workspace, tmp_path, no_charts):
    table = pd.DataFrame({"id": list("abcdef"), "class": ["x", "y"] * 3, "text": "cake drum"})
    table[:5].to_csv(source := tmp_path / "items.csv", index=False)
    import_source(source, workspace / "notes")
    Reviewer(workspace / "notes", "Ann").set_class("a", "y")
    table.assign(**{"class": list("zxxyxy")}).to_csv(source, index=False)
    page.goto(f"{url}?collection=notes&view=Import")
    button(page, "again, and see what has changed").click()
    expect(page.locator("tbody tr")).to_have_text(
        ["bclassyxChanges", re.compile("aclassyz.*stands")]
    )
    expect(page.locator(".wrap", has_text="New items")).to_have_text("New itemsf")
    table.assign(**{"class": list("zxyyxy")}).to_csv(source, index=False)
    button(page, "Apply these changes").click()
    expect(page.get_by_test_id("stAlert")).to_contain_text("changed since you looked")
    assert "".join(Collection(workspace / "notes").labels().classes) == "yyxyx"
    button(page, "Apply these changes").click()
    expect(page.get_by_text("6 items", exact=True)).to_be_visible(timeout=SLOW)
    assert "".join(Collection(workspace / "notes").labels().classes) == "yxyyxy"
    link(page, "Team").click()
    enter(page, "Your name", "Bo")
    page.locator(".view", has_text="items.csv").click()
    expect(page.get_by_text("Nothing to settle")).to_be_visible()
    assert Collection(workspace / "notes").labels().classes[0] == "z"
