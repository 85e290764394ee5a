"""The members of a map, of which a migration has replaced some."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import frozen
from navcore.storage.archive import Content, Members, Scalar


class Overlaid:
    """`Members` of which some are arrays in memory, in place of the file's."""

    def __init__(self, members: Members, arrays: Mapping[str, Content]) -> None:
        self._members, self.arrays = members, arrays

    def read(self, name: str) -> memoryview:
        return self._members.read(name)

    def array(self, name: str, dtype: type[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]:
        if name not in self.arrays:
            return self._members.array(name, dtype, shape)
        return frozen(np.asarray(self.arrays[name], dtype).reshape(shape))

    def editable(self, name: str, dtype: type[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]:
        if name not in self.arrays:
            return self._members.editable(name, dtype, shape)
        return self.array(name, dtype, shape).copy()
