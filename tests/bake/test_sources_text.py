"""ESRI and GRASS ASCII grids, as GRASS, R and numpy write them."""

import numpy as np
import pyproj
import pytest

from navcore import InputError
from navcore_bake.terrain import text_grids
from tests.layers import NORTH, WEST, layer, plain, stacked
from tests.sources import read

GRASS = f"north: {NORTH}\nsouth: {NORTH - 20}\neast: {WEST + 30}\nwest: {WEST}\nrows: 2\ncols: 3\n"
ESRI = f"NCOLS 3\nNROWS 2\nXLLCORNER {WEST}\nYLLCORNER {NORTH - 20}\nCELLSIZE 10\n"
WITH_A_HOLE = [[np.nan, 0, 2.5], [4, 5, 6]]


def grid(folder, text):
    (folder / "grid.asc").write_bytes(text.encode())
    return folder / "grid.asc"


@pytest.mark.parametrize(
    "text",
    [
        f"{GRASS}* 0 2.5\n4 5 6\n",
        f"{GRASS}null: *\n* 0 2.5\n4 5 6\n".replace("\n", "\r\n"),
        f"{GRASS}null: -\ntype: float\n- 0 2.5 4\n5 6",
        f"{GRASS}null: -1\nmultiplier: 0.5\n-1 0 5\n8 10 12\n",
        f"{ESRI}NODATA_value NA\nNA 0 2.5\n4 5 6\n",
        f"{ESRI}NODATA_value -9999\nnan 0 2,5\n4 5 6\n",
        f"{ESRI}NODATA_value nan\nNaN 0 2.5e0\n4 5 6\n",
        f"{ESRI}NODATA_value -1\n-1 0 2.5\n4 5 6\n",
    ],
)
def test_a_hole_is_not_zero_and_zero_is_not_a_hole(tmp_path, monkeypatch, text):
    monkeypatch.setattr(text_grids, "_BLOCK", 7)
    path = grid(tmp_path, text)
    path.with_suffix(".prj").write_text(pyproj.CRS(32611).to_wkt("WKT1_ESRI"))
    terrain = read(path)
    np.testing.assert_array_equal(terrain.heights, WITH_A_HOLE)
    assert terrain.info.georeference.origin == (WEST + 5, NORTH - 15)
    assert pyproj.CRS(terrain.info.georeference.source_crs).to_epsg() == 32611
    assert set(terrain.hashes) == {"grid.asc", "grid.prj"}
    weights = stacked(layer("cost", path), on=plain(2, 3)).weights
    np.testing.assert_allclose(weights, np.maximum(WITH_A_HOLE, 0.001), 1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{ESRI}1 2 3\n4 #DIV/0! 6\n", "holds '#div/0!', which is neither a number"),
        (f"{GRASS}1 * 3\n4\n", "truncated"),
        (f"{GRASS}multiplier: two\n1 2 3\n4 5 6\n", "multiplier that is no number"),
    ],
)
def test_what_cannot_be_read_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(grid(tmp_path, text))
