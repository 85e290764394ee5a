"""The points that agents pass on the way to their goals, and when one counts as passed."""

import numpy as np

from navcore.arrays import Bools, Floats, Ints, Points
from navcore.crowd.agents import ARRIVAL, Agent, AgentState, is_walking
from navcore.crowd.rooms import is_in_sight
from navcore.crowd.scene import Scene
from navcore.jit import kernel
from navcore.plane import norm
from navcore.records import Records

_LEAD = 1.05  # ticks before it would arrive at a waypoint, at which an agent turns for the next
_IN_A_CROWD = 8.0  # radii further off at which one who is held up may turn
_PATIENCE = (
    16  # ticks between the searches of one who is as near to all its waypoints as it can get
)
_LEAST_ROOM = 1024


class Waypoints:
    """All orders' waypoints, end to end. Those who were given the same order share theirs."""

    def __init__(self) -> None:
        self.restore(np.zeros(0, complex), np.zeros(0))

    def restore(self, points: Points, floor_zs: Floats) -> None:
        self.points, self.zs, self._room = points, floor_zs, 2 * len(points) + _LEAST_ROOM

    @property
    def is_full(self) -> bool:
        return len(self.points) > self._room

    def add(self, points: Points, floor_zs: Floats) -> tuple[int, int]:
        """Returns where they begin and end."""
        first = len(self.points)
        self.points, self.zs = np.append(self.points, points), np.append(self.zs, floor_zs)
        return first, len(self.points)

    def pack(self, agents: Records) -> None:
        """Drop those that nobody needs any more."""
        edges = np.zeros(len(self.points) + 1, np.int64)
        np.add.at(edges, agents["via_first"], 1)
        np.add.at(edges, agents["via_stop"], -1)
        are_kept = edges.cumsum()[:-1] > 0
        numbers = np.append(0, are_kept.cumsum())
        for field in "via_first", "via_next", "via_stop":
            agents[field] = numbers[agents[field]]
        self.restore(self.points[are_kept], self.zs[are_kept])

    def metres_beyond(self, agents: Records, rows: Ints) -> Floats:
        """In straight lines, from each agent's next waypoint by the others to its goal."""
        nexts, stops = agents["via_next"][rows], agents["via_stop"][rows]
        metres, own = np.zeros(len(rows)), nexts < stops
        along = np.abs(np.diff(self.points, prepend=self.points[:1])).cumsum()
        lasts = stops[own] - 1
        to_goals = np.abs(agents["last_goal"][rows[own]] - self.points[lasts])
        metres[own] = along[lasts] - along[nexts[own]] + to_goals
        return metres


def are_touring(agents: Records) -> Bools:
    """Whether each is to go on from where it is bound now."""
    return np.asarray((agents["via_next"] < agents["via_stop"]) | agents["loops"])


@kernel
def find_passing(
    agents: Records, rows: Ints, scene: Scene, tick: int, seconds: float, passes: Bools
) -> None:
    """Whether each of these touring agents is as near to its destination as it need come."""
    for k in range(len(rows)):
        agent: Agent = agents[rows[k]]
        passes[k] = agent.state == AgentState.ARRIVED
        if passes[k]:  # It has settled, as beside another who stands there.
            agent.events -= agent.events & ARRIVAL
            passes[k] = not agent.shortfall or tick % _PATIENCE == 0
        elif is_walking(agent.state) and agent.planned and agent.last_corner >= agent.route_end:
            reach = agent.reach + _LEAD * agent.pace * seconds
            reach += max(_IN_A_CROWD * agent.radius * min(agent.held, 1.0), norm(agent.slot))
            passes[k] = norm(agent.destination - agent.position) <= reach and is_in_sight(
                agent, scene, agent.destination, agent.destination_z
            )
