"""Finds the floors of a square that holds only parallel planes, which needs no voxels."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from navcore.arrays import Floats
from navcore.ground.voxels.faces import faces_of
from navcore.ground.voxels.lattice import OFFSET, SLACK
from navcore.ground.voxels.sources import Selection, gathered
from navcore.ground.voxels.squares import Box, Square
from navcore.ground.voxels.tiles import Content, Piece, Voxeliser
from navcore.records import Records

_MOST_SHEETS = 4
_FLAT = 0.001  # m by which a corner may be off its sheet
_GLANCE = 32  # triangles that are looked at first, as most squares show a wall at once


class _Sheet(NamedTuple):
    z: float  # at the square's south-west corner
    faces_up: bool  # some of it does
    faces_down: bool
    triangles: Floats


def bare_planes(
    voxeliser: Voxeliser, square: Square, selections: list[Selection]
) -> Content | None:
    """What a square holds, or None if that takes voxels."""
    sizes, box = voxeliser.sizes, square.box
    origin, wider = complex(box.west, box.south), box.widened(sizes.margin)
    glance = [
        one._replace(indices=one.indices[:: len(one.indices) // _GLANCE + 1]) for one in selections
    ]
    for some in glance, selections:
        triangles, covers = gathered(some)
        faces = faces_of(triangles, covers, sizes)
        has_area = ~np.isnan(faces["upwards"])
        faces, triangles = faces[has_area], triangles[has_area]
        if not (len(faces) and faces["is_floor"].all()):
            return None
        gradient = complex(faces["gradient"][0])
        if not (sheets := _sheets(faces, triangles, origin, gradient)):
            return None
    shapes = [_shape(sheet, wider) for sheet in sheets]
    hull = shapely.convex_hull(shapely.geometrycollections(shapes))
    if not hull.area or min(shapely.area(shapes)) < hull.area - 1e-3:
        return None
    is_whole = hull.area > shapely.box(*wider).area - 1e-3
    outline = shapely.box(*box) if is_whole else hull.intersection(shapely.box(*box))
    outline = shapely.transform(outline.simplify(1e-6), lambda cells: (cells + OFFSET) * sizes.cell)
    low, high = _terrain_range(voxeliser, wider, origin, gradient)
    if math.isnan(low) or any(low - SLACK < sheet.z < high - SLACK / 2 for sheet in sheets):
        return None
    sheets = [sheet for sheet in sheets if sheet.z > low - SLACK]
    tallest = max(body.height for body in (voxeliser.settings.body, *voxeliser.settings.profiles))
    is_foot = bool(sheets) and sheets[0].z < high + tallest
    if is_foot and not (is_whole and sheets[0].z < low + sizes.height - SLACK):
        return None
    pieces = _floors(voxeliser, sheets, outline, origin, gradient, high > -math.inf)
    return None if pieces is None else Content(pieces, claim=box if is_foot else None)


def _sheets(faces: Records, triangles: Floats, origin: complex, gradient: complex) -> list[_Sheet]:
    """The planes of this gradient that the triangles lie on, from the lowest; none if they do not."""
    places = triangles[..., :2] - (origin.real, origin.imag)
    levels = triangles[..., 2] - places[..., 0] * gradient.real - places[..., 1] * gradient.imag
    sheets, is_left = [], np.ones(len(faces), np.bool_)
    while is_left.any():
        z = float(levels[is_left.argmax(), 0])
        is_on = is_left & (np.abs(levels - z) <= _FLAT).all(axis=1)
        if len(sheets) == _MOST_SHEETS or not is_on.any():
            return []
        is_up = faces["upwards"][is_on] > 0
        sheets.append(_Sheet(z, bool(is_up.any()), not is_up.all(), triangles[is_on]))
        is_left &= ~is_on
    return sorted(sheets, key=lambda sheet: sheet.z)


def _shape(sheet: _Sheet, box: Box) -> shapely.Geometry:
    whole = shapely.union_all(shapely.polygons(sheet.triangles[..., :2]))
    return whole.intersection(shapely.box(*box))


def _terrain_range(
    voxeliser: Voxeliser, box: Box, origin: complex, gradient: complex
) -> tuple[float, float]:
    """The lowest and highest sheets that would touch the terrain: -inf with none, NaN with some."""
    surface, cell = voxeliser.surface, voxeliser.sizes.cell
    if surface is None:
        return -math.inf, -math.inf
    west, south, east, north = (edge / surface.cell_size for edge in box.in_metres(cell))
    west, south, east, north = (
        math.floor(west),
        math.floor(south),
        math.ceil(east),
        math.ceil(north),
    )
    heights = surface.heights[::-1][
        max(south, 0) : max(north + 1, 0), max(west, 0) : max(east + 1, 0)
    ]
    if not heights.size:
        return -math.inf, -math.inf
    if heights.shape != (north + 1 - south, east + 1 - west):
        return math.nan, math.nan
    xs = np.arange(west, east + 1) * surface.cell_size / cell - OFFSET - origin.real
    ys = np.arange(south, north + 1) * surface.cell_size / cell - OFFSET - origin.imag
    levels = heights - xs * gradient.real - ys[:, None] * gradient.imag if gradient else heights
    return float(levels.min()), float(levels.max())


def _floors(
    voxeliser: Voxeliser,
    sheets: list[_Sheet],
    outline: shapely.Geometry,
    origin: complex,
    gradient: complex,
    has_terrain: bool,
) -> list[Piece] | None:
    """The sheets that are floor, or None if only its walls could tell whether one is hidden."""
    pieces, bodies = [], voxeliser.bodies.sizes.tolist()
    for number, sheet in enumerate(sheets if outline.area else ()):
        above = sheets[number + 1] if number + 1 < len(sheets) else None
        headroom = above.z - sheet.z if above else math.inf
        if headroom < voxeliser.sizes.height - SLACK:
            continue
        if not voxeliser.settings.keep_hidden:
            is_under_back = above is not None and not above.faces_down
            if not sheet.faces_up and (is_under_back or number or has_terrain):
                continue
            if is_under_back:
                return None
        barred = sum(
            1 << body
            for body, (height, _, steepest) in enumerate(bodies)
            if headroom < height - SLACK or abs(gradient) > steepest
        )
        pieces.append(Piece(voxeliser.floor(outline, (origin, sheet.z, gradient), barred, -1)))
    return pieces
