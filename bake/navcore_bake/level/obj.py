"""The surfaces of a Wavefront OBJ file.

trimesh would misread two ordinary things without a word: it fans out concave faces, which fills
their doorways, and it counts negative indices from the end of the file instead of from the face.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from navcore import InputError
from navcore.arrays import Floats, Ints
from navcore.limits import LEVEL_TRIANGLES
from navcore_bake.level.scene import Scene
from navcore_bake.texts.plain import read_text


class _Parsed(NamedTuple):
    points: list[tuple[float, ...]]
    faces: dict[int, list[list[int]]]  # by number of corners: its node, and then its vertices
    nodes: dict[tuple[str, ...], int]  # by the names of the object and the groups


def read_obj(path: Path) -> Scene:
    points, faces, nodes = _parse(path)
    LEVEL_TRIANGLES.check(sum((corners - 2) * len(group) for corners, group in faces.items()))
    vertices, found = np.array(points).reshape(-1, 3), [np.empty((0, 4), np.int64)]
    for group in faces.values():
        if min(map(min, group)) < 0 or max(max(face[1:]) for face in group) >= len(vertices):
            raise InputError(f"{path} is truncated or corrupt: a face names a vertex that it lacks")
        table = np.array(group)
        with np.errstate(all="ignore"):  # the caller refuses coordinates that overflow
            for rows, triangles in _triangulate(vertices, table[:, 1:]):
                found.append(np.column_stack([table[rows, 0], triangles]))
    table = np.concatenate(found)
    return Scene(vertices, table[:, 1:], table[:, 0], list(nodes))


def _parse(path: Path) -> _Parsed:
    points, faces, nodes = parsed = _Parsed([], {}, {})
    own: tuple[str, ...] = ()
    names = own
    for number, (first, *words) in _statements(read_text(path)):
        keyword = first.lower()
        try:
            if keyword == "v":
                x, y, z = map(float, words[:3])
                points.append((x, y, z))
            elif keyword == "f" and len(words) >= 3:
                named = [int(word.partition("/")[0]) for word in words]
                face = [len(points) + index if index < 0 else index - 1 for index in named]
                faces.setdefault(len(face), []).append([nodes.setdefault(names, len(nodes)), *face])
            elif keyword == "o":
                names = own = (" ".join(words),) * bool(words)
            elif keyword == "g":  # Several groups, or one whose name has spaces.
                names = (*own, *words, *[" ".join(words)] * (len(words) > 1))
        except ValueError:
            needs = "three numbers such as 1.5" if keyword == "v" else "whole numbers"
            found = " ".join(words)[:60]
            raise InputError(
                f"{path}, line {number}: {keyword} needs {needs}, not {found!r}"
            ) from None
    return parsed


def _statements(text: str) -> Iterator[tuple[int, list[str]]]:
    words: list[str] = []
    for number, whole in enumerate(text.split("\n") + [""], 1):
        line = whole.partition("#")[0].strip().lstrip("\ufeff")
        words += line.removesuffix("\\").split()
        if words and not (line.endswith("\\") and words[0].lower() in ("v", "f")):
            yield number, words
            words = []


def _triangulate(vertices: Floats, faces: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Triangulate faces that all have one number of corners: as fans, unless they are concave.

    Yields triangles, after the face of each.
    """
    if faces.shape[1] == 3:
        yield np.arange(len(faces)), faces
        return
    spokes = vertices[faces[:, 1:]] - vertices[faces[:, :1]]
    blades = np.cross(spokes[:, :-1], spokes[:, 1:])
    normals = blades.sum(axis=1)
    folds_back = (np.vecdot(blades, normals[:, None]) < 0).any(axis=1) & np.isfinite(normals).all(1)
    fan = [(0, corner, corner + 1) for corner in range(1, faces.shape[1] - 1)]
    yield np.flatnonzero(~folds_back).repeat(len(fan)), faces[~folds_back][:, fan].reshape(-1, 3)
    for row in np.flatnonzero(folds_back):
        ears = _ears(vertices[faces[row]], normals[row])
        yield np.full(len(ears), row), faces[row, ears]


def _ears(corners: Floats, normal: Floats) -> Ints:
    """The triangles of a concave face, wound as it is."""
    flat = np.delete(corners, np.abs(normal).argmax(), axis=1)
    parts = shapely.constrained_delaunay_triangles(shapely.make_valid(shapely.Polygon(flat)))
    found = shapely.get_coordinates(parts).reshape(-1, 4, 2)[:, :3].reshape(-1, 2)
    ears = shapely.STRtree(shapely.points(flat)).nearest(shapely.points(found)).reshape(-1, 3)
    a, b, c = corners[ears.T]
    is_backwards = np.cross(b - a, c - a) @ normal < 0
    return np.asarray(np.where(is_backwards[:, None], ears[:, ::-1], ears))
