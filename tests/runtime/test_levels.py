"""Routes, queries and edits on levels."""

import math

import numpy as np
import pytest

import navcore
from navcore_bake.level.bsp import read_bsp
from tests import levels
from tests.oracles import graphs
from tests.quake import Box, room, write_bsp
from tests.terrain import densely

UNDER, OVER = (17, 6, 0), (17, 6, 3)


@pytest.fixture
def house(house_path):
    return navcore.load(house_path)


@pytest.fixture(scope="module")
def keep_path(bake, tmp_path_factory):
    """Two rooms of 8 by 8 m with a door between, a teleporter back, and a pool of lava."""
    walls = [Box((248, 0, 0), (264, 160, 128)), Box((96, 96, 0), (160, 160, 8), "*lava1")]
    entities = [
        {"classname": "info_player_deathmatch", "origin": "64 32 24"},
        {
            "classname": "func_door",
            "targetname": "gate",
            "angle": "-1",
            "boxes": [Box((248, 160, 0), (264, 256, 128))],
        },
        {
            "classname": "trigger_teleport",
            "target": "t",
            "boxes": [Box((480, 0, 0), (512, 32, 64), "trigger")],
        },
        {"classname": "info_teleport_destination", "targetname": "t", "origin": "32 224 0"},
    ]
    path = tmp_path_factory.mktemp("keep") / "keep.bsp"
    return bake(
        write_bsp(path, room((0, 0, 0), (512, 256, 128)) + walls, entities), ("length", "adult")
    )


@pytest.fixture
def keep(keep_path):
    return navcore.load(keep_path)


def assert_planners_agree(level, count=40, profile=None):
    nodes = level.nodes
    here, there = np.random.default_rng(0).choice(len(nodes), (2, count))
    planners = "exact", "astar", "bidirectional"
    costs = graphs.assert_planners_agree(level, nodes[here], nodes[there], profile, None, planners)
    assert np.isfinite(costs).sum() > count / 10
    routes = level.routes(nodes[here], nodes[there], profile)
    np.testing.assert_array_equal(np.isfinite([route.cost for route in routes]), np.isfinite(costs))
    start = nodes[here[np.isfinite(costs)][0]]
    routes = level.routes(start, nodes, profile, "exact", False, radius=0, snap=1e-3)
    field = level.node_costs(start, profile, radius=0)
    assert np.isclose(field, [route.cost for route in routes], 1e-9, 1e-6).mean() > 0.9


def test_a_route_between_storeys_takes_the_stairs(house):
    route = house.route(UNDER, OVER)
    np.testing.assert_allclose(route.points[[0, -1]], [UNDER, OVER], atol=1e-6)
    # Out to the foot of the stair at (7.5, 2), up it, and back.
    assert route.length == pytest.approx(
        math.hypot(9.5, 4) + math.hypot(4.5, 3) + math.hypot(5, 4), 0.1
    )
    assert route.climb == pytest.approx(3)
    assert house.route((2, 4), (18, 8, 0)).length == pytest.approx(math.hypot(16, 4))
    assert len(house.route((2, 4), (18, 8, 0)).points) == 2


def test_a_point_needs_a_z_only_where_floors_overlap(house):
    assert house.height_at([(2, 4, 9), (17, 6, 2), (17, 6, 4)]).tolist() == [0, 0, 3]
    assert math.isnan(house.height_at((30, 6, 0)))
    assert house.route((17, 6, 1.6), (17, 6, 3.5)).points[[0, -1], 2].tolist() == [0, 3]
    with pytest.raises(
        navcore.InputError, match=r"floors at z = 0, 3 at \(17, 6\); give the point a z"
    ):
        house.route((2, 4), (17, 6))
    with pytest.raises(navcore.InputError, match=r"no floor within 1\.8 m"):
        house.route((2, 4, 2.5), OVER)
    assert house.route((2, 4), (3, 4), via=[OVER]).climb == pytest.approx(3)


def test_grids_are_for_terrain_and_nodes_for_both(house, flat):
    for ask in lambda: house.shape, lambda: house.heights, lambda: house.cost_field(OVER):
        with pytest.raises(navcore.MapError, match="is a level"):
            ask()
    assert (house.is_level, flat.is_level, flat.links, flat.doors) == (True, False, [], {})
    np.testing.assert_array_equal(flat.nodes[[0, -1]], [(0, 1000, 100), (1000, 0, 100)])
    np.testing.assert_array_equal(flat.node_costs((0, 0)), flat.cost_field((0, 0)).ravel())


def test_the_sources_coordinates_convert(house, keep):
    np.testing.assert_allclose(house.to_local([1, 2, 3]), [1, -3, 2])
    np.testing.assert_allclose(house.to_source(house.to_local([(1, 2, 3)])), [(1, 2, 3)])
    np.testing.assert_allclose(keep.to_local((64, 32, 24)), (2, 1, 0.75))
    assert keep.marks == [("info_player_deathmatch", pytest.approx((2, 1, 0), abs=0.01))]


@pytest.mark.parametrize("profile", ["length", "adult"])
def test_planners_are_exact_on_storeys_and_with_teleporters(house, keep, profile):
    for level in house, keep:
        assert_planners_agree(level, profile=profile)


def test_planners_stay_exact_through_edits(house):
    before = house.route(UNDER, OVER)
    stair = navcore.Box((9, 1, 1), (0.2, 4, 2))
    house.block(stair)
    assert house.route(UNDER, OVER).points[:, 1].max() > 10
    house.scale_cost(navcore.Circle((14, 6, 3), 2), 0.1)
    house.scale_cost(navcore.Box((3, 6), (2, 8)), 5)
    link = house.add_link((19, 1, 0), (19, 1, 3), 0.5, two_way=False)
    assert house.route(UNDER, OVER).links[0][0] == link
    assert not house.route(OVER, UNDER).links
    assert_planners_agree(house)
    house.remove_link(link)
    house.unblock(stair)
    house.scale_cost(navcore.Box((10, 6), (40, 40)), 1)
    np.testing.assert_array_equal(house.route(UNDER, OVER).points, before.points)


def test_a_block_with_a_z_leaves_other_storeys_open(house):
    house.block(navcore.Box((15, 6, 4), (1, 20, 2)))
    assert house.reachable((2, 4), [UNDER, OVER]).tolist() == [True, False]
    partial = house.route((2, 4), (15.2, 6, 3), partial=True, snap=0.1)
    assert (partial.status, partial.points[-1, 2]) == ("partial", 3)
    assert 13.5 < partial.points[-1, 0] <= 14.2
    house.block(navcore.Box((15, 6), (1, 20)))
    assert not house.reachable((2, 4), UNDER)


def test_queries_keep_to_their_storey(house):
    clear, last = house.raycast([UNDER, OVER, (2, 4, 0)], [(2, 6, 0), (2, 6, 3), OVER])
    assert clear.tolist() == [True, False, False]
    np.testing.assert_allclose(last, [(2, 6, 0), (12.3, 6, 3), UNDER], atol=0.3)
    np.testing.assert_allclose(house.nearest_walkable((21, 6, 3), 2), (19.7, 6, 3), atol=0.3)
    assert set(house.random_points(OVER, 50, within=2.5)[:, 2]) == {3}
    assert {0, 3} < set(house.random_points(OVER, 200)[:, 2])


def test_a_teleporter_is_a_link_one_way(keep):
    route = keep.route((14, 2), (1.5, 7))
    ((link, place),) = route.links
    kind, start, end = keep.links[link]
    np.testing.assert_allclose(route.points[place : place + 2], [start, end])
    assert (kind, route.cost < 3, keep.route((1.5, 7), (14, 2)).links) == ("teleporter", True, ())
    with pytest.raises(navcore.InputError, match="the map's own"):
        keep.remove_link(link)


def test_a_door_shuts_and_opens(keep):
    before = keep.route((2, 1), (12, 1))
    assert keep.doors == {"gate": navcore.Box((8, 6.5, 2), (0.5, 3, 4))}
    keep.shut_door("gate")
    assert keep.reachable([(2, 1), (12, 1)], [(12, 1), (2, 1)]).tolist() == [False, True]
    assert_planners_agree(keep)
    keep.open_door("gate")
    np.testing.assert_array_equal(keep.route((2, 1), (12, 1)).points, before.points)


def test_lava_is_dear_but_not_barred(keep):
    points = densely(keep.route((1, 4), (7, 4)).points)
    assert np.abs(points[:, :2] - 4).max(axis=1).min() > 0.8
    into = keep.route((2, 4), (4, 4), "adult")
    assert into.cost > 10 * into.time


def test_each_profile_goes_where_its_body_fits(bake, tmp_path):
    (tmp_path / "dog.toml").write_text("height = 0.8")
    (tmp_path / "wide.toml").write_text("height = 0.8\nradius = 1.05")
    source = levels.write_obj(tmp_path / "tunnel.obj", levels.tunnel())
    level = navcore.load(
        bake(source, ["adult", str(tmp_path / "dog.toml"), str(tmp_path / "wide.toml")])
    )
    adult, dog, wide = (level.route((2, 2, 0), (14, 2, 0), name) for name in level.profiles)
    assert (adult.length > 20, dog.length, wide.status) == (True, pytest.approx(12), "unreachable")
    assert level.route((2, 2, 0), (14, 2, 0), "dog", radius=1.05).status == "unreachable"


def test_a_link_is_only_for_bodies_that_fit_along_it(bake, tmp_path):
    """A ledge with a wall on its edge, which has a window 1.5 m wide and 2.4 m high, and a gap."""
    wall = [((0, 1.5), (2, 6)), ((2, 3.9), (3.5, 6)), ((3.5, 1.5), (14, 6))]
    parts = [levels.box((5.8, *low), (6, *high)) for low, high in wall]
    parts += [levels.ground(12, 20), levels.box((0, 0, 0), (6, 20, 1.5))]
    source = levels.write_obj(tmp_path / "window.obj", np.concatenate(parts))
    (tmp_path / "tall.toml").write_text("height = 2.3")
    (tmp_path / "giant.toml").write_text("height = 2.6")
    profiles = ["adult", str(tmp_path / "tall.toml"), str(tmp_path / "giant.toml")]
    level = navcore.load(bake(source, profiles))

    def goes_round(profile, radius=None):
        route = level.route((3, 2.75, 1.5), (9, 2.75, 0), profile, radius=radius)
        assert route.status == "found"
        return route.points[:, 1].max() > 14

    assert [goes_round(name) for name in level.profiles] == [False, False, True]
    assert [goes_round("adult", radius) for radius in (0.4, 0.8, 1.5)] == [False, True, True]


def test_a_point_keeps_to_its_storey_by_an_edge_and_in_the_air(house):
    by_edges = [(12.1, 6, 3), (12.1, 6, 4.5), (12.1, 6, 1), (19.95, 6, 3), (11, 6, 3), (21, 6, 3)]
    np.testing.assert_array_equal(house.height_at(by_edges), [3, 3, 0, 3, 0, np.nan])
    assert house.nearest_walkable((17, 6, 1.9), 3) == pytest.approx(UNDER)
    assert np.isnan(house.nearest_walkable((17, 6, 1.9), 1.8)).all()
    assert house.nearest_walkable((17, 6, 2.5), 3) == pytest.approx(OVER)


def test_opening_a_door_leaves_shut_another_on_the_same_floor(bake, tmp_path):
    doors = [
        {"classname": "func_door", "targetname": name, "angle": "-1", "spawnflags": "4"}
        | {"boxes": [Box((x, 0, 0), (x + 4, 128, 128))]}
        for name, x in (("bars", 120), ("oak", 128))
    ]
    path = write_bsp(tmp_path / "gate.bsp", room((0, 0, 0), (256, 128, 128)), doors)
    level, between = navcore.load(bake(path)), (3.9, 2, 0)
    for name in "bars", "oak":
        level.shut_door(name)
    level.open_door("bars")
    assert np.isnan(level.nearest_walkable(between, 0)).all()
    level.open_door("oak")
    assert level.reachable((1, 2, 0), (7, 2, 0))


def test_a_wide_body_keeps_off_walls_and_takes_links(keep):
    points = densely(keep.route((2, 1), (12, 1), radius=1).points)
    assert (
        np.hypot((np.abs(points[:, 0] - 8) - 0.25).clip(0), (points[:, 1] - 5).clip(0)).min() >= 1
    )
    assert keep.route((13, 3), (2, 7), radius=1).links


def test_a_real_level_is_planned_exactly(bake, data):
    level = navcore.load(bake(data / "bsp/lqdm11.bsp"))
    assert {"drop", "lift", "teleporter"} <= {kind for kind, *_ in level.links}
    assert_planners_agree(level, 60)


@pytest.mark.slow
def test_a_model_is_trained_for_a_level(bake, data):
    level = navcore.load(bake(data / "bsp/lqdm2.bsp", learn="auto"))
    starts, goals = np.split(level.random_points(level.marks[0][1], 200), 2)
    learned, exact = (level.routes(starts, goals, planner=name) for name in ("learned", "exact"))
    assert sum(route.cost for route in learned) < 1.01 * sum(route.cost for route in exact)
    true = level.node_costs(goals[0], direction="to")
    known = np.isfinite(true) & (true > 5)
    assert np.median(np.abs(level.node_heuristics(goals[0])[0, known] / true[known] - 1)) < 0.1


@pytest.mark.parametrize("name", ["lqdm2", pytest.param("lqdm9", marks=pytest.mark.slow)])
def test_no_smooth_route_enters_the_maps_own_hull(bake, data, name):
    source = data / f"bsp/{name}.bsp"
    level, bsp = navcore.load(bake(source)), read_bsp(source)
    starts, goals = np.split(level.random_points(level.marks[0][1], 120), 2)
    for route in level.routes(starts, goals):
        on_foot = np.setdiff1d(range(len(route.points) - 1), [place for _, place in route.links])
        for leg in on_foot:
            feet = level.to_source(densely(route.points[leg : leg + 2], 60))
            # The line is within half a step of the floor, and the player's origin is 24 above that.
            solid = [bsp.contents_at(feet + (0, 0, 24.1 + up), 1) == -2 for up in range(-9, 19, 3)]
            assert not np.all(solid, axis=0).any()


def test_flags_for_the_other_kind_of_map_are_refused(bake, tmp_path):
    with pytest.raises(navcore.InputError, match="--z-scale is for terrain"):
        bake(levels.write_obj(tmp_path / "a.obj", levels.ledge()), z_scale=2)
    with pytest.raises(navcore.InputError, match="--step is for a level"):
        bake(np.zeros((3, 3)), step=1)
