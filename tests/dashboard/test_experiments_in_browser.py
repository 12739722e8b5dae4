"""An experiment from its card to its files, on a synthetic collection."""

import pandas as pd
from playwright.sync_api import expect

from semilatent.storage.experiment import stored_results
from semilatent.workflows.reviewing import Reviewer
from tests.dashboard.driving import serving
from tests.experiments.planted import PLANTED, imported

NAME = "<i>odd **name"


def test_an_experiment_runs_in_the_background_and_goes_out_of_date(page, tmp_path):
    collection = imported(tmp_path, counts={NAME: PLANTED.counts["modality1"]})
    with serving(tmp_path) as url:
        page.goto(f"{url}experiments")
        cards = page.locator(".card")
        expect(cards.filter(has_text="Loose text")).to_contain_text(
            "It needs text beside the media"
        )
        cards.filter(has_text="Rediscovery").click()
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.get_by_role("button", name="Done")).to_be_disabled(timeout=120_000)

        [result] = stored_results(collection)
        shown = page.locator("[data-testid=stMain] table").first
        expect(shown).to_contain_text(result.grids[0].text(NAME, "Withheld"))
        expect(page.locator("[data-testid=stMain] .xtick").first).to_have_text(NAME)
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").click()
        assert pd.read_csv(download.value.path())["repeats"].eq(5).all()

        Reviewer(collection, "Ann").set_attribute(["0"], "tag 0", not PLANTED.attributes[0, 0])
        page.reload()
        expect(page.get_by_text("Labels or words have changed")).to_be_visible()
        expect(page.get_by_role("button", name="Run again")).to_be_enabled()
        page.get_by_role("button", name="All experiments").click()
        expect(cards.filter(has_text="Rediscovery")).to_contain_text("Out of date")
