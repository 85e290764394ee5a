"""`navcore package`, and the server that it writes, on a machine that has nothing else."""

import io
import os
import platform
import shutil
import sys

import numpy as np
import pytest

import navcore
from navcore import AgentState, Box, Circle, InputError
from navcore.schema.maps import GetMesh
from tests.bridge.supervising import Supervised
from tests.commands import assert_fails_plainly, navcore_command
from tests.village import house, mesh_of

pytestmark = pytest.mark.packages


@pytest.fixture(scope="module")
def maps(packaged_maps):
    return packaged_maps


def program_in(package):
    return package / ("navcore-server.exe" if sys.platform == "win32" else "navcore-server")


def bare_machine(home):
    """No Python is on its path, and it has nowhere else to write."""
    folders = dict.fromkeys(("HOME", "TMPDIR", "TEMP", "PATH"), str(home))
    return folders | {name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ}


def listing(*folders):
    return {path: path.stat().st_mtime_ns for folder in folders for path in folder.rglob("*")}


def play(terrain, new_world, load_world):
    """All that a game calls. Gives the numbers that came of it."""
    start, goal = (20, 20), (200, 190)
    numbers = [terrain.route(start, goal, planner=one).cost for one in ("auto", "exact", "astar")]
    world = new_world()
    ids = world.spawn([(20 + 2 * (k % 5), 20 + 2 * (k // 5)) for k in range(20)], "game")
    world.set_goals(ids[:12], (60, 50), together=True), world.set_goals(ids[12:18], (90, 30))
    world.follow(ids[18], ids[0]), world.flee(ids[19], ids[0], 5)
    world.move_obstacles(world.add_obstacle(Circle((50, 10), 1)), velocity=(0, 1))
    world.add_obstacle(Box((40, 30), (1, 12)))
    world.step(2)
    placed = terrain.add_structure(mesh_of(house()), (70, 26, terrain.height_at((70, 26))), 0.4)
    terrain.set_heights(terrain.heights[95:99, 22:25] - 3, 95, 22)
    terrain.block(Circle((120, 120), 15)), terrain.scale_cost(Box((60, 150), (40, 9), 1), 0.5)
    terrain.add_link((30, 100), (150, 180), 20)
    world.step(2), world.save(saved := io.BytesIO())
    world = load_world(io.BytesIO(saved.getvalue()))
    frame = [world.step(1) for _ in range(60)][-1]
    assert (frame.states[:18] == AgentState.ARRIVED).all()
    numbers += [terrain.route(start, goal, radius=0.8).cost, terrain.cost_field(start)[40, 70]]
    numbers += [terrain.viewshed(start).sum(), terrain.line_of_sight(start, goal)]
    numbers += [*terrain.random_points(start, 3).ravel(), terrain.raycast(start, goal)[0]]
    numbers += [*terrain.to_source(start, "EPSG:4326"), *terrain.nearest_walkable((120, 121), 30)]
    terrain.remove_structure(placed), terrain.reset()
    return [*numbers, terrain.route(start, goal).cost]


def play_through(server):
    with server.client(timeout=300) as client:
        return play(client, client.world, client.load_world)


@pytest.fixture(scope="module")
def in_process(maps):
    terrain = navcore.load(maps[0])
    return play(
        terrain, lambda: navcore.World(terrain), lambda one: navcore.World.load(one, terrain)
    )


def test_a_game_gets_the_same_answers_and_nothing_is_written(package, in_process, tmp_path):
    before = listing(package, tmp_path)
    with Supervised(program_in(package), environment=bare_machine(tmp_path)) as server:
        assert play_through(server) == pytest.approx(in_process)
        with server.client() as client:
            client.set_heights([[0.0]])
            assert bytes(client._call(GetMesh, {})).startswith(b"glTF")
            assert client.stats()["provider"] == "CPUExecutionProvider"
    assert (server.errors, listing(package, tmp_path)) == ("", before)


def test_released_maps_are_served_but_no_model_unless_it_was_asked_for(package, maps):
    with Supervised(program_in(package)) as server:
        for path in maps[1:]:
            local = navcore.load(path)
            ends = local.nodes[[0, -1]]
            with server.client(map=path.stem) as client:
                assert client.route(*ends).cost == pytest.approx(local.route(*ends).cost)
        with server.client(map="map-v1") as client, pytest.raises(InputError, match="--models"):
            client.heuristic_maps((3, 2))
    assert server.errors == ""


@pytest.mark.slow
def test_models_come_when_they_are_asked_for(maps, tmp_path):
    assert navcore_command("package", maps[1], "-o", tmp_path, "--models").returncode == 0
    assert not list(tmp_path.rglob("*providers_cuda*"))
    with Supervised(program_in(tmp_path)) as server, server.client() as client:
        wanted = navcore.load(maps[1]).heuristic_maps((3, 2))
        np.testing.assert_allclose(client.heuristic_maps((3, 2)), wanted, rtol=1e-5)


def test_it_holds_no_compiler_and_has_every_licence(package):
    files = [path for path in package.rglob("*") if path.is_file() and not path.is_symlink()]
    assert sum(file.stat().st_size for file in files if file.suffix != ".nav") < 120e6
    names = {path.name for path in (package / "_internal").iterdir()}
    assert not names & {"llvmlite", "numba", "onnxruntime", "scipy"}
    licensed = {path.parent.name.lower() for path in package.glob("licences/*/*")}
    assert licensed >= {"click", "msgspec", "navcore-engine", "numpy", "psutil", "pyinstaller"}
    assert licensed >= {"pyproj", "python", "pyzmq", "shapely", "trimesh", "zlib-ng"}


@pytest.fixture
def emulator():
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        pytest.skip("older processors are emulated on Linux")
    if not (found := shutil.which("qemu-x86_64")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Debian's qemu-user")
    return found


@pytest.mark.parametrize("processor", ["Nehalem", "Haswell"])  # with no AVX, and with AVX2
def test_on_an_older_processor(package, in_process, emulator, processor):
    with Supervised(emulator, "-cpu", processor, program_in(package)) as server:
        assert play_through(server) == pytest.approx(in_process, rel=1e-4)
    assert "runs slowly" not in server.errors


def test_a_processor_that_is_too_old_is_one_line(package, emulator):
    with Supervised(emulator, "-cpu", "core2duo", program_in(package)) as server:
        assert server.outcome.startswith("failed: unsupported_cpu this processor is too old")


def test_bad_input_is_refused_at_once_and_nothing_is_lost(maps, tmp_path):
    (tmp_path / "cut.nav").write_bytes(maps[0].read_bytes()[:9000])
    (tmp_path / "out/maps").mkdir(parents=True)
    for arguments, cause in (
        ((tmp_path / "cut.nav", "-o", tmp_path / "new"), "damaged"),
        ((maps[0], maps[0], "-o", tmp_path / "new"), "name of its own"),
        ((maps[0], "-o", tmp_path / "cut.nav"), "is a file"),
        ((maps[0], "-o", tmp_path / "out"), "in the package's way"),
    ):
        assert_fails_plainly(navcore_command("package", *arguments), cause)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["cut.nav", "maps", "out"]
