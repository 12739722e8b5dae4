"""One stream of a file, decoded from any moment."""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from types import TracebackType
from typing import Any, Generic, Self, TypeVar

import av
from av.container import InputContainer
from av.stream import Discard

from semilatent.errors import UnreadableMediaError
from semilatent.media.container import DECODER_OPTIONS, clock_origin, open_container, packets, seek

Kind = TypeVar("Kind", av.VideoStream, av.AudioStream)


class Track(Generic[Kind]):
    """Holds the file open until the end of its `with` block. One thread uses it at a time."""

    def __init__(
        self, path: Path, choose: Callable[[InputContainer], Kind | None], threads: int = 1
    ) -> None:
        self._path, self._threads = path, threads
        self._choose: Callable[[InputContainer], Kind | None] = choose
        self._open()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()
        if isinstance(error, av.FFmpegError) and not isinstance(error, OSError):
            raise UnreadableMediaError(f"The file is damaged ({error.strerror}).") from error

    def close(self) -> None:
        self._container.close()

    def _open(self) -> None:
        self._container = open_container(self._path)
        stream = self._choose(self._container)
        if stream is None:
            self._container.close()
            raise UnreadableMediaError("The file has no picture or sound that can be decoded.")
        stream.codec_context.thread_count, stream.codec_context.thread_type = self._threads, "AUTO"
        stream.codec_context.options = dict(DECODER_OPTIONS)
        for other in self._container.streams:
            if other.index != stream.index:
                other.discard = Discard.all
        self._stream: Kind = stream
        self._origin = clock_origin(self._container)
        self._untouched = True

    def _frames_from(self, start: float) -> Iterator[tuple[float, Any]]:
        """(time, frame) to the end, beginning no later than `start` if the stream does.

        Seeks are tried further and further back. Opening the file again always works.
        """
        for lead in (0, 1, 4, 16, 64):
            if lead >= start:
                break
            self._untouched = False
            if seek(self._container, self._stream, start - lead):
                frames = self._decode(None)
                first = next(frames, None)
                if first is not None and first[0] <= start:
                    return chain([first], frames)
        if not self._untouched:
            self._container.close()
            self._open()
        self._untouched = False
        return self._decode(0.0)

    def _packets(self) -> Iterator[av.Packet]:
        return packets(self._container, self._stream)

    def _decode(self, time: float | None) -> Iterator[tuple[float, Any]]:
        """A frame with no timestamp follows the one before. Damaged packets are passed over."""
        tick = float(self._stream.time_base)
        # AVI stores no display times, and those guessed for it come out of order.
        by_decoding_time = self._container.format.name == "avi" and self._stream.type == "video"
        for packet in self._packets():
            try:
                frames = self._stream.decode(packet)
            except av.FFmpegError:
                continue
            for frame in frames:
                stamp = frame.dts if by_decoding_time or frame.pts is None else frame.pts
                time = time if stamp is None else stamp * tick - self._origin
                if time is not None:
                    yield time, frame
                    time += (frame.duration or 0) * tick
