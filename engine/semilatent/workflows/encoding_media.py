"""Media to words on all cores, for import and prediction alike."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from semilatent.cluster import spread
from semilatent.errors import UnreadableMediaError
from semilatent.features import dino
from semilatent.features.budget import Span, estimate
from semilatent.features.codebook import Codebook
from semilatent.features.extract import Extraction, decode, described
from semilatent.features.modalities import applies
from semilatent.media.probe import MediaInfo
from semilatent.parallel import worker_count
from semilatent.progress import Progress
from semilatent.storage.shards import Occurrences

Result = TypeVar("Result")

MISSING_FILE = "The file was not found."
NOTHING_TO_DESCRIBE = "The row has no file, text, histogram or embedding."

_SPANS_PER_TASK = 16  # So that one long recording uses every core, and results stay small.
_MOST_THREADS = 8  # That decode one video, where there are fewer tasks than cores


@dataclass(frozen=True)
class Piece:
    """A file, or a span of one, and the modalities that it is to be encoded in."""

    key: int
    path: Path
    span: Span
    modalities: tuple[str, ...]
    info: MediaInfo

    @cached_property
    def cost(self) -> float:
        """Roughly its CPU seconds."""
        return estimate(self.info, self.span, self.modalities)[0]

    @property
    def needs_network(self) -> bool:
        return "dino" in self.modalities and applies("dino", self.info)


@dataclass(frozen=True)
class EncodedMedia:
    info: MediaInfo
    poster: bytes
    occurrences: dict[str, Occurrences]
    vectors: dict[str, np.ndarray]  # (n_dimensions,), for the modalities that pool one


def span_of(start: float, end: float) -> Span:
    return None if math.isnan(start) else start, None if math.isnan(end) else end


def quantised(codebooks: Mapping[str, Codebook], extraction: Extraction) -> EncodedMedia:
    occurrences = {
        name: Occurrences(codebooks[name].quantise(found.vectors), found.places)
        for name, found in extraction.descriptors.items()
        if name in codebooks
    }
    found = extraction.descriptors.items()
    vectors = {name: one.pooled for name, one in found if one.pooled is not None}
    return EncodedMedia(extraction.info, extraction.poster, occurrences, vectors)


def encode_pieces(
    pieces: Sequence[Piece], codebooks: Mapping[str, Codebook], progress: Progress
) -> Iterator[tuple[Piece, EncodedMedia | UnreadableMediaError]]:
    return extract_pieces(
        pieces, lambda _, found: quantised(codebooks, found), "Extracting words", progress
    )


def stacked(vectors: Sequence[np.ndarray | None], n_dimensions: int) -> np.ndarray:
    """(n_items, n_dimensions) float32, with an all-zero row for each None."""
    rows = [np.zeros(n_dimensions) if vector is None else vector for vector in vectors]
    return np.array(rows, np.float32).reshape(len(rows), n_dimensions)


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
    tasks = list(_tasks(pieces))
    threads = min(_MOST_THREADS, math.ceil(worker_count() / max(1, len(tasks))))
    for results in spread(partial(_extract_task, finish, threads), tasks):
        yield from results
        done += sum(piece.cost for piece, _ in results)
        progress(stage, min(done, total), total)


def prepare(pieces: Sequence[Piece], progress: Progress) -> None:
    """If the network is needed, say how long all the work will take, and load it or fail now."""
    if any(piece.needs_network for piece in pieces):
        seconds = 1 + sum(piece.cost for piece in pieces) / worker_count()
        about = f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"
        progress(f"Loading DINOv2. The media will take about {about}", 0, 0)
        dino.network()


def _tasks(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    """Spans of one file, or pictures that the network can take as one batch."""
    groups: dict[tuple[Path | None, tuple[str, ...]], list[Piece]] = {}
    for piece in pieces:
        is_batched = piece.needs_network and piece.info.kind == "image"
        groups.setdefault((None if is_batched else piece.path, piece.modalities), []).append(piece)
    for (path, _), same in groups.items():
        same.sort(key=lambda piece: piece.span[0] or 0)
        size = dino.BATCH if path is None else _SPANS_PER_TASK
        for first in range(0, len(same), size):
            yield same[first : first + size]


def _extract_task(
    finish: Callable[[Piece, Extraction], Result], threads: int, task: list[Piece]
) -> list[tuple[Piece, Result | UnreadableMediaError]]:
    by_file = (list(same) for _, same in itertools.groupby(task, lambda piece: piece.path))
    outcomes = described(outcome for same in by_file for outcome in _decoded(same, threads))
    return [
        (piece, finish(piece, found) if isinstance(found, Extraction) else found)
        for piece, found in zip(task, outcomes, strict=True)
    ]


def _decoded(same: list[Piece], threads: int) -> Iterator[Extraction | UnreadableMediaError]:
    """One result for each piece of one file."""
    first, spans, n_done = same[0], [one.span for one in same], 0
    try:
        for found in decode(first.path, spans, first.modalities, first.info, threads):
            n_done += 1
            yield found
    except UnreadableMediaError as error:
        yield from [error] * (len(same) - n_done)
