"""Figures, lines and walls in one tab's scene, so drawn that they show at any distance."""

from typing import Any

import numpy as np
import trimesh
import viser
from numpy.typing import ArrayLike

from navcore.arrays import Floats
from navcore_bridge.viewer.ground import GroundView
from navcore_bridge.viewer.models import linear

# Each is of unit radius and height.
PAWN = trimesh.creation.revolve(
    [(0, 0), (1, 0), (0.8, 0.66), (0.25, 0.74), (0.62, 0.84), (0.45, 0.96), (0, 1)], sections=7
)
PEG = trimesh.creation.revolve([(0, 0), (1.4, 0.4), (0, 1)], sections=3)
PIN = trimesh.creation.revolve([(0, 0), (1, 0.75), (0, 1)], sections=6)
_LIFT = 0.12  # m, of lines
_QUAD = np.array([(0, 1, 3), (0, 3, 2)])


class Drawing:
    """Named objects in a scene. Drawing a name again replaces it; drawing nothing removes it."""

    def __init__(self, scene: viser.SceneApi, ground: GroundView) -> None:
        self._scene, self.ground = scene, ground
        self._handles: dict[str, Any] = {}
        self._lines = scene.add_frame("/lines", show_axes=False)

    def look_from(self, eye: Floats) -> None:
        """Shrink lines towards the eye. They look the same, but coarse ground cannot bury them."""
        self._lines.position = self.ground.slack * eye + (0, 0, _LIFT)

    def figures(
        self, name: str, mesh: trimesh.Trimesh, places: Floats, sizes: Floats, colours: ArrayLike
    ) -> None:
        """One instance for each place, with a radius and a height in `sizes`."""
        fields: dict[str, Any] = {
            "batched_wxyzs": np.tile(np.array([1, 0, 0, 0], np.float32), (len(places), 1)),
            "batched_positions": places.astype(np.float32),
            "batched_scales": sizes[:, [0, 0, 1]].astype(np.float32),
            "batched_colors": linear(colours),
        }
        if not len(places):
            self._remove(name)
        elif name in self._handles:
            for field, values in fields.items():
                setattr(self._handles[name], field, values)
        else:
            self._handles[name] = self._scene.add_batched_meshes_simple(
                f"/{name}", mesh.vertices, mesh.faces, lod="off", cast_shadow=False, **fields
            )

    def lines(self, name: str, segments: Floats, colours: ArrayLike, pixels: float) -> None:
        """Draw (N, 2, 3) segments, with one colour or one for each."""
        if not len(segments):
            self._remove(name)
            return
        inks = np.broadcast_to(linear(colours).reshape(-1, 1, 3), segments.shape)
        self._handles[name] = self._scene.add_line_segments(
            f"/lines/{name}",
            segments,
            inks,
            thickness=pixels,
            thickness_units="screen",
            scale=1 - self.ground.slack,  # A frame's would not reach its children.
        )

    def walls(self, name: str, walls: Floats, colour: tuple[int, int, int]) -> None:
        """Draw walls, given as in `Moment.walls`, with an outline that shows from afar."""
        feet, tops = self.ground.stand(walls)
        self.lines(f"{name}_outline", np.concatenate([feet, tops]), colour, 2.5)
        if not len(feet):
            self._remove(name)
            return
        corners = np.concatenate([feet, tops], axis=1).reshape(-1, 3)
        faces = (4 * np.arange(len(feet))[:, None, None] + _QUAD).reshape(-1, 3)
        self._handles[name] = self._scene.add_mesh_simple(
            f"/{name}", corners, faces, color=colour, opacity=0.6, side="double", flat_shading=True
        )

    def _remove(self, name: str) -> None:
        if name in self._handles:
            self._handles.pop(name).remove()
