"""A synthetic collection with planted concepts, wrong labels and gaps."""

import numpy as np
import pandas as pd

from semilatent import Collection, import_source
from semilatent.experiments.planted import plant

PLANTED = plant(n_items=360, n_attributes=4, n_concepts=3, seed=3)
CLASSES = np.array(["cat", "dog", "fox", "owl"], object)
ATTRIBUTES = ["sky", "no entry", "black and white", "sea"]
CLEAR = int(PLANTED.shown_in.sum(axis=1).argmax())  # the attribute that shows in both modalities
IDS = np.array([f"i{row}" for row in range(360)], object)
WRONG, FLIPPED, UNLABELLED = np.arange(0, 20), np.arange(20, 30), np.arange(200, 260)
TEST = np.arange(360) >= 260


def make(folder):
    classes = CLASSES[(PLANTED.classes + np.isin(np.arange(360), WRONG)) % 4]
    values = PLANTED.attributes.copy()
    values[FLIPPED, CLEAR] = 1 - values[FLIPPED, CLEAR]
    table = pd.DataFrame(values, columns=[f"attr:{name}" for name in ATTRIBUTES]).astype("Int64")
    table["attr:spots"] = pd.array(PLANTED.concepts[:, 0], "Int64")  # no run is given it
    table["class"] = classes
    table.loc[UNLABELLED] = None
    table = table.assign(id=IDS, split=np.where(TEST, "test", "train"))
    table.assign(kind=table["class"]).to_csv(folder / "items.csv", index=False)
    np.savez(folder / "counts.npz", **PLANTED.counts)
    import_source(folder / "items.csv", folder / "made")
    return Collection(folder / "made")


def topic_of(run, concept):
    """The discovered topic that follows a planted concept most closely."""

    def follows(topic):
        return np.corrcoef(run.weights(topic), PLANTED.concepts[:, concept])[0, 1]

    return max((t for t in run.topics if t.kind == "discovered"), key=follows)
