"""Shape and texture: upright RootSIFT on a dense grid, at several scales."""

import cv2
import numba
import numpy as np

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
    return _pool(*polar(across, down)) / (2 * _CELL**2)


@numba.njit(nogil=True, cache=True, fastmath=True)
def _pool(angles: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each pixel's vote is shared linearly between the four cells whose centres surround it."""
    height, width = angles.shape
    rows, columns = height // _CELL, width // _CELL
    bands, line = np.zeros((rows + 2, width * 8), np.float32), np.empty(width * 8, np.float32)
    for y in range(height):
        line[:] = 0
        for x in range(width):
            vote(line, x * 8, angles[y, x], lengths[y, x])
        row, below = _neighbours(y)
        for entry in range(width * 8):
            bands[row, entry] += line[entry] * (np.float32(1) - below)
            bands[row + 1, entry] += line[entry] * below
    cells = np.zeros((rows, columns + 2, 8), np.float32)
    for x in range(width):
        column, right = _neighbours(x)
        for row in range(rows):
            for direction in range(8):
                total = bands[row + 1, x * 8 + direction]
                cells[row, column, direction] += total * (np.float32(1) - right)
                cells[row, column + 1, direction] += total * right
    return cells[:, 1:-1].copy()


@numba.njit(nogil=True, cache=True, fastmath=True)
def _neighbours(pixel: int) -> tuple[int, np.float32]:
    """The cell before a pixel, counting from one outside the picture, and the next one's share."""
    position = (pixel + 0.5) / _CELL + 0.5
    return int(position), np.float32(position - int(position))


@numba.njit(nogil=True, cache=True, fastmath=True)
def _root_sift(cells: np.ndarray, patches: np.ndarray) -> np.ndarray:
    """(n, 128) uint8 for the numbered patches, with length 255 unless the patch is flat."""
    rows, columns = cells.shape[:2]
    roots, totals = np.sqrt(cells).reshape(rows, columns * 8), cells.sum(axis=2)
    vectors = np.empty((len(patches), 128), np.uint8)
    for index, patch in enumerate(patches):
        row, column = divmod(patch, columns - 3)
        total = totals[row : row + 4, column : column + 4].sum()
        scale = np.float32(255 / np.sqrt(total + 16 * _FLAT))
        for line in range(4):
            for entry in range(32):
                vectors[index, line * 32 + entry] = roots[row + line, column * 8 + entry] * scale
    return vectors
