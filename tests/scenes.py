"""The crowd's four standard scenes, about the origin, and what is measured in them."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

import navcore
from tests.terrain import formation

RADIUS, SPEED, DT = 0.4, 1.4, 0.1
OVERLAP = 0.76  # metres between centres
LONGEST = 400  # seconds


class Scene(NamedTuple):
    starts: np.ndarray
    goals: np.ndarray
    walls: tuple = ()  # centres and sizes
    removes: bool = False  # those who arrive


class Run(NamedTuple):
    tracks: np.ndarray  # (steps, agents, 2); NaN once one is removed
    arrivals: np.ndarray  # seconds; infinite if it never did

    @property
    def overlaps(self):
        """For an agent and a step."""
        frames = [frame[np.isfinite(frame[:, 0])] for frame in self.tracks]
        pairs = sum(len(cKDTree(frame).query_pairs(OVERLAP)) for frame in frames)
        return pairs / sum(map(len, frames))

    @property
    def jerks(self):
        """How often in a minute a walker's heading swings by 20° and at once swings back."""
        steps = np.diff(self.tracks @ (1, 1j), axis=0)
        swings = np.angle(steps[1:] * steps[:-1].conj())
        is_sharp = (np.abs(swings) > np.radians(20)) & (np.abs(steps[1:]) > 0.1 * SPEED * DT)
        count = (is_sharp[1:] & is_sharp[:-1] & (swings[1:] * swings[:-1] < 0)).sum()
        return 60 * count / self.arrivals.clip(0, len(self.tracks) * DT).sum()


def circle():
    angles = np.arange(250) * 2 * np.pi / 250
    ring = 50 * np.column_stack([np.cos(angles), np.sin(angles)])
    return Scene(ring, -ring)


def crossing():
    block = formation(10, 10, 2, (-30, 0))
    return Scene(*(np.vstack([one, one[:, ::-1]]) for one in (block, block + (60, 0))))


def door():
    walls = tuple(((0, y), (0.5, 100)) for y in (-51, 51))
    return Scene(formation(10, 20, 1.2, (-9.5, 0)), np.tile((10.0, 0), (200, 1)), walls, True)


def corridor():
    starts = formation(3, 17, 1.2, (0, -20))[-50:, ::-1]
    goals = np.column_stack([np.full(50, 32), starts[:, 1]])
    walls = tuple(((0, y), (200, 1)) for y in (-2.5, 2.5))
    return Scene(np.vstack([starts, -starts]), np.vstack([goals, -goals]), walls, True)


SCENES = {scene.__name__: scene for scene in (circle, crossing, door, corridor)}


def jittered(name, seed):
    scene = SCENES[name]()
    jitter = np.random.default_rng(seed).uniform(-0.05, 0.05, scene.starts.shape)
    return scene._replace(starts=scene.starts + jitter)


def play(scene, step):
    """`step()` returns all positions, and who has just arrived."""
    tracks, arrivals = [], np.full(len(scene.starts), np.inf)
    while np.isinf(arrivals).any() and len(tracks) * DT < LONGEST:
        positions, arrived = step()
        tracks.append(positions)
        arrivals[arrived] = np.minimum(arrivals[arrived], len(tracks) * DT)
    return Run(np.array(tracks), arrivals)


def play_navcore(terrain, scene, **options):
    """Only one who is within half a metre of its own goal counts as arrived."""
    middle = np.array(terrain.shape) // 2 * terrain.cell_size
    world = navcore.World(terrain, **options)
    ids = world.spawn(scene.starts + middle, None, RADIUS, SPEED, crowding=0)  # as in `game`
    world.set_goals(ids, scene.goals + middle)
    for centre, size in scene.walls:
        world.add_obstacle(navcore.Box(middle + centre, size))

    def step():
        frame, positions = world.step(DT), np.full(scene.starts.shape, np.nan)
        positions[frame.ids] = frame.positions[:, :2] - middle
        arrived = np.flatnonzero(np.linalg.norm(positions - scene.goals, axis=1) <= 0.5 + 1e-9)
        world.remove(arrived if scene.removes else [])
        return positions, arrived

    return play(scene, step)
