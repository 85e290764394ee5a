"""Recipes whose sources have every kind of side file."""

import numpy as np
import rasterio.shutil
import trimesh

from tests.bake.test_layers_files import write_ogr
from tests.layers import write_features
from tests.levels import box
from tests.terrain import hills, write_dem

RECIPES = {
    # A .prj, a class table, a profile, a shapefile, and two layers of one name.
    "valley": """
        source = "../dems/valley.asc"
        profiles = ["adult", "../porter.toml"]
        layers = [
            { kind = "land_cover", file = "cover.tif", classes = "classes.csv" },
            { kind = "barriers", file = "walls/wall.shp" },
            { kind = "roads", file = "old/roads.geojson" },
            { kind = "roads", file = "new/roads.geojson" },
        ]
    """,
    # A VRT of a file in another folder, which has a .hdr.
    "virtual": 'source = "../dems/all.vrt"',
    "yard": 'source = "yard/model.gltf"\nup = "z"',
}


def write_recipes(folder):
    """Returns their paths from that folder. Each writes maps/NAME.nav there."""
    for name in "dems/tiles", "recipes/walls", "recipes/old", "recipes/new", "recipes/yard":
        (folder / name).mkdir(parents=True)
    dem, home = write_dem(folder / "dem.tif", hills(20, 20, seed=5, relief=3)), folder / "recipes"
    rasterio.shutil.copy(dem, folder / "dems/valley.asc", driver="AAIGrid")
    rasterio.shutil.copy(dem, folder / "dems/tiles/west.bil", driver="EHdr")
    rasterio.shutil.copy(folder / "dems/tiles/west.bil", folder / "dems/all.vrt", driver="VRT")
    (folder / "porter.toml").write_text("speed = 0.9")
    write_dem(home / "cover.tif", np.tile(np.array([1, 2], np.uint8), (20, 10)))
    (home / "classes.csv").write_text("class,factor\n1,1\n2,1.5\n")
    write_ogr(home / "walls/wall.shp")
    write_features(home / "old/roads.geojson", [(6, 2), (18, 2)])
    write_features(home / "new/roads.geojson", [(6, 9), (18, 12)])
    block = trimesh.Trimesh(**trimesh.triangles.to_kwargs(box((0, 0, 0), (6, 5, 1))))
    for name, content in trimesh.Scene(block).export(file_type="gltf").items():
        (home / "yard" / name).write_bytes(content)
    for name, text in RECIPES.items():
        (home / f"{name}.toml").write_text(f'output = "../maps/{name}.nav"\nlearn = "none"\n{text}')
    return [f"recipes/{name}.toml" for name in RECIPES]
