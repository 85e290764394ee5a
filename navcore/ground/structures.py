"""The structures that stand on a map, and the floors that they come to."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

from navcore import checks
from navcore.errors import InputError
from navcore.ground.floors import BakedLink, Floorplan
from navcore.ground.voxels.bases import Base
from navcore.ground.voxels.grounds import plain_surface
from navcore.ground.voxels.hidden import Judge
from navcore.ground.voxels.lattice import sizes_of
from navcore.ground.voxels.leaves import Division, Leaves
from navcore.ground.voxels.links import influence_of
from navcore.ground.voxels.settings import VoxelSettings
from navcore.ground.voxels.shares import (
    Share,
    changes_between,
    floorplan_of,
    reusing,
    share_of,
    shares_of,
)
from navcore.ground.voxels.solids import Solids
from navcore.ground.voxels.sources import Placement, Source, Sources, source_of
from navcore.ground.voxels.squares import Box, Square, box_of, box_round, leaves_meeting
from navcore.ground.voxels.tile_links import in_metres, links_from
from navcore.ground.voxels.tiles import Voxeliser
from navcore.mesh import Mesh
from navcore.terrain.surface import Surface
from navcore.terrain.window import Window

__all__ = ["Placement", "Site"]

_FARTHEST = 2**30  # cells from the origin


class Site:
    """Structures on terrain, or on nothing. An edit gives a new site that shares untouched tiles.

    `baked` is what the bake placed: a level's own triangles, or the scenes of `--structures`.
    With `stored`, which is the floorplan that those came to, none is voxelised until it is edited.
    With `stored` and nothing `baked`, structures stand on the stored floors themselves, which
    suits a Quake map or a migrated level.
    """

    def __init__(
        self,
        settings: VoxelSettings,
        surface: Surface | None = None,
        baked: Iterable[Placement] = (),
        stored: Floorplan | None = None,
    ) -> None:
        self._settings, self._baked, self._stored = settings, tuple(baked), stored
        self._surface = surface and plain_surface(surface)
        self._placed: dict[int, Source] = {}
        self._blocked: dict[int, frozenset[BakedLink]] = {}  # stored links, by structure
        self._is_edited = False
        self.hidden_area = 0.0  # m² that the bake left out inside solids and on backs of ceilings
        self._leaves = Leaves()
        self._shares: dict[Square, Share] = {}
        self._is_open = False
        if stored is None:
            self._open()
            self.hidden_area = self._settle(list(self._leaves), [], [])

    @cached_property
    def floorplan(self) -> Floorplan:
        if self._stored is not None and not self._is_edited:
            return self._stored
        shares = [self._shares[square] for square in sorted(self._shares)]
        if self._base is None:
            return floorplan_of(shares, Floorplan(self._settings.body))
        blocked = frozenset[BakedLink]().union(*self._blocked.values())
        links = tuple(link for link in self._base.plan.links if link not in blocked)
        rest = Share(self._base.floors_outside(self._leaves), links=links)
        return floorplan_of([rest, *shares], self._base.plan)

    def with_structure(
        self, id: int, mesh: Mesh, at: tuple[float, float, float], angle: float = 0.0
    ) -> "Site":
        if id in self._placed:
            raise InputError(f"there is already a structure {id}")
        site = self._copy()
        source = site._source_of(Placement(mesh, at, angle))
        site._placed[id], site._sources = source, site._sources.with_one(source)
        if site._base:
            solids = Solids(in_metres([source], self._settings.cell_size), site._voxeliser.settings)
            site._blocked[id] = site._base.blocked_by(source, solids)
        site._rebuild(source.box, source.near)
        return site

    def without_structure(self, id: int) -> "Site":
        if id not in self._placed:
            raise InputError(f"there is no structure {id}: it was removed, or never added")
        site = self._copy()
        source = site._placed.pop(id)
        site._sources = site._sources.without(source)
        site._blocked.pop(id, None)
        site._rebuild(source.box, source.near)
        return site

    def with_heights(self, surface: Surface, window: Window) -> "Site":
        """The site on a surface that differs from the last only within the window."""
        site, rows = self._copy(), len(surface.heights)
        site._voxeliser = replace(site._voxeliser, surface=plain_surface(surface))
        cells = window.left - 1, rows - 1 - window.bottom, window.right, rows - window.top
        box = box_of((edge * surface.cell_size for edge in cells), self._settings.cell_size)
        wider = box.widened(site._voxeliser.sizes.margin)
        site._rebuild(box, lambda square: square.box.meets(wider))
        return site

    def _open(self) -> None:
        """Divide the baked meshes into leaves, none of which is voxelised yet."""
        settings, stored, surface = self._settings, self._stored, self._surface
        terrain_cell = surface.cell_size if surface else 1.0
        self._base = None
        if stored is not None and stored.floors and not self._baked:
            settings = replace(settings, is_hull=False, least_island=0.0)
            self._base = Base(stored, sizes := sizes_of(settings, terrain_cell, stored.inset))
            self._voxeliser = Voxeliser(settings, sizes, surface, self._base.covers)
        else:
            self._voxeliser = Voxeliser(settings, sizes_of(settings, terrain_cell), surface)
        self._sources = Sources(tuple(map(self._source_of, self._baked)))
        self._leaves = Division(self._voxeliser, self._sources).whole()
        if stored is not None and self._base is None:
            self._shares = shares_of(stored, self._leaves, settings.cell_size)
        self._is_open = True

    def _copy(self) -> "Site":
        if not self._is_open:
            self._open()
        site = copy.copy(self)
        vars(site).pop("floorplan", None)
        site._placed, site._blocked = dict(self._placed), dict(self._blocked)
        site._leaves, site._shares = dict(self._leaves), dict(self._shares)
        site._is_edited = True
        return site

    def _source_of(self, placement: Placement) -> Source:
        mesh, at, angle = placement
        if not isinstance(mesh, Mesh):
            raise InputError(f"a structure must be a navcore.Mesh, not {type(mesh).__name__}")
        if len(point := checks.point(at, "at").tolist()) != 3:
            raise InputError("at must be (x, y, z)")
        angle = checks.number(angle, "angle", -checks.LARGEST)
        source = source_of(Placement(mesh, tuple(point), angle), self._voxeliser.sizes)
        if max(map(abs, source.box)) > _FARTHEST:
            raise InputError("the structure is too far from the origin")
        return source

    def _rebuild(self, box: Box, is_touched: Callable[[Square], object]) -> None:
        division = Division(self._voxeliser, self._sources, self._base and self._base.source)
        new, ended = division.divided(self._leaves, [box], is_touched)
        for square in ended:
            del self._leaves[square]
        self._leaves |= new
        self._settle(list(new), [square for square in ended if square not in new], [box])

    def _settle(self, new: list[Square], gone: list[Square], changes: list[Box]) -> float:
        """Bring the shares up to date with the leaves. Returns the area that was found hidden."""
        cell, shares = self._settings.cell_size, self._shares
        for square in gone:
            changes += changes_between(shares.pop(square), Share(), cell)
        judge = Judge(self._voxeliser, self._leaves)
        hidden = judge.hidden_parts(new, gone, shares)
        for square, parts in hidden.items():
            old = shares.get(square, Share())
            shares[square] = share_of(self._leaves[square].content, parts, cell, old)
            changes += changes_between(old, shares[square], cell)
        if changes and (self._settings.agility.max_drop or self._settings.agility.max_jump):
            self._relink(box_round(changes), new)
        return judge.hidden_area

    def _relink(self, changed: Box, new: list[Square]) -> None:
        reach = changed.widened(influence_of(self._settings) / self._settings.cell_size)
        squares = sorted({*leaves_meeting(self._leaves, reach), *new})
        if not squares:
            return
        rest = self._base and replace(
            self._base.plan, floors=self._base.floors_outside(self._leaves)
        )
        found = links_from(
            squares, self._voxeliser, self._sources, self._leaves, self._shares, rest
        )
        for square, links in found.items():
            old = self._shares[square]
            self._shares[square] = old._replace(links=reusing(links, old.links))
