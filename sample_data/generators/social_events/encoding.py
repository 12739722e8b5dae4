"""Writes a clip as an MP4 that every browser plays."""

from pathlib import Path

import av

from .pen import HEIGHT, PIXELS_PER_UNIT, WIDTH
from .scene import FRAME_RATE, render_frames
from .script import Clip
from .sound import SAMPLE_RATE, render_sound

# One thread makes the bytes repeatable. Many references let a cycle of poses be sent once.
_H264 = {
    "crf": "30",
    "preset": "veryslow",
    "tune": "animation",
    "x264-params": "threads=1:ref=16:scenecut=0:colormatrix=smpte170m",
}
_SOUND_BITS_PER_SECOND = 18_000


def write_clip(clip: Clip, path: Path) -> None:
    with av.open(path, "w", options={"movflags": "+faststart", "fflags": "+bitexact"}) as movie:
        video = movie.add_stream("libx264", FRAME_RATE, _H264)
        video.cctx.width = round(WIDTH * PIXELS_PER_UNIT)
        video.cctx.height = round(HEIGHT * PIXELS_PER_UNIT)
        video.cctx.pix_fmt = "yuv420p"
        audio = movie.add_stream("aac", SAMPLE_RATE, layout="mono")
        audio.cctx.bit_rate = _SOUND_BITS_PER_SECOND
        for image in render_frames(clip):
            movie.mux(video.encode(av.VideoFrame.from_image(image)))
        movie.mux(video.encode())
        sound = av.AudioFrame.from_ndarray(render_sound(clip)[None], "fltp", "mono")
        sound.sample_rate, sound.pts = SAMPLE_RATE, 0
        movie.mux(audio.encode(sound))
        movie.mux(audio.encode())
