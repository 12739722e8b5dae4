"""What an import would do, found in about a second."""

import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path

import pandas as pd

from semilatent.errors import UnreadableMediaError
from semilatent.features import dino
from semilatent.features.budget import Span, estimate
from semilatent.features.modalities import applies
from semilatent.features.text import language_of
from semilatent.media.probe import MediaInfo, probe
from semilatent.parallel import worker_count
from semilatent.storage import access
from semilatent.storage.names import fold
from semilatent.storage.sources.archives import content_of, is_zip, unpack, unpacked_bytes
from semilatent.storage.sources.reading import read_source
from semilatent.storage.sources.source import ColumnReading, Source
from semilatent.storage.sources.usaa import Blocks
from semilatent.workflows.encoding_media import span_of
from semilatent.workflows.importing.words import new_modalities

_SAMPLED_ITEMS, _SAMPLING_SECONDS = 40, 0.4
_BYTES_PER_ITEM, _BYTES_PER_POSTER, _BYTES_PER_WORD = 60, 9000, 6
_SECONDS_PER_ITEM, _SECONDS_PER_CODEBOOK, _SECONDS_PER_BYTE = 2e-5, 1.5, 1e-8


@dataclass(frozen=True)
class Offer:
    """A modality that this source could have, if an extra were installed."""

    modality: str
    brings: str
    command: str


_DINO_OFFER = Offer(
    "dino",
    "Words for objects and their parts, from the DINOv2 network. On photos they tell classes "
    "apart far better than shape and colour do. It downloads a model of 90 MB.",
    dino.HOW_TO_INSTALL,
)


@dataclass(frozen=True)
class SourcePreview:
    columns: list[ColumnReading]  # Each has a name, a role in plain words and a few examples
    n_items: int
    n_classes: int
    n_attributes: int
    n_missing_files: int
    missing_files: list[str]  # The first few
    modalities: list[str]  # Judged from a sample of the files
    seconds: float  # Estimates, for a new collection
    n_bytes: int
    offers: list[Offer]
    language: str | None  # That the text would be read in; None without text
    blocks: dict[str, int]  # Of a MATLAB file's columns; empty for any other source


def preview_source(
    source: str | PathLike[str],
    modalities: Iterable[str] | None = None,
    positives_only: bool = False,
    embeddings: str | PathLike[str] | None = None,
    blocks: Blocks | None = None,
) -> SourcePreview:
    """Raises what importing a bad table would raise, and stores nothing."""
    path = access.chosen_path(source)
    read = partial(read_source, positives_only=positives_only, embeddings=embeddings, blocks=blocks)
    if not is_zip(path):
        return _preview(read(path), modalities)
    with tempfile.TemporaryDirectory() as scratch:
        preview = _preview(read(content_of(unpack(path, Path(scratch), sample=True))), modalities)
    return replace(preview, n_bytes=preview.n_bytes + unpacked_bytes(path))


def _preview(source: Source, requested: Iterable[str] | None) -> SourcePreview:
    items, labels = source.items, source.labels
    found = items[items["path"] != ""]
    missing = items["file"][(items["file"] != "") & (items["path"] == "")].unique()
    sample = _sample(source.root, found)
    origins = new_modalities(source, requested, {})
    media = [
        name
        for name, origin in origins.items()
        if origin == "media" and any(applies(name, info) for info, _ in sample)
    ]
    ready = [name for name, origin in origins.items() if origin == "counts"]
    vectors = [name for name, origin in origins.items() if origin == "vectors"]
    n_characters = int(items["text"].str.len().sum()) if "text" in origins.values() else 0
    plain_bytes = 2 * n_characters + sum(source.histograms[name].n_bytes for name in ready)
    plain_bytes += sum(source.embeddings[name].nbytes + 1000 * len(items) for name in vectors)
    costs = [estimate(info, span, media) for info, span in sample]
    cpu_seconds, n_words = (
        sum(c[i] for c in costs) * len(found) / max(1, len(costs)) for i in (0, 1)
    )
    seconds = (cpu_seconds + _SECONDS_PER_CODEBOOK * len(media)) / worker_count()
    seconds += dino.SECONDS_TO_LOAD * ("dino" in media)
    is_offered = not dino.is_installed() and any(applies("dino", info) for info, _ in sample)
    return SourcePreview(
        source.columns,
        len(items),
        len({fold(name) for name in set(labels.classes) if name}),
        len(set(map(fold, labels.attribute_names))),
        len(missing),
        list(missing[:5]),
        [*media, *ready, *vectors, *["text"] * bool(n_characters)],
        seconds + _SECONDS_PER_ITEM * len(items) + _SECONDS_PER_BYTE * plain_bytes,
        int(_BYTES_PER_WORD * n_words + _BYTES_PER_POSTER * len(found))
        + _BYTES_PER_ITEM * len(items)
        + plain_bytes,
        [_DINO_OFFER] * is_offered,
        language_of(items["text"][items["text"] != ""].tolist()) if n_characters else None,
        source.blocks,
    )


def _sample(root: Path, items: pd.DataFrame) -> list[tuple[MediaInfo, Span]]:
    """Random readable items, as many as time allows."""
    sample: list[tuple[MediaInfo, Span]] = []
    deadline = time.monotonic() + _SAMPLING_SECONDS
    for item in items.sample(frac=1, random_state=0)[["path", "start", "end"]].itertuples():
        if len(sample) == _SAMPLED_ITEMS or time.monotonic() > deadline + (0 if sample else 1):
            break
        with suppress(UnreadableMediaError, OSError):
            if (root / item.path).stat().st_size:
                sample.append((probe(root / item.path), span_of(item.start, item.end)))
    return sample
