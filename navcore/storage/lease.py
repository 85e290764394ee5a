"""Memory mappings of a file that outlast any change to it, by Linux's file leases.

A plain mapping shows whatever is later written to its file, and kills the process if the file
shrinks. Under a lease, Linux holds up whoever opens the file to write or truncate it. Meanwhile a
thread here puts a copy of each mapping at the same address, so that even running kernels go on.
See "Leases" in fcntl(2).
"""

import contextlib
import ctypes
import fcntl
import itertools
import mmap
import os
import signal
import sys
import threading
import time
import weakref
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

assert sys.platform == "linux"

_POLL_SECONDS = 0.1
_MAP_FIXED, _MAP_FAILED = 0x10, ctypes.c_void_p(-1).value

# Python's own mmap cannot choose an address.
_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = ctypes.c_void_p
_libc.mmap.argtypes = ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long
_libc.munmap.argtypes = ctypes.c_void_p, ctypes.c_size_t

Locks = tuple[AbstractContextManager[Any], ...]

_leases = weakref.WeakSet["Lease"]()


class Lease:
    """A lease on an open file. Linux grants it only to the owner, and while nobody is writing."""

    def __init__(self, descriptor: int) -> None:
        """Take the lease, or raise OSError if it is not granted."""
        # Opened anew, so that the lease ends when this descriptor and its mappings are gone, in
        # this process and in every forked child.
        self._descriptor = os.open(f"/proc/self/fd/{descriptor}", os.O_RDONLY)
        self._close = weakref.finalize(self, os.close, self._descriptor)
        self._close.atexit = False
        self._mappings = weakref.WeakValueDictionary[int, Any]()  # by address
        # Whoever writes to a mapping holds one of these, since a write during its copy is lost.
        self._edit_locks = weakref.WeakKeyDictionary[object, Locks]()  # by editor
        self.has_failed = False  # whether the mappings may no longer be what they were
        try:
            # A writer's arrival is signalled. SIGIO would end the process, and SIGURG is ignored.
            fcntl.fcntl(self._descriptor, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(self._descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError:
            self._close()
            raise
        self.start_watching()
        _leases.add(self)

    def add_editor(self, editor: object, locks: Locks) -> None:
        with self._ending:
            self._edit_locks[editor] = locks

    def map(self, offset: int, size: int) -> memoryview | None:
        """A copy-on-write view of a range of the file, or None once the lease has ended."""
        lead = offset % mmap.PAGESIZE
        length = max(lead + size, 1)
        with self._lock:
            if not self._close.alive:
                return None
            address = _map(self._descriptor, offset - lead, length)
            pages: Any = (ctypes.c_ubyte * length).from_address(address)
            pages.lease = self  # An array may outlive its map, and still needs watching.
            weakref.finalize(pages, _libc.munmap, address, length).atexit = False
            self._mappings[address] = pages
        return memoryview(pages).cast("B")[lead : lead + size]

    def end(self) -> None:
        """Copy the mappings that are still in use, and let go of the file."""
        with self._ending, contextlib.ExitStack() as held:
            for lock in (*itertools.chain(*self._edit_locks.values()), self._lock):
                held.enter_context(lock)
            if not self._close.alive:
                return
            are_whole = [_replace_with_copy(pages) for pages in list(self._mappings.values())]
            # Linux waits 45 s, which a process that was suspended may have slept through.
            was_held = "LEASE" in Path(f"/proc/self/fdinfo/{self._descriptor}").read_text()
            self.has_failed = not (was_held and all(are_whole))
            self._close()

    def start_watching(self) -> None:
        self._lock, self._ending = threading.Lock(), threading.Lock()
        threading.Thread(
            target=_watch, args=[weakref.ref(self)], name="navcore-lease", daemon=True
        ).start()

    def end_if_wanted(self) -> bool:
        """End the lease if a writer is waiting for the file. Returns whether it has ended."""
        with self._lock:
            if not self._close.alive:
                return True
            if fcntl.fcntl(self._descriptor, fcntl.F_GETLEASE) == fcntl.F_RDLCK:
                return False
        self.end()
        return True


def _watch(reference: "weakref.ref[Lease]") -> None:
    while (lease := reference()) is not None and not lease.end_if_wanted():
        del lease
        time.sleep(_POLL_SECONDS)


def _map(descriptor: int, offset: int, length: int, address: int | None = None) -> int:
    flags = mmap.MAP_PRIVATE | (0 if address is None else _MAP_FIXED)
    access = mmap.PROT_READ | mmap.PROT_WRITE
    start: int = _libc.mmap(address, length, access, flags, descriptor, offset)
    if start == _MAP_FAILED:
        raise MemoryError(os.strerror(ctypes.get_errno()))
    return start


def _replace_with_copy(pages: Any) -> bool:
    """Put a private copy at a mapping's address. Returns whether the copy is whole.

    Pages that the file has already lost become zeros.
    """
    rest = memoryview(pages)
    try:
        with os.fdopen(os.memfd_create("navcore-map"), "r+b", buffering=0) as copy:
            copy.truncate(len(pages))
            # Unbuffered, since on such pages the system's copy fails, where ours would be killed.
            with contextlib.suppress(OSError):
                while rest:
                    rest = rest[copy.write(rest) :]
            _map(copy.fileno(), 0, len(pages), ctypes.addressof(pages))
    except (OSError, MemoryError):
        return False
    return not rest


def _watch_in_child() -> None:
    for lease in _leases:
        lease.start_watching()


os.register_at_fork(after_in_child=_watch_in_child)
