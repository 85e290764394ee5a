"""Mesh levels, from their files to their floors."""

import json
import shutil
from pathlib import Path

import click
import msgspec
import numpy as np
import pytest
import trimesh
from click.testing import CliRunner

from navcore import InputError, LimitError, NavError
from navcore.internal.maps import Profile
from navcore_bake.level.formats import is_level
from navcore_bake.level.obj import read_obj
from navcore_bake.level.options import LevelOptions
from navcore_bake.level.reading import read_level
from navcore_bake.options import with_options
from navcore_bake.source_options import LEVEL_OPTIONS
from tests import levels
from tests.benchmarks import recast
from tests.levels import box, floor_at, ground, joined, level_of
from tests.oracles.levels import triangles_block


def read_floorplan(path, **options):
    return read_level(path, LevelOptions(**options)).floorplan


def floorplan_of(folder, triangles, **options):
    return level_of(folder, triangles, **options).floorplan


def check_body_fits(level, count):
    """Floors lie on the triangles with room above, and links pass through none."""
    plan, faces = level.floorplan, level.mesh.vertices[level.mesh.triangles]
    body, feet = plan.body, levels.random_points(plan, count, 0.1)[:, None]
    assert not triangles_block(faces, feet + [(0, 0, body.step), (0, 0, 1.5)]).any()
    assert triangles_block(faces, feet + [(0, 0, body.step), (0, 0, -body.step)]).mean() > 0.98
    for link in plan.links:
        legs = np.stack([link.way[:-1], link.way[1:]], 1)
        for up in body.step, body.height - 0.01:
            assert not triangles_block(faces, legs + (0, 0, up)).any()


@pytest.mark.parametrize(
    ("level", "ends"),
    [
        (levels.two_storeys(), [(16, 6, 0), (16, 6, 3), (8, 11, 1.5), (9.45, 1, 1.4)]),
        (levels.spiral(), [(9, 4, 0), (6.8, 4.2, 5.85)]),
    ],
)
def test_stairs_and_ramps_join_storeys(tmp_path, level, ends):
    baked = level_of(tmp_path, level, max_drop=0)
    check_body_fits(baked, 200)
    assert joined(baked.floorplan, ends).all()


@pytest.mark.parametrize("height", [1.79, 1.8])
def test_a_tunnel_needs_headroom(tmp_path, height):
    plan = floorplan_of(tmp_path, levels.tunnel(height))
    assert (floor_at(plan, (8, 2, 0)) is None) == (height < 1.8)


def test_the_smallest_body_gets_floors_that_the_usual_one_lacks(tmp_path):
    path = levels.write_obj(tmp_path / "level.obj", levels.tunnel())
    profiles = Profile(name="adult"), Profile(name="child", height=1.0)
    plan = read_level(path, LevelOptions(), profiles).floorplan
    assert plan.body.height == 1.0
    slowing = [plan.floors[floor_at(plan, (x, 2, 0))].slowing for x in (3, 8)]
    np.testing.assert_equal(slowing, [(1, 1), (np.nan, 1)])


@pytest.mark.parametrize(
    ("level", "options", "down", "up"),
    [
        (levels.ledge(0.4), {"max_drop": 0}, True, True),
        (levels.ledge(0.41), {"max_drop": 0}, False, False),
        (levels.ledge(0.6), {"max_drop": 0, "step": 0.7}, True, True),
        (levels.ledge(1.5), {}, True, False),
        (levels.ledge(2.1), {}, False, False),
        (levels.ledge(1.5), {"max_jump": 1.6}, True, True),
        (levels.ledge(1.5), {"max_jump": 1.4}, True, False),
        (levels.gap(1.5), {}, False, False),
        (levels.gap(1.5), {"max_jump": 0.5}, True, True),
        (levels.gap(3.5), {"max_jump": 0.5}, False, False),
    ],
)
def test_steps_drops_and_jumps(tmp_path, level, options, down, up):
    baked = level_of(tmp_path, level, **options)
    ways = joined(baked.floorplan, [(3, 3, level[..., 2].max()), (11, 3, 0)])
    assert ways.tolist() == [[True, down], [up, True]]
    assert len(baked.floorplan.links) <= 12
    assert all(link.seconds > 0 for link in baked.floorplan.links)
    check_body_fits(baked, 10)


@pytest.mark.parametrize(("degrees", "steepest"), [(44, None), (46, None), (46, 50)])
def test_a_steep_slope_is_a_wall(tmp_path, degrees, steepest):
    top = 3 * np.tan(np.radians(degrees))
    parts = ground(9, 3), levels.ramp((3, 0, 0), (6, 3, 0), 0, top), box((6, 0, 0), (9, 3, top))
    plan = floorplan_of(tmp_path, np.concatenate(parts), steepest_floor=steepest)
    assert joined(plan, [(1, 1, 0), (8, 1, top)])[0, 1] == (degrees < (steepest or 45))


def test_a_solid_has_no_floor_inside_but_a_room_has(tmp_path):
    crate, room = box((1, 1, 0), (5, 5, 3)), box((7, 1, 0), (11, 5, 3))[:, ::-1]
    baked = level_of(tmp_path, np.concatenate([ground(12, 6), crate, room]))
    places = (3, 3, 0), (3, 3, 3), (9, 3, 0), (9, 3, 3)
    has_floor = [floor_at(baked.floorplan, place) is not None for place in places]
    assert has_floor == [False, True, True, False]
    assert "inside solids" in baked.notes[0]


@pytest.mark.parametrize("share", [0.3, 1.0])
def test_wrong_winding_changes_no_walk(tmp_path, share):
    level = levels.two_storeys()
    flipped = np.random.default_rng(0).random(len(level)) < share
    level[flipped] = level[flipped, ::-1]
    assert joined(floorplan_of(tmp_path, level), [(16, 6, 0), (16, 6, 3), (8, 11, 1.5)]).all()


@pytest.mark.parametrize("angle", [0, 0.4])
def test_a_scene_with_a_vast_plane_a_sky_and_planks_needs_no_flags(tmp_path, angle):
    plane = levels.quad((-1e3, -1e3, -3), (1e3, -1e3, -3), (1e3, 1e3, -3), (-1e3, 1e3, -3))
    planks = [box((6 + x, 2, -0.05), (6.2 + x, 4, 0)) for x in np.arange(0.05, 3.9, 0.28)]
    sky = trimesh.creation.icosphere(2, 1500).triangles
    scene = np.concatenate([levels.gap(4), *planks, plane, sky])
    baked = level_of(tmp_path, levels.turned(scene, angle))
    points = levels.turned(np.array([(3, 3, 0), (13, 3, 0), (900, -900, -3), (8, 3, -3)]), angle)
    assert joined(baked.floorplan, points).tolist() == [[1, 1, 0, 0]] * 2 + [[0, 0, 1, 1]] * 2
    assert len(baked.notes) == 1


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
    plan = read_floorplan(path, up="z")
    assert floor_at(plan, (4, 4, 0), 1) is None
    assert levels.area_of(plan) == pytest.approx(2 * 27, rel=0.01)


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
        plan = read_floorplan(path)
        assert is_level(path)
        assert [floor.height for floor in plan.floors] == pytest.approx([13, 13])
        assert None not in (floor_at(plan, (4, -2, 13)), floor_at(plan, (-4, -2, 13)))
    assert set(read_level(path, LevelOptions()).hashes) == {"model.gltf", "my level.bin"}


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
        read_floorplan(write_gltf(tmp_path, scene, edit))


def test_a_camera_takes_nothing_with_it(tmp_path, scene):
    def add_cameras(header):
        header["cameras"] = [{"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}]
        for node in header["nodes"]:
            node["camera"] = 0

    (tmp_path / "level.glb").write_bytes(
        scene.export(file_type="glb", tree_postprocessor=add_cameras)
    )
    for path in tmp_path / "level.glb", write_gltf(tmp_path, scene, add_cameras):
        plan = read_floorplan(path)
        assert None not in (floor_at(plan, (4, -2, 13)), floor_at(plan, (-4, -2, 13)))


def test_a_room_whose_faces_point_outwards_can_be_kept(tmp_path):
    room = box((0, 0, 0), (6, 6, 3))
    assert floor_at(floorplan_of(tmp_path, room), (3, 3, 0)) is None
    assert floor_at(floorplan_of(tmp_path, room, keep_hidden=True), (3, 3, 0)) is not None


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
                read_floorplan(path)
            except NavError:
                refused += 1
        assert refused > 10


def test_a_wrong_scale_or_axis_names_its_flag(tmp_path):
    level = levels.two_storeys()
    assert "set --scale" in level_of(tmp_path, level * 100, voxel_size=1).notes[0]
    with pytest.raises(InputError, match="--scale"):
        level_of(tmp_path, level / 100)
    assert "The level is" not in str(level_of(tmp_path, level * 100, scale=0.01).notes)
    assert "--up y" in level_of(tmp_path, level, up="z").notes[0]


def test_a_level_over_the_limit_names_the_flags_that_help(tmp_path, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_VOXEL_COLUMNS", "100000")
    with pytest.raises(LimitError, match=r"--scale.*--voxel-size"):
        level_of(tmp_path, levels.two_storeys(), voxel_size=0.01)
    assert level_of(tmp_path, levels.two_storeys(), voxel_size=0.2).floorplan.floors


@pytest.mark.parametrize(
    "options",
    [
        {"radius": -1},
        {"scale": 0},
        {"height": np.nan},
        {"step": 2},
        {"voxel_size": 0},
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
    check_body_fits(read_level(data / "mesh" / name, LevelOptions()), 600)


@pytest.mark.slow
@pytest.mark.skipif(
    not (shutil.which("g++") and Path("/usr/include/recastnavigation").is_dir()),
    reason="needs g++ and librecast-dev",
)
@pytest.mark.parametrize("name", ["nav_test.obj", "dungeon.obj"])
def test_reachability_agrees_with_recast(data, make_map, tmp_path_factory, name):
    mesh = read_level(data / "mesh" / name, recast.SAME_BODY).mesh
    level = make_map(data / "mesh" / name, **msgspec.structs.asdict(recast.SAME_BODY))
    navmesh = recast.Navmesh(mesh.vertices, mesh.triangles, tmp_path_factory.getbasetemp())
    for points in (
        recast.surface_points(mesh, 8000, np.random.default_rng(0)),
        navmesh.random_points(8000),
    ):
        agreed, is_joined = recast.agreement(level, navmesh, points)
        assert agreed >= 0.98
        assert 0.1 < is_joined < 0.9
