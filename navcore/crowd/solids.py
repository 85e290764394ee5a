"""Makes and updates the records of obstacles, and of the agents that others treat as such."""

import math

import numpy as np

from navcore.arrays import Ints, Points
from navcore.crowd.obstacles import SOLID, Obstacles, Solid, ends_of
from navcore.jit import kernel, wide
from navcore.plane import norm, scaled
from navcore.records import Records, default_record
from navcore.shapes import Outline
from navcore.terrain.surface import Surface, height_at

_FASTEST_GLIDE = 100.0  # m/s; a faster move is a jump
_MOST_SAMPLES = 64.0  # along each side of a box
_DEFAULT = default_record(Solid, SOLID)


def new_solid(outline: Outline, layers: int, on_terrain: bool) -> Records:
    """An array of one record, which has yet to be given its id and its edges."""
    solid = _DEFAULT.copy()
    for field, value in zip(Outline._fields[1:], outline[1:], strict=True):
        solid[field] = value
    solid["layers"], solid["on_terrain"] = layers, on_terrain
    return solid


def discs(agents: Records) -> Records:
    """Agents as circular solids, for edges of which the first has no length."""
    solids = np.zeros(len(agents), SOLID)
    solids["origin"], solids["reach"] = agents["position"], agents["radius"]
    solids["drive_velocity"], solids["layers"] = agents["velocity"], agents["layers"]
    solids["underside"], solids["top"] = agents["ground_z"], agents["ground_z"] + agents["height"]
    solids["lowest_ground"], solids["highest_ground"] = -math.inf, math.inf
    solids["turn"] = solids["stop_edge"] = 1
    solids["on_terrain"], solids["id"] = ~agents["on_floor"], np.arange(len(agents))
    return solids


def packed(solids: Records, edges: Points) -> tuple[Ints, Ints, Points]:
    """The solids' edges end to end, after where each one's start and stop among them."""
    counts = solids["stop_edge"].astype(np.int64) - solids["first_edge"]
    stops = counts.cumsum()
    sources = np.arange(counts.sum()) + (solids["stop_edge"] - stops).repeat(counts)
    return stops - counts, stops, edges[sources]


def set_velocities(records: Records, position: str, rows: Ints, seconds: float) -> None:
    """Set the velocities of obstacles or driven agents, whose `position` field is named.

    One that would have to glide too fast jumps to its destination, and shoves nobody.
    """
    ends, glides = records["destination"][rows], records["glides"][rows]
    glide = (ends - records[position][rows]) / (seconds or math.inf)
    jumps = glides & (np.abs(glide) > _FASTEST_GLIDE)
    records[position][rows[jumps]], glide[jumps] = ends[jumps], 0
    records["velocity"][rows] = np.where(glides, glide, records["drive_velocity"][rows])


def end_glides(records: Records, position: str, rows: Ints) -> None:
    """Put the obstacles or driven agents that glided in this step exactly on their destinations."""
    rows = rows[records["glides"][rows]]
    records[position][rows], records["glides"][rows] = records["destination"][rows], False


@kernel
def sample_ground(obstacles: Obstacles, terrain: Surface, rows: Ints) -> None:
    """Record the range of the terrain's z under each 3D box. For other solids it is unbounded."""
    for row in rows:
        solid: Solid = obstacles.solids[row]
        solid.lowest_ground, solid.highest_ground = -math.inf, math.inf
        is_box = solid.stop_edge - solid.first_edge == 4 and solid.underside > -math.inf
        if not (is_box and terrain.heights.size):
            continue
        corner, second = ends_of(obstacles, solid, wide(solid.first_edge))
        across = second - corner
        along = ends_of(obstacles, solid, wide(solid.stop_edge - 1))[0] - corner
        columns = math.ceil(min(2 * norm(across) / terrain.cell_size, _MOST_SAMPLES)) + 1
        lines = math.ceil(min(2 * norm(along) / terrain.cell_size, _MOST_SAMPLES)) + 1
        lowest, highest = math.inf, -math.inf
        for line in range(lines + 1):
            for column in range(columns + 1):
                spot = corner + scaled(across, column / columns) + scaled(along, line / lines)
                height = height_at(terrain, spot)
                if not math.isnan(height):
                    lowest, highest = min(lowest, height), max(highest, height)
        if lowest <= highest:
            solid.lowest_ground, solid.highest_ground = lowest, highest
