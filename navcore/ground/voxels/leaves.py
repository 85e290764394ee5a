"""Divides the ground that meshes cover into leaves: tiles, and larger squares of bare planes."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from navcore import limits
from navcore.cancellation import check_cancelled
from navcore.errors import LimitError
from navcore.ground.voxels.lattice import TILE
from navcore.ground.voxels.planes import bare_planes
from navcore.ground.voxels.sources import Selection, Source, Sources
from navcore.ground.voxels.squares import TOP_LEVEL, Box, Square, squares_over
from navcore.ground.voxels.tiles import Content, Voxeliser


class Leaf:
    """A square that is voxelised when its content is first asked for."""

    def __init__(self, voxeliser: Voxeliser, square: Square, selections: list[Selection]) -> None:
        self.square, self.selections, self._voxeliser = square, selections, voxeliser
        self.planes: Content | None = None
        is_plain = not (voxeliser.classify or voxeliser.covers or voxeliser.sizes.is_hull)
        if is_plain and all(one.source.is_large for one in selections):
            self.planes = bare_planes(voxeliser, square, selections)

    @cached_property
    def content(self) -> Content:
        check_cancelled()
        content = self.planes or self._voxeliser.content_of(self.square, self.selections)
        del self._voxeliser  # It holds the heights, of which later edits make new copies.
        return content


Leaves = dict[Square, Leaf]


class Division:
    """The leaves that some sources come to. They depend on nothing else, so not on past edits."""

    def __init__(self, voxeliser: Voxeliser, sources: Sources, base: Source | None = None) -> None:
        """`base` is in every leaf that it meets, but makes no leaf by itself."""
        self._voxeliser, self._sources, self._base = voxeliser, sources, base

    def whole(self) -> Leaves:
        boxes = [source.box for source in self._sources.all]
        return self.divided({}, boxes, lambda square: True)[0]

    def divided(
        self, old: Leaves, boxes: Iterable[Box], is_touched: Callable[[Square], object]
    ) -> tuple[Leaves, list[Square]]:
        """New leaves for the squares in some boxes that are touched, and the `old` that they end."""
        margin, new, emptied = self._voxeliser.sizes.margin, Leaves(), set[Square]()
        boxes, tiles = [box.widened(margin) for box in boxes], 0
        for box in boxes:
            self._check(
                (box.east - box.west) * (box.north - box.south) / (TILE << TOP_LEVEL) ** 2 / 4
            )
        roots = sorted({root for box in boxes for root in squares_over(box, TOP_LEVEL)})
        for root in roots:
            for square, leaf in self._visit(root, old, is_touched):
                emptied.add(square)
                if leaf:
                    new[square] = leaf
                    tiles += leaf.planes is None
                    self._check(tiles)
        ended = {square for one in emptied for square in one.lineage() if square in old}
        if any(square.level for square in emptied):
            ended.update(square for square in old if not emptied.isdisjoint(square.lineage()))
        return new, sorted(ended)

    def _visit(
        self, square: Square, old: Leaves, is_touched: Callable[[Square], object]
    ) -> Iterator[tuple[Square, Leaf | None]]:
        if not is_touched(square):
            return
        near = self._sources.meeting(square.box.widened(self._voxeliser.sizes.margin))
        if not (square.level and any(not one.is_large and one.near(square) for one in near)):
            leaf = self._leaf(square, near)
            if leaf is None or leaf.planes or not square.level:
                yield square, leaf
                return
        for child in square.children():
            yield from self._visit(child, old, (lambda _: True) if square in old else is_touched)

    def _leaf(self, square: Square, near: list[Source]) -> Leaf | None:
        near = sorted(near, key=lambda source: source.key)
        selections = [found for source in near if (found := source.near(square))]
        if selections and self._base and (found := self._base.near(square)):
            selections.append(found)
        return Leaf(self._voxeliser, square, selections) if selections else None

    def _check(self, tiles: float) -> None:
        try:
            limits.VOXEL_COLUMNS.check(int(tiles * TILE**2))
        except LimitError as error:
            size = self._voxeliser.sizes.cell
            raise LimitError(
                f"{error}\nThe mesh is too large for voxels of {size:g} m. Is it in metres?"
            ) from None
