"""Tiny, lopsided and half-empty collections either train and answer, or say why not."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest

from semilatent import SemilatentError, Settings, import_source, predict, retrain, train
from semilatent.workflows.comparing import rediscovery, similarity
from semilatent.workflows.listings import list_surprises, list_topics
from semilatent.workflows.ontology import attribute_table
from semilatent.workflows.retraining import changes


def odd_source(folder, rng):
    n_items = rng.choice([1, 2, 3, 5, 12, 40])

    def cells(values):
        chosen = rng.permutation(values)[: rng.integers(1, len(values) + 1)]
        return rng.choice(chosen, n_items)

    table = {
        "id": np.arange(n_items),
        "class": cells(["a", "b", "c", ""]),
        "split": ["train", *cells(["train", "test", "train"])[1:]],
        "attr:x": cells(["1", "0", ""]),
        "attr:y": cells(["1", "0", ""]),
        "text": cells(["red fox", "red hen fox", "blue hen", ""]),
    }
    table["group"] = np.char.add(table["split"], cells([str(n) for n in range(n_items)]))
    counts = {
        name: rng.poisson(rng.choice([0.02, 1, 500]), (n_items, rng.choice([1, 3, 30])))
        * rng.choice([1, 0.001])
        for name in ("first", "second")[: rng.integers(1, 3)]
    }
    pd.DataFrame(table).to_csv(folder / "items.csv", index=False)
    np.savez(folder / "counts.npz", **counts)


@pytest.mark.parametrize("seed", range(18))
def test_an_odd_collection_gives_finite_answers_or_a_message(seed, tmp_path):
    rng = np.random.default_rng(seed)
    odd_source(tmp_path, rng)
    model, n_topics = ["m2latm", "dac-mmst"][seed % 2], ["auto", 9, None][seed % 3]
    settings = Settings(model, [None, "all"][rng.integers(2)], n_topics=n_topics)
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        try:
            import_source(tmp_path / "items.csv", tmp_path / "collection")
            run = train(tmp_path / "collection", settings)
        except SemilatentError as error:
            assert "words" in str(error)
            return
        later, found = retrain(run), predict(run, tmp_path / "items.csv")
        listings = [run.metrics, list_topics(run), list_surprises(later), found.listing()]
        assert json.loads(json.dumps(listings, allow_nan=False))[2]
        assert np.isfinite(attribute_table(run.collection)["worth"]).all()
        assert len(similarity(run, later).rows) <= len(run.topics)
        assert rediscovery(run, later).rediscovered == []
        changed = changes(run, later)
        assert len(changed.gained + changed.moved + changed.kept) == len(later.topics)
