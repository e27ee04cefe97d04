"""Running independent tasks side by side, in order and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from genefloor.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

# Each worker holds a task's data, and past this many the disk is the limit.
MAX_THREADS = 8
_EXECUTOR_AHEAD = 32


def thread_count() -> int:
    """GENEFLOOR_THREADS, else the cores that this process may use."""
    if setting := os.environ.get("GENEFLOOR_THREADS"):
        if not setting.isdecimal() or not int(setting):
            raise InputError(f"GENEFLOOR_THREADS is {setting!r}. Set it to 1 or more.")
        return int(setting)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


def ordered_map(
    function: Callable[[T], R], tasks: Iterable[T], executor: Executor | None = None
) -> Iterator[R]:
    """Like `Executor.map`, but submits only a few tasks ahead of the result being consumed.

    Without an executor it uses threads, since the heavy work here releases the GIL.
    """
    if executor is not None:
        yield from _in_order(
            (executor.submit(function, task) for task in tasks), ahead=_EXECUTOR_AHEAD
        )
        return
    with ThreadPoolExecutor(thread_count()) as threads:
        futures = (threads.submit(copy_context().run, function, task) for task in tasks)
        yield from _in_order(futures, ahead=thread_count())


def _in_order(futures: Iterable[Future[R]], ahead: int) -> Iterator[R]:
    pending: deque[Future[R]] = deque()
    try:
        for future in futures:
            pending.append(future)
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
