"""Quake maps as arrays, in Quake's units and axes (z is up).

Every index is in range and no tree has a cycle, so kernels can follow them unchecked. Arrays are
contiguous and read-only; indices are int32 and coordinates float64.
"""

from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navcore import InputError
from navcore.arrays import Floats, Ints32
from navcore.jit import helper, kernel, wide
from navcore_bake.level.entities import Entity, brush_model, parse_entities
from navcore_bake.level.lumps import Lumps, split, version_of
from navcore_bake.level.pak import read_map
from navcore_bake.messages import reworded

# The boxes round an origin that hulls 0, 1 and 2 are compiled for: a point, a player, a monster.
HULL_BOXES = (
    ((0, 0, 0), (0, 0, 0)),
    ((-16, -16, -24), (16, 16, 32)),
    ((-32, -32, -24), (32, 32, 64)),
)
_FURTHEST = 1e8  # Beyond this a float32 cannot tell one step of a stair from the next.
DEEPEST = 10_000  # Compilers make trees a few hundred deep at most.

Spot = tuple[float, float, float]


class Contents(IntEnum):
    EMPTY = -1
    SOLID = -2
    WATER = -3
    SLIME = -4
    LAVA = -5
    SKY = -6


class BspTree(NamedTuple):
    """Nodes that split space. A point on or in front of a node's plane goes to its first child."""

    planes: Ints32  # (nodes,)
    children: Ints32  # (nodes, 2); negative where the tree ends


class Faces(NamedTuple):
    """Convex polygons, anticlockwise when seen from the open side."""

    starts: Ints32  # (faces + 1,), into corners
    corners: Ints32  # Into vertices
    normals: Floats  # (faces, 3), towards the open side
    textures: Ints32  # (faces,), into Bsp.textures


class BrushModel(NamedTuple):
    """The world, or the brushes of one entity, which stand at that entity's `origin`."""

    box: Floats  # (2, 3)
    roots: tuple[int, int, int]  # In each of Bsp.hulls; a negative root is a `Contents`
    faces: range


@dataclass(frozen=True, eq=False)
class Bsp:
    version: str  # "29" or "BSP2"
    planes: Floats  # (planes, 4): a unit normal, and the distance along it
    vertices: Floats  # (vertices, 3)
    textures: tuple[str, ...]  # In lower case; empty where the file lacks the texture
    faces: Faces
    triangles: Ints32  # (triangles, 3), wound as the faces are; none is without area
    triangle_faces: Ints32  # (triangles,), in rising order
    # By hull. A negative child is a `Contents`. Hulls 1 and 2 share the file's clipnodes.
    hulls: tuple[BspTree, BspTree, BspTree]
    models: tuple[BrushModel, ...]  # The first is the world
    entities: list[Entity]  # The first is the worldspawn

    def contents_at(self, points: ArrayLike, hull: int = 0, model: int = 0) -> Ints32:
        """What a body of `HULL_BOXES[hull]` meets with its origin at each of (N, 3) points."""
        places = np.array(points, np.float64, order="C").reshape(-1, 3)
        found = np.full(len(places), self.models[model].roots[hull], np.int32)
        _descend(self.planes, self.hulls[hull], places, found)
        return found


@kernel
def _descend(planes: Floats, tree: BspTree, points: Floats, nodes: Ints32) -> None:
    for row in range(len(points)):
        x, y, z = points[row]
        nodes[row] = leaf_of(planes, tree, wide(nodes[row]), (x, y, z))


@helper
def leaf_of(planes: Floats, tree: BspTree, root: int, point: Spot) -> int:
    """The `Contents` at a point."""
    node, (x, y, z) = root, point
    while node >= 0:
        at = tree.planes[node]
        is_behind = planes[at, 0] * x + planes[at, 1] * y + planes[at, 2] * z < planes[at, 3]
        node = wide(tree.children[node, 1]) if is_behind else wide(tree.children[node, 0])
    return node


def read_bsp(path: Path, name: str | None = None) -> Bsp:
    """Reads a .bsp, or the map of that name in a .pak."""
    label, content = read_map(path, name)
    return parse_bsp(content, label)


def parse_bsp(content: bytes, label: str = "the map") -> Bsp:
    version = version_of(content, label)
    with reworded(lambda fault: f"{label} is truncated or corrupt: {fault}", InputError):
        return _assemble(split(content, version), version)


def _assemble(lumps: Lumps, version: str) -> Bsp:
    planes = _reals(lumps["planes"]["plane"], "plane")
    if np.any(np.abs(np.linalg.norm(planes[:, :3], axis=1) - 1) > 0.01):
        raise InputError("a plane's normal is not of length 1")
    vertices = _reals(lumps["vertices"]["point"], "vertex")
    textures = _texture_names(lumps["textures"].tobytes())
    faces = _faces(lumps, planes, len(textures))
    leaves = _leaf_contents(lumps)
    nodes = _tree(lumps["nodes"], len(planes), len(leaves), "node")
    clipnodes = _tree(lumps["clipnodes"], len(planes), -min(Contents), "clipnode")
    ends = nodes.children.copy()
    ends[ends < 0] = leaves[-1 - ends[ends < 0]]
    hulls = nodes._replace(children=_frozen(ends, np.int32)), clipnodes, clipnodes
    models = _models(lumps, leaves)
    entities = _entities(lumps["entities"].tobytes(), len(models))
    triangles, owners = _fans(faces, vertices)
    return Bsp(
        version, planes, vertices, textures, faces, triangles, owners, hulls, models, entities
    )


def _frozen(values: ArrayLike, kind: type[np.generic]) -> NDArray[Any]:
    array = np.array(values, kind, order="C")
    array.flags.writeable = False
    return array


def _reals(values: NDArray[Any], what: str) -> Floats:
    if not np.all(np.isfinite(values)) or np.any(np.abs(values.astype(np.float64)) > _FURTHEST):
        raise InputError(f"a {what} has an impossible coordinate")
    return _frozen(values, np.float64)


def _indices(values: NDArray[Any], stop: int, what: str, start: int = 0) -> Ints32:
    if values.size and not start <= int(values.min()) <= int(values.max()) < stop:
        raise InputError(f"{what} that the file does not have")
    return _frozen(values, np.int32)


def _spans(records: NDArray[Any], total: int, what: str) -> Ints32:
    """The (records, 2) start and stop of each record's range. An empty range's start is ignored."""
    counts = records["count"].astype(np.int64)
    starts = np.where(counts > 0, records["first"], 0)
    return _indices(np.stack([starts, starts + counts], axis=1), total + 1, what)


def _ranks(counts: NDArray[Any]) -> NDArray[np.int64]:
    """0 to count - 1, for each count in turn."""
    return np.asarray(np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts))


def _texture_names(lump: bytes) -> tuple[str, ...]:
    count = int.from_bytes(lump[:4], "little")
    if not count:
        return ("",)
    if 4 + 4 * count > len(lump):
        raise InputError("it counts more textures than it has")
    offsets = np.frombuffer(lump, "<i4", count, 4)
    _indices(offsets, max(len(lump) - 15, 0), "it names a texture", start=-1)
    names = (lump[at : at + 16] if at >= 0 else b"" for at in offsets.tolist())
    return tuple(name.partition(b"\0")[0].decode("latin-1").lower() for name in names)


def _faces(lumps: Lumps, planes: Floats, textures: int) -> Faces:
    records, surfedges = lumps["faces"], lumps["surfedges"].astype(np.int64)
    spans = _spans(records, len(surfedges), "a face has edges")
    counts = spans[:, 1] - spans[:, 0]
    if counts.sum() > len(surfedges):
        raise InputError("its faces have more edges than the file does")
    # The file winds them clockwise.
    signed = surfedges[np.repeat(spans[:, 1] - 1, counts) - _ranks(counts)]
    edges = _indices(np.abs(signed), len(lumps["edges"]), "a face has an edge")
    corners = lumps["edges"]["ends"][edges, (signed < 0).astype(np.intp)]
    normals = planes[_indices(records["plane"], len(planes), "a face is on a plane"), :3]
    texinfo = _indices(records["texinfo"], len(lumps["texinfo"]), "a face has a texture")
    used = lumps["texinfo"]["texture"][texinfo] * bool(lumps["textures"][:4].any())
    return Faces(
        _frozen(np.append(0, counts.cumsum()), np.int32),
        _indices(corners, len(lumps["vertices"]), "an edge has a vertex"),
        _frozen(np.where(records["side"][:, None], -normals, normals), np.float64),
        _indices(used, textures, "a face has a texture"),
    )


def _fans(faces: Faces, vertices: Floats) -> tuple[Ints32, Ints32]:
    """Triangulate the faces as fans. Returns the triangles, and the face of each."""
    counts = np.maximum(np.diff(faces.starts) - 2, 0)
    owners = np.repeat(np.arange(len(counts)), counts)
    hubs = faces.starts[owners]
    seconds = hubs + _ranks(counts) + 1
    triangles = faces.corners[np.stack([hubs, seconds, seconds + 1], axis=1)]
    a, b, c = vertices[triangles.T]
    kept = np.cross(b - a, c - a).any(axis=1)  # Compilers add corners along straight edges.
    return _frozen(triangles[kept], np.int32), _frozen(owners[kept], np.int32)


def _leaf_contents(lumps: Lumps) -> Ints32:
    records = lumps["leaves"]
    # The game takes the six kinds of current for water.
    currents = (records["contents"] <= -9) & (records["contents"] >= -14)
    contents = np.where(currents, Contents.WATER, records["contents"])
    if np.any((contents < min(Contents)) | (contents >= 0)):
        raise InputError("a leaf has contents that Quake does not know")
    return _frozen(contents, np.int32)


def _tree(records: NDArray[Any], planes: int, ends: int, what: str) -> BspTree:
    # Large version 29 maps count nodes past 32,767, so only the count tells which are negative.
    stored = records["children"].astype(np.int64)
    signed = np.where(stored < len(records), stored, stored - 256 ** records["children"].itemsize)
    children = _indices(signed, len(records), f"a {what} has a child", start=-ends)
    splits = _indices(records["plane"], planes, f"a {what} is on a plane")
    _refuse_cycles(children, what)
    return BspTree(splits, children)


def _refuse_cycles(children: Ints32, what: str) -> None:
    """Peel off the nodes that have no parent, level by level. A cycle is never peeled."""
    parents = np.bincount(children[children >= 0], minlength=len(children))
    level, depth = np.flatnonzero(parents == 0), 0
    while level.size and depth < DEEPEST:
        below, counts = np.unique(children[level][children[level] >= 0], return_counts=True)
        parents[below] -= counts
        level, depth = below[parents[below] == 0], depth + 1
    if level.size or parents.any():
        raise InputError(f"its tree of {what}s never ends")


def _models(lumps: Lumps, leaves: Ints32) -> tuple[BrushModel, ...]:
    records = lumps["models"]
    if not len(records):
        raise InputError("it has no world model")
    spans = _spans(records, len(lumps["faces"]), "a model has faces")
    roots = records["roots"][:, :3].copy()
    _indices(roots[:, 0], len(lumps["nodes"]), "a model has a node", -len(leaves))
    bare = roots[:, 0] < 0
    roots[bare, 0] = leaves[-1 - roots[bare, 0]]
    if len(lumps["clipnodes"]):
        _indices(roots[:, 1:], len(lumps["clipnodes"]), "a model has a clipnode", min(Contents))
    else:  # Compiled without hulls
        roots[:, 1:] = Contents.EMPTY
    # A model without faces may have the box that nothing has yet been added to.
    boxes = _frozen(np.where(np.isfinite(records["box"]), records["box"], 0), np.float64)
    return tuple(
        BrushModel(box, tuple(root), range(*span))
        for box, root, span in zip(boxes, roots.tolist(), spans.tolist(), strict=True)
    )


def _entities(lump: bytes, models: int) -> list[Entity]:
    entities = parse_entities(lump)
    if not entities or entities[0].get("classname") != "worldspawn":
        raise InputError("its first entity is not the worldspawn")
    if any((brush_model(entity) or 0) >= models for entity in entities):
        raise InputError("an entity has a model that the file does not have")
    return entities
