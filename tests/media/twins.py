"""One synthetic scene, and files that hold it in the ways that people's files do.

A red square crosses a textured ground, so its place says both where and when.
"""

import struct
from fractions import Fraction

import cv2
import numpy as np
from av.stream import Disposition
from PIL import Image, ImageCms
from scipy.io import wavfile

from tests.media.makers import write_media

SECONDS, WIDTH, HEIGHT = 3, 160, 96
TIMES = np.arange(25 * SECONDS) / 25


def place_at(time):
    """The square's centre, as fractions of the upright frame."""
    return 0.15 + 0.2 * time, 0.3 + 0.06 * np.abs(time % 0.8 - 0.4) / 0.4


def ground(seed):
    rng = np.random.default_rng(seed)
    tones = cv2.resize(
        rng.uniform(50, 190, (9, 15)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC
    )
    tints = cv2.resize(rng.uniform(-20, 20, (2, 3, 3)), (WIDTH, HEIGHT))
    return (tones[..., None] + tints).clip(0, 255).astype(np.uint8)


def scene(times, seed=0):
    frames = np.stack([ground(seed)] * len(times))
    for frame, time in zip(frames, times, strict=True):
        x, y = np.round(np.multiply(place_at(time), (WIDTH, HEIGHT))).astype(int)
        frame[y - 7 : y + 7, x - 7 : x + 7] = (250, 10, 10)
    return frames


def square_in(picture):
    red = picture[..., 0].astype(int) - picture[..., 1:3].max(axis=2) > 110
    return (np.argwhere(red).mean(axis=0) + 0.5)[::-1] / picture.shape[1::-1]


def tune(rate, seed=0):
    """Chords that come and go, all below 3 kHz."""
    times, rng = np.arange(rate * SECONDS) / rate, np.random.default_rng(seed)
    pitches, beats = rng.uniform(100, 3000, (2, 40, 1)) * [[[1]], [[0.002]]]
    notes = np.sin(2 * np.pi * pitches * times) * (1.1 + np.sin(2 * np.pi * beats * times))
    return (0.02 * notes.sum(axis=0)).astype("f4")


def _resized(frames, width, height=HEIGHT):
    return [cv2.resize(frame, (width, height), interpolation=cv2.INTER_AREA) for frame in frames]


def _shown(anticlockwise=0, mirrored=False, pixel_shape=1):
    def prepare(stream):
        stream.set_display_rotation(anticlockwise, mirrored)
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_shape)

    return prepare


def _hdr(frames, transfer):
    """By BT.2408, with ordinary white at 203 nits. The files keep swscale's BT.601 matrix."""
    to_2020 = np.array(
        [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
    )
    nits = 203 * (frames / 255) ** 2.4 @ to_2020.T
    if transfer == 16:
        power = (nits / 10_000) ** (2610 / 16384)
        signal = ((107 / 128 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    else:
        light = nits / 1000 / (nits @ [0.2627, 0.678, 0.0593] / 1000)[..., None] ** (1 / 6)
        bright = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 1e-9)) + 0.55991073
        signal = np.where(light <= 1 / 12, np.sqrt(3 * light), bright)

    def prepare(stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = transfer, 9

    return {"frames": (255 * signal).round().astype("u1"), "prepare": prepare, **_HEVC}


def _reserved_colours(stream):
    context = stream.codec_context
    context.color_trc = context.color_primaries = context.colorspace = 3


_HEVC = {"codec": "libx265", "pixels": "yuv420p10le"}


def write_videos(folder):
    frames = scene(TIMES)
    on_side = np.rot90(frames, 1, (1, 2)).copy()
    uneven = TIMES[(np.arange(len(TIMES)) % 2 == 0) | (TIMES > 1.5)]
    variants = {
        "clean.mp4": {},
        "other.mp4": {"frames": scene(TIMES, 1)[:, ::-1].copy(), "sound": tune(48000, 1)},
        "portrait.mp4": {"frames": on_side, "prepare": _shown(-90)},
        "portrait.mov": {"frames": on_side, "prepare": _shown(-90), **_HEVC},
        "upside-down.mp4": {"frames": frames[:, ::-1, ::-1].copy(), "prepare": _shown(180)},
        "selfie.mp4": {"frames": frames[:, :, ::-1].copy(), "prepare": _shown(0, True)},
        "wide-pixels.mp4": {"frames": _resized(frames, 120), "prepare": _shown(0, False, "4/3")},
        "wide-pixels.mkv": {"frames": _resized(frames, 120), "prepare": _shown(0, False, "4/3")},
        "wide-portrait.mp4": {
            "frames": _resized(on_side, 72, WIDTH),
            "prepare": _shown(-90, False, "4/3"),
        },
        "uneven.mp4": {"frames": scene(uneven), "times": uneven},
        "sixty.mp4": {"frames": scene(np.arange(180) / 60), "times": np.arange(180) / 60},
        "late.mp4": {"offset": 7},
        "late.ts": {"offset": 100},
        "fragments.mp4": {"options": {"movflags": "frag_keyframe+empty_moov"}},
        "hlg.mov": _hdr(frames, 18),
        "pq.mkv": _hdr(frames, 16),
        "odd-colours.mkv": {"prepare": _reserved_colours},
        "web.webm": {"codec": "libvpx-vp9", "sound_codec": "libopus"},
        "odd-size.mkv": {"frames": _resized(frames, 161, 97), "pixels": "yuv444p"},
        "no-sound.mp4": {"sound": None},
    }
    for name, changes in variants.items():
        write_media(folder / name, **{"frames": frames, "sound": tune(48000)} | changes)
    write_media(folder / "one-frame.mp4", frames[:1])
    whole = write_media(folder / "cut.mp4", frames, sound=tune(48000), options=_INDEX_FIRST)
    whole.write_bytes(whole.read_bytes()[: whole.stat().st_size * 9 // 10])
    return [*variants, "cut.mp4"]


_INDEX_FIRST = {"movflags": "+faststart"}


def _cover(stream):
    stream.disposition = Disposition.attached_pic


def write_sounds(folder):
    wave = {"sound_codec": "pcm_s16le"}
    cover = {"frames": [ground(0)], "codec": "mjpeg", "pixels": "yuvj420p", "prepare": _cover}
    variants = {
        "clean.wav": wave,
        "other.wav": wave | {"sound": tune(48000, 1)},
        "telephone.wav": wave | {"rate": 8000},
        "odd-rate.wav": wave | {"rate": 37_123},
        "studio.wav": {"sound_codec": "pcm_f32le", "rate": 192_000, "layout": "stereo"},
        "surround.flac": {"sound_codec": "flac", "layout": "5.1"},
        "sound-only.mp4": {},
        "sound-only.webm": {"sound_codec": "libopus"},
        "cover.mp4": cover,
        "cover.flac": cover | {"sound_codec": "flac"},
    }
    for name, changes in variants.items():
        write_media(folder / name, **{"sound": tune(changes.get("rate", 48000))} | changes)
    clean = (folder / "clean.wav").read_bytes()
    start = clean.index(b"data")
    title = b"LIST" + struct.pack("<I", 18) + b"INFOINAM" + struct.pack("<I", 6) + b"caf\xe9\xff\0"
    (folder / "latin-1-title.wav").write_bytes(clean[:start] + title + clean[start:])
    (folder / "unfinished.wav").write_bytes(clean[: start + 4] + bytes(4) + clean[start + 8 :])
    samples = np.frombuffer(clean[start + 8 :], "<i2")
    wavfile.write(folder / "array.wav", 48000, np.repeat(samples[:, None], 32, axis=1))
    wavfile.write(folder / "silence.wav", 48000, 0 * samples[:, None])
    wavfile.write(folder / "click.wav", 48000, samples[:100, None])
    return [*variants, "latin-1-title.wav", "unfinished.wav", "array.wav"]


def _swapped_profile():
    """sRGB with its red and blue primaries exchanged."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")


def write_images(folder):
    pixels = scene([1])[0]
    clean, hidden = (
        Image.fromarray(pixels),
        np.dstack([pixels, np.full(pixels.shape[:2], 255, "u1")]),
    )
    variants = {
        "clean.png": (clean, {}),
        "other.png": (Image.fromarray(scene([1], 1)[0, ::-1]), {}),
        "cmyk.jpg": (clean.convert("CMYK"), {"quality": 98}),
        "cmyk.tif": (clean.convert("CMYK"), {"compression": "tiff_lzw"}),
        "palette.png": (clean.quantize(), {}),
        "alpha.png": (Image.fromarray(hidden), {}),
        "lossy.webp": (clean, {"quality": 98}),
        "pages.tif": (clean, {"save_all": True, "append_images": [clean.rotate(180)]}),
        "animated.gif": (clean, {"save_all": True, "append_images": [clean.rotate(180)]}),
        "profile.png": (Image.fromarray(pixels[..., ::-1]), {"icc_profile": _swapped_profile()}),
        "bad-profile.png": (clean, {"icc_profile": b"none"}),
        "bad-exif.webp": (clean, {"exif": b"Exif\0\0broken", "lossless": True}),
    }
    stored = {2: pixels[:, ::-1], 3: pixels[::-1, ::-1], 4: pixels[::-1]}
    stored |= {5: pixels.swapaxes(0, 1), 6: np.rot90(pixels), 8: np.rot90(pixels, -1)}
    for tag, turned in (stored | {7: pixels[::-1, ::-1].swapaxes(0, 1)}).items():
        (exif := Image.Exif())[0x0112] = tag
        for suffix in ("jpg", "avif", "webp") if tag == 6 else ("jpg",):
            options = {"exif": exif, "quality": 98}
            variants[f"turned-{tag}.{suffix}"] = Image.fromarray(turned), options
    for name, (image, options) in variants.items():
        image.save(folder / name, **options)
    for name in "deep.png", "deep.tif":
        cv2.imwrite(str(folder / name), pixels[..., ::-1].astype(np.uint16) * 257)
    return [*variants, "deep.png", "deep.tif"]
