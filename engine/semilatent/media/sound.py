"""Stretches of a sound track, mixed to one channel at a chosen rate."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from semilatent.media.container import SAMPLE_RATES, sound_stream
from semilatent.media.track import Track

_RUN_UP = 0.25  # Seconds that decoders and the resampler need to settle after a seek.
_GAP = 0.06  # A jump in timestamps larger than this is a real gap, not rounding.

Chunk = tuple[int, np.ndarray]


class SoundReader(Track[av.AudioStream]):
    """Random access to one audio stream."""

    def __init__(self, path: Path, rate: int) -> None:
        super().__init__(path, sound_stream)
        self._rate = rate

    def between(self, start: float, end: float) -> np.ndarray:
        """float32 samples for exactly that stretch: silence where the track has none."""
        first = round(start * self._rate)
        sound = np.zeros(max(0, round(end * self._rate) - first), np.float32)
        for position, samples in self.chunks(start):
            offset = position - first
            if offset >= len(sound):
                break
            part = samples[max(0, -offset) : len(sound) - offset]
            sound[max(0, offset) :][: len(part)] = part
        return sound

    def chunks(self, start: float = 0.0) -> Iterator[Chunk]:
        """(index of the first sample, samples), from no later than `start` to the end."""
        resampler, setup, position, expected = None, None, 0, 0.0
        for time, frame in self._frames_from(start - _RUN_UP):
            if frame.sample_rate not in SAMPLE_RATES:
                continue
            found = frame.format.name, frame.layout.name, frame.sample_rate
            if found != setup or abs(time - expected) > _GAP:
                yield from _resampled(resampler, None, position)
                resampler = av.AudioResampler("fltp", rate=self._rate)
                setup, position, expected = found, round(time * self._rate), time
            expected += frame.samples / frame.sample_rate
            frame.pts = None
            for chunk in _resampled(resampler, frame, position):
                position += len(chunk[1])
                yield chunk
        yield from _resampled(resampler, None, position)


def _resampled(
    resampler: av.AudioResampler | None, frame: av.AudioFrame | None, position: int
) -> Iterator[Chunk]:
    """The mean of the channels. With no frame, what the resampler still holds."""
    for result in resampler.resample(frame) if resampler else ():
        planes = [
            np.frombuffer(bytes(plane), np.float32, result.samples) for plane in result.planes
        ]
        yield position, sum(planes[1:], planes[0]) / np.float32(len(planes))
        position += result.samples
