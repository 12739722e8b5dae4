"""The finished steps of a long job, which it need not do again after it was stopped."""

from collections.abc import Callable
from typing import TypeVar

Record = TypeVar("Record")


class Checkpoints:
    """These keep nothing. A step returns a dataclass, and draws on no shared random state."""

    def find(self, name: str, kind: type[Record]) -> Record | None:
        return None

    def keep(self, name: str, compute: Callable[[], Record]) -> Record:
        return compute()

    def step(self, name: str, kind: type[Record], compute: Callable[[], Record]) -> Record:
        return self.find(name, kind) or self.keep(name, compute)


NOT_KEPT = Checkpoints()
