"""Workers behind a Dask scheduler, which share no disk with the caller.

A task names its files by their hashes. A worker that lacks some says so, and is sent them. Nothing
is kept in Dask's own memory, where it would be lost with the worker that held it.
"""

import contextlib
import functools
import hashlib
import logging
import os
import pickle
import pkgutil
import re
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

import navcore
from navcore import InputError
from navcore_bake.files import opened, sha256_of
from navcore_tools.workers import remote
from navcore_tools.workers.tasks import Reply, Result, Task, WorkerError

try:
    import distributed
except ImportError:
    raise InputError(
        '--scheduler needs Dask, from the `cluster` extra: pip install ".[cluster]" '
        "in navcore's folder"
    ) from None

_BLOCK_BYTES = 16 << 20
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:]+\]):(?P<port>\d{1,5})")


@contextlib.contextmanager
def connected(address: str) -> Iterator["Cluster"]:
    parts = _ADDRESS.fullmatch(address)
    if parts is None or not 0 < int(parts["port"]) < 65536:
        raise InputError(f"write --scheduler as in tcp://127.0.0.1:8786, not {address[:80]!r}")
    patience = os.environ.get("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "10s")
    with _quietly():
        try:
            client = distributed.Client(address, timeout=patience, set_as_default=False)
        except Exception as error:  # Dask has no one class for these.
            reason = str(error.__cause__ or error).rpartition(">: ")[2].partition("\n")[0][:200]
            reason = reason or "it refused the connection, or did not answer"
            raise WorkerError(f"cannot reach a Dask scheduler at {address}: {reason}") from None
        try:
            cluster = Cluster(client, address)
            cluster.check_versions()
            yield cluster
        finally:
            with contextlib.suppress(OSError, CancelledError):
                client.close()


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Silence Dask, which logs tracebacks for faults that are mended here or reported in a line."""
    loggers = [logging.getLogger(name) for name in ("distributed", "tornado.application")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.CRITICAL + 1)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


class Cluster:
    """A `Backend` that runs tasks through a Dask client, and sends workers their files."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._digest = functools.cache(sha256_of)
        self._packing, self._sending = threading.Lock(), threading.Lock()
        self._was_empty = False

    def check_versions(self) -> None:
        """Refuse a cluster with another navcore. The question needs only the standard library."""
        ask = pkgutil.resolve_name, "navcore:__version__"
        with self._while_connected():
            answers = self._client.run(*ask, on_error="return")
            versions = {f"the worker {worker}": answers[worker] for worker in answers}
            try:
                self._client.run_on_scheduler(*ask)  # It unpickles tasks, but runs none.
            except ImportError as error:
                versions[f"the scheduler {self._address}"] = error
        for who, version in versions.items():
            if version != navcore.__version__ and not isinstance(version, OSError):
                theirs = f"navcore {version}" if isinstance(version, str) else "no navcore"
                raise remote.mismatch(who, theirs, f"navcore {navcore.__version__}")

    def size(self) -> int:
        with self._while_connected():
            threads: int = sum(self._client.nthreads().values())
        if not (threads or self._was_empty):
            print(f"navcore: waiting for a worker to join {self._address}", file=sys.stderr)
        self._was_empty = not threads
        return threads

    def perform(self, task: Task[Result]) -> Reply[Result]:
        packed, files = self._packed(task)
        arguments, near = (remote.build(), pickle.dumps(packed)), dict[str, Any]()
        with self._while_connected():
            while True:
                future = self._client.submit(remote.perform, *arguments, pure=False, **near)
                answer: Reply[Result] | remote.MissingFiles = future.result()
                if isinstance(answer, Reply):
                    return answer
                self._supply(answer.worker, files)
                near = {"workers": [answer.worker], "allow_other_workers": True}

    @contextlib.contextmanager
    def _while_connected(self) -> Iterator[None]:
        try:
            yield
        except distributed.KilledWorker:
            raise WorkerError(
                "several workers in turn died on one task; if memory ran out, raise their "
                "--memory-limit"
            ) from None
        except Exception as error:
            if isinstance(error, CancelledError) or self._client.status != "running":
                raise WorkerError(f"the Dask scheduler at {self._address} is gone") from None
            if isinstance(error, OSError):
                raise WorkerError(f"the cluster at {self._address} failed: {error}") from None
            raise

    def _packed(self, task: Task[Any]) -> tuple[remote.PackedTask, dict[str, Path]]:
        """A task as it is sent, and the paths of its files by their hashes."""
        with self._packing:
            paths = {str(name): Path(name) for name in task.files()}
            digests = {path: self._digest(path) for path in paths.values() if path.is_file()}
        packed = remote.PackedTask(
            pickle.dumps(task.work),
            {name: _place_of(path) for name, path in paths.items()},
            {_place_of(path): digest for path, digest in digests.items()},
            remote.limits_here(),
        )
        return packed, {digest: path for path, digest in digests.items()}

    def _supply(self, worker: str, files: dict[str, Path]) -> None:
        """Send a worker those of the files that its cache lacks."""

        def call(function: Callable[..., Any], *arguments: object) -> Any:
            return self._client.run(function, *arguments, workers=[worker])[worker]

        with self._sending:
            try:
                # Asked anew, since another task may have brought them meanwhile.
                for wanted in call(remote.lacking, list(files)) if self._has(worker) else ():
                    # Drafts are listed first, so that a newcomer's is not taken for abandoned.
                    draft, begun = self._client.id, set(call(remote.drafts))
                    others = set(self._client.run_on_scheduler(remote.clients)) - {draft}
                    call(remote.discard, list(begun - others))
                    sent = hashlib.sha256()
                    for block in _blocks(files[wanted]):
                        sent.update(block)
                        call(remote.receive, draft, block)
                    call(remote.keep, draft, sent.hexdigest())
                    if sent.hexdigest() != wanted:
                        raise InputError(f"{files[wanted]} changed while it was in use")
            except OSError:
                if self._has(worker):  # If it has died, the task goes to another.
                    raise

    def _has(self, worker: str) -> bool:
        return worker in self._client.nthreads()


def _blocks(path: Path) -> Iterator[bytes]:
    """A file's content in blocks: at least one, even if it is empty."""
    with opened(path) as file:
        yield file.read(_BLOCK_BYTES)
        while block := file.read(_BLOCK_BYTES):
            yield block


def _place_of(path: Path) -> str:
    whole = Path(os.path.normpath(path.absolute()))
    drive = re.sub(r"\W", "", whole.drive)
    return Path(drive, *whole.parts[1:]).as_posix()
