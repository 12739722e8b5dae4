"""Visit every page, tab and dialog in light and dark at three sizes, and check each.

    python -m benchmarks.walk PICTURES [PATTERN]

It walks collections of video, images, sound and histograms, one without labels, one without a run,
an empty workspace and a read-only server. PATTERN is a regular expression that chooses among the
pages, whose names are like `emoji/review`. PICTURES is a folder for the screenshots.

A view must show no error, must not scroll sideways, and must have no text that is cut off,
overlaps, or has less contrast than WCAG's level AA. Tab must reach every control, which must show
the focus and have a name. The faults are printed, and any makes the exit status 1.
"""

import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, Page

from benchmarks.walk_views import views
from benchmarks.walk_workspace import UPLOADS, workspace
from tests.dashboard.driving import chromium, open_tab, serving, sign_in

SIZES = [(1366, 768), (1920, 1080), (1024, 768)]
CHECKS = Path(__file__).with_name("walk_checks.js")
_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
_STILL = "*, ::before, ::after { transition: none !important; animation: none !important; }"


def checked_tab(browser: Browser) -> Page:
    page = open_tab(browser, reduced_motion="reduce")
    page.set_default_timeout(120_000)
    page.add_init_script(path=CHECKS)
    return page


def keyboard_faults(page: Page) -> list[str]:
    page.evaluate("walk.startTabbing()")
    page.keyboard.press("Tab")
    while page.evaluate("walk.tabbed()"):
        page.keyboard.press("Tab")
    session = page.context.new_cdp_session(page)
    nodes = session.send("Accessibility.getFullAXTree")["nodes"]
    session.detach()
    return page.evaluate("walk.keyboard()") + [
        f"No name: {node['role']['value']}"
        for node in nodes
        if any(one["name"] == "focusable" for one in node.get("properties", []))
        and node["role"]["value"] not in ("RootWebArea", "generic", "dialog", "main")
        and not node["name"]["value"].strip()
    ]


def _check(page: Page, pictures: Path) -> Iterator[tuple[str, str]]:
    """Each fault of the view that is open, with the scheme or size at which it shows."""
    page.add_style_tag(content=_STILL)
    page.mouse.move(0, 0)
    page.locator("video").evaluate_all("all => all.forEach(one => one.pause())")
    schemes = ["light", "dark"][:: -1 if page.evaluate("walk.isDark()") else 1]
    for scheme in schemes:
        page.emulate_media(color_scheme=scheme)
        page.wait_for_function("dark => walk.isDark() === dark", arg=scheme == "dark")
        for width, height in SIZES:
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate(_FRAMES)
            page.wait_for_function("!walk.isBusy()", polling=100)
            page.screenshot(path=pictures / f"{scheme}-{width}.jpg", caret="initial")
            yield from ((str(width), one) for one in page.evaluate("walk.layout()"))
        yield from ((scheme, one) for one in page.evaluate("walk.contrast()"))
    errors = page.locator("[data-testid=stAlertContentError], [data-testid=stException]")
    yield from (("", f"An error: {words}") for words in errors.all_inner_texts())
    page.set_viewport_size({"width": SIZES[0][0], "height": SIZES[0][1]})
    yield from (("", one) for one in keyboard_faults(page))


def _places(empty: str) -> Iterator[tuple[str, str, str | None]]:
    """Each place's name, its server and its collection."""
    with serving(workspace()) as url:
        yield from ((name, url, name) for name in UPLOADS)
    with serving(workspace(), "--read-only") as url:
        yield "read-only", url, "social-events"
    with serving(empty) as url:
        yield "no-collection", url, None


def main(pictures: str, pattern: str = "") -> None:
    found, n_views = defaultdict(list), 0
    with tempfile.TemporaryDirectory() as empty, chromium("--disable-gpu") as browser:
        for place, url, collection in _places(empty):
            page = checked_tab(browser)
            page.on("pageerror", lambda error, at=place: found[f"An error: {error}"].append(at))
            sign_in(page, url, "A reviewer")
            for view in views(page, url, collection, lambda v, at=place: _is(pattern, at, v)):
                n_views += 1
                for when, fault in _check(page, Path(pictures, place, view)):
                    found[fault].append(f"{place}/{view} {when}".strip())
                    if len(found[fault]) == 1:
                        print(f"{fault}, in {found[fault][0]}", flush=True)
            page.close()
    print(f"{n_views} views, each in 2 schemes at {len(SIZES)} sizes: {len(found)} faults")
    sys.exit(bool(found))


def _is(pattern: str, place: str, view: str) -> bool:
    return bool(re.search(pattern, f"{place}/{view}"))


if __name__ == "__main__":
    main(*sys.argv[1:])
