"""Sound: mel-frequency cepstral coefficients, and how they change around each moment.

Each moment gives six descriptors, one per family, over ever longer contexts. Several small
vocabularies let two recordings of one kind of sound share words, where one large one would give
each recording words of its own. Only the first family depends on loudness.
"""

from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from semilatent.features.descriptors import Descriptors, Family, Recipe, in_families, joined

RECIPE = Recipe(
    1, tuple(Family(128, 24, whitening) for whitening in (0.7, 0.7, 0.3, 0.7, 0.3, 0.3))
)

RATE = 22050
_WINDOW, _HOP, _BANDS = 512, 256, 48
_RHYTHM_STEP = 8  # Frames. Rhythm changes too slowly to be measured at each moment.
_AUDIBLE = 6  # Decibels above the floor.
_FLOOR = 1e-9  # Band power of the quietest sound that counts: 90 dB below full scale.


@cache
def _mel_filters() -> np.ndarray:
    """(frequencies, bands) triangles, evenly spaced in mels."""
    mels = np.log1p(fft.rfftfreq(_WINDOW, 1 / RATE) / 700)
    centres, spacing = np.linspace(mels[0], np.log1p(10000 / 700), _BANDS + 2, retstep=True)
    return np.maximum(0, 1 - np.abs(mels[:, None] - centres[1:-1]) / spacing).astype(np.float32)


def log_mel(sound: np.ndarray) -> np.ndarray:
    """(frames, bands) decibels above the floor. Frame i is centred on sample i × hop."""
    finite = np.where(np.isnan(sound), 0, sound).clip(-1e5, 1e5)
    padded = np.pad(finite - finite.sum() / max(1, len(finite)), _WINDOW // 2)  # No DC offset.
    taper = (np.hanning(_WINDOW) * 4 / _WINDOW).astype(np.float32)
    spectrum = fft.rfft(sliding_window_view(padded, _WINDOW)[::_HOP] * taper)
    power = (spectrum.real**2 + spectrum.imag**2) @ _mel_filters()
    return 10 * np.log10(1 + power / np.float32(_FLOOR))


def picture(
    levels: np.ndarray, white: float, depth: float, size: tuple[int, int], interpolation: int
) -> np.ndarray:
    """A `log_mel` spectrogram in RGB at (width, height), black from `depth` dB below `white`."""
    shades = np.clip((levels.T[::-1] - (white - depth)) * (255 / depth), 0, 255).astype(np.uint8)
    scaled = cv2.resize(shades, size, interpolation=interpolation)
    return cv2.cvtColor(cv2.applyColorMap(scaled, cv2.COLORMAP_MAGMA), cv2.COLOR_BGR2RGB)


def describe(levels: np.ndarray, limit: int) -> Descriptors:
    """At most `limit` descriptors of a `log_mel` spectrogram; none where it is silent."""
    audible = np.flatnonzero(levels.max(axis=1) > _AUDIBLE)
    n_moments = min(len(audible), limit // len(RECIPE.families))
    if not n_moments:
        return joined([])
    moments = audible[((np.arange(n_moments) + 0.5) * len(audible) / n_moments).astype(int)]
    cepstra = fft.dct(levels, norm="ortho")[:, :24]
    registers = levels.reshape(len(levels), 6, -1).mean(axis=2)
    beats, nearest = np.unique(moments // _RHYTHM_STEP * _RHYTHM_STEP, return_inverse=True)
    rhythm = _modulation(cepstra, beats, 128, [1, 2, 4, 8, 14, 22, 32, 48])
    rhythm = np.log(np.add.reduceat(rhythm, [0, 1, 3, 6, 12], axis=1) + 1)
    flutter = _modulation(registers, moments, 32, [1, 2, 3, 5, 8, 12])
    families = [
        cepstra[moments, :13],  # The timbre.
        cepstra[moments, :13] - cepstra[:, :13].mean(axis=0),  # The same, against its surroundings.
        _context(cepstra[:, :6], moments, 9),  # Its course over 0.1 s,
        fft.dct(_context(cepstra[:, :6], moments, 33), norm="ortho")[..., 1:10],  # and over 0.4 s.
        np.log(flutter + 0.02),  # By pitch.
        rhythm[nearest],  # Over 1.5 s.
    ]
    places = np.zeros((n_moments, 4), np.float32)
    places[:, 3] = moments * (_HOP / RATE)
    return in_families(families, places, np.float16)


def _context(tracks: np.ndarray, moments: np.ndarray, length: int) -> np.ndarray:
    """(moments, tracks, length): the frames around each moment, less their mean."""
    padded = np.pad(tracks.T.copy(), ((0, 0), (length // 2, length // 2)), "reflect")
    around = sliding_window_view(padded, length, axis=1).swapaxes(0, 1)[moments]
    around -= (around @ np.full(length, 1 / length, np.float32))[..., None]
    return around


def _modulation(
    tracks: np.ndarray, moments: np.ndarray, length: int, edges: list[int]
) -> np.ndarray:
    """(moments, tracks, bands): the power with which each track swings, by rate of swing."""
    spectrum = fft.rfft(_context(tracks, moments, length) * np.hanning(length).astype(np.float32))
    bands = np.searchsorted(edges, np.arange(spectrum.shape[2]), "right") - 1
    sums = (bands.repeat(2)[:, None] == np.arange(len(edges))) / np.float32(length)
    return np.square(np.ascontiguousarray(spectrum).view(np.float32)) @ sums
