"""What a shared server may read, and what a read-only one may change."""

import json
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from semilatent import Collection, Reviewer, import_source
from semilatent.errors import ReadOnlyError, SemilatentError
from semilatent.storage import access
from semilatent.storage.access import Access, limited
from semilatent.storage.files import read_json, write_json
from semilatent.storage.manifest import Manifest, Root, write_items
from semilatent.storage.sources.reading import read_source
from semilatent.workflows.importing import label_differences, preview_source
from semilatent.workflows.importing.again import last_source
from semilatent.workflows.jobs import SPARE, Jobs
from semilatent.workflows.previews import viewable
from semilatent.workflows.relinking import relink
from semilatent.workflows.scratch import make_scratch, original_of, remove_scratch, reset_scratch
from semilatent.workflows.uploads import UPLOADS, store_upload
from tests.storage.helpers import sound_folders, write_sound, write_table


@pytest.fixture
def shared(tmp_path):
    """Sounds in the folder `open`, which the limits name, and in `open-not`, which they do not."""
    sound_folders(tmp_path / "open", 2)
    sound_folders(tmp_path / "open-not", 2, first_seed=10)
    return Access((tmp_path / "open",), tmp_path / "space" / UPLOADS)


def test_only_named_folders_can_be_given(shared, tmp_path):
    made, own, other = tmp_path / "space/one", tmp_path / "open", tmp_path / "open-not"
    np.savez(other / "v.npz", id=["bird/0.wav"], vectors=np.ones((1, 4)))
    (own / "door").symlink_to(other)
    (other / "back.wav").symlink_to(own / "bird/0.wav")
    with limited(shared):
        assert import_source(own, made, ["mfcc"])["items"] == 4
        for path in (other, own / "../open-not", own / "door", other / "back.wav", other / "no"):
            for attempt in (
                lambda path: import_source(path, made),
                lambda path: label_differences(path, made),
                lambda path: relink(made, path),
                preview_source,
            ):
                with pytest.raises(SemilatentError, match="only from uploads and from"):
                    attempt(path)
        with pytest.raises(SemilatentError, match="only from uploads"):
            import_source(own, made, embeddings=other / "v.npz")
    assert import_source(own, made)["items"] == 9


def test_a_table_reaches_no_other_file(shared, tmp_path):
    own, other = tmp_path / "open", tmp_path / "open-not"
    (own / "door").symlink_to(other)
    (own / "link.wav").symlink_to(other / "bird/10.wav")
    write_table(other, "class,fast\nbird,1\n", "class_attributes.csv")
    (own / "rain/class_attributes.csv").symlink_to(other / "class_attributes.csv")
    inside = ["1.wav", "../bird/0.wav", f"{own}/bird/2.wav"]
    outside = ["../../open-not/bird/10.wav", f"{other}/bird/12.wav", f"{other}/BIRD/12.WAV"]
    outside += ["../door/bird/10.wav", "../link.wav"]
    table = write_table(own / "rain", "file,class\n" + ",bird\n".join([*inside, *outside, ""]))
    free = read_source(table)
    assert free.items["path"].all() and free.labels.attribute_names == ["fast"]
    with limited(shared):
        source = read_source(table)
    assert (source.items["path"] != "").tolist() == [True] * len(inside) + [False] * len(outside)
    assert source.labels.attribute_names == []


def test_an_upload_brings_only_what_it_holds(shared, tmp_path):
    private, space = tmp_path / "open-not/bird/10.wav", tmp_path / "space"
    cells = ["a.wav", private, "../../../../open-not/bird/10.wav", "link.wav", "list.mp4"]
    with zipfile.ZipFile(tmp_path / "sent.zip", "w") as archive:
        archive.writestr("items.csv", "\n".join(map(str, ["file", *cells])))
        archive.write(write_sound(tmp_path / "a.wav", 0), "a.wav")
        archive.writestr("../escaped.wav", "")
        archive.writestr("list.mp4", f"ffconcat version 1.0\nfile '{private}'\n")
        link = zipfile.ZipInfo("link.wav")
        link.external_attr = 0o120777 << 16
        archive.writestr(link, str(private))
    with limited(replace(shared, folders=())), (tmp_path / "sent.zip").open("rb") as sent:
        totals = import_source(store_upload(space, {"sent.zip": sent}), space / "one", ["mfcc"])
        assert (totals["items"], len(totals["skipped"])) == (1, 4)
        assert Collection(space / "one").media_path("a.wav").is_relative_to(space / "one")
    assert not list(tmp_path.rglob("escaped.wav"))


def test_a_collection_from_elsewhere_reaches_no_other_file(shared, tmp_path):
    made, other, item = tmp_path / "space/one", tmp_path / "open-not", "bird/10.wav"
    import_source(other, made, ["mfcc"])
    stored, records = Manifest.read(made), Collection(made).records
    for root, paths in [
        (stored.roots[0], records["path"]),
        (Root(None, "."), "../../open-not/" + records["path"]),
        (Root(str(tmp_path / "open"), None), f"{other}/" + records["path"]),
    ]:
        replace(stored, roots=[root]).write(made)
        write_items(made, stored.generation, records.assign(path=paths))
        assert viewable(Collection(made), item) == other / item
        with limited(shared), pytest.raises(SemilatentError):
            viewable(Collection(made), item)
    with limited(shared):
        assert last_source(Collection(made)) is None
        access.check_links(made)
        (made / "cache").mkdir(exist_ok=True)
        (made / "cache/previews").symlink_to(other)
        with pytest.raises(SemilatentError, match="leads out"):
            access.check_links(made)
    replace(stored, media_shards=["../../two/posters/a"]).write(made)
    with pytest.raises(SemilatentError, match="not the name of a stored file"):
        Collection(made)


def test_a_scratch_copy_from_elsewhere_does_not_fetch_its_original(shared, tmp_path):
    import_source(tmp_path / "open-not", tmp_path / "private", ["mfcc"])
    far = make_scratch(tmp_path / "private", tmp_path / "space/copy").path
    shutil.copytree(tmp_path / "private", tmp_path / "space/one")
    with limited(shared):
        assert original_of(reset_scratch(make_scratch(tmp_path / "space/one").path).path)
        with pytest.raises(SemilatentError, match="not a scratch copy"):
            reset_scratch(far)


def test_read_only_refuses_every_change(shared, tmp_path):
    space, jobs = tmp_path / "space", Jobs(tmp_path / "space")
    import_source(tmp_path / "open", space / "one", ["mfcc"])
    collection, copy = Collection(space / "one"), make_scratch(space / "one").path
    job = jobs.submit("train", "Training", "one")

    def files():
        return {path: path.read_bytes() for path in space.rglob("*") if path.is_file()}

    before = files()
    with limited(Access(is_read_only=True)):
        for change in (
            lambda: Reviewer(collection, "Ann").set_class("bird/0.wav", "rain"),
            lambda: collection.save_subset("few", []),
            lambda: collection.delete_subset("few"),
            lambda: import_source(tmp_path / "open", space / "two"),
            lambda: relink(collection.path, tmp_path / "open"),
            lambda: store_upload(space, {}),
            lambda: make_scratch(collection, space / "three"),
            lambda: reset_scratch(copy),
            lambda: remove_scratch(copy),
            lambda: jobs.submit("retrain", "Retraining", "one"),
            lambda: jobs.cancel(job),
            lambda: jobs.dismiss(job),
        ):
            with pytest.raises(ReadOnlyError):
                change()
        assert files() == before
        assert jobs.submit("previews", "Making previews", "one", SPARE).is_active


def test_any_changed_byte_of_a_json_file_is_noticed_or_harmless(tmp_path):
    path, content = tmp_path / "run.json", {"name": "é", "values": [1.5, None], "n": {"a": 20}}
    write_json(path, content)
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for place in range(len(whole)):
        for byte in (whole[place] ^ 1, rng.integers(256)):
            path.write_bytes(whole[:place] + bytes([byte]) + whole[place + 1 :])
            try:
                found = read_json(path)
            except SemilatentError as error:
                assert "run.json" in str(error)
            else:
                assert {key: found[key] for key in content} == content
    path.write_text(json.dumps({"format": 1, "edited": True}))
    assert read_json(path) == {"edited": True}
