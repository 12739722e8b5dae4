"""Gradients and flow as a direction and a length, for histograms with eight bins."""

import numba
import numpy as np


@numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def polar(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(angle, length) of float32 vectors. Angles are eighths of a turn from the x axis, in [0, 8].

    A quadratic stands in for the arc tangent, to within a third of a degree.
    """
    xs, ys = x.ravel(), y.ravel()
    angles, lengths = np.empty_like(xs), np.empty_like(xs)
    for i in range(len(xs)):
        across, up = abs(xs[i]), abs(ys[i])
        ratio = min(across, up) / (max(across, up) + np.float32(1e-12))
        angle = ratio * (np.float32(1.3476) - np.float32(0.3476) * ratio)
        angle = np.float32(2) - angle if up > across else angle
        angle = np.float32(4) - angle if xs[i] < 0 else angle
        angles[i] = np.float32(8) - angle if ys[i] < 0 else angle
        lengths[i] = np.sqrt(across * across + up * up)
    return angles.reshape(x.shape), lengths.reshape(x.shape)


@numba.njit(nogil=True, cache=True, fastmath=True, inline="always")
def vote(bins: np.ndarray, first: int, angle: float, weight: float) -> None:
    """Share `weight` between the two nearest of the eight bins that start at `first`."""
    lower = np.int32(angle)
    upper_part = weight * (angle - np.float32(lower))
    bins[np.uint32(first + (lower & 7))] += weight - upper_part
    bins[np.uint32(first + ((lower + 1) & 7))] += upper_part
