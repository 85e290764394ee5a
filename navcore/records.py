"""Arrays of records, whose fields a class declares. In a kernel they are attributes."""

from typing import Annotated, Any, get_type_hints

import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]

Byte = Annotated[int, np.uint8]
Index = Annotated[int, np.int32]
Bits = Annotated[int, np.uint32]
Single = Annotated[float, np.float32]


def record_type(fields: type) -> np.dtype[Any]:
    hints = get_type_hints(fields, include_extras=True)
    kinds = [(name, getattr(hint, "__metadata__", [hint])[0]) for name, hint in hints.items()]
    return np.dtype((np.record, np.dtype(kinds, align=True)))
