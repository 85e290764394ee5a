"""The members of a map, of which a migration has replaced some."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import frozen
from navcore.storage.archive import Content, Members, Scalar


class Overlaid:
    """`Members` of which some are in memory, in place of the file's."""

    def __init__(self, members: Members, contents: Mapping[str, Content]) -> None:
        self._members, self._contents = members, contents

    def read(self, name: str) -> memoryview:
        content = self._contents.get(name)
        assert not isinstance(content, np.ndarray | Path)
        return self._members.read(name) if content is None else memoryview(content)

    def array(self, name: str, dtype: type[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]:
        if name not in self._contents:
            return self._members.array(name, dtype, shape)
        return frozen(np.asarray(self._contents[name], dtype).reshape(shape))

    def editable(self, name: str, dtype: type[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]:
        if name not in self._contents:
            return self._members.editable(name, dtype, shape)
        return self.array(name, dtype, shape).copy()
