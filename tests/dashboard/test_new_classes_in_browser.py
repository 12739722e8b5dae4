"""Making a class on a copy of the synthetic videos."""

from playwright.sync_api import expect

from semilatent import Collection, Reviewer
from semilatent_samples import SAMPLES
from tests.dashboard.driving import press, sign


def test_a_class_is_described_shown_accepted_and_undone(
    page, url, workspace, copy_videos, no_charts
):
    copy = copy_videos(workspace / "new")
    collection, name = Collection(copy), "*Night* <b>out</b>"
    labels, tiles = collection.labels(), page.locator(".match")
    night = labels.attributes[:, labels.attribute_names.index("night")]

    def shown():
        return tiles.locator(".tile .label").all_inner_texts()

    sign(page, f"{url}new-classes?collection=new", "Ann")
    toggle = page.locator(".describing .badge", has_text="night")
    for meaning, words, value in (("Yes", "night", 1), ("No", "not night", 0)):
        toggle.click()
        expect(toggle).to_have_attribute("title", meaning)
        expect(tiles.first.locator(".badge span").nth(1)).to_have_text(words)
        assert not (night[collection.rows_of(shown()[:4])] == 1 - value).any()

    toggle.click()
    expect(page.get_by_text("What should the class be like?")).to_be_visible()
    page.get_by_role("button", name="Upload examples").click()
    page.locator("input[type=file]").set_input_files(SAMPLES["social-events"] / "clips/002.mp4")
    expect(page.locator(".shown .badge")).to_contain_text("002.mp4", timeout=120_000)
    page.keyboard.press("Escape")
    assert shown()[0] == "clips/002.mp4"

    tiles.first.get_by_role("button", name="Example").click()
    expect(page.locator(".shown .poster")).to_have_count(1)
    refused = shown()[0]
    tiles.first.get_by_title("Not of this class").click()
    expect(tiles.filter(has_text=refused)).to_have_count(0)
    wanted = {"clips/002.mp4", *shown()}
    press(page, "a")
    expect(page.locator(".notice")).to_contain_text("name cannot be blank")

    page.get_by_label("The class's name").fill(name)
    tiles.first.locator(".poster").click()
    expect(page.get_by_role("dialog").locator(".player")).to_be_visible()
    accept = page.locator("[data-key=a]")
    accept.evaluate("one => one.addEventListener('click', () => window.isPressed = true)")
    page.keyboard.press("a")
    assert not page.evaluate("window.isPressed")  # Keys do not reach what a dialog covers.
    page.keyboard.press("Escape")
    accept.click()
    expect(page.locator(".notice")).to_contain_text(name)
    assert set(collection.items["id"][collection.labels().classes == name]) == wanted
    assert Reviewer(collection, "Ann").history(1)["suggested_by"].notna().all()
    press(page, "u")
    assert (collection.labels().classes == labels.classes).all()
