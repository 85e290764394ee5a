"""The structures' triangles, indexed so that a line of sight meets only those near it."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats
from navcore.ground.bvh import BOUNDS, NO_LEAF, item_at, next_leaf_along, spatial_order, tree_over
from navcore.ground.layout import end_to_end
from navcore.ground.scenery import footprint_of
from navcore.ground.structures import Placement
from navcore.jit import helper, inline
from navcore.mesh import Mesh
from navcore.plane import cross, norm, scaled, unit
from navcore.records import Index, Records, record_type

_TOUCHING = 0.02  # m from an end of a line, within which a triangle is what that end rests on
_SAG = 0.01  # m by which the straight parts of a line may miss its curve


class Instance:
    """A mesh where it stands."""

    origin: complex
    unturn: complex  # from the map's axes to the mesh's
    z: float
    top: float
    first_box: Index  # its mesh's range in `Occluders.boxes`
    stop_box: Index
    first_triangle: Index


INSTANCE = record_type(Instance)


class Occluders(NamedTuple):
    instances: Records
    tree: Records  # over the instances
    boxes: Records  # a tree for each mesh, in its own axes
    triangles: Floats  # (triangles, 3, 3)


def occluders_of(
    placements: Sequence[Placement], indexed: dict[str, tuple[Records, Floats]]
) -> Occluders:
    """`indexed` keeps the meshes' trees by digest, and is left with just those in use."""
    meshes = {placed.mesh.digest: placed.mesh for placed in placements}
    kept = {digest: indexed.get(digest) or _indexed(mesh) for digest, mesh in meshes.items()}
    indexed.clear()
    indexed.update(kept)
    boxes, first_boxes = end_to_end([tree for tree, _ in kept.values()], BOUNDS)
    firsts = np.cumsum([0, *(len(corners) for _, corners in kept.values())])
    numbers, rows = {digest: number for number, digest in enumerate(kept)}, []
    for mesh, (x, y, z), angle in placements:
        number, top = numbers[mesh.digest], z + mesh.vertices[:, 2].max()
        rows.append(
            (
                complex(x, y),
                cmath.rect(1.0, -angle),
                z,
                top,
                *first_boxes[number : number + 2],
                firsts[number],
            )
        )
    instances = np.zeros(len(rows), INSTANCE)
    for field, column in zip(Instance.__annotations__, zip(*rows, strict=True), strict=False):
        instances[field] = column
    lows, highs = (
        np.array([footprint_of(placed).bounds for placed in placements])
        .reshape(-1, 4)
        .view(complex)
        .T
    )
    order = spatial_order(lows + highs)
    triangles = np.concatenate([np.zeros((0, 3, 3)), *(corners for _, corners in kept.values())])
    return Occluders(instances.take(order), tree_over(lows[order], highs[order]), boxes, triangles)


def _indexed(mesh: Mesh) -> tuple[Records, Floats]:
    corners = mesh.vertices[mesh.triangles]
    lows, highs = corners[..., :2].min(axis=1) @ (1, 1j), corners[..., :2].max(axis=1) @ (1, 1j)
    order = spatial_order(lows + highs)
    return tree_over(lows[order], highs[order]), corners[order]


class _Segment(NamedTuple):
    start: complex
    start_z: float
    span: complex
    rise: float


@helper
def hides(
    occluders: Occluders, eye: complex, eye_z: float, target: complex, target_z: float, bulge: float
) -> bool:
    """Whether a triangle lies across a line. At its middle the planet rises by `bulge` / 4."""
    span, rise = target - eye, target_z - eye_z
    margin = min(_TOUCHING / max(math.hypot(norm(span), rise), 1e-9), 0.5)
    parts = max(math.ceil(math.sqrt(abs(bulge) / (4 * _SAG))), 1)
    for part in range(parts):
        low, high = max(part / parts, margin), min((part + 1) / parts, 1 - margin)
        first = eye_z + low * (rise - bulge * (1 - low))
        last = eye_z + high * (rise - bulge * (1 - high))
        segment = _Segment(eye + scaled(span, low), first, scaled(span, high - low), last - first)
        if low < high and _meets_any(occluders, segment):
            return True
    return False


@inline
def _next_along(tree: Records, place: int, segment: _Segment) -> int:
    start, _, span, _ = segment
    return next_leaf_along(tree, place, start, start + span, unit(span), 1e-9)


@inline
def _meets_any(occluders: Occluders, segment: _Segment) -> bool:
    start, start_z, span, rise = segment
    leaf = _next_along(occluders.tree, 0, segment)
    while leaf != NO_LEAF:
        one: Instance = occluders.instances[item_at(occluders.tree, leaf)]
        own = _Segment((start - one.origin) * one.unturn, start_z - one.z, span * one.unturn, rise)
        if start_z + min(rise, 0.0) <= one.top and _meets(occluders, one, own):
            return True
        leaf = _next_along(occluders.tree, leaf + 1, segment)
    return False


@inline
def _meets(occluders: Occluders, instance: Instance, segment: _Segment) -> bool:
    tree = occluders.boxes[instance.first_box : instance.stop_box]
    leaf = _next_along(tree, 0, segment)
    while leaf != NO_LEAF:
        if _crosses(segment, occluders.triangles[instance.first_triangle + item_at(tree, leaf)]):
            return True
        leaf = _next_along(tree, leaf + 1, segment)
    return False


@inline
def _volume(a: complex, a_z: float, b: complex, b_z: float, c: complex, c_z: float) -> float:
    """The triple product of three vectors."""
    return a_z * cross(b, c) + b_z * cross(c, a) + c_z * cross(a, b)


@inline
def _crosses(segment: _Segment, corners: Floats) -> bool:
    """Whether a segment passes through a triangle, whose edges count so that no crack shows."""
    start, start_z, span, rise = segment
    a, a_z = complex(corners[0, 0], corners[0, 1]) - start, corners[0, 2] - start_z
    b, b_z = complex(corners[1, 0], corners[1, 1]) - start, corners[1, 2] - start_z
    c, c_z = complex(corners[2, 0], corners[2, 1]) - start, corners[2, 2] - start_z
    one, two = _volume(span, rise, a, a_z, b, b_z), _volume(span, rise, b, b_z, c, c_z)
    three = _volume(span, rise, c, c_z, a, a_z)
    total, depth = one + two + three, _volume(a, a_z, b, b_z, c, c_z)
    slack = 1e-9 * abs(total)
    is_within = min(one, two, three) >= -slack or max(one, two, three) <= slack
    return bool(is_within and total != 0 and 0 <= depth / total <= 1)
