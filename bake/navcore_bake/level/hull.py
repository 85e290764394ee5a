"""The surface of a Quake model's collision hull: where a player's origin stops.

The tree stores no polygons. Each node's plane is cut down to the node's own part of space, and
then by both subtrees; a piece is surface where it is solid on just one side.
"""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Ints32
from navcore.jit import helper, kernel, wide
from navcore.limits import LEVEL_HULL_CUTS, LEVEL_TRIANGLES
from navcore_bake.level.bsp import DEEPEST, Bsp, Contents

_ON_PLANE = 1e-3  # units
_MARGIN = 64  # units round a model, which its hull keeps within
_CORNERS = 64  # of one polygon, past which any more are left out
_SOLID = int(Contents.SOLID)
_AHEAD, _BEHIND = 1, 2  # bits: where a polygon has corners
_UNKNOWN = -1
_CUTS, _TRIANGLES = range(2)


class _Clipper(NamedTuple):
    planes: Floats  # (nodes, 4), and then the six sides of the model's box, facing in
    children: Ints32
    path: Ints  # (depth, 2): the nodes above the current one, and the child taken at each
    # A stack of the pieces of one node's polygon.
    polygons: Floats  # (depth, corners, 3)
    sizes: Ints
    places: Ints  # the node that each has come down to
    is_solid_ahead: Ints  # or `_UNKNOWN` while it is still in the front subtree
    whole: Floats  # (corners, 4): the polygon that is being split, and each corner's distance
    triangles: Floats
    counts: Ints  # `_CUTS` and `_TRIANGLES`
    most_cuts: int  # Nodes may share subtrees, so a small file could otherwise take for ever.


def hull_triangles(bsp: Bsp, model: int) -> Floats:
    """A model's player hull as (N, 3, 3) triangles in Quake's units, facing the open side."""
    tree, root = bsp.hulls[1], bsp.models[model].roots[1]
    low, high = bsp.models[model].box + [[-_MARGIN], [_MARGIN]]
    if root < 0 or not (low < high).all():
        return np.empty((0, 3, 3))
    sides = np.column_stack([np.vstack([np.eye(3), -np.eye(3)]), np.append(low, -high)])
    depth = 2 * min(len(tree.planes), DEEPEST) + 4
    clipper = _Clipper(
        np.vstack([bsp.planes[tree.planes], sides]),
        tree.children,
        np.empty((depth, 2), np.int64),
        np.empty((depth, _CORNERS, 3)),
        np.empty(depth, np.int64),
        np.empty(depth, np.int64),
        np.empty(depth, np.int64),
        np.empty((_CORNERS, 4)),
        np.empty((16 * len(tree.planes), 3, 3)),
        np.zeros(2, np.int64),
        LEVEL_HULL_CUTS.value,
    )
    while True:
        _clip_tree(clipper, root, (low + high) / 2, float(np.linalg.norm(high - low)))
        cuts, count = clipper.counts.tolist()
        LEVEL_HULL_CUTS.check(cuts)
        LEVEL_TRIANGLES.check(count)
        if count <= len(clipper.triangles):
            return clipper.triangles[:count].copy()
        clipper = clipper._replace(triangles=np.empty((count, 3, 3)), counts=np.zeros(2, np.int64))


@kernel
def _clip_tree(clipper: _Clipper, root: int, middle: Floats, reach: float) -> None:
    path, depth = clipper.path, wide(0)
    path[0, 0], path[0, 1] = root, -1
    while depth >= 0 and clipper.counts[_CUTS] <= clipper.most_cuts:
        node = path[depth, 0]
        if path[depth, 1] < 0:
            _cover(clipper, node, middle, reach)
            for side in range(len(clipper.children), len(clipper.planes)):
                _keep_side(clipper, side, 0)
            for above in range(depth - 1, -1, -1):
                _keep_side(clipper, path[above, 0], path[above, 1])
            _sift(clipper, node)
        path[depth, 1] += 1
        if path[depth, 1] == 2:
            depth -= 1
        elif clipper.children[node, path[depth, 1]] >= 0:
            path[depth + 1, 0], path[depth + 1, 1] = clipper.children[node, path[depth, 1]], -1
            depth += 1


@helper
def _cover(clipper: _Clipper, node: int, middle: Floats, reach: float) -> None:
    """Start the stack with a square on a node's plane, anticlockwise from in front."""
    a, b, c, distance = clipper.planes[node]
    along = (b, -a, 0.0) if abs(c) < 0.7 else (0.0, c, -b)
    u, v, w = along
    across, normal = (b * w - c * v, c * u - a * w, a * v - b * u), (a, b, c)
    offset = (a * middle[0] + b * middle[1] + c * middle[2] - distance) / (a * a + b * b + c * c)
    for axis in range(3):
        centre = middle[axis] - normal[axis] * offset
        for corner, way in enumerate((along[axis], across[axis], -along[axis], -across[axis])):
            clipper.polygons[0, corner, axis] = centre + 2 * reach * way
    clipper.sizes[0] = 4


@helper
def _keep_side(clipper: _Clipper, plane: int, child: int) -> None:
    """Cut the first polygon down to what lies ahead of a plane, for child 0, or else behind it."""
    if clipper.sizes[0]:
        sides = _split(clipper, wide(0), plane, child, 1 - child)
        if not sides & (_BEHIND if child else _AHEAD):
            clipper.sizes[0] = 0


@helper
def _sift(clipper: _Clipper, node: int) -> None:
    """Pass the first polygon down the node's front subtree, and each piece down its back one."""
    places, is_solid_ahead = clipper.places, clipper.is_solid_ahead
    places[0], is_solid_ahead[0] = clipper.children[node, 0], _UNKNOWN
    top = wide(0 if clipper.sizes[0] else -1)
    while top >= 0 and clipper.counts[_CUTS] <= clipper.most_cuts:
        place = places[top]
        if place >= 0:
            top = _descend(clipper, top, node)
        elif is_solid_ahead[top] == _UNKNOWN:
            places[top], is_solid_ahead[top] = clipper.children[node, 1], place == _SOLID
        else:
            if is_solid_ahead[top] != (place == _SOLID):
                _add_fan(clipper, top, is_solid_ahead[top] == 1)
            top -= 1


@helper
def _descend(clipper: _Clipper, top: int, node: int) -> int:
    """Move the stack's top piece one node down. Returns the new top, since it may be split."""
    places, place = clipper.places, clipper.places[top]
    sides = _split(clipper, top, place, top, top + 1)
    if sides == _AHEAD | _BEHIND:
        places[top], places[top + 1] = clipper.children[place, 0], clipper.children[place, 1]
        clipper.is_solid_ahead[top + 1] = clipper.is_solid_ahead[top]
        return top + 1
    is_behind = sides == _BEHIND
    if not sides:  # On the plane, it goes with the side of `node` that is being sifted.
        one, other = clipper.planes[place], clipper.planes[node]
        is_alike = one[0] * other[0] + one[1] * other[1] + one[2] * other[2] > 0
        is_behind = is_alike != (clipper.is_solid_ahead[top] == _UNKNOWN)
    places[top] = clipper.children[place, 1 if is_behind else 0]
    return top


@helper
def _split(clipper: _Clipper, polygon: int, plane: int, ahead: int, behind: int) -> int:
    """The sides of a plane on which a polygon lies. If both, its two parts go to those slots."""
    clipper.counts[_CUTS] += 1
    a, b, c, distance = clipper.planes[plane]
    whole, count, sides = clipper.whole, clipper.sizes[polygon], 0
    for corner in range(count):
        x, y, z = clipper.polygons[polygon, corner]
        gap = a * x + b * y + c * z - distance
        whole[corner, 0], whole[corner, 1], whole[corner, 2], whole[corner, 3] = x, y, z, gap
        sides |= _AHEAD * (gap > _ON_PLANE) | _BEHIND * (gap < -_ON_PLANE)
    if sides == _AHEAD | _BEHIND:
        clipper.sizes[ahead] = _part(whole, count, 1.0, clipper.polygons[ahead])
        clipper.sizes[behind] = _part(whole, count, -1.0, clipper.polygons[behind])
    return sides


@helper
def _part(whole: Floats, count: int, side: float, part: Floats) -> int:
    kept, before = 0, count - 1
    for corner in range(count):
        was, now = side * whole[before, 3], side * whole[corner, 3]
        if min(was, now) < -_ON_PLANE and max(was, now) > _ON_PLANE and kept < _CORNERS:
            for axis in range(3):
                start = whole[before, axis]
                part[kept, axis] = start + (whole[corner, axis] - start) * was / (was - now)
            kept += 1
        if now >= -_ON_PLANE and kept < _CORNERS:
            for axis in range(3):
                part[kept, axis] = whole[corner, axis]
            kept += 1
        before = corner
    return kept


@helper
def _add_fan(clipper: _Clipper, polygon: int, is_reversed: bool) -> None:
    triangles, first = clipper.triangles, clipper.counts[_TRIANGLES]
    blades = max(clipper.sizes[polygon] - 2, 0)
    clipper.counts[_TRIANGLES] += blades
    for blade in range(min(blades, triangles.shape[0] - first)):
        for at, corner in enumerate((0, blade + 1 + is_reversed, blade + 2 - is_reversed)):
            for axis in range(3):
                triangles[first + blade, at, axis] = clipper.polygons[polygon, corner, axis]
