import shutil

import numpy as np
import pytest

from semilatent.storage.collection import Collection
from semilatent.storage.run import Run, Settings
from semilatent.workflows.importing import import_source
from semilatent.workflows.training import train
from tests.reviews.small import TABLE, imported
from tests.storage.helpers import write_table


@pytest.fixture
def small(tmp_path):
    return imported(tmp_path, TABLE)


@pytest.fixture(scope="session")
def trained_once(tmp_path_factory):
    """Synthetic histograms of two classes, with names that a page or a spreadsheet could run."""
    folder, rng = tmp_path_factory.mktemp("trained"), np.random.default_rng(0)
    classes, sky = np.arange(60) % 2, np.arange(60) % 3 == 0
    rates = (
        0.3 + 3 * (np.arange(30) // 10 == classes[:, None]) + 3 * np.outer(sky, np.arange(30) > 24)
    )
    names = ["=cat", "<b>dog</b>"]
    rows = (f"i{row},{names[classes[row]]},{int(sky[row])}" for row in range(60))
    write_table(folder / "source", "\n".join(["id,class,sky", *rows]))
    np.savez(folder / "source" / "counts.npz", shapes=rng.poisson(rates), tones=rng.poisson(rates))
    import_source(folder / "source", folder / "made")
    train(Collection(folder / "made"), Settings(n_topics=8))
    return folder / "made"


@pytest.fixture
def run(trained_once, tmp_path):
    return Run(shutil.copytree(trained_once, tmp_path / "trained") / "runs" / "run-001")
