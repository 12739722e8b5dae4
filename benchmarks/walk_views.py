"""Every view of the dashboard, and the clicks that lead to it. None changes a collection."""

from collections.abc import Callable, Iterator
from urllib.parse import urlencode

from playwright.sync_api import Locator, Page

from benchmarks.walk_workspace import UPLOADS
from semilatent_dashboard.app import PAGES
from semilatent_samples import SAMPLES
from tests.dashboard.driving import answered, go, settle, tab


def views(
    page: Page, url: str, collection: str | None, is_wanted: Callable[[str], bool]
) -> Iterator[str]:
    """Yields each view's name while it is open. `is_wanted` chooses among the pages' paths."""
    wanted = [one for one in PAGES if is_wanted(one.path)]
    if wanted:
        page.goto(f"{url}export?{urlencode({'collection': collection or ''})}")
        settle(page)
    for one in wanted:
        go(page, one.title)
        for name in page.get_by_role("tab").all_inner_texts() or ["Page"]:
            if name != "Page":
                tab(page, name)
            yield f"{one.path}/{name}"
            further = _FURTHER.get((one.path, name), lambda *_: [])
            yield from (f"{one.path}/{name}, {step}" for step in further(page, collection))


def _button(page: Page, name: str) -> Locator:
    return page.get_by_test_id("stMain").get_by_role("button", name=name)


def _click(page: Page, target: Locator, name: str) -> Iterator[str]:
    """A view that a click leads to, if this collection has the target."""
    if target.count():
        with answered(page):
            target.first.click()
        yield name


def _dialog(page: Page, target: Locator, name: str = "dialog") -> Iterator[str]:
    """The same for a dialog or a popover, which is closed again."""
    if target.count():
        target.first.click()
        page.get_by_role("dialog").locator(
            ".root > :visible, input:visible, button"
        ).last.wait_for()
        settle(page)
        yield name
        page.keyboard.press("Escape")
        page.get_by_role("dialog").wait_for(state="hidden")
        settle(page)


def _enter(page: Page, label: str, words: object, name: str) -> Iterator[str]:
    if (field := page.get_by_role("textbox", name=label)).count():
        field.fill(str(words))
        with answered(page):
            page.keyboard.press("Enter")
        yield name


def _items(page: Page, collection: str | None) -> Iterator[str]:
    yield from _dialog(page, page.locator(".grid > :has(.item-name)"))


def _import(page: Page, collection: str | None) -> Iterator[str]:
    if collection in SAMPLES or collection is None:
        source = SAMPLES[collection or "emoji"]
        yield from _enter(page, "Folder, table or zip", source, "preview")
        yield from _click(page, page.get_by_role("radio", name="Upload files"), "upload")


def _train(page: Page, collection: str | None) -> Iterator[str]:
    for name in ("By worth", "Saved subsets"):
        yield from _dialog(page, _button(page, name), name)


def _topics(page: Page, collection: str | None) -> Iterator[str]:
    yield from _click(page, page.locator("[role=radio][aria-checked=false]").last, "another kind")
    yield from _click(page, page.locator(".topic .name"), "one topic")


def _surprises(page: Page, collection: str | None) -> Iterator[str]:
    yield from _dialog(page, page.locator(".surprise .item-name"))


def _review(page: Page, collection: str | None) -> Iterator[str]:
    yield from _click(page, _button(page, "Intruder check"), "intruder")
    yield from _dialog(page, page.locator(".st-key-signature button"), "name")


def _promote(page: Page, collection: str | None) -> Iterator[str]:
    if (attribute := page.locator("option", has_text="(attribute)")).count():
        with answered(page):
            page.get_by_label("Another topic…").select_option(
                attribute.first.get_attribute("value")
            )
        yield "asking"


def _new_classes(page: Page, collection: str | None) -> Iterator[str]:
    yield from _click(page, page.locator(".match").get_by_role("button", name="Example"), "matches")
    yield from _dialog(page, _button(page, "Upload examples"), "upload")


def _find(page: Page, collection: str | None) -> Iterator[str]:
    yield from _click(page, page.locator(".card .badge.clickable"), "found")


def _find_words(page: Page, collection: str | None) -> Iterator[str]:
    yield from _enter(page, "Words", "red heart", "found")


def _find_alike(page: Page, collection: str | None) -> Iterator[str]:
    yield from _click(page, page.locator(".grid > :has(.item-name)"), "found")


def _predict(page: Page, collection: str | None) -> Iterator[str]:
    if (file := UPLOADS.get(collection or "")) and page.locator("input[type=file]").count():
        page.locator("input[type=file]").set_input_files(file)
        page.get_by_text("Nearest items", exact=True).wait_for()
        settle(page)
        yield "answer"


def _experiments(page: Page, collection: str | None) -> Iterator[str]:
    yield from _click(page, page.locator(".card", has_text="Rediscovery"), "one")


def _tour(page: Page, collection: str | None) -> Iterator[str]:
    if collection == "social-events":
        go(page, "Collections")
        yield from _click(page, _button(page, "Take the tour"), "then the tour")


_FURTHER = {
    ("collections", "Items"): _items,
    ("collections", "Import"): _import,
    ("collections", "Page"): _import,
    ("training", "Train"): _train,
    ("topics", "Page"): _topics,
    ("surprises", "Unusual items"): _surprises,
    ("review", "One at a time"): _review,
    ("promote", "Page"): _promote,
    ("new-classes", "Page"): _new_classes,
    ("find", "By attributes and topics"): _find,
    ("find", "By words"): _find_words,
    ("find", "More like this"): _find_alike,
    ("predict", "Page"): _predict,
    ("experiments", "Page"): _experiments,
    ("export", "Page"): _tour,
}
