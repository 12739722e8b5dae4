"""A shared server in a browser, on a synthetic collection whose every name is markup."""

import shutil
import zipfile
from urllib.parse import quote, urlencode

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.team import review_together
from semilatent import Collection, Reviewer, import_source
from semilatent.storage.experiment import ExperimentSettings
from semilatent.storage.run import Settings, runs_in
from semilatent.workflows.experimenting import experiment
from semilatent.workflows.exporting import export_bytes
from semilatent.workflows.reporting import write_report
from semilatent.workflows.training import train
from semilatent_dashboard.app import PAGES
from tests.dashboard.driving import go, link, press, serving, settle, tab
from tests.experiments.planted import IS_TEST, PLANTED, captions
from tests.storage.helpers import sound_folders, write_image

MARK = "zq"
NAME = f"_{MARK}_ `{MARK}` [{MARK}](x)"  # Of the collection, which is a folder's too
# The elements that the markup would make. A name in a code span has spaces around it.
_MADE = f"""() => {{
    const all = (root) => [...root.querySelectorAll("*")].flatMap(
        (one) => [one, ...(one.shadowRoot ? all(one.shadowRoot) : [])]);
    const isMade = (one) => one.matches("img[src$='{MARK}.png']")
        || (one.matches("b, em, strong, code, a, tspan") && one.textContent === "{MARK}");
    return all(document).filter(isMade).map((one) => one.parentElement.outerHTML.slice(0, 300));
}}"""


def marked(name):
    return f"=<b>{MARK}</b> **{MARK}** {name} ![](/{MARK}.png)<img src=/{MARK}.png>' OR 1--\""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The collection, with two runs, an experiment, a subset and reviewers who disagree."""
    folder = tmp_path_factory.mktemp("marked")
    source, rows = folder / "source", range(len(IS_TEST))
    table = pd.DataFrame(PLANTED.attributes.astype(int)).rename(
        columns=lambda n: f"attr:{marked(n)}"
    )
    classes = (PLANTED.classes + (np.array(rows) % 12 == 5)) % 6  # Some are wrong.
    table["id"], table["class"] = list(map(marked, rows)), list(map(marked, classes))
    table["file"] = [write_image(source / f"{row}.png", row).name for row in rows]
    table["text"], table["split"] = (
        list(map(marked, captions())),
        np.where(IS_TEST, "test", "train"),
    )
    table[marked("place")] = [marked(row % 2) for row in rows]
    table.to_csv(source / "items.csv", index=False)
    np.savez(source / "counts.npz", **{f"<b>{MARK}<b> **{MARK}**": PLANTED.counts["modality1"]})
    import_source(source, folder / "space" / NAME)
    import_source(source, folder / "space" / NAME, ["colour"])
    collection = Collection(folder / "space" / NAME)
    train(collection, Settings(model="dac-mmst"))
    run = train(collection, Settings(attributes=collection.labels().attribute_names[:6]))
    collection.save_subset(marked("subset"), [marked(0)])
    for number, verdict in enumerate(["junk", "meaningful"]):
        one = Reviewer(collection, f"<b>{MARK}</b> **{MARK}** {number}")
        one.review_topic(run, "d1", name=marked(verdict), note=marked("note"), verdict=verdict)
        one.set_class(marked(0), marked(number))
    experiment("rediscovery", collection, ExperimentSettings(1))
    return collection


def _dialog(page, opener):
    page.locator(opener).first.click()
    yield page.get_by_role("dialog").locator(".root")
    page.keyboard.press("Escape")
    page.get_by_role("dialog").wait_for(state="hidden")


def _matches(page, made):
    page.locator(".describing .badge").first.click()
    yield page.locator(".match .badge")
    page.locator(".match").get_by_role("button", name="Example").first.click()
    page.locator(".shown .poster").wait_for()
    yield page.locator(".match .name")
    yield from _dialog(page, ".match .poster")


def _prediction(page, made):
    picture = made.media_path(marked(0)).read_bytes()
    name = f"<b>{MARK}<b> **{MARK}** _{MARK}_.png"
    page.get_by_label("Its text").fill(marked("apple"))
    page.keyboard.press("Enter")
    yield page.locator(".card.class")
    upload = {"name": name, "mimeType": "image/png", "buffer": picture}
    page.locator("input[type=file]").set_input_files(upload)
    expect(page.locator(".stage img")).to_have_attribute("alt", name)
    yield page.locator(".card.attribute")
    yield from _dialog(page, ".tile")


_DEEPER = {  # Each yields, for each view that it opens, an element that must show a name as typed.
    "collections": lambda page, made: _dialog(page, ".tile"),
    "surprises": lambda page, made: _dialog(page, ".surprise .poster"),
    "new-classes": _matches,
    "predict": _prediction,
}


def test_every_page_keeps_names_as_text_and_asks_no_other_host(made, page):
    """The fixture `page` watches the network. Read-only, it need not ask for a reviewer's name."""
    found, position = {}, made.labels().position

    def look(where):
        settle(page)
        found[where] = page.evaluate(_MADE)
        assert not page.get_by_test_id("stAlertContentError").all_inner_texts(), where

    with serving(made.path.parent, "--read-only", "--allow", made.path.parents[1]) as url:
        page.goto(url)
        settle(page)
        expect(page.locator(".tile .name").first).to_have_text(marked(1))
        assert page.get_by_role("tab", name="Import").count() == 0
        for one in PAGES:
            go(page, one.title) if one.path != "collections" else None
            look(one.path)
            if open_more := _DEEPER.get(one.path):
                for step, shown in enumerate(open_more(page, made)):
                    expect(shown.first).to_contain_text(f"<b>{MARK}</b> **{MARK}**")
                    look(f"{one.path}: step {step}")
            for name in page.get_by_role("tab").all_inner_texts()[1:]:
                tab(page, name)
                look(f"{one.path}: {name}")
        for path, query in [
            ("topics", {"topic": "d1"}),
            ("sides", {"run": "run-001"}),
            ("experiments", {"experiment": "rediscovery"}),
        ]:
            page.goto(f"{url}{path}?{urlencode(query, quote_via=quote)}")
            look(f"{path}: {query}")
        expect(page.locator("[data-testid=stMain] .xtick").first).to_contain_text(f"<b>{MARK}")

        link(page, "Review").click()
        page.get_by_role("button", name="Mixed").wait_for()
        press(page, "2")
        expect(page.locator(".notice")).to_contain_text("read-only")
        page.locator(".st-key-retrain button").click()
        expect(page.get_by_test_id("stToast")).to_contain_text("read-only")
    assert {where: elements for where, elements in found.items() if elements} == {}
    assert len(found) > len(PAGES) + 10
    assert (made.labels().position, len(runs_in(made))) == (position, 2)

    page.set_content(f"<p><b>{MARK}</b></p>")
    assert page.evaluate(_MADE)


def test_files_keep_names_as_text(made, browser, tmp_path):
    page = browser.new_page()
    page.goto(write_report(runs_in(made)[0], tmp_path / "report.html").as_uri())
    assert marked("note") in page.inner_text("main") and page.evaluate(_MADE) == []
    page.close()
    for what in ("labels", "decisions", "topics", "profiles", "predictions"):
        (tmp_path / "t.csv").write_bytes(export_bytes(made, ".csv", what))
        cells = pd.read_csv(tmp_path / "t.csv", header=None, dtype=str).stack().dropna()
        assert cells.str.contains("<b>").any() and not cells.str.startswith("=").any()
        (tmp_path / "t.xlsx").write_bytes(export_bytes(made, ".xlsx", what))
        with zipfile.ZipFile(tmp_path / "t.xlsx") as book:
            assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")


def test_visitors_import_only_from_named_folders(page, tmp_path):
    own, other = (sound_folders(tmp_path / name, 2) for name in ("open", "closed"))
    import_source(other, tmp_path / "space/brought", ["mfcc"])
    (own / "items.csv").write_text(f"file\nbird/0.wav\nrain/1.wav\n{other}/rain/3.wav\n")
    (own / "rain/3.wav").unlink()
    with serving(tmp_path / "space", "--allow", own) as url:
        page.goto(f"{url}?view=Import")
        expect(page.get_by_text("may not read the collection's media")).to_be_visible()
        for path, answer in (
            (other, "reads only from uploads and from"),
            (own, "1 file not found"),
        ):
            page.get_by_label("Folder, table or zip").fill(str(path))
            page.keyboard.press("Enter")
            page.get_by_text(answer).wait_for()
        page.get_by_role("button", name="Start import").click()
        page.get_by_text("Imported: 2 items, and 1 skipped").wait_for(timeout=120_000)


def test_reviewers_lose_nothing_while_a_training_runs(made, browser, tmp_path):
    copy = shutil.copytree(made.path, tmp_path / "copy")
    outcome = review_together(browser, copy, n_clicks=4, reading=0.2, n_browsers=2)
    assert (outcome.n_lost, outcome.errors) == (0, [])
    assert [len(own) for own in outcome.seconds.values()] == [4, 4]
