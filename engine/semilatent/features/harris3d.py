"""Laptev's space-time interest points: corners that change their motion.

Volumes are (time, height, width). Derivatives, and all that follows from them, lie on a grid
with half the frames' width and height. OpenCV filters a whole volume at once, as one tall picture
with spare rows between its frames.
"""

import cv2
import numpy as np

from semilatent.features.compiled import compiled

_HARRIS_K = 0.0005
_MIN_RESPONSE = 0.05
_MIN_CHANGE = 1.0  # Mean square change, in grey levels per frame. Less is noise or compression.
_FLOW_DAMPING = 0.5  # Keeps the flow small where there is no texture to follow.
_GAUSSIAN = cv2.getGaussianKernel(5, 1.0, cv2.CV_32F)
_BINOMIAL = np.array([1, 4, 6, 4, 1], np.float32) / 16
_SPARE = 2  # Rows above and below each frame


def _tall(volume: np.ndarray) -> np.ndarray:
    """The frames one below another, each with its first and last rows repeated."""
    rows = np.arange(-_SPARE, volume.shape[1] + _SPARE)
    return volume.take(rows, axis=1, mode="clip").reshape(-1, volume.shape[2])


def _frames(tall: np.ndarray, length: int, spare: int = _SPARE) -> np.ndarray:
    return tall.reshape(length, -1, tall.shape[1])[:, spare:-spare]


def halved(frames: np.ndarray) -> np.ndarray:
    """The next octave, of frames whose sides are even."""
    return _frames(cv2.pyrDown(_tall(frames)), len(frames), _SPARE // 2)


def derivatives(frames: np.ndarray) -> np.ndarray:
    """(3, time, height / 2, width / 2): grey levels per pixel in x and y, and per frame."""
    length, height, width = frames.shape
    smooth = cv2.sepFilter2D(_tall(frames), cv2.CV_32F, _GAUSSIAN, _GAUSSIAN)
    gradient = np.empty((3, length, height // 2, width // 2), np.float32)
    _differences(smooth.reshape(length, -1, width), gradient)
    return gradient


def second_moments(gradient: np.ndarray) -> np.ndarray:
    """(6, ...) local means in space of xx, yy, tt, xy, xt and yt."""
    moments = np.empty((6, *gradient.shape[1:]), np.float32)
    x, y, t = map(_tall, gradient)
    product, mean = np.empty_like(x), np.empty_like(x)
    for moment, pair in zip(moments, ((x, x), (y, y), (t, t), (x, y), (x, t), (y, t)), strict=True):
        np.multiply(*pair, out=product)
        cv2.sepFilter2D(product, -1, _BINOMIAL, _BINOMIAL, mean, borderType=cv2.BORDER_REPLICATE)
        moment[:] = _frames(mean, len(moment))
    return moments


def interest_points(moments: np.ndarray, limit: int) -> np.ndarray:
    """(n, 3) time, row and column of the strongest local maxima of the Harris response."""
    response = np.empty_like(moments[0])
    length, in_time = len(response), np.empty((6, *response.reshape(len(response), -1).shape), "f4")
    for moment, mean in zip(moments, in_time, strict=True):
        by_time = moment.reshape(length, -1)
        cv2.filter2D(by_time, -1, _BINOMIAL[:, None], mean, borderType=cv2.BORDER_REPLICATE)
    _respond(in_time.reshape(6, -1), response.ravel())
    nearby = _frames(cv2.dilate(_tall(response), np.ones((3, 3), np.uint8)), length)
    peaks = (response >= nearby) & (response > _MIN_RESPONSE)
    peaks[1:] &= response[1:] > response[:-1]
    peaks[:-1] &= response[:-1] >= response[1:]
    found = np.flatnonzero(peaks)
    kept = np.sort(found[np.argsort(-response.ravel()[found], kind="stable")[:limit]])
    return np.column_stack(np.unravel_index(kept, response.shape))


def flow(moments: np.ndarray) -> np.ndarray:
    """(2, ...) Lucas–Kanade optical flow in x and in y, in pixels per frame."""
    velocity = np.empty((2, *moments.shape[1:]), np.float32)
    _solve_flow(moments.reshape(6, -1), velocity.reshape(2, -1))
    return velocity


@compiled
def _solve_flow(moments: np.ndarray, velocity: np.ndarray) -> None:
    damping = np.float32(_FLOW_DAMPING)
    for i in range(moments.shape[1]):
        xx, yy = moments[0, i] + damping, moments[1, i] + damping
        xy, xt, yt = moments[3, i], moments[4, i], moments[5, i]
        determinant = max(xx * yy - xy * xy, damping * damping)
        velocity[0, i] = (xy * yt - yy * xt) / determinant
        velocity[1, i] = (xy * xt - xx * yt) / determinant


@compiled
def _differences(padded: np.ndarray, gradient: np.ndarray) -> None:
    """Differences across 2 × 2 × 2 blocks. The last frame repeats the one before."""
    _, length, height, width = gradient.shape
    quarter = np.float32(0.25)
    for t in range(length):
        now = min(t, length - 2)
        for row in range(height):
            for column in range(width):
                y, x = 2 * row + _SPARE, np.uint64(2 * column)
                z = np.uint64(2 * column + 1)
                a, b = padded[now, y, x], padded[now, y, z]
                c, d = padded[now, y + 1, x], padded[now, y + 1, z]
                e, f = padded[now + 1, y, x], padded[now + 1, y, z]
                g, h = padded[now + 1, y + 1, x], padded[now + 1, y + 1, z]
                gradient[0, t, row, column] = (b + d + f + h - a - c - e - g) * quarter
                gradient[1, t, row, column] = (c + d + g + h - a - b - e - f) * quarter
                gradient[2, t, row, column] = (e + f + g + h - a - b - c - d) * quarter


@compiled
def _respond(moments: np.ndarray, response: np.ndarray) -> None:
    """det − k · trace³ of (6, n) second moments."""
    for i in range(len(response)):
        xx, yy, tt = moments[0, i], moments[1, i], moments[2, i]
        xy, xt, yt = moments[3, i], moments[4, i], moments[5, i]
        det = xx * (yy * tt - yt * yt) - xy * (xy * tt - yt * xt) + xt * (xy * yt - yy * xt)
        trace = xx + yy + tt
        cornerness = det - np.float32(_HARRIS_K) * trace * trace * trace
        response[i] = cornerness if tt > np.float32(_MIN_CHANGE) else np.float32(0)
