"""How a dense crowd slows those who walk as people do."""

import math

from navcore.crowd.agents import Agent
from navcore.crowd.neighbours import DISTANCE, NeighbourTable, X, Y
from navcore.crowd.rooms import open_length
from navcore.crowd.scene import Scene
from navcore.jit import helper, inline
from navcore.jit.lanes import load, total, where
from navcore.plane import left_of, scaled

# Weidmann's curve, in people a square metre: its shape, and the density at which all stand still.
_GAMMA, _JAM = 1.913, 5.4
_PERSON = 0.2  # m of radius. Smaller bodies count as less than a person.
_SHUFFLE = 0.18  # the least share of its speed, or a jam would never clear


@helper
def share_of_speed(agent: Agent, scene: Scene, near: NeighbourTable, sight: float) -> float:
    """The share of its free speed that an agent keeps, among those who are within `sight`."""
    density = _density(agent, scene, near, sight) * min(agent.radius / _PERSON, 1.0) ** 2
    share = 1 - math.exp(-_GAMMA * (1 / density - 1 / _JAM))
    return 1 - agent.crowding * (1 - max(share, _SHUFFLE))


@inline
def _density(agent: Agent, scene: Scene, near: NeighbourTable, sight: float) -> float:
    """Bodies a square metre, by Epanechnikov's kernel, on the ground between the walls at hand."""
    here, across = agent.position, left_of(agent.course)
    left = right = sight
    if scene.ground_query.has_walls() or len(scene.obstacles.nodes):
        left = max(open_length(agent, scene, here, here + scaled(across, sight)), agent.radius)
        right = max(open_length(agent, scene, here, here - scaled(across, sight)), agent.radius)
    aside = load(near.table, X) * across.real + load(near.table, Y) * across.imag
    spacing = load(near.table, DISTANCE) * (1 / sight)
    counts = (spacing < 1.0) & (aside < left) & (aside > -right)
    bodies = 1 + total(where(counts, 1.0 - spacing * spacing, 0.0))
    return bodies / (sight * sight * (_weight_within(left / sight) + _weight_within(right / sight)))


@inline
def _weight_within(width: float) -> float:
    """The integral of 1 - r² over the unit disc, from a diameter to a chord this far from it."""
    width = min(width, 1.0)
    return (width * (5 - 2 * width**2) * math.sqrt(1 - width**2) + 3 * math.asin(width)) / 6
