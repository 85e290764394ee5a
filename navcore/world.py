"""Agents and obstacles on a map, advanced a step at a time."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from navcore import checks, limits
from navcore.arrays import Bytes, Floats, Ints, Points
from navcore.crowd.agents import AgentState
from navcore.crowd.crowd import AVOIDANCES, Crowd
from navcore.crowd.obstacles import build_obstacles
from navcore.dispatch.dispatcher import Dispatcher
from navcore.errors import InputError
from navcore.map import Map
from navcore.plane import as_rows
from navcore.planning.layer import Layer
from navcore.planning.planners import Choice, method_for
from navcore.shapes import Shape, outline
from navcore.terrain.clearance import RADIUS_RANGE, clearances_for
from navcore.terrain.places import snap as snap_to_ground
from navcore.threads import thread_count

_SEARCH_BUDGET = 200_000
_SPEED_RANGE = 1e-3, 1e3  # m/s


@dataclass(frozen=True, eq=False, slots=True)
class Frame:
    """The world after a step, with a row per agent in order of spawning. It is yours to keep."""

    ids: Ints
    positions: Floats  # (N, 3), local metres
    velocities: Floats  # (N, 3), m/s
    states: Bytes  # values of AgentState
    arrived: Ints  # the ids of those who arrived in this step


class World:
    """A crowd on a map. A call that raises changes nothing. Use it from one thread at a time.

    `search_budget` bounds the planning in one step, in expansions of `exact`; agents whose routes
    do not fit wait for a later step. The same seed and calls give the same bits on any `threads`.
    """

    def __init__(
        self,
        map: Map,
        seed: int = 0,
        threads: int | None = None,
        avoidance: str = "hybrid",
        *,
        planner: str = "auto",
        max_excess: float | None = None,
        model: str | None = None,
        arrival_distance: float = 0.5,
        search_budget: int | None = None,
    ) -> None:
        if not isinstance(map, Map):
            raise InputError(f"a world needs a map from navcore.load, not a {type(map).__name__}")
        threads = thread_count(threads)
        self._map, self._network = map, map._network
        self._choice = Choice(planner, max_excess, model)
        # The profiles are not known yet, so any that has the model will do.
        layers = [map._layer(profile) for profile in map.profiles]
        self._prepare(
            max(layers, key=lambda one: (model in one.info.models, bool(one.info.models)))
        )
        self._crowd = Crowd(
            map._ground,
            map._q_table(),
            avoidance=checks.choice(avoidance, AVOIDANCES, "avoidance"),
            arrival_distance=checks.number(arrival_distance, "arrival_distance", 1e-3),
            seed=checks.whole(seed, "seed", 0),
            threads=threads,
        )
        budget = (
            _SEARCH_BUDGET
            if search_budget is None
            else checks.whole(search_budget, "search_budget", 1)
        )
        with self._network.lock:
            self._dispatcher = Dispatcher(self._crowd, self._network, self._choice, budget, threads)
        self._outlines: dict[int, tuple[Points, float]] = {}
        self._obstacle_ids = itertools.count()
        self._obstacles_changed = False

    @property
    def searches(self) -> int:
        """How many global searches the agents have needed so far."""
        return self._dispatcher.searches

    def spawn(
        self,
        positions: ArrayLike,
        profile: str | None = None,
        radius: ArrayLike | None = None,
        speed: ArrayLike | None = None,
        *,
        snap: float | None = None,
    ) -> Ints:
        """Add idle agents and return their ids, which are never used again.

        `radius` (m) and `speed` (m/s on flat ground) are one value or one each, by default the
        profile's.
        """
        layer = self._map._layer(profile)
        self._prepare(layer)
        rows = checks.points(positions, "positions")
        limits.AGENTS.check(len(self._crowd.agents.ids) + len(rows))
        radii = _each(radius, layer.profile.radius, len(rows), "radius", RADIUS_RANGE)
        speeds = _each(speed, layer.profile.speed, len(rows), "speed", _SPEED_RANGE)
        clearances, which = np.unique(
            clearances_for(radii, self._map.cell_size), return_inverse=True
        )
        with self._network.lock:
            places = snap_to_ground(self._map._ground, rows, snap, "position")
            for x, y in rows[places.nodes < 0, :2][:1]:
                raise InputError(
                    f"no agent can be spawned at ({x:.10g}, {y:.10g}), which is blocked"
                )
            layers = [self._network.layer(profile, clearance) for clearance in clearances.tolist()]
        numbers = np.array([self._dispatcher.number_of(layer) for layer in layers], np.int64)
        return self._crowd.add(places.points, radii, speeds, layer.gait, numbers[which])

    def set_goals(
        self,
        ids: ArrayLike,
        goals: ArrayLike,
        *,
        priority: ArrayLike = 0,
        snap: float | None = None,
    ) -> None:
        """Send agents to one goal, or to one each. The next step plans their routes.

        If they do not all fit its budget, those of higher `priority` (one, or one each) go first.
        An agent whose goal is the same, or has hardly moved, carries on undisturbed.
        """
        rows = self._rows_of(ids)
        goal_rows = checks.one_or_each(checks.points(goals, "goals"), len(rows), "goals")
        priorities = checks.one_or_each(
            checks.finite(priority, "priority").ravel(), len(rows), "priorities"
        )
        with self._network.lock:
            places = snap_to_ground(self._map._ground, goal_rows, snap, "goal")
        agents = self._crowd.agents
        reranked = rows[agents.priorities[rows] != priorities]
        agents.priorities[rows], agents.destination_cells[rows] = priorities, places.nodes
        changed = self._crowd.set_goals(rows, places.points)
        self._dispatcher.forget(agents.ids[np.concatenate([changed, reranked])])

    def remove(self, ids: ArrayLike) -> None:
        rows = self._rows_of(ids)
        if not len(rows):
            return
        self._dispatcher.forget(self._crowd.agents.ids[rows])
        kept = np.ones(len(self._crowd.agents.ids), np.bool_)
        kept[rows] = False
        self._crowd.keep(kept)

    def add_obstacle(self, shape: Shape) -> int:
        """Add a `Box`, `Circle` or `Polygon` for agents to steer round, and return its id."""
        footprint = outline(shape)
        limits.OBSTACLES.check(len(self._outlines) + 1)
        obstacle = next(self._obstacle_ids)
        self._outlines[obstacle], self._obstacles_changed = footprint, True
        return obstacle

    def remove_obstacle(self, obstacle: int) -> None:
        if checks.whole(obstacle, "an obstacle's id", 0) not in self._outlines:
            raise InputError(f"there is no obstacle {obstacle}: it was removed, or never added")
        del self._outlines[obstacle]
        self._obstacles_changed = True
        self._crowd.retry_blocked()

    def step(self, dt: float) -> Frame:
        """Advance by `dt` seconds."""
        seconds = checked_step(dt)
        agents = self._crowd.agents
        under_way = agents.states != AgentState.ARRIVED
        self._index_obstacles()
        with self._network.lock:
            self._crowd.surface = self._map._ground
            self._dispatcher.plan()
            self._crowd.threads = self._dispatcher.free_threads
            self._crowd.step(seconds)
        return Frame(
            agents.ids.copy(),
            as_rows(agents.positions, agents.heights),
            as_rows(agents.velocities, agents.climbs),
            agents.states.copy(),
            agents.ids[under_way & (agents.states == AgentState.ARRIVED)],
        )

    def _prepare(self, layer: Layer) -> None:
        """Check that the planner can run here, and load its model."""
        model = method_for(layer, self._choice).model
        if model is not None:
            model.warm_up()

    def _index_obstacles(self) -> None:
        if self._obstacles_changed:
            self._crowd.obstacles = build_obstacles(list(self._outlines.values()))
            self._obstacles_changed = False

    def _rows_of(self, ids: ArrayLike) -> Ints:
        wanted, known = checks.ids(ids), self._crowd.agents.ids
        rows = np.searchsorted(known, wanted)
        unknown = wanted[rows == np.searchsorted(known, wanted, side="right")]
        if len(unknown):
            raise InputError(f"there is no agent {unknown[0]}: it was removed, or never spawned")
        return rows


def checked_step(dt: float) -> float:
    """A step's length. Zero is a paused game's: the step plans, and nobody moves."""
    seconds = checks.number(dt, "dt", 0)
    limits.STEP_SECONDS.check(math.ceil(seconds))
    return seconds if seconds >= 1e-9 else 0.0


def _each(
    given: ArrayLike | None, default: float, count: int, name: str, bounds: tuple[float, float]
) -> Floats:
    values = checks.within(default if given is None else given, name, *bounds)
    return checks.one_or_each(values.ravel(), count, f"values of {name}")
