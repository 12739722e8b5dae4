"""Huge and damaged files. They are read in a process whose memory and time are capped."""

import json
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image
from scipy.io import wavfile

from tests.media.makers import beep, clock_frame, write_clock, write_media

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are those of Linux")

_READ_ALL = """
import json, resource, sys, time
from pathlib import Path
from semilatent.errors import UnreadableMediaError
from semilatent.features.extract import extract
from semilatent.features.modalities import CLASSIC_MODALITIES
from semilatent.media.preview import write_preview
import numpy as np

resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[2]) << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[3]),) * 2)
outcomes, folder = {}, Path(sys.argv[1])
for path in sorted(folder.iterdir()):
    print(path.name, file=sys.stderr)
    start, reason = time.process_time(), ""
    try:
        (found,) = extract(path, [(None, None)], CLASSIC_MODALITIES)
        for part in found.descriptors.values():
            assert np.isfinite(part.vectors).all() and np.isfinite(part.places).all()
        if 0 < found.info.duration < 10:
            write_preview(path, folder.with_suffix(".mp4"))
    except UnreadableMediaError as error:
        reason = str(error)
        assert reason and "\\n" not in reason
    outcomes[path.name] = reason, time.process_time() - start
print(json.dumps(outcomes))
"""


def read_all(folder, megabytes=1000, seconds=60):
    """Each file's reason for being refused, or "", and its CPU seconds."""
    command = [sys.executable, "-c", _READ_ALL, folder, str(megabytes), str(seconds)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stderr[-2000:]
    return json.loads(result.stdout)


def write_blank_png(path, width, height, with_pixels=True):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0))
    pixels = zlib.compress(bytes(height * (1 + -(-width // 8)) * with_pixels), 1)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", pixels) + chunk(b"IEND", b""))


def test_the_largest_real_files_are_read_and_larger_ones_refused_at_once(tmp_path):
    write_blank_png(tmp_path / "phone.png", 16_320, 12_240)
    write_blank_png(tmp_path / "over.png", 17_000, 17_000, with_pixels=False)
    write_blank_png(tmp_path / "far-over.png", 10**6, 10**6, with_pixels=False)
    for name, hours in ("three-days.mkv", 72), ("too-long.mkv", 101):
        write_media(tmp_path / name, [clock_frame(0)] * 2, [0, hours * 3600])
    for name, rate in ("slow.wav", 1), ("fast.wav", 10**9):
        wavfile.write(tmp_path / name, rate, np.ones(5000, "i2"))
    data = write_clock(tmp_path / "wide.mp4", 0.2).read_bytes()
    size = data.index(b"avc1", data.index(b"stsd")) + 28
    (tmp_path / "wide.mp4").write_bytes(
        data[:size] + struct.pack(">HH", 12_000, 9000) + data[size + 4 :]
    )
    found = read_all(tmp_path)
    assert found.pop("phone.png")[0] == found.pop("three-days.mkv")[0] == ""
    limits = {".png": "260 megapixels", ".mkv": "100 hours", ".wav": " Hz", ".mp4": "80 megapixels"}
    for name, (reason, seconds) in found.items():
        assert limits[name[-4:]] in reason and seconds < 1, name


def write_intact(folder):
    frames, sound = [clock_frame(n / 3, 48, 32) for n in range(8)], beep(0.3, 0)
    videos = {"mp4": ("libx264", "aac"), "mov": ("libx265", "pcm_s16le"), "ts": ("libx264", "ac3")}
    videos |= {"webm": ("libvpx-vp9", "libopus"), "avi": ("mpeg4", "libmp3lame")}
    for suffix, (codec, sound_codec) in videos.items():
        write_media(
            folder / f"a.{suffix}", frames, sound=sound, codec=codec, sound_codec=sound_codec
        )
    sounds = {"wav": "pcm_s16le", "mp3": "libmp3lame", "flac": "flac", "m4a": "aac"}
    for suffix, codec in (sounds | {"ogg": "libopus", "aiff": "pcm_s16be"}).items():
        write_media(folder / f"a.{suffix}", sound=sound, sound_codec=codec)
    (exif := Image.Exif())[0x0112] = 6
    for suffix in "jpg", "png", "tif", "gif", "webp", "bmp", "avif", "jp2":
        Image.fromarray(frames[0]).save(folder / f"a.{suffix}", exif=exif.tobytes())
    return sorted(folder.iterdir())


def damaged(data, rng):
    """Cut off, with a stretch lost or blank, or with wrong bytes in a header."""
    way, (start, end) = rng.integers(6), np.sort(rng.integers(1, len(data), 2))
    if way < 3:
        return [
            data[:start],
            data[:start] + data[end:],
            data[:start].ljust(end, b"\0") + data[end:],
        ][way]
    values, reach = np.frombuffer(data, np.uint8).copy(), min(len(data), (80, 400, 1500)[way - 3])
    values[rng.integers(-reach * (way == 5), reach, 3)] = rng.choice(
        [0, 1, 127, 255, start % 256], 3
    )
    return values.tobytes()


def write_damaged(folder, count, seed=0):
    for part in "intact", "damaged":
        (folder / part).mkdir(parents=True)
    rng = np.random.default_rng(seed)
    for path in write_intact(folder / "intact"):
        for number in range(count):
            copy = folder / "damaged" / f"{number}{path.suffix}"
            copy.write_bytes(damaged(path.read_bytes(), rng))
    return folder / "damaged"


def test_a_damaged_file_gives_words_and_a_preview_or_a_reason(tmp_path):
    reasons = [reason for reason, _ in read_all(write_damaged(tmp_path, 12)).values()]
    assert 0.2 < np.mean(list(map(bool, reasons))) < 0.8
