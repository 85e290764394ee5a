"""A baked map, and the questions that it answers."""

import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from navcore import checks, limits
from navcore.arrays import Floats, Floats32
from navcore.crowd.policy import TABLE_SHAPE
from navcore.errors import InputError
from navcore.planning.layer import Layer
from navcore.planning.route import Route
from navcore.planning.routes import plan_routes
from navcore.search.astar import UNLIMITED
from navcore.search.heuristics import settle_map
from navcore.storage.archive import Archive
from navcore.storage.manifest import HEIGHTS, Q_TABLE
from navcore.terrain import georeference
from navcore.terrain.surface import Surface
from navcore.terrain.surface import snap as snap_to_ground
from navcore.threads import spread, thread_count


def load(path: str | os.PathLike[str]) -> "Map":
    """Open a map that `navcore bake` wrote."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a map is opened by its path, not by a {type(path).__name__}")
    return Map(Archive(path))


class Map:
    """A baked map, from `navcore.load`. It never changes, and threads and worlds may share it.

    Points are local metres (x east, y north, z up), and may omit z. They move to the nearest
    ground within `snap` metres, by default one cell; further off is an error.
    """

    def __init__(self, archive: Archive) -> None:
        terrain = archive.manifest.terrain
        heights = archive.array(HEIGHTS, np.float32, terrain.shape)
        self._archive, self._place = archive, terrain.georeference
        self._surface = Surface(heights, terrain.cell_size, terrain.ground_cells < heights.size)
        self._layers = {
            info.profile.name: Layer(archive, self._surface, info)
            for info in archive.manifest.layers
        }

    def __repr__(self) -> str:
        cells = "{} x {}".format(*self.shape)
        return f"<navcore.Map {self._archive.path.name}: {cells} cells of {self.cell_size:g} m>"

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self._archive.manifest.terrain.shape

    @property
    def cell_size(self) -> float:
        """A cell's width in metres."""
        return self._surface.cell_size

    @property
    def heights(self) -> Floats32:
        """Elevation in metres: north-up, read-only, and NaN where there is no ground."""
        return self._surface.heights

    @property
    def profiles(self) -> tuple[str, ...]:
        """The names of the baked profiles. The first is the default."""
        return tuple(self._layers)

    def to_local(self, points: ArrayLike, crs: object = None) -> Floats:
        """Convert (x, y) or (x, y, z) points from the source's CRS, or the one named."""
        local = georeference.to_local(self._place, checks.points(points, "points"), crs)
        return local.reshape(np.shape(points))

    def to_source(self, points: ArrayLike) -> Floats:
        """Convert local points to the source's CRS, in (x, y) order."""
        source = georeference.to_source(self._place, checks.points(points, "points"))
        return source.reshape(np.shape(points))

    def route(
        self,
        start: ArrayLike,
        goal: ArrayLike,
        profile: str | None = None,
        planner: str = "auto",
        smooth: bool = True,
        *,
        threads: int | None = None,
        budget: int | None = None,
        snap: float | None = None,
    ) -> Route:
        """Plan one route, expanding at most `budget` nodes.

        A smooth route runs from the very start to the very goal, at any angle. Otherwise its
        points are the centres of the cells on the way, and its cost is the sum of their arcs.
        """
        ends = checks.point(start, "the start"), checks.point(goal, "the goal")
        return self.routes(*ends, profile, planner, smooth, threads, budget=budget, snap=snap)[0]

    def routes(
        self,
        starts: ArrayLike,
        goals: ArrayLike,
        profile: str | None = None,
        planner: str = "auto",
        smooth: bool = True,
        threads: int | None = None,
        *,
        budget: int | None = None,
        snap: float | None = None,
    ) -> Sequence[Route]:
        """Plan a route for each pair, in one batch. A single start or goal serves every pair."""
        layer = self._layer(profile)
        planner = layer.resolve(planner)
        start_rows, goal_rows = checks.points(starts, "starts"), checks.points(goals, "goals")
        count = len(goal_rows) if len(start_rows) == 1 else len(start_rows)
        limits.ROUTES.check(count)
        start_rows = checks.one_or_each(start_rows, count, "starts")
        goal_rows = checks.one_or_each(goal_rows, count, "goals")
        return plan_routes(
            layer,
            planner,
            snap_to_ground(self._surface, start_rows, snap, "start"),
            snap_to_ground(self._surface, goal_rows, snap, "goal"),
            smooth=bool(smooth),
            threads=thread_count(threads),
            most_expanded=UNLIMITED if budget is None else checks.whole(budget, "budget", 0),
        )

    def cost_field(
        self,
        points: ArrayLike,
        profile: str | None = None,
        direction: str = "from",
        *,
        snap: float | None = None,
    ) -> Floats:
        """Each cell's least cost "from" or "to" any of the points: north-up, inf if unreachable."""
        backwards = checks.choice(direction, ("from", "to"), "direction") == "to"
        places = snap_to_ground(self._surface, checks.points(points, "points"), snap, "point")
        return self._layer(profile).field(places.nodes, backwards).reshape(self.shape)

    def heuristic_maps(
        self,
        goals: ArrayLike,
        profile: str | None = None,
        model: str | None = None,
        *,
        threads: int | None = None,
        snap: float | None = None,
    ) -> Floats32:
        """A model's estimate of each cell's cost to each goal, as (goals, rows, columns).

        It is 0 at the goal, and inf where the goal is out of reach.
        """
        layer, threads = self._layer(profile), thread_count(threads)
        nodes = snap_to_ground(self._surface, checks.points(goals, "goals"), snap, "goal").nodes
        limits.RESULT_BYTES.check(len(nodes) * self.heights.nbytes)
        learned = layer.learned(layer.model(model), nodes, threads)
        spread(lambda row: settle_map(learned, layer.regions, row), len(nodes), threads)
        return learned.maps.reshape(-1, *self.shape)

    def _layer(self, profile: str | None) -> Layer:
        if profile is None:
            return next(iter(self._layers.values()))
        return self._layers[checks.choice(profile, self._layers, "profile")]

    def _q_table(self) -> Floats:
        return self._archive.array(Q_TABLE, np.float64, TABLE_SHAPE)
