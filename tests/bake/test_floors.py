import json
import shutil
from pathlib import Path

import click
import msgspec
import numpy as np
import pytest
import trimesh
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components, dijkstra

from navcore import InputError, LimitError, NavError
from navcore_bake.level.floorplan import DIRECTIONS
from navcore_bake.level.formats import is_level
from navcore_bake.level.obj import read_obj
from navcore_bake.level.options import LevelOptions
from navcore_bake.level.reading import read_floorplan
from navcore_bake.options import with_options
from navcore_bake.source_options import LEVEL_OPTIONS
from tests import levels
from tests.benchmarks import recast
from tests.levels import box, floorplan_of, ground, node_at, points_of, quad, turned
from tests.oracles.levels import depth_in_body, triangles_block


def distance(plan, start, goal):
    return dijkstra(levels.graph_of(plan), indices=node_at(plan, start))[node_at(plan, goal)]


def check_body_fits(plan, count):
    faces, body = plan.vertices[plan.triangles].astype(float), plan.body
    steps = levels.random_steps(plan, count)
    assert not triangles_block(faces, steps[:, 1:3] + (0, 0, 0.01)).any()
    assert (
        triangles_block(faces, steps[:, [0, 0]] + [(0, 0, 0.01), (0, 0, -2 * body.step)]).mean()
        > 0.98
    )
    for feet in steps[:, 0]:
        # A slope or a stair rises within the body's radius, and the legs are on that.
        assert depth_in_body(faces, feet, body.radius, body.height * 0.6, body.height - 1e-3) < 1e-3
    for link in plan.links:
        way = levels.way_of(plan, link)
        for up in 0.01, body.height - 0.01:
            assert not triangles_block(faces, np.stack([way[:-1], way[1:]], 1) + (0, 0, up)).any()


def check_grid(plan):
    assert (np.lexsort((plan.heights, *plan.cells.T)) == np.arange(len(plan.cells))).all()
    assert (
        np.abs(plan.heights[plan.neighbours[:, ::2]] - plan.heights[:, None]).max(
            where=plan.neighbours[:, ::2] >= 0, initial=0
        )
        < plan.body.step + 1e-3
    )
    assert (plan.cells.max(axis=0) + 1).tolist() == list(plan.shape[::-1])
    for k, step in enumerate(DIRECTIONS):
        tails = np.flatnonzero(plan.neighbours[:, k] >= 0)
        heads = plan.neighbours[tails, k]
        assert (plan.cells[heads] - plan.cells[tails] == step).all()
        assert (plan.neighbours[heads, k ^ 4] == tails).all()
        for one, other in [(k - 1, (k + 1) % 8), ((k + 1) % 8, k - 1)] * (k % 2):
            assert (plan.neighbours[plan.neighbours[tails, one], other] == heads).all()


def test_two_storeys_are_joined_by_the_stair_and_the_ramp(tmp_path):
    plan = floorplan_of(tmp_path, levels.two_storeys(), max_drop=0)
    check_grid(plan)
    check_body_fits(plan, 200)
    assert distance(plan, (7, 1, 0), (13, 1, 3)) < 9
    assert distance(plan, (3, 11, 0), (13, 11, 3)) < 11
    assert distance(plan, (16, 6, 0), (16, 6, 3)) > 20
    assert plan.headroom[[node_at(plan, (16, 6, z)) for z in (0, 3)]] == pytest.approx(
        [2.8, np.inf]
    )
    on_ramp, on_stair = node_at(plan, (8, 11, 1.5)), node_at(plan, (9.45, 1, 1.4))
    assert plan.steepness[[on_ramp, on_stair]] == pytest.approx([3 / 8, 0])
    assert node_at(plan, (11.5, 11, 0)) is None  # inside the ramp


def test_a_spiral_is_climbed_turn_by_turn(tmp_path):
    plan = floorplan_of(tmp_path, levels.spiral())
    check_grid(plan)
    check_body_fits(plan, 200)
    assert 2 * 2 * np.pi * 1.3 < distance(plan, (7, 4, 0), (6.8, 4.2, 5.85)) < 30


@pytest.mark.parametrize(("height", "is_short"), [(1.79, False), (1.8, True)])
def test_a_tunnel_needs_headroom(tmp_path, height, is_short):
    plan = floorplan_of(tmp_path, levels.tunnel(height))
    assert (distance(plan, (4, 2, 0), (12, 2, 0)) < 8.2) == is_short


def test_the_smallest_body_gets_floors_that_the_usual_one_lacks(tmp_path):
    path = levels.write_obj(tmp_path / "level.obj", levels.tunnel())
    plan = read_floorplan(path, LevelOptions(), None, lambda body: body._replace(height=1.0))
    assert (plan.body.height, plan.usual_body.height) == (1.0, 1.8)
    assert plan.headroom[node_at(plan, (5.85, 2, 0))] == pytest.approx(1.2)


@pytest.mark.parametrize(
    ("level", "options", "down", "up"),
    [
        (levels.ledge(0.4), {"max_drop": 0}, True, True),
        (levels.ledge(0.41), {"max_drop": 0}, False, False),
        (levels.ledge(1.5), {}, True, False),
        (levels.ledge(2.1), {}, False, False),
        (levels.ledge(1.5), {"max_jump": 1.6}, True, True),
        (levels.ledge(1.5), {"max_jump": 1.4}, True, False),
        (levels.gap(1.5), {}, False, False),
        (levels.gap(1.5), {"max_jump": 0.5}, True, True),
        (levels.gap(3.0), {"max_jump": 0.5}, False, False),
    ],
)
def test_steps_drops_and_jumps(tmp_path, level, options, down, up):
    plan = floorplan_of(tmp_path, level, **options)
    ends = (3, 3, level[..., 2].max()), (11, 3, 0)
    assert np.isfinite([distance(plan, *ends), distance(plan, *ends[::-1])]).tolist() == [down, up]
    assert len(plan.links) <= 12
    assert all(link.seconds > 0 for link in plan.links)
    check_body_fits(plan, 10)


@pytest.mark.parametrize("degrees", [44, 46])
def test_a_steep_slope_is_a_wall(tmp_path, degrees):
    top = 3 * np.tan(np.radians(degrees))
    parts = ground(9, 3), levels.ramp((3, 0, 0), (6, 3, 0), 0, top), box((6, 0, 0), (9, 3, top))
    plan = floorplan_of(tmp_path, np.concatenate(parts))
    assert np.isfinite(distance(plan, (1, 1, 0), (8, 1, top))) == (degrees < 45)


@settings(max_examples=25)
@given(
    st.sampled_from([0, np.pi / 4, np.pi / 2]) | st.floats(0, 7),
    st.sampled_from([3, 3.05]) | st.floats(2, 4),
    st.sampled_from([0.1, 0.25, 0.5]),
)
def test_a_wall_of_no_thickness_is_never_crossed(tmp_path_factory, angle, x, cell_size):
    wall = quad((x, -1, 0), (x, 7, 0), (x, 7, 3), (x, -1, 3))
    level = turned(np.concatenate([ground(6, 6), wall]), angle)
    plan = floorplan_of(tmp_path_factory.getbasetemp(), level, cell_size, max_jump=1.0)
    across, regions = (
        turned(points_of(plan), -angle)[:, 0] - x,
        connected_components(levels.graph_of(plan))[1],
    )
    assert not set(regions[across < 0]) & set(regions[across > 0])
    assert np.abs(across).min() >= 0.3 + cell_size / 2 - 1e-3


@settings(max_examples=12)
@given(st.integers(0, 2**32))
def test_the_body_fits_among_random_clutter(tmp_path_factory, seed):
    random = np.random.default_rng(seed)
    corners = random.uniform((0, -3, -1), (6, 3, 2.5), (10, 3))
    clutter = [
        turned(box(low, low + random.uniform(0.01, 2, 3)), random.random()) for low in corners
    ]
    shards = random.uniform(0, 8, (3, 1, 3)) * (1, 1, 0.3) + random.normal(size=(3, 3, 3))
    level = np.concatenate([ground(8, 8), shards, *clutter])
    plan = floorplan_of(tmp_path_factory.getbasetemp(), level, max_jump=1.0)
    check_grid(plan)
    check_body_fits(plan, 60)


@pytest.mark.parametrize(
    ("angle", "width", "is_open"),
    [
        (0, 0.9, True),
        (0.013, 1.0, True),
        (0.5, 1.1, True),
        (np.pi / 4, 1.1, True),
        (np.pi / 4, 1.0, False),
    ],
)
def test_a_doorway_is_open_or_a_note_says_how_to_open_it(tmp_path, angle, width, is_open):
    walls = box((3, 0, 0), (3.2, 2.53, 3)), box((3, 2.53 + width, 0), (3.2, 6, 3))
    level = turned(np.concatenate([ground(6, 6), *walls]), angle)
    plan = floorplan_of(tmp_path, level)
    assert any("--cell-size 0.05" in note for note in plan.notes) != is_open
    plan = plan if is_open else floorplan_of(tmp_path, level, 0.05)
    assert distance(plan, *turned(np.array([(1, 3, 0), (5, 3, 0)]), angle)) < 5


def test_a_rough_wall_is_not_a_stair(tmp_path):
    ledges = [box((3 + 0.1 * n, 0, 0), (8, 3, 0.35 * (n + 1))) for n in range(10)]
    plan = floorplan_of(tmp_path, np.concatenate([ground(8, 3), *ledges]))
    assert distance(plan, (1, 1, 0), (7, 1, 3.5)) == np.inf


def test_a_solid_has_no_floor_inside_but_a_room_has(tmp_path):
    crate, room = box((1, 1, 0), (5, 5, 3)), box((7, 1, 0), (11, 5, 3))[:, ::-1]
    plan = floorplan_of(tmp_path, np.concatenate([ground(12, 6), crate, room]))
    places = (3, 3, 0), (3, 3, 3), (9, 3, 0), (9, 3, 3)
    assert [node_at(plan, place) is not None for place in places] == [False, True, True, False]
    assert "inside solids" in plan.notes[0]


@pytest.mark.parametrize("share", [0.3, 1.0])
def test_wrong_winding_changes_no_walk(tmp_path, share):
    level = levels.two_storeys()
    walk = distance(floorplan_of(tmp_path, level), (16, 6, 0), (16, 6, 3))
    flipped = np.random.default_rng(0).random(len(level)) < share
    level[flipped] = level[flipped, ::-1]
    assert distance(floorplan_of(tmp_path, level), (16, 6, 0), (16, 6, 3)) == pytest.approx(
        walk, rel=0.01
    )


def test_obj_as_exporters_write_it(tmp_path):
    corners = (6, 0), (6, 3), (3, 3), (3, 6), (0, 6), (0, 0)
    storeys = [
        f"o étage {z}\nusemtl lost\nvt 0 0\n"
        + "".join(f"v\t{x} {y} {z} 1 0 0\n" for x, y in corners)
        + "f -6/1 -5/1 -4/1 \\\n -3/1 -2/1 -1/1 # an L\nl 1 2\n"
        for z in (0, 3)
    ]
    path = tmp_path / "LEVEL.OBJ"
    path.write_text("mtllib lost.mtl\n" + "".join(storeys), "cp1252", newline="\r\n")
    plan = read_floorplan(path, LevelOptions(up="z"))
    assert node_at(plan, (4, 4, 0), 1) is None
    assert (plan.heights == 0).sum() == (plan.heights == 3).sum() > 2000


def test_obj_agrees_with_trimesh_where_that_is_right(data):
    path = data / "mesh/godot_navigation_level.obj"
    ours, theirs = (
        trimesh.Trimesh(*read_obj(path)[:2]),
        trimesh.load_mesh(path, skip_materials=True),
    )
    assert (ours.area, len(ours.faces)) == (pytest.approx(theirs.area), len(theirs.faces))


@pytest.fixture
def scene():
    """One block, placed twice under a raised parent: as it is, and mirrored."""
    block = trimesh.Trimesh(**trimesh.triangles.to_kwargs(box((2, 0, 0), (6, 3, 4))))
    scene = trimesh.Scene()
    scene.graph.update("parent", matrix=trimesh.transformations.translation_matrix((0, 10, 0)))
    scene.add_geometry(block, "plain", "block", "parent")
    scene.graph.update("mirrored", "parent", matrix=np.diag([-1.0, 1, 1, 1]), geometry="block")
    return scene


def write_gltf(folder, scene, edit=lambda header: None):
    for name, content in scene.export(file_type="gltf", merge_buffers=True).items():
        (folder / name).write_bytes(content)
    header = json.loads((path := folder / "model.gltf").read_text())
    (folder / header["buffers"][0]["uri"]).rename(folder / "my level.bin")
    header["buffers"][0]["uri"] = "my%20level.bin"
    edit(header)
    path.write_text(json.dumps(header), "utf-8-sig")
    return path


def test_gltf_nodes_place_and_mirror_their_meshes(tmp_path, scene):
    scene.export(tmp_path / "level.glb")
    lost = {"images": [{"uri": "lost.png"}]}
    for path in (
        tmp_path / "level.glb",
        write_gltf(tmp_path, scene, lambda header: header.update(lost)),
    ):
        plan = read_floorplan(path, LevelOptions())
        assert is_level(path)
        assert (plan.heights == 13).all()
        assert None not in (node_at(plan, (4, -2, 13)), node_at(plan, (-4, -2, 13)))
    assert set(plan.hashes) == {"model.gltf", "my level.bin"}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda header: header["buffers"][0].update(uri="file:///level.bin"), "outside its own"),
        (lambda header: header["buffers"][0].update(uri="../level.bin"), "outside its own"),
        (lambda header: header["buffers"][0].update(uri="lost.bin"), "cannot open .*lost.bin"),
        (lambda header: header.update(extensionsUsed=["KHR_draco_mesh_compression"]), "Draco"),
        (lambda header: header.pop("accessors"), "corrupt"),
        (lambda header: header["nodes"][-1].update(mesh=7), "corrupt"),
        (lambda header: header["nodes"][-1].update(skin=0), "a skinned mesh"),
        (lambda header: header["meshes"][0].update(weights=[0.5]), "a morphed mesh"),
    ],
)
def test_gltf_that_cannot_be_read_says_why(tmp_path, scene, edit, message):
    with pytest.raises(InputError, match=message):
        read_floorplan(write_gltf(tmp_path, scene, edit), LevelOptions())


def test_a_camera_takes_nothing_with_it(tmp_path, scene):
    def add_cameras(header):
        header["cameras"] = [{"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}]
        for node in header["nodes"]:
            node["camera"] = 0

    (tmp_path / "level.glb").write_bytes(
        scene.export(file_type="glb", tree_postprocessor=add_cameras)
    )
    for path in tmp_path / "level.glb", write_gltf(tmp_path, scene, add_cameras):
        plan = read_floorplan(path, LevelOptions())
        assert None not in (node_at(plan, (4, -2, 13)), node_at(plan, (-4, -2, 13)))


def test_a_room_whose_faces_point_outwards_can_be_kept(tmp_path):
    room = box((0, 0, 0), (6, 6, 3))
    assert node_at(levels.floorplan_of(tmp_path, room), (3, 3, 0)) is None
    assert node_at(levels.floorplan_of(tmp_path, room, keep_hidden=True), (3, 3, 0)) is not None


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_damaged_meshes_fail_cleanly(tmp_path, scene, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_CELLS", "100000")
    scene.export(tmp_path / "level.glb")
    random = np.random.default_rng(0)
    for path in tmp_path / "level.glb", levels.write_obj(tmp_path / "level.obj", levels.ledge()):
        whole, refused = np.fromfile(path, np.uint8), 0
        for trial in range(40):
            damaged = whole[: random.integers(1, len(whole))].copy() if trial % 2 else whole.copy()
            damaged[random.integers(len(damaged), size=2)] = random.integers(256, size=2)
            damaged.tofile(path)
            try:
                read_floorplan(path, LevelOptions())
            except NavError:
                refused += 1
        assert refused > 10


def test_a_wrong_scale_or_axis_names_its_flag(tmp_path):
    level = levels.two_storeys()
    with pytest.raises(LimitError, match=r"2,00\d by 1,20\d m.*--cell-size.*--scale"):
        floorplan_of(tmp_path, level * 100, 0.1)
    with pytest.raises(LimitError, match="--scale"):
        floorplan_of(tmp_path, level * 100)
    with pytest.raises(InputError, match="--scale"):
        floorplan_of(tmp_path, level / 100)
    assert not any(
        "The level is" in note for note in floorplan_of(tmp_path, level * 100, scale=0.01).notes
    )
    assert "--up y" in floorplan_of(tmp_path, level, up="z").notes[0]


@pytest.mark.parametrize("limit", ["CELLS", "LEVEL_PATCHES", "LEVEL_NODES"])
def test_the_cell_size_that_a_refusal_offers_fits(tmp_path, monkeypatch, limit):
    monkeypatch.setenv(f"NAVCORE_MAX_{limit}", "10000")
    with pytest.raises(LimitError) as refusal:
        floorplan_of(tmp_path, levels.two_storeys(), 0.1)
    offered = float(str(refusal.value).split("--cell-size ")[1].split(";")[0])
    assert floorplan_of(tmp_path, levels.two_storeys(), offered).cell_size == offered


@pytest.mark.parametrize(
    "options",
    [
        {"radius": -1},
        {"scale": 0},
        {"height": np.nan},
        {"step": 2},
        {"steepest_floor": 90},
        {"level": "e1m1"},
    ],
)
def test_bad_options_name_their_flag(tmp_path, options):
    with pytest.raises(InputError, match="--" + next(iter(options)).replace("_", "-")):
        floorplan_of(tmp_path, ground(3, 3), **options)


def test_flags_are_the_options_fields():
    seen = {}
    command = click.command()(with_options(lambda **flags: seen.update(flags), *LEVEL_OPTIONS))
    CliRunner().invoke(command, ["--up", "Z", "--max-drop", "0"], catch_exceptions=False)
    assert set(seen) == set(LevelOptions.__struct_fields__)
    assert msgspec.convert(seen, LevelOptions) == LevelOptions(up="z", max_drop=0)
    assert not is_level(Path("valley.tif"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["nav_test.obj", "dungeon.obj", "godot_navigation_level.obj", "zdm2.glb"]
)
def test_the_body_fits_in_real_meshes(data, name):
    plan = read_floorplan(data / "mesh" / name, LevelOptions())
    check_grid(plan)
    check_body_fits(plan, 600)


@pytest.mark.slow
@pytest.mark.skipif(
    not (shutil.which("g++") and Path("/usr/include/recastnavigation").is_dir()),
    reason="needs g++ and librecast-dev",
)
@pytest.mark.parametrize("name", ["nav_test.obj", "dungeon.obj"])
def test_reachability_agrees_with_recast(data, tmp_path_factory, name):
    plan = read_floorplan(data / "mesh" / name, recast.SAME_BODY)
    navmesh = recast.Navmesh(plan.vertices, plan.triangles, tmp_path_factory.getbasetemp())
    for points in (
        recast.surface_points(plan, 8000, np.random.default_rng(0)),
        navmesh.random_points(8000),
    ):
        agreed, joined = recast.agreement(plan, navmesh, points)
        assert agreed >= 0.98
        assert 0.1 < joined < 0.9
