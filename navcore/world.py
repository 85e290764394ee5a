"""The `World` facade: agents and obstacles on a map, advanced a step at a time."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import astuple
from typing import Unpack

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from navcore import checks, limits
from navcore.arrays import Floats, Ints
from navcore.cancellation import cancelled_when
from navcore.crowd import orders
from navcore.crowd.agents import AgentState
from navcore.crowd.crowd import AVOIDANCES, LONGEST_TICK, Crowd, Rules, Spots, roomy_or_as_they_are
from navcore.crowd.footings import Foothold, floor_zs, footings_of
from navcore.crowd.frames import Frame
from navcore.crowd.groups import places_round
from navcore.crowd.learning import Learning, LearningParameters
from navcore.crowd.orders import Terms
from navcore.crowd.parameters import (
    checked_each,
    checked_motion,
    checked_parameter,
    checked_parameters,
    lists_parameters,
    profile_defaults,
)
from navcore.crowd.planning.dispatcher import Dispatcher
from navcore.crowd.q_tables import load_table, save_table
from navcore.crowd.reasons import Reason, causes_of, reasons_from
from navcore.crowd.remaining import corners_left, metres_left
from navcore.crowd.saving.header import WorldSettings
from navcore.crowd.saving.reading import SavedWorld
from navcore.crowd.saving.writing import write_world
from navcore.crowd.undo import remember
from navcore.errors import InputError, MapError
from navcore.ground.extents import solid_of
from navcore.map import Map
from navcore.pathfinding.graphs.cache import GraphCache
from navcore.pathfinding.planners import PlannerChoice, method_for
from navcore.plane import as_points
from navcore.schema.agents import AgentKeywords, KeywordParameters
from navcore.shapes import Shape, outline
from navcore.storage.bundles import File
from navcore.terrain.footholds import off_cliffs, on_firm_footing
from navcore.terrain.places import Places
from navcore.threads import thread_count

# The default search budget lets planning take about as long as moving. A paused game spares more.
_LEAST_BUDGET, _BUDGET_PER_AGENT, _PAUSED_BUDGET = 50_000, 6, 200_000


class World:
    """A crowd simulation: agents that find paths over a map, and avoid each other and obstacles.

    Use a world from one thread at a time. A call that raises changes nothing. The same seed and
    calls give the same bits on one machine.

    Points are (x, y) or (x, y, z) in local metres. Wherever a call takes a value for many agents or
    obstacles, it takes one for all or one each. An id that is unknown or was removed, or a value
    out of range, raises `InputError`. Each order to an agent replaces its last.

    Args:
        map: The map, from `navcore.load`. The world sees its later edits.
        seed: A whole number from 0 to 2**63 - 1, for the choices that are random.
        threads: The most threads to use, 1 or more. By default all cores. Results do not
            depend on it.
        avoidance: "hybrid" for manoeuvres from the Q-table with ORCA to keep bodies apart, "q" or
            "orca" for one of those alone, or "none".
        planner: The pathfinding algorithm, as for `Map.route`.
        max_excess: The share, 0 or more, by which a route may cost more than the best. With 0.02
            it is 2%. By default the planner's own bound holds.
        model: The name of the map's model for a learned planner. By default its first.
        arrival_distance: How near an agent must come to its goal, in horizontal metres. At least
            0.001.
        search_budget: The most planning in one step, 1 or more, in node expansions of `exact`.
            Agents whose routes do not fit wait for a later step. By default 6 for each agent, but
            at least 50,000, or 200,000 in a step of no time.
        replan: Whether an agent that local avoidance cannot get through seeks a detour, and
            whether agents plan again as obstacles come and go.
        learning: Settings with which the world goes on training its own copy of the Q-table. By
            default the table stays as it is.
        q_table: A file from `save_q_table`, to use in place of the map's table.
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
        replan: bool = True,
        learning: Learning | None = None,
        q_table: File | None = None,
    ) -> None:
        threads, self._map = thread_count(threads), _checked(map)
        if not isinstance(learning, Learning | None):
            raise InputError(
                f"learning must be a navcore.Learning, not a {type(learning).__name__}"
            )
        self._choice = PlannerChoice(planner, max_excess, model, on_cpu=True)
        # The profiles are not known yet, so any that has the model will do.
        infos = map._graphs.manifest.profiles
        self._prepare(
            max(infos, key=lambda one: (model in one.models, bool(one.models))).profile.name
        )
        self._settings = settings = WorldSettings(
            checks.whole(seed, "seed", 0),
            checks.choice(avoidance, AVOIDANCES, "avoidance"),
            planner,
            None if max_excess is None else float(max_excess),
            model,
            checks.number(arrival_distance, "arrival_distance", 1e-3),
            None if search_budget is None else checks.whole(search_budget, "search_budget", 1),
            checks.flag(replan, "replan"),
            learning,
        )
        rates = None if learning is None else LearningParameters(*astuple(learning))
        rules = Rules(avoidance, settings.arrival_distance, settings.seed, settings.replan, rates)
        table = map._q_table() if q_table is None else load_table(q_table)
        self._batch: Callable[[bool], None] | None = None  # ends it, and may undo it
        self._damage_met: MapError | None = None  # midway through a step, for the next to raise
        self._phase_seconds = 0.0, 0.0  # of the last step: planning, and moving
        with self._graphs.lock:
            self._crowd = Crowd(footings_of(self._graphs), table, rules)
            self._dispatcher = Dispatcher(self._crowd, self._graphs, self._choice, threads)

    @classmethod
    def load(cls, path: File, map: Map, threads: int | None = None) -> "World":
        """Restore a saved world, which goes on with the same bits as the one that was saved.

        The map's edits become the saved ones, whatever it has. If the map has been baked again
        since, agents and edits keep their places on the new ground, and routes are planned again.

        Args:
            path: A file that `save` wrote, as a path or an open binary file.
            map: The map that the world was on, or a later bake of the same place.
            threads: The most threads to use, 1 or more. By default all cores. Results do not
                depend on it.

        Returns:
            The world, with its settings, agents, orders, obstacles and Q-table.

        Raises:
            InputError: The file is damaged or of a later format, or the map is of another place
                or lacks a profile that agents have. The map then stays as it was.
        """
        graphs = _checked(map)._graphs
        saved = SavedWorld(path, graphs, map._archive)
        world = cls(map, threads=threads, **msgspec.structs.asdict(saved.header.settings))
        with graphs.lock.writing():
            saved.restore(world._crowd, world._dispatcher)
        return world

    def save(self, path: File) -> None:
        """Store all that decides the world's future, the map's edits included.

        Searches under way begin again, both in this world and in the restored one.

        Args:
            path: A path, whose file is replaced atomically, or an open binary file.
        """
        self._end_batch()
        with self._graphs.lock:
            self._dispatcher.settle()
            write_world(path, self._graphs, self._crowd, self._dispatcher, self._settings)

    def save_q_table(self, path: File) -> None:
        """Store the Q-table as the world has trained it so far, for another world's `q_table`.

        Args:
            path: A path, whose file is replaced atomically, or an open binary file.
        """
        save_table(path, self._crowd.table)

    @property
    def searches(self) -> int:
        """How many searches for routes and detours there have been. A shared flow field is one."""
        return self._dispatcher.searches

    @lists_parameters
    def spawn(
        self,
        positions: ArrayLike,
        profile: str | None = None,
        radius: ArrayLike | None = None,
        speed: ArrayLike | None = None,
        *,
        snap: float | None = None,
        **parameters: Unpack[KeywordParameters],
    ) -> Ints:
        """Add idle agents.

        Args:
            positions: One point or (N, 2) or (N, 3), in local metres, on ground that is open.
            profile: The name of one of the map's mobility profiles. By default its first.
            **parameters: Any of `AGENT_PARAMETERS`, each as one value for all or one each.
            snap: How many metres, 0 or more, a position may move to find ground. By default one
                cell, or on a level a body's height.

        Returns:
            The agents' ids, as an (N,) array. No id is ever used again.
        """
        body, crowd = self._graphs.info(profile).profile, self._crowd
        self._prepare(body.name)
        rows, number = checks.points(positions, "positions"), self._map.profiles.index(body.name)
        limits.AGENTS.check(len(crowd.ids) + len(rows))
        given = {"radius": radius, "speed": speed, **parameters}
        values = checked_parameters(len(rows), given, profile_defaults(body))
        with self._graphs.lock:
            self._dispatcher.read_ground()
            footing = crowd.footings[number]
            self._graphs.shared.pager.damage.refuse_near(rows)
            spots = footing.space.snap(rows, snap, "position")
            for x, y in rows[spots.nodes < 0, :2][:1]:
                raise InputError(
                    f"no agent can be spawned at ({x:.10g}, {y:.10g}), which is blocked, "
                    f"or barred to {body.name}"
                )
            spots = roomy_or_as_they_are(spots, footing.with_room(spots, values["radius"]))
            new = crowd.new_agents_at(footing.on_foothold(spots, off_cliffs), values, number)
            new["graph"] = self._dispatcher.bodies.numbers_for(body.name, values["radius"])
        crowd.add(new)
        return np.array(new["id"])

    @lists_parameters
    def configure(self, ids: ArrayLike, **parameters: Unpack[AgentKeywords]) -> None:
        """Change agents' parameters. One that is left out, or is None, stays as it is.

        Args:
            ids: The agents: one id from `spawn`, or many.
            **parameters: Any of `AGENT_PARAMETERS`, each as one value for all or one each.
        """
        rows, agents = self._rows_of(ids), self._crowd.agents
        values = checked_parameters(len(rows), parameters)
        before, after = agents["graph"][rows], agents["graph"][rows]
        if "radius" in values:
            with self._graphs.lock:
                for number in np.unique(before).tolist():
                    profile = self._dispatcher.bodies.kinds[number][0]
                    radii = values["radius"][before == number]
                    after[before == number] = self._dispatcher.bodies.numbers_for(profile, radii)
        for field, column in {**values, "graph": after}.items():
            agents[field][rows] = column
        agents["woken"][rows] = True  # It may no longer fit where it stands.
        graphs = np.array(self._dispatcher.bodies.graphs, object)
        orders.replan(self._crowd, rows[graphs[after] != graphs[before]])

    def remove(self, ids: ArrayLike) -> None:
        """Remove agents. Any who follow or flee them become idle.

        Args:
            ids: The agents: one id from `spawn`, or many.
        """
        if len(rows := self._rows_of(ids)):
            orders.remove(self._crowd, rows)

    def set_goals(
        self,
        ids: ArrayLike,
        goals: ArrayLike,
        within: ArrayLike | None = None,
        partial: bool = False,
        via: ArrayLike | None = None,
        loop: bool = False,
        *,
        together: bool = False,
        urgency: ArrayLike = 0,
        snap: float | None = None,
    ) -> None:
        """Send agents to goals. The next step plans their routes.

        An agent whose goal has moved by under a tenth of its distance carries on undisturbed.

        Args:
            ids: The agents: one id from `spawn`, or many.
            goals: One point for all, or one each, in local metres.
            within: How near to its goal each must come, from 0.001 to 1e6 horizontal metres, with
                no wall between. A goal on blocked ground or under an obstacle is reached from so
                far off. By default the world's `arrival_distance`.
            partial: Whether one whose goal is cut off, blocked or in a hole goes as near
                as it can, and arrives there with a `Reason`. Otherwise it is blocked.
            via: Points in local metres that all of them pass first, in order, without stopping.
            loop: Whether they go on from the goal to the first of `via`, and so never arrive.
            together: Whether they go to one goal as a group, which keeps to one route and pace,
                and spreads out round the goal.
            urgency: Any number up to 1e12 in size. If not all routes fit a step's search budget,
                the highest is planned first.
            snap: How many metres, 0 or more, a goal or a waypoint may move to find ground. By
                default one cell, or on a level a body's height.
        """
        rows, crowd, given = self._rows_of(ids), self._crowd, checks.points(goals, "goals")
        if together and len(given) != 1:
            raise InputError(f"agents that go together have one goal, not {len(given)}")
        given = checks.one_or_each(given, len(rows), "goals")
        urgencies = checked_each(urgency, len(rows), "urgency")
        reaches = np.zeros(len(rows))
        if within is not None:
            reaches = checked_each(checks.within(within, "within", 1e-3, 1e6), len(rows), "within")
        waypoints = checks.points([] if via is None else via, "via")
        partial, loop = checks.flag(partial, "partial"), checks.flag(loop, "loop")
        if loop and not len(waypoints):
            raise InputError("a loop needs at least one point in via, to go on to from the goal")
        with self._graphs.lock:
            is_lenient = partial or within is not None
            spots, zs = self._snapped(rows, given, snap, "goal", on_firm_footing, is_lenient)
            shifts = np.abs(spots.points - as_points(given))
            are_moved = shifts > np.maximum(reaches, crowd.rules.arrival_distance)
            passed = self._on_bare_ground(waypoints, snap, "waypoint", partial)
            if snap is not None and len(rows) and len(waypoints):  # Later each gets the default.
                first = rows[:1].repeat(len(waypoints))
                moved, moved_zs = crowd.standing_places(first, waypoints, snap, off_cliffs, passed)
                passed = moved.points, moved_zs
            orders.land(crowd, rows)
            if is_group := together and len(rows) > 1:
                goal, spots, zs = self._places_round(rows, spots, zs)
        crowd.agents["queued"][rows[crowd.agents["urgency"][rows] != urgencies]] = False
        crowd.agents["urgency"][rows] = urgencies
        orders.set_goals(crowd, rows, spots, zs, Terms(reaches, partial, passed, loop))
        crowd.agents["goal_blocked"][rows] = are_moved
        if is_group:
            orders.form_group(crowd, rows, spots.points - goal)

    def follow(self, ids: ArrayLike, targets: ArrayLike, distance: ArrayLike = 1.0) -> None:
        """Have agents keep near other agents. They arrive each time that they catch up.

        Args:
            ids: The agents: one id from `spawn`, or many.
            targets: The id of the agent that all follow, or one each. None may follow itself.
            distance: The gap to keep within, from edge to edge. From 0.05 to 1e6 metres.
        """
        self._pursue(ids, targets, distance, flees=False)

    def flee(self, ids: ArrayLike, threats: ArrayLike, distance: ArrayLike = 20.0) -> None:
        """Have agents run from other agents. They arrive each time that they get clear.

        Args:
            ids: The agents: one id from `spawn`, or many.
            threats: The id of the agent that all flee, or one each. None may flee itself.
            distance: The gap within which they run, from edge to edge. From 0.05 to 1e6 metres.
        """
        self._pursue(ids, threats, distance, flees=True)

    def stop(self, ids: ArrayLike) -> None:
        """Make agents idle where they are. One that is on a link first goes on to its end.

        Args:
            ids: The agents: one id from `spawn`, or many.
        """
        rows = self._rows_of(ids)
        with self._graphs.lock:
            self._dispatcher.read_ground()
            orders.land(self._crowd, rows)
        orders.stop(self._crowd, rows)

    def drive(
        self, ids: ArrayLike, *, to: ArrayLike | None = None, velocity: ArrayLike | None = None
    ) -> None:
        """Move agents yourself, until they get other orders.

        They yield to nothing, and others treat them as obstacles that move.

        Args:
            ids: The agents: one id from `spawn`, or many.
            to: Points in local metres, to which they go straight in the next step. Over 100 m/s
                that is a jump, which shoves nobody. On a level a z picks the storey.
            velocity: The (x, y) in m/s, each within ±10,000, that they keep after that step, or
                at once without `to`. By default they stand.
        """
        rows = self._rows_of(ids)
        orders.drive(self._crowd, rows, *checked_motion(to, velocity, len(rows)))
        if to is not None and self._graphs.shared.scenery.has_floors and np.shape(to)[-1] == 3:
            # A z names the storey.
            self._crowd.agents["ground_z"][rows] = checks.points(to, "to")[:, 2]

    def place(self, ids: ArrayLike, positions: ArrayLike, *, snap: float | None = None) -> None:
        """Teleport agents, as to correct them from a game's physics. Their orders stand.

        One that is moved by over 20 radii, or on a level by over half a body's height, plans again.
        One that is put at the end of the link that it is on has crossed it.

        Args:
            ids: The agents: one id from `spawn`, or many.
            positions: One point for all, or one each, in local metres.
            snap: How many metres, 0 or more, a position may move to find ground. By default one
                cell, or on a level a body's height.
        """
        rows = self._rows_of(ids)
        given = checks.one_or_each(checks.points(positions, "positions"), len(rows), "positions")
        with self._graphs.lock:
            spots = self._snapped(rows, given, snap, "position", off_cliffs)[0]
            orders.place(self._crowd, rows, spots)

    def finish_links(self, ids: ArrayLike) -> None:
        """Put agents at the ends of the links that they are on, as when a manual crossing is over.

        Each walks on in the next step, if there is room to get off.

        Args:
            ids: The agents: one id from `spawn`, or many. All must be `CROSSING`.
        """
        rows, crowd = self._rows_of(ids), self._crowd
        for row in rows[crowd.agents["state"][rows] != AgentState.CROSSING][:1]:
            raise InputError(f"agent {crowd.ids[row]} is on no link")
        with self._graphs.lock:
            self._dispatcher.read_ground()
            orders.finish_links(crowd, rows)

    def add_obstacle(self, shape: Shape, *, layers: int = 1) -> int:
        """Add an obstacle for this world's agents to keep out of.

        While it stands, their new routes go round it, unless it is small and stands alone. Those
        who are under way steer round it, and with `replan` they plan again after about 2 s.

        Args:
            shape: A `Box`, `Circle` or `Polygon`, in local metres.
            layers: The avoidance layers that it is on, as a whole number of 32 bits. An agent
                avoids it if its `mask` shares a bit with this.

        Returns:
            The obstacle's id, which is never used again.
        """
        with self._graphs.lock:
            shared, footprint, on_terrain = self._graphs.shared, outline(shape), False
            if shared.scenery.has_floors:
                footprint, on_terrain = solid_of(shape, shared.bare_ground())
        bits = checked_parameter("layers", checks.whole(layers, "layers", -(2**32)))
        limits.OBSTACLES.check(self._crowd.obstacle_bvh.count + 1)
        return self._crowd.obstacle_bvh.add(footprint, int(bits), on_terrain)

    def move_obstacles(
        self,
        obstacles: ArrayLike,
        *,
        to: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        angle: ArrayLike | None = None,
    ) -> None:
        """Move or turn obstacles. To raise or lower one, remove it and add it again.

        Routes ignore an obstacle from when it moves until it has stood for 2 s.

        Args:
            obstacles: One id from `add_obstacle`, or many.
            to: Points in local metres, to which their centres go straight in the next step. Over
                100 m/s that is a jump, which shoves nobody.
            velocity: The (x, y) in m/s, each within ±10,000, that they keep after that step, or
                at once without `to`. By default they stand.
            angle: The radians anticlockwise to which they turn at once. By default they do not.
        """
        rows = self._obstacle_rows(obstacles)
        turns = None if angle is None else np.exp(1j * checked_each(angle, len(rows), "angle"))
        self._crowd.obstacle_bvh.move(rows, *checked_motion(to, velocity, len(rows)), turns)

    def remove_obstacle(self, obstacle: int) -> None:
        """Remove an obstacle. Blocked agents try again, and those who may gain soon replan.

        Args:
            obstacle: An id from `add_obstacle`.
        """
        (row,) = self._obstacle_rows(checks.whole(obstacle, "an obstacle's id", 0))
        self._crowd.obstacle_bvh.remove(row)
        orders.retry_blocked(self._crowd)

    def step(self, dt: float) -> Frame:
        """Plan routes within the search budget, and then move every agent and obstacle.

        Args:
            dt: Seconds, from 0 to the limit `NAVCORE_MAX_STEP_SECONDS`, which is 600 by default.
                They pass in ticks of at most 0.125 s. With 0 the step only plans.

        Returns:
            The state of all agents after the step, and what happened in it.
        """
        seconds, crowd, dispatcher = checked_step(dt), self._crowd, self._dispatcher
        self._end_batch()
        met, self._damage_met = self._damage_met, None
        if met is not None:
            raise met
        if crowd.waypoints.is_full:
            crowd.waypoints.pack(crowd.agents)
        with self._graphs.lock:
            began = time.perf_counter()
            crowd.update_obstacles(seconds)
            dispatcher.plan(self._search_budget(seconds), seconds)
            planned = time.perf_counter()
            crowd.move(seconds, dispatcher.free_threads, self._go_on)
        frame = crowd.frame()
        self._phase_seconds = planned - began, time.perf_counter() - planned
        return frame

    @contextlib.contextmanager
    def batch(self) -> Iterator[None]:
        """Group calls in a `with` block, so that if it raises they are all undone.

        A step or a save ends the batch. Batches cannot be nested.

        Returns:
            The context manager.
        """
        if self._batch is not None:
            raise InputError("a batch cannot hold another")
        self._batch = remember(self._crowd)
        try:
            yield
        except BaseException:
            self._end_batch(undoes=True)
            raise
        self._end_batch()

    def routes(self, ids: ArrayLike) -> list[Floats]:
        """What is left of agents' routes.

        Args:
            ids: The agents: one id from `spawn`, or many.

        Returns:
            For each agent, the (N, 3) corners in local metres, from its position to its goal or its
            next waypoint. N is 0 if it has no route.
        """
        return [corners_left(self._crowd, row) for row in self._rows_of(ids)]

    def remaining(self, ids: ArrayLike) -> Floats:
        """How far agents have to go.

        Args:
            ids: The agents: one id from `spawn`, or many.

        Returns:
            The metres for each agent. They are infinite while it has a goal but no route, and 0
            if it has no goal or has arrived. Beyond the next waypoint they are in straight lines.
        """
        return metres_left(self._crowd, self._rows_of(ids))

    def reasons(self, ids: ArrayLike) -> list[Reason | None]:
        """Why agents are blocked, or have arrived short of their goals.

        Args:
            ids: The agents: one id from `spawn`, or many.

        Returns:
            For each agent its `Reason`, or None if it is idle, under way or at its goal.
        """
        return reasons_from(self._causes(self._rows_of(ids)))

    @property
    def _graphs(self) -> GraphCache:
        return self._map._graphs  # which raises once the map is closed

    def _causes(self, rows: Ints) -> Ints:
        with self._graphs.lock:
            self._dispatcher.read_ground()
            return causes_of(self._crowd, rows)

    def _end_batch(self, undoes: bool = False) -> None:
        if self._batch is not None:
            self._batch(undoes)
        self._batch = None

    def _pursue(self, ids: ArrayLike, others: ArrayLike, distance: ArrayLike, flees: bool) -> None:
        rows, crowd = self._rows_of(ids), self._crowd
        targets = checks.one_or_each(self._rows_of(others), len(rows), "other agents")
        distances = checked_each(
            checks.within(distance, "distance", 0.05, 1e6), len(rows), "distance"
        )
        for row in rows[rows == targets][:1]:
            raise InputError(
                f"agent {crowd.ids[row]} cannot {'flee' if flees else 'follow'} itself"
            )
        with self._graphs.lock:
            self._dispatcher.read_ground()
            orders.land(crowd, rows)
        orders.pursue(crowd, rows, crowd.ids[targets], distances, flees)

    def _snapped(
        self,
        rows: Ints,
        given: Floats,
        snap: float | None,
        name: str,
        foothold: Foothold,
        is_lenient: bool = False,
    ) -> tuple[Places, Floats]:
        """For each agent, the nearest place to its point where it can stand, and its floor's z."""
        self._dispatcher.read_ground()
        anyones = self._on_bare_ground(given, snap, name, is_lenient)
        if is_lenient and snap is None:  # The planner knows better on which side to stop short.
            given, snap = self._crowd.footings.rows_of(*anyones), self._settings.arrival_distance
        reach = self._graphs.shared.bare_space().snap_distance(snap)
        return self._crowd.standing_places(rows, given, reach, foothold, anyones)

    def _on_bare_ground(
        self, given: Floats, snap: float | None, name: str, is_lenient: bool
    ) -> Spots:
        """Points snapped as if nothing were blocked. One in a hole may be left there."""
        if not len(given):
            return np.zeros(0, complex), np.zeros(0)
        shared, points = self._graphs.shared, as_points(given)
        bare, ground = shared.bare_space(), shared.ground
        shared.pager.damage.refuse_near(given)
        if is_lenient and ground.heights.size:
            corner = np.subtract(ground.heights.shape[::-1], 1) * ground.cell_size
            are_inside = np.asarray(((given[:, :2] >= 0) & (given[:, :2] <= corner)).all(axis=1))
            spots = bare.snap(given, math.inf, name)
            if not are_inside.all():
                on_ground = bare.rows_of(spots)[:, : given.shape[1]]
                bare.snap(np.where(are_inside[:, None], on_ground, given), snap, name)
            reach = self._settings.arrival_distance if snap is None else snap
            are_left = are_inside & (np.abs(spots.points - points) > reach)
            return np.where(are_left, points, spots.points), floor_zs(bare, spots)
        spots = bare.snap(given, snap, name)
        return spots.points, floor_zs(bare, spots)

    def _go_on(self, rows: Ints, is_midway: bool) -> None:
        """Routes that had to wait for the end of a long step would make agents stop."""
        orders.go_on(self._crowd, rows)
        if not is_midway:
            return
        try:
            with cancelled_when(lambda: False):  # Planning must not be cut short.
                self._dispatcher.plan(self._search_budget(LONGEST_TICK), 0.0)
        except MapError as error:  # Its agents are blocked now, and the step must go on.
            self._damage_met = error

    def _places_round(
        self, rows: Ints, goals: Places, zs: Floats
    ) -> tuple[complex, Places, Floats]:
        """A group's one goal, which is that of its widest member; and each one's place and z."""
        crowd, members = self._crowd, self._crowd.agents[rows]
        crowd.update_obstacles(0.0)
        widest = members["radius"].argmax(axis=0, keepdims=True)
        scout = members[widest]
        crowd.set_positions(scout, np.zeros(1, np.int64), goals.take(widest))
        points, found = places_round(scout, members, crowd.scene_of(scout["profile"][0]))
        zs = found if goals.nodes[widest[0]] >= 0 else zs
        return scout["position"][0], crowd.locate(rows, points, zs), zs

    def _prepare(self, profile: str) -> None:
        """Check that the chosen planner can run for this profile, and load its model."""
        model = method_for(self._graphs.baked(profile), self._choice).model
        if model is not None:
            model.warm_up()

    def _search_budget(self, seconds: float) -> int:
        least = _LEAST_BUDGET if seconds else _PAUSED_BUDGET
        return self._settings.search_budget or max(least, _BUDGET_PER_AGENT * len(self._crowd.ids))

    def _rows_of(self, ids: ArrayLike) -> Ints:
        return checks.rows_of(self._crowd.ids, ids, "agent", "spawned")

    def _obstacle_rows(self, ids: ArrayLike) -> Ints:
        return self._crowd.obstacle_bvh.rows_of(checks.ids(ids).tolist())


def checked_step(dt: float) -> float:
    """A step's length in seconds. One under a nanosecond counts as 0, which only plans."""
    seconds = checks.number(dt, "dt", 0)
    limits.STEP_SECONDS.check(math.ceil(seconds))
    return seconds if seconds >= 1e-9 else 0.0


def _checked(map: Map) -> Map:
    if not isinstance(map, Map):
        raise InputError(f"a world needs a map from navcore.load, not a {type(map).__name__}")
    return map
