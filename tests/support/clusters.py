import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from support.hosting import free_port


@contextmanager
def dask_cluster(folder):
    """A Dask scheduler's address, and a client of it; it has two worker processes."""
    distributed = pytest.importorskip("distributed")
    address = f"tcp://127.0.0.1:{free_port()}"
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", address.rpartition(":")[2], *quiet]]
    commands += [["worker", address, "--nthreads", "1", "--no-nanny", *quiet]] * 2
    with ExitStack() as stack:
        for command in commands:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *command], cwd=folder, stderr=subprocess.DEVNULL
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
        client = stack.enter_context(distributed.Client(address, timeout=90, set_as_default=False))
        client.wait_for_workers(2, timeout=90)
        yield address, client
