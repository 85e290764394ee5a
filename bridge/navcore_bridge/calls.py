# Generated from navcore/schema by `python -m navcore_bridge.generate`; do not edit.
# fmt: off
# ruff: noqa
# mypy: disable-error-code="no-any-return"
"""The members of `Map` and `World` that the Python client mirrors."""

from collections.abc import Iterable, Sequence
from typing import Any

from numpy.typing import ArrayLike

import navcore
from navcore.arrays import Bools, Bytes, Floats, Floats32, Ints, Ints32
from navcore.internal.maps import Shape, Vector
from navcore.schema import maps, worlds
from navcore.storage.bundles import File


class MapCalls:
    """The declared members of `navcore.Map`. A subclass's `_call` sends each to the server."""

    def _call(self, operation: Any, arguments: dict[str, Any]) -> Any:
        raise NotImplementedError

    @property
    def heights(
        self,
    ) -> Floats32:
        """The elevation of each cell, with NaN for a hole.

        `navcore.Map.heights` documents it in full.
        """
        return self._call(maps.GetHeights, locals())

    @property
    def nodes(
        self,
    ) -> Floats:
        """The centre of each cell, or of each of a level's polygons.

        `navcore.Map.nodes` documents it in full.
        """
        return self._call(maps.GetNodes, locals())

    @property
    def links(
        self,
    ) -> list[tuple[str, Vector, Vector]]:
        """The links that were baked into a level, in the order of their ids.

        `navcore.Map.links` documents it in full.
        """
        return self._call(maps.GetLinks, locals())

    @property
    def doors(
        self,
    ) -> dict[str, navcore.Box]:
        """A level's doors, each as a name and a box.

        `navcore.Map.doors` documents it in full.
        """
        return self._call(maps.GetDoors, locals())

    @property
    def marks(
        self,
    ) -> list[tuple[str, Vector]]:
        """A level's spawn points and items, each as a class name and a point.

        `navcore.Map.marks` documents it in full.
        """
        return self._call(maps.GetMarks, locals())

    @property
    def revision(
        self,
    ) -> int:
        """A number that rises with each edit that changes the map.

        `navcore.Map.revision` documents it in full.
        """
        return self._call(maps.GetRevision, locals())

    def to_local(
        self,
        points: ArrayLike,
        crs: object = None,
    ) -> Floats:
        """Converts points from the source's CRS, or another, to local metres.

        `navcore.Map.to_local` documents it in full.
        """
        return self._call(maps.ToLocal, locals())

    def to_source(
        self,
        points: ArrayLike,
    ) -> Floats:
        """Converts points from local metres to the source's CRS.

        `navcore.Map.to_source` documents it in full.
        """
        return self._call(maps.ToSource, locals())

    def routes(
        self,
        starts: ArrayLike,
        goals: ArrayLike,
        profile: str | None = None,
        planner: str = 'auto',
        smooth: bool = True,
        threads: int | None = None,
        *,
        radius: float | None = None,
        max_excess: float | None = None,
        model: str | None = None,
        partial: bool = False,
        budget: int | None = None,
        snap: float | None = None,
    ) -> Sequence[navcore.Route]:
        """Finds a path for each pair of a start and a goal.

        `navcore.Map.routes` documents it in full.
        """
        return self._call(maps.GetRoutes, locals())

    def route(
        self,
        start: ArrayLike,
        goal: ArrayLike,
        profile: str | None = None,
        planner: str = 'auto',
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
    ) -> navcore.Route:
        """Finds one path, through any waypoints.

        `navcore.Map.route` documents it in full.
        """
        return self._call(maps.GetRoute, locals())

    def route_to_nearest(
        self,
        start: ArrayLike,
        goals: ArrayLike,
        profile: str | None = None,
        planner: str = 'auto',
        smooth: bool = True,
        *,
        radius: float | None = None,
        max_excess: float | None = None,
        model: str | None = None,
        snap: float | None = None,
    ) -> tuple[int | None, navcore.Route]:
        """Finds the goal that costs least to reach, and the path to it.

        `navcore.Map.route_to_nearest` documents it in full.
        """
        return self._call(maps.RouteToNearest, locals())

    def node_costs(
        self,
        points: ArrayLike,
        profile: str | None = None,
        direction: str = 'from',
        *,
        radius: float | None = None,
        snap: float | None = None,
    ) -> Floats:
        """The least cost of each node from, or to, any of the points.

        `navcore.Map.node_costs` documents it in full.
        """
        return self._call(maps.NodeCosts, locals())

    def cost_field(
        self,
        points: ArrayLike,
        profile: str | None = None,
        direction: str = 'from',
        *,
        radius: float | None = None,
        snap: float | None = None,
    ) -> Floats:
        """The least cost of each cell from, or to, any of the points.

        `navcore.Map.cost_field` documents it in full.
        """
        return self._call(maps.CostField, locals())

    def cost_fields(
        self,
        points: ArrayLike,
        profile: str | None = None,
        direction: str = 'from',
        smooth: bool = False,
        threads: int | None = None,
        *,
        radius: float | None = None,
        snap: float | None = None,
    ) -> Floats32:
        """For each point, the least cost of each cell from it, or to it.

        `navcore.Map.cost_fields` documents it in full.
        """
        return self._call(maps.CostFields, locals())

    def node_heuristics(
        self,
        goals: ArrayLike,
        profile: str | None = None,
        model: str | None = None,
        *,
        threads: int | None = None,
        snap: float | None = None,
    ) -> Floats32:
        """For each goal, a model's estimate of the cost to it from each node.

        `navcore.Map.node_heuristics` documents it in full.
        """
        return self._call(maps.NodeHeuristics, locals())

    def heuristic_maps(
        self,
        goals: ArrayLike,
        profile: str | None = None,
        model: str | None = None,
        *,
        threads: int | None = None,
        snap: float | None = None,
    ) -> Floats32:
        """For each goal, a model's estimate of the cost to it from each cell.

        `navcore.Map.heuristic_maps` documents it in full.
        """
        return self._call(maps.GetHeuristicMaps, locals())

    def height_at(
        self,
        points: ArrayLike,
    ) -> Floats:
        """The ground's elevation at each point, or NaN.

        `navcore.Map.height_at` documents it in full.
        """
        return self._call(maps.HeightAt, locals())

    def nearest_walkable(
        self,
        points: ArrayLike,
        distance: float,
        *,
        profile: str | None = None,
        radius: float | None = None,
    ) -> Floats:
        """The nearest walkable place to each point, or NaN if none is within the distance.

        `navcore.Map.nearest_walkable` documents it in full.
        """
        return self._call(maps.NearestWalkable, locals())

    def raycast(
        self,
        starts: ArrayLike,
        ends: ArrayLike,
        profile: str | None = None,
        *,
        radius: float | None = None,
        snap: float | None = None,
    ) -> tuple[Bools, Floats]:
        """Whether each straight line can be walked, and the last point on it that can.

        `navcore.Map.raycast` documents it in full.
        """
        return self._call(maps.Raycast, locals())

    def reachable(
        self,
        starts: ArrayLike,
        goals: ArrayLike,
        profile: str | None = None,
        *,
        radius: float | None = None,
        snap: float | None = None,
    ) -> Bools:
        """Whether any path leads from each start to its goal.

        `navcore.Map.reachable` documents it in full.
        """
        return self._call(maps.Reachable, locals())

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
        """Random points that can be reached from the start.

        `navcore.Map.random_points` documents it in full.
        """
        return self._call(maps.RandomPoints, locals())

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
        """Whether each observer sees its target past the terrain and the structures.

        `navcore.Map.line_of_sight` documents it in full.
        """
        return self._call(maps.LineOfSight, locals())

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
        """How many of the observers see each cell.

        `navcore.Map.viewshed` documents it in full.
        """
        return self._call(maps.Viewshed, locals())

    def block(
        self,
        area: Shape | Bools,
    ) -> None:
        """Closes an area to paths and agents.

        `navcore.Map.block` documents it in full.
        """
        return self._call(maps.Block, locals())

    def unblock(
        self,
        area: Shape | Bools,
    ) -> None:
        """Opens a blocked area again.

        `navcore.Map.unblock` documents it in full.
        """
        return self._call(maps.Unblock, locals())

    def shut_door(
        self,
        name: str,
    ) -> None:
        """Shuts one of a level's doors.

        `navcore.Map.shut_door` documents it in full.
        """
        return self._call(maps.ShutDoor, locals())

    def open_door(
        self,
        name: str,
    ) -> None:
        """Opens one of a level's doors.

        `navcore.Map.open_door` documents it in full.
        """
        return self._call(maps.OpenDoor, locals())

    def scale_cost(
        self,
        area: Shape | Bools,
        factor: float,
        *,
        profiles: str | Iterable[str] | None = None,
    ) -> None:
        """Makes an area cost a multiple of what it was baked to.

        `navcore.Map.scale_cost` documents it in full.
        """
        return self._call(maps.ScaleCost, locals())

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
        """Joins two points with an off-mesh link, whose cost is in the profile's unit.

        `navcore.Map.add_link` documents it in full.
        """
        return self._call(maps.AddLink, locals())

    def remove_link(
        self,
        link: int,
    ) -> None:
        """Removes a link that was added.

        `navcore.Map.remove_link` documents it in full.
        """
        return self._call(maps.RemoveLink, locals())

    def add_structure(
        self,
        mesh: navcore.Mesh,
        at: ArrayLike = (0, 0, 0),
        angle: float = 0,
    ) -> int:
        """Places a mesh, such as a house or a bridge, whose floors can be walked.

        `navcore.Map.add_structure` documents it in full.
        """
        return self._call(maps.AddStructure, locals())

    def remove_structure(
        self,
        structure: int,
    ) -> None:
        """Removes a structure that was added.

        `navcore.Map.remove_structure` documents it in full.
        """
        return self._call(maps.RemoveStructure, locals())

    def set_heights(
        self,
        patch: ArrayLike,
        row: int = 0,
        col: int = 0,
    ) -> None:
        """Sets the terrain's heights in a north-up block of cells. NaN digs a hole.

        `navcore.Map.set_heights` documents it in full.
        """
        return self._call(maps.SetHeights, locals())

    def reset(
        self,
    ) -> None:
        """Undoes every edit.

        `navcore.Map.reset` documents it in full.
        """
        return self._call(maps.Reset, locals())


class WorldCalls:
    """The declared members of `navcore.World`. A subclass's `_call` sends each to the server."""

    def _call(self, operation: Any, arguments: dict[str, Any]) -> Any:
        raise NotImplementedError

    def spawn(
        self,
        positions: ArrayLike,
        profile: str | None = None,
        radius: ArrayLike | None = None,
        speed: ArrayLike | None = None,
        *,
        height: ArrayLike | None = None,
        acceleration: ArrayLike | None = None,
        priority: ArrayLike | None = None,
        layers: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        crowding: ArrayLike | None = None,
        snap: float | None = None,
    ) -> Ints:
        """Adds idle agents.

        `navcore.World.spawn` documents it in full.
        """
        return self._call(worlds.Spawn, locals())

    def configure(
        self,
        ids: ArrayLike,
        *,
        radius: ArrayLike | None = None,
        speed: ArrayLike | None = None,
        height: ArrayLike | None = None,
        acceleration: ArrayLike | None = None,
        priority: ArrayLike | None = None,
        layers: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        crowding: ArrayLike | None = None,
    ) -> None:
        """Changes agents' parameters.

        `navcore.World.configure` documents it in full.
        """
        return self._call(worlds.Configure, locals())

    def remove(
        self,
        ids: ArrayLike,
    ) -> None:
        """Removes agents.

        `navcore.World.remove` documents it in full.
        """
        return self._call(worlds.Remove, locals())

    def stop(
        self,
        ids: ArrayLike,
    ) -> None:
        """Makes agents idle where they are.

        `navcore.World.stop` documents it in full.
        """
        return self._call(worlds.Stop, locals())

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
        """Sends agents to goals.

        `navcore.World.set_goals` documents it in full.
        """
        return self._call(worlds.SetGoals, locals())

    def follow(
        self,
        ids: ArrayLike,
        targets: ArrayLike,
        distance: ArrayLike = 1.0,
    ) -> None:
        """Has agents keep within a distance of other agents.

        `navcore.World.follow` documents it in full.
        """
        return self._call(worlds.Follow, locals())

    def flee(
        self,
        ids: ArrayLike,
        threats: ArrayLike,
        distance: ArrayLike = 20.0,
    ) -> None:
        """Has agents run from other agents, whenever those are within a distance.

        `navcore.World.flee` documents it in full.
        """
        return self._call(worlds.Flee, locals())

    def drive(
        self,
        ids: ArrayLike,
        *,
        to: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
    ) -> None:
        """Moves agents straight to points, or at velocities, with no avoidance.

        `navcore.World.drive` documents it in full.
        """
        return self._call(worlds.Drive, locals())

    def place(
        self,
        ids: ArrayLike,
        positions: ArrayLike,
        *,
        snap: float | None = None,
    ) -> None:
        """Teleports agents. Their orders stand.

        `navcore.World.place` documents it in full.
        """
        return self._call(worlds.Place, locals())

    def finish_links(
        self,
        ids: ArrayLike,
    ) -> None:
        """Puts agents at the ends of the links that they are on.

        `navcore.World.finish_links` documents it in full.
        """
        return self._call(worlds.FinishLinks, locals())

    def add_obstacle(
        self,
        shape: Shape,
        *,
        layers: int = 1,
    ) -> int:
        """Adds an obstacle for agents to steer round.

        `navcore.World.add_obstacle` documents it in full.
        """
        return self._call(worlds.AddObstacle, locals())

    def move_obstacles(
        self,
        obstacles: ArrayLike,
        *,
        to: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        angle: ArrayLike | None = None,
    ) -> None:
        """Moves obstacles sideways, and turns them.

        `navcore.World.move_obstacles` documents it in full.
        """
        return self._call(worlds.MoveObstacles, locals())

    def remove_obstacle(
        self,
        obstacle: int,
    ) -> None:
        """Removes an obstacle.

        `navcore.World.remove_obstacle` documents it in full.
        """
        return self._call(worlds.RemoveObstacle, locals())
