"""Synthetic media files whose content says where and when it is."""

from fractions import Fraction

import av
import numpy as np

TICK = Fraction(1, 1000)


def clock_frame(time, width=96, height=64):
    """Grey at 10 levels a second (over again each 20 s), with a red top left corner."""
    frame = np.full((height, width, 3), round(20 + 10 * (time % 20)), np.uint8)
    frame[: height // 4, : width // 4] = (255, 0, 0)
    return frame


def time_shown(picture):
    height, width = picture.shape[:2]
    middle = picture[height * 2 // 5 : height * 3 // 5, width * 2 // 5 : width * 3 // 5]
    return (middle.mean() - 20) / 10


def red_corner(picture):
    redness = picture[..., 0].astype(int) - picture[..., 1]
    corners = {
        "top left": (2, 2),
        "top right": (2, -3),
        "bottom left": (-3, 2),
        "bottom right": (-3, -3),
    }
    return max(corners, key=lambda name: redness[corners[name]])


def beep(seconds, at, rate=48000, pitch=1000):
    """Silence, but for a tone that lasts 0.2 s."""
    times = np.arange(round(seconds * rate)) / rate
    return (0.5 * np.sin(2 * np.pi * pitch * times) * ((times >= at) & (times < at + 0.2))).astype(
        "f4"
    )


def onset(sound, rate):
    return np.flatnonzero(np.abs(sound) > 0.2)[0] / rate


def write_media(
    path,
    frames=(),
    times=None,
    sound=None,
    *,
    codec="libx264",
    pixels="yuv420p",
    sound_codec="aac",
    rate=48000,
    layout="mono",
    offset=0.0,
    prepare=None,
    options=None,
):
    """Frames at 25 a second unless `times` are given. `prepare` adjusts the video stream."""
    with av.open(str(path), "w", container_options=options or {}) as output:
        packets = []
        if len(frames):
            video = output.add_stream(codec, rate=25, options=_QUICK.get(codec, {}))
            encoder = video.codec_context
            encoder.height, encoder.width = frames[0].shape[:2]
            encoder.pix_fmt, encoder.gop_size, encoder.thread_count = pixels, 20, 1
            if times is not None:
                encoder.time_base = TICK
            if prepare:
                prepare(video)
        if sound is not None:
            audio = output.add_stream(sound_codec, rate=rate)
            audio.codec_context.layout = layout
            packets += _encode_sound(audio, sound, rate, layout, offset)
        if len(frames):
            packets += _encode_frames(video, frames, times, offset)
        for packet in sorted(packets, key=lambda p: float(p.time_base) * (p.dts or 0)):
            output.mux(packet)
    return path


def write_clock(path, seconds=3, beep_at=None, **settings):
    frames = [clock_frame(index / 25) for index in range(round(seconds * 25))]
    sound = None if beep_at is None else beep(seconds, beep_at)
    return write_media(path, frames, sound=sound, **settings)


_QUICK = {
    "libx264": {"preset": "veryfast", "crf": "12"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:qp=10:pools=none"},
    "mpeg4": {"qmax": "2"},
    "mpeg2video": {"qmax": "2"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8"},
}


def _encode_frames(stream, frames, times, offset):
    packets = []
    for index, picture in enumerate(frames):
        frame = av.VideoFrame.from_ndarray(picture, "rgb24")
        time = offset + (index / 25 if times is None else times[index])
        frame.pts, frame.time_base = round(time / TICK), TICK
        packets += stream.encode(frame)
    return packets + stream.encode(None)


def _encode_sound(stream, sound, rate, layout, offset):
    channels = av.AudioLayout(layout).nb_channels
    packets = []
    for start in range(0, len(sound), 4096):
        samples = np.repeat(sound[start : start + 4096], channels)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", layout)
        frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
        frame.pts = round(offset * rate) + start
        packets += stream.encode(frame)
    return packets + stream.encode(None)
