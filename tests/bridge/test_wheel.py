"""A wheel with its kernels prebuilt."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import navcore
from tests.levels import ledge, write_obj

ROOT = Path(__file__).parents[2]
SCRIPT = """
import sys
sys.path.insert(0, ".")
sys.modules["numba"] = sys.modules["llvmlite.binding"] = None
import navcore, navcore_bake
terrain = navcore.load(sys.argv[1])
world = navcore.World(terrain)
world.set_goals(world.spawn((5, 5)), (60, 40))
level = navcore_bake.bake(sys.argv[2], "level.nav", learn="none")
cost = terrain.route((3, 2), (68, 71)).cost
print(navcore.__file__, cost, world.step(200).states[0], level.is_level)
"""


@pytest.mark.packages
def test_it_compiles_nothing_at_first_use(tmp_path, monkeypatch):
    monkeypatch.setenv("HATCH_BUILD_HOOKS_ENABLE", "1")
    build = "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path
    subprocess.run([sys.executable, *build], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*-cp311-abi3-*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path)
    stored, level = ROOT / "tests/formats/map-v1.nav", write_obj(tmp_path / "ledge.obj", ledge())
    command = [sys.executable, "-c", SCRIPT, stored, level]
    source, cost, state, is_level = subprocess.check_output(
        command, cwd=tmp_path, text=True
    ).split()
    assert (tmp_path / source).is_relative_to(tmp_path)
    assert float(cost) == navcore.load(stored).route((3, 2), (68, 71)).cost
    assert (int(state), is_level) == (navcore.AgentState.ARRIVED, "True")
