"""Exports whose points are on ground that a layer bars."""

import csv
from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely

import navcore
from navcore import InputError
from tests.commands import run_here
from tests.layers import write_features
from tests.terrain import write_dem

DRY, SHORE, MIDDLE = "20,20", "82,100", "100,100"
NOTE = "length is barred from the ground at "


@pytest.fixture(scope="module")
def pond(tmp_path_factory):
    """Flat ground, whose cells are barred from 75 to 125 m east and north."""
    folder = tmp_path_factory.mktemp("pond")
    dem, path = write_dem(folder / "dem.tif", np.zeros((21, 21))), folder / "pond.nav"
    water = write_features(folder / "water.geojson", shapely.box(8.2, 8.2, 12.8, 12.8))
    run_here("bake", dem, "-o", path, "--barriers", water, "--profile=length", "--learn=none")
    return path


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def exported(kind, *arguments):
    said = run_here("export", kind, *arguments, "-o", "out.tif")
    with rasterio.open("out.tif") as dataset:
        return dataset.read(1, masked=True), said


@pytest.mark.parametrize("direction", ["from", "to"])
@pytest.mark.parametrize(("point", "snap"), [((82, 100), 10), ((100, 100), 30)])
def test_a_point_moves_to_open_ground_as_a_routes_does(pond, direction, point, snap):
    given = "--{}={},{}".format(direction, *point), f"--snap={snap}"
    costs, said = exported("cost", pond, *given)
    route = navcore.load(pond).route(point, (0, 0), smooth=False, snap=snap)
    assert costs.count() == 21**2 - 5**2
    assert costs[-1, 0] == pytest.approx(route.cost)
    assert NOTE not in said


@pytest.mark.parametrize("kind", ["cost", "isochrones", "allocation", "density"])
def test_a_point_with_no_open_ground_near_is_named_and_left_out(pond, kind):
    others = pond, "--from", DRY, "--from", SHORE
    (values, said), (usual, _) = exported(kind, *others, "--from", MIDDLE), exported(kind, *others)
    assert values.tolist() == usual.tolist()
    assert values.max() > 1
    assert f"{NOTE}'3'" in said
    assert "share a cell" not in said


def test_a_matrix_has_such_a_point_out_of_reach(pond):
    run_here("export", "matrix", pond, "--from=0,100", "--to", SHORE, "--to", MIDDLE, "-o", "m.csv")
    with Path("m.csv").open(encoding="utf-8-sig") as file:
        _, (_, shore, middle) = csv.reader(file)
    assert (float(shore), middle) == (70, "")


@pytest.mark.parametrize("command", ["cost", "isochrones", "allocation", f"corridor --to={DRY}"])
def test_with_no_other_point_it_is_an_error(pond, command):
    with pytest.raises(InputError, match=f"{NOTE}'start', and --snap"):
        exported(*command.split(), pond, "--from", MIDDLE)


@pytest.mark.parametrize(("kind", "value"), [("viewshed", 1), ("exposure", 10)])
def test_barred_ground_sees_and_is_seen(pond, kind, value):
    values, said = exported(kind, pond, "--from", MIDDLE, "--max-distance=10")
    assert values.count() == 21**2
    cross = [[9, 10], [10, 9], [10, 10], [10, 11], [11, 10]]
    assert np.argwhere(values == value).tolist() == cross
    assert NOTE not in said
