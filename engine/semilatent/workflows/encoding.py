"""New items in the words of an existing collection, without adding them to it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np
from scipy import sparse

from semilatent.errors import SemilatentError, UnreadableMediaError
from semilatent.features.budget import Span
from semilatent.features.codebook import Codebook
from semilatent.features.embeddings import EmbeddingWords
from semilatent.features.text import Vocabulary
from semilatent.media.probe import MediaInfo, probe
from semilatent.parallel import run_all
from semilatent.progress import Progress, silent
from semilatent.storage.collection import Collection
from semilatent.storage.manifest import Modality, read_codebook
from semilatent.storage.shards import Occurrences, compact, histograms
from semilatent.storage.sources.archives import content_of, is_zip, unpack
from semilatent.storage.sources.reading import read_source
from semilatent.storage.sources.source import Source
from semilatent.workflows.encoding_media import (
    MISSING_FILE,
    NOTHING_TO_DESCRIBE,
    Piece,
    encode_pieces,
    prepare,
    span_of,
    stacked,
)


@dataclass
class EncodedItem:
    id: str
    path: Path | None
    span: Span
    text: str
    info: MediaInfo | None = None
    poster: bytes | None = None
    occurrences: dict[str, Occurrences] = field(default_factory=dict)
    vectors: dict[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class EncodedSource:
    ids: list[str]
    counts: dict[str, sparse.csr_array]  # Each (n_items, n_words); all zero where an item lacks it
    skipped: list[dict[str, str]]  # id, reason
    items: list[EncodedItem]
    vectors: dict[str, np.ndarray] = field(default_factory=dict)  # Likewise (n_items, n_dimensions)


def encode_source(
    collection: Collection | str | PathLike[str],
    source: str | PathLike[str],
    codebooks: Mapping[str, str],
    progress: Progress = silent,
    embeddings: str | PathLike[str] | None = None,
) -> EncodedSource:
    """Encode any source with these codebook versions, by modality.

    The collection does not change, but for its cache, where a zip is unpacked.
    """
    collection = Collection.of(collection)
    path = Path(source).expanduser().absolute()
    if is_zip(path):
        path = content_of(unpack(path, collection.cache / "unpacked", progress))
    read = read_source(path, embeddings=embeddings, blocks=collection.manifest.blocks)
    modalities = list(map(collection.with_codebooks(codebooks).modality, codebooks))
    check_fits(read, modalities)
    arrays = {name: read_codebook(collection.path, version) for name, version in codebooks.items()}
    ready = load_histograms(read, modalities)
    given = load_embeddings(read, modalities)
    for name, vectors in given.items():
        ready[name] = compact(EmbeddingWords.from_arrays(arrays[name]).counts(vectors))
    items = _items(read)
    media = {
        m.name: Codebook.from_arrays(arrays[m.name]) for m in modalities if m.origin == "media"
    }
    has_words = has_vectors(read, given) | (len(ready) > len(given))
    reasons = {row: reason for row, reason in _reasons(read).items() if not has_words[row]}
    if media:
        reasons |= _encode_media(items, media, progress)
    rows = [row for row in range(len(items)) if row not in reasons]
    kept = [items[row] for row in rows]
    counts = {
        m.name: ready[m.name][rows] if m.name in ready else _counts(m, arrays[m.name], kept)
        for m in modalities
    }
    skipped = [{"id": items[row].id, "reason": reasons[row]} for row in sorted(reasons)]
    pooled = _pooled(modalities, kept) | {name: vectors[rows] for name, vectors in given.items()}
    return EncodedSource([item.id for item in kept], counts, skipped, kept, pooled)


def _counts(
    modality: Modality, codebook: Mapping[str, np.ndarray], items: list[EncodedItem]
) -> sparse.csr_array:
    """The histograms of the items' words. Those of text are found here, and added to the items."""
    if modality.origin == "text":
        vocabulary = Vocabulary.from_arrays(codebook)
        for item in items:
            item.occurrences[modality.name] = encode_text(vocabulary, item.text)
    found = [item.occurrences.get(modality.name, Occurrences.none()) for item in items]
    return histograms(found, modality.n_words)


def _pooled(modalities: list[Modality], items: list[EncodedItem]) -> dict[str, np.ndarray]:
    return {
        one.name: stacked([item.vectors.get(one.name) for item in items], one.n_dimensions)
        for one in modalities
        if one.n_dimensions
    }


def encode_text(vocabulary: Vocabulary, text: str) -> Occurrences:
    return Occurrences.in_text(*vocabulary.encode(text))


def check_fits(source: Source, modalities: list[Modality]) -> None:
    """Refuse a source from which none of these modalities can be made."""
    has = {"media": (source.items["file"] != "").any(), "text": (source.items["text"] != "").any()}
    named = {*source.histograms, *source.embeddings}
    if not any(has.get(one.origin, one.name in named) for one in modalities):
        needs = {"media": "media files", "text": "text"}
        kinds = {"counts": "histograms", "vectors": "embeddings"}
        needed = (
            needs.get(one.origin) or f"{kinds[one.origin]} named {one.name!r}" for one in modalities
        )
        raise SemilatentError(
            f"{source.path.name} has none of what the collection's words are made from: "
            f"{', '.join(dict.fromkeys(needed))}."
        )


def load_histograms(source: Source, modalities: list[Modality]) -> dict[str, sparse.csr_array]:
    """The source's ready-made histograms of these modalities, at the same widths."""
    return {
        modality.name: source.histograms[modality.name].load(modality)
        for modality in modalities
        if modality.origin == "counts" and modality.name in source.histograms
    }


def load_embeddings(source: Source, modalities: Iterable[Modality]) -> dict[str, np.ndarray]:
    """The source's embeddings of these modalities, which must be of the same lengths."""
    found = {}
    for one in modalities:
        if one.origin == "vectors" and one.name in source.embeddings:
            found[one.name] = source.embeddings[one.name]
            if (width := found[one.name].shape[1]) != one.n_dimensions:
                raise SemilatentError(
                    f"The embeddings {one.name!r} have {width} dimensions, and the collection's "
                    f"have {one.n_dimensions}."
                )
        elif one.name in source.named_embeddings:
            raise SemilatentError(f"The collection's {one.name!r} is not made from embeddings.")
    return found


def has_vectors(source: Source, embeddings: Mapping[str, np.ndarray]) -> np.ndarray:
    """(n_items,) bool: which of the source's items have any of these."""
    nothing = np.zeros(len(source.items), bool)
    return np.any([nothing, *(vectors.any(axis=1) for vectors in embeddings.values())], axis=0)


def _items(source: Source) -> list[EncodedItem]:
    columns = (source.items[name].tolist() for name in ("id", "path", "start", "end", "text"))
    return [
        EncodedItem(item_id, source.root / path if path else None, span_of(start, end), text)
        for item_id, path, start, end, text in zip(*columns, strict=True)
    ]


def _reasons(source: Source) -> dict[int, str]:
    file, path, text = (source.items[name] != "" for name in ("file", "path", "text"))
    missing = dict.fromkeys(np.flatnonzero(file & ~path).tolist(), MISSING_FILE)
    return missing | dict.fromkeys(np.flatnonzero(~file & ~text).tolist(), NOTHING_TO_DESCRIBE)


def _encode_media(
    items: list[EncodedItem], codebooks: dict[str, Codebook], progress: Progress
) -> dict[int, str]:
    """Fill in the items, and return the reason for each row that failed."""
    paths = list(dict.fromkeys(item.path for item in items if item.path is not None))
    infos = dict(zip(paths, run_all(_probed, paths), strict=True))
    pieces, reasons = [], {}
    for row, item in enumerate(items):
        if item.path is not None and isinstance(info := infos[item.path], MediaInfo):
            pieces.append(Piece(row, item.path, item.span, tuple(codebooks), info))
        elif item.path is not None:
            reasons[row] = str(info)
    prepare(pieces, progress)
    for piece, result in encode_pieces(pieces, codebooks, progress):
        if isinstance(result, UnreadableMediaError):
            reasons[piece.key] = str(result)
        else:
            item = items[piece.key]
            item.info, item.poster = result.info, result.poster
            item.occurrences, item.vectors = dict(result.occurrences), dict(result.vectors)
    return reasons


def _probed(path: Path) -> MediaInfo | UnreadableMediaError:
    try:
        return probe(path)
    except UnreadableMediaError as error:
        return error
