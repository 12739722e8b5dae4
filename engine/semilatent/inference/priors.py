"""The prior that makes some topics stand for attributes and classes, and leaves the rest free."""

from dataclasses import dataclass

import numpy as np

# Of 1, 0.3, 0.1, 0.01 and 0, this best recovers planted attributes that are rarely annotated.
UNKNOWN_ALPHA = 0.1
MOST_TOPICS = 5000


def default_free_topics(n_items: int, n_classes: int) -> int:
    """More, the more items there are, or the more classes with items enough."""
    return int(np.clip(round(max(n_items / 10, min(4 * n_classes, n_items / 5))), 12, 100))


@dataclass(frozen=True)
class TopicLayout:
    """One modality's topics in order: user-defined, class-conditional, free."""

    n_attributes: int
    n_classes: int
    topics_per_class: int
    n_topics: int

    @property
    def attributes(self) -> slice:
        return slice(0, self.n_attributes)

    @property
    def classes(self) -> slice:
        return slice(self.n_attributes, self.n_attributes + self.n_classes * self.topics_per_class)

    @property
    def free(self) -> slice:
        return slice(self.classes.stop, self.n_topics)

    def prior(
        self, classes: np.ndarray, attributes: np.ndarray, unknown: float = UNKNOWN_ALPHA
    ) -> np.ndarray:
        """α, (n_items, n_topics), from class indices (−1 is unknown) and attributes (NaN is)."""
        alpha = np.ones((len(classes), self.n_topics), np.float32)
        alpha[:, self.attributes] = np.where(np.isnan(attributes), unknown, attributes)
        owner = np.repeat(np.arange(self.n_classes), self.topics_per_class)
        alpha[:, self.classes] = np.where(classes[:, None] < 0, unknown, classes[:, None] == owner)
        return alpha
