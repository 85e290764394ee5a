"""No bytes, and no request of the right form, make the service fail."""

import json
import struct
import typing
from pathlib import Path

import msgpack
import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import navcore
from navcore_bridge import protocol
from navcore_bridge.messages import AnyCommand, AnyRequest, LineOfSightRequest, ViewshedRequest
from navcore_bridge.service import Service

GOLDEN = json.loads(Path(__file__).with_name("golden.json").read_text(encoding="utf-8"))


def point(x, y):
    return struct.pack("<3d", x, y, 0)


numbers = st.floats() | st.floats(0, 800) | st.integers(-3, 3)
points = st.lists(st.builds(point, numbers, numbers), max_size=4).map(b"".join)
ids = st.lists(st.integers(-1, 4), max_size=2).map(lambda ids: np.array(ids, "<i8").tobytes())
names = ["adult", "learned", "to", "q", "box", "circle", "polygon", "mesh", "\x00", ""]
values = {
    "bytes": points | ids | numbers.map(lambda x: struct.pack("<d", x)) | st.binary(max_size=24),
    "float": st.floats(0, 5) | st.sampled_from([-1, 1e300, np.nan, np.inf]),
    "bool": st.booleans(),
    "int": st.integers(-1, 3) | st.integers(-(2**63), 2**64 - 1),
    "": st.sampled_from(names),
}


@st.composite
def messages(draw, kinds):
    """Of the right form and any content, so that most get past the decoder."""
    kind = draw(st.sampled_from(typing.get_args(kinds) or [kinds]))
    message = {"op": kind.__struct_config__.tag}
    for field in msgspec.structs.fields(kind):
        plain = next(name for name in values if name in str(field.type).replace("Constraint", ""))
        if field.name == "shape":
            message["shape"] = draw(messages(protocol.PackedShape))
        elif field.required or (field.name not in ("map", "copy") and draw(st.integers(0, 4)) == 0):
            message[field.name] = draw(ids if field.name in ("ids", "others") else values[plain])
    return message


ticks = st.lists(messages(AnyCommand), max_size=3).map(
    lambda commands: {"op": "tick", "commands": commands, "dt": 0.2, "remaining": True}
)


@settings(max_examples=200)
@given(st.lists(messages(AnyRequest) | ticks, max_size=12))
def test_no_request_makes_the_service_fail(flat_path, gatehouse_path, sequence):
    path = gatehouse_path if len(sequence) % 2 else flat_path
    served = Service({"map": navcore.load(path)})  # its own, since requests may edit it

    def answer(request):
        return msgpack.unpackb(served.answer(msgpack.packb(request)))

    world = {"world": answer({"op": "open_world"})["world"]}
    spawn = {"op": "spawn", "positions": point(2, 2) * 4}
    goals = {"op": "set_goals", "ids": struct.pack("<2q", 0, 1), "goals": point(5, 2)}
    for request in [{"op": "tick", "commands": [spawn, goals]}, *sequence, {"op": "tick", "dt": 1}]:
        reply = answer(request | world)
        assert reply["status"] != "server_error"
        assert (
            request.get("single") or np.isfinite(np.frombuffer(reply.get("positions", b""))).all()
        )


@given(messages(LineOfSightRequest | ViewshedRequest), st.binary(min_size=1, max_size=9))
def test_no_sight_query_or_mask_makes_the_service_fail(flat_path, looking, pattern):
    """Random points are seldom on the map, and random masks never of its size."""
    served = Service({"map": navcore.load(flat_path)})
    looking |= {"observers": point(2, 1003), "targets": point(-4, 90)}
    assert msgpack.unpackb(served.answer(msgpack.packb(looking)))["status"] != "server_error"
    block = {"op": "block", "mask": (pattern * 101**2)[: 101**2]}
    assert msgpack.unpackb(served.answer(msgpack.packb(block)))["revision"] == any(pattern)


@pytest.fixture(scope="module")
def service(flat_path):
    return Service({"valley": navcore.load(flat_path)})


def test_damaged_bytes_always_get_a_status(service):
    random = np.random.default_rng(0)
    token = msgpack.unpackb(service.answer(msgpack.packb({"op": "open_world"})))["world"]
    originals = [bytes.fromhex(one["msgpack"]) for one in GOLDEN["requests"].values()]
    statuses = set()
    for original in originals * 500:
        message = bytearray(original.replace(b"0123456789abcdef" * 2, token.encode()))
        for place in random.integers(len(message), size=random.integers(1, 4)):
            message[place] = random.integers(256)
        cut = bytes(message[: random.integers(4 * len(message))]).replace(b"client", b"nobody")
        statuses.add(msgpack.unpackb(service.answer(cut))["status"])
    assert {"ok", "bad_message", "bad_input"} <= statuses
    assert "server_error" not in statuses
