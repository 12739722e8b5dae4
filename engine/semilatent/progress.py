"""How long jobs tell a front end where they are."""

from collections.abc import Callable

Progress = Callable[[str, float, float], None]
"""Called with (stage in plain words, work done, total work of that stage).

A total of 0 makes the stage a notice. It is called from the thread that started the job, and may
raise to cancel it.
"""


def silent(stage: str, done: float, total: float) -> None:
    """Report nothing."""
