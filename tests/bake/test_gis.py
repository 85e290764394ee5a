"""`navcore route`, `navcore info` and the exports for a GIS, read back through GDAL."""

import csv
import json
from itertools import permutations
from pathlib import Path
from types import SimpleNamespace

import click
import numpy as np
import pyogrio
import pyproj
import pytest
import rasterio
import shapely
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.image import imread

import navcore
from navcore import InputError, LimitError
from navcore.storage.manifest import Georeference, TerrainInfo
from navcore.terrain import georeference
from navcore_tools.export_command import export
from navcore_tools.gis.geography import info_of
from navcore_tools.gis.geojson import areas, line, write_geojson
from navcore_tools.gis.geotiff import write_geotiff
from navcore_tools.gis.sites import Locator
from tests.commands import run_here
from tests.oracles.routes import dijkstra
from tests.terrain import centres, ground_nodes, hills, write_dem

TOTALS = "cost", "length", "time", "climb", "energy"


def opened(path):
    return SimpleNamespace(path=path, map=navcore.load(path))


@pytest.fixture(scope="module")
def lake(bake):
    """40 rows by 50 columns, with an island in a lake."""
    heights = hills(40, 50, seed=1, relief=8)
    heights[15:26, 20:32] = np.nan
    heights[19:22, 24:27] = 50.0
    return opened(bake(heights, ("tobler", "length")))


@pytest.fixture(scope="module")
def nowhere(bake, tmp_path_factory):
    source = write_dem(tmp_path_factory.mktemp("dem") / "plot.tif", hills(8, 9, 2), crs=None)
    return opened(bake(source, ("tobler",)))


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, text):
    Path(name).write_bytes(text.encode())
    return name


def save_cells(name, terrain, nodes):
    rows = [f"{name[0]}{k},{x},{y}" for k, (x, y) in enumerate(centres(terrain, np.array(nodes)))]
    return save(name, "\n".join(["name,x,y", *rows]))


def band(path):
    with rasterio.open(path) as dataset:
        return dataset.read(1, masked=True).ravel()


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def features(path, layer=None):
    meta, _, geometries, columns = pyogrio.raw.read(path, layer)
    return shapely.from_wkb(geometries), dict(zip(meta["fields"], columns, strict=True))


def degrees(terrain, points):
    x, y = terrain.to_source(np.asarray(points)[..., :2]).T
    return np.array(pyproj.Transformer.from_crs(32611, 4326, always_xy=True).transform(x, y)).T


def covered(terrain, area):
    """By cell, whether an area in degrees holds its centre."""
    assert area.is_valid
    return shapely.contains_xy(
        area, *degrees(terrain, centres(terrain, np.arange(terrain.heights.size))).T
    )


def slow_fields(terrain, nodes, backwards=False):
    return np.array([dijkstra(terrain.heights, 10, "tobler", [one], backwards) for one in nodes])


def test_a_cost_surface_is_r_walks_and_lies_on_its_source(tujunga300_path, data):
    given = "export", "cost", tujunga300_path, "--profile=langmuir", "--crs=source"
    with rasterio.open(data / "oracle/tujunga300_rwalk8.tif") as grass:
        start = "{},{}".format(*grass.xy(150, 150))
        run_here(*given, "--from", start, "-o", "cost.tif")
        with rasterio.open("cost.tif") as ours:
            assert (ours.crs.to_epsg(), ours.units) == (32611, ("s",))
            assert ours.transform.almost_equals(grass.transform, 1e-8)
            np.testing.assert_allclose(ours.read(1), grass.read(1), rtol=1e-6)


@pytest.mark.parametrize("flag", ["--from", "--to"])
def test_costs_and_allocation_match_dijkstra(lake, flag):
    nodes = [3, 1999, 700, 3, 1210, 48]
    fields = slow_fields(lake.map, nodes, flag == "--to")
    least, given = fields.min(axis=0), (lake.path, flag, save_cells("p.csv", lake.map, nodes))
    run_here("export", "cost", *given, "-o", "cost.tif")
    np.testing.assert_allclose(band("cost.tif").filled(np.inf), least, rtol=1e-6)
    said = run_here("export", "allocation", *given, "-o", "near.tif", "-o", "near.geojson")
    assert "1 more share a cell" in said
    nearest = np.where(np.isfinite(least), fields.argmin(axis=0) + 1, -1)
    assert np.array_equal(band("near.tif").filled(-1), nearest)
    zones, columns = features("near.geojson")
    assert columns["name"].tolist() == ["p0", "p1", "p2", "p4", "p5"]
    for zone, number, area in zip(zones, columns["source"], columns["area"], strict=True):
        assert np.array_equal(covered(lake.map, zone), nearest == number)
        assert area == 100 * (nearest == number).sum()


def test_isochrones_hold_just_the_cells_within_each_cost(lake):
    (field,) = slow_fields(lake.map, [1950])
    given = lake.path, "--from=0,0", "-o", "iso.geojson", "-o", "iso.tif"
    run_here("export", "isochrones", *given, "--levels=150,600")
    rings, columns = features("iso.geojson")
    assert columns["cost"].tolist() == [600, 150]
    for ring, level in zip(rings, columns["cost"], strict=True):
        assert np.array_equal(covered(lake.map, ring), field <= level)
        assert all(part.exterior.is_ccw for part in ring.geoms)
    bands = np.select([field <= 150, field <= 600], [150, 600], 0)
    assert np.array_equal(band("iso.tif").filled(0), bands)
    run_here("export", "isochrones", *given)
    assert 4 <= len(features("iso.geojson")[0]) <= 10


@pytest.mark.parametrize("levels", ["1,800,3,600", "600,150", "150,150"])
def test_levels_must_rise(lake, levels):
    command = ["isochrones", str(lake.path), "--from=0,0", "--levels", levels, "-o", "iso.tif"]
    with pytest.raises(click.BadParameter, match="rising costs with no thousands separators"):
        export.main(command, standalone_mode=False)


def test_a_corridor_is_the_cost_of_going_by_each_cell(lake):
    through = slow_fields(lake.map, [1950])[0] + slow_fields(lake.map, [49], True)[0]
    given = "export", "corridor", lake.path, "--from=0,0", "--to=490,390", "-o", "c.tif"
    run_here(*given, "-o", "c.geojson")
    np.testing.assert_allclose(band("c.tif").filled(np.inf), through, rtol=1e-6)
    inside = covered(lake.map, features("c.geojson")[0][0])
    assert np.array_equal(inside, through <= 1.05 * through.min())
    run_here(*given, "--max-excess=0")
    path = lake.map.route((0, 0), (490, 390), planner="exact", smooth=False)
    assert band("c.tif").count() == len(path.points)


def test_sites_to_sites_have_a_corridor_for_each_pair(lake):
    nodes = [1950, 49, 700, 20 * 50 + 25]  # The last is on the island.
    there, back = slow_fields(lake.map, nodes), slow_fields(lake.map, nodes, True)
    pairs = {(f"p{a}", f"p{b}"): there[a] + back[b] for a, b in permutations(range(3), 2)}
    sites = save_cells("p.csv", lake.map, nodes)
    given = "export", "corridor", lake.path, "--max-excess=2%", "-o", "c.tif", "-o", "c.geojson"
    run_here(*given, "--from", sites, "--to", sites)
    outlines, columns = features("c.geojson")
    assert list(zip(columns["from"], columns["to"], strict=True)) == list(pairs)
    kept = [np.where(costs <= 1.02 * costs.min(), costs, np.inf) for costs in pairs.values()]
    for outline, costs in zip(outlines, kept, strict=True):
        assert np.array_equal(covered(lake.map, outline), np.isfinite(costs))
    np.testing.assert_allclose(band("c.tif").filled(np.inf), np.min(kept, axis=0), rtol=1e-6)
    for flags, count in ((), 1), (["--all-pairs"], 3):
        run_here(*given, "--from=100,0", "--to", sites, *flags)
        assert len(features("c.geojson")[0]) == count
    with pytest.raises(InputError, match="no way leads from --from to another cell"):
        run_here(*given, "--from=0,0", "--to=1,1")


def test_levels_may_have_the_profiles_kind_of_unit(lake):
    given = "export", "isochrones", lake.path, "--from=0,0", "-o", "i.geojson"
    assert "at 150, 3600 s" in run_here(*given, "--levels=2.5min", "--levels=1h")
    assert "at 90, 500 m" in run_here(*given, "--levels=90m,0.5km", "--profile=length")
    with pytest.raises(InputError, match=r"30m is in m, but .* in s; minutes are min"):
        run_here(*given, "--levels=30m")


def test_the_planner_that_ran_is_named(lake):
    given = "route", lake.path, "--from=0,0", "--to=490,390"
    assert "planner exact" in run_here(*given)
    assert "planner fast" in run_here(*given, "--planner=fast")
    auto = json.loads(run_here("info", lake.path, "--json", "--device=cpu"))["profiles"][0]
    assert json.loads(run_here(*given, "--planner=auto", "--json"))["planner"] == auto["planner"]


@pytest.mark.parametrize("counts", [(2, 5), (5, 2), (64, 70), (70, 64)])  # The last are batched.
def test_the_matrix_and_density_match_routes_one_by_one(lake, counts):
    random = np.random.default_rng(3)
    starts, goals = (ground_nodes(lake.map, random, count).tolist() for count in counts)
    goals[0] = 20 * 50 + 25  # on the island
    given = lake.path, "--from", save_cells("a.csv", lake.map, starts)
    given += "--to", save_cells("b.csv", lake.map, goals)
    run_here("export", "matrix", *given, "-o", "od.csv")
    header, *rows = table("od.csv")
    assert (header[:3], rows[1][:2]) == (["from", "b0", "b1"], ["a1", ""])
    costs = [[float(cell or "inf") for cell in row[1:]] for row in rows]
    np.testing.assert_allclose(costs, slow_fields(lake.map, starts)[:, goals], rtol=1e-6)
    run_here("export", "density", *given, "-o", "d.tif", "-o", "d.geojson")
    expected = np.where(np.isnan(lake.map.heights), -1, 0)
    for start in centres(lake.map, np.array(starts)):
        ends = centres(lake.map, np.array(goals))
        for route in lake.map.routes(start, ends, planner="exact", smooth=False):
            x, y = (route.points[:, :2] / 10).round().astype(int).T
            expected[39 - y, x] += len(x) > 1  # A site has no route to itself.
    # Of 4,480 routes, a batch's rounding may give a few the other side of a near tie.
    strays = np.abs(band("d.tif").filled(-1) - expected.ravel()).sum()
    assert strays <= (min(counts) >= 64) * 1e-3 * expected.sum()
    assert features("d.geojson")[1]["routes"].max() == expected.max()


def test_too_many_pairs_are_refused(lake, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_MATRIX_PAIRS", "3")
    with pytest.raises(LimitError, match="4 pairs"):
        run_here("export", "matrix", lake.path, "--from=0,0", "--from=50,0", "-o", "od.csv")


def test_routes_read_back_from_every_format(lake):
    goals = save(
        "goals.csv", "Huts\r\nNAME;X (m);Y (m)\r\n=Été<\a>$^$;480,5;380\r\n\r\n;250;190\r\n"
    )
    files = [f"-or.{suffix}" for suffix in ("geojson", "gpx", "csv", "png")]
    given = "route", lake.path, "--from=0,0", "--via=400,20", "--to", goals
    printed, lost = json.loads(run_here(*given, *files, "--json"))
    route = lake.map.route((0, 0), (480.5, 380), planner="exact", via=[(400, 20)])
    totals, name = {key: getattr(route, key) for key in TOTALS}, "=Été<\a>$^$"
    assert printed.items() >= (totals | {"to": name, "points": route.points.tolist()}).items()
    assert lost.items() >= (dict.fromkeys(TOTALS) | {"to": "2", "status": "unreachable"}).items()

    expected = np.column_stack([degrees(lake.map, route.points), route.points[:, 2]])
    lines, columns = features("r.geojson")
    assert {key: columns[key][0] for key in TOTALS} == pytest.approx(totals)
    assert (columns["to"].tolist(), lines[1]) == ([name, "2"], None)
    assert printed["planner"] == columns["planner"][0] == table("r.csv")[1][-1] == "exact"
    assert features("r.gpx", "tracks")[1]["desc"][0].endswith("planner exact")
    fixes, columns = features("r.gpx", "track_points")
    header, *rows, last = table("r.csv")
    rows = [dict(zip(header, row, strict=True)) for row in rows]
    for read in (
        shapely.get_coordinates(lines[0], include_z=True),
        np.column_stack([shapely.get_coordinates(fixes), columns["ele"]]),
        [[float(row[key]) for key in ("longitude", "latitude", "z")] for row in rows],
    ):
        assert (np.abs(read - expected) < (1e-8, 1e-8, 0.006)).all()
    assert {key: float(rows[0][f"route_{key}"]) for key in TOTALS} == totals
    assert float(rows[-1]["distance"]) == pytest.approx(route.length, abs=1e-3)
    assert (rows[0]["to"], last[3:5]) == (f"'{name}", ["unreachable", ""])
    assert (np.abs(imread("r.png")[..., :3] * 255 - (209, 32, 47)).max(axis=-1) < 2).sum() > 500
    assert run_here(*given).startswith(f"start to =Été< >$^$: found: cost {route.cost:,.1f} s")


def test_lists_pair_up_by_row_or_each_with_each(lake):
    given = "route", lake.path, "--json", "--from", save_cells("a.csv", lake.map, [0, 5])

    def pairs(goals, *flags):
        printed = run_here(*given, "--to", save_cells("b.csv", lake.map, goals), *flags)
        return [one["from"] + one["to"] for one in json.loads(printed)]

    assert pairs([9, 90]) == ["a0b0", "a1b1"]
    assert pairs([9, 90], "--all-pairs") == ["a0b0", "a0b1", "a1b0", "a1b1"]
    with pytest.raises(InputError, match="--all-pairs"):
        pairs([9, 90, 900])


def test_a_route_that_goes_nowhere_is_still_a_line(lake):
    run_here("route", lake.path, "--from=0,0", "--to=0,0", "-or.geojson")
    assert features("r.geojson")[0][0].geom_type == "LineString"


def test_a_point_is_the_same_however_it_is_given(lake, tmp_path):
    (longitude, latitude), (x, y) = degrees(lake.map, (120, 50)), lake.map.to_source((120, 50))

    def collection(*position, **more):
        geometry = {"type": "Point", "coordinates": position}
        feature = {"type": "Feature", "properties": {"Name": "hut"}, "geometry": geometry}
        return json.dumps({"type": "FeatureCollection", "features": [feature], **more})

    utm = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32611"}}
    for name, text, crs in [
        ("p.csv", f"id,Lat,Long,site name\n7,{latitude},{longitude},hut", None),
        ("p.csv", f"name,x,y,Longitude (°),lat_dd\nhut,0,0,{longitude},{latitude}", "source"),
        ("p.csv", f"name,x,y\nhut,{longitude},{latitude}", "EPSG:4326"),
        ("p.txt", f"Northing\tEasting\tLabel\n{y}\t{x}\thut", "Source"),
        ("p.geojson", "\ufeff" + collection(longitude, latitude, 9), None),
        ("p.geojson", collection(x, y, crs=utm), None),
        ("p.json", collection(x, y), "EPSG:32611"),
    ]:
        sites = Locator(lake.map, crs).locate([tmp_path / save(name, text)], "--from")
        assert (sites.names, sites.points[0].tolist()) == (["hut"], pytest.approx([120, 50]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--from=34.335,-118.085 --crs=EPSG:4326", "swapped; give -118.085,34.335$"),
        ("--from=34.335,-118.085", "swapped; give -118.085,34.335 with --crs EPSG:4326"),
        ("--from=-118.085,34.335", "looks like longitude and latitude; give --crs EPSG:4326"),
        ("--from=400100,3799900", "give --crs source"),
        ("--from=3799900,400100 --crs=source", "x and y are swapped"),
        ("--from=700000,3799900", "such as UTM or degrees, give --crs"),
        ("--from=10,95 --crs=EPSG:4326", "off the map: check --crs"),
        ("--from=215,190", "no ground within 10 m; --snap"),
        ("--from=swapped.csv", r"swapped.csv, line 3: .* are swapped"),
        ("--from=bare.csv", "needs a header row"),
        ("--from=empty.csv", "holds no points"),
        ("--from=line.geojson", "feature 1 must be a Point or a MultiPoint, not LineString"),
        ("--from=list.geojson", "not a GeoJSON collection"),
        ("--from=missing.csv", "a file that exists"),
        ("--from=0,0 --to=9,9", "either --from or --to"),
        ("--from=0,0 -o cost.png", "must end in .tif"),
    ],
)
def test_a_slip_is_named_and_nothing_is_written(lake, tmp_path, arguments, message):
    save("swapped.csv", "lon,lat\n-118.085,34.335\n34.335,-118.085")
    save("bare.csv", "1,2\n")
    save("empty.csv", "x,y\n")
    save("line.geojson", '{"type": "LineString", "coordinates": [[0, 0], [1, 1]]}')
    save("list.geojson", "[1, 2]")
    command = ["cost", str(lake.path), "-o", "out.tif", *arguments.split()]
    with pytest.raises((InputError, click.UsageError), match=message):
        export.main(command, standalone_mode=False)
    assert not (tmp_path / "out.tif").exists()


def test_inputs_are_never_written_over(lake):
    points, source = save("p.csv", "x,y\n0,0"), save(lake.path.with_suffix(".tif").name, "heights")
    with pytest.raises(InputError, match="is an input"):
        run_here("export", "matrix", lake.path, "--from", points, "-o", f"./{points}")
    with pytest.raises(InputError, match="was baked from"):
        run_here("export", "cost", lake.path, "--from", points, "-o", source)


def test_a_resampled_map_keeps_its_place_and_knows_degrees_from_metres(bake, tmp_path):
    heights = np.zeros((15, 15), np.float32)
    cells = rasterio.Affine(0.001, 0, 1.5, 0, -0.001, 42.515)
    path = bake(write_dem(tmp_path / "d.tif", heights, crs=4326, transform=cells), ("tobler",))
    given = "export", "cost", path, "--from=1.503,42.511", "-o", "cost.tif"
    with pytest.raises(InputError, match=r"give --crs EPSG:4326, or else --crs local"):
        run_here(*given)
    run_here(*given, "--crs=local")
    run_here(*given, "--crs=source")
    with rasterio.open("cost.tif") as ours:
        to_grid = pyproj.Transformer.from_crs(4326, ours.crs.to_wkt(), always_xy=True)
        assert ours.read(1)[ours.index(*to_grid.transform(1.503, 42.511))] == 0
    info = info_of(navcore.load(path))
    with pytest.raises(InputError, match="latitude and longitude are swapped"):
        georeference.to_local(info.georeference, np.array([[42.511, 1.503]]), None, info)
    assert georeference.to_local(info.georeference, np.array([[2.0, 43]]), None, info).min() > 1e4
    bounds = json.loads(run_here("info", path, "--json", "--device=cpu"))["bounds"]
    assert bounds == pytest.approx([1.5, 42.5, 1.515, 42.515], abs=1e-3)


def test_a_map_with_no_crs_keeps_its_sources_coordinates(nowhere):
    given = nowhere.path, "--from=0,0"
    run_here("export", "isochrones", *given, "--levels=1e6", "-o", "i.tif", "-o", "i.geojson")
    with rasterio.open("i.tif") as ours:
        assert (ours.crs, *ours.bounds) == (None, 400_000, 3_799_920, 400_090, 3_800_000)
        assert features("i.geojson")[0][0].bounds == ours.bounds
    assert pyproj.CRS(pyogrio.read_info("i.geojson")["crs"]).is_engineering
    run_here("route", *given, "--to=50,50", "-o", "r.csv")
    assert Locator(nowhere.map).locate([Path("r.csv")], "--to").points[-1].tolist() == [50, 50]
    with pytest.raises(InputError, match="GPX needs longitude"):
        run_here("route", *given, "--to=50,50", "-o", "r.gpx")


def placed(crs, origin, shape, size=100.0, unit=1.0):
    wkt = pyproj.CRS(crs).to_wkt()
    return TerrainInfo(shape, size, 1, (0, 0), Georeference(wkt, wkt, origin, unit, 1), [])


def test_a_grid_in_feet_is_written_in_feet(tmp_path):
    info = placed(2229, (6.5e6 + 50, 1.9e6 + 50), (1, 3), 30.480060960122, 1200 / 3937)
    write_geotiff(tmp_path / "f.tif", info, np.array([[1, np.inf, 1e300]]), "cost")
    with rasterio.open("f.tif") as ours:
        assert (ours.crs.to_epsg(), *ours.bounds) == (2229, 6.5e6, 1.9e6, 6.5e6 + 300, 1.9e6 + 100)
    assert band("f.tif").mask.tolist() == [False, True, False]


@pytest.mark.parametrize("datum", [4326, 4267, 4807])
def test_a_maps_own_projection_reads_back(tmp_path, datum):
    own = pyproj.crs.ProjectedCRS(
        pyproj.crs.coordinate_operation.TransverseMercatorConversion(47, 2),
        geodetic_crs=pyproj.crs.GeographicCRS(datum=pyproj.CRS(datum).datum),
    )
    write_geotiff(tmp_path / "o.tif", placed(own, (0, 0), (1, 1)), np.ones((1, 1)), "cost")
    with rasterio.open("o.tif") as ours:
        moved = pyproj.Transformer.from_crs(own, ours.crs.to_wkt()).transform(900, 900)
    assert moved == pytest.approx((900, 900), abs=1e-3)


@given(st.integers(0, 2**31), st.sampled_from([500_000.0, 819_000.0]))
def test_areas_are_valid_and_exact_even_across_the_antimeridian(tmp_path_factory, seed, easting):
    info, path = placed(32760, (easting, 8_118_000), (7, 9)), tmp_path_factory.getbasetemp() / "a"
    labels = np.random.default_rng(seed).integers(0, 3, info.shape)
    zones = areas(info, labels)
    write_geojson(path, info, [(zone, {}) for zone in zones.values()])
    north, east = np.mgrid[6:-1:-1, 0:9] * 100
    to_degrees = pyproj.Transformer.from_crs(32760, 4326, always_xy=True).transform
    spots = to_degrees(easting + east, 8_118_000 + north)
    assert (np.ptp(spots[0]) > 300) == (easting > 500_000)
    for label, zone in zip(zones, shapely.from_geojson(path.read_text()).geoms, strict=True):
        assert zone.is_valid
        assert np.array_equal(shapely.contains_xy(zone, *spots), labels == label)


def test_a_long_line_keeps_to_its_course_and_is_cut_at_the_antimeridian(tmp_path):
    info = placed(32760, (810_000, 8_118_000), (10, 300))
    write_geojson(tmp_path / "l.json", info, [(line(np.array([[0, 0, 0], [2e4, 0, 80]])), {})])
    (cut,) = features("l.json")[0]
    x, y, z = shapely.get_coordinates(cut, include_z=True).T
    east, north = pyproj.Transformer.from_crs(4326, 32760, always_xy=True).transform(x, y)
    assert (len(cut.geoms), cut.length < 0.2, len(x) > 40) == (2, True, True)
    np.testing.assert_allclose(north, 8_118_000, rtol=0, atol=0.02)
    np.testing.assert_allclose(z, (east - 810_000) / 250, atol=0.01)


def test_areas_round_a_pole_are_refused(tmp_path):
    info = placed(3031, (-150, -150), (4, 4))
    with pytest.raises(InputError, match="round a pole"):
        write_geojson(tmp_path / "a.json", info, [(areas(info, np.ones((4, 4)))[1], {})])
    assert not list(tmp_path.iterdir())


def test_info_draws_a_profile_and_speaks_json(lake):
    given = "info", lake.path, "--device=cpu", "--json"
    fields = json.loads(run_here(*given, "-o", "i.png", "--profile=length"))
    assert fields["transform"] == [10, 0, 400_000, 0, -10, 3_800_000]
    assert [(one["unit"], one["regions"]) for one in fields["profiles"]] == [("s", 2), ("m", 2)]
    pixels = (imread("i.png")[..., :3] * 255).round()
    mainland, island = ((pixels == colour).all(axis=-1).sum() for colour in (204, (55, 126, 184)))
    assert island / mainland == pytest.approx(9 / (2000 - 132), rel=0.3)
