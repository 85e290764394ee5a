"""`navcore package`, and the server that it writes, on a machine that has nothing else."""

import io
import os
import platform
import shutil
import sys
from functools import partial

import numpy as np
import psutil
import pyproj
import pytest

import navcore
from navcore import AgentState, Box, Circle, NavError
from navcore.internal.maps import manifest_of
from navcore.schema.maps import GetMesh
from navcore_bridge.packaging import server_main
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


def play(terrain, new_world, load_world, place):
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
    numbers += [
        *terrain.to_local(place, "EPSG:4326")[:2],
        *terrain.nearest_walkable((120, 121), 30),
    ]
    terrain.remove_structure(placed), terrain.reset()
    return [*numbers, terrain.route(start, goal).cost]


def place_on(path):
    """The longitude and latitude of a point on a map."""
    terrain = navcore.load(path)
    crs = manifest_of(terrain).georeference.source_crs
    return pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(
        *terrain.to_source((9, 9))
    )


def play_through(server, maps):
    with server.client(timeout=300) as client:
        return play(client, client.world, client.load_world, place_on(maps[0]))


@pytest.fixture(scope="module")
def in_process(maps):
    terrain = navcore.load(maps[0])
    worlds = partial(navcore.World, terrain), partial(navcore.World.load, map=terrain)
    return play(terrain, *worlds, place_on(maps[0]))


def test_a_game_gets_the_same_answers_and_nothing_is_written(package, maps, in_process, tmp_path):
    before = listing(package, tmp_path)
    with Supervised(program_in(package), environment=bare_machine(tmp_path)) as server:
        assert play_through(server, maps) == pytest.approx(in_process)
        with server.client() as client:
            client.set_heights([[0.0]])
            assert bytes(client._call(GetMesh, {})).startswith(b"glTF")
            assert client.stats()["provider"] == "CPUExecutionProvider"
    assert (server.errors, listing(package, tmp_path)) == ("", before)


def test_a_crowd_arrives_on_a_bare_machine(package, tmp_path):
    with Supervised(program_in(package), environment=bare_machine(tmp_path)) as server:
        if server.outcome.startswith("ready"):
            with server.client(timeout=300) as client:
                world = client.world()
                world.set_goals(world.spawn([(20, 20 + k) for k in range(9)], "game"), (40, 30))
                states = [world.step(1) for _ in range(30)][-1].states
    assert server.outcome.startswith("ready"), server.errors
    assert (states == AgentState.ARRIVED).all()


def test_released_maps_are_served_but_no_model_unless_it_was_asked_for(package, maps):
    with Supervised(program_in(package)) as server:
        for path in maps[1:]:
            local = navcore.load(path)
            ends = local.nodes[[0, -1]]
            with server.client(map=path.stem) as client:
                assert client.route(*ends).cost == pytest.approx(local.route(*ends).cost)
        with server.client(map="map-v1") as client, pytest.raises(NavError, match="--models"):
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
    # pyproj's wheel has no licence for this, so it is the system's or else is asked for.
    assert "libcurl" in licensed or "licence of libcurl" in (package / "notes.txt").read_text()


@pytest.fixture
def on_processor(package, tmp_path):
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        pytest.skip("older processors are emulated on Linux")
    if not (found := shutil.which("qemu-x86_64")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Debian's qemu-user")
    # The launcher would set up its environment and run itself again, outside the emulator.
    with Supervised(program_in(package), environment=bare_machine(tmp_path)) as server:
        prepared = psutil.Process(server.process.pid).environ()
    return lambda name: Supervised(found, "-cpu", name, program_in(package), environment=prepared)


@pytest.mark.parametrize(("processor", "level"), [("Nehalem", "v2"), ("Haswell", "v3")])
def test_on_an_older_processor(maps, in_process, on_processor, processor, level):
    with on_processor(processor) as server:
        assert play_through(server, maps) == pytest.approx(in_process, rel=1e-4)
        mapped = [one.path for one in psutil.Process(server.process.pid).memory_maps()]
        assert any(path.endswith(f"kernels-x86-64-{level}.so") for path in mapped)
    assert "runs slowly" not in server.errors


def test_a_processor_that_is_too_old_is_one_line(on_processor):
    with on_processor("Penryn") as server:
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


def test_maps_that_are_copied_in_later_are_served_after_the_listed_ones(tmp_path):
    (tmp_path / "order.txt").write_text("valley.nav\nkeep.nav\n")
    for name in "keep.nav", "added.nav", "valley.nav":
        (tmp_path / name).touch()
    served = [path.stem for path in server_main._packaged_in(tmp_path)]
    assert served == ["valley", "keep", "added"]
