"""Huge sources take little memory, and no source reaches the network."""

import hashlib
import os
import socket
import struct
import subprocess
import sys
import tracemalloc
import zipfile
import zlib

import numpy as np
import pytest
import rasterio
from rasterio import Affine
from rasterio.errors import RasterioError
from rasterio.windows import Window

from navcore import InputError, LimitError
from navcore_bake.terrain.offline import offline_gdal
from tests.commands import NAVCORE, assert_fails_plainly
from tests.layers import layer, stacked
from tests.sources import read
from tests.terrain import hills, write_dem

HILLS = hills(40, 60, seed=0)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")


def write_sparse(path, side):
    """A few kilobytes of tiles, with hills in the north-west corner and zeros elsewhere."""
    place = Affine(0.25, 0, 4e5, 0, -0.25, 38e5)
    layout = {"tiled": True, "blockxsize": 1024, "blockysize": 1024, "sparse_ok": True}
    with rasterio.open(
        path, "w", "GTiff", side, side, 1, "EPSG:32611", place, "float32", compress="lzw", **layout
    ) as dataset:
        dataset.write(HILLS, 1, window=Window(0, 0, 60, 40))
    return path


def run_capped(*command):
    """With 1.5 GB of address space, of which the libraries take about half."""
    return subprocess.run(
        ["sh", "-c", 'ulimit -v 1500000; ulimit -t 30; exec "$@"', "sh", *map(str, command)],
        capture_output=True,
        text=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )


@linux_only
def test_an_enormous_header_is_refused_under_a_cap_on_memory(tmp_path):
    path = write_sparse(tmp_path / "a.tif", 200_000)
    result = run_capped(NAVCORE, "bake", path, "-o", tmp_path / "a.nav", "--learn=none")
    expected = "40,000,000,000 cells and need about 3,600.0 GB of disk; --cell-size"
    assert_fails_plainly(result, expected)
    assert list(tmp_path.iterdir()) == [path]


def test_no_format_s_header_is_believed(tmp_path):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    png = chunk(b"IHDR" + struct.pack(">IIBBBBB", 900_000, 900_000, 16, 0, 0, 0, 0)) + chunk(
        b"IDAT"
    )
    contents = {
        "a.png": b"\x89PNG\r\n\x1a\n" + png,
        "a.asc": b"ncols 900000\nnrows 900000\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2 3\n",
        "a.vrt": b'<VRTDataset rasterXSize="2000000000" rasterYSize="2000000000">'
        b'<VRTRasterBand dataType="Float32" band="1"/></VRTDataset>',
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            archive.writestr(name, content)
        for path in tmp_path / name, tmp_path / "a.zip":
            for cell_size in 1, 1000:
                with pytest.raises(LimitError, match="--bbox"):
                    read(path, cell_size=cell_size)


def test_a_crop_of_a_raster_over_the_limit_reads_and_hashes_little(tmp_path):
    path, box = write_sparse(tmp_path / "a.tif", 200_000), (4e5, 3_799_990, 400_015, 38e5)
    terrain = read(path, bbox=box)
    np.testing.assert_array_equal(terrain.heights, HILLS)
    assert terrain.hashes == {"a.tif": hashlib.sha256(path.read_bytes()).hexdigest()}
    os.truncate(path, 1 << 30)
    assert read(path, bbox=box).hashes["a.tif"].startswith("sampled:")


@pytest.mark.parametrize("side", [6000, pytest.param(20_000, marks=pytest.mark.slow)])
def test_a_coarse_bake_of_a_huge_raster_takes_little_memory(tmp_path, side):
    """Read whole, the smaller would take 288 MB as doubles."""
    path = write_sparse(tmp_path / "a.tif", side)
    read(write_dem(tmp_path / "warm.tif", HILLS), cell_size=20)
    tracemalloc.start()
    try:
        assert read(path, cell_size=side / 400).info.ground_cells == 100 * 100
        assert tracemalloc.get_traced_memory()[1] < 150e6
    finally:
        tracemalloc.stop()


@pytest.fixture
def url():
    """Of a server of the test's own, which nothing may connect to."""
    with socket.create_server(("127.0.0.1", 0)) as server, rasterio.Env(GDAL_HTTP_TIMEOUT=1):
        yield f"http://127.0.0.1:{server.getsockname()[1]}/dem.tif"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def write_vrt(path, member, tag="SourceFilename"):
    path.write_text(
        '<VRTDataset rasterXSize="60" rasterYSize="40"><GeoTransform>0,10,0,400,0,-10'
        '</GeoTransform><VRTRasterBand dataType="Float32" band="1"><SimpleSource>'
        f'<{tag} relativeToVRT="1">{member}</{tag}></SimpleSource></VRTRasterBand></VRTDataset>'
    )
    return path


def write_service(path, url):
    path.write_text(
        f'<GDAL_WMS><Service name="TMS"><ServerUrl>{url}</ServerUrl></Service><DataWindow>'
        "<UpperLeftX>0</UpperLeftX><UpperLeftY>400</UpperLeftY><LowerRightX>400</LowerRightX>"
        "<LowerRightY>0</LowerRightY><TileLevel>0</TileLevel></DataWindow>"
        "<BandsCount>1</BandsCount><Timeout>1</Timeout></GDAL_WMS>"
    )
    return path


@pytest.mark.parametrize("form", ["{}", "/vsicurl/{}", "/vsizip//vsicurl/{}/a", 'NETCDF:"{}":z'])
def test_a_virtual_raster_may_not_name_an_address(tmp_path, url, form):
    inner = write_vrt(
        tmp_path / "inner.vrt", form.format(url).replace("/", "&#47;"), "sourcefilename"
    )
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(inner, "a.vrt")
    for path in inner, write_vrt(tmp_path / "outer.vrt", "inner.vrt"), tmp_path / "a.zip":
        with pytest.raises(InputError, match="reads only local files"):
            read(path)
        with pytest.raises(InputError, match="reads only local files"):
            stacked(layer("cost", path))
    with pytest.raises(InputError, match="no raster on this machine"):
        read(write_vrt(tmp_path / "outer.vrt", f"/vsizip/{tmp_path}/a.zip/a.vrt"))


def test_a_web_service_is_refused_under_any_name(tmp_path, url):
    write_service(tmp_path / "b.tif.msk", url)
    for path in (
        write_service(tmp_path / "a.tif", url),
        write_vrt(tmp_path / "a.vrt", "a.tif"),
        write_dem(tmp_path / "b.tif", HILLS),
    ):
        with pytest.raises(InputError, match="a web service"):
            read(path)
        with pytest.raises(InputError, match="a web service"):
            stacked(layer("cost", path))


def test_what_inspection_misses_still_makes_no_request(tmp_path, url):
    for address in (
        f"/vsicurl/{url}",
        f"/vsicurl_streaming/{url}",
        write_service(tmp_path / "a", url),
    ):
        with offline_gdal(), pytest.raises(RasterioError), rasterio.open(address) as dataset:
            dataset.read(1)


def test_a_virtual_raster_of_local_files_is_read_but_not_one_of_itself(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(write_dem(tmp_path / "a.tif", HILLS), "a.tif")
    for member in "a.tif", f"/vsizip/{tmp_path}/a.zip/a.tif":
        np.testing.assert_array_equal(read(write_vrt(tmp_path / "a.vrt", member)).heights, HILLS)
    with pytest.raises(InputError, match="damaged"):
        read(write_vrt(tmp_path / "a.vrt", "a.vrt"))
