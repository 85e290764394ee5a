"""The `learned` planner and its heuristic maps."""

import numpy as np
import onnxruntime
import pytest

import navcore
from navcore.inference import Model
from tests.oracles import routes as oracle
from tests.terrain import centres, ground_nodes, ground_points


@pytest.fixture
def batches(monkeypatch):
    """The number of goals in each run of ONNX Runtime."""
    sizes, run = [], onnxruntime.InferenceSession.run

    def counted(session, outputs, inputs):
        sizes.append(len(inputs["goals"]))
        return run(session, outputs, inputs)

    monkeypatch.setattr(onnxruntime.InferenceSession, "run", counted)
    return sizes


def test_learned_expands_far_fewer_nodes_than_astar(tujunga300):
    ends = ground_points(tujunga300, np.random.default_rng(7), 400).reshape(2, -1, 2)
    plain, exact, learned = (
        tujunga300.routes(*ends, planner=planner, smooth=False)
        for planner in ("astar", "exact", "learned")
    )
    expanded = [sum(route.expanded for route in routes) for routes in (plain, exact, learned)]
    assert expanded[2] < expanded[0] / 15
    assert expanded[2] < expanded[1] * 0.7
    excess = np.array(
        [ours.cost / best.cost - 1 for ours, best in zip(learned, plain, strict=True)]
    )
    assert excess.min() > -1e-9
    assert excess.mean() < 0.01


def test_the_model_guides_a_search_without_the_landmarks(tujunga300):
    """The planner leans on landmarks, which would hide a model that had learnt nothing."""
    starts, goals = ground_nodes(tujunga300, np.random.default_rng(7), 24).reshape(2, -1)
    raw = 1.1 * tujunga300._layer(None).model().infer(goals, 1)
    plain = tujunga300.routes(*centres(tujunga300, [starts, goals]), planner="astar", smooth=False)
    guided = [
        oracle.astar_expansions(tujunga300.heights, 30, "tobler", *query)
        for query in zip(starts.tolist(), goals.tolist(), raw.tolist(), strict=True)
    ]
    expanded, cost = np.sum(guided, axis=0)
    assert expanded < sum(route.expanded for route in plain) / 3
    assert cost < 1.01 * sum(route.cost for route in plain)


def test_heuristic_maps_are_close_to_the_true_costs(tujunga300, batches):
    goals = ground_points(tujunga300, np.random.default_rng(3), 8)
    maps = tujunga300.heuristic_maps(goals)
    assert maps.shape == (8, 300, 300)
    assert batches == [8]
    for estimate, goal in zip(maps, goals, strict=True):
        true = tujunga300.cost_field(goal, direction="to")
        assert estimate[true == 0] == 0
        assert np.abs(estimate[true > 0] / true[true > 0] - 1).mean() < 0.05


def test_heuristic_maps_are_infinite_where_the_goal_is_out_of_reach(hilly):
    goals = [(0, 0), (500, 420)]
    for estimate, goal in zip(hilly.heuristic_maps(goals), goals, strict=True):
        assert (np.isinf(estimate) == np.isinf(hilly.cost_field(goal, direction="to"))).all()
    assert hilly.heuristic_maps([]).shape == (0, 80, 100)


def test_all_the_goals_of_a_tick_are_one_batch(hilly, batches):
    world, random = navcore.World(hilly, planner="learned"), np.random.default_rng(0)
    ids = world.spawn(random.uniform(0, 300, (60, 2)))
    goals = centres(hilly, np.arange(30))
    for agent, goal in zip(ids, np.tile(goals, (2, 1)), strict=True):
        world.set_goals(agent, goal)
    for _ in range(5):
        world.step(0.1)
    assert batches == [30]
    assert world.searches == 60


def test_batches_are_cut_to_a_memory_limit(hilly, batches, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_BATCH_BYTES", str(4 * hilly.heights.nbytes))
    goals = np.tile(centres(hilly, np.arange(10)), (2, 1))
    routes = hilly.routes((0, 0), goals, planner="learned")
    assert batches == [4, 4, 2]
    np.testing.assert_array_equal([route.points[-1, :2] for route in routes], goals)


@pytest.mark.parametrize("nonsense", [np.nan, np.inf, -1e30])
def test_a_model_that_returns_nonsense_still_gives_good_routes(hilly, monkeypatch, nonsense):
    maps = np.full((1, hilly.heights.size), nonsense, np.float32)
    monkeypatch.setattr(Model, "infer", lambda *_: maps)
    best, route = (hilly.route((0, 0), (990, 790), None, p, False) for p in ("exact", "learned"))
    assert best.cost <= route.cost < 1.16 * best.cost
