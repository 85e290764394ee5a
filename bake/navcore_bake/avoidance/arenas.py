"""Small scenes on flat ground, many to a crowd, in which agents learn to get past things."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Points
from navcore.internal.crowds import Crowd, LearningParameters, Rules, on_foot, open_terrain, orders
from navcore.internal.maps import Outline, Places, Profile, Surface

_PITCH = 120.0  # metres between arenas, which keeps them out of each other's sight
_HALF_WALK = 6.5
_RADIUS, _SPEED = 0.3, 1.4
_BOX = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
_CUP = np.append(_BOX, [-1 + 0.8j, 0.7 + 0.8j, 0.7 - 0.8j, -1 - 0.8j])


class Arena(NamedTuple):
    """One training scene, in metres about its own centre."""

    starts: Points
    goals: Points  # A bystander's goal is its start.
    obstacle: Outline | None = None
    velocity: complex = 0.0j  # the obstacle's
    passage: tuple[complex, complex] | None = None  # its ends, which all routes pass


def make_arenas(
    side: int, table: Floats, learning: LearningParameters, random: np.random.Generator
) -> Crowd:
    """A crowd that has just set off in `side` by `side` random arenas."""
    heights = np.zeros((side + 2, side + 2), np.float32)
    heights.flags.writeable = False
    # Without ORCA, the table itself has to keep agents apart.
    rules = Rules("q", seed=int(random.integers(2**32)), learning=learning)
    ground = Surface(heights, _PITCH, False)
    crowd, walks = Crowd(open_terrain(ground, Profile(name="walker")), table, rules), []
    velocities = []
    for number in range(side * side):
        arena = _ARENAS[number % len(_ARENAS)](random)
        obstacle, velocity = arena.obstacle, arena.velocity
        centre, turn = _PITCH * complex(1 + number % side, 1 + number // side), _any_way(random)
        walks.append(centre + turn * _corners(arena))
        if obstacle is not None:
            origin = centre + turn * obstacle.origin
            crowd.obstacle_bvh.add(obstacle._replace(origin=origin, turn=turn * obstacle.turn), 1)
            velocities.append(turn * velocity)
    movers = np.flatnonzero(velocities)
    crowd.obstacle_bvh.move(movers, None, np.array(velocities)[movers], None)
    corners = np.concatenate(walks)
    radii, speeds = np.array([[_RADIUS], [_SPEED]]) * random.uniform(0.75, 1.25, (2, len(corners)))
    spots = Places(corners[:, 0].copy(), np.zeros(len(corners), np.int64))
    are_walkers = corners[:, 0] != corners[:, -1]
    # Bystanders hold their ground, or the table would learn to push through them.
    parameters = {"radius": radii, "speed": speeds, "priority": 1.0 * ~are_walkers}
    crowd.add(crowd.new_agents_at(spots, parameters, 0))
    walkers = np.flatnonzero(are_walkers)
    crowd.agents["destination"] = corners[:, -1]
    orders.set_routes(crowd, walkers, on_foot(corners.ravel()), 4 * walkers, 4 * walkers + 4)
    return crowd


def _corners(arena: Arena) -> Points:
    """Four for each route. Where it is straight, the middle two lie right by its start."""
    starts, goals = arena.starts[:, None], arena.goals[:, None]
    if arena.passage is None:
        return np.asarray(starts + (goals - starts) * (0, 1e-3, 2e-3, 1))
    middles = np.where(starts.real < goals.real, arena.passage, arena.passage[::-1])
    return np.hstack([starts, middles, goals])


def _any_way(random: np.random.Generator) -> complex:
    return complex(np.exp(2j * np.pi * random.random()))


def _group(random: np.random.Generator, most: int) -> Points:
    """A loose knot of bodies about the origin, none touching."""
    spots = (np.arange(-2, 3) + 1j * np.arange(-2, 3)[:, None]).ravel() * 1.3
    chosen = random.choice(spots, random.integers(1, most + 1), replace=False)
    return np.asarray(chosen + random.uniform(-0.2, 0.2, (len(chosen), 2)) @ (1, 1j))


def _shape(random: np.random.Generator, width: float) -> Outline:
    """A random box, cup or circle, which reaches about `width` metres to each side of the way."""
    ring, reach = [(_BOX, 0.0), (_CUP, 0.0), (np.zeros(1, complex), width * 0.7)][
        random.integers(3)
    ]
    ring = random.uniform(0.2, 2) * ring.real + 1j * width * ring.imag
    edges = np.column_stack([ring, np.roll(ring, -1)]) * np.exp(1j * random.normal(0, 0.4))
    return Outline(edges, 0.0j, reach=reach)


def _obstacle(random: np.random.Generator) -> Arena:
    """Walkers, and an obstacle that stands in their way."""
    width, walkers = random.uniform(0.5, 5), _group(random, 6)
    shape = _shape(random, width)._replace(origin=1j * width * random.uniform(-0.8, 0.8))
    # Some obstacles appear from close by, as one that is dropped on a route does.
    back = random.uniform(0.5, 4) + max(-shape.edges.real.min(), shape.reach) + walkers.real.max()
    return Arena(walkers - back, walkers + 2 * _HALF_WALK, shape)


def _traffic(random: np.random.Generator) -> Arena:
    """An obstacle that is bound for the middle of the walk, and gets there with the walkers."""
    walkers, velocity = _group(random, 4), random.uniform(0.3, 3) * _any_way(random)
    origin = -velocity * random.uniform(0.7, 1.3) * 1.3 * _HALF_WALK / _SPEED
    shape = _shape(random, random.uniform(0.3, 3))._replace(origin=origin, turn=_any_way(random))
    return Arena(walkers - 1.3 * _HALF_WALK, walkers + 2 * _HALF_WALK, shape, velocity)


def _bystanders(random: np.random.Generator) -> Arena:
    """Walkers who must get past a knot of agents that rest."""
    standing, walkers = _group(random, 14) * 0.8, _group(random, 4)
    starts, goals = walkers - _HALF_WALK, walkers + _HALF_WALK
    return Arena(np.append(starts, standing), np.append(goals, standing))


def _meeting(random: np.random.Generator) -> Arena:
    """Two groups that meet head on, or cross."""
    ours, theirs = _group(random, 10), _group(random, 10)
    turn = np.exp(1j * random.choice([np.pi, random.uniform(0.7, 2 * np.pi - 0.7)]))
    starts = np.append(ours - _HALF_WALK, turn * (theirs - _HALF_WALK))
    return Arena(starts, np.append(ours + _HALF_WALK, turn * (theirs + _HALF_WALK)))


def _procession(random: np.random.Generator) -> Arena:
    """Walkers in file, whose random speeds put some quick ones behind slow ones."""
    starts = np.arange(8) * -1.2 - 4 + 1j * random.normal(0, 0.2, 8)
    return Arena(starts, starts + 2 * _HALF_WALK + 1j * np.linspace(-4, 4, 8))


def _passage(random: np.random.Generator) -> Arena:
    """A door or a corridor for one to three, with walkers from one side or from both."""
    length, width = random.choice([0.2, random.uniform(0.2, 3)]), random.uniform(0.45, 1.2)
    ring = length * _BOX.real + 1j * (4 * _BOX.imag + 4 + width)
    edges = np.column_stack([ring, np.roll(ring, -1)])
    starts = _group(random, 8) - length - 4
    if random.random() < 0.6:
        starts = np.append(starts, _group(random, 8) + length + 4)
    walls, mouth = Outline(np.vstack([edges, -edges]), 0.0j), complex(length + 0.5)
    return Arena(starts, -1.5 * starts.conj(), walls, passage=(-mouth, mouth))


_ARENAS = (
    *(_obstacle, _meeting, _traffic, _obstacle, _bystanders, _meeting, _traffic, _procession),
    _passage,
)
