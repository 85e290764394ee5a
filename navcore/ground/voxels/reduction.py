"""Reduces a mesh to what its voxels can show, once, so that placing it costs no more than those.

This is vertex clustering with quadric errors, after Lindstrom. The vertices in a cube become the
one of them that lies nearest to all their faces' planes. Where that would move a face too far, the
cube is split, so that thin walls and the edges of doors stay as they were drawn.
"""

from weakref import WeakKeyDictionary

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore.mesh import Mesh

_ERROR = 0.001  # m by which a face may move in each pass
_SHIFTS = 0.0, 3.3, 5.7, 1.4  # voxels by which the cubes are moved for each
_CUBES = 8, 4, 2, 1, 0.5, 0.25, 0.125  # voxels along the clusters that are tried
_FEW = 2000  # triangles, which cost less to place than their voxels do
_SAMPLE = 500
_PROP = 40.0  # m across, up to which a mesh is likely to be placed again
_DENSE, _DENSE_PROP = 4.0, 0.1  # triangles to a voxel's face, from which reducing them pays

_reduced: WeakKeyDictionary[Mesh, dict[float, Floats]] = WeakKeyDictionary()


def triangles_of(mesh: Mesh, cell: float) -> Floats:
    """The (N, 3, 3) corners of a mesh's triangles, at the resolution of voxels of this size."""
    known = _reduced.setdefault(mesh, {})
    if cell not in known:
        corners = mesh.vertices.take(mesh.triangles, axis=0)
        known[cell] = _reduce(mesh, cell) if _is_dense(corners, cell) else corners
    return known[cell]


def _is_dense(corners: Floats, cell: float) -> bool:
    if len(corners) <= _FEW:
        return False
    sample = corners[:: len(corners) // _SAMPLE]
    voxels = np.linalg.norm(_normals(sample), axis=1).mean() / 2 / cell**2
    is_prop = max(np.ptp(sample[..., axis]) for axis in range(2)) <= _PROP
    return bool(voxels * (_DENSE_PROP if is_prop else _DENSE) < 1)


def _normals(corners: Floats) -> Floats:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _reduce(mesh: Mesh, cell: float) -> Floats:
    firsts, welded = _groups(mesh.vertices)
    vertices, triangles = mesh.vertices[firsts], welded[mesh.triangles]
    for shift in _SHIFTS:
        used, triangles = np.unique(triangles, return_inverse=True)
        vertices, before = vertices[used], len(triangles)
        triangles = _clustered(vertices + shift * cell, triangles, cell)
        if not _FEW < len(triangles) < 0.8 * before:
            break
    return vertices[triangles]


def _clustered(vertices: Floats, triangles: Ints, cell: float) -> Ints:
    owners, normals = _planes(vertices, triangles)
    chosen, is_open = np.arange(len(vertices)), np.zeros(len(vertices), np.bool_)
    is_open[owners] = True
    for cube in _CUBES:
        members = np.flatnonzero(is_open)
        clusters = np.full(len(vertices), -1)
        clusters[members] = _groups(np.floor(vertices[members] / (cube * cell)))[1]
        best, errors = _representatives(vertices, members, clusters, owners, normals)
        is_merged = np.append((errors <= _ERROR) | (cube == _CUBES[-1]), False)
        if cube > _CUBES[-1]:
            _undo_folds(vertices, triangles, chosen, best, clusters, is_merged)
        merged = is_merged[clusters]
        chosen[merged], is_open[merged] = best[clusters[merged]], False
        triangles = triangles[_has_area(chosen[triangles])]
        owners, normals = owners[is_open[owners]], normals[is_open[owners]]
        if not len(owners):
            break
    return np.asarray(chosen[triangles])


def _has_area(triangles: Ints) -> Bools:
    a, b, c = triangles.T
    return np.asarray((a != b) & (b != c) & (c != a))


def _undo_folds(
    vertices: Floats, triangles: Ints, chosen: Ints, best: Ints, clusters: Ints, is_merged: Bools
) -> None:
    """Split the clusters that would turn a triangle over, as it might then cover an opening."""
    is_changed = is_merged.copy()
    while is_changed.any():
        moved = np.where(is_merged[clusters], best[clusters], chosen)
        own = triangles[is_changed[clusters][triangles].any(axis=1)]
        own = own[_has_area(moved[own])]
        is_turned = (
            np.vecdot(_unit(_normals(vertices[own])), _normals(vertices[moved[own]])) < -1e-9
        )
        is_changed[:] = False
        is_changed[clusters[own[is_turned]]] = True
        is_changed &= is_merged
        is_merged &= ~is_changed


def _groups(rows: Floats) -> tuple[Ints, Ints]:
    """The first of each set of equal rows, and the set of each row."""
    order = np.lexsort(rows.T)
    is_first = np.append(True, (np.diff(rows[order], axis=0) != 0).any(axis=1))
    groups = np.empty(len(rows), np.int64)
    groups[order] = np.cumsum(is_first) - 1
    return order[is_first], groups


def _planes(vertices: Floats, triangles: Ints) -> tuple[Ints, Floats]:
    """The planes that each vertex must stay on: its faces', and those across their free edges."""
    normals = np.repeat(_normals(vertices[triangles]), 3, axis=0)
    starts, ends = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()
    keys = np.minimum(starts, ends) * len(vertices) + np.maximum(starts, ends)
    _, edges = np.unique(keys, return_inverse=True)
    # The faces on the two sides of an edge pull against each other, unless it is a rim or a fold.
    pulls = _unit(np.cross(normals, vertices[ends] - vertices[starts]))
    sums = np.column_stack([np.bincount(edges, pull) for pull in pulls.T])[edges]
    is_free = np.vecdot(sums, pulls) > 0.99
    owners = np.concatenate([starts, starts[is_free], ends[is_free]])
    return owners, np.concatenate([_unit(normals), pulls[is_free], pulls[is_free]])


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-30))


def _representatives(
    vertices: Floats, members: Ints, clusters: Ints, owners: Ints, normals: Floats
) -> tuple[Ints, Floats]:
    """Each cluster's best vertex, and how far that is from the furthest of the cluster's planes."""
    count, of_planes, of_members = clusters.max() + 1, clusters[owners], clusters[members]
    origins = np.zeros((count, 3))
    origins[of_members] = vertices[members]
    offsets = np.vecdot(normals, vertices[owners] - origins[of_planes])
    places, errors = vertices[members] - origins[of_members], np.zeros(len(members))
    for axis in range(3):
        pull = np.bincount(of_planes, normals[:, axis] * offsets, count)
        errors -= 2 * pull[of_members] * places[:, axis]
        for other in range(3):
            weight = np.bincount(of_planes, normals[:, axis] * normals[:, other], count)
            errors += weight[of_members] * places[:, axis] * places[:, other]
    order = np.lexsort((errors, of_members))
    best = members[order[np.diff(of_members[order], prepend=-1) != 0]]
    worst = np.zeros(count)
    np.maximum.at(
        worst, of_planes, np.abs(np.vecdot(normals, vertices[best[of_planes]] - vertices[owners]))
    )
    return best, worst
