"""Finds the floors of a square that holds only parallel planes, which needs no voxels."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from navcore.arrays import Floats
from navcore.ground.voxels.faces import faces_of
from navcore.ground.voxels.lattice import OFFSET, SLACK, Sizes
from navcore.ground.voxels.sources import Selection, gathered
from navcore.ground.voxels.squares import Box, Square
from navcore.ground.voxels.tiles import Content, Piece, Voxeliser

_MOST_SHEETS = 4
_FLAT = 0.001  # m by which a corner may be off its sheet
_GLANCE = 32  # triangles that are looked at first, as they show most ground to be uneven


class _Sheet(NamedTuple):
    z: float  # at the square's south-west corner
    faces_up: bool  # some of it does
    faces_down: bool
    triangles: Floats


class _Stack(NamedTuple):
    origin: complex
    gradient: complex
    sheets: list[_Sheet]  # from the lowest
    skirt: float  # the top of what is steep, such as the sides of a slab, measured as a sheet's z


def may_be_planes(selection: Selection) -> bool:
    return selection.source.is_large and (selection.is_gentle or len(selection.indices) <= _GLANCE)


def bare_planes(
    voxeliser: Voxeliser, square: Square, selections: list[Selection]
) -> Content | None:
    """What a square holds, or None if that takes voxels."""
    sizes, box, settings = voxeliser.sizes, square.box, voxeliser.settings
    origin, wider = complex(box.west, box.south), box.widened(sizes.margin)
    glance = [
        one._replace(indices=one.indices[:: len(one.indices) // _GLANCE + 1]) for one in selections
    ]
    is_few = all(len(one.indices) < _GLANCE for one in selections)
    stack = _stack(glance, sizes, origin)
    stack = stack if is_few or not stack else _stack(selections, sizes, origin)
    if not stack or (shape := _common_shape(stack.sheets, wider)) is None:
        return None
    low, high = _terrain_range(voxeliser, wider, origin, stack.gradient)
    if math.isnan(low) or any(low - SLACK < sheet.z < high - SLACK / 2 for sheet in stack.sheets):
        return None
    stack = stack._replace(sheets=[sheet for sheet in stack.sheets if sheet.z > low - SLACK])
    lowest, has_terrain = min((one.z for one in stack.sheets), default=math.inf), high > -math.inf
    is_whole = shape.area > shapely.box(*wider).area - 1e-3
    is_foot = lowest < high + max(body.height for body in (settings.body, *settings.profiles))
    if is_foot and not (is_whole and lowest < low + sizes.height - SLACK):
        return None
    if has_terrain and stack.skirt > low:
        return None
    outline = (
        shapely.box(*box) if is_whole else shape.intersection(shapely.box(*box)).simplify(1e-6)
    )
    outline = shapely.transform(outline, lambda cells: (cells + OFFSET) * sizes.cell)
    pieces = _floors(voxeliser, stack, outline, has_terrain)
    return None if pieces is None else Content(pieces, claims=(box,) if is_foot else ())


def _stack(selections: list[Selection], sizes: Sizes, origin: complex) -> _Stack | None:
    """The few parallel planes that hold all the gentle triangles, if there are such."""
    triangles, covers = gathered(selections)
    faces = faces_of(triangles, covers, sizes)
    is_left = faces["is_floor"].copy()
    if not is_left.any():
        return None
    gradient, sheets = complex(faces["gradient"][is_left.argmax()]), list[_Sheet]()
    east, north = triangles[..., 0] - origin.real, triangles[..., 1] - origin.imag
    levels = triangles[..., 2] - east * gradient.real - north * gradient.imag
    skirt = levels[~is_left & ~np.isnan(faces["upwards"])].max(initial=-math.inf)
    if skirt > levels[is_left].max() + SLACK:
        return None
    while is_left.any():
        z = float(levels[is_left.argmax(), 0])
        is_on = is_left & (np.abs(levels - z) <= _FLAT).all(axis=1)
        if len(sheets) == _MOST_SHEETS or not is_on.any():
            return None
        is_up = faces["upwards"][is_on] > 0
        sheets.append(_Sheet(z, bool(is_up.any()), not is_up.all(), triangles[is_on]))
        is_left &= ~is_on
    return _Stack(origin, gradient, sorted(sheets, key=lambda sheet: sheet.z), float(skirt))


def _common_shape(sheets: list[_Sheet], box: Box) -> shapely.Polygon | None:
    """What every sheet covers of a box, if that is the same and is convex, and so has no gaps."""
    wholes = [shapely.union_all(shapely.polygons(sheet.triangles[..., :2])) for sheet in sheets]
    shapes = shapely.intersection(wholes, shapely.box(*box))
    hull = shapely.convex_hull(shapely.geometrycollections(shapes))
    return hull if hull.area and min(shapely.area(shapes)) > hull.area - 1e-3 else None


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
    voxeliser: Voxeliser, stack: _Stack, outline: shapely.Geometry, has_terrain: bool
) -> list[Piece] | None:
    """The sheets that are floor, or None if that depends on walls."""
    origin, gradient, sheets, skirt = stack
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
        if skirt > sheet.z + SLACK:
            return None
        barred = sum(
            1 << body
            for body, (height, _, steepest) in enumerate(bodies)
            if headroom < height - SLACK or abs(gradient) > steepest
        )
        pieces.append(Piece(voxeliser.floor(outline, (origin, sheet.z, gradient), barred, -1)))
    return pieces
