"""The triangles of an OBJ or glTF file, with the names of the nodes that they belong to."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from navcore import InputError, Mesh
from navcore.arrays import Bools, Floats, Ints
from navcore_bake.messages import printable

_LISTED = 20


class Scene(NamedTuple):
    vertices: Floats
    triangles: Ints
    nodes: Ints  # by triangle
    names: list[tuple[str, ...]]  # by node: its own, and those of its ancestors or groups

    @property
    def corners(self) -> Floats:
        return np.asarray(self.vertices[self.triangles])

    def only(self, kept: Bools) -> "Scene":
        """These triangles, without the vertices that only others use."""
        triangles, is_used = self.triangles[kept], np.zeros(len(self.vertices), np.bool_)
        is_used[triangles] = True
        numbers = np.cumsum(is_used) - 1
        return Scene(self.vertices[is_used], numbers[triangles], self.nodes[kept], self.names)


def joined(scenes: Sequence[Scene]) -> Scene:
    first_vertices = np.cumsum([0, *(len(scene.vertices) for scene in scenes)])
    first_nodes = np.cumsum([0, *(len(scene.names) for scene in scenes)])
    return Scene(
        np.concatenate([scene.vertices for scene in scenes]),
        np.concatenate([scene.triangles + first_vertices[n] for n, scene in enumerate(scenes)]),
        np.concatenate([scene.nodes + first_nodes[n] for n, scene in enumerate(scenes)]),
        [names for scene in scenes for names in scene.names],
    )


def filtered(scene: Scene, include: Sequence[str], exclude: Sequence[str]) -> Scene:
    """The nodes that match a pattern of `include`, if it has any, and none of `exclude`."""
    is_kept = _matching(scene, include, "--include") | (not include)
    is_kept &= ~_matching(scene, exclude, "--exclude")
    if not is_kept[scene.nodes].any():
        raise InputError("--include and --exclude leave no faces")
    return scene.only(is_kept[scene.nodes])


def _matching(scene: Scene, patterns: Sequence[str], flag: str) -> Bools:
    known = list(dict.fromkeys(name for names in scene.names for name in names))
    found: set[str] = set()
    for pattern in patterns:
        matches = {name for name in known if _matches(name.casefold(), pattern.casefold())}
        if not matches:
            raise InputError(
                f"{flag} {pattern[:60]!r} matches no node with faces; {_listed(known)}"
            )
        found |= matches
    return np.array([not found.isdisjoint(names) for names in scene.names], np.bool_)


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)  # "wall [2]" is also a name


def _listed(names: list[str]) -> str:
    if not names:
        return "none has a name"
    more = f" and {len(names) - _LISTED:,} more" * (len(names) > _LISTED)
    return f"the names are {', '.join(printable(name[:40]) for name in names[:_LISTED])}{more}"


def cropped(scene: Scene, box: Floats) -> Scene:
    """What lies over the rectangle between two (x, y) corners. Triangles are cut at its sides."""
    corners, nodes = scene.corners, scene.nodes
    for axis in 0, 1:
        corners, nodes = _ahead(corners, nodes, corners[..., axis] - box[0, axis])
        corners, nodes = _ahead(corners, nodes, box[1, axis] - corners[..., axis])
    vertices, triangles = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)
    return Scene(vertices, triangles.reshape(-1, 3), nodes, scene.names)


def _ahead(corners: Floats, nodes: Ints, gaps: Floats) -> tuple[Floats, Ints]:
    """The parts of triangles where a linear function, which is `gaps` at the corners, is >= 0."""
    is_whole = (gaps >= 0).all(axis=1)
    cut = np.flatnonzero(~is_whole & (gaps > 0).any(axis=1))
    is_ahead = gaps[cut] > 0
    is_tip = is_ahead.sum(axis=1) == 1
    # Turn each triangle so that its first corner is alone on its side.
    order = ((is_ahead == is_tip[:, None]).argmax(axis=1) + np.arange(3)[:, None]) % 3
    (a, b, c), (at_a, at_b, at_c) = corners[cut, order], gaps[cut, order, None]
    on_ab, on_ac = a + (b - a) * at_a / (at_a - at_b), a + (c - a) * at_a / (at_a - at_c)
    parts = [
        (np.stack([a, on_ab, on_ac], axis=1), is_tip),
        (np.stack([on_ab, b, c], axis=1), ~is_tip),
        (np.stack([on_ab, c, on_ac], axis=1), ~is_tip),
    ]
    return (
        np.concatenate([corners[is_whole], *(part[kept] for part, kept in parts)]),
        np.concatenate([nodes[is_whole], *(nodes[cut[kept]] for _, kept in parts)]),
    )


def welded(vertices: Floats, triangles: Ints) -> Mesh:
    """A mesh that has each point once, which makes a map smaller."""
    order = np.lexsort(vertices.T)
    is_new = np.append(True, np.diff(vertices[order], axis=0).any(axis=1))
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(is_new) - 1
    return Mesh(vertices[order[is_new]], numbers[triangles])
