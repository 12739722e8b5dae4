import numpy as np
import pytest
from PIL import Image

from semilatent.errors import UnreadableMediaError
from semilatent.media.excerpts import pictures_at
from semilatent.media.preview import write_preview
from semilatent.media.probe import probe
from tests.media.makers import beep, write_clock, write_media


@pytest.mark.parametrize(
    ("content", "reason"),
    [(None, "does not exist"), (b"", "empty"), (b"<html>Not found</html>", "known format")],
)
@pytest.mark.parametrize("name", ["a.mp4", "a.jpg", "a.wav"])
def test_the_reason_is_plain(tmp_path, name, content, reason):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UnreadableMediaError, match=reason):
        probe(tmp_path / name)


def test_a_playlist_does_not_read_the_file_beside_it(tmp_path):
    write_clock(tmp_path / "other.ts", 1)
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.ts\n")
    with pytest.raises(UnreadableMediaError, match="known format"):
        probe(tmp_path / "a.mp4")


@pytest.mark.parametrize("name", ["a.heic", "a.jpg"])
def test_heic_without_its_extra_says_what_to_install(tmp_path, monkeypatch, name):
    monkeypatch.setattr("semilatent.media.container.find_spec", lambda name: None)
    disguised = write_clock(tmp_path / "a.mp4", 0.04, options={"brand": "heic"})
    with pytest.raises(UnreadableMediaError, match=r"semilatent\[heic\]"):
        probe(disguised.rename(tmp_path / name))


def test_a_download_cut_before_its_index_says_so(tmp_path):
    path = write_clock(tmp_path / "a.mp4", 1)
    path.write_bytes(path.read_bytes().partition(b"moov")[0])
    with pytest.raises(UnreadableMediaError, match="cut off before its index"):
        probe(path)


def test_a_cut_off_picture_is_refused(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    Image.fromarray(noise).save(path := tmp_path / "a.jpg")
    path.write_bytes(path.read_bytes()[:1500])
    with pytest.raises(UnreadableMediaError, match="cut off"):
        pictures_at(path, [0], 64)


def test_a_sound_has_no_pictures_and_an_image_no_preview(tmp_path):
    with pytest.raises(UnreadableMediaError, match="no picture"):
        pictures_at(write_media(tmp_path / "a.m4a", sound=beep(1, 0)), [0], 64)
    Image.new("L", (1, 1)).save(tmp_path / "a.png")
    with pytest.raises(UnreadableMediaError, match="no preview"):
        write_preview(tmp_path / "a.png", tmp_path / "b.mp4")
