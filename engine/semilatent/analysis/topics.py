"""Topics as people see them: a name and a set of (modality, row) pairs."""

from dataclasses import dataclass

import numpy as np

from semilatent.analysis.ranking import largest
from semilatent.inference.corpus import is_present
from semilatent.models.fitted import BOTH, Reading
from semilatent.models.modalities import TEXT


@dataclass(frozen=True)
class Topic:
    id: str  # the same in every view and export of its run
    name: str
    kind: str  # "attribute", "class" or "discovered"; of DAC_mmst, "visual" or "non-visual"
    rows: dict[str, int]  # modality: row of its topic-word matrix
    modalities: list[str]  # those in which it shows; elsewhere its words are background
    share: float  # of an average item's words, in the modalities in which it shows


def mean_share(
    shares: dict[str, np.ndarray], present: dict[str, np.ndarray], rows: dict[str, int]
) -> np.ndarray:
    """(n_items,) over the given rows; NaN for an item that has none of their modalities."""
    total = np.sum([shares[name][:, row] for name, row in rows.items()], axis=0)
    count = np.sum([present[name] for name in rows], axis=0)
    return np.where(count > 0, total / np.maximum(count, 1), np.nan)


def topic_weights(topics: list[Topic], reading: Reading) -> np.ndarray:
    """(n_items, n_topics) each topic's share of an item's words, where the topic shows.

    For an attribute it is its detector's probability, and for a visual topic the paper's Eq. 13.
    """
    weights = np.empty((len(reading.answers.classes), len(topics)), np.float32, order="F")
    present = {name: is_present(table) for name, table in reading.shares.items()}
    for place, topic in enumerate(topics):
        row = next(iter(topic.rows.values()))
        if topic.kind == "attribute":
            weights[:, place] = reading.answers.attributes[:, row]
        elif BOTH in reading.shares:
            has = present[TEXT if topic.kind == "non-visual" else BOTH]
            weights[:, place] = np.where(has, reading.shares[BOTH][:, row], np.nan)
        else:
            shown = {name: topic.rows[name] for name in topic.modalities or topic.rows}
            weights[:, place] = mean_share(reading.shares, present, shown)
    return weights


def top_words(words: np.ndarray, background: np.ndarray, count: int) -> np.ndarray:
    """The words that most set a topic apart: frequent in it, and more so than everywhere."""
    return largest(words * np.log(words / background), count)


def word_responsibility(word_topics: np.ndarray, shares: np.ndarray, row: int) -> np.ndarray:
    """(n_words,) the chance that each word belongs to a topic, in an item with these shares."""
    return word_topics[:, row] * shares[row] / np.maximum(word_topics @ shares, 1e-30)


def over_time(
    times: np.ndarray, responsibility: np.ndarray, start: float, end: float, n_steps: int = 80
) -> tuple[np.ndarray, np.ndarray]:
    """Moments from `start` to `end`, and a topic's smoothed share of the words around each."""
    from scipy.ndimage import gaussian_filter1d

    edges = np.linspace(start, max(end, start + 1e-3), n_steps + 1)
    ours, every = (np.histogram(times, edges, weights=w)[0] * 1.0 for w in (responsibility, None))
    # Words come from sampled moments, so the smoothing must span the gaps between them.
    width = max(1.5, 0.6 * n_steps / max(int(np.count_nonzero(every)), 1))
    ours, every = (gaussian_filter1d(values, width, mode="nearest") for values in (ours, every))
    return (edges[:-1] + edges[1:]) / 2, ours / (every + 0.05 * every.mean() + 1e-12)
