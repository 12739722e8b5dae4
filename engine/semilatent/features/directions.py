"""The directions of gradients and flow, for histograms with eight bins.

Neither function branches, so that loops over them run on vector instructions.
"""

import numpy as np

from semilatent.features.compiled import compiled


@compiled
def eighths(x: np.float32, y: np.float32) -> np.float32:
    """The angle from the x axis, from 0 to 8, to within a quarter of a degree."""
    ratio = min(abs(x), abs(y)) / (max(abs(x), abs(y)) + np.float32(1e-20))
    angle = ratio + np.float32(0.3476) * ratio * (np.float32(1) - ratio)
    angle = np.float32(2) - angle if abs(y) > abs(x) else angle
    angle = np.float32(4) - angle if x < np.float32(0) else angle
    return np.float32(8) - angle if y < np.float32(0) else angle


@compiled
def share_of(direction: np.float32, angle: np.float32) -> np.float32:
    """How much of a vote goes to one bin: each is shared between the two nearest."""
    apart = abs(angle - direction)
    return max(np.float32(0), max(np.float32(1) - apart, apart - np.float32(7)))
