"""How alike topics are, within a run or between two (section 5.7)."""

from dataclasses import dataclass

import numpy as np

from semilatent.analysis.topics import Topic

WEAKEST_MATCH = 0.5


@dataclass(frozen=True)
class TopicSet:
    topics: list[Topic]
    word_topics: dict[str, np.ndarray]  # modality: (n_words, n_rows)

    def of_kind(self, *kinds: str) -> "TopicSet":
        return TopicSet([topic for topic in self.topics if topic.kind in kinds], self.word_topics)

    def shown_in(self, modalities: list[str]) -> "TopicSet":
        shown = [topic for topic in self.topics if set(topic.modalities) & set(modalities)]
        return TopicSet(shown, self.word_topics)

    def unit_rows(self, modality: str) -> np.ndarray:
        """(n_topics, n_words), with zeros for the topics that do not show in this modality."""
        words = self.word_topics[modality].T
        words = words[[topic.rows.get(modality, 0) for topic in self.topics]]
        shown = np.array([modality in topic.modalities for topic in self.topics], bool)
        return words / np.linalg.norm(words, axis=1, keepdims=True) * shown[:, None]


def cosines(left: TopicSet, right: TopicSet, modalities: list[str]) -> np.ndarray:
    """The mean cosine of β rows over the modalities in which both show; NaN if there is none."""
    total = np.zeros((len(left.topics), len(right.topics)), np.float32)
    shared = np.zeros_like(total)
    for modality in modalities:
        rows, columns = left.unit_rows(modality), right.unit_rows(modality)
        total += rows @ columns.T
        shared += np.outer(rows.any(axis=1), columns.any(axis=1))
    return np.where(shared > 0, total / np.maximum(shared, 1), np.nan).clip(0, 1)


def match_threshold(topics: TopicSet, modalities: list[str]) -> float:
    """The cosine that only 1% of the pairs of different topics in one run reach."""
    within = cosines(topics, topics, modalities)[np.triu_indices(len(topics.topics), 1)]
    within = within[~np.isnan(within)]
    return max(WEAKEST_MATCH, float(np.quantile(within, 0.99)) if len(within) else 0.0)


def cluster_order(similarity: np.ndarray) -> np.ndarray:
    """An order of a square matrix that puts alike topics next to each other."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    if len(similarity) < 3:
        return np.arange(len(similarity))
    distances = 1 - np.nan_to_num(similarity)[np.triu_indices(len(similarity), 1)]
    return leaves_list(linkage(distances, "average"))


def diagonal_order(similarity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Row and column orders that put the best pairs first on the diagonal, as in Fig. 9."""
    from scipy.optimize import linear_sum_assignment

    values = np.nan_to_num(similarity)
    rows, columns = linear_sum_assignment(values, maximize=True)
    best_first = np.argsort(-values[rows, columns], kind="stable")

    def completed(paired: np.ndarray, axis: int) -> np.ndarray:
        by_best = np.argsort(-values.max(axis=axis, initial=0), kind="stable")
        return np.concatenate([paired[best_first], by_best[~np.isin(by_best, paired)]])

    return completed(rows, 1), completed(columns, 0)
