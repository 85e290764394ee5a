import shutil
from pathlib import Path

import numpy as np
import pytest

import navcore
from navcore.storage.archive import Archive
from navcore_bake.pipeline import bake_map
from navcore_bake.recipe import read_recipe
from tests.commands import run_here
from tests.layers import layer
from tests.sources import write_image
from tests.terrain import hills, write_dem

ROOT = Path(__file__).parents[2]
RECIPE = """\
version = 1
source = "data/dem.tif"
output = "out/map.nav"
cell_size = 12.5
z_scale = 0.5
sea_level = 17.5
profiles = ["tobler", "data/own.toml"]
neighbours = 16
learn = "none"

[[layers]]
kind = "cost"
file = "data/cost.tif"
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    write_dem(tmp_path / "data/dem.tif", hills(20, 24, seed=1))
    write_dem(tmp_path / "data/cost.tif", np.full((20, 24), 2.5))
    (tmp_path / "data/own.toml").write_text("speed = 2")
    (tmp_path / "recipe.toml").write_text(RECIPE)
    return tmp_path


def test_a_recipe_bakes_the_same_file_as_its_flags(folder, monkeypatch):
    run_here("bake", folder / "recipe.toml")
    monkeypatch.chdir(folder / "data")
    flags = "--cell-size 12.5 --z-scale 0.5 --sea-level 17.5 --neighbours 16 --learn none "
    flags += "--profile tobler --profile own.toml --cost-raster cost.tif -o flags.nav"
    run_here("bake", "dem.tif", *flags.split())
    assert Path("flags.nav").read_bytes() == (folder / "out/map.nav").read_bytes()
    terrain = navcore.load("flags.nav")
    assert (terrain.cell_size, terrain.profiles) == (12.5, ("tobler", "own"))
    assert np.nanmin(terrain.heights) > 17.5
    assert str(folder) not in str(Archive("flags.nav").manifest)


def test_flags_override_a_recipe_and_only_what_changed_is_baked_again(folder):
    run_here("bake", folder / "recipe.toml")
    text = run_here("bake", folder / "recipe.toml", "--profile", "length", "--profile", "tobler")
    assert "graph/tobler" in text.partition("kept from the previous map")[2]
    before = navcore.load(folder / "out/map.nav").cost_field((100, 100), "tobler")
    other = write_dem(folder / "other.tif", np.full((20, 24), 5.0))
    run_here("bake", folder / "recipe.toml", "--cost-raster", other)
    after = navcore.load(folder / "out/map.nav").cost_field((100, 100), "tobler")
    np.testing.assert_allclose(after, 2 * before, 1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + RECIPE.replace("\n", "\r\n\r\n"),
        RECIPE.replace(".5", ",5").replace("= 16", '= "16"'),
        RECIPE.replace("cell_size", "Cell-Size").replace('"none"', '"None"').replace('st"', 'ST"'),
        RECIPE.replace('"data/dem.tif"', r"['data\dem.tif']").replace("[[layers]]", "[Layers]"),
    ],
)
def test_a_recipe_reads_the_same_however_it_was_saved(folder, text):
    (folder / "saved.toml").write_bytes(text.encode())
    assert read_recipe(folder / "saved.toml") == read_recipe(folder / "recipe.toml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("cell_size", "cellsize", "unknown key 'cellsize'; did you mean 'cell_size'"),
        ("profiles", "profile", "did you mean 'profiles'"),
        ("file =", "fle =", "layers: unknown key 'fle'; did you mean 'file'"),
        ('"cost"', '"river"', "did you mean 'rivers'"),
        ("= 16", "= 12", "Choose from 8, 16"),
        ("12.5", '"large"', "cell_size: expected float"),
        ('source = "data/dem.tif"', "", "lacks source"),
        ("data/dem.tif", r"data\new.tif", "put a path in single quotes"),
        ("data/dem.tif", r"data\dem.tif", "put a path in single quotes"),
        ("version = 1", 'roads = "r.shp"', r"roads is a flag.*\[\[layers\]\]"),
        ("[[layers]]", "[rewards.Kalapódi]", "put a name with accents in quotes"),
        ("version = 1", "version = 7", "upgrade navcore"),
        ('cost.tif"\n', 'cost.tif"\nseed = 3', "put seed above"),
    ],
)
def test_a_fault_in_a_recipe_is_named(folder, old, new, message):
    (folder / "recipe.toml").write_text(RECIPE.replace(old, new))
    with pytest.raises(navcore.InputError, match=message):
        read_recipe(folder / "recipe.toml")


def test_a_value_may_be_written_as_its_flag_is(folder):
    flags = 'CRS = 32631\nraw_size = "65X33"\nbbox = "1, 2.5, 3,4"\n'
    (folder / "recipe.toml").write_text(flags + RECIPE)
    recipe = read_recipe(folder / "recipe.toml")
    assert (recipe.crs, recipe.raw_size, recipe.bbox) == ("EPSG:32631", (65, 33), (1, 2.5, 3, 4))


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_a_painted_layer_is_neither_squeezed_onto_a_crop_nor_drawn_over(tmp_path):
    dem = write_image(tmp_path / "dem.png", np.full((17, 17), 300, np.uint16))
    paint = write_image(tmp_path / "paint.png", np.full((16, 16), 2, np.uint8))
    settings = {"cell_size": 1, "layers": (layer("cost", paint),)}
    with pytest.raises(navcore.InputError, match="crop it as --bbox does"):
        bake_map(dem, tmp_path / "map.nav", bbox=(0, 0, 8, 8), **settings)
    for file in dem, paint:
        with pytest.raises(navcore.InputError, match="--q-plot would replace"):
            bake_map(dem, tmp_path / "map.nav", q_plot=str(file), **settings)


def test_slow_ground_is_no_longer_but_barred_ground_is_barred(tmp_path):
    classes = np.ones((9, 11), np.int16)
    classes[2:7, 3:8], classes[1:, 9] = 2, 3
    (tmp_path / "classes.csv").write_text("class,factor\n1,1\n2,5\n3,impassable")
    cover = write_dem(tmp_path / "cover.tif", classes)
    layers = (layer("land_cover", cover, classes=tmp_path / "classes.csv"),)
    dem = write_dem(tmp_path / "dem.tif", np.zeros(classes.shape))
    bake_map(dem, tmp_path / "map.nav", ["length", "adult"], "none", layers=layers)
    terrain = navcore.load(tmp_path / "map.nav")
    shortest, quickest = (terrain.route((0, 40), (80, 40), name) for name in terrain.profiles)
    assert (shortest.cost, shortest.length) == pytest.approx((80, 80))
    assert shortest.time == pytest.approx((30 + 5 * 50) / 1.42, 1e-3)
    assert quickest.length > 100
    assert terrain.route((80, 0), (100, 0), "length").length > 150


def test_version_1_of_recipes_and_profiles_keeps_its_meaning(folder):
    for name in "recipe-v1.toml", "profile-v1.toml":
        shutil.copy(ROOT / "tests/formats" / name, folder)
    run_here("bake", folder / "recipe-v1.toml")
    route = navcore.load(folder / "map.nav").route((0, 50), (100, 50))
    assert (route.time, route.energy) == pytest.approx((100 / 1.2, 314.09 / 12), 1e-4)
    assert route.cost == pytest.approx(2.5 * route.energy)


def test_the_example_recipe_bakes_andorra(data, tmp_path):
    for name in "recipes", "profiles":
        shutil.copytree(ROOT / "examples" / name, tmp_path / name)
    for file in data / "dem/N42E001.hgt.zip", *data.glob("layers/andorra*"):
        shutil.copy(file, tmp_path / "recipes")
    assert "bridges and fords" in run_here("bake", tmp_path / "recipes/valley.toml")
    valley = navcore.load(tmp_path / "recipes/valley.nav")
    capital, encamp = valley.to_local([(1.5211, 42.5075), (1.5830, 42.5355)], "EPSG:4326")
    for name in valley.profiles:
        route = valley.route(capital, encamp, name, snap=150)
        # The road between them is about 7 km long, and climbs from 1,020 to 1,250 m.
        assert 6_000 < route.length < 9_000
        assert 200 < route.climb < 700
