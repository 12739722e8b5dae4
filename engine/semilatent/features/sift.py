"""Shape and texture: upright RootSIFT on a dense grid, at several scales."""

from functools import lru_cache

import cv2
import numba
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from semilatent.features.descriptors import (
    Descriptors,
    Family,
    Recipe,
    grid_places,
    grid_shape,
    in_families,
    joined,
)
from semilatent.features.directions import polar, vote

RECIPE = Recipe(1, (Family(1200, 48, 0.3),))

_GRIDS = (44, 30, 20, 13)  # Cells across a square picture. A patch is 4 × 4 cells.
_CELL = 6  # Pixels.
_FLAT = 0.5  # Gradient, in grey levels per pixel, below which a patch fades to "plain".
_HEIGHT_RANGE = 128  # The last entry is the height in the frame, which tells sky from water.


def describe(picture: np.ndarray, limit: int) -> Descriptors:
    """About `limit` descriptors of an RGB picture; none if it is one flat tone."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    if np.ptp(grey) < 4:
        return joined([])
    shapes = [grid_shape(grey, cells, 4) for cells in _GRIDS]
    share = limit / sum((rows - 3) * (columns - 3) for rows, columns in shapes)
    rng = np.random.default_rng(int(grey.sum()))
    parts = []
    for rows, columns in shapes:
        cells = _orientation_cells(grey, rows, columns)
        places = grid_places(rows, columns, 4)
        kept = np.flatnonzero(rng.random(len(places)) < share)
        height = (places[kept, 1:2] * _HEIGHT_RANGE).astype(np.uint8)
        vectors = np.hstack([_root_sift(cells, kept), height])
        parts.append(in_families([vectors], places[kept], np.uint8))
    return joined(parts)


def _orientation_cells(grey: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """(rows, columns, 8): the mean length of the gradient in each cell, by direction."""
    size = columns * _CELL, rows * _CELL
    method = cv2.INTER_AREA if 3 * size[0] < 2 * grey.shape[1] else cv2.INTER_LINEAR
    scaled = cv2.resize(grey, size, interpolation=method).astype(np.float32)
    smooth = cv2.GaussianBlur(scaled, (5, 5), 0.6)
    across, down = (cv2.Sobel(smooth, -1, x, 1 - x, ksize=1) for x in (1, 0))
    bands = np.zeros((rows + 2, size[0] * 8), np.float32)
    _vote_into_bands(*polar(across, down), bands)
    return _column_weights(columns) @ bands[1:-1].reshape(rows, -1, 8)


@lru_cache(32)
def _column_weights(columns: int) -> np.ndarray:
    """(columns, pixels): triangles that share each pixel between the cells on either side."""
    offsets = (np.arange(columns * _CELL) + 0.5) / _CELL - 0.5 - np.arange(columns)[:, None]
    return ((1 - np.abs(offsets)).clip(0) / (2 * _CELL**2)).astype(np.float32)


@numba.njit(nogil=True, cache=True, fastmath=True)
def _vote_into_bands(angles: np.ndarray, lengths: np.ndarray, bands: np.ndarray) -> None:
    """Share each pixel's vote linearly between the rows of cells above and below it."""
    line = np.empty(bands.shape[1], np.float32)
    for y in range(angles.shape[0]):
        line[:] = 0
        for x in range(angles.shape[1]):
            vote(line, x * 8, angles[y, x], lengths[y, x])
        position = (y + 0.5) / _CELL + 0.5
        above, share = int(position), np.float32(position - int(position))
        for entry in range(len(line)):
            bands[above, entry] += line[entry] * (np.float32(1) - share)
            bands[above + 1, entry] += line[entry] * share


def _root_sift(cells: np.ndarray, patches: np.ndarray) -> np.ndarray:
    """(n, 128) uint8 for the numbered patches, with length 255 unless the patch is flat."""
    windows = sliding_window_view(np.sqrt(cells).reshape(len(cells), -1), (4, 32))[:, ::8]
    roots = windows[np.divmod(patches, windows.shape[1])].reshape(-1, 128)
    roots *= 255 / np.sqrt(np.einsum("ij,ij->i", roots, roots) + 16 * _FLAT)[:, None]
    return roots.astype(np.uint8)
