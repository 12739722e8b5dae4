"""Take the README's pictures of the samples: python -m assets.screenshots.make"""

import io
import tempfile
from pathlib import Path

from PIL import Image

from tests.dashboard.driving import chromium, open_tab, serving, settle, sign_in

_SHOTS = {  # Name: colour scheme, address, and what to click there
    "topics": ("light", "topics", None),
    "topic": ("dark", "topics", ".topic .name:text-is('confetti')"),
    "rediscovered": ("light", "similarity?compare=Rediscovered+attributes", None),
    "sides": ("light", "sides?collection=emoji", None),
    "modalities": ("light", "modalities", None),
    "surprises": ("dark", "surprises", None),
    "review": ("light", "review", None),
    "correct": ("dark", "correct", None),
    "new-classes": ("light", "new-classes", ".describing .badge:has-text('night')"),
}


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as home,
        serving(None, XDG_DATA_HOME=home, HOME=home) as url,
        chromium() as browser,
    ):
        for name, (scheme, address, target) in _SHOTS.items():
            page = open_tab(browser, scheme, device_scale_factor=1.25)
            sign_in(page, url, "You")
            page.goto(url + address)
            settle(page)
            page.locator(".job").first.wait_for(state="detached", timeout=600_000)
            if "collection=" in address:  # It may not have existed when the page opened.
                page.goto(url + address)
                settle(page)
            if target:
                page.locator(target).click()
            page.mouse.move(1430, 890)
            page.wait_for_timeout(5000)  # Words are cut from the clips when first asked for.
            picture = Image.open(io.BytesIO(page.screenshot()))
            picture.save(Path(__file__).with_name(f"{name}.webp"), quality=82, method=6)
            page.close()


if __name__ == "__main__":
    main()
