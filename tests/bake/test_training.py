"""The heuristic model and the Q-table really learn, and what is stored is what was learnt."""

import numpy as np
import onnxruntime
import pytest
import torch

from navcore import AgentState
from navcore.crowd.policy import TABLE_SHAPE
from navcore_bake.avoidance import training
from navcore_bake.avoidance.arenas import make_arenas
from navcore_bake.heuristic import anchor_mix
from navcore_bake.heuristic.dataset import anchor_fields, sample_costs
from tests.oracles import routes as oracle
from tests.terrain import centres, ground_nodes


@pytest.fixture(scope="module")
def trained(hilly):
    layer = hilly._layer("tobler")
    anchors = anchor_fields(layer)
    return anchor_mix.train(anchors, sample_costs(layer, len(anchors), 0), 0)[0], anchors


def test_the_stored_training_data_is_exact(hilly, hilly_path):
    with np.load(hilly_path) as members:
        starts, goals, costs = (
            members[f"model/tobler/anchor-mix/training/{name}"]
            for name in ("starts", "goals", "costs")
        )
    assert len(set(goals)) == len(goals)  # so the held-out goals are really unseen
    for column in (0, 50, -1):
        expected = oracle.dijkstra(hilly.heights, 10, "tobler", [starts[column]])[goals]
        np.testing.assert_allclose(costs[:, column], expected, rtol=1e-6)


@pytest.mark.parametrize("count", [1, 2, 100])
def test_the_stored_onnx_model_equals_torch(hilly, hilly_path, trained, count):
    network, anchors = trained
    goals = ground_nodes(hilly, np.random.default_rng(count), count)
    with np.load(hilly_path) as members:
        onnx = members["model/tobler/anchor-mix/model.onnx"]
    session = onnxruntime.InferenceSession(onnx, providers=["CPUExecutionProvider"])
    (maps,) = session.run(None, {"goals": goals, "anchors": anchors})
    expected = network(torch.tensor(goals), torch.tensor(anchors)).detach().numpy()
    np.testing.assert_allclose(maps, expected, rtol=1e-5, atol=1e-5 * network.scale)


def test_training_lowers_the_error_on_fresh_goals(hilly, trained):
    network, anchors = trained
    goals = ground_nodes(hilly, np.random.default_rng(5), 40)
    true = np.array(
        [hilly.cost_field(goal, direction="to").ravel() for goal in centres(hilly, goals)]
    )
    known = np.isfinite(true) & (true > 0)

    def error(model):
        maps = model(torch.tensor(goals), torch.tensor(anchors)).detach().numpy()
        return np.abs(maps - true)[known].mean() / true[known].mean()

    torch.manual_seed(0)
    assert error(network) < min(
        0.04, 0.7 * error(anchor_mix.AnchorMix(len(anchors), network.scale))
    )


@pytest.mark.parametrize(
    "heights", [np.zeros((1, 2)), np.array([[0, np.nan, 0]]), np.eye(6) * 5000]
)
def test_a_model_trains_on_the_oddest_terrain(make_map, heights):
    terrain = make_map(heights, ("tobler",), "auto")
    goal = (10 * (heights.shape[1] - 1), 0)
    exact, learned = (terrain.route((0, 0), goal, planner=name) for name in ("exact", "learned"))
    assert learned.cost == pytest.approx(exact.cost, rel=0.16)


def test_the_update_is_the_q_learning_rule():
    table, visits = np.zeros((10, 5)), np.zeros((10, 5), np.int64)
    table[9] = [1.0, 4.0, 2.0, 0.0, 0.0]
    for reward, following in (-1.0, 9), (3.0, -1):
        training._update(table, visits, np.array([7]), np.array([reward]), np.array([following]))
    first = -1 + 0.8 * 4
    assert table[1, 2] == pytest.approx(first + 2**-0.8 * (3 - first))


def test_the_trained_table_beats_random_ones_in_unseen_scenes(flat):
    def trial(table):
        crowd, contacts = make_arenas(12, table, np.random.default_rng(99)), 0
        for _ in range(300):
            contacts += training._in_contact(crowd.agents, *crowd.tick(0.1)).sum()
        return contacts, (crowd.agents.states == AgentState.ARRIVED).sum()

    contacts, arrivals = trial(flat._q_table())
    chance = [trial(np.random.default_rng(seed).random(TABLE_SHAPE)) for seed in range(5)]
    assert contacts < 0.25 * min(result[0] for result in chance)
    assert arrivals >= 0.99 * max(result[1] for result in chance)


def test_training_the_table_again_gives_the_stored_one(flat):
    np.testing.assert_array_equal(training.train(seed=0)[0], flat._q_table())
