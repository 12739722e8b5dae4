"""Media to words on all cores, for import and prediction alike."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from semilatent.errors import UnreadableMediaError
from semilatent.features.codebook import Codebook
from semilatent.features.extract import Extraction, Span, extract
from semilatent.media.probe import MediaInfo
from semilatent.parallel import ordered_map
from semilatent.progress import Progress
from semilatent.storage.shards import Occurrences

Result = TypeVar("Result")

MISSING_FILE = "The file was not found."
NOTHING_TO_DESCRIBE = "The row has no file, text or histogram."

_SPANS_PER_TASK = 16  # So that one long recording uses every core, and results stay small.


@dataclass(frozen=True)
class Piece:
    """A file, or a span of one, and the modalities that it is to be encoded in."""

    key: int
    path: Path
    span: Span
    modalities: tuple[str, ...]
    cost: float = 1.0  # Its share of the progress bar


@dataclass(frozen=True)
class EncodedMedia:
    info: MediaInfo
    poster: bytes
    occurrences: dict[str, Occurrences]


def span_of(start: float, end: float) -> Span:
    return None if math.isnan(start) else start, None if math.isnan(end) else end


def quantised(extraction: Extraction, codebooks: Mapping[str, Codebook]) -> EncodedMedia:
    occurrences = {
        name: Occurrences(codebooks[name].quantise(found.vectors), found.places)
        for name, found in extraction.descriptors.items()
        if name in codebooks
    }
    return EncodedMedia(extraction.info, extraction.poster, occurrences)


def extract_pieces(
    pieces: Sequence[Piece],
    finish: Callable[[Piece, Extraction], Result],
    stage: str,
    progress: Progress,
) -> Iterator[tuple[Piece, Result | UnreadableMediaError]]:
    """Decode each piece once. `finish` runs in the worker, so descriptors do not pile up."""
    done, total = 0.0, sum(piece.cost for piece in pieces)
    if pieces:
        progress(stage, 0, total)
    for results in ordered_map(partial(_extract_task, finish), _tasks(pieces)):
        yield from results
        done += sum(piece.cost for piece, _ in results)
        progress(stage, min(done, total), total)


def _tasks(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    by_file: dict[tuple[Path, tuple[str, ...]], list[Piece]] = {}
    for piece in pieces:
        by_file.setdefault((piece.path, piece.modalities), []).append(piece)
    for same in by_file.values():
        same.sort(key=lambda piece: piece.span[0] or 0)
        for first in range(0, len(same), _SPANS_PER_TASK):
            yield same[first : first + _SPANS_PER_TASK]


def _extract_task(
    finish: Callable[[Piece, Extraction], Result], task: list[Piece]
) -> list[tuple[Piece, Result | UnreadableMediaError]]:
    results: list[tuple[Piece, Result | UnreadableMediaError]] = []
    extractions = extract(task[0].path, [piece.span for piece in task], task[0].modalities)
    try:
        for piece, found in zip(task, extractions, strict=True):
            results.append(
                (piece, finish(piece, found) if isinstance(found, Extraction) else found)
            )
    except UnreadableMediaError as error:
        results += [(piece, error) for piece in task[len(results) :]]
    return results
