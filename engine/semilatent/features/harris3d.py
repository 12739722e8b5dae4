"""Laptev's space-time interest points: corners that change their motion.

Volumes are (time, height, width). Derivatives, and all that follows from them, lie on a grid
with half the frames' width and height.
"""

import cv2
import numba
import numpy as np

_HARRIS_K = 0.0005
_MIN_RESPONSE = 0.05
_MIN_CHANGE = 1.0  # Mean square change, in grey levels per frame. Less is noise or compression.
_FLOW_DAMPING = 0.5  # Keeps the flow small where there is no texture to follow.


def derivatives(frames: np.ndarray) -> np.ndarray:
    """(3, time, height / 2, width / 2): grey levels per pixel in x and y, and per frame."""
    length, height, width = frames.shape
    gradient = np.empty((3, length, height // 2, width // 2), np.float32)
    _differences(np.stack([cv2.GaussianBlur(frame, (5, 5), 1.0) for frame in frames]), gradient)
    return gradient


def second_moments(gradient: np.ndarray) -> np.ndarray:
    """(6, ...) local means in space of xx, yy, tt, xy, xt and yt."""
    moments = np.empty((6, *gradient.shape[1:]), np.float32)
    for moment, (a, b) in zip(
        moments, ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)), strict=True
    ):
        _blur_product(gradient[a], gradient[b], moment)
    return moments


def interest_points(moments: np.ndarray, limit: int) -> np.ndarray:
    """(n, 3) time, row and column of the strongest local maxima of the Harris response."""
    response = np.empty_like(moments[0])
    _respond(moments.reshape(6, len(response), -1), response.reshape(len(response), -1))
    nearby = np.stack([cv2.dilate(frame, np.ones((3, 3), np.uint8)) for frame in response])
    peaks = (response >= nearby) & (response > _MIN_RESPONSE)
    peaks[1:] &= response[1:] > response[:-1]
    peaks[:-1] &= response[:-1] >= response[1:]
    found = np.flatnonzero(peaks)
    kept = np.sort(found[np.argsort(-response.ravel()[found], kind="stable")[:limit]])
    return np.column_stack(np.unravel_index(kept, response.shape))


def flow(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lucas–Kanade optical flow in x and in y, in pixels per frame."""
    xx, yy, (xy, xt, yt) = moments[0] + _FLOW_DAMPING, moments[1] + _FLOW_DAMPING, moments[3:]
    determinant = np.maximum(xx * yy - xy * xy, _FLOW_DAMPING**2)
    return (xy * yt - yy * xt) / determinant, (xy * xt - xx * yt) / determinant


@numba.njit(nogil=True, cache=True, fastmath=True)
def _differences(volume: np.ndarray, gradient: np.ndarray) -> None:
    """Differences across 2 × 2 × 2 blocks. The last frame repeats the one before."""
    length, height, width = volume.shape
    quarter = np.float32(0.25)
    for t in range(length):
        now, then = volume[min(t, length - 2)], volume[min(t + 1, length - 1)]
        for row in range(height // 2):
            for column in range(width // 2):
                y, x = 2 * row, 2 * column
                a, b = now[y, x] + then[y, x], now[y, x + 1] + then[y, x + 1]
                c, d = now[y + 1, x] + then[y + 1, x], now[y + 1, x + 1] + then[y + 1, x + 1]
                before = now[y, x] + now[y, x + 1] + now[y + 1, x] + now[y + 1, x + 1]
                gradient[0, t, row, column] = (b + d - a - c) * quarter
                gradient[1, t, row, column] = (c + d - a - b) * quarter
                gradient[2, t, row, column] = (a + b + c + d - before - before) * quarter


@numba.njit(nogil=True, cache=True, fastmath=True)
def _binomial(a: float, b: float, c: float, d: float, e: float) -> np.float32:
    return (a + e + np.float32(4) * (b + d) + np.float32(6) * c) * np.float32(1 / 16)


@numba.njit(nogil=True, cache=True, fastmath=True)
def _blur_product(first: np.ndarray, second: np.ndarray, result: np.ndarray) -> None:
    """Each frame of first × second under a 5 × 5 binomial window, with its edges repeated."""
    length, height, width = first.shape
    rows, line = np.empty((height + 4, width), np.float32), np.empty(width + 4, np.float32)
    for t in range(length):
        for padded in range(height + 4):
            y = min(max(padded - 2, 0), height - 1)
            for x in range(width):
                line[x + 2] = first[t, y, x] * second[t, y, x]
            line[0] = line[1] = line[2]
            line[width + 3] = line[width + 2] = line[width + 1]
            for x in range(width):
                rows[padded, x] = _binomial(
                    line[x], line[x + 1], line[x + 2], line[x + 3], line[x + 4]
                )
        for y in range(height):
            for x in range(width):
                result[t, y, x] = _binomial(
                    rows[y, x], rows[y + 1, x], rows[y + 2, x], rows[y + 3, x], rows[y + 4, x]
                )


@numba.njit(nogil=True, cache=True, fastmath=True)
def _respond(moments: np.ndarray, response: np.ndarray) -> None:
    """(time, places) det − k · trace³ of the second moments, which are first smoothed in time."""
    length, n_places = response.shape
    mean = np.empty((6, n_places), np.float32)
    for t in range(length):
        a, b, d, e = max(t - 2, 0), max(t - 1, 0), min(t + 1, length - 1), min(t + 2, length - 1)
        for k in range(6):
            m = moments[k]
            for i in range(n_places):
                mean[k, i] = _binomial(m[a, i], m[b, i], m[t, i], m[d, i], m[e, i])
        for i in range(n_places):
            xx, yy, tt = mean[0, i], mean[1, i], mean[2, i]
            xy, xt, yt = mean[3, i], mean[4, i], mean[5, i]
            det = xx * (yy * tt - yt * yt) - xy * (xy * tt - yt * xt) + xt * (xy * yt - yy * xt)
            trace = xx + yy + tt
            cornerness = det - np.float32(_HARRIS_K) * trace * trace * trace
            response[t, i] = cornerness if tt > np.float32(_MIN_CHANGE) else np.float32(0)
