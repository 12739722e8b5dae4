"""The dashboard's player in Chromium, on the files that the server would send it."""

import base64
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import semilatent_dashboard
from semilatent.media.excerpts import pictures_at
from semilatent.workflows.previews import viewable
from semilatent_dashboard.components.items import player
from tests.dashboard.conftest import browser  # noqa: F401 (a fixture)
from tests.media.twins import square_in

WEB = Path(semilatent_dashboard.__file__).parent / "components" / "web"
MOMENT = 2.032  # The square is then 0.008 of the width further on in each frame.

_SHOW = """async ([block, data]) => {
  const file = await (await fetch("data:;base64," + data)).blob();
  const player = BLOCKS.player({ ...block, src: URL.createObjectURL(file), poster: "" });
  document.body.replaceChildren(player);
  const media = player.querySelector("video, img");
  await new Promise((done, fail) => {
    // Not requestVideoFrameCallback: Chromium can paint a paused video's frame without calling it.
    media.addEventListener(block.kind === "image" ? "load" : "seeked", done);
    setTimeout(() => fail(new Error(`${block.name} never reached its moment`)), 60000);
    media.addEventListener("error", () => fail(new Error(block.name)));
  });
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
}"""


def test_a_mark_lands_on_what_it_marks(imported, browser):  # noqa: F811
    collection, ids = imported
    page = browser.new_page(viewport={"width": 420, "height": 500})
    core = (WEB / "core.js").read_text().replace("export default function", "function main")
    page.add_script_tag(content=core + (WEB / "player.js").read_text())
    page.add_style_tag(path=WEB / "blocks.css")
    errors = {}
    for item in [*ids["video"], "image/turned-5.jpg", "image/turned-6.webp"]:
        is_image = item.startswith("image")
        (described,) = pictures_at(collection.media_path(item), [MOMENT], 160)
        mark = [*square_in(described), 0.01, 0 if is_image else MOMENT]
        trace = {"name": "", "marks": [mark], "times": [], "weights": []}
        block = player(collection, item, [trace | {"shape": "circle", "colour": "lime"}], MOMENT)
        content = base64.b64encode(viewable(collection, item).read_bytes()).decode()
        page.evaluate(_SHOW, [block, content])
        for _ in range(100):  # On a busy machine the sought frame is painted late.
            shot = np.array(Image.open(io.BytesIO(page.locator(".stage").screenshot())))
            errors[item] = np.abs(square_in(shot) - square_in(shot[..., [1, 0, 2]])).max().round(3)
            if errors[item] <= 0.012:
                break
            page.wait_for_timeout(150)
    page.close()
    assert errors == pytest.approx(dict.fromkeys(errors, 0), abs=0.012)
