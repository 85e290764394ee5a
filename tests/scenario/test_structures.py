"""Scenarios on terrain with a bridge, which runs east along y = 100 and is 3 m high."""

import numpy as np
import pytest

from navcore import InputError
from tests import village
from tests.commands import run_here
from tests.levels import write_obj
from tests.scenarios import ground, rows_in

DECK = [200, 100, 3]


@pytest.fixture(scope="module")
def bridge(tmp_path_factory):
    path = tmp_path_factory.mktemp("bridge") / "bridge.obj"
    return write_obj(path, village.bridge(span=30) + (200, 100, 0))


def test_a_walk_over_a_gorge_is_measured_on_the_bridge(play, bridge):
    gorge = ground(lambda x, y: np.where(x == 200, np.nan, 0))
    outcome, _ = play({"terrain.structures": [str(bridge)]}, gorge)
    (agent,), route = outcome.agents, outcome.routes["walkers"]
    assert agent.last == pytest.approx((350, 100, 0), abs=0.5)
    assert agent.climb == pytest.approx(3, abs=0.05)
    assert agent.distance == pytest.approx(284 + 2 * np.hypot(8, 3), abs=0.6)
    assert agent.energy == pytest.approx(route.energy, rel=0.01)


@pytest.mark.parametrize(("at", "z"), [(DECK, 3), (DECK[:2], 0)])
def test_a_z_puts_a_place_on_a_storey(play, bridge, at, z):
    start = {"places.west.at": [200, 80], "places.east.radius": 1}
    outcome, _ = play({"terrain.structures": [str(bridge)], "places.east.at": at} | start)
    assert outcome.agents[0].last == pytest.approx((200, 100, z), abs=1)


def test_a_z_needs_structures(play):
    with pytest.raises(InputError, match=r"places.east.at: .* terrain.structures"):
        play({"places.east.at": DECK})


def test_a_run_and_a_sweep_write_their_results(walk, bridge):
    keys = "--set", f"terrain.structures={bridge}", "--set", f"places.east.at={DECK}"
    run_here("run", walk, *keys, "-o", walk.parent / "run")
    assert "bridge.obj" in (walk.parent / "run/report.html").read_text(encoding="utf-8")
    varied = "--vary", "terrain.steepest_floor=10,45", "--workers=1", "--seeds=1"
    run_here("sweep", walk, *keys, *varied, "-o", walk.parent / "sweep")
    rows = rows_in(walk.parent / "sweep/runs.csv")
    assert [float(row["walkers.feasible"]) for row in rows] == [0, 1]
