"""Small synthetic collections for the experiments."""

import numpy as np
import pandas as pd

from semilatent import Collection, import_source
from semilatent.experiments.planted import plant

PLANTED = plant(n_items=144, n_classes=6, n_attributes=12, n_words=60, length=200, strength=3)
IS_TEST = np.arange(144) >= 96


def imported(folder, name="planted", counts=PLANTED.counts, drop=(), **columns):
    table = pd.DataFrame(PLANTED.attributes.astype(int)).add_prefix("tag ")
    table["id"], table["class"] = np.arange(144), [f"kind {one}" for one in PLANTED.classes]
    table["split"] = np.where(IS_TEST, "test", "train")
    source = folder / f".{name}-source"
    source.mkdir(exist_ok=True)
    table.assign(**columns).drop(columns=list(drop)).to_csv(source / "items.csv", index=False)
    np.savez(source / "counts.npz", **counts)
    import_source(source, folder / name)
    return Collection(folder / name)


def captions():
    """A word for each attribute that an item has, and one for its class."""
    words = [
        "apple",
        "river",
        "stone",
        "cloud",
        "tiger",
        "piano",
        "glass",
        "wheel",
        "bread",
        "horse",
        "chair",
        "flame",
    ]
    kinds = ["forest", "harbour", "desert", "castle", "market", "garden"]
    return [
        " ".join([kinds[kind], *np.compress(own, words)])
        for kind, own in zip(PLANTED.classes, PLANTED.attributes, strict=True)
    ]
