"""Saved worlds on a map that has been patched and baked again."""

import io

import numpy as np
import pytest
import rasterio

import navcore
from navcore import AgentState, Box, Circle, InputError, Map, World
from tests import levels, village
from tests.gatehouse import BEHIND, UNDER, write_gatehouse
from tests.runtime.walks import walk
from tests.terrain import hills, write_dem

HOUSE = village.mesh_of(village.house())


def reloaded(world, map):
    world.save(file := io.BytesIO())
    return World.load(io.BytesIO(file.getvalue()), map)


@pytest.fixture
def dem(bake, tmp_path):
    """Bakes a square of flat ground, whose south-west corner is so far from the first's."""

    def run(west=0, south=0, side=80, size=1.0, **options):
        heights = np.full((round(side / size),) * 2, 20.0)
        transform = rasterio.Affine(size, 0, 400_000 + west, 0, -size, 3_800_000 + south + side)
        return navcore.load(
            bake(write_dem(tmp_path / "a.tif", heights, transform=transform), **options)
        )

    return run


@pytest.mark.parametrize(
    "patch",
    [
        {"west": -13, "south": -7, "side": 110},
        {"west": 4, "south": 3, "side": 72},
        {"size": 0.5},
        {"size": 2.0, "west": -5.3, "side": 90},
        {"z_offset": 100},
    ],
    ids=["wider", "cropped", "finer", "coarser", "raised"],
)
def test_agents_and_edits_keep_their_places_on_the_earth(dem, patch):
    old, new = dem(), dem(**patch)
    mask = np.zeros(old.shape, bool)
    mask[20:70, 20] = True  # a thin wall along x = 20, from y = 10 to 59
    old.block(mask)
    old.block(Box((60, 15), (0.4, 12)))
    old.set_heights(np.full((8, 8), 19.7), 6, 40)
    old.set_heights(np.full((6, 6), np.nan), 6, 60)
    old.scale_cost(Box((40, 12), (10, 10)), 9)
    old.block(Circle((1, 1), 1))  # which the cropped map loses
    house, link = old.add_structure(HOUSE, (45, 40, 20)), old.add_link((10, 70), (70, 60), 1)
    old.add_link((0, 0), (79, 79), 500)
    world, upstairs = World(old), np.add(village.UPSTAIRS, (45, 40, 20))
    ids = world.spawn([(10, 30, 20), upstairs, (70, 30, 20)])
    goals = np.array([upstairs, (10, 40, 20), (70, 45, 20)])
    world.set_goals(ids, goals)
    world.add_obstacle(Circle((70, 38), 2))
    before = world.step(2).positions

    def there(points):
        return new.to_local(old.to_source(points))

    world = reloaded(world, new)
    assert world.step(0).positions == pytest.approx(there(before), abs=0.02)
    assert new.raycast(there((10, 30)), there((30, 30)))[1][:2] == pytest.approx(
        there((19.5, 30)), abs=0.02
    )
    assert new.raycast(there((55, 15)), there((65, 15)))[1][:2] == pytest.approx(
        there((59.8, 15)), abs=0.02
    )
    assert new.height_at(there((43.5, 69.5))) == pytest.approx(there((0, 0, 19.7))[2], abs=1e-4)
    assert np.isnan(new.height_at(there((62.5, 70.5))))
    costs = [new.route(there((39, y)), there((41, y))).cost for y in (12, 25)]
    assert costs[0] == pytest.approx(9 * costs[1], rel=0.01)
    assert new.route(there((10, 70)), there((70, 60))).links[0][0] == link
    frames = walk(world, 120)
    assert np.linalg.norm(frames.positions[-1] - there(goals), axis=1).max() < 0.6
    assert np.linalg.norm(frames.positions[:, 2, :2] - there((70, 38)), axis=1).min() > 2.2
    new.remove_structure(house)


def test_a_change_of_projection_turns_what_is_saved(bake, tmp_path):
    maps = []
    for west, columns in (10.0, 60), (9.9, 400):
        transform = rasterio.Affine(4e-4, 0, west, 0, -2e-4, 60.01)
        source = write_dem(
            tmp_path / "a.tif", np.zeros((50, columns)), crs="EPSG:4326", transform=transform
        )
        maps.append(navcore.load(bake(source)))
    old, new = maps
    old.add_structure(village.mesh_of(village.wall(400)), (600, 500, 0))
    world = World(old)
    world.drive(world.spawn((300, 300)), velocity=(10, 0))
    restored = reloaded(world, new)
    ends = [
        map.to_source(one.step(60).positions[0, :2]) for map, one in ((old, world), (new, restored))
    ]
    assert ends[1] == pytest.approx(ends[0], abs=1e-7)
    for x in 410, 790:
        ray = [(x, 490), (x, 510)]
        stop = new.to_source(new.raycast(*new.to_local(old.to_source(ray)))[1][:2])
        assert stop == pytest.approx(old.to_source(old.raycast(*ray)[1][:2]), abs=1e-6)


def test_agents_stand_on_new_ground_and_go_round_what_is_new(bake, tmp_path):
    old, heights = navcore.load(bake(np.zeros((60, 60)), size=1)), hills(60, 60, 1, 0.3, 8)
    heights[25:35, 10:20] = np.nan
    wall = village.placed(village.box((-1, -12, -3), (1, 12, 3)), (40, 30, 50))
    structures = [levels.write_obj(tmp_path / "wall.obj", wall)]
    new = navcore.load(bake(heights, size=1, structures=structures))
    world = World(old)
    ids = world.spawn([(2, 30), (30, 28), (15, 30), (40, 33), (5, 5), (5, 50)])
    world.set_goals(ids[[0, 1, 5]], [(26, 30), (55, 28), (15, 31)])
    world.step(1)
    frames = walk(reloaded(world, new), 80)
    points = frames.positions.reshape(-1, 3)
    assert points[:, 2] == pytest.approx(new.height_at(points[:, :2]), abs=1e-3)
    assert not ((np.abs(points[:, :2] - (40, 30)) < (1, 12)).all(axis=1)).any()
    assert (sorted(frames.arrived), frames.blocked) == ([0, 1], [5])


def test_agents_off_a_cropped_map_come_to_its_edge():
    old, new = (Map.from_heights(np.zeros((side, side)), 2) for side in (60, 20))
    old.add_structure(HOUSE, (90, 90, 0))
    old.set_heights(np.ones((3, 3)), 2, 50)
    world = World(old)
    world.set_goals(world.spawn([(88, 89, 2.9), (60, 10, 0)]), (5, 5))
    world.step(0.1)
    world = reloaded(world, new)
    assert np.ptp(new.heights) == 0
    assert world.step(0).positions[1, :2] == pytest.approx((39, 10), abs=0.5)
    assert 1 in walk(world, 60).arrived


def test_profiles_may_come_go_and_change_places():
    old = Map.from_heights(np.zeros((30, 30)), 2, ["adult", "length", "tobler"])
    old.block(Box((30, 30), (1, 70)))
    old.scale_cost(Box((10, 50), (10, 10)), 5, profiles="length")
    old.scale_cost(Box((10, 10), (10, 10)), 3)
    old.add_link((25, 30), (35, 30), 2)
    old.add_link((25, 50), (35, 50), 2, profiles="tobler")
    world = World(old)
    world.remove(world.spawn((5, 5), "tobler"))
    world.set_goals(world.spawn((5, 30), "length"), (50, 30))
    new = Map.from_heights(np.zeros((30, 30)), 2, ["langmuir", "length"])
    assert walk(reloaded(world, new), 60).arrived == [1]
    for profile, factor in ("length", 5), ("langmuir", 1):
        costs = [new.route((9, y), (11, y), profile).cost for y in (50, 10, 30)]
        assert np.divide(costs, costs[2]) == pytest.approx([factor, 3, 1])
        assert new.route((25, 50), (35, 50), profile).links[0][0] == 0
    lacking = Map.from_heights(np.zeros((30, 30)), 2, ["adult"])
    with pytest.raises(InputError, match="profile 'length', which this map lacks"):
        reloaded(world, lacking)
    assert lacking.revision == 0


def test_an_added_link_keeps_its_id_when_a_level_gains_links(bake, house_path, tmp_path):
    old = navcore.load(house_path)
    patched = np.concatenate([levels.two_storeys(), levels.box((2, 4, 0), (4, 8, 2.5))])
    source = levels.write_obj(tmp_path / "house.obj", patched)
    new = navcore.load(bake(source, ("adult", "length"), max_drop=4))
    link = old.add_link((8, 6, 0), (16, 6, 3), 4)
    assert link < len(new.links)
    world = World(old)
    ids = world.spawn([(8, 6, 0), (0.7, 6, 0), (3, 6, 0), (18, 6, 3)])
    world.set_goals(ids[:2], [(17, 4, 3), (6, 6, 0)])
    assert world.step(0.5).states[0] == AgentState.CROSSING
    frames = walk(reloaded(world, new), 40)
    assert sorted(frames.arrived) == [0, 1]
    assert np.abs(frames.positions[:20, 0, 1] - 6).max() < 1e-6
    assert frames.positions[-1, :, 2] == pytest.approx([3, 0, 0, 3], abs=0.05)
    assert new.route((8, 6, 0), (16, 6, 3), "length").links[0][0] == link
    new.remove_link(link)
    assert not new.route((8, 6, 0), (16, 6, 3), "length").links


def test_a_door_stays_shut_on_a_level_that_is_baked_again(bake, tmp_path):
    source = write_gatehouse(tmp_path)
    old, new = (navcore.load(bake(source, max_drop=drop)) for drop in (0, 4))
    old.shut_door("gate")
    world = World(old)
    world.set_goals(world.spawn(UNDER), BEHIND)
    world.step(0.1)
    world = reloaded(world, new)
    assert walk(world, 5).states[-1] == AgentState.BLOCKED
    new.open_door("gate")
    assert walk(world, 20).arrived == [0]


def test_another_place_is_refused(dem, bake, house_path, tmp_path):
    terrain, house = dem(), navcore.load(house_path)
    tower = navcore.load(bake(levels.write_obj(tmp_path / "tower.obj", levels.spiral() + 30)))
    for ours, theirs, fault in (
        (terrain, dem(west=500), "another place .* baked from a.tif"),
        (house, tower, "another place .* baked from house.obj"),
        (terrain, house, "saved on terrain, but this map is a level"),
        (house, terrain, "saved on a level, but this map is terrain"),
    ):
        with pytest.raises(InputError, match=fault):
            reloaded(World(ours), theirs)
        assert theirs.revision == 0
