"""Still pictures, read with Pillow as upright 8-bit RGB."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from semilatent.errors import UnreadableMediaError

MAX_PIXELS = 160_000_000
Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow would warn about a phone's 108-megapixel photos.
_FORMATS = ["JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF", "PPM", "JPEG2000"]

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
    except (OSError, ValueError, Image.DecompressionBombError):
        return True  # Recognised, and `open_image` will say what is wrong with it.


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """The picture with only its header read. Faults in the block become one plain error."""
    too_large = f"The picture has more than the limit of {MAX_PIXELS // 10**6} megapixels."
    try:
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise UnreadableMediaError(too_large)
            yield image
    except UnreadableMediaError:
        raise
    except Image.DecompressionBombError as error:
        raise UnreadableMediaError(too_large) from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise UnreadableMediaError(f"The picture is damaged or cut off ({error}).") from error


def orientation(image: Image.Image) -> int:
    """The EXIF orientation that is still to be applied: 1 is upright, 5 to 8 lie on their side."""
    if image.format == "TIFF":  # Pillow turns these itself.
        return 1
    if image.format == "PNG" and "exif" not in image.info:  # Looking further would decode it.
        return 1
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def fit_within(width: float, height: float, max_side: int) -> tuple[int, int]:
    """The size with the same shape whose longer side is at most `max_side`."""
    scale = min(1.0, max_side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def read_image(path: Path, max_side: int) -> np.ndarray:
    """(height, width, 3) uint8. Transparent parts are white; of an animation, the first frame."""
    with open_image(path) as image:
        image.draft(None, fit_within(*image.size, 2 * max_side))
        if orientation(image) != 1:
            ImageOps.exif_transpose(image, in_place=True)
        mode = "RGBA" if image.has_transparency_data else "RGB"
        plain = _eight_bit(image)
        plain = plain if plain.mode == mode else plain.convert(mode)
        size = fit_within(*plain.size, max_side)
        small = plain.resize(size, Image.Resampling.BICUBIC, reducing_gap=3.0)
    if mode == "RGBA":
        small = Image.alpha_composite(Image.new("RGBA", size, "white"), small).convert("RGB")
    return np.array(small)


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
