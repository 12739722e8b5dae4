"""Make the emoji sample from the unpacked npm packages that hold its pictures and keywords."""

import argparse
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

SEED = 2013
IMAGES_PER_CLASS = 120  # at most
PALETTE_SIZE = 128
# Swatches, a group whose keywords say only "flag", and a rude gesture.
LEFT_OUT = {"components", "flags", "middle finger"}

# An item has an attribute if it has one of these keywords, or lies in one of these subgroups.
ATTRIBUTES = {
    "face": {"face"},
    "smile": {"smile", "smiling", "grin", "grinning"},
    "heart": {"heart", "hearts"},
    "hand": {"hand", "hands", "finger", "fingers"},
    "plant": {"plant", "flower", "tree", "leaf", "plant-flower", "plant-other"},
    "bird": {"bird", "animal-bird"},
    "fruit": {"fruit", "food-fruit"},
    "vehicle": {"vehicle", "car", "bus", "truck", "train", "boat", "ship", "transport-air"},
    "building": {"building", "place-building"},
    "ball": {"ball"},
    "clothing": {"clothing"},
    "arrow": {"arrow"},
}

Entry = dict[str, Any]


def _read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def _code(hexcode: str) -> str:
    """The packages differ on the selector that asks for a picture, so it is dropped."""
    return hexcode.replace("-FE0F", "")


def _row(entry: Entry, group: str, subgroup: str) -> dict[str, str]:
    keywords = {*entry["tags"], *entry["label"].split(), subgroup}
    attributes = [name for name, signs in ATTRIBUTES.items() if signs & keywords]
    name = re.sub(r"[^a-z0-9]+", "-", entry["label"].lower()).strip("-")
    return {
        "file": f"images/{name}.png",
        "class": group,
        "text": ", ".join(dict.fromkeys([entry["label"], *entry["tags"]])),
        "attributes": "; ".join(attributes) or "none",
        "subgroup": subgroup,
    }


def list_emoji(pictures: Path, keywords: Path) -> pd.DataFrame:
    """A row for each emoji with a picture, less its variants in skin tone, gender and direction."""
    images = {
        _code(entry["unified"]): pictures / "img" / "twitter" / "64" / entry["image"]
        for entry in _read(pictures / "emoji.json")
        if entry["has_img_twitter"]
    }
    messages = _read(keywords / "en" / "messages.json")
    groups = {group["order"]: group["message"] for group in messages["groups"]}
    subgroups = {subgroup["order"]: subgroup["key"] for subgroup in messages["subgroups"]}
    rows = []
    for entry in _read(keywords / "en" / "data.json"):
        code, group = _code(entry["hexcode"]), groups.get(entry.get("group"))
        variant = ("200D" in code and "gender" in entry) or code.endswith("-27A1")
        if group and code in images and not (variant or {group, entry["label"]} & LEFT_OUT):
            rows.append(_row(entry, group, subgroups[entry["subgroup"]]) | {"source": images[code]})
    return pd.DataFrame(rows).drop_duplicates("file")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, help="the folder of emoji-datasource-twitter")
    parser.add_argument("keywords", type=Path, help="the folder of emojibase-data")
    parser.add_argument("folder", type=Path, help="where items.csv and the images go")
    arguments = parser.parse_args()
    table = list_emoji(arguments.pictures, arguments.keywords)
    shuffled = table.sample(frac=1, random_state=np.random.default_rng(SEED))
    table = shuffled.groupby("class").head(IMAGES_PER_CLASS)
    (arguments.folder / "images").mkdir(parents=True, exist_ok=True)
    for source, file in zip(table["source"], table["file"], strict=True):
        with Image.open(source) as image:
            image.convert("RGBA").quantize(PALETTE_SIZE).save(
                arguments.folder / file, optimize=True
            )
    items = table.drop(columns="source")
    items.to_csv(arguments.folder / "items.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
