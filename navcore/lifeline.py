"""Standard input as a lifeline: it closes when the parent process ends, however that happens."""

import contextlib
import os
import threading
from collections.abc import Callable


def when_input_ends(callback: Callable[[], None]) -> None:
    """Call `callback`, on another thread, once standard input closes. Its contents are dropped."""
    descriptor = take_input()

    def watch() -> None:
        with contextlib.suppress(OSError):
            while os.read(descriptor, 4096):
                pass
        callback()

    threading.Thread(target=watch, name="navcore-lifeline", daemon=True).start()


def take_input() -> int:
    """Move standard input to a new file descriptor, and leave the null device in its place.

    On Windows, a library that touches standard input as it loads, as OpenBLAS does, waits for any
    read that another thread has begun there. A read of the new descriptor holds up nothing.
    """
    descriptor = os.dup(0)
    null = os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, 0)
    os.close(null)
    return descriptor
