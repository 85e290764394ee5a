"""Small levels, as (N, 3, 3) triangles in local metres: x east, y north, z up.

Solids face outwards. `write_obj` saves a level with y up, as bake expects of a mesh.
"""

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from navcore_bake.level.options import LevelOptions
from navcore_bake.level.reading import read_level


def quad(a, b, c, d):
    return np.array([(a, b, c), (a, c, d)], float)


def prism(outline, bottom, tops):
    """A solid on four anticlockwise (x, y) corners, with one height on top or one for each."""
    low = np.column_stack([outline, np.full(4, bottom)])
    high = np.column_stack([outline, np.broadcast_to(tops, 4)])
    walls = [quad(low[i - 1], low[i], high[i], high[i - 1]) for i in range(4)]
    return np.concatenate([quad(*low[::-1]), quad(*high), *walls])


def box(low, high):
    return ramp(low, high, high[2], high[2])


def ramp(low, high, at_west, at_east):
    outline = [(low[0], low[1]), (high[0], low[1]), (high[0], high[1]), (low[0], high[1])]
    return prism(outline, low[2], (at_west, at_east, at_east, at_west))


def turned(triangles, angle):
    cos, sin = np.cos(angle), np.sin(angle)
    return triangles @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def ground(east, north):
    return box((0, 0, -0.2), (east, north, 0))


def two_storeys():
    """20 by 12 m, with a deck at 3 m east of x = 12. A stair climbs along y = 1, a ramp y = 11."""
    stair = [box((7.5 + 0.3 * i, 0, 0), (7.8 + 0.3 * i, 2, 0.2 * (i + 1))) for i in range(15)]
    deck, slope = box((12, 0, 2.8), (20, 12, 3)), ramp((4, 10, 0), (12, 12, 0), 0, 3)
    return np.concatenate([ground(20, 12), deck, slope, *stair])


def spiral(turns=2):
    """A stair 1 to 3 m from (5, 5). It starts to the east and rises 3 m an anticlockwise turn."""
    treads = []
    for tread in range(20 * turns):
        first, last = np.exp(2j * np.pi * np.array([tread, tread + 1]) / 20)
        corners = 5 + 5j + np.array([first, 3 * first, 3 * last, last])
        outline = np.column_stack([corners.real, corners.imag])
        treads.append(prism(outline, 0.15 * tread, 0.15 * (tread + 1)))
    return np.concatenate([ground(10, 10), *treads])


def tunnel(height=1.2):
    """16 by 12 m. A wall from x = 6 to 10 has a tunnel along y = 2, and a way round at y = 11."""
    parts = [((6, 0, 0), (10, 1, 4)), ((6, 1, height), (10, 3, 4)), ((6, 3, 0), (10, 10, 4))]
    return np.concatenate([ground(16, 12), *(box(*part) for part in parts)])


def ledge(height=1.5):
    """12 by 6 m, raised west of x = 6."""
    return np.concatenate([ground(12, 6), box((0, 0, 0), (6, 6, height))])


def gap(width=1.5):
    """Two floors of 6 by 6 m, with nothing between x = 6 and 6 + width."""
    return np.concatenate([ground(6, 6), ground(6, 6) + (6 + width, 0, 0)])


def write_obj(path, triangles):
    corners = np.reshape(triangles, (-1, 3)).tolist()
    lines = [f"v {x!r} {z!r} {-y!r}" for x, y, z in corners]
    lines += [f"f {n} {n + 1} {n + 2}" for n in range(1, len(corners), 3)]
    path.write_text("\n".join(lines) + "\n")
    return path


def level_of(folder, triangles, **options):
    return read_level(write_obj(folder / "level.obj", triangles), LevelOptions(**options))


def height_on(floor, x, y):
    return floor.height + floor.gradient.real * x + floor.gradient.imag * y


def floor_at(plan, point, within=0.3):
    """The number of the floor that is nearest a point in height, or None if that is further off."""
    x, y, z = point
    near = np.flatnonzero(shapely.dwithin(outlines_of(plan), shapely.Point(x, y), 1e-3))
    misses = [abs(height_on(plan.floors[floor], x, y) - z) for floor in near]
    return int(near[np.argmin(misses)]) if min(misses, default=np.inf) <= within else None


def outlines_of(plan):
    return np.array([floor.outline for floor in plan.floors], object)


def area_of(plan):
    return shapely.area(outlines_of(plan)).sum()


def steps_of(plan):
    """Each pair of floors that share some border at one height, and points along that border."""
    outlines = outlines_of(plan)
    borders, margins = shapely.boundary(outlines), shapely.buffer(outlines, 2e-6, quad_segs=1)
    for one, other in shapely.STRtree(outlines).query(outlines, "dwithin", 2e-6).T:
        if one != other:
            parts = shapely.get_parts(borders[one] & margins[other])
            parts = parts[shapely.length(parts) > 1e-3]
            x, y = shapely.get_coordinates(
                shapely.line_interpolate_point(parts, 0.5, normalized=True)
            ).T
            rises = height_on(plan.floors[one], x, y) - height_on(plan.floors[other], x, y)
            if (is_step := np.abs(rises) < plan.body.height * 0.7).any():
                yield one, other, np.column_stack([x, y])[is_step]


def graph_of(plan):
    """Which floors lead to which, by a step or a link, for a body of no width."""
    pairs = [(one, other) for one, other, _ in steps_of(plan)]
    pairs += [
        [floor_at(plan, end, plan.body.step) for end in link.way[[0, -1]]] for link in plan.links
    ]
    tails, heads = np.array(pairs, int).reshape(-1, 2).T
    return csr_array((np.ones(len(tails)), (tails, heads)), shape=(len(plan.floors),) * 2)


def joined(plan, points):
    """For each of some points, whether it is on a floor from which each can be reached."""
    floors, graph = [floor_at(plan, point) for point in points], graph_of(plan)
    reached = [[] if floor is None else breadth_first_order(graph, floor)[0] for floor in floors]
    return np.array([[floor in found for floor in floors] for found in reached])


def spawns_joined(level):
    spawns = [point for kind, point in level.marks if kind == "info_player_deathmatch"]
    return joined(level.floorplan, spawns)


def random_points(plan, count, margin=0.0, seed=0):
    """Up to `count` (x, y, z), evenly over the floors and at least `margin` inside their own."""
    random, found = np.random.default_rng(seed), []
    insides = shapely.buffer(outlines_of(plan), -margin)
    areas = shapely.area(insides)
    for floor in random.choice(len(areas), count, p=areas / areas.sum()):
        x, y = random.uniform(*np.reshape(insides[floor].bounds, (2, 2)), (50, 2)).T
        found += [
            (x[n], y[n], height_on(plan.floors[floor], x[n], y[n]))
            for n in np.flatnonzero(shapely.contains_xy(insides[floor], x, y))[:1]
        ]
    return np.array(found)
