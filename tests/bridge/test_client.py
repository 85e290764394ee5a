"""Through a real server, every call gives what it gives in process."""

import dataclasses
import io

import msgpack
import numpy as np
import pytest

import navcore
from navcore import Box, Cause, Circle, InputError, LimitError, Polygon, Reason
from navcore_bridge import BridgeError, Client
from navcore_bridge.service import Service
from tests.bridge.servers import serving
from tests.terrain import formation


def assert_same(remote, local):
    np.testing.assert_equal(dataclasses.astuple(remote), dataclasses.astuple(local))


def test_map_calls(client, hilly):
    assert (client.shape, client.cell_size, client.profiles) == ((80, 100), 10, hilly.profiles)
    np.testing.assert_array_equal(client.heights, hilly.heights)
    for call in (
        lambda m: m.cost_field([(0, 0), (900, 20)], "adult", "to"),
        lambda m: m.heuristic_maps([(0, 0), (900, 20)]),
        lambda m: m.cost_fields([(0, 0), (900, 20)], direction="to"),
        lambda m: m.node_heuristics((900, 20)),
        lambda m: m.nodes,
        lambda m: m.to_source((10, 20)),
        lambda m: m.height_at([(5, 5), (450, 420)]),
        lambda m: m.height_at((5, 5)),
        lambda m: m.nearest_walkable((420, 420), 50, radius=8),
        lambda m: m.nearest_walkable([(420, 420), (-1e6, 0)], np.inf),
        lambda m: m.raycast((300, 420), [(600, 420), (310, 400)], "tobler")[0],
        lambda m: m.raycast((300, 420), (600, 420))[1],
        lambda m: m.raycast((300, 420), np.linspace((0, 0), (900, 700), 2000))[1],  # in parts
        lambda m: m.height_at([]),
        lambda m: m.reachable((3, 3), [(500, 420), (900, 20)], "adult"),
        lambda m: m.random_points((300, 300), 5, 7, within=80),
        lambda m: m.to_local([(-118.08, 34.33, 5)], ("EPSG", 4326)),
    ):
        np.testing.assert_array_equal(call(client), call(hilly), strict=True)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"smooth": False, "profile": "adult"},
        {"planner": "learned"},
        {"budget": np.int64(9)},
        {"planner": "fast", "max_excess": 0.001, "partial": True, "radius": 6},
    ],
)
def test_routes(client, hilly, options):
    goals = [(900, 700), (500, 420), (3, 3), (20, 700)]
    for pair in zip(*(m.routes((3, 3), goals, **options) for m in (client, hilly)), strict=True):
        assert_same(*pair)
    assert_same(*(m.route((3, 3), goals[0], **options) for m in (client, hilly)))
    assert client.routes([], []) == []


def test_edits_and_the_routes_that_take_them(hilly_path):
    def play(terrain):
        terrain.block(Box((200, 300), (30, 600)))
        terrain.unblock(Circle((200, 100), 25))
        terrain.scale_cost(Polygon([(0, 0), (300, 0), (0, 400)]), 0.5, profiles="adult")
        link = terrain.add_link((380, 420), (500, 420), 30, two_way=False)
        yield terrain.route((3, 3), (500, 425), "adult", via=[(100, 500)])
        nearest, route = terrain.route_to_nearest((3, 3), [(990, 790), (500, 425)])
        assert (nearest, route.links[0][0], terrain.revision) == (1, link, 4)
        yield route
        terrain.remove_link(link)
        assert terrain.route_to_nearest((3, 3), [(500, 425)])[0] is None

    with serving(navcore.load(hilly_path)) as address, Client(address) as client:
        for pair in zip(play(client), play(navcore.load(hilly_path)), strict=True):
            assert_same(*pair)


def test_a_world_gives_the_same_bits(client, hilly):
    def play(world):
        starts = formation(8, 8, 1.5, (100, 100))
        ids = world.spawn(starts, "adult", np.linspace(0.2, 0.4, 64), 2, priority=np.arange(64) % 2)
        world.set_goals(ids, 215 - starts, urgency=ids % 3)
        ring = np.array([(104, 109), (106, 109), (104, 112)])
        shapes = Box((108, 108, 0), (1, 6, 2), 0.3), Circle((112, 107), 1), Polygon(ring, ring + 9)
        obstacles = [world.add_obstacle(shape, layers=3) for shape in shapes]
        with world.batch():
            late = np.append(world.spawn((90, 90), height=1), world.spawn([(92, 90), (94, 90)]))
            world.set_goals(late, (120, 90), together=True)
            world.move_obstacles(
                world.add_obstacle(shapes[1]), to=(99, 99), velocity=(1, 0), angle=1
            )
            world.follow(0, 9, 2), world.flee([1, 2], 9, 8), world.drive(3, velocity=(0, 1))
            world.configure(4, speed=1, mask=2), world.place(5, (80, 80)), world.stop(6)
            yield world.step(0.1)
        np.testing.assert_equal(
            answers.setdefault("routes", world.routes(late)), world.routes(late)
        )
        assert answers.setdefault("left", world.remaining(7)) == world.remaining(7)
        covered = world.spawn((115, 107), speed=4)
        world.set_goals(covered, (112, 107))
        for step in range(60):
            yield (frame := world.step(0.5))
            world.remove(frame.arrived)
            if step == 20:
                world.remove_obstacle(obstacles[0])
        yield world.step(90)  # In traffic it is slow to give up.
        assert world.reasons([*covered, 6]) == [Reason(Cause.OBSTACLE, obstacles[1]), None]
        assert (
            len(frame.ids) < 50 < answers.setdefault("searches", world.searches) == world.searches
        )

    answers, options = {}, {"seed": 3, "learning": navcore.Learning(rate=0.1), "replan": False}
    remote, local = play(client.world(**options)), play(navcore.World(hilly, **options))
    for pair in zip(remote, local, strict=True):
        assert_same(*pair)


def test_a_batch_applies_whole_or_not_at_all(client):
    def play(goal, dt):
        with world.batch():
            world.remove(ids[0])
            world.set_goals(world.spawn((60, 60)), goal)
            return world.step(dt)

    world = client.world()
    ids = world.spawn([(50, 50), (60, 50)])
    with pytest.raises(InputError, match="off the map"):
        play((-900, 0), 0.1)
    with pytest.raises(LimitError):
        play((70, 70), 1e9)
    before = client.stats()["requests"]
    frame = play((70, 70), 0.1)
    assert (frame.ids.tolist(), frame.states.tolist()) == ([1, 2], [0, 2])
    assert client.stats()["requests"] == before + 2


def test_worlds_and_tables_are_saved_on_the_clients_side(client, hilly, tmp_path):
    world = client.world(learning=navcore.Learning())
    world.set_goals(world.spawn(formation(3, 3, 1, (50, 50))), (70, 70))
    world.step(3)
    world.save(path := tmp_path / "world"), world.save_q_table(table := io.BytesIO())
    expected = world.step(9)
    assert_same(client.load_world(path).step(9), expected)
    assert_same(navcore.World.load(path, hilly).step(9), expected)
    client.world(q_table=io.BytesIO(table.getvalue()))
    with pytest.raises(InputError, match="not a Q-table"):
        client.world(q_table=path)


def test_a_world_can_be_watched_and_taken_over(client, address):
    world = client.world()
    world.set_goals(world.spawn((50, 50)), (90, 90))
    with Client(address) as other:
        watcher = other.watch(world.watch_token)
        assert len(watcher.frame().ids) == 0
        for _ in range(2):
            assert_same(world.step(1), watcher.frame())
        with pytest.raises(BridgeError, match="only watch"):
            other.attach(world.watch_token)
        assert other.attach(world.token).spawn((5, 5)) == 1
    assert world.step(1).ids.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda c: c.route((0, 0), (9e5, 0)), InputError, "off the map"),
        (lambda c: c.route((0, np.nan), (9, 0)), InputError, "NaN"),
        (lambda c: c.route((0, 0), (9, 0), "yak"), InputError, "unknown profile"),
        (lambda c: c.route((0, 0), (9, 0), object()), InputError, "cannot be sent"),
        (lambda c: c.route((0, 0), (9, 0), 5), InputError, "profile"),
        (lambda c: c.world().remove([4]), InputError, "no agent 4"),
        (lambda c: c.world().routes([4]), InputError, "no agent 4"),
        (lambda c: c.world().step(float("nan")), InputError, "dt"),
        (lambda c: c.world().step(-1.0), InputError, "dt"),
        (lambda c: c.world(seed=2**70), InputError, "cannot be sent"),
        (lambda c: c.routes(np.zeros((3_000_000, 2)), (0, 0)), LimitError, "MESSAGE_BYTES"),
        (lambda c: c.heuristic_maps(np.zeros((40_000, 2))), LimitError, "REPLY_BYTES"),
    ],
)
def test_errors_cross_the_socket_and_the_server_goes_on(client, call, error, message):
    with pytest.raises(error, match=message):
        call(client)
    assert client.route((0, 0), (90, 90)).status == "found"


def test_clients_have_worlds_of_their_own_which_close_with_them(client, address):
    with Client(address) as other:
        ours, theirs = client.world(), other.world()
        theirs.spawn((5, 5))
        assert (len(ours.step(0.1).ids), len(theirs.step(0.1).ids)) == (0, 1)
    with pytest.raises(BridgeError, match="closed"):
        theirs.step(0.1)
    with pytest.raises(BridgeError, match="no such world"):
        client.attach(theirs.token)


def test_many_routes_are_planned_in_parts_up_to_the_limit_of_a_reply(flat, monkeypatch):
    monkeypatch.setattr("navcore_bridge.map_service._ROUTES_AT_ONCE", 2)
    goals = [(90, 10 * k) for k in range(5)]
    expected = flat.routes((0, 0), goals)
    with serving(flat) as address, Client(address) as client:
        size = sum(route.points.nbytes for route in expected)
        monkeypatch.setenv("NAVCORE_MAX_REPLY_BYTES", str(size))
        for pair in zip(client.routes((0, 0), goals), expected, strict=True):
            assert_same(*pair)
        with pytest.raises(LimitError, match="REPLY_BYTES"):
            client.routes((0, 0), goals * 2)
        with pytest.raises(InputError, match="from pair 2, goal 1 at"):
            client.routes((0, 0), [*goals[:3], (-900, 0)])
        world = client.world()
        world.set_goals(world.spawn((5, 5)), (90, 90))
        world.step(0.1)
        assert len(world.routes([0])[0]) >= 2
        with pytest.raises(LimitError, match="REPLY_BYTES"):
            world.routes([0] * size)


def test_a_damaged_map_is_named_and_its_path_is_not(field, monkeypatch):
    service = Service({"valley": field})
    monkeypatch.setattr(field._graphs.shared.pager.damage, "sectors", {(0, 0): "terrain/heights"})
    reply = msgpack.unpackb(service.answer(msgpack.packb({"op": "mesh"})))
    assert reply["status"] == "bad_map"
    assert reply["message"].startswith("the map 'valley' is damaged")


def test_a_late_reply_is_not_taken_for_the_next(client):
    client._connection.timeout = 0.001
    with pytest.raises(BridgeError, match="did not answer"):
        client.routes([(0, 0)] * 1000, (990, 790), planner="astar")
    client._connection.timeout = 60
    assert client.route((0, 0), (20, 0)).points[-1, 0] == 20


def test_a_server_that_is_gone_is_an_error_and_no_hang(flat):
    with serving(flat) as address:
        client = Client(address)
        world, client._connection.timeout = client.world(), 0.3
    with pytest.raises(BridgeError, match="answer"):
        world.step(0.1)
    client.close()
    with pytest.raises(BridgeError, match="no server answers"):
        Client(address, timeout=0.2)
    with pytest.raises(BridgeError, match="not an address"):
        Client("5555")


def test_a_batch_is_refused_if_its_ids_were_taken_meanwhile(client):
    def add():
        with world.batch():
            world.set_goals(ids := world.spawn((60, 60)), (70, 70))
        return ids

    world = client.world()
    client.attach(world.token).spawn((5, 5))
    with pytest.raises(BridgeError) as caught:
        add()
    assert (caught.value.status, add(), world.step(0).states.tolist()) == ("stale", 1, [0, 2])
    with pytest.raises(InputError, match="inside a batch"), world.batch():
        world.remaining(0)
