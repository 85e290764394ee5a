"""Other routes for walkers who are held up: by a queue, or by those who hold their ground.

Each is planned on a graph that has the cause as one more barrier. That costs about as much as a
block, so it is paid for from an allowance of work.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Ints
from navcore.crowd.agents import ALL_LAYERS, NONE, Agent, AgentState, CutOff, are_resting
from navcore.crowd.crowd import Crowd
from navcore.crowd.planning.cut_routes import Ways
from navcore.crowd.planning.delivery import give_routes, ways_of
from navcore.crowd.planning.job import Job
from navcore.crowd.planning.passages import Passage, Queue, headway_of, narrowest_passage, queue_for
from navcore.crowd.planning.standing import Footprint, StandingObstacles
from navcore.crowd.planning.waves import Wave, wave_among_obstacles
from navcore.crowd.planning.work import Allowance
from navcore.crowd.states import retry
from navcore.jit import kernel
from navcore.mobility import seconds_per_cost
from navcore.pathfinding.batch import Batch
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.inference.batches import InferenceCache
from navcore.pathfinding.planners import Planner, PlannerChoice, method_for
from navcore.records import Records
from navcore.shapes import Outline
from navcore.terrain.jumps import NO_LINK

_PERIOD = 0.5  # seconds between reviews
_PAUSE, _LONG_PAUSE = 3.0, 30.0  # seconds before an agent's route is reviewed again
_LEAST_GAIN = 1.0  # seconds
_STALLED = 0.2  # an `Agent.stall`
_BESIDE = 4.0  # times two bodies' radii, within which one who rests may be what stops a walker
_BERTH = (
    0.06  # m. A route may pass a gap that is 5 cm too narrow, but no body gives as a wall does.
)
_MOST_QUEUES, _MOST_DOORS, _MOST_WALKERS, _MOST_HOLDERS = 4, 3, 32, 64  # in one review
_WORK_PER_QUEUE = 5_000

# The profile and radius for which an agent plans, and its graph with no obstacles.
GraphOf = Callable[[int], tuple[tuple[str, float], ProfileGraph]]


class Offer(NamedTuple):
    """A route that has been found for an agent."""

    row: int
    job: Job
    query: Ints  # one, as is `way`
    way: Ways
    seconds: float  # at the agent's own speed


class Diversions:
    """Reviews the routes of those who are held up, twice a second."""

    def __init__(self, crowd: Crowd, standing: StandingObstacles, graph_of: GraphOf) -> None:
        self.searches = 0
        self._crowd, self._standing, self._graph_of = crowd, standing, graph_of
        self._budget = 0
        self.settle()

    def settle(self) -> None:
        """Forget what a saved world does not hold."""
        self._allowance, self._age = Allowance(), 0.0

    def review(self, seconds: float, budget: int) -> None:
        crowd, self._age, self._budget = self._crowd, self._age + seconds, budget
        self._allowance.earn(budget)
        if self._age < _PERIOD or not (crowd.rules.replans and crowd.rules.avoidance != "none"):
            return
        rows = np.empty(len(crowd.ids), np.int64)
        rows, self._age = rows[: _list_held(crowd.agents, self._age, rows)], 0.0
        if len(rows) and self._allowance:
            self._pass_holders(rows)
        has_passages = crowd.obstacle_bvh.count or crowd.has_walls
        rows = rows[_may_change_door(crowd.agents, rows)] if has_passages else rows[:0]
        for _ in range(_MOST_QUEUES):
            rows = rows[crowd.agents["pause"][rows] <= 0]
            if len(rows) and self._allowance:
                self._share_out(int(rows[crowd.agents["waited"][rows].argmax()]))

    def _pass_holders(self, rows: Ints) -> None:
        """Send walkers round those of higher priority who rest, or find that they are cut off."""
        agents, states = self._crowd.agents, self._crowd.agents["state"]
        are_cut_off = agents["cut_off"] == CutOff.BY_AGENTS
        is_stalled = (agents["stall"][rows] > _STALLED) | (agents["waited"][rows] > _LEAST_GAIN)
        is_stalled |= states[rows] == AgentState.BLOCKED
        rows = rows[are_cut_off[rows] | (is_stalled & (agents["cut_off"][rows] == CutOff.NO))]
        agents["cut_off"][rows] = CutOff.NO
        holders = np.flatnonzero(agents["priority"] > agents["priority"][rows].min(initial=np.inf))
        holders = holders[are_resting(states[holders])]
        if not len(holders):
            return
        own, theirs = agents[rows[:_MOST_WALKERS], None], agents[holders]
        spacings = np.abs(own["position"] - theirs["position"]) / (own["radius"] + theirs["radius"])
        spacings[(theirs["priority"] <= own["priority"]) | (theirs["id"] == own["target"])] = np.inf
        # Once a way is known to be shut, a queue of any length may stand before it.
        are_asked = spacings.min(axis=1) < (np.inf if are_cut_off.any() else _BESIDE)
        if not are_asked.any():
            return
        first, beside = are_asked.argmax(), rows[:_MOST_WALKERS][spacings.min(axis=1) < _BESIDE]
        nearest = np.argsort(spacings[first], kind="stable")[:_MOST_HOLDERS]
        footprints = [
            _footprint_of(one) for one in theirs[nearest[spacings[first, nearest] < np.inf]]
        ]
        rows = rows[:_MOST_WALKERS][are_asked & (own["priority"] == own["priority"][first]).ravel()]
        agents["pause"][rows] = _PAUSE * (1 + agents["failures"][rows])
        for wave in self._waves(rows, footprints):
            if wave.is_cut_off:
                agents["cut_off"][wave.rows] = CutOff.BY_AGENTS
                continue
            held = wave.take(np.isin(wave.rows, beside))
            for offer in self._offers(held) if len(held.rows) else ():
                self._accept(offer)
                agent: Agent = agents[offer.row]
                agent.detour_rest = _corners_beyond(offer.way, footprints)
                if not retry(agent):  # It must have time to give up, if the route is no good.
                    agent.pause = _LONG_PAUSE

    def _share_out(self, row: int) -> None:
        """Send the rear of the queue that an agent is in to other passages, if that is quicker."""
        crowd, agents = self._crowd, self._crowd.agents
        agent: Agent = agents[row]
        corners = crowd.routes.corners[agent.leg + 1 : agent.last_corner + 1]
        passage = narrowest_passage(crowd, row, corners, agent.last_corner < agent.route_end)
        agent.pause = _PAUSE
        self._allowance.spend(_WORK_PER_QUEUE)
        if passage is None:
            return
        queue = queue_for(crowd, passage)
        are_free = _may_change_door(agents, queue.rows) & (agents["bound"][queue.rows] <= 0)
        rear = np.flatnonzero(are_free & (queue.waits > 2 * _LEAST_GAIN))[::-1][:_MOST_WALKERS]
        pause = max(_PAUSE, queue.waits.max(initial=0) / 4)
        if len(rear) and self._divert(queue, rear, passage) > 1:
            pause = _PERIOD
        agents["pause"][queue.rows] = np.maximum(agents["pause"][queue.rows], pause)

    def _divert(self, queue: Queue, rear: Ints, passage: Passage) -> int:
        """Give other routes to those at the `rear` who would gain. Returns how many did."""
        crowd, agents = self._crowd, self._crowd.agents
        times = {queue.rows[place]: (queue.arrivals[place], queue.waits[place]) for place in rear}
        height = agents["height"][queue.rows[rear[0]]]
        closed, usual = list[Footprint](), dict[int, float]()
        for _ in range(_MOST_DOORS):
            closed.append(Footprint(passage.outline(height), ALL_LAYERS, not passage.on_floor))
            offers = self._all_offers(np.array(list(times)), closed)
            if not offers:
                break
            usual = usual or {
                one.row: one.seconds for one in self._all_offers(_rows_of(offers), [])
            }
            other = _narrowest_on(crowd, offers[0])
            busy = queue_for(crowd, other).length if other else 0.0
            is_full = False
            for offer in offers:
                (arrival, wait), extra = (
                    times[offer.row],
                    offer.seconds - usual.get(offer.row, -np.inf),
                )
                if extra + _LEAST_GAIN < wait:
                    is_full |= busy - arrival + _LEAST_GAIN >= wait
                    if busy - arrival + _LEAST_GAIN < wait:
                        self._accept(offer)
                        agents["bound"][offer.row] = arrival + extra + _PAUSE
                        busy += headway_of(agents[offer.row], other) if other else 0.0
                        del times[offer.row]
            if not (is_full and other):
                break
            passage = other
        return len(rear) - len(times)

    def _waves(self, rows: Ints, footprints: list[Footprint]) -> Iterator[Wave]:
        """Agents by the graph on which they plan, which has these further barriers."""
        crowd, overlay = self._crowd, self._standing.overlay_with(footprints)
        if footprints:
            self._allowance.spend_on_graph(len(overlay.footprints))
        while len(rows):
            body, plain = self._graph_of(rows[0])
            graph, are_alike = overlay.graph_for(crowd.agents, rows, body)
            are_alike &= crowd.agents["graph"][rows] == crowd.agents["graph"][rows[0]]
            wave = wave_among_obstacles(crowd, rows[are_alike], graph or plain, plain)
            rows = rows[~np.isin(rows, wave.rows)]
            yield wave

    def _all_offers(self, rows: Ints, footprints: list[Footprint]) -> list[Offer]:
        waves = (wave for wave in self._waves(rows, footprints) if not wave.is_cut_off)
        offers = {offer.row: offer for wave in waves for offer in self._offers(wave)}
        return [offers[row] for row in rows if row in offers]

    def _offers(self, wave: Wave) -> Iterator[Offer]:
        """The routes that a step's work finds, but for any that an obstacle cuts."""
        graph, agents, ends = wave.graph, self._crowd.agents, (wave.starts, wave.goals)
        method = method_for(graph, PlannerChoice("exact"))
        source = Planner(graph, method, wave.starts.nodes, wave.goals.nodes, InferenceCache())
        batch = Batch(graph, source, *ends, lambda _, ended: ended, smooth=True, lanes=1)
        none, revision = wave.rows[:0], self._standing.revision
        job = Job(
            batch, graph, None, None, none, none, np.zeros(0), [], revision, wave.are_covered, False
        )
        ended, spent = batch.advance(self._budget, 1)
        batch.abandon()
        self._allowance.spend(spent)
        for finished in ended:
            rows, ways = (
                wave.rows[finished.queries],
                ways_of(job, finished, np.arange(len(finished.queries))),
            )
            self.searches += len(rows)
            seconds = batch.queries.costs[finished.queries] * seconds_per_cost(graph.cost_params)
            seconds *= graph.profile.speed / agents["speed"][rows]
            are_sound = (ways.stops > ways.firsts) & ~self._standing.are_cut(rows, ways, True)
            for one in np.flatnonzero(are_sound)[:, None]:
                yield Offer(
                    rows[one[0]], job, finished.queries[one], ways.take(one), seconds[one[0]]
                )

    def _accept(self, offer: Offer) -> None:
        give_routes(self._crowd, offer.job, np.array([offer.row]), offer.query, offer.way)
        self._crowd.agents["queued"][offer.row] = self._crowd.agents["side"][offer.row] = 0


def _rows_of(offers: list[Offer]) -> Ints:
    return np.array([offer.row for offer in offers])


def _footprint_of(agent: Agent) -> Footprint:
    heights = agent.ground_z, agent.ground_z + agent.height
    outline = Outline(
        np.zeros((1, 2), np.complex128), agent.position, 1, agent.radius + _BERTH, *heights
    )
    return Footprint(outline, int(agent.layers), not agent.on_floor)


def _may_change_door(agents: Records, rows: Ints) -> Bools:
    """A group keeps to one route, and a follower to its target's heels."""
    is_alone = (agents["group"][rows] == NONE) & (agents["target"][rows] == NONE)
    has_way = agents["cut_off"][rows] == CutOff.NO
    return np.asarray(is_alone & has_way & (agents["mask"][rows] != 0))


def _narrowest_on(crowd: Crowd, offer: Offer) -> Passage | None:
    legs, span = offer.way.legs, slice(offer.way.firsts[0] + 1, offer.way.stops[0])
    on_foot = int(np.append(legs.links[span] != NO_LINK, True).argmax())
    corners = legs.corners[span]
    return narrowest_passage(crowd, offer.row, corners[:on_foot], on_foot < len(corners))


def _corners_beyond(way: Ways, footprints: list[Footprint]) -> int:
    """How many of a route's corners come after the leg that leaves the last of some bodies."""
    corners = way.legs.corners[way.firsts[0] : way.stops[0], None]
    centres, radii = np.array([(one.outline.origin, one.outline.reach) for one in footprints]).T
    are_near = (np.abs(corners - centres) < 2 * _BESIDE * radii.real).any(axis=1)
    return max(int(are_near[::-1].argmax()) - 1, 0) if are_near.any() else NONE


@kernel
def _list_held(agents: Records, seconds: float, rows: Ints) -> int:
    """Let time pass, and list those on routes who are held up and due. Returns how many."""
    count = 0
    for row in range(len(agents)):
        agent: Agent = agents[row]
        agent.pause, agent.bound = max(agent.pause - seconds, 0.0), max(agent.bound - seconds, 0.0)
        is_slowed = (
            agent.held
            or agent.stall > _STALLED
            or (agent.crowding and agent.pace < agent.speed / 2)
        )
        is_held = is_slowed or agent.state == AgentState.BLOCKED
        if is_held and agent.leg >= 0 and not (agent.pause or agent.outdated):
            rows[count], count = row, count + 1
    return count
