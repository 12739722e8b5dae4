"""Importing a source into a new or an existing collection."""

import logging
import shutil
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from semilatent.errors import SemilatentError
from semilatent.features.languages import LANGUAGES, chosen_language
from semilatent.progress import Progress, silent
from semilatent.storage import access
from semilatent.storage.collection import Collection
from semilatent.storage.label_commit import append_import, finish_import
from semilatent.storage.label_ledger import Ledger
from semilatent.storage.label_log import create_log, read_log, write_log
from semilatent.storage.labels import LabelState
from semilatent.storage.manifest import (
    MANIFEST,
    Manifest,
    Root,
    write_items,
    write_prototypes,
)
from semilatent.storage.sources.archives import content_of, is_zip, unpack
from semilatent.storage.sources.reading import read_source
from semilatent.storage.sources.source import Source
from semilatent.storage.sources.tables import KnownColumns
from semilatent.storage.sources.usaa import USUAL_BLOCKS, Blocks
from semilatent.workflows.encoding import check_fits, has_vectors, load_embeddings
from semilatent.workflows.encoding_media import MISSING_FILE
from semilatent.workflows.importing.changes import Differences, differences, label_news
from semilatent.workflows.importing.embeddings import store_embeddings
from semilatent.workflows.importing.files import FileChecks, check_files
from semilatent.workflows.importing.histograms import store_histograms
from semilatent.workflows.importing.items import Merge
from semilatent.workflows.importing.lock import clear_up, locked
from semilatent.workflows.importing.media import MediaImport
from semilatent.workflows.importing.preview import SourcePreview, preview_source
from semilatent.workflows.importing.words import learn_text, new_modalities, store_text

__all__ = [
    "LANGUAGES",
    "USUAL_BLOCKS",
    "Differences",
    "SourcePreview",
    "import_source",
    "label_differences",
    "preview_source",
]

_UPLOADS = "media"

_logger = logging.getLogger(__name__)


def import_source(
    source: str | PathLike[str],
    collection: str | PathLike[str],
    modalities: Iterable[str] | None = None,
    positives_only: bool = False,
    progress: Progress = silent,
    *,
    embeddings: str | PathLike[str] | None = None,
    blocks: Blocks | None = None,
    language: str | None = None,
    on_differences: Callable[[Differences], object] | None = None,
) -> dict[str, Any]:
    """Add what is new in the source, and return the collection's totals.

    If it is stopped, the collection stays as it was, and running it again resumes the work.
    `blocks` parts a MATLAB file's columns into modalities, as in {"sift": 5000, "mfcc": 4000}.
    `on_differences` is told what has changed in a collection that existed.
    """
    path, folder = access.chosen_path(source), Path(collection).expanduser().resolve()
    language = chosen_language(language) if language else None
    try:
        with locked(folder, progress):
            finish_import(folder)
            before = Collection(folder) if (folder / MANIFEST).exists() else None
            with _unpacked(path, folder, progress) as content:
                progress("Reading the source", 0, 1)
                read = _read(content, before, positives_only, embeddings, blocks)
                merge = _import(read, folder, before, modalities, language, progress)
                _commit(merge, on_differences if before else None)
            clear_up(folder)
            return _totals(Collection(folder))
    except OSError as error:
        raise SemilatentError(f"The import into {folder} failed: {error}.") from error


def label_differences(
    source: str | PathLike[str],
    collection: Collection | str | PathLike[str],
    positives_only: bool = False,
    progress: Progress = silent,
    *,
    embeddings: str | PathLike[str] | None = None,
    blocks: Blocks | None = None,
) -> Differences:
    """What `import_source` would change. Nothing is stored, and no media is decoded."""
    path = access.chosen_path(source)
    place = collection.path if isinstance(collection, Collection) else collection
    folder = Path(place).expanduser().resolve()
    before = Collection(folder) if (folder / MANIFEST).exists() else None
    with tempfile.TemporaryDirectory() as scratch:
        content = content_of(unpack(path, Path(scratch), progress)) if is_zip(path) else path
        read = _read(content, before, positives_only, embeddings, blocks)
        merge = Merge(folder, before, Manifest.read(folder) if before else Manifest(), read)
        modalities = merge.manifest.modalities
        for name in _join(merge, new_modalities(read, None, modalities), progress)[0]:
            deque(read.histograms[name].parts(modalities.get(name)), 0)  # Reading checks them.
    ledger = Ledger(len(merge.items))
    if before:
        with read_log(folder) as log:
            ledger.catch_up(log)
    return differences(merge, LabelState(ledger), ledger, label_news(merge, ledger))


def _read(
    path: Path,
    before: Collection | None,
    positives_only: bool,
    embeddings: str | PathLike[str] | None,
    blocks: Blocks | None,
) -> Source:
    """A collection remembers its blocks, and what its columns are."""
    known, columns = (before.manifest.blocks, _known_columns(before)) if before else ({}, {})
    source = read_source(path, positives_only, columns, embeddings, blocks or known)
    if blocks and not source.blocks:
        raise SemilatentError(f"Blocks of columns are for a MATLAB file, and {path.name} is none.")
    if known and source.blocks and list(known.items()) != list(source.blocks.items()):
        stated = ",".join(f"{name}={width}" for name, width in known.items())
        raise SemilatentError(f"The collection has the blocks {stated}. Others need a new one.")
    return source


def _known_columns(collection: Collection) -> KnownColumns:
    """A column that has been blank so far may yet turn out to be either."""
    metadata = [name for name, cells in collection.metadata.items() if (cells != "").any()]
    attributes = [term.name for term in collection.label_state().attribute_terms]
    return dict.fromkeys(attributes, True) | dict.fromkeys(metadata, False)


@contextmanager
def _unpacked(path: Path, folder: Path, progress: Progress) -> Iterator[Path]:
    """A zip's media stays in the collection for as long as an item refers to it."""
    if not is_zip(path):
        yield path
        return
    try:
        yield content_of(unpack(path, folder / _UPLOADS, progress))
    finally:
        roots = Manifest.read(folder).roots if (folder / MANIFEST).exists() else []
        used = {Path(root.relative).parts[:2] for root in roots if root.relative}
        for upload in (folder / _UPLOADS).glob("*"):
            if (_UPLOADS, upload.name) not in used:
                shutil.rmtree(upload, ignore_errors=True)
        with suppress(OSError):
            (folder / _UPLOADS).rmdir()


def _import(
    source: Source,
    folder: Path,
    before: Collection | None,
    requested: Iterable[str] | None,
    language: str | None,
    progress: Progress,
) -> Merge:
    manifest = Manifest.read(folder) if before else Manifest()
    new = new_modalities(source, requested, manifest.modalities)
    merge = Merge(folder, before, manifest, source)
    ready, vectors, files, has_words = _join(merge, new, progress)
    store_histograms(merge, ready, progress)
    if "text" in new.values() or (language and "text" in manifest.modalities):
        learn_text(merge, language)
    for name, given in vectors.items():
        store_embeddings(merge, name, given)
    media = MediaImport(merge, files.infos, progress)
    media.learn([name for name, origin in new.items() if origin == "media"])
    _require_words(merge, media, new if requested else source.named_embeddings)
    media.encode()
    merge.drop_failures(media.failures, has_words)
    _require_items(merge)
    store_text(merge, progress)
    merge.describe_media(media.posters.facts(merge.items["media_key"].to_numpy()))
    progress("Saving", 0, 1)
    return merge


def _join(
    merge: Merge, new: dict[str, str], progress: Progress
) -> tuple[list[str], dict[str, Any], FileChecks, np.ndarray]:
    """Find each item's row. Returns the histograms, vectors and files, and who has ready words."""
    source = merge.source
    ready = _ready_histograms(merge, new)
    files = check_files(source, set(merge.earlier["file_key"].tolist()), progress)
    vectors = load_embeddings(source, merge.manifest.modalities.values())
    vectors |= {name: source.embeddings[name] for name in new if new[name] == "vectors"}
    has_words = has_vectors(source, vectors) | bool(ready)
    merge.join(files, has_words)
    _require_items(merge)
    return ready, vectors, files, has_words


def _ready_histograms(merge: Merge, new: dict[str, str]) -> list[str]:
    """The names of those to store."""
    existing = list(merge.manifest.modalities.values())
    if not new and existing and (merge.rows < 0).all():
        try:
            check_fits(merge.source, existing)
        except SemilatentError as error:
            given, stored = (table["id"].iat[0] for table in (merge.source.items, merge.earlier))
            raise SemilatentError(
                f"None of the ids, such as {given!r}, is in the collection, which has ids such as "
                f"{stored!r}. Nor can they be new items: {error}"
            ) from error
    known = [m for m in existing if m.origin == "counts" and m.name in merge.source.histograms]
    for modality in known:
        merge.skip_other_counts(modality)
    return [one.name for one in known] + [name for name in new if new[name] == "counts"]


def _require_items(merge: Merge) -> None:
    if merge.items.empty:
        first = merge.skipped()[0]
        raise SemilatentError(
            f"None of the {len(merge.rows)} items of {merge.source.path.name} can be imported. "
            f"{first['id']!r}: {first['reason']}"
            + f" Paths start from {merge.source.root}."
            * (first["reason"] == MISSING_FILE)
        )


def _require_words(merge: Merge, media: MediaImport, requested: Iterable[str]) -> None:
    lacking = ", ".join(name for name in requested if name not in merge.manifest.modalities)
    if not merge.manifest.modalities:
        merge.drop_failures(media.failures, np.zeros(len(merge.rows), bool))
        _require_items(merge)
        raise SemilatentError(f"No training item has any {lacking or 'media or text'} words.")
    if lacking:
        _logger.warning("Left out, since no training item has such words: %s.", lacking)


def _commit(merge: Merge, report: Callable[[Differences], object] | None) -> None:
    """Labels refer to rows, so they and the manifest that lists those rows commit together."""
    folder, manifest = merge.folder, merge.manifest
    manifest.skipped = merge.skipped()
    by_origin = sorted(manifest.modalities.values(), key=lambda one: one.origin == "text")
    manifest.modalities = {modality.name: modality for modality in by_origin}
    manifest.blocks = merge.source.blocks or manifest.blocks
    if merge.source.prototypes is not None:
        manifest.prototypes = write_prototypes(folder, merge.source.prototypes)
    merge.forget_unused_root()
    if merge.before is None:
        create_log(folder)
    if merge.before is None or not merge.items.equals(merge.earlier):
        manifest.generation += 1
        write_items(folder, manifest.generation, merge.items)
    is_changed = merge.before is None or manifest != merge.before.manifest
    with write_log(folder) as log:
        ledger = Ledger(len(merge.items)).catch_up(log)
        state, news = LabelState(ledger), label_news(merge, ledger)
        if is_changed or news.terms or news.entries:
            files = (merge.source.path, *merge.source.beside)
            read = [Root.of(file.resolve(), folder) for file in files if file.is_file()]
            manifest.sources = list(dict.fromkeys(manifest.sources + read))
            append_import(log, folder, manifest, news.batch, news.terms, news.entries)
            for name in merge.source.subsets.keys() - log.subsets().keys():
                terms = (
                    ledger.ontology.find("attribute", one) for one in merge.source.subsets[name]
                )
                log.save_subset(name, list(terms))
    finish_import(folder)
    if report:
        report(differences(merge, state, ledger, news))


def _totals(collection: Collection) -> dict[str, Any]:
    state = collection.label_state()
    return {
        "collection": str(collection.path),
        "items": len(collection.items),
        "classes": sorted(set(state.class_names()) - {None}),
        "attributes": [term.name for term in state.attribute_terms],
        "modalities": list(collection.modalities),
        "skipped": collection.skipped,
    }
