"""A trained model as plain arrays, apart from the estimator that made it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from semilatent.inference.corpus import Matrix
from semilatent.inference.priors import TopicLayout
from semilatent.models.heads import Answers, Heads
from semilatent.models.topics import Topics


@dataclass(frozen=True)
class Reading:
    """What a model makes of some items."""

    shares: dict[str, np.ndarray]  # modality: (n_items, n_topics); zeros where it is missing
    answers: Answers

    def __getitem__(self, rows: np.ndarray) -> "Reading":
        return Reading(
            {name: table[rows] for name, table in self.shares.items()}, self.answers[rows]
        )

    @staticmethod
    def stacked(parts: list["Reading"]) -> "Reading":
        shares = {
            name: np.vstack([part.shares[name] for part in parts]) for name in parts[0].shares
        }
        return Reading(shares, Answers.stacked([part.answers for part in parts]))


@dataclass(frozen=True)
class Fitted:
    """All that a trained model is: plain arrays, which a run stores."""

    layout: TopicLayout
    topics: dict[str, Topics]
    heads: Heads | None  # None without classes and attributes

    @property
    def widths(self) -> dict[str, int]:
        return {name: len(topics.word_topics) for name, topics in self.topics.items()}

    def shares(self, counts: Mapping[str, Matrix]) -> dict[str, np.ndarray]:
        return {name: topics.shares(counts[name]) for name, topics in self.topics.items()}

    def read(self, counts: dict[str, Matrix]) -> Reading:
        shares = self.shares(counts)
        if self.heads is not None:
            return Reading(shares, self.heads(counts, shares))
        nothing = np.empty((len(next(iter(shares.values()))), 0))
        return Reading(shares, Answers(*[nothing] * 5))
