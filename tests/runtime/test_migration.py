"""Maps of version 1 open as today's."""

from pathlib import Path

import numpy as np

import navcore
from navcore.internal.maps import manifest_of
from tests.runtime.test_barriers import strip

STORED = Path(__file__).parents[1] / "formats/wall-v1.nav"


def stored_heights():
    """What the stored map was baked from, with cells of 1 m and `--z-offset -50`."""
    return np.pad(3.0 * strip(45, gate=range(27, 31)), ((2, 0), (0, 2)), "edge")


def test_a_map_with_leaky_arcs_gets_todays(bake):
    """Version 1 gave every profile the chords that `tobler` still has, so its graph is kept."""
    old = navcore.load(STORED)
    new = navcore.load(bake(stored_heights(), ("adult", "tobler"), size=1, z_offset=-50))
    for planner in "exact", "fast":
        costs = [one.route((1, 2), (34, 33), "tobler", planner, False).cost for one in (old, new)]
        np.testing.assert_allclose(*costs)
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
