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
from semilatent.features.budget import (
    MAX_WORDS,
    SOUND_WINDOW,
    SOUND_WINDOWS,
    VIDEO_WINDOW,
    VIDEO_WINDOWS,
    WORDS_PER_IMAGE,
    Span,
    Window,
    clipped,
    windows_of,
    word_limit,
)
from semilatent.features.descriptors import Descriptors, joined
from semilatent.features.modalities import applicable
from semilatent.media.images import fit_within, read_image, thumbnail
from semilatent.media.probe import MediaInfo, probed
from semilatent.media.sound import SoundReader
from semilatent.media.video import VideoReader
from semilatent.parallel import serial_blas

cv2.setNumThreads(0)  # Files are spread over the cores, so each one's filters stay serial.

_PICTURE_SIDE = 320
_POSTER_SIDE = 256
_STILLS: dict[str, Callable[[np.ndarray, int, int], Descriptors]] = {
    "sift": sift.describe,
    "colour": colour.describe,
}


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
        wanted = applicable(modalities, info)
        if info.kind == "image":
            yield from [_extract_image(path, info, wanted)] * len(spans)
            return
        listens = "mfcc" in wanted or video is None
        sound = stack.enter_context(SoundReader(path, mfcc.RATE)) if listens else None
        for span in spans:
            start, end = clipped(span, info)
            if end <= start:
                yield UnreadableMediaError(
                    f"The span from {start:g} s holds nothing of a file {info.duration:.4g} s long."
                )
            else:
                yield _extract_span(info, video, sound, (start, end), wanted)


def _extract_image(path: Path, info: MediaInfo, wanted: list[str]) -> Extraction:
    picture = read_image(path, _PICTURE_SIDE)
    with serial_blas():
        classic = (name for name in wanted if name in _STILLS)
        found = {name: _STILLS[name](picture, WORDS_PER_IMAGE[name], 0) for name in classic}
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
    windows = windows_of(span, SOUND_WINDOWS, SOUND_WINDOW)
    limit = word_limit("mfcc", span[1] - span[0]) // len(windows)
    levels = [mfcc.log_mel(reader.between(*window)) for window in windows]
    parts = [
        _at(start, mfcc.describe(part, limit))
        for (start, _), part in zip(windows, levels, strict=True)
    ]
    whole, size = np.concatenate(levels), (_POSTER_SIDE, _POSTER_SIDE * 5 // 8)
    return joined(parts), mfcc.picture(whole, max(whole.max(), 70), 70, size, cv2.INTER_AREA)


def _watch(
    reader: VideoReader, span: Window, wanted: list[str]
) -> tuple[dict[str, Descriptors], np.ndarray, list[dino.Still]]:
    """Descriptors of shape, colour and motion, a clear frame near the middle, and any for dino."""
    windows = windows_of(span, VIDEO_WINDOWS, VIDEO_WINDOW)
    parts: dict[str, list[Descriptors]] = {n: [] for n in wanted if n not in ("mfcc", "dino")}
    limits = {name: word_limit(name, span[1] - span[0]) // len(windows) for name in parts}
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
