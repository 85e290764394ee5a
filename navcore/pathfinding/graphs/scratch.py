"""The memory that searches work in. It is kept between calls, which spares them its page faults."""

from collections.abc import Callable, Hashable
from typing import TypeVar, cast

from navcore.pathfinding.mesh.graph import new_ends
from navcore.threads import available

Kept = TypeVar("Kept")
_SPARE_PER_CORE = 8  # More are needed only by a burst of callers.


class Scratch:
    """Named working arrays, for one search at a time."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Hashable, object]] = {}
        self.ends = new_ends()  # of the query under way, which a search over polygons reads

    def get(self, name: str, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """The value kept under this name. `make` makes it anew if `key` has changed."""
        kept = self._kept.get(name)
        if kept is None or kept[0] != key:
            kept = self._kept[name] = key, make()
        return cast(Kept, kept[1])


class ScratchPool:
    """Spare `Scratch`es, which threads may take and give back."""

    def __init__(self) -> None:
        self._spare: list[Scratch] = []

    def take(self) -> Scratch:
        try:
            return self._spare.pop()
        except IndexError:
            return Scratch()

    def clear(self) -> None:
        self._spare = []

    def give_back(self, scratch: Scratch) -> None:
        if len(self._spare) < _SPARE_PER_CORE * available():
            self._spare.append(scratch)
