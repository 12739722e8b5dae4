"""From a media file to descriptors and a poster, with bounded work for each item."""

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from semilatent.errors import UnreadableMediaError
from semilatent.features import colour, dino, mfcc, sift, stip
from semilatent.features.descriptors import Descriptors, joined
from semilatent.features.modalities import MEDIA_MODALITIES, applies
from semilatent.media.images import fit_within, read_image, thumbnail
from semilatent.media.probe import MediaInfo, probed
from semilatent.media.sound import SoundReader
from semilatent.media.video import VideoReader
from semilatent.parallel import serial_blas

__all__ = ["Descriptors", "Extraction", "Span", "decode", "described", "estimate", "extract"]

cv2.setNumThreads(0)  # Files are spread over the cores, so each one's filters stay serial.

Span = tuple[float | None, float | None]
Window = tuple[float, float]

MAX_WORDS = 12_000  # Per item and modality.

_PICTURE_SIDE = 320
_POSTER_SIDE = 256
_STILLS: dict[str, Callable[[np.ndarray, int, int], Descriptors]] = {
    "sift": sift.describe,
    "colour": colour.describe,
}
_WORDS_PER_IMAGE = {"sift": 3000, "colour": 1200}
_WORDS_PER_SECOND = {"sift": 400, "colour": 200, "stip": 560, "mfcc": 260}
_VIDEO_WINDOWS, _VIDEO_WINDOW = 24, 1.5  # A longer item is sampled in this many, of these seconds.
_SOUND_WINDOWS, _SOUND_WINDOW = 30, 4.0


@dataclass
class Extraction:
    """One item's descriptors, for the modalities that it has, and a JPEG to show it by."""

    info: MediaInfo
    descriptors: dict[str, Descriptors]
    poster: bytes
    stills: list[dino.Still] = field(default_factory=list)  # Waiting for the network


Outcome = Extraction | UnreadableMediaError


def extract(
    path: Path | str,
    spans: Sequence[Span],
    modalities: Collection[str],
    info: MediaInfo | None = None,
) -> Iterator[Outcome]:
    """One result per (start, end) span, in the order given. None is the file's start or end.

    A span past the end gives an error as its result; a file that cannot be read raises one.
    """
    return described(decode(Path(path), spans, modalities, info))


def described(outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
    """The same in order, with `dino` descriptors made in batches from their waiting stills."""
    held: list[Outcome] = []
    for outcome in itertools.chain(outcomes, [None]):
        held += [outcome] if outcome is not None else []
        waiting = [one for one in held if isinstance(one, Extraction) and one.stills]
        if outcome is not None and 0 < sum(len(one.stills) for one in waiting) < dino.BATCH:
            continue
        found = dino.describe([one.stills for one in waiting]) if waiting else []
        for extraction, descriptors in zip(waiting, found, strict=True):
            extraction.descriptors["dino"], extraction.stills = descriptors, []
        yield from held
        held = []


def decode(
    path: Path,
    spans: Sequence[Span],
    modalities: Collection[str],
    known: MediaInfo | None,
    threads: int = 1,
) -> Iterator[Outcome]:
    """`extract`, but for what `described` adds. `threads` decode a video, with the same result."""
    with ExitStack() as stack:
        info, video = stack.enter_context(probed(path, known, threads))
        wanted = _wanted(modalities, info)
        if info.kind == "image":
            yield from [_extract_image(path, info, wanted)] * len(spans)
            return
        listens = "mfcc" in wanted or video is None
        sound = stack.enter_context(SoundReader(path, mfcc.RATE)) if listens else None
        for span in spans:
            start, end = _clipped(span, info)
            if end <= start:
                yield UnreadableMediaError(
                    f"The span from {start:g} s holds nothing of a file {info.duration:.4g} s long."
                )
            else:
                yield _extract_span(info, video, sound, (start, end), wanted)


def estimate(info: MediaInfo, span: Span, modalities: Collection[str]) -> tuple[float, int]:
    """Roughly the CPU seconds that an item takes to extract and quantise, and its words."""
    wanted = _wanted(modalities, info)
    seconds, n_words = _classic_estimate(info, span, [name for name in wanted if name != "dino"])
    if "dino" not in wanted:
        return seconds, n_words
    start, end = _clipped(span, info)
    n_frames = 1 if info.kind == "image" else dino.frame_count(end - start)
    return seconds + dino.SECONDS_PER_FRAME * n_frames, n_words + dino.WORDS_PER_FRAME * n_frames


def _classic_estimate(info: MediaInfo, span: Span, wanted: list[str]) -> tuple[float, int]:
    megapixels = info.width * info.height / 1e6
    if info.kind == "image":
        n_words = sum(_WORDS_PER_IMAGE[name] for name in wanted)
        return 0.002 + 0.006 * megapixels + 3e-6 * n_words, n_words
    start, end = _clipped(span, info)
    length = max(0.0, end - start)
    n_words = sum(_budget(name, length) for name in wanted)
    watched = min(length, _VIDEO_WINDOWS * (_VIDEO_WINDOW + 1)) if info.kind == "video" else 0
    heard = min(length, _SOUND_WINDOWS * _SOUND_WINDOW) if info.has_sound else 0
    return 0.005 + watched * (0.008 + 0.09 * megapixels) + 0.002 * heard + 3e-6 * n_words, n_words


def _wanted(modalities: Collection[str], info: MediaInfo) -> list[str]:
    return [name for name in MEDIA_MODALITIES if name in modalities and applies(name, info)]


def _clipped(span: Span, info: MediaInfo) -> Window:
    start, end = span
    return max(0.0, start or 0.0), min(info.duration, math.inf if end is None else end)


def _budget(modality: str, seconds: float) -> int:
    """The most words for an item of that length. A short video gets as many as a long glance."""
    return min(MAX_WORDS, math.ceil(_WORDS_PER_SECOND[modality] * max(seconds, 2.0)))


def _windows(span: Window, most: int, length: float) -> list[Window]:
    """The whole span in pieces that fit in memory, or `most` windows spread evenly over it."""
    start, end = span
    if end - start <= most * length:
        edges = np.linspace(start, end, math.ceil((end - start) / 12) + 1).tolist()
        return list(itertools.pairwise(edges))
    centres = start + (np.arange(most) + 0.5) * (end - start) / most
    return [(centre - length / 2, centre + length / 2) for centre in centres.tolist()]


def _extract_image(path: Path, info: MediaInfo, wanted: list[str]) -> Extraction:
    picture = read_image(path, _PICTURE_SIDE)
    with serial_blas():
        classic = (name for name in wanted if name in _STILLS)
        found = {name: _STILLS[name](picture, _WORDS_PER_IMAGE[name], 0) for name in classic}
    stills = [(0.0, dino.prepared(picture))] if "dino" in wanted else []
    return _extraction(info, found, picture, stills)


def _extract_span(
    info: MediaInfo,
    video: VideoReader | None,
    sound: SoundReader | None,
    span: Window,
    wanted: list[str],
) -> Extraction:
    found: dict[str, Descriptors] = {}
    stills: list[dino.Still] = []
    with serial_blas():
        if sound is not None:
            found["mfcc"], poster = _listen(sound, span)
        if video is not None:
            seen, poster, stills = _watch(video, span, wanted)
            found |= seen
    found = {name: found[name] for name in wanted if name in found}
    return _extraction(info, found, poster, stills)


def _extraction(
    info: MediaInfo, found: dict[str, Descriptors], poster: np.ndarray, stills: list[dino.Still]
) -> Extraction:
    size = fit_within(poster.shape[1], poster.shape[0], _POSTER_SIDE)
    small = cv2.resize(poster, size, interpolation=cv2.INTER_AREA)
    present = {name: part.thinned(MAX_WORDS) for name, part in found.items() if len(part)}
    return Extraction(info, present, thumbnail(small), stills)


def _at(time: float, descriptors: Descriptors) -> Descriptors:
    descriptors.places[:, 3] += time
    return descriptors


def _listen(reader: SoundReader, span: Window) -> tuple[Descriptors, np.ndarray]:
    """MFCC descriptors, and the spectrogram as a picture."""
    windows = _windows(span, _SOUND_WINDOWS, _SOUND_WINDOW)
    limit = _budget("mfcc", span[1] - span[0]) // len(windows)
    levels = [mfcc.log_mel(reader.between(*window)) for window in windows]
    parts = [
        _at(start, mfcc.describe(part, limit))
        for (start, _), part in zip(windows, levels, strict=True)
    ]
    whole = np.concatenate(levels).T[::-1]
    shades = np.clip((whole - max(whole.max() - 70, 0)) * (255 / 70), 0, 255).astype(np.uint8)
    scaled = cv2.resize(shades, (_POSTER_SIDE, _POSTER_SIDE * 5 // 8), interpolation=cv2.INTER_AREA)
    return joined(parts), cv2.applyColorMap(scaled, cv2.COLORMAP_MAGMA)[..., ::-1].copy()


def _watch(
    reader: VideoReader, span: Window, wanted: list[str]
) -> tuple[dict[str, Descriptors], np.ndarray, list[dino.Still]]:
    """Descriptors of shape, colour and motion, a clear frame near the middle, and any for dino."""
    windows = _windows(span, _VIDEO_WINDOWS, _VIDEO_WINDOW)
    parts: dict[str, list[Descriptors]] = {n: [] for n in wanted if n not in ("mfcc", "dino")}
    limits = {name: _budget(name, span[1] - span[0]) // len(windows) for name in parts}
    poster, best = np.zeros((1, 1, 3), np.uint8), -1.0
    seen: list[dino.Still] = []
    for window in windows:
        stills, frames = _read_window(reader, window, "stip" in parts)
        seen += stills if "dino" in wanted else []
        if frames:
            parts["stip"].append(_at(window[0], stip.describe(np.stack(frames), limits["stip"])))
        for time, picture in stills:
            for name in parts.keys() & _STILLS.keys():
                # A still's number picks its patches, so a copy in another format has the same.
                found = _STILLS[name](picture, limits[name] // len(stills), len(parts[name]))
                parts[name].append(_at(time, found))
            centrality = 1 - abs((time - span[0]) / (span[1] - span[0]) - 0.5)
            if (merit := centrality * min(float(picture[::8, ::8].std()), 30)) > best:
                poster, best = picture, merit
    n_frames = min(len(seen), dino.frame_count(span[1] - span[0]))
    chosen = (seen[int((number + 0.5) * len(seen) / n_frames)] for number in range(n_frames))
    for_dino = [(time, dino.prepared(picture)) for time, picture in chosen]
    return {name: joined(found) for name, found in parts.items()}, poster, for_dino


def _read_window(
    reader: VideoReader, window: Window, with_motion: bool
) -> tuple[list[tuple[float, np.ndarray]], list[np.ndarray]]:
    """Timed RGB stills about a second apart, and small grey frames at an even rate, in one pass."""
    start, end = window
    times = np.arange(start, end, 1 / stip.FRAME_RATE).tolist()
    n_stills = max(2, round(end - start))
    chosen = {int((number + 0.5) * len(times) / n_stills) for number in range(n_stills)}
    scale = math.sqrt(stip.FRAME_PIXELS / math.prod(reader.size))
    width, height = (max(16, round(side * scale / 4) * 4) for side in reader.size)
    stills, frames = [], []
    shown = dict(enumerate(times)) if with_motion else {n: times[n] for n in sorted(chosen)}
    for index, frame in zip(shown, reader.frames_at(list(shown.values())), strict=True):
        if with_motion:
            frames.append(reader.pixels(frame, (width, height), "gray"))
        if index in chosen:
            size = fit_within(*reader.size, _PICTURE_SIDE)
            stills.append((times[index], reader.pixels(frame, size, "rgb24")))
    return stills, frames
