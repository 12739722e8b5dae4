import shutil

import pytest

from semilatent.errors import SemilatentError
from semilatent.storage.collection import Collection
from semilatent.storage.run import runs_in
from semilatent.workflows.importing import import_source
from semilatent.workflows.reviewing import Reviewer, decisions
from semilatent.workflows.scratch import make_scratch, original_of, remove_scratch, reset_scratch
from semilatent.workflows.training import train
from tests.reviews.small import classes_of
from tests.storage.helpers import content_of, sound_folders, write_table


def files_of(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_nothing_done_in_a_copy_reaches_the_original(run, tmp_path):
    original = run.collection
    Reviewer(original, "Ann").set_class("i0", "<b>dog</b>")
    before, copy = files_of(original.path), make_scratch(original)
    assert content_of(copy) == content_of(original) and original_of(copy.path) == original.path
    Reviewer(copy, "Bob").set_class("i2", None)
    copy.save_subset("mine", ["sky"])
    import_source(write_table(tmp_path / "edit", "id,class,place\ni4,yak,north"), copy.path)
    train(copy.path, run.summary.settings)
    assert len(runs_in(make_scratch(original))) == 2
    copy = reset_scratch(copy.path)
    assert content_of(copy) == content_of(original)
    assert (len(runs_in(copy)), copy.subsets()) == (1, {})
    remove_scratch(copy.path)
    assert files_of(original.path) == before
    assert sorted(one.name for one in tmp_path.iterdir()) == ["edit", "trained"]


def test_a_process_that_read_the_old_log_sees_the_new_one(small):
    copy = make_scratch(small)
    Reviewer(copy, "Ann").set_class("a", "dog")
    assert len(decisions(copy)) == 1
    Reviewer(small, "Bob").set_class("a", "fox")
    reset_scratch(copy.path)
    assert classes_of(copy)[0] == "fox" and decisions(copy)["who"].tolist() == ["Bob"]


def test_only_a_scratch_copy_is_ever_replaced(small, tmp_path):
    kept = shutil.copytree(make_scratch(small).path, tmp_path / "my work")
    (tmp_path / "link").symlink_to(small.path)
    before = files_of(tmp_path)
    for folder in (small.path, kept, tmp_path / "link", tmp_path / "source", tmp_path):
        for act in (reset_scratch, remove_scratch, lambda path: make_scratch(small, path)):
            with pytest.raises(SemilatentError, match=r"not? (a )?scratch copy"):
                act(folder)
    with pytest.raises(SemilatentError, match="within"):
        make_scratch(small, small.path / "runs" / "copy")
    assert files_of(tmp_path) == before


def test_media_plays_from_a_copy_made_elsewhere(tmp_path):
    import_source(sound_folders(tmp_path / "all/sounds", per_class=2), tmp_path / "all/made")
    moved = Collection((tmp_path / "all").rename(tmp_path / "moved") / "made")
    copy = make_scratch(moved, tmp_path / "far" / "away" / "copy")
    assert copy.media_path("bird/0.wav") == tmp_path / "moved/sounds/bird/0.wav"
