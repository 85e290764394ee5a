"""The server as docs/protocol.md describes it, spoken to with plain pyzmq and msgpack."""

import signal
import struct
import subprocess
import typing

import msgpack
import msgspec
import numpy as np
import pytest
import zmq
from hypothesis import given, settings
from hypothesis import strategies as st

import navcore
from navcore_bridge import Client, protocol, service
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
    world = ask({"op": "open_world"})["world"]
    ids = ask({"op": "spawn", "world": world, "positions": point(10, 10) + point(20, 10)})["ids"]
    reply = ask({"op": "step", "world": world, "dt": 1, "ids": ids[:8], "goals": point(10, 50)})
    assert (reply["status"], reply["ids"], reply["states"]) == ("ok", ids, b"\x02\x00")
    walker, idler = np.frombuffer(reply["positions"], "<f8").reshape(2, 3)
    assert walker[1] > 10.1
    assert idler[:2].tolist() == [20, 10]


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
        ({"id": 1, "op": "hello", "version": 9}, "bad_message", "speaks protocol 1"),
        ({"id": 1, "op": "routes", "starts": point(0, 0)}, "bad_message", "`goals`"),
        ({"id": 1, "op": "cost_field", "points": b"short"}, "bad_message", "no multiple of 24"),
        ({"id": 1, "op": "cost_field", "points": point(np.nan, 0)}, "bad_input", "NaN"),
        ({"id": 1, "op": "step", "world": "none", "dt": 0.1}, "bad_input", "no such world"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_message_is_answered_and_the_server_goes_on(ask, message, status, text):
    reply = ask(message)
    assert (reply["id"], reply["status"]) == (1 if isinstance(message, dict) else None, status)
    assert text in reply["message"]
    assert ask({"op": "hello", "version": 1})["status"] == "ok"


def test_rude_clients_do_not_stop_the_server(address, client):
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger, socket.rcvhwm, socket.sndtimeo = 0, 1, 30_000
        socket.connect(address)
        socket.send_multipart([b"too", b"many", b"parts"])
        for _ in range(300):  # It never reads the replies.
            socket.send(msgpack.packb({"op": "heights"}))
        assert client.route((0, 0), (90, 90)).status == "found"
    assert client.route((0, 0), (90, 90)).status == "found"


numbers = st.floats() | st.floats(0, 800) | st.integers(-3, 3)
values = {
    bytes: st.lists(st.builds(point, numbers, numbers), max_size=4).map(b"".join)
    | st.integers(-1, 5).map(lambda agent: struct.pack("<q", agent))
    | st.binary(max_size=24),
    float: st.floats(0, 5) | st.sampled_from([-1, 1e300, np.nan, np.inf]),
    int: st.integers(-1, 3) | st.integers(-(2**63), 2**64 - 1),
    str: st.sampled_from(["adult", "learned", "to", "q", "box", "circle", "polygon", "\x00", ""]),
}


@st.composite
def requests(draw):
    """Requests of the right form and any content, so that most get past the decoder."""
    kind = draw(st.sampled_from(typing.get_args(protocol.AnyRequest)))
    request = {"op": kind.__struct_config__.tag}
    for field in msgspec.structs.fields(kind):
        plain = next(
            (each for each in (bytes, float, str, int) if each.__name__ in str(field.type)), str
        )
        if field.required or draw(st.integers(0, 3)) == 0:
            request[field.name] = draw(values[plain])
    return request


@settings(max_examples=250)
@given(st.lists(requests(), min_size=1, max_size=12))
def test_no_request_makes_the_service_fail(hilly_path, sequence):
    served = service.Service(navcore.load(hilly_path))  # its own, since requests may edit it

    def answer(request):
        return msgpack.unpackb(served.answer(msgpack.packb(request)))

    world = {"world": answer({"op": "open_world"})["world"]}
    ids = answer({"op": "spawn", "positions": point(5, 5) * 3} | world)["ids"]
    answer({"op": "set_goals", "ids": ids, "goals": point(50, 50)} | world)
    for request in [*sequence, {"op": "step", "dt": 1.0}]:
        reply = answer(request | world)
        assert reply["status"] != "server_error"
        assert np.isfinite(np.frombuffer(reply.get("positions", b""))).all()


def test_a_full_server_drops_only_abandoned_worlds(hilly, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_WORLDS", "1")
    served, request = service.Service(hilly), msgpack.packb({"op": "open_world"})
    assert [msgpack.unpackb(served.answer(request))["status"] for _ in "12"] == ["ok", "over_limit"]
    monkeypatch.setattr(service, "ABANDONED_SECONDS", 0)
    assert msgpack.unpackb(served.answer(request))["status"] == "ok"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, None])
def test_the_server_stops_cleanly(hilly_path, stop):
    command = [NAVCORE, "serve", hilly_path, "--bind", "tcp://127.0.0.1:*", "--attached"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        Client(process.stdout.readline().split()[-1]).close()
        process.send_signal(stop) if stop else process.stdin.close()
        assert (process.wait(30), process.stderr.read()) == (0, "")


def test_an_address_that_cannot_be_used_is_explained(hilly_path, address):
    for bind, expected in [
        (address, "already in use"),
        ("5555", "expected tcp://"),
        ("tcp://not-loopback.invalid:5555", "no authentication"),
    ]:
        assert_fails_plainly(navcore_command("serve", hilly_path, "--bind", bind), expected)
