"""Buildings as (N, 3, 3) triangles about the origin, with z up. `mesh_of` makes a `Mesh` of one."""

import numpy as np
import shapely

import navcore
from navcore.ground.voxels.settings import VoxelSettings
from navcore.storage.manifest import BodyInfo

BODY = BodyInfo(radius=0.3, height=1.8, step=0.4, steepest_floor=1.0)
SETTINGS = VoxelSettings(BODY, (BODY,), cell_size=0.1)

# Points on `house()`: before its door, on its ground floor, and on its upper one.
OUTSIDE, DOWNSTAIRS, UPSTAIRS = (0.0, -4.5, 0.0), (0.0, -1.0, 0.1), (-2.0, -1.0, 2.9)
_FACES = (0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)


def mesh_of(*parts):
    corners = np.concatenate(parts).reshape(-1, 3)
    vertices, indices = np.unique(corners, axis=0, return_inverse=True)
    return navcore.Mesh(vertices, indices.reshape(-1, 3))


def placed(points, at=(0, 0, 0), angle=0.0):
    """Points or triangles, moved as `add_structure` moves a mesh."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.asarray(points, float) @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) + at


def pose(seed):
    """A place and an angle. Seed 0 is square to the axes."""
    random = np.random.default_rng(seed)
    return tuple(random.uniform(-30, 30, 3).tolist()), random.uniform(0, 2 * np.pi) * (seed > 0)


def subdivided(triangles, times):
    for _ in range(times):
        a, b, c = triangles.swapaxes(0, 1)
        ab, bc, ca = (a + b) / 2, (b + c) / 2, (c + a) / 2
        triangles = np.stack([a, ab, ca, ab, b, bc, ca, bc, c, ab, bc, ca], 1).reshape(-1, 3, 3)
    return triangles


def quad(a, b, c, d):
    return np.array([(a, b, c), (a, c, d)], float)


def plane(half, z=0.0):
    return quad((-half, -half, z), (half, -half, z), (half, half, z), (-half, half, z))


def box(low, high, rise=0.0):
    """A solid whose eastern end is `rise` higher than its western."""
    xs, ys, zs = zip(low, high, strict=True)
    corners = [(x, y, z + rise * (x == xs[1])) for z in zs for y in ys for x in xs]
    return np.concatenate([quad(*(corners[corner] for corner in face)) for face in _FACES])


def wall(length=10.0, thickness=0.4, height=2.5, door=0.0, lintel=2.1, footing=1.0):
    """Along x, with a doorway of width `door` in its middle. It may have no thickness."""

    def part(west, east, bottom):
        if not thickness:
            return quad((west, 0, bottom), (east, 0, bottom), (east, 0, height), (west, 0, height))
        return box((west, -thickness / 2, bottom), (east, thickness / 2, height))

    if not door:
        return part(-length / 2, length / 2, -footing)
    sides = [part(-length / 2, -door / 2, -footing), part(door / 2, length / 2, -footing)]
    return np.concatenate(sides + [part(-door / 2, door / 2, lintel)] * (lintel < height))


def stairs(steps=14, rise=0.2, tread=0.28, width=1.2):
    """They climb eastwards from the origin, and lie north of it."""
    return np.concatenate(
        [box((n * tread, 0, 0), ((n + 1) * tread, width, (n + 1) * rise)) for n in range(steps)]
    )


def house(door=1.2, floor=True):
    """8 by 6 m, with a door in the south, stairs along the north, an upper storey and a roof.

    Its walls and floor go 1 m below the origin, so that it can stand on a slope.
    """
    parts = [
        placed(wall(8, 0.2, 5.5, door, 2.3), (0, -2.9, 0)),
        placed(wall(8, 0.2, 5.5), (0, 2.9, 0)),
        placed(wall(5.6, 0.2, 5.5), (-3.9, 0, 0), np.pi / 2),
        placed(wall(5.6, 0.2, 5.5), (3.9, 0, 0), np.pi / 2),
        placed(stairs(), (-1.6, 1.6, 0.1)),
        box((-3.8, -2.8, 2.7), (3.8, 1.6, 2.9)),
        box((2.32, 1.6, 2.7), (3.8, 2.8, 2.9)),
        box((-4.3, -3.3, 5.5), (0, 3.3, 5.7), rise=2),
        box((0, -3.3, 7.5), (4.3, 3.3, 7.7), rise=-2),
    ]
    return np.concatenate(parts + [box((-4, -3, -1), (4, 3, 0.1))] * floor)


def bridge(span=10.0, width=3.0, height=3.0, ramp=8.0, rails=True):
    """Along x: a deck on four piers, and a ramp down to z = 0 at each end, if `ramp` has length."""
    end, side = span / 2, width / 2
    half = [box((0, -side, height - 0.3), (end, side, height))]
    half += [box((end - 0.4, y, -2), (end, y + 0.4, height - 0.3)) for y in (-side, side - 0.4)]
    if ramp:
        half.append(box((end, -side, height - 0.3), (end + ramp, side, height), rise=-height))
    if rails:
        half += [box((0, y, height), (end, y + 0.1, height + 1)) for y in (-side, side - 0.1)]
    return np.concatenate([*half, *placed(half, angle=np.pi)])


def clutter(seed):
    """Solids, sheets and poles among low slabs and ramps; and what is in a body's way, in plan."""
    random, parts, solids = np.random.default_rng(seed), [], []
    for number in range(36):
        at, angle = (*random.uniform(-6.5, 6.5, 2), 0), random.uniform(0, 7) * (number % 5 > 0)
        x, y = random.uniform(0.01, 1.6, 2)
        if number % 2:
            top, rise = random.uniform(0, 0.18, 2)
            parts.append(
                placed(box((-x, -y, -1), (x, y, top), rise * (number % 4 == 1)), at, angle)
            )
            continue
        shapes = (
            wall(2 * x, 0, 3),
            box((-x, -y / 3, -1), (x, y / 3, 3)),
            box((0, 0, -1), (0.02, y / 20, 3)),
        )
        parts.append(placed(shapes[number % 3], at, angle))
        solids.append(shapely.multipoints(parts[-1].reshape(-1, 3)[:, :2]).convex_hull.buffer(1e-6))
    return np.concatenate(parts), shapely.union_all(solids)


def plots(houses=12, seed=0):
    """The (x, y) and angle of each of a village's houses, on plots of 16 m about the origin."""
    random, across = np.random.default_rng(seed), int(np.ceil(np.sqrt(houses)))
    grid = np.column_stack(np.divmod(np.arange(houses), across)) - (across - 1) / 2
    spots = 16 * grid + random.uniform(-2, 2, (houses, 2))
    return list(zip(spots.tolist(), random.uniform(0, 2 * np.pi, houses).tolist(), strict=True))


def village(houses=12, seed=0, ground=True, height_at=lambda x, y: 0.0):
    """Houses on their `plots`, within a wall that has four gates, and a bridge to the north."""
    half = 8 * np.ceil(np.sqrt(houses)) + 4
    parts = [
        placed(house(), (x, y, height_at(x, y)), angle) for (x, y), angle in plots(houses, seed)
    ]
    for angle in np.arange(4) * np.pi / 2:
        x, y, _ = placed((0, half, 0), angle=angle)
        parts.append(placed(wall(2 * half, 0.6, 3.5, 3, 3), (x, y, height_at(x, y)), angle))
    parts.append(placed(bridge(), (0, half + 8, height_at(0, half + 8)), 0.2))
    return np.concatenate(parts + [plane(half + 16)] * ground)
