"""Work on the machines of a dask.distributed cluster, through the same functions as on threads.

A task names the files to read and returns a small result. It depends on nothing but its arguments,
so the scheduler can run it again if a worker is lost, and the outcome is that of one machine.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from semilatent.errors import SemilatentError
from semilatent.parallel import Result, Task, ordered_map, serial_blas

PATIENCE = 20  # seconds, for the scheduler to answer and for a first worker to join it

_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Send the block's extraction and training to the scheduler there. None keeps them here."""
    if address is None:
        yield
        return
    try:
        import dask
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise SemilatentError('A scheduler needs: pip install "semilatent[cluster]"') from error
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SemilatentError(f"No dask scheduler answers at {address}: {error}") from error
    token = _client.set(client)
    try:
        with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}):
            _await_worker(client)
            yield
    except KilledWorker as error:
        raise SemilatentError("Several workers died on one task: see their logs.") from error
    finally:
        _client.reset(token)


def _await_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError as error:
        raise SemilatentError("The scheduler has no workers: start one.") from error


def is_on_cluster() -> bool:
    return _client.get() is not None


def spread(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    here: Callable[[Callable[[Task], Result], Iterable[Task]], Iterator[Result]] = ordered_map,
) -> Iterator[Result]:
    """Yield function(task) in order: from the cluster if there is one, or else through `here`.

    The function, with whatever it is bound to, travels to each worker once.
    """
    client = _client.get()
    if client is None:
        yield from here(function, tasks)
        return
    # A task's result can be made again, unlike scattered data. Dask does not look into a partial.
    shared = client.submit(partial(_same, function), pure=False)
    ahead, pending = 3 * max(sum(client.nthreads().values()), 1), deque[Any]()
    for task in tasks:
        pending.append(client.submit(partial(_run, task), shared, pure=False))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _same(value: Result) -> Result:
    return value


def _run(task: Task, function: Callable[[Task], Result]) -> Result:
    with serial_blas():
        return function(task)
