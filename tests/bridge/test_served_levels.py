"""Levels through the socket."""

import io
import json
import subprocess
import sys

import numpy as np
import pytest
import trimesh

import navcore
from navcore import Box, Circle, InputError, MapError, Polygon
from navcore_bridge import Client, messages, protocol
from tests.bridge.servers import serving
from tests.bridge.test_client import assert_same
from tests.commands import run_here
from tests.gatehouse import BEHIND, OVER, UNDER


@pytest.fixture
def both(gatehouse_path):
    """The served level and one in process, each for one test to edit."""
    with serving(navcore.load(gatehouse_path)) as address, Client(address) as client:
        yield client, navcore.load(gatehouse_path)


def test_queries_give_what_they_give_in_process(both):
    client, level = both
    assert (client.is_level, client.links, client.doors) == (True, level.links, level.doors)
    assert client.marks == level.marks != []
    for call in (
        lambda m: m.nodes,
        lambda m: m.node_costs([OVER], "adult", "to"),
        lambda m: m.height_at([UNDER, OVER]),
        lambda m: m.height_at((-6, 0)),
        lambda m: m.nearest_walkable((9, 0, 3), 3, profile="adult"),
        lambda m: m.raycast([UNDER, OVER], (7, 0))[1],
        lambda m: m.random_points(OVER, 5, within=2),
        lambda m: m.to_local((64, 32)),
        lambda m: m.to_source([OVER]),
    ):
        np.testing.assert_array_equal(call(client), call(level), strict=True)
    for ends in (UNDER, OVER), ((7, 2, 3), (-7, 2)):
        assert_same(client.route(*ends), level.route(*ends))
    assert client.links[client.route(*ends).links[0][0]][0] == "teleporter"
    glb = io.BytesIO(client._send(messages.MeshRequest())["glb"])
    assert trimesh.load_mesh(glb, "glb").bounds[1, 1] >= 6


def test_refusals_are_those_in_process(both):
    for level in both:
        for ask in lambda m: m.shape, lambda m: m.heights, lambda m: m.cost_field(OVER):
            with pytest.raises(MapError, match="is a level"):
                ask(level)
        with pytest.raises(InputError, match="give the point a z"):
            level.route(OVER[:2], UNDER)
        with pytest.raises(InputError, match="unknown door 'hatch'; choose from gate"):
            level.shut_door("hatch")
        with pytest.raises(InputError, match="unknown profile"):
            level.nearest_walkable(OVER, 1, profile="yak")


def test_a_door_shuts_and_opens(both):
    client, _ = both
    client.shut_door("gate")
    assert client.reachable(UNDER, [BEHIND, OVER]).tolist() == [False, True]
    client.open_door("gate")
    assert (client.reachable(UNDER, BEHIND), client.revision) == (True, 2)


@pytest.mark.parametrize("z", [(), (0,), (3,)])
def test_a_shape_concerns_its_own_storey_or_without_a_z_all(both, z):
    corners = [(x, y, *z) for x, y in ((3, -1), (4, -1), (3.5, 1))]
    for shape in Circle((3.5, 0, *z), 1), Box((3.5, 0, *z), (1, 1)), Polygon(corners):
        both[0].block(shape)
        is_open = both[0].reachable((-6, 0), [UNDER, OVER], snap=0.1)
        assert is_open.tolist() == [z == (3,), z == (0,)]
        both[0].unblock(shape)


@pytest.mark.parametrize(("low", "high"), [(-1, 2.7), (3, 3.2), (0, 5)])
def test_an_engines_mesh_concerns_the_storeys_that_it_spans(both, low, high):
    box = trimesh.creation.box(bounds=[(3, -1, low), (4, 1, high)])
    points, faces = box.vertices.tobytes(), box.faces.astype("<i8").tobytes()
    both[0]._send(
        messages.BlockRequest(shape=protocol.PackedShape("mesh", points, triangles=faces))
    )
    assert both[0].reachable((-6, 0), [UNDER, OVER], snap=0.1).tolist() == [low > 2, high < 3]


def test_a_crowd_changes_storeys_with_the_same_bits(both):
    def play(world):
        starts = np.array([(3.5, y, z) for z in (0, 3) for y in (-1, 0.5, 2)])
        ids = world.spawn(starts, "adult", speed=3)
        world.set_goals(ids, starts[::-1])
        world.add_obstacle(Circle((2.8, -1.5, 0), 0.2))
        world.place(world.spawn((-6, 0)), (7, -3, 3))
        return [world.step(0.5) for _ in range(50)]

    remote, local = play(both[0].world()), play(navcore.World(both[1]))
    for pair in zip(remote, local, strict=True):
        assert_same(*pair)
    assert remote[-1].positions[:, 2].tolist() == [3, 3, 3, 0, 0, 0, 3]


def test_the_load_test_runs_on_a_level(gatehouse_address):
    load = "--agents=12", "--ticks=300", "--churn=0.05", "--obstacles=2", "--json"
    figures = json.loads(run_here("loadtest", "--connect", gatehouse_address, *load))
    assert figures["arrivals"] >= 6
    assert figures["metres_walked"] > 100


def test_the_warm_up_loads_a_levels_kernels_and_none_of_terrain(gatehouse_path):
    script = f"""
import gc, navcore
from navcore_bridge.warming import warm_up

def loaded():
    kernels = [one for one in gc.get_objects() if type(one) is navcore.jit.kernels.Kernel]
    return {{
        (one.__module__, one.__name__, signature.symbol)
        for one in kernels for signature in one.loaded
    }}

warm_up(level := navcore.load({str(gatehouse_path)!r}))
before, world = loaded(), navcore.World(level)
ids = world.spawn(level.random_points({OVER}, 20), "adult")
world.set_goals(ids[:9], {BEHIND}, together=True), world.set_goals(ids[9:16], (-7, 2))
world.follow(16, 0), world.flee(17, 0), world.drive(18, velocity=(1, 0)), world.place(19, {OVER})
world.step(3), level.shut_door("gate"), world.step(9), world.stop(18), world.remaining(ids)
for planner in "astar", "bidirectional", "exact", "fast":
    level.routes((-6, 0), [{OVER}, {BEHIND}], planner=planner, radius=0.8, partial=True)
level.node_costs({OVER}, "adult", "to")
print(sorted(one[:2] for one in loaded() - before))
print(sorted({{one[1] for one in before if one[0].startswith("navcore.terrain")}}))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n[]\n"
