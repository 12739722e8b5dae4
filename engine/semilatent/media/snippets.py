"""A few seconds of pictures or of sound as a small file in memory, for a page to hold."""

import io
from collections.abc import Sequence

import av
import numpy as np

_SOUND_BITS_PER_SECOND = 32_000


def even_size(width: int, height: int) -> tuple[int, int]:
    """The nearest smaller size that H.264 takes."""
    return max(2, width - width % 2), max(2, height - height % 2)


def sound_frame(samples: np.ndarray, rate: int) -> av.AudioFrame:
    """Mono float32 samples, brought within the range that encoders take."""
    frame = av.AudioFrame.from_ndarray(np.nan_to_num(samples[None]).clip(-1, 1), "fltp", "mono")
    frame.sample_rate = rate
    return frame


def as_mp4(pictures: Sequence[np.ndarray], frame_rate: int) -> bytes:
    """A silent film of RGB pictures of one size."""
    content, (width, height) = io.BytesIO(), even_size(*pictures[0].shape[1::-1])
    with av.open(content, "w", "mp4") as output:
        options = {"preset": "veryfast", "crf": "28", "threads": "1"}
        stream = output.add_stream("libx264", frame_rate, options, width=width, height=height)
        for picture in pictures:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        output.mux(stream.encode(None))
    return content.getvalue()


def as_mp3(samples: np.ndarray, rate: int) -> bytes:
    content = io.BytesIO()
    with av.open(content, "w", "mp3") as output:
        stream = output.add_stream(
            "libmp3lame", rate, layout="mono", bit_rate=_SOUND_BITS_PER_SECOND
        )
        assert isinstance(stream, av.AudioStream)
        output.mux([*stream.encode(sound_frame(samples, rate)), *stream.encode(None)])
    return content.getvalue()
