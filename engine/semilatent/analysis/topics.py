"""Topics as people see them: a name and a set of (modality, row) pairs."""

from dataclasses import dataclass

import numpy as np

from semilatent.analysis.ranking import known_mean, largest
from semilatent.inference.priors import TopicLayout


@dataclass(frozen=True)
class Topic:
    id: str  # the same in every view and export of its run
    name: str
    kind: str  # "attribute", "class" or "discovered"
    rows: dict[str, int]  # modality: row of its topic-word matrix
    modalities: list[str]  # those in which it shows; elsewhere its words are background
    share: float  # of an average item's words, in the modalities in which it shows


def topic_weight(shares: dict[str, np.ndarray], rows: dict[str, int]) -> np.ndarray:
    """(n_items,) the mean share over the given rows; NaN for an item with none of those modalities."""
    total = np.sum([shares[name][:, row] for name, row in rows.items()], axis=0)
    present = np.sum([shares[name].any(axis=1) for name in rows], axis=0)
    return np.where(present > 0, total / np.maximum(present, 1), np.nan).astype(np.float32)


def name_topics(
    layout: TopicLayout,
    shares: dict[str, np.ndarray],
    attributes: dict[str, list[str]],
    classes: dict[str, list[str]],
    concepts: list[dict[str, int]],
) -> tuple[list[Topic], np.ndarray]:
    """The topics, and their (n_items, n_topics) weights.

    `attributes` and `classes` give the modalities in which each shows. Discovered topics are
    numbered from those that span the most modalities and words.
    """
    topics, weights = [], []

    def add(key: str, name: str, kind: str, rows: dict[str, int], shown: list[str]) -> None:
        weights.append(topic_weight(shares, {m: rows[m] for m in shown or rows}))
        topics.append(Topic(key, name, kind, rows, shown, float(known_mean(weights[-1]))))

    for row, (name, shown) in enumerate(attributes.items()):
        add(f"a{row + 1}", name, "attribute", dict.fromkeys(shares, row), shown)
    owners = [name for name in classes for _ in range(layout.topics_per_class)]
    for number, name in enumerate(owners):
        rows = dict.fromkeys(shares, layout.classes.start + number)
        add(f"c{number + 1}", name, "class", rows, classes[name])
    usage = {name: table.sum(axis=0) / len(table) for name, table in shares.items()}
    used = [rows for rows in concepts if any(usage[name][row] > 0 for name, row in rows.items())]
    used.sort(key=lambda rows: (-len(rows), -sum(usage[name][row] for name, row in rows.items())))
    for number, rows in enumerate(used, 1):
        add(f"d{number}", f"Discovered {number}", "discovered", rows, list(rows))
    return topics, np.array(weights, np.float32).reshape(-1, len(next(iter(shares.values())))).T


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
    width = max(1.5, 0.6 * n_steps / max(np.count_nonzero(every), 1))
    ours, every = (gaussian_filter1d(values, width, mode="nearest") for values in (ours, every))
    return (edges[:-1] + edges[1:]) / 2, ours / (every + 0.05 * every.mean() + 1e-12)
