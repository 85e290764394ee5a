"""Whose edits are whose: each client's copy of a map, and how long it lasts."""

import contextlib
import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import msgpack
import numpy as np
import pytest

from navcore import AgentState, Box, InputError, LimitError, Map
from navcore_bridge import BridgeError, Client
from navcore_bridge.links import Caller
from navcore_bridge.messages import BlockRequest, CloseCopyRequest
from navcore_bridge.protocol import PackedShape
from navcore_bridge.service import Service
from tests.bridge.servers import serving
from tests.bridge.test_sockets import eventually

RIVER, BANKS = Box((500, 500), (20, 2000)), ((400, 500), (600, 500))
RAW_RIVER = {"kind": "box", "points": np.array([500, 500, np.nan, 20, 2000, np.nan]).tobytes()}


@pytest.fixture
def connect(flat):
    with serving(flat) as address, contextlib.ExitStack() as clients:
        yield lambda **options: clients.enter_context(Client(address, **options))


def crosses(*clients):
    return [bool(client.reachable(*BANKS)) for client in clients]


class Raw:
    """One connection's requests to a service, with no socket."""

    def __init__(self, service):
        self.service, self.caller = service, Caller()

    def __call__(self, op, **fields):
        request = msgpack.packb({"op": op, **fields})
        return msgpack.unpackb(self.service.answer(request, self.caller))

    def leave(self):
        self.caller.is_gone = True


def test_an_edit_reaches_only_its_own_client_and_that_ones_worlds(connect, flat):
    editor, other = connect(), connect()
    worlds = editor.world(), other.world()
    for world in worlds:
        world.set_goals(world.spawn(BANKS[0]), BANKS[1])
    editor.block(RIVER)
    assert crosses(editor, other, connect(), flat) == [False, True, True, True]
    states = [world.step(0.1).states[0] for world in worlds]
    assert states == [AgentState.BLOCKED, AgentState.MOVING]


def test_a_named_copy_is_shared_and_outlasts_its_clients(connect):
    host, guest = connect(share="match"), connect(share="match")
    host.block(RIVER)
    assert crosses(guest, connect(share="other"), connect()) == [False, True, True]
    host.close(), guest.close()
    assert crosses(connect(share="match")) == [False]
    for name in "", "é" * 33, 7:
        with pytest.raises(InputError, match="share must be"):
            connect(share=name)


def test_requests_that_name_no_copy_share_the_default_one(connect):
    connect()._connection.call(BlockRequest(shape=PackedShape(**RAW_RIVER)))
    assert crosses(connect(share="default"), connect()) == [False, True]


def test_a_save_is_loaded_into_the_loaders_copy_alone(connect):
    player, other = connect(), connect()
    player.world().save(before := io.BytesIO())
    player.block(RIVER), player.set_heights([[120]], 3, 4)
    player.world().save(after := io.BytesIO())
    assert (player.heights[3, 4], other.heights[3, 4]) == (120, 100)
    player.load_world(io.BytesIO(before.getvalue()))
    other.load_world(io.BytesIO(after.getvalue()))
    assert crosses(player, other, connect()) == [True, False, True]
    assert (player.heights[3, 4], other.heights[3, 4]) == (100, 120)


def test_whoever_takes_a_world_over_has_its_copy_and_keeps_it(connect):
    owner, heir = connect(), connect()
    world = owner.world()
    owner.block(RIVER)
    heir.attach(world.token)
    assert crosses(heir) == [False]
    heir.unblock(RIVER)
    assert crosses(owner) == [True]
    owner.block(RIVER), owner.close()
    assert crosses(heir) == [False]


def test_a_watcher_sees_a_worlds_copy_and_cannot_edit_it(connect):
    owner, watcher, player = connect(), connect(), connect()
    world = owner.world()
    player.world()
    watcher.watch(world.watch_token), player.watch(world.watch_token)
    owner.watch(world.watch_token)
    owner.block(RIVER)
    assert crosses(watcher, player) == [False, True]
    watcher.reset()
    assert crosses(owner, watcher) == [False, True]


def test_a_watchers_token_gives_no_way_to_change_the_copy(flat):
    ask = Raw(Service({"valley": flat}))
    ask("open_copy", copy="secret")
    opened = ask("open_world", copy="secret")
    assert ask("find_copy", world=opened["world"])["copy"] == "secret"
    seen = ask("find_copy", world=opened["watch"])["copy"]
    assert ask("open_copy", copy=seen)["watch"] == seen != "secret"
    for op in "reset", "open_world", "close_copy":
        assert ask(op, copy=seen)["status"] == "read_only"
    assert ask("revision", copy=seen)["status"] == "ok"


def test_a_clients_copy_starts_with_its_edits_and_closes_alone(connect):
    client = connect()
    client.block(RIVER), client.set_heights([[120]], 3, 4)
    with client.copy() as trial:
        assert (crosses(trial), trial.heights[3, 4]) == ([False], 120)
        trial.reset()
        assert (crosses(client, trial), trial.heights[3, 4]) == ([False, True], 100)
        assert client.stats()["copies"] == 2
    assert (crosses(client), client.heights[3, 4], client.stats()["copies"]) == ([False], 120, 1)


def test_a_copy_holds_a_clients_edits_to_each_map_apart(flat):
    ask = Raw(Service({"one": flat, "two": flat}))
    ask("open_copy", copy="mine")
    ask("block", copy="mine", map="two", shape=RAW_RIVER)
    assert [ask("revision", copy="mine", map=name)["revision"] for name in ("one", "two")] == [0, 1]


def test_no_map_is_copied_for_a_client_that_only_asks(connect, monkeypatch):
    made, copy = [], Map.copy
    monkeypatch.setattr(Map, "copy", lambda map: made.append(map) or copy(map))
    client = connect()
    client.route(*BANKS), client.heights, client.copy().close()
    assert made == []
    client.block(RIVER), client.world()
    assert len(made) == 1


def test_a_lease_runs_only_while_no_connection_or_world_uses_the_copy(flat):
    def outlives_its_lease(token):
        service.expire(), time.sleep(0.15), service.expire()
        status = (probe := Raw(service))("revision", copy=token)["status"]
        probe.leave()
        return status != "no_copy"

    service = Service({"valley": flat})
    ask = Raw(service)
    ask("open_copy", copy="brief", lease=0.1), ask("open_copy", copy="long", lease=60)
    assert outlives_its_lease("brief")
    world = ask("open_world", copy="brief")["world"]
    ask.leave()
    assert outlives_its_lease("brief")
    Raw(service)("close_world", world=world)
    assert [outlives_its_lease(token) for token in ("brief", "long", None)] == [False, True, True]


def test_a_client_keeps_its_copy_over_a_reconnect_and_hears_once_if_it_is_lost(connect):
    def reconnect(client):
        client._connection.close()
        client._copy.connection = client._connect()

    editor, reader, janitor = connect(), connect(), connect()
    editor.block(RIVER)
    reconnect(editor)
    assert crosses(editor) == [False]
    for client in editor, reader:
        reconnect(client)
        janitor._connection.call(CloseCopyRequest(copy=client._copy.token))
    eventually(lambda: janitor.stats()["copies"] == 1)
    with pytest.raises(BridgeError, match="edits are lost") as caught:
        crosses(editor)
    assert (caught.value.status, crosses(editor, reader)) == ("no_copy", [True, True])


def test_a_retry_is_repeated_for_its_copy_and_made_afresh_on_a_new_one(flat):
    ask = Raw(Service({"valley": flat}))
    ends = {"start": np.zeros(3).tobytes(), "end": np.full(3, 90.0).tobytes(), "cost": 1}
    for _ in range(2):
        ask("open_copy", copy="mine")
        for _ in range(2):
            assert ask("add_link", copy="mine", client="game", id=1, **ends)["link"] == 0
        assert ask("revision", copy="mine")["revision"] == 1
        ask("close_copy", copy="mine")


def test_copies_whose_clients_have_gone_make_room(flat, monkeypatch):
    def kept():
        return [name for name in askers if service._copies.get(name)]

    monkeypatch.setenv("NAVCORE_MAX_COPIES", "4")
    service = Service({"valley": flat})
    askers = {name: Raw(service) for name in ("playing", "crashed", "older", "newer")}
    for name, ask in askers.items():
        ask("open_copy", copy=name)
        if name == "crashed":
            world = ask("open_world", copy=name)["world"]
    late = Raw(service)
    assert late("open_copy", copy="late")["status"] == "over_limit"
    for name in "crashed", "older", "newer":
        askers[name].leave()
    for number, left in enumerate([["crashed", "newer"], ["crashed"], []]):
        assert late("open_copy", copy=f"late {number}")["status"] == "ok"
        assert kept() == ["playing", *left]
    assert late("tick", world=world)["status"] == "no_world"
    assert "NAVCORE_MAX_COPIES" in late("open_copy", copy="last")["message"]


def test_a_client_past_the_limit_is_told_so(connect, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_COPIES", "1")
    first = connect()
    with pytest.raises(LimitError, match="NAVCORE_MAX_COPIES"):
        connect()
    first.close(), connect()


def test_an_edit_waits_for_sight_on_its_own_copy_and_on_no_other(connect, monkeypatch):
    began, may_end, viewshed = threading.Event(), threading.Event(), Map.viewshed

    def held(*arguments, **options):
        began.set()
        assert may_end.wait(60)
        return viewshed(*arguments, **options)

    monkeypatch.setattr(Map, "viewshed", held)
    looker, sharer, other = connect(share="match"), connect(share="match"), connect()
    ridge, world = np.full((101, 1), 200.0), connect(share="match").world()
    with ThreadPoolExecutor() as pool:
        looking = pool.submit(looker.viewshed, BANKS[0])
        assert began.wait(60)
        raising = pool.submit(sharer.set_heights, ridge, 0, 50)
        other.set_heights(ridge, 0, 50), world.step(0.1)
        assert not other.line_of_sight(*BANKS)
        assert not raising.done()
        may_end.set()
        assert looking.result()[50, 60] == 1
        raising.result()
    assert not looker.line_of_sight(*BANKS)
