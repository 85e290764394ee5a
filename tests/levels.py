"""Small levels, as (N, 3, 3) triangles in local metres: x east, y north, z up.

Solids face outwards. `write_obj` saves a level with y up, as bake expects of a mesh.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from navcore_bake.level.options import LevelOptions
from navcore_bake.level.reading import read_floorplan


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


def floorplan_of(folder, triangles, cell_size=None, **options):
    path = write_obj(folder / "level.obj", triangles)
    return read_floorplan(path, LevelOptions(**options), cell_size)


def points_of(plan):
    return np.column_stack([plan.origin + plan.cells * plan.cell_size, plan.heights])


def node_at(plan, point, within=0.3):
    """The nearest node, or None if it is further off."""
    distances = np.linalg.norm(points_of(plan) - point, axis=1)
    return int(distances.argmin()) if distances.min() <= within else None


def graph_of(plan):
    """Arcs and links, by their length."""
    tails, directions = np.nonzero(plan.neighbours >= 0)
    heads, points = plan.neighbours[tails, directions], points_of(plan)
    links = np.array(list({(link.start, link.end) for link in plan.links}), int).reshape(-1, 2)
    tails, heads = np.append(tails, links[:, 0]), np.append(heads, links[:, 1])
    lengths = np.linalg.norm(points[tails] - points[heads], axis=1)
    return csr_array((lengths, (tails, heads)), shape=(len(points), len(points)))


def spawns_joined(plan):
    """For the deathmatch spawn points, whether each can reach each."""
    points = [point for kind, point in plan.marks if kind == "info_player_deathmatch"]
    nodes, graph = [node_at(plan, point) for point in points], graph_of(plan)
    reached = [[] if node is None else breadth_first_order(graph, node)[0] for node in nodes]
    return np.array([[node in found for node in nodes] for found in reached])


def random_steps(plan, count, seed=0):
    """(count, 4, 3) ways between random points on linked squares, half of them by a wall or a step.

    Each goes up to the highest square that it may cross, over, and down.
    """
    random, (tails, directions) = np.random.default_rng(seed), np.nonzero(plan.neighbours >= 0)
    is_tight = (plan.neighbours < 0).any(axis=1)[tails]
    is_tight |= plan.heights[tails] != plan.heights[plan.neighbours[tails, directions]]
    arcs = np.append(
        *(random.choice(some, count // 2) for some in (len(tails), np.flatnonzero(is_tight)))
    )
    tails, directions = tails[arcs, None], directions[arcs, None]
    crossed = plan.neighbours[tails, (directions + directions % 2 * [0, -1, 1]) % 8]
    ends = points_of(plan)[np.column_stack([tails, crossed[:, 0]])]
    ends[..., :2] += random.uniform(-0.498, 0.498, (len(arcs), 2, 2)) * plan.cell_size
    ways = ends[:, [0, 0, 1, 1]]
    ways[:, 1:3, 2] = plan.heights[np.hstack([tails, crossed])].max(axis=1, keepdims=True)
    return ways


def way_of(plan, link):
    """The corners of the feet's way along a link."""
    ends = np.array([link.start, link.end])
    start, end = np.column_stack(
        [plan.origin + plan.cells[ends] * plan.cell_size, plan.heights[ends]]
    )
    return np.array([start, *link.via, end])
