"""Opening videos and sounds with PyAV, and the clock that all times are given on.

Time 0 is where the file's first stream starts, whatever timestamp that has.
"""

import errno
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from semilatent.errors import UnreadableMediaError

MAX_FRAME_PIXELS = 8192 * 4320

# Only formats that hold their own data: a playlist under a video's name would read other files.
_DEMUXERS = (
    "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,asf,ogg,dv,mxf,"
    "wav,w64,aiff,au,caf,flac,mp3,aac,ac3,eac3,amr,wv"
)
_HEIF_BRANDS = {"heic", "heix", "hevc", "heim", "heis", "mif1", "msf1"}
_NO_PERMISSION = "There is no permission to read the file."
_UNKNOWN = "The file is not a video, image or sound in a known format, or it is cut off."
_NEEDS_HEIF = "HEIC photos need one more package: pip install pillow-heif"


def open_container(path: Path, is_known: bool = False) -> InputContainer:
    """The opened file, for the caller to close.

    FFmpeg decodes some frames to describe each stream. With `is_known` it leaves that out where
    the header says enough to decode them later.
    """
    if not path.is_file():
        raise UnreadableMediaError("The file does not exist.")
    if path.stat().st_size == 0:
        raise UnreadableMediaError("The file is empty.")
    options = {"format_whitelist": _DEMUXERS, "protocol_whitelist": "file"}
    try:
        with path.open("rb") as file:
            if is_known and file.read(8)[4:] == b"ftyp":
                options |= {"codec_whitelist": "none"}
        container = av.open(str(path.absolute()), container_options=options)
    except (av.FFmpegError, PermissionError) as error:
        reason = _NEEDS_HEIF if path.suffix.lower() in (".heic", ".heif") else _UNKNOWN
        denied = error.errno == errno.EACCES
        raise UnreadableMediaError(_NO_PERMISSION if denied else reason) from error
    if container.metadata.get("major_brand") in _HEIF_BRANDS:
        container.close()
        raise UnreadableMediaError(_NEEDS_HEIF)  # PyAV would decode one tile of it.
    return container


def picture_stream(container: InputContainer) -> av.VideoStream | None:
    """The first stream of moving pictures. Cover art is not one."""
    for stream in container.streams.video:
        decoder = stream.codec_context
        if decoder is None or stream.disposition & Disposition.attached_pic:
            continue
        if decoder.width * decoder.height > MAX_FRAME_PIXELS:
            raise UnreadableMediaError("The video's frames are larger than the limit of 8K.")
        return stream
    return None


def sound_stream(container: InputContainer) -> av.AudioStream | None:
    """The sound track that a player would choose."""
    usable = [
        stream
        for stream in container.streams.audio
        if stream.codec_context is not None and stream.codec_context.sample_rate
    ]
    return max(usable, key=lambda s: bool(s.disposition & Disposition.default), default=None)


def clock_origin(container: InputContainer) -> float:
    """The timestamp, in seconds, of time 0."""
    return (container.start_time or 0) / av.time_base


def packets(container: InputContainer, *streams: Stream) -> Iterator[av.Packet]:
    """Packets from the present position, as far as the file can be read."""
    with suppress(av.FFmpegError):
        yield from container.demux(*streams)


def seek(container: InputContainer, stream: Stream, time: float) -> bool:
    """Go to a key frame near `time`, if the file allows. With no index it may land after it."""
    stamp = time + clock_origin(container)
    with suppress(av.FFmpegError):
        container.seek(int(stamp / float(stream.time_base)), stream=stream)
        return True
    return False
