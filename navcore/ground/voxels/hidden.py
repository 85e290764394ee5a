"""Finds floor that is no part of a level: inside a solid, on the back of a ceiling, or too small.

Parts that reach across tiles are judged here. One that is sound by itself settles the matter for
all that join it, so a verdict seldom takes more than a few tiles.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from navcore.ground.floors import Floor
from navcore.ground.voxels.lattice import OFFSET, offset_of
from navcore.ground.voxels.leaves import Leaf, Leaves
from navcore.ground.voxels.parts import CORE, Doubt, Port, is_misplaced, is_too_small
from navcore.ground.voxels.shares import Share
from navcore.ground.voxels.squares import Square, leaf_over, leaves_meeting
from navcore.ground.voxels.tiles import Voxeliser

Part = tuple[Square, int]


def hidden_parts(
    judge: "Judge", new: Leaves, old: Leaves, shares: Mapping[Square, Share]
) -> dict[Square, frozenset[int]]:
    """The hidden parts of the `new` leaves, and of the others for which that has changed."""
    hidden = {square: judge.hidden_in(square) for square in new}
    for neighbour in judge.concerned(new, old) if shares else ():
        judge.is_hidden(neighbour)
    past = None
    for (square, part), is_hidden in list(judge.verdicts.items()):
        if square in hidden:
            continue
        known = shares[square].hidden
        if known is None:  # It was stored, without the verdicts.
            past = past or judge.before(new, old)
            was_hidden = past.is_hidden((square, part))
        else:
            was_hidden = part in known
        if is_hidden != was_hidden:
            hidden[square] = judge.hidden_in(square)
    return hidden


class Judge:
    def __init__(self, voxeliser: Voxeliser, leaves: Leaves) -> None:
        self._voxeliser, self._leaves, self._sizes = voxeliser, leaves, voxeliser.sizes
        self._hidden_core = 0
        self.verdicts: dict[Part, bool] = {}

    def before(self, new: Leaves, old: Leaves) -> "Judge":
        kept = {square: leaf for square, leaf in self._leaves.items() if square not in new}
        return Judge(self._voxeliser, kept | old)

    def hidden_area(self) -> float:
        """The m² that are hidden, but for islands, once every leaf is judged."""
        within = sum(leaf.content.parts.hidden_core for leaf in self._leaves.values())
        return (self._hidden_core + within) * self._sizes.cell**2

    def hidden_in(self, square: Square) -> frozenset[int]:
        return frozenset(part for part in self._doubtful(square) if self.is_hidden((square, part)))

    def is_hidden(self, part: Part) -> bool:
        if part not in self.verdicts:
            members, is_sound = self._flood(part)
            self.verdicts |= dict.fromkeys(members, not is_sound and self._are_hidden(members))
        return self.verdicts[part]

    def concerned(self, new: Leaves, old: Leaves) -> Iterator[Part]:
        """The doubtful parts that may have owed their verdict to what an edit has replaced."""
        for square, leaf in [*old.items(), *new.items()]:
            if leaf.planes or square not in new:
                for other in leaves_meeting(self._leaves, square.box.widened(0.5)):
                    yield from ((other, part) for part in self._doubtful(other))
            elif leaf is not new[square]:
                for part in leaf.content.parts.doubtful:
                    yield from filter(None, self._joined_to(leaf, part))

    def _doubtful(self, square: Square) -> dict[int, Doubt]:
        return self._leaves[square].content.parts.doubtful

    def _flood(self, seed: Part) -> tuple[set[Part], bool]:
        """The doubtful parts that are joined to one, and whether any of them joins a sound part."""
        members, waiting, is_sound = {seed}, [seed], False
        while waiting:
            square, part = waiting.pop()
            for other in self._joined_to(self._leaves[square], part):
                if other is None:
                    is_sound = True
                elif other not in members:
                    members.add(other)
                    waiting.append(other)
        return members, is_sound

    def _joined_to(self, leaf: Leaf, part: int) -> Iterator[Part | None]:
        """The doubtful parts across a tile's border, and None for any sound ground."""
        for port in leaf.content.parts.doubtful[part].ports:
            x, y, z, side = port
            east, north = offset_of(int(side))
            tile = Square(0, leaf.square.column + east, leaf.square.row + north)
            other = leaf_over(self._leaves, tile)
            if other is None:
                yield None
            elif not self._leaves[other].planes:
                found = self._leaves[other].content.parts.ports.get((x, y, z, (side + 2) % 4), -1)
                yield (other, found) if found in self._doubtful(other) else None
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

    def _are_hidden(self, members: set[Part]) -> bool:
        tally = np.array([self._doubtful(square)[part].tally for square, part in members]).sum(0)
        if is_too_small(tally, self._voxeliser.rules):
            return True
        is_hidden = is_misplaced(tally, self._voxeliser.rules)
        self._hidden_core += is_hidden * int(tally[CORE])
        return is_hidden
