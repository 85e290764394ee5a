"""Chooses which portals on the sectors' borders to keep as junctions, and measures the loss.

It is the method by which portals are chosen, a level up: journeys run between the portals on the
other sides of a border's two sectors, and the junctions together lengthen them least.
"""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats32, Ints, Points
from navcore.jit import kernel
from navcore.jit.lanes import LANES, load, store
from navcore.pathfinding.building.portal_fields import FIELDS, NO_WAY, lesser, portal_fields
from navcore.pathfinding.building.workshop import Arrays
from navcore.pathfinding.hierarchy.portals import NO_PORTAL, PER_SIDE
from navcore.pathfinding.hierarchy.sweeps import TARGETS
from navcore.pathfinding.hierarchy.tiles import OWN, Tiles
from navcore.terrain.tiling import SECTOR, SECTOR_TILES

_ALONG = SECTOR_TILES * PER_SIDE  # portals on one side of a sector
_NORTH, _WEST, _SOUTH, _EAST = (slice(side * _ALONG, (side + 1) * _ALONG) for side in range(4))
_ENDS = 32  # of journeys, on each side
_MOST_REGRET = 0.25  # of a sector's width
# A portal regrets its distance from a junction, and far more having none that it can reach.
_PER_WIDTH_SQUARED, _NO_JUNCTION_NEAR = 0.3, 1.0
_SHORTEST = 0.75 * SECTOR  # A shorter journey cuts a corner, where the next border serves too.
# The shares of their cost that any one journey, and the easy ones on average, may lose.
_ORDINARY_WORST, _ORDINARY_MEAN = 0.4, 0.025


class _Sector(NamedTuple):
    """The portals round a sector: north, west, south and east."""

    portals: Ints  # or NO_PORTAL
    places: Points  # in cells
    costs: Floats32  # between each two, within the sector, as the mean of both directions


def choose_junctions(tiles: Tiles, columns: int, least_arc: float, row: int) -> Arrays:
    """For a row of sectors, the junctions of their north and west borders, and which lose much."""
    across = -(-tiles.across // SECTOR_TILES)
    junctions = np.full((across, 2, PER_SIDE), NO_PORTAL, np.int32)
    are_lossy, last = np.zeros((across, 2), np.bool_), None
    for column in range(across):
        own = _survey(tiles, columns, row, column)
        above = _survey(tiles, columns, row - 1, column) if row else None
        for upright, other in enumerate((above, last)):
            if other is not None:
                sides = (_WEST, _EAST) if upright else (_NORTH, _SOUTH)
                border = _Border(own, other, *sides)
                chosen = border.best_crossings(least_arc)
                junctions[column, upright, : len(chosen)] = own.portals[sides[0]][chosen]
                are_lossy[column, upright] = border.loses_much(chosen)
        last = own
    return {"junctions": junctions.reshape(across, OWN), "are_lossy": are_lossy}


def _round_sector(across: int, first: int) -> Ints:
    """The portals round the sector that begins at a tile, of a grid so many tiles across."""
    steps, slots = np.arange(SECTOR_TILES)[:, None], np.arange(PER_SIDE)
    north, west = (first + steps) * OWN + slots, (first + steps * across) * OWN + PER_SIDE + slots
    sides = north, west, north + SECTOR_TILES * across * OWN, west + SECTOR_TILES * OWN
    return np.concatenate(sides, axis=None)


def _survey(tiles: Tiles, columns: int, row: int, column: int) -> _Sector:
    top, left, pitch = row * SECTOR_TILES, column * SECTOR_TILES, SECTOR_TILES + 1
    grid = tiles.arcs.reshape(-1, tiles.across, TARGETS, TARGETS)
    own_arcs = grid[top : top + SECTOR_TILES, left : left + SECTOR_TILES]
    # With a column more, so that the portals to the east are not taken for the next row's.
    padded = np.full((SECTOR_TILES, pitch, TARGETS, TARGETS), np.inf, np.float32)
    padded[: own_arcs.shape[0], : own_arcs.shape[1]] = own_arcs
    arcs = padded.reshape(-1, TARGETS, TARGETS)
    own, portals = _round_sector(pitch, 0), _round_sector(tiles.across, top * tiles.across + left)
    is_there = (top + own // OWN // pitch < len(grid)) & (left + own // OWN % pitch < tiles.across)
    cells = np.where(is_there, tiles.portals.ravel()[portals * is_there], NO_PORTAL)
    groups = own.reshape(-1, FIELDS, 1)
    costs = np.hstack([portal_fields(arcs, pitch, list(targets))[own] for targets in groups])
    costs[cells == NO_PORTAL] = NO_WAY
    places = cells // columns + 1j * (cells % columns)
    return _Sector(np.where(cells == NO_PORTAL, NO_PORTAL, portals), places, (costs + costs.T) / 2)


class _Border:
    """The journeys between two sectors. Their ends are the portals of the other sides."""

    def __init__(self, one: _Sector, other: _Sector, own_side: slice, other_side: slice) -> None:
        self._along = np.minimum(one.costs[own_side, own_side], other.costs[other_side, other_side])
        self._crossings = one.places[own_side]
        self._is_portal = one.portals[own_side] != NO_PORTAL
        halves = []
        for sector, side in (one, own_side), (other, other_side):
            ends = np.delete(np.arange(4 * _ALONG), side)
            ends = ends[sector.costs[ends, side].min(axis=1) < NO_WAY / 2]
            halves.append(
                (sector.costs[ends, side], sector.places[ends], sector.costs[ends][:, ends])
            )
        self._to_border, self._places, self._within = zip(*halves, strict=True)

    def best_crossings(self, least_arc: float) -> list[int]:
        width = SECTOR * least_arc
        wants = np.minimum(
            _PER_WIDTH_SQUARED * (self._along.clip(max=9 * width) / width) ** 2, _NO_JUNCTION_NEAR
        )
        regrets = np.hstack([self._regrets(least_arc), wants[:, self._is_portal] / SECTOR_TILES])
        regrets, chosen = regrets.astype(np.float32), list[int]()
        for turn in range(2 * PER_SIDE):  # The second round reconsiders each in the others' light.
            chosen = chosen[1:] if turn >= PER_SIDE else chosen
            left = regrets[chosen].min(axis=0, initial=2.0)
            gains = (left - regrets).clip(0).sum(axis=1, dtype=np.float64) * self._is_portal
            chosen += [int(gains.argmax())] * bool(gains.max() > 0)
        return chosen

    def _regrets(self, least_arc: float) -> Floats32:
        """(crossings, journeys): by what share of a sector's width each lengthens each."""
        if not all(map(len, self._places)):
            return np.zeros((_ALONG, 0), np.float32)
        (here, starts), (there, goals) = map(self._easiest_ends, range(2))
        through = (here[:, None] + there).reshape(-1, _ALONG).T
        best, apart = through.min(axis=0), np.abs(starts[:, None] - goals).ravel()
        # Long routes keep to easy ground, so the easy journeys matter most.
        best = best.clip(least_arc)
        ease = np.where(best < NO_WAY / 2, np.minimum(apart * least_arc / best, 1) ** 2, 0)
        return np.asarray(np.minimum((through / best - 1) * apart / SECTOR, _MOST_REGRET) * ease)

    def _easiest_ends(self, side: int) -> tuple[Floats32, Points]:
        costs, places = self._to_border[side], self._places[side]
        rates = (costs / (np.abs(places[:, None] - self._crossings) + SECTOR_TILES)).min(axis=1)
        stretches = np.array_split(np.arange(len(rates)), min(_ENDS, len(rates)))
        ends = [int(stretch[rates[stretch].argmin()]) for stretch in stretches]
        return costs[ends], places[ends]

    def loses_much(self, junctions: list[int]) -> bool:
        """Whether routes lose more by crossing only there than they do on ordinary ground."""
        least, kept = self._journeys(list(range(_ALONG))), self._journeys(junctions)
        places = np.concatenate(self._places)
        apart = np.abs(places[:, None] - places)
        counts = (least < NO_WAY / 2) & (least > 0) & (apart >= _SHORTEST)
        shares = np.minimum(kept[counts] / least[counts] - 1, 1)
        weights = (apart[counts] / least[counts]) ** 8
        is_ordinary = shares.max(initial=0) <= _ORDINARY_WORST
        return not (is_ordinary and (shares * weights).sum() <= _ORDINARY_MEAN * weights.sum())

    def _journeys(self, crossings: list[int]) -> Floats32:
        """The cost between each two ends, by ways that may weave across the border at those."""
        ends, along = np.vstack(self._to_border)[:, crossings], self._along[crossings][:, crossings]
        for _ in range(3):
            along = _by_way_of(along, along)
        costs, first = _by_way_of(_by_way_of(ends, along), ends.T), len(self._places[0])
        for part, within in zip((slice(first), slice(first, None)), self._within, strict=True):
            np.minimum(costs[part, part], within, out=costs[part, part])
        return costs


def _by_way_of(firsts: Floats32, seconds: Floats32) -> Floats32:
    """The min-plus product of two matrices."""
    count = seconds.shape[1]
    padded = np.full((len(seconds), -(-count // LANES) * LANES), NO_WAY)
    padded[:, :count], least = seconds, np.empty((len(firsts), padded.shape[1]), np.float32)
    _least_sums(np.ascontiguousarray(firsts), padded.reshape(-1, LANES), least.reshape(-1, LANES))
    return least[:, :count]


@kernel
def _least_sums(firsts: Floats32, seconds: Floats32, least: Floats32) -> None:
    blocks = len(least) // max(len(firsts), 1)
    for place in range(len(least)):
        row, block = divmod(place, blocks)
        store(least, place, NO_WAY)  # type: ignore[arg-type]
        best = load(least, place)
        for middle in range(firsts.shape[1]):
            best = lesser(best, load(seconds, middle * blocks + block) + firsts[row, middle])
        store(least, place, best)
