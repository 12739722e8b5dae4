"""How much of an item is read, how many words it gets, and what that will cost."""

import itertools
import math
from collections.abc import Collection

import numpy as np

from semilatent.features import dino
from semilatent.features.modalities import applicable
from semilatent.media.probe import MediaInfo

Span = tuple[float | None, float | None]
Window = tuple[float, float]

MAX_WORDS = 12_000  # Per item and modality.
WORDS_PER_IMAGE = {"sift": 3000, "colour": 1200}
_WORDS_PER_SECOND = {"sift": 400, "colour": 200, "stip": 560, "mfcc": 260}
VIDEO_WINDOWS, VIDEO_WINDOW = 24, 1.5  # A longer item is sampled in this many, of these seconds.
SOUND_WINDOWS, SOUND_WINDOW = 30, 4.0


def estimate(info: MediaInfo, span: Span, modalities: Collection[str]) -> tuple[float, int]:
    """Roughly the CPU seconds that an item takes to extract and quantise, and its words."""
    wanted = applicable(modalities, info)
    seconds, n_words = _classic_estimate(info, span, [name for name in wanted if name != "dino"])
    if "dino" not in wanted:
        return seconds, n_words
    start, end = clipped(span, info)
    n_frames = 1 if info.kind == "image" else dino.frame_count(end - start)
    return seconds + dino.SECONDS_PER_FRAME * n_frames, n_words + dino.WORDS_PER_FRAME * n_frames


def _classic_estimate(info: MediaInfo, span: Span, wanted: list[str]) -> tuple[float, int]:
    megapixels = info.width * info.height / 1e6
    if info.kind == "image":
        n_words = sum(WORDS_PER_IMAGE[name] for name in wanted)
        return 0.002 + 0.006 * megapixels + 3e-6 * n_words, n_words
    start, end = clipped(span, info)
    length = max(0.0, end - start)
    n_words = sum(word_limit(name, length) for name in wanted)
    watched = min(length, VIDEO_WINDOWS * (VIDEO_WINDOW + 1)) if info.kind == "video" else 0
    heard = min(length, SOUND_WINDOWS * SOUND_WINDOW) if info.has_sound else 0
    return 0.005 + watched * (0.008 + 0.09 * megapixels) + 0.002 * heard + 3e-6 * n_words, n_words


def clipped(span: Span, info: MediaInfo) -> Window:
    start, end = span
    return max(0.0, start or 0.0), min(info.duration, math.inf if end is None else end)


def word_limit(modality: str, seconds: float) -> int:
    """The most words for an item of that length. A short video gets as many as a long glance."""
    return min(MAX_WORDS, math.ceil(_WORDS_PER_SECOND[modality] * max(seconds, 2.0)))


def windows_of(span: Window, most: int, length: float) -> list[Window]:
    """The whole span in pieces that fit in memory, or `most` windows spread evenly over it."""
    start, end = span
    if end - start <= most * length:
        edges = np.linspace(start, end, math.ceil((end - start) / 12) + 1).tolist()
        return list(itertools.pairwise(edges))
    centres = start + (np.arange(most) + 0.5) * (end - start) / most
    return [(centre - length / 2, centre + length / 2) for centre in centres.tolist()]
