"""Finds floor that is no part of a level: inside a solid, on the back of a ceiling, or too small.

Parts that reach across tiles are judged here. One that is sound by itself settles the matter for
all that join it, so a verdict seldom takes more than a few tiles.
"""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from navcore.arrays import Ints
from navcore.ground.floors import Floor
from navcore.ground.voxels.lattice import OFFSET, offset_of
from navcore.ground.voxels.leaves import Leaf, Leaves
from navcore.ground.voxels.parts import CORE, Port, is_misplaced
from navcore.ground.voxels.shares import Share
from navcore.ground.voxels.squares import Square, leaf_over, leaves_meeting
from navcore.ground.voxels.tiles import Voxeliser

Part = tuple[Square, int]


class Judge:
    def __init__(self, voxeliser: Voxeliser, leaves: Leaves) -> None:
        self._leaves, self._sizes, self._rules = leaves, voxeliser.sizes, voxeliser.rules
        self._hidden_core = 0

    def hidden_area(self, squares: Iterable[Square]) -> float:
        """The m² of these squares that were judged to be hidden, but for islands."""
        within = sum(self._leaves[square].content.parts.hidden_core for square in squares)
        return (self._hidden_core + within) * self._sizes.cell**2

    def hidden_parts(
        self, new: Leaves, old: Leaves, shares: Mapping[Square, Share]
    ) -> dict[Square, frozenset[int]]:
        """The hidden parts of the `new` leaves, and of the others for which that has changed."""
        seeds = set(new).union(*(self._concerned(one, new.get(one.square)) for one in old.values()))
        seeds.update(*(self._beside(one.square) for one in new.values() if one.planes and shares))
        verdicts = self._verdicts(sorted(seeds))
        # A stored leaf's other parts have no verdict to keep.
        while unjudged := {
            square
            for square, _ in verdicts
            if square not in seeds and shares[square].hidden is None
        }:
            seeds |= unjudged
            verdicts |= self._verdicts(sorted(unjudged))
        hidden = {square: set[int]() for square in seeds}
        for (square, part), is_hidden in verdicts.items():
            if square not in hidden:
                hidden[square] = set(shares[square].hidden or ())
            (hidden[square].add if is_hidden else hidden[square].discard)(part)
        return {
            square: frozenset(parts)
            for square, parts in hidden.items()
            if square in new or parts != shares[square].hidden
        }

    def _concerned(self, old: Leaf, new: Leaf | None) -> Iterator[Square]:
        """The leaves whose doubtful parts may have owed their verdict to one that has ended."""
        if old.planes or new is None:
            yield from self._beside(old.square)
            return
        parts = old.content.parts
        for side in {int(port[3]) for port, part in parts.ports.items() if part in parts.doubtful}:
            if other := self._across(old.square, side):
                yield other

    def _beside(self, square: Square) -> list[Square]:
        return leaves_meeting(self._leaves, square.box.widened(0.5))

    def _across(self, tile: Square, side: int) -> Square | None:
        east, north = offset_of(side)
        return leaf_over(self._leaves, Square(0, tile.column + east, tile.row + north))

    def _verdicts(self, squares: Iterable[Square]) -> dict[Part, bool]:
        """Whether each doubtful part of these squares is hidden, and each that is joined to one."""
        verdicts: dict[Part, bool] = {}
        for square in squares:
            for part in self._doubtful(square):
                if (square, part) not in verdicts:
                    members, is_sound = self._flood((square, part))
                    verdicts |= dict.fromkeys(members, not is_sound and self._is_hidden(members))
        return verdicts

    def _doubtful(self, square: Square) -> dict[int, Ints]:
        return self._leaves[square].content.parts.doubtful

    def _flood(self, seed: Part) -> tuple[set[Part], bool]:
        """The doubtful parts that are joined to one, and whether any of them joins a sound part."""
        members, waiting, is_sound = {seed}, [seed], False
        while waiting:
            for other in self._joined_to(*waiting.pop()):
                if other is None or other[1] not in self._doubtful(other[0]):
                    is_sound = True
                elif other not in members:
                    members.add(other)
                    waiting.append(other)
        return members, is_sound

    def _joined_to(self, square: Square, part: int) -> Iterator[Part | None]:
        """The parts across a tile's border. None stands for ground that has no voxels."""
        for port, owner in self._leaves[square].content.parts.ports.items():
            if owner != part:
                continue
            x, y, z, side = port
            other = self._across(square, int(side))
            if other is None or not self._leaves[other].planes:
                ports = self._leaves[other].content.parts.ports if other else {}
                found = ports.get((x, y, z, (side + 2) % 4))
                yield None if other is None or found is None else (other, found)
            elif self._has_floor_at(other, port):
                yield None

    def _has_floor_at(self, square: Square, port: Port) -> bool:
        x, y = ((cells + OFFSET) * self._sizes.cell for cells in port[:2])
        floors = (piece.ground for piece in self._leaves[square].content.pieces)
        return any(
            abs(one.height + one.gradient.real * x + one.gradient.imag * y - port[2])
            < self._sizes.step
            for one in floors
            if isinstance(one, Floor)
        )

    def _is_hidden(self, members: set[Part]) -> bool:
        tally = np.sum([self._doubtful(square)[part] for square, part in members], axis=0)
        if tally[CORE] < self._rules.least_core:
            return True
        is_hidden = is_misplaced(tally, self._rules)
        self._hidden_core += is_hidden * int(tally[CORE])
        return is_hidden
