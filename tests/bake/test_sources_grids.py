"""Resampling, mosaics, crops, voids and the sea."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio import Affine
from scipy import ndimage

from navcore import InputError
from navcore_bake.terrain import grid, mosaic
from tests.sources import convert, read
from tests.terrain import hills, write_dem

UTM = "EPSG:32611"
HILLS = hills(40, 60, seed=0)


def plane(x, y):
    return 0.3 * (x - 400_000) - 0.2 * (y - 3_800_000)


def write_plane(path, transform, shape, crs=UTM, holes=()):
    down, across = np.indices(shape) + 0.5
    x, y = (row[0] * across + row[1] * down + row[2] for row in (transform[:3], transform[3:6]))
    heights = plane(*convert(crs, UTM, x, y))
    for hole in holes:
        heights[hole] = -9999
    return write_dem(path, heights, crs=crs, transform=transform, nodata=-9999)


def assert_is_plane(terrain):
    """Everywhere, but that no height is beyond the source's lowest and highest."""
    expected = np.clip(plane(*terrain.centres(UTM)), *terrain.info.height_range)
    ground = np.isfinite(terrain.heights)
    np.testing.assert_allclose(terrain.heights[ground], expected[ground], atol=0.01)
    assert np.isin(terrain.heights, np.float32(terrain.info.height_range)).mean() < 0.02


@pytest.mark.parametrize("cell_size", [None, 4, 13, 20, 37, 70])
@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        (UTM, Affine(10, 0, 4e5, 0, 14, 38e5)),
        (UTM, Affine(8, 6, 4e5, 6, -8, 38e5)),
        ("EPSG:4326", Affine(1e-4, 0, -118.09, 0, -1e-4, 34.34)),
    ],
)
def test_a_plane_stays_one_up_to_its_edges_and_holes(tmp_path, crs, transform, cell_size):
    holes = np.s_[20:41, 30:45], np.s_[60, 11], np.s_[70:, 60:]
    path = write_plane(tmp_path / "a.tif", transform, (83, 91), crs, holes)
    terrain = read(path, cell_size=cell_size)
    assert_is_plane(terrain)
    area = (83 * 91 - 21 * 15 - 1 - 13 * 31) * (abs(transform.determinant) if crs == UTM else 102.1)
    assert terrain.info.ground_cells * terrain.info.cell_size**2 == pytest.approx(area, rel=0.07)


def test_a_cliff_at_a_hole_s_edge_does_not_go_on_rising(tmp_path):
    heights = np.tile([500, 0, 0, 0, 100, np.nan, np.nan], (6, 1))
    fine = read(write_dem(tmp_path / "a.tif", heights), cell_size=2).heights
    assert np.nanmax(fine[:, 15:]) == 100


def test_a_coarser_cell_is_the_mean_of_what_it_covers(tmp_path):
    coarse = read(write_dem(tmp_path / "a.tif", HILLS), cell_size=40).heights
    np.testing.assert_allclose(coarse, HILLS.reshape(10, 4, 15, 4).mean(axis=(1, 3)), rtol=1e-6)


def test_a_source_that_is_averaged_as_it_is_read_keeps_its_slope(tmp_path, monkeypatch):
    for module in grid, mosaic:
        monkeypatch.setattr(module, "CELLS_AT_ONCE", 1000)
    transform, holes = Affine(2, 0, 4e5, 0, -2, 38e5), [np.s_[100:161, 83:150]]
    terrain = read(
        write_plane(tmp_path / "a.tif", transform, (303, 401), holes=holes), cell_size=31
    )
    assert_is_plane(terrain)
    assert np.isnan(terrain.heights).sum() == pytest.approx(61 * 67 * 4 / 31**2, abs=5)


@settings(max_examples=12)
@given(st.integers(1, 39), st.integers(1, 59), st.integers(0, 2), st.permutations(range(4)))
def test_aligned_tiles_keep_their_grid_and_values(tmp_path_factory, row, column, overlap, order):
    folder, paths = tmp_path_factory.getbasetemp(), []
    for top, bottom in (0, row + overlap), (row, None):
        for left, right in (0, column + overlap), (column, None):
            tile = HILLS[top:bottom, left:right]
            place = Affine(10, 0, 4e5 + 10 * left, 0, -10, 38e5 - 10 * top)
            tile = np.pad(tile, ((0, 0), (0, tile.size == 1)), constant_values=np.nan)
            paths.append(write_dem(folder / f"tile{len(paths)}.tif", tile, transform=place))
    terrain = read(*(paths[number] for number in order))
    np.testing.assert_array_equal(terrain.heights[:, :60], HILLS)
    assert terrain.info.georeference.origin == (400_005, 3_799_605)


@pytest.mark.parametrize(("west", "east", "seam"), [("E006", "E007", 7), ("E179", "W180", 180)])
def test_srtm_tiles_share_a_column_and_leave_no_seam(tmp_path, west, east, seam):
    posts = np.arange(2401) + 2 * np.arange(1201)[:, None]
    paths = tmp_path / f"N60{west}.hgt", tmp_path / f"N60{east}.hgt"
    posts[:, :1201].astype(">i2").tofile(paths[0])
    posts[:, 1200:].astype(">i2").tofile(paths[1])
    box = seam - 0.05, 60.5, (seam + 180.05) % 360 - 180, 60.55
    for options in {"bbox": box}, {"bbox": box, "cell_size": 500}:
        terrain = read(*paths, **options)
        longitude, latitude = terrain.centres("EPSG:4326")
        expected = 1200 * ((longitude - seam + 1) % 360) + 2400 * (61 - latitude)
        inner = np.s_[2:-2, 2:-2]
        np.testing.assert_allclose(terrain.heights[inner], expected[inner], atol=0.05)


def test_sources_of_other_grids_join_with_no_seam_and_the_first_wins(tmp_path):
    paths = [
        write_plane(tmp_path / "a.tif", Affine(10, 0, 4e5, 0, -10, 38e5), (50, 40)),
        write_plane(tmp_path / "b.tif", Affine(25, 0, 400_400, 0, -25, 38e5), (20, 16)),
        write_plane(
            tmp_path / "c.tif", Affine(2e-4, 0, -118.08, 0, -2e-4, 34.337), (30, 40), "EPSG:4326"
        ),
    ]
    terrain = read(*paths)
    assert_is_plane(terrain)
    x, y = terrain.centres()
    assert terrain.info.cell_size == 10
    assert np.isfinite(terrain.heights[(y < 38e5) & (y > 3_799_500) & (x < 401_200)]).all()
    patch = write_dem(tmp_path / "d.tif", np.full((4, 4), 7.0), size=5)
    assert (read(patch, paths[0]).heights == 7).sum() == 16
    assert (read(paths[0], patch).heights == 7).sum() == 0


def test_sources_that_cannot_be_placed_together_are_refused(tmp_path):
    HILLS[:, :40].tofile(tmp_path / "a.r32")
    placed = write_dem(tmp_path / "a.tif", HILLS)
    with pytest.raises(InputError, match=r"a\.r32 does not say where it lies"):
        read(placed, tmp_path / "a.r32", cell_size=10)
    with pytest.raises(InputError, match=r"b\.tif has no CRS"):
        read(placed, write_dem(tmp_path / "b.tif", HILLS, crs=None))


def test_a_box_keeps_the_cells_that_it_touches(tmp_path):
    path = write_dem(tmp_path / "a.tif", HILLS)
    terrain = read(path, bbox=(400_100, 3_799_705, 400_251, 3_900_000))
    np.testing.assert_array_equal(terrain.heights, HILLS[:30, 10:26])
    assert terrain.info.georeference.origin == (400_105, 3_799_705)
    box = -118.086, 34.334, -118.084, 34.335
    longitude, latitude = read(path, bbox=box, bbox_crs="EPSG:4326").centres("EPSG:4326")
    found = longitude.min(), latitude.min(), longitude.max(), latitude.max()
    assert found == pytest.approx(box, abs=1e-4)


def test_a_box_may_cross_the_edge_of_a_global_raster(tmp_path):
    east = np.tile((np.arange(720) / 2 + 0.25 + 180) % 360, (360, 1))
    path = write_dem(
        tmp_path / "a.tif", east, crs="EPSG:4326", transform=Affine(0.5, 0, 0, 0, -0.5, 90)
    )
    with pytest.raises(InputError, match="--bbox"):
        read(path)
    terrain = read(path, bbox=(-4, 40, 4, 45))
    expected = terrain.centres("EPSG:4326")[0] + 180
    np.testing.assert_allclose(terrain.heights[1:-1, 2:-2], expected[1:-1, 2:-2], atol=1e-3)


@pytest.mark.parametrize(
    ("box", "crs", "message"),
    [
        ((34.334, -118.086, 34.335, -118.084), "EPSG:4326", "latitude and longitude are swapped"),
        ((34.334, -118.086, 34.335, -118.084), None, "swapped; give --bbox -118.086,34.334,"),
        ((-118.086, 34.334, -118.084, 34.335), None, "add --bbox-crs EPSG:4326"),
        ((3_799_700, 400_100, 3_799_900, 400_200), None, "x and y are swapped"),
        ((400_200, 3_799_700, 400_100, 3_799_900), None, "not in order"),
        ((5e5, 3e6, 6e5, 4e6), None, "covers 400000,3799600,400600,3800000"),
    ],
)
def test_a_box_that_misses_says_why(tmp_path, box, crs, message):
    with pytest.raises(InputError, match=message):
        read(write_dem(tmp_path / "a.tif", HILLS), bbox=box, bbox_crs=crs)


@settings(max_examples=15)
@given(st.integers(0, 99), st.integers(0, 30))
def test_small_voids_are_filled_true_and_the_rest_stay(tmp_path_factory, seed, largest):
    holes = hills(30, 30, seed, smoothness=1) > 62
    transform = Affine(10, 0, 4e5, 0, -10, 38e5)
    path = write_plane(tmp_path_factory.getbasetemp() / "v.tif", transform, (30, 30), holes=[holes])
    terrain = read(path, fill_voids=largest)
    assert_is_plane(terrain)
    labels, count = ndimage.label(holes, np.ones((3, 3)))
    for void in (labels == label for label in range(1, count + 1)):
        stays = void.sum() > largest or void[1:-1, 1:-1].sum() < void.sum()
        assert (np.isnan(terrain.heights[void]) == stays).all()


def test_the_sea_is_judged_in_metres_and_is_not_filled(tmp_path):
    values = np.full((5, 5), 30.0)
    values[1, 1], values[3, 3], values[0, 4] = 22.6, np.nan, 22.8
    path = write_dem(tmp_path / "a.tif", values)
    heights = read(path, z_scale=0.5, z_offset=1, sea_level=12.3, fill_voids=9).heights
    assert np.argwhere(np.isnan(heights)).tolist() == [[1, 1]]
