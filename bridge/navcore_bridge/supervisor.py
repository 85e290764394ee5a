"""The game that started this server. docs/protocol.md gives the lines that the two exchange.

It keeps the server's journal without reading it, and hands it to the next server after a crash.
"""

import base64
import contextlib
import sys
import time
from collections.abc import Iterator

import click
import psutil

from navcore.errors import InputError, MapError, ProcessorError

_LONGEST_PASSWORD = 255
_LOOK_SECONDS = 0.5


class Supervisor:
    """Reads the game's opening lines, which are the password and the last server's journal."""

    def __init__(self, process_id: int) -> None:
        try:
            self._process, self._next_look = psutil.Process(process_id), 0.0
        except psutil.Error:
            raise InputError(f"--supervisor: there is no process {process_id}") from None
        lines = iter(lambda: sys.stdin.buffer.readline().strip(), b"")
        self.password = next(lines, b"")
        if not 0 < len(self.password) <= _LONGEST_PASSWORD:
            raise InputError("with --supervisor, the first line of standard input is a password")
        self.journal = [base64.b64decode(line.removeprefix(b"journal: ")) for line in lines]

    def keep(self, record: bytes, alone: bool = False) -> None:
        """Have it keep a record, and if that stands `alone`, drop all earlier ones."""
        with contextlib.suppress(OSError):  # It has gone, and the server is about to stop.
            click.echo(b"journal: " + base64.b64encode(record) + b"\nkept" + b" alone" * alone)

    def has_gone(self) -> bool:
        """Its other children may have inherited the pipe, so that the input does not end."""
        if time.monotonic() < self._next_look:
            return False
        self._next_look = time.monotonic() + _LOOK_SECONDS
        return not self._process.is_running()

    @staticmethod
    @contextlib.contextmanager
    def told_of_failure() -> Iterator[None]:
        try:
            yield
        except Exception as error:
            statuses = {MapError: "bad_map", ProcessorError: "unsupported_cpu"}
            words = " ".join((str(error) or type(error).__name__).split())
            line = f"failed: {statuses.get(type(error), 'cannot_start')} {words}"
            click.echo(line.encode(errors="replace"))
            raise
