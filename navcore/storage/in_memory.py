"""A map that was built in memory, and has no file."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import frozen
from navcore.storage.archive import Bake, Content, Scalar
from navcore.storage.manifest import Manifest


class BakeInMemory(Bake):
    """A `Bake` whose members are arrays that nothing else writes to."""

    def __init__(self, name: str, manifest: Manifest, members: dict[str, Content]) -> None:
        self.path, self.manifest, self._members = Path(name), manifest, members

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def close(self) -> None:
        self._members = {}

    def read(self, name: str) -> memoryview:
        content = self._member(name)
        assert isinstance(content, bytes)
        return memoryview(content)

    def array(self, name: str, dtype: type[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]:
        return frozen(np.asarray(self._member(name), dtype).reshape(shape))

    def editable(self, name: str, dtype: type[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]:
        return self.array(name, dtype, shape).copy()

    def _member(self, name: str) -> Content:
        if not (members := self._members):
            raise self.closed()
        return members[name]
