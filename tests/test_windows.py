"""Whole commands, in the cases where Windows differs. They hold on every platform."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import msgspec
import numpy as np
import pytest

import navcore
from navcore.storage import archive
from navcore_bake.attached import attach
from navcore_bridge import Client
from navcore_bridge.processes import server_process
from navcore_tools.workers import pool
from tests.commands import navcore_command, run_here
from tests.terrain import hills, write_dem
from tests.workers.sweeps import SWEEP, tables_in, write_scenario

STORED = Path(__file__).parent / "formats/map-v1.nav"


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def succeed(*arguments):
    result = navcore_command(*arguments)
    assert result.returncode == 0, result.stderr


def test_a_sweep_on_two_workers_gives_the_tables_of_one_process(tmp_path, monkeypatch):
    write_scenario(tmp_path)
    succeed(*SWEEP, "-o", "two", "--workers", 2)
    monkeypatch.setattr(pool, "available", lambda: 1)
    run_here(*SWEEP, "-o", "one")
    assert tables_in(tmp_path / "two") == tables_in(tmp_path / "one")


def test_a_map_is_baked_again_while_it_is_served(tmp_path):
    def bake(height):
        dem = write_dem(tmp_path / "dem.tif", np.full((20, 20), height))
        run_here("bake", dem, "-o", "map.nav", "--learn", "none")

    bake(5.0)
    with server_process("map.nav", "--no-warm-up") as address, Client(address, timeout=600) as old:
        bake(9.0)
        assert old.height_at((50, 50)) == 5
        assert navcore.load("map.nav").height_at((50, 50)) == 9
    assert sorted(file.name for file in tmp_path.iterdir()) == ["dem.tif", "map.nav"]


def test_a_run_is_repeated_while_its_large_map_is_open(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "CHECKED_AT_ONCE", 0)
    write_scenario(tmp_path)
    run_here("run", "walk.toml", "-o", "out")
    files, old = sorted((tmp_path / "out").iterdir()), navcore.load("out/map.nav")
    write_scenario(tmp_path, seed=2)
    run_here("run", "walk.toml", "-o", "out")
    assert old.route((40, 40), (240, 200)).status == "found"
    assert not np.array_equal(old.heights, navcore.load("out/map.nav").heights)
    old.close()
    assert sorted((tmp_path / "out").iterdir()) == files


def test_a_model_is_attached_to_a_large_map_that_is_open(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "CHECKED_AT_ONCE", 0)
    path = shutil.copyfile(STORED, tmp_path / "map.nav")
    with navcore.load(path) as old:
        info = msgspec.structs.replace(old._graph("adult").model().info, error=0.25)
        onnx = old._archive.read("model/adult/landmark-mix/model.onnx")
        attach(path, "adult", "twin", info, {"model/adult/twin/model.onnx": onnx})
        assert old.route((30, 0), (30, 70)).status == "found"
    assert navcore.load(path)._graph("adult").model("twin").info.error == 0.25


def test_a_pattern_names_files_among_the_sources_but_not_after_a_flag(tmp_path):
    with zipfile.ZipFile("tiles.zip", "w") as tiles:
        tiles.write(write_dem(tmp_path / "stray_dem.tif", hills(20, 30, seed=1)), "inner_dem.tif")
        tiles.write(write_dem(tmp_path / "mask.tif", np.zeros((9, 9))), "inner_mask.tif")
    source = "til*.zip" if sys.platform == "win32" else "tiles.zip"  # as a shell leaves it
    succeed("bake", source, "--subdataset", "*_dem.tif", "-o", "map.nav", "--learn", "none")
    assert navcore.load("map.nav").shape == (20, 30)


def test_libraries_load_while_standard_input_is_watched():
    script = """
import threading, time
from navcore.lifeline import when_input_ends
when_input_ends((ended := threading.Event()).set)
time.sleep(0.2)
import scipy.linalg
print(ended.is_set(), flush=True)
ended.wait()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as process:
        assert process.stdout.readline() == "False\n"
        process.stdin.close()
        assert process.wait(60) == 0
