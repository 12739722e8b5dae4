"""Work that no page waits for."""

from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

from semilatent.storage.run import Run
from semilatent.workflows.previews import is_warm, load_tables

background = ThreadPoolExecutor(1)


def preload(run: Run) -> None:
    """Read what the spare worker made for other pages, while this one is being looked at."""
    if is_warm(run):
        _load_once(run)


@lru_cache(2)
def _load_once(run: Run) -> None:
    background.submit(load_tables, run)
