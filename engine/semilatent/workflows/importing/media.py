"""Giving every item's media the words that it lacks, in a way that can be stopped and resumed."""

import time
from dataclasses import asdict, replace

import numpy as np

from semilatent.errors import UnreadableMediaError
from semilatent.features.codebook import Codebook
from semilatent.media.probe import MediaInfo
from semilatent.parallel import ordered_map, worker_count
from semilatent.progress import Progress
from semilatent.storage.files import read_json, write_json
from semilatent.storage.manifest import UNFINISHED, Modality, read_codebook, write_codebook
from semilatent.storage.names import keys_of
from semilatent.storage.shards import MediaShards, Occurrences, WordShards, histograms
from semilatent.workflows.encoding_media import (
    EncodedMedia,
    Piece,
    encode_pieces,
    extract_pieces,
    prepare,
    quantised,
    span_of,
    stacked,
)
from semilatent.workflows.importing.codebooks import Spool, choose_sample
from semilatent.workflows.importing.items import Merge

_SHARD_ITEMS, _SHARD_WORDS, _SHARD_SECONDS = 2048, 3_000_000, 30


class MediaImport:
    """`infos` describes each file by its key. Files that it lacks are in the collection."""

    def __init__(self, merge: Merge, infos: dict[int, MediaInfo], progress: Progress) -> None:
        self.posters = MediaShards(merge.folder / "posters")
        self.failures: dict[int, str] = {}  # By media key
        self._merge, self._progress = merge, progress
        self._folder, self._manifest = merge.folder, merge.manifest
        self._spool = Spool(merge.folder / UNFINISHED / "spool")
        self._items = merge.items[merge.items["media_key"] != 0]
        self._infos = self._stored_infos() | infos
        self._codebooks: dict[str, Codebook] = {}
        self._shards: dict[str, WordShards] = {}
        self._waiting: list[tuple[Piece, EncodedMedia]] = []
        self._n_waiting_words, self._saved_at = 0, time.monotonic()

    def _stored_infos(self) -> dict[int, MediaInfo]:
        files = self._merge.earlier.drop_duplicates("file_key")
        facts = self.posters.facts(files["media_key"].to_numpy()).to_pylist()
        pairs = zip(files["file_key"].tolist(), facts, strict=True)
        return {key: MediaInfo(**found) for key, found in pairs if found["kind"]}

    def learn(self, new_modalities: list[str]) -> None:
        """A new modality that no training item turns out to have is left out."""
        for modality in self._manifest.modalities.values():
            if modality.origin == "media":
                self._open(modality.name, modality.codebook)
        if "dino" in (*new_modalities, *self._codebooks):
            prepare(self._pieces(new_modalities), self._progress)
        for name, version in self._fit(new_modalities).items():
            self._open(name, version)
            book = self._codebooks[name]
            modality = Modality(name, book.n_words, version, True, "media", book.n_dimensions)
            self._manifest.modalities[name] = modality

    def encode(self) -> None:
        """What is finished is saved even if the import is cancelled."""
        try:
            self._encode([piece for piece in self._pieces([]) if piece.key not in self.failures])
        finally:
            self._save()
        self._manifest.media_shards = sorted(self.posters.names)
        for name, shards in self._shards.items():
            self._manifest.word_shards[self._manifest.modalities[name].codebook] = sorted(
                shards.names
            )

    def _open(self, name: str, version: str) -> None:
        self._codebooks[name] = Codebook.from_arrays(read_codebook(self._folder, version))
        self._shards[name] = WordShards(self._folder / "words" / version)

    def _pieces(self, unlearnt: list[str]) -> list[Piece]:
        """The media that lacks some words or a poster, and can be found."""
        items = self._items.drop_duplicates("media_key")
        keys = items["media_key"].to_numpy()
        lacks = {name: shards.find(keys) < 0 for name, shards in self._shards.items()}
        lacks |= {name: np.ones(len(keys), bool) for name in unlearnt}
        needed = np.flatnonzero(np.any([self.posters.find(keys) < 0, *lacks.values()], axis=0))
        pieces = []
        for place, item in zip(needed, items.iloc[needed].itertuples(), strict=True):
            path, info = self._merge.path_of(item.root, item.path), self._infos.get(item.file_key)
            if path is not None and info is not None:
                span = span_of(item.start, item.end)
                names = tuple(name for name in lacks if lacks[name][place])
                pieces.append(Piece(item.media_key, path, span, names, info))
        return pieces

    def _samples(self, modalities: list[str]) -> dict[str, list[int]]:
        training = {
            item.media_key: (self._infos[item.file_key], span_of(item.start, item.end))
            for item in self._items[self._items["split"] == "train"].itertuples()
            if item.file_key in self._infos
        }
        return {name: choose_sample(name, training) for name in modalities}

    def _fit(self, modalities: list[str]) -> dict[str, str]:
        """Codebook versions. A stopped import's are used again if it had the same sample."""
        if not modalities:
            return {}
        samples = self._samples(modalities)
        record = self._folder / UNFINISHED / f"codebooks{keys_of([repr(samples)])[0]}.json"
        if record.exists():
            return read_json(record)["versions"]
        spooled = self._fill_spool(modalities, {key for keys in samples.values() for key in keys})
        kept = {name: [key for key in keys if key in spooled] for name, keys in samples.items()}
        self._progress("Learning the words", 0, len(kept))
        each = ordered_map if len(kept) >= worker_count() else map  # Else each uses all cores.
        versions, fitted = {}, each(lambda name: self._spool.fit(name, kept[name]), kept)
        for done, (name, codebook) in enumerate(zip(kept, fitted, strict=True), 1):
            if codebook:
                versions[name] = write_codebook(self._folder, name, codebook.arrays())
            self._progress("Learning the words", done, len(kept))
        if versions:
            write_json(record, {"versions": versions})
        return versions

    def _fill_spool(self, modalities: list[str], keys: set[int]) -> set[int]:
        pieces = [piece for piece in self._pieces(modalities) if piece.key in keys]
        needed = [piece for piece in pieces if not self._spool.holds(piece)]
        stage = "Reading a sample of the media"
        for piece, error in extract_pieces(needed, self._spool.write, stage, self._progress):
            if error is not None:
                self.failures[piece.key] = str(error)
        return {piece.key for piece in pieces} - set(self.failures)

    def _encode(self, pieces: list[Piece]) -> None:
        spooled = {piece.key: piece for piece in pieces if self._spool.holds(piece)}
        from_spool = ordered_map(
            lambda key: quantised(self._codebooks, self._spool.read(key)), spooled
        )
        for done, (piece, encoded) in enumerate(zip(spooled.values(), from_spool, strict=True), 1):
            self._add(piece, encoded)
            self._progress("Encoding the sample", done, len(spooled))
        rest = [piece for piece in pieces if piece.key not in spooled]
        for piece, result in encode_pieces(rest, self._codebooks, self._progress):
            if isinstance(result, UnreadableMediaError):
                self.failures[piece.key] = str(result)
            else:
                self._add(piece, result)

    def _add(self, piece: Piece, encoded: EncodedMedia) -> None:
        """A modality that the item lacks is stored empty, so that it is not sought again."""
        found = {
            name: encoded.occurrences.get(name, Occurrences.none()) for name in piece.modalities
        }
        self._waiting.append((piece, replace(encoded, occurrences=found)))
        self._n_waiting_words += sum(len(one.words) for one in found.values())
        is_full = len(self._waiting) >= _SHARD_ITEMS or self._n_waiting_words >= _SHARD_WORDS
        if is_full or time.monotonic() - self._saved_at > _SHARD_SECONDS:
            self._save()

    def _save(self) -> None:
        waiting, self._waiting, self._n_waiting_words = self._waiting, [], 0
        for name, shards in self._shards.items():
            if found := {piece.key: one for piece, one in waiting if name in one.occurrences}:
                book, keys = self._codebooks[name], np.array(list(found), np.int64)
                items = [one.occurrences[name] for one in found.values()]
                vectors = [one.vectors.get(name) for one in found.values()]
                pooled = stacked(vectors, book.n_dimensions) if book.n_dimensions else None
                shards.add(keys, histograms(items, book.n_words), items, pooled)
        stored = self.posters.find(np.array([piece.key for piece, _ in waiting], np.int64))
        records = [
            {"key": piece.key, "poster": encoded.poster, **asdict(encoded.info)}
            for (piece, encoded), position in zip(waiting, stored, strict=True)
            if position < 0
        ]
        if records:
            self.posters.add(records)
        self._saved_at = time.monotonic()
