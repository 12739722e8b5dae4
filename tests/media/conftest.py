import pandas as pd
import pytest

from semilatent import Collection, import_source
from tests.media import twins


@pytest.fixture(scope="session")
def imported(tmp_path_factory):
    """The collection of all the twins, and their ids by kind, without the clean and other one."""
    source, ids = tmp_path_factory.mktemp("twins"), {}
    writers = {
        "video": twins.write_videos,
        "sound": twins.write_sounds,
        "image": twins.write_images,
    }
    for kind, write in writers.items():
        (source / kind).mkdir()
        ids[kind] = [f"{kind}/{name}" for name in write(source / kind)[2:]]
    files = [path.relative_to(source).as_posix() for path in source.glob("*/*")]
    pd.DataFrame({"file": files, "split": "train"}).to_csv(source / "items.csv", index=False)
    folder = tmp_path_factory.mktemp("made") / "twins"
    assert import_source(source, folder)["skipped"] == []
    return Collection(folder), ids
