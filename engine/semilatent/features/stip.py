"""Motion: histograms around space-time interest points, at two scales.

Each point gives four descriptors, one per family: the directions of its gradients (HOG), of its
optical flow (HOF), and of the boundaries in the flow's x and y parts (MBH), which a moving camera
leaves unchanged. All but the flow are mirrored in the frame's right half, so that an action gives
the same words from either side.
"""

import numpy as np

from semilatent.features import harris3d
from semilatent.features.compiled import compiled
from semilatent.features.descriptors import Descriptors, Family, Recipe, in_families, joined
from semilatent.features.directions import eighths

RECIPE = Recipe(1, (Family(400, 32, 0.5),) * 4)

FRAME_RATE = 12.5
FRAME_PIXELS = 128 * 72

_SHARES = (0.6, 0.4)  # Of the points, by octave of spatial scale.
_CELL = 6  # Grid steps across each of a patch's 3 × 3 cells.
_HALF_LENGTH = 3  # Frames in each of a patch's 2 halves.
_BINS = 9  # Eight directions, and "none".
_VOTERS = _HALF_LENGTH * (_CELL // 2) ** 2  # In a cell. What they do not cast goes to "none".
_NONE_WEIGHT = 0.3

# A vector of this length votes with half the weight of a very long one.
_GRADIENT_KNEE, _FLOW_KNEE, _BOUNDARY_KNEE = 8.0, 0.5, 0.4

_X_NEGATED = [4, 3, 2, 1, 0, 7, 6, 5, 8]
_Y_NEGATED = [0, 7, 6, 5, 4, 3, 2, 1, 8]


def describe(frames: np.ndarray, limit: int) -> Descriptors:
    """At most `limit` descriptors of (time, height, width) uint8 frames; none if nothing moves."""
    if len(frames) < 2:
        return joined([])
    octaves = frames, harris3d.halved(frames)
    n_points = limit / len(RECIPE.families)
    return joined(
        _describe_octave(volume, int(n_points * share))
        for volume, share in zip(octaves, _SHARES, strict=True)
    )


def _describe_octave(volume: np.ndarray, n_points: int) -> Descriptors:
    gradient = harris3d.derivatives(volume)
    moments = harris3d.second_moments(gradient)
    points = harris3d.interest_points(moments, n_points)
    u, v = harris3d.flow(moments)
    height, width = volume.shape[1:]
    places = np.empty((len(points), 4), np.float32)
    places[:, 0], places[:, 1] = (2 * points[:, 2] + 1) / width, (2 * points[:, 1] + 1) / height
    places[:, 2], places[:, 3] = min(1, 6 * _CELL / min(height, width)), points[:, 0] / FRAME_RATE
    shape = _histograms(gradient[0], gradient[1], _GRADIENT_KNEE, points)
    motion = _histograms(u, v, _FLOW_KNEE, points)
    across, down = (_histograms(*_slopes(part), _BOUNDARY_KNEE, points) for part in (u, v))
    right = places[:, 0] > 0.5
    for histograms, bins in (shape, _X_NEGATED), (across, _Y_NEGATED), (down, _X_NEGATED):
        histograms[right] = histograms[right][..., ::-1, bins]
    return in_families([shape, motion, across, down], places, np.uint8)


def _slopes(volume: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Differences across two steps in x and y, and 0 at the edges."""
    across, down = np.empty((2, *volume.shape), np.float32)
    for slope, step in (across, 1), (down, volume.shape[2]):
        flat = volume.ravel()
        np.subtract(flat[2 * step :], flat[: -2 * step], out=slope.ravel()[step:-step])
    across[:, :, [0, -1]] = down[:, [0, -1]] = 0
    return across, down


def _histograms(x: np.ndarray, y: np.ndarray, knee: float, points: np.ndarray) -> np.ndarray:
    """(points, 2 halves, 3 rows, 3 columns, bins) uint8: roots of a field's shares of votes."""
    angles, weights = np.empty((2, *x.shape), np.float32)
    _polar(x.ravel(), y.ravel(), np.float32(knee), angles.ravel(), weights.ravel())
    votes = np.zeros((len(points), 2, 3, 3, _BINS), np.float32)
    _collect_votes(angles, weights, np.ascontiguousarray(points), votes.reshape(-1, 18 * _BINS))
    votes *= 255**2 / votes.sum(axis=(1, 2, 3, 4), keepdims=True)
    return np.sqrt(votes, votes).astype(np.uint8)


@compiled
def _polar(
    x: np.ndarray, y: np.ndarray, knee: np.float32, angles: np.ndarray, weights: np.ndarray
) -> None:
    for i in range(len(x)):
        length = np.sqrt(x[i] * x[i] + y[i] * y[i])
        angles[i], weights[i] = eighths(x[i], y[i]), length / (length + knee)


@compiled
def _collect_votes(
    angles: np.ndarray, weights: np.ndarray, points: np.ndarray, votes: np.ndarray
) -> None:
    """Every other row and column of a patch votes, in turn from frame to frame."""
    n_frames, height, width = angles.shape
    for index in range(len(points)):
        for step in range(2 * _HALF_LENGTH):
            t = min(max(points[index, 0] + step - _HALF_LENGTH, 0), n_frames - 1)
            corner = step % 2 - 3 * _CELL // 2
            for down in range(0, 3 * _CELL, 2):
                y = np.uint32(min(max(points[index, 1] + corner + down, 0), height - 1))
                for across in range(0, 3 * _CELL, 2):
                    x = np.uint32(min(max(points[index, 2] + corner + across, 0), width - 1))
                    cell = (step // _HALF_LENGTH * 3 + down // _CELL) * 3 + across // _CELL
                    first, weight, lower = cell * _BINS, weights[t, y, x], np.int32(angles[t, y, x])
                    upper_part = weight * (angles[t, y, x] - np.float32(lower))
                    votes[index, np.uint32(first + (lower & 7))] += weight - upper_part
                    votes[index, np.uint32(first + ((lower + 1) & 7))] += upper_part
        for first in range(0, votes.shape[1], _BINS):
            cast = np.float32(0)
            for direction in range(8):
                cast += votes[index, first + direction]
            votes[index, first + 8] = _NONE_WEIGHT * abs(_VOTERS - cast)
