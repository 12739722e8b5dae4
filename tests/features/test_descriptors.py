import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from semilatent.features import colour, harris3d, mfcc, sift, stip
from semilatent.features.directions import eighths
from tests.media.makers import beep


def texture(height, width, blur=2.0, seed=0):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(height, width)), blur)
    return np.clip(128 + 45 * noise / noise.std(), 0, 255).astype(np.uint8)


def bouncing_square(turn=10, length=21):
    """A square that moves right, and turns back with its centre at (x, y) = (50, 40)."""
    frames = np.full((length, 88, 160), 40, np.uint8)
    for time, frame in enumerate(frames):
        left = 44 - 2 * abs(time - turn)
        frame[34:46, left : left + 12] = 220
    return frames


def test_angles_agree_with_the_arc_tangent():
    x, y = np.random.default_rng(0).normal(size=(2, 2000)).astype(np.float32)
    angles = 45 * np.array(list(map(eighths, x, y)))
    assert np.abs((angles - np.degrees(np.arctan2(y, x)) + 180) % 360 - 180).max() < 1 / 4
    assert eighths(np.float32(0), np.float32(0)) == 0


def test_dense_sift_matches_opencvs_at_the_same_places():
    grey = texture(264, 264, blur=4)
    found = sift.describe(np.dstack([grey] * 3), 10_000)
    inner = (np.abs(found.places[:, :2] - 0.5).max(axis=1) < 0.3) & (
        found.places[:, 2] == np.float32(4 / 30)
    )
    points = [
        cv2.KeyPoint(x - 0.5, y - 0.5, size / 6, 0)
        for x, y, size, _ in (found.places[inner] * 264).tolist()
    ]
    theirs = np.sqrt(cv2.SIFT.create().compute(grey, points)[1]).reshape(-1, 16, 8)
    theirs = theirs[..., -np.arange(8)].reshape(-1, 128)  # OpenCV's y axis points up.
    ours = found.vectors[inner, 1:129]
    correlations = np.corrcoef(ours, theirs)[: len(ours), len(ours) :]
    assert correlations.diagonal().mean() > 0.9
    assert (correlations.argmax(axis=1) == np.arange(len(ours))).all()


def test_colour_words_lie_where_the_colour_is():
    picture = np.full((100, 200, 3), 128, np.uint8)
    picture[60:90, 20:60] = (255, 0, 0)
    found = colour.describe(picture, 10_000)
    red = found.vectors[:, 10:19].min(axis=1) > 190
    assert found.places[red, :2].mean(axis=0) == pytest.approx([0.2, 0.75], abs=0.02)


@given(st.integers(1, 400), st.integers(1, 400), st.sampled_from([sift, colour]))
def test_any_picture_gives_places_inside_it(height, width, extractor):
    picture = np.random.default_rng(0).integers(20, 256, (height, width, 3), np.uint8)
    found = extractor.describe(picture, 500)
    assert len(found) < 600 and (len(found) or height * width == 1)
    assert ((found.places[:, :3] > 0) & (found.places[:, :3] <= 1)).all()


def test_second_moments_agree_with_scipy():
    gradient = np.random.default_rng(0).normal(size=(3, 2, 9, 11)).astype(np.float32)
    window = np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1])[None] / 256
    expected = ndimage.convolve(gradient[0] * gradient[2], window, mode="nearest")
    assert harris3d.second_moments(gradient)[4] == pytest.approx(expected, abs=1e-5)


def test_flow_is_the_planted_shift():
    scene = texture(100, 100, blur=3).astype(np.float32)
    frames = np.stack([ndimage.shift(scene, (-0.5 * t, t), mode="wrap") for t in range(3)])
    velocity = harris3d.flow(harris3d.second_moments(harris3d.derivatives(frames)))
    assert np.median(velocity, axis=(1, 2, 3)) == pytest.approx([1, -0.5], abs=0.1)


def test_the_strongest_interest_point_is_where_motion_turns():
    moments = harris3d.second_moments(harris3d.derivatives(bouncing_square().astype(np.float32)))
    ((time, row, column),) = harris3d.interest_points(moments, 1)
    assert abs(time - 10) <= 1 and abs(2 * row - 40) <= 8 and abs(2 * column - 50) <= 8


def test_a_mirrored_action_differs_only_in_its_flow():
    frames = bouncing_square()
    frames[:, :38] //= 2  # No ties between the square's corners,
    frames = np.delete(frames, 11, axis=0)  # or between the way there and the way back.
    one, other = (stip.describe(clip, 8) for clip in (frames, frames[..., ::-1]))
    assert one.places[:, 0] == pytest.approx(1 - other.places[:, 0])
    likeness = np.corrcoef(one.vectors[:, 1:], other.vectors[:, 1:]).diagonal(4)
    assert likeness[[0, 2, 3]].min() > 0.9 > likeness[1]


def test_sensor_noise_on_a_still_scene_is_not_motion():
    noise = np.random.default_rng(0).normal(0, 1, (20, 88, 160))
    assert len(stip.describe((texture(88, 160) + noise).clip(0, 255).astype(np.uint8), 999)) == 0


@pytest.mark.parametrize("pitch", [300, 1000, 5000])
def test_a_tone_peaks_in_its_mel_band_at_its_level(pitch):
    levels = mfcc.log_mel(beep(0.2, 0, mfcc.RATE, pitch))[8]
    mel = lambda hertz: 2595 * np.log10(1 + hertz / 700)  # noqa: E731
    assert levels.argmax() + 1 == pytest.approx(49 * mel(pitch) / mel(10_000), abs=1)
    assert levels.max() == pytest.approx(90 - 6, abs=3)


def test_loudness_changes_only_the_first_family():
    noise = np.random.default_rng(0).normal(0, 0.2, mfcc.RATE).astype(np.float32)
    loud, quiet = (mfcc.describe(mfcc.log_mel(noise * gain), 600).vectors for gain in (1, 0.2))
    first = loud[:, 0] == 0
    assert loud[~first] == pytest.approx(quiet[~first], abs=0.2)
    assert (loud[first, 1] - quiet[first, 1]) == pytest.approx(14 * np.sqrt(48), abs=1)
