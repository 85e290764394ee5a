"""Crowds on terrain with houses and bridges, which come and go."""

import numpy as np
import pytest
import shapely

from navcore import AgentState, Box, Circle, Map, World
from tests import village
from tests.oracles.shapes import signed_distance
from tests.runtime.walks import closest_approach, planned, start, walk
from tests.terrain import formation

HOUSE, BRIDGE = village.mesh_of(village.house()), village.mesh_of(village.bridge())
STEP = 0.55  # m: the highest step, and a stride up a stair
CASES = [(0.25, 0.0), (1.0, 2.2), (8.0, 4.0), (90.0, 5.5)]  # cell sizes and angles


class Site:
    """Terrain that rises along the y axis of a turned frame, whose origin is at z = 10."""

    def __init__(self, cell_size, angle, slope=0.0):
        cells = max(int(64 / cell_size), 4)
        middle, self.angle = (cells - 1) * cell_size / 2 + 0.37, angle
        north, east = np.mgrid[cells - 1 : -1 : -1, :cells] * cell_size - middle
        heights = 10 + slope * (north * np.cos(angle) - east * np.sin(angle))
        self.map, self.origin = Map.from_heights(heights, cell_size), (middle, middle, 10)

    def add(self, mesh, at=(0, 0, 0)):
        return self.map.add_structure(mesh, at=self.at(at), angle=self.angle)

    def at(self, points):
        """Points with no z get none."""
        points = np.asarray(points, float)
        whole = np.concatenate([points, np.zeros((*points.shape[:-1], 1))], axis=-1)[..., :3]
        return village.placed(whole, self.origin, self.angle)[..., : points.shape[-1]]

    def local(self, positions):
        return village.placed(positions - self.origin, angle=-self.angle)


def hillside(cell_size, angle):
    """The house's door is level with the slope, and its back is dug in."""
    site = Site(cell_size, angle, slope=0.04)
    site.add(HOUSE, (0, 0, 0.1))
    return site


def are_indoors(local):
    return (np.abs(local[..., :2]) < (4, 3)).all(axis=-1)


@pytest.mark.parametrize(("cell_size", "angle"), CASES)
@pytest.mark.parametrize("together", [False, True])
def test_they_walk_from_a_hillside_through_a_door_and_up_the_stairs(cell_size, angle, together):
    site = hillside(cell_size, angle)
    world = World(site.map)
    ids = world.spawn(site.at(formation(4, 2, 1, (3, 14))))
    world.set_goals(ids, site.at((-1, -0.8, 3)), together=together)
    frames = walk(world, 120)
    local = site.local(frames.positions)
    assert sorted(frames.arrived) == list(range(8))
    np.testing.assert_allclose(local[-1, :, 2], 3, atol=0.21)  # One may be on the top step.
    assert np.abs(np.diff(local[..., 2], axis=0)).max() < STEP
    walls = shapely.box(-4, -3, 4, 3) - shapely.box(-3.8, -2.8, 3.8, 2.8)
    walls -= shapely.box(-0.6, -4, 0.6, 0)
    assert shapely.distance(walls, shapely.points(local[..., :2])).min() > 0.25
    assert closest_approach(local[..., :2] + 9 * (local[..., 2:] > 1.5)) > 0.59


@pytest.mark.parametrize(("cell_size", "angle"), CASES)
def test_streams_over_and_under_a_bridge_take_no_notice_of_each_other(cell_size, angle):
    site = Site(cell_size, angle)
    site.add(BRIDGE)
    over, under = formation(3, 2, 1, (-15, 0)), formation(3, 2, 1, (0, -15))
    deck = np.column_stack([over + (18, 0), [3] * 6])
    world = start(site.map, site.at(over), site.at(deck))
    world.set_goals(world.spawn(site.at(under)), site.at(under + (0, 30)))
    frames = walk(world, 40)
    local = site.local(frames.positions)
    assert sorted(frames.arrived) == list(range(12))
    np.testing.assert_allclose(local[-1, :6, 2], 3, atol=0.11)
    np.testing.assert_allclose(local[:, 6:, 2], 0, atol=1e-3)
    assert np.abs(local[:, 6:, 0] - under[:, 0]).max() < 1


@pytest.mark.parametrize(("cell_size", "angle"), CASES)
def test_a_follower_keeps_up_with_one_who_is_driven_onto_a_bridge(cell_size, angle):
    site = Site(cell_size, angle)
    site.add(BRIDGE)
    world = World(site.map)
    player, dog = world.spawn(site.at([(-16, 0), (0, 4)]))
    world.follow(dog, player)
    for x in np.arange(-16, 0, 0.2):
        world.drive(player, to=site.at((x, 0)))
        z = site.local(world.step(0.1).positions)[player, 2]
        assert z == pytest.approx(np.interp(x, (-13, -5), (0, 3)), abs=0.15)
    local = site.local(walk(world, 25, stops=False).positions[-1])
    assert np.linalg.norm(local[dog] - local[player]) < 2
    world.drive(player, to=site.at((0, 0, 0)))
    local = site.local(walk(world, 30, stops=False).positions[-1])
    np.testing.assert_allclose(local[:, 2], 0, atol=1e-3)
    assert np.linalg.norm(local[dog] - local[player]) < 2


@pytest.mark.parametrize(("cell_size", "angle"), CASES)
def test_they_follow_upstairs_and_flee_along_a_bridge(cell_size, angle):
    site = hillside(cell_size, angle)
    site.add(BRIDGE, (0, -15, -0.6))
    world = World(site.map)
    spots = [(-2, -1, 3), (-2, -1, 0.2), (-2, -15, 2.4), (0, -15, 2.4)]
    host, guest, bull, runner = world.spawn(site.at(spots))
    world.follow(guest, host)
    world.flee(runner, bull, 14)
    frames = walk(world, 30, stops=False)
    local = site.local(frames.positions)
    assert set(frames.arrived) == {guest, runner}
    assert np.linalg.norm(local[-1, guest] - local[-1, host]) < 2
    assert local[-1, runner, 0] > 12
    assert np.abs(np.diff(local[..., 2], axis=0)).max() < STEP


@pytest.mark.parametrize(("cell_size", "angle"), CASES)
def test_nobody_is_left_inside_a_new_house(cell_size, angle):
    site = Site(cell_size, angle)
    world, spots = World(site.map), formation(11, 9, 0.9, (0, 0))
    ids = world.spawn(site.at(spots))
    movers = ids[(np.abs(spots) < (3.5, 2.5)).all(axis=1)][::4][:8]
    world.set_goals(movers, site.at(formation(8, 1, 2, (0, -20))))
    site.add(HOUSE)
    assert not are_indoors(site.local(world.step(0).positions)).any()
    frames = walk(world, 90)
    assert len(frames.arrived) == len(movers)
    assert closest_approach(frames.positions[-1:]) > 0.55


@pytest.mark.parametrize("at_once", [False, True])
def test_nobody_is_put_out_of_a_new_house_into_the_one_next_door(at_once):
    site = Site(1.0, 2.2)
    world = World(site.map)
    site.add(HOUSE)
    if not at_once:
        world.step(0)
    world.spawn(site.at(formation(3, 3, 0.9, (5.8, -1))))
    site.add(HOUSE, (7.8, 0, 0))
    local = site.local(world.step(0).positions)
    assert not (are_indoors(local) | are_indoors(local - (7.8, 0, 0))).any()


@pytest.mark.parametrize("seed", range(4))
def test_houses_that_overlap_leave_nobody_indoors_or_in_a_wall(seed):
    site, random = Site(1.0, seed), np.random.default_rng(seed)
    world, radii = World(site.map), random.choice([0.2, 0.3, 0.6], 100)
    world.spawn(site.at(formation(10, 10, 1.7, (0, 0))), radius=radii)
    places = random.uniform(-4, 4, (3, 2))
    for place in places:
        site.add(HOUSE, (*place, 0))
    local = site.local(world.step(1).positions)
    for place in places:
        assert not are_indoors(local - (*place, 0)).any()
    points = local[:, :2] @ (1, 1j)
    gaps = np.abs(points - points[:, None]) - radii - radii[:, None]
    assert gaps[np.triu_indices(100, 1)].min() > -0.01


@pytest.mark.parametrize(("cell_size", "angle"), CASES)
def test_a_house_changes_the_routes_that_it_concerns_and_no_others(cell_size, angle):
    site = Site(cell_size, angle)
    world = planned(start(site.map, site.at([(-20, 0), (-4, -26)]), site.at([(20, 0), (6, -26)])))
    house = site.add(HOUSE)
    replanned = walk(world, 2).replanned
    site.map.remove_structure(house)
    replanned += walk(world, 2).replanned
    assert replanned.count(0) == 2
    assert cell_size > 1 or 1 not in replanned  # The bounds on a gain are good to about a cell.
    assert sorted(walk(world, 60).arrived) == [0, 1]


def test_a_trench_changes_the_routes_that_it_concerns_and_no_others():
    site = Site(1.0, 0.0)
    site.add(HOUSE, (0, 20, 0))
    starts = np.array([(-20, 0), (-20, -20), (6, 0)])
    world = start(site.map, site.at(starts), site.at(starts * (0, 1) + (22, 0)))
    world.step(1)
    site.map.set_heights(np.full((12, 3), 5.0), row=26, col=30)
    assert walk(world, 1).replanned == [0]
    frames = walk(world, 60)
    assert sorted(frames.arrived) == [0, 1, 2]
    assert frames.positions[..., 2].min() > 9.7


@pytest.mark.parametrize(("cell_size", "angle"), CASES)
def test_those_on_a_bridge_that_is_destroyed_land_and_go_on(cell_size, angle):
    site = Site(cell_size, angle)
    bridge, world = site.add(BRIDGE), World(site.map)
    ids = world.spawn(site.at([(-3, 0, 3), (-9, 0, 1.5), (-12.5, 0, 0.2), (2, 0.8, 3)]))
    world.set_goals(ids[:3], site.at(formation(1, 3, 2, (20, 0))))
    before = world.step(0.5).positions
    site.map.remove_structure(bridge)
    after = world.step(0).positions
    np.testing.assert_allclose(after, np.column_stack([before[:, :2], [10] * 4]), atol=1e-3)
    frames = walk(world, 40)
    assert sorted(frames.arrived) == [0, 1, 2]
    assert frames.states[-1, 3] == AgentState.IDLE


@pytest.mark.parametrize(("cell_size", "angle"), CASES)
@pytest.mark.parametrize("z", [0, 3])
def test_an_obstacle_concerns_its_own_storey(cell_size, angle, z):
    site = Site(cell_size, angle)
    site.add(BRIDGE)
    starts, goals = site.at([(0, -9, 0), (-4, 0, 3)]), site.at([(0, 9, 0), (4, 0, 3)])
    world = start(site.map, starts, goals, [Circle(site.at((0, 0, z)), 2)])
    world.step(0)
    is_straight = world.remaining([0, 1]) < (18.01, 8.01)
    assert is_straight.tolist() == [z == 3, z == 0]
    frames = walk(world, 90)
    assert sorted(frames.arrived) == [0, 1]
    assert not frames.replanned


@pytest.mark.parametrize("uphill", [-1, 1])
@pytest.mark.parametrize("kind", ["circle", "box", "agent"])
def test_a_wide_obstacle_on_a_slope_is_solid_from_above_and_below(uphill, kind):
    site = Site(1.0, 0.7, slope=0.4)
    site.add(HOUSE, (22, 0, 1))
    world, shape = World(site.map, replan=False), Circle(site.at((0, 0, 0)), 7)
    world.set_goals(world.spawn(site.at((0, -15 * uphill))), site.at((0, 15 * uphill)))
    world.step(0)
    if kind == "agent":
        world.drive(world.spawn(site.at((0, 0)), radius=7))
    else:
        shape = Box(shape.centre, (14, 14, 7), 0.7) if kind == "box" else shape
        world.add_obstacle(shape)
    frames = walk(world, 150)
    assert frames.arrived == [0]
    assert signed_distance(shape, frames.positions[:, 0]).min() > 0.299


def test_a_village_comes_out_the_same_on_any_number_of_threads():
    def future(threads):
        site, random = Site(1.0, 0.0), np.random.default_rng(0)
        houses = [site.add(HOUSE, (x, y, 0)) for x in (-8, 8) for y in (-8, 8)]
        world = World(site.map, threads=threads)
        ids = world.spawn(site.at(formation(60, 15, 0.9, (0, -22))), speed=4)
        world.set_goals(ids, site.at(random.uniform((-25, -5), (25, 25), (900, 2))), snap=3)
        world.step(2), world.step(2)
        site.map.remove_structure(houses[0])
        site.add(BRIDGE)
        world.add_obstacle(Box(site.at((-18, 0)), (9, 1)))
        return [world.step(1).positions for _ in range(5)]

    np.testing.assert_array_equal(future(1), future(2))
