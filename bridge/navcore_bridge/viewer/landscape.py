"""Terrain with the structures that stand on it."""

import math
from collections.abc import Hashable

from navcore.arrays import Floats, Ints
from navcore_bridge.terrain_mesh import Triangles
from navcore_bridge.viewer.overlays import Overlay
from navcore_bridge.viewer.structures import StructureView
from navcore_bridge.viewer.terrain import TerrainView


class Landscape:
    """A piece's key holds its view, so an edit redraws only the view that it replaces."""

    def __init__(self, terrain: TerrainView, triangles: Triangles) -> None:
        self.terrain, self.has_storeys = terrain, len(triangles.faces) > 0
        self.links, self.doors, self.note = terrain.links, terrain.doors, terrain.note
        self.pitch, self.slack = terrain.pitch, terrain.slack
        self.low, self.high = terrain.low, terrain.high.copy()
        self._bottom = triangles.vertices[:, 2].min(initial=math.inf)
        self.high[2] = triangles.vertices[:, 2].max(initial=self.high[2])
        self._structures = StructureView(triangles, (self._bottom, self.high[2]))

    def pieces(self, eye: Floats, cut: float) -> list[Hashable]:
        built: list[Hashable] = [(self._structures, cut)] * bool(cut > self._bottom)
        return built + [(self.terrain, tile) for tile in self.terrain.pieces(eye)]

    def model(self, piece: Hashable, overlay: Overlay | None) -> bytes:
        assert isinstance(piece, tuple)
        view, part = piece
        if isinstance(view, TerrainView):
            return view.model(part, overlay)
        return self._structures.model(part)

    def pick(self, origin: Floats, direction: Floats, cut: float) -> Floats | None:
        built = self._structures.pick(origin, direction, cut) if cut > self._bottom else None
        hits = (hit for hit in (self.terrain.pick(origin, direction), built) if hit is not None)
        return min(hits, key=lambda hit: math.dist(origin, hit), default=None)

    def settle(self, points: Floats) -> Floats:
        """The points, moved onto the terrain, but for those that may be on a structure."""
        settled = self.terrain.settle(points)
        if self.has_storeys:
            is_raised = (points[..., 2] > settled[..., 2]) & self._structures.covers(points)
            settled[is_raised] = points[is_raised]
        return settled

    def drape(self, segments: Floats) -> tuple[Floats, Ints]:
        parts, owners = self.terrain.divide(segments)
        return self.settle(parts), owners

    def stand(self, walls: Floats) -> tuple[Floats, Floats]:
        return self.terrain.stand(walls)

    def clearance(self, eye: Floats) -> float:
        return self.terrain.clearance(eye)
