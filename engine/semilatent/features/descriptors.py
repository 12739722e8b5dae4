"""What every extractor returns, and how it asks to be quantised."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np


@dataclass
class Descriptors:
    """Local descriptors, and where and when each occurs.

    `vectors` is (n, d). Column 0 is the descriptor's family: a modality may describe its places
    in several ways, and each way has its own part of the vocabulary.

    `places` is (n, 4) float32: x and y of the centre as fractions of the upright frame's width
    and height, the patch's side as a fraction of the frame's shorter side, and seconds in the
    file. Time is 0 in an image; x, y and size are 0 in a sound.

    `pooled` is (n_dimensions,) float32 for the whole item, where the recipe has one.
    """

    vectors: np.ndarray
    places: np.ndarray
    pooled: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.vectors)

    def thinned(self, limit: int, seed: int = 0) -> "Descriptors":
        """At most `limit` of them, in order. A regular stride would beat against the grid."""
        if len(self) <= limit:
            return self
        kept = np.sort(np.random.default_rng(seed).random(len(self)).argpartition(limit)[:limit])
        return Descriptors(self.vectors.take(kept, 0), self.places.take(kept, 0), self.pooled)


@dataclass(frozen=True)
class Family:
    """How one family of descriptors becomes words."""

    n_words: int
    n_components: int  # Principal components that are kept.
    whitening: float = 0.0  # 0 keeps their variances, 1 makes them equal.


@dataclass(frozen=True)
class Recipe:
    """An extractor's families. `version` rises whenever its descriptors change meaning."""

    version: int
    families: tuple[Family, ...]
    n_dimensions: int = 0  # Of each item's pooled vector


def joined(parts: Iterable[Descriptors]) -> Descriptors:
    """All of them as one."""
    filled = [part for part in parts if len(part)]
    if not filled:
        return Descriptors(np.empty((0, 1), np.uint8), np.empty((0, 4), np.float32))
    if len(filled) == 1:
        return filled[0]
    return Descriptors(
        np.concatenate([part.vectors for part in filled]),
        np.concatenate([part.places for part in filled]),
    )


def in_families(parts: Sequence[np.ndarray], places: np.ndarray, dtype: type) -> Descriptors:
    """One descriptor per place and family, from each family's (places, ...) array."""
    widths = [math.prod(part.shape[1:]) for part in parts]
    vectors: np.ndarray = np.zeros((len(places), len(parts), 1 + max(widths)), dtype)
    vectors[:, :, 0] = np.arange(len(parts))
    for family, (part, width) in enumerate(zip(parts, widths, strict=True)):
        vectors[:, family, 1 : 1 + width] = part.reshape(len(places), width)
    return Descriptors(vectors.reshape(-1, vectors.shape[2]), places.repeat(len(parts), axis=0))


@lru_cache(64)
def grid_places(rows: int, columns: int, side: int) -> np.ndarray:
    """(n, 4) places, row by row, of the squares of `side` cells in a frame of rows × columns."""
    places = np.zeros((rows - side + 1, columns - side + 1, 4), np.float32)
    places[..., 0] = (np.arange(places.shape[1]) + side / 2) / columns
    places[..., 1] = (np.arange(places.shape[0])[:, None] + side / 2) / rows
    places[..., 2] = side / min(rows, columns)
    places.flags.writeable = False
    return places.reshape(-1, 4)


def grid_shape(picture: np.ndarray, cells: float, at_least: int) -> tuple[int, int]:
    """(rows, columns) of a grid of near-square cells over the picture, about cells² in all."""
    stretch = min(max(math.sqrt(picture.shape[1] / picture.shape[0]), 1 / 4), 4)
    return max(at_least, round(cells / stretch)), max(at_least, round(cells * stretch))
