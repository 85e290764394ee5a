import json

import pytest

import navcore
from tests.commands import run_here
from tests.scenarios import EXAMPLES, rows_in


def run_example(name, folder):
    return json.loads(run_here("run", EXAMPLES / f"{name}.toml", "--out", folder, "--json"))


def test_in_the_pursuit_the_slow_are_caught_and_sight_is_lost(tmp_path):
    figures = run_example("pursuit", tmp_path)
    terrain = navcore.load(tmp_path / "map.nav")
    assert [round(cells * terrain.cell_size / 1000) for cells in terrain.shape] == [10, 16]
    for slow in "elders", "families":
        assert 0 < figures[f"{slow}.reached_share"] < figures["adults.reached_share"]
        assert figures[f"{slow}.reached_share"] + figures[f"{slow}.caught_share"] == pytest.approx(
            1
        )
    events = [row["event"] for row in rows_in(tmp_path / "events.csv")]
    assert events.count("sight_lost") == figures["raiders.sight_losses"] > 0


def test_in_the_transport_carts_go_further_for_less_but_not_everywhere(tmp_path):
    figures = run_example("transport", tmp_path)
    assert (figures["mules.trips"], figures["carts.trips"]) == (2000 / 100, 2000 / 500)
    assert figures["carts.route_distance_m"] > 1.2 * figures["mules.route_distance_m"]
    for rate in "hours_per_tonne", "mj_per_tonne":
        assert figures[f"carts.{rate}"] < figures[f"mules.{rate}"]
    assert (figures["summit_mules.feasible"], figures["summit_carts.feasible"]) == (1, 0)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pursuit", "transport"])
@pytest.mark.parametrize(
    "dem", ["saomiguel_eudem.tif", "sthelens_usgs30.dem", "tidal_marsh_2m.asc"]
)
def test_the_examples_take_another_dem_by_one_setting(tmp_path, data, name, dem):
    source = f"--set=terrain.source={data / 'dem' / dem}"
    run_here("run", EXAMPLES / f"{name}.toml", "--out", tmp_path, source)
    outcomes = {row["outcome"] for row in rows_in(tmp_path / "agents.csv")}
    assert outcomes & {"reached", "finished"}
    assert not outcomes & {"blocked", "waiting"}
