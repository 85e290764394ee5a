"""Spreads landmarks over a map.

Each landmark is a set of nodes, one in every region. No path joins two regions, so a single field
from the set serves them all, and a small island is covered as well as the mainland at no extra
cost.
"""

import numpy as np

from navcore.arrays import Floats, Ints, Ints32, Points
from navcore.jit import kernel
from navcore.threads import available, spread


def on_rim(count: int) -> Points:
    """Even places round the unit square, starting at a corner."""
    along, corners = np.linspace(0, 4, count, endpoint=False), np.array([0, 1, 1 + 1j, 1j, 0])
    return np.asarray(np.interp(along, np.arange(5), corners), np.complex128)


def inside(count: int) -> Points:
    """Even places within the unit square, by Roberts's R2 sequence."""
    steps = np.arange(count)[:, None] * (0.7548776662, 0.5698402910)
    return np.asarray((steps + 0.5) % 1 @ (1, 1j), np.complex128)


def for_landmarks(count: int) -> Points:
    """Places in the unit square: up to 48 on the rim, where they help most, and the rest inside."""
    return np.concatenate([on_rim(min(count, 48)), inside(max(count - 48, 0))])


def nodes_near(cells: Ints, regions: Ints32, columns: int, places: Points) -> list[Ints]:
    """For each place in the unit square, the cell of each region nearest to it in the region's box.

    `regions` are those of the `cells`, and the result holds indices into both.
    """
    count = int(regions.max(initial=-1)) + 1
    boxes = np.tile([np.inf, np.inf, -np.inf, -np.inf], (count, 1))
    _bound(cells, regions, columns, boxes)
    has_cells = np.isfinite(boxes[:, 0])
    boxes[~has_cells] = 0

    def choose(index: int) -> Ints:
        share, chosen = (places[index].real, places[index].imag), np.zeros(count, np.int64)
        spots = boxes[:, :2] + (boxes[:, 2:] - boxes[:, :2]) * share
        _nearest(cells, regions, columns, spots, np.full(count, np.inf), chosen)
        return chosen.compress(has_cells)

    return spread(choose, len(places), available())


@kernel
def _bound(cells: Ints, regions: Ints32, columns: int, boxes: Floats) -> None:
    for index in range(len(cells)):
        box, (row, column) = boxes[regions[index]], divmod(cells[index], columns)
        box[0], box[1] = min(box[0], column), min(box[1], row)
        box[2], box[3] = max(box[2], column), max(box[3], row)


@kernel
def _nearest(
    cells: Ints, regions: Ints32, columns: int, spots: Floats, least: Floats, chosen: Ints
) -> None:
    for index in range(len(cells)):
        region, (row, column) = regions[index], divmod(cells[index], columns)
        distance = (column - spots[region, 0]) ** 2 + (row - spots[region, 1]) ** 2
        if distance < least[region]:
            least[region], chosen[region] = distance, index
