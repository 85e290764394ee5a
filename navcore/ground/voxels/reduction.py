"""Reduces a mesh to what its voxels can show, once, so that placing it costs no more than those.

This is vertex clustering with quadric errors, after Lindstrom. The vertices in a voxel become the
one of them that lies nearest to all their faces' planes. Where that would move a face too far, the
voxel is split, so that thin walls and the edges of doors stay as they were drawn.
"""

from weakref import WeakKeyDictionary

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.mesh import Mesh

_ERROR = 0.002  # m by which a face may move
_SPLITS = 3  # of a voxel, after which its vertices merge in any case
_PER_VOXEL = 4  # triangles to a voxel's face, up to which a mesh is left as it is

_reduced: WeakKeyDictionary[Mesh, dict[float, Floats]] = WeakKeyDictionary()


def triangles_of(mesh: Mesh, cell: float) -> Floats:
    """The (N, 3, 3) corners of a mesh's triangles, at the resolution of voxels of this size."""
    known = _reduced.setdefault(mesh, {})
    if cell not in known:
        corners = mesh.vertices[mesh.triangles]
        areas = np.linalg.norm(_normals(corners), axis=1) / 2
        is_fine = np.count_nonzero(areas < cell**2 / _PER_VOXEL) > max(len(areas) / 2, 2000)
        known[cell] = _clustered(mesh, cell) if is_fine else corners
    return known[cell]


def _normals(corners: Floats) -> Floats:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _clustered(mesh: Mesh, cell: float) -> Floats:
    firsts, welded = _groups(mesh.vertices)
    vertices, triangles = mesh.vertices[firsts], welded[mesh.triangles]
    owners, normals = _planes(vertices, triangles)
    chosen, is_open = np.arange(len(vertices)), np.zeros(len(vertices), np.bool_)
    is_open[owners] = True
    for split in range(-1, _SPLITS + 1):
        members = np.flatnonzero(is_open)
        clusters = np.zeros(len(vertices), np.int64)
        clusters[members] = _groups(np.floor(vertices[members] * 2.0**split / cell))[1]
        best, errors = _representatives(vertices, members, clusters, owners, normals)
        merged = members[(errors[clusters[members]] <= _ERROR) | (split == _SPLITS)]
        chosen[merged], is_open[merged] = best[clusters[merged]], False
        owners, normals = owners[is_open[owners]], normals[is_open[owners]]
        if not len(owners):
            break
    triangles = chosen[triangles]
    has_area = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
    return vertices[triangles[has_area]]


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
