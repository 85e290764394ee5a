"""Finds the floors of a level that is only triangles."""

import math

import numpy as np

from navcore import InputError
from navcore.arrays import Floats, Ints
from navcore_bake.level.columns import build_columns
from navcore_bake.level.floorplan import Body, Floorplan
from navcore_bake.level.floors import FloorSquares, eroded, find_floors
from navcore_bake.level.grid import grid_round
from navcore_bake.level.hidden import find_hidden
from navcore_bake.level.jump_links import find_drops, find_jumps
from navcore_bake.level.room import roomiest_first
from navcore_bake.level.settings import LevelSettings
from navcore_bake.level.survey import Survey
from navcore_bake.level.thinning import worthwhile

_USUAL_CELLS = 4_000_000  # past which the default cell grows
_LEAST_ROOM = 8.0  # m²
_LEAST_ISLAND = 1.0  # m², unless a link both leads there and leaves


def mesh_floorplan(
    vertices: Floats,
    triangles: Ints,
    settings: LevelSettings,
    cell_size: float | None,
    hashes: dict[str, str],
) -> Floorplan:
    corners = vertices[triangles]
    doubts = _doubts(corners, settings)
    size = cell_size or _usual_cell_size(corners, settings.body)
    survey = _survey(corners, settings, size)
    if not len(survey.floors.cells):
        advice = " ".join(doubts) or "Check --up, --scale, --radius and --height."
        raise InputError(f"the level has no floor that the body fits on\n{advice}")
    if not cell_size and size > _finest(settings.body):
        doubts.append(f"Cells are {size:g} m as the level is large; --cell-size sets finer ones.")
    survey = survey._replace(notes=doubts + survey.notes)
    return survey.floorplan(settings, vertices, triangles, hashes)


def _survey(corners: Floats, settings: LevelSettings, size: float) -> Survey:
    columns = build_columns(corners, grid_round(corners, size), settings.body)
    whole, notes = find_floors(columns), []
    is_hidden = np.zeros(len(columns.cells), np.bool_)
    if not settings.keep_hidden:
        is_hidden[whole.spans] = find_hidden(whole, columns)
    floors = eroded(whole, settings.body)
    if area := round(is_hidden[floors.spans].sum() * size**2):
        notes.append(
            f"Left out {area:,} square metres of floor inside solids or on the backs of ceilings. "
            "If a room is missing, turn its faces inwards, or give --keep-hidden."
        )
    floors = floors.only(~is_hidden[floors.spans])
    notes += _squeezes(whole, floors, settings.body)
    drops = find_drops(floors, columns, settings, settings.agility.max_drop)
    jump_links = [roomiest_first(drops, columns), find_jumps(floors, columns, settings.agility)]
    jump_links = worthwhile(floors, jump_links, np.ones(len(floors.cells)))
    links = [link for group in jump_links for link in group.links()]

    regions = floors.regions()
    areas = np.bincount(regions) * size**2
    is_kept = areas >= min(_LEAST_ISLAND, areas.max(initial=0) / 100)
    entered, left = [link.end for link in links], [link.start for link in links]
    is_kept[np.intersect1d(regions[entered], regions[left])] = True
    dry = np.zeros(len(regions), np.uint8)
    return Survey(columns, floors, dry, links, [], [], notes).only(is_kept[regions])


def _squeezes(whole: FloorSquares, floors: FloorSquares, body: Body) -> list[str]:
    """A note on where rounding to cells, which narrows every opening, may have shut a room off."""
    size, regions = floors.grid.size, floors.regions()
    looser = eroded(whole, body._replace(radius=body.radius - size))
    rooms = np.flatnonzero(np.bincount(regions) * size**2 >= _LEAST_ROOM)
    rooms = rooms[np.argsort(-np.bincount(regions)[rooms], kind="stable")]
    nodes = np.unique(regions, return_index=True)[1][rooms]
    joined = np.full(whole.spans.max(initial=0) + 1, -1)
    joined[looser.spans] = looser.regions()
    cut_off = np.delete(nodes, np.unique(joined[floors.spans[nodes]], return_index=True)[1])
    if not len(cut_off):
        return []
    x, y, z = floors.points(cut_off)[0]
    return [
        f"The way to the floor at ({x:.1f}, {y:.1f}, {z:.1f}) is a little too narrow. "
        f"If the body should fit, try --cell-size {size / 2:g}."
    ]


def _finest(body: Body) -> float:
    return float(f"{max(body.radius, body.height / 12) / 3:.2g}")


def _usual_cell_size(corners: Floats, body: Body) -> float:
    """The default cell size. It grows only so far, so that a level in centimetres is refused."""
    fitting = math.sqrt(np.ptp(corners[..., :2], axis=(0, 1)).prod() / _USUAL_CELLS)
    return min(max(float(f"{fitting:.2g}"), _finest(body)), round(3 * _finest(body), 6))


def _doubts(corners: Floats, settings: LevelSettings) -> list[str]:
    """Signs that the up axis or the scale is wrong."""
    doubts, extent = [], np.ptp(corners, axis=(0, 1))
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    _, north, up = np.abs(normals).sum(axis=0)
    size = "The level is {:,.1f} by {:,.1f} m and {:,.1f} m high.".format(*extent)
    if extent[2] > 1.5 * extent[1] and north > up:
        other = "z" if settings.frame.up == "y" else "y"
        doubts.append(f"{size} If it is on its side, use --up {other}.")
    if not 2 * settings.body.height < extent.max() < 250 * settings.body.height:
        doubts.append(f"{size} If that is wrong, set --scale (0.01 for centimetres).")
    return doubts
