"""The frames of a video that are on show at given times, upright and scaled."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from semilatent.errors import UnreadableMediaError
from semilatent.media.container import picture_stream
from semilatent.media.hdr import is_hdr, tone_mapped
from semilatent.media.images import fit_within
from semilatent.media.track import Track

_SEEK_BEYOND = 2.0  # Seconds ahead from which a seek may be quicker than decoding on.
_ROUNDING = 0.002  # Some formats keep time in whole milliseconds.
_MOST_STRETCH = 8  # Pixels that are said to be further from square are taken as square.
_INDEXED = "mov", "matroska"  # Formats with one whole frame in each packet, and its exact time

Timed = tuple[float, av.VideoFrame]


class VideoReader(Track[av.VideoStream]):
    """Random access to one video stream, quickest when asked for rising times.

    `size` is the (width, height) at which it is displayed. `is_plain` says that its pixels are
    8-bit 4:2:0 in the standard range of brightness, as every browser takes them.
    """

    def __init__(self, path: Path, threads: int = 1) -> None:
        super().__init__(path, picture_stream, threads)
        self._wanted: list[float] = []
        self._scalers: dict[tuple[int, int, str], VideoReformatter] = {}
        self._frames = self._frames_from(0)
        first = next(self._frames, None)
        if first is None:
            self._container.close()
            raise UnreadableMediaError("No frame of the video can be decoded.")
        self._first_time, self._seek_beyond = first[0], _SEEK_BEYOND
        self._shown: Timed = first
        self._on_side, self._mirrored = _orientation(first[1])
        aspect = self._stream.sample_aspect_ratio or self._stream.codec_context.sample_aspect_ratio
        stretch = aspect if aspect and 1 / _MOST_STRETCH <= aspect <= _MOST_STRETCH else 1
        width, height = max(1, round(first[1].width * stretch)), first[1].height
        self.is_plain = first[1].format.name in ("yuv420p", "yuvj420p") and not is_hdr(first[1])
        self.size: tuple[int, int] = (height, width) if self._on_side else (width, height)

    def close(self) -> None:
        self._frames = iter(())  # They refer to the reader, and would keep its decoder in memory.
        super().close()

    @cached_property
    def _next(self) -> Timed | None:
        return next(self._frames, None)

    def frames_at(self, times: Sequence[float]) -> Iterator[av.VideoFrame]:
        """For each of these rising times, the frame that a player shows. Read them to the end."""
        self._wanted = [max(time + _ROUNDING, self._first_time) for time in times]
        for time in self._wanted:
            is_far = self._next is not None and time > self._next[0] + self._seek_beyond
            if is_far or time < self._shown[0]:
                self._jump(time)
            while self._next is not None and self._next[0] <= time:
                self._shown, self._next = self._next, next(self._frames, None)
            yield self._shown[1]

    def frame_at(self, time: float) -> av.VideoFrame:
        """The frame that a player shows at `time`: the last one that starts no later."""
        (frame,) = self.frames_at([time])
        return frame

    def _packets(self) -> Iterator[av.Packet]:
        """Tell the decoder which frames it may leave out, if no other frame depends on them."""
        decoder, tick = self._stream.codec_context, float(self._stream.time_base)
        is_safe = decoder.name == "h264" and self._container.format.name.startswith(_INDEXED)
        recent: deque[float] = deque(maxlen=16)
        for packet in super()._packets():
            if is_safe and packet.pts is not None:
                start = packet.pts * tick - self._origin
                end = min((time for time in recent if time > start), default=math.inf)
                following = bisect_left(self._wanted, start)
                is_unseen = following < len(self._wanted) and end <= self._wanted[following]
                decoder.skip_frame = "NONREF" if is_unseen else "DEFAULT"
                recent.append(start)
            yield packet

    def remaining(self) -> Iterator[Timed]:
        """Every frame from the one on show to the last, with its time."""
        yield self._shown
        while self._next is not None:
            self._shown, self._next = self._next, next(self._frames, None)
            yield self._shown

    def pixels(self, frame: av.VideoFrame, size: tuple[int, int], layout: str) -> np.ndarray:
        """The frame upright at (width, height), in the layout "rgb24" or "gray"."""
        width, height = size[::-1] if self._on_side else size
        scaler = self._scalers.setdefault((width, height, layout), VideoReformatter())
        scaled = scaler.reformat(
            frame,
            width,
            height,
            layout,
            interpolation="AREA" if width < frame.width else "BILINEAR",
            dst_color_range=ColorRange.JPEG,
            threads=1,
        ).to_ndarray()
        if is_hdr(frame):
            scaled = tone_mapped(scaled, frame.color_trc)
        turned = scaled.swapaxes(0, 1) if self._on_side else scaled
        return (np.flip(turned, self._mirrored) if self._mirrored else turned).copy()

    def picture_at(self, time: float, max_side: int) -> np.ndarray:
        """(height, width, 3) uint8."""
        return self.pixels(self.frame_at(time), fit_within(*self.size, max_side), "rgb24")

    def _jump(self, time: float) -> None:
        """Seek. Where key frames prove to be far apart, decode on for longer the next time."""
        reached = self._shown[0]
        self._frames = self._frames_from(time)
        self._shown = next(self._frames, self._shown)
        self._next = next(self._frames, None)
        if self._shown[0] <= reached < time:
            self._seek_beyond = time - self._shown[0]


def _orientation(frame: av.VideoFrame) -> tuple[bool, tuple[int, ...]]:
    """From the display matrix: whether to swap a frame's axes, and which to reverse after that."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, ()
    x_to_x, x_to_y, _, y_to_x, y_to_y = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    on_side = abs(x_to_y) > abs(x_to_x)
    signs = (x_to_y, y_to_x) if on_side else (y_to_y, x_to_x)
    return on_side, tuple(axis for axis, sign in enumerate(signs) if sign < 0)
