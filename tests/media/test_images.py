import numpy as np
import pytest
from PIL import Image

from semilatent.errors import UnreadableMediaError
from semilatent.media.excerpts import pictures_at
from semilatent.media.probe import MediaInfo, probe
from tests.media.makers import clock_frame, red_corner

PICTURE = clock_frame(10)


def read(path):
    return pictures_at(path, [0], 96)[0].astype(int)


@pytest.mark.parametrize(
    ("name", "mode", "playable"),
    [
        ("a.JPG", "RGB", True),
        ("a.jpg", "CMYK", True),
        ("a.png", "P", True),
        ("a.png", "RGBA", True),
        ("a.webp", "RGB", True),
        ("a.tif", "CMYK", False),
        ("a.bmp", "RGB", False),
    ],
)
def test_every_form_gives_the_same_picture(tmp_path, name, mode, playable):
    image = Image.fromarray(PICTURE).convert(mode, palette=Image.Palette.ADAPTIVE)
    image.save(tmp_path / name, quality=95) if "tif" not in name else image.save(tmp_path / name)
    assert probe(tmp_path / name) == MediaInfo("image", 0, 96, 64, False, playable)
    assert np.abs(read(tmp_path / name) - PICTURE).mean() < 2


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
@pytest.mark.parametrize(
    ("tag", "size", "corner"),
    [(3, (96, 64), "bottom right"), (6, (64, 96), "top right"), (8, (64, 96), "bottom left")],
)
def test_exif_rotation_is_applied_once(tmp_path, name, tag, size, corner):
    exif = Image.Exif()
    exif[0x0112] = tag
    Image.fromarray(PICTURE).save(tmp_path / name, exif=exif)
    info, picture = probe(tmp_path / name), read(tmp_path / name)
    assert (info.width, info.height) == picture.shape[1::-1] == size
    assert red_corner(picture) == corner


@pytest.mark.parametrize(("name", "white"), [("a.png", np.uint16(65535)), ("a.tif", np.float32(1))])
def test_deep_grey_is_scaled_and_not_clipped(tmp_path, name, white):
    ramp = np.tile(np.linspace(0, 0.8, 96), (8, 1))
    Image.fromarray((ramp * white).astype(white.dtype)).save(tmp_path / name)
    assert read(tmp_path / name)[..., 0] == pytest.approx(ramp * 255, abs=1)


@pytest.mark.parametrize("name", ["a.png", "a.gif"])
def test_what_lies_under_transparency_is_not_seen(tmp_path, name):
    alpha = np.where(PICTURE[..., 0] == 255, 255, 0).astype(np.uint8)
    Image.fromarray(np.dstack([PICTURE, alpha])).save(tmp_path / name)
    assert (read(tmp_path / name) == np.where(alpha[..., None], PICTURE, 255)).all()


def test_an_animation_is_its_first_frame(tmp_path):
    first, second = Image.fromarray(PICTURE), Image.fromarray(255 - PICTURE)
    first.save(tmp_path / "a.gif", save_all=True, append_images=[second])
    assert (read(tmp_path / "a.gif") == PICTURE).all()


def test_content_decides_and_not_the_name(tmp_path):
    Image.fromarray(PICTURE).save(tmp_path / "100% #1 é.mp4", "PNG")
    assert probe(tmp_path / "100% #1 é.mp4").kind == "image"


def test_large_pictures_shrink_and_small_ones_stay(tmp_path):
    Image.fromarray(clock_frame(0, 3000, 1000)).save(tmp_path / "a.jpg")
    Image.new("RGB", (1, 1)).save(tmp_path / "b.png")
    assert read(tmp_path / "a.jpg").shape == (32, 96, 3)
    assert read(tmp_path / "b.png").shape == (1, 1, 3)


@pytest.mark.parametrize("bits", [8, 10])
def test_a_tiled_heic_photo_is_whole_and_upright(tmp_path, bits):
    heif = pytest.importorskip("pillow_heif", reason="the heic extra is not installed")
    upright = clock_frame(10, 640, 384)
    stored = np.rot90(upright) if bits == 8 else np.rot90(upright).astype(np.uint16) * 257
    (exif := Image.Exif())[0x0112] = 6
    photo = heif.from_bytes("RGB" if bits == 8 else "RGB;16", (384, 640), stored.tobytes())
    photo.save(path := tmp_path / "IMG_1.HEIC", exif=exif.tobytes(), tile_size=256)
    assert b"grid" in path.read_bytes()
    assert probe(path) == MediaInfo("image", 0, 640, 384, False, False)
    assert np.abs(pictures_at(path, [0], 640)[0].astype(int) - upright).mean() < 3
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(UnreadableMediaError, match="cut off"):
        read(path)
