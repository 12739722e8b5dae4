"""Copies that any browser plays: MP4 with 8-bit H.264 and AAC, on the source's clock."""

import heapq
import math
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction
from itertools import chain, count, islice, takewhile
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from semilatent.errors import UnreadableMediaError
from semilatent.media.images import fit_within
from semilatent.media.probe import probed
from semilatent.media.snippets import even_size, sound_frame
from semilatent.media.sound import SoundReader
from semilatent.media.video import VideoReader

_RATE = 44100
_BT601 = 6  # The matrix that turns RGB into YUV here. Unless told, browsers guess by the size.
_TICK = Fraction(1, 1000)
_SHORTEST_FRAME = 30  # Ticks: faster video is thinned to about 30 frames a second.
_MARGIN = 1.0  # Seconds kept on either side of a span
_LONGEST_GAP = 36_000  # Seconds between packets: MP4 has 32 bits for it.


def write_preview(
    path: Path | str,
    destination: Path | str,
    max_side: int = 640,
    span: tuple[float, float] = (0, math.inf),
) -> None:
    """Transcode a video or a sound. `destination` appears whole or not at all.

    Of a span, only that is read. It keeps its times, after a still and silent gap.
    """
    path, destination = Path(path), Path(destination)
    with probed(path) as (info, pictures), ExitStack() as stack:
        if info.kind == "image":
            raise UnreadableMediaError("An image has no preview to play.")
        sounds = stack.enter_context(SoundReader(path, _RATE)) if info.has_sound else None
        start, end = max(0, span[0] - _MARGIN), span[1] + _MARGIN
        destination.parent.mkdir(parents=True, exist_ok=True)
        folder = stack.enter_context(
            tempfile.TemporaryDirectory(prefix=".", dir=destination.parent)
        )
        temporary = Path(folder, "preview.mp4").absolute()
        with av.open(str(temporary), "w", container_options={"movflags": "+faststart"}) as output:
            shown = start, min(end, info.duration)
            tracks = [_video_track(output, pictures, shown, max_side)] if pictures else []
            tracks += [_sound_track(output, sounds, start, end)] if sounds else []
            output.start_encoding()
            for packet in heapq.merge(*tracks, key=lambda p: (p.dts or 0) * float(p.time_base)):
                output.mux(packet)
        temporary.replace(destination)


def _video_track(
    output: OutputContainer, reader: VideoReader, span: tuple[float, float], max_side: int
) -> Iterator[av.Packet]:
    width, height = even_size(*fit_within(*reader.size, max_side))
    options = {"preset": "veryfast", "crf": "26", "g": "60", "bf": "0"}
    stream = output.add_stream("libx264", rate=30, options=options)
    encoder = stream.codec_context
    encoder.width, encoder.height, encoder.pix_fmt = width, height, "yuv420p"
    encoder.time_base, encoder.thread_count = _TICK, 1
    encoder.colorspace = _BT601

    def frames() -> Iterator[av.VideoFrame]:
        for tick, source in _thinned(reader, *span):
            frame = av.VideoFrame.from_ndarray(reader.pixels(source, (width, height), "rgb24"))
            frame.pts, frame.time_base = tick, _TICK
            yield frame

    return chain.from_iterable(map(stream.encode, chain(frames(), [None])))


def _thinned(reader: VideoReader, start: float, end: float) -> Iterator[tuple[int, av.VideoFrame]]:
    """(tick, frame), with the first frame shown from time 0 and the last until the end."""
    shown = reader.frame_at(start)
    for last in range(0, round(start / _TICK) + 1, round(_LONGEST_GAP / _TICK)):
        yield last, shown
    for time, frame in takewhile(
        lambda timed: timed[0] <= end, islice(reader.remaining(), 1, None)
    ):
        shown, tick = frame, round(time / _TICK)
        if tick >= last + _SHORTEST_FRAME:
            last = tick
            yield tick, shown
    closing = round(end / _TICK) - _SHORTEST_FRAME
    if closing >= last + _SHORTEST_FRAME:
        yield closing, shown


def _sound_track(
    output: OutputContainer, reader: SoundReader, start: float, end: float
) -> Iterator[av.Packet]:
    stream = output.add_stream("aac", rate=_RATE, options={"aac_coder": "fast"})
    stream.codec_context.layout, stream.codec_context.bit_rate = "mono", 80_000

    def frames() -> Iterator[av.AudioFrame]:
        written = 0
        for samples in _gapless(reader, start, end):
            frame = sound_frame(samples, _RATE)
            frame.pts, frame.time_base = written, Fraction(1, _RATE)
            written += len(samples)
            yield frame

    def delayed(packet: av.Packet, number: int) -> av.Packet:
        """The first two stay at time 0, and the gap opens after them."""
        delay = round(min(start, max(0, number - 1) * _LONGEST_GAP) / float(packet.time_base))
        packet.pts = packet.dts = (packet.pts or 0) + delay
        return packet

    return map(delayed, chain.from_iterable(map(stream.encode, chain(frames(), [None]))), count())


def _gapless(reader: SoundReader, start: float, end: float) -> Iterator[np.ndarray]:
    """The track from `start` to about `end`, with silence in its gaps and overlaps dropped."""
    written = round(start * _RATE)
    for position, samples in takewhile(lambda chunk: chunk[0] < end * _RATE, reader.chunks(start)):
        for first in range(written, position, _RATE):
            yield np.zeros(min(_RATE, position - first), np.float32)
        if len(fresh := samples[max(0, written - position) :]):
            yield fresh
        written = max(written, position + len(samples))
