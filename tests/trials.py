"""Random obstacles dropped on the routes of lone walkers. Training uses none of these shapes."""

from typing import NamedTuple

import numpy as np

import navcore

DT, WALK, PITCH = 0.1, 80.0, 400.0
KINDS = "circle", "box", "cup", "ell", "star", "heap", "moving", "moving cup"
_DROP = 5.0  # seconds after the start
_PATIENCE = 3.0  # times the free walk


class Outcomes(NamedTuple):
    kinds: np.ndarray
    delays: np.ndarray  # seconds more than the free walk; infinite for one that did not get past
    searches: int  # after the drop
    tracks: np.ndarray
    shapes: list  # for each trial


def _xy(points):
    return np.stack([np.real(points), np.imag(points)], axis=-1)


def _shapes(kind, random, centre, size):
    turn, wall = np.exp(2j * np.pi * random.random()), random.uniform(0.05, 0.3)
    if kind == "circle":
        return [navcore.Circle(_xy(centre), size)]
    if kind in ("box", "moving"):
        widths = 2 * size * np.array([1, random.uniform(0.02, 1)])
        return [navcore.Box(_xy(centre), widths, np.angle(turn))]
    if kind == "heap":
        spots = centre + size * random.uniform(-1, 1, (random.integers(3, 7), 2)) @ (1, 1j)
        kinds = random.choice(["circle", "box", "ell"], len(spots))
        return [_shapes(k, random, spot, size / 2)[0] for k, spot in zip(kinds, spots, strict=True)]
    if kind == "ell":
        ring = np.array([0, 2, 2 + 1j * wall, wall + 1j * wall, wall + 2j, 2j]) - 0.7 - 0.7j
    elif kind == "star":
        ring = np.exp(2j * np.pi * np.arange(12) / 12) * random.uniform(0.2, 1.2, 12)
    else:
        arc = np.exp(1j * np.linspace(-1, 1, 9) * random.uniform(1.5, 2.6))
        ring = np.append(arc, (1 - wall) * arc[::-1])
    return [navcore.Polygon(_xy(centre + size * turn * ring))]


def run_trials(terrain, count, seed, **options):
    """Each has a square of `PITCH` metres to itself. The terrain is flat."""
    random, side = np.random.default_rng(seed), int(np.ceil(count**0.5))
    centres = PITCH * (1 + np.arange(count) % side + 1j * (1 + np.arange(count) // side))
    headings, speeds = np.exp(2j * np.pi * random.random(count)), random.uniform(1, 2, count)
    world, kinds = navcore.World(terrain, seed, replan=False, **options), np.resize(KINDS, count)
    starts, radii = centres - headings * WALK / 2, random.uniform(0.2, 0.6, count)
    ids = world.spawn(_xy(starts), None, radii, speeds)
    world.set_goals(ids, _xy(centres + headings * WALK / 2))
    while navcore.AgentState.PLANNING in world.step(0).states:
        pass
    world.step(_DROP)
    searches, dropped = world.searches, []
    for kind, centre, heading, speed in zip(kinds, centres, headings, speeds, strict=True):
        is_moving = kind.startswith("moving")
        size = np.exp(random.uniform(np.log(0.5), np.log(6 if is_moving else 15)))
        # One that moves comes to the middle of the walk just as the walker would.
        velocity = is_moving * random.uniform(0.2, 2.5) * np.exp(2j * np.pi * random.random())
        centre += 1j * heading * size * random.uniform(-0.5, 0.5)
        dropped.append(_shapes(kind, random, centre - velocity * (WALK / 2 / speed - _DROP), size))
        obstacles = [world.add_obstacle(shape) for shape in dropped[-1]]
        if is_moving:
            world.move_obstacles(obstacles, velocity=_xy(velocity))
    times, tracks, free = np.full(count, np.inf), [], (WALK - 0.5) / speeds
    for step in range(1, int(_PATIENCE * free.max() / DT)):
        frame = world.step(DT)
        times[frame.arrived] = _DROP + step * DT
        tracks.append(frame.positions[:, :2])
        if np.isfinite(times).all():
            break
    delays = np.where(times <= _PATIENCE * free, times - free, np.inf)
    return Outcomes(kinds, delays, world.searches - searches, np.array(tracks), dropped)
