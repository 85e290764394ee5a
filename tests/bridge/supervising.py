"""Plays the part of a game that starts its own server."""

import os
import queue
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from navcore_bridge import Client


class Supervised:
    """A server under --supervisor, whose journal it keeps. A restart takes the same port."""

    password = "sésame"

    def __init__(self, *command, environment=None):
        self._command, self._environment = [*map(str, command)], environment
        self.journal, self.address, self.process = [], "tcp://127.0.0.1:0", None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()

    def start(self):
        """Leaves the line that ends its start in `outcome`."""
        options = "--bind", self.address, "--supervisor", str(os.getpid()), "--log-level", "warning"
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen([*self._command, *options], env=self._environment, **pipes)
        self.process.stdin.write(b"\n".join([self.password.encode(), *self.journal, b"", b""]))
        self.process.stdin.flush()
        outcomes = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, args=(outcomes,))
        self._reader.start()
        # A full pipe would stop the server.
        self._log = ThreadPoolExecutor(1).submit(self.process.stderr.read)
        self.outcome = outcomes.get(timeout=900)
        if self.outcome.startswith("ready: "):
            self.address = self.outcome.split()[-1]

    def crash(self):
        """Leaves what it logged in `errors`."""
        self.process.kill()
        self._reader.join()
        with self.process:
            self.errors = self._log.result().decode(errors="replace")

    def client(self, **options):
        return Client(self.address, password=self.password, **options)

    def _read(self, outcomes):
        for line in map(bytes.rstrip, self.process.stdout):
            if line.startswith(b"journal: "):
                self.journal.append(line)
            elif line == b"kept alone":
                del self.journal[:-1]
            elif line != b"kept":
                outcomes.put(line.decode())
        outcomes.put("it ended")
