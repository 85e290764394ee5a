import contextlib
import functools
import itertools
from collections import Counter

import numpy as np
import pytest
import shapely

from navcore import InputError, NavError
from navcore_bake.level.bsp import read_bsp
from navcore_bake.level.formats import is_level
from navcore_bake.level.options import LevelOptions
from navcore_bake.level.reading import read_level
from tests import levels
from tests.oracles.levels import hull_blocks
from tests.quake import Box, bsp_bytes, pak_bytes, room, write_bsp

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
    return functools.cache(lambda name: read_level(data / f"bsp/{name}.bsp", LevelOptions()))


@pytest.fixture
def built(tmp_path):
    def build(boxes, *entities, **options):
        path = write_bsp(tmp_path / "map.bsp", boxes, [START, *entities])
        return read_level(path, LevelOptions(**options))

    return build


def at(baked, *units):
    number = levels.floor_at(baked.floorplan, np.divide(units, 32))
    return None if number is None else baked.floorplan.floors[number]


def reaches(baked, start, goal):
    return levels.joined(baked.floorplan, np.divide([start, goal], 32))[0, 1]


def covered(baked):
    """All floors from above, in Quake's units."""
    area = shapely.union_all(levels.outlines_of(baked.floorplan))
    return shapely.transform(area, lambda points: points * 32)


def heights(baked):
    return levels.random_points(baked.floorplan, 100)[:, 2]


def kinds(baked):
    return Counter(link.kind for link in baked.floorplan.links)


@pytest.mark.parametrize("name", QUICK + slow(OTHERS))
def test_spawn_points_are_joined(real, name):
    joined = levels.spawns_joined(real(name))
    assert len(joined) >= 8
    assert joined.all()
    assert 100 < len(real(name).floorplan.links) < 4000


@pytest.mark.parametrize("name", QUICK + slow(OTHERS + CAMPAIGN))
def test_no_floor_or_flight_meets_the_hull(data, real, name):
    baked, bsp = real(name), read_bsp(data / f"bsp/{name}.bsp")
    plan = baked.floorplan
    # A stair is a ramp, so the feet may be up to a step below its treads.
    feet = levels.random_points(plan, 1000 if name in QUICK else 6000, 0.05)
    raised = np.array([0, 0, plan.body.step])
    walls = [
        int(each["model"][1:])
        for each in bsp.entities
        if each.get("classname") == "func_wall"
        and not int(each.get("spawnflags", 0))
        and "origin" not in each
    ]
    for point in feet:
        column = np.linspace(point + 0.01 * raised, point + raised, 6)
        is_free = (not any(hull_blocks(bsp, z, z, model) for model in [0, *walls]) for z in column)
        assert any(is_free), point * 32
    for kind, way in ((link.kind, link.way) for link in plan.links if link.kind != "teleporter"):
        # The way onto a pad may be a whole jump, of ten corners, that ends on such a ramp.
        in_the_air = way[10 if kind == "jump_pad" else 2 : -2]
        for step in itertools.pairwise(in_the_air + (0, 0, 0.1 / 32)):
            assert not any(hull_blocks(bsp, *step, model) for model in [0, *walls]), way * 32
        for step in itertools.pairwise(way):
            lifts = (np.add(step, (0, 0, up)) for up in (0.1 / 32, 0.02, plan.body.step / 2 + 0.02))
            assert not all(hull_blocks(bsp, *lifted) for lifted in lifts), way * 32
    assert np.mean([hull_blocks(bsp, point, point - raised) for point in feet[::10]]) > 0.8


def test_bsp2_and_pak_give_the_same_level(data, real, tmp_path):
    maps = {
        "maps/one.bsp": bsp_bytes(HALL),
        "maps/two.bsp": (data / "bsp/lqdm2_bsp2.bsp").read_bytes(),
    }
    (path := tmp_path / "pak0.pak").write_bytes(pak_bytes(maps))
    baked = read_level(path, LevelOptions(level="two"))
    assert is_level(path)
    areas = [levels.area_of(each.floorplan) for each in (baked, real("lqdm2"))]
    assert areas[0] == pytest.approx(areas[1], rel=0.002)
    assert levels.spawns_joined(baked).all()


def test_a_room_is_its_floor_less_half_a_player(built):
    baked = built(HALL)
    assert (covered(baked) ^ shapely.box(16, 16, 496, 240)).area < 500
    assert (len(baked.floorplan.floors), baked.floorplan.inset) == (1, 0.5)
    assert heights(baked) == pytest.approx(0, abs=1e-3)
    assert baked.marks == [("info_player_start", pytest.approx((2, 4, 0), abs=0.01))]


@pytest.mark.parametrize(
    ("rise", "links"), [(18, set()), (19, {"drop", "jump"}), (44, {"drop", "jump"}), (47, {"drop"})]
)
def test_steps_are_walked_and_ledges_jumped(built, rise, links):
    above = {"classname": "item_armor1", "origin": "448 128 200"}
    baked = built([*HALL, Box((256, 0, 0), (512, 256, rise))], above)
    assert set(kinds(baked)) == links
    assert reaches(baked, (64, 128, 0), (448, 128, rise)) == (rise < 46)
    assert reaches(baked, (448, 128, rise), (64, 128, 0))
    assert (at(baked, 244, 132, rise) is None) == (rise > 40)  # where the player would overhang


@pytest.mark.parametrize("as_entity", [False, True])
def test_clip_brushes_and_walls_block_but_illusions_do_not(built, as_entity):
    wall = Box((250, 0, 0), (251, 256, 384), "stone" if as_entity else "clip")
    baked = (
        built(HALL, {"classname": "func_wall", "boxes": [wall]})
        if as_entity
        else built([*HALL, wall])
    )
    assert covered(baked).bounds[2] == pytest.approx(234, abs=1)
    baked = built(HALL, {"classname": "func_illusionary", "boxes": [wall]})
    assert reaches(baked, (64, 128, 0), (448, 128, 0))


def test_a_clip_bridge_is_kept_and_sky_is_no_floor(built):
    pit = [Box((0, 0, -300), (512, 256, -280), "sky1"), *room((0, 0, -300), (512, 256, 128))]
    banks = [Box((0, 0, -280), (128, 256, 0)), Box((384, 0, -280), (512, 256, 0))]
    baked = built([*pit, *banks, Box((128, 126, -8), (384, 130, 0), "clip")], max_jump=0)
    assert reaches(baked, (64, 128, 0), (448, 128, 0))
    assert heights(baked) == pytest.approx(0, abs=0.01)


def test_other_bodies_use_the_faces(built):
    boxes = [*HALL, Box((250, 0, 40), (258, 256, 384))]
    assert not reaches(built(boxes), (64, 128, 0), (448, 128, 0))
    baked = built(boxes, radius=0.25, height=1.0)
    assert reaches(baked, (64, 128, 0), (448, 128, 0))
    assert (baked.floorplan.inset, covered(baked).area) == (0, pytest.approx(512 * 256, rel=0.01))
    assert "clip brushes" in baked.notes[0]


def test_a_teleporter_is_taken_and_not_crossed(built):
    gate = {
        "classname": "trigger_teleport",
        "target": "up",
        "boxes": [Box((200, 0, 0), (208, 256, 384), "trigger")],
    }
    baked = built(
        [*HALL, BALCONY],
        gate,
        {"classname": "info_teleport_destination", "targetname": "up", "origin": "448 128 160"},
    )
    assert reaches(baked, (64, 128, 0), (448, 128, 160))
    assert not reaches(baked, (300, 128, 0), (64, 128, 0))
    assert not covered(baked).intersects(shapely.box(184.1, 0, 223.9, 256))


def test_a_jump_pad_throws_as_far_as_ballistics_says(built):
    pad = {
        "classname": "trigger_push",
        "angles": "-70 0 0",
        "speed": "65",
        "boxes": [Box((160, 112, 0), (192, 144, 8), "trigger")],
    }
    baked = built([*HALL, BALCONY], pad)
    assert reaches(baked, (64, 128, 0), (448, 128, 160))
    up = 650 * np.sin(np.radians(70))
    seconds = (up + np.sqrt(up**2 - 1600 * 160)) / 800
    throws = [
        link for link in baked.floorplan.links if link.kind == "jump_pad" and link.way[-1, 2] > 4.9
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
    baked = built([*HALL, BALCONY], lift, *stops, max_drop=0)
    assert reaches(baked, (64, 128, 0), (448, 128, 160))
    assert reaches(baked, (448, 128, 160), (64, 128, 0))
    assert [link.seconds for link in baked.floorplan.links] == pytest.approx(
        [2.1] * kinds(baked)["lift"], abs=0.15
    )
    assert not baked.doors


def test_leaves_that_touch_are_one_door(built):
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
    baked = built(HALL + walls, *leaves)
    (door,) = baked.doors.values()
    assert np.multiply(door.size, 32).tolist() == [8, 96, 96]
    corners = [[[252, south, 0], [260, south + 48, 96]] for south in (80, 128)]
    assert np.multiply(door.leaves, 32).tolist() == corners
    assert reaches(baked, (64, 128, 0), (448, 128, 0))


@pytest.mark.parametrize(("texture", "weight"), [("*water", 1), ("*slime", 8), ("*lava", 40)])
@pytest.mark.parametrize("level", [-16, -64])
def test_a_swimmer_gets_out_only_at_a_low_bank(built, texture, weight, level):
    pool = [Box((0, 0, -200), (256, 256, 0)), Box((256, 0, -200), (512, 256, level), texture)]
    baked = built(room((0, 0, -200), (512, 256, 128)) + pool)
    floors = at(baked, 64, 128, 0), at(baked, 448, 128, -200)
    assert [(*floor.slowing, floor.weight) for floor in floors] == [(1, 1), (1.5, weight)]
    assert reaches(baked, (448, 128, -200), (64, 128, 0)) == (level == -16)


def test_floor_that_nothing_reaches_is_dropped(built):
    assert heights(built([*HALL, BALCONY])).max() < 0.01  # nor the roof, though the map leaks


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
            baked = read_level(tmp_path / "map.bsp", LevelOptions())
            assert np.isfinite([floor.height for floor in baked.floorplan.floors]).all()
            assert all(0 < link.seconds < 1e6 for link in baked.floorplan.links)


def test_options_that_do_not_suit_a_map_are_refused(built):
    with pytest.raises(InputError, match="leave out --up"):
        built(HALL, up="y")
    with pytest.raises(InputError, match="no floor"):
        built(room((0, 0, 0), (128, 160, 128)), radius=3.5)
