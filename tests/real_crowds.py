"""Trials that people have walked: Weidmann's corridor, and tests of RiMEA and the IMO."""

from itertools import pairwise

import numpy as np

import navcore
from navcore import Box

RADIUS, SPEED = 0.2, 1.34
_MIDDLE = np.array([100.0, 100.0])


def weidmann(density):
    return SPEED * (1 - np.exp(-1.913 * (1 / density - 1 / 5.4)))


class Floor:
    """Flat ground with walls, in axes of its own that are turned by `angle`."""

    def __init__(self, angle=0.0, profile="adult", dt=0.1, seed=0):
        self.map = navcore.Map.from_heights(np.zeros((201, 201)), 1.0, [profile])
        self.turn, self.dt, self.random = np.exp(1j * angle), dt, np.random.default_rng(seed)
        self.world = navcore.World(self.map, seed, threads=1)

    def at(self, points):
        points = np.asarray(points) * self.turn
        return np.stack([points.real, points.imag], axis=-1) + _MIDDLE

    def wall(self, *corners):
        for start, end in pairwise(corners):
            size, angle = (abs(end - start) + 0.1, 0.1), np.angle((end - start) * self.turn)
            self.map.block(Box(self.at((start + end) / 2), size, angle))

    def crowd(self, corner, size, count):
        """Points that fill a rectangle evenly, but not in rows."""
        rows = max(round((count * size.imag / size.real) ** 0.5), 1)
        columns = -(-count // rows)
        cell = complex(size.real / columns, size.imag / rows)
        row, column = np.divmod(self.random.permutation(rows * columns)[:count], columns)
        play = (cell - 2.1 * RADIUS * (1 + 1j)) / 2
        jitter = self.random.uniform(-1, 1, (count, 2)) * (play.real, play.imag) @ (1, 1j)
        return corner + (column + 0.5) * cell.real + 1j * (row + 0.5) * cell.imag + jitter

    def walk(self, starts, goals, seconds, is_out=None, speed=SPEED):
        """Everyone's track. Those who arrive, or of whom `is_out` holds, leave and become NaN."""
        ids = self.world.spawn(self.at(starts), None, RADIUS, speed)
        self.world.set_goals(ids, self.at(goals))
        tracks, frame = [], self.world.step(0)
        while navcore.AgentState.PLANNING in frame.states:
            frame = self.world.step(0)
        while len(frame.ids) and len(tracks) * self.dt < seconds:
            frame, points = self.world.step(self.dt), np.full(len(ids), np.nan + 0j)
            points[frame.ids] = own = (frame.positions[:, :2] - _MIDDLE) @ (1, 1j) / self.turn
            self.world.remove(frame.ids[is_out(own)] if is_out else frame.arrived)
            tracks.append(points)
        return np.array(tracks)

    def times_of(self, tracks):
        """When each left, in order."""
        assert np.isnan(tracks[-1]).all(), "everybody leaves"
        return np.sort(np.isfinite(tracks).sum(axis=0)) * self.dt


def corridor_speed(floor, density, width=4.0):
    """The density and the speed in the middle of a long, full corridor, from 5 to 15 s."""
    for side in -1j, 1j:
        floor.wall(side * (width / 2 + 0.05) - 90, side * (width / 2 + 0.05) + 90)
    starts = floor.crowd(-60 - 0.5j * width, 80 + 1j * width, round(80 * width * density))
    tracks = floor.walk(starts, starts + 65, 15)[round(5 / floor.dt) :].real
    are_inside = abs(tracks[1:] + 20) < 10
    speed = np.diff(tracks, axis=0)[are_inside].mean() / floor.dt
    return are_inside.sum(axis=1).mean() / (20 * width), speed


def rimea_1(floor):
    """The seconds for 40 m of a corridor that is 2 m wide."""
    for side in -1.05j, 1.05j:
        floor.wall(side - 5, side + 50)
    return floor.times_of(floor.walk([0j], [45], 60, lambda own: own.real >= 40, 1.33))[0]


def rimea_6(floor):
    """The tracks of 20 people round a corner, in a corridor from x = 0 to 12 and y = 0 to 12."""
    floor.wall(-0.05 - 0.05j, 12.05 - 0.05j, 12.05 + 20j)
    floor.wall(-0.05 - 0.05j, -0.05 + 2.05j, 9.95 + 2.05j, 9.95 + 20j)
    return floor.walk(floor.crowd(0j, 6 + 2j, 20), 11 + 18j, 60, lambda own: own.imag > 12)


def imo_4(floor):
    """How many a second leave a room of 8 by 5 m, by a door of 1 m."""
    floor.wall(0.05 + 0.55j, 0.05 + 2.55j, -8.05 + 2.55j, -8.05 - 2.55j, 0.05 - 2.55j, 0.05 - 0.55j)
    tracks = floor.walk(floor.crowd(-8 - 2.5j, 8 + 5j, 100), 8, 300, lambda own: own.real > 2)
    return 99 / np.ptp(floor.times_of(tracks))


def rimea_9(floor, sides):
    """The seconds in which 1,000 leave a hall of 30 by 20 m, with two doors in so many sides."""
    floor.wall(-15.05 - 10.05j, -15.05 + 10.05j)
    floor.wall(15.05 - 10.05j, 15.05 + 10.05j)
    for number, y in enumerate((10.05j, -10.05j)):
        spans = [(-15.05, -8.05), (-6.95, 6.95), (8.05, 15.05)] if number < sides else [(-15, 15)]
        for start, end in spans:
            floor.wall(start + y, end + y)
    doors = np.array([-7.5 + 14j, 7.5 + 14j, -7.5 - 14j, 7.5 - 14j])[: 2 * sides]
    starts = floor.crowd(-15 - 10j, 30 + 20j, 1000)
    goals = doors[abs(starts[:, None] - doors).argmin(axis=1)]
    return floor.times_of(floor.walk(starts, goals, 900, lambda own: abs(own.imag) > 11.5))[-1]
