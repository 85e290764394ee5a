"""The crowd's geometric kernels against brute force and scipy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from navcore.crowd.agents import new_agents
from navcore.crowd.batch import neighbours_in, new_batch
from navcore.crowd.halfplanes import BODIES, EDGES, SOFT, nearest_admitted, new_planes
from navcore.crowd.neighbours import find_neighbours
from navcore.crowd.obstacle_bvh import ObstacleBvh
from navcore.crowd.obstacles import ALL, NO_LEAF, BodyFilter, clearance, first_hit
from navcore.crowd.scene import TickParameters
from navcore.crowd.snapshot import new_snapshot, take_snapshot
from navcore.jit.lanes import LANES
from navcore.shapes import outline
from tests.oracles.shapes import random_shape, signed_distance

randoms = st.integers(0, 2**31).map(np.random.default_rng)


@given(randoms, st.integers(1, 40))
def test_obstacle_queries_equal_brute_force(random, count):
    shapes = [random_shape(random) for _ in range(count)]
    obstacle_bvh, body = ObstacleBvh(), BodyFilter(0.5, 1, 2, 0)
    for shape in shapes:
        obstacle_bvh.add(outline(shape), 1)
    velocities = random.normal(size=(count, 2)) * (random.random((count, 1)) < 0.3)
    movers = np.flatnonzero(velocities.any(axis=1))
    obstacle_bvh.move(movers, None, velocities[movers] @ (1, 1j), None)
    obstacle_bvh.prepare(new_agents(0), 0.1)
    for ends in random.uniform(0, 60, (10, 2, 2)):
        line, times = np.linspace(*ends, 1000), np.linspace(0, 3, 1000)[:, None]
        pairs = zip(shapes, velocities, strict=True)
        distances = np.min([signed_distance(one, line - times * v) for one, v in pairs], axis=0)
        a, b = (complex(*end) for end in ends)
        for point, seconds, expected in (a, 0, distances[0]), (b, 3, distances[-1]):
            room = clearance(obstacle_bvh.obstacles, point, body, 3.0, np.inf, seconds)
            assert room == pytest.approx(min(expected, 3))
        if distances[0] > 0.5 and abs(distances.min() - 0.5) > 0.05:
            hit = first_hit(obstacle_bvh.obstacles, a, b, 3.0, body, ALL)
            assert (hit.solid != NO_LEAF) == (distances.min() < 0.5)


@given(randoms, st.sampled_from([3, 30, 3000]), st.sampled_from([0.1, 1]))
def test_neighbours_are_the_nearest_in_sight(random, extent, awake):
    agents, snapshot = new_agents(150), new_snapshot(150)
    agents["leg"][random.random(150) < awake] = agents["leg"][0] = 0
    agents["position"] = random.uniform(-extent, extent, (150, 2)) @ (1, 1j)
    agents["radius"], agents["speed"] = np.float32(random.lognormal(-1, 1, (2, 150)))
    agents["sight"], agents["layers"] = random.lognormal(1, 0.5, 150), random.integers(1, 4, 150)
    count = take_snapshot(agents, ObstacleBvh().obstacles, 0, snapshot)
    tick = TickParameters(0.1, 0, 0.5, np.inf, 0.0, True, True, True, False, False)
    for place in np.flatnonzero(snapshot.bodies["role"][:count]):
        row = snapshot.bodies[place].row
        gaps = np.abs(agents["position"] - agents[row].position) - agents["radius"]
        gaps[row] = gaps[agents["layers"] & 1 == 0] = np.inf
        nearest = np.argsort(gaps)[:LANES]
        two_steps = 1.5 * agents[row].radius + 0.2 * agents[row].speed
        expected = nearest[gaps[nearest] < max(agents[row].sight, two_steps)]
        batch = new_batch(snapshot, agents)
        near = neighbours_in(batch, batch.turns[0])
        seen = find_neighbours(agents[row], place, snapshot, near, None, tick)
        assert sorted(snapshot.bodies["row"][near.places[:seen]]) == sorted(expected)


def planes_of(blocks):
    planes = new_planes()
    planes.table[2::3] = -1e7
    for block, (normals, levels) in blocks.items():
        planes.table[3 * block : 3 * block + 3, : len(levels)] = normals.real, normals.imag, levels
    return planes


@given(randoms, st.integers(1, 12))
def test_the_admitted_velocity_is_the_one_that_scipy_finds(random, count):
    normals, inside = np.exp(2j * np.pi * random.random(count)), complex(*random.uniform(-1, 1, 2))
    levels = (normals.conj() * inside).real - random.uniform(0.01, 1, count)
    desired = complex(*random.uniform(-1.4, 1.4, 2))

    def room(v):
        return np.append((normals.conj() * complex(*v)).real - levels, 4 - v @ v)

    best = minimize(
        lambda v: abs(complex(*v) - desired) ** 2,
        [inside.real, inside.imag],
        constraints={"type": "ineq", "fun": room},
        tol=1e-12,
    )
    found = nearest_admitted(planes_of({SOFT: (normals, levels)}), SOFT, EDGES, desired, 2.0)
    assert found == pytest.approx(complex(*best.x), abs=2e-4)


@given(randoms)
def test_firm_planes_hold_when_the_others_cannot(random):
    normals = np.exp(2j * np.pi * random.random(12))
    levels = np.append(-random.uniform(0, 0.2, 4), random.uniform(0.5, 3, 8))
    planes = planes_of({BODIES: (normals[:4], levels[:4]), SOFT: (normals[4:], levels[4:])})
    found = nearest_admitted(planes, SOFT, EDGES, 1 + 0j, 2.0)
    assert ((normals.conj() * found).real - levels)[:4].min() > -1e-5
    assert abs(found) <= 2 + 1e-5
