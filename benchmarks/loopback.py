"""A real dask scheduler and worker processes, on this machine's loopback address."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from distributed import Client


@contextmanager
def loopback_cluster(n_workers: int) -> Iterator[tuple[Client, list[subprocess.Popen[bytes]]]]:
    """A client of the scheduler, and the workers' processes. Nothing restarts one that dies."""
    processes = []

    def start(*arguments: str) -> None:
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *local]
        processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "scheduler.json"
        try:
            start("scheduler", "--port", "0", "--scheduler-file", str(file))
            while not (file.exists() and file.read_text().endswith("}")):
                assert processes[0].poll() is None, "the scheduler did not start"
                time.sleep(0.1)
            address = json.loads(file.read_text())["address"]
            for _ in range(n_workers):
                start("worker", address, "--nthreads", "1", "--no-nanny")
            with Client(address, set_as_default=False) as client:
                client.wait_for_workers(n_workers, timeout=120)
                yield client, processes[1:]
        finally:
            for process in processes:
                process.kill()
                process.wait()
