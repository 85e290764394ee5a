"""A loaded map while its file is overwritten, replaced or let go of, however it was read."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest

import navcore
from navcore import Circle, MapError, World
from navcore.storage import archive, map_file
from navcore.storage.drafts import put_in_place
from navcore_bake.pipeline import bake_map
from tests.terrain import hills, write_dem

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has leases")


@pytest.fixture(scope="module")
def paths(bake):
    """Two maps of one shape."""
    return [bake(hills(70, 70, seed=seed)) for seed in (1, 2)]


@pytest.fixture
def path(paths, tmp_path):
    return Path(shutil.copy(paths[0], tmp_path / "map.nav"))


@pytest.fixture(params=["copied whole", "copied in parts", "mapped whole", "mapped in parts"])
def way(request, monkeypatch):
    """Has a small map read as larger ones are."""
    if "mapped" in request.param:
        if sys.platform != "linux":
            pytest.skip("only Linux has leases")
        monkeypatch.setattr(map_file, "MAPPED_FROM", 0)
    if "parts" in request.param:
        monkeypatch.setattr(archive, "CHECKED_AT_ONCE", 0)
    return request.param


@pytest.fixture
def mapped(path, monkeypatch):
    monkeypatch.setattr(map_file, "MAPPED_FROM", 0)
    terrain = navcore.load(path)
    assert is_mapped(path)
    return terrain


def is_mapped(path):
    return sys.platform == "linux" and str(path) in Path("/proc/self/maps").read_text()


def answers(terrain, **options):
    routes = [
        terrain.route((30, 40), (650, 600), planner=planner, **options)
        for planner in ("exact", "fast")
    ]
    return terrain.heights.tobytes(), [(route.cost, route.points.tolist()) for route in routes]


def scramble(path, other):
    """In place, to the same size and time."""
    before = path.stat()
    with path.open("r+b") as file:
        file.write(np.random.default_rng(0).bytes(before.st_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def copy_from_another_process(path, other):
    script = "import shutil, sys; shutil.copyfile(*sys.argv[1:])"
    subprocess.run([sys.executable, "-c", script, other, path], check=True, timeout=30)


HARMS = {
    "copy": lambda path, other: shutil.copyfile(other, path),
    "copy from another process": copy_from_another_process,
    "truncate": lambda path, other: os.truncate(path, 100),
    "scramble": scramble,
}


@pytest.mark.parametrize("harm", HARMS)
def test_an_overwritten_map_goes_on_with_its_edits(path, paths, way, harm):
    terrain, twin = navcore.load(path), navcore.load(paths[0])
    assert is_mapped(path) == ("mapped" in way)
    for one in terrain, twin:
        one.block(Circle((340, 320), 90))
        one.scale_cost(Circle((100, 450), 80), 2)
        answers(one), answers(one, radius=12)
    HARMS[harm](path, paths[1])
    for one in terrain, twin:
        one.scale_cost(Circle((500, 450), 80), 5)
    assert answers(terrain) == answers(twin)
    assert answers(terrain, radius=12) == answers(twin, radius=12)


@pytest.mark.parametrize("harm", HARMS)
def test_parts_that_were_not_yet_used_are_right_or_refused(path, paths, way, harm):
    terrain = navcore.load(path)
    HARMS[harm](path, paths[1])
    if "whole" in way:
        assert answers(terrain, radius=12) == answers(navcore.load(paths[0]), radius=12)
    else:
        with pytest.raises(MapError, match="damaged" if harm == "scramble" else "overwritten"):
            answers(terrain)


def test_queries_and_edits_under_way_are_not_disturbed(path, paths, way):
    def cycle(terrain):
        terrain.block(Circle((340, 320), 200))
        blocked = answers(terrain)
        terrain.unblock(Circle((340, 320), 200))
        return blocked, answers(terrain)

    terrain = navcore.load(path)
    expected = cycle(terrain)
    writer = threading.Thread(target=scramble, args=(path, None))
    writer.start()
    while writer.is_alive():
        assert cycle(terrain) == expected
    assert cycle(terrain) == expected


def test_a_map_in_use_is_baked_again_and_goes_on(path, paths, way, tmp_path):
    terrain, heights = navcore.load(path), hills(40, 50, seed=3)
    bake_map(write_dem(tmp_path / "new.tif", heights), path, learn="none")
    assert answers(terrain, radius=12) == answers(navcore.load(paths[0]), radius=12)
    with navcore.load(path) as new:
        assert new.shape == heights.shape
        put_in_place(Path(shutil.copy(paths[1], tmp_path / "next.nav")), path)
    terrain.close()
    assert sorted(file.name for file in tmp_path.iterdir()) == ["map.nav", "new.tif"]
    assert path.read_bytes() == paths[1].read_bytes()


def test_a_closed_map_lets_go_of_its_file_and_says_so(path, paths, way):
    with navcore.load(path) as terrain:
        heights, world = terrain.heights, World(terrain)
        ids = world.spawn([(30, 40)])
        world.set_goals(ids, (650, 600))
        world.step(1)
    assert not is_mapped(path)
    if sys.platform != "win32":
        assert str(path) not in [file.path for file in psutil.Process().open_files()]
    Path(shutil.copy(paths[1], path.with_name("next.nav"))).replace(path)
    np.testing.assert_array_equal(heights, navcore.load(paths[0]).heights)
    for call in (
        lambda: terrain.heights,
        lambda: terrain.route((0, 0), (50, 50)),
        lambda: terrain.height_at((0, 0)),
        lambda: terrain.block(Circle((0, 0), 5)),
        lambda: World(terrain),
        lambda: world.step(1),
        lambda: world.spawn([(0, 0)]),
        lambda: world.set_goals(ids, (0, 0)),
    ):
        with pytest.raises(MapError, match=r"map\.nav has been closed"):
            call()
    terrain.close()
    assert repr(terrain) == "<navcore.Map map.nav: closed>"


@on_linux
def test_an_array_outlives_its_map_and_its_file(path, paths, monkeypatch):
    monkeypatch.setattr(map_file, "MAPPED_FROM", 0)
    heights = archive.Archive(path).array("terrain/heights.npy", np.float32, (70, 70))
    os.truncate(path, 0)
    np.testing.assert_array_equal(heights, navcore.load(paths[0]).heights)


@on_linux
def test_a_file_that_is_open_for_writing_is_copied(path, paths, monkeypatch):
    monkeypatch.setattr(map_file, "MAPPED_FROM", 0)
    with path.open("r+b") as file:
        terrain = navcore.load(path)
        file.truncate(0)
    assert answers(terrain) == answers(navcore.load(paths[0]))


@on_linux
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_goes_on_too(mapped, path):
    expected = answers(mapped)
    if not (child := os.fork()):
        try:
            os.truncate(path, 0)
            os._exit(answers(mapped) != expected)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert answers(mapped) == expected


@on_linux
def test_a_process_that_slept_through_its_lease_refuses_to_go_on(mapped, path):
    import fcntl

    lease = mapped._archive._file.lease
    with lease._lock:  # Its watcher is held up, and the lease is taken away as Linux would.
        fcntl.fcntl(lease._descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        os.truncate(path, 100)
    lease.end()
    with pytest.raises(MapError, match="overwritten"):
        answers(mapped)
