"""The bytes of a map's file, as memory that no later change to the file can reach."""

import contextlib
import gc
import mmap
import os
import sys
import threading
import weakref
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
from zlib_ng import zlib_ng

from navcore.storage.handles import open_to_read, read_at

if TYPE_CHECKING or sys.platform == "linux":
    from navcore.storage.lease import Lease

ALIGNMENT = 64
MAPPED_FROM = 8 << 20  # A smaller file is copied in a few milliseconds.

_BLOCK_BYTES = 1 << 20  # Each is checksummed while it is in the processor's cache.


class MapFile:
    """An open file. A large one is mapped under a `Lease` if it can be, and any other is copied."""

    def __init__(self, path: Path) -> None:
        self._descriptor = open_to_read(path)
        self._close = weakref.finalize(self, os.close, self._descriptor)
        self._close.atexit = False
        self._reading = threading.Lock()
        self.lease: Lease | None = None
        if sys.platform == "linux" and os.fstat(self._descriptor).st_size >= MAPPED_FROM:
            with contextlib.suppress(OSError):
                self.lease = Lease(self._descriptor)
        self.maps_all = False  # even with no lease
        self._stamp = self._stamp_now()
        self.size = self._stamp[0]

    @property
    def has_changed(self) -> bool:
        """Whether the file has been written to since it was opened."""
        return self._close.alive and self._stamp_now() != self._stamp

    def stream(self) -> BinaryIO:
        return open(self._descriptor, "rb", closefd=False)

    def mapped(self, offset: int, size: int) -> memoryview | None:
        """A range of the file, copy-on-write, or None if it cannot safely be mapped."""
        if self.lease is not None:
            return self.lease.map(offset, size)
        if self.maps_all:
            lead = offset % mmap.ALLOCATIONGRANULARITY
            with self._reading:
                if self._close.alive:
                    where = {"access": mmap.ACCESS_COPY, "offset": offset - lead}
                    return memoryview(mmap.mmap(self._descriptor, lead + size, **where))[lead:]
        return None

    def copied(self, offset: int, size: int) -> tuple[memoryview, int]:
        """A copy of a range of the file, or of as much as there is, and its CRC-32."""
        content, done, checksum = aligned_bytes(size), 0, 0
        with self._reading:
            while self._close.alive and done < size:
                block = content[done : done + _BLOCK_BYTES]
                if not (count := read_at(self._descriptor, block, offset + done)):
                    break
                checksum = zlib_ng.crc32(block[:count], checksum)
                done += count
        return content[:done], checksum

    def stop_reading(self) -> None:
        """Close the descriptor. Mappings stay valid, and new ones can still be made."""
        with self._reading:
            self._close()

    def close(self) -> None:
        """Let go of the file altogether. Any array that is still in use stays valid."""
        self.stop_reading()
        if self.size >= MAPPED_FROM:
            gc.collect()  # A map's graphs are in cycles, which would keep its arrays in use.
        if self.lease is not None:
            self.lease.end()

    def _stamp_now(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns


def aligned_bytes(size: int) -> memoryview:
    """New memory that starts on a cache line, as a member does in the file."""
    memory = np.empty(size + ALIGNMENT, np.uint8)
    return memory[-memory.ctypes.data % ALIGNMENT :][:size].data
