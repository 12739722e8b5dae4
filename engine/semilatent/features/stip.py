"""Motion: space-time interest points (Harris3D), described by gradients (HOG) and flow (HOF)."""

import cv2
import numba
import numpy as np

from semilatent.features.descriptors import Descriptors, Family, Recipe, joined
from semilatent.features.sift import octant

RECIPE = Recipe(1, (Family(500, 48), Family(500, 48)))

FRAME_RATE = 12.5
FRAME_PIXELS = 160 * 90

_LEVELS = 2  # Octaves of spatial scale.
_HARRIS_K = 0.0005
_THRESHOLD = 0.01  # Of the response, in (grey levels per pixel or frame) to the sixth power.
_CELL = 8  # Pixels across each of a patch's 3 × 3 cells.
_HALF_LENGTH = 3  # Frames in each of a patch's 2 halves.
_STILL = 0.25  # Pixels per frame.


def describe(frames: np.ndarray, limit: int) -> Descriptors:
    """At most `limit` descriptors of (time, height, width) uint8 frames; none if nothing moves."""
    if len(frames) < 3:
        return joined([])
    volume = frames.astype(np.float32)
    parts = []
    for _ in range(_LEVELS):
        parts.append(_describe_level(volume, limit // (2 * _LEVELS)))
        volume = np.stack([cv2.pyrDown(frame) for frame in volume])
    return joined(parts)


def _describe_level(volume: np.ndarray, n_points: int) -> Descriptors:
    height, width = volume.shape[1:]
    moments, edges = _second_moments(volume)
    points = _strongest_peaks(_harris(_smooth_in_time(moments)), n_points)
    shapes = _pool(edges, points, _CELL // 2, _HALF_LENGTH)
    motions = _pool(_flow_votes(moments), points, _CELL // 2, _HALF_LENGTH)
    vectors = np.zeros((len(points), 2, 1 + motions.shape[1]), np.uint8)
    vectors[:, 1, 0] = 1
    vectors[:, 0, 1 : 1 + shapes.shape[1]], vectors[:, 1, 1:] = shapes, motions
    places = np.empty((len(points), 4), np.float32)
    places[:, 0], places[:, 1] = (2 * points[:, 2] + 1) / width, (2 * points[:, 1] + 1) / height
    places[:, 2], places[:, 3] = min(1, 3 * _CELL / min(height, width)), points[:, 0] / FRAME_RATE
    return Descriptors(vectors.reshape(-1, vectors.shape[2]), places.repeat(2, axis=0))


def _second_moments(volume: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    smooth = np.stack([cv2.GaussianBlur(frame, (5, 5), 1.0) for frame in volume])
    moments, edges = _products(smooth)
    for frame in moments:
        cv2.GaussianBlur(frame, (5, 5), 1.1, dst=frame)
    return moments, edges


def _smooth_in_time(volume: np.ndarray) -> np.ndarray:
    rows = volume.reshape(len(volume), -1)
    return cv2.GaussianBlur(rows, (1, 5), 0, sigmaY=1.0).reshape(volume.shape)


@numba.njit(nogil=True, cache=True, fastmath=True)
def _products(volume: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    length, height, width = volume.shape
    moments = np.zeros((length, height // 2, width // 2, 6), np.float32)
    edges = np.zeros((length, height // 2, width // 2, 8), np.float32)
    for t in range(length):
        now, then = volume[min(t, length - 2)], volume[min(t + 1, length - 1)]
        for row in range(height // 2):
            for column in range(width // 2):
                y, x = 2 * row, 2 * column
                a, b = now[y, x] + then[y, x], now[y, x + 1] + then[y, x + 1]
                c, d = now[y + 1, x] + then[y + 1, x], now[y + 1, x + 1] + then[y + 1, x + 1]
                dx, dy = (b + d - a - c) * np.float32(0.25), (c + d - a - b) * np.float32(0.25)
                before = now[y, x] + now[y, x + 1] + now[y + 1, x] + now[y + 1, x + 1]
                dt = (a + b + c + d - before - before) * np.float32(0.25)
                out = moments[t, row, column]
                out[0], out[1], out[2] = dx * dx, dy * dy, dt * dt
                out[3], out[4], out[5] = dx * dy, dx * dt, dy * dt
                edges[t, row, column, int(octant(dx, dy) + 0.5) & 7] = np.sqrt(dx * dx + dy * dy)
    return moments, edges


@numba.njit(nogil=True, cache=True, fastmath=True)
def _harris(moments: np.ndarray) -> np.ndarray:
    flat = moments.reshape(-1, 6)
    response = np.empty(len(flat), np.float32)
    for i in range(len(flat)):
        xx, yy, tt, xy, xt, yt = (
            flat[i, 0],
            flat[i, 1],
            flat[i, 2],
            flat[i, 3],
            flat[i, 4],
            flat[i, 5],
        )
        det = xx * (yy * tt - yt * yt) - xy * (xy * tt - yt * xt) + xt * (xy * yt - yy * xt)
        response[i] = det - np.float32(_HARRIS_K) * (xx + yy + tt) ** 3
    return response.reshape(moments.shape[:3])


def _strongest_peaks(response: np.ndarray, limit: int) -> np.ndarray:
    nearby = np.stack([cv2.dilate(frame, np.ones((3, 3), np.uint8)) for frame in response])
    peaks = (response >= nearby) & (response > _THRESHOLD)
    peaks[1:] &= response[1:] > response[:-1]
    peaks[:-1] &= response[:-1] >= response[1:]
    found = np.flatnonzero(peaks)
    kept = np.sort(found[np.argsort(-response.ravel()[found], kind="stable")[:limit]])
    return np.column_stack(np.unravel_index(kept, response.shape))


@numba.njit(nogil=True, cache=True, fastmath=True)
def _flow_votes(moments: np.ndarray) -> np.ndarray:
    flat = moments.reshape(-1, 6)
    votes = np.zeros((len(flat), 9), np.float32)
    for i in range(len(flat)):
        xx, yy = flat[i, 0] + np.float32(0.5), flat[i, 1] + np.float32(0.5)
        xy, xt, yt = flat[i, 3], flat[i, 4], flat[i, 5]
        det = max(xx * yy - xy * xy, np.float32(0.1))
        u, v = (xy * yt - yy * xt) / det, (xy * xt - xx * yt) / det
        speed = np.sqrt(u * u + v * v)
        moving = speed / (speed + np.float32(_STILL))
        votes[i, int(octant(u, v) + 0.5) & 7], votes[i, 8] = moving, 1 - moving
    return votes.reshape(moments.shape[0], moments.shape[1], moments.shape[2], 9)


@numba.njit(nogil=True, cache=True, fastmath=True)
def _pool(votes: np.ndarray, points: np.ndarray, cell: int, half_length: int) -> np.ndarray:
    length, height, width, bins = votes.shape
    vectors = np.empty((len(points), 18 * bins), np.uint8)
    for index in range(len(points)):
        sums = np.zeros(18 * bins, np.float32)
        for dt in range(2 * half_length):
            t = min(max(points[index, 0] + dt - half_length, 0), length - 1)
            for dy in range(0, 3 * cell, 2):
                y = min(max(points[index, 1] + dy - 3 * cell // 2 + dt % 2, 0), height - 1)
                for dx in range(0, 3 * cell, 2):
                    x = min(max(points[index, 2] + dx - 3 * cell // 2 + dt % 2, 0), width - 1)
                    first = ((dt // half_length * 3 + dy // cell) * 3 + dx // cell) * bins
                    for b in range(bins):
                        sums[first + b] += votes[t, y, x, b]
        vectors[index] = np.sqrt(sums / (sums.sum() + 1e-6)) * 255
    return vectors
