"""Why an item matches a new class: the attributes and discovered topics that it shares with it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semilatent.analysis.ranking import known_mean, largest

N_ATTRIBUTES, N_TOPICS = 3, 2
UNUSUAL_FROM = 0.5  # standard deviations above the collection's mean
MOST_ROWS = 2000  # from which that mean is taken


@dataclass(frozen=True)
class Reason:
    name: str
    topic: int | None = None  # its place among the run's topics; None for an attribute
    present: bool = True
    agrees: bool = True  # False where the item goes against the description

    @property
    def words(self) -> str:
        return "but " * (not self.agrees) + "not " * (not self.present) + self.name


def attribute_reasons(
    chances: np.ndarray,
    typical: np.ndarray,
    usual: np.ndarray,
    prototype: np.ndarray,
    names: Sequence[str | None],
) -> list[list[Reason]]:
    """For each row of `chances`: the rarest stated values that it has, and one that it lacks.

    With nothing stated, the attributes that the class's `typical` items have stand in.
    """
    is_stated = ~np.isnan(prototype)
    wanted = prototype >= 0.5 if is_stated.any() else np.ones(len(prototype), bool)
    counted = is_stated if is_stated.any() else known_mean(typical) > 0.5
    counted = counted & np.array([name is not None for name in names], bool)
    sign, found = np.where(wanted, 1, -1), []
    for own in chances:
        agreement = counted * sign * (own - 0.5)
        rarity = (agreement > 0) * (1 + sign * (own - usual))
        chosen = [*largest(rarity, N_ATTRIBUTES), *largest(-agreement * is_stated, 1)]
        found.append([Reason(str(names[a]), None, own[a] > 0.5, agreement[a] > 0) for a in chosen])
    return found


def topic_reasons(
    weights: np.ndarray, typical: np.ndarray, everything: np.ndarray, names: Sequence[str | None]
) -> list[list[Reason]]:
    """For each row of `weights`: the named topics that are strong in it and in `typical` items."""
    sample = np.sqrt(everything[:: 1 + len(everything) // MOST_ROWS])
    mean = known_mean(sample)
    spread = np.sqrt(known_mean((sample - mean) ** 2)) + 1e-6

    def excess(table: np.ndarray) -> np.ndarray:
        return np.nan_to_num((np.sqrt(table) - mean) / spread)

    of_class = known_mean(excess(typical)) * np.array([name is not None for name in names], bool)
    shared = np.minimum(excess(weights), 2 * of_class) - UNUSUAL_FROM
    return [[Reason(str(names[t]), int(t)) for t in largest(own, N_TOPICS)] for own in shared]
