"""A crowd's state and its movement. `World` checks the arguments, and plans the routes."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Points
from navcore.crowd.agents import LINK_ENTRY, NONE, ON_TERRAIN, AgentState, agents_with, new_agents
from navcore.crowd.batch import Batch, new_batch
from navcore.crowd.closing import close_up
from navcore.crowd.footings import Foothold, Footing, Footings
from navcore.crowd.frames import Frame, take_frame
from navcore.crowd.groups import keep_together
from navcore.crowd.hairpins import show_turns
from navcore.crowd.learning import LearningParameters, learn
from navcore.crowd.obstacle_bvh import ObstacleBvh
from navcore.crowd.policy import ACTIONS
from navcore.crowd.precedence import share_way
from navcore.crowd.pursuit import pursue
from navcore.crowd.queues import take_turns
from navcore.crowd.rings import SLOTS_PER_FOLLOWER, in_parties, take_slots
from navcore.crowd.routes import RouteArrays, RouteStore
from navcore.crowd.scene import Scene, TickParameters
from navcore.crowd.snapshot import new_snapshot, take_snapshot
from navcore.crowd.solids import end_glides, set_velocities
from navcore.crowd.tick import run_tick
from navcore.crowd.waypoints import Waypoints, are_touring, find_passing
from navcore.jit import kernel
from navcore.plane import as_points, as_rows
from navcore.records import Records, aligned_zeros
from navcore.terrain.places import Places
from navcore.threads import spread

AVOIDANCES = ("hybrid", "q", "orca", "none")

# A longer step is cut into ticks no longer than this, so that agents have time to react.
LONGEST_TICK = 0.125
# With fewer agents than this in a task, handing it to a thread costs more than it saves.
_AGENTS_PER_TASK = 400

Spots = tuple[Points, Floats]  # with their floors' zs


class Rules(NamedTuple):
    """The settings that hold for a whole crowd, as `World` describes them."""

    avoidance: str
    arrival_distance: float = 0.5
    seed: int = 0
    replans: bool = False
    learning: LearningParameters | None = None


class Roles(NamedTuple):
    """The rows of the agents that are driven, pursue another, are in a group or have waypoints."""

    driven: Ints
    pursuers: Ints
    targets: Ints  # the row of each pursuer's target
    parties: Ints  # where each run of followers that share rings starts, and where the last ends
    members: Ints  # of groups, one group after another
    bounds: Ints  # where each group starts in `members`, and where the last ends
    tourers: Ints  # those who are to go on from where they are bound


class Crowd:
    """The agents' records in order of id, with their routes, the obstacles and the Q-table."""

    def __init__(self, footings: Footings, table: Floats, rules: Rules) -> None:
        self.rules, self.table = rules, table.reshape(-1, ACTIONS).copy()
        self.visits = np.zeros(0, np.int64)  # updates of each entry of the table, in training
        self.rewards = 0.0  # the sum of all that learning has seen
        self.obstacle_bvh = ObstacleBvh()
        self.stand_on(footings)
        self.profiles: list[int] = []  # of all the agents that there have been
        self.routes_heed_obstacles = True
        self.store, self.waypoints = RouteStore(), Waypoints()
        self.has_queues = False  # True if any agent may have been told of a link that is played
        self.next_id = self.ticks = 0
        self.roster = 0  # a counter that changes whenever the set of ids does
        self.is_waiting = False  # False only if nobody waits for the planner
        self._room = self.agents = new_agents(0)
        self.ids = np.zeros(0, np.int64)
        self._snapshot = new_snapshot(0)
        self._batches: list[Batch] = []  # for each thread
        self._entered: list[Ints] = []  # (agent, link) pairs since the last frame

    @property
    def routes(self) -> RouteArrays:
        return self.store.routes

    @property
    def has_walls(self) -> bool:
        return any(self.footings[profile].has_walls for profile in self.profiles)

    def stand_on(self, footings: Footings) -> None:
        """Take the ground as it is now. Agents' nodes must be found again before they next move."""
        self.footings = footings
        self.obstacle_bvh.stand_on(footings.surface)

    def scene_of(self, profile: int) -> Scene:
        return Scene(self.footings[profile].query, self.obstacle_bvh.obstacles)

    def by_profile(self, rows: Ints) -> Iterator[tuple[Ints, Footing]]:
        """For each profile among some agents, their places in `rows`, and its footing."""
        profiles = self.agents["profile"][rows]
        for profile in self.profiles:
            if len(own := np.flatnonzero(profiles == profile)):
                yield own, self.footings[profile]

    def positions_of(self, rows: Ints) -> Floats:
        """Where agents are, as (N, 3)."""
        return as_rows(self.agents["position"][rows], self.agents["ground_z"][rows])

    def floor_zs(self, rows: Ints) -> Floats:
        """The z of each agent that is on a floor, and ON_TERRAIN for the rest."""
        return np.where(self.agents["on_floor"][rows], self.agents["ground_z"][rows], ON_TERRAIN)

    def locate(self, rows: Ints, points: Points, floor_zs: Floats) -> Places:
        """For each agent, the node of its own footing at a point, whether that is open or not."""
        spots = Places(points.copy(), np.empty(len(rows), np.int64))
        zs = self.footings.rows_of(points, floor_zs)[:, 2]
        for own, footing in self.by_profile(rows):
            spots.nodes[own] = footing.space.locate(points[own], zs[own]).nodes
        return spots

    def on_own_ground(self, rows: Ints, given: Floats, reach: float, foothold: Foothold) -> Places:
        """For each agent, the nearest place within `reach` of a point on which it can stand.

        Where there is none the point stays, with the node that is closed there, or NO_NODE.
        """
        spots = Places(as_points(given), np.empty(len(rows), np.int64))
        for own, footing in self.by_profile(rows):
            found = footing.space.nearest(given[own], reach)
            if (lost := found.nodes < 0).any():
                found.nodes[lost] = footing.space.under(given[own[lost]]).nodes
            spots.points[own], spots.nodes[own] = footing.on_foothold(found, foothold)
        return spots

    def with_room(self, rows: Ints, spots: Places) -> Places:
        """Places moved until each agent's body is clear of walls, or else with NO_NODE."""
        spots = Places(spots.points.copy(), spots.nodes.copy())
        for own, footing in self.by_profile(rows):
            radii = self.agents["radius"][rows[own]]
            spots.points[own], spots.nodes[own] = footing.with_room(spots.take(own), radii)
        return spots

    def standing_places(
        self, rows: Ints, given: Floats, reach: float, foothold: Foothold, otherwise: Spots
    ) -> tuple[Places, Floats]:
        """For each agent, the nearest place to its point where it can stand, and its floor's z.

        Where there is none within `reach`, it is the point and the z that it has `otherwise`.
        """
        spots, zs = self.on_own_ground(rows, given, reach, foothold), otherwise[1].copy()
        spots = roomy_or_as_they_are(spots, self.with_room(rows, spots))
        spots.points[spots.nodes < 0] = otherwise[0][spots.nodes < 0]
        for own, footing in self.by_profile(rows):
            found = own[spots.nodes[own] >= 0]
            zs[found] = footing.floor_zs(spots.take(found))
        return spots, zs

    def set_positions(self, agents: Records, rows: Ints, spots: Places) -> None:
        """Put agents, which need not have been added yet, on places of their own footings."""
        agents["position"][rows], agents["node"][rows] = spots
        for profile in np.unique(agents["profile"][rows]).tolist():
            own, space = agents["profile"][rows] == profile, self.footings[profile].space
            own &= spots.nodes >= 0
            agents["ground_z"][rows[own]] = space.rows_of(spots.take(own))[:, 2]
            agents["on_floor"][rows[own]] = space.are_floors(spots.nodes[own])

    def new_agents_at(
        self, spots: Places, parameters: Mapping[str, Floats], profile: int
    ) -> Records:
        """Idle agents with the next ids, for the caller to complete and then to `add`."""
        footing = self.footings[profile]
        new = agents_with(len(spots.nodes), parameters, footing.cost_params)
        new["profile"] = profile
        self.set_positions(new, np.arange(len(new)), spots)
        new["id"], new["reach"] = np.arange(len(new)) + self.next_id, self.rules.arrival_distance
        new["goal"] = new["destination"] = spots.points
        new["goal_z"] = new["destination_z"] = footing.floor_zs(spots)
        return new

    def add(self, new: Records) -> None:
        count, total = len(self.agents), len(self.agents) + len(new)
        if total > len(self._room):
            self._room = aligned_zeros(max(total, count + count // 2), new.dtype)
            self._room[:count] = self.agents
            self._snapshot, self._batches = new_snapshot(len(self._room)), []
        self._room[count:total] = new
        self.profiles = sorted({*self.profiles, *new["profile"].tolist()})
        self.agents, self.ids = self._room[:total], np.concatenate([self.ids, new["id"]])
        self.next_id = max(self.next_id, int(self.ids[-1]) + 1 if total else 0)
        self.roster += 1
        self.obstacle_bvh.has_changed |= bool(self.obstacle_bvh.count)

    def remove(self, rows: Ints) -> None:
        kept = np.delete(np.arange(len(self.ids)), rows)
        _compact(self.agents, kept)
        self.agents, self.ids = self._room[: len(kept)], self.ids[kept]
        self.roster += 1
        self.forget_roles()

    def forget_roles(self) -> None:
        """Call this after any change to the agents' `Roles`."""
        vars(self).pop("roles", None)

    @cached_property
    def roles(self) -> Roles:
        agents = self.agents
        pursuers, members = (np.flatnonzero(agents[name] != NONE) for name in ("target", "group"))
        members = members[np.argsort(agents["group"][members], kind="stable")]
        pursuers, parties = in_parties(agents, pursuers)
        return Roles(
            np.flatnonzero(agents["state"] == AgentState.DRIVEN),
            pursuers,
            np.searchsorted(self.ids, agents["target"][pursuers]),
            parties,
            members,
            np.flatnonzero(np.diff(agents["group"][members], prepend=NONE, append=NONE)),
            np.flatnonzero(are_touring(agents)),
        )

    def update_obstacles(self, seconds: float) -> None:
        """Set the velocities of obstacles and driven agents for a step, and index them."""
        agents, driven = self.agents, self.roles.driven
        if len(driven):
            set_velocities(agents, "position", driven, seconds)
        self.obstacle_bvh.prepare(agents[driven], seconds)

    def move(
        self, seconds: float, threads: int, go_on: Callable[[Ints, bool], None] = lambda *_: None
    ) -> None:
        """Advance everything by `seconds`, in ticks. `update_obstacles` must come first.

        `go_on` is given the agents who have passed a waypoint, and whether more ticks follow.
        """
        if not seconds:
            return
        ticks = math.ceil(seconds / LONGEST_TICK)
        for left in reversed(range(ticks)):
            self._tick(seconds / ticks, threads)
            if len(self.roles.tourers) and len(rows := self._passing(seconds / ticks)):
                go_on(rows, left > 0)
        self.obstacle_bvh.end_step(seconds)
        if len(self.roles.driven):
            end_glides(self.agents, "position", self.roles.driven)

    def frame(self) -> Frame:
        """Report the agents' state, and the events since the last frame."""
        entered, self._entered = np.concatenate([np.zeros((0, 2), np.int64), *self._entered]), []
        frame, self.is_waiting = take_frame(self.agents, self.ids, entered)
        return frame

    def _tick(self, seconds: float, threads: int) -> None:
        agents, roles, snapshot = self.agents, self.roles, self._snapshot
        tick, learning = self._next_tick(seconds), self.rules.learning
        if len(roles.pursuers):
            self._pursue(seconds)
        if len(roles.members):
            keep_together(agents, roles.members, roles.bounds, self.routes)
        obstacles = self.obstacle_bvh.obstacles
        if len(obstacles.nodes) or self.has_walls:
            show_turns(agents, self.routes)
        wakers = 0 if self.obstacle_bvh.has_changed else obstacles.first_mobile
        count = take_snapshot(agents, obstacles, wakers, snapshot)
        if count:
            share_way(agents, snapshot, self.routes, tick.storey)
            if len(self.footings.links.ids) or self.has_queues:
                take_turns(agents, self.routes, self.footings.links, self.ticks, seconds)
                self.has_queues = len(self.footings.links.ids) > 0
            self._move_all(count, tick, threads)
        if count and len(roles.pursuers):
            for rows, targets, scene in self._pursuers_by_profile():
                close_up(agents, rows, targets, snapshot, scene, tick)
        if count and learning is not None:
            self.rewards += learn(agents, snapshot, self.table, self.visits, learning, seconds)
        self.obstacle_bvh.advance(seconds)
        self.obstacle_bvh.has_changed = False

    def _passing(self, seconds: float) -> Ints:
        rows, found = self.roles.tourers, []
        for own, footing in self.by_profile(rows):
            scene, passes = (
                Scene(footing.query, self.obstacle_bvh.obstacles),
                np.empty(len(own), bool),
            )
            find_passing(self.agents, rows[own], scene, self.ticks, seconds, passes)
            found.append(rows[own[passes]])
        return np.concatenate(found)

    def _pursuers_by_profile(self) -> Iterator[tuple[Ints, Ints, Scene]]:
        pursuers, targets = self.roles.pursuers, self.roles.targets
        for own, footing in self.by_profile(pursuers):
            yield pursuers[own], targets[own], Scene(footing.query, self.obstacle_bvh.obstacles)

    def _pursue(self, seconds: float) -> None:
        agents, (_, pursuers, targets, parties, *_) = self.agents, self.roles
        taken = np.empty(SLOTS_PER_FOLLOWER * len(pursuers), np.bool_)
        for rows, own_targets, scene in self._pursuers_by_profile():
            profile = int(agents["profile"][rows[0]])
            take_slots(agents, pursuers, targets, parties, scene, profile, seconds, taken)
            pursue(agents, rows, own_targets, scene, seconds)

    def _move_all(self, count: int, tick: TickParameters, threads: int) -> None:
        """Run the tick's kernel over the snapshot's `count` bodies, split among threads."""
        agents, snapshot, routes = self.agents, self._snapshot, self.routes
        tasks = max(1, min(count // _AGENTS_PER_TASK, threads))
        spans = list(itertools.pairwise(count * task // tasks for task in range(tasks + 1)))
        scenes = [(self.scene_of(profile), profile) for profile in self.profiles]
        self._batches += [new_batch(snapshot, self._room) for _ in range(len(self._batches), tasks)]

        def run(task: int) -> bool:
            batch = self._batches[task]
            entered = [
                run_tick(snapshot, routes, scene, profile, self.table, batch, tick, *spans[task])
                for scene, profile in scenes
            ]
            return any(entered)

        if any(spread(run, tasks, threads)):
            rows = np.flatnonzero(agents["events"] & LINK_ENTRY)
            agents["events"][rows] -= LINK_ENTRY
            self._entered.append(np.column_stack([self.ids[rows], agents["link"][rows]]))

    def _next_tick(self, seconds: float) -> TickParameters:
        self.ticks += 1
        avoidance, arrival_distance, seed, replans, learning = self.rules
        return TickParameters(
            seconds,
            ((seed * 0x9E3779B97F4A7C15 + self.ticks) * 0xD1342543DE82EF95 >> 32) % 2**32,
            arrival_distance,
            storey=self.footings.storey,
            exploration=0.0 if learning is None else learning.exploration,
            uses_policy=avoidance in ("hybrid", "q"),
            sees_others=avoidance != "none",
            uses_orca=avoidance in ("hybrid", "orca"),
            replans=replans and avoidance != "none",
            learns=learning is not None,
        )


def roomy_or_as_they_are(spots: Places, roomy: Places) -> Places:
    return Places._make(
        np.where(roomy.nodes >= 0, new, old) for new, old in zip(roomy, spots, strict=True)
    )


@kernel
def _compact(agents: Records, kept: Ints) -> None:
    """Move the `kept` records to the front, in their order."""
    for row in range(len(kept)):
        if kept[row] != row:
            agents[row] = agents[kept[row]]
