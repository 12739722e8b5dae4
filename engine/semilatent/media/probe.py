"""What a media file holds, found without decoding more than its first frames."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import av
from av.container import InputContainer
from av.stream import Stream

from semilatent.errors import UnreadableMediaError
from semilatent.media.container import (
    SAMPLE_RATES,
    clock_origin,
    open_container,
    packets,
    picture_stream,
    seek,
    sound_stream,
)
from semilatent.media.images import is_image, open_image, orientation
from semilatent.media.video import VideoReader

_VIDEO = "mp4 m4v mov mkv webm avi mpg mpeg ts mts m2ts flv wmv asf ogv 3gp 3g2 vob dv mxf"
_IMAGE = "jpg jpeg jpe jfif png gif webp bmp tif tiff avif heic heif ppm pgm jp2"
_SOUND = "wav mp3 m4a aac ogg oga opus flac wma aif aiff au caf amr ac3 mka weba wv"
MEDIA_SUFFIXES = frozenset(f".{name}" for name in f"{_VIDEO} {_IMAGE} {_SOUND}".split())

MAX_HOURS = 100


@dataclass(frozen=True)
class MediaInfo:
    """`width` and `height` are as displayed upright, and 0 for a sound. `duration` is in seconds,
    and 0 for an image. `playable` says that any browser shows or plays the file as it is."""

    kind: Literal["video", "image", "sound"]
    duration: float
    width: int
    height: int
    has_sound: bool
    playable: bool


def probe(path: Path | str) -> MediaInfo:
    """Describe a file by its content, or raise UnreadableMediaError with the reason."""
    with probed(Path(path)) as (info, _):
        return info


@contextmanager
def probed(
    path: Path, known: MediaInfo | None = None, threads: int = 1
) -> Iterator[tuple[MediaInfo, VideoReader | None]]:
    """The description, unless it is known, and for a video an open reader."""
    if known is not None:
        with VideoReader(path, threads) if known.kind == "video" else nullcontext() as opened:
            yield known, opened
        return
    if is_image(path):
        yield _probe_image(path), None
        return
    with open_container(path) as container:
        video, audio = picture_stream(container), sound_stream(container)
        streams = [stream for stream in (video, audio) if stream is not None]
        if not streams:
            raise UnreadableMediaError("The file has no picture or sound that can be decoded.")
        if video is None and audio and audio.codec_context.sample_rate not in SAMPLE_RATES:
            raise UnreadableMediaError(
                f"The sound's rate of {audio.codec_context.sample_rate:,} Hz is outside the limits "
                f"of {SAMPLE_RATES[0]} to {SAMPLE_RATES[-1]:,} Hz."
            )
        playable, has_sound = _is_playable(container, video, audio), audio is not None
        duration = _duration(path, container, streams)
    if video is None:
        yield MediaInfo("sound", duration, 0, 0, True, playable), None
        return
    with VideoReader(path, threads) as reader:
        playable &= reader.is_plain
        yield MediaInfo("video", duration, *reader.size, has_sound, playable), reader


def _probe_image(path: Path) -> MediaInfo:
    with open_image(path) as image:
        turn = orientation(image)
        width, height = image.size[::-1] if turn in (5, 6, 7, 8) else image.size
        common = image.format in ("JPEG", "MPO") or (
            image.format in ("PNG", "GIF", "WEBP") and turn == 1
        )
        return MediaInfo("image", 0.0, width, height, False, common)


def _duration(path: Path, container: InputContainer, streams: Sequence[Stream]) -> float:
    """Where the data ends. Headers promise too much in a cut-off download, or say nothing."""
    claimed = (container.duration or 0) / av.time_base
    if claimed > 10:
        seek(container, streams[0], claimed - 2)
    end = _last_moment(container, streams)
    if not end:
        with open_container(path) as again:
            end = _last_moment(again, [again.streams[stream.index] for stream in streams])
    if not end:
        raise UnreadableMediaError("The file has a header and no picture or sound after it.")
    return claimed if abs(end - claimed) < 0.1 and claimed else end


def _last_moment(container: InputContainer, streams: Sequence[Stream]) -> float:
    origin, end = clock_origin(container), 0.0
    for packet in packets(container, *streams):
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is not None and packet.time_base:
            end = max(end, (stamp + (packet.duration or 1)) * float(packet.time_base) - origin)
        if end > MAX_HOURS * 3600:
            raise UnreadableMediaError(f"The recording is over the limit of {MAX_HOURS} hours.")
    return end


def _is_playable(
    container: InputContainer, video: av.VideoStream | None, audio: av.AudioStream | None
) -> bool:
    if abs(clock_origin(container)) > 0.06:  # Browsers disagree on such a file's clock.
        return False
    name = container.format.name.split(",")[0]
    sound = audio.codec_context.codec.canonical_name if audio else None
    if audio and not 8000 <= audio.codec_context.sample_rate <= 96000:
        return False
    if audio and name == "mp3" and (audio.codec_context.bit_rate or 1) % 8000:
        return False  # Its bit rate varies, so browsers seek in it by guessing.
    if video is None:
        return (name, sound) in {("mov", "aac"), ("mp3", "mp3"), ("wav", "pcm_s16le")}
    return (
        name == "mov"
        and container.metadata.get("major_brand", "qt").strip() != "qt"
        and video.codec_context.name == "h264"
        and sound in ("aac", None)
    )
