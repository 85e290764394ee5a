"""Random scenes of ordinary play: rooms, mazes, ledges, stairs, links, slopes and gates.

A seed settles everything: the kind, its angle and sizes, the bodies, the step and the edits.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import shapely
from scipy.ndimage import map_coordinates
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

import navcore
from tests import village
from tests.terrain import hills

SIDE = 96.0  # m, of every map
_DECK = 2.8  # m above the terrain


class Passage(NamedTuple):
    """A door, a catwalk, a stair or a link, in the scene's own axes."""

    start: complex
    end: complex
    width: float


@dataclass
class Layout:
    """A scene's ground, about its own origin. Walls are a centre, a length, a width and a turn."""

    areas: list  # where agents start and end: a polygon, and its z
    count: int
    walls: list = field(default_factory=list)
    passages: list = field(default_factory=list)
    solids: list = field(default_factory=list)  # triangles
    links: list = field(default_factory=list)  # passages
    doors: list = field(default_factory=list)  # passages that an edit may shut
    heights: object = None  # a function of x + iy
    crosses: bool = False  # each goal is in another area than its start


class Edit(NamedTuple):
    time: float
    shape: navcore.Box
    shuts: bool


@dataclass
class RandomScene:
    seed: int
    kind: str
    layout: Layout
    turn: complex
    material: str  # of the walls: "blocks", "obstacles" or "structures"
    cell_size: float
    dt: float
    starts: np.ndarray  # (N, 3) on the map, as are the goals
    goals: np.ndarray  # NaN for a bystander
    radii: np.ndarray
    speeds: np.ndarray
    priorities: np.ndarray
    edits: list

    def at(self, points):
        """From the scene's own axes to the map's, as x + iy."""
        return np.asarray(points) * self.turn + SIDE / 2 * (1 + 1j)

    def box(self, centre, length, width, heading=1):
        point = self.at(centre)
        return navcore.Box((point.real, point.imag), (length, width), np.angle(heading * self.turn))

    @property
    def walls(self):
        return [self.box(*wall) for wall in self.layout.walls]

    def new_map(self, profile="game"):
        """The map as it is before any edit. Walls that are obstacles are left to a world."""
        layout, count = self.layout, int(SIDE / self.cell_size) + 1
        north, east = np.mgrid[count - 1 : -1 : -1, 0:count] * self.cell_size - SIDE / 2
        own = (east + 1j * north) / self.turn
        heights = layout.heights(own) if layout.heights else np.zeros(own.shape)
        terrain = navcore.Map.from_heights(heights, self.cell_size, [profile])
        solids = list(layout.solids)
        for centre, length, width, heading in layout.walls:
            if self.material == "blocks":
                terrain.block(self.box(centre, length, width, heading))
            elif self.material == "structures":
                solids.append(solid_of(centre, length, width, heading))
        if solids:
            at = SIDE / 2, SIDE / 2, 0
            terrain.add_structure(village.mesh_of(*solids), at, np.angle(self.turn))
        for link in layout.links:
            start, end = self.at(link[:2])
            terrain.add_link((start.real, start.imag), (end.real, end.imag), 2.0)
        return terrain


def _wall(start, end, width):
    return (start + end) / 2, abs(end - start), width, (end - start) / abs(end - start)


def _pierced(layout, start, end, thickness, doors):
    """Add a wall with doors, each a distance along it and a width."""
    heading = (end - start) / abs(end - start)
    origin, start, end = start, start - heading * thickness / 2, end + heading * thickness / 2
    for along, width in sorted(doors):
        middle, across = origin + heading * along, 1j * heading * thickness / 2
        layout.walls.append(_wall(start, middle - heading * width / 2, thickness))
        layout.passages.append(Passage(middle - across, middle + across, width))
        start = middle + heading * width / 2
    layout.walls.append(_wall(start, end, thickness))


def _grid(random, side, loops):
    """The pairs of a square grid's cells, and whether each is joined: a tree, with some loops."""
    cells = np.arange(side * side).reshape(side, side)
    neighbours = (cells[:, :-1], cells[:, 1:]), (cells[:-1], cells[1:])
    pairs = np.hstack([[one.ravel(), other.ravel()] for one, other in neighbours])
    tree = minimum_spanning_tree(
        coo_array((1 + random.random(pairs.shape[1]), pairs), (side**2,) * 2)
    )
    are_joined = (tree.toarray()[*pairs] > 0) | (random.random(pairs.shape[1]) < loops)
    centres = (cells % side + 1j * (cells // side) - (side - 1) / 2 * (1 + 1j)).ravel()
    return centres[pairs.T], are_joined


def _fence(layout, half, thickness):
    corners = half.real * np.array([-1, 1, 1, -1]) + 1j * half.imag * np.array([-1, -1, 1, 1])
    for start, end in zip(corners, np.roll(corners, -1), strict=True):
        _pierced(layout, start, end, thickness, [])


def _yard(centre, half):
    return shapely.box(*_xy(centre - half), *_xy(centre + half))


def _xy(point):
    return point.real, point.imag


def _lane(random, body, widest=2.4):
    """A width for one, or sometimes for two."""
    return body * random.uniform(1.1, widest) + 0.12


def rooms(random, body):
    side, size, thickness = (
        random.integers(2, 4),
        body * random.uniform(8, 13),
        random.uniform(0.2, 0.8),
    )
    half = side * size / 2 * (1 + 1j)
    layout = Layout([(_yard(0, half), 0)], int(side**2 * random.uniform(3, 7)))
    _fence(layout, half, thickness)
    for (one, other), is_joined in zip(*_grid(random, side, 0.6), strict=True):
        middle, along = size * (one + other) / 2, 1j * size * (other - one) / 2
        doors = [(size * random.uniform(0.25, 0.75), _lane(random, body))] * int(is_joined)
        _pierced(layout, middle - along, middle + along, thickness, doors)
    layout.doors = layout.passages
    return layout


def maze(random, body):
    side, width, thickness = (
        random.integers(5, 9),
        _lane(random, body, 3),
        body * random.uniform(0.4, 3),
    )
    size = width + thickness
    side = min(side, int(SIDE / 1.55 / size))  # It must fit the map at any angle.
    half = side * size / 2 * (1 + 1j)
    layout = Layout([(_yard(0, half), 0)], int(side**2 * random.uniform(0.1, 0.3)))
    _fence(layout, half, thickness)
    for (one, other), is_joined in zip(*_grid(random, side, 0.25), strict=True):
        middle, along = size * (one + other) / 2, 1j * size * (other - one) / 2
        if is_joined:
            layout.passages.append(Passage(size * one, size * other, width))
        else:
            _pierced(layout, middle - along, middle + along, thickness, [])
    return layout


def _slab(start, end, width):
    heading = end - start
    solid = village.box(
        (-width / 2, -width / 2, _DECK - 0.3), (abs(heading) + width / 2, width / 2, _DECK)
    )
    return village.placed(solid, (*_xy(start), 0), np.angle(heading))


def _deck(centre, half):
    return village.box((*_xy(centre - half), _DECK - 0.3), (*_xy(centre + half), _DECK))


def ledge(random, body):
    """Two decks, and a catwalk that may have a bend."""
    half, gap = body * random.uniform(5, 8) * (1 + 1j), random.uniform(2, 12)
    width, centres = _lane(random, body, 1.9) + 0.1, np.array([-1, 1]) * (gap + half.real)
    layout = Layout(
        [(_yard(one, half), _DECK) for one in centres], random.integers(2, 25), crosses=True
    )
    layout.solids = [_deck(one, half) for one in centres]
    corners = np.array([-gap, 0, gap]) + 1j * half.imag * random.uniform(-0.5, 0.5, 3)
    corners[1] = corners[1] if random.random() < 0.5 else (corners[0] + corners[2]) / 2
    layout.solids += [_slab(*corners[k : k + 2], width) for k in range(2)]
    layout.passages = [Passage(corners[0], corners[2], width)]
    return layout


def stairs(random, body):
    half, width, run = body * random.uniform(5, 8) * (1 + 1j), _lane(random, body) + 0.1, 14 * 0.28
    areas = (_yard(half.real, half), _DECK), (_yard(-run - 1 - half.real, half), 0)
    layout = Layout(
        list(areas), random.integers(4, 31), crosses=True, solids=[_deck(half.real, half)]
    )
    for north in np.array([-0.5, 0.5])[: random.integers(1, 3)] * half.imag:
        layout.solids.append(
            village.placed(village.stairs(width=width), (-run, north - width / 2, 0))
        )
        layout.passages.append(Passage(-run + 1j * north, 1j * north, width))
    return layout


def _two_yards(random, body, count):
    half = min(body * (4 + count**0.5 * random.uniform(0.9, 1.3)), SIDE / 4.6) * (1 + 1j)
    areas = [(_yard(side * half.real, half), 0) for side in (-1, 1)]
    layout = Layout(areas, count, crosses=True)
    _fence(layout, half + half.real, 0.4)
    return layout, half.imag


def links(random, body):
    layout, half = _two_yards(random, body, random.integers(10, 61))
    _pierced(layout, -1j * half, 1j * half, 0.4, [])
    for north in np.array([-0.4, 0.4])[: random.integers(1, 3)] * half:
        reach = 0.6 + body * random.uniform(0.6, 3)
        layout.links.append(Passage(-reach + 1j * north, reach + 1j * north, body))
    layout.passages = layout.links
    return layout


def gates(random, body):
    layout, half = _two_yards(random, body, random.integers(30, 121))
    places = np.array([0.6, 1.4])[: random.integers(1, 3)] * half
    doors = [(along, _lane(random, body, 4)) for along in places]
    _pierced(layout, -1j * half, 1j * half, random.uniform(0.2, 3), doors)
    layout.doors = layout.passages
    return layout


def slopes(random, body):
    """Rolling ground, and a ravine too steep to climb, with a causeway across it."""
    width, north = body * random.uniform(2, 6) + 2, random.uniform(-8, 8)
    rolling = hills(64, 64, random.integers(2**31), relief=random.uniform(0, 0.5), smoothness=5)

    def heights(points):
        columns, rows = (np.array(_xy(points)) / 3 + 32).clip(0, 62.99)
        ground = map_coordinates(rolling, [rows, columns], order=1)
        depth = np.minimum(4 - abs(points.real), abs(points.imag - north) - width / 2)
        return ground - 3 * depth.clip(0, 2)

    areas = [(_yard(side * 16, 9 + 12j), None) for side in (-1, 1)]
    layout = Layout(areas, random.integers(20, 71), crosses=True, heights=heights)
    layout.passages = [Passage(-4 + 1j * north, 4 + 1j * north, width)]
    return layout


KINDS = rooms, maze, ledge, stairs, links, slopes, gates


def outline_of(centre, length, width, heading):
    corners = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    corners = centre + heading * (corners.real * length + 1j * corners.imag * width) / 2
    return shapely.Polygon(np.column_stack(_xy(corners)))


def solid_of(centre, length, width, heading):
    solid = village.box((-length / 2, -width / 2, -1), (length / 2, width / 2, 2.5))
    return village.placed(solid, (*_xy(centre), 0), np.angle(heading))


def _scattered(random, layout, sides, radii, points):
    """Give each body that has no point one in its area, clear of the walls and of the others."""
    walls = shapely.union_all([outline_of(*wall) for wall in layout.walls])
    grounds = [area.difference(walls).buffer(-radii.max() - 0.06) for area, _ in layout.areas]
    shapely.prepare(grounds)
    for k in np.flatnonzero(np.isinf(points)):
        side = sides[k]
        west, south, east, north = grounds[side].bounds
        tries = random.uniform((west, south), (east, north), (4000, 2)) @ (1, 1j)
        tries = tries[shapely.contains_xy(grounds[side], *_xy(tries))][:200]
        gaps = (np.abs(tries[:, None] - points) - radii - radii[k]).min(axis=1)
        points[k] = tries[np.minimum(gaps, 0.1).argmax()]
    return points


def random_scene(seed):
    random, kind = np.random.default_rng([17, seed]), KINDS[seed % len(KINDS)]
    sizes = random.uniform(0.2, 0.45) * np.array([1, *random.uniform(1, 1.7, 2)])
    sizes = sizes[: random.integers(1, 4)].round(2)
    layout = kind(random, 2 * sizes.max())
    count = layout.count
    speeds = random.uniform(1, 8, count)
    if random.random() < 0.7:  # an army of one sort, and not a mixed bag
        speeds = (speeds[0] * random.uniform(0.85, 1.15, count)).clip(1, 8)
    radii, share = random.choice(sizes, count), random.choice([0.5, 0.5, 0.2, 0])
    sides = (random.random(count) < share) * layout.crosses
    are_bystanders = random.random(count) < random.choice([0, 0.2])
    are_bystanders[0] = False
    scene = RandomScene(
        seed,
        kind.__name__,
        layout,
        np.exp(2j * np.pi * random.random() * (random.random() < 0.9)),
        random.choice(["blocks", "blocks", "obstacles", "structures"]),
        random.choice([0.5, 1] if layout.heights or layout.links else [0.5, 1, 1, 2, 8]),
        random.choice([1 / 60, 1 / 30, 0.05, 0.1, 0.1, 0.2, 0.5]),
        *np.full((2, count, 3), np.nan),
        radii,
        speeds,
        (random.random(count) < random.choice([0, 0, 0, 0.15])) * 1.0,
        [],
    )
    spots = np.zeros(count, complex)
    for points, own in (scene.starts, sides), (scene.goals, sides ^ layout.crosses):
        spots[~are_bystanders | (points is scene.starts)] = np.inf  # No goal is on a bystander.
        points[:, :2] = np.column_stack(
            _xy(scene.at(_scattered(random, layout, own * 1, radii, spots)))
        )
        points[:, 2] = [layout.areas[side][1] or 0 for side in own * 1]
    scene.goals[are_bystanders] = np.nan
    if layout.doors and random.random() < 0.5:
        start, end, width = layout.doors[random.integers(len(layout.doors))]
        leaf = scene.box((start + end) / 2, min(abs(end - start), 0.2), width, end - start)
        time = random.uniform(1, 20) / speeds.mean()
        scene.edits = [Edit(time, leaf, True), Edit(time + random.uniform(2, 30), leaf, False)]
        scene.edits = scene.edits[: random.integers(1, 3)]
    return scene
