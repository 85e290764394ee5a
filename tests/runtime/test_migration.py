"""Maps of version 1 open as today's."""

import json
import zipfile

import numpy as np

import navcore
from navcore.internal.maps import manifest_of
from tests.runtime.test_barriers import strip


def test_a_map_with_leaky_arcs_gets_todays(bake, tmp_path):
    """Version 1 gave every profile the chords that `tobler` still has, so its graph is kept."""
    path = bake(3.0 * strip(45, gate=range(27, 31)), ("adult", "tobler"), size=1, z_offset=-50)
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(tmp_path / "old.nav", "w") as older:
        manifest = json.loads(archive.read("manifest.json"))
        manifest["version"], manifest["stages"] = 1, {}
        del manifest["terrain"]["georeference"]["z_offset"]
        older.writestr("manifest.json", json.dumps(manifest))
        for name in set(archive.namelist()) - {"manifest.json"}:
            if not name.startswith("graph/adult/") and "losses" not in name:
                older.writestr(name.replace("portal_landmarks", "bearings"), archive.read(name))
    old, new = navcore.load(tmp_path / "old.nav"), navcore.load(path)
    for planner in "exact", "fast":
        routes = [terrain.route((1, 2), (38, 37), "tobler", planner) for terrain in (old, new)]
        np.testing.assert_array_equal(routes[0].points, routes[1].points)
    for terrain in old, new:
        terrain.block(navcore.Circle((20, 26), 1))
        assert terrain.to_source((0, 20, -50))[2] == 0
    assert manifest_of(old).terrain == manifest_of(new).terrain  # which `navcore info` reports
    for planner in "exact", "fast":
        routes = [terrain.route((10, 16), (16, 10), planner=planner) for terrain in (old, new)]
        np.testing.assert_array_equal(routes[0].points, routes[1].points)
        assert routes[0].length > 30
    np.testing.assert_array_equal(
        old.cost_field((3, 9), radius=1), new.cost_field((3, 9), radius=1)
    )
