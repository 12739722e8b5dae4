import shutil

import pytest

from semilatent.storage.run import Run, Settings
from semilatent.workflows.reviewing import Reviewer
from semilatent.workflows.training import train
from tests.suggestions.world import ATTRIBUTES, make


@pytest.fixture(scope="session")
def planted_once(tmp_path_factory):
    collection = make(tmp_path_factory.mktemp("planted"))
    for seed in range(3):
        train(collection, Settings(attributes=ATTRIBUTES, n_topics=16, seed=seed))
    return collection.path


@pytest.fixture
def runs(planted_once, tmp_path):
    folder = shutil.copytree(planted_once, tmp_path / "made")
    return [Run(folder / "runs" / f"run-00{number}") for number in (1, 2, 3)]


@pytest.fixture
def run(runs):
    return runs[0]


@pytest.fixture
def ann(run):
    return Reviewer(run.collection, "Ann")
