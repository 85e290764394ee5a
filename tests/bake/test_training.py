"""The heuristic model really learns, and what is stored is what was learnt."""

import numpy as np
import pytest
import torch

from navcore_bake.heuristic import landmark_mix
from navcore_bake.heuristic.samples import prepare_samples
from tests.oracles import routes as oracle
from tests.terrain import centres, ground_nodes


@pytest.fixture(scope="module")
def trained(hilly):
    graph, grid = hilly._graph("tobler"), hilly._graph("tobler").info.graph
    training_samples = prepare_samples(graph, 0)
    return landmark_mix.train(
        graph.potentials.whole(), grid.quantum, grid.typical_arc, training_samples, 0
    ), training_samples


def test_the_lessons_are_exact_in_both_directions(hilly, trained):
    training_samples = trained[1]
    assert len(set(training_samples.targets)) == len(training_samples.targets)
    for row in (0, 1, -1):
        targets, backwards = training_samples.targets[[row]], not training_samples.backward[row]
        costs = oracle.dijkstra(hilly.heights, 10, "tobler", targets, backwards)[
            training_samples.cells[row]
        ]
        np.testing.assert_allclose(training_samples.costs[row], costs, rtol=1e-6)
        np.testing.assert_allclose(
            (training_samples.arcs[row] + costs[:, 1:]).min(axis=1), costs[:, 0], rtol=1e-6
        )


@pytest.mark.parametrize("count", [1, 2, 100])
def test_the_stored_model_and_the_runtimes_estimates_equal_torch(hilly, trained, count):
    graph, random = hilly._graph("tobler"), np.random.default_rng(count)
    model, goals = graph.model(), ground_nodes(hilly, random, count)
    table = torch.tensor(graph.potentials.whole().astype("f4"))
    for backward in (True, False):
        weights = trained[0](table[goals], torch.full((count,), float(backward))).detach()
        inferred = model.infer(model.keys(goals, backward), slice(0, model.width))
        np.testing.assert_allclose(inferred, weights, rtol=1e-3, atol=1e-9)
    falls, blend_weight = (table - table[goals[0]])[None], model.info.blend_weight
    quanta = blend_weight * landmark_mix.mixed(weights[:1], falls) + (
        1 - blend_weight
    ) * falls.amax(2)
    estimates = hilly.heuristic_maps(centres(hilly, goals[0])).ravel()
    far = np.isfinite(estimates) & (quanta[0].numpy() > 1000)
    np.testing.assert_allclose(
        estimates[far], quanta[0, far] * graph.info.graph.quantum, rtol=0.008
    )


def test_training_lowers_the_error_on_fresh_goals(hilly, trained):
    graph, goals = hilly._graph("tobler"), ground_nodes(hilly, np.random.default_rng(5), 20)
    table = torch.tensor(graph.potentials.whole().astype("f4"))
    true = np.array([graph.field(goals[[row]], backwards=True) for row in range(20)])
    known = np.isfinite(true) & (true > 0)

    def error(network):
        maps = landmark_mix.mixed(
            network(table[goals], torch.zeros(20)), table - table[goals, None]
        )
        return np.abs(
            maps.detach().numpy()[known] * graph.info.graph.quantum / true[known] - 1
        ).mean()

    torch.manual_seed(0)
    assert error(trained[0]) < min(0.06, 0.7 * error(landmark_mix.LandmarkMix(table.shape[1])))


@pytest.mark.parametrize(
    "heights", [np.zeros((1, 2)), np.array([[0, np.nan, 0]]), np.eye(6) * 5000]
)
def test_a_model_trains_on_the_oddest_terrain(make_map, heights):
    terrain = make_map(heights, ("tobler",), "auto")
    goal = (10 * (heights.shape[1] - 1), 0)
    exact, learned = (terrain.route((0, 0), goal, planner=name) for name in ("exact", "learned"))
    assert learned.cost == pytest.approx(exact.cost, rel=0.16)
