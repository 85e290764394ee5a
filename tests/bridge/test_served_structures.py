"""Structures over the socket."""

import hashlib
import io

import numpy as np
import pytest

import navcore
from navcore import InputError, LimitError
from navcore_bridge import Client
from navcore_bridge.messages import MeshRequest
from navcore_bridge.scenery import triangles_in
from navcore_bridge.service import Service
from tests import village
from tests.bridge.servers import serving
from tests.bridge.test_client import assert_same
from tests.bridge.test_copies import Raw

HOUSE, PLOT = village.mesh_of(village.house()), ((300, 400, 100), 0.7)
OUTSIDE, UPSTAIRS = village.placed([village.OUTSIDE, village.UPSTAIRS], *PLOT)
DECK = village.box((-4, -4, -0.5), (4, 4, 0)).reshape(-1, 3)


def xyz(*numbers):
    return np.array(numbers, "<f8").tobytes()


@pytest.fixture
def both(flat):
    """A client and a map in process, each for one test to edit."""
    with serving(flat) as address, Client(address) as client:
        yield client, flat.copy()


def test_a_house_gives_what_it_gives_in_process(both):
    def play(map, open_world):
        number = map.add_structure(HOUSE, *PLOT)
        yield (route := map.route(OUTSIDE[:2], UPSTAIRS))
        assert route.points[[0, -1], 2] == pytest.approx([100, UPSTAIRS[2]], abs=0.15)
        assert not map.line_of_sight((290, 400), (310, 400))
        world = open_world()
        world.set_goals(world.spawn([OUTSIDE]), UPSTAIRS)
        yield (frame := world.step(40))
        assert frame.arrived.tolist() == [0]
        map.remove_structure(number)
        assert map.line_of_sight((290, 400), (310, 400))
        yield world.step(1)

    client, local = both
    plays = play(client, client.world), play(local, lambda: navcore.World(local))
    for pair in zip(*plays, strict=True):
        assert_same(*pair)


def test_a_point_with_no_z_is_on_the_terrain_and_not_in_the_cellar_of_zero(bake):
    with serving(navcore.load(bake(np.full((9, 9), -5.0)))) as address, Client(address) as client:
        client.add_structure(village.mesh_of(DECK), (40, 40, 0))
        assert client.height_at((40, 40)) == -5
        assert client.height_at((40, 40, 0)) == pytest.approx(0, abs=0.1)
        world = client.world()
        world.spawn((40, 40)), world.spawn((42, 40, 0))
        assert world.step(0.1).positions[:, 2] == pytest.approx([-5, 0], abs=0.1)


def test_points_of_which_only_some_have_a_z_are_refused(flat):
    reply = Raw(Service({"valley": flat}))("height_at", points=xyz(5, 5, 100, 9, 9, np.nan))
    assert reply["status"] == "bad_input"
    assert "point 1 has no z" in reply["message"]


def test_a_z_picks_the_storey_that_one_sees_from(both):
    for map in both:
        map.add_structure(village.mesh_of(DECK), (300, 400, 105))
        map.add_structure(village.mesh_of(village.wall(30, height=3)), (300, 410, 100))
        seen = [map.line_of_sight(eye, (300, 440)) for eye in [(300, 400), (300, 400, 105)]]
        assert seen == [False, True]


def test_bare_terrain_ignores_a_raw_clients_z(flat):
    def answers(z):
        ask = Raw(Service({"valley": flat}))
        ask("block", shape={"kind": "circle", "points": xyz(300, 300, z), "radius": 25})
        ask("add_link", start=xyz(200, 200, z), end=xyz(900, 900, z), cost=1)
        goals = xyz(400, 400, z, 910, 910, z)
        return ask("routes", starts=xyz(190, 190, z), goals=goals), ask("height_at", points=goals)

    assert answers(0) == answers(np.nan) == answers(9000)
    assert np.frombuffer(answers(0)[0]["lengths"])[0] > 210 * 2**0.5 + 2


@pytest.mark.parametrize(("low", "high"), [(99, 102), (105, 107)])
def test_an_engines_mesh_concerns_the_storeys_that_it_spans(flat, low, high):
    ask = Raw(Service({"valley": flat}))
    ask("add_structure", vertices=DECK.tobytes(), at=xyz(300, 400, 105))
    crate = village.box((299, 398, low), (301, 402, high))
    ask(
        "block",
        shape={"kind": "mesh", "points": crate.tobytes(), "triangles": np.arange(36).tobytes()},
    )
    ends = {"starts": xyz(297, 400, 100, 297, 400, 105), "ends": xyz(303, 400, 100, 303, 400, 105)}
    assert list(ask("raycast", **ends)["clear"]) == [low > 102, high < 105]


def test_a_mesh_is_sent_once_for_all_its_placings_and_clients(both):
    client, size = both[0], HOUSE.vertices.nbytes + 2 * HOUSE.triangles.nbytes
    before = client.stats()["bytes_in"]
    with client.copy() as other:
        for east in range(3):
            for map in client, other:
                map.add_structure(village.mesh_of(village.house()), (100 + 20 * east, 100, 100))
    assert size < client.stats()["bytes_in"] - before < 2 * size
    assert client.stats()["meshes"] == 1


def test_the_least_used_meshes_make_room(flat, monkeypatch):
    def status(number, **fields):
        digest = hashlib.sha256(decks[number]).hexdigest()
        return ask("add_structure", digest=digest, at=xyz(300, 400, 105), **fields)["status"]

    monkeypatch.setenv("NAVCORE_MAX_SENT_MESH_BYTES", "12000")  # room for two
    ask, decks = Raw(Service({"valley": flat})), [(DECK + 20 * n).tobytes() for n in range(3)]
    assert status(0) == "no_mesh"
    assert status(0, vertices=decks[0]) == status(1, vertices=decks[1]) == status(0) == "ok"
    assert status(2, vertices=decks[2]) == "ok"
    assert [status(number) for number in range(3)] == ["ok", "no_mesh", "ok"]
    assert status(1, vertices=decks[0]) == "bad_input"


@pytest.mark.parametrize(
    ("fields", "status", "text"),
    [
        ({}, "bad_message", "needs `vertices`"),
        ({"vertices": bytes(25)}, "bad_message", "no multiple of 24"),
        ({"vertices": bytes(48)}, "bad_input", "in threes"),
        ({"vertices": xyz(*[np.nan] * 9)}, "bad_input", "NaN"),
        ({"vertices": bytes(72), "triangles": np.array([0, 1, 3]).tobytes()}, "bad_input", "3"),
        ({"vertices": bytes(72), "triangles": np.array([0, 1, 2**32]).tobytes()}, "bad_input", ""),
        ({"vertices": DECK.tobytes(), "at": xyz(np.nan, 0, 0)}, "bad_input", "NaN"),
        ({"vertices": DECK.tobytes(), "at": bytes(48)}, "bad_input", "one point"),
        ({"vertices": DECK.tobytes(), "angle": np.inf}, "bad_input", "angle"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_mesh_is_refused_and_changes_nothing(flat, fields, status, text):
    ask = Raw(Service({"valley": flat}))
    reply = ask("add_structure", **fields)
    assert (reply["status"], ask("revision")["revision"]) == (status, 0)
    assert text in reply["message"]


def test_refusals_are_those_in_process(both, monkeypatch):
    for map in both:
        with pytest.raises(InputError, match="Mesh"):
            map.add_structure(DECK)
        with pytest.raises(InputError, match="no structure 4"):
            map.remove_structure(4)
    monkeypatch.setenv("NAVCORE_MAX_LEVEL_TRIANGLES", "12")
    with pytest.raises(LimitError, match="LEVEL_TRIANGLES"):
        both[0].add_structure(HOUSE, *PLOT)


def test_the_mesh_has_a_copys_structures_through_saves_and_resets(both):
    def corners(**fields):
        mesh = triangles_in(client._send(MeshRequest(**fields))["glb"])
        return mesh.vertices[mesh.faces]

    client = both[0]
    bare = len(corners())
    client.add_structure(HOUSE, *PLOT)
    client.world().save(saved := io.BytesIO())
    expected = village.placed(HOUSE.vertices[HOUSE.triangles], *PLOT)
    assert (len(corners()), len(corners(parts=["baked"]))) == (bare + len(expected), 0)
    client.reset()
    assert len(corners()) == bare
    client.load_world(io.BytesIO(saved.getvalue()))
    np.testing.assert_allclose(corners(parts=["added"]), expected, atol=1e-4)
