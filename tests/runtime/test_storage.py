"""The map file: old versions open, and damage is caught."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import navcore
from navcore import MapError
from navcore.storage import archive
from tests.gatehouse import BEHIND, OVER, UNDER
from tests.oracles import routes as oracle
from tests.runtime.walks import start, walk

STORED = Path(__file__).parents[1] / "formats/map-v1.nav"


def stored_heights():
    """What tests/formats/map-v1.nav was baked from, with 10 m cells."""
    heights = np.add.outer(np.arange(8.0), np.arange(8.0) ** 2 / 8)
    heights[3, 2:6] = np.nan
    return heights


@pytest.fixture(scope="module")
def current(bake):
    """The same in today's format, whose graph is read from the file."""
    return bake(stored_heights())


def repack(source, target, changes):
    """A copy with valid checksums, in which `changes` maps members' names to their new bytes."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, changes.get(name, old.read(name)))
    return target


def as_npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def test_version_1_opens_whole():
    terrain = navcore.load(STORED)
    np.testing.assert_array_equal(terrain.heights, stored_heights())
    assert terrain.to_source((0, 0)).tolist() == [400_005, 3_799_925]
    best = oracle.dijkstra(stored_heights(), 10, "adult", [59])[3]
    for planner in ("auto", "astar", "bidirectional", "exact", "fast", "learned"):
        route = terrain.route((30, 0), (30, 70), planner=planner, smooth=False)
        assert route.cost == pytest.approx(best, rel=0.05 if planner == "learned" else 1e-9)
    assert walk(start(terrain, (0, 0), (70, 0), [navcore.Circle((30, 0), 2)]), 200).arrived == [0]


def test_version_2_opens_whole():
    """It was baked from the same heights, with `--z-offset -50`."""
    terrain = navcore.load(STORED.with_name("map-v2.nav"))
    np.testing.assert_array_equal(terrain.heights, stored_heights() - 50)
    assert terrain.to_source((0, 0, -50)).tolist() == [400_005, 3_799_925, 0]
    best = oracle.dijkstra(stored_heights(), 10, "adult", [59])[3]
    for planner in ("auto", "astar", "exact", "fast"):
        route = terrain.route((30, 0), (30, 70), planner=planner, smooth=False)
        assert route.cost == pytest.approx(best, rel=1e-9)


def test_rims_of_version_2_open_whole():
    """It is large enough to keep its landmarks packed, and only on its tiles' rims."""
    terrain = navcore.load(STORED.with_name("rims-v2.nav"))
    best = oracle.dijkstra(terrain.heights, 10, "adult", [0])[-1]
    for planner, excess in ("exact", 1e-9), ("fast", 0.05):
        route = terrain.route((0, 690), (690, 0), planner=planner, smooth=False)
        assert route.cost == pytest.approx(best, rel=excess)


def test_structures_of_version_2_open_whole():
    """It is the village's house at (12, 12), turned by 0.5, on flat ground."""
    terrain = navcore.load(STORED.with_name("structures-v2.nav"))
    route = terrain.route((1, 1), (10.72, 10.16, 3))
    assert (route.length, route.climb) == pytest.approx((27.4, 2.9), 0.02)
    assert not terrain.line_of_sight((12, 1), (12, 23))


@pytest.mark.parametrize("name", ["level-v1.nav", "level-v2.nav"])
def test_a_stored_level_opens_whole(name):
    """It is the gatehouse. Version 1 has cells of 0.5 m."""
    level = navcore.load(STORED.with_name(name))
    assert level.doors == {"gate": navcore.Box((5, 2.5, 1.375), (0.25, 3, 2.75))}
    assert level.marks == [("info_player_deathmatch", pytest.approx((-6, 1, 0), abs=0.02))]
    assert level.route(OVER, (-7, 3, 0), planner="exact").status == "found"
    assert {"drop", "teleporter"} <= {kind for kind, *_ in level.links}
    assert level.route((-6, 1, 0), (0, 1, 0)).time == pytest.approx(6 / 1.42)
    assert walk(start(level, UNDER, OVER), 400).arrived == [0]
    assert level.reachable(UNDER, BEHIND)
    level.shut_door("gate")
    assert not level.reachable(UNDER, BEHIND)


def test_arrays_are_aligned_and_numpy_can_read_them(flat, flat_path):
    assert flat.heights.ctypes.data % 64 == 0
    with np.load(flat_path) as members:
        np.testing.assert_array_equal(members["terrain/heights"], flat.heights)


def test_what_is_not_a_map_is_named(tmp_path):
    (tmp_path / "text.nav").write_text("hello")
    np.savez(tmp_path / "other.npz", a=1)
    for name, message in [
        ("absent.nav", "No such file"),
        ("", "cannot open the map"),
        ("text.nav", "not a navcore map"),
        ("other.npz", "not a navcore map"),
    ]:
        with pytest.raises(MapError, match=message):
            navcore.load(tmp_path / name)


@pytest.mark.parametrize("length", [0, 1, 100, 50_000, -23, -1])
def test_a_truncated_map_is_refused(tmp_path, length):
    (tmp_path / "cut.nav").write_bytes(STORED.read_bytes()[:length])
    with pytest.raises(MapError, match="truncated"):
        navcore.load(tmp_path / "cut.nav")


@settings(max_examples=400)
@given(st.integers(0, STORED.stat().st_size - 1) | st.integers(-1800, -1), st.integers(0, 7))
def test_a_flipped_bit_is_refused_or_harmless(tmp_path_factory, place, bit):
    content = bytearray(STORED.read_bytes())
    content[place] ^= 1 << bit
    path = tmp_path_factory.getbasetemp() / "flipped.nav"
    path.unlink(missing_ok=True)
    path.write_bytes(content)
    try:
        opened = archive.Archive(path)
    except MapError:
        return
    with zipfile.ZipFile(STORED) as original:
        assert all(opened.read(name) == original.read(name) for name in original.namelist())


def test_a_large_map_is_checked_part_by_part(current, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "CHECKED_AT_ONCE", 0)
    content = bytearray(current.read_bytes())
    content[content.index(b"graph/adult/landmarks.npy") + 1000] ^= 1
    (tmp_path / "large.nav").write_bytes(content)
    terrain = navcore.load(tmp_path / "large.nav")
    assert terrain.route((0, 0), (70, 70), planner="astar").status == "found"
    with pytest.raises(MapError, match=r"landmarks\.npy fails its checksum"):
        terrain.route((0, 0), (70, 70), planner="exact")


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    manifest = json.dumps({"format": "navcore-map", "version": 99})
    with pytest.raises(MapError, match=r"version 99.*upgrade"):
        navcore.load(repack(STORED, tmp_path / "new.nav", {"manifest.json": manifest}))


@pytest.mark.parametrize(
    "regions", [np.ones((8, 7), "i4"), np.ones((8, 8)), np.full((8, 8), 9, "i4"), np.array([{}])]
)
def test_arrays_that_kernels_could_not_trust_are_refused(current, tmp_path, regions):
    path = repack(current, tmp_path / "odd.nav", {"graph/adult/regions.npy": as_npy(regions)})
    with pytest.raises(MapError, match="damaged"):
        navcore.load(path).route((0, 0), (70, 70))


@pytest.mark.parametrize(
    "part",
    [
        "regions",
        "rims",
        "portals",
        "arcs",
        "portal_landmarks",
        "junctions",
        "highways",
        "highway_starts",
        "lossy_sectors",
        "index/trees",
        "index/highway_steps",
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_an_index_full_of_nonsense_is_refused_or_does_no_harm(tmp_path, valley_path, part, seed):
    folder, _, stem = part.rpartition("/")
    name, random = f"{folder}/graph/adult/{stem}.npy".lstrip("/"), np.random.default_rng(seed)
    with np.load(valley_path) as members:
        array = members[name]
    noise = np.frombuffer(random.bytes(array.nbytes), array.dtype).reshape(array.shape)
    array = np.where(random.random(array.shape) < 20.0**-seed, noise, array)
    terrain = navcore.load(repack(valley_path, tmp_path / "odd.nav", {name: as_npy(array)}))
    starts = random.uniform(0, 2000, (4, 2))
    try:
        routes = terrain.routes(starts, starts + (8800, 0), planner="fast", snap=999, budget=20_000)
    except MapError:
        return
    assert all(np.isfinite(route.points).all() for route in routes)


def test_a_model_from_another_map_is_refused(tmp_path, hilly_path):
    name = "model/adult/landmark-mix/model.onnx"
    with zipfile.ZipFile(hilly_path) as other:
        terrain = navcore.load(repack(STORED, tmp_path / "mixed.nav", {name: other.read(name)}))
    with pytest.raises(MapError, match="does not belong here"):
        terrain.heuristic_maps((0, 0))
