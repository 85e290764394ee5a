"""What can be seen over terrain and past structures. A viewshed is made of lines of sight."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from navcore import checks
from navcore.arrays import Bools, Floats, Floats32, Ints32, Points
from navcore.ground.occluders import Occluders, hides
from navcore.jit import helper, inline, kernel
from navcore.plane import as_points, norm
from navcore.storage.manifest import Georeference
from navcore.terrain.georeference import EARTH_RADIUS, body_radius
from navcore.terrain.surface import Surface
from navcore.threads import spread

_EARTHS_REFRACTION = 1 / 7
_GRAZING = 1e-6  # metres of ground above a line that rounding may account for
_LINES, _ROWS = 4096, 16  # in one thread's task
_HEADROOM, _SKY = 1.0, 1e3  # m between which a roof lies. What is lower is the floor.


class Landscape(NamedTuple):
    """All that hides anything."""

    ground: Surface
    occluders: Occluders


class SightParameters(NamedTuple):
    """Each observer's eye height, target height and range in metres, and the curvature's drop."""

    eye_heights: Floats
    target_heights: Floats
    ranges: Floats
    drop: float  # of the ground below the level, by the square of the distance


class _Line(NamedTuple):
    """A line of sight. Its ends are in cells: a column and a row."""

    eye: complex
    eye_z: float
    target: complex
    target_z: float
    bulge: float  # of the planet above it: four times that at its middle


def checked_sight_params(
    count: int,
    eye_height: ArrayLike,
    target_height: ArrayLike,
    max_distance: ArrayLike | None,
    curvature: bool,
    refraction: float | None,
    place: Georeference,
) -> SightParameters:
    """Check a caller's arguments, and give each of `count` observers its own values."""

    def each(values: ArrayLike, name: str) -> Floats:
        return checks.one_or_each(checks.within(values, name, 0).ravel(), count, f"{name}s")

    radius = body_radius(place.grid_crs)
    if refraction is None:
        refraction = _EARTHS_REFRACTION if radius == EARTH_RADIUS else 0.0
    bend = 1 - checks.number(refraction, "refraction", -1, 1)
    return SightParameters(
        each(eye_height, "eye_height"),
        each(target_height, "target_height"),
        each(checks.distances(max_distance, "max_distance"), "max_distance"),
        bend / (2 * radius) if checks.flag(curvature, "curvature") else 0.0,
    )


def lines_of_sight(
    scene: Landscape, eyes: Floats, targets: Floats, sight_params: SightParameters, threads: int
) -> Bools:
    """`eyes` and `targets` are (N, 3) points on the ground."""
    ground, eye_zs = scene.ground, eyes[:, 2] + sight_params.eye_heights
    target_zs = targets[:, 2] + sight_params.target_heights
    here, there = _in_cells(ground, as_points(eyes)), _in_cells(ground, as_points(targets))
    seen: Bools = np.abs(there - here) <= _reaches(ground, sight_params)
    drop = sight_params.drop * ground.cell_size**2

    def look(task: int) -> None:
        at = slice(task * _LINES, (task + 1) * _LINES)
        _look_along(ground.heights, drop, here[at], eye_zs[at], there[at], target_zs[at], seen[at])
        if len(scene.occluders.tree):
            ends = as_points(eyes[at]), eye_zs[at], as_points(targets[at]), target_zs[at]
            _look_past(scene.occluders, sight_params.drop, *ends, seen[at])

    spread(look, math.ceil(len(seen) / _LINES), threads)
    return seen


def are_roofed(occluders: Occluders, points: Floats) -> Bools:
    """Whether anything is over each of some (N, 3) points on the ground."""
    spots, see_sky = as_points(points), np.ones(len(points), np.bool_)
    _look_past(occluders, 0.0, spots, points[:, 2] + _HEADROOM, spots, points[:, 2] + _SKY, see_sky)
    return ~see_sky


def count_observers(
    scene: Landscape, eyes: Floats, sight_params: SightParameters, threads: int
) -> Ints32:
    """For each cell, how many observers can see a target at its centre."""
    ground, eye_zs = scene.ground, eyes[:, 2] + sight_params.eye_heights
    counts, size = np.zeros(ground.heights.shape, np.int32), ground.cell_size
    watch = np.column_stack([eye_zs, sight_params.target_heights, _reaches(ground, sight_params)])
    places, drop = _in_cells(ground, as_points(eyes)), sight_params.drop * size**2

    def look(task: int) -> None:
        band = counts[task * _ROWS : (task + 1) * _ROWS]
        _look_over(scene, drop, places, watch, task * _ROWS, band)

    spread(look, math.ceil(len(counts) / _ROWS), threads)
    return counts


def _reaches(ground: Surface, sight_params: SightParameters) -> Floats:
    """The observers' ranges in cells, with room for rounding, since a range includes its end."""
    return sight_params.ranges / ground.cell_size + 1e-9


def _in_cells(ground: Surface, points: Points) -> Points:
    rows, columns = ground.heights.shape
    across = np.clip(points.real / ground.cell_size, 0, columns - 1)
    return np.asarray(across + 1j * np.clip(rows - 1 - points.imag / ground.cell_size, 0, rows - 1))


@kernel
def _look_along(
    heights: Floats32,
    drop: float,
    eyes: Points,
    eye_zs: Floats,
    targets: Points,
    target_zs: Floats,
    seen: Bools,
) -> None:
    for i in range(len(seen)):
        bulge = drop * norm(targets[i] - eyes[i]) ** 2
        line = _Line(eyes[i], eye_zs[i], targets[i], target_zs[i], bulge)
        seen[i] = seen[i] and _obstruction(heights, line, 0.0, 1.0) == 0


@kernel
def _look_past(
    occluders: Occluders,
    drop: float,
    eyes: Points,
    eye_zs: Floats,
    targets: Points,
    target_zs: Floats,
    seen: Bools,
) -> None:
    for i in range(len(seen)):
        eye, target = complex(eyes[i]), complex(targets[i])
        bulge = drop * norm(target - eye) ** 2
        seen[i] = seen[i] and not hides(occluders, eye, eye_zs[i], target, target_zs[i], bulge)


@kernel
def _look_over(
    scene: Landscape, drop: float, eyes: Points, watch: Floats, top: int, counts: Ints32
) -> None:
    """Count what observers see. `watch` has each one's z, target height and range in cells."""
    heights, has_structures = scene.ground.heights, len(scene.occluders.tree) > 0
    for i in range(len(eyes)):
        eye, reach = complex(eyes[i]), watch[i, 2]
        left = int(max(eye.real - reach, 0.0))
        right = int(min(eye.real + reach + 1, float(heights.shape[1])))
        for row in range(top, top + len(counts)):
            hint = 1.0
            for column in range(left, right if abs(row - eye.imag) <= reach else left):
                target, z = complex(column, row), heights[row, column] + watch[i, 1]
                distance = norm(target - eye)
                if distance > reach or math.isnan(z):
                    continue
                line = _Line(eye, watch[i, 0], target, z, drop * distance**2)
                near = 2 / (distance + 1)
                # What hid the last cell most often hides this one, which saves the whole walk.
                share = _obstruction(heights, line, max(hint - near, 0.0), min(hint + near, 1.0))
                share = share if share else _obstruction(heights, line, 0.0, 1.0)
                hint = share if share else 1.0
                if share == 0 and not (has_structures and _is_behind_structure(scene, line)):
                    counts[row - top, column] += 1


@helper
def _is_behind_structure(scene: Landscape, line: _Line) -> bool:
    size, north = scene.ground.cell_size, 1j * (len(scene.ground.heights) - 1)
    eye, target = (north + line.eye.conjugate()) * size, (north + line.target.conjugate()) * size
    return hides(scene.occluders, eye, line.eye_z, target, line.target_z, line.bulge)


@helper
def _obstruction(heights: Floats32, line: _Line, low: float, high: float) -> float:
    """A share of the line, between these two, at which ground stands above it; or else 0."""
    share = _among_crossings(heights, line, low, high, True)
    return share if share else _among_crossings(heights, line, low, high, False)


@inline
def _among_crossings(
    heights: Floats32, line: _Line, low: float, high: float, of_columns: bool
) -> float:
    """`_obstruction`, where the line passes between two centres of a column, or else of a row."""
    span, rise = line.target - line.eye, line.target_z - line.eye_z
    along, across = (line.eye.real, line.eye.imag) if of_columns else (line.eye.imag, line.eye.real)
    run, drift = (span.real, span.imag) if of_columns else (span.imag, span.real)
    ends, last = (along + low * run, along + high * run), heights.shape[0 if of_columns else 1] - 1
    per_cell = 1 / run if run else 0.0
    for k in range(int(min(ends) + 1e-9) + 1, math.ceil(max(ends) - 1e-9)):
        share = (k - along) * per_cell
        place = across + share * drift
        near = min(int(place + 1e-9), last)
        far = min(near + (place - near > 1e-9), last)
        a, b, c = np.uint32(k), np.uint32(near), np.uint32(far)
        here, there = (
            (heights[b, a], heights[c, a]) if of_columns else (heights[a, b], heights[a, c])
        )
        ground = here + (place - near) * (np.float64(there) - here)
        if ground + share * (line.bulge * (1 - share) - rise) > line.eye_z + _GRAZING:
            return share
    return 0.0
