"""A server that a game starts: its password, its journal, its failures and its end."""

import io
import subprocess
import sys

import numpy as np
import psutil
import pytest

import navcore
from navcore import Box, Circle
from navcore_bridge import BridgeError, Client
from tests.bridge.supervising import Supervised
from tests.commands import NAVCORE
from tests.village import house, mesh_of


def supervised(path):
    return Supervised(NAVCORE, "serve", path, "--no-warm-up")


def edit(terrain, random, count):
    """Gives what the edits returned."""
    results, links, houses = [], [], []
    for kind in random.integers(7, size=count):
        here, there = random.uniform(100, 900, (2, 2))
        if kind == 0:
            terrain.block(Box(here, (90, 4), random.uniform(0, 3)))
        elif kind == 1:
            terrain.scale_cost(Circle(here, 60), random.uniform(1, 3))
        elif kind == 2:
            links.append(terrain.add_link((50, here[1]), (950, there[1]), 200))
        elif kind == 3:
            houses.append(terrain.add_structure(mesh_of(house()), (*here, 100), random.random()))
        elif kind == 4:
            terrain.set_heights(100 + random.random((3, 3)), *random.integers(10, 80, 2).tolist())
        elif kind == 5 and links:
            terrain.remove_link(links.pop(0))
        elif houses:
            terrain.remove_structure(houses.pop(0))
        results.append((*links, *houses))
    return results


def costs_on(terrain):
    ends = np.random.default_rng(0).uniform(20, 980, (2, 30, 2))
    return [route.cost for route in terrain.routes(*ends, planner="exact", smooth=False, snap=20)]


@pytest.mark.parametrize("patches", [0, 150])  # So many bring a checkpoint about.
def test_edits_and_their_ids_outlive_crashes(flat_path, patches):
    local = navcore.load(flat_path)
    with supervised(flat_path) as server, server.client(timeout=600) as client:
        for seed in range(3):
            outcomes = []
            for terrain in local, client:
                outcomes.append(edit(terrain, np.random.default_rng(seed), 12))
                for number in range(patches * (seed == 1)):
                    terrain.set_heights(np.full((101, 101), 100 + number % 2 / 10))
            server.crash()
            server.start()
            assert outcomes[0] == outcomes[1]
            assert costs_on(client) == pytest.approx(costs_on(local))
        assert sum(map(len, server.journal)) < 5e6


def test_shared_copies_spare_copies_and_loaded_saves_outlive_a_crash(flat_path):
    def is_walled(terrain):
        return not terrain.reachable((100, 100), (900, 100))

    (walled := navcore.load(flat_path)).block(wall := Box((500, 500), (9, 2000)))
    navcore.World(walled).save(saved := io.BytesIO())
    with (
        supervised(flat_path) as server,
        server.client(share="match") as host,
        server.client() as loader,
        server.client() as bystander,
    ):
        loader.load_world(io.BytesIO(saved.getvalue()))
        host.block(wall)
        with host.copy() as spare:
            host.reset()
            server.crash()
            server.start()
            assert [*map(is_walled, (host, spare, loader, bystander))] == [False, True, True, False]


def test_only_the_password_admits_and_no_other_process_can_read_it(flat_path):
    with supervised(flat_path) as server:
        with pytest.raises(BridgeError), Client(server.address, timeout=2) as stranger:
            stranger.stats()
        process = psutil.Process(server.process.pid)
        assert server.password not in str([process.cmdline(), process.environ()])
        server.process.stdin.close()
        assert server.process.wait(30) == 0


def test_it_ends_with_its_game_even_if_another_holds_the_pipe(flat_path):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as game:
        options = "--bind", "tcp://127.0.0.1:0", "--no-warm-up", "--supervisor", str(game.pid)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([NAVCORE, "serve", flat_path, *options], **pipes) as server:
            print("sesame\n", file=server.stdin, flush=True)
            assert any(line.startswith("ready") for line in server.stdout)
            game.communicate(b"\n")
            assert server.wait(30) == 0


def test_a_missing_or_damaged_map_is_one_line(flat_path, tmp_path):
    content = bytearray(flat_path.read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "damaged é.nav").write_bytes(content)
    for name, cause in ("damaged é.nav", "fails its checksum"), ("none.nav", "No such file"):
        with supervised(tmp_path / name) as server:
            assert server.outcome.startswith("failed: bad_map ")
            assert name in server.outcome
            assert cause in server.outcome
            assert server.process.wait(30) == 1
