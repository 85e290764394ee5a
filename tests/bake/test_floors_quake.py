import contextlib
import functools
import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.sparse.csgraph import breadth_first_order

from navcore import InputError, NavError
from navcore_bake.level.bsp import read_bsp
from navcore_bake.level.floorplan import DRY, LAVA, SLIME, WATER
from navcore_bake.level.formats import is_level
from navcore_bake.level.options import LevelOptions
from navcore_bake.level.reading import read_floorplan
from tests import levels
from tests.oracles.levels import hull_blocks, triangles_block
from tests.quake import SOLID, Box, bsp_bytes, pak_bytes, room, write_bsp

HALL = room((0, 0, 0), (512, 256, 384))
BALCONY = Box((384, 0, 0), (512, 256, 160))
START = {"classname": "info_player_start", "origin": "64 128 24"}
QUICK = ["lqdm2", "lqdm11"]
OTHERS = [f"lqdm{number}" for number in (1, *range(3, 11), 12, 13)]
CAMPAIGN = ["lq_e0m1", "lq_e0m2", "lq_e0m3", "lq_e0m4", "lq_e1m2"]


def slow(names):
    return [pytest.param(name, marks=pytest.mark.slow) for name in names]


@pytest.fixture(scope="module")
def real(data):
    return functools.cache(lambda name: read_floorplan(data / f"bsp/{name}.bsp", LevelOptions()))


@pytest.fixture
def built(tmp_path):
    def build(boxes, *entities, **options):
        path = write_bsp(tmp_path / "map.bsp", boxes, [START, *entities])
        return read_floorplan(path, LevelOptions(**options))

    return build


def at(plan, *units):
    return levels.node_at(plan, np.divide(units, 32), 0.2)


def reaches(plan, start, goal):
    nodes = at(plan, *start), at(plan, *goal)
    return None not in nodes and nodes[1] in breadth_first_order(levels.graph_of(plan), nodes[0])[0]


def kinds(plan):
    return Counter(link.kind for link in plan.links)


@pytest.mark.parametrize("name", QUICK + slow(OTHERS))
def test_spawn_points_are_joined(real, name):
    joined = levels.spawns_joined(real(name))
    assert len(joined) >= 8
    assert joined[~np.eye(len(joined), dtype=bool)].mean() >= 0.9
    assert 100 < len(real(name).links) < 4000


@pytest.mark.parametrize("name", QUICK + slow(OTHERS + CAMPAIGN))
def test_no_arc_or_flight_meets_the_hull_or_a_face(data, real, name):
    plan, bsp = real(name), read_bsp(data / f"bsp/{name}.bsp")
    ways = levels.random_steps(plan, 1000 if name in QUICK else 6000)
    jump_links = [levels.way_of(plan, link) for link in plan.links if link.kind != "teleporter"]
    walls = [
        int(each["model"][1:])
        for each in bsp.entities
        if each.get("classname") == "func_wall"
        and not int(each.get("spawnflags", 0))
        and "origin" not in each
    ]
    for way in [*ways, *jump_links]:
        for step in itertools.pairwise(way + (0, 0, 1e-3)):
            assert not any(hull_blocks(bsp, *step, model) for model in [0, *walls]), way * 32
    assert np.mean([hull_blocks(bsp, feet, feet - (0, 0, 0.6)) for feet in ways[::10, 0]]) > 0.8
    faces = plan.vertices[plan.triangles].astype(float)
    normals = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
    behind = faces.mean(axis=1) * 32 - normals / np.linalg.norm(normals, axis=1)[:, None] / 4
    faces = faces[bsp.contents_at(behind) == SOLID]  # drifts of snow and the like are only drawn
    blocked = triangles_block(faces, ways[::4, 1:3] + (0, 0, 0.8))
    assert not blocked.any(), ways[::4][blocked, 1:3] * 32


def test_bsp2_and_pak_give_the_same_level(data, real, tmp_path):
    maps = {
        "maps/one.bsp": bsp_bytes(HALL),
        "maps/two.bsp": (data / "bsp/lqdm2_bsp2.bsp").read_bytes(),
    }
    (path := tmp_path / "pak0.pak").write_bytes(pak_bytes(maps))
    plan = read_floorplan(path, LevelOptions(level="two"))
    assert is_level(path)
    assert len(plan.heights) == pytest.approx(len(real("lqdm2").heights), rel=0.002)
    assert levels.spawns_joined(plan).all()


def test_a_room_is_its_floor_less_half_a_player(built):
    plan = built(HALL)
    assert (plan.shape, plan.origin, len(plan.heights)) == ((28, 60), (0.625, 0.625), 28 * 60)
    assert (plan.heights == 0).all()
    assert (plan.headroom == 12).all()
    assert plan.marks == [("info_player_start", pytest.approx((2, 4, 0), abs=0.01))]


@pytest.mark.parametrize(
    ("rise", "links"), [(18, set()), (19, {"drop", "jump"}), (44, {"drop", "jump"}), (47, {"drop"})]
)
def test_steps_are_walked_and_ledges_jumped(built, rise, links):
    above = {"classname": "item_armor1", "origin": "448 128 200"}
    plan = built([*HALL, Box((256, 0, 0), (512, 256, rise))], above)
    assert set(kinds(plan)) == links
    assert reaches(plan, (64, 128, 0), (448, 128, rise)) == (rise < 46)
    assert reaches(plan, (448, 128, rise), (64, 128, 0))
    assert (at(plan, 244, 132, rise) is None) == (rise > 40)  # where the player would overhang


@pytest.mark.parametrize("as_entity", [False, True])
def test_clip_brushes_and_walls_block_but_illusions_do_not(built, as_entity):
    wall = Box((250, 0, 0), (251, 256, 384), "stone" if as_entity else "clip")
    plan = (
        built(HALL, {"classname": "func_wall", "boxes": [wall]})
        if as_entity
        else built([*HALL, wall])
    )
    assert levels.points_of(plan)[:, 0].max() == 228 / 32
    plan = built(HALL, {"classname": "func_illusionary", "boxes": [wall]})
    assert reaches(plan, (64, 128, 0), (448, 128, 0))


def test_a_clip_bridge_is_kept_and_sky_is_no_floor(built):
    pit = [Box((0, 0, -300), (512, 256, -280), "sky1"), *room((0, 0, -300), (512, 256, 128))]
    banks = [Box((0, 0, -280), (128, 256, 0)), Box((384, 0, -280), (512, 256, 0))]
    plan = built([*pit, *banks, Box((128, 126, -8), (384, 130, 0), "clip")], max_jump=0)
    assert reaches(plan, (64, 128, 0), (448, 128, 0))
    assert plan.heights.min() == 0


def test_other_bodies_use_the_faces(built):
    boxes = [*HALL, Box((250, 0, 40), (258, 256, 384))]
    assert not reaches(built(boxes), (64, 128, 0), (448, 128, 0))
    plan = built(boxes, radius=0.25, height=1.0)
    assert reaches(plan, (64, 128, 0), (448, 128, 0))
    assert plan.headroom[at(plan, 254, 128, 0)] == 40 / 32
    assert "clip brushes" in plan.notes[0]


def test_a_teleporter_is_taken_and_not_crossed(built):
    gate = {
        "classname": "trigger_teleport",
        "target": "up",
        "boxes": [Box((200, 0, 0), (208, 256, 384), "trigger")],
    }
    plan = built(
        [*HALL, BALCONY],
        gate,
        {"classname": "info_teleport_destination", "targetname": "up", "origin": "448 128 160"},
    )
    assert reaches(plan, (64, 128, 0), (448, 128, 160))
    assert not reaches(plan, (300, 128, 0), (64, 128, 0))
    assert not (np.abs(levels.points_of(plan)[:, 0] * 32 - 204) < 20).any()


def test_a_jump_pad_throws_as_far_as_ballistics_says(built):
    pad = {
        "classname": "trigger_push",
        "angles": "-70 0 0",
        "speed": "65",
        "boxes": [Box((160, 112, 0), (192, 144, 8), "trigger")],
    }
    plan = built([*HALL, BALCONY], pad)
    assert reaches(plan, (64, 128, 0), (448, 128, 160))
    up = 650 * np.sin(np.radians(70))
    seconds = (up + np.sqrt(up**2 - 1600 * 160)) / 800
    throws = [
        link for link in plan.links if link.kind == "jump_pad" and plan.heights[link.end] == 5
    ]
    assert np.median([link.seconds for link in throws]) == pytest.approx(seconds, abs=0.1)


@pytest.mark.parametrize(
    "lift",
    [
        {"classname": "func_plat", "height": "152"},
        {"classname": "func_door", "angle": "-2", "lip": "-144"},
        {"classname": "func_train", "target": "top"},
    ],
)
def test_lifts_go_both_ways(built, lift):
    stops = [
        {"classname": "path_corner", "targetname": "top", "target": "foot", "origin": "320 96 152"},
        {"classname": "path_corner", "targetname": "foot", "target": "top", "origin": "320 96 0"},
    ]
    lift = lift | {"speed": "76", "boxes": [Box((320, 96, 152), (384, 160, 160))]}
    plan = built([*HALL, BALCONY], lift, *stops, max_drop=0)
    assert reaches(plan, (64, 128, 0), (448, 128, 160))
    assert reaches(plan, (448, 128, 160), (64, 128, 0))
    assert [link.seconds for link in plan.links] == pytest.approx(
        [2.1] * kinds(plan)["lift"], abs=0.15
    )
    assert not plan.doors


def test_leaves_that_touch_are_one_door_that_bars_the_way(built):
    walls = [
        Box((248, 0, 0), (264, 80, 384)),
        Box((248, 176, 0), (264, 256, 384)),
        Box((248, 80, 96), (264, 176, 384)),
    ]
    leaves = [
        {
            "classname": "func_door",
            "angle": angle,
            "boxes": [Box((252, south, 0), (260, south + 48, 96))],
        }
        for angle, south in ((270, 80), (90, 128))
    ]
    plan = built(HALL + walls, *leaves)
    (door,) = plan.doors
    assert np.multiply(door.box, 32).tolist() == [[252, 80, 0], [260, 176, 96]]
    assert reaches(plan, (64, 128, 0), (448, 128, 0))
    shut = plan._replace(
        neighbours=np.where(np.isin(plan.neighbours, door.nodes), -1, plan.neighbours)
    )
    assert not reaches(shut, (64, 128, 0), (448, 128, 0))


@pytest.mark.parametrize(
    ("texture", "liquid"), [("*water", WATER), ("*slime", SLIME), ("*lava", LAVA)]
)
@pytest.mark.parametrize("level", [-16, -64])
def test_a_swimmer_gets_out_only_at_a_low_bank(built, texture, liquid, level):
    pool = [Box((0, 0, -200), (256, 256, 0)), Box((256, 0, -200), (512, 256, level), texture)]
    plan = built(room((0, 0, -200), (512, 256, 128)) + pool)
    assert plan.liquids[[at(plan, 64, 128, 0), at(plan, 448, 128, -200)]].tolist() == [DRY, liquid]
    assert reaches(plan, (448, 128, -200), (64, 128, 0)) == (level == -16)


def test_floor_that_nothing_reaches_is_dropped(built):
    assert built([*HALL, BALCONY]).heights.max() == 0  # nor is the roof kept, though the map leaks


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_maps_that_parse_but_are_damaged_bake_or_fail_cleanly(tmp_path, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_CELLS", "50000")
    random, block = np.random.default_rng(0), [Box((160, 96, 0), (224, 160, 24))]
    classes = ["func_door", "func_plat", "func_train", "trigger_push", "trigger_teleport"]
    keys = ["origin", "angle", "angles", "speed", "lip", "height", "spawnflags", "target"]
    values = ["0", "-1", "-50", "1e-300", "1e300", "9e9 0 -9e9", "50 50 50", "here"]
    target = START | {"targetname": "here", "target": "here"}
    whole = np.frombuffer(bsp_bytes([*HALL, BALCONY], [START]), np.uint8)
    for trial in range(40):
        content = whole.copy()
        content[random.integers(len(content), size=3)] = random.integers(256, size=3)
        if trial % 2:
            odd = dict(zip(random.choice(keys, 3), random.choice(values, 3), strict=True))
            odd = {"classname": random.choice(classes), "boxes": block, "target": "here"} | odd
            content = bsp_bytes(HALL, [target, odd])
        (tmp_path / "map.bsp").write_bytes(bytes(content))
        with contextlib.suppress(NavError):
            plan = read_floorplan(tmp_path / "map.bsp", LevelOptions())
            assert np.isfinite(plan.heights).all()
            assert all(0 < link.seconds < 1e6 for link in plan.links)


def test_options_that_do_not_suit_a_map_are_refused(built):
    with pytest.raises(InputError, match="leave out --up"):
        built(HALL, up="y")
    with pytest.raises(InputError, match="no floor"):
        built(HALL, radius=20)
