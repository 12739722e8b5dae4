import os
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# Default modalities must not depend on what is installed. Tests marked `neural` turn it on again.
os.environ["SEMILATENT_NEURAL"] = "0"


def pytest_collection_modifyitems(config, items):
    """Asking for them with `-m neural` runs them, and so fails without the extra."""
    if config.option.markexpr != "neural" and not find_spec("transformers"):
        neural = [item for item in items if item.get_closest_marker("neural")]
        config.hook.pytest_deselected(items=neural)
        items[:] = [item for item in items if item not in neural]


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets that lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets (../shared/data) are absent")
    return folder
