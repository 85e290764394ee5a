"""Scenes as engines export them: skies, names of nodes, and crops."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
import shapely
import trimesh

import navcore
import navcore_bake
from navcore import InputError
from navcore_bake.level.meshes import read_meshes
from navcore_bake.level.options import LevelOptions
from navcore_bake.level.settings import mesh_settings
from tests.commands import run_here
from tests.levels import box, ground, quad, turned, two_storeys, write_obj


def read(path, bbox=None, **options):
    options = LevelOptions(**options)
    return read_meshes([path], options, mesh_settings(options), bbox)


def sphere(radius):
    return trimesh.creation.icosphere(2, radius).triangles


def dome(radius, squash=1.0):
    whole = trimesh.creation.uv_sphere(radius, (17, 12)).triangles
    return whole[whole[..., 2].mean(axis=1) > 0] * (1, 1, squash)


def plane(half, z=-0.1, parts=1):
    lines = np.linspace(-half, half, parts + 1)
    spans = list(itertools.pairwise(lines))
    return np.concatenate(
        [quad((w, s, z), (e, s, z), (e, n, z), (w, n, z)) for w, e in spans for s, n in spans]
    )


def cube(half):
    return box((-half,) * 3, (half,) * 3)


def loose_sides(half):
    side = quad(
        *(np.array([(-1.01, -1.01, 1), (1.01, -1.01, 1), (1.01, 1.01, 1), (-1.01, 1.01, 1)]))
    )
    return np.concatenate([np.roll(side * half * s, n, axis=2) for n in range(3) for s in (1, -1)])


SKIES = {
    "sphere": sphere(2000),
    "small sphere": sphere(150),
    "dome": dome(1000),
    "flat dome": dome(1500, 0.3),
    "sunken dome": dome(400) - (0, 0, 60),
    "cube": cube(1000),
    "turned cube": turned(cube(300), 0.4),
    "open cube": box((-500, -500, -0.1), (500, 500, 500))[2:],
    "loose sides": loose_sides(700),
    "clouds in a sphere": np.concatenate([sphere(3000), dome(900, 0.5)]),
}


@pytest.mark.parametrize("parts", [0, 1, 12])
@pytest.mark.parametrize("winding", [1, -1])
@pytest.mark.parametrize("name", SKIES)
def test_a_sky_is_left_out(tmp_path, name, winding, parts):
    level = np.concatenate([two_storeys(), *([plane(1000, parts=parts)] if parts else [])])
    path = write_obj(tmp_path / "a.obj", np.concatenate([level, SKIES[name][:, ::winding]]))
    scene, _, notes = read(path)
    np.testing.assert_array_equal(scene.corners, level)
    assert "sky" in notes[0]
    assert len(read(path, keep_sky=True).scene.triangles) == len(level) + len(SKIES[name])


@pytest.mark.parametrize(
    ("level", "sky"),
    [
        (ground(10, 6), sphere(40)),
        (plane(1000), dome(1000)),
        (np.concatenate([two_storeys(), plane(500, 0)]), box((-500, -500, 0), (500, 500, 400))[2:]),
    ],
)
def test_a_sky_is_told_from_the_ground_that_it_meets_or_encloses(tmp_path, level, sky):
    scene = read(write_obj(tmp_path / "a.obj", np.concatenate([level, sky]))).scene
    np.testing.assert_array_equal(scene.corners, level)


def cave():
    rock = trimesh.creation.icosphere(3, 120)
    rock.vertices *= np.random.default_rng(0).uniform(0.75, 1, (len(rock.vertices), 1))
    return rock.triangles[:, ::-1]


CRATE = box((1, 1, 0), (3, 3, 2))
BUILT = {
    "room": [box((-30, -30, 0), (30, 30, 25))[:, ::-1], CRATE],
    "empty hangar": [box((-150, -150, 0), (150, 150, 100))[:, ::-1]],
    "domed hall": [dome(55)[:, ::-1], plane(55, 0), CRATE],
    "domed hall on a plain": [dome(40), plane(1000), CRATE],
    "cave": [cave(), plane(100), CRATE],
    "tower": [box((-20, -20, 0), (20, 20, 300)), plane(1000), CRATE],
    "hill by a village": [dome(200) + (300, 0, 0), plane(1000), two_storeys()],
    "block on a plain": [box((-60, -60, 0), (60, 60, 120)), plane(1000)],
    "walled yard": [box((-150, -150, 0), (150, 150, 100))[4:], plane(150), CRATE],
}


@pytest.mark.parametrize("name", BUILT)
def test_what_is_built_is_no_sky(tmp_path, name):
    scene, _, notes = read(write_obj(tmp_path / "a.obj", np.concatenate(BUILT[name])))
    assert (len(scene.triangles), notes) == (sum(map(len, BUILT[name])), [])


@pytest.mark.parametrize(
    "name", ["nav_test.obj", "dungeon.obj", "godot_navigation_level.obj", "zdm2.glb"]
)
def test_real_levels_keep_all_but_an_added_sky(data, tmp_path, name):
    level = read(data / "mesh" / name, keep_sky=True).scene.corners
    assert len(read(data / "mesh" / name).scene.triangles) == len(level)
    path = write_obj(tmp_path / "a.obj", np.concatenate([level, sphere(500)]))
    assert len(read(path).scene.triangles) == len(level)


def write_named(path, parts):
    """`parts` are (name, parent, triangles). In an OBJ file a parent is an object of groups."""
    if path.suffix == ".obj":
        lines = []
        for name, parent, triangles in parts:
            lines += [f"o {parent}", f"g {name}"] if parent else [f"o {name}"]
            for triangle in triangles:
                lines += [*(f"v {x} {z} {-y}" for x, y, z in triangle), "f -3 -2 -1"]
        path.write_text("\n".join(lines))
        return path
    scene = trimesh.Scene()
    for name, parent, triangles in parts:
        mesh = trimesh.Trimesh(
            **trimesh.triangles.to_kwargs(triangles[..., [0, 2, 1]] * (1, 1, -1))
        )
        if parent:
            scene.graph.update(parent)
        scene.add_geometry(mesh, name, parent_node_name=parent)
    scene.export(path)
    return path


@pytest.fixture(params=["a.obj", "a.glb"])
def named(request, tmp_path):
    parts = [("Floor [1]", None, ground(9, 9)), ("Oak", "Trees", CRATE)]
    parts += [("Old Ash", "Trees", CRATE + (3, 0, 0)), ("Wall", "House", CRATE + (5, 0, 0))]
    return write_named(tmp_path / request.param, parts)


@pytest.mark.parametrize(
    ("options", "wests"),
    [
        ({"exclude": ("trees",)}, [0, 6]),
        ({"exclude": ("O*", "Floor [1]")}, [6]),
        ({"include": ("Tree?", "Fl*"), "exclude": ("old ash",)}, [0, 1]),
    ],
)
def test_nodes_are_chosen_by_their_names_and_their_ancestors(named, options, wests):
    corners = read(named, **options).scene.corners
    assert sorted(corners[..., 0].reshape(-1, 36).min(axis=1)) == wests


def test_a_pattern_that_matches_nothing_lists_the_names(named):
    with pytest.raises(InputError, match=r"--exclude 'Bush\*' matches no node.*Trees, O"):
        read(named, exclude=("Oak", "Bush*"))
    with pytest.raises(InputError, match="leave no faces"):
        read(named, exclude=("*",))


@pytest.mark.parametrize(("name", "is_sky"), [("SM_SkySphere", True), ("Skylight", False)])
def test_a_name_settles_a_dome_that_could_be_a_hall(tmp_path, name, is_sky):
    parts = [(name, None, dome(40)), ("Land", None, plane(1000)), ("Crate", None, CRATE)]
    assert bool(read(write_named(tmp_path / "a.glb", parts)).notes) == is_sky


@pytest.mark.parametrize("seed", range(4))
def test_a_crop_keeps_just_the_surface_in_its_box(tmp_path, seed):
    random = np.random.default_rng(seed)
    faces = np.pad(random.integers(-9, 9, (60, 3, 2)), ((0, 0), (0, 0), (0, 1))).astype(float)
    faces[..., 2] = faces[..., :2] @ (0.3, -0.2)
    kept = read(write_obj(tmp_path / "a.obj", faces), (-2, -1, 5, 4), scale=2).scene.corners / 2
    areas = shapely.area(shapely.polygons(faces[..., :2]) & shapely.box(-2, -4, 5, 1))
    ups = [np.cross(f[:, 1] - f[:, 0], f[:, 2] - f[:, 0])[:, 2] / 2 for f in (faces, kept)]
    assert ups[1].clip(0).sum() == pytest.approx(areas[ups[0] > 0].sum())
    assert np.abs(ups[1]).sum() == pytest.approx(areas.sum())
    np.testing.assert_allclose(kept[..., 2], kept[..., :2] @ (0.3, -0.2), atol=1e-9)


def test_a_crop_that_misses_says_what_the_source_covers(tmp_path):
    with pytest.raises(InputError, match=r"least x,least z.*covers 0,-6,9,0"):
        read(write_obj(tmp_path / "a.obj", ground(9, 6)), (1, 1, 5, 5))


def test_the_function_bakes_what_the_command_does(named, tmp_path):
    paths = [tmp_path / f"{name}.nav" for name in ("command", "function", "recipe")]
    run_here("bake", named, "-o", paths[0], "--learn=none", "--exclude=Trees", "--bbox=0,-5,9,0")
    level = navcore_bake.bake(
        named, paths[1], learn="None", exclude="Trees", bbox=np.array([0, -5, 9, 0]), step=None
    )
    recipe = tmp_path / "recipe.toml"
    recipe.write_text(f'source = "{named.name}"\nexclude = ["Trees"]\nlearn = "auto"')
    navcore_bake.bake(recipe, str(paths[2]), learn="none", bbox="0,-5,9,0")
    assert paths[0].read_bytes() == paths[1].read_bytes() == paths[2].read_bytes()
    assert isinstance(level, navcore.Map)
    assert level.height_at([(2, 2, 0)]) == pytest.approx(0)
    assert level.nodes[:, 1].max() < 5


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"profile": "mule"}, "did you mean 'profiles'"), ({"radius": "wide"}, "radius: expected")],
)
def test_the_function_names_a_wrong_key(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        navcore_bake.bake(write_obj(tmp_path / "a.obj", ground(4, 4)), tmp_path / "a.nav", **keys)
    assert not (tmp_path / "a.nav").exists()


def test_the_package_is_quick_to_import():
    check = "import sys, navcore_bake; assert not {'numpy', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
