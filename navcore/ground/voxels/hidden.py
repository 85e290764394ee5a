"""Finds floor that is no part of a level: inside a solid, on the back of a ceiling, or too small.

Only winding tells a crate from a room, and real files get it wrong here and there. So all the floor
that a body can walk between is judged at once, and it stays unless nearly all of it looks wrong. A
part that is sound by itself settles that, so the verdict seldom takes more than a few tiles.
"""

from collections.abc import Iterable, Iterator, Mapping

from navcore.ground.floors import Floor
from navcore.ground.voxels.lattice import OFFSET, offset_of
from navcore.ground.voxels.leaves import Leaves
from navcore.ground.voxels.parts import Port
from navcore.ground.voxels.shares import Share
from navcore.ground.voxels.squares import Square, leaf_over, leaves_meeting
from navcore.ground.voxels.tiles import Voxeliser

_NEARLY_ALL, _MOST = 0.9, 0.5
_EVIDENCE = 1.0  # m² of good floor that make a part sound

Part = tuple[Square, int]


class Judge:
    def __init__(self, voxeliser: Voxeliser, leaves: Leaves) -> None:
        settings = voxeliser.settings
        self._leaves, self._sizes = leaves, voxeliser.sizes
        self._keeps_hidden = settings.keep_hidden or settings.is_hull
        # A body that jumps may need a small island as a stepping stone.
        least = 0.0 if settings.agility.max_jump else settings.least_island
        self._least_core = max(least / self._sizes.cell**2, 1)
        self._doubts: dict[Square, dict[int, list[int]]] = {}
        self.hidden_area = 0.0

    def hidden_parts(
        self, new: list[Square], gone: list[Square], shares: Mapping[Square, Share]
    ) -> dict[Square, frozenset[int]]:
        """The hidden parts of the new leaves, and of the others for which that has changed."""
        seeds, fresh = set(new), set(new)
        for square in [*new, *gone] if shares else ():
            box = square.box
            for strip in (
                box._replace(west=box.west + 1, east=box.east - 1),
                box._replace(south=box.south + 1, north=box.north - 1),
            ):
                seeds.update(leaves_meeting(self._leaves, strip.widened(0.5)))
        verdicts = self.verdicts(sorted(seeds))
        # A stored leaf's other parts have no verdict to keep.
        while unjudged := {
            square
            for square, _ in verdicts
            if square not in seeds and shares[square].hidden is None
        }:
            seeds |= unjudged
            verdicts |= self.verdicts(sorted(unjudged))
        hidden = {square: set[int]() for square in seeds}
        for (square, part), is_hidden in verdicts.items():
            if square not in hidden:
                hidden[square] = set(shares[square].hidden or ())
            (hidden[square].add if is_hidden else hidden[square].discard)(part)
        return {
            square: frozenset(parts)
            for square, parts in hidden.items()
            if square in fresh or parts != shares[square].hidden
        }

    def verdicts(self, squares: Iterable[Square]) -> dict[Part, bool]:
        """Whether each doubtful part of these squares is hidden, and each that is joined to one."""
        verdicts: dict[Part, bool] = {}
        for square in squares:
            for part in self._doubtful(square):
                if (square, part) not in verdicts:
                    members, is_sound = self._flood((square, part))
                    verdicts |= dict.fromkeys(members, not is_sound and self._is_hidden(members))
        return verdicts

    def _doubtful(self, square: Square) -> dict[int, list[int]]:
        """The tallies of a square's parts that are not sound by themselves."""
        if square not in self._doubts:
            tallies = self._leaves[square].content.parts.tallies.tolist()
            self._doubts[square] = {
                part: tally for part, tally in enumerate(tallies) if self._is_doubtful(tally)
            }
        return self._doubts[square]

    def _is_doubtful(self, tally: list[int]) -> bool:
        nodes, core, under_back, on_back, *_, is_open = tally
        if is_open or not nodes:
            return False
        is_small = core < max(self._least_core, _EVIDENCE / self._sizes.cell**2)
        return is_small or (
            max(under_back, on_back) > _NEARLY_ALL * nodes and not self._keeps_hidden
        )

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
            east, north = offset_of(int(side))
            other = leaf_over(self._leaves, Square(0, square.column + east, square.row + north))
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
        tallies = [self._doubts[square][part] for square, part in members]
        nodes, core, under_back, on_back, over_something, edges, behind, _ = map(
            sum, zip(*tallies, strict=True)
        )
        if core < self._least_core:
            return True
        is_inside = under_back > _NEARLY_ALL * nodes and behind > _MOST * edges
        is_roof = on_back > _NEARLY_ALL * nodes and over_something > _MOST * nodes
        if self._keeps_hidden or not (is_inside or is_roof):
            return False
        self.hidden_area += core * self._sizes.cell**2
        return True
