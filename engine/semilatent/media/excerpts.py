"""Pictures and snippets of sound for pages. Times are seconds from the start of the file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from semilatent.media.container import open_container, sound_stream
from semilatent.media.images import is_image, read_image
from semilatent.media.sound import SoundReader
from semilatent.media.video import VideoReader


def pictures_at(path: Path | str, times: Sequence[float], max_side: int) -> list[np.ndarray]:
    """One upright (height, width, 3) uint8 picture per time, in the order given.

    A time past the end gives the last frame, and an image is the same at every time.
    """
    if is_image(Path(path)):
        return [read_image(Path(path), max_side)] * len(times)
    with VideoReader(Path(path)) as reader:
        found = {time: reader.picture_at(float(time), max_side) for time in sorted(set(times))}
    return [found[time] for time in times]


def sound_between(path: Path | str, start: float, end: float, rate: int) -> np.ndarray:
    """(end - start) * rate float32 mono samples, which are silent where the file has no sound."""
    with open_container(Path(path)) as container:
        if sound_stream(container) is None:
            return np.zeros(max(0, round(end * rate) - round(start * rate)), np.float32)
    with SoundReader(Path(path), rate) as reader:
        return reader.between(float(start), float(end))
