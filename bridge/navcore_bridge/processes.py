"""Runs `navcore` commands as child processes, the way a user would run them."""

import contextlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from navcore_bridge.errors import BridgeError

# -P keeps a folder named navcore in the working directory from being imported in its place.
_NAVCORE = (sys.executable, "-P", "-m", "navcore")


def run_navcore(*arguments: str) -> int:
    """Run a command on this terminal, and return its exit status."""
    with subprocess.Popen([*_NAVCORE, *arguments]) as process:
        try:
            return process.wait()
        except KeyboardInterrupt:
            # After Ctrl-C it is already clearing up, which a second signal would cut short.
            with contextlib.suppress(subprocess.TimeoutExpired):
                return process.wait(5)
            process.terminate()
            return process.wait()


@contextlib.contextmanager
def server_process(map_path: Path, *options: object) -> Iterator[str]:
    """Serve a map, by default on a free loopback port, and give its address.

    The server stops when its standard input closes, so it cannot outlive even a killed parent.
    """
    usual = "--bind", "tcp://127.0.0.1:*", "--attached", "--log-level", "warning"
    command = [*_NAVCORE, "serve", str(Path(map_path).absolute()), *usual, *map(str, options)]
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as process,
    ):
        assert process.stdout is not None
        try:
            ready = process.stdout.readline()
            if not ready:
                process.wait()
                errors.seek(0)
                reason = errors.read().strip().rpartition("\n")[2] or "the server did not start"
                raise BridgeError(reason.removeprefix("navcore: error: "))
            yield ready.split()[-1]
        finally:
            process.kill()  # It holds nothing that could be lost.
