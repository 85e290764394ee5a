"""Merges facets into regions, each of which lies near one plane. Treads merge into a ramp."""

from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Ints32
from navcore.ground.voxels.columns import TERRAIN, Nodes
from navcore.ground.voxels.facets import COPLANAR, Facets, is_same_class
from navcore.ground.voxels.lattice import Sizes
from navcore.jit import helper, inline, kernel, wide
from navcore.plane import dot, norm, scaled
from navcore.records import Index, Records, record_type

_SMOOTH = 0.05  # m by which a slope may differ from its region's plane, or a third of a cell
_CRUMB = 12  # nodes, up to which a region joins its neighbour at twice that
_FEW = 48  # facets, up to which a region's plane is fitted again for each newcomer
_OCTAGON = 1 + 0j, 1 + 1j, 1j, -1 + 1j, -1 + 0j, -1 - 1j, -1j, 1 - 1j


class Region:
    origin: complex
    z: float  # of its plane at the origin
    gradient: complex
    barred: int
    cover: Index
    part: Index
    is_terrain: bool


class Moments:
    """Sums over nodes, about their region's origin, from which a plane is fitted."""

    count: float
    place: complex
    z: float
    squares: complex  # of x, and of y
    product: float
    tilt: complex  # place times z
    gradient: complex


REGION, _MOMENTS = record_type(Region), record_type(Moments)


class _Growth(NamedTuple):
    nodes: Nodes
    facets: Facets
    sizes: Sizes
    corners: Ints32  # (facets, 8): the nodes that lie furthest in each direction
    reaches: Floats  # scratch for those
    sums: Records  # of the region, and of the region with a newcomer


def find_regions(nodes: Nodes, facets: Facets, sizes: Sizes) -> Records:
    """Also gives each facet its region, unless it is hidden."""
    count = len(facets.rows)
    corners = np.empty((count, 8), np.int32)
    growth = _Growth(nodes, facets, sizes, corners, np.empty(8), np.empty(2, _MOMENTS))
    largest = np.argsort(facets.rows["start"] - facets.rows["end"], kind="stable")
    regions = np.empty(count, REGION)
    return regions[: _merge(growth, largest, regions)]


@kernel
def _merge(growth: _Growth, largest: Ints, regions: Records) -> int:
    facets, count = growth.facets, 0
    for number in range(len(facets.rows)):
        _find_corners(growth, number)
    for is_stair in True, False:
        for number in largest:
            seed = facets.rows[number]
            if seed.region < 0 and seed.part >= 0 and (seed.is_tread or not is_stair):
                _grow(growth, number, regions[count], count, is_stair)
                if is_stair and seed.next < 0:
                    seed.region = -1  # A lone tread may yet join the floor round it.
                elif is_stair or not _absorb(growth, number, regions, count):
                    count += 1
    return count


@inline
def _find_corners(growth: _Growth, number: int) -> None:
    facet, nodes = growth.facets.rows[number], growth.nodes
    for at in range(facet.rim_start, facet.rim_end if facet.part >= 0 else 0):
        member = growth.facets.rims[at]
        node = nodes.rows[member]
        for way in range(8):
            reach = dot(_OCTAGON[way], complex(node.x, node.y))
            if at == facet.rim_start or reach > growth.reaches[way]:
                growth.reaches[way], growth.corners[number, way] = reach, member


@helper
def _grow(growth: _Growth, first: int, region: Any, number: int, is_stair: bool) -> None:
    facets = growth.facets.rows
    seed = growth.nodes.rows[growth.facets.members[facets[first].start]]
    region.origin, region.z, region.gradient = complex(seed.x, seed.y), seed.z, seed.gradient
    region.barred, region.cover, region.is_terrain = seed.barred, seed.cover, seed.face == TERRAIN
    facets[first].region, region.part = number, facets[first].part
    growth.sums[0].count = 0
    current, last, members, refit_at = -1 if region.is_terrain else first, first, 1, 0
    while current >= 0:
        for slot in range(4 * facets[current].rim_start, 4 * facets[current].rim_end):
            other = _facet_beside(growth, slot, seed)
            if (
                other < 0
                or facets[other].region >= 0
                or facets[other].tried == 2 * first + is_stair
            ):
                continue
            facets[other].tried = 2 * first + is_stair
            if is_stair and not facets[other].is_tread:
                continue
            fits = _error(growth, other, region.origin, region.z, region.gradient) <= _tolerance(
                growth, other, is_stair
            )
            if not fits and (members < _FEW or members >= refit_at):
                fits = _refit(growth, first, other, region, is_stair)
                refit_at = members + members // 4
            if fits:
                facets[other].region, facets[last].next = number, other
                last, members = other, members + 1
                if growth.sums[0].count:
                    _add_moments(growth, other, region, growth.sums[0])
        current = wide(facets[current].next)


@inline
def _facet_beside(growth: _Growth, slot: int, like: Any) -> int:
    """The facet on one side of a rim's node, as 4 * its slot + side, if it is of a node's class."""
    link = growth.nodes.links[growth.facets.rims[slot >> 2], slot & 3]
    if link < 0 or not is_same_class(like, growth.nodes.rows[link]):
        return -1
    return wide(growth.nodes.rows[link].facet)


@helper
def _absorb(growth: _Growth, first: int, regions: Records, number: int) -> bool:
    """Give a crumb of a region to the neighbour whose plane is nearest, if that is near enough."""
    facets, size, member = growth.facets.rows, 0, first
    while member >= 0:
        size += facets[member].end - facets[member].start + _CRUMB * facets[member].is_broad
        member = wide(facets[member].next)
    seed, best, least = growth.nodes.rows[growth.facets.members[facets[first].start]], -1, 2.0
    for slot in range(4 * facets[first].rim_start, 4 * facets[first].rim_end * (size <= _CRUMB)):
        other = _facet_beside(growth, slot, seed)
        if other >= 0 and 0 <= facets[other].region < number:
            region, worst, member = regions[facets[other].region], 0.0, first
            while member >= 0:
                error = _error(growth, member, region.origin, region.z, region.gradient)
                worst = max(
                    worst, error / _tolerance(growth, member, False), 2 * error / _half_step(growth)
                )
                member = wide(facets[member].next)
            if worst < least:
                best, least = wide(facets[other].region), worst
    member = first if best >= 0 else -1
    while member >= 0:
        facets[member].region, member = best, wide(facets[member].next)
    return best >= 0


@inline
def _half_step(growth: _Growth) -> float:
    # Floors that join must stay within three quarters of the body's height of each other.
    sizes = growth.sizes
    return max(min(sizes.step / 2, 0.45 * (0.75 * sizes.height - sizes.step)), 2 * COPLANAR)


@inline
def _tolerance(growth: _Growth, number: int, is_stair: bool) -> float:
    facet = growth.facets.rows[number]
    if facet.is_tread and (is_stair or not facet.is_broad):
        return _half_step(growth)
    is_level = norm(growth.nodes.rows[growth.facets.members[facet.start]].gradient) < 1e-5
    if facet.is_broad and is_level:
        return COPLANAR
    return min(max(_SMOOTH, growth.sizes.cell / 3), _half_step(growth))


@inline
def _error(growth: _Growth, number: int, origin: complex, z: float, gradient: complex) -> float:
    """How far a facet strays from a plane."""
    error = 0.0
    for way in range(8):
        node = growth.nodes.rows[growth.corners[number, way]]
        error = max(error, abs(node.z - z - dot(gradient, complex(node.x, node.y) - origin)))
    return error


@helper
def _refit(growth: _Growth, first: int, newcomer: int, region: Any, is_stair: bool) -> bool:
    """Move a region's plane to take in a facet, if that keeps all of its facets near it."""
    facets, sums, trial = growth.facets.rows, growth.sums[0], growth.sums[1]
    if _tolerance(growth, first, is_stair) == COPLANAR:
        return False
    if not sums.count:
        _clear(sums)
        member = first
        while member >= 0:
            _add_moments(growth, member, region, sums)
            member = wide(facets[member].next)
    growth.sums[1] = sums
    _add_moments(growth, newcomer, region, trial)
    z, gradient = _plane_of(trial)
    if norm(gradient) > 1.5 * max(growth.sizes.steepest, growth.sizes.cell):
        return False
    if _error(growth, newcomer, region.origin, z, gradient) > _tolerance(
        growth, newcomer, is_stair
    ):
        return False
    member = first
    while member >= 0:
        tolerance = _tolerance(growth, member, is_stair)
        if tolerance == COPLANAR or _error(growth, member, region.origin, z, gradient) > tolerance:
            return False
        member = wide(facets[member].next)
    region.z, region.gradient = z, gradient
    return True


@inline
def _clear(sums: Any) -> None:
    sums.count = sums.z = sums.product = 0.0
    sums.place = sums.squares = sums.tilt = sums.gradient = 0j


@inline
def _add_moments(growth: _Growth, number: int, region: Any, sums: Any) -> None:
    facet = growth.facets.rows[number]
    for at in range(facet.start, facet.end):
        node = growth.nodes.rows[growth.facets.members[at]]
        place = complex(node.x, node.y) - region.origin
        sums.count += 1
        sums.place += place
        sums.z += node.z
        sums.squares += complex(place.real**2, place.imag**2)
        sums.product += place.real * place.imag
        sums.tilt += scaled(place, node.z)
        sums.gradient += node.gradient


@inline
def _plane_of(sums: Any) -> tuple[float, complex]:
    """By least squares, with each node as a whole cell, so that a row of them has a plane too."""
    middle, z = scaled(sums.place, 1 / sums.count), sums.z / sums.count
    xx = sums.squares.real / sums.count - middle.real**2 + 1 / 12
    yy = sums.squares.imag / sums.count - middle.imag**2 + 1 / 12
    xy = sums.product / sums.count - middle.real * middle.imag
    tilt = scaled(sums.tilt + scaled(sums.gradient, 1 / 12), 1 / sums.count) - scaled(middle, z)
    solved = complex(yy * tilt.real - xy * tilt.imag, xx * tilt.imag - xy * tilt.real)
    gradient = scaled(solved, 1 / (xx * yy - xy * xy))
    return z - dot(gradient, middle), gradient
