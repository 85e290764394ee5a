"""A map's edits as a saved world's arrays."""

import math
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from navcore import limits
from navcore.arrays import Floats, Floats32, Ints
from navcore.crowd.saving import outlines
from navcore.crowd.saving.header import FARTHEST, SavedLink
from navcore.crowd.saving.world_file import WorldFile
from navcore.errors import InputError
from navcore.ground.structures import Placement
from navcore.mesh import Mesh
from navcore.pathfinding.graphs.links import Link
from navcore.pathfinding.graphs.saved_edits import ALL, Edits
from navcore.terrain.cover import FACTOR_RANGE

_HIGHEST = 1e7  # m, as for `Map.set_heights`


def saved_links(edits: Edits) -> dict[int, SavedLink]:
    return {
        number: SavedLink((*_parts(link.start), *_parts(link.end)), *link[2:])
        for number, link in sorted(edits.links.items())
    }


def shut_doors(edits: Edits) -> list[str]:
    return sorted({one.door for own in edits.barriers.values() for one in own if one.door})


def edit_arrays(edits: Edits) -> dict[str, Any]:
    """All but the links and the doors' names, which are in the header."""
    cells, heights = edits.heights
    arrays = {"heights/cells": cells, "heights/metres": heights.astype(float)}
    for name, blocked in edits.blocked.items():
        arrays[_blocked_member(name)] = blocked.astype(np.int64)
    for name, (cells, extras) in edits.scaled.items():
        arrays |= {f"scaled/{name}/cells": cells, f"scaled/{name}/extras": extras}
    arrays |= outlines.barrier_arrays(edits.barriers, shut_doors(edits))
    return arrays | outlines.cost_area_arrays(edits.areas) | _structure_arrays(edits.structures)


def read_edits(file: WorldFile) -> Edits:
    """The edits as they were on the saved map."""
    profiles = file.header.map.profiles
    blocked = {
        name: _read_blocked(file, _blocked_member(name))
        for name in (ALL, *profiles)
        if name == ALL or _blocked_member(name) in file.arrays
    }
    scaled = {
        name: _read_scaled(file, f"scaled/{name}")
        for name in profiles
        if f"scaled/{name}/cells" in file.arrays
    }
    on_top = _read_structures(file), outlines.read_barriers(file), outlines.read_cost_areas(file)
    return Edits(blocked, scaled, _read_links(file), _read_heights(file), *on_top)


def _parts(point: complex) -> tuple[float, float]:
    return float(point.real), float(point.imag)


def _blocked_member(profile: str) -> str:
    return "blocked" if profile == ALL else f"blocked/{profile}"


def _structure_arrays(structures: Mapping[int, Placement]) -> dict[str, Any]:
    ids = sorted(structures)
    placed = [structures[number] for number in ids]
    meshes = {mesh: row for row, mesh in enumerate(dict.fromkeys(one.mesh for one in placed))}
    arrays = {
        "structures/id": np.array(ids, np.int64),
        "structures/mesh": np.array([meshes[one.mesh] for one in placed], np.int64),
        "structures/at": np.array([one.at for one in placed], float).reshape(-1, 3),
        "structures/angle": np.array([one.angle for one in placed], float),
    }
    for mesh, row in meshes.items():
        arrays[f"meshes/{row}/vertices"] = mesh.vertices
        arrays[f"meshes/{row}/triangles"] = mesh.triangles
    return arrays


def _read_structures(file: WorldFile) -> dict[int, Placement]:
    ids = file.ascending("structures/id", file.header.next_structure, limits.STRUCTURES).tolist()
    rows = file.ranged("structures/mesh", np.int64, len(ids), 0, len(ids) - 1).tolist()
    ats = file.numbers("structures/at", np.float64, len(ids), 3, most=FARTHEST).tolist()
    angles = file.numbers("structures/angle", np.float64, len(ids), most=FARTHEST).tolist()
    meshes = {row: _read_mesh(file, f"meshes/{row}") for row in set(rows)}
    return {
        number: Placement(meshes[row], tuple(at), angle)
        for number, row, at, angle in zip(ids, rows, ats, angles, strict=True)
    }


def _read_mesh(file: WorldFile, folder: str) -> Mesh:
    limits.LEVEL_TRIANGLES.check(np.size(file.arrays.get(f"{folder}/triangles", ())) // 3)
    vertices = file.array(f"{folder}/vertices", np.float64, None, 3)
    triangles = file.array(f"{folder}/triangles", np.int32, None, 3)
    try:
        return Mesh(vertices, triangles)
    except InputError:
        file.require(False, folder)
        raise


def _read_cells(file: WorldFile, name: str) -> Ints:
    return file.ascending(name, math.prod(file.header.map.shape), limits.CELLS)


def _read_heights(file: WorldFile) -> tuple[Ints, Floats32]:
    cells = _read_cells(file, "heights/cells")
    heights = file.array("heights/metres", np.float64, len(cells))
    file.require(not (np.abs(heights) > _HIGHEST).any(), "heights/metres")
    return cells, heights.astype(np.float32)


def _read_blocked(file: WorldFile, name: str) -> Ints:
    blocked = file.array(name, np.int64, None, 2)
    file.within(name, blocked, (0, 1), (math.prod(file.header.map.shape) - 1, outlines.MOST_RANK))
    file.require((np.diff(blocked[:, 0]) > 0).all(), name)
    return blocked


def _read_scaled(file: WorldFile, folder: str) -> tuple[Ints, Floats]:
    cells, (least, most) = _read_cells(file, f"{folder}/cells"), FACTOR_RANGE
    return cells, file.ranged(f"{folder}/extras", np.float64, len(cells), least - 1, most - 1)


def _read_links(file: WorldFile) -> dict[int, Link]:
    header, links = file.header, {}
    limits.LINKS.check(len(header.links))
    for number, (ends, *rest) in sorted(
        (number, msgspec.structs.astuple(link)) for number, link in header.links.items()
    ):
        links[number] = link = Link(complex(*ends[:2]), complex(*ends[2:]), *rest)
        is_known = number < header.next_link and {*link.profiles} <= {*header.map.profiles}
        file.require(is_known, f"link {number}")
    return links
