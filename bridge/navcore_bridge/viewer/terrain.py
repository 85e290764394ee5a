"""Terrain as a quadtree of tiles, which are finer near the camera."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.ndimage import distance_transform_edt

from navcore.arrays import Floats, Floats32, Ints
from navcore_bridge.viewer.models import textured
from navcore_bridge.viewer.overlays import Overlay
from navcore_bridge.viewer.relief import contour_interval, land_colours, shaded

_QUADS, _TEXELS = 64, 512  # along a tile, at most
_LEAST_SPAN = 16  # cells. Several quads in each follow its curve, so that eyes stay above it.
_NEAR = 1.2  # A tile is split within so many of its widths.
_WALL = 2.5  # m
_MOST_PARTS = 50_000  # of draped lines


class Tile(NamedTuple):
    """A square of the quadtree, in cells from the map's south-west corner."""

    east: int
    north: int
    span: int


class TerrainView:
    pitch, slack = math.radians(37), 0.02

    def __init__(self, heights: Floats32, cell_size: float) -> None:
        self.heights = heights
        self._heights, self._size = heights[::-1], cell_size  # with rows from the south
        self._counts = np.array(heights.shape[::-1])
        self.low = np.array([-cell_size / 2, -cell_size / 2, np.nanmin(heights)])
        self.high = np.array([*((self._counts - 0.5) * cell_size), np.nanmax(heights)])
        self.links = self.doors = np.zeros((0, 2, 3))
        self._interval = contour_interval(self.high[2] - self.low[2])
        self.note = (
            f"{self.low[2]:,.0f} to {self.high[2]:,.0f} m high, contours every {self._interval:g} m"
        )
        self._plain_model = lru_cache(256)(self._model)

    def pieces(self, eye: Floats) -> list[Tile]:
        whole = Tile(0, 0, max(_LEAST_SPAN, 1 << int(self._counts.max() - 1).bit_length()))
        x, y = (eye - self.low)[:2] / self._size
        tiles = self._split(whole, x, y, self.clearance(eye) / self._size)
        return sorted(tiles, key=lambda tile: tile.span)

    def model(self, tile: Tile, overlay: Overlay | None) -> bytes:
        return self._plain_model(tile) if overlay is None else self._model(tile, overlay)

    def pick(self, origin: Floats, direction: Floats) -> Floats | None:
        margin = (0, 0, 1.0)
        corners = np.array([self.low - margin, self.high + margin])
        crossings = (corners - origin) / np.where(direction == 0, 1e-12, direction)
        near, far = max(crossings.min(axis=0).max(), 0), crossings.max(axis=0).min()
        if near >= far:
            return None
        # The ray is sampled four times in a cell, and then finely where it goes under.
        samples = int((far - near) * np.hypot(*direction[:2]) / self._size * 4) + 64
        for _ in range(3):
            along = np.linspace(near, far, samples)
            points = origin + along[:, None] * direction
            above = points[:, 2] - self._heights_at(points)
            (hits,) = np.nonzero((above[:-1] > 0) & (above[1:] <= 0))
            if not len(hits):
                return None
            near, far, samples = along[hits[0]], along[hits[0] + 1], 64
        return self.settle(points[hits[0]])

    def settle(self, points: Floats) -> Floats:
        """The points, moved onto the ground. Over a hole a point stays where it is."""
        settled, heights = points.astype(float), self._heights_at(points)
        settled[..., 2] = np.where(np.isnan(heights), points[..., 2], heights)
        return settled

    def divide(self, segments: Floats) -> tuple[Floats, Ints]:
        """Segments cut into parts short enough to follow the ground, and each part's segment."""
        steps = segments[:, 1] - segments[:, 0]
        lengths = np.hypot(steps[:, 0], steps[:, 1])
        counts = (lengths // max(self._size / 2, lengths.sum() / _MOST_PARTS)).astype(int) + 1
        owners = np.arange(len(counts)).repeat(counts)
        parts = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
        shares = (parts[:, None] + (0, 1)) / counts[owners, None]
        return segments[owners, :1] + shares[..., None] * steps[owners, None], owners

    def stand(self, walls: Floats) -> tuple[Floats, Floats]:
        """Walls' feet and tops. On terrain obstacles have no top, but a box may hang in the air."""
        feet, owners = self.divide(walls.clip(self.low, self.high))
        feet = self.settle(feet)
        feet[..., 2] = np.maximum(feet[..., 2], walls[owners, :1, 2])
        return feet, feet + (0, 0, _WALL)

    def clearance(self, eye: Floats) -> float:
        return math.dist(eye, self.settle(eye.clip(self.low, self.high)))

    def _heights_at(self, points: Floats) -> Floats:
        """Heights as the runtime has them: bilinear, over those cell centres that are ground."""
        at = (points[..., :2] / self._size).clip(0, self._counts - 1)
        first = at.astype(int)
        total, weights = np.zeros((2, *at.shape[:-1]))
        for corner in (0, 0), (1, 0), (0, 1), (1, 1):
            cell = np.minimum(first + corner, self._counts - 1)
            heights = self._heights[cell[..., 1], cell[..., 0]]
            weight = (1 - np.abs(at - first - corner)).prod(axis=-1) * np.isfinite(heights)
            total, weights = total + weight * np.nan_to_num(heights), weights + weight
        return np.asarray(total / np.where(weights > 0, weights, np.nan))

    def _split(self, tile: Tile, x: float, y: float, height: float) -> Iterator[Tile]:
        (east, north, span), half = tile, tile.span // 2
        if east >= self._counts[0] or north >= self._counts[1]:
            return
        aside = max(abs(x - east - half) - half, 0), max(abs(y - north - half) - half, 0)
        if span <= _LEAST_SPAN or max(math.hypot(*aside), height) > _NEAR * span:
            yield tile
            return
        for dx, dy in (0, 0), (half, 0), (0, half), (half, half):
            yield from self._split(Tile(east + dx, north + dy, half), x, y, height)

    def _model(self, tile: Tile, overlay: Overlay | None = None) -> bytes:
        first, stride = np.array(tile[:2]), max(tile.span // _TEXELS, 1)
        spans = np.minimum(tile.span, self._counts - first)
        # A rim of the neighbours' texels keeps the seams from showing.
        texels = -(-spans // stride) + 2
        columns, rows = (
            (first[k] + stride // 2 + stride * np.arange(-1, texels[k] - 1)).clip(0, count - 1)
            for k, count in enumerate(self._counts)
        )
        quads = -(-spans * _QUADS // tile.span)
        # The outermost vertices are doubled, and hang down as a skirt that hides cracks.
        lines = (np.pad(np.linspace(0, spans[k], quads[k] + 1), 1, "edge") for k in (0, 1))
        cells = np.stack(np.meshgrid(*lines), axis=-1)
        places = self.low[:2] + (first + cells) * self._size
        heights = _filled(self._heights_at(places), self.low[2])
        skirt = np.pad(np.zeros(quads[::-1] + 1), 1, constant_values=1)
        vertices = np.dstack([places, heights - skirt * 2 * self._size * tile.span / _QUADS])
        uv = (cells / stride + 1) / texels
        image = self._image(rows, columns, stride, overlay)
        return textured(vertices.reshape(-1, 3), _faces(*heights.shape), uv.reshape(-1, 2), image)

    def _image(
        self, rows: Ints, columns: Ints, stride: int, overlay: Overlay | None
    ) -> Image.Image:
        cells = np.ix_(rows, columns)
        is_ground = np.isfinite(self._heights[cells])
        heights = _filled(self._heights[cells].astype(float), self.low[2])
        colours = land_colours(heights, self.low[2], self.high[2])
        if overlay is not None:
            classes = overlay.classes[: self._heights.size].reshape(self._heights.shape)[::-1]
            colours = overlay.tint(colours, classes[cells])
        return shaded(colours, heights, is_ground, stride * self._size, self._interval)


def _filled(heights: Floats, otherwise: float) -> Floats:
    """Heights in which each hole takes the nearest height, or `otherwise` if there is none."""
    holes = np.isnan(heights)
    if holes.all() or not holes.any():
        return np.nan_to_num(heights, nan=otherwise)
    nearest = distance_transform_edt(holes, return_distances=False, return_indices=True)
    return np.asarray(heights[tuple(nearest)])


def _faces(rows: int, columns: int) -> Ints:
    index = np.arange(rows * columns).reshape(rows, columns)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
