"""The regions of a picture that a word of its text is tied to."""

import numpy as np

GRID, MOST_MOMENTS = 12, 40
_FAINTEST = 0.5  # Of the way from the picture's mean tie to its strongest


def ties(word_topics: np.ndarray, shares: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """(n_media_words,) from 0 to 1, in proportion to the chance that such a region made the word.

    A visual word picks a region evenly and is drawn from that region's topic, so by Bayes' rule
    the chance is Σ_k p(k | region) p(word | k). `chances` is the last of these, (n_topics,).
    """
    tied = word_topics @ (shares * chances) / np.maximum(word_topics @ shares, 1e-30)
    return tied / max(chances.max(), 1e-30)


def bright_places(places: np.ndarray, tied: np.ndarray) -> np.ndarray:
    """(n, 4) x, y, strength up to 1, and time of the grid's cells in which the ties gather."""
    from scipy.ndimage import gaussian_filter

    times = np.nan_to_num(places[:, 3])
    n_moments = min(MOST_MOMENTS, 1 + int(2 * np.ptp(times)))
    edges = np.linspace(times.min(), times.max() + 1e-6, n_moments + 1)
    points = np.column_stack([places[:, :2].clip(0, 1), times])
    bins = [np.linspace(0, 1, GRID + 1)] * 2 + [edges]
    ours, every = (
        gaussian_filter(np.histogramdd(points, bins, weights=weights)[0], (0.7, 0.7, 0))
        for weights in (tied, None)
    )
    # A cell with few words is drawn towards the mean, so that one stray word lights nothing.
    excess = (ours - tied.mean() * every) / (every + 0.5 * every.mean())
    if excess.max() <= 1e-6 * tied.mean():
        return np.zeros((0, 4))
    x, y, moment = cells = np.nonzero(excess >= _FAINTEST * excess.max())
    middles = (edges[:-1] + edges[1:]) / 2
    strength = excess[cells] / excess.max()
    return np.column_stack([(x + 0.5) / GRID, (y + 0.5) / GRID, strength, middles[moment]])
