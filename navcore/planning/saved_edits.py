"""A map's edits as they stand, for a saved world to carry, and to make again."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Floats, Ints
from navcore.planning.links import Link
from navcore.planning.network import Network
from navcore.terrain.areas import Patch
from navcore.terrain.window import Window

_BLOCK = 256  # cells across the parts in which an area is edited, so that none repairs a whole map


class Edits(NamedTuple):
    blocked: Ints  # (cells, 2): a cell, and the rank of the block that closed it
    scaled: dict[str, tuple[Ints, Floats]]  # by profile: cells, and their factors less 1
    links: dict[int, Link]

    def equals(self, other: "Edits") -> bool:
        if self.links != other.links or self.scaled.keys() != other.scaled.keys():
            return False
        pairs = [zip(self.scaled[name], other.scaled[name], strict=True) for name in self.scaled]
        return np.array_equal(self.blocked, other.blocked) and all(
            np.array_equal(ours, theirs) for pair in pairs for ours, theirs in pair
        )

    @property
    def is_empty(self) -> bool:
        return not (len(self.blocked) or self.scaled or self.links)


def edits_of(network: Network) -> Edits:
    shared, closed = network.shared, network.shared.ground.closed.ravel()
    cells = np.flatnonzero(closed)
    blocked = np.column_stack([cells, np.unique(closed[cells], return_inverse=True)[1]])
    scaled = {
        name: (np.flatnonzero(extra), extra[extra != 0])
        for name, extra in shared.surcharges.items()
        if extra.any()
    }
    return Edits(blocked, scaled, dict(shared.links))


def make_again(network: Network, edits: Edits) -> None:
    """On a map that has none."""
    columns = network.shared.ground.heights.shape[1]
    for _, cells in _by_value(*edits.blocked.T):
        network.set_blocked(_patch_of(cells, columns), True)
    for name, scaled in edits.scaled.items():
        for extra, cells in _by_value(*scaled):
            blocks = cells // columns // _BLOCK * columns + cells % columns // _BLOCK
            for _, part in _by_value(cells, blocks):
                network.set_factor(_patch_of(part, columns), extra + 1, (name,))
    for number, link in edits.links.items():
        network.add_link(link, number)


def _by_value(cells: Ints, values: NDArray[Any]) -> Iterator[tuple[float, Ints]]:
    order = np.argsort(values, kind="stable")
    distinct, firsts = np.unique(values[order], return_index=True)
    return zip(distinct.tolist(), np.split(cells[order], firsts)[1:], strict=True)


def _patch_of(cells: Ints, columns: int) -> Patch:
    row, column = np.divmod(cells, columns)
    window = Window(int(row.min()), int(row.max()) + 1, int(column.min()), int(column.max()) + 1)
    marks = np.zeros(window.shape, np.bool_)
    marks[row - window.top, column - window.left] = True
    return Patch(window, marks)
