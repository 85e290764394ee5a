"""A real Dask scheduler and workers, each a process on loopback in an empty folder of its own."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
# Without an explicit host, Dask finds its own by opening a socket towards the internet.
ON_LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return answer


class Cluster(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.processes, self.workers = folder, [], []

    def start(self, workers, *options):
        card = self.folder / "scheduler.json"
        usual = "--port", "0", "--scheduler-file", card, "--idle-timeout", "900"
        self.scheduler, _ = self._start("scheduler", *usual, *options)
        wait_for(lambda: card.exists() and card.read_text().endswith("}"))
        self.address = json.loads(card.read_text())["address"]
        self.add_workers(workers)
        return self

    def add_workers(self, count, **environment):
        """Returns once they have joined."""
        usual = "--nthreads", "1", "--no-nanny", "--local-directory", ".", "--death-timeout", "60"
        started = [self._start("worker", self.address, *usual, **environment) for _ in range(count)]
        self.workers += [process for process, _ in started]
        wait_for(lambda: all("Registered to" in log.read_text() for _, log in started))

    def kept_files(self):
        return list(self.folder.rglob("navcore-inputs/*"))

    def _start(self, role, *options, **environment):
        home = self.folder / f"{role}-{len(self.processes)}"
        home.mkdir()
        # Tests' own tasks are pickled by name, so the workers import `tests` too.
        path = os.pathsep.join([str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])])
        command = sys.executable, "-P", "-m", f"distributed.cli.dask_{role}", *options, *ON_LOOPBACK
        with home.with_suffix(".log").open("w") as log:
            process = subprocess.Popen(
                command,
                cwd=home,
                env=os.environ | ONE_THREAD | {"PYTHONPATH": path} | environment,
                stdout=log,
                stderr=log,
            )
        self.processes.append(self.enter_context(process))
        self.callback(process.kill)
        return process, home.with_suffix(".log")
