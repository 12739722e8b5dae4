import pytest
from playwright.sync_api import expect

from tests.dashboard.driving import CHROMIUM, chromium, open_tab, serving


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not on the PATH")
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def home(browser, tmp_path_factory):
    """A home folder after the first start, which happens once. Copy a sample to change it.

    The app answers at once and shows progress. Later the same page shows the trained sample.
    """
    folder = tmp_path_factory.getbasetemp() / "samples-home"
    if not (folder / "ready").exists():
        folder.mkdir(exist_ok=True)
        with serving(None, XDG_DATA_HOME=str(folder), HOME=str(folder)) as address:
            page = open_tab(browser)
            page.goto(f"{address}topics")
            first = page.locator(".job").first
            expect(first).to_contain_text("Preparing the sample social-events", timeout=30_000)
            expect(page.locator(".job")).to_have_count(0, timeout=600_000)
            expect(page.locator(".topic").first).to_be_visible(timeout=30_000)
            assert "run=run-002" in page.url
            page.close()
        (folder / "ready").touch()
    return folder


@pytest.fixture
def page(browser, request):
    """A tab in which a script error, a fault or a request to another host fails the test."""
    tab, faults = open_tab(browser, getattr(request, "param", "light")), []
    tab.set_default_timeout(20_000)
    own = ("http://127.0.0.1:", "blob:", "data:")
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
    tab.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    yield tab
    faults += tab.get_by_text("ran into a fault").all_inner_texts()
    faults += tab.get_by_test_id("stException").all_inner_texts()
    tab.close()
    assert faults == []
