"""How long the annotators' loop makes people wait, measured in Chromium.

    python -m benchmarks.loop COLLECTION...

Each COLLECTION is a folder, whose newest run is used. The decisions go into a copy. A time runs
from the press of the mouse until the frame after the answer is in the page. Pictures load later.
"""

import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Locator, Page

from benchmarks.pages import timed_click, warmed
from tests.dashboard.driving import chromium, go, link, open_tab, press, serving, settle, sign, tab

DECISIONS, RETRAININGS = 8, 3
_MOST_RETRAINED = 10_000  # Items
_READING = 400  # Milliseconds between decisions
_QUEUES = ("Wrong classes", "Wrong or missing attributes", "Label next")


def _clicks(page: Page, target: Locator, answer: str, most: int = DECISIONS) -> list[float]:
    seconds: list[float] = []
    page.wait_for_timeout(_READING)
    while len(seconds) < most and target.count():
        seconds.append(timed_click(page, target.first, answer))
        page.wait_for_timeout(_READING)
    return seconds


def measure(page: Page, n_retrainings: int) -> Iterator[tuple[str, list[float]]]:
    """Each step's name and seconds. The page is the review of topics."""
    verdict = page.get_by_role("button", name="Mixed")
    yield "A verdict, to the next topic", _clicks(page, verdict, ".heading")
    go(page, "Promote")
    page.get_by_label("The attribute's name").fill("A promoted topic")
    page.get_by_role("button", name="Make it an attribute").click()
    page.locator(".asking").wait_for()
    rounds = []
    for _ in range(5):
        for key in "yynnyn":
            press(page, key)
        rounds += _clicks(page, page.get_by_role("button", name="Next round"), ".asking", 1)
    yield "The next round of a promotion", rounds
    go(page, "Correct")
    for name in _QUEUES:
        tab(page, name)
        accept = page.get_by_role("button", name="Accept")
        yield f"{name}, to the next entry", _clicks(page, accept, ".question, .empty")
    retrainings, galleries = [], []
    for _ in range(n_retrainings):
        go(page, "Correct")
        retrainings += _clicks(page, page.locator(".st-key-retrain button"), ".changes", 1)
        settle(page)
        galleries += _clicks(page, link(page, "Topics"), ".topic", 1)
    yield "Retrain, to what changed", retrainings
    yield "Then to the new run's topics", galleries


def main(*collections: str) -> None:
    for collection in map(Path, collections):
        is_small = len(warmed(collection).items) <= _MOST_RETRAINED
        with tempfile.TemporaryDirectory() as workspace:
            shutil.copytree(collection, Path(workspace, collection.name))
            with serving(workspace) as url, chromium() as browser:
                page = open_tab(browser)
                sign(page, f"{url}review", "Benchmark")
                page.wait_for_timeout(4000)  # The workers are still starting.
                print(f"\n| {collection.name} | Times | First, s | Median, s | Longest, s |")
                print("|---|---|---|---|---|")
                for name, seconds in measure(page, RETRAININGS * is_small):
                    if seconds:
                        figures = seconds[0], statistics.median(seconds), max(seconds)
                        cells = " | ".join(f"{figure:.2f}" for figure in figures)
                        print(f"| {name} | {len(seconds)} | {cells} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
