"""Loads or compiles the kernels, and checks a map's parts, so that no client waits for them."""

import contextlib
import io
import math

import numpy as np
import trimesh

import navcore
from navcore import Box, Circle, Learning, Map, Mesh, NavError, World
from navcore.arrays import Floats
from navcore.internal.crowds import crowd_of
from navcore.internal.maps import graphs_of, manifest_of, profile_graph, surface_of
from navcore.internal.search import LEARNED, PLANNERS

_MOST_CELLS = 1_200_000  # On a larger map the examples take longer than loading their kernels.
_SCOUTS, _STAND_IN_SIDE, _BATCH_SIDE = 32, 70, 60


def warm_up(map: Map) -> None:
    """Run a small example of each kind of call. Edits are made on a copy or a stand-in."""
    with contextlib.suppress(navcore.MapError):  # Clients hear of damage when they meet it.
        ends = _two_points(map)
        for profile in map.profiles:
            _plan(map, *ends, profile)
    with _testing_ground(map) as twin:
        ends = _two_points(twin)
        for scene in _ask, _walk, _build, _ask, _walk, _dig:
            with contextlib.suppress(navcore.InputError):  # The oddest maps have no room for them.
                scene(twin, *ends)
    if not map.is_level:
        _batch(Map.from_heights(np.zeros((_BATCH_SIDE, _BATCH_SIDE)), 1.0))
    counts = graphs_of(map).shared.device.counts
    counts.subtract(counts.copy())  # The statistics are of clients' work.


def _testing_ground(map: Map) -> Map:
    is_sound = not graphs_of(map).shared.pager.damage.sectors
    if map.is_level or (is_sound and math.prod(map.shape) <= _MOST_CELLS):
        return map.copy()
    return Map.from_heights(np.zeros((_STAND_IN_SIDE, _STAND_IN_SIDE)), map.cell_size)


def _two_points(map: Map) -> tuple[Floats, Floats]:
    here = _on_a_floor(map) if map.is_level else _on_the_ground(map)
    return here, map.random_points(here, 1, within=3 * map.cell_size)[0, : len(here)]


def _on_the_ground(map: Map) -> Floats:
    row, column = _first_cell(map)
    return np.array([column * map.cell_size, (map.shape[0] - 1 - row) * map.cell_size])


def _first_cell(map: Map) -> tuple[int, int]:
    """The first that is no hole, found without reading the rest."""
    rows = enumerate(np.isfinite(heights) for heights in surface_of(map).heights)
    return next(((row, int(cells.argmax())) for row, cells in rows if cells.any()), (0, 0))


def _on_a_floor(map: Map) -> Floats:
    """A point on a level's largest connected floor, since a ledge has no room for the examples."""
    nodes = map.nodes
    scouts = nodes[:: max(len(nodes) // _SCOUTS, 1)]
    return np.array(max(scouts, key=lambda scout: map.reachable(scout, scouts).sum()))


def _plan(map: Map, here: Floats, there: Floats, profile: str) -> None:
    for planner in PLANNERS:
        for model in profile_graph(map, profile).info.models if planner in LEARNED else [None]:
            for max_excess in None, 0.01:
                with contextlib.suppress(navcore.InputError):  # Not all take a bound.
                    map.route(here, there, profile, planner, model=model, max_excess=max_excess)


def _batch(map: Map) -> None:
    """Batches of fields, for a caller and for agents who share many goals."""
    starts = np.argwhere(np.ones((8, 8))) + 1.0
    world = World(map, planner="astar")
    world.set_goals(world.spawn(starts), 45 + starts[np.arange(len(starts)) % 16])
    world.step(0)
    map.block(Circle((30, 30), 0.7))
    map.cost_fields(starts[0])


def _ask(map: Map, here: Floats, there: Floats) -> None:
    map.route(here, there, smooth=False)
    map.route_to_nearest(here, [there, here])
    map.raycast(here, there), map.reachable(here, there), map.height_at(here)
    map.nearest_walkable(here - map.cell_size, np.inf)
    if not map.is_level:
        map.line_of_sight(here, there), map.viewshed(here, max_distance=map.cell_size)
    if "landmark-mix" in profile_graph(map, None).info.models:
        map.node_heuristics(here)
    map.node_costs(here), map.node_costs(here, direction="to")
    level = manifest_of(map).level
    radius = map.cell_size + (level.body.radius if level else 0)
    with contextlib.suppress(NavError):  # There may be no room for one so wide.
        map.route(here, there, radius=radius, snap=3 * map.cell_size)
    with contextlib.suppress(NavError):  # It may have several storeys.
        map.nearest_walkable(here[:2], map.cell_size)
    map.random_points(here, 1, radius=map.cell_size / 100)


def _walk(map: Map, here: Floats, there: Floats) -> None:
    """Step a small crowd through every kind of order, obstacle and edit."""
    world, size = World(map, learning=Learning(), arrival_distance=0.001), map.cell_size
    ids = world.spawn([here] * 6, radius=min(size / 100, 1))
    world.set_goals(ids[:3], there, together=True)
    world.follow(ids[3], ids[0])
    world.move_obstacles(world.add_obstacle(Circle(there - 9 * size, 1)), velocity=(1, 0))
    world.remove_obstacle(world.add_obstacle(Circle(there, 1)))
    world.add_obstacle(Box(here + size / 8, (size / 50, size / 50)))
    world.remove(ids[5])
    world.step(0.001)
    agents, crowd_of(world).is_waiting = crowd_of(world).agents, True
    agents["needs_plan"] = agents["stuck"] = agents["leg"] >= 0  # for a detour
    world.step(0.001), world.routes(ids[0])
    _queue(map, here, there)
    map.scale_cost(Circle(here, size), 0.5)
    map.scale_cost(Box(here, (size, size), 1), 0.5)
    with contextlib.suppress(NavError):
        map.add_link(here, there, 1)
    world.step(0.001)
    _plan(map, here, there, map.profiles[0])
    map.block(Box(there, (size / 2, size / 2)))
    world.step(0.001)
    map.route(here, there, partial=True)
    map.unblock(Circle(there, size))
    world.step(0.001)


def _queue(map: Map, here: Floats, there: Floats) -> None:
    """Hold up a walker between two posts, so that it claims the way and its route is reviewed."""
    world, radius = World(map, arrival_distance=0.001), min(map.cell_size / 100, 1)
    world.set_goals(world.spawn(here, radius=radius, speed=0.001), there)
    world.step(0)
    aside = (there - here)[1::-1] * (1, -1)
    for side in -5, 5:
        post = here[:2] + side * radius * aside / (np.hypot(*aside) or 1)
        world.add_obstacle(Circle(post, 3 * radius))
    crowd_of(world).agents["held"] = crowd_of(world).agents["insistence"] = 1
    world.step(0.5)
    world.reasons(0)


def _build(map: Map, here: Floats, there: Floats) -> None:
    """Place a ramp, with a foot, a floor, an overhang and drops. The later scenes meet it."""
    map.reset()
    slab = trimesh.creation.box(bounds=[(0, -2, -0.3), (8, 2, 0)])
    ramp = Mesh(slab.vertices + slab.vertices[:, :1] * (0, 0, 0.4), slab.faces)
    foot = np.append(here[:2] + (1, 0), map.height_at(here))
    map.remove_structure(map.add_structure(ramp, foot, 1))
    map.add_structure(ramp, foot)
    world, top = World(map), foot + (4, 0, 1.6)
    world.set_goals(world.spawn([here] * 2), top)
    world.step(0.001)
    _plan(map, here, top, map.profiles[0])


def _dig(map: Map, here: Floats, there: Floats) -> None:
    """Dig under a crowd, and then save, copy and undo it all."""
    world = World(map)
    world.set_goals(world.spawn([here] * 2), there)
    world.step(0.001)
    if not map.is_level:
        with contextlib.suppress(navcore.InputError):  # where tiles meet
            map.scale_cost(
                Circle(np.divide(map.shape[::-1], 2) * map.cell_size, 9 * map.cell_size), 2
            )
        row, column = _first_cell(map)
        patch = map.heights[row : row + 3, column : column + 3] + map.cell_size / 10
        patch[-1, -1] = np.nan
        map.set_heights(patch, row, column)
        world.step(0.001)
        _plan(map, here, there, map.profiles[0])
    world.save(saved := io.BytesIO())
    map.copy().close()
    map.reset()
    world.step(0.001)
    World.load(io.BytesIO(saved.getvalue()), map).step(0.001)
