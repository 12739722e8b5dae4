"""The one way that work is spread over cores.

Tasks are serial kernels that release the GIL, with single-threaded BLAS. Results come back in
the order of the tasks, so nothing that is computed from them depends on the number of workers.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from semilatent.errors import SemilatentError

Task = TypeVar("Task")
Result = TypeVar("Result")

_thread = threading.local()
_blas_lock = threading.Lock()
_blas_users = 0
_blas_limit: Any = None


def worker_count() -> int:
    """SEMILATENT_WORKERS if it is set, else the cores that this process may use."""
    if chosen := os.environ.get("SEMILATENT_WORKERS"):
        if not chosen.isdecimal():
            raise SemilatentError(f"SEMILATENT_WORKERS must be a whole number, not {chosen!r}.")
        return max(1, int(chosen))
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 (SciPy's own BLAS must be loaded to be found)

    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread. The limit is process-wide, so the last user out restores it."""
    global _blas_users, _blas_limit
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit = _controller().limit(limits=1, user_api="blas")
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _blas_limit.restore_original_limits()


@cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    """One pool per size and process: a forked child inherits no threads."""
    return ThreadPoolExecutor(workers, "semilatent", lambda: setattr(_thread, "is_worker", True))


def ordered_map(function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
    """Yield function(task) in order, working a few tasks ahead on all cores.

    Inside a task it runs serially, so calls may nest.
    """
    workers = worker_count()
    with serial_blas():
        if workers == 1 or getattr(_thread, "is_worker", False):
            yield from map(function, tasks)
            return
        pending: deque[Future[Result]] = deque()
        try:
            for task in tasks:
                pending.append(_pool(workers, os.getpid()).submit(function, task))
                if len(pending) > 3 * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


def run_all(function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
    """All results of `ordered_map`."""
    return list(ordered_map(function, tasks))


def run_both(first: Callable[[], Task], second: Callable[[], Result]) -> tuple[Task, Result]:
    """Two unlike jobs, side by side."""
    results: list[Any] = run_all(lambda job: job(), [first, second])
    return results[0], results[1]
