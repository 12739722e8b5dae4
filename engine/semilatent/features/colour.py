"""Colour: small layouts of CIELAB colour and roughness, on a dense grid at two scales."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from semilatent.features.descriptors import (
    Descriptors,
    Family,
    Recipe,
    grid_places,
    grid_shape,
    joined,
)

RECIPE = Recipe(1, (Family(800, 30, 0.8),))

_GRIDS = (32, 16)  # Cells across a square picture.
_SIDE = 3  # Cells across a patch.
_BLACK = 8  # A picture with nothing brighter has no colour.
_HEIGHT_RANGE = 200  # The last entry is the height in the frame.


def describe(picture: np.ndarray, limit: int, seed: int = 0) -> Descriptors:
    """At most `limit` descriptors of an RGB picture; none if it is black."""
    if picture.max() < _BLACK:
        return joined([])
    rows, columns = grid_shape(picture, _GRIDS[0], _SIDE)
    small = cv2.resize(picture, (columns * 4, rows * 4))
    lab = cv2.cvtColor(small, cv2.COLOR_RGB2Lab).astype(np.float32)
    light = cv2.extractChannel(lab, 0)
    layers = lab, cv2.absdiff(light, cv2.blur(light, (3, 3)))
    fine = cv2.merge([_shrunk(layer, rows, columns) for layer in layers])
    grids = fine, _shrunk(fine, *grid_shape(picture, _GRIDS[1], _SIDE))
    places, entries = _patches(tuple(grid.shape[:2] for grid in grids))
    kept = Descriptors(np.arange(len(places)), places).thinned(limit, seed)
    coded = _coded(np.concatenate([grid.reshape(-1, 4) for grid in grids]))
    vectors = np.zeros((len(kept), 2 + entries.shape[1]), np.uint8)
    vectors[:, 1:-1] = coded.take(entries.take(kept.vectors, 0))
    vectors[:, -1] = kept.places[:, 1] * _HEIGHT_RANGE
    return Descriptors(vectors, kept.places.copy())


def _shrunk(layers: np.ndarray, rows: int, columns: int) -> np.ndarray:
    return cv2.resize(layers, (columns, rows), interpolation=cv2.INTER_AREA)


def _coded(cells: np.ndarray) -> np.ndarray:
    """(4, n) uint8. Roots spread out the faint colours and slight roughness of most patches."""
    layers = cells.T.copy()
    chroma = layers[1:3] - 128
    layers[0] *= 0.5
    layers[1:3] = 128 + 12 * np.sign(chroma) * (np.sqrt(np.abs(chroma) + 2) - 2**0.5)
    layers[3] = 24 * np.sqrt(layers[3])
    return layers.round().clip(0, 255).astype(np.uint8)


@lru_cache(32)
def _patches(shapes: tuple[tuple[int, int], ...]) -> tuple[np.ndarray, np.ndarray]:
    """Every patch's place, and where its entries are among the coded cells of all the grids."""
    sizes = [rows * columns for rows, columns in shapes]
    numbers = np.split(np.arange(4 * sum(sizes)).reshape(4, -1).T, np.cumsum(sizes)[:-1])
    entries = [
        sliding_window_view(grid.reshape(*shape, 4), (_SIDE, _SIDE), (0, 1)).reshape(-1, 36)
        for grid, shape in zip(numbers, shapes, strict=True)
    ]
    return np.concatenate([grid_places(*shape, _SIDE) for shape in shapes]), np.concatenate(entries)
