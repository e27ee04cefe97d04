"""Where tasks run when they leave this process: local processes, or a Dask cluster."""

import logging
import multiprocessing
import os
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

from genefloor.errors import InputError, StoreError


@contextmanager
def executor_for(jobs: int | None, scheduler: str | None = None) -> Iterator[Executor | None]:
    """A Dask cluster's executor, or `jobs` processes; None, meaning this process, for 1 or None."""
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs is {jobs}. Give 1 or more.")
    if scheduler is not None:
        with _cluster(scheduler) as executor:
            yield executor
    elif jobs is None or jobs == 1:
        yield None
    else:
        context = multiprocessing.get_context("spawn")
        pool = ProcessPoolExecutor(jobs, context, initializer=_start_worker)
        try:
            yield pool
        except BrokenProcessPool:
            raise StoreError(WORKER_DIED) from None
        finally:
            pool.shutdown(cancel_futures=True)


WORKER_DIED = "A worker was killed, perhaps for lack of memory. Run again, with fewer --jobs."


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. In genefloor's folder, run: pip install '.[cluster]'"
        ) from None
    try:
        client = Client(address, timeout="10s", set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}).") from None
    with client:
        try:
            # Tasks read files, so Dask must not reuse the result of an earlier, equal call.
            yield client.get_executor(pure=False)
        except KilledWorker:
            raise StoreError(WORKER_DIED) from None


def _start_worker() -> None:
    # Tasks return their notes, and the parent prints them.
    logging.getLogger("genefloor").disabled = True
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
