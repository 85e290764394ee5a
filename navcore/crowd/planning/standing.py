"""The obstacles that routes go round, and the graphs that have them as barriers.

Cutting ground along an obstacle takes far longer than adding one. So the graphs take up only those
that have been in a route's way, and are made again only as often as an allowance of work lets them.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from navcore.arrays import Bools, Ints
from navcore.crowd.agents import NO_ROUTE, AgentState
from navcore.crowd.crowd import Crowd
from navcore.crowd.obstacle_bvh import REST, Bounds
from navcore.crowd.obstacles import Obstacles, Planning, Solid
from navcore.crowd.planning.cut_routes import Survey, Ways, find_cuts
from navcore.crowd.planning.work import Allowance
from navcore.crowd.routes import Legs, first_corners, on_foot
from navcore.ground.barriers import Barrier, area_of
from navcore.ground.extents import Extent, cropped
from navcore.ground.polygons import NEVER
from navcore.pathfinding.graphs.cache import GraphCache, Navmeshes
from navcore.pathfinding.graphs.changes import OutlineChange
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.records import Records
from navcore.shapes import Outline

_EVERYWHERE = Bounds(complex(-1e15, -1e15), complex(1e15, 1e15))
_HEIGHT_STEP = 0.25  # m. Bodies whose heights round down to the same share a graph.
_MOST_OPENINGS = 8  # that are judged one by one


class Footprint:
    """What stands, as graphs take it. Its barriers last, so what is cut from them does."""

    def __init__(self, outline: Outline, layers: int, on_terrain: bool) -> None:
        self.outline, self.layers, self._on_terrain = outline, layers, on_terrain
        self._barriers: dict[float, Barrier] = {}

    def barrier(self, graphs: GraphCache, height: float) -> Barrier:
        *_, underside, top = self.outline
        height = height if underside > -math.inf else 0.0
        if height not in self._barriers:
            area = cropped(area_of(self.outline), graphs.shared.bare_ground())
            extent = Extent(area, underside, top, self._on_terrain or top == math.inf)
            inset = graphs.shared.scenery.site.floorplan.inset
            # As the newest of all barriers, it lets a body out from under it, but through no block.
            self._barriers[height] = Barrier(
                area, extent.storeys_for(height), NEVER - 1, None, inset
            )
        return self._barriers[height]


def _footprint_of(obstacles: Obstacles, row: int) -> Footprint:
    solid: Solid = obstacles.solids[row]
    edges = obstacles.edges[solid.first_edge : solid.stop_edge].copy()
    outline = Outline(edges, *(getattr(solid, name) for name in Outline._fields[1:]))
    return Footprint(outline, int(solid.layers), bool(solid.on_terrain))


class Overlay:
    """Some obstacles, and the graphs that have been made with them."""

    def __init__(
        self, graphs: GraphCache, footprints: dict[int, Footprint], earlier: object = None
    ) -> None:
        """What was cut for an `earlier` overlay's navmeshes serves for as long as they are held."""
        self.footprints, self.generation, self._graphs = footprints, graphs.generation, graphs
        self._navmeshes: dict[tuple[int, float], Navmeshes] = {}
        self._views: dict[tuple[str, float, int, float], ProfileGraph] = {}
        self._earlier = earlier

    def followed_by(self, footprints: dict[int, Footprint]) -> "Overlay":
        return Overlay(self._graphs, footprints, self._navmeshes or self._earlier)

    @cached_property
    def layers(self) -> int:
        return int(np.bitwise_or.reduce([0, *(one.layers for one in self.footprints.values())]))

    @cached_property
    def has_undersides(self) -> bool:
        return any(one.outline.underside > -math.inf for one in self.footprints.values())

    def graph_for(
        self, agents: Records, rows: Ints, body: tuple[str, float]
    ) -> tuple[ProfileGraph | None, Bools]:
        """The first agent's graph, or None if it has no obstacles; and which agents share that."""
        masks = agents["mask"][rows] & np.uint32(self.layers)
        if not masks[0]:
            return None, masks == 0
        heights = agents["height"][rows] // _HEIGHT_STEP * _HEIGHT_STEP * self.has_undersides
        are_alike = (masks == masks[0]) & (heights == heights[0])
        graph = self._graph(*body, int(masks[0]), float(heights[0]))
        return graph, are_alike & (agents["graph"][rows] == agents["graph"][rows[0]])

    def _graph(self, profile: str, radius: float, mask: int, height: float) -> ProfileGraph:
        if (key := (profile, radius, mask, height)) not in self._views:
            footprints = (self.footprints[number] for number in sorted(self.footprints))
            barriers = [
                one.barrier(self._graphs, height) for one in footprints if one.layers & mask
            ]
            barriers = [barrier for barrier in barriers if not barrier.area.is_empty]
            navmeshes = self._navmeshes.setdefault((mask, height), {})
            self._views[key] = self._graphs.get_among(barriers, profile, radius, navmeshes)
        return self._views[key]


class StandingObstacles:
    """Keeps a world's graphs in step with the obstacles that matter to its routes."""

    def __init__(self, crowd: Crowd, graphs: GraphCache) -> None:
        self.revision = 0  # rises whenever the graphs' obstacles change
        self._crowd, self._graphs = crowd, graphs
        self._overlay = Overlay(graphs, {})
        self._wanted: list[int] = []  # the ids of the obstacles that the graphs have yet to take up
        self._cut: list[Ints] = []  # the ids of the agents who walk on until then
        self._allowance, self._age = Allowance(), 0.0

    @property
    def may_refresh(self) -> bool:
        return bool(self._allowance)

    @property
    def is_awaited(self) -> bool:
        """Whether any agents have routes that they should give up for better ones."""
        return bool(self._cut)

    def settle(self) -> None:
        """Forget what a saved world does not hold."""
        self._allowance, self._age = Allowance(), 0.0

    def restore(self) -> None:
        """Take up the obstacles that a loaded crowd's graphs had."""
        solids = self._crowd.obstacle_bvh.solids
        self._wanted = solids["id"][solids["planning"] != Planning.IGNORED].tolist()
        self.refresh()
        self.settle()

    def pass_time(self, seconds: float, budget: int) -> bool:
        """Count a step. Returns whether obstacles have come or gone for long enough to heed it."""
        bvh = self._crowd.obstacle_bvh
        self._allowance.earn(budget)
        if bvh.newcomers != Bounds() and (self._crowd.agents["route_end"] == NO_ROUTE).all():
            bvh.newcomers = Bounds()  # Each route is checked as it is found.
        has_news = bool(bvh.departures) or bvh.newcomers != Bounds()
        is_due = has_news and self._age >= REST and self.may_refresh
        self._age = self._age + seconds if has_news and not is_due else 0.0
        return is_due

    def check_newcomers(self) -> None:
        """Find the walkers whose routes are cut by obstacles that have come to stand."""
        crowd, agents = self._crowd, self._crowd.agents
        bounds, crowd.obstacle_bvh.newcomers = crowd.obstacle_bvh.newcomers, Bounds()
        if bounds == Bounds() or not crowd.rules.replans:
            return
        is_routed = (agents["route_end"] != NO_ROUTE) & (agents["state"] != AgentState.BLOCKED)
        rows = np.flatnonzero(is_routed)
        firsts = first_corners(agents, rows)
        start, heading = agents["leg_start"][rows], agents["leg_heading"][rows]
        passed = ((agents["position"][rows] - start) * heading.conjugate()).real
        starts = start + heading * passed.clip(0, agents["leg_length"][rows])
        ways = Ways(
            Legs(*crowd.routes[:4]), starts, firsts, agents["route_end"][rows] + np.int64(1)
        )
        self.replan_later(rows[self.are_cut(rows, ways, False, bounds)])

    def look_ahead(self, rows: Ints) -> None:
        """Want what stands straight between agents and their goals, which spares most a search."""
        crowd, firsts = self._crowd, 2 * np.arange(len(rows))
        if crowd.obstacle_bvh.count:
            starts, goals = (crowd.agents[field][rows] for field in ("position", "destination"))
            legs = on_foot(np.column_stack([starts, goals]).ravel(), crowd.floor_zs(rows).repeat(2))
            self.are_cut(rows, Ways(legs, starts, firsts, firsts + 2), True)

    def are_cut(self, rows: Ints, ways: Ways, trusts: bool, bounds: Bounds = _EVERYWHERE) -> Bools:
        """Whether obstacles that count cut each agent's way. The next `refresh` takes those up."""
        crowd, are_cut = self._crowd, np.zeros(len(rows), np.bool_)
        if not (crowd.obstacle_bvh.count and len(rows) and crowd.routes_heed_obstacles):
            return are_cut
        obstacles = crowd.obstacle_bvh.obstacles
        room = np.empty(len(obstacles.solids), np.int64)
        survey = Survey(*bounds, trusts, room, np.zeros(1, np.int64))
        for own, footing in crowd.by_profile(rows):
            some, found = ways.take(own), are_cut[own]
            find_cuts(obstacles, footing.ground, crowd.agents, rows[own], some, survey, found)
            are_cut[own] = found
        self._wanted += obstacles.solids["id"][room[: survey.used[0]]].tolist()
        return are_cut

    def replan_later(self, rows: Ints) -> None:
        if len(rows):
            self._cut.append(self._crowd.ids[rows])

    def refresh(self) -> tuple[Ints, list[OutlineChange]]:
        """Bring the graphs up to date. Returns the rows that should replan, and what has opened."""
        crowd, bvh = self._crowd, self._crowd.obstacle_bvh
        gone, bvh.departures = bvh.departures, []
        if gone or self._wanted:
            self._take_up([number for number, _ in gone])
        cut, self._cut = self._cut, []
        rows = np.flatnonzero(np.isin(crowd.ids, np.concatenate(cut))) if cut else crowd.ids[:0]
        boxes = [bounds for _, bounds in gone if crowd.rules.replans]
        while len(boxes) > _MOST_OPENINGS:
            boxes[-2:] = [boxes[-1].joined(boxes[-2])]
        profiles = self._graphs.profiles
        opened = [OutlineChange(profiles, *box, opens=True, closes=False) for box in boxes]
        return rows[crowd.agents["route_end"][rows] != NO_ROUTE], opened

    def _take_up(self, gone: list[int]) -> None:
        bvh, footprints = self._crowd.obstacle_bvh, dict(self._overlay.footprints)
        obstacles, wanted = bvh.obstacles, [number for number in self._wanted if number in bvh]
        for number in gone:
            footprints.pop(number, None)
        for number, row in zip(wanted, bvh.rows_of(wanted).tolist(), strict=True):
            if obstacles.solids[row].planning != Planning.IGNORED:
                obstacles.solids[row].planning = Planning.IN_GRAPHS
                footprints[number] = _footprint_of(obstacles, row)
        self._overlay, self._wanted = self._overlay.followed_by(footprints), []
        self._allowance.spend_on_graph(len(footprints))
        self.revision += 1

    def overlay_with(self, others: Sequence[Footprint] = ()) -> Overlay:
        """The obstacles that the graphs have now, and any others for the caller alone."""
        if self._overlay.generation != self._graphs.generation:
            self._overlay = self._overlay.followed_by(self._overlay.footprints)
        if not others:
            return self._overlay
        own = self._overlay.footprints
        return self._overlay.followed_by(own | dict(enumerate(others, max(own, default=0) + 1)))
