"""100 km from the origin, all goes as it does beside it."""

import numpy as np
import pytest

import navcore
from navcore import AgentState, Box, Circle
from tests.terrain import formation
from tests.village import house, mesh_of


def scene(corner, angle):
    """Routes round a house and a wall, and two groups that meet. Points are from the corner."""
    terrain, at = navcore.Map.from_heights(np.zeros((16, 5120)), 20), np.array(corner)
    terrain.add_structure(mesh_of(house()), (*at + (30, 30), 0), angle)
    terrain.block(Box(at + (10, 20), (0.3, 12), angle))
    route = terrain.route(at + (2.013, 18.027), at + (45.771, 33.349), radius=0.4)
    world, places = navcore.World(terrain), formation(3, 3, 1.3, (0, 0)) + (0.013, 0.027)
    world.add_obstacle(Circle(at + (20, -10), 1))
    ends = np.vstack([places + (5, -10.3), places + (35, -10)])
    world.set_goals(world.spawn(at + ends, radius=0.4), at + np.roll(ends, 9, axis=0))
    frames = [world.step(0.1) for _ in range(500)]
    return route, np.array([frame.positions[:, :2] - at for frame in frames]), frames[-1].states


@pytest.mark.parametrize("angle", [0, 0.37, 2.1])
def test_routes_and_crowds(angle):
    (near, near_tracks, _), (far, tracks, states) = (scene((x, 100), angle) for x in (200, 100_200))
    assert far.length == pytest.approx(near.length, abs=0.001)
    np.testing.assert_allclose(
        far.points[[0, -1]] - near.points[[0, -1]], [(1e5, 0, 0)] * 2, atol=1e-6
    )
    np.testing.assert_allclose(tracks[:40], near_tracks[:40], atol=0.01)
    gaps = np.linalg.norm(tracks[:, :, None] - tracks[:, None], axis=3) + 9 * np.eye(18)
    assert gaps.min() > 0.79
    assert (states == AgentState.ARRIVED).all()
