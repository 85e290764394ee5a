"""A packaged server has only the catalogue's kernels, so that must cover maps of every size.

CI also checks the catalogue against every kernel that the other tests have compiled.
"""

import sys

import pytest

import navcore
from navcore.jit.catalogue import all_signatures
from navcore.jit.kernels import Kernel
from navcore.pathfinding.graphs import fast, terrain_graph
from navcore_bridge.warming import warm_up
from tests.terrain import hills


@pytest.mark.packages
def test_it_has_the_kernels_of_larger_maps(bake, monkeypatch):
    """Those differ in the precision of their fields, and in how `fast` goes among outlines."""
    monkeypatch.setattr(terrain_graph, "is_large", lambda _: True)
    monkeypatch.setattr(fast, "_must_prove_all", lambda _: False)
    terrain = navcore.load(bake(hills(96, 96, 1), learn="landmark-mix"))
    warm_up(terrain)
    terrain.block(navcore.Circle((400, 400), 15))
    terrain.route((20, 20), (900, 900), planner="learned-bidirectional")
    modules = [module for name, module in sys.modules.items() if name.startswith("navcore.")]
    kernels = [one for module in modules for one in vars(module).values() if type(one) is Kernel]
    loaded = {signature for one in kernels for signature in one.loaded}
    assert len(loaded) > 90
    assert not {one.function for one in loaded - set(all_signatures())}
