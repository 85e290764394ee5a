"""Pathfinding and crowds on real terrain and in 3D levels.

`load` opens a baked map as a `Map`, which plans routes and answers queries. A `World` moves agents
over one. Points are local metres: x east, y north and z up.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from navcore.errors import InputError, LimitError, MapError, NavError

if TYPE_CHECKING:
    from navcore.crowd.agents import AgentState
    from navcore.crowd.frames import Frame
    from navcore.crowd.learning import Learning
    from navcore.crowd.reasons import Cause, Reason
    from navcore.map import Map, load
    from navcore.mesh import Mesh
    from navcore.pathfinding.route import Route, RouteStatus
    from navcore.shapes import Box, Circle, Polygon
    from navcore.world import World

__version__ = "0.1.0"
__all__ = [
    "AgentState",
    "Box",
    "Cause",
    "Circle",
    "Frame",
    "InputError",
    "Learning",
    "LimitError",
    "Map",
    "MapError",
    "Mesh",
    "NavError",
    "Polygon",
    "Reason",
    "Route",
    "RouteStatus",
    "World",
    "load",
]

# Imported on first use, so that `navcore --help` does not wait for numba.
_HOMES = {
    "AgentState": "crowd.agents",
    "Box": "shapes",
    "Cause": "crowd.reasons",
    "Circle": "shapes",
    "Frame": "crowd.frames",
    "Learning": "crowd.learning",
    "Map": "map",
    "Mesh": "mesh",
    "Polygon": "shapes",
    "Reason": "crowd.reasons",
    "Route": "pathfinding.route",
    "RouteStatus": "pathfinding.route",
    "World": "world",
    "load": "map",
}

if not TYPE_CHECKING:  # A type checker that saw this would accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'navcore' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"navcore.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
