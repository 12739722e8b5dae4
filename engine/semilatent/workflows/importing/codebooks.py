"""Learning media words from a fixed sample of training items, with bounded memory and disk.

The sample's descriptors wait on the disk until the codebooks exist, so nothing is decoded twice.
"""

import json
import math
import mmap
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from semilatent.features.budget import Span, estimate
from semilatent.features.codebook import SAMPLE_SIZE, Codebook
from semilatent.features.descriptors import Descriptors
from semilatent.features.extract import Extraction
from semilatent.features.modalities import applies
from semilatent.media.probe import MediaInfo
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
    """One file for each piece: a line of JSON, and then its arrays, which are mapped when read."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _path(self, key: int) -> Path:
        return self._folder / f"{key}.spool"

    def holds(self, piece: Piece) -> bool:
        """Files are not forced to the disk, so one that a power cut has shortened is made again."""
        try:
            return set(piece.modalities) <= set(self._load(piece.key)[0]["asked"])
        except (FileNotFoundError, ValueError):
            return False

    def write(self, piece: Piece, extraction: Extraction) -> None:
        arrays = {"poster": np.frombuffer(extraction.poster, np.uint8)}
        for name, found in extraction.descriptors.items():
            arrays |= {f"{name}.{part}": a for part, a in vars(found).items() if a is not None}
        header = {
            "asked": piece.modalities,
            "found": list(extraction.descriptors),
            "info": asdict(extraction.info),
            "arrays": {name: (array.dtype.str, array.shape) for name, array in arrays.items()},
        }
        self._folder.mkdir(parents=True, exist_ok=True)
        with (temporary := self._path(piece.key).with_suffix(".part")).open("wb") as file:
            file.write(json.dumps(header).encode() + b"\n")
            file.writelines(np.ascontiguousarray(array).data for array in arrays.values())
        temporary.replace(self._path(piece.key))

    def _load(self, key: int) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        with self._path(key).open("rb") as file:
            header, offset, stored = json.loads(file.readline()), file.tell(), {}
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        for name, (dtype, shape) in header["arrays"].items():
            stored[name] = np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape)
            offset += stored[name].nbytes
        return header, stored

    def read(self, key: int) -> Extraction:
        header, stored = self._load(key)
        descriptors = {
            name: Descriptors(
                stored[f"{name}.vectors"],
                stored[f"{name}.places"].copy(),
                stored[f"{name}.pooled"].copy() if f"{name}.pooled" in stored else None,
            )
            for name in header["found"]
        }
        return Extraction(MediaInfo(**header["info"]), descriptors, stored["poster"].tobytes())

    def fit(self, modality: str, keys: Sequence[int]) -> Codebook | None:
        """Each item gives an equal share, as far as it can. None if none has the modality."""
        sizes = {key: size for key in keys if (size := len(self._vectors(key, modality)))}
        if not sizes:
            return None
        generator, parts, wanted = np.random.default_rng(0), [], SAMPLE_SIZE
        for place, key in enumerate(sorted(sizes, key=sizes.__getitem__)):
            share = min(sizes[key], wanted // (len(sizes) - place))
            chosen = generator.choice(sizes[key], share, replace=False)
            parts.append(self._vectors(key, modality)[chosen])
            wanted -= share
        return Codebook.fit(modality, np.concatenate(parts))

    def _vectors(self, key: int, modality: str) -> np.ndarray:
        return self._load(key)[1].get(f"{modality}.vectors", np.zeros(0))
