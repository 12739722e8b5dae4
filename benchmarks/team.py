"""Ten browsers review while a training runs.

    python -m benchmarks.team COLLECTION [CLICKS] [READING]

COLLECTION is a folder with a run. The decisions go into a copy. Each browser has its own cookies
and reviewer, and makes CLICKS decisions. Before each it waits for READING seconds, give or take
half. A time runs from the click until the frame after the answer is in the page. A training is
running throughout. The browsers share the server's processors, which a real team's do not.
"""

import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import psutil
from playwright.sync_api import Browser, Page

from semilatent import Collection
from semilatent.storage.run import runs_in
from semilatent.workflows.jobs import Jobs
from tests.dashboard.driving import chromium, open_tab, serving

N_BROWSERS = 10
_TOPICS = 400  # For a long training
_PLAIN = ("--disable-gpu",)  # Where there is none, imitating one takes the processors.
_PLACES = [
    ("review", {}),
    ("correct", {"queue": "Wrong classes"}),
    ("correct", {"queue": "Wrong or missing attributes"}),
]
_REVIEWER = """waits => {
    const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    const desk = () => [...document.querySelectorAll("[data-testid=stMain] div")]
        .map((host) => host.shadowRoot).find((root) => root?.querySelector("[data-turn]"));
    const turn = (root) => root.querySelector("[data-turn]").dataset.turn;
    const answer = (root, before) => new Promise((resolve) => {
        const watcher = new MutationObserver(() => {
            if (turn(root) === before) return;
            watcher.disconnect();
            requestAnimationFrame(() => setTimeout(resolve));
        });
        watcher.observe(root, {childList: true, subtree: true});
    });
    window.reviewed = (async () => {
        const seconds = [];
        for (const [number, wait] of waits.entries()) {
            await sleep(wait);
            const root = desk(), keys = [..."ak12".slice(number % 2), "u"];
            const buttons = keys.map((key) => root.querySelector(`[data-key="${key}"]`));
            const button = buttons.find((one) => one && !one.textContent.includes("Previous"));
            if (!button) continue;
            const start = performance.now(), answered = answer(root, turn(root));
            button.click();
            await Promise.race([answered, sleep(30)]);
            seconds.push((performance.now() - start) / 1000);
        }
        window.isOver = true;
        return seconds;
    })();
}"""


@dataclass
class Outcome:
    seconds: dict[str, list[float]] = field(default_factory=dict)  # Each reviewer's clicks
    saved: Counter[str] = field(default_factory=Counter)  # Each reviewer's decisions in the log
    errors: list[str] = field(default_factory=list)
    n_trained: int = 0
    busy: float = 0  # The server's processor seconds, without its workers'

    @property
    def n_lost(self) -> int:
        return sum(abs(len(own) - self.saved[who]) for who, own in self.seconds.items())


def _open(browser: Browser, url: str, number: int, run: str, errors: list[str]) -> Page:
    page, (path, query) = open_tab(browser), _PLACES[number % len(_PLACES)]
    name = {"name": "semilatent-reviewer", "value": f"Reviewer{number}", "url": url}
    page.context.add_cookies([name])
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("response", lambda got: got.status >= 500 and errors.append(got.url))
    page.goto(f"{url}{path}?{urlencode(query | {'run': run})}", timeout=120_000)
    page.locator("[data-turn]").wait_for(state="attached", timeout=120_000)
    return page


def _server_seconds(workspace: Path) -> float:
    server = next(one for one in psutil.Process().children() if str(workspace) in one.cmdline())
    return sum(server.cpu_times()[:2])


def _train(jobs: Jobs, name: str) -> None:
    jobs.submit("train", f"Training {name}", name, seed=len(jobs.all()), n_topics=_TOPICS)


def _train_until_over(jobs: Jobs, name: str, page: Page) -> None:
    while not page.evaluate("window.isOver"):
        if not jobs.active():
            _train(jobs, name)
        page.wait_for_timeout(500)


def review_together(
    browser: Browser, folder: Path, n_clicks: int, reading: float, n_browsers: int = N_BROWSERS
) -> Outcome:
    """The collection's parent is served, and the collection is changed."""
    collection, jobs, outcome = Collection(folder), Jobs(folder.parent), Outcome()
    runs, rng = runs_in(collection), np.random.default_rng(0)
    with serving(folder.parent) as url:
        pages = [_open(browser, url, n, runs[0].name, outcome.errors) for n in range(n_browsers)]
        _train(jobs, folder.name)
        before = _server_seconds(folder.parent)
        for page in pages:
            page.evaluate(_REVIEWER, (reading * rng.uniform(0.5, 1.5, n_clicks)).tolist())
        for page in pages:
            _train_until_over(jobs, folder.name, page)
        outcome.busy = _server_seconds(folder.parent) - before
        for number, page in enumerate(pages):
            outcome.seconds[f"Reviewer{number}"] = page.evaluate("window.reviewed")
            outcome.errors += page.get_by_test_id("stAlertContentError").all_inner_texts()
            page.close()
        outcome.errors += [job.reason for job in jobs.all() if job.state == "failed"]
    with collection.ledger() as ledger:
        outcome.saved.update(batch.who for batch, _ in ledger.batches)
    outcome.n_trained = len(runs_in(collection)) - len(runs)
    return outcome


def main(collection: str, n_clicks: str = "12", reading: str = "4") -> None:
    with tempfile.TemporaryDirectory() as workspace, chromium(*_PLAIN) as browser:
        copy = shutil.copytree(collection, Path(workspace, Path(collection).name))
        outcome = review_together(browser, copy, int(n_clicks), float(reading))
    times = np.concatenate(list(outcome.seconds.values()))
    print("| Clicks | Median, s | 95th percentile, s | Within 1 s | Lost | Errors | Runs trained |")
    print("|---|---|---|---|---|---|---|")
    middle, late = np.percentile(times, [50, 95])
    counts = f"{outcome.n_lost} | {len(outcome.errors)} | {outcome.n_trained}"
    print(f"| {len(times)} | {middle:.2f} | {late:.2f} | {np.mean(times <= 1):.1%} | {counts} |")
    print(f"The server took {outcome.busy / len(times):.3f} processor seconds a click.")
    print(*outcome.errors, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
