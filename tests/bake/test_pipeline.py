"""`navcore bake`: what it writes, what it reuses, and what it never damages."""

import hashlib
import signal
import subprocess
import time

import numpy as np
import pytest

import navcore
from navcore_bake.pipeline import bake_map
from tests.commands import NAVCORE, assert_fails_plainly, navcore_command, without_torch
from tests.terrain import hills, write_dem


@pytest.fixture
def dem(tmp_path):
    return write_dem(tmp_path / "dem.tif", hills(30, 40, seed=0))


@pytest.fixture
def old_map(dem):
    bake_map(dem, dem.with_name("map.nav"), learn="none")
    return dem.with_name("map.nav")


def test_the_command_bakes_and_says_what_it_assumed(dem, tmp_path):
    path = tmp_path / "new folder/größe.nav"
    result = navcore_command(
        "bake", dem, "-o", path, "--profile=tobler", "--profile=length", "--learn=none"
    )
    assert (result.returncode, result.stderr) == (0, "")
    terrain = navcore.load(path)
    assert "height unit: metre" in result.stdout
    assert f"heights {terrain.heights.min():.1f} to {terrain.heights.max():.1f} m" in result.stdout
    assert terrain.profiles == ("tobler", "length")


def test_without_torch_the_rest_is_baked_and_the_extra_is_named(dem, tmp_path):
    arguments, environment = ("bake", dem, "-o", tmp_path / "a.nav"), without_torch(tmp_path)
    assert "`train` extra" in navcore_command(*arguments, **environment).stdout
    assert navcore.load(tmp_path / "a.nav").profiles == ("adult",)
    assert_fails_plainly(
        navcore_command(*arguments, "--learn=landmark-mix", **environment), "`train` extra"
    )


@pytest.mark.slow
def test_equal_bakes_are_equal_files_that_name_no_folder(dem, tmp_path):
    for name in ("a.nav", "b.nav"):
        manifest = bake_map(dem, tmp_path / name).manifest
    content = (tmp_path / "a.nav").read_bytes()
    assert content == (tmp_path / "b.nav").read_bytes()
    assert manifest.sources == {"dem.tif": hashlib.sha256(dem.read_bytes()).hexdigest()}
    assert not any(
        part in content for part in (bytes(tmp_path), b"site-packages", b"landmark_mix.py")
    )


@pytest.mark.guards_answers
@pytest.mark.slow
def test_only_stages_whose_inputs_changed_are_repeated(dem, old_map, tmp_path):
    kept = bake_map(dem, old_map, ["adult", "length"]).notes
    assert kept == ["kept from the previous map: terrain, graph/adult, avoidance"]
    bake_map(dem, tmp_path / "fresh.nav", ["adult", "length"])
    assert old_map.read_bytes() == (tmp_path / "fresh.nav").read_bytes()
    assert "model/length" in bake_map(dem, old_map, ["length"]).notes[0]
    write_dem(dem, hills(30, 40, seed=1))
    assert bake_map(dem, old_map, learn="none").notes == ["kept from the previous map: avoidance"]


def test_an_open_map_outlives_its_replacement(dem, old_map):
    terrain = navcore.load(old_map)
    bake_map(write_dem(dem, np.zeros((5, 5))), old_map, learn="none")
    np.testing.assert_array_equal(terrain.heights, hills(30, 40, seed=0))
    assert terrain.route((0, 0), (390, 290)).status == "found"


def test_a_damaged_map_can_be_baked_again(dem, old_map):
    whole = old_map.read_bytes()
    old_map.write_bytes(whole[:1000])
    bake_map(dem, old_map, learn="none")
    assert old_map.read_bytes() == whole


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["absent.tif"], "cannot open absent.tif: No such file"),
        (["notes.txt"], "not a raster"),
        (["cut.tif"], "truncated"),
        (["photo.tif"], "no DEM"),
        (["dem.tif", "--profile", "yak"], "unknown profile 'yak'"),
        (["dem.tif", "--learn", "magic"], "unknown model"),
        (["dem.tif", "--crs", "nowhere"], "unknown CRS"),
        (["dem.tif", "--cell-size", "nan"], "--cell-size must be finite"),
        (["dem.tif", "-o", "dem.tif"], "is not a map"),
        (["dem.tif", "-o", "notes.txt/map.nav"], "cannot write"),
    ],
)
def test_a_failed_bake_says_why_and_touches_nothing(dem, old_map, tmp_path, arguments, expected):
    (tmp_path / "notes.txt").write_text("no raster")
    (tmp_path / "cut.tif").write_bytes(dem.read_bytes()[:2000])
    write_dem(tmp_path / "photo.tif", np.zeros((3, 9, 9), "u1"))
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    output = () if "-o" in arguments else ("-o", old_map)
    assert_fails_plainly(navcore_command("bake", *output, *arguments, cwd=tmp_path), expected)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_bake_leaves_the_old_map_whole(dem, old_map, tmp_path, stop):
    before = old_map.read_bytes()
    command = [NAVCORE, "bake", write_dem(dem, hills(700, 700, seed=0)), "-o", old_map]
    command += "--learn", "none"
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not any(draft.stat().st_size for draft in tmp_path.glob(".*.part")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(stop)
        errors = process.communicate(timeout=120)[1]
    assert old_map.read_bytes() == before
    if stop != signal.SIGKILL:
        assert errors.strip() == "navcore: error: interrupted"
        assert sorted(tmp_path.iterdir()) == [dem, old_map]


def test_a_change_deep_inside_a_virtual_raster_is_noticed(dem, tmp_path):
    for name, source in ("inner.vrt", "dem.tif"), ("outer.vrt", "inner.vrt"):
        (tmp_path / name).write_text(
            '<VRTDataset rasterXSize="40" rasterYSize="30"><GeoTransform>0,10,0,300,0,-10'
            '</GeoTransform><VRTRasterBand dataType="Float32" band="1"><SimpleSource>'
            f'<SourceFilename relativeToVRT="1">{source}</SourceFilename>'
            "</SimpleSource></VRTRasterBand></VRTDataset>"
        )
    for height in 5.0, 1005.0:
        write_dem(dem, np.full((30, 40), height))
        bake_map(tmp_path / "outer.vrt", tmp_path / "a.nav", learn="none")
        assert (navcore.load(tmp_path / "a.nav").heights == height).all()


def test_a_replaced_map_keeps_its_permissions(dem, old_map):
    old_map.chmod(0o600)
    bake_map(dem, old_map, ["length"], "none")
    assert old_map.stat().st_mode & 0o777 == 0o600
