"""A persistent pool for kernels that release the GIL.

numba's `prange` is avoided: it kills forked children under OpenMP, and aborts when two Python
threads use it at once without.
"""

import contextlib
import contextvars
import functools
import os
import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import AbstractContextManager
from typing import TypeVar

from navcore import checks
from navcore.cancellation import check_cancelled

Result = TypeVar("Result")


def available() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_count(threads: object) -> int:
    """A caller's `threads` argument as a number: at most the cores that this process may use."""
    return available() if threads is None else min(checks.whole(threads, "threads", 1), available())


def spread(task: Callable[[int], Result], count: int, threads: int) -> list[Result]:
    """`[task(i) for i in range(count)]` on at most `threads` threads, the caller's included.

    It may be cancelled between tasks, except that of the first `threads` all are done or none.
    """

    def run(index: int) -> Result:
        if index >= threads:
            check_cancelled()
        return task(index)

    check_cancelled()
    if min(threads, count) <= 1:
        return [run(index) for index in range(count)]
    results: dict[int, Result] = {}
    waiting = iter(range(count))

    def work() -> None:
        for index in waiting:
            results[index] = run(index)

    helpers = []
    try:
        for _ in range(min(threads, count) - 1):
            helpers.append(_submit(functools.partial(contextvars.copy_context().run, work)))
        work()
    finally:
        # After an error or Ctrl-C, start nothing more and leave nothing writing to shared state.
        for _ in waiting:
            pass
        started = [future for future in helpers if not future.cancel()]
        if started:
            futures.wait(started)
    for future in started:
        future.result()
    return [results[index] for index in range(count)]


class Future:
    """A task that another thread does while the caller goes on."""

    def __init__(self, task: Callable[[], None]) -> None:
        self._future, self._process = _submit(task), os.getpid()

    @property
    def is_under_way(self) -> bool:
        return self._process == os.getpid() and not self._future.done()

    def wait(self) -> bool:
        """Wait, and return whether the task succeeded. In a forked child it never has."""
        return self._process == os.getpid() and self._future.exception() is None


class SharedLock:
    """A readers-writer lock. Readers use it as a context, and a writer goes ahead of new ones."""

    def __init__(self, within: AbstractContextManager[object] | None = None) -> None:
        """Whoever holds the lock is also `within` a context."""
        self._within = within or contextlib.nullcontext()
        self._turn = threading.Lock()
        self._counting = threading.Lock()
        self._in_use = threading.Lock()
        self._readers = 0

    def __enter__(self) -> None:
        with self._turn, self._counting:
            if not self._readers:
                self._in_use.acquire()
            self._readers += 1
        try:
            self._within.__enter__()
        except BaseException:  # It may wait, and so be interrupted.
            self._stop_reading()
            raise

    def __exit__(self, *_: object) -> None:
        self._stop_reading()
        self._within.__exit__(None, None, None)

    def _stop_reading(self) -> None:
        with self._counting:
            self._readers -= 1
            if not self._readers:
                self._in_use.release()

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        with self._turn, self._in_use, self._within:
            yield


def _submit(task: Callable[[], None]) -> futures.Future[None]:
    pool = _pool()
    try:
        return pool.submit(task)
    except KeyboardInterrupt:
        # The pool may have lost track of a thread that it was starting, and Python would never end.
        _pool.cache_clear()
        pool.shutdown(wait=False)
        raise


@functools.cache
def _pool() -> futures.ThreadPoolExecutor:
    return futures.ThreadPoolExecutor(available(), thread_name_prefix="navcore")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
