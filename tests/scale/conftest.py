import numpy as np
import pandas as pd
import pytest

from semilatent import import_source
from semilatent.experiments.planted import plant
from semilatent.inference import streaming
from semilatent.models import fitted, items, learning
from semilatent.storage.sources import histograms as source_histograms
from semilatent.workflows import trials

PLANTED = plant(n_items=900)


@pytest.fixture
def low_limits(monkeypatch):
    monkeypatch.setattr(learning, "FEWEST_SAMPLED", 100)
    monkeypatch.setattr(learning, "MOST_SAMPLED", 100)
    monkeypatch.setattr(items, "MOST_ROWS", 250)
    for module in (streaming, fitted):
        monkeypatch.setattr(module, "TASK_ROWS", 60)
    for module in (fitted, trials):
        monkeypatch.setattr(module, "MOST_WITH_WORDS", 500)


@pytest.fixture
def histograms(tmp_path, monkeypatch):
    """A collection of the planted items with a word of text each, in several shards."""
    for name in ("COUNTS_AT_ONCE", "_CELLS_AT_ONCE"):
        monkeypatch.setattr(source_histograms, name, 20_000)
    source = tmp_path / "source"
    source.mkdir()
    names = np.array(["cat", "dog", "fox", "hen"])[PLANTED.classes]
    table = pd.DataFrame(PLANTED.attributes.astype(int)).add_prefix("attr:a")
    table.assign(**{"class": names, "text": names}).to_csv(source / "items.csv", index_label="id")
    np.savez(source / "counts.npz", **PLANTED.counts)
    import_source(source, tmp_path / "histograms")
    assert len(list(tmp_path.glob("histograms/words/*/*.npz"))) > 6
    return tmp_path / "histograms"
