"""The crowd inside a `World`, for the server's ticks and for training the Q-table."""

from typing import BinaryIO

from navcore.arrays import Ints
from navcore.crowd import orders
from navcore.crowd.agents import new_agents
from navcore.crowd.crowd import LONGEST_TICK, Crowd, Rules
from navcore.crowd.footings import open_terrain
from navcore.crowd.frames import take_frame
from navcore.crowd.learning import REWARDS, LearningParameters
from navcore.crowd.policy import ACTIONS, TABLE_SHAPE, Action, Opening, best_action
from navcore.crowd.reasons import reasons_from
from navcore.crowd.remaining import metres_left
from navcore.crowd.routes import on_foot
from navcore.crowd.saving.writing import write_world
from navcore.crowd.sensing import Blocker
from navcore.map import Map
from navcore.world import World, checked_step


def crowd_of(world: World) -> Crowd:
    return world._crowd


def hide_obstacles_from_routes(world: World) -> None:
    """Have agents find obstacles only by meeting them. A saved world does not keep this."""
    world._crowd.routes_heed_obstacles = False


def causes_of(world: World, rows: Ints) -> Ints:
    """As (N, 2), each agent's `Cause` or 0, and its obstacle's id or -1."""
    return world._causes(rows)


def map_of(world: World) -> Map:
    return world._map


def phase_seconds(world: World) -> tuple[float, float]:
    """The seconds that a world's last step spent on planning, and on moving."""
    return world._phase_seconds


def save_edits(map: Map, file: BinaryIO) -> None:
    """Save an empty world. Unlike `World.save`, it leaves the map's searches as they are."""
    world = World(map)
    with map._graphs.lock:
        write_world(file, map._graphs, world._crowd, world._dispatcher, world._settings)
