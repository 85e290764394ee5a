"""`navcore route`, `info` and `export` on levels."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import trimesh
from matplotlib.image import imread

import navcore
from navcore import InputError
from tests.commands import run_here
from tests.gatehouse import BEHIND, OVER, UNDER, write_gatehouse
from tests.levels import two_storeys


@pytest.fixture(scope="module")
def gatehouse(bake, tmp_path_factory):
    return bake(write_gatehouse(tmp_path_factory.mktemp("gatehouse")))


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows_in(name):
    return list(csv.DictReader(Path(name).read_text(encoding="utf-8-sig").splitlines()))


def test_a_route_in_quake_units_names_its_links(gatehouse):
    ends = "route", gatehouse, "--from=224,64,96", "--to=-224,64", "--crs=source"
    found = json.loads(run_here(*ends, "--json", "-o", "r.csv", "-o", "r.png"))
    route = navcore.load(gatehouse).route((7, 2, 3), (-7, 2, 0))
    ((link, at),) = route.links
    assert found["points"] == route.points.tolist()
    assert found["links"] == [{"id": link, "kind": "teleporter", "point": at}]
    np.testing.assert_allclose(found["source_points"], 32 * route.points)
    rows = rows_in("r.csv")
    assert [(k, row["link"]) for k, row in enumerate(rows) if row["link"]] == [(at, "teleporter")]
    assert [float(rows[0][f"source_{axis}"]) for axis in "xyz"] == [224, 64, 96]
    assert run_here(*ends).endswith("; links: teleporter\n")
    red, green, *_ = imread("r.png").T
    assert (red - green > 0.5).sum() > 500


@pytest.mark.parametrize(
    ("name", "text", "crs"),
    [
        ("a.csv", "x,y,z\n17,6,3\n2,4,\n", "local"),
        ("a.csv", "Height (m);X;Y\n3,0;17;6\n0;2;4\n", "local"),
        ("a.csv", "x,y,z\n17,3,-6\n2,0,-4\n", "source"),
        ("a.json", '{"type": "MultiPoint", "coordinates": [[17, 6, 3], [2, 4]]}', "local"),
    ],
)
def test_files_give_heights(house_path, name, text, crs):
    Path(name).write_text(text)
    routes = run_here("route", house_path, "--from", name, "--to", name, "--crs", crs, "--json")
    starts = [route["points"][0] for route in json.loads(routes)]
    np.testing.assert_allclose(starts, [(17, 6, 3), (2, 4, 0)], atol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "route --from=17,6 --to=2,4",
            "--from: there are floors at z = 0, 3 .* give the point a z",
        ),
        ("route --from=17,3,-6 --to=2,4", "so give --crs source"),
        ("route --from=17,6,3 --to=2,0,-4 --crs=source", "so give --crs local"),
        ("route --from=2,4 --to=90,4", "--to: .90, 4. has no floor within 1.8 m; floors span x 0"),
        ("route --from=2,4 --to=2,0,-4 --crs=source", "y is up"),
        ("route --from=height.csv --to=2,0,-4 --crs=source", "line 2: y is up"),
        ("route --from=2,4 --to=3,4 --crs=EPSG:4326", "no place on the earth"),
        ("route --from=2,4 --to=3,4 -o r.geojson", "write .csv or .png"),
        ("export mesh --chunk=16 -o a.glb", "are for terrain"),
        *(
            (f"export {kind} --from=2,4 -o a.tif", "is a level, and this export needs terrain's")
            for kind in ("cost", "isochrones", "allocation", "density", "corridor --to=3,4")
        ),
        *(
            (f"export {kind}", "is a level, so it has no heightmap")
            for kind in ("unity -o a.raw", "godot -o a.tscn", "terrain3d -o a.exr")
        ),
    ],
)
def test_what_a_level_cannot_take_is_named(house_path, arguments, message):
    Path("height.csv").write_text("x,y,height\n2,0,-4\n")
    with pytest.raises(InputError, match=message):
        run_here(*arguments.split(), house_path)
    assert [path.name for path in Path().iterdir()] == ["height.csv"]


def test_what_is_for_levels_is_refused_on_terrain(flat_path):
    with pytest.raises(InputError, match="only a level takes a Z"):
        run_here("route", flat_path, "--from=120,5,300", "--to=0,0")
    with pytest.raises(InputError, match="--floors is for a level"):
        run_here("export", "mesh", flat_path, "--floors", "-o", "a.glb")


def test_the_matrix_has_the_costs_of_routes(gatehouse):
    points, level = [UNDER, OVER, BEHIND, np.add(UNDER, (0, 0.5, 0))], navcore.load(gatehouse)
    run_here(
        "export", "matrix", gatehouse, *("--from={},{},{}".format(*p) for p in points), "-om.csv"
    )
    costs = [[float(row[key]) for key in "1234"] for row in rows_in("m.csv")]
    routes = [level.routes(start, points, planner="exact") for start in points]
    np.testing.assert_allclose(costs, [[route.cost for route in row] for row in routes])
    assert costs[0][3] == pytest.approx(costs[3][0]) == pytest.approx(0.5 / 1.4, rel=0.05)


def test_info_lists_and_draws_what_a_level_has(gatehouse):
    about = json.loads(run_here("info", gatehouse, "--json", "-o", "a.png"))
    assert (about["is_level"], about["shape"], about["scale"]) == (True, None, 1 / 32)
    assert about["doors"] == [{"name": "gate", "centre": [5, 2.5, 1.375], "size": [0.25, 3, 2.75]}]
    assert about["marks"][0]["point"] == pytest.approx([-6, 1, 0], abs=0.01)
    assert "teleporter" in {link["kind"] for link in about["links"]}
    assert "\ndoors     gate\nmarks     1 info_player_deathmatch\n" in run_here("info", gatehouse)
    assert imread("a.png").std() > 0.1


@pytest.mark.parametrize("name", ["a.glb", "a.gltf", "a.obj"])
def test_the_exported_mesh_is_the_source(house_path, name):
    run_here("export", "mesh", house_path, "-o", name)
    source = two_storeys()[..., [0, 2, 1]] * (1, 1, -1)
    np.testing.assert_allclose(trimesh.load_mesh(name, process=False).triangles, source, atol=1e-5)


def test_the_exported_floors_face_up_and_cover_the_level(house_path):
    run_here("export", "mesh", house_path, "--floors", "-o", "a.glb")
    floors, level = trimesh.load_mesh("a.glb", process=False), navcore.load(house_path)
    assert (floors.face_normals[:, 1] > 0.7).all()
    # The ground, the deck, and for the stair and the ramp the ground that they take.
    assert floors.area_faces @ floors.face_normals[:, 1] == pytest.approx(240 + 96, rel=0.01)
    points = floors.triangles_center[:, [0, 2, 1]] * (1, -1, 1)
    np.testing.assert_allclose(points[:, 2] - level.height_at(points), 0.02, atol=1e-3)
