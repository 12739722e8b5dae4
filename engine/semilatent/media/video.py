"""The frames of a video that are on show at given times, upright and scaled."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from semilatent.errors import UnreadableMediaError
from semilatent.media.container import picture_stream
from semilatent.media.images import fit_within
from semilatent.media.track import Track

_SEEK_BEYOND = 2.0  # Seconds ahead from which a seek may be quicker than decoding on.
_ROUNDING = 0.002  # Some formats keep time in whole milliseconds.

Timed = tuple[float, av.VideoFrame]


class VideoReader(Track[av.VideoStream]):
    """Random access to one video stream, quickest when asked for rising times."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, picture_stream)
        self._scalers: dict[tuple[int, int, str], VideoReformatter] = {}
        self._frames = self._frames_from(0)
        first = next(self._frames, None)
        if first is None:
            self._container.close()
            raise UnreadableMediaError("No frame of the video can be decoded.")
        self._first_time = first[0]
        self._shown: Timed = first
        self._next = next(self._frames, None)
        self._turns = round(first[1].rotation / 90) % 4  # Anticlockwise.
        aspect = self._stream.sample_aspect_ratio or 1
        size = max(1, round(first[1].width * float(aspect))), first[1].height
        self.size = size[::-1] if self._turns % 2 else size  # Upright (width, height).

    def frame_at(self, time: float) -> av.VideoFrame:
        """The frame that a player shows at `time`: the last one that starts no later."""
        time = max(time + _ROUNDING, self._first_time)
        if time < self._shown[0] or self._can_skip_to(time):
            self._frames = self._frames_from(time)
            self._shown = next(self._frames, self._shown)
            self._next = next(self._frames, None)
        while self._next is not None and self._next[0] <= time:
            self._shown, self._next = self._next, next(self._frames, None)
        return self._shown[1]

    def remaining(self) -> Iterator[Timed]:
        """Every frame from the one on show to the last, with its time."""
        yield self._shown
        while self._next is not None:
            self._shown, self._next = self._next, next(self._frames, None)
            yield self._shown

    def pixels(self, frame: av.VideoFrame, size: tuple[int, int], layout: str) -> np.ndarray:
        """The frame upright at (width, height), in the layout "rgb24" or "gray"."""
        width, height = size[::-1] if self._turns % 2 else size
        scaler = self._scalers.setdefault((width, height, layout), VideoReformatter())
        scaled = scaler.reformat(
            frame,
            width,
            height,
            layout,
            interpolation="AREA" if width < frame.width else "BILINEAR",
            dst_color_range=ColorRange.JPEG,
            threads=1,
        )
        return np.array(np.rot90(scaled.to_ndarray(), self._turns), order="C")

    def picture_at(self, time: float, max_side: int) -> np.ndarray:
        """(height, width, 3) uint8."""
        return self.pixels(self.frame_at(time), fit_within(*self.size, max_side), "rgb24")

    def _can_skip_to(self, time: float) -> bool:
        if self._next is None or time < self._next[0] + _SEEK_BEYOND:
            return False
        index, tick = self._stream.index_entries, float(self._stream.time_base or 1)
        if not len(index) or index[len(index) - 1].timestamp * tick - self._origin < time - 60:
            return True  # No index, or one that is built as the file is read.
        key = index.search_timestamp(int((time + self._origin) / tick))
        return key >= 0 and index[key].timestamp * tick - self._origin > self._next[0]
