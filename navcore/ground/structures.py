"""The structures that stand on a map, and the floors that they come to."""

import copy
from collections.abc import Iterable
from functools import cached_property

from numpy.typing import ArrayLike

from navcore import checks
from navcore.errors import InputError
from navcore.ground.floors import Floorplan
from navcore.ground.voxels.grounds import plain_surface
from navcore.ground.voxels.layout import Layout
from navcore.ground.voxels.settings import VoxelSettings
from navcore.ground.voxels.sources import Placement
from navcore.ground.voxels.squares import box_of
from navcore.mesh import Mesh
from navcore.terrain.surface import Surface
from navcore.terrain.window import Window

__all__ = ["Placement", "Site", "checked_placement"]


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
        self._settings, self.baked = settings, [checked_placement(*one) for one in baked]
        self._surface, self._stored = surface and plain_surface(surface), stored
        self.floorplan = self.layout.floorplan if stored is None else stored

    @cached_property
    def layout(self) -> Layout:
        return Layout(self._settings, self._surface, self.baked, self._stored)

    @property
    def hidden_area(self) -> float:
        """The m² that the bake left out inside solids and on the backs of ceilings."""
        return self.layout.hidden_area

    def with_structure(
        self, id: int, mesh: Mesh, at: tuple[float, float, float], angle: float = 0.0
    ) -> "Site":
        if id in self.layout.placed:
            raise InputError(f"there is already a structure {id}")
        layout = self.layout.copy()
        layout.add(id, checked_placement(mesh, at, angle))
        return self._with(layout)

    def without_structure(self, id: int) -> "Site":
        if id not in self.layout.placed:
            raise InputError(f"there is no structure {id}: it was removed, or never added")
        layout = self.layout.copy()
        layout.remove(id)
        return self._with(layout)

    def with_heights(self, surface: Surface, window: Window) -> "Site":
        """The site on a surface that differs from the last only within the window."""
        layout, rows = self.layout.copy(), len(surface.heights)
        cells = window.left - 1, rows - 1 - window.bottom, window.right, rows - window.top
        changed = box_of((edge * surface.cell_size for edge in cells), self._settings.cell_size)
        layout.set_surface(plain_surface(surface), changed)
        return self._with(layout)

    def on(self, surface: Surface) -> "Site":
        """The site on another array of the same heights, which a copy of a map goes on to edit."""
        return self.with_heights(surface, Window(0, 0, 0, 0)) if surface.heights.size else self

    def _with(self, layout: Layout) -> "Site":
        site = copy.copy(self)
        site.layout, site.floorplan = layout, layout.floorplan
        return site


def checked_placement(mesh: Mesh, at: ArrayLike, angle: float) -> Placement:
    if not isinstance(mesh, Mesh):
        raise InputError(f"a structure must be a navcore.Mesh, not {type(mesh).__name__}")
    point = checks.point(at, "at").tolist()
    if len(point) != 3:
        raise InputError("at must be (x, y, z)")
    return Placement(mesh, tuple(point), checks.number(angle, "angle", -checks.LARGEST))
