"""The annotators' loop on the video sample. Planted truth stands in for the reviewers' eyes."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from semilatent.storage.collection import Collection
from semilatent.storage.run import Run
from semilatent.workflows.correcting import evidence, queue
from semilatent.workflows.reviewing import decisions, topic_reviews
from semilatent.workflows.topic_queue import intruder_check, topic_queue
from semilatent.workflows.word_places import peak, traces
from tests.dashboard.driving import (
    go,
    open_tab,
    press,
    serving,
    sign,
    tab,
    wait_until,
    without_charts,
)

TRUTH = json.loads((Path(__file__).parents[2] / "sample_data/truth/social-events.json").read_text())
CLIPS, CONCEPT = TRUTH["clips"], "lanterns"


@pytest.fixture(scope="module")
def run(copy_videos, workspace):
    return Run(copy_videos(workspace / "loop") / "runs/run-002")


def shown_ids(page, selector):
    return page.locator(f"{selector} img").evaluate_all("all => all.map(image => image.alt)")


def has_concept(clip):
    return CONCEPT in CLIPS[clip]["concepts"]


def write(page, key, words):
    page.keyboard.press(key)
    page.keyboard.type(words)
    press(page, "Enter")


def find_and_name(page):
    """The topics before it, and the next two, are called junk."""
    for _ in range(10):
        if sum(map(has_concept, shown_ids(page, ".tile"))) >= 9:
            write(page, "n", CONCEPT)
            press(page, "1")
            for _ in range(2):
                press(page, "3")
            return
        press(page, "3")
    pytest.fail(f"None of the first ten topics shows {CONCEPT}")


def answer_a_round(page):
    """The last item is left unjudged. Keys are pressed without waiting for the server."""
    *asked, _ = shown_ids(page, ".asking .grid")
    for clip in asked:
        page.keyboard.press("y" if has_concept(clip) else "n")
    expect(page.locator(".status")).to_contain_text(asked[-1])
    press(page, "m")
    return {clip: has_concept(clip) for clip in asked}


def skip_to(page, clip):
    for _ in range(5):
        if page.get_by_text(f"{clip} · split").count():
            return
        press(page, "s")
    pytest.fail(f"{clip} is not near the head of the queue")


def test_two_reviewers_close_the_loop_and_it_outlasts_the_server(
    browser, page, copy_videos, tmp_path, no_charts
):
    run = Run(copy_videos(tmp_path / "videos") / "runs/run-002")
    collection, suspects = run.collection, queue(run, "classes", 5).entries
    wrong = next(entry.id for entry in suspects if CLIPS[entry.id]["wrong"])
    assert CONCEPT not in collection.labels().attribute_names
    ann, bob = page, without_charts(open_tab(browser, "dark"))
    with serving(tmp_path) as address:
        sign(ann, f"{address}review", "Ann")
        find_and_name(ann)

        sign(bob, f"{address}promote", "Bob")
        expect(bob.get_by_label("The attribute's name")).to_have_value(CONCEPT)
        press(bob, "o")
        answers = answer_a_round(bob) | answer_a_round(bob) | answer_a_round(bob)
        assert len(answers) == 21
        assert set(answers.values()) == {True, False}

        go(ann, "Correct")
        skip_to(ann, wrong)
        go(bob, "Correct")
        bob.locator(".question").get_by_role("button", name="Keep").click()
        expect(bob.locator(".status")).to_contain_text(wrong)
        ann.locator(".question").get_by_role("button", name=CLIPS[wrong]["class"]).click()
        expect(ann.locator(".notice")).to_contain_text(f"for {wrong} while you were looking")
        expect(ann.locator(".notice")).to_contain_text("Bob said")

        ann.get_by_role("button", name="Retrain with 24 decisions").click()
        expect(ann.get_by_text("What changed from run-002 to run-003")).to_be_visible(
            timeout=90_000
        )
        expect(ann.locator(".changes tr", has_text=CONCEPT)).to_have_count(1)
        bob.close()
        ann.goto("about:blank")

    with serving(tmp_path) as address:
        ann.goto(f"{address}topics")
        card = ann.locator(".topic", has_text=CONCEPT)
        ann.get_by_placeholder("Search by name").fill(CONCEPT)
        ann.keyboard.press("Enter")
        expect(card).to_contain_text("Attribute")
        go(ann, "Review")  # The browser still knows her name.
        tab(ann, "Whole queue")
        carried = ann.locator("tr", has_text="Carried over from run-002")
        expect(carried.filter(has_text="Junk").first).to_be_visible()
        tab(ann, "History")
        for who, words in (
            ("Ann", f"{wrong} is {CLIPS[wrong]['class']}"),
            ("Ann", f"is named “{CONCEPT}”"),
            ("Bob", f"became the attribute {CONCEPT}"),
        ):
            expect(ann.locator("tr", has_text=words)).to_contain_text(who)
        ann.goto("about:blank")

    collection = Collection(collection.path)
    made, labels = decisions(collection), collection.labels()
    values = labels.attributes[:, labels.attribute_names.index(CONCEPT)]
    stored = zip(collection.items["id"], values, strict=True)
    assert {clip: value == 1 for clip, value in stored if value >= 0} == answers
    said = made[(made["id"] == wrong) & (made["field"] == "class")]
    assert said[["who", "suggested_by"]].to_numpy().tolist() == [["Bob", None], ["Ann", "run-002"]]
    later = Run(collection.path / "runs/run-003")
    assert later.summary.started_from == "run-002"
    assert later.items.set_index("id")["class"][wrong] == CLIPS[wrong]["class"]
    learned = next(t for t in later.topics if (t.kind, t.name) == ("attribute", CONCEPT))
    unasked = [clip for clip in later.top_items(learned, 30) if clip not in answers]
    assert sum(map(has_concept, unasked)) >= 0.8 * len(unasked)


def test_reviews_show_on_other_pages_and_are_undone(page, url, run):
    first, second, third = (one.topic for one in topic_queue(run)[:3])
    name = "<b>*Red* wall"
    sign(page, f"{url}review?collection=loop", "Cy")
    page.keyboard.press("n")
    page.keyboard.type(name)
    page.keyboard.press("Tab")
    expect(page.locator(".status")).to_contain_text(name)
    page.keyboard.type("Seen indoors")
    page.get_by_role("button", name="Mixed").click()
    expect(page.locator(".card .heading")).to_have_text(second.name)
    merge = page.get_by_label("Merge into…")
    merge.press("ArrowDown")  # It opens the list, and chooses nothing.
    wait_until(merge, "list => list.matches(':open')")
    merge.select_option(first.id)
    expect(page.locator(".card .heading")).to_have_text(third.name)
    press(page, "h")
    expect(page.locator(".status")).to_contain_text("3 of")
    review = topic_reviews(run.collection, run)[first.id]
    assert (review.name, review.note, review.verdict) == (name, "Seen indoors", "mixed")

    go(page, "Topics")
    page.get_by_text("Hidden · 2").click()
    expect(page.locator(".topic .name")).to_have_count(2)
    expect(page.locator(".topic", has_text=second.name)).to_contain_text(f"Merged into {name}")
    go(page, "Similarity")
    page.get_by_role("combobox", name="Rows").click()
    page.get_by_role("option", name="Discovered topics").click()
    expect(page.locator(".st-key-matrix g.ytick", has_text=name)).to_have_count(1)
    expect(page.locator(".st-key-matrix g.ytick")).to_have_count(len(topic_queue(run)) - 2)

    go(page, "Review")
    press(page, "u")
    expect(page.locator(".card .heading")).to_have_text(third.name)
    tab(page, "History")
    page.locator("tr", has_text="is merged into").get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Undone by Cy")).to_have_count(2)
    assert list(topic_reviews(run.collection, run)) == [first.id]


def test_the_intruder_check_gives_a_rate(page, url, run, no_charts):
    topic = topic_queue(run)[4].topic
    check = intruder_check(run, topic.id)
    sign(page, f"{url}review?collection=loop&topic={topic.id}", "Di")
    press(page, "i")
    assert shown_ids(page, ".asking .grid") == check.ids
    for _ in range(check.ids.index(check.intruder)):
        page.keyboard.press("ArrowRight")
    press(page, "x")
    expect(page.locator(".notice")).to_have_text("You found the intruder.")
    tab(page, "Whole queue")
    line = page.locator("tr", has=page.get_by_text(topic.name, exact=True))
    expect(line).to_contain_text("1 of 1")
    line.click()
    expect(page.locator(".card .heading")).to_have_text(topic.name)


def test_each_queue_seeks_to_its_evidence_and_saves(page, url, run, no_charts):
    sign(page, f"{url}correct?collection=loop", "Ed")
    for view, name in (("Wrong or missing attributes", "attributes"), ("Label next", "unlabelled")):
        entry = queue(run, name).entries[0]
        moment = peak(traces(run, evidence(run, entry), entry.id))
        tab(page, view)
        expect(page.locator(".question")).to_contain_text(entry.why)
        at_rest = f"video => video.paused && Math.abs(video.currentTime - {moment}) < 0.05"
        wait_until(page.locator(".player video"), at_rest)
        press(page, "a")
        saved = decisions(run.collection).iloc[-1][["id", "value", "who", "suggested_by"]]
        assert saved.tolist() == [entry.id, entry.suggested, "Ed", run.name]
        expect(page.get_by_text(f"{queue(run, name).entries[0].id} · split")).to_be_visible()
    press(page, "u")
    expect(page.get_by_text(f"{entry.id} · split")).to_be_visible()
    write(page, "n", "regatta")
    assert run.collection.labels().classes[entry.row] == "regatta"


def test_an_interesting_surprise_does_not_come_back(page, url, run, no_charts):
    sign(page, f"{url}correct?collection=loop", "Flo")
    go(page, "Surprises")
    clip = shown_ids(page, ".surprise")[0]
    page.locator(".surprise").first.get_by_role("button", name="Correct and interesting").click()
    expect(page.locator(".surprise", has_text=clip)).to_have_count(0)
    tab(page, "Correct and interesting")
    expect(page.locator(".surprise")).to_contain_text(clip)


def test_the_ontology_is_edited_and_a_subset_goes_out_and_in(page, url, run, tmp_path, no_charts):
    run.collection.save_subset("Heard", ["music", "bells"])
    sign(page, f"{url}ontology?collection=loop", "Gus")
    write(page, "n", "Music")
    expect(page.locator(".notice")).to_contain_text("already")
    write(page, "n", "kites")
    page.get_by_label("Rename bells").fill("chimes")
    press(page, "Enter")
    for name, control in (("houses", "Retire"), ("singing", "Merge into…")):
        line = page.locator("tr", has=page.get_by_label(f"Rename {name}"))
        if control == "Retire":
            line.get_by_role("button", name=control).click()
        else:
            line.get_by_label(control).select_option("music")
        expect(line).to_have_count(0)
    before, after = set(run.summary.attributes), set(run.collection.labels().attribute_names)
    assert (after - before, before - after) == ({"kites", "chimes"}, {"bells", "houses", "singing"})

    tab(page, "Subsets")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export the list").click()
    download.value.save_as(listed := tmp_path / "Again.txt")
    assert listed.read_text().splitlines() == ["music", "chimes"]
    with page.expect_response("**/upload_file/**"):
        page.locator("input[type=file]").set_input_files(listed)
    expect(page.get_by_role("button", name="Remove Again.txt")).to_be_visible()
    page.get_by_role("button", name="Import the list").click()
    expect(page.get_by_text("Again · 2 attributes")).to_be_visible()
    go(page, "Topics")
    expect(page.locator(".topic .name", has_text="chimes")).to_have_count(1)
