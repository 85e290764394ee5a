"""The quadtree whose smallest squares are the tiles."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from navcore.ground.voxels.lattice import OFFSET, TILE

TOP_LEVEL = 7


class Box(NamedTuple):
    """A rectangle, in cells of the lattice."""

    west: float
    south: float
    east: float
    north: float

    def widened(self, cells: float) -> "Box":
        return Box(self.west - cells, self.south - cells, self.east + cells, self.north + cells)

    def meets(self, other: "Box") -> bool:
        is_across = self.west <= other.east and other.west <= self.east
        return is_across and self.south <= other.north and other.south <= self.north

    def within(self, other: "Box") -> "Box":
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def holds(self, other: "Box") -> bool:
        is_across = self.west <= other.west and other.east <= self.east
        return is_across and self.south <= other.south and other.north <= self.north

    def in_metres(self, cell: float) -> tuple[float, ...]:
        return tuple((edge + OFFSET) * cell for edge in self)


def box_of(metres: Iterable[float], cell: float) -> Box:
    return Box(*(edge / cell - OFFSET for edge in metres))


def box_round(boxes: Iterable[Box]) -> Box:
    west, south, east, north = zip(*boxes, strict=True)
    return Box(min(west), min(south), max(east), max(north))


class Square(NamedTuple):
    level: int  # 0 for a tile
    column: int
    row: int

    @property
    def box(self) -> Box:
        side = TILE << self.level
        west, south = self.column * side, self.row * side
        return Box(west, south, west + side, south + side)

    @property
    def parent(self) -> "Square":
        return Square(self.level + 1, self.column >> 1, self.row >> 1)

    def children(self) -> Iterator["Square"]:
        for row in 0, 1:
            for column in 0, 1:
                yield Square(self.level - 1, 2 * self.column + column, 2 * self.row + row)

    def lineage(self) -> Iterator["Square"]:
        """This square, and all that hold it."""
        for up in range(TOP_LEVEL - self.level + 1):
            yield Square(self.level + up, self.column >> up, self.row >> up)


def tile_at(x: float, y: float) -> Square:
    return Square(0, math.floor(x / TILE), math.floor(y / TILE))


def squares_over(box: Box, level: int) -> Iterator[Square]:
    west, south, east, north = (math.floor(edge / (TILE << level)) for edge in box)
    for row in range(south, north + 1):
        for column in range(west, east + 1):
            yield Square(level, column, row)


def leaf_over(leaves: Mapping[Square, object], tile: Square) -> Square | None:
    if tile in leaves:
        return tile
    return next((square for square in tile.lineage() if square in leaves), None)


def leaves_meeting(leaves: Mapping[Square, object], box: Box) -> list[Square]:
    if ((box.east - box.west) / TILE + 1) * ((box.north - box.south) / TILE + 1) > len(leaves):
        return [square for square in leaves if square.box.meets(box)]
    near = (square for level in range(TOP_LEVEL + 1) for square in squares_over(box, level))
    return [square for square in near if square in leaves]
