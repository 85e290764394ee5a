"""Worlds whose agents share many goals, and so get their routes from a batch of fields."""

import numpy as np
import pytest

import navcore
from navcore import AgentState, Box, Circle, World
from navcore.crowd.planning.goal_batches import GoalBatch
from navcore.errors import MapError
from navcore.pathfinding.fields.tracing import joined
from tests.runtime.test_dispatch import steps_until_planned
from tests.terrain import centres, hills, nodes_at

GOALS, SHARERS = 48, 12
BUDGETS = 20_000, 10_000_000  # A batch takes several steps of the first, and fits the second.


@pytest.fixture
def slices(monkeypatch):
    """The work of each slice of any batch."""
    spent, advance = [], GoalBatch.advance

    def counted(batch, budget):
        spent.append(advance(batch, budget))
        return spent[-1]

    monkeypatch.setattr(GoalBatch, "advance", counted)
    return spent


@pytest.fixture
def slopes():
    heights = hills(120, 150, seed=5, relief=15)
    heights[50:70, 60:64] = np.nan
    return navcore.Map.from_heights(heights, 10.0, ["tobler"])


def send(terrain, seed=0, **options):
    """A world with agents from the west, for goals in the east. Also their starts and goals."""
    random, (rows, columns) = np.random.default_rng(seed), terrain.shape
    cells = np.arange(rows * columns).reshape(rows, columns)
    starts = random.choice(cells[2:-2, 2 : columns // 4].ravel(), GOALS * SHARERS, replace=False)
    goals = random.choice(cells[10:40, -30:-2].ravel(), GOALS, replace=False).repeat(SHARERS)
    starts, goals = centres(terrain, starts), centres(terrain, random.permutation(goals))
    world = World(terrain, planner="astar", **options)
    world.set_goals(world.spawn(starts), goals)
    return world, starts, goals


def assert_all_are_best(terrain, world, starts, goals):
    unique, which = np.unique(goals, axis=0, return_inverse=True)
    fields = np.array([terrain.cost_field(goal, direction="to").ravel() for goal in unique])
    least = fields[which, nodes_at(terrain, starts)]
    np.testing.assert_allclose(world._crowd.agents["route_cost"], least, rtol=1e-5)
    assert (world.step(0).states == AgentState.MOVING).all()


@pytest.mark.parametrize("budget", BUDGETS)
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_batch_gives_the_best_routes_within_the_budget(slopes, slices, budget, is_edited):
    if is_edited:
        slopes.block(Box((800, 900), (300, 4), angle=1.3))
        slopes.add_link((500, 200), (1100, 700), 60.0)
    world, starts, goals = send(slopes, search_budget=budget)
    steps_until_planned(world)
    assert world.searches == GOALS
    assert max(slices) < 1.3 * budget
    assert (len(slices) == 1) == (budget == BUDGETS[1])
    assert_all_are_best(slopes, world, starts, goals)


def test_they_walk_their_routes_round_an_obstacle(slices):
    plain = navcore.Map.from_heights(np.zeros((120, 150)), 0.8)
    world, _, goals = send(plain)
    world.add_obstacle(Circle((60, 60), 8))
    for _ in range(400):
        frame = world.step(0.5)
    assert slices
    assert (frame.states == AgentState.ARRIVED).all()
    assert np.linalg.norm(frame.positions[:, :2] - goals, axis=1).max() < 12


@pytest.mark.parametrize("budget", BUDGETS)
def test_threads_change_nothing(slopes, budget):
    worlds = [send(slopes, search_budget=budget, threads=threads)[0] for threads in (1, 3)]
    for _ in range(60):
        np.testing.assert_array_equal(*(world.step(0.5).positions for world in worlds))


def test_an_edit_under_way_is_heeded(slopes, slices):
    world, starts, goals = send(slopes, search_budget=BUDGETS[0])
    world.step(0)
    assert slices
    slopes.set_heights(slopes.heights[5:100, 80:82] + 6, row=5, col=80)
    steps_until_planned(world, most=2000)
    assert_all_are_best(slopes, world, starts, goals)


def test_agents_may_leave_or_be_sent_elsewhere_meanwhile(slopes):
    world, starts, goals = send(slopes, search_budget=BUDGETS[0])
    ids = world.step(0).ids
    world.remove(ids[:200])
    goals[200:400] = goals[-1]
    world.set_goals(ids[200:400], goals[200:400], urgency=1)
    steps_until_planned(world)
    assert_all_are_best(slopes, world, starts[200:], goals[200:])


@pytest.mark.parametrize("budget", BUDGETS)
def test_searches_take_over_what_a_batch_cannot_trace(slopes, monkeypatch, budget):
    def lose_half(parts, count):
        paths = joined(parts, count)
        paths.lengths[::2] = 0
        return paths

    def meet_damage(*_):
        raise MapError("damaged")

    for fault in lose_half, meet_damage:
        for module in "crowd.planning.goal_batches", "pathfinding.field_batches":
            monkeypatch.setattr(f"navcore.{module}.joined", fault)
        world, starts, goals = send(slopes, search_budget=budget)
        steps_until_planned(world, most=2000)
        assert world.searches > GOALS
        assert_all_are_best(slopes, world, starts, goals)
