"""Builds the tables of landmark (ALT) potentials, for the cells and for the portals."""

from collections.abc import Callable

import numpy as np

from navcore.arrays import Floats, Floats32, Halves, Ints, Ints32, Points
from navcore.pathfinding.building.landmark_fields import are_batched, batch_fields
from navcore.pathfinding.building.placement import for_landmarks, nodes_near
from navcore.pathfinding.building.portal_fields import portal_fields, reverse_arcs
from navcore.pathfinding.hierarchy.portal_landmarks import PORTAL_POTENTIALS
from navcore.pathfinding.hierarchy.tiles import Tiles
from navcore.pathfinding.inference.device import Device
from navcore.pathfinding.search.bucket_queue import bucket_queue_for, fill_field
from navcore.pathfinding.search.landmarks import MOST_QUANTA
from navcore.terrain.grid import Costs, grid_of
from navcore.threads import available, spread

_FIELDS_AT_ONCE = 8  # Each needs about 16 bytes a cell.
_SAMPLE, _ROWS_AT_ONCE = 1 << 20, 1 << 16

Field = Callable[[Ints, bool], Floats]  # each node's cost from some nodes or, if True, to them


def potentials(field: Field, landmarks: list[Ints], nodes: int, quantum: float) -> Halves:
    """(nodes, landmarks): even columns hold the cost to one, odd ones a constant less that from."""
    table = np.empty((nodes, len(landmarks)), np.uint16)

    def fill(column: int) -> None:
        table[:, column] = as_potentials(field(landmarks[column], column % 2 == 0), column, quantum)

    spread(fill, len(landmarks), min(available(), _FIELDS_AT_ONCE))
    return table


def as_potentials(costs: Floats | Floats32, column: int, quantum: float) -> Halves:
    quanta = np.divide(costs, quantum, dtype=np.float64)
    halves = np.minimum(quanta, MOST_QUANTA, out=quanta).astype(np.uint16)
    return np.asarray(MOST_QUANTA - halves) if column % 2 else halves


def quantum_for(
    fields: list[Floats] | list[Floats32], shape: tuple[int, ...], least: float, typical: float
) -> float:
    """The cost of one step in a table of fields like these, given the least and the median arc."""
    samples = (field.ravel()[:: field.size // _SAMPLE | 1] for field in fields)
    # Cliffs can make some costs astronomical, and must not coarsen all the rest.
    widest = max(np.percentile(np.append(one[one < np.inf], least), 99) for one in samples)
    return min(1.5 * max(float(widest), least), 32 * sum(shape[:2]) * typical) / MOST_QUANTA


def cell_potentials(
    costs: Costs,
    sites: Ints32,
    places: Points,
    least_arc: float,
    typical_arc: float,
    device: Device,
) -> tuple[Halves, float]:
    """The table for every cell, and its quantum. `sites` has their regions, or -1 if unfit."""
    grid, ground = grid_of(costs), np.flatnonzero(sites >= 0)
    chosen = nodes_near(ground, sites.ravel()[ground], costs.shape[1], places)
    landmarks = [ground[indices] for indices in chosen]

    def field(sources: Ints, backwards: bool) -> Floats:
        queue = bucket_queue_for(grid, 1.5 * least_arc, len(sources), paths=False)
        return fill_field(queue, grid._replace(backwards=backwards), sources)

    firsts = [field(sources, column == 0) for column, sources in enumerate(landmarks[:2])]
    quantum = quantum_for(firsts, costs.shape, least_arc, typical_arc)
    if not are_batched(len(landmarks)):
        return potentials(field, landmarks, sites.size, quantum), quantum
    table = np.empty((sites.size, len(landmarks)), np.uint16)

    def keep(column: int, found: Floats32) -> None:
        table[:, column] = as_potentials(found, column, quantum)

    batch_fields(costs, landmarks, np.arange(sites.size), quantum * MOST_QUANTA, device, keep)
    return table, quantum


def portal_potentials(
    arcs: Floats32,
    turned: Floats32,
    across: int,
    landmarks: list[Ints],
    quantum: float,
    table: Halves,
) -> Halves:
    """Fill the portals' table, from the tiles' arcs and the same `turned` round."""

    def fill(odd: int) -> None:
        costs = portal_fields(turned if odd else arcs, across, landmarks[odd::2])
        for first in range(0, len(costs), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            table[rows, odd::2] = as_potentials(costs[rows], odd, quantum)

    spread(fill, 2, available())
    return table


def portals_near(
    tiles: Tiles, used: Ints, regions: Ints32, columns: int, places: Points
) -> list[Ints]:
    """The landmarks at some places, among the portals that are `used`, which have those regions."""
    cells = tiles.portals.ravel()[used].astype(np.int64)
    return [used[indices] for indices in nodes_near(cells, regions, columns, places)]


def plain_portal_potentials(
    tiles: Tiles, used: Ints, regions: Ints32, columns: int, quantum: float
) -> Halves:
    """The portals' table, with landmarks that are spread evenly."""
    landmarks = portals_near(tiles, used, regions, columns, for_landmarks(PORTAL_POTENTIALS))
    turned = reverse_arcs(tiles.arcs, np.empty_like(tiles.arcs))
    table = np.empty((tiles.portals.size, PORTAL_POTENTIALS), np.uint16)
    return portal_potentials(tiles.arcs, turned, tiles.across, landmarks, quantum, table)
