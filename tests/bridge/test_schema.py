"""The declarations in `navcore.schema` agree with the facades, and with all that is derived."""

import inspect
import os
import shutil
import subprocess
import sys
from pathlib import Path

import msgpack
import pytest

import navcore
from navcore import Circle, InputError, Map, World
from navcore.schema import maps, server, worlds
from navcore.schema.operations import Operation, WorldOperation
from navcore_bridge import Client, RemoteWorld, messages, protocol
from navcore_bridge.generate.__main__ import derived_files
from navcore_bridge.generate.declarations import OPERATIONS, is_command
from navcore_bridge.links import Caller
from navcore_bridge.service import Service

ROOT = Path(__file__).parents[2]
MAKERS = "load", "from_heights", "copy"  # Each returns its own class, and not the remote one.


def public_members(facade):
    return [name for name in vars(facade) if not (name.startswith("_") or name in MAKERS)]


def parameters(function):
    return dict(inspect.signature(function).parameters)


def ask(service, **request):
    return msgpack.unpackb(service.answer(msgpack.packb(request)))


def test_no_generated_file_is_stale():
    stale = [path for path, text in derived_files(ROOT).items() if path.read_text("utf-8") != text]
    assert stale == [], "run `python -m navcore_bridge.generate`"


@pytest.mark.parametrize("name", public_members(Map))
def test_the_client_has_the_signatures_of_the_map(client, name):
    ours = getattr(Map, name)
    if isinstance(ours, property):
        assert name in dir(client)
        assert not callable(getattr(Client, name, None))
    else:
        assert inspect.signature(getattr(Client, name)) == inspect.signature(ours)


@pytest.mark.parametrize("name", sorted(set(public_members(World)) - {"searches"}))
def test_a_remote_world_has_the_signatures_of_the_world(name):
    ours, theirs = (inspect.signature(getattr(kind, name)) for kind in (World, RemoteWorld))
    named = [one for one in ours.parameters.values() if one.kind != one.VAR_KEYWORD]
    mirrored = list(theirs.parameters.values())
    if len(named) < len(ours.parameters):  # `World` takes agent parameters as `**parameters`.
        implied = {field.name for field in worlds.AGENT_FIELDS} - set(ours.parameters)
        assert implied <= set(theirs.parameters)
        mirrored = [one for one in mirrored if one.name not in implied]
    assert theirs.replace(parameters=mirrored) == ours.replace(parameters=named)


def test_a_client_opens_a_world_with_the_settings_of_the_world():
    ours, theirs = parameters(World), parameters(Client.world)
    declared = {field.name: field.default for field in worlds.OpenWorld.parameters}
    del ours["map"], theirs["self"]
    assert declared == {name: parameter.default for name, parameter in theirs.items()}
    assert [*ours.values(), theirs["lease"]] == list(theirs.values())


BOUNDED = [
    pytest.param(operation, field, id=f"{operation.name}-{field.name}")
    for operation in OPERATIONS
    if operation.facade or operation is worlds.OpenWorld
    for field in operation.parameters
    if field.least is not None and field.name != "lease"
]


@pytest.mark.parametrize(("operation", "bounded"), BOUNDED)
def test_a_declared_range_is_the_one_that_the_facade_enforces(operation, bounded, flat_path):
    terrain = navcore.load(flat_path)
    if is_command(operation):
        (world := World(terrain)).spawn([(50, 50), (60, 50)])
        call = getattr(world, operation.name)
    else:
        call = getattr(terrain, operation.name, lambda **settings: World(terrain, **settings))
    samples = {"area": Circle((50, 50), 9), "end": (90, 90), "ids": 0, "patch": [[1]]}
    arguments = {
        one.name: samples.get(one.name, (50, 50) if one.type.encoding == "xyz" else 1)
        for one in operation.parameters
        if one.is_required
    }
    least, most = bounded.least, bounded.most
    with pytest.raises(InputError, match=f"{bounded.name} must be") as refusal:
        call(**arguments | {bounded.name: least - 1})
    rule = f"at least {least:g}" if most is None else f"from {least:g} to {most:g}"
    assert rule in str(refusal.value)


def test_the_hand_built_replies_have_the_declared_fields(flat):
    def check(operation, **request):
        reply = ask(service, op=operation.op, **request)
        declared = {field.key for field in operation.reply_fields} - {"routes_cut"}
        assert set(reply) - {"id", "status"} == declared
        return reply

    service = Service({"valley": flat})
    check(server.Hello, version=server.VERSION)
    check(server.GetStats)
    check(server.OpenCopy, copy="mine")
    check(maps.GetHeights)
    token = check(worlds.OpenWorld)["world"]
    check(worlds.FindCopy, world=token)
    check(worlds.Tick, world=token, dt=0.1, routes=b"", remaining=True, reasons=True)
    for operation in worlds.Watch, worlds.Observe, worlds.SaveWorld, worlds.SaveQTable:
        check(operation, world=token)


def test_a_query_or_a_command_with_no_handler_is_an_error(flat, monkeypatch):
    service = Service({"valley": flat})
    token = ask(service, op="open_world")["world"]
    monkeypatch.delattr(Map, "height_at"), monkeypatch.delattr(World, "stop")
    query = ask(service, op="height_at", points=bytes(24))
    tick = ask(service, op="tick", world=token, commands=[{"op": "stop", "ids": b""}])
    for reply, op in (query, "height_at"), (tick, "stop"):
        assert reply["status"] == "bad_message"
        assert reply["message"] == f"this server has no handler for `{op}`"


@pytest.mark.parametrize(
    ("kind", "base"), [(Operation, protocol.Request), (WorldOperation, protocol.WorldRequest)]
)
def test_a_request_with_no_handler_does_not_fall_through_to_another(flat, kind, base):
    class Dance(kind):
        """Nothing answers it."""

    class DanceRequest(base, tag="dance"):
        operation = Dance

    service = Service({"valley": flat})
    token = service._serve(messages.OpenWorldRequest(), Caller())["world"]
    request = DanceRequest(world=token) if kind is WorldOperation else DanceRequest()
    reply = msgpack.unpackb(service._answer(request, Caller()))
    assert reply == {
        "id": None,
        "status": "bad_message",
        "message": "this server has no handler for `dance`",
    }


NEW_MAP_OPERATIONS = '''

class Depths(MapQuery):
    """How far the ground at each point lies below a water level."""

    arguments = POINTS("points"), NUMBER("level", 0.0, "m")
    results = (FLOATS("depths", unit="m"),)
    per_point = True


class CostLayers(MapQuery):
    """A cost field for each point."""

    arguments = POINTS("points"), PROFILE
    results = (FLOATS32("costs"),)
    axes = "points", CELLS


class Stamp(MapEdit):
    """Marks an area with some numbers."""

    arguments = FLOATS("patch"), wire.AREA("at")
    results = (wire.ID("stamp"),)
'''
NEW_COMMAND = '''

class Echo(TickCommand):
    """The ids again."""

    arguments = (_IDS,)
    results = (_IDS,)
'''
# The facades' new methods, and a caller. The scripts find the schema in the copy.
USE_THE_COPY = "import navcore.schema; navcore.schema.__path__[:] = ['schema']\n"
CALLER = """
import sys
from navcore import Circle, InputError, Map, World
from navcore_bridge import Client
from tests.bridge.servers import serving

stamps = []
Map.depths = lambda map, points, level=0.0: level - map.height_at(points)
Map.cost_layers = lambda map, points, profile=None: [map.cost_field(one) for one in points]
Map.stamp = lambda map, patch, at: stamps.append((patch.tolist(), at)) or 7
World.echo = lambda world, ids: ids

with serving(navcore.load(sys.argv[1])) as address, Client(address) as client:
    print(client.depths((5, 5), 103), client.depths([(5, 5)]))
    print(client.cost_layers([(5, 5), (50, 50)]).shape)
    print(client.stamp([1, 2, 3], Circle((1, 2), 3)), *stamps)
    print((world := client.world()).echo([4, 2]))
    try:
        with world.batch():
            world.echo(4)
    except InputError as error:
        print(error)
"""
NEW_PARAMETER = """
AGENT_PARAMETERS += (AgentParameter("patience", "s", 0, 60, 5, "How long it waits."),)
"""
DERIVED = ["messages.py", "calls.py", "protocol.gd", "Protocol.cs", "protocol.md"]


class Copy:
    """A copy of the schema and of all that is derived from it, to add declarations to."""

    def __init__(self, folder):
        self.folder = folder
        shutil.copytree(ROOT / "bridge", folder / "bridge")
        shutil.copytree(ROOT / "navcore/schema", folder / "schema")
        (folder / "docs").mkdir()
        shutil.copy(ROOT / "docs/protocol.md", folder / "docs")

    def declare(self, module, text):
        with (self.folder / f"schema/{module}.py").open("a", encoding="utf-8") as file:
            file.write(text)

    def run(self, script, *arguments):
        paths = os.pathsep.join([str(self.folder / "bridge"), str(ROOT), *sys.path])
        command = [sys.executable, "-c", USE_THE_COPY + script, *arguments]
        environment = os.environ | {"PYTHONPATH": paths}
        return subprocess.check_output(command, cwd=self.folder, env=environment, text=True)

    def regenerate(self, word):
        """The names of the files that are rewritten, and that then have the word."""
        script = "import runpy; runpy.run_module('navcore_bridge.generate', run_name='__main__')"
        paths = [self.folder / line.split()[1] for line in self.run(script).splitlines()]
        return [path.name for path in paths if word in path.read_text("utf-8")]


def test_a_new_agent_parameter_reaches_the_messages_the_clients_and_the_page(tmp_path):
    (copy := Copy(tmp_path)).declare("agents", NEW_PARAMETER)
    assert set(copy.regenerate("patience")) == {*DERIVED, "NavcoreAgent.Parameters.cs"}


def test_a_new_operation_is_served_and_called_with_nothing_but_its_declaration(flat_path, tmp_path):
    copy = Copy(tmp_path)
    copy.declare("maps", NEW_MAP_OPERATIONS)
    copy.declare("worlds", NEW_COMMAND)
    assert copy.regenerate("depths") == DERIVED
    assert copy.run(CALLER, flat_path).splitlines() == [
        "3.0 [-100.]",
        "(2, 101, 101)",
        "7 ([1.0, 2.0, 3.0], Circle(centre=(1.0, 2.0), radius=3.0))",
        "[4 2]",
        "echo cannot be read inside a batch",
    ]
