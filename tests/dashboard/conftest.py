import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.dashboard.driving import CHROMIUM, SCREEN, chromium, open_tab, serving, without_charts

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not on the PATH")
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="session")
def first_start(tmp_path_factory):
    """A new home folder, and the address of the one app that serves its samples to all tests."""
    if CHROMIUM is None:
        pytest.skip("Chromium is not on the PATH")
    folder = tmp_path_factory.mktemp("home")
    with serving(None, XDG_DATA_HOME=str(folder), HOME=str(folder)) as address:
        yield folder, address


@pytest.fixture(scope="module")
def home(browser, first_start):
    """The app answers at once and shows progress. Later the same page shows the trained sample."""
    folder, address = first_start
    if not (folder / "ready").exists():
        page = without_charts(open_tab(browser))
        page.goto(f"{address}topics")
        expect(page.locator(".job").first).to_contain_text("Preparing the sample social-events")
        expect(page).to_have_url(re.compile("run=run-002"), timeout=600_000)
        page.locator(".job").first.wait_for(state="detached", timeout=600_000)
        expect(page.locator(".topic").first).to_be_visible()
        page.close()
        (folder / "ready").touch()
    return folder


@pytest.fixture(scope="module")
def workspace(home):
    """The samples. Tests may add collections, and must leave the samples as they are."""
    return next(home.glob("**/samples"))


@pytest.fixture(scope="module")
def url(home, first_start):
    return first_start[1]


@pytest.fixture(scope="module")
def copy_videos(workspace):
    """Copies the video sample to a new folder, less the files that are just being written."""
    unfinished = shutil.ignore_patterns(".*", "*.lock", "*-wal", "*-shm")
    return lambda to: shutil.copytree(workspace / "social-events", to, ignore=unfinished)


@pytest.fixture(scope="module")
def profile(browser):
    """Its tabs share a cache, and so load the app's scripts once."""
    context = browser.new_context(viewport=SCREEN, reduced_motion="reduce")
    yield context
    context.close()


@pytest.fixture
def page(profile, request):
    """A tab in which a script error, a fault or a request to another host fails the test."""
    profile.clear_cookies()
    tab, faults = profile.new_page(), []
    tab.emulate_media(color_scheme=getattr(request, "param", "light"))
    tab.set_default_timeout(60_000)
    own = ("http://127.0.0.1:", "blob:", "data:")
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
    tab.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    yield tab
    faults += tab.get_by_text("ran into a fault").all_inner_texts()
    faults += tab.get_by_test_id("stException").all_inner_texts()
    tab.close()
    assert faults == []


@pytest.fixture
def no_charts(page):
    """For tests that look at none."""
    without_charts(page)
