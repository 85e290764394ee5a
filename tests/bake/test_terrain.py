"""Rasters become true metres, or are refused with the reason."""

import numpy as np
import pyproj
import pytest
import rasterio
from rasterio import Affine

import navcore
from navcore import InputError, LimitError, limits
from tests.oracles.routes import bilinear_heights
from tests.terrain import centres, write_dem

WGS84 = pyproj.Geod(ellps="WGS84")


@pytest.mark.guards_answers
@pytest.mark.slow
def test_a_projected_dem_keeps_its_grid_and_values(tujunga_path, data):
    terrain = navcore.load(tujunga_path)
    with rasterio.open(data / "dem/bigtujunga_srtm30_utm.tif") as source:
        np.testing.assert_array_equal(terrain.heights, source.read(1))
        assert terrain.to_local(source.xy(10, 20)) == pytest.approx((600, (643 - 11) * 30))
    assert terrain.cell_size == 30


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", Affine(1e-3, 0, 10, 0, -1e-3, 0.04)),
        ("EPSG:4326", Affine(1e-3, 0, -70, 0, -1e-3, -45)),
        ("EPSG:4326", Affine(4e-3, 0, 15, 0, -1e-3, 78)),
        ("EPSG:4326", Affine(1e-3, 0, 179.96, 0, -1e-3, -16)),
        ("EPSG:4326", Affine(1e-3, 0, 250, 0, -1e-3, 40)),
        ("EPSG:2053", Affine(-30, 0, 50_000, 0, 30, 29e5)),
        ("EPSG:3857", Affine(100, 0, 1e6, 0, -100, 7e6)),
        ("EPSG:32611", Affine(100, 0, 4e5, 0, 100, 38e5)),
        ("EPSG:32611", Affine(60, 0, 4e5, 0, -100, 38e5)),
        ("EPSG:32611", Affine(80, 60, 4e5, 60, -80, 38e5)),
    ],
)
def test_resampling_keeps_places_distances_and_slopes(make_map, tmp_path, crs, transform):
    """The source is a cone, with a slope of 0.1 by true distance from its off-centre apex."""
    to_degrees = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform
    down, across = np.mgrid[:80, :90] + 0.5
    x, y = (row[0] * across + row[1] * down + row[2] for row in (transform[:3], transform[3:6]))
    apex = [np.full(x.shape, value) for value in to_degrees(x[25, 30], y[25, 30])]
    cone = 0.1 * WGS84.inv(*apex, *to_degrees(x, y))[2]
    terrain = make_map(write_dem(tmp_path / "cone.tif", cone, crs=crs, transform=transform))
    local_apex = terrain.to_local((x[25, 30], y[25, 30]))
    distances = np.hypot(*(centres(terrain, np.arange(terrain.heights.size)) - local_apex).T)
    ring = (distances > 10 * terrain.cell_size) & (distances < 14 * terrain.cell_size)
    assert np.abs(terrain.heights.ravel() - 0.1 * distances)[ring].max() < 0.004 * terrain.cell_size
    longitude, latitude = apex[0][0, 0], apex[1][0, 0]
    north_east = terrain.to_local((longitude + 1e-3, latitude + 1e-3), "EPSG:4326")
    assert (north_east > local_apex).all()
    corner = np.array([x[70, 80], y[70, 80]])
    miss = terrain.to_source(terrain.to_local(corner)) - corner
    assert (miss + 180) % 360 - 180 == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("crs", ["EPSG:32611", "EPSG:4326"])
@pytest.mark.parametrize(
    ("dtype", "marker", "declared"),
    [
        ("i2", -32768, True),
        ("u2", 0, True),
        ("f4", np.nan, False),
        ("f4", -9999, False),
        ("i2", -999, False),
        ("i2", [-32768, -32767] * 10, False),
        ("f4", -3.4e38, False),
    ],
)
def test_nodata_is_a_hole_and_does_not_bleed(make_map, tmp_path, crs, dtype, marker, declared):
    values = np.full((40, 40), 120, dtype)
    values[10:30, 10:30] = marker
    transform = Affine(1e-3, 0, 10, 0, -1e-3, 50) if crs == "EPSG:4326" else None
    nodata = marker if declared else None
    heights = make_map(
        write_dem(tmp_path / "a.tif", values, 10, crs, transform, nodata=nodata)
    ).heights
    assert np.isnan(heights).mean() == pytest.approx(0.25, abs=0.03)
    np.testing.assert_allclose(heights[np.isfinite(heights)], 120)


def test_ground_at_and_below_zero_is_ground(make_map):
    assert make_map(np.array([[0.0, -5], [-430, 0]])).heights.tolist() == [[0, -5], [-430, 0]]


@pytest.mark.parametrize(
    ("crs", "unit", "z_scale", "metres"),
    [
        ("EPSG:32611", None, None, 1),
        ("EPSG:32611", "ft", None, 0.3048),
        ("EPSG:32611", "ft", 2.0, 2),
        (None, None, None, 1),
    ],
)
def test_heights_take_their_unit_scale_and_offset(make_map, tmp_path, crs, unit, z_scale, metres):
    path = write_dem(tmp_path / "a.tif", np.full((3, 3), 1000, "i2"), crs=crs)
    with rasterio.open(path, "r+") as dataset:
        dataset.scales, dataset.offsets = [0.5], [100]
        if unit:
            dataset.units = [unit]
    np.testing.assert_allclose(make_map(path, z_scale=z_scale).heights, 600 * metres, rtol=1e-6)


def test_heights_take_the_unit_of_a_vertical_crs(make_map, tmp_path):
    terrain = make_map(
        write_dem(tmp_path / "a.tif", np.full((3, 3), 3937.0), crs="EPSG:32611+6360")
    )
    np.testing.assert_allclose(terrain.heights, 1200)
    assert terrain.cell_size == 10


@pytest.mark.guards_answers
@pytest.mark.slow
def test_a_dem_in_feet_agrees_with_the_same_in_metres(make_map, data, tujunga_path):
    feet, metres = make_map(data / "dem/derived/bigtujunga_usfeet.tif"), navcore.load(tujunga_path)
    places = np.random.default_rng(0).uniform((-118.25, 34.27), (-118.05, 34.37), (300, 2))
    heights = [
        bilinear_heights(m.heights, m.cell_size, m.to_local(places, "EPSG:4326"))
        for m in (feet, metres)
    ]
    assert feet.cell_size == pytest.approx(30.48006)
    assert np.abs(heights[0] - heights[1]).mean() < 1.5


def test_a_real_island_in_degrees_has_its_true_area(make_map, data):
    with rasterio.open(data / "dem/saomiguel_eudem.tif") as source:
        (x, y), half = source.xy(96, 192), source.res[0] / 2
        cell = WGS84.polygon_area_perimeter(
            x + half * np.array([-1, 1, 1, -1]), y + half * np.array([-1, -1, 1, 1])
        )
        area = np.count_nonzero(source.read_masks(1)) * cell[0]
    island = make_map(data / "dem/saomiguel_eudem.tif")
    assert np.isfinite(island.heights).sum() * island.cell_size**2 == pytest.approx(area, rel=0.01)


def test_a_map_with_no_crs_takes_no_points_in_one(make_map, tmp_path):
    plot = make_map(write_dem(tmp_path / "a.tif", np.zeros((4, 4)), crs=None))
    with pytest.raises(InputError, match="no CRS"):
        plot.to_local((139, 37), "EPSG:4326")


@pytest.mark.parametrize("crs", ["EPSG:32611", None])
def test_cell_size_resamples(make_map, tmp_path, crs):
    ramp = write_dem(tmp_path / "a.tif", np.tile(np.arange(40.0), (20, 1)), crs=crs)
    terrain = make_map(ramp, cell_size=20)
    assert (terrain.shape, terrain.cell_size) == ((10, 20), 20)
    np.testing.assert_allclose(np.diff(terrain.heights), 2)


def test_a_grid_too_fine_is_refused_with_a_size_that_fits(make_map):
    """godot #87267: 16 km at 0.25 m."""
    with pytest.raises(
        LimitError, match=r"4,096,000,000 cells and need about .* GB of disk; --cell-size 0\.85"
    ):
        make_map(np.zeros((16, 16)), size=1000, cell_size=0.25)
    assert limits.CELLS.value > (16_000 / 0.85) ** 2


@pytest.mark.parametrize(
    ("values", "crs", "message"),
    [
        (np.zeros((3, 4, 4), "u1"), "EPSG:32611", "no DEM: it has 3 bands"),
        (np.zeros((4, 4), "c8"), "EPSG:32611", "complex"),
        (np.full((4, 4), np.nan), "EPSG:32611", "every cell is nodata"),
        (np.full((4, 4), 3e7), "EPSG:32611", "no DEM: it would run"),
        (np.zeros((4, 4)), "EPSG:4326", "not the degrees"),
    ],
)
def test_a_raster_that_is_no_dem_is_refused(make_map, tmp_path, values, crs, message):
    with pytest.raises(InputError, match=message):
        make_map(write_dem(tmp_path / "a.tif", values, crs=crs))


@pytest.mark.parametrize("latitude", [34, 60])
def test_resampling_keeps_every_thin_barrier(make_map, tmp_path, latitude):
    heights = np.zeros((40, 61))
    heights[:, 3::3] = np.nan
    transform = Affine(1 / 3600, 0, 10, 0, -1 / 3600, latitude)
    terrain = make_map(write_dem(tmp_path / "a.tif", heights, crs="EPSG:4326", transform=transform))
    strips = terrain.to_local([(10 + x / 3600, latitude - 20 / 3600) for x in np.arange(2, 60, 3)])
    assert {route.status for route in terrain.routes(strips[:-1], strips[1:])} == {"unreachable"}


@pytest.mark.parametrize(("crs", "size"), [(None, 1 / 12), (None, 0.02), ("EPSG:32613", 1 / 1200)])
def test_degrees_are_not_taken_for_metres_unless_confirmed(make_map, tmp_path, crs, size):
    transform = Affine(size, 0, -118, 0, -size, 34)
    path = write_dem(tmp_path / "a.tif", np.zeros((9, 9)), crs=crs, transform=transform)
    with pytest.raises(InputError, match="look like degrees"):
        make_map(path)
    if crs is None:
        assert make_map(path, cell_size=size).cell_size == pytest.approx(size)
