"""Simplifies arcs, so that a straight wall is one edge. One that two regions share is done once.

An edge of the floor may move inwards by a centimetre, but hardly at all into a wall.
"""

from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Ints, Ints32
from navcore.ground.voxels.arcs import EDGE, Outlines
from navcore.ground.voxels.crossings import JOIN, LOOSE, TIGHT, WALL
from navcore.ground.voxels.lattice import Grid, Sizes
from navcore.jit import helper, inline, kernel, wide
from navcore.plane import cross, dot, nearest_on, norm, scaled
from navcore.records import Records

_INWARDS = 0.01  # m
_NOOK = 0.1  # cells, if that is more
_SAFE = 0.15  # cells by which an arc may move without a look at its neighbours
_CHAMFER = 1.5  # cells: the longest edge that can be a corner which the lattice has cut off


class _Work(NamedTuple):
    vertices: Records
    arcs: Records
    sizes: Sizes
    grid: Grid
    by_region: Ints  # the arcs, sorted
    firsts: Ints  # by region: where its arcs start in those
    kept: Ints32  # scratch


def simplify(outlines: Outlines, regions: int, sizes: Sizes, grid: Grid) -> None:
    owners = outlines.arcs["region"]
    by_region = np.argsort(owners, kind="stable")
    firsts = np.searchsorted(owners[by_region], np.arange(regions + 1))
    kept = np.empty(len(outlines.vertices), np.int32)
    _simplify_all(_Work(*outlines, sizes, grid, by_region, firsts, kept))


@kernel
def _simplify_all(work: _Work) -> None:
    vertices = work.vertices
    for is_join in False, True:
        for number in range(len(work.arcs)):
            arc = work.arcs[number]
            if (arc.across >= 0) != is_join or 0 <= arc.twin < number:
                continue
            if arc.across == EDGE and work.sizes.gap:
                _loosen_notches(work, arc)
            count = _choose_vertices(work, number)
            _sharpen(work, arc, count)
            end = wide(arc.start)
            for at in range(count):
                if vertices[work.kept[at]].is_kept:
                    vertices[end].point = vertices[work.kept[at]].point
                    end += 1
            arc.end = end
            if arc.twin >= 0:
                twin = work.arcs[arc.twin]
                twin.end = twin.start + min(end - arc.start, twin.end - twin.start)
                for at in range(twin.end - twin.start):
                    vertices[twin.start + at].point = vertices[end - 1 - at].point


@helper
def _loosen_notches(work: _Work, arc: Any) -> None:
    """Let a straight ledge run past the mouths of the gaps between its planks."""
    vertices, tight, widest = work.vertices, TIGHT / work.sizes.cell, work.sizes.gap + 2.5
    before = wide(arc.start)
    for lip in range(arc.start + 1, arc.end - 2):
        if vertices[lip].kind == LOOSE:
            continue
        start, span = vertices[lip].point, vertices[lip].point - vertices[before].point
        heading, before = scaled(span.conjugate(), 1 / max(norm(span), 1e-9)), lip
        for far in range(lip + 1, arc.end):
            vertex = vertices[far]
            place = (vertex.point - start) * heading
            if norm(place) > widest or vertex.kind == WALL:
                break
            if vertex.kind != LOOSE and not tight < place.imag < _CHAMFER:
                for at in range(lip + 1, far if place.real > 0 and abs(place.imag) <= tight else 0):
                    vertices[at].kind, vertices[at].slack = LOOSE, _CHAMFER
                break


@helper
def _choose_vertices(work: _Work, number: int) -> int:
    """Douglas and Peucker's algorithm. Lists the vertices in `work.kept`, and counts them."""
    vertices, arc = work.vertices, work.arcs[number]
    for at in range(arc.start, arc.end):
        vertices[at].is_kept = not arc.start < at < arc.end - 1
    start, count = wide(arc.start), 1
    work.kept[0] = start
    while start < arc.end - 1:
        end = start + 1
        while not vertices[end].is_kept:
            end += 1
        worst = _worst_between(work, number, start, end)
        if worst >= 0:
            vertices[worst].is_kept = True
            continue
        # An early split may have fallen on what has turned out to be a straight line.
        if count > 1 and _worst_between(work, number, wide(work.kept[count - 2]), end) < 0:
            count -= 1
        work.kept[count] = start = end
        count += 1
    return count


@helper
def _worst_between(work: _Work, number: int, start: int, end: int) -> int:
    """The vertex that most needs to be kept between two others, or -1 if none does."""
    vertices = work.vertices
    one, other = vertices[start].point, vertices[end].point
    inwards = max(_INWARDS / work.sizes.cell, _NOOK) if work.arcs[number].across == EDGE else 0.0
    worst, most, furthest, distance = -1, 1.0, -1, _SAFE
    for at in range(start + 1, end):
        vertex = vertices[at]
        off = norm(vertex.point - nearest_on(one, other, vertex.point))
        is_lost = cross(other - one, vertex.point - one) <= 0
        error = off / (max(vertex.slack, inwards) if is_lost else vertex.slack)
        if error > most:
            worst, most = at, error
        if off > distance:
            furthest, distance = at, off
    if worst < 0 and furthest >= 0 and _sweeps_others(work, number, start, end, distance):
        return furthest
    return worst


@helper
def _sweeps_others(work: _Work, number: int, start: int, end: int, distance: float) -> bool:
    """Whether a short cut would pass over a vertex of either region that the arc bounds."""
    vertices, arc = work.vertices, work.arcs[number]
    one, other = vertices[start].point, vertices[end].point
    middle, radius = scaled(one + other, 0.5), norm(other - one) / 2 + distance
    for region in arc.region, arc.across:
        for slot in range(work.firsts[max(region, 0)], work.firsts[max(region + 1, 0)]):
            which = work.by_region[slot]
            for at in range(work.arcs[which].start, work.arcs[which].end):
                point = vertices[at].point
                if dot(point - middle, point - middle) > radius * radius:
                    continue
                if which == arc.twin or (which == number and start <= at <= end):
                    continue
                if min(norm(point - one), norm(point - other)) < 1e-6:
                    continue
                off = norm(point - nearest_on(one, other, point))
                if off < 1e-6 or (off <= distance and _encloses(vertices, start, end, point)):
                    return True
    return False


@inline
def _encloses(vertices: Records, start: int, end: int, point: complex) -> bool:
    is_inside, before = False, vertices[end].point - point
    for at in range(start, end + 1):
        after = vertices[at].point - point
        if (before.imag > 0) != (after.imag > 0) and (cross(before, after) > 0) == (after.imag > 0):
            is_inside = not is_inside
        before = after
    return is_inside


@helper
def _sharpen(work: _Work, arc: Any, count: int) -> None:
    """Where an edge only cuts off the corner between its neighbours, restore that corner."""
    vertices, kept, edges = work.vertices, work.kept, count - 1
    if edges < (5 if arc.is_closed else 3):
        return
    for edge in range(edges) if arc.is_closed else range(1, edges - 1):
        before, after = (edge + edges - 1) % edges, (edge + 1) % edges
        first, last = vertices[kept[before]], vertices[kept[after + 1]]
        start, end = vertices[kept[edge]], vertices[kept[edge + 1]]
        if not (first.is_kept and start.is_kept and end.is_kept and last.is_kept):
            continue
        into, along, out = (
            start.point - first.point,
            end.point - start.point,
            last.point - end.point,
        )
        turn = cross(into, out)
        if cross(into, along) * turn <= 0 or cross(along, out) * turn <= 0:
            continue
        corner = start.point + scaled(into, cross(along, out) / turn)
        off = norm(corner - nearest_on(start.point, end.point, corner))
        grid = work.grid
        if not (grid.west < corner.real < grid.east and grid.south < corner.imag < grid.north):
            continue
        is_mitre = arc.across == EDGE and turn < 0
        if not (is_mitre and off <= _INWARDS / work.sizes.cell):
            is_real = is_mitre and start.kind == WALL and end.kind == WALL
            if is_real or not _is_chamfer(work, before, edge, after, off):
                continue
        if arc.is_closed and edge == edges - 1:
            vertices[kept[0]].point = end.point = corner
            start.is_kept = False
        else:
            start.point, end.is_kept = corner, False
            if arc.is_closed and edge == 0:
                vertices[kept[edges]].point = corner


@inline
def _is_chamfer(work: _Work, before: int, edge: int, after: int, off: float) -> bool:
    """Whether an edge is short and has nothing to show for it, between two that are straight."""
    for other in before, after:
        if _length(work, other) <= _CHAMFER and not _exact_points(work, other):
            return False
    start, end = work.vertices[work.kept[edge]], work.vertices[work.kept[edge + 1]]
    if start.kind == LOOSE or end.kind == LOOSE or _exact_points(work, edge):
        return False
    is_filled = work.kept[edge + 1] > work.kept[edge] + 1 and start.kind != JOIN
    longest = 2 * work.sizes.gap + _CHAMFER if is_filled else _CHAMFER
    return _length(work, edge) <= longest and off <= max(longest / 2, _CHAMFER)


@inline
def _length(work: _Work, edge: int) -> float:
    return norm(work.vertices[work.kept[edge + 1]].point - work.vertices[work.kept[edge]].point)


@inline
def _exact_points(work: _Work, edge: int) -> int:
    count = 0
    for at in range(work.kept[edge] + 1, work.kept[edge + 1]):
        count += work.vertices[at].kind != LOOSE
    return count
