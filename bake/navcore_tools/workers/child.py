"""A local worker process. Tasks come on its standard input, and it ends when that closes."""

import contextlib
import gc
import os
import pickle
import queue
import signal
import threading
from typing import BinaryIO

from navcore.lifeline import take_input
from navcore_tools.workers.tasks import TaskContext, attempt


def main() -> None:
    gc.set_threshold(100_000)  # Tracing numba's objects as they load would slow the start.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among them.
    requests = queue.SimpleQueue[bytes]()
    parent = os.fdopen(take_input(), "rb")
    threading.Thread(target=_listen, args=(parent, requests), daemon=True).start()
    with contextlib.suppress(BrokenPipeError):
        while True:
            pickle.dump(attempt(pickle.loads(requests.get()), TaskContext(threads=1)), replies)
            replies.flush()
    os._exit(0)


def _listen(parent: BinaryIO, requests: queue.SimpleQueue[bytes]) -> None:
    """Queue the parent's requests. As a thread, it ends even a busy worker with its parent."""
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(parent))
    os._exit(0)


if __name__ == "__main__":
    main()
