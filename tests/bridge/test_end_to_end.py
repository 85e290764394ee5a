"""`navcore loadtest` and `navcore demo`, as whole processes."""

import json
import subprocess
import sys
from pathlib import Path

import matplotlib.image
import numpy as np
import pytest

import navcore
from navcore_bridge import Client
from tests.bridge.servers import serving
from tests.commands import assert_fails_plainly, navcore_command, run_here, without_torch


@pytest.mark.slow
def test_loadtest_moves_ten_thousand_agents_over_tujunga(tujunga_path):
    result = navcore_command("loadtest", tujunga_path, "--agents=10000", "--ticks=300", "--json")
    figures = json.loads(result.stdout)
    assert (figures["agents"], figures["ticks"]) == (10_000, 300)
    assert figures["searches"] > 10_000
    assert figures["arrivals"] > 500
    assert figures["metres_walked"] > 30_000
    assert 0 < figures["tick_ms"]["p50"] <= figures["tick_ms"]["p99"] <= figures["tick_ms"]["max"]
    assert figures["routes_per_second"] > 0


def test_loadtest_copes_with_a_map_that_is_mostly_holes(bake):
    heights = np.where(np.random.default_rng(0).random((30, 30)) < 0.6, np.nan, 0)
    result = navcore_command("loadtest", bake(heights), "--agents=250", "--ticks=20")
    assert result.returncode == 0
    assert all(word in result.stdout for word in ("250 agents", "p99", "a second", "arrivals"))


def test_loadtest_drives_a_running_server_from_several_clients(address, flat_path, tmp_path):
    load = "--clients=3", "--agents=301", "--ticks=40", "--churn=0.5", "--obstacles=31"
    where = flat_path, "--connect", address, "--plot", tmp_path / "load.png", "--json"
    relaxed, rushed = (
        json.loads(run_here("loadtest", *load, *where, f"--rate={rate}")) for rate in (20, 10_000)
    )
    assert relaxed["missed_deadlines"] < 60 < rushed["missed_deadlines"]
    assert relaxed["searches"] > rushed["searches"] + 150 > 301
    assert 0 < relaxed["route_latency_ms"]["p50"] <= relaxed["route_latency_ms"]["max"]
    assert 100 * 49 < relaxed["bytes_per_tick_out"] < 100 * 60
    assert relaxed["server_memory_bytes"] > 1e7
    assert matplotlib.image.imread(tmp_path / "load.png").std() > 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--agents=2", "--clients=3"], "as many agents"),
        (["--rate=nan"], "--rate"),
        (["--plot=a.txt"], ".png"),
    ],
)
def test_a_bad_load_is_refused(options, message):
    with pytest.raises(navcore.InputError, match=message):
        run_here("loadtest", *options)


def test_a_load_with_no_map_fails_plainly():
    assert_fails_plainly(navcore_command("loadtest"), "name a map")


@pytest.mark.slow
def test_the_demo_runs_from_start_to_picture(tmp_path):
    result = navcore_command("demo", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    assert "U.S. Geological Survey" in result.stdout
    assert "1,000 of 1,000 arrived" in result.stdout
    assert "`learned` planner, and 0 more after the wall" in result.stdout
    assert navcore.load(tmp_path / "navcore-demo/jacksboro.nav").cell_size == pytest.approx(
        74.4, abs=0.1
    )
    red, green, blue, _ = matplotlib.image.imread(tmp_path / "navcore-demo/demo.png").T
    assert (red - green > 0.3).sum() > 5000  # the detours
    assert (blue - red > 0.3).sum() > 5000  # the routes


@pytest.mark.slow
def test_without_torch_the_demo_runs_the_rest_and_names_the_extra(tmp_path):
    result = navcore_command("demo", "--out", tmp_path / "out", **without_torch(tmp_path))
    assert "`train` extra" in result.stdout
    assert "1,000 of 1,000 arrived" in result.stdout
    assert (tmp_path / "out/demo.png").exists()


@pytest.mark.parametrize(
    ("name", "expected"),
    [("01_route", "an hour's walk"), ("03_edits", "restored: "), ("02_crowd", "50 of 50 arrived")],
)
def test_the_examples_run(hilly_path, address, name, expected):
    script = Path(__file__).parents[2] / f"examples/{name}.py"
    argument = address if name == "02_crowd" else hilly_path
    assert expected in subprocess.check_output([sys.executable, script, argument], text=True)


def test_worlds_spread_over_two_servers_end_as_on_one(hilly_path, address):
    example = sys.executable, Path(__file__).parents[2] / "examples/06_servers.py"
    alone = subprocess.check_output([*example, address], text=True)
    assert alone.count("20 of 20 arrived") == 4
    with serving(navcore.load(hilly_path)) as other, Client(other) as client:
        assert subprocess.check_output([*example, address, other], text=True) == alone
        assert client.stats()["steps"] > 50
