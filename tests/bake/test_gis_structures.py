"""`navcore route`, `info` and `export` on terrain with structures."""

import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
import trimesh
from matplotlib.image import imread

import navcore
from navcore_tools.gis import analyses
from tests import village
from tests.commands import run_here
from tests.levels import write_obj
from tests.scenarios import rows_in

# A gorge runs north through flat ground. A bridge spans it along y = 30, and a house stands west.
HOME, ANGLE = (15.2, 12.4, 0), 0.4
DOWNSTAIRS, UPSTAIRS = village.placed([village.DOWNSTAIRS, village.UPSTAIRS], HOME, ANGLE)
WEST, EAST, ON_BRIDGE = (4, 30, 0), (56, 30, 0), (30, 30, 3)


@pytest.fixture(scope="module")
def gorge(bake, tmp_path_factory):
    heights = np.zeros((41, 61), np.float32)
    heights[:, 28:33] = np.nan
    parts = village.placed(village.house(), HOME, ANGLE), village.bridge() + (30, 30, 0)
    scene = write_obj(tmp_path_factory.mktemp("gorge") / "a.obj", np.concatenate(parts))
    return bake(heights, size=1.0, structures=(str(scene),), max_drop=0.0)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def flags(name, *points):
    return [f"--{name}={','.join(map(str, point))}" for point in points]


def raster_of(kind, gorge, *arguments):
    """Indexed by local y and x."""
    run_here("export", kind, gorge, *arguments, "-o", "a.tif")
    with rasterio.open("a.tif") as file:
        return file.read(1)[::-1]


def test_a_z_picks_the_storey(gorge):
    Path("a.csv").write_text("x,y,z\n{0},{1},{2}\n{0},{1},\n30,30,\n".format(*UPSTAIRS))
    routes = json.loads(run_here("route", gorge, "--from=4,30", "--to=a.csv", "--json"))
    ends = [route["points"][-1] for route in routes]
    np.testing.assert_allclose(ends, [UPSTAIRS, (*UPSTAIRS[:2], 0.1), ON_BRIDGE], atol=0.01)
    ends = *flags("from", WEST), *flags("to", UPSTAIRS)
    assert json.loads(run_here("route", gorge, *ends, "--json", "-or.png"))["climb"] > 2.8


def test_a_cost_surface_crosses_the_bridge(gorge):
    costs = raster_of("cost", gorge, *flags("from", WEST))
    np.testing.assert_allclose(costs[:, 44:], navcore.load(gorge).cost_field(WEST)[::-1, 44:], 1e-6)
    assert 52 / 1.4 < costs[30, 56] < costs[2, 56]


def test_costs_and_areas_follow_each_cell_of_a_plaza(bake):
    scene = write_obj(Path("a.obj").resolve(), village.box((8, 8, -1), (52, 32, 0.02)))
    plaza = bake(np.zeros((41, 61), np.float32), size=1.0, structures=(str(scene),))
    y, x = np.mgrid[:41, :61]
    first, second = np.hypot(x - 3, y - 20), np.hypot(x - 50, y - 3)
    costs = raster_of("cost", plaza, "--from=3,20")
    ratios = costs[first > 15] / first[first > 15] / costs[20, 4]
    assert 0.999 < ratios.min() <= ratios.max() < 1.25
    numbers = raster_of("allocation", plaza, "--from=3,20", "--from=50,3")
    is_clear = np.abs(first - second) > 4
    np.testing.assert_array_equal(numbers[is_clear], np.where(first < second, 1, 2)[is_clear])


def test_areas_hold_the_cells_on_which_a_house_stands(gorge):
    numbers = raster_of("allocation", gorge, *flags("from", EAST, UPSTAIRS))
    assert (numbers[12, 15], numbers[30, 50]) == (2, 1)
    bands = raster_of("isochrones", gorge, *flags("to", DOWNSTAIRS), "--levels=8,90")
    assert (bands[12, 15], bands[30, 50]) == (8, 90)


def test_a_route_marks_each_cell_under_a_bridge_once(gorge):
    ends = *flags("from", WEST), *flags("to", EAST)
    counts = raster_of("density", gorge, *ends)
    assert counts.max() == 1
    assert (counts[28:33, 4:28].max(axis=0) == 1).all()
    costs = raster_of("corridor", gorge, *ends, "--max-excess=1%")
    assert np.isfinite(costs[28:33, np.r_[4:28, 33:57]]).any(axis=0).all()
    assert np.isnan(costs[:20]).all()


def test_a_batch_counts_as_single_trees_do(gorge, monkeypatch):
    terrain, random = navcore.load(gorge), np.random.default_rng(0)
    terrain.set_heights(terrain.heights + random.normal(0, 0.02, terrain.shape))  # No paths tie.
    graph = terrain._graph(None)
    starts, goals = random.choice(np.flatnonzero(graph.reach.components >= 0), (2, 70))
    assert analyses.is_worth_a_batch(graph, len(starts))
    batched = analyses.density(graph, starts, goals, lambda *_: None)
    monkeypatch.setattr(analyses, "is_worth_a_batch", lambda *_: False)
    singly = analyses.density(graph, starts, goals, lambda *_: None)
    assert singly.max() > 500
    assert np.abs(batched - singly).sum() <= 0.01 * singly.sum()


def test_a_matrix_is_between_the_very_points_on_floors(gorge):
    points, terrain = [WEST, EAST, UPSTAIRS, UPSTAIRS + (0.3, 0.4, 0)], navcore.load(gorge)
    run_here("export", "matrix", gorge, *flags("from", *points), "-o", "m.csv")
    costs = np.array([[float(row[key]) for key in "1234"] for row in rows_in(Path("m.csv"))])
    routes = [[route.cost for route in terrain.routes(one, points)] for one in points]
    np.testing.assert_allclose(costs, routes, rtol=0.1)
    assert costs[2, 3] == pytest.approx(0.5 / 1.4, rel=0.05)


def test_info_and_floors_show_the_structures(gorge):
    about = json.loads(run_here("info", gorge, "--json", "-o", "a.png"))
    assert (about["is_level"], about["shape"], about["body"]["radius"]) == (False, [41, 61], 0.3)
    assert imread("a.png").std() > 0.1
    run_here("export", "mesh", gorge, "--floors", "-o", "a.glb")
    chunks = trimesh.load_scene("a.glb", process=False).geometry
    tops = {name: chunk.bounds[1, 1] for name, chunk in chunks.items()}
    assert tops["region_1"] == pytest.approx(3.02, abs=0.05)  # The roof is cut off from it.
    assert tops["region_2"] > 7
