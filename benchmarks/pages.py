"""How long the dashboard takes to answer a click, measured in Chromium.

    python -m benchmarks.pages WORKSPACE COLLECTION...

Each collection must have a run, and `benchmarks.many_items` makes a large one. No label changes.
A time runs from the press of the mouse until the frame after the answer is in the page. Pictures
load afterwards. The first round is a new tab on a new server, whose spare worker has finished.
"""

import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Locator, Page

from semilatent.storage.collection import Collection
from semilatent.storage.run import Run, runs_in
from semilatent.workflows.previews import warm
from tests.dashboard.driving import (
    answered,
    cell_position,
    chromium,
    link,
    open_tab,
    serving,
    settle,
    sign_in,
    tab,
)

ROUNDS = 3
_TIMER = """selector => {
    const found = () => [...document.querySelectorAll("div")]
        .flatMap(host => host.shadowRoot ?? []).concat(document)
        .flatMap(root => [...root.querySelectorAll(selector)]);
    const old = new Set(found());
    window.answered = new Promise((resolve, fail) => addEventListener("pointerdown", press => {
        setTimeout(() => fail(new Error(`No new ${selector} within 60 s`)), 60000);
        const look = () => found().some(element => !old.has(element))
            ? setTimeout(() => resolve(performance.now() - press.timeStamp))
            : performance.now() - press.timeStamp < 1000 ? requestAnimationFrame(look)
            : setTimeout(look, 40);  // Looking at every frame would slow a long job.
        look();
    }, {once: true, capture: true}));
}"""


def _steps(page: Page, turn: int) -> Iterator[tuple[str, Locator | list[float], str]]:
    """A name, what to click, and a selector for what must newly appear."""
    yield "To Ontology and training", link(page, "Ontology"), ".checklist, .empty"
    yield (
        "Compare runs",
        page.get_by_role("tab", name="Compare runs"),
        "[data-testid=stMain] .hm image",
    )
    yield "To Classes and attributes", link(page, "Classes and"), "[aria-label^='Add a new']"
    yield "To Topics", link(page, "Topics"), ".topic"
    yield "Open a topic", page.locator(".topic .name").nth(turn), ".split"
    yield "Another of its items", page.locator(".grid > [role=button]").nth(2), ".split"
    yield "The next topic", page.get_by_role("button", name="Next"), ".split"
    yield "To Modalities", link(page, "Modalities"), "table, .empty"
    yield "To Similarity", link(page, "Similarity"), "[data-testid=stMain] .hm image"
    yield "A cell of the matrix", cell_position(page, turn + 1, turn + 1), ".pair"
    yield "To Surprises", link(page, "Surprises"), ".surprise"
    yield "Play a surprise", page.locator(".surprise").nth(turn), ".player, .root > .stack"
    page.keyboard.press("Escape")
    yield from _steps_of_improving(page, turn)
    yield from _steps_of_use(page, turn)
    yield "To Collections", link(page, "Collections"), ".collection"
    yield "The next page of items", page.get_by_role("button", name="Next page"), ".grid"


def _steps_of_improving(page: Page, turn: int) -> Iterator[tuple[str, Locator, str]]:
    yield "To Review", link(page, "Review"), "[aria-label=Note]"
    yield "The next topic to review", page.locator("[data-key=j]"), ".card .heading"
    yield "To Promote", link(page, "Promote"), ".halves, .asking"
    yield "To Correct", link(page, "Correct"), ".question, .empty"
    for name in ("Wrong or missing", "Label next"):
        if page.locator(".question").count():  # One empty queue looks like the next.
            yield name, page.get_by_role("tab", name=name), ".question, .empty"
    yield "To New classes", link(page, "New classes"), ".match, .empty"
    if page.locator(".match").count():
        example = page.locator(".match").get_by_role("button", name="Example").first
        yield "An example of a new class", example, ".shown"
    yield "To Retrain", link(page, "Retrain"), ".changes, .empty"


def _steps_of_use(page: Page, turn: int) -> Iterator[tuple[str, Locator, str]]:
    def view(name: str) -> Locator:
        return page.get_by_role("tab", name=name)

    yield "To Visual and non-visual", link(page, "Visual and"), ".sides, .empty"
    if view("Weights").count():
        yield "The topics' weights", view("Weights"), "table"
        yield "Words of an item", view("Words of an item"), ".sided, .empty"
    if page.locator(".sided").count():
        yield "Another item's words", page.locator(".grid > [role=button]").nth(turn + 1), ".sided"
        yield "Choose a word", page.locator(".sided .side:not(.chosen)").first, ".sided"
    yield "To Find", link(page, "Find"), ".card .badge.clickable"
    yield "Find by a label", page.locator(".card .badge.clickable").nth(turn), ".grid, .empty"
    with answered(page):
        page.get_by_role("textbox").clear()
        page.keyboard.press("Enter")
    yield "Examples to choose from", view("More like this"), ".grid"
    yield "More like this", page.locator(".grid > [role=button]").nth(turn), ".example"
    yield "To Predict", link(page, "Predict"), ".empty"
    yield "To Team", link(page, "Team"), ".empty, .dispute, [data-testid=stForm]"
    yield "Agreement", view("Agreement"), ".empty, table"
    yield "To Experiments", link(page, "Experiments"), ".grid > .card"
    yield "To Export", link(page, "Export"), ".st-key-export-predictions"


def timed_click(page: Page, target: Locator | list[float], selector: str) -> float:
    """Seconds until something new matches the selector."""
    page.evaluate(_TIMER, selector)
    page.mouse.click(*target) if isinstance(target, list) else target.click()
    return page.evaluate("window.answered") / 1000


def measure(page: Page, rounds: int = ROUNDS) -> dict[str, list[float]]:
    """Seconds for each step, in each round."""
    seconds = defaultdict(list)
    for turn in range(rounds):
        for name, target, selector in _steps(page, turn):
            if name.startswith("To ") and page.get_by_role("tab").count():
                tab(page, page.get_by_role("tab").first.inner_text())  # A page remembers its tab.
            seconds[name].append(timed_click(page, target, selector))
            settle(page)
            page.wait_for_timeout(150)
    return seconds


def warmed(collection: Path) -> Run:
    """The newest run, with all that the spare worker makes after a training."""
    run = Run(runs_in(Collection(collection))[0])
    warm(run)
    return run


def main(workspace: str, *collections: str) -> None:
    for collection in collections:
        warmed(Path(workspace, collection))
        with serving(workspace) as url, chromium() as browser:
            page = open_tab(browser)
            sign_in(page, url, "Benchmark")
            page.goto(f"{url}?{urlencode({'collection': collection})}")
            settle(page)
            page.wait_for_timeout(2500)  # The workers are still starting.
            print(f"\n| {collection} | First, s | Median of the rest, s |\n|---|---|---|")
            for name, (first, *rest) in measure(page).items():
                print(f"| {name} | {first:.2f} | {statistics.median(rest):.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
