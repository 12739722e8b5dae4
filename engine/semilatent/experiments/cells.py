"""An experiment is a list of cells, each of which gives one number for one repeat."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from semilatent.errors import SemilatentError
from semilatent.experiments.data import Draw
from semilatent.experiments.study import Repeat


@dataclass(frozen=True)
class Panel:
    """One table or plot: conditions by methods."""

    title: str
    measure: str = "Accuracy"
    unit: str = "%"  # "%" for shares, "points" for their differences, "ms", or ""
    lower_is_better: bool = False
    is_curve: bool = False  # its conditions are growing numbers


@dataclass(frozen=True)
class Cell:
    panel: Panel
    condition: str
    method: str
    measure: Callable[[Repeat], float]


@dataclass(frozen=True)
class Scope:
    """What planning may look at. It holds no words, so a plan costs next to nothing."""

    draw: Draw
    modalities: list[str]
    has_text: bool
    sizes: Sequence[int]

    @property
    def n_attributes(self) -> int:
        return self.draw.known.attributes.shape[1]

    @property
    def can_transfer(self) -> bool:
        try:
            return len(self.draw.targets) > 0
        except SemilatentError:
            return False


@dataclass(frozen=True)
class Protocol:
    title: str
    source: str  # where its paper has it
    purpose: str
    plan: Callable[[Scope], Iterator[Cell]]
    sizes: tuple[int, ...] = ()  # the default
    has_new_classes: bool = False


def require(condition: object, need: str) -> None:
    if not condition:
        raise SemilatentError(f"it needs {need}")
