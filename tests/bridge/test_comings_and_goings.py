"""Servers that start and restart, and clients that vanish or never say goodbye."""

import contextlib
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import msgpack
import numpy as np
import pytest
import zmq

import navcore
from navcore import Circle, LimitError
from navcore.cancellation import Cancelled
from navcore_bridge import BridgeError, Client
from navcore_bridge.authentication import guard_for, make_keys, read_key
from navcore_bridge.links import Caller
from navcore_bridge.service import Service
from tests.bridge.servers import serving, starting, warmed
from tests.bridge.test_sockets import dealer, eventually
from tests.commands import NAVCORE, assert_fails_plainly, navcore_command


def xyz(x, y, count=1):
    return np.tile((float(x), y, 0), count).tobytes()


def send(socket, **request):
    socket.send(msgpack.packb(request))


def ask(socket, **request):
    send(socket, **request)
    return msgpack.unpackb(socket.recv())


BLOCK = {"op": "block", "shape": {"kind": "circle", "points": xyz(500, 100), "radius": 9}}
ROUTES = {"op": "routes", "starts": xyz(0, 0), "goals": xyz(990, 700, 200_000), "planner": "astar"}


@pytest.fixture(params=["NULL", "PLAIN", "CURVE"])
def login(request, tmp_path):
    """A server's guard, and what a `Client` and a bare DEALER need to get past it."""
    if request.param == "NULL":
        return None, {}, {}
    if request.param == "PLAIN":
        (tmp_path / "password").write_text("sesame")
        options = {"plain_username": b"anyone", "plain_password": b"sesame"}
        return guard_for(tmp_path / "password", None), {"password": "sesame"}, options
    make_keys(tmp_path, "server"), make_keys(tmp_path, "lab")
    files = {"key": tmp_path / "lab.secret", "server_key": tmp_path / "server.public"}
    secret, server = map(read_key, files.values())
    options = {"curve_serverkey": server, "curve_secretkey": secret}
    return guard_for(None, tmp_path), files, options | {"curve_publickey": zmq.curve_public(secret)}


def test_clients_wait_for_a_server_that_is_starting_and_can_tell(flat, login, caplog, monkeypatch):
    monkeypatch.setattr("navcore_bridge.connection._USUAL_TIMEOUT", 2)
    guard, credentials, options = login
    with (
        starting(flat, guard) as (address, make_ready),
        dealer(address, **options) as plain,
        ThreadPoolExecutor() as pool,
    ):
        try:
            patient = pool.submit(Client, address, **credentials)
            eventually(lambda: "is starting" in caplog.text)
            assert ask(plain, op="stats", id=4, wait=False)["status"] == "starting"
            send(plain, op="hello", version=1)
            with pytest.raises(BridgeError, match="still starting") as caught:
                Client(address, timeout=2, **credentials)
            assert (caught.value.status, patient.done(), plain.poll(0)) == ("starting", False, 0)
        finally:
            make_ready()
        with patient.result() as client:
            assert client.height_at((0, 0)) == 100
        assert msgpack.unpackb(plain.recv())["status"] == "ok"


def test_the_command_answers_while_it_compiles_and_can_be_stopped(flat_path, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"tcp://127.0.0.1:{free.getsockname()[1]}"
    command = [NAVCORE, "serve", flat_path, "--bind", address, "--attached"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process, dealer(address) as early:
        assert ask(early, op="hello", version=1, wait=False)["status"] == "starting"
        process.stdin.close()
        assert process.wait(30) == 0


def test_a_start_that_fails_says_why(tmp_path):
    failed = navcore_command("serve", tmp_path / "none.nav", "--bind", "tcp://127.0.0.1:*")
    assert_fails_plainly(failed, "none.nav")


def test_a_restart_is_an_error_once_for_clients_whose_answers_rested_on_edits(flat_path, hilly):
    with contextlib.ExitStack() as clients:
        with serving(navcore.load(flat_path)) as address:
            editor, reader, bystander = (
                clients.enter_context(Client(address, share=name)) for name in ("a", "a", None)
            )
            assert bystander.heights.shape == (101, 101)
            editor.block(Circle((500, 100), 9))
            reader.route((400, 100), (600, 100))
        with serving(hilly, bind=address):
            for client in editor, reader:
                with pytest.raises(BridgeError, match="restarted") as caught:
                    client.block(Circle((100, 100), 9))
                assert caught.value.status == "restarted"
            for client in editor, reader, bystander:
                assert client.revision == 0
                np.testing.assert_array_equal(client.heights, hilly.heights)
            clients.close()


@pytest.fixture(scope="module")
def warm_path(flat_path):
    warmed(flat_path)
    return flat_path


def test_a_vanished_clients_requests_are_cancelled_but_for_its_farewell(warm_path, login):
    guard, credentials, options = login
    with (
        serving(navcore.load(warm_path), guard) as address,
        Client(address, share="default", **credentials) as game,
    ):
        with dealer(address, **options) as hog:
            world = ask(hog, op="open_world")["world"]
            for request in ROUTES, ROUTES, BLOCK, {"op": "close_world", "world": world}:
                send(hog, **request)
            eventually(lambda: game.stats()["requests_waiting"] == 3)
        game.block(Circle((100, 100), 9))
        eventually(lambda: game.stats()["worlds"] == 0)
        stats = game.stats()
        assert (stats["requests_cancelled"], stats["requests_waiting"], game.revision) == (3, 0, 1)


def test_edits_that_a_client_sends_as_it_leaves_are_made_in_order(warm_path, login):
    guard, credentials, options = login
    with (
        serving(navcore.load(warm_path), guard) as address,
        Client(address, share="default", **credentials) as game,
    ):
        with dealer(address, **options, linger=30_000) as leaver:
            for op in "block", "unblock", "block":
                send(leaver, **BLOCK | {"op": op})
        eventually(lambda: game.revision == 3)


class Leaving(Caller):
    """It is gone once it has been asked so often."""

    def __init__(self, looks):
        self.looks = looks

    @property
    def is_gone(self):
        self.looks -= 1
        return self.looks < 0


@pytest.mark.parametrize(
    "asked",
    [
        ROUTES,
        {"op": "routes", "starts": xyz(0, 0), "goals": xyz(9, 9), "via": xyz(9, 900, 99_999)},
        {"op": "raycast", "starts": xyz(0, 0), "ends": xyz(990, 700, 200_000)},
        {"op": "reachable", "starts": xyz(0, 0), "goals": xyz(990, 700, 200_000)},
        {"op": "nearest_walkable", "points": xyz(-500, 0, 200_000), "distance": 1000},
        {"op": "line_of_sight", "observers": xyz(0, 0), "targets": xyz(990, 700, 200_000)},
        {"op": "viewshed", "observers": xyz(0, 0, 10), "threads": 1},
    ],
    ids=lambda asked: asked["op"],
)
def test_a_long_query_stops_on_the_way(flat, asked):
    with pytest.raises(Cancelled):
        Service({"valley": flat}).answer(msgpack.packb(asked), Leaving(4))


def test_queries_in_parts_give_the_maps_own_answers_and_errors(client, hilly):
    starts = hilly.random_points((5, 5), 3000)
    ends = starts[::-1].copy()
    np.testing.assert_equal(client.raycast(starts, ends), hilly.raycast(starts, ends))
    np.testing.assert_equal(client.reachable(starts, ends), hilly.reachable(starts, ends))
    np.testing.assert_equal(client.nearest_walkable(ends, 9), hilly.nearest_walkable(ends, 9))
    starts[2500] = -1000
    with pytest.raises(navcore.InputError, match="start 2500 "):
        client.raycast(starts, ends)


@pytest.mark.parametrize("looks", [1, 2, 50, 150])
def test_a_long_step_stops_on_the_way_and_its_retry_finishes_it(flat, looks):
    def answer(request, *caller):
        return msgpack.unpackb(service.answer(msgpack.packb(request), *caller))

    service, ends = Service({"valley": flat}), []
    commands = [
        {"op": "spawn", "positions": xyz(100, 100)},
        {"op": "set_goals", "ids": bytes(8), "goals": xyz(900, 100)},
    ]
    for name in "whole", "cut":
        world = answer({"op": "open_world"})["world"]
        tick = {"op": "tick", "world": world, "client": name, "id": 1, "dt": 60}
        tick["commands"] = commands
        for _ in range(2 * (name == "cut")):
            with pytest.raises(Cancelled):
                answer(tick, Leaving(looks))
        reply = answer(tick)
        ends.append((reply["results"], reply["steps"], np.frombuffer(reply["positions"]).tolist()))
    assert ends[1] == (*ends[0][:2], pytest.approx(ends[0][2], abs=0.01))


def test_clients_that_never_say_goodbye_make_room(field, login, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_CLIENTS", "3"), monkeypatch.setenv("NAVCORE_MAX_WORLDS", "3")
    guard, credentials, options = login
    with serving(field, guard) as address, dealer(address, **options) as game:
        world = ask(game, op="open_world", client="game", id=1)["world"]
        spawn = {"op": "tick", "world": world, "client": "game", "id": 2}
        spawn["commands"] = [{"op": "spawn", "positions": xyz(5, 5)}]
        first = ask(game, **spawn)
        for number in range(8):
            with dealer(address, **options) as leaver:
                left = ask(leaver, op="open_world", client=f"leaver {number}", id=1)
                assert left["status"] == "ok"
            time.sleep(0.05)
        for number in range(8):  # Nor do those that stay connected, with no world.
            assert ask(game, **BLOCK, client=f"idler {number}", id=1)["status"] == "ok"
        assert ask(game, **spawn) == first
        with Client(address, **credentials) as client:
            client.attach(left["world"]), client.world()
            with pytest.raises(LimitError, match="WORLDS"):
                client.world()
