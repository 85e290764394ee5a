"""Runs a world to its end and keeps every frame."""

from typing import NamedTuple

import numpy as np

import navcore
from navcore import AgentState


class Walk(NamedTuple):
    positions: np.ndarray  # (steps, agents, 3)
    velocities: np.ndarray
    states: np.ndarray
    arrived: list
    seconds: float


def start(terrain, starts, goals, obstacles=(), profile=None, radius=None, speed=None, **options):
    world = navcore.World(terrain, **options)
    world.set_goals(world.spawn(starts, profile, radius, speed), goals)
    for shape in obstacles:
        world.add_obstacle(shape)
    return world


def walk(world, seconds, dt=0.1):
    """Step until everyone rests, or for `seconds`."""
    frames = []
    while len(frames) * dt < seconds:
        frames.append(world.step(dt))
        busy = AgentState.PLANNING, AgentState.MOVING, AgentState.AVOIDING, AgentState.CROSSING
        if not np.isin(frames[-1].states, busy).any():
            break
    columns = ([getattr(frame, name) for frame in frames] for name in Walk._fields[:3])
    arrived = [int(agent) for frame in frames for agent in frame.arrived]
    return Walk(*map(np.array, columns), arrived, len(frames) * dt)
