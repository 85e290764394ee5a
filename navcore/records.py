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
RECORD_NAMES: dict[np.dtype[Any], str] = {}  # by which the catalogue of kernels knows each type
_LINE = 64  # bytes

Byte = Annotated[int, np.uint8]
Index = Annotated[int, np.int32]
Bits = Annotated[int, np.uint32]
Single = Annotated[float, np.float32]


def record_type(
    declaration: type,
    first: Iterable[str] = (),
    extra: Mapping[str, object] = {},
    in_whole_lines: bool = False,
) -> np.dtype[Any]:
    """The aligned dtype for a class's annotations, and then those of its bases, in their order.

    `extra` holds annotations that precede those. The fields named in `first` move to the front.
    `in_whole_lines` pads it, so that each row of an aligned array starts on a cache line.
    """
    hints = dict(extra)
    for group in declaration.__mro__:
        hints |= inspect.get_annotations(group)
    hints = {name: hints[name] for name in first} | hints
    kinds = [(name, getattr(hint, "__metadata__", [hint])[0]) for name, hint in hints.items()]
    layout = np.dtype(kinds, align=True)
    kind = np.dtype((np.record, _padded(layout) if in_whole_lines else layout))
    name = f"{declaration.__module__}:{declaration.__qualname__}"
    if RECORD_NAMES.setdefault(kind, name) != name:
        raise TypeError(f"{name} has the same fields as {RECORD_NAMES[kind]}; use that")
    return kind


def _padded(kind: np.dtype[Any]) -> np.dtype[Any]:
    formats, offsets = zip(*(field[:2] for field in (kind.fields or {}).values()), strict=True)
    layout: Any = {"names": kind.names, "formats": formats, "offsets": offsets}
    size = -(-kind.itemsize // _LINE) * _LINE
    padded: np.dtype[Any] = np.dtype(layout | {"itemsize": size}, align=True)
    return padded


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
