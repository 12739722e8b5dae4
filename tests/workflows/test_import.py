import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from semilatent.errors import SemilatentError
from semilatent.storage.collection import Collection
from semilatent.workflows import encoding_media
from semilatent.workflows.encoding import encode_source
from semilatent.workflows.importing import codebooks as importing_codebooks
from semilatent.workflows.importing import import_source, preview_source
from tests.storage.helpers import (
    content_of,
    sound_folders,
    write_image,
    write_sound,
    write_table,
)


@pytest.fixture
def decoded(monkeypatch):
    """The name of each file that is decoded."""
    names, extract = [], encoding_media.decode

    def counted(path, *arguments):
        names.append(path.name)
        return extract(path, *arguments)

    monkeypatch.setattr(encoding_media, "decode", counted)
    return names


@pytest.fixture
def sounds(tmp_path):
    return sound_folders(tmp_path / "sounds")


def imported(source, folder, **options):
    return Collection(import_source(source, folder, **options)["collection"])


def test_class_folders(sounds, tmp_path, decoded):
    write_image(sounds / "bird" / "photo.PNG", 0)
    write_image(sounds / "bird" / "photo 2.png", 1)
    (sounds / "rain" / "broken.mp4").write_bytes(b"not a video")
    result = import_source(sounds, tmp_path / "made")
    assert [one["id"] for one in result.pop("skipped") if one["reason"]] == ["rain/broken.mp4"]
    assert result == {
        "collection": str(tmp_path / "made"),
        "items": 12,
        "classes": ["bird", "rain"],
        "attributes": [],
        "modalities": ["sift", "mfcc", "colour"],
    }
    assert len(decoded) == len(set(decoded)) == 12
    made = Collection(tmp_path / "made")
    is_sound = (made.items["kind"] == "sound").to_numpy()
    assert ((made.counts("mfcc").sum(axis=1) > 0) == is_sound).all()
    assert ((made.counts("sift").sum(axis=1) > 0) == ~is_sound).all()
    row = made.counts("sift")[made.rows_of(["bird/photo.PNG"])].toarray()[0]
    words = made.occurrences("sift", "bird/photo.PNG").words
    assert np.bincount(words, minlength=len(row)).tolist() == row.tolist()
    assert made.poster("bird/0.wav").startswith(b"\xff\xd8")
    assert made.media_path("bird/0.wav") == sounds / "bird" / "0.wav"


def test_spans_and_duplicates_are_groups(tmp_path):
    write_sound(tmp_path / "long.wav", 0, seconds=3)
    shutil.copy(write_sound(tmp_path / "a.wav", 1), tmp_path / "copy.wav")
    rows = "long.wav,0,1\nlong.wav,7,8\nlong.wav,2,\na.wav,,\ncopy.wav,,\ngone.wav,,"
    made = imported(write_table(tmp_path, f"file,start,end\n{rows}"), tmp_path / "made")
    assert [one["id"] for one in made.skipped] == ["long.wav#t=7,8", "gone.wav"]
    assert made.items["group"].tolist() == ["long.wav#t=0,1"] * 2 + ["a.wav"] * 2
    assert made.items["duration"].tolist() == pytest.approx([1, 1, 0.5, 0.5], abs=0.01)
    times = made.occurrences("mfcc", "long.wav#t=2").places[:, 3]
    assert 2 <= times.min() < times.max() <= 3


def test_codebooks_ignore_test_rows_and_labels(sounds, tmp_path):
    versions = []
    for number, (name, held_out) in enumerate([("x", "bird/2.wav"), ("y", "rain/3.wav")]):
        rows = f"bird/0.wav,x,train,boat\nrain/1.wav,{name},train,sea\n{held_out},x,test,sky{name}"
        table = write_table(sounds, f"file,class,split,text\n{rows}")
        versions.append(imported(table, tmp_path / str(number)).modalities)
    assert versions[0] == versions[1] and list(versions[0]) == ["mfcc", "text"]


def test_importing_again_adds_only_what_is_new(sounds, tmp_path, decoded):
    first = imported(sounds, tmp_path / "made")
    before = content_of(first)
    files = {path: path.stat().st_mtime_ns for path in first.path.glob("words/*/*")}
    decoded.clear()
    write_sound(sounds / "bird" / "00.wav", 100)
    write_image(sounds / "bird" / "photo.png", 0)
    second = imported(sounds, first.path)
    assert sorted(decoded) == ["00.wav", "photo.png"]
    assert second.modalities == first.modalities
    pd.testing.assert_frame_equal(second.items[:10], first.items)
    assert content_of(second)["counts"]["mfcc"][:10] == before["counts"]["mfcc"]
    assert all(path.stat().st_mtime_ns == time for path, time in files.items())


def test_a_modality_can_be_added(tmp_path):
    for number in range(3):
        write_image(tmp_path / "flat" / f"{number}.png", number)
    imported(tmp_path / "flat", tmp_path / "steps", modalities=["Colour"])
    in_steps = imported(tmp_path / "flat", tmp_path / "steps", modalities=["sift"])
    assert content_of(in_steps) == content_of(imported(tmp_path / "flat", tmp_path / "once"))


def test_edited_files_and_texts_get_new_words(sounds, tmp_path):
    table = "file,text,split\nbird/0.wav,boat,train\nrain/1.wav,{},train"
    imported(write_table(sounds, table.format("sea")), tmp_path / "made")
    shutil.copy(sounds / "bird" / "0.wav", sounds / "rain" / "1.wav")
    made = imported(write_table(sounds, table.format("boats")), tmp_path / "made")
    for first, second in content_of(made)["counts"].values():
        assert first == second and any(first)


def test_another_file_under_a_known_id_is_skipped(sounds, tmp_path):
    before = content_of(imported(sounds, tmp_path / "made"))
    write_sound(tmp_path / "later" / "bird" / "0.wav", 100)
    made = imported(tmp_path / "later", tmp_path / "made")
    assert content_of(made) == before and "another file" in made.skipped[0]["reason"]


def test_later_labels_find_files_however_their_paths_are_spelled(sounds, tmp_path):
    imported(sounds, tmp_path / "made")
    imported(write_table(tmp_path, "id,class\nBird\\0.WAV,owl"), tmp_path / "made")
    rows = "./rain/1.WAV,hail\n2.wav,owl"
    made = imported(write_table(sounds, f"file,class\n{rows}", "more.csv"), tmp_path / "made")
    classes = made.labels().classes[made.rows_of(["bird/0.wav", "rain/1.wav"])]
    assert (len(made.items), classes.tolist()) == (10, ["owl", "hail"])
    assert "no item of this id" in made.skipped[0]["reason"]
    with pytest.raises(SemilatentError, match=r"such as '0'.*such as 'bird/0.wav'"):
        imported(write_table(tmp_path, "id,class\n0,owl"), tmp_path / "made")
    write_sound(sounds / "bird" / "0.WAV", 100)
    assert len(imported(write_table(sounds, "file\nbird/0.WAV"), tmp_path / "made").items) == 11


def test_a_repaired_file_leaves_the_skipped_list(sounds, tmp_path):
    (sounds / "bird" / "0.wav").write_bytes(b"")
    assert len(imported(sounds, tmp_path / "made").skipped) == 1
    write_sound(sounds / "bird" / "0.wav", 0)
    made = imported(sounds, tmp_path / "made")
    assert (len(made.items), made.skipped) == (10, [])


def test_the_collection_and_its_media_may_move(tmp_path, decoded):
    before = content_of(imported(sound_folders(tmp_path / "a" / "sounds"), tmp_path / "a" / "made"))
    (tmp_path / "a").rename(tmp_path / "b")
    assert Collection(tmp_path / "b" / "made").media_path("bird/0.wav").is_file()
    (tmp_path / "b" / "sounds").rename(tmp_path / "elsewhere")
    lost = Collection(tmp_path / "b" / "made")
    assert lost.media_path("bird/0.wav") is None and content_of(lost) == before
    decoded.clear()
    imported(tmp_path / "elsewhere", lost.path)
    moved = Collection(lost.path.rename(tmp_path / "made"))
    assert moved.media_path("bird/0.wav") == tmp_path / "elsewhere" / "bird" / "0.wav"
    assert not decoded


def test_a_zip_gives_what_its_folder_gives(sounds, tmp_path):
    archive = shutil.make_archive(tmp_path / "upload", "zip", tmp_path, "sounds")
    assert preview_source(archive).modalities == ["mfcc"]
    imported(archive, tmp_path / "zipped")
    zipped = Collection(imported(archive, tmp_path / "zipped").path.rename(tmp_path / "moved"))
    assert content_of(zipped) == content_of(imported(sounds, tmp_path / "plain"))
    assert zipped.media_path("bird/0.wav").is_relative_to(zipped.path)


STAGES = ["Reading a sample of the media", "Learning the words", "Extracting words", "Saving"]


@pytest.mark.parametrize("stage", STAGES)
def test_a_cancelled_import_resumes_to_the_same(sounds, tmp_path, monkeypatch, decoded, stage):
    monkeypatch.setattr(importing_codebooks, "_MOST_SPOOLED", 3000)
    monkeypatch.setenv("SEMILATENT_WORKERS", "1")

    def cancel(now, done, total):
        if now == stage and (done > 0 or total == 1 or "Learning" in now):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_source(sounds, tmp_path / "made", progress=cancel)
    with pytest.raises(SemilatentError, match="has not finished"):
        Collection(tmp_path / "made")
    resumed = imported(sounds, tmp_path / "made")
    assert len(decoded) == 10
    monkeypatch.setenv("SEMILATENT_WORKERS", "3")
    assert content_of(resumed) == content_of(imported(sounds, tmp_path / "straight"))


def test_an_import_killed_while_saving_leaves_the_collection_as_it_was(sounds, tmp_path, decoded):
    before = content_of(imported(sounds, tmp_path / "made"))
    write_sound(sounds / "wind" / "new.wav", 100)
    script = (
        "import os, sys; from semilatent.workflows import importing;"
        "importing.append_import = lambda *_: os._exit(9); importing.import_source(*sys.argv[1:])"
    )
    assert subprocess.call([sys.executable, "-c", script, sounds, tmp_path / "made"]) == 9
    assert content_of(Collection(tmp_path / "made")) == before
    decoded.clear()
    leftover = tmp_path / "made" / "posters" / f".{'0' * 32}.parquet"
    leftover.touch()
    assert import_source(sounds, tmp_path / "made")["classes"] == ["bird", "rain", "wind"]
    assert not decoded and not leftover.exists()


def test_two_imports_take_turns(sounds, tmp_path):
    others = sound_folders(tmp_path / "others", first_seed=20)
    started, waiting = threading.Event(), threading.Event()

    def hold(*_):
        started.set()
        assert waiting.wait(20)

    with ThreadPoolExecutor() as pool:
        first = pool.submit(import_source, sounds, tmp_path / "made", progress=hold)
        assert started.wait(20)
        second = import_source(others, tmp_path / "made", progress=lambda *_: waiting.set())
    assert (first.result()["items"], second["items"]) == (10, 20)


@pytest.mark.parametrize(
    ("table", "modalities", "message"),
    [
        ("file,split\nbird/0.wav,later", None, "row 2, column 'split'"),
        ("file\ngone.wav", None, "None of the 1 items.*not found"),
        ("id,text\na,boat", ["sift"], "none of the modalities .* Choose from: text"),
        ("file\nbird/0.wav", ["smell"], "no modality 'smell'"),
    ],
)
def test_a_refused_import_leaves_nothing(sounds, tmp_path, table, modalities, message):
    with pytest.raises(SemilatentError, match=message):
        import_source(write_table(sounds, table), tmp_path / "made", modalities)
    assert not (tmp_path / "made").exists()


def test_modalities_that_nothing_has_are_refused_before_decoding(sounds, tmp_path, decoded):
    with pytest.raises(SemilatentError, match="No training item has any sift, text words"):
        import_source(sounds, tmp_path / "made", ["sift", "text"])
    assert not decoded and not (tmp_path / "made").exists()


def test_a_folder_of_other_files_is_not_taken_over(sounds):
    with pytest.raises(SemilatentError, match="holds other files"):
        import_source(sounds, sounds / "bird")
    with pytest.raises(SemilatentError, match="is a file"):
        import_source(sounds, sounds / "bird" / "0.wav")


def test_preview(sounds):
    rows = "bird/0.wav,x,a;b,yes,Rome,boat\ngone.wav,y,b,no,Oslo,"
    preview = preview_source(write_table(sounds, f"file,class,attributes,loud,town,text\n{rows}"))
    assert (preview.n_items, preview.n_classes, preview.n_attributes) == (2, 2, 3)
    assert (preview.missing_files, preview.modalities) == (["gone.wav"], ["mfcc", "text"])
    loud, town = preview.columns[3:5]
    assert (loud.role, loud.examples, town.role[:8]) == ("An attribute", ["yes", "no"], "Metadata")


def test_encoding_gives_the_words_that_import_gave(sounds, tmp_path):
    table = write_table(sounds, "file,text\nbird/0.wav,boat\ngone.wav,sea\nrain/1.wav,sea boats")
    made = imported(table, tmp_path / "made")
    revision, versions = made.revision, {n: one.codebook for n, one in made.modalities.items()}
    encoded = encode_source(made, table, versions)
    assert (encoded.ids, encoded.skipped) == (made.items["id"].tolist(), made.skipped)
    assert {n: c.toarray().tolist() for n, c in encoded.counts.items()} == content_of(made)[
        "counts"
    ]
    alone = encode_source(made, sounds / "rain" / "1.wav", versions)
    assert alone.counts["mfcc"].toarray().tolist() == content_of(made)["counts"]["mfcc"][1:]
    assert made.revision == revision
    with pytest.raises(SemilatentError, match="none of what"):
        encode_source(made, write_table(tmp_path, "1 0:1", "corpus.dat"), versions)


def test_real_histograms(real_data, tmp_path):
    made = imported(real_data / "awa", tmp_path / "awa", modalities=["phog"])
    published = np.loadtxt(real_data / "awa" / "predicate-matrix-binary.txt")
    names = (real_data / "awa" / "classes.txt").read_text().split()[1::2]
    labels = made.labels()
    np.testing.assert_array_equal(labels.attributes, published[[*map(names.index, labels.classes)]])
    with np.load(real_data / "awa" / "counts.npz") as arrays:
        np.testing.assert_array_equal(made.counts("phog").toarray(), arrays["phog"])


def test_real_ldac(real_data, tmp_path):
    made = imported(real_data / "labelme8_ldac", tmp_path / "made")
    pairs = (real_data / "labelme8_ldac" / "test-data.dat").read_text().splitlines()[-1].split()[1:]
    row = made.counts("words")[made.rows_of(["test-800"])]
    assert [f"{word}:{count:g}" for word, count in zip(row.indices, row.data, strict=True)] == pairs
    assert made.items["split"].value_counts().to_dict() == {"train": 800, "test": 800}


def test_real_videos(real_data, tmp_path):
    made = imported(real_data / "tvhi_originals" / "kiss", tmp_path / "made")
    assert list(made.modalities) == ["sift", "stip", "mfcc", "colour"]
    assert made.items["kind"].tolist() == ["video"] * 3 and not made.skipped
    assert all(made.counts(name).sum(axis=1).all() for name in made.modalities)
