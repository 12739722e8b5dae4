import pytest

from tests.dashboard.driving import CHROMIUM, chromium, open_tab


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not on the PATH")
    with chromium() as opened:
        yield opened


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
