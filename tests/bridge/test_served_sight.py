"""Sight, and masks as areas, over the socket."""

import numpy as np
import pytest

import navcore
from navcore import InputError, LimitError, MapError
from navcore_bridge import Client
from navcore_bridge.service import Service
from tests.bridge.servers import serving
from tests.bridge.test_copies import Raw
from tests.terrain import hills

POSTS = [(103, 207), (855, 640), (20, 700)]


@pytest.fixture(scope="module")
def hills_path(bake):
    return bake(hills(80, 100, seed=1))


@pytest.fixture
def served(hills_path):
    """A map of its own, and a client of it."""
    with serving(terrain := navcore.load(hills_path)) as address, Client(address) as client:
        yield terrain, client


@pytest.mark.parametrize(
    "sight_params",
    [
        {},
        {"eye_height": [0, 30, 5], "target_height": 0, "max_distance": [300, np.inf, 500]},
        {"eye_height": 0, "target_height": [0, 1, 2], "refraction": -1, "threads": 1},
        {"eye_height": 0, "curvature": False, "max_distance": np.inf, "snap": 0},
    ],
)
def test_a_client_sees_what_the_map_does(served, sight_params):
    terrain, client = served
    counts = client.viewshed(POSTS, **sight_params)
    np.testing.assert_array_equal(counts, terrain.viewshed(POSTS, **sight_params), strict=True)
    for target in terrain.random_points(POSTS[0], 20):
        seen = client.line_of_sight(POSTS, target, **sight_params)
        np.testing.assert_array_equal(
            seen, terrain.line_of_sight(POSTS, target, **sight_params), strict=True
        )
    assert client.line_of_sight(POSTS[0], POSTS[0]) is np.True_
    assert client.line_of_sight([], []).shape == (0,)
    assert not client.viewshed([]).any()


@pytest.mark.parametrize(
    "ask",
    [
        lambda map: map.viewshed((-500, 0)),
        lambda map: map.viewshed(POSTS, eye_height=[1, 2]),
        lambda map: map.viewshed(POSTS, target_height="tall"),
        lambda map: map.viewshed(POSTS, max_distance=np.nan),
        lambda map: map.viewshed(POSTS, curvature="no"),
        lambda map: map.line_of_sight(POSTS, POSTS[:2]),
        lambda map: map.line_of_sight(POSTS, (1e11, 1e11)),
        lambda map: map.line_of_sight(POSTS, POSTS, eye_height=-1),
        lambda map: map.block(np.ones(map.shape[::-1], bool)),
        lambda map: map.scale_cost(np.ones(map.shape), 2),
    ],
)
def test_a_client_is_refused_in_the_maps_words(served, ask):
    messages = []
    for map in served:
        with pytest.raises(InputError) as refusal:
            ask(map)
        messages.append(str(refusal.value))
    assert messages[0] == messages[1]


def test_masks_edit_the_served_map(served, hills_path):
    _, client = served
    twin, wall = navcore.load(hills_path), np.zeros(client.shape, bool, order="F")
    wall[10:, 30] = True
    for map in client, twin:
        map.scale_cost(map.viewshed(POSTS) > 0, 5)
        map.block(wall)
        map.unblock(wall & (np.arange(80) > 70)[:, None])
    np.testing.assert_array_equal(client.cost_field(POSTS[0]), twin.cost_field(POSTS[0]))
    assert client.revision == 3


def test_a_level_takes_masks_and_has_no_sight(gatehouse_path):
    with serving(navcore.load(gatehouse_path)) as address, Client(address) as client:
        start, east = client.nodes[0], client.nodes[:, 0] > 4
        assert np.isfinite(client.node_costs(start)[east]).any()
        client.block(east)
        assert np.isinf(client.node_costs(start)[east]).all()
        for ask in lambda: client.viewshed(start), lambda: client.line_of_sight(start, start):
            with pytest.raises(MapError, match="is a level, so it has no sight"):
                ask()


def test_an_edit_needs_a_shape_or_a_mask_of_the_maps_size(field):
    def status(**area):
        return ask("block", **area)["status"]

    ask = Raw(Service({"map": field}))
    circle, mask = {"kind": "circle", "points": bytes(24), "radius": 5}, b"\7" + bytes(101**2 - 1)
    assert status() == status(shape=circle, mask=mask) == "bad_message"
    assert status(mask=mask[1:]) == "bad_input"
    assert ask("revision")["revision"] == 0
    assert status(mask=mask) == "ok"
    costs = np.frombuffer(ask("cost_field", points=np.full(3, 500.0).tobytes())["costs"])
    assert np.flatnonzero(np.isinf(costs)).tolist() == [0]


def test_work_past_the_limit_is_refused(served, monkeypatch):
    client = served[1]
    monkeypatch.setenv("NAVCORE_MAX_SIGHT_STEPS", "1000000")
    assert client.viewshed(POSTS[0]).any()
    assert client.viewshed(POSTS * 9, max_distance=50).any()
    for ask in (
        lambda: client.viewshed(POSTS),
        lambda: client.line_of_sight([POSTS[0]] * 10_000, POSTS[1]),
    ):
        with pytest.raises(LimitError, match="NAVCORE_MAX_SIGHT_STEPS"):
            ask()
