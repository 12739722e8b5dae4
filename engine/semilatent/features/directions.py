"""Gradients and flow as a direction and a length, for histograms with eight bins."""

import cv2
import numba
import numpy as np


def polar(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(degrees from the x axis, length) of float32 vectors, in the shape of `x`."""
    rows = len(x), -1
    lengths, angles = cv2.cartToPolar(x.reshape(rows), y.reshape(rows), angleInDegrees=True)
    return angles.reshape(x.shape), lengths.reshape(x.shape)


@numba.njit(nogil=True, cache=True, fastmath=True, inline="always")
def vote(bins: np.ndarray, first: int, degrees: float, weight: float) -> None:
    """Share `weight` between the two nearest of the eight bins that start at `first`."""
    position = degrees * np.float32(1 / 45)
    lower = np.int32(position)
    upper_part = weight * (position - np.float32(lower))
    bins[np.uint32(first + (lower & 7))] += weight - upper_part
    bins[np.uint32(first + ((lower + 1) & 7))] += upper_part
