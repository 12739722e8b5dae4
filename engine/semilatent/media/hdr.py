"""High dynamic range video, as phones record it, brought to the range of ordinary video.

The curves are those of ITU-R BT.2100, and HDR's white for paper is that of BT.2408.
"""

from functools import cache

import av
import numpy as np
from av.video.reformatter import ColorTrc

_WHITE = 203.0  # Nits
_KNEE = 0.75  # Of white. Brighter light is squeezed into what is left.
_GAMMA = 2.4
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], "f4"
)
_LUMINANCE = np.array([0.2627, 0.678, 0.0593], "f4")


def is_hdr(frame: av.VideoFrame) -> bool:
    return frame.color_trc in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)


def tone_mapped(picture: np.ndarray, transfer: int) -> np.ndarray:
    """The same shape in uint8, from a grey or BT.2020 RGB picture."""
    light, is_grey = _light(transfer)[picture], picture.ndim == 2
    if transfer == ColorTrc.ARIB_STD_B67:  # From the scene's light to a 1,000-nit display's.
        light *= 1000 * (light if is_grey else (light @ _LUMINANCE)[..., None]) ** 0.2
    light = (light if is_grey else light @ _BT2020_TO_BT709.T).clip(0) / _WHITE
    squeezed = _KNEE + (1 - _KNEE) * np.tanh((light - _KNEE) / (1 - _KNEE))
    return (255 * np.minimum(light, np.maximum(squeezed, _KNEE)) ** (1 / _GAMMA) + 0.5).astype("u1")


@cache
def _light(transfer: int) -> np.ndarray:
    """By 8-bit level: nits for PQ, and the scene's light from 0 to 1 for HLG."""
    signal = np.linspace(0, 1, 256, dtype=np.float32)
    if transfer == ColorTrc.ARIB_STD_B67:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, bright)
    root = signal ** (1 / 78.84375)
    return 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** 6.277395
