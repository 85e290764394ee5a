"""The inputs that all agents share in a tick: the ground, the obstacles and the settings."""

from typing import NamedTuple

from navcore.crowd.ground_query import GroundQuery
from navcore.crowd.obstacles import Obstacles
from navcore.jit import by_reference, inline


@by_reference
class Scene(NamedTuple):
    """The ground and the obstacles, as agents of one profile find them."""

    ground_query: GroundQuery
    obstacles: Obstacles


class TickParameters(NamedTuple):
    """A tick's length, and the world's settings in the form that kernels take."""

    seconds: float
    seed: int  # for `random_share`; each tick has its own
    arrival_distance: float
    storey: float  # the difference in z at which agents no longer see each other
    exploration: float  # the chance that a decision is random
    uses_policy: bool  # the Q-table chooses manoeuvres
    sees_others: bool  # there is any avoidance at all
    uses_orca: bool
    replans: bool  # stuck agents ask for detours
    learns: bool


@inline
def random_share(seed: int, agent_id: int, draw: int) -> float:
    """A random number in [0, 1), hashed from its arguments so that no order of work can matter."""
    bits = (seed + (int(agent_id) & 0xFFFFFFF) * 0x9E3779B1 + draw * 0x7F4A7C15) & 0xFFFFFFFF
    for _ in range(2):
        bits = ((bits ^ (bits >> 16)) * 0x45D9F3B) & 0xFFFFFFFF
    return (bits ^ (bits >> 16)) / 2.0**32
