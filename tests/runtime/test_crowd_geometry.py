"""The crowd's geometric kernels against brute force and scipy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from navcore import Box, Circle, Polygon
from navcore.crowd.agents import new_agents
from navcore.crowd.halfplanes import HalfPlanes, nearest_admitted
from navcore.crowd.neighbours import MOST_NEIGHBOURS, NOBODY, _sight, find_neighbours, take_snapshot
from navcore.crowd.obstacles import NO_EDGE, build_obstacles, clearance, first_hit
from navcore.shapes import outline
from tests.oracles.shapes import signed_distance

randoms = st.integers(0, 2**31).map(np.random.default_rng)


def random_shape(random):
    centre, size = random.uniform(0, 60, 2), random.uniform(0.1, 8, 2)
    angles = np.arange(7) * 2 * np.pi / 7 * random.choice([-1, 1])
    star = np.column_stack([np.cos(angles), np.sin(angles)]) * random.uniform(1, 8, (7, 1))
    return [Circle(centre, size[0]), Box(centre, size), Polygon(centre + star)][random.integers(3)]


@given(randoms, st.integers(1, 40))
def test_obstacle_queries_equal_brute_force(random, count):
    shapes = [random_shape(random) for _ in range(count)]
    obstacles = build_obstacles([outline(shape) for shape in shapes])
    for ends in random.uniform(0, 60, (10, 2, 2)):
        line = np.linspace(*ends, 1000)
        distances = np.min([signed_distance(shape, line) for shape in shapes], axis=0)
        a, b = (complex(*end) for end in ends)
        assert clearance(obstacles, a, 3.0) == pytest.approx(min(distances[0], 3))
        if distances[0] > 0.5 and abs(distances.min() - 0.5) > 0.05:
            assert (first_hit(obstacles, a, b, 0.5)[0] != NO_EDGE) == (distances.min() < 0.5)


@given(randoms, st.sampled_from([3, 30, 3000]))
def test_neighbours_are_the_nearest_in_sight(random, extent):
    agents = new_agents(150)
    agents.legs[:] = 0
    agents.positions[:] = random.uniform(-extent, extent, (150, 2)) @ (1, 1j)
    agents.radii[:], agents.speeds[:] = random.lognormal(-1, 1, 150), random.lognormal(0, 1, 150)
    snapshot = take_snapshot(agents)
    find_neighbours(agents, snapshot, np.empty(MOST_NEIGHBOURS), 0, 150)
    for row, near in enumerate(snapshot.near):
        gaps = np.abs(agents.positions - agents.positions[row]) - agents.radii
        gaps[row] = np.inf
        nearest = np.argsort(gaps)[:MOST_NEIGHBOURS]
        expected = nearest[gaps[nearest] < _sight(agents.radii[row], agents.speeds[row])]
        assert snapshot.rows[near[near != NOBODY]].tolist() == expected.tolist()


@given(randoms, st.integers(1, 12))
def test_the_admitted_velocity_is_the_one_that_scipy_finds(random, count):
    normals, inside = np.exp(2j * np.pi * random.random(count)), complex(*random.uniform(-1, 1, 2))
    levels = (normals.conj() * inside).real - random.uniform(0.01, 1, count)
    wish = complex(*random.uniform(-1.4, 1.4, 2))

    def room(v):
        return np.append((normals.conj() * complex(*v)).real - levels, 4 - v @ v)

    best = minimize(
        lambda v: abs(complex(*v) - wish) ** 2,
        [inside.real, inside.imag],
        constraints={"type": "ineq", "fun": room},
        tol=1e-12,
    )
    found = nearest_admitted(HalfPlanes(normals, levels), 0, count, wish, 2.0)
    assert found == pytest.approx(complex(*best.x), abs=1e-4)


@given(randoms)
def test_firm_planes_hold_when_the_others_cannot(random):
    normals = np.exp(2j * np.pi * random.random(12))
    levels = np.append(-random.uniform(0, 0.2, 4), random.uniform(0.5, 3, 8))
    found = nearest_admitted(HalfPlanes(normals, levels), 4, 12, 1 + 0j, 2.0)
    assert ((normals.conj() * found).real - levels)[:4].min() > -1e-9
    assert abs(found) <= 2 + 1e-9
