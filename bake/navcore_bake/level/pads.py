"""Follows bodies that jump pads throw, as the game moves them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats

TICK = 1 / 30  # s
_LONGEST = 10.0  # s
_FASTEST, _STEERING = 2000, 30  # units a second: along any axis, and that a player adds in the air

# The axes that a body keeps moving along when it meets something, in the order tried.
_SLIDES = np.array([(1, 1, 1), (0, 1, 1), (1, 0, 1), (0, 0, 1), (1, 1, 0), (0, 1, 0), (1, 0, 0)])

Tracer = Callable[[Floats], Bools]  # whether feet can follow each of (ways, corners, 3) lines


class TriggerZones(NamedTuple):
    """The boxes within which a body's feet set off each trigger, in metres."""

    boxes: Floats  # (triggers, 2, 3)
    velocities: Floats  # (triggers, 3); NaN for a teleporter

    def holding(self, points: Floats) -> Bools:
        """(points, triggers): whether each point is in each trigger's box."""
        inside = (self.boxes[:, 0] <= points[:, None]) & (points[:, None] <= self.boxes[:, 1])
        return np.asarray(inside.all(axis=2))


class Throw(NamedTuple):
    start: int  # which of the starts
    way: Floats  # a point for each tick
    teleporter: int  # the trigger that it ends in, or -1 if it lands


def throw(
    starts: Floats, zones: TriggerZones, are_clear: Tracer, gravity: float, scale: float
) -> Iterator[Throw]:
    """Simulate a body from each start, once unsteered and once steered in each direction.

    Throws that neither land nor reach a teleporter in time are left out.
    """
    angles = np.arange(8) * np.pi / 4
    headings = np.vstack([(0, 0), np.column_stack([np.cos(angles), np.sin(angles)]).round(12)])
    drifts = np.tile(np.pad(headings, ((0, 0), (0, 1))) * _STEERING * scale, (len(starts), 1))
    track = [np.repeat(starts, len(headings), axis=0)]
    velocities, flying = np.zeros_like(drifts), np.arange(len(drifts))
    ticks, teleporters = np.zeros(len(drifts), int), np.full(len(drifts), -1)
    for tick in range(1, round(_LONGEST / TICK)):
        if not len(flying):
            break
        points = track[-1].copy()
        holding = zones.holding(points[flying])
        is_held, trigger = holding.any(axis=1), holding.argmax(axis=1)
        is_taken = is_held & np.isnan(zones.velocities[trigger, 0])
        teleporters[flying[is_taken]] = trigger[is_taken]
        pushed = np.where(
            (is_held & ~is_taken)[:, None], zones.velocities[trigger], velocities[flying]
        )
        pushed = np.clip(pushed, -_FASTEST * scale, _FASTEST * scale)
        moves = (pushed - (0, 0, gravity * TICK / 2) + drifts[flying]) * TICK
        axes = _slide(points[flying], moves, are_clear)
        points[flying] += moves * axes
        velocities[flying] = (pushed - (0, 0, gravity * TICK)) * axes
        track.append(points)
        has_ended = is_taken | (~is_held & (moves[:, 2] < 0) & (axes[:, 2] == 0))
        ticks[flying[has_ended]], flying = tick, flying[~has_ended]
    ways = np.stack(track, axis=1)
    for shot in np.flatnonzero(ticks).tolist():
        yield Throw(shot // len(headings), ways[shot, : ticks[shot]], int(teleporters[shot]))


def _slide(points: Floats, moves: Floats, are_clear: Tracer) -> Floats:
    axes, stuck = np.zeros_like(moves), np.arange(len(moves))
    for slide in _SLIDES:
        ways = np.stack([points[stuck], points[stuck] + moves[stuck] * slide], axis=1)
        is_clear = are_clear(ways)
        axes[stuck[is_clear]], stuck = slide, stuck[~is_clear]
    return axes
