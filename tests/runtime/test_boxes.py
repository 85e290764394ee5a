"""A box in 3D concerns only the bodies that it would touch."""

import numpy as np
import pytest

import navcore
from navcore import Box, World
from tests.levels import two_storeys, write_obj
from tests.runtime.walks import start, walk


@pytest.fixture(scope="module")
def slope_path(bake):
    """It rises eastwards by a quarter, from 100 m."""
    return bake(np.tile(100 + np.arange(81) / 4, (61, 1)), size=1)


@pytest.fixture(scope="module")
def giant(tmp_path_factory):
    path = tmp_path_factory.mktemp("profile") / "giant.toml"
    path.write_text('base = "adult"\nheight = 2.6')
    return str(path)


@pytest.mark.parametrize("angle", [0, 0.4])
@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(("lift", "is_touched"), [(-4, False), (0, True), (1.5, True), (5, False)])
def test_on_a_slope(slope_path, lift, is_touched, way, angle):
    """From either side, the body starts level with the box that it will pass over or under."""
    box, ends = Box((40, 30, 110 + lift), (2, 8, 2), angle), [(15, 30), (65, 30)][::way]
    terrain = navcore.load(slope_path)
    frames = walk(start(terrain, *ends, [box]), 200)
    assert frames.arrived == [0]
    assert (np.abs(frames.positions[..., 1] - 30).max() > 0) == is_touched
    for edit in lambda: terrain.scale_cost(box, 50), lambda: terrain.block(box):
        edit()
        assert (np.ptp(terrain.route(*ends).points[:, 1]) > 0) == is_touched


def test_a_long_box_blocks_only_where_it_meets_the_hill(slope_path):
    terrain = navcore.load(slope_path)
    terrain.block(Box((40, 30, 110), (70, 3, 2)))
    eastings = np.arange(5, 75)
    is_open = terrain.raycast(*(np.column_stack([eastings, 0 * eastings + y]) for y in (20, 40)))[0]
    # Its underside is at 109 m, a body's height above x = 28.8; its top is the ground at x = 44.
    assert eastings[~is_open].tolist() == list(range(29, 45))


def test_a_small_box_in_a_large_cell_goes_by_its_own_ground(make_map):
    terrain = make_map(np.tile(np.arange(9) * 12.0, (9, 1)), size=30)
    terrain.block(Box((134, 120, 48), (1, 1, 2)))  # level with the centre, but 5 m down
    assert terrain.raycast((134, 30), (134, 210))[0]
    terrain.block(Box((134, 120, 54), (1, 1, 2)))
    assert not terrain.raycast((134, 30), (134, 210))[0]


def test_a_box_that_moves_into_a_hill_is_buried(slope_path):
    world = World(navcore.load(slope_path))
    near, far = world.spawn([(22, 30.2), (50, 30.2)])
    world.move_obstacles(world.add_obstacle(Box((18, 30, 105), (1, 1, 2))), velocity=(1, 0))
    positions = walk(world, 40, stops=False).positions
    assert np.ptp(positions[:, near], axis=0).any()
    assert not np.ptp(positions[:, far], axis=0).any()


def test_a_beam_stops_only_those_who_are_tall(bake, giant, tmp_path):
    path = bake(np.zeros((21, 21)), ("adult", giant), size=1)
    terrain, beam, ends = navcore.load(path), Box((10, 8, 2.5), (1, 17, 1)), ((3, 5), (17, 5))
    terrain.block(Box((3, 18), (1, 1)))
    world = World(terrain)
    ids = [world.spawn((3, y), name)[0] for y, name in ((5, "adult"), (7, "giant"))]
    world.set_goals(ids, [(17, 5), (17, 7)])
    world.step(0.1)
    terrain.block(beam)
    world.save(tmp_path / "world")
    again = navcore.load(path)
    for ground, crowd in (terrain, world), (again, World.load(tmp_path / "world", again)):
        assert [ground.raycast(*ends, name)[0] for name in ground.profiles] == [True, False]
        assert not any(ground.raycast((1, 18), (5, 18), name)[0] for name in ground.profiles)
        frames = walk(crowd, 60)
        assert sorted(frames.arrived) == [0, 1]
        assert frames.positions[:, 0, 1].max() < 6 < 16 < frames.positions[:, 1, 1].max()
    World.load(tmp_path / "world", again)
    terrain.unblock(beam)
    assert terrain.route(*ends, "giant").length == 14


def test_on_a_level_too(make_map, giant, tmp_path):
    source = write_obj(tmp_path / "house.obj", two_storeys())
    level = make_map(source, ("adult", giant), max_drop=0)
    here = level.random_points(level.nodes[0], 1, profile="giant")[0]
    level.block(Box(here + (0, 0, 2.3), (1, 1, 0.2)))
    moved = [level.nearest_walkable(here, 3, profile=name) - here for name in level.profiles]
    assert np.linalg.norm(moved[0]) < 0.01 < 0.5 < np.linalg.norm(moved[1])
