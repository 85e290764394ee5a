"""The crowd as a whole, and its tick. It trusts its caller: `World` checks and plans for it."""

import math

import numpy as np

from navcore.arrays import Bools, Floats, Ints, Points
from navcore.crowd.agents import NO_ROUTE, Agents, AgentState, Plans, new_agents, new_plans
from navcore.crowd.crossing import carry, embark
from navcore.crowd.following import follow_routes
from navcore.crowd.manners import mind_manners
from navcore.crowd.movement import move
from navcore.crowd.neighbours import MOST_NEIGHBOURS, Snapshot, find_neighbours, take_snapshot
from navcore.crowd.obstacles import build_obstacles
from navcore.crowd.policy import ACTIONS
from navcore.crowd.routes import Legs, Routes, RouteStore
from navcore.crowd.safety import keep_apart, new_planes
from navcore.crowd.states import update_states
from navcore.crowd.steering import Tick, steer
from navcore.mobility import Gait
from navcore.terrain.surface import Surface, heights_at
from navcore.threads import spread

AVOIDANCES = ("hybrid", "q", "orca", "none")

# A longer step is cut into ticks no longer than this, so that agents have time to react.
LONGEST_TICK = 0.125
# With fewer agents than this in a task, handing it to a thread costs more than it saves.
_AGENTS_PER_TASK = 512
_SLIGHT_SHIFT = 20  # radii
# A route will do until its goal has moved by this share of the distance that is left.
_DRIFT = 0.05


class Crowd:
    def __init__(
        self,
        surface: Surface,
        table: Floats,
        *,
        avoidance: str,
        arrival_distance: float,
        seed: int,
        threads: int,
    ) -> None:
        self.agents = new_agents(0)
        self.obstacles = build_obstacles([])
        self.table = table.reshape(-1, ACTIONS).copy()
        self.exploration = 0.0
        self.surface, self._avoidance, self.threads = surface, avoidance, threads
        self._arrival_distance = arrival_distance
        self._random = np.random.default_rng(seed)
        self._store = RouteStore()
        self._next_id, self._clock = 0, 0.0

    @property
    def routes(self) -> Routes:
        return self._store.routes

    def add(
        self, positions: Points, radii: Floats, speeds: Floats, gait: Gait, layers: Ints | int
    ) -> Ints:
        new = new_agents(len(positions))
        new.ids[:] = np.arange(len(positions)) + self._next_id
        new.positions[:] = new.goals[:] = new.destinations[:] = positions
        new.heights[:] = heights_at(self.surface, positions)
        new.radii[:], new.speeds[:], new.layers[:] = radii, speeds, layers
        new.speed_models[:], new.max_slopes[:] = gait.model, gait.max_slope
        self.agents = Agents._make(np.append(self.agents[k], new[k]) for k in range(len(new)))
        self._next_id += len(positions)
        return new.ids

    def keep(self, kept: Bools) -> None:
        self.agents = Agents._make(column[kept] for column in self.agents)

    def set_goals(self, rows: Ints, goals: Points) -> Ints:
        """Make agents wait for routes, unless their goals have hardly moved. Returns who waits."""
        agents = self.agents
        before, states = agents.destinations[rows], agents.states[rows]
        agents.destinations[rows] = goals
        shift = np.abs(agents.destinations[rows] - before)
        # After a slight shift, as in a chase, choosing a side afresh could turn an agent back.
        agents.sides[rows[shift > _SLIGHT_SHIFT * agents.radii[rows]]] = 0
        busy = (states == AgentState.PLANNING) | (agents.route_ends[rows] != NO_ROUTE)
        carries_on = busy & (shift <= 2 * _DRIFT * np.abs(goals - agents.positions[rows]))
        changed: Ints = rows[~carries_on]
        self.halt(changed, AgentState.PLANNING)
        return changed

    def halt(self, rows: Ints, state: AgentState) -> None:
        """Drop these agents' routes and stop them. One on a link goes on, and plans at its end."""
        agents = self.agents
        agents.route_ends[rows], agents.outdated[rows] = NO_ROUTE, False
        rows = rows[agents.states[rows] != AgentState.CROSSING]
        agents.states[rows], agents.legs[rows] = state, NO_ROUTE
        agents.velocities[rows] = agents.climbs[rows] = 0

    def outdate(self, rows: Ints) -> None:
        """Make these agents ask for new routes, and walk on meanwhile."""
        is_crossing = self.agents.states[rows] == AgentState.CROSSING
        self.halt(rows[is_crossing], AgentState.PLANNING)
        self.agents.outdated[rows[~is_crossing]] = True

    def outdate_drifted(self) -> None:
        agents = self.agents
        rows = np.flatnonzero(agents.route_ends != NO_ROUTE)
        goals = agents.destinations[rows]
        drift = np.abs(goals - self.routes.corners[agents.route_ends[rows]])
        self.outdate(rows[drift > _DRIFT * np.abs(goals - agents.positions[rows])])

    def set_routes(self, rows: Ints, legs: Legs, firsts: Ints, stops: Ints) -> None:
        self._store.assign(self.agents, rows, legs, firsts, stops)
        self.agents.outdated[rows] = False
        self._set_off(rows)

    def retry_blocked(self) -> None:
        """Let all who are blocked on a route try again, since an obstacle has gone."""
        agents = self.agents
        rows = np.flatnonzero((agents.states == AgentState.BLOCKED) & (agents.legs != NO_ROUTE))
        agents.sides[rows] = 0
        self._set_off(rows)

    def step(self, seconds: float) -> None:
        ticks = math.ceil(seconds / LONGEST_TICK)
        for _ in range(ticks):
            if (self.agents.legs != NO_ROUTE).any():
                self.tick(seconds / ticks)
                embark(self.agents, self.routes, self._arrival_distance)
            self._disembark(carry(self.agents, self.surface, seconds / ticks))

    def tick(self, seconds: float) -> tuple[Plans, Snapshot]:
        agents, surface, obstacles = self.agents, self.surface, self.obstacles
        plans, snapshot = new_plans(len(agents.ids)), take_snapshot(agents)
        self._clock += seconds
        tick = Tick(
            seconds,
            self._clock,
            int(self._random.integers(2**32)),
            self._arrival_distance,
            uses_policy=self._avoidance in ("hybrid", "q"),
            sees_others=self._avoidance != "none",
            keeps_apart=self._avoidance in ("hybrid", "orca"),
            exploration=self.exploration,
        )
        tasks = max(1, min(len(agents.ids) // _AGENTS_PER_TASK, self.threads))
        bounds = [len(agents.ids) * task // tasks for task in range(tasks + 1)]

        def run(task: int) -> None:
            rows = bounds[task], bounds[task + 1]
            if tick.sees_others:
                find_neighbours(agents, snapshot, np.empty(MOST_NEIGHBOURS), *rows)
            follow_routes(agents, plans, self.routes, surface, obstacles, *rows)
            steer(agents, plans, snapshot, surface, obstacles, self.table, tick, *rows)
            if self._avoidance == "hybrid":
                mind_manners(agents, plans, snapshot, tick, *rows)
            if tick.sees_others:
                keep_apart(agents, plans, snapshot, obstacles, new_planes(), tick, *rows)
            move(agents, plans, snapshot, surface, obstacles, tick, *rows)
            update_states(agents, plans, snapshot, surface, obstacles, tick, *rows)

        spread(run, tasks, self.threads)
        return plans, snapshot

    def _disembark(self, rows: Ints) -> None:
        if not len(rows):
            return
        agents = self.agents
        agents.states[rows] = AgentState.PLANNING
        rows = rows[agents.route_ends[rows] != NO_ROUTE]
        self._store.begin_stretch(agents, rows, agents.last_corners[rows] + 1)
        self._set_off(rows)

    def _set_off(self, rows: Ints) -> None:
        agents = self.agents
        agents.states[rows], agents.least_remaining[rows] = AgentState.MOVING, np.inf
        agents.holds[rows] = agents.detours[rows] = 0
