"""A saved world's file, with the checks that all its readers share."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from navcore import limits
from navcore.arrays import Ints
from navcore.crowd.saving.header import LATEST, WorldHeader
from navcore.storage.bundles import Bundle, Migration

LARGEST = 1e30


class WorldFile(Bundle[WorldHeader]):
    """Each check that fails raises an `InputError` that names the member."""

    def __init__(self, path: object, migrate: Migration) -> None:
        super().__init__(path, LATEST, WorldHeader, "saved world", migrate)

    def numbers(
        self, name: str, dtype: DTypeLike, *shape: int | None, most: float = LARGEST
    ) -> NDArray[Any]:
        """An array that has no NaN, and no real number larger in size than `most`."""
        array = self.array(name, dtype, *shape)
        self.require(array.dtype.kind not in "fc" or (np.abs(array) <= most).all(), name)
        return array

    def ranged(self, name: str, dtype: DTypeLike, count: int | None, low: Any, high: Any) -> Any:
        """A column whose values are all within two bounds."""
        self.within(name, column := self.array(name, dtype, count), low, high)
        return column

    def within(self, name: str, values: Any, low: Any, high: Any) -> None:
        self.require(np.all((low <= values) & (values <= high)), name)

    def ascending(self, name: str, stop: int, limit: limits.Limit) -> Ints:
        """A column of distinct ids or cells in order, from 0 and below `stop`."""
        limit.check(np.size(self.arrays.get(name, ())))
        column = self.ranged(name, np.int64, None, 0, stop - 1)
        self.require((np.diff(column) > 0).all(), name)
        return np.asarray(column)
