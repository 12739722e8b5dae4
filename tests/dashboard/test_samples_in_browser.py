"""The pages for looking at the samples."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from semilatent.storage.run import Run
from semilatent.workflows.browsing import ranked_surprises
from semilatent.workflows.comparing import rediscovery, similarity
from tests.dashboard.driving import cell_position, choose, go, settle, tab, wait_until

INK = """canvas => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
    .data.some(value => value > 0)"""


@pytest.fixture(scope="module")
def runs(workspace):
    return [Run(path) for path in sorted(workspace.glob("social-events/runs/run-*"))]


def query(page):
    return {key: values[0] for key, values in parse_qs(urlsplit(page.url).query).items()}


def test_items_are_filtered_and_play(page, url, runs, no_charts):
    page.goto(url)
    choose(page, "Filter", "class: parade")
    page.keyboard.press("Escape")
    n_parades = (runs[0].items["class"] == "parade").sum()
    expect(page.get_by_text(f"{n_parades} items", exact=True)).to_be_visible()
    wait_until(page.locator(".tile img").first, "image => image.naturalWidth > 0")
    page.locator(".tile").first.click()
    wait_until(page.locator(".player video"), "v => v.currentTime > 0.3 && v.videoWidth > 0")
    for name in ("Close", "Play or pause"):  # The focus starts on the dialog itself.
        page.keyboard.press("Tab")
        expect(page.get_by_role("dialog").get_by_role("button", name=name)).to_be_focused()
    page.keyboard.press("Escape")
    tab(page, "Labels")
    n_blank = runs[0].items["class"].isna().sum()
    expect(page.locator(".card", has_text="no class")).to_contain_text(str(n_blank))


@pytest.mark.parametrize("page", ["dark"], indirect=True)
def test_a_topic_is_drawn_on_a_video_that_seeks_and_plays(page, url, runs, no_charts):
    topic = next(t for t in runs[1].topics if t.kind == "attribute" and "sift" in t.modalities)
    page.goto(f"{url}topics")
    page.get_by_placeholder("Search by name").fill(topic.name)
    page.keyboard.press("Enter")
    expect(page.locator(".topic")).to_have_count(1)
    page.locator(".topic .name").click()
    video = page.locator(".player video")
    wait_until(video, "video => video.readyState >= 2")
    assert query(page) == {"collection": "social-events", "run": "run-002", "topic": topic.id}
    wait_until(page.locator(".player canvas"), INK)
    wait_until(page.locator(".strip img").first, "image => image.naturalWidth > 0")
    expect(page.locator(".timeline polyline")).to_have_count(len(topic.modalities))
    width = page.locator(".timeline").bounding_box()["width"]
    page.locator(".timeline").click(position={"x": 0.35 * width, "y": 20})
    wait_until(video, "v => !v.seeking && Math.abs(v.currentTime - 0.35 * v.duration) < 0.06")
    page.get_by_label("Play or pause").click()
    wait_until(video, "video => video.currentTime > 2")
    second = runs[1].top_items(topic)[1]
    page.locator(".tile", has_text=second).click()
    expect(page.locator(".split")).to_contain_text(second)
    page.reload()
    expect(page.locator(".title")).to_have_text(topic.name)
    page.get_by_role("button", name="All topics").click()
    expect(page.locator(".topic").first).to_be_visible()


def test_a_sound_word_plays(page, url, runs, no_charts):
    topic = next(topic for topic in runs[1].topics if "mfcc" in topic.modalities)
    page.goto(f"{url}topics?topic={topic.id}")
    strip = page.locator(".strip.clickable").first
    strip.evaluate("""one => new MutationObserver(
        () => one.hasPlayed ||= one.matches(".playing")).observe(one, {attributes: true})""")
    strip.click()
    wait_until(strip, "one => one.hasPlayed")  # The sound lasts only a second.


def test_the_chosen_run_follows_from_page_to_page(page, url, runs):
    page.goto(f"{url}?collection=social-events&run=run-001")
    settle(page)
    go(page, "Modalities")
    expect(page.locator("tbody tr")).to_have_count(len(runs[0].summary.attributes))
    assert query(page) == {"collection": "social-events", "run": "run-001"}
    choose(page, "Run", "run-002")
    expect(page.locator("tr", has_text="music")).to_contain_text(re.compile("is heard", re.I))
    tab(page, "By modality")
    expect(page.get_by_text("In two at once")).to_be_visible()
    tab(page, "Share of words")
    expect(page.locator(".js-plotly-plot .bars").first).to_be_attached()
    go(page, "Ontology and training")
    tab(page, "Compare runs")
    expect(page.get_by_test_id("stMain").locator(".js-plotly-plot")).to_have_count(2)
    for run in runs:
        expect(page.locator("tr", has_text="Classes right").first).to_contain_text(
            f"{run.metrics['accuracy']:.1%}"
        )


def test_a_clicked_cell_shows_its_two_topics(page, url, runs):
    page.goto(f"{url}similarity")
    own = ("attribute",)
    for view, other, kinds in (("Within", runs[1], own), ("Between", runs[0], ("discovered",))):
        tab(page, view)
        matrix = similarity(other, runs[1], row_kinds=kinds, column_kinds=own)
        expect(page.locator(".st-key-matrix g.ytick")).to_have_count(len(matrix.rows))
        expect(page.get_by_role("application")).to_be_visible()  # It listens to the chart.
        for row, column in ((2, 5), (6, 1)):
            page.wait_for_timeout(500)  # Plotly takes two quick clicks for a double click.
            page.mouse.click(*cell_position(page, row, column), delay=50)
            names = f"{matrix.rows[row].name} and {matrix.columns[column].name}"
            expect(page.locator(".pair .heading")).to_have_text(names)
        page.get_by_role("application").focus()
        for key in ("ArrowUp", "ArrowRight", "ArrowRight"):
            page.keyboard.press(key)
        names = f"{matrix.rows[row - 1].name} and {matrix.columns[column + 2].name}"
        expect(page.locator(".pair .heading")).to_have_text(names)
    tab(page, "Rediscovered attributes")
    found = rediscovery(runs[1], runs[0])
    expect(page.locator("tr", has_text="Rediscovered")).to_have_count(len(found.rediscovered))
    seen = next(
        match
        for match in found.rediscovered + found.missed
        if match.topic and "sift" in set(match.topic.modalities) & set(match.attribute.modalities)
    )
    page.locator("td:first-child").get_by_text(seen.attribute.name, exact=True).click()
    expect(page.locator(".pair .heading")).to_contain_text(seen.attribute.name)
    wait_until(page.locator(".pair canvas"), INK)


def test_surprises_have_reasons_and_play(page, url, runs, no_charts):
    surprises, wrong = ranked_surprises(runs[1])
    page.goto(f"{url}surprises")
    first = page.locator(".surprise").first
    expect(first).to_contain_text(surprises["id"].iat[0])
    expect(first).to_contain_text(runs[1].reasons(surprises.index[0])[0][1])
    first.click()
    wait_until(page.locator(".player video"), "video => video.currentTime > 0.3")
    page.keyboard.press("Escape")
    tab(page, "Likely wrong labels")
    expect(first).to_contain_text(wrong["id"].iat[0])


def test_text_words_are_shown_and_marked(page, url, no_charts):
    page.goto(f"{url}?collection=social-events")
    page.locator(".collection", has_text="emoji").click()
    expect(page.get_by_text("925 items", exact=True)).to_be_visible()
    go(page, "Topics")
    page.locator(".topic", has_text="Text").first.locator(".name").click()
    expect(page.locator("mark").first).to_be_visible()
    wait_until(page.locator(".stage img"), "image => image.naturalWidth > 0")
