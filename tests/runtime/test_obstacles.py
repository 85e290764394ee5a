"""Obstacles that move, hang overhead or come from meshes, and agents that the caller drives."""

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from navcore import AgentState, Box, Circle, InputError, Polygon, World
from tests.oracles.shapes import random_shape, signed_distance
from tests.runtime.walks import closest_approach, start, walk
from tests.terrain import formation, ground_points, is_on_ground, random_terrain

MIDDLE = np.array([500.0, 500.0])
WEST, EAST = MIDDLE - (20, 0), MIDDLE + (20, 0)


@given(
    random_terrain(),
    st.sampled_from([1 / 120, 1 / 30, 0.1, 0.4, 1.0]),
    st.sampled_from(["hybrid", "q", "orca", "none"]),
)
def test_nobody_enters_an_obstacle_or_leaves_the_ground(make_map, case, dt, avoidance):
    heights, random = case
    terrain = make_map(heights / 10, size=3.0)
    shapes = [random_shape(random, 3 * max(heights.shape)) for _ in range(4)]
    starts, goals = ground_points(terrain, random, 20), ground_points(terrain, random, 20)
    radii, speeds = random.uniform(0.05, 0.6, 20), random.uniform(0.5, 12, 20)
    world = start(terrain, starts, goals, shapes, None, radii, speeds, avoidance=avoidance)
    frames = walk(world, min(600 * dt, 40), dt)
    assert is_on_ground(terrain, frames.positions).all()
    room = np.min([signed_distance(shape, frames.positions) for shape in shapes], axis=0)
    is_clear = room.reshape(-1, 20) > 0.998 * radii
    has_been_clear = np.logical_or.accumulate(room.reshape(-1, 20) > radii)
    assert is_clear[has_been_clear].all()
    assert len(frames.arrived) == len(set(frames.arrived))


@pytest.mark.parametrize("dt", [1 / 120, 0.1, 1])
@pytest.mark.parametrize(("speed", "acceleration"), [(1.4, None), (40, None), (10, 0.7)])
def test_nobody_overshoots(flat, dt, speed, acceleration):
    world = World(flat, arrival_distance=0.01)
    world.set_goals(world.spawn(WEST, speed=speed, acceleration=acceleration), EAST)
    frames = walk(world, 40, dt)
    assert frames.arrived == [0]
    assert (np.diff(frames.positions[:, 0, 0]) >= 0).all()
    assert EAST[0] - 0.0101 < frames.positions[-1, 0, 0] <= EAST[0] + 1e-9


@pytest.mark.parametrize("avoidance", ["hybrid", "q", "orca"])
def test_only_the_walkers_yield_to_a_cart_that_the_game_drives(flat, avoidance):
    # With room between their goals, or the first to arrive could wall in the last one's.
    starts = formation(6, 5, 1.8, MIDDLE + (10, 0))
    world = start(flat, starts, starts - (40, 0), avoidance=avoidance)
    cart, arrived = world.spawn(WEST, radius=1.2), []
    for step in range(1, 600):
        spot = WEST + (0.2 * step, 0)
        world.drive(cart, to=spot)
        frame = world.step(0.1)
        arrived += frame.arrived.tolist()
        assert frame.positions[-1, :2].tolist() == spot.tolist()
        assert frame.states[-1] == AgentState.DRIVEN
        assert np.linalg.norm(frame.positions[:-1, :2] - spot, axis=1).min() > 1.49
    assert sorted(arrived) == list(range(30))


@pytest.mark.parametrize("velocity", [(0, 1), (0, -3), (-2, 0), (0.5, 0), (-1, 1)])
@pytest.mark.parametrize("dt", [1 / 60, 1])
def test_walkers_keep_out_of_an_obstacle_that_moves(flat, velocity, dt):
    starts, box = formation(2, 3, 1.5, WEST), Box(MIDDLE - np.multiply(velocity, 14), (5, 3), 0.4)
    world = start(flat, starts, starts + (40, 0))
    world.move_obstacles(world.add_obstacle(box), velocity=velocity)
    frames = walk(world, 90, dt)
    times = dt * np.arange(1, len(frames.positions) + 1)[:, None, None]
    assert signed_distance(box, frames.positions[..., :2] - times * velocity).min() > 0.298
    assert sorted(frames.arrived) == list(range(6))


def test_those_who_rest_step_aside_for_an_obstacle_that_moves(flat):
    world, ball = World(flat), Circle(WEST, 2)
    world.spawn(formation(3, 3, 1, MIDDLE))
    world.move_obstacles(world.add_obstacle(ball), velocity=(2, 0))
    frames = walk(world, 20, stops=False)
    times = 0.1 * np.arange(1, len(frames.positions) + 1)[:, None, None]
    assert signed_distance(ball, frames.positions[..., :2] - times * (2, 0)).min() > 0.298
    assert (frames.states == AgentState.IDLE).all()
    assert np.abs(frames.positions[-1, :, :2] - MIDDLE).max() < 6


def test_a_gate_that_slides_or_swings_open_lets_a_blocked_agent_on(flat):
    for opening in {"to": MIDDLE + (0, 3000)}, {"angle": np.pi / 2, "to": MIDDLE + (0, 5)}:
        world = start(flat, WEST, EAST)
        gate = world.add_obstacle(Box(MIDDLE, (1, 2000)))
        assert walk(world, 90).blocked == [0]
        world.move_obstacles(gate, **opening)
        assert walk(world, 120, stops=False).arrived == [0]


def test_the_short_pass_under_a_beam(flat):
    world, starts = World(flat), np.array([WEST - (0, 2), WEST + (0, 2)])
    world.set_goals(world.spawn(starts, height=[1.2, 1.9]), starts + (40, 0))
    world.add_obstacle(Box((*MIDDLE, 102), (1, 16, 1)))
    frames = walk(world, 60)
    assert sorted(frames.arrived) == [0, 1]
    assert np.ptp(frames.positions[:, 0, 1]) < 0.01 < 6 < np.ptp(frames.positions[:, 1, 1])


def test_an_obstacle_stops_only_those_whose_mask_has_its_layer(flat):
    world, starts = World(flat), np.array([WEST - (0, 2), WEST + (0, 2)])
    world.set_goals(world.spawn(starts, mask=[1, 3]), starts + (40, 0))
    world.add_obstacle(Box(MIDDLE, (1, 2000)), layers=2)
    frames = walk(world, 90)
    assert (frames.arrived, frames.blocked) == ([0], [1])


def gatehouse():
    """Two piers, with a passage 2 m wide and 3 m high under a lintel."""
    parts = [((4, 5, 3), (0, y, 1.5)) for y in (-3.5, 3.5)] + [((4, 12, 1), (0, 0, 3.5))]
    boxes = [trimesh.creation.box(size).apply_translation(centre) for size, centre in parts]
    mesh = trimesh.util.concatenate(boxes).apply_translation((*MIDDLE, 100))
    return mesh.vertices, mesh.faces


@pytest.mark.parametrize(("between", "swing"), [(None, 6), ((100, 102), 0)])
def test_a_meshs_footprint_is_an_obstacle(flat, between, swing):
    frames = walk(start(flat, WEST, EAST, [Polygon.from_mesh(*gatehouse(), between)]), 60)
    assert frames.arrived == [0]
    assert swing <= np.ptp(frames.positions[..., 1]) < swing + 1


def test_a_courtyard_is_free_ground(flat):
    ring = trimesh.creation.annulus(8, 10, 3).apply_translation((*MIDDLE, 100))
    walls = Polygon.from_mesh(ring.vertices, ring.faces)
    frames = walk(start(flat, [MIDDLE, WEST], [MIDDLE + (5, 0), MIDDLE], [walls]), 120)
    assert (frames.arrived, frames.blocked) == ([0], [1])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda v, t: (v[:, :2], t), "vertices"),
        (lambda v, t: (v, t + 1), "whole numbers from 0"),
        (lambda v, t: (v, t, (0, 1)), "between those heights"),
        (lambda v, t: (v, t, (5, 1)), "lower first"),
    ],
)
def test_a_bad_mesh_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        Polygon.from_mesh(*change(*gatehouse()))


@pytest.mark.parametrize("size", [0.001, 20_000])
def test_obstacles_far_smaller_and_far_larger_than_a_cell(flat, size):
    disc = Circle(MIDDLE + (0, max(size - 0.005, 0)), size)
    frames = walk(start(flat, MIDDLE - (300, 0), MIDDLE + (300, 0), [disc]), 500, 1)
    assert frames.arrived == [0]
    assert signed_distance(disc, frames.positions).min() > 0.299


def test_bodies_of_very_different_sizes_keep_apart(flat):
    starts = np.vstack([WEST, formation(8, 8, 0.5, EAST)])
    radii = np.append(3, np.full(64, 0.1))
    frames = walk(start(flat, starts, 2 * MIDDLE - starts, radius=radii), 150)
    assert len(frames.arrived) == 65
    assert np.linalg.norm(frames.positions[:, 1:] - frames.positions[:, :1], axis=2).min() > 3.09
    assert closest_approach(frames.positions) > 0.199


def test_an_obstacle_that_is_sent_far_at_once_drags_nobody_along(flat):
    world = World(flat)
    world.spawn([MIDDLE, MIDDLE + (300, 1)])
    world.move_obstacles(world.add_obstacle(Circle(WEST, 2)), to=MIDDLE + (300, 0))
    world.step(0.1)
    bystander, covered = world.step(5).positions[:, :2]
    assert bystander.tolist() == MIDDLE.tolist()
    assert 2.29 < np.linalg.norm(covered - MIDDLE - (300, 0)) < 3
