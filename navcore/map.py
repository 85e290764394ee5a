"""The `Map` facade: pathfinding, spatial queries, cost surfaces, sight and run-time edits."""

import math
import os
from collections.abc import Iterable, Sequence
from weakref import WeakSet, finalize

import numpy as np
from numpy.typing import ArrayLike

from navcore import checks, limits
from navcore.arrays import Bools, Floats, Floats32, Ints32
from navcore.crowd.policy import TABLE_SHAPE
from navcore.crowd.q_tables import usual_table
from navcore.errors import InputError, MapError
from navcore.ground import sight
from navcore.ground.polygons import HAIR
from navcore.ground.structures import checked_placement
from navcore.mesh import Mesh
from navcore.pathfinding.building.generated import bake_in_memory
from navcore.pathfinding.estimates import heuristic_maps
from navcore.pathfinding.field_batches import fields_of
from navcore.pathfinding.graphs import editing
from navcore.pathfinding.graphs.cache import GraphCache
from navcore.pathfinding.graphs.links import Link
from navcore.pathfinding.graphs.migration import migrated
from navcore.pathfinding.graphs.navmesh_graph import NavmeshGraph
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.saved_edits import NO_EDITS, edits_of, set_edits
from navcore.pathfinding.inference.device import Device
from navcore.pathfinding.planners import PlannerChoice, method_for
from navcore.pathfinding.route import Route, RouteStatus
from navcore.pathfinding.routes import (
    RouteSettings,
    end_to_end,
    plan_partly,
    plan_routes,
    plan_to_nearest,
)
from navcore.pathfinding.sampling import reachable_points
from navcore.pathfinding.search.protocols import UNLIMITED
from navcore.plane import as_rows
from navcore.profiles import built_in_profile
from navcore.schema.agents import MOST_RADIUS
from navcore.shapes import Box, Shape, Vector
from navcore.space import Space
from navcore.storage.archive import Archive, Bake
from navcore.storage.manifest import Q_TABLE
from navcore.terrain import georeference
from navcore.terrain.cover import FACTOR_RANGE
from navcore.terrain.damage import Damage
from navcore.terrain.places import Places, centres_of
from navcore.terrain.relief import checked_heights
from navcore.terrain.surface import Surface
from navcore.terrain.window import whole
from navcore.threads import thread_count


def load(path: str | os.PathLike[str], *, device: str = "auto") -> "Map":
    """Open a map that `navcore bake` wrote.

    Args:
        path: The `.nav` file.
        device: Where learned heuristics and batches of fields run: "cpu", "gpu" for any vendor's,
            "cuda", or "auto" for a real GPU if it works and otherwise the CPU.

    Returns:
        The map, with no edits.

    Raises:
        MapError: The file is missing, damaged, or of a newer format.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a map is opened by its path, not by a {type(path).__name__}")
    return _opened(Archive(path), Device(device))


def _opened(archive: Bake, device: Device) -> "Map":
    graphs, copies = GraphCache(*migrated(archive), device), WeakSet[Map]()
    finalize(copies, graphs.shared.pager.empty).atexit = False  # when the last copy is dropped
    return Map(archive, graphs, copies)


class Map:
    """Terrain with any structures on it, or a 3D level, to plan routes on. `load` opens one.

    Points are local metres: x east, y north and z up. Where there are storeys, z picks one. On
    terrain a point with no z is on the terrain; on a level z may be left out where there is only
    one floor. A point with no ground within a call's `snap` distance raises `InputError`.

    Costs are in the unit of the profile: seconds, metres or kilojoules. Threads and worlds may
    share a map, and all see its edits.
    """

    def __init__(self, archive: Bake, graphs: GraphCache, copies: "WeakSet[Map]") -> None:
        self._archive = archive
        self._level, self._place = graphs.manifest.level, graphs.manifest.georeference
        archive.edited_under(graphs, graphs.lock, graphs.building)
        self._open_graphs: GraphCache | None = graphs
        self._open_copies = copies  # this one among them
        copies.add(self)

    @staticmethod
    def from_heights(
        heights: ArrayLike, cell_size: float, profiles: str | Iterable[str] = ("adult",)
    ) -> "Map":
        """Make a map of terrain in memory, with no file, as for a generated world.

        It has no CRS, land cover, mesh or learned model, and has the default Q-table.

        Args:
            heights: Elevations in metres, as a north-up (rows, columns) array, which is copied.
                NaN, or a masked cell, is a hole.
            cell_size: The width of a cell in metres, from 0.001 to 1,000,000. The centre of the
                south-west cell is at (0, 0).
            profiles: The name or names of built-in profiles. The first is the default.

        Returns:
            The map, with no edits.
        """
        size = checks.number(cell_size, "cell_size", 1e-3, 1e6)
        chosen = {one.name: one for one in map(built_in_profile, checks.names(profiles) or [])}
        if not chosen:
            raise InputError("profiles must name at least one profile")
        for limit in limits.CELLS, limits.WHOLE_CELLS:
            limit.check(getattr(heights, "size", 0))  # before they are copied
        ground = checked_heights(heights, "heights")
        for limit in limits.CELLS, limits.WHOLE_CELLS:
            limit.check(ground.size)
        return _opened(bake_in_memory(ground, size, [*chosen.values()], usual_table()), Device())

    def copy(self) -> "Map":
        """Make a map that shares this one's bake and has its edits so far, but no later ones.

        Returns:
            The copy. It stays open when this map is closed.
        """
        ours, shared = self._graphs, self._graphs.shared
        theirs = GraphCache(shared.members, ours.manifest, shared.pager, shared.device)
        theirs.shared.models = shared.models
        copy = Map(self._archive, theirs, self._open_copies)
        with ours.lock:
            edits = edits_of(ours)
            theirs.next_link, theirs.next_structure = ours.next_link, ours.next_structure
        with theirs.lock.writing():
            set_edits(theirs, edits)
        return copy

    def reset(self) -> None:
        """Undo all edits. Worlds on the map go on, as after any other edit."""
        with self._graphs.lock.writing():
            set_edits(self._graphs, NO_EDITS)

    def __enter__(self) -> "Map":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the map's file and memory, as the end of a `with` block does.

        After that its queries and edits raise `MapError`, as do `step`, `spawn`, `set_goals` and
        `place` in its worlds. Arrays that it has returned stay valid, and its copies stay open.
        """
        graphs, self._open_graphs = self._open_graphs, None
        self._open_copies.discard(self)
        if graphs and not self._open_copies:
            graphs.shared.pager.empty()
            self._archive.close()

    def __repr__(self) -> str:
        if self._open_graphs is None:
            return f"<navcore.Map {self._archive.path.name}: closed>"
        rows, columns = self._ground.heights.shape
        what = "a level" if self.is_level else f"{rows} x {columns} cells of {self.cell_size:g} m"
        return f"<navcore.Map {self._archive.path.name}: {what}>"

    @property
    def is_level(self) -> bool:
        """True for a 3D level, which has `nodes` on many storeys; False for a terrain grid."""
        return self._level is not None

    @property
    def shape(self) -> tuple[int, int]:
        """The terrain grid's numbers of rows and columns. A level raises `MapError`."""
        self._require_terrain("grid", "nodes")
        rows, columns = self._ground.heights.shape
        return rows, columns

    @property
    def cell_size(self) -> float:
        """The width in metres of a terrain cell, or of the voxels that a level was baked with."""
        return self._ground.cell_size

    @property
    def heights(self) -> Floats32:
        """The terrain's elevations in metres, as a read-only, north-up (rows, columns) array.

        A hole is NaN. Later edits leave the array as it is. A level raises `MapError`.
        """
        self._require_terrain("grid", "nodes")
        with self._graphs.lock, self._graphs.building:
            self._damage.refuse()
            return self._graphs.shared.relief.snapshot()

    @property
    def nodes(self) -> Floats:
        """The centres of the parts of the ground, as an (N, 3) array in local metres.

        First come the terrain's cells, row by row, and then the convex polygons of all floors. A
        level has only polygons. Adding or removing a structure changes them; a block does not.
        """
        with self._graphs.lock:
            self._damage.refuse()
            heights, floors = (
                self._ground.heights.ravel().astype(float),
                self._space.floor_centres(),
            )
        cells = centres_of(self._ground, np.arange(len(heights))) if len(heights) else heights
        return np.concatenate([as_rows(cells, heights), floors])

    @property
    def links(self) -> list[tuple[str, Vector, Vector]]:
        """The baked off-mesh links, as (kind, start, end), indexed by link id.

        The kind is "drop", "jump", "teleporter", "lift" or "jump_pad", and the ends are (x, y, z)
        in local metres. Links from `add_link`, and the drops of structures from `add_structure`,
        have later ids, and are not listed.
        """
        links = self._graphs.shared.listed_links
        return [
            (one.kind, tuple(one.way[0].tolist()), tuple(one.way[-1].tolist())) for one in links
        ]

    @property
    def doors(self) -> dict[str, Box]:
        """A level's doors by name, each as a `Box` round its leaves. All start open."""
        doors = self._level.doors if self._level else {}
        return {name: Box(door.centre, door.size) for name, door in doors.items()}

    @property
    def marks(self) -> list[tuple[str, Vector]]:
        """A level's spawn points and items, as (class name, (x, y, z) in local metres)."""
        return list(self._level.marks) if self._level else []

    @property
    def profiles(self) -> tuple[str, ...]:
        """The names of the baked profiles. The first is the default."""
        return self._graphs.profiles

    @property
    def revision(self) -> int:
        """A counter that is 0 on loading, and rises with every edit that changes the map."""
        return self._graphs.shared.revision

    @property
    def provider(self) -> str:
        """The name of the ONNX Runtime provider that runs this map's models."""
        models = (one for info in self._graphs.manifest.profiles for one in info.models.values())
        return self._graphs.shared.device.provider_for(any(model.dense for model in models))

    def to_local(self, points: ArrayLike, crs: object = None) -> Floats:
        """Convert points to local metres from the source's coordinates, or from another CRS.

        Args:
            points: One point, or an (N, 2) or (N, 3) array, with longitude or easting first. On a
                level whose source has y up, a point of two numbers is (x, z).
            crs: The points' CRS, in any form that pyproj takes, such as "EPSG:4326"; z is then left
                as it is. None means the source's own coordinates, whose z is converted to metres as
                the bake did, with `--z-scale` and `--z-offset`.

        Returns:
            The points in local metres, in the shape that they were given.
        """
        given, terrain = checks.points(points, "points"), self._graphs.manifest.terrain
        local = georeference.to_local(self._place, self._turned(given, 1), crs, terrain)
        return local.reshape(np.shape(points))

    def to_source(self, points: ArrayLike) -> Floats:
        """Convert points from local metres to the source's CRS, units and axes.

        Args:
            points: The points to convert, in local metres: one point, or an (N, 2) or (N, 3) array.

        Returns:
            The points in the shape that they were given, with longitude or easting first. Any z is
            the source's own value, with `--z-scale` and `--z-offset` undone.
        """
        source = georeference.to_source(self._place, checks.points(points, "points"))
        return self._turned(source, -1).reshape(np.shape(points))

    def route(
        self,
        start: ArrayLike,
        goal: ArrayLike,
        profile: str | None = None,
        planner: str = "auto",
        smooth: bool = True,
        *,
        via: ArrayLike | None = None,
        radius: float | None = None,
        max_excess: float | None = None,
        model: str | None = None,
        partial: bool = False,
        threads: int | None = None,
        budget: int | None = None,
        snap: float | None = None,
    ) -> Route:
        """Find a least-cost path between two points.

        Args:
            start: Where the route begins, as (x, y) or (x, y, z) in local metres.
            goal: Where the route ends, as (x, y) or (x, y, z) in local metres.
            profile: One of `Map.profiles`. None means the first.
            planner: "auto" (chosen by the bake), "fast" (HPA*), "exact" (A* with landmarks),
                "astar", "bidirectional", "bidirectional-first", "learned" or
                "learned-bidirectional". docs/routes.md compares them.
            smooth: True gives an any-angle path from the exact start to the exact goal. False gives
                every cell's centre and polygon's waypoint on the way, and the sum of the arcs.
            via: Waypoints to pass in order, as an (N, 2) or (N, 3) array in local metres.
            radius: Metres of clearance from walls, blocks, holes and the map's edge, from 0 to
                1,000. None means 0 on terrain, and the profile's radius on a level.
            max_excess: The most by which the cost may exceed that of the best path of cells, as a
                share of at least 0, so 0.02 is 2%. None leaves the planner's own bound.
            model: The name of the model for a learned planner. None means the first. Naming one
                makes "auto" mean "learned", held within 5% of the best.
            partial: Whether a goal that is unreachable, or off the ground, gives a route to the
                nearest reachable cell centre.
            threads: The most threads to use, at least 1. None means all cores.
            budget: The most nodes that one search may expand, at least 0. None means no limit.
            snap: How many metres a point may be moved to reach the ground, at least 0. None means
                one cell on terrain, and the baked body's height on a level.

        Returns:
            The route. An unreachable goal is reported in its `status`, and raises nothing.
        """
        starts, goals = checks.point(start, "the start")[None], checks.point(goal, "the goal")[None]
        if via is not None:
            starts, stops, goals = map(_with_z, (starts, checks.points(via, "via"), goals))
            limits.ROUTES.check(len(stops) + 1)
            if not partial:  # So that an error names the waypoint, and not a leg's start.
                with self._graphs.lock:
                    self._space.snap(stops, snap, "waypoint")
            starts, goals = np.vstack([starts, stops]), np.vstack([stops, goals])
        with self._graphs.lock:
            graph, choice = (
                self._graph(profile, radius, smooth),
                PlannerChoice(planner, max_excess, model),
            )
            settings = self._settings(graph, choice, smooth, threads, budget)
            # With `partial`, a leg has a start only if the one before it gets there.
            count = 1 if partial else len(goals)
            legs = self._plan(settings, starts[:count], goals[:count], bool(partial), snap)
            while (done := len(legs)) < len(goals) and legs[-1].status == RouteStatus.FOUND:
                legs += self._plan(settings, starts[None, done], goals[None, done], True, snap)
        return legs[0] if len(legs) == 1 else end_to_end(legs)

    def routes(
        self,
        starts: ArrayLike,
        goals: ArrayLike,
        profile: str | None = None,
        planner: str = "auto",
        smooth: bool = True,
        threads: int | None = None,
        *,
        radius: float | None = None,
        max_excess: float | None = None,
        model: str | None = None,
        partial: bool = False,
        budget: int | None = None,
        snap: float | None = None,
    ) -> Sequence[Route]:
        """Find a least-cost path for each pair of a start and a goal, in one batch.

        Starts and goals pair up row by row, and a single start or goal serves every pair.

        Args:
            starts: The starts, in local metres: one point, or an (N, 2) or (N, 3) array.
            goals: The goals, in local metres: one point, or an (N, 2) or (N, 3) array.
            profile: One of `Map.profiles`. None means the first.
            planner: "auto" (chosen by the bake), "fast" (HPA*), "exact" (A* with landmarks),
                "astar", "bidirectional", "bidirectional-first", "learned" or
                "learned-bidirectional". docs/routes.md compares them.
            smooth: True gives an any-angle path from the exact start to the exact goal. False gives
                every cell's centre and polygon's waypoint on the way, and the sum of the arcs.
            threads: The most threads to use, at least 1. None means all cores.
            radius: Metres of clearance from walls, blocks, holes and the map's edge, from 0 to
                1,000. None means 0 on terrain, and the profile's radius on a level.
            max_excess: The most by which the cost may exceed that of the best path of cells, as a
                share of at least 0, so 0.02 is 2%. None leaves the planner's own bound.
            model: The name of the model for a learned planner. None means the first. Naming one
                makes "auto" mean "learned", held within 5% of the best.
            partial: Whether a goal that is unreachable, or off the ground, gives a route to the
                nearest reachable cell centre.
            budget: The most nodes that one search may expand, at least 0. None means no limit.
            snap: How many metres a point may be moved to reach the ground, at least 0. None means
                one cell on terrain, and the baked body's height on a level.

        Returns:
            A `Route` for each pair, in order.
        """
        start_rows, goal_rows = checks.pairs(starts, goals, "goals")
        limits.ROUTES.check(len(start_rows))
        with self._graphs.lock:
            graph, choice = (
                self._graph(profile, radius, smooth),
                PlannerChoice(planner, max_excess, model),
            )
            settings = self._settings(graph, choice, smooth, threads, budget)
            return self._plan(settings, start_rows, goal_rows, bool(partial), snap)

    def route_to_nearest(
        self,
        start: ArrayLike,
        goals: ArrayLike,
        profile: str | None = None,
        planner: str = "auto",
        smooth: bool = True,
        *,
        radius: float | None = None,
        max_excess: float | None = None,
        model: str | None = None,
        snap: float | None = None,
    ) -> tuple[int | None, Route]:
        """Find a path to whichever of several goals costs least to reach, before smoothing.

        Args:
            start: Where the route begins, as (x, y) or (x, y, z) in local metres.
            goals: The goals to choose among, in local metres: one point, or an (N, 2) or (N, 3)
                array.
            profile: One of `Map.profiles`. None means the first.
            planner: "auto" (chosen by the bake), "fast" (HPA*), "exact" (A* with landmarks),
                "astar", "bidirectional", "bidirectional-first", "learned" or
                "learned-bidirectional". docs/routes.md compares them.
            smooth: True gives an any-angle path from the exact start to the exact goal. False gives
                every cell's centre and polygon's waypoint on the way, and the sum of the arcs.
            radius: Metres of clearance from walls, blocks, holes and the map's edge, from 0 to
                1,000. None means 0 on terrain, and the profile's radius on a level.
            max_excess: The most by which the cost may exceed that of the best path of cells, as a
                share of at least 0, so 0.02 is 2%. None leaves the planner's own bound.
            model: The name of the model for a learned planner. None means the first. Naming one
                makes "auto" mean "learned", held within 5% of the best.
            snap: How many metres a point may be moved to reach the ground, at least 0. None means
                one cell on terrain, and the baked body's height on a level.

        Returns:
            The chosen goal's index, and the `Route` to it. If no goal can be reached, the index is
            None and the route's status is `UNREACHABLE`.
        """
        start_row, goal_rows = checks.point(start, "the start")[None], checks.points(goals, "goals")
        limits.ROUTES.check(len(goal_rows))
        with self._graphs.lock:
            graph, choice = (
                self._graph(profile, radius, smooth),
                PlannerChoice(planner, max_excess, model),
            )
            settings = self._settings(graph, choice, smooth, threads=1, budget=None)
            here = self._places(settings.graph, start_row, snap, "start")
            there = self._places(settings.graph, goal_rows, snap, "goal")
            return plan_to_nearest(settings, here, there)

    def cost_field(
        self,
        points: ArrayLike,
        profile: str | None = None,
        direction: str = "from",
        *,
        radius: float | None = None,
        snap: float | None = None,
    ) -> Floats:
        """Compute a cost surface: each cell's least cost from or to any of the points.

        The costs are exact, between cell centres. A cost surface to a goal is also known as a
        Dijkstra map, or as the integration field of a flow field.

        Args:
            points: The sources or goals, in local metres: one point, or an (N, 2) or (N, 3) array.
            profile: One of `Map.profiles`. None means the first.
            direction: "from" for the cost of travel away from the points, or "to" for travel
                towards them.
            radius: Metres of clearance from walls, blocks, holes and the map's edge, from 0 to
                1,000. None means 0.
            snap: How many metres a point may be moved to reach the ground, at least 0. None means
                one cell.

        Returns:
            A north-up (rows, columns) array in the profile's unit, with inf where a cell is
            unreachable.

        Raises:
            MapError: The map is a level. Use `node_costs` there.
        """
        self._require_terrain("cost field", "node_costs")
        costs = self.node_costs(points, profile, direction, radius=radius, snap=snap)
        return costs[: math.prod(self.shape)].reshape(self.shape)

    def cost_fields(
        self,
        points: ArrayLike,
        profile: str | None = None,
        direction: str = "from",
        smooth: bool = False,
        threads: int | None = None,
        *,
        radius: float | None = None,
        snap: float | None = None,
    ) -> Floats32:
        """Compute a cost surface for each of many points, in one batch.

        Each is that point's `cost_field` in single precision, and a batch is several times quicker.

        Args:
            points: The sources or goals, in local metres: one point, or an (N, 2) or (N, 3) array.
            profile: One of `Map.profiles`. None means the first.
            direction: "from" for the cost of travel away from each point, or "to" for travel
                towards it.
            smooth: Must be False: the fields follow the arcs between cells' centres.
            threads: The most threads to use, at least 1. None means all cores.
            radius: Metres of clearance from walls, blocks, holes and the map's edge, from 0 to
                1,000. None means 0.
            snap: How many metres a point may be moved to reach the ground, at least 0. None means
                one cell.

        Returns:
            A north-up (points, rows, columns) array in the profile's unit, with inf where a cell is
            unreachable.

        Raises:
            MapError: The map is a level. Use `node_costs` there.
        """
        self._require_terrain("cost fields", "node_costs")
        if smooth:
            raise InputError("fields follow the arcs between cells, so smooth must be False")
        backwards = checks.choice(direction, ("from", "to"), "direction") == "to"
        with self._graphs.lock:
            graph, threads = self._graph(profile, radius), thread_count(threads)
            nodes = self._places(graph, checks.points(points, "points"), snap, "point").nodes
            limits.RESULT_BYTES.check(4 * len(nodes) * graph.node_count)
            fields = graph.listed(fields_of(graph, nodes, backwards, threads))
        return fields[:, : math.prod(self.shape)].reshape(-1, *self.shape)

    def node_costs(
        self,
        points: ArrayLike,
        profile: str | None = None,
        direction: str = "from",
        *,
        radius: float | None = None,
        snap: float | None = None,
    ) -> Floats:
        """Compute each node's exact least cost from or to any of the points, on any kind of map.

        Args:
            points: The sources or goals, in local metres: one point, or an (N, 2) or (N, 3) array.
            profile: One of `Map.profiles`. None means the first.
            direction: "from" for the cost of travel away from the points, or "to" for travel
                towards them.
            radius: Metres of clearance from walls, blocks, holes and the map's edge, from 0 to
                1,000. None means 0 on terrain, and the profile's radius on a level.
            snap: How many metres a point may be moved to reach the ground, at least 0. None means
                one cell on terrain, and the baked body's height on a level.

        Returns:
            A cost in the profile's unit for each of `Map.nodes`, with inf where one is unreachable.
        """
        backwards = checks.choice(direction, ("from", "to"), "direction") == "to"
        with self._graphs.lock:
            graph = self._graph(profile, radius)
            nodes = self._places(graph, checks.points(points, "points"), snap, "point").nodes
            return graph.listed(graph.field(nodes, backwards))

    def heuristic_maps(
        self,
        goals: ArrayLike,
        profile: str | None = None,
        model: str | None = None,
        *,
        threads: int | None = None,
        snap: float | None = None,
    ) -> Floats32:
        """Estimate the cost from every cell to each goal with a learned model, in one batch.

        These are the estimates that the `learned` planner searches with, before its weight.

        Args:
            goals: The goals, in local metres: one point, or an (N, 2) or (N, 3) array.
            profile: One of `Map.profiles`. None means the first.
            model: The name of one of the profile's models. None means the first. "exact" gives
                the true costs, on any map and with no model.
            threads: The most threads to use, at least 1. None means all cores.
            snap: How many metres a point may be moved to reach the ground, at least 0. None means
                one cell.

        Returns:
            A north-up (goals, rows, columns) array in the profile's unit. It is 0 at the goal, and
            inf where the goal is unreachable.

        Raises:
            MapError: The map has no model for the profile, or is a level. Use `node_heuristics`
                there.
        """
        self._require_terrain("heuristic maps", "node_heuristics")
        estimates = self.node_heuristics(goals, profile, model, threads=threads, snap=snap)
        return estimates[:, : math.prod(self.shape)].reshape(-1, *self.shape)

    def node_heuristics(
        self,
        goals: ArrayLike,
        profile: str | None = None,
        model: str | None = None,
        *,
        threads: int | None = None,
        snap: float | None = None,
    ) -> Floats32:
        """Estimate the cost from every node to each goal with a learned model, on any map.

        Args:
            goals: The goals, in local metres: one point, or an (N, 2) or (N, 3) array.
            profile: One of `Map.profiles`. None means the first.
            model: The name of one of the profile's models. None means the first. "exact" gives
                the true costs, on any map and with no model.
            threads: The most threads to use, at least 1. None means all cores.
            snap: How many metres a point may be moved to reach the ground, at least 0. None means
                one cell on terrain, and the baked body's height on a level.

        Returns:
            A (goals, nodes) array in the profile's unit, in the order of `Map.nodes`. It is 0 at
            the goal, and inf where the goal is unreachable.

        Raises:
            MapError: The map has no model for the profile.
        """
        with self._graphs.lock:
            graph, threads = self._graph(profile), thread_count(threads)
            nodes = self._places(graph, checks.points(goals, "goals"), snap, "goal").nodes
            limits.RESULT_BYTES.check(4 * len(nodes) * graph.node_count)
            if model == "exact" and model not in graph.info.models:
                return graph.listed(fields_of(graph, nodes, True, threads))
            return graph.listed(heuristic_maps(graph, graph.model(model), nodes, threads))

    def height_at(self, points: ArrayLike) -> Floats:
        """Look up the elevation of the ground under points.

        Args:
            points: Where to look, in local metres: one point, or an (N, 2) or (N, 3) array.

        Returns:
            Metres, or NaN where there is no ground. One point gives a number, and N give an array.
        """
        with self._graphs.lock:
            self._damage.refuse_near(given := checks.points(points, "points"))
            spots = self._space.under(given)
            return checks.one_or_many(_lifted(self._space, spots)[:, 2], points)

    def nearest_walkable(
        self,
        points: ArrayLike,
        distance: float,
        *,
        profile: str | None = None,
        radius: float | None = None,
    ) -> Floats:
        """Find the nearest walkable position to each point.

        Args:
            points: Where to look, in local metres: one point, or an (N, 2) or (N, 3) array.
            distance: How many metres away to look, at least 0. It may be infinite.
            profile: One of `Map.profiles`. None means the first.
            radius: Metres of clearance from walls, blocks, holes and the map's edge, from 0 to
                1,000. None means 0 on terrain, and the profile's radius on a level.

        Returns:
            (x, y, z) in local metres, or NaNs where no open ground is that near. One point gives
            (3,), and N give (N, 3).
        """
        given, reach = checks.points(points, "points"), checks.distance(distance, "distance")
        with self._graphs.lock:
            graph = self._graph(profile, radius)
            self._damage.refuse_near(given)
            return checks.one_or_many(
                _lifted(graph.space, graph.nearest_standing(given, reach)), points
            )

    def raycast(
        self,
        starts: ArrayLike,
        ends: ArrayLike,
        profile: str | None = None,
        *,
        radius: float | None = None,
        snap: float | None = None,
    ) -> tuple[Bools, Floats]:
        """Test whether a body can walk in a straight line from each start to its end.

        The ray follows the ground and takes no links. It stops at a hole, a wall, a blocked or
        impassable cell, the map's edge, or a slope past the profile's limits. Starts and ends pair
        up row by row, and a single one serves every pair.

        Args:
            starts: The starts, in local metres: one point, or an (N, 2) or (N, 3) array.
            ends: The ends, in local metres: one point, or an (N, 2) or (N, 3) array. They are not
                snapped, and may be off the map.
            profile: One of `Map.profiles`. None means the first.
            radius: Metres of clearance from walls, blocks, holes and the map's edge, from 0 to
                1,000. None means 0 on terrain, and the profile's radius on a level.
            snap: How many metres a point may be moved to reach the ground, at least 0. None means
                one cell on terrain, and the baked body's height on a level.

        Returns:
            Whether each line is clear, and the last walkable (x, y, z) on it in local metres. One
            pair gives a bool and (3,), and N pairs give (N,) and (N, 3).
        """
        start_rows, end_rows = checks.pairs(starts, ends, "ends")
        with self._graphs.lock:
            graph = self._graph(profile, radius)
            self._damage.refuse_near(start_rows, end_rows)
            begun = self._space.rows_of(self._space.snap(start_rows, snap, "start"))
            kept = graph.given_radius if isinstance(graph, NavmeshGraph) else 0.0
            clear, rows = graph.space.cast_rays(graph.cost_params, kept, begun, end_rows)
        return checks.one_or_many(clear, starts, ends), checks.one_or_many(rows, starts, ends)

    def reachable(
        self,
        starts: ArrayLike,
        goals: ArrayLike,
        profile: str | None = None,
        *,
        radius: float | None = None,
        snap: float | None = None,
    ) -> Bools:
        """Test whether any route leads from each start to its goal, without a search.

        Starts and goals pair up row by row, and a single start or goal serves every pair.

        Args:
            starts: The starts, in local metres: one point, or an (N, 2) or (N, 3) array.
            goals: The goals, in local metres: one point, or an (N, 2) or (N, 3) array.
            profile: One of `Map.profiles`. None means the first.
            radius: Metres of clearance from walls, blocks, holes and the map's edge, from 0 to
                1,000. None means 0 on terrain, and the profile's radius on a level.
            snap: How many metres a point may be moved to reach the ground, at least 0. None means
                one cell on terrain, and the baked body's height on a level.

        Returns:
            A bool for one pair, and an (N,) array for N pairs.
        """
        start_rows, goal_rows = checks.pairs(starts, goals, "goals")
        with self._graphs.lock:
            graph = self._graph(profile, radius)
            self._damage.refuse_near(start_rows)
            self._damage.refuse_near(goal_rows)
            ends = graph.space.snap_pairs(start_rows, goal_rows, snap)
            here, there = map(graph.enter, ends)
            return checks.one_or_many(graph.reach.joined(here.nodes, there.nodes), starts, goals)

    def random_points(
        self,
        start: ArrayLike,
        count: int,
        seed: int = 0,
        profile: str | None = None,
        *,
        within: float | None = None,
        radius: float | None = None,
        snap: float | None = None,
    ) -> Floats:
        """Draw points uniformly from the ground that can be reached from a start.

        Args:
            start: The point to reach them from, as (x, y) or (x, y, z) in local metres.
            count: How many points to draw, at least 0.
            seed: The random seed, a whole number of at least 0.
            profile: One of `Map.profiles`. None means the first.
            within: The most metres from the start in a straight line, at least 0. None means no
                limit.
            radius: Metres of clearance from walls, blocks, holes and the map's edge, from 0 to
                1,000. None means 0 on terrain, and the profile's radius on a level.
            snap: How many metres a point may be moved to reach the ground, at least 0. None means
                one cell on terrain, and the baked body's height on a level.

        Returns:
            A (count, 3) array in local metres.

        Raises:
            InputError: The start is blocked, or has too little clearance.
        """
        count, seed = checks.whole(count, "count", 0), checks.whole(seed, "seed", 0)
        limits.POINTS.check(count)
        reach = math.inf if within is None else checks.distance(within, "within")
        with self._graphs.lock:
            graph = self._graph(profile, radius)
            here = self._places(graph, checks.point(start, "the start")[None], snap, "start")
            if here.nodes[0] < 0:
                raise InputError(
                    "nothing can be reached from the start: it is blocked, or has too little room"
                )
            return graph.space.rows_of(reachable_points(graph, here, count, seed, reach))

    def line_of_sight(
        self,
        observers: ArrayLike,
        targets: ArrayLike,
        *,
        eye_height: ArrayLike = 1.7,
        target_height: ArrayLike = 1.7,
        max_distance: ArrayLike | None = None,
        curvature: bool = True,
        refraction: float | None = None,
        threads: int | None = None,
        snap: float | None = None,
    ) -> Bools:
        """Test whether each observer can see its target.

        Observers and targets pair up row by row, and a single one serves every pair. The terrain
        and the structures' triangles hide things; blocks and obstacles do not.

        Args:
            observers: Where the observers stand, in local metres: one point, or an (N, 2) or (N, 3)
                array. A z picks the storey.
            targets: Where the targets stand, in local metres: one point, or an (N, 2) or (N, 3)
                array. A z picks the storey.
            eye_height: The eye's metres above the ground, at least 0: one value, or one for each
                observer.
            target_height: The target's metres above the ground, at least 0: one value, or one for
                each observer. 0 asks about the ground itself.
            max_distance: The range in horizontal metres, at least 0 and inclusive: one value, or
                one for each observer. None means no limit.
            curvature: Whether the ground curves with the planet or moon of the map's CRS. The
                Earth, and a map with no CRS, have a radius of 6,371 km.
            refraction: The share of that curvature which light follows, from -1 to 1. None means
                1/7 on the Earth, and 0 elsewhere.
            threads: The most threads to use, at least 1. None means all cores.
            snap: How many metres a point may be moved to reach the ground, at least 0. None means
                one cell.

        Returns:
            A bool for one pair, and an (N,) array for N pairs.

        Raises:
            MapError: The map is a level.
        """
        self._require_terrain("sight", "raycast")
        here, there = checks.pairs(observers, targets, "targets", "observers")
        sight_params = sight.checked_sight_params(
            len(here), eye_height, target_height, max_distance, curvature, refraction, self._place
        )
        with self._graphs.lock:
            space, scene = self._space, self._graphs.shared.landscape()
            self._damage.refuse_near(here, there)
            eyes = space.rows_of(space.snap(here, snap, "observer"))
            aims = space.rows_of(space.snap(there, snap, "target"))
            seen = sight.lines_of_sight(scene, eyes, aims, sight_params, thread_count(threads))
        return checks.one_or_many(seen, observers, targets)

    def viewshed(
        self,
        observers: ArrayLike,
        *,
        eye_height: ArrayLike = 1.7,
        target_height: ArrayLike = 1.7,
        max_distance: ArrayLike | None = None,
        curvature: bool = True,
        refraction: float | None = None,
        threads: int | None = None,
        snap: float | None = None,
    ) -> Ints32:
        """Compute a cumulative viewshed: how many observers see a target at each cell's centre.

        Args:
            observers: Where the observers stand, in local metres: one point, or an (N, 2) or (N, 3)
                array. A z picks the storey.
            eye_height: The eye's metres above the ground, at least 0: one value, or one for each
                observer.
            target_height: The target's metres above the ground, at least 0: one value, or one for
                each observer. 0 asks about the ground itself.
            max_distance: The range in horizontal metres, at least 0 and inclusive: one value, or
                one for each observer. None means no limit.
            curvature: Whether the ground curves with the planet or moon of the map's CRS. The
                Earth, and a map with no CRS, have a radius of 6,371 km.
            refraction: The share of that curvature which light follows, from -1 to 1. None means
                1/7 on the Earth, and 0 elsewhere.
            threads: The most threads to use, at least 1. None means all cores.
            snap: How many metres a point may be moved to reach the ground, at least 0. None means
                one cell.

        Returns:
            A north-up (rows, columns) array of counts. A hole counts 0.

        Raises:
            MapError: The map is a level.
        """
        self._require_terrain("sight", "raycast")
        here = checks.points(observers, "observers")
        limits.OBSERVERS.check(len(here))
        sight_params = sight.checked_sight_params(
            len(here), eye_height, target_height, max_distance, curvature, refraction, self._place
        )
        with self._graphs.lock:
            space, scene = self._space, self._graphs.shared.landscape()
            farthest = math.inf if max_distance is None else float(np.max(max_distance, initial=0))
            self._damage.refuse_near(here, reach=farthest)
            eyes = space.rows_of(space.snap(here, snap, "observer"))
            return sight.count_observers(scene, eyes, sight_params, thread_count(threads))

    def set_heights(self, patch: ArrayLike, row: int = 0, col: int = 0) -> None:
        """Replace the heights of a rectangle of terrain, as by digging or building up.

        Blocks, cost factors and land cover stay where they are. A link is out of use while either
        end is over a hole.

        Args:
            patch: The new elevations in metres, as a north-up (rows, columns) array. NaN, or a
                masked cell, digs a hole, and a number fills one.
            row: The row of `Map.heights` on which the patch's first row lies, at least 0.
            col: The column on which its first column lies, at least 0.

        Raises:
            InputError: The patch is not all on the map, or would leave it no ground.
            MapError: The map is a level.
        """
        heights, shape = checked_heights(patch, "the patch"), self.shape
        window = whole(heights.shape).moved(
            checks.whole(row, "row", 0), checks.whole(col, "col", 0)
        )
        if window.bottom > shape[0] or window.right > shape[1]:
            raise InputError(
                "a patch of {} x {} cells at row {} and col {} is not all on the map, which has "
                "{} rows and {} columns".format(*heights.shape, row, col, *shape)
            )
        with self._graphs.lock.writing():
            if not self._graphs.shared.relief.ground_cells_with(window, heights):
                raise InputError("the patch would leave the map no ground")
            self._graphs.set_heights(window, heights)

    def block(self, area: Shape | Bools) -> None:
        """Make an area impassable, like carving a navmesh. Its heights stay as they are.

        A shape blocks its exact outline. A 3D `Box` is in the way only of the profiles whose
        bodies would touch it.

        Args:
            area: A `Box`, `Circle` or `Polygon`; or a boolean array with the map's `shape`,
                north-up, or with an item for each of a level's `nodes`.
        """
        with self._graphs.lock.writing():
            editing.block(self._graphs, area, self.profiles)

    def unblock(self, area: Shape | Bools) -> None:
        """Reopen exactly an area, whichever edits blocked it. Holes and structures stay.

        Args:
            area: A `Box`, `Circle` or `Polygon`; or a boolean array with the map's `shape`,
                north-up, or with an item for each of a level's `nodes`.
        """
        with self._graphs.lock.writing():
            editing.unblock(self._graphs, area, self.profiles)

    def add_structure(self, mesh: Mesh, at: ArrayLike = (0, 0, 0), angle: float = 0) -> int:
        """Place a building, a bridge or a wall. Its floors join the ground where bodies can step.

        Args:
            mesh: Its triangles, about its own origin.
            at: Where that origin goes, as (x, y, z) in local metres.
            angle: Radians by which it is turned anticlockwise, seen from above.

        Returns:
            The structure's id, which is never used again.

        Raises:
            InputError: It lies wholly off the terrain.
        """
        with self._graphs.lock.writing():
            return editing.add_structure(self._graphs, checked_placement(mesh, at, angle))

    def remove_structure(self, structure: int) -> None:
        """Remove a structure that was added at run time.

        Args:
            structure: The id that `add_structure` returned.
        """
        with self._graphs.lock.writing():
            editing.remove_structure(self._graphs, checks.whole(structure, "a structure's id", 0))

    def shut_door(self, name: str) -> None:
        """Shut one of a level's doors, by blocking the floor on which a body would touch it.

        Args:
            name: The door's name, which is a key of `Map.doors`.
        """
        self._set_door(name, True)

    def open_door(self, name: str) -> None:
        """Open one of a level's doors. This clears any block on its floor but another shut door's.

        Args:
            name: The door's name, which is a key of `Map.doors`.
        """
        self._set_door(name, False)

    def scale_cost(
        self, area: Shape | Bools, factor: float, *, profiles: str | Iterable[str] | None = None
    ) -> None:
        """Set an area's cost, as a multiple of its baked cost.

        The factor steers routes, and does not change how fast agents walk.

        Args:
            area: A `Box`, `Circle` or `Polygon`, which on terrain covers every cell that it
                overlaps; or a boolean array with the map's `shape`, north-up, or with an item for
                each of a level's `nodes`.
            factor: The multiple, from 0.001 to 1,000,000. It replaces any earlier one, so 1
                restores the baked cost.
            profiles: The name or names of the profiles that the edit applies to. None means all.
        """
        factor = checks.number(factor, "factor", *FACTOR_RANGE)
        names = self._graphs.chosen(profiles)
        with self._graphs.lock.writing():
            editing.scale_cost(self._graphs, area, factor, names)

    def add_link(
        self,
        start: ArrayLike,
        end: ArrayLike,
        cost: float,
        capacity: int | None = None,
        manual: bool = False,
        *,
        two_way: bool = True,
        profiles: str | Iterable[str] | None = None,
        snap: float | None = None,
    ) -> int:
        """Add an off-mesh link, such as a ferry or a ladder, between two points.

        The link is out of use while either end is blocked.

        Args:
            start: Where the link is entered, as (x, y) or (x, y, z) in local metres.
            end: Where it is left, in the same form. In the start's own cell, routes take the link
                only if a block or a structure cuts that cell.
            cost: The cost of crossing, in each profile's unit, at least 0.
            capacity: How many agents of a world may be on it at once, at least 1. The others queue.
                None means any number.
            manual: Whether an agent who enters it stays `CROSSING`, where it entered, until
                `World.finish_links`.
            two_way: Whether the link may also be crossed from its end to its start.
            profiles: The name or names of the profiles that the edit applies to. None means all.
            snap: How many metres a point may be moved to reach the ground, at least 0. None means
                one cell on terrain, and the baked body's height on a level.

        Returns:
            The link's id, as `remove_link`, `Route.links` and `Frame.entered` use it.
        """
        cost, names = checks.number(cost, "cost", 0), self._graphs.chosen(profiles)
        capacity = None if capacity is None else checks.whole(capacity, "capacity", 1)
        with self._graphs.lock.writing():
            (first, first_z), (last, last_z) = (
                self._link_end(start, "start", snap),
                self._link_end(end, "end", snap),
            )
            ends = first.points[0], last.points[0]
            if abs(ends[0] - ends[1]) < HAIR and first.nodes[0] == last.nodes[0]:
                raise InputError("a link's ends must be two different points")
            link = Link(*ends, cost, bool(two_way), names, first_z, last_z, capacity, bool(manual))
            return self._graphs.add_link(link)

    def remove_link(self, link: int) -> None:
        """Remove an off-mesh link that was added at run time.

        Args:
            link: The id that `add_link` returned. Baked links cannot be removed.
        """
        with self._graphs.lock.writing():
            self._graphs.remove_link(checks.whole(link, "a link's id", 0))

    @property
    def _graphs(self) -> GraphCache:
        if (graphs := self._open_graphs) is None:
            raise self._archive.closed()
        self._archive.require_intact()
        return graphs

    @property
    def _space(self) -> Space:
        return self._graphs.shared.bare_space()

    @property
    def _damage(self) -> Damage:
        return self._graphs.shared.pager.damage

    @property
    def _ground(self) -> Surface:
        return self._graphs.shared.ground

    def _graph(
        self, profile: str | None, radius: float | None = None, smooth: bool = False
    ) -> ProfileGraph:
        """The graph for a radius, which by default is the profile's own on a level, and else 0."""
        graphs = self._graphs
        if radius is None:
            radius = 0.0 if self._level is None else graphs.info(profile).profile.size[0]
        else:
            radius = checks.number(radius, "radius", 0, MOST_RADIUS)
        return graphs.get(profile, radius, bool(smooth))

    def _require_terrain(self, what: str, instead: str) -> None:
        if self.is_level:
            raise MapError(
                f"{self._archive.path.name} is a level, so it has no {what}, but `{instead}`"
            )

    def _turned(self, rows: Floats, way: int) -> Floats:
        """Turn points from a source's y-up axes to z up (`way` 1), or back (`way` -1).

        In the source's axes, a point with no height is (x, z).
        """
        if self._level is None or self._level.up == "z":
            return rows
        turned: Floats = (
            rows * (1, -1) if rows.shape[1] == 2 else rows[:, [0, 2, 1]] * (1, -way, way)
        )
        return turned

    def _set_door(self, name: str, shut: bool) -> None:
        if self._level is None or not (doors := self._level.doors):
            raise InputError("this map has no doors")
        with self._graphs.lock.writing():
            editing.set_door(self._graphs, name, doors[checks.choice(name, doors, "door")], shut)

    def _settings(
        self,
        graph: ProfileGraph,
        choice: PlannerChoice,
        smooth: bool,
        threads: object,
        budget: object,
    ) -> RouteSettings:
        most = UNLIMITED if budget is None else checks.whole(budget, "budget", 0)
        method = method_for(graph, choice)
        return RouteSettings(graph, method, bool(smooth), thread_count(threads), most)

    def _plan(
        self,
        settings: RouteSettings,
        starts: Floats,
        goals: Floats,
        partial: bool,
        snap: float | None,
    ) -> list[Route]:
        graph = settings.graph
        if (damage := graph.shared.pager.damage).sectors:
            damage.refuse_near(starts)
            damage.refuse_near(goals)
        if not partial:
            here, there = graph.space.snap_pairs(starts, goals, snap)
            return plan_routes(settings, graph.enter(here), graph.enter(there))
        here = self._places(graph, starts, snap, "start")
        there = graph.space.nearest(goals, graph.space.snap_distance(snap))
        return plan_partly(settings, here, graph.enter(there), goals)

    def _places(self, graph: ProfileGraph, rows: Floats, snap: float | None, name: str) -> Places:
        self._damage.refuse_near(rows)
        return graph.enter(graph.space.snap(rows, snap, name))

    def _link_end(
        self, point: ArrayLike, which: str, snap: float | None
    ) -> tuple[Places, float | None]:
        """The snapped end, and its z if it is on a floor."""
        space, row = self._space, checks.point(point, f"the link's {which}")[None]
        end = space.snap(row, snap, f"link's {which}")
        return end, float(space.rows_of(end)[0, 2]) if space.are_floors(end.nodes)[0] else None

    def _q_table(self) -> Floats:
        return self._archive.array(Q_TABLE, np.float64, TABLE_SHAPE)


def _lifted(space: Space, spots: Places) -> Floats:
    """Places as (N, 3) rows with the ground's z, or all NaN where there is no ground."""
    rows = space.rows_of(spots)
    rows[spots.nodes < 0] = np.nan
    return rows


def _with_z(rows: Floats) -> Floats:
    """Pad points to (N, 3), with NaN for a z that was left out."""
    return np.pad(rows, ((0, 0), (0, 3 - rows.shape[1])), constant_values=np.nan)
