"""Copies that any browser plays: MP4 with 8-bit H.264 and AAC, on the source's clock."""

import heapq
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from semilatent.errors import UnreadableMediaError
from semilatent.media.images import fit_within
from semilatent.media.probe import probed
from semilatent.media.sound import SoundReader
from semilatent.media.video import VideoReader

_RATE = 44100
_BT601 = 6  # The matrix that turns RGB into YUV here. Unless told, browsers guess by the size.
_TICK = Fraction(1, 1000)
_SHORTEST_FRAME = 30  # Ticks: faster video is thinned to about 30 frames a second.


def write_preview(path: Path | str, destination: Path | str, max_side: int = 640) -> None:
    """Transcode a video or a sound. `destination` appears whole or not at all."""
    path, destination = Path(path), Path(destination)
    with probed(path) as (info, pictures), ExitStack() as stack:
        if info.kind == "image":
            raise UnreadableMediaError("An image has no preview to play.")
        sounds = stack.enter_context(SoundReader(path, _RATE)) if info.has_sound else None
        destination.parent.mkdir(parents=True, exist_ok=True)
        folder = stack.enter_context(
            tempfile.TemporaryDirectory(prefix=".", dir=destination.parent)
        )
        temporary = Path(folder, "preview.mp4").absolute()
        with av.open(str(temporary), "w", container_options={"movflags": "+faststart"}) as output:
            tracks = [_video_track(output, pictures, info.duration, max_side)] if pictures else []
            tracks += [_sound_track(output, sounds)] if sounds else []
            output.start_encoding()
            for packet in heapq.merge(*tracks, key=lambda p: (p.dts or 0) * float(p.time_base)):
                output.mux(packet)
        temporary.replace(destination)


def _video_track(
    output: OutputContainer, reader: VideoReader, duration: float, max_side: int
) -> Iterator[av.Packet]:
    width, height = (max(2, side - side % 2) for side in fit_within(*reader.size, max_side))
    options = {"preset": "veryfast", "crf": "26", "g": "60", "bf": "0"}
    stream = output.add_stream("libx264", rate=30, options=options)
    encoder = stream.codec_context
    encoder.width, encoder.height, encoder.pix_fmt = width, height, "yuv420p"
    encoder.time_base, encoder.thread_count = _TICK, 1
    encoder.colorspace = _BT601

    def frames() -> Iterator[av.VideoFrame]:
        for tick, source in _thinned(reader, duration):
            frame = av.VideoFrame.from_ndarray(reader.pixels(source, (width, height), "rgb24"))
            frame.pts, frame.time_base = tick, _TICK
            yield frame

    return chain.from_iterable(map(stream.encode, chain(frames(), [None])))


def _thinned(reader: VideoReader, duration: float) -> Iterator[tuple[int, av.VideoFrame]]:
    """(tick, frame), with the first frame shown from the start and the last until the end."""
    last = None
    for time, frame in reader.remaining():
        tick = 0 if last is None else round(time / _TICK)
        if last is None or tick >= last + _SHORTEST_FRAME:
            last = tick
            yield tick, frame
    closing = round(duration / _TICK) - _SHORTEST_FRAME
    if closing >= (last or 0) + _SHORTEST_FRAME:
        yield closing, frame


def _sound_track(output: OutputContainer, reader: SoundReader) -> Iterator[av.Packet]:
    stream = output.add_stream("aac", rate=_RATE, options={"aac_coder": "fast"})
    stream.codec_context.layout, stream.codec_context.bit_rate = "mono", 80_000

    def frames() -> Iterator[av.AudioFrame]:
        written = 0
        for samples in _gapless(reader):
            clean = np.nan_to_num(samples[None]).clip(-1, 1)
            frame = av.AudioFrame.from_ndarray(clean, "fltp", "mono")
            frame.sample_rate, frame.pts, frame.time_base = _RATE, written, Fraction(1, _RATE)
            written += len(samples)
            yield frame

    return chain.from_iterable(map(stream.encode, chain(frames(), [None])))


def _gapless(reader: SoundReader) -> Iterator[np.ndarray]:
    """The track from time 0, with silence in its gaps and overlaps dropped."""
    written = 0
    for position, samples in reader.chunks():
        for start in range(written, position, _RATE):
            yield np.zeros(min(_RATE, position - start), np.float32)
        if len(fresh := samples[max(0, written - position) :]):
            yield fresh
        written = max(written, position + len(samples))
