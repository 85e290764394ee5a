"""Where the parts of a graph are made and kept. This one has only threads and memory."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from navcore.arrays import Bytes
from navcore.pathfinding.inference.device import Device
from navcore.storage.archive import Content
from navcore.threads import available, spread

Arrays = Mapping[str, NDArray[Any]]
TASKS_AT_ONCE = 8  # Each may need some 200 MB.


class Workshop:
    """Runs a bake's tasks. Each step of the bake has a name, and its tasks are numbered."""

    def __init__(self, device: Device | None = None) -> None:
        self.device = device or Device("cpu")  # for batches of fields

    def run(self, step: str, task: Callable[[int], Arrays], count: int) -> Sequence[Arrays]:
        """Run tasks in this process."""
        return spread(task, count, min(available(), TASKS_AT_ONCE))

    def share(
        self,
        step: str,
        work: Callable[..., Arrays],
        arguments: Callable[[int], tuple[Any, ...]],
        count: int,
    ) -> Sequence[Arrays]:
        """Run `work(*arguments(task), threads)`, which may be pickled and sent anywhere."""
        return self.run(step, lambda task: work(*arguments(task), available()), count)

    def array(self, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        """Room for an array that grows with the map."""
        return np.empty(shape, dtype)

    def finished(self, array: NDArray[Any]) -> Content:
        """One of those as a member of the map."""
        return array

    def joined(self, parts: Iterable[Bytes]) -> Content:
        """A member of bare bytes."""
        return b"".join(part.data for part in parts)
