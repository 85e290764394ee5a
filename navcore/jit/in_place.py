"""Compiles kernels on this machine, on all its cores.

A process compiles the kernel that it needs. Meanwhile its assistants go through the catalogue on
the other cores, for as long as it lives. This module is also what an assistant runs.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from navcore.jit import caching, machine_code, objects
from navcore.jit.catalogue import all_signatures
from navcore.jit.machine_code import HOST
from navcore.jit.signatures import Signature
from navcore.lifeline import when_input_ends
from navcore.progress import Report, progress_bar

_ASSISTANT_BYTES = 2 << 30  # the most memory that one needs
_assistants: list[subprocess.Popen[bytes]] = []


def load(signature: Signature) -> int:
    """The address of a kernel's entry."""
    with objects.LOCK:
        if (code := objects.cached_code(signature, HOST)) is None:
            if not _assistants:
                _hire_assistants("navcore.", signature.function.__module__, [HOST])
            with progress_bar() as report:
                _show(report, all_signatures("navcore."), [HOST])
                code = objects.object_code(signature, HOST)
        return machine_code.load(code, signature.symbol)


def compile_all(packages: str, processors: Sequence[str], report: Report) -> list[Signature]:
    """Compile the kernels of the modules whose names start with `packages`, and list them."""
    signatures = all_signatures(packages)
    if not all(objects.is_cached(one, processors) for one in signatures):
        _hire_assistants(packages, "", processors)
    for waits in False, True:
        for signature in signatures:
            if not objects.is_cached(signature, processors):
                _show(report, signatures, processors)
                objects.compile_into_cache(signature, processors, waits)
    return signatures


def _show(report: Report, signatures: Sequence[Signature], processors: Sequence[str]) -> None:
    done, count = sum(objects.is_cached(one, processors) for one in signatures), len(signatures)
    report(f"compiling kernels, only once: {done} of {count}", done / max(count, 1))


def _hire_assistants(packages: str, near: str, processors: Sequence[str]) -> None:
    import psutil

    from navcore.threads import available

    # In a program that embeds Python, such as QGIS, the executable is that program.
    if not (caching.is_writable() and Path(sys.executable).name.lower().startswith("python")):
        return
    command = [sys.executable, "-P", "-m", __name__, packages, near, *processors]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    for post in range(min(available() - 1, psutil.virtual_memory().available // _ASSISTANT_BYTES)):
        streams: Any = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        _assistants.append(
            subprocess.Popen(
                [*command, str(post)], stdin=subprocess.PIPE, env=environment, **streams
            )
        )
        threading.Thread(target=_assistants[-1].wait, daemon=True).start()


def _assist(packages: str, near: str, processors: Sequence[str], post: str) -> None:
    """Compile what nobody else is at, starting with the subpackage of the module `near`."""
    when_input_ends(lambda: os._exit(0))
    # However many processes hire them, one assistant at a time holds each post.
    with caching.claim(f"assistant-{post}", waits=True):
        signatures, first = all_signatures(packages), near.split(".")[:2]
        signatures.sort(key=lambda one: one.function.__module__.split(".")[:2] != first)
        for signature in signatures:
            objects.compile_into_cache(signature, processors, waits=False)


if __name__ == "__main__":
    _assist(sys.argv[1], sys.argv[2], sys.argv[3:-1], sys.argv[-1])
