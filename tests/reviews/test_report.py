import shutil

import pytest
from typer.testing import CliRunner

from semilatent.cli.commands import app
from semilatent.errors import SemilatentError
from semilatent.storage.run import Settings
from semilatent.workflows.importing import import_source
from semilatent.workflows.reporting import report_bytes, write_report
from semilatent.workflows.reviewing import Reviewer
from semilatent.workflows.training import train
from semilatent_samples import SAMPLES
from tests.dashboard.driving import CHROMIUM, chromium, open_tab
from tests.storage.helpers import sound_folders, write_image

MARKUP = '<i id="mine">"{{ 1 + 1 }}"</i>'


@pytest.fixture(scope="module")
def media_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    source = sound_folders(folder / "source", per_class=6)
    for number in range(6):
        write_image(source / "tiles" / f"{number}.png", number)
    (source / "films").mkdir()
    for name in ("001.mp4", "002.mp4"):
        shutil.copy(SAMPLES["social-events"] / "clips" / name, source / "films")
    import_source(source, folder / "made", ["mfcc", "colour"])
    return train(folder / "made", Settings(n_topics=6))


def test_reviews_show_and_users_text_stays_text(run, tmp_path):
    ann = Reviewer(run.collection, MARKUP)
    ann.review_topic(run, "d1", name=MARKUP, note=MARKUP, verdict="mixed")
    ann.review_topic(run, "d2", name="gone", hidden=True)
    ann.rename_attribute("sky", "heaven")
    later = train(run.collection, run.summary.settings)
    assert (
        CliRunner().invoke(app, ["report", str(later.path), str(tmp_path / "r.html")]).exit_code
        == 0
    )
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert page.count("&lt;i id=&#34;mine&#34;&gt;&#34;{{ 1 + 1 }}") == 3
    assert "<i " not in page and "<b>dog" not in page and "gone" not in page
    for words in (
        "Mixed",
        "Carried over from run-001",
        "heaven",
        f"{later.metrics['accuracy']:.1%}",
    ):
        assert words in page
    with pytest.raises(SemilatentError, match=r"end in \.html"):
        write_report(run, tmp_path / "r.pdf")


def test_a_hidden_topic_is_no_reason_for_a_surprise(run):
    reasons = (one for row in run.items.nlargest(5, "surprise").index for one in run.reasons(row))
    topic, ann = (
        next(one for one, _ in reasons if one.kind == "discovered"),
        Reviewer(run.collection, "Ann"),
    )
    ann.review_topic(run, topic.id, name="lanterns")
    assert b"more of lanterns" in report_bytes(run)
    ann.review_topic(run, topic.id, hidden=True)
    assert b"lanterns" not in report_bytes(run)


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on the PATH")
def test_it_shows_and_plays_with_no_request(media_run, tmp_path):
    address, requests, faults = write_report(media_run, tmp_path / "r.html").as_uri(), [], []
    with chromium() as browser:
        page = open_tab(browser, offline=True)
        page.on("request", lambda sent: requests.append(sent.url))
        page.on("console", lambda line: faults.append(line.text))  # Also what the policy blocks
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(address)
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) > 10 and all(widths)
        for place in (".sheet", ".tile"):
            page.locator(f"{place} .play[data-film='']").first.click()
            page.wait_for_selector(f"{place} [aria-pressed=true]")
            page.wait_for_selector("[aria-pressed=true]", state="detached")
            assert page.evaluate("[player.ended, player.duration > 0.4]") == [True, True]
        page.locator(".play[data-film^=data]").first.click()
        page.wait_for_function("() => document.querySelector('.tile video')?.currentTime > 0.2")
        assert page.locator(".tile video").evaluate("video => video.videoWidth") > 100
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert faults == []


def test_media_is_bounded_and_may_be_gone(media_run):
    bare, small = (report_bytes(media_run, media_bytes=budget) for budget in (0, 20_000))
    assert b"base64" not in bare and b"base64" in small and b"keep the file small" in small
    assert len(small) < len(bare) + 25_000 < len(report_bytes(media_run))
    shutil.rmtree(media_run.collection.path.parent / "source")
    shutil.rmtree(media_run.collection.cache)
    assert b"could not be read" in report_bytes(media_run)
