"""Every real DEM is read rightly, or says which flag it needs."""

import math
from pathlib import Path

import numpy as np
import pyproj
import pytest
import rasterio
from scipy.ndimage import map_coordinates

from navcore import InputError
from tests.sources import convert, read, sampled

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
WGS84 = pyproj.Geod(ellps="WGS84")


def assert_summit(terrain, longitude, latitude, height, within):
    *place, found = terrain.summit()
    assert WGS84.inv(*place, longitude, latitude)[2] < within
    assert found == pytest.approx(height, rel=0.02)


@pytest.mark.parametrize(
    ("name", "options", "cell_size", "metres"),
    [
        ("bigtujunga_srtm30_utm.tif", {}, 30, 1),
        ("exploradores_aster30.tif", {}, 30, 1),
        ("mississippi_delta_zfeet.tif", {"z_scale": 0.3048}, 100, 0.3048),
        ("plainfield_flat10m.tif", {}, 10, 1),
        ("sthelens_usgs30.dem", {}, 30, 1),
        ("tidal_marsh_2m.asc", {}, 2, 1),
        ("topocalc_albers30.tif", {}, 30, 1),
        ("derived/bigtujunga_usfeet.tif", {}, 100 * 1200 / 3937, 1200 / 3937),
    ],
)
def test_a_projected_dem_keeps_its_cells(data, name, options, cell_size, metres):
    terrain = read(data / "dem" / name, **options)
    with rasterio.open(data / "dem" / name) as source:
        expected = source.read(1, masked=True).astype(float).filled(np.nan) * metres
        assert terrain.info.georeference.origin == pytest.approx(source.xy(source.height - 1, 0))
    np.testing.assert_allclose(terrain.heights, expected, rtol=1e-6)
    assert terrain.info.cell_size == pytest.approx(cell_size)


@pytest.mark.parametrize(
    ("name", "crs", "options"),
    [
        ("N42E001.hgt.zip", "EPSG:4326", {"bbox": (1.3, 42.5, 1.6, 42.7)}),
        ("N48W125.hgt.zip", "EPSG:4326", {"bbox": (-124.75, 48.33, -124.65, 48.4)}),
        ("boulder_srtm90_degrees.asc", "EPSG:4326", {"crs": "EPSG:4326"}),
        ("rgbify_webmercator.tif", "EPSG:3857", {}),
        ("saomiguel_eudem.tif", "EPSG:4326", {}),
    ],
)
def test_a_resampled_dem_has_the_source_s_height_at_each_place(data, name, crs, options):
    terrain = read(data / "dem" / name, **options)
    x, y = terrain.centres(crs)
    expected = sampled(data / "dem" / name, x, y)
    both = np.isfinite(expected + terrain.heights)
    assert both.sum() > 0.9 * terrain.info.ground_cells
    np.testing.assert_allclose(terrain.heights[both], expected[both], atol=0.01)
    longitude, latitude = convert(crs, "EPSG:4326", x[:2, :2], y[:2, :2])
    diagonal = WGS84.inv(longitude[0, 0], latitude[0, 0], longitude[1, 1], latitude[1, 1])[2]
    assert diagonal == pytest.approx(terrain.info.cell_size * math.sqrt(2), rel=1e-3)


def test_the_sea_is_ground_until_a_sea_level_is_set(data):
    tile, cape = data / "dem/N48W125.hgt.zip", (-124.75, 48.35, -124.68, 48.4)
    dry, wet = read(tile, bbox=cape).heights, read(tile, bbox=cape, sea_level=0).heights
    assert (dry == 0).mean() > 0.2
    np.testing.assert_array_equal(wet, np.where(dry > 0, dry, np.nan))


@pytest.mark.parametrize(
    ("name", "options", "flag"),
    [
        ("aizu_heightmap16.png", {}, "--cell-size"),
        ("derived/aizu_512.r16", {}, "--cell-size"),
        ("n16_w062_3arc_v2.bil", {}, "--cell-size"),
        ("boulder_srtm90_degrees.asc", {}, "--crs EPSG:4326"),
        ("fuji_terrainrgb.png", {"cell_size": 60}, "give --encoding terrain-rgb$"),
        ("fuji_terrainrgb.png", {"encoding": "terrarium"}, "--encoding terrain-rgb$"),
        ("fuji_terrainrgb.png", {"encoding": "terrain-rgb"}, "--cell-size, or --tile"),
        ("terrarium_12_646_1400.png", {}, "give --encoding terrarium$"),
        ("terrarium_12_646_1400.png", {"encoding": "terrain-rgb"}, "--encoding terrarium$"),
        ("../layers/saomiguel_corine2018.tif", {}, "--z-scale"),
    ],
)
def test_an_ambiguous_source_names_the_flag_that_settles_it(data, name, options, flag):
    with pytest.raises(InputError, match=flag):
        read(data / "dem" / name, **options)


def test_a_png_and_its_r16_are_the_same_heightmap(data):
    with rasterio.open(data / "dem/aizu_heightmap16.png") as image:
        pixels = image.read(1)
    for name in "aizu_heightmap16.png", "derived/aizu_512.r16":
        terrain = read(data / "dem" / name, cell_size=25, z_scale=0.5, z_offset=-100)
        np.testing.assert_array_equal(terrain.heights, pixels * 0.5 - 100)
        assert (terrain.info.cell_size, terrain.info.georeference.grid_crs) == (25, None)


def test_a_bil_is_read_with_its_header_or_without(data, tmp_path):
    bare = read(data / "dem/n16_w062_3arc_v2.bil", cell_size=90)
    assert (bare.info.shape, bare.info.height_range) == ((1201, 1201), (-32, 1456))
    for name in "derived/n16_w062_3arc_v2.hdr", "n16_w062_3arc_v2.bil":
        (path := tmp_path / Path(name).name).symlink_to((data / "dem" / name).absolute())
    with pytest.raises(InputError, match="--crs EPSG:4326"):
        read(path)
    soufriere = -61.6637, 16.0446, 1467
    assert_summit(read(path, crs="EPSG:4326", bbox=(-61.8, 16, -61.5, 16.2)), *soufriere, 200)


def test_fuji_stands_where_it_does(data):
    terrain = read(data / "dem/fuji_terrainrgb.png", encoding="terrain-rgb", tile="10/906/404")
    assert_summit(terrain, 138.7274, 35.3606, 3776, 600)  # The crater is about that wide.
    assert terrain.info.cell_size == pytest.approx(62.2, abs=0.3)


def test_a_terrarium_tile_is_placed_by_its_name(data):
    path = data / "dem/terrarium_12_646_1400.png"
    terrain = read(path, encoding="terrarium")
    longitude, latitude = terrain.centres("EPSG:4326")
    # The slippy map's own formulas, with no projection library.
    column = ((longitude + 180) / 360 * 2**12 - 646) * 256
    row = ((1 - np.arcsinh(np.tan(np.radians(latitude))) / np.pi) / 2 * 2**12 - 1400) * 256
    with rasterio.open(path) as image:
        red, green, blue = image.read().astype(float)
    heights = 256 * red + green + blue / 256 - 32768
    expected = map_coordinates(heights, (row - 0.5, column - 0.5), order=1, cval=np.nan)
    both = np.isfinite(expected + terrain.heights)
    assert both.mean() > 0.97
    np.testing.assert_allclose(terrain.heights[both], expected[both], atol=0.01)


def test_pica_d_estats_stands_where_it_does(data):
    terrain = read(data / "dem/N42E001.hgt.zip", bbox=(1.35, 42.62, 1.45, 42.7))
    assert_summit(terrain, 1.3979, 42.6669, 3143, 300)


def test_real_voids_are_filled_within_their_rims(data):
    path = data / "dem/exploradores_aster30.tif"
    before, after = read(path).heights, read(path, fill_voids=50).heights
    ground = np.isfinite(before)
    np.testing.assert_array_equal(after[ground], before[ground])
    assert 0 < np.isnan(after).sum() < np.isnan(before).sum()
    assert (np.nanmin(after), np.nanmax(after)) == (np.nanmin(before), np.nanmax(before))
