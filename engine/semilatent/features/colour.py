"""Colour: small layouts of CIELAB colour and roughness, on a dense grid at two scales."""

import cv2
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

RECIPE = Recipe(1, (Family(800, 30, 0.8),))

_GRIDS = (32, 16)  # Cells across a square picture.
_SIDE = 3  # Cells across a patch.
_BLACK = 8  # A picture with nothing brighter has no colour.
_HEIGHT_RANGE = 200  # The last entry is the height in the frame.


def describe(picture: np.ndarray, limit: int) -> Descriptors:
    """At most `limit` descriptors of an RGB picture; none if it is black."""
    if picture.max() < _BLACK:
        return joined([])
    rows, columns = grid_shape(picture, _GRIDS[0], _SIDE)
    small = cv2.resize(picture, (columns * 4, rows * 4))
    lab = cv2.cvtColor(small, cv2.COLOR_RGB2Lab).astype(np.float32)
    light = np.ascontiguousarray(lab[..., 0])
    roughness = np.abs(light - cv2.blur(light, (3, 3)))
    layers = np.dstack([lab, roughness])
    return joined(_patches(layers, cells) for cells in _GRIDS).thinned(limit, int(small.sum()))


def _patches(layers: np.ndarray, across: int) -> Descriptors:
    rows, columns = grid_shape(layers, across, _SIDE)
    cells: np.ndarray = cv2.resize(layers, (columns, rows), interpolation=cv2.INTER_AREA)
    # Roots spread out the faint colours and slight roughness that most patches have.
    chroma = cells[..., 1:3] - 128
    cells[..., 0] *= 0.5
    cells[..., 1:3] = 128 + 12 * np.sign(chroma) * (np.sqrt(np.abs(chroma) + 2) - np.sqrt(2))
    cells[..., 3] = 24 * np.sqrt(cells[..., 3])
    coded = cells.round().clip(0, 255).astype(np.uint8)
    places = grid_places(rows, columns, _SIDE)
    layouts = sliding_window_view(coded, (_SIDE, _SIDE), (0, 1)).reshape(len(places), -1)
    height = (places[:, 1:2] * _HEIGHT_RANGE).astype(np.uint8)
    return in_families([np.hstack([layouts, height])], places, np.uint8)
