"""The `learned` planner with `landmark-mix`, and its heuristic maps."""

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import navcore
from navcore.pathfinding.inference.model import Model
from navcore.pathfinding.planners import Method
from navcore.pathfinding.routes import RouteSettings, plan_routes
from navcore.pathfinding.search.landmarks import LandmarkHeuristic, new_targets
from navcore.pathfinding.search.learned import FallbackHeuristic, LearnedHeuristic, fill_map
from navcore.terrain.places import ANYWHERE
from navcore.terrain.residence import ALL_PRESENT
from navcore_bake.trials import cell_places
from navcore_research.evaluation.contenders import weighted_rivals
from tests.oracles import routes as oracle
from tests.terrain import centres, ground_nodes, ground_points

NONSENSE = np.array([np.nan, np.inf, -np.inf, -5, 0, 1e-40, 1e30, 300], "f4")


def figures(graph, method, queries):
    routes = plan_routes(
        RouteSettings(graph, method, False, 1), *map(cell_places, queries.T.copy())
    )
    return np.array([(route.cost, route.expanded) for route in routes]).T


def test_learned_expands_far_less_than_weighted_landmarks_at_the_same_excess(tujunga300):
    graph, queries = (
        tujunga300._graph(None),
        ground_nodes(tujunga300, np.random.default_rng(7), (300, 2)),
    )
    optimal, plain = figures(graph, Method("astar"), queries)
    costs, expanded = figures(graph, Method("learned", model=graph.model()), queries)
    excess = costs / optimal - 1
    assert excess.min() > -1e-9
    assert excess.mean() < 0.01
    assert expanded.sum() < plain.sum() / 50
    _, (_, landmarks) = weighted_rivals(graph, queries, optimal, excess.mean())
    rival_costs, rival_expanded = figures(graph, landmarks, queries)
    assert np.mean(rival_costs / optimal - 1) == pytest.approx(excess.mean(), rel=0.1)
    assert expanded.sum() < 0.6 * rival_expanded.sum()


def test_the_same_search_without_the_model_is_far_less_accurate(tujunga300_path):
    terrain = navcore.load(tujunga300_path)
    graph, queries = terrain._graph(None), ground_nodes(terrain, np.random.default_rng(8), (200, 2))
    optimal, model = figures(graph, Method("exact"), queries)[0], graph.model()
    trained = figures(graph, Method("learned", model=model), queries)[0]
    model.info = msgspec.structs.replace(model.info, blend_weight=0.0)
    untrusted = figures(graph, Method("learned", model=model), queries)[0]
    assert np.mean(untrusted / optimal - 1) > 2 * np.mean(trained / optimal - 1)


def test_a_map_with_shortcuts_keeps_the_excess_low(tujunga300_path):
    terrain, random = navcore.load(tujunga300_path), np.random.default_rng(2)
    for start in random.uniform(1000, 8000, (12, 2)):
        terrain.add_link(start, start + random.uniform(-900, 900, 2), 200)
    ends = ground_points(terrain, random, 300).reshape(2, -1, 2)
    best, ours = (
        np.array([route.cost for route in terrain.routes(*ends, planner=planner, smooth=False)])
        for planner in ("exact", "learned")
    )
    assert np.mean(ours / best - 1) < 0.01


def test_heuristic_maps_are_close_to_the_true_costs(tujunga300):
    nodes = ground_nodes(tujunga300, np.random.default_rng(3), 8)
    goals = centres(tujunga300, nodes)
    maps = tujunga300.heuristic_maps(goals)
    assert maps.shape == (8, 300, 300)
    true = np.array([tujunga300.cost_field(goal, direction="to") for goal in goals])
    expected = oracle.dijkstra(tujunga300.heights, 30, "tobler", nodes[:1], backwards=True)
    np.testing.assert_allclose(true[0].ravel(), expected)
    assert (maps[true == 0] == 0).all()
    assert np.abs(maps[true > 0] / true[true > 0] - 1).mean() < 0.05


def test_heuristic_maps_are_infinite_where_the_goal_is_out_of_reach(hilly_path):
    terrain, goals = navcore.load(hilly_path), [(0, 0), (500, 420), (0, 0), (900, 100)]
    terrain.block(navcore.Circle(goals[-1], 40))
    for estimate, goal in zip(terrain.heuristic_maps(goals), goals, strict=True):
        assert (np.isinf(estimate) == np.isinf(terrain.cost_field(goal, direction="to"))).all()
    assert terrain.heuristic_maps([]).shape == (0, 80, 100)


def test_heuristic_maps_follow_a_link(hilly_path):
    terrain = navcore.load(hilly_path)
    before = terrain.heuristic_maps((990, 790))[0, -1, 0]
    terrain.add_link((10, 0), (980, 790), 5)
    assert terrain.heuristic_maps((990, 790))[0, -1, 0] < 0.1 * before


@given(
    st.integers(0, 2**31),
    st.sampled_from([16, 128]),
    st.sampled_from([3, 900, 65_536]),
    st.booleans(),
)
def test_the_kernel_gives_the_soft_maximum_that_its_bits_stand_for(
    hilly, seed, width, top, backward
):
    random = np.random.default_rng(seed)
    table = random.integers(0, top, (50, width)).astype("u2")
    table.flags.writeable = False
    weights = random.dirichlet(np.ones(width), 1).astype("f4")
    scratch = np.zeros(2, np.int64), np.zeros((1, width), "u2")
    learned = LearnedHeuristic(
        np.array([14 + backward]), weights, False, backward, table, ALL_PRESENT, 2.0, 1.0, *scratch
    )
    bounds = hilly._graph(None).bounds
    heuristic = FallbackHeuristic(
        learned, LandmarkHeuristic(bounds, new_targets(bounds.cells.lows.shape[1]))
    )
    estimates = np.empty(50, "f4")
    fill_map(heuristic, 7, ANYWHERE, np.empty(50, "i4"), estimates)

    falls = np.maximum((table.astype(float) - table[7]) * (-1 if backward else 1), 0)
    largest = falls.max(axis=1)
    sums = np.exp(32 * (falls / np.maximum(largest, 1)[:, None] - 1)) @ weights[0]
    expected = 2 * np.maximum(largest - 1, 0) * np.clip(1 + np.log(sums) / 32, 0.5, 1.25)
    np.testing.assert_allclose(estimates, expected, rtol=0.008)
    np.testing.assert_allclose(estimates, [learned.estimate_from(n) for n in range(50)], rtol=1e-5)


@pytest.mark.parametrize("model", ["landmark-mix", "mlp-cost"])
@pytest.mark.parametrize("planner", ["learned", "learned-bidirectional"])
@pytest.mark.parametrize("values", [NONSENSE, *NONSENSE[:4, None], NONSENSE[-2:-1]])
def test_nonsense_gives_real_routes_and_breaks_no_bound(
    studied, monkeypatch, model, planner, values
):
    terrain, random = navcore.load(studied.maps[0]), np.random.default_rng(0)
    monkeypatch.setattr(
        Model,
        "infer",
        lambda _, keys, span: random.choice(values, (len(keys), span.stop - span.start)),
    )
    start, *goals = ground_nodes(terrain, random, 20)
    least = oracle.dijkstra(terrain.heights, 10, "length", [start])[goals]
    ends = centres(terrain, start), centres(terrain, goals)
    for bound in (None, 0.02, 0):
        routes = terrain.routes(*ends, None, planner, False, model=model, max_excess=bound)
        costs = np.array([oracle.polyline_cost(route.points, "length") for route in routes])
        np.testing.assert_allclose([route.cost for route in routes], costs)
        assert (costs >= least * (1 - 1e-9)).all()
        assert bound is None or (costs <= least * (1 + bound + 1e-9)).all()
    assert np.isfinite(terrain.heuristic_maps(ends[0], model=model)).all()


def test_a_model_is_named_only_where_one_is_used(hilly):
    ends = (0, 0), (990, 790)
    bounded = hilly.route(*ends, planner="learned", max_excess=0.045)  # as `auto` always is
    assert hilly.route(*ends, model="landmark-mix").expanded == bounded.expanded
    with pytest.raises(navcore.InputError, match="exact takes no model"):
        hilly.route(*ends, planner="exact", model="landmark-mix")
    for call in (lambda **k: hilly.route(*ends, **k), lambda **k: navcore.World(hilly, **k)):
        with pytest.raises(navcore.InputError, match="model 'mlp-cost'"):
            call(model="mlp-cost")
