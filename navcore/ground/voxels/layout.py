"""All that a site keeps, and how an edit brings it up to date. Edits change a copy."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace

from navcore.errors import InputError
from navcore.ground.floors import BakedLink, Floorplan
from navcore.ground.voxels.bases import Base
from navcore.ground.voxels.hidden import Judge, hidden_parts
from navcore.ground.voxels.lattice import sizes_of
from navcore.ground.voxels.leaves import Division, Leaves
from navcore.ground.voxels.settings import VoxelSettings
from navcore.ground.voxels.shares import Share, changes_between, floorplan_of, share_of, shares_of
from navcore.ground.voxels.solids import Solids
from navcore.ground.voxels.sources import Placement, Source, Sources, source_of
from navcore.ground.voxels.squares import Box, Square, box_round
from navcore.ground.voxels.tile_links import in_metres, relinked
from navcore.ground.voxels.tiles import Voxeliser
from navcore.terrain.surface import Surface

_FARTHEST = 2**30  # cells from the origin


class Layout:
    def __init__(
        self,
        settings: VoxelSettings,
        surface: Surface | None,
        baked: Sequence[Placement],
        stored: Floorplan | None,
    ) -> None:
        terrain_cell = surface.cell_size if surface else 1.0
        self.base: Base | None = None
        if stored is not None and stored.floors and not baked:
            settings = replace(settings, is_hull=False, least_island=0.0)
            self.base = Base(stored, sizes := sizes_of(settings, terrain_cell, stored.inset))
            self.voxeliser = Voxeliser(settings, sizes, surface, self.base.covers)
        else:
            self.voxeliser = Voxeliser(settings, sizes_of(settings, terrain_cell), surface)
        self.placed: dict[int, Source] = {}
        self.blocked: dict[int, frozenset[BakedLink]] = {}  # stored links, by structure
        self.sources = Sources(tuple(map(self._source_of, baked)))
        self.leaves = Division(self.voxeliser, self.sources).whole()
        self.shares: dict[Square, Share] = {}
        self.hidden_area = 0.0
        if stored is None:
            self.hidden_area = self._settle(self.leaves, {}, []).hidden_area()
        elif self.base is None:
            self.shares = shares_of(stored, self.leaves, settings.cell_size)

    def copy(self) -> "Layout":
        other = copy.copy(self)
        other.placed, other.blocked = self.placed.copy(), self.blocked.copy()
        other.leaves, other.shares = self.leaves.copy(), self.shares.copy()
        return other

    @property
    def floorplan(self) -> Floorplan:
        shares = [self.shares[square] for square in sorted(self.shares)]
        if self.base is None:
            return floorplan_of(shares, Floorplan(self.voxeliser.settings.body))
        blocked = frozenset[BakedLink]().union(*self.blocked.values())
        links = tuple(link for link in self.base.plan.links if link not in blocked)
        rest = Share(self.base.floors_outside(self.leaves), links=links)
        return floorplan_of([rest, *shares], self.base.plan)

    def add(self, id: int, placement: Placement) -> None:
        source = self.placed[id] = self._source_of(placement)
        self.sources = self.sources.with_one(source)
        if self.base:
            triangles = in_metres([source.triangles], self.voxeliser.sizes.cell)
            self.blocked[id] = self.base.blocked_by(
                source, Solids(triangles, self.voxeliser.settings)
            )
        self._rebuild(source.box, source.near, False)

    def remove(self, id: int) -> None:
        source = self.placed.pop(id)
        self.sources = self.sources.without(source)
        self.blocked.pop(id, None)
        self._rebuild(source.box, source.near, False)

    def set_surface(self, surface: Surface, changed: Box) -> None:
        self.voxeliser = replace(self.voxeliser, surface=surface)
        wider = changed.widened(self.voxeliser.sizes.margin)
        self._rebuild(changed, lambda square: square.box.meets(wider), True)

    def _source_of(self, placement: Placement) -> Source:
        source = source_of(placement, self.voxeliser.sizes)
        if max(map(abs, source.box)) > _FARTHEST:
            raise InputError("the structure is too far from the origin")
        return source

    def _rebuild(self, box: Box, is_touched: Callable[[Square], object], is_dug: bool) -> None:
        division = Division(self.voxeliser, self.sources, self.base.source if self.base else None)
        new, ended = division.again(self.leaves, box, is_touched)
        dug = box.widened(self.voxeliser.sizes.margin)
        for square in new.keys() & ended:
            known = self.leaves[square].known.items()
            new[square].known = {
                key: one for key, one in known if not (is_dug and one[0].meets(dug))
            }
        old = {square: self.leaves.pop(square) for square in ended}
        self.leaves |= new
        self._settle(new, old, [box])

    def _settle(self, new: Leaves, old: Leaves, changes: list[Box]) -> Judge:
        """Bring the shares up to date with the leaves."""
        voxeliser, shares, cell = self.voxeliser, self.shares, self.voxeliser.sizes.cell
        for square in old.keys() - new.keys():
            changes += changes_between(shares.pop(square), Share(), cell)
        judge = Judge(voxeliser, self.leaves)
        for square, hidden in sorted(hidden_parts(judge, new, old, shares).items()):
            content = self.leaves[square].content_but(hidden, voxeliser)
            before = shares.get(square, Share())
            shares[square] = share_of(content, hidden, cell, before)
            changes += changes_between(before, shares[square], cell)
        agility = voxeliser.settings.agility
        if changes and (agility.max_drop or agility.max_jump):
            rest = None
            if self.base:
                rest = replace(self.base.plan, floors=self.base.floors_outside(self.leaves))
            shares |= relinked(box_round(changes), voxeliser, self.leaves, shares, rest)
        return judge
