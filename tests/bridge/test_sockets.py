"""Clients that are rude, slow, dead or unknown, and clients with no ZeroMQ library."""

import contextlib
import json
import select
import socket
import threading
import time
import tracemalloc
from pathlib import Path

import msgpack
import msgspec
import numpy as np
import pytest
import zmq

from navcore import Circle, InputError, LimitError
from navcore_bridge import BridgeError, Client, messages
from navcore_bridge.authentication import Guard, guard_for, read_password
from navcore_bridge.packing import pack_shape, unpack_routes
from navcore_bridge.service import Service
from tests.bridge.servers import serving
from tests.bridge.soak import soak
from tests.commands import run_here

GOLDEN = json.loads(Path(__file__).with_name("golden.json").read_text(encoding="utf-8"))
ZMTP = {name: bytes.fromhex(text) for name, text in GOLDEN["zmtp"].items()}
HELLO = bytes.fromhex(GOLDEN["requests"]["hello"]["frame"])


@contextlib.contextmanager
def dealer(address, **options):
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        for name, value in (
            {"linger": 0, "rcvtimeo": 30_000, "sndtimeo": 30_000} | options
        ).items():
            setattr(socket, name, value)
        socket.connect(address)
        yield socket


@contextlib.contextmanager
def by_hand(address, *handshake):
    """Gives a TCP socket and a reader of its frames, after the greeting."""

    def frame():
        flags = file.read(1)[0]
        return file.read(int.from_bytes(file.read(8 if flags & 2 else 1)))

    port = int(address.rpartition(":")[2])
    with socket.create_connection(("127.0.0.1", port), 30) as tcp, tcp.makefile("rb") as file:
        tcp.sendall(ZMTP[handshake[0]])
        assert file.read(64)[9:32] == ZMTP[handshake[0]][9:32]
        for name in handshake[1:]:
            tcp.sendall(ZMTP[name])
            assert frame()[1:].startswith((b"READY", b"WELCOME"))
        yield tcp, frame


def eventually(check):
    deadline = time.monotonic() + 60
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def plain(value):
    if isinstance(value, dict):
        is_bin = list(value) == ["bin"]
        return bytes.fromhex(value["bin"]) if is_bin else {k: plain(v) for k, v in value.items()}
    return [plain(one) for one in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", GOLDEN["requests"])
def test_the_golden_requests_are_understood(name):
    value, data = plain(GOLDEN["requests"][name]["value"]), GOLDEN["requests"][name]["msgpack"]
    assert msgspec.msgpack.encode(value).hex() == data
    request = msgspec.msgpack.decode(bytes.fromhex(data), type=messages.AnyRequest)
    assert msgpack.unpackb(msgspec.msgpack.encode(request)).items() <= value.items()


def test_the_golden_replies_have_the_servers_form(flat):
    def ask(name, **changes):
        request = plain(GOLDEN["requests"][name]["value"]) | changes
        return msgpack.unpackb(service.answer(msgpack.packb(request)))

    service = Service({"valley": flat, "keep": flat})
    world = ask("open_world")["world"]
    replies = {"hello": ask("hello"), "tick": ask("tick", world=world)}
    replies |= {name: ask(name) for name in ("routes", "doors", "line_of_sight", "viewshed")}
    replies["failed_tick"] = ask("tick", world=world, id=301, commands=[{"op": "stop"}])
    for name, reply in replies.items():
        golden = msgspec.msgpack.decode(bytes.fromhex(GOLDEN["replies"][name]["msgpack"]))
        assert golden == plain(GOLDEN["replies"][name]["value"])
        golden.pop("from_a_later_version", None)
        assert all(type(value) is type(reply[key]) for key, value in golden.items())
    assert len(replies["tick"]["positions"]) == 24
    assert replies["line_of_sight"] == plain(GOLDEN["replies"]["line_of_sight"]["value"])
    assert replies["tick"]["results"] == plain(GOLDEN["replies"]["tick"]["value"]["results"])


def test_the_golden_routes_are_read():
    none, found = unpack_routes(plain(GOLDEN["replies"]["routes"]["value"]))
    assert (none.status, len(none.points), none.energy) == ("unreachable", 0, np.inf)
    figures = found.cost, found.length, found.time, found.climb, found.energy
    assert (figures, found.links) == ((21.5, 30.25, 22.75, 1.5, 7.125), ((6, 0),))


@pytest.mark.parametrize("password", [None, b"sesame"])
def test_the_golden_handshakes_work_over_bare_tcp(flat, password):
    steps = ("greeting_plain", "hello", "initiate") if password else ("greeting_null", "ready")
    with serving(flat, Guard(password)) as address, by_hand(address, *steps) as (tcp, frame):
        tcp.sendall(ZMTP["ping"])
        assert frame() == ZMTP["pong"][2:]
        tcp.sendall(HELLO)
        assert msgpack.unpackb(frame())["status"] == "ok"


def test_only_the_password_gets_in(flat):
    with serving(flat, Guard("sésame".encode())) as address:
        Client(address, password="sésame").close()
        for password in None, "sesame":
            with pytest.raises(BridgeError, match="check the password"):
                Client(address, password=password, timeout=1)


def test_only_known_keys_get_in(flat, tmp_path):
    run_here("keys", ours := tmp_path / "ours", "lab"), run_here("keys", theirs := tmp_path / "x")
    secret = (ours / "server.secret").read_bytes()
    run_here("keys", ours, "field")
    assert (ours / "server.secret").read_bytes() == secret
    with serving(flat, guard_for(None, ours)) as address:
        for name in "lab", "field":
            Client(address, key=ours / f"{name}.secret", server_key=ours / "server.public").close()
        for key, home in (theirs / "client.secret", ours), (ours / "lab.secret", theirs):
            with pytest.raises(BridgeError, match="refused"):
                Client(address, key=key, server_key=home / "server.public", timeout=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["", "\n", " \r\n\r\n"])
def test_a_password_is_read_as_editors_save_it(tmp_path, encoding, ending):
    (path := tmp_path / "password").write_bytes(f"sés ame{ending}".encode(encoding))
    assert read_password(path) == "sés ame".encode()


@pytest.mark.parametrize("content", [b"", b"one\ntwo", b"s\xe9same", b"x" * 256])
def test_an_unclear_password_is_refused(tmp_path, content):
    (path := tmp_path / "password").write_bytes(content)
    with pytest.raises(InputError, match="password"):
        read_password(path)


def test_an_oversize_frame_drops_only_its_connection(flat, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_MESSAGE_BYTES", "1000")
    with serving(flat) as address, Client(address) as client:
        with by_hand(address, "greeting_null", "ready") as (tcp, _):
            tcp.sendall(b"\x02" + (1001).to_bytes(8))
            assert tcp.recv(1) == b""
        with pytest.raises(LimitError, match="1,000"):
            client.height_at(np.zeros((50, 2)))
        assert client.height_at((0, 0)) == 100


@pytest.mark.parametrize("field", ["commands", "unknown"])
def test_four_million_empty_maps_are_never_built(flat, field):
    service = Service({"valley": flat})
    world = msgpack.unpackb(service.answer(msgpack.packb({"op": "open_world"})))["world"]
    message = msgpack.packb({"op": "tick", "world": world, field: [{}] * 4_000_000})
    tracemalloc.start()
    status = msgpack.unpackb(service.answer(message))["status"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (status, peak < 1e6) == ("over_limit" if field == "commands" else "ok", True)


def test_a_message_of_many_parts_is_refused(address):
    with dealer(address) as socket:
        socket.send_multipart([b""] * 1000 + [msgpack.packb({"op": "stats"})])
        assert msgpack.unpackb(socket.recv())["status"] == "bad_message"


@pytest.mark.parametrize("password", [None, b"sesame"])
@pytest.mark.parametrize(
    ("size", "count"), [(0, 5_000_000), (1, 2_000_000), (300, 50_000), (900_000, 3), (10**6, 20)]
)
def test_a_message_of_many_parts_is_never_held(flat, monkeypatch, password, size, count):
    monkeypatch.setenv("NAVCORE_MAX_MESSAGE_BYTES", str(10**6))
    header = bytes([1, size]) if size < 256 else b"\x03" + size.to_bytes(8)
    message = (header + bytes(size)) * count + HELLO
    steps = ("greeting_plain", "hello", "initiate") if password else ("greeting_null", "ready")
    with serving(flat, Guard(password)) as address, by_hand(address, *steps) as (tcp, frame):
        tracemalloc.start()
        tcp.sendall(message)
        status, peak = msgpack.unpackb(frame())["status"], tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert (status, peak < 2e6) == ("bad_message", True)
        if count > 1028:
            assert tcp.recv(1) == b""
        else:
            tcp.sendall(HELLO)
            assert msgpack.unpackb(frame())["status"] == "ok"


def test_a_request_of_just_the_size_limit_has_room_for_an_envelope(flat, monkeypatch):
    request = msgpack.packb({"op": "stats", "padding": bytes(5000)})
    monkeypatch.setenv("NAVCORE_MAX_MESSAGE_BYTES", str(len(request)))
    with serving(flat) as address, dealer(address) as socket:
        socket.send_multipart([*(envelope := [b"a" * 255, b"b" * 256, b""]), request])
        *frames, reply = socket.recv_multipart()
        assert (frames, msgpack.unpackb(reply)["status"]) == (envelope, "ok")


def test_libzmqs_heartbeats_are_answered(flat):
    with (
        serving(flat) as address,
        dealer(address, heartbeat_ivl=50, heartbeat_timeout=800) as beating,
        beating.get_monitor_socket(zmq.EVENT_DISCONNECTED) as events,
    ):
        assert not events.poll(1200)
        beating.disable_monitor()


def test_a_handshake_may_come_in_any_pieces_and_a_damaged_one_harms_nobody(flat):
    whole = b"".join(ZMTP[name] for name in ("greeting_plain", "hello", "initiate")) + HELLO
    random = np.random.default_rng(0)
    with serving(flat, Guard(b"sesame")) as address:
        place = "127.0.0.1", int(address.rpartition(":")[2])
        for spot in range(len(whole)):
            with socket.create_connection(place, 30) as tcp:
                tcp.sendall(whole[:spot] + random.bytes(1) + whole[spot + 1 :])
        with socket.create_connection(place, 30) as tcp, tcp.makefile("rb") as file:
            tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            for byte in whole:
                tcp.sendall(bytes([byte]))
            heard = b""
            while b"profiles" not in heard:
                piece = file.read1()
                assert piece
                heard += piece


def test_a_client_that_floods_and_never_reads_is_held_back(flat):
    with serving(flat, lease=1) as address, dealer(address, rcvhwm=1) as rude:
        for _ in range(3000):
            rude.send(msgpack.packb({"op": "heights"}))
        with Client(address) as client:
            eventually(lambda: client.stats()["requests"] > 3000)
            assert client.stats()["requests_waiting"] <= 64
            assert client.stats()["bytes_out"] < 3000 * flat.heights.nbytes / 4


def test_a_slow_reader_loses_no_reply(address):
    with dealer(address, rcvhwm=1, rcvbuf=4096) as slow:
        for number in range(60):
            slow.send(msgpack.packb({"op": "mesh", "id": number}))
        time.sleep(0.5)
        assert [msgpack.unpackb(slow.recv())["id"] for _ in range(60)] == list(range(60))


def test_a_heavy_request_and_an_edit_behind_it_do_not_hold_up_ticks(field):
    heavy = messages.RoutesRequest(starts=bytes(24), goals=np.tile((990.0, 700, 0), 4000).tobytes())
    heavy.planner, heavy.threads = "astar", 1
    edit = messages.BlockRequest(shape=pack_shape(Circle((500, 100), 9)))
    with (
        serving(field) as address,
        Client(address, share="default") as client,
        dealer(address) as hog,
    ):
        world = client.world()
        world.set_goals(world.spawn((5, 5)), (50, 50))
        (
            world.step(0.1),
            client.route((0, 0), (9, 9), planner="astar"),
            client.unblock(Circle((5, 5), 1)),
        )
        with dealer(address) as editor:
            hog.send(msgspec.msgpack.encode(heavy))
            time.sleep(0.1)
            editor.send(msgspec.msgpack.encode(edit))
            for _ in range(20):
                world.step(0.1)
            assert not hog.poll(0)
            assert [msgpack.unpackb(one.recv())["status"] for one in (hog, editor)] == ["ok"] * 2


def test_a_world_lasts_as_long_as_its_lease_is_renewed(flat, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_WORLDS", "2")
    with serving(flat) as address, Client(address) as client:
        kept, left = client.world(lease=3), client.world(lease=0.3)
        with pytest.raises(LimitError, match="WORLDS"):
            client.world()
        eventually(lambda: kept.step(0) and client.stats()["worlds"] == 1)
        with pytest.raises(BridgeError, match="lease"):
            left.step(0)
        kept.step(0)


def test_one_client_more_than_the_limit_is_refused(flat, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_CLIENTS", "1")
    with serving(flat) as address, Client(address) as second:
        with Client(address) as first:
            first.world()
            with pytest.raises(LimitError, match="CLIENTS"):
                second.world()
        second.world()


def test_the_client_resends_what_lost_its_reply(flat):
    def relay():
        for swallows in True, False:
            with listener.accept()[0] as near, socket.create_connection(("127.0.0.1", port)) as far:
                while data := (source := select.select([near, far], [], [], 30)[0][0]).recv(65536):
                    if swallows and source is far and b"results" in data:
                        break
                    (far if source is near else near).sendall(data)

    with serving(flat) as address, socket.create_server(("127.0.0.1", 0)) as listener:
        port = int(address.rpartition(":")[2])
        threading.Thread(target=relay, daemon=True).start()
        with Client(f"tcp://127.0.0.1:{listener.getsockname()[1]}") as client:
            world = client.world()
            assert world.spawn((5, 5)) == 0
            assert (len(world.step(0).ids), client.stats()["replies_repeated"]) == (1, 1)


def test_memory_stays_flat_while_clients_are_killed_mid_request(address, client):
    """A short soak. tests/benchmarks/bridge.py has a long one."""
    clients, sizes = client.stats()["clients"], soak(address, client, rounds=8)
    assert sizes[-1] - sizes[2] < 40e6  # The worlds of those rounds would take over 100 MB.
    eventually(lambda: client.stats()["clients"] <= clients)


def test_bytes_with_no_handshake_are_not_obeyed(field):
    request = msgpack.packb(
        {"op": "block", "shape": {"kind": "circle", "points": bytes(24), "radius": 9}}
    )
    with serving(field) as address, Client(address, share="default") as client:
        with socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2])), 30) as tcp:
            tcp.sendall(bytes([1, 0, len(request) + 1, 0]) + request)
            time.sleep(0.5)
        assert client.revision == 0


def test_a_reply_is_kept_while_its_world_lasts(flat):
    def ask(**request):
        return msgpack.unpackb(service.answer(msgpack.packb(request)))

    service = Service({"valley": flat})
    tick = {"op": "tick", "world": ask(op="open_world", lease=0.1)["world"]}
    spawn = tick | {"client": "a", "id": 1, "commands": [{"op": "spawn", "positions": bytes(24)}]}
    ask(**spawn), time.sleep(0.15), ask(**tick), service.expire()
    assert ask(**spawn)["next_agent"] == 1


def test_a_reply_that_cannot_be_encoded_is_a_server_error(flat):
    reply = Service({"caf\udce9": flat}).answer(msgpack.packb({"op": "hello", "version": 1}))
    assert msgpack.unpackb(reply)["status"] == "server_error"
