"""Models, datasets and evaluation on levels, and on terrain with structures."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

import navcore
from navcore_bake.pipeline import bake_map
from navcore_research.paper.dataset import Dataset
from tests import levels, village
from tests.commands import run_here
from tests.scenarios import rows_in

FORMATS = Path(__file__).parents[1] / "formats"
PORTABLE = FORMATS / "portable-v1.onnx"


def check_model(level, start, model):
    """Its estimates are near the true costs, and its routes near the best."""
    ends = level.random_points(start, 200, seed=1).reshape(2, -1, 3)
    best, learned, bounded = (
        np.array([route.cost for route in level.routes(*ends, **choice)])
        for choice in (
            {"planner": "exact"},
            {"planner": "learned", "model": model},
            {"model": model, "max_excess": 0},
        )
    )
    assert np.mean(learned / best) < 1.03
    assert np.mean(bounded / best) < 1.005
    for goal in ends[1, :5]:
        true = level.node_costs(goal, direction="to")
        guess, known = level.node_heuristics(goal, model=model)[0], np.isfinite(true) & (true > 1)
        assert np.median(np.abs(guess[known] / true[known] - 1)) < 0.25


@pytest.mark.parametrize("model", ["landmark-mix", "portable"])
def test_the_models_of_a_level_of_version_1_still_answer(model):
    check_model(navcore.load(FORMATS / "level-models-v1.nav"), (-6, 1, 0), model)


def test_a_level_keeps_an_attached_model_while_its_floors_are_the_same(tmp_path):
    source, path = levels.write_obj(tmp_path / "a.obj", levels.two_storeys()), tmp_path / "a.nav"
    bake_map(source, path, learn="none")
    run_here("attach", path, PORTABLE)
    bake_map(source, path, ("adult", "length"), "none")
    check_model(navcore.load(path), (2, 4, 0), "portable")
    levels.write_obj(source, levels.two_storeys() * (1.01, 1, 1))
    assert (
        "adult/portable from `navcore train` is gone"
        in bake_map(source, path, learn="none").notes[0]
    )


def test_a_level_has_a_dataset_and_an_evaluation(house_path, tmp_path):
    run_here("dataset", house_path, "-o", tmp_path / "data", "--share=0.5")
    features = Dataset(tmp_path / "data").samples[0]["features"]
    np.testing.assert_allclose(
        navcore.load(house_path).height_at(features[:, 1:]), features[:, 3], atol=0.25
    )
    assert np.ptp(features[:, 3]) == pytest.approx(3, abs=0.01)
    run_here("evaluate", house_path, "-o", tmp_path, "--paths=20")
    excess = {
        row["contender"]: float(row["worst_excess"]) for row in rows_in(tmp_path / "summary.csv")
    }
    assert excess["landmarks"] < 1e-6
    assert imread(tmp_path / "expanded.png").std() > 0.1


@pytest.mark.slow
def test_structures_change_no_dataset_and_lose_no_model(hilly_path, tmp_path):
    path = Path(shutil.copy(hilly_path, tmp_path / "a.nav"))
    profile = navcore.load(path).profiles[0]
    run_here("dataset", path, "-o", tmp_path / "bare", "--share=0.01")
    run_here("attach", path, PORTABLE, "--profile", profile)
    at = 100, 100, float(navcore.load(path).height_at((100, 100)))
    house = levels.write_obj(tmp_path / "a.obj", village.house() + at)
    bake_map(hilly_path.with_suffix(".tif"), path, (profile,), "none", structures=(str(house),))
    run_here("dataset", path, "-o", tmp_path / "built", "--share=0.01")
    assert (tmp_path / "built/0.costs").read_bytes() == (tmp_path / "bare/0.costs").read_bytes()
    ends = (50, 100), (150, 100)
    learned = navcore.load(path).route(*ends, model="portable")
    assert learned.cost <= 1.05 * navcore.load(path).route(*ends, planner="exact").cost
