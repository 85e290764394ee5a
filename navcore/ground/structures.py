"""The structures that stand on a map, and the floors that they come to."""

from collections.abc import Iterable
from typing import NamedTuple

from navcore.ground.floors import Floorplan
from navcore.ground.voxels.settings import VoxelSettings
from navcore.mesh import Mesh
from navcore.terrain.surface import Surface
from navcore.terrain.window import Window


class Placement(NamedTuple):
    mesh: Mesh
    at: tuple[float, float, float] = (0.0, 0.0, 0.0)
    angle: float = 0.0  # radians, anticlockwise


class Site:
    """Structures on terrain, or on nothing. An edit gives a new site that shares untouched tiles.

    `baked` is what the bake placed: a level's own triangles, or the scenes of `--structures`.
    With `stored`, which is the floorplan that those came to, none is voxelised until it is edited.
    With `stored` and nothing `baked`, structures stand on the stored floors themselves, which
    suits a Quake map or a migrated level.
    """

    floorplan: Floorplan

    def __init__(
        self,
        settings: VoxelSettings,
        surface: Surface | None = None,
        baked: Iterable[Placement] = (),
        stored: Floorplan | None = None,
    ) -> None:
        raise NotImplementedError

    def with_structure(
        self, id: int, mesh: Mesh, at: tuple[float, float, float], angle: float = 0.0
    ) -> "Site":
        raise NotImplementedError

    def without_structure(self, id: int) -> "Site":
        raise NotImplementedError

    def with_heights(self, surface: Surface, window: Window) -> "Site":
        """The site on a surface that differs from the last only within the window."""
        raise NotImplementedError
