"""A real server and a real browser, for the tests, the benchmark and the screenshots."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

SCREEN = {"width": 1440, "height": 900}
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PAGES = ["Ontology and training", "Topics", "Modalities", "Similarity", "Surprises", "Collections"]
PATIENCE = 60  # Seconds

_WATCH = """() => { window.begun = new Promise(resolve => {
    const name = "data-test-script-state";
    const isStart = one => one.oldValue === "notRunning"
        || one.target.getAttribute(name) !== "notRunning";
    const options = {attributeFilter: [name], attributeOldValue: true, subtree: true};
    new MutationObserver(all => all.some(isStart) && resolve()).observe(document.body, options);
}); }"""
# A very quick run may begin and end between two frames, and so never show.
_BEGUN = "Promise.race([window.begun, new Promise(resolve => setTimeout(resolve, 3000))])"


@contextmanager
def serving(workspace, *flags, host="127.0.0.1", **environment):
    """Yields the URL that the app announces. A workspace of None is the samples."""
    command = [sys.executable, "-m", "semilatent", "app", "--json", "--no-browser", "--host", host]
    command += map(str, [*flags, *filter(None, [workspace])])
    options = {"stdout": subprocess.PIPE, "text": True, "env": os.environ | environment}
    with subprocess.Popen(command, **options) as server:
        try:
            line = server.stdout.readline()
            assert line, "The app did not start."
            yield json.loads(line)["url"]
        finally:
            server.terminate()


@contextmanager
def chromium(*flags):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield browser
        browser.close()


def open_tab(browser, scheme="light", **options):
    page = browser.new_page(viewport=SCREEN, color_scheme=scheme, **options)
    page.set_default_timeout(1000 * PATIENCE)
    return page


def without_charts(page):
    """Never deliver Plotly, which every new tab loads out of sight, at a cost of seconds."""
    held = {"patterns": [{"urlPattern": "*/PlotlyChart.*"}]}
    page.context.new_cdp_session(page).send("Fetch.enable", held)
    return page


def link(page, name):
    return page.get_by_test_id("stSidebarNav").get_by_role("link", name=name)


@contextmanager
def answered(page):
    """Wait for the run of the script that the block causes, however late it begins."""
    page.evaluate(_WATCH)
    yield
    page.evaluate(_BEGUN)
    settle(page)


def settle(page):
    """Wait until the script has run and its blocks are drawn."""
    page.locator("[data-test-script-state=notRunning]").wait_for()
    page.locator("[data-testid=stMain] .root > :visible").first.wait_for()


def wait_until(locator, condition):
    """The element is looked for each time, since the page may draw it again."""
    deadline = time.monotonic() + PATIENCE
    while not locator.evaluate(condition):
        assert time.monotonic() < deadline, f"{locator} never met {condition}"
        locator.page.wait_for_timeout(30)


def go(page, name):
    link(page, name).click()
    page.get_by_role("heading", name=name, level=1).wait_for()
    settle(page)


def tab(page, name):
    wanted = page.get_by_role("tab", name=name)
    if wanted.get_attribute("aria-selected") != "true":
        with answered(page):
            wanted.click()


def choose(page, label, option):
    page.get_by_role("combobox", name=label).first.click()
    with answered(page):
        page.get_by_role("option", name=option).first.click()


def cell_position(page, row, column):
    """Where on the screen a cell of the similarity matrix is."""
    return page.locator(".st-key-matrix .js-plotly-plot").evaluate(
        """(plot, [row, column]) => {
            const area = plot.querySelector(".nsewdrag").getBoundingClientRect();
            const [rows, columns] = [plot.layout.yaxis, plot.layout.xaxis].map(
                ({range}) => Math.abs(range[1] - range[0]));
            return [area.x + area.width * (column + 0.5) / columns,
                    area.y + area.height * (row + 0.5) / rows];
        }""",
        [row, column],
    )


def sign_in(page, url, name):
    """Be a reviewer whom the browser remembers."""
    page.context.add_cookies([{"name": "semilatent-reviewer", "value": name, "url": url}])


def sign(page, url, name):
    """Open a page that takes decisions, and give a reviewer's name."""
    page.goto(url)
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    page.locator("[data-turn]").wait_for(state="attached")
    settle(page)


def press(page, key):
    """Press a key that decides something, and wait for the page's answer."""
    turn = page.locator("[data-turn]").get_attribute("data-turn")
    page.keyboard.press(key)
    page.locator(f"[data-turn]:not([data-turn='{turn}'])").wait_for(state="attached")
