import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from navcore_bridge import Client
from navcore_bridge.processes import server_process
from tests.bridge.servers import serving, warmed
from tests.commands import navcore_command
from tests.gatehouse import write_gatehouse
from tests.terrain import hills

FORMATS = Path(__file__).parents[1] / "formats"


@pytest.fixture(scope="session")
def address(hilly_path, flat_path):
    with server_process(hilly_path, flat_path) as served:
        yield served


@pytest.fixture
def client(address):
    with Client(address) as connected:
        yield connected


@pytest.fixture(scope="session")
def gatehouse_path(bake, tmp_path_factory):
    return bake(write_gatehouse(tmp_path_factory.mktemp("gatehouse")), ("length", "adult"))


@pytest.fixture(scope="session")
def far_address(bake):
    """Flat ground at 0 m, which is 102 km across."""
    with serving(warmed(bake(np.zeros((52, 52)), size=2000.0))) as served:
        yield served


@pytest.fixture(scope="session")
def gatehouse_address(gatehouse_path):
    with serving(warmed(gatehouse_path)) as served:
        yield served


@pytest.fixture(scope="session")
def godot():
    if not (program := os.environ.get("NAVCORE_TEST_GODOT")):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("set NAVCORE_TEST_GODOT to a Godot 4 executable; .ci/get-godot fetches one")
    return program


@pytest.fixture(scope="session")
def packaged_maps(bake, tmp_path_factory):
    valley = tmp_path_factory.mktemp("maps") / "vallée.nav"
    shutil.copy(bake(hills(120, 120, 3, relief=0.1), ("adult", "game"), size=2.0), valley)
    return [valley, FORMATS / "map-v1.nav", FORMATS / "level-v1.nav"]


@pytest.fixture(scope="session")
def package(packaged_maps, tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    (folder / "made").mkdir()
    (folder / "made/game.txt").write_text("the user's own")
    made = navcore_command("package", *packaged_maps, "-o", folder / "made")
    assert made.returncode == 0, made.stderr
    (folder / "made/notes.txt").write_text(made.stderr)
    assert (folder / "made/game.txt").read_text() == "the user's own"
    return (folder / "made").rename(folder / "Mon jeu préféré")
