"""NumPy record types that are declared as annotated classes.

The class gives type checkers the fields' names and types. In a kernel, and on one row of an array,
the fields are attributes.
"""

import inspect
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]
_LINE = 64  # bytes

Byte = Annotated[int, np.uint8]
Index = Annotated[int, np.int32]
Bits = Annotated[int, np.uint32]
Single = Annotated[float, np.float32]


def record_type(
    declaration: type, first: Iterable[str] = (), extra: Mapping[str, object] = {}
) -> np.dtype[Any]:
    """The aligned dtype for a class's annotations, and then those of its bases, in their order.

    `extra` holds annotations that precede those. The fields named in `first` move to the front.
    """
    hints = dict(extra)
    for group in declaration.__mro__:
        hints |= inspect.get_annotations(group)
    hints = {name: hints[name] for name in first} | hints
    kinds = [(name, getattr(hint, "__metadata__", [hint])[0]) for name, hint in hints.items()]
    return np.dtype((np.record, np.dtype(kinds, align=True)))


def in_whole_lines(kind: np.dtype[Any]) -> np.dtype[Any]:
    """A record type, padded so that each row of an aligned array starts on a cache line."""
    formats, offsets = zip(*(field[:2] for field in (kind.fields or {}).values()), strict=True)
    layout: Any = {"names": kind.names, "formats": formats, "offsets": offsets}
    size = -(-kind.itemsize // _LINE) * _LINE
    return np.dtype((np.record, np.dtype(layout | {"itemsize": size}, align=True)))


def aligned_zeros(count: int, kind: np.dtype[Any]) -> Records:
    """An array that starts on a cache line."""
    room = np.zeros(count * kind.itemsize + _LINE, np.uint8)
    return np.frombuffer(room.data, kind, count, -room.ctypes.data % _LINE)


def default_record(declaration: type, kind: np.dtype[Any]) -> Records:
    """An array of one record, which has the values that the class assigns, and elsewhere 0."""
    return np.array([tuple(getattr(declaration, name, 0) for name in kind.names or ())], kind)


def repeated(record: Records, count: int) -> Records:
    """Copies of an array's one record. It goes by bytes, since NumPy copies a field at a time."""
    return np.tile(record.view(np.uint8), count).view(record.dtype)
