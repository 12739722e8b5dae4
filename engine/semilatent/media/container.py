"""Opening videos and sounds with PyAV, and the clock that all times are given on.

Time 0 is where the file's first stream starts, whatever timestamp that has.
"""

from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from semilatent.errors import UnreadableMediaError

MAX_FRAME_PIXELS = 80_000_000
SAMPLE_RATES = range(50, 3_072_001)
DECODER_OPTIONS = {"max_pixels": str(MAX_FRAME_PIXELS)}  # Frames may be larger than a header says.

# Only formats that hold their own data: a playlist under a video's name would read other files.
_DEMUXERS = (
    "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,asf,ogg,dv,mxf,"
    "wav,w64,aiff,au,caf,flac,mp3,aac,ac3,eac3,amr,wv"
)
_HEIF_BRANDS = {b"heic", b"heix", b"hevc", b"heim", b"heis", b"mif1", b"msf1"}
_NOT_MOVING = Disposition.attached_pic | Disposition.timed_thumbnails
_UNKNOWN = "The file is not a video, image or sound in a known format, or it is cut off."
_NO_INDEX = "The file is damaged, or cut off before its index. Download or copy it again."
_NEEDS_HEIF = 'HEIC photos need the heic extra (pillow-heif): pip install "semilatent[heic]"'
_DAMAGED_HEIF = "The picture is damaged or cut off."
_TOO_LARGE = (
    f"The video's frames have more than the limit of {MAX_FRAME_PIXELS // 10**6} megapixels."
)


def open_container(path: Path) -> InputContainer:
    """The opened file, for the caller to close."""
    head = _head(path)
    options = {"format_whitelist": _DEMUXERS, "protocol_whitelist": "file"}
    if head[4:8] == b"ftyp":
        if head[8:12] in _HEIF_BRANDS:  # PyAV would decode one tile of it.
            is_readable = find_spec("pillow_heif") is not None
            raise UnreadableMediaError(_DAMAGED_HEIF if is_readable else _NEEDS_HEIF)
        # An MP4's header says enough. FFmpeg would otherwise decode frames to describe it.
        options["codec_whitelist"] = "none"
    try:
        return av.open(str(path.absolute()), container_options=options, options=DECODER_OPTIONS)
    except av.FFmpegError as error:
        raise UnreadableMediaError(_NO_INDEX if head[4:8] == b"ftyp" else _UNKNOWN) from error


def _head(path: Path) -> bytes:
    if not path.is_file():
        raise UnreadableMediaError("The file does not exist.")
    try:
        with path.open("rb") as file:
            head = file.read(12)
    except PermissionError as error:
        raise UnreadableMediaError("There is no permission to read the file.") from error
    if not head:
        raise UnreadableMediaError("The file is empty.")
    return head


def picture_stream(container: InputContainer) -> av.VideoStream | None:
    """The first stream of moving pictures. Cover art is not one."""
    for stream in container.streams.video:
        decoder = stream.codec_context
        if decoder is None or stream.disposition & _NOT_MOVING:
            continue
        if decoder.width * decoder.height > MAX_FRAME_PIXELS:
            raise UnreadableMediaError(_TOO_LARGE)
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
