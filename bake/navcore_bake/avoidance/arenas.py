"""Small scenes on flat ground, many to a crowd, in which agents learn to get past things."""

import numpy as np

from navcore.arrays import Floats, Points
from navcore.crowd.crowd import Crowd
from navcore.crowd.obstacles import build_obstacles
from navcore.crowd.routes import on_foot
from navcore.mobility import PROFILES
from navcore.terrain.surface import Surface
from navcore.threads import available

_PITCH = 100.0  # metres between arenas, which keeps them out of each other's sight
_HALF_WALK = 6.5
_RADIUS = 0.3

Outline = tuple[Points, float]
Scene = tuple[Points, Points, list[Outline]]  # starts, goals (their own for bystanders), obstacles


def make_arenas(side: int, table: Floats, random: np.random.Generator) -> Crowd:
    """A crowd that has just set off in `side` by `side` random arenas."""
    heights = np.zeros((side + 2, side + 2), np.float32)
    heights.flags.writeable = False
    crowd = Crowd(
        Surface(heights, _PITCH, False),
        table,
        avoidance="q",  # With no safety layer, the table itself has to keep agents apart.
        arrival_distance=0.5,
        seed=int(random.integers(2**32)),
        threads=available(),
    )
    walks, outlines = [], []
    for arena in range(side * side):
        starts, goals, obstacles = _SCENES[arena % len(_SCENES)](random)
        centre = _PITCH * complex(1 + arena % side, 1 + arena // side)
        turn = np.exp(2j * np.pi * random.random())
        walks.append(centre + turn * np.column_stack([starts, goals]))
        outlines += [(centre + turn * ring, reach) for ring, reach in obstacles]
    ends = np.concatenate(walks)
    radii, speeds = (
        _RADIUS * random.uniform(0.8, 1.2, len(ends)),
        random.uniform(1.0, 1.8, len(ends)),
    )
    crowd.add(ends[:, 0].copy(), radii, speeds, PROFILES["adult"].gait, 0)
    walkers = np.flatnonzero(ends[:, 0] != ends[:, 1])
    crowd.set_routes(walkers, on_foot(ends.ravel()), 2 * walkers, 2 * walkers + 2)
    crowd.obstacles = build_obstacles(outlines)
    return crowd


def _group(random: np.random.Generator, most: int) -> Points:
    """A loose knot of bodies about the origin, none touching."""
    spots = (np.arange(-2, 3) + 1j * np.arange(-2, 3)[:, None]).ravel() * 1.3
    chosen = random.choice(spots, random.integers(1, most + 1), replace=False)
    return np.asarray(chosen + random.uniform(-0.2, 0.2, (len(chosen), 2)) @ (1, 1j))


def _obstacle(random: np.random.Generator) -> Scene:
    width, depth = random.uniform(0.5, 5), random.uniform(0.2, 2)
    box = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    cup = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j, -1 + 0.8j, 0.7 + 0.8j, 0.7 - 0.8j, -1 - 0.8j])
    ring, reach = [(box, 0.0), (cup, 0.0), (np.zeros(1, complex), width * 0.7)][random.integers(3)]
    ring = (depth * ring.real + 1j * width * ring.imag) * np.exp(1j * random.normal(0, 0.4))
    walkers = _group(random, 6)
    # Some obstacles appear from close by, as one that is dropped on a route does.
    back = random.uniform(0.5, 4) + max(-ring.real.min(), reach) + walkers.real.max()
    shift = 1j * width * random.uniform(-0.8, 0.8)
    return walkers - back, walkers + 2 * _HALF_WALK, [(ring + shift, reach)]


def _bystanders(random: np.random.Generator) -> Scene:
    standing, walkers = _group(random, 14) * 0.8, _group(random, 4)
    starts, goals = walkers - _HALF_WALK, walkers + _HALF_WALK
    return np.append(starts, standing), np.append(goals, standing), []


def _meeting(random: np.random.Generator) -> Scene:
    """Two groups that meet head on, or cross."""
    ours, theirs = _group(random, 10), _group(random, 10)
    turn = np.exp(1j * random.choice([np.pi, random.uniform(0.7, 2 * np.pi - 0.7)]))
    starts = np.append(ours - _HALF_WALK, turn * (theirs - _HALF_WALK))
    return starts, np.append(ours + _HALF_WALK, turn * (theirs + _HALF_WALK)), []


def _procession(random: np.random.Generator) -> Scene:
    """The quick behind the slow."""
    starts = np.arange(8) * -1.2 - 4 + 1j * random.normal(0, 0.2, 8)
    return starts, starts + 2 * _HALF_WALK + 1j * np.linspace(-4, 4, 8), []


_SCENES = (_obstacle, _meeting, _obstacle, _bystanders, _meeting, _procession)
