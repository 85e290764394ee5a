"""All of a scenario's agents, by number. Only those who may walk are in the `World`."""

import math
import zlib

import numpy as np

from navcore import AgentState, InputError, Map, World
from navcore.arrays import Bools, Floats, Ints
from navcore_tools.scenario.meter import Meter
from navcore_tools.scenario.outcome import AgentResult, Event, EventKind, Fate
from navcore_tools.scenario.places import PLANNER, ScenarioPlaces
from navcore_tools.scenario.settings import Carrier, Scenario

OUTSIDE = -1  # the id of an agent that is not in the world
_INSTANT = 1e-3  # s
_LONGEST_TICK = 5.0  # s. Pursuers get new routes only between ticks, and the meter cuts corners.
_AT_ONCE = 2**40  # a search budget with which planning takes no simulated time


class Cast:
    """The state of every agent of a scenario, and the orders that the roles give them."""

    def __init__(
        self, scenario: Scenario, terrain: Map, places: ScenarioPlaces, threads: int | None
    ):
        self.scenario, self.terrain, self.places = scenario, terrain, places.points
        self.world = World(
            terrain,
            scenario.seed,
            threads,
            scenario.avoidance,
            planner=PLANNER,
            search_budget=_AT_ONCE,
        )
        self.names = list(scenario.groups)
        counts = [group.count for group in scenario.groups.values()]
        self.groups = np.repeat(np.arange(len(counts)), counts)
        self._profiles = [scenario.profile_of(name) for name in self.names]
        drawn = np.vstack([self._draw(name) for name in self.names])
        self._firsts, self.speeds, self._due = drawn[:, :3], drawn[:, 3], drawn[:, 4]
        self.positions, count = self._firsts.copy(), len(drawn)
        self.ids, self.states = np.full(count, OUTSIDE), np.zeros(count, np.uint8)
        self.departed, self.ended = np.full((2, count), np.nan)
        self.meter, self.time = Meter(scenario, terrain, self.groups), 0.0
        self.events: list[Event] = []
        self._has_new_follower = False
        self._fates: dict[int, Fate] = {}
        for name in self.names:
            self.finish(self._cut_off(name), Fate.NO_ROUTE)

    @property
    def unfinished(self) -> Bools:
        return np.asarray(np.isnan(self.ended))

    @property
    def present(self) -> Bools:
        return np.asarray(~np.isnan(self.departed) & self.unfinished)

    def members(self, *names: str) -> Ints:
        return np.flatnonzero(np.isin(self.groups, [self.names.index(name) for name in names]))

    def depart(self, agents: Ints) -> Ints:
        """Mark as departed, and return, those agents whose time has come and who have room."""
        due = agents[self._due[agents] <= self.time]
        if len(due):
            due = due[self.has_room(due)]
            self.departed[due], self._due[due] = self.time, math.inf
            self.log(EventKind.DEPARTED, due)
        return due

    def has_room(self, agents: Ints) -> Bools:
        """Whether each agent can enter the world: not while an obstacle closes its ground."""
        profile, terrain = self._profiles[self.groups[agents[0]]], self.terrain
        here, radius = self.positions[agents], profile.size[0]
        return terrain.reachable(here, here, profile.name, radius=radius)

    def enter(self, agents: Ints) -> None:
        """Spawn those of the agents that are not yet in the world. All must be of one group."""
        if len(agents := agents[self.ids[agents] == OUTSIDE]):
            profile = self._profiles[self.groups[agents[0]]].name
            here, speeds = self.positions[agents], self.speeds[agents]
            layers = int(self.scenario.crowding)  # Nobody avoids one who is on no layer.
            self.ids[agents] = self.world.spawn(here, profile, speed=speeds, layers=layers)

    def send(self, agents: Ints, goal: Floats) -> None:
        if len(agents):
            self.enter(agents)
            self.world.set_goals(self.ids[agents], goal)
            self.states[agents] = AgentState.PLANNING

    def follow(self, agent: int, quarry: int, distance: float) -> None:
        self.world.follow(self.ids[agent], self.ids[quarry], distance)
        self._has_new_follower = True

    def are_at(self, agents: Ints, place: str) -> Bools:
        """Whether each agent has reached a place, to which it must have been sent."""
        apart = self.distances(self.positions[agents], self.places[place])
        is_inside = apart <= self.scenario.places[place].radius
        return np.asarray(is_inside | (self.states[agents] == AgentState.ARRIVED))

    def distances(self, here: Floats, there: Floats) -> Floats:
        """Metres in plan. With structures height counts too, which keeps storeys apart."""
        offsets = here - there
        flat = np.hypot(offsets[..., 0], offsets[..., 1])
        return np.hypot(flat, offsets[..., 2]) if self.scenario.terrain.structures else flat

    def rest(self, agents: Ints) -> None:
        """Take agents out of the world, so that they are in nobody's way."""
        if len(agents := agents[self.ids[agents] != OUTSIDE]):
            self.world.remove(self.ids[agents])
            self.ids[agents], self.states[agents] = OUTSIDE, AgentState.IDLE

    def finish(self, agents: Ints, fate: Fate, other: int | None = None) -> None:
        if len(agents):
            self.rest(agents)
            self.ended[agents], self._due[agents] = self.time, math.inf
            self._fates |= dict.fromkeys(agents.tolist(), fate)
            self.log(fate, agents, other)

    def log(
        self,
        kind: EventKind | Fate,
        agents: Ints,
        other: int | None = None,
        where: Floats | None = None,
    ) -> None:
        for agent in agents.tolist():
            x, y, z = (self.positions[agent] if where is None else where).tolist()
            self.events.append(Event(self.time, kind, agent, (x, y, z), other))

    def advance(self, until: float) -> None:
        if len(agents := np.flatnonzero(self.ids != OUTSIDE)):
            agents = agents[self.ids[agents].argsort()]  # as a frame's rows are
            ticks = math.ceil((until - self.time) / _LONGEST_TICK)
            for _ in range(ticks):
                self._tick(agents, (until - self.time) / ticks)
        self.time = until

    def results(self) -> list[AgentResult]:
        times = np.where(self.unfinished, self.time, self.ended) - self.departed
        numbers = np.column_stack([self.speeds, self.departed, times, self.meter.totals]).tolist()
        ends = zip(self._firsts.tolist(), self.positions.tolist(), strict=True)
        return [
            AgentResult._make(
                [self.names[self.groups[n]], self._fate(n), *numbers[n], *map(tuple, pair)]
            )
            for n, pair in enumerate(ends)
        ]

    def _tick(self, agents: Ints, seconds: float) -> None:
        if self._has_new_follower and seconds > _INSTANT:
            # A follower asks for its route only in a tick, and would stand until the next.
            self.world.step(_INSTANT)
            seconds, self._has_new_follower = seconds - _INSTANT, False
        frame = self.world.step(seconds)
        self.meter.add(agents, self.positions[agents], frame.positions)
        self.positions[agents], self.states[agents] = frame.positions, frame.states

    def _fate(self, agent: int) -> Fate:
        if agent in self._fates:
            return self._fates[agent]
        if np.isnan(self.departed[agent]):
            return Fate.WAITING
        return Fate.BLOCKED if self.states[agent] == AgentState.BLOCKED else Fate.UNDER_WAY

    def _draw(self, name: str) -> Floats:
        """Draw x, y, z, speed and departure for a group's agents, independently of other groups."""
        group, profile = self.scenario.groups[name], self.scenario.profile_of(name)
        random = np.random.default_rng([self.scenario.seed, zlib.crc32(name.encode())])
        seed, start = int(random.integers(2**62)), self.places[group.start]
        points, radius = np.tile(start, (group.count, 1)), profile.size[0]
        if not self.terrain.reachable(start, start, profile.name, radius=radius):
            raise InputError(f"groups.{name}.start: {profile.name} cannot stand at {group.start}")
        if group.spread:
            points = self.terrain.random_points(
                start, group.count, seed, profile.name, within=group.spread, radius=radius
            )
        pace, delay = random.random((group.count, 2)).T
        speeds = self.scenario.speed_of(name) * (1 + group.speed_spread * (2 * pace - 1))
        return np.column_stack([points, speeds, group.departs + group.departs_over * delay])

    def _cut_off(self, name: str) -> Ints:
        """A group's agents who have no route to their goal, or as carriers none back."""
        group, agents = self.scenario.groups[name], self.members(name)
        if group.goal is None or not len(agents):
            return agents[:0]
        profile, goal = self.scenario.profile_of(name), self.places[group.goal]
        legs = [(self.positions[agents], goal)]
        legs += [(goal, self.places[group.start])] * isinstance(group, Carrier)
        is_open = np.ones(len(agents), bool)
        for leg in legs:
            is_open &= self.terrain.reachable(*leg, profile.name, radius=profile.size[0])
        return agents[~is_open]
