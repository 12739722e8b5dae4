"""Each feature on its page, in Chromium, from an empty workspace onwards."""

import time
from collections.abc import Callable, Iterator

from playwright.sync_api import Locator, Page

from benchmarks import pages
from benchmarks.features.calls import EXPORTS, FEATURES
from benchmarks.features.case import EXPERIMENT, Case
from semilatent.workflows.jobs import LANES, Jobs
from tests.dashboard.driving import (
    answered,
    chromium,
    go,
    link,
    open_tab,
    serving,
    settle,
    sign_in,
    tab,
)

Timings = Iterator[tuple[str, float]]
_PATIENCE = 600_000  # Milliseconds


def _timed(act: Callable[[], object], answer: Locator) -> float:
    settle(answer.page)
    start = time.perf_counter()
    act()
    answer.first.wait_for()
    return time.perf_counter() - start


def _go(page: Page, name: str) -> None:
    """Once the page has finished opening the last job's result."""
    settle(page)
    go(page, name)


def _button(page: Page, name: str) -> Locator:
    return page.get_by_role("button", name=name).first


def _enter(field: Locator, words: object, answer: Locator) -> float:
    field.fill(str(words))
    return _timed(lambda: field.press("Enter"), answer)


def _idle(case: Case) -> float:
    """Seconds until both workers have finished."""
    jobs, start = Jobs(case.collection.parent), time.perf_counter()
    while any(jobs.active(lane) for lane in LANES):
        time.sleep(0.05)
    return time.perf_counter() - start


def _give_source(page: Page, case: Case, button: str) -> float:
    return _enter(page.get_by_label("Folder, table or zip"), case.source, _button(page, button))


def _train(page: Page, model: str, run: str) -> float:
    _go(page, "Ontology and training")
    tab(page, "Train")
    with answered(page):
        page.get_by_role("radiogroup", name="Model").get_by_text(model).click()
    return _timed(_button(page, "Train with").click, page.get_by_text(f"{run} is ready"))


def _begin(page: Page, case: Case) -> Timings:
    looked = _give_source(page, case, "Start import")
    yield (
        "Import",
        looked + _timed(_button(page, "Start import").click, page.get_by_text("Imported: ")),
    )
    yield "Train M2LATM", _train(page, "M2LATM", "run-001")
    yield "Prepare a run's pages", _idle(case)
    tab(page, "Train")  # A page remembers its tab.
    _go(page, "Collections")
    steps = pages.measure(page, 1)
    yield from ((one.name, steps[one.step][0]) for one in FEATURES if one.step in steps)
    yield "The slowest click of any page", max(seconds for [seconds] in steps.values())


def _use(page: Page, case: Case) -> Timings:
    _go(page, "Find")
    tab(page, "By words")
    yield "Find by words", _enter(page.get_by_role("textbox"), case.word, page.locator(".grid"))
    _go(page, "Predict")
    answer = page.locator(".card.class")
    if picture := case.picture:
        seconds = _timed(lambda: page.locator("input[type=file]").set_input_files(picture), answer)
    else:
        seconds = _enter(page.get_by_role("textbox"), case.word, answer)
    yield "Predict one item, with details", seconds
    _go(page, "New classes")
    toggle = page.locator(".describing .badge").first
    yield "Zero-shot", pages.timed_click(page, toggle, ".match")
    example = page.locator(".match").get_by_role("button", name="Example").first
    yield "Few-shot", pages.timed_click(page, example, ".shown")
    _go(page, "Review")
    yield "A decision", pages.timed_click(page, _button(page, "Mixed"), ".heading")


def _download(page: Page, what: str) -> float:
    start = time.perf_counter()
    with page.expect_download() as download:
        page.locator(f".st-key-export-{what} button").first.click()
    download.value.path()
    return time.perf_counter() - start


def _export(page: Page) -> Timings:
    _go(page, "Export")
    yield from ((f"Export {what}, csv", _download(page, what)) for what in EXPORTS)
    for label, suffix in (("Parquet", "parquet"), ("Excel", "xlsx")):
        with answered(page):
            page.get_by_text(label).first.click()
        yield f"Export labels, {suffix}", _download(page, "labels")
    yield (
        "Report",
        _timed(_button(page, "Make the report").click, _button(page, "Download the report")),
    )


def _jobs(page: Page, case: Case) -> Timings:
    _go(page, "Retrain")
    yield (
        "Retrain",
        _timed(page.locator(".st-key-retrain button").first.click, page.locator(".changes")),
    )
    yield "Train DAC_mmst", _train(page, "DAC_mmst", "run-003")
    _idle(case)
    settle(page)
    sided = pages.timed_click(page, link(page, "Visual and"), ".sides")
    yield "Visual and non-visual topics", sided
    _go(page, "Experiments")
    page.locator(".card", has_text=EXPERIMENT).click()
    page.get_by_label("Repeats", exact=True).fill("1")
    with answered(page):
        page.keyboard.press("Enter")
    start = page.get_by_role("button", name="Run", exact=True).click
    yield f"Experiment: {EXPERIMENT}, once", _timed(start, _button(page, "Done"))


def _again(page: Page, case: Case) -> Timings:
    _go(page, "Collections")
    tab(page, "Import")
    yield "What a second import would change", _give_source(page, case, "Apply these changes")
    if case.picture:
        moved = case.move_source()
        page.goto(page.url.partition("?")[0])
        page.get_by_label("The folder that holds it now").fill(str(moved))
        yield "Relink", _timed(_button(page, "Find the files").click, page.get_by_text("Found "))


def on_pages(case: Case) -> Timings:
    with chromium() as browser:
        page, start = open_tab(browser), time.perf_counter()
        page.set_default_timeout(_PATIENCE)
        with serving(case.collection.parent, SEMILATENT_NEURAL="0") as url:
            sign_in(page, url, "Benchmark")
            page.goto(url)
            page.get_by_label("Folder, table or zip").wait_for()
            yield "Start the app", time.perf_counter() - start
            yield from _begin(page, case)
            yield from _use(page, case)
            yield from _export(page)
            yield from _jobs(page, case)
            yield from _again(page, case)
