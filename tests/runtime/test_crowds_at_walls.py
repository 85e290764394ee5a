"""Bodies keep their radius from blocks, and pass just the gaps that they fit, against shapely."""

import numpy as np
import pytest
import shapely

from navcore import AgentState, Box, Circle, Map, Polygon, World
from tests.runtime.walks import closest_approach, planned, start, walk
from tests.terrain import formation

CELL_SIZES = 0.25, 1.0, 7.0, 90.0
GIVE = 0.01  # m


class Yard:
    """Flat terrain, with a frame of its own at some angle and some way off the cells' centres."""

    def __init__(self, cell_size, seed, side=70):
        self.random, cells = np.random.default_rng(seed), max(int(side / cell_size), 4)
        self.map = Map.from_heights(np.zeros((cells, cells)), cell_size)
        self.angle = self.random.uniform(0, 2 * np.pi)
        self.middle = (cells - 1) * cell_size / 2 + self.random.uniform(-2, 2, 2)
        self.walls = shapely.Polygon()

    def at(self, points):
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        return np.asarray(points, float) @ [[cos, sin], [-sin, cos]] + self.middle

    def block(self, west, south, east, north):
        corners = self.at([(west, south), (east, south), (east, north), (west, north)])
        self.map.block(Polygon(corners))
        self.walls |= shapely.Polygon(corners)

    def wall(self, gap, thickness=0.4):
        self.block(0, gap / 2, thickness, 400)
        self.block(0, -400, thickness, -gap / 2)

    def room(self, frames):
        return shapely.distance(self.walls, shapely.points(frames.positions[..., :2])).min()


@pytest.mark.parametrize("cell_size", CELL_SIZES)
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("spare", [0.05, -0.05])
def test_a_body_passes_just_the_gaps_that_it_fits(cell_size, seed, spare):
    yard = Yard(cell_size, seed)
    radius, speed = [0.1, 0.3, 0.55, 2.0][seed], yard.random.uniform(1, 9)
    yard.wall(2 * radius + spare, thickness=[0.05, 3, 0.4, 1][seed])
    ends = yard.at(np.column_stack([(-9, 12), yard.random.uniform(-9, 9, 2)]))
    frames = walk(start(yard.map, *ends, radius=radius, speed=speed), 45 / speed + 5)
    assert (frames.arrived, frames.blocked) == (([0], []) if spare > 0 else ([], [0]))
    assert yard.room(frames) > radius - GIVE


@pytest.mark.parametrize("cell_size", CELL_SIZES)
@pytest.mark.parametrize(
    ("radius", "speed", "dt", "avoidance"),
    [
        (0.3, 1.4, 0.1, "hybrid"),
        (1.5, 6, 1 / 30, "hybrid"),
        (0.2, 9, 0.5, "orca"),
        (0.5, 3, 0.1, "q"),
    ],
)
def test_a_crush_at_a_gate_presses_nobody_into_the_wall(cell_size, radius, speed, dt, avoidance):
    yard = Yard(cell_size, int(speed + cell_size))
    yard.wall(5 * radius)
    yard.block(8 * radius, -radius, 9 * radius, 5 * radius)
    starts, goals = (yard.at(formation(4, 6, 2.6 * radius, (x * radius, 0))) for x in (-9, 15))
    world = World(yard.map, avoidance=avoidance)
    world.set_goals(world.spawn(starts, None, radius, speed), goals.mean(axis=0), together=True)
    frames = walk(world, 400 * radius / speed + 20, dt)
    assert len(frames.arrived) == 24
    assert yard.room(frames) > radius - GIVE
    assert avoidance == "q" or closest_approach(frames.positions) > 1.99 * radius


@pytest.mark.parametrize("cell_size", CELL_SIZES)
def test_walkers_of_all_sizes_cross_a_field_of_blocks(cell_size):
    yard = Yard(cell_size, 11)
    for x, y in yard.random.uniform(-14, 14, (25, 2)):
        yard.block(x, y, *yard.random.uniform(0.05, 4, 2) + (x, y))
    radii, speeds = yard.random.choice([0.15, 0.4, 0.9], 12), yard.random.uniform(1.5, 7, 12)
    starts = formation(2, 6, 4, (0, 0)) * (10, 1)
    frames = walk(start(yard.map, yard.at(starts), yard.at(-starts), (), None, radii, speeds), 200)
    assert sorted(frames.arrived) == list(range(12))
    rooms = shapely.distance(yard.walls, shapely.points(frames.positions[..., :2]))
    assert (rooms > radii - GIVE).all()


@pytest.mark.parametrize("cell_size", CELL_SIZES)
def test_no_shove_presses_a_body_into_a_wall(cell_size):
    yard = Yard(cell_size, 5)
    yard.block(0, -20, 0.1, 20)
    world = World(yard.map)
    world.spawn(yard.at(formation(2, 5, 1.2, (-2, 0))), radius=0.5)
    plough = world.add_obstacle(Box(yard.at((-6, 0)), (1, 16), yard.angle))
    world.move_obstacles(plough, velocity=yard.at((1.5, 0)) - yard.middle)
    assert yard.room(walk(world, 8, stops=False)) > 0.5 - GIVE


@pytest.mark.parametrize("cell_size", CELL_SIZES)
@pytest.mark.parametrize("thickness", [0.02, 0.6])
def test_spawns_placements_and_goals_stay_on_their_side_of_a_wall(cell_size, thickness):
    yard = Yard(cell_size, 7)
    yard.block(-thickness / 2, -400, thickness / 2, 400)
    offsets = np.array([-0.2, -0.01, 0.005, 0.01, 0.2]) + thickness / 2 * np.array(
        [-1, -1, 0.5, 1, 1]
    )
    offsets[2] = 0.3 * thickness  # inside it
    world, ys = World(yard.map), 3.0 * np.arange(5) - 6
    given = yard.at(np.column_stack([offsets, ys]))
    expected = yard.at(np.column_stack([np.sign(offsets) * (thickness / 2 + 0.5), ys]))
    ids = world.spawn(given, radius=0.5, snap=1)
    np.testing.assert_allclose(world.step(0).positions[:, :2], expected, atol=0.02)
    world.place(ids, yard.at(np.column_stack([5 * np.sign(offsets), ys])))
    world.set_goals(ids, given, snap=1)
    assert sorted(walk(world, 9).arrived) == list(range(5))
    world.place(ids, given, snap=1)
    np.testing.assert_allclose(world.step(0).positions[:, :2], expected, atol=0.02)


@pytest.mark.parametrize("cell_size", CELL_SIZES)
def test_a_block_changes_the_routes_that_it_concerns_and_no_others(cell_size):
    yard = Yard(cell_size, 3)
    starts = np.array([(-20, 0), (-20, 7), (0, -22), (4, 0)])
    world = planned(start(yard.map, yard.at(starts), yard.at(starts * (0, 1) + (22, 0))))
    yard.map.block(rock := Circle(yard.at((0, 0)), 3))
    assert walk(world, 1).replanned == [0]
    yard.map.unblock(Circle(rock.centre, 4))
    replanned = walk(world, 1).replanned
    assert 0 in replanned
    assert cell_size > 1 or 2 not in replanned  # The bounds on a gain are good to about a cell.
    assert sorted(walk(world, 60).arrived) == list(range(4))


@pytest.mark.parametrize("cell_size", CELL_SIZES)
def test_those_whom_a_new_wall_touches_or_covers_get_clear_of_it(cell_size):
    yard = Yard(cell_size, 9)
    world = World(yard.map)
    ids = world.spawn(yard.at([(-0.1, -4), (0.3, 0), (1.2, 4)]), radius=0.4)
    yard.block(0, -9, 1, 9)
    world.set_goals(ids[1], yard.at((-8, 0)))
    frames = walk(world, 12, stops=False)
    assert frames.states[-1].tolist() == [AgentState.IDLE, AgentState.ARRIVED, AgentState.IDLE]
    assert yard.room(frames._replace(positions=frames.positions[20:])) > 0.4 - GIVE
