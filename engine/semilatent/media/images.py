"""Still pictures, read with Pillow as upright 8-bit RGB."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from semilatent.errors import UnreadableMediaError

MAX_PIXELS = 260_000_000
Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow would warn about a phone's 200-megapixel photos.
_FORMATS = ["JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF", "PPM", "JPEG2000"]
_DAMAGE = (
    *(OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error),
    *(TypeError, LookupError, ArithmeticError),  # Pillow lets these out of its parsers.
)
_NO_CACHE = ImageCms.Flags.NOCACHE  # So that threads can share a transform.
_FINEST = 4096  # A longer side is thinned to this first, so that no copy is as large as the whole.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

with suppress(ImportError):
    import pillow_heif

    pillow_heif.register_heif_opener()
    _FORMATS.append("HEIF")


def is_image(path: Path) -> bool:
    """Whether the content is a still picture, whatever the name says."""
    try:
        with Image.open(path, formats=_FORMATS):
            return True
    except (UnidentifiedImageError, FileNotFoundError, IsADirectoryError, PermissionError):
        return False
    except (*_DAMAGE, Image.DecompressionBombError):
        return True  # Recognised, and `open_image` will say what is wrong with it.


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """The picture with only its header read. Faults in the block become one plain error."""
    too_large = f"The picture has more than the limit of {MAX_PIXELS // 10**6} megapixels."
    try:
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise UnreadableMediaError(too_large)
            if image.format == "HEIF" and _is_cut_off(path):  # Its lost tiles would be green.
                raise UnreadableMediaError("The picture is cut off.")
            yield image
    except UnreadableMediaError:
        raise
    except Image.DecompressionBombError as error:
        raise UnreadableMediaError(too_large) from error
    except _DAMAGE as error:
        cause = " ".join(str(error).split())
        raise UnreadableMediaError(f"The picture is damaged or cut off ({cause}).") from error


def _is_cut_off(path: Path) -> bool:
    """Whether a HEIF file ends inside the box that holds its pixels."""
    position, length = 0, path.stat().st_size
    with path.open("rb") as file:
        while position + 16 <= length:
            file.seek(position)
            size, kind, long_size = struct.unpack(">I4sQ", file.read(16))
            position += max(8, long_size if size == 1 else size or length - position)
            if kind == b"mdat" and position > length:
                return True
    return False


def orientation(image: Image.Image) -> int:
    """The EXIF orientation that is still to be applied: 1 is upright, 5 to 8 lie on their side."""
    if image.format == "TIFF":  # Pillow turns these itself.
        return 1
    if image.format == "PNG" and "exif" not in image.info:  # Looking further would decode it.
        return 1
    with suppress(*_DAMAGE):  # Broken EXIF does no harm to the picture.
        return image.getexif().get(ExifTags.Base.Orientation, 1)
    return 1


def fit_within(width: float, height: float, max_side: int) -> tuple[int, int]:
    """The size with the same shape whose longer side is at most `max_side`."""
    scale = min(1.0, max_side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def read_image(path: Path, max_side: int) -> np.ndarray:
    """(height, width, 3) uint8 sRGB. Transparency is white; of an animation, the first frame."""
    with open_image(path) as image:
        turn, profile = _TURNS.get(orientation(image)), image.info.get("icc_profile")
        image.draft(None, fit_within(*image.size, 2 * max_side))
        image.load()
        small = _shrunk(image, max_side)
    if isinstance(profile, bytes) and (transform := _to_srgb(profile, small.mode)):
        small = transform.apply(small)
    if small.mode == "RGBA":
        small = Image.alpha_composite(Image.new("RGBA", small.size, "white"), small)
    return np.array((small if turn is None else small.transpose(turn)).convert("RGB"))


def _shrunk(image: Image.Image, max_side: int) -> Image.Image:
    """In RGB, RGBA or CMYK."""
    size = fit_within(*image.size, max_side)
    mode = "RGBA" if image.has_transparency_data else "CMYK" if image.mode == "CMYK" else "RGB"
    if max(image.size) > 2 * _FINEST:
        image = image.resize(fit_within(*image.size, _FINEST), Image.Resampling.NEAREST)
    plain = _eight_bit(image)
    plain = plain if plain.mode == mode else plain.convert(mode)
    return plain.resize(size, Image.Resampling.BICUBIC, reducing_gap=3.0)


@lru_cache(16)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is broken, or is not one for this mode."""
    with suppress(ImageCms.PyCMSError):
        result = "RGB" if mode == "CMYK" else mode
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, result, flags=_NO_CACHE)
    return None


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale deep grey pictures, which Pillow's own conversion would clip to white."""
    if image.mode != "F" and not image.mode.startswith("I"):
        return image
    values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0)
    peak = float(values.max())
    white = next((level for level in (1, 255, 4095, 65535) if peak <= level), peak)
    return Image.fromarray((values.clip(0) * (255 / white)).round().astype(np.uint8))


def thumbnail(picture: np.ndarray) -> bytes:
    """An RGB picture as a JPEG file."""
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "JPEG", quality=80)
    return buffer.getvalue()
