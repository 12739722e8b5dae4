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
    joined,
)

RECIPE = Recipe(1, (Family(1500, 64),))

_GRIDS = (44, 30, 20, 13)  # Cells across a square picture. A patch is 4 × 4 cells.
_CELL = 6  # Pixels.
_FLAT = 0.5  # Gradient, in grey levels per pixel, below which a patch fades to "plain".
_HEIGHT_WEIGHT = 0.5


def describe(picture: np.ndarray, limit: int) -> Descriptors:
    """At most about `limit` descriptors of an RGB picture; none if it is one flat tone."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    if np.ptp(grey) < 4:
        return joined([])
    shapes = [grid_shape(grey, cells, 4) for cells in _GRIDS]
    share = limit / sum((rows - 3) * (columns - 3) for rows, columns in shapes)
    rng = np.random.default_rng(int(grey.sum()))
    parts = []
    for rows, columns in shapes:
        size = columns * _CELL, rows * _CELL
        method = cv2.INTER_AREA if size[0] < grey.shape[1] else cv2.INTER_LINEAR
        scaled = cv2.resize(grey, size, interpolation=method).astype(np.float32)
        cells = orientation_cells(cv2.GaussianBlur(scaled, (0, 0), 0.6), _CELL)
        places = grid_places(rows, columns, 4)
        kept = np.flatnonzero(rng.random(len(places)) < share)
        vectors = np.zeros((len(kept), 130), np.uint8)
        vectors[:, 1:-1] = _root_sift(cells, kept, _FLAT)
        vectors[:, -1] = places[kept, 1] * (255 * _HEIGHT_WEIGHT)
        parts.append(Descriptors(vectors, places[kept]))
    return joined(parts)


@numba.njit(nogil=True, cache=True, fastmath=True, inline="always")
def octant(x: float, y: float) -> float:
    """The direction of (x, y) in eighths of a turn, in [0, 8], to within a third of a degree."""
    across, up = abs(x), abs(y)
    ratio = min(across, up) / (max(across, up) + np.float32(1e-12))
    angle = ratio * (np.float32(1.3476) - np.float32(0.3476) * ratio)
    angle = np.float32(2) - angle if up > across else angle
    angle = np.float32(4) - angle if x < 0 else angle
    return np.float32(8) - angle if y < 0 else angle


@numba.njit(nogil=True, cache=True, fastmath=True)
def orientation_cells(grey: np.ndarray, cell: int) -> np.ndarray:
    """(rows, columns, 8) mean gradient by direction, shared linearly between cells and bins."""
    height, width = grey.shape
    cells = np.zeros((height // cell + 2, width // cell + 2, 8), np.float32)
    line = np.zeros((width, 8), np.float32)
    for row in range(cells.shape[0] - 2):
        line[:] = 0
        for y in range(max(1, row * cell - cell // 2), min(height - 1, (row + 2) * cell)):
            weight = np.float32(1 - abs((y + 0.5) / cell - row - 0.5))
            if weight <= 0:
                continue
            for x in range(1, width - 1):
                dx, dy = grey[y, x + 1] - grey[y, x - 1], grey[y + 1, x] - grey[y - 1, x]
                strength, angle = weight * np.sqrt(dx * dx + dy * dy), octant(dx, dy)
                lower = int(angle)
                upper_part = strength * (angle - np.float32(lower))
                line[x, lower & 7] += strength - upper_part
                line[x, (lower + 1) & 7] += upper_part
        for x in range(width):
            position = (x + 0.5) / cell + 0.5
            column, right = int(position), np.float32(position % 1)
            for direction in range(8):
                cells[row + 1, column, direction] += line[x, direction] * (np.float32(1) - right)
                cells[row + 1, column + 1, direction] += line[x, direction] * right
    return cells[1:-1, 1:-1] / np.float32(2 * cell * cell)


@numba.njit(nogil=True, cache=True, fastmath=True)
def _root_sift(cells: np.ndarray, patches: np.ndarray, flat: float) -> np.ndarray:
    """(n, 128) uint8 for the numbered patches, with length 255 unless the patch is flat."""
    rows, columns = cells.shape[:2]
    roots, totals = np.sqrt(cells).reshape(rows, columns * 8), cells.sum(axis=2)
    vectors = np.empty((len(patches), 128), np.uint8)
    for index, patch in enumerate(patches):
        row, column = divmod(patch, columns - 3)
        total = totals[row : row + 4, column : column + 4].sum()
        scale = np.float32(255 / np.sqrt(total + 16 * flat))
        for line in range(4):
            for entry in range(32):
                vectors[index, line * 32 + entry] = roots[row + line, column * 8 + entry] * scale
    return vectors
