"""The server as docs/protocol.md describes it, spoken to with plain pyzmq and msgpack."""

import secrets
import signal
import struct
import subprocess
import sys

import msgpack
import numpy as np
import pytest
import zmq

from navcore_bridge import BridgeError, Client
from tests.bridge.servers import serving
from tests.commands import NAVCORE, assert_fails_plainly, navcore_command


@pytest.fixture(params=[zmq.DEALER, zmq.REQ], ids=["dealer", "req"])
def ask(request, address):
    with zmq.Context() as context, context.socket(request.param) as socket:
        socket.linger, socket.rcvtimeo = 0, 30_000
        if request.param == zmq.REQ:
            socket.req_correlate = True
        socket.connect(address)

        def send(message):
            socket.send(message if isinstance(message, bytes) else msgpack.packb(message))
            return msgpack.unpackb(socket.recv())

        yield send


def point(x, y):
    return struct.pack("<3d", x, y, 0)


def test_a_tick_is_one_request_of_packed_arrays(ask):
    assert ask({"op": "hello", "version": 1, "id": 7, "unknown": [{}]})["id"] == 7
    tick = {"op": "tick", "world": ask({"op": "open_world"})["world"], "dt": 1}
    commands = [
        {"op": "spawn", "positions": point(10, 10) + point(20, 10)},
        {"op": "set_goals", "ids": struct.pack("<q", 0), "goals": point(10, 50), "unknown": 1},
    ]
    reply = ask(tick | {"commands": commands})
    assert (reply["results"], reply["states"]) == ([{"ids": reply["ids"]}, {}], b"\x02\x00")
    walker, idler = np.frombuffer(reply["positions"], "<f8").reshape(2, 3)
    assert walker[1] > 10.1
    assert idler[:2].tolist() == [20, 10]
    extras = {"single": True, "remaining": True, "routes": struct.pack("<3q", 0, 1, 77)}
    brief = ask(tick | extras | {"roster": reply["roster"]})
    assert "ids" not in brief
    assert np.frombuffer(brief["positions"], "<f4")[3:5].tolist() == [20, 10]
    assert np.frombuffer(brief["remaining"], "<f4").tolist() == [pytest.approx(37, abs=1), 0]
    assert np.frombuffer(brief["route_counts"], "<i8")[1:].tolist() == [0, 0]
    failed = ask(tick | {"commands": [*commands, {"op": "stop"}]})
    assert (failed["status"], failed["command"]) == ("bad_message", 2)
    assert ask(tick)["ids"] == reply["ids"]


def test_maps_are_named_and_never_opened_by_path(ask, hilly_path, flat_path):
    maps = ask({"op": "hello", "version": 1})["maps"]
    assert [one["name"] for one in maps] == [hilly_path.stem, flat_path.stem]
    assert len(ask({"op": "heights", "map": flat_path.stem})["heights"]) == 4 * 101 * 101
    assert ask({"op": "mesh"})["glb"][:4] == b"glTF"
    assert ask({"op": "open_world", "map": str(flat_path)})["status"] == "bad_input"


def test_a_retried_change_is_not_applied_twice(ask):
    def send(number, **request):
        return ask({"client": name, "id": number} | request)

    name = secrets.token_hex(8)
    opened = send(1, op="open_world")
    assert send(1, op="open_world") == opened
    spawn = {"op": "spawn", "positions": point(10, 10)}
    tick = {"op": "tick", "world": opened["world"], "dt": 1, "commands": [spawn]}
    assert send(2, **tick) == send(2, **tick)
    assert send(3, **tick)["next_agent"] == 2
    assert send(2, **tick)["status"] == "stale"


@pytest.mark.parametrize(
    ("message", "status", "text"),
    [
        (b"", "bad_message", "truncated"),
        (b"\xc1 no msgpack", "bad_message", "malformed"),
        (b"\x81\xa1x" + b"\x91" * 100_000, "bad_message", "malformed"),
        (b"\x81\xa2op\xa2\xff\xfe", "bad_message", "malformed"),
        ([1, 2], "bad_message", "Expected `object`"),
        ({"id": 1}, "bad_message", "`op`"),
        ({"id": 1, "op": "explode"}, "bad_message", "explode"),
        ({"id": 1, "op": "hello", "version": 9}, "bad_version", "speaks protocol 1"),
        ({"id": 1, "op": "routes", "starts": point(0, 0)}, "bad_message", "`goals`"),
        ({"id": 1, "op": "cost_field", "points": b"short"}, "bad_message", "no multiple of 24"),
        ({"id": 1, "op": "cost_field", "points": point(np.nan, 0)}, "bad_input", "NaN"),
        (
            {"id": 1, "op": "to_local", "points": b"", "crs": "+init=./mine:1"},
            "bad_input",
            "no file",
        ),
        (
            {
                "id": 1,
                "op": "block",
                "shape": {"kind": "polygon", "points": bytes(96), "counts": bytes(8)},
            },
            "bad_input",
            "add up",
        ),
        ({"id": 1, "op": "tick", "world": "none", "dt": 0.1}, "no_world", "no such world"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_message_is_answered_and_the_server_goes_on(ask, message, status, text):
    reply = ask(message)
    assert (reply["id"], reply["status"]) == (1 if isinstance(message, dict) else None, status)
    assert text in reply["message"]
    assert ask({"op": "hello", "version": 1})["status"] == "ok"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, None])
def test_the_server_logs_and_stops_cleanly(flat_path, tmp_path, stop):
    (secret := tmp_path / "password").write_text("sésame", encoding="utf-8")
    options = "--bind=tcp://127.0.0.1:*", "--attached", "--no-warm-up", "--password-file", secret
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([NAVCORE, "serve", flat_path, *options], text=True, **pipes) as process:
        with Client(process.stdout.readline().split()[-1], password="sésame") as client:
            token = client.world().token
        process.send_signal(stop) if stop else process.stdin.close()
        assert process.wait(30) == 0
        log = process.stderr.read()
    events = [line.split(" INFO ")[1] for line in log.splitlines()]
    assert events == [f"world 1 opened on {flat_path.stem}", "world 1 was closed", "stopped"]
    assert token not in log


def test_an_address_that_cannot_be_used_is_explained(flat, flat_path, address):
    assert_fails_plainly(navcore_command("serve", flat_path, "--bind", address), "already in use")
    for bind, expected in [
        ("5555", "expected tcp://"),
        ("tcp://not-loopback.invalid:5555", "no authentication"),
    ]:
        with pytest.raises(BridgeError, match=expected), serving(flat, bind=bind):
            pass


def test_statistics_count_the_phases(client):
    before, world = client.stats(), client.world()
    world.set_goals(world.spawn([(5, 5), (9, 9)]), (700, 700))
    world.step(1)
    gains = {key: value - before[key] for key, value in client.stats().items() if key != "provider"}
    assert [gains[key] for key in ("worlds", "agents", "steps", "requests")] == [1, 2, 1, 5]
    assert all(gains[f"{phase}_ms"] > 0 for phase in ("commands", "planning", "moving", "encoding"))


def test_no_kernel_is_loaded_after_the_warm_up(hilly_path):
    script = f"""
import gc, navcore
from navcore_bridge.warming import warm_up
from tests.runtime.test_saving import busy_world, future
from tests.village import house, mesh_of

def loaded():
    kernels = [one for one in gc.get_objects() if type(one) is navcore.jit.kernels.Kernel]
    return {{one.__name__: len(one.loaded) for one in kernels}}

warm_up(terrain := navcore.load({str(hilly_path)!r}))
before = loaded()
future(busy_world(terrain))
for planner in "astar", "bidirectional", "exact", "fast", "learned":
    terrain.routes((5, 5), [(900, 700), (500, 420)], planner=planner, radius=7, partial=True)
(dug := terrain.copy()).set_heights([[9, float("nan")], [30, 12]], 60, 20)
future(busy_world(dug)), dug.routes((5, 5), (900, 700)), dug.reset()
dug.block(navcore.Circle((300, 300), 4))
dug.add_structure(mesh_of(house()), (200, 200, dug.height_at((200, 200))), 0.3)
future(busy_world(dug)), dug.routes((190, 200), (210, 200)), dug.viewshed((190, 200))
terrain.cost_field((5, 5), "adult", "to"), terrain.random_points((5, 5), 9)
print(len(before) > 20, [name for name, count in loaded().items() if count != before.get(name)])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True []\n"
