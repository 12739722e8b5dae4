"""Sound: mel-frequency cepstral coefficients, with how they change around each moment."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from semilatent.features.descriptors import Descriptors, Family, Recipe, joined

RECIPE = Recipe(1, (Family(600, 40, 0.5),))

RATE = 22050
_WINDOW, _HOP, _BANDS = 512, 256, 48
_FLOOR = 1e-9  # Band power of the quietest sound that counts: 90 dB below full scale.


@cache
def _mel_filters() -> np.ndarray:
    """(frequencies, bands) triangles, evenly spaced in mels."""
    mels = np.log1p(fft.rfftfreq(_WINDOW, 1 / RATE) / 700)
    centres, spacing = np.linspace(mels[0], np.log1p(10000 / 700), _BANDS + 2, retstep=True)
    return np.maximum(0, 1 - np.abs(mels[:, None] - centres[1:-1]) / spacing).astype(np.float32)


def log_mel(sound: np.ndarray) -> np.ndarray:
    """(frames, bands) decibels above the floor. Frame i is centred on sample i * hop."""
    padded = np.pad(np.nan_to_num(sound).clip(-1e5, 1e5), _WINDOW // 2)
    taper = (np.hanning(_WINDOW) * 4 / _WINDOW).astype(np.float32)
    spectrum = fft.rfft(sliding_window_view(padded, _WINDOW)[::_HOP] * taper)
    power = (spectrum.real**2 + spectrum.imag**2) @ _mel_filters()
    return 10 * np.log10(1 + power / np.float32(_FLOOR))


def describe(levels: np.ndarray, limit: int) -> Descriptors:
    """At most `limit` descriptors of a `log_mel` spectrogram; none where it is silent."""
    cepstra = fft.dct(levels, norm="ortho")[:, :20]
    mean = ndimage.uniform_filter1d(cepstra, 9, axis=0)
    spread = np.sqrt(ndimage.uniform_filter1d((cepstra - mean) ** 2, 17, axis=0).clip(0))
    vectors = np.hstack([np.zeros((len(levels), 1)), mean, spread * 2]).astype(np.float16)
    places = np.zeros((len(levels), 4), np.float32)
    places[:, 3] = np.arange(len(levels)) * (_HOP / RATE)
    audible = levels.max(axis=1) > 6
    return joined([Descriptors(vectors[audible], places[audible])]).thinned(limit)
