"""Divides the ground that meshes cover into leaves: tiles, and larger squares of bare planes."""

from collections.abc import Callable, Iterable, Iterator

from navcore import limits
from navcore.cancellation import check_cancelled
from navcore.errors import LimitError
from navcore.ground.voxels.lattice import TILE
from navcore.ground.voxels.planes import bare_planes, may_be_planes
from navcore.ground.voxels.sources import Selection, Source, Sources
from navcore.ground.voxels.squares import (
    TOP_LEVEL,
    Box,
    Square,
    box_round,
    leaves_meeting,
    squares_over,
)
from navcore.ground.voxels.tiles import Content, Voxeliser, joined


class Leaf:
    """A square that is voxelised when its content is first asked for.

    Structures that stand apart in one tile are voxelised apart, so each costs only its own voxels.
    """

    def __init__(self, voxeliser: Voxeliser, square: Square, selections: list[Selection]) -> None:
        self.square, self.selections = square, selections
        self.known: dict[tuple[Source, ...], tuple[Box, Content]] = {}  # by cluster
        self.planes: Content | None = None
        is_plain = not (voxeliser.classify or voxeliser.covers or voxeliser.sizes.is_hull)
        if is_plain and all(map(may_be_planes, selections)):
            self.planes = bare_planes(voxeliser, square, selections)
        # The voxeliser is let go once it has served, as it holds heights that edits replace.
        self._state: Content | Voxeliser = self.planes or voxeliser

    @property
    def content(self) -> Content:
        state = self._state
        if isinstance(state, Content):
            return state
        check_cancelled()
        known = {}
        for cluster in _clusters(state, self.selections):
            key = tuple(one.source for one in cluster)
            known[key] = self.known.get(key) or (
                state.window_round(cluster),
                state.content_of(self.square, cluster, True),
            )
        content = joined([content for _, content in known.values()])
        self.known, self._state = known, content
        return content

    def content_but(self, hidden: frozenset[int], voxeliser: Voxeliser) -> Content:
        """The content, with pieces for all of its parts but these."""
        if self.content.parts.skipped <= hidden:
            return self.content
        clusters = _clusters(voxeliser, self.selections)
        return joined([voxeliser.content_of(self.square, one, False) for one in clusters])


def _clusters(voxeliser: Voxeliser, selections: list[Selection]) -> list[list[Selection]]:
    """Groups whose windows do not meet. They and their members keep their order."""
    groups: list[tuple[Box, list[int]]] = []
    for number, selection in enumerate(selections):
        box, members = voxeliser.window_round([selection]), [number]
        while met := next((group for group in groups if group[0].meets(box)), None):
            groups.remove(met)
            box, members = box_round([box, met[0]]), members + met[1]
        groups.append((box, sorted(members)))
    return [[selections[at] for at in members] for members in sorted(one for _, one in groups)]


Leaves = dict[Square, Leaf]


class Division:
    """The leaves that some sources come to. They depend on nothing else, so not on past edits."""

    def __init__(self, voxeliser: Voxeliser, sources: Sources, base: Source | None = None) -> None:
        """`base` is in every leaf that it meets, but makes no leaf by itself."""
        self._voxeliser, self._sources, self._base = voxeliser, sources, base

    def whole(self) -> Leaves:
        roots = {root for source in self._sources.all for root in self._roots(source.box)}
        found = self._visit_all(sorted(roots), {}, lambda square: True)
        return {square: leaf for square, leaf in found if leaf}

    def again(
        self, old: Leaves, box: Box, is_touched: Callable[[Square], object]
    ) -> tuple[Leaves, set[Square]]:
        """New leaves for the touched squares in a box, and those of `old` that they end."""
        new, ended, wider = Leaves(), set[Square](), box.widened(self._voxeliser.sizes.margin)
        for square, leaf in self._visit_all(self._roots(box), old, is_touched):
            ended.update(one for one in square.lineage() if one in old)
            if square.level:
                under = leaves_meeting(old, square.box if leaf else square.box.within(wider))
                ended.update(one for one in under if square in one.lineage())
            if leaf:
                new[square] = leaf
        return new, ended

    def _roots(self, box: Box) -> Iterator[Square]:
        self._check((box.east - box.west) * (box.north - box.south) / (TILE << TOP_LEVEL) ** 2)
        return squares_over(box.widened(self._voxeliser.sizes.margin), TOP_LEVEL)

    def _visit_all(
        self, roots: Iterable[Square], old: Leaves, is_touched: Callable[[Square], object]
    ) -> Iterator[tuple[Square, Leaf | None]]:
        tiles = 0
        for root in roots:
            for square, leaf in self._visit(root, old, is_touched):
                tiles += leaf is not None and leaf.planes is None
                self._check(tiles)
                yield square, leaf

    def _visit(
        self, square: Square, old: Leaves, is_touched: Callable[[Square], object]
    ) -> Iterator[tuple[Square, Leaf | None]]:
        if not is_touched(square):
            return
        near = self._sources.meeting(square.box.widened(self._voxeliser.sizes.margin))
        found = (one.near(square) for one in near)
        if not square.level or all(one is None or may_be_planes(one) for one in found):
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
