"""`--structures`: what a bake stores, and what the exports write."""

import json
import zipfile

import numpy as np
import pytest
import shapely
import trimesh

import navcore
import navcore_bake
from navcore import InputError
from navcore.internal.floors import read_floorplan, read_mesh
from navcore.internal.maps import archive_of, manifest_of
from navcore_bake.pipeline import bake_map
from navcore_bake.recipe import read_recipe
from navcore_bake.recipe_files import files_of
from navcore_tools.scenario.baking import bake_for
from navcore_tools.scenario.reading import read_scenario
from tests import village
from tests.commands import run_here
from tests.levels import floor_at, joined, write_obj
from tests.terrain import write_dem

AT, ANGLE = (41.3, 38.7, 102.065), 0.6
HOUSE = village.placed(village.house(), AT, ANGLE)


def slope(folder, size=1.0):
    """Ground that rises 5% eastwards from 100 m."""
    east = np.arange(max(round(90 / size), 3)) * size
    return write_dem(folder / "slope.tif", np.tile(100 + east / 20, (len(east), 1)), size)


def bake(folder, triangles=HOUSE, size=1.0, **keys):
    keys = {"structures": write_obj(folder / "house.obj", triangles), "learn": "none"} | keys
    return navcore_bake.bake(slope(folder, size), folder / "a.nav", **keys)


def plan_of(terrain):
    return read_floorplan(archive_of(terrain), manifest_of(terrain).floorplan)


@pytest.mark.parametrize("size", [0.25, 1, 30, 90])
def test_a_house_has_its_floors_and_its_foot_at_any_cell_size(tmp_path, size):
    terrain = bake(tmp_path, size=size)
    plan, inside = plan_of(terrain), [village.DOWNSTAIRS, village.UPSTAIRS]
    assert joined(plan, village.placed(inside, AT, ANGLE)).all()
    corners = village.placed([(-4, -3, 0), (4, -3, 0), (4, 3, 0), (-4, 3, 0)], AT, ANGLE)
    foot, footprint = shapely.union_all(plan.feet), shapely.Polygon(corners[:, :2])
    assert footprint.buffer(0.05).covers(foot)
    assert (footprint.buffer(-0.1).boundary - foot).length < 1.3  # the door
    mesh = read_mesh(archive_of(terrain), manifest_of(terrain).floorplan)
    np.testing.assert_array_equal(mesh.vertices[mesh.triangles], HOUSE)
    assert set(manifest_of(terrain).sources) == {"slope.tif", "house.obj"}


def test_the_terrains_own_graph_is_unchanged_and_kept(tmp_path):
    def members():
        with zipfile.ZipFile(tmp_path / "a.nav") as archive:
            names = (name for name in archive.namelist() if name.startswith(("graph", "terrain")))
            return {name: archive.read(name) for name in names}

    bake(tmp_path, structures=None).close()
    bare = members()
    bake(tmp_path, radius=0.2, step=0.3, steepest_floor=30).close()
    assert members() == bare
    bake(tmp_path).close()
    moved = (str(write_obj(tmp_path / "moved.obj", HOUSE + (5, 0, 0.25))),)
    notes = bake_map(
        tmp_path / "slope.tif", tmp_path / "a.nav", learn="none", structures=moved
    ).notes
    assert "graph/adult" in notes[-1]
    assert "floors" not in notes[-1]


def test_several_files_are_filtered_together_and_lose_their_sky(tmp_path):
    sky = trimesh.creation.icosphere(1, 900).triangles
    shed = write_obj(tmp_path / "shed.obj", village.box((10, 10, 100), (14, 14, 103)))
    shed.write_text(f"o Shed\n{shed.read_text()}")
    write_obj(tmp_path / "house.obj", np.concatenate([HOUSE, sky]))
    recipe = tmp_path / "recipe.toml"
    recipe.write_text(f'source = "{slope(tmp_path).name}"\nstructures = ["house.obj", "shed.obj"]')
    assert {str(shed), str(tmp_path / "house.obj")} < set(files_of(read_recipe(recipe)))
    for exclude in [], ["shed"]:
        terrain = navcore_bake.bake(recipe, tmp_path / "a.nav", learn="none", exclude=exclude)
        assert (floor_at(plan_of(terrain), (12, 12, 103)) is None) == bool(exclude)
        assert "Left out a sky" in run_here("info", tmp_path / "a.nav")


def test_structures_for_another_origin_are_refused_or_noted(tmp_path):
    with pytest.raises(InputError, match="misses the terrain: they are in metres from the centre"):
        bake(tmp_path, HOUSE + (400_000, 3_800_000, 0))
    assert not (tmp_path / "a.nav").exists()
    assert "miss the ground" in manifest_of(bake(tmp_path, HOUSE - (0, 0, 102))).floorplan.notes[0]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"structures": "lost.glb"}, "cannot open lost.glb"),
        ({"structures": "arena.bsp"}, "takes .obj, .gltf and .glb"),
        ({"structures": None, "exclude": "Tree*"}, "--exclude is for a level.*--structures"),
        ({"triangles": HOUSE * np.nan}, "coordinates in .*house.obj"),
    ],
)
def test_bad_structures_are_named(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        bake(tmp_path, **keys)


def test_a_level_takes_no_structures(tmp_path):
    path = write_obj(tmp_path / "house.obj", HOUSE)
    with pytest.raises(InputError, match="--structures is for terrain"):
        navcore_bake.bake(path, tmp_path / "a.nav", structures=path)


@pytest.fixture(scope="module")
def housed(tmp_path_factory):
    bake(folder := tmp_path_factory.mktemp("housed")).close()
    return folder / "a.nav"


def test_an_exported_mesh_bakes_back_to_the_same_structures(housed, tmp_path):
    run_here("export", "mesh", housed, "-o", tmp_path / "all.glb")
    terrain = bake(tmp_path, structures=tmp_path / "all.glb", exclude="chunk_*")
    mesh = read_mesh(archive_of(terrain), manifest_of(terrain).floorplan)
    np.testing.assert_allclose(mesh.vertices[mesh.triangles], HOUSE, atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "suffix"), [("unity", "raw"), ("godot", "r32"), ("terrain3d", "exr")]
)
def test_a_heightmap_has_its_structures_beside_it(housed, tmp_path, kind, suffix):
    assert "a.structures.obj" in run_here("export", kind, housed, "-o", tmp_path / f"a.{suffix}")
    name = json.loads((tmp_path / f"a.{suffix}.json").read_text())["structures"]
    written = trimesh.load_mesh(tmp_path / name, process=False).triangles
    np.testing.assert_allclose(written[..., [0, 2, 1]] * (1, -1, 1), HOUSE, atol=1e-5)


def test_a_godot_scene_has_a_collider_of_the_structures(housed, tmp_path):
    run_here("export", "godot", housed, "-o", tmp_path / "a.tscn")
    text = (tmp_path / "a.tscn").read_text()
    numbers = text.split("PackedVector3Array(")[1].split(")")[0].split(",")
    faces = np.array(numbers, float).reshape(-1, 3, 3)
    np.testing.assert_allclose(faces[:, ::-1][..., [0, 2, 1]] * (1, -1, 1), HOUSE, atol=1e-5)
    assert 'shape = SubResource("groundStructures")' in text


def test_a_scenario_finds_its_structures_beside_it(tmp_path):
    write_obj(tmp_path / "house.obj", HOUSE)
    (path := tmp_path / "walk.toml").write_text(
        f'end = 600\n[terrain]\nsource = "{slope(tmp_path).name}"\n'
        'structures = "house.obj"\nmax_drop = 0\n'
        "[places.a]\nat = [5, 5]\n[places.b]\nat = [80, 80]\n"
        '[groups.walkers]\nrole = "traveller"\nstart = "a"\ngoal = "b"\n'
    )
    bake_for(read_scenario(path), tmp_path / "a.nav")
    info = manifest_of(navcore.load(tmp_path / "a.nav")).floorplan
    assert (info.triangles, info.voxels.max_drop) == (len(HOUSE), 0)
