"""Puts a scenario's obstacles in the way, and takes them out of it, each at its time."""

import math
from collections.abc import Mapping

import numpy as np

from navcore import Box, Circle, Polygon
from navcore.arrays import Floats
from navcore.internal.crowds import hide_obstacles_from_routes
from navcore.internal.maps import Shape, outline
from navcore_tools.scenario.cast import Cast
from navcore_tools.scenario.settings import Obstacle


class ObstacleSchedule:
    def __init__(self, cast: Cast, outlines: Mapping[str, Floats]) -> None:
        self._cast, self._listed = cast, cast.scenario.obstacles
        self._shapes = {
            name: Polygon(outlines[name]) if one.outline else self._shape(one)
            for name, one in self._listed.items()
        }
        self._standing: dict[str, int | None] = {}  # with its id, unless it is known
        hide_obstacles_from_routes(cast.world)

    @property
    def outlines(self) -> dict[str, Floats]:
        return {name: _corners(shape) for name, shape in self._shapes.items()}

    def act(self) -> None:
        cast = self._cast
        for name, one in self._listed.items():
            stands = one.appears <= cast.time < (one.vanishes or math.inf)
            if stands and name not in self._standing:
                self._raise(name)
            elif not stands and name in self._standing:
                self._remove(name)

    def _raise(self, name: str) -> None:
        if self._listed[name].known:
            self._cast.terrain.block(self._shapes[name])
            self._standing[name] = None
        else:
            self._standing[name] = self._cast.world.add_obstacle(self._shapes[name])

    def _remove(self, name: str) -> None:
        if (obstacle := self._standing.pop(name)) is not None:
            self._cast.world.remove_obstacle(obstacle)
            return
        self._cast.terrain.unblock(self._shapes[name])
        for other in (other for other in self._standing if self._listed[other].known):
            self._raise(other)  # They may have had cells in common.

    def _shape(self, one: Obstacle) -> Shape:
        centre = self._cast.places[str(one.place)][:2]
        if one.size:
            return Box(centre, one.size, math.radians(one.angle))
        return Circle(centre, one.radius or 0.0)


def _corners(shape: Shape) -> Floats:
    if isinstance(shape, Circle):
        points = complex(*shape.centre) + shape.radius * np.exp(2j * np.pi * np.arange(32) / 32)
    else:
        points = outline(shape).placed[:, 0]
    return np.column_stack([points.real, points.imag])
