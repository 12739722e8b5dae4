"""Learning media words from a fixed sample of training items, with bounded memory and disk.

The sample's descriptors wait on the disk until the codebooks exist, so nothing is decoded twice.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from semilatent.features.codebook import SAMPLE_SIZE, Codebook
from semilatent.features.extract import Descriptors, Extraction, Span, estimate
from semilatent.features.modalities import applies
from semilatent.media.probe import MediaInfo
from semilatent.storage.files import read_arrays, write_arrays
from semilatent.workflows.encoding_media import Piece

_SAMPLE_ITEMS = 300
_MOST_SPOOLED = 8 * SAMPLE_SIZE  # Descriptors of one modality


def choose_sample(modality: str, training: Mapping[int, tuple[MediaInfo, Span]]) -> list[int]:
    """Keys are hashes of content, so their order is random, and the same for any order of rows."""
    chosen: list[int] = []
    n_words = 0
    for key in sorted(training):
        if n_words >= _MOST_SPOOLED or (len(chosen) >= _SAMPLE_ITEMS and n_words >= SAMPLE_SIZE):
            break
        if applies(modality, training[key][0]):
            chosen.append(key)
            n_words += estimate(*training[key], [modality])[1]
    return chosen


class Spool:
    """One file of descriptors for each piece."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _path(self, key: int) -> Path:
        return self._folder / f"{key}.npz"

    def holds(self, piece: Piece) -> bool:
        path = self._path(piece.key)
        return path.exists() and set(piece.modalities) <= set(read_arrays(path, "asked")["asked"])

    def write(self, piece: Piece, extraction: Extraction) -> None:
        arrays = {
            "asked": np.array(piece.modalities, str),
            "found": np.array(list(extraction.descriptors), str),
            "sizes": np.array([len(found) for found in extraction.descriptors.values()], int),
            "info": np.array(json.dumps(asdict(extraction.info))),
            "poster": np.frombuffer(extraction.poster, np.uint8),
        }
        for name, found in extraction.descriptors.items():
            arrays |= {f"{name}.vectors": found.vectors, f"{name}.places": found.places}
            if found.pooled is not None:
                arrays[f"{name}.pooled"] = found.pooled
        write_arrays(self._path(piece.key), arrays)

    def read(self, key: int) -> Extraction:
        stored = read_arrays(self._path(key))
        descriptors = {
            name: Descriptors(
                stored[f"{name}.vectors"], stored[f"{name}.places"], stored.get(f"{name}.pooled")
            )
            for name in stored["found"].tolist()
        }
        info = MediaInfo(**json.loads(str(stored["info"])))
        return Extraction(info, descriptors, stored["poster"].tobytes())

    def fit(self, modality: str, keys: Sequence[int]) -> Codebook | None:
        """Each item gives an equal share, as far as it can. None if none has the modality."""
        sizes = {key: size for key in keys if (size := self._size(key, modality))}
        if not sizes:
            return None
        generator, name = np.random.default_rng(0), f"{modality}.vectors"
        parts, wanted = [], SAMPLE_SIZE
        for place, key in enumerate(sorted(sizes, key=sizes.__getitem__)):
            share = min(sizes[key], wanted // (len(sizes) - place))
            chosen = generator.choice(sizes[key], share, replace=False)
            parts.append(read_arrays(self._path(key), name)[name][chosen])
            wanted -= share
        return Codebook.fit(modality, np.concatenate(parts))

    def _size(self, key: int, modality: str) -> int:
        stored = read_arrays(self._path(key), "found", "sizes")
        return int(stored["sizes"][stored["found"] == modality].sum())
