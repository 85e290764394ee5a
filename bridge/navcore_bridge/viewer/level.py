"""A level's triangles and floors."""

import math
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from navcore import Box, Map
from navcore.arrays import Floats, Ints
from navcore_bridge.client import Client
from navcore_bridge.scenery import FloorTriangles
from navcore_bridge.terrain_mesh import Triangles
from navcore_bridge.viewer.ground import segments_of
from navcore_bridge.viewer.models import coloured
from navcore_bridge.viewer.moments import walls_of
from navcore_bridge.viewer.overlays import Overlay
from navcore_bridge.viewer.structures import StructureView, by_height

_FLOOR = np.array([(84, 150, 150), (176, 208, 128)])
_BOX = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) / 2
_LIFT = 0.08  # m, so that floors show on top of the level's own


class Part(NamedTuple):
    view: "LevelView"  # so that the pieces of an edited level are others
    is_floor: bool
    cut: float


class LevelView:
    pitch, slack = math.radians(65), 0.002  # It is steep, to see over walls.
    note, has_storeys = "Floors are green, doors orange and links violet", True

    def __init__(self, map: Map | Client, triangles: Triangles, floors: FloorTriangles) -> None:
        self._floors = floors
        # A sky box or a backdrop may be far larger than what can be walked.
        self.low = floors.corners.min(axis=(0, 1)) - (1, 1, 0)
        self.high = floors.corners.max(axis=(0, 1)) + (1, 1, 2.5)
        self._span = self.low[2], self.high[2]
        self._structures = StructureView(triangles, self._span)
        # Every ledge has its drops and jumps, which would hide the level.
        links = [ends for kind, *ends in map.links if kind not in ("drop", "jump")]
        self.links = np.reshape(links, (-1, 2, 3))
        self.doors = np.reshape([_sides(box) for box in map.doors.values()], (-1, 2, 3))

    def pieces(self, eye: Floats, cut: float) -> list[Part]:
        return [Part(self, False, cut), Part(self, True, cut)]

    def model(self, piece: Hashable, overlay: Overlay | None) -> bytes:
        assert isinstance(piece, Part)
        if not piece.is_floor:
            return self._structures.model(piece.cut)
        is_shown = self._floors.corners[..., 2].max(axis=1) <= piece.cut
        corners, nodes = self._floors.corners[is_shown], self._floors.nodes[is_shown, None]
        colours = by_height(_FLOOR, corners, self._span)
        if overlay is not None:  # It may be of a later edit, with fewer nodes, for a moment.
            classes = overlay.classes.take(nodes, mode="clip")
            colours = overlay.tint(np.full_like(colours, 200), classes)
        # Neighbouring polygons differ a little, so that they can be told apart.
        return coloured(corners + (0, 0, _LIFT), colours * (1 - 0.03 * (nodes[..., None] % 4)))

    def pick(self, origin: Floats, direction: Floats, cut: float) -> Floats | None:
        return self._structures.pick(origin, direction, cut)

    def settle(self, points: Floats) -> Floats:
        return points

    def drape(self, segments: Floats) -> tuple[Floats, Ints]:
        return segments, np.arange(len(segments))

    def stand(self, walls: Floats) -> tuple[Floats, Floats]:
        feet, tops = walls.copy(), walls.copy()
        feet[..., 2] = walls[:, :1, 2].clip(min=self.low[2])
        tops[..., 2] = walls[:, 1:, 2].clip(max=self.high[2])
        return feet, tops

    def clearance(self, eye: Floats) -> float:
        return math.dist(eye, eye.clip(self.low, self.high))


def _sides(box: Box) -> Floats:
    edges, half = segments_of(_BOX * box.size[:2] + box.centre[:2]), box.size[2] / 2
    return walls_of(edges, box.centre[2] - half, box.centre[2] + half)
