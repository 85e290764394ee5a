"""Routes, fields and sight on terrain with structures, as they are placed and removed."""

import numpy as np
import pytest

import navcore
import navcore_bake
from navcore import Box, Circle
from tests import village
from tests.levels import write_obj
from tests.oracles.graphs import assert_planners_agree
from tests.oracles.levels import triangles_block
from tests.terrain import densely, hills, write_dem

HOUSE, BRIDGE = village.mesh_of(village.house()), village.mesh_of(village.bridge())
WALL = village.mesh_of(village.wall(door=1.0))


def hillside(cell_size, side=80.0, slope=0.02):
    count = int(side / cell_size) + 3
    heights = np.add.outer(np.arange(count)[::-1] * 0.5, np.arange(count)) * cell_size * slope
    return navcore.Map.from_heights(heights, cell_size)


def place(terrain, mesh, x, y, angle):
    at = x, y, float(terrain.height_at((x, y)))
    return terrain.add_structure(mesh, at, angle), at


def meets_triangles(route, triangles):
    points = route.points + (0, 0, 1.0)
    return triangles_block(triangles, np.stack([points[:-1], points[1:]], axis=1)).any()


@pytest.mark.parametrize(
    ("cell_size", "angle"), [(0.25, 0), (1, 0.7), (5, 2.2), (30, 4), (90, 5.5)]
)
def test_a_route_goes_through_the_door_and_up_the_stairs(cell_size, angle):
    terrain = hillside(cell_size)
    house, at = place(terrain, HOUSE, 41.3, 38.6, angle)
    start, upstairs = (
        village.placed((3, 20, 0), at, angle)[:2],
        village.placed(village.UPSTAIRS, at, angle),
    )
    route = terrain.route(start, upstairs, radius=0.3)
    np.testing.assert_allclose(route.points[-1], upstairs, atol=0.05)
    assert not meets_triangles(route, village.placed(village.house(), at, angle))
    assert (
        np.abs(densely(route.points, 50)[:, :2] - village.placed((0, -3, 0), at, angle)[:2])
        .max(axis=1)
        .min()
        < 0.4
    )
    assert 2.6 < route.climb < 4
    assert route.length / 1.6 < route.time == pytest.approx(route.cost, 0.02)
    assert not terrain.reachable(start, upstairs, radius=0.65)
    assert terrain.height_at(upstairs + (0, 0, 0.9)) == pytest.approx(upstairs[2], abs=0.05)
    assert terrain.height_at(upstairs[:2]) == pytest.approx(at[2] + 0.1, abs=0.15)
    terrain.remove_structure(house)
    assert terrain.route(start, upstairs).points[-1, 2] == pytest.approx(at[2], abs=0.1)


@pytest.mark.parametrize(("cell_size", "angle"), [(0.5, 0.2), (2, 1.0), (30, 3.5)])
def test_routes_go_over_and_under_a_bridge(cell_size, angle):
    terrain = hillside(cell_size, slope=0)
    _, at = place(terrain, BRIDGE, 40.4, 39.3, angle)
    under, over, north, south = village.placed(
        [(0, 0, 0), (0, 0, 3), (0, 9, 0), (0, -9, 0)], at, angle
    )
    assert terrain.route(north, south, radius=0.3).length == pytest.approx(18)
    assert terrain.route(under[:2], over, radius=0.3).length > 22
    assert terrain.raycast(north, [under, over])[0].tolist() == [True, False]
    terrain.block(Circle(over, 3))
    assert terrain.route(north, south).length == pytest.approx(18)
    assert not terrain.reachable(north, over, snap=0.1)
    terrain.reset()
    assert len(terrain.nodes) == terrain.heights.size


@pytest.mark.parametrize("is_hole", [True, False])
def test_a_bridge_is_a_way_over_a_gorge_until_it_is_destroyed(is_hole):
    heights = np.zeros((60, 60))
    heights[:, 27:34] = np.nan if is_hole else -8
    heights[:2] = 0  # the long way round
    terrain, ends = navcore.Map.from_heights(heights, 1), [(5.0, 10), (55.0, 12)]
    before = terrain.route(*ends).cost, terrain.cost_field(ends[0])
    bridge = terrain.add_structure(village.mesh_of(village.bridge(height=1, ramp=4)), (30, 11, 0))
    assert terrain.route(*ends).length < 52 < before[0]
    assert terrain.cost_field(ends[0])[47, 55] < 0.6 * before[1][47, 55]
    random = np.random.default_rng(0)
    assert_planners_agree(terrain, random.uniform(0, 25, (20, 2)), random.uniform(36, 59, (20, 2)))
    terrain.remove_structure(bridge)
    assert terrain.route(*ends).cost == before[0]
    np.testing.assert_array_equal(terrain.cost_field(ends[0]), before[1])


def edit_at_random(terrain, random, standing, blocks):
    x, y = random.uniform(12, 58, 2)
    match random.integers(6):
        case 0 | 1 | 2:
            mesh, angle = [HOUSE, BRIDGE, WALL][random.integers(3)], random.uniform(0, 7)
            if np.isfinite(terrain.height_at((x, y))):
                number, at = place(terrain, mesh, x, y, angle)
                standing[number] = mesh, at, angle
        case 3 if standing:
            terrain.remove_structure(number := random.choice(list(standing)))
            del standing[number]
        case 4:
            blocks.append(Box((x, y), (random.uniform(2, 20), 0.4), random.uniform(0, 7)))
            terrain.block(blocks[-1])
        case _:
            row, col = random.integers(5, 55, 2)
            patch = terrain.heights[row : row + 8, col : col + 6] + random.choice([-2, 0.5, np.nan])
            terrain.set_heights(patch, row, col)


@pytest.mark.parametrize("seed", range(4))
def test_after_any_edits_a_map_is_as_a_fresh_one(seed):
    random, standing, blocks = np.random.default_rng(seed), {}, []
    terrain = navcore.Map.from_heights(hills(70, 70, seed=seed, relief=1.0), 1)
    for _ in range(3):
        for _ in range(5):
            edit_at_random(terrain, random, standing, blocks)
            terrain.route((1, 1), (68, 68), radius=0.3)
        fresh = navcore.Map.from_heights(terrain.heights, 1)
        for placed in reversed(standing.values()):
            fresh.add_structure(*placed)
        for block in blocks:
            fresh.block(block)
        starts, goals = np.split(fresh.random_points((1, 1), 60, seed, radius=0.3), 2)
        costs = assert_planners_agree(terrain, starts, goals, radius=0.3, planners=["exact"])
        routes = fresh.routes(starts, goals, planner="exact", smooth=False, radius=0.3)
        np.testing.assert_allclose(costs, [route.cost for route in routes], 1e-6)


def test_structures_that_are_baked_and_placed_give_the_same_routes(tmp_path):
    heights, poses = hills(60, 60, seed=2, relief=0.5), [(20.0, 22.0, 0.4), (41.0, 35.0, 2.0)]
    dem = write_dem(tmp_path / "a.tif", heights, 1.0)
    placed = navcore_bake.bake(dem, tmp_path / "bare.nav", learn="none")
    scene = [
        village.placed(village.house(), place(placed, HOUSE, *pose)[1], pose[2]) for pose in poses
    ]
    source = write_obj(tmp_path / "houses.obj", np.concatenate(scene))
    baked = navcore_bake.bake(dem, tmp_path / "a.nav", learn="none", structures=[source])
    floors = placed.nearest_walkable(placed.nodes[3600:], 1, radius=0.3)
    floors = floors[np.isfinite(floors[:, 0])]
    ours, theirs = (
        [route.cost for route in one.routes((1, 1), floors, radius=0.3)] for one in (placed, baked)
    )
    assert np.isfinite(ours).sum() > 10
    np.testing.assert_allclose(ours, theirs, 0.02)


def test_buildings_hide():
    terrain, random = hillside(2), np.random.default_rng(0)
    poses = [(30, 30, 0.5), (45, 33, 2.0), (36, 48, 4.0)]
    ids, ats = zip(*(place(terrain, HOUSE, *pose) for pose in poses), strict=True)
    triangles = np.concatenate(
        [village.placed(village.house(), at, pose[2]) for at, pose in zip(ats, poses, strict=True)]
    )
    points = np.concatenate(
        [terrain.random_points((38, 38), 300, within=20), terrain.nodes[terrain.heights.size :]]
    )
    eyes, aims = points[random.integers(len(points), size=(2, 1500))]
    seen = terrain.line_of_sight(eyes, aims, eye_height=1.5, target_height=0.8, curvature=False)
    hidden = triangles_block(triangles, np.stack([eyes + (0, 0, 1.5), aims + (0, 0, 0.8)], axis=1))
    assert 0.2 < hidden.mean() < 0.8
    assert (seen == hidden).mean() < 0.004  # Some graze the terrain, or touch a wall with an end.
    cells = terrain.nodes[: terrain.heights.size]
    outdoors = np.abs(terrain.height_at(cells[:, :2]) - cells[:, 2]) < 1e-4
    counts = terrain.viewshed((38, 38)).ravel()
    np.testing.assert_array_equal(
        counts[outdoors], terrain.line_of_sight((38, 38), cells[outdoors, :2])
    )
    assert counts.mean() < 0.8
    for number in ids:
        terrain.remove_structure(number)
    assert terrain.viewshed((38, 38)).all()


def test_land_cover_and_cost_factors_reach_the_floors():
    terrain = hillside(1, slope=0)
    _, at = place(terrain, BRIDGE, 40, 40, 0)
    ends, under = village.placed([(-4, 0, 3), (4, 0, 3)], at), [(40, 36), (40, 44)]
    before = terrain.route(*ends).cost, terrain.route(*under).cost
    terrain.scale_cost(Box((40, 40, 3.5), (4, 6, 0.5)), 3)
    assert terrain.route(*ends).cost == pytest.approx(2 * before[0], 0.01)
    assert terrain.route(*under).cost == pytest.approx(before[1])


@pytest.mark.parametrize(
    "call",
    [
        lambda m: m.add_structure("house"),
        lambda m: m.add_structure(HOUSE, (1, 2)),
        lambda m: m.add_structure(HOUSE, (1, 2, np.nan)),
        lambda m: m.add_structure(HOUSE, (1, 2, 3), np.inf),
        lambda m: m.add_structure(village.mesh_of(village.box((0, 0, 0), (9e5, 9e5, 1), 3e5))),
        lambda m: m.add_structure(HOUSE, (-50, 20, 0)),
        lambda m: m.remove_structure(0),
        lambda m: m.block(Circle((-500, 0), 3)),
    ],
)
def test_a_bad_edit_changes_nothing(call):
    terrain = hillside(5)
    with pytest.raises(navcore.NavError):
        call(terrain)
    assert (terrain.revision, len(terrain.nodes)) == (0, terrain.heights.size)


def test_no_sliver_of_ground_leads_through_walls_that_cross():
    north, east = np.mgrid[4:-1:-1, 0:5] * 45.0
    slope = np.array([-0.058989738641570935, -0.06942966563886123])
    terrain = navcore.Map.from_heights(500 + slope[0] * east + slope[1] * north, 45.0)
    for x, y, length, width, angle in [
        (96.30622984129897, 104.53868766032596, 14.419729362360961, 0.3, 4.709248760097693),
        (99.11123979745564, 102.14239770444601, 15.17848639180095, 1.0, 4.520919678293408),
        (99.6513524414338, 97.74345779159374, 8.620203914275855, 0.05, 2.9327629117418232),
        (96.83661855328012, 101.67973602289203, 11.108208014093952, 0.3, 2.663385260885727),
    ]:
        wall = village.box((-length / 2, -width / 2, -5), (length / 2, width / 2, 9))
        terrain.add_structure(village.mesh_of(wall), (x, y, 500 + slope @ (x, y)), angle)
    outside, penned = (98.2, 90.1), (97.2, 99.7)
    assert not terrain.reachable(outside, penned)
    assert not terrain.reachable(outside, penned, radius=0.1)


@pytest.mark.parametrize("side", [1.0, 1.4, 2.0])
def test_no_route_leaves_a_small_pen(side):
    terrain, half = hillside(1, 30, slope=0), side / 2
    fence = village.box((-half - 0.1, half, -1), (half + 0.1, half + 0.1, 3))
    pen = np.concatenate([village.placed(fence, (0, 0, 0), turn * np.pi / 2) for turn in range(4)])
    terrain.add_structure(village.mesh_of(pen), (12, 12, 0), 0.3)
    assert terrain.route((12.1, 12), (2, 2), radius=0.3).status == "unreachable"


def test_a_goal_deep_in_a_wall_is_unreachable_and_not_off_the_map():
    terrain = hillside(0.25, 25, slope=0)
    terrain.add_structure(village.mesh_of(village.box((-3, -0.5, -1), (3, 0.5, 3))), (12, 12, 0))
    assert terrain.route((2, 2), (12, 12)).status == "unreachable"
