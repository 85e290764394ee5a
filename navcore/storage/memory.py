"""Arrays that take memory only where they are used, and ways to give that memory back."""

import contextlib
import ctypes
import math
import mmap
import sys
from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = TypeVar("Array", bound=NDArray[Any])

# NumPy asks for huge pages, which are faster. But a write to one cell then takes 2 MB, so that a
# few short searches would fill an array of so many nodes. Under the second count they gain nothing.
SPARSE_FROM, _HUGE_PAGES_FROM = 4_000_000, 400_000
_LEAST_SPARSE = 1 << 14  # elements
_SLAB_BYTES = 32 << 20
_PRESENT, _OF_A_FILE = 1 << 63, 1 << 61  # See pagemap in Linux's documentation.
_MEM_COMMIT, _MEM_DECOMMIT, _PAGE_READWRITE = 0x1000, 0x4000, 4


def sparse_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros in pages of their own, of the smallest size."""
    count = math.prod(shape)
    size = max(count * np.dtype(dtype).itemsize, 1)
    try:
        if sys.platform == "win32":
            size = -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
            pages: Any = _VirtualPages(size)
            return np.asarray(pages)[: count * np.dtype(dtype).itemsize].view(dtype).reshape(shape)
        no_reserve = 0x4000 if sys.platform == "linux" else 0  # Python 3.11 has no name for it.
        pages = mmap.mmap(-1, size, mmap.MAP_PRIVATE | no_reserve)
    except OSError as error:
        raise MemoryError(error.strerror) from None
    if sys.platform == "linux":
        with contextlib.suppress(OSError):  # This Linux has no huge pages.
            pages.madvise(mmap.MADV_NOHUGEPAGE)
    return np.frombuffer(pages, dtype, count).reshape(shape)


def zeros_by_node(shape: tuple[int, ...], dtype: DTypeLike, nodes: int = 0) -> NDArray[Any]:
    """Zeros for a graph of so many nodes, by default one for each element."""
    nodes = nodes or math.prod(shape)
    is_sparse = nodes >= SPARSE_FROM or (
        nodes < _HUGE_PAGES_FROM and math.prod(shape) > _LEAST_SPARSE
    )
    return sparse_zeros(shape, dtype) if is_sparse else np.zeros(shape, dtype)


def discard(part: NDArray[Any]) -> None:
    """Give back the memory of a contiguous part of `sparse_zeros`, whose values are then lost."""
    first, stop = _pages_within(part)
    if first < stop and sys.platform == "win32":
        _VirtualPages.renew(first * mmap.PAGESIZE, (stop - first) * mmap.PAGESIZE)
    elif first < stop:
        _drop(first, stop)


def release(array: NDArray[Any]) -> None:
    """Give back the pages of a mapped array that are as in its file. Nobody may be writing to it.

    Other systems than Linux do this themselves, when they are short of memory.
    """
    if sys.platform != "linux":
        return
    first, stop = _pages_within(array)
    with contextlib.suppress(OSError):  # Some sandboxes have no such file.
        pages = np.fromfile("/proc/self/pagemap", np.uint64, max(stop - first, 0), offset=8 * first)
        are_clean = (pages == 0) | (pages & np.uint64(_OF_A_FILE) > 0)
        are_held = are_clean & (pages >= np.uint64(_PRESENT))
        runs = np.flatnonzero(np.diff(are_clean, prepend=False, append=False)).reshape(-1, 2)
        for start, end in runs.tolist():
            if are_held[start:end].any():
                _drop(first + start, first + end)


def file_bytes() -> int:
    """How much of this process's memory is pages of files, where `release` could lessen that."""
    if sys.platform != "linux":
        return 0
    with open("/proc/self/statm", "rb", buffering=0) as figures:  # noqa: PTH123 - far quicker
        return int(figures.read(200).split()[2]) * mmap.PAGESIZE


def slabs(array: Array) -> Iterator[Array]:
    """A contiguous array in parts along its first axis. Each is released once it has been read."""
    count = max(_SLAB_BYTES * len(array) // max(array.nbytes, 1), 1)
    for first in range(0, len(array), count):
        yield (slab := array[first : first + count])  # type: ignore[misc]
        if count < len(array):
            release(slab)


def _pages_within(array: NDArray[Any]) -> tuple[int, int]:
    address = array.ctypes.data
    return -(-address // mmap.PAGESIZE), (address + array.nbytes) // mmap.PAGESIZE


def _drop(first: int, stop: int) -> None:
    if sys.platform != "win32":
        start, size = first * mmap.PAGESIZE, (stop - first) * mmap.PAGESIZE
        _LIBRARY.madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), mmap.MADV_DONTNEED)


if sys.platform != "win32":
    _LIBRARY = ctypes.CDLL(None)
else:
    _LIBRARY = ctypes.WinDLL("kernel32")
    _LIBRARY.VirtualAlloc.restype = ctypes.c_void_p
    _LIBRARY.VirtualAlloc.argtypes = ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_ulong] * 2
    _LIBRARY.VirtualFree.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_ulong

    class _VirtualPages:
        """Windows cannot take back part of what Python's mmap gives."""

        _RESERVE, _RELEASE = 0x2000, 0x8000

        def __init__(self, size: int) -> None:
            self._free = _LIBRARY.VirtualFree  # The module may be gone before this is.
            kinds = self._RESERVE | _MEM_COMMIT, _PAGE_READWRITE
            self._address = _LIBRARY.VirtualAlloc(None, size, *kinds)
            if not self._address:
                raise MemoryError("the page file is too small")
            self.__array_interface__ = {
                "version": 3,
                "shape": (size,),
                "typestr": "|u1",
                "data": (self._address, False),
            }

        def __del__(self) -> None:
            self._free(self._address, 0, self._RELEASE)

        @staticmethod
        def renew(address: int, size: int) -> None:
            _LIBRARY.VirtualFree(address, size, _MEM_DECOMMIT)
            if not _LIBRARY.VirtualAlloc(address, size, _MEM_COMMIT, _PAGE_READWRITE):
                raise MemoryError("the page file is too small")
