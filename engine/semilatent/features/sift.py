"""Shape and texture: upright RootSIFT on a dense grid, at several scales."""

import cv2
import numpy as np

from semilatent.features.compiled import compiled
from semilatent.features.descriptors import (
    Descriptors,
    Family,
    Recipe,
    grid_places,
    grid_shape,
    joined,
)
from semilatent.features.directions import eighths, share_of

RECIPE = Recipe(1, (Family(1200, 48, 0.3),))

_GRIDS = (44, 30, 20, 13)  # Cells across a square picture. A patch is 4 × 4 cells.
_CELL = 6  # Pixels.
_BLUR = cv2.getGaussianKernel(3, 0.6, cv2.CV_32F)
_FLAT = 0.5  # Gradient, in grey levels per pixel, below which a patch fades to "plain".
_HEIGHT_RANGE = 128  # The last entry is the height in the frame, which tells sky from water.

# (3, pixels): how the pixels across a cell are shared with the cells on its left and right.
_OFFSETS = (np.arange(_CELL) + 0.5) / _CELL - 0.5 - np.arange(-1, 2)[:, None]
_TRIANGLE = ((1 - np.abs(_OFFSETS)).clip(0) / (2 * _CELL**2)).astype(np.float32)


def describe(picture: np.ndarray, limit: int, seed: int = 0) -> Descriptors:
    """About `limit` descriptors of an RGB picture; none if it is one flat tone."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    if np.ptp(grey) < 4:
        return joined([])
    shapes = [grid_shape(grey, cells, 4) for cells in _GRIDS]
    share = limit / sum((rows - 3) * (columns - 3) for rows, columns in shapes)
    rng = np.random.default_rng(seed)
    parts = []
    for rows, columns in shapes:
        grey = cv2.resize(grey, (columns * _CELL, rows * _CELL))  # Each scale from the last.
        kept = np.flatnonzero(rng.random((rows - 3) * (columns - 3)) < share)
        places = grid_places(rows, columns, 4).take(kept, 0)
        vectors = np.zeros((len(kept), 130), np.uint8)
        _root_sift(np.sqrt(_orientation_cells(grey)).reshape(rows, -1), kept, vectors)
        vectors[:, -1] = places[:, 1] * _HEIGHT_RANGE
        parts.append(Descriptors(vectors, places))
    return joined(parts)


def _orientation_cells(grey: np.ndarray) -> np.ndarray:
    """(rows, columns, 8): the mean length of the gradient in each cell, by direction."""
    rows, width = len(grey) // _CELL, grey.shape[1]
    smooth = cv2.sepFilter2D(grey, cv2.CV_32F, _BLUR, _BLUR)
    bands = np.zeros((rows + 2, 8, width), np.float32)
    padded = cv2.copyMakeBorder(smooth, 1, 1, 1, 1, cv2.BORDER_REFLECT_101)
    _vote_into_bands(padded, bands, np.empty((2, width), np.float32))
    left, own, right = (_TRIANGLE @ bands[1:-1].reshape(-1, _CELL).T).reshape(3, rows, 8, -1)
    left[..., 0] = right[..., -1] = 0
    own.ravel()[:-1] += left.ravel()[1:]
    own.ravel()[1:] += right.ravel()[:-1]
    return own.mT.copy()


@compiled
def _vote_into_bands(padded: np.ndarray, bands: np.ndarray, line: np.ndarray) -> None:
    """Share each pixel's vote linearly between the rows of cells above and below it."""
    width = bands.shape[2]
    for y in range(len(padded) - 2):
        for x in range(width):
            across = padded[y + 1, x + 2] - padded[y + 1, x]
            down = padded[y + 2, x + 1] - padded[y, x + 1]
            line[0, x], line[1, x] = eighths(across, down), np.sqrt(across * across + down * down)
        position = (y + 0.5) / _CELL + 0.5
        above, lower = int(position), np.float32(position - int(position))
        for direction in range(8):
            for x in range(width):
                vote = line[1, x] * share_of(np.float32(direction), line[0, x])
                bands[above, direction, x] += vote - vote * lower
                bands[above + 1, direction, x] += vote * lower


@compiled
def _root_sift(roots: np.ndarray, patches: np.ndarray, vectors: np.ndarray) -> None:
    """Fill in 128 entries for each numbered patch, with length 255 unless the patch is flat."""
    n_across = roots.shape[1] // 8 - 3
    for index in range(len(patches)):
        top, left = patches[index] // n_across, np.uint32(patches[index] % n_across * 8)
        square = np.float32(16 * _FLAT)
        for row in range(4):
            for entry in range(32):
                square += roots[top + row, left + entry] ** 2
        scale = np.float32(255) / np.sqrt(square)
        for row in range(4):
            for entry in range(32):
                vectors[index, 1 + 32 * row + entry] = roots[top + row, left + entry] * scale
