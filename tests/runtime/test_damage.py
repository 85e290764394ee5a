"""A damaged tile gives a MapError that names it, and the rest of the map still serves."""

import re
import zipfile

import numpy as np
import pytest

import navcore
from navcore import AgentState, Box, MapError
from navcore.storage import archive
from tests.large import valley
from tests.terrain import centres, ground_nodes

MEMBERS = "heights", "regions", "rims", "arcs", "portal_landmarks"
OF_SECTORS = "trees", "highways", "highway_starts", "highway_steps", "junction_landmarks"


@pytest.fixture(scope="module")
def small_path(bake):
    """Its graph is deflated, and has no sectors."""
    return bake(valley(columns=800))


@pytest.fixture(scope="module")
def lakes_path(bake, tmp_path_factory):
    climber = tmp_path_factory.mktemp("profiles") / "climber.toml"
    climber.write_text('name = "climber"\nmax_slope_up = 0.3\nmax_slope_down = 0.6\n')
    return bake(valley(rows=150), ("adult", str(climber)))


def damaged(path, stem, folder, share=0.3):
    with zipfile.ZipFile(path) as members:
        (entry,) = (
            one
            for one in members.infolist()
            if re.match(rf"(terrain|graph).*/{stem}\.", one.filename)
        )
    content = bytearray(path.read_bytes())
    content[entry.header_offset + 256 + int(share * entry.file_size)] ^= 0x10
    (folder / "damaged.nav").write_bytes(content)
    return navcore.load(folder / "damaged.nav")


def box_in(error):
    return [
        float(one)
        for one in re.search(r"x (.+) to (.+) m, y (.+) to (.+) m\)", str(error)).groups()
    ]


@pytest.mark.parametrize("at_once", [0, 1 << 30])
@pytest.mark.parametrize(
    ("size", "stem"),
    [*(("small", one) for one in MEMBERS), *(("valley", one) for one in MEMBERS + OF_SECTORS)],
)
def test_a_route_is_as_it_was_or_names_the_tile(
    request, size, stem, at_once, tmp_path, monkeypatch
):
    monkeypatch.setattr(archive, "CHECKED_AT_ONCE", at_once)
    path = request.getfixturevalue(f"{size}_path")
    sound, terrain = navcore.load(path), damaged(path, stem, tmp_path)
    random, errors, served = np.random.default_rng(0), [], 0
    if stem == "trees":  # Only one small tile has lost them.
        with pytest.raises(MapError) as caught:
            terrain._graph(None).trees.load_all()
        errors.append(caught.value)
    for start in centres(sound, ground_nodes(sound, random, 24)):
        ends = {"start": start, "goal": start + random.uniform(-900, 900, 2), "snap": 2000}
        try:
            route = terrain.route(**ends, smooth=False)
        except MapError as error:
            errors.append(error)
        else:
            served += 1
            assert route.cost == sound.route(**ends, smooth=False).cost
    assert served >= 8
    assert len({str(error) for error in errors}) == 1
    assert re.search(
        rf"damaged.nav is damaged in the tile of rows \d+ to .*/{stem}\.", str(errors[0])
    )


@pytest.mark.parametrize("at_once", [0, 1 << 30])
@pytest.mark.parametrize("stem", ["heights", "regions", "rims"])
@pytest.mark.parametrize(("profile", "radius"), [("adult", 12.0), ("climber", 0.0)])
def test_what_reads_the_whole_map_gets_round_damage(
    lakes_path, profile, radius, stem, at_once, tmp_path, monkeypatch
):
    """A wide body has gates between all holes, and uneven slope limits make one-way traps."""
    monkeypatch.setattr(archive, "CHECKED_AT_ONCE", at_once)
    member = stem if stem == "heights" else f"{profile}/{stem}"
    sound, terrain = navcore.load(lakes_path), damaged(lakes_path, member, tmp_path)
    random, served = np.random.default_rng(0), 0
    for start in centres(sound, ground_nodes(sound, random, 24)):
        ends = start, start + random.uniform(-600, 600, 2), profile, "exact"
        try:
            route = terrain.route(*ends, radius=radius, snap=2000)
        except MapError as error:
            assert "is damaged in the tile" in str(error)  # noqa: PT017
        else:
            served += 1
            assert route.cost == pytest.approx(sound.route(*ends, radius=radius, snap=2000).cost)
    assert 8 <= served < 24


def test_no_query_answers_from_damaged_heights(valley_path, tmp_path):
    terrain, sound = (
        damaged(valley_path, "heights", tmp_path, share=100.5 / 290),
        navcore.load(valley_path),
    )
    with pytest.raises(MapError, match="heights") as caught:
        terrain.heights  # noqa: B018
    west, east, south, north = box_in(caught.value)
    inside, y = ((west + east) / 2, (south + north) / 2), (south + north) / 2
    before, beyond = (west - 500, y), (east + 500, y)
    assert (west, east) == (5120, 7670)
    for call in (
        lambda: terrain.height_at(inside),
        lambda: terrain.nearest_walkable(inside, 5000),
        lambda: terrain.reachable(before, inside, snap=5000),
        lambda: terrain.raycast(before, beyond, snap=500),
        lambda: terrain.line_of_sight(before, beyond, snap=500),
        lambda: terrain.viewshed(before, snap=500),
        lambda: terrain.cost_field(before, snap=500),
        lambda: terrain.route(before, beyond, snap=500),
        lambda: terrain.block(Box(inside, (20, 20))),
        lambda: navcore.World(terrain).spawn(inside, snap=5000),
    ):
        with pytest.raises(MapError, match="damaged in the tile"):
            call()
    assert terrain.revision == 0
    options = {"max_distance": 300, "snap": 500}
    np.testing.assert_array_equal(*(one.viewshed(before, **options) for one in (terrain, sound)))


def test_a_world_goes_on_without_the_agent_whose_way_is_damaged(valley_path, tmp_path):
    terrain = damaged(valley_path, "arcs", tmp_path, share=0.25)
    with pytest.raises(MapError) as caught:
        terrain.route((100, 1500), (10_900, 1300), snap=500)
    west, east, *_ = box_in(caught.value)
    world, home = navcore.World(terrain), west - 800
    ids = world.spawn([(home, 1000), (home, 1010)], snap=500)
    world.set_goals(ids, [(east + 800, 1000), (home - 40, 1010)], snap=500)
    with pytest.raises(MapError, match="damaged in the tile"):
        world.step(0.1)
    frame = [world.step(1) for _ in range(90)][-1]
    assert frame.states.tolist() == [AgentState.BLOCKED, AgentState.ARRIVED]
