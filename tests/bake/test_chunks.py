"""A large map is built chunk by chunk, on any workers, and a killed bake resumes."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import navcore
from navcore.internal.maps import Profile
from navcore.pathfinding.building import terrain_graph
from navcore.terrain.surface import Surface
from tests.large import as_large, valley
from tests.terrain import hills, write_dem

# The command, with chunks of one sector.
BAKE = """
import sys
from navcore.pathfinding.building import sizes
sizes.LARGE_CELLS, sizes.HUGE_CELLS, sizes.CHUNK = 50_000, 50_000, 256
from navcore.cli.main import main
main()
"""


def command(source, output, *flags):
    return [sys.executable, "-c", BAKE, "bake", source, "-o", output, "--learn", "none", *flags]


def same_partition(labels, others):
    pairs = np.unique([labels.ravel(), others.ravel()], axis=1)
    return pairs.shape[1] == len(np.unique(labels)) == len(np.unique(others))


@pytest.mark.parametrize(
    ("shape", "limits"),
    [
        ((300, 530), {}),
        ((257, 513), {"max_slope_up": 0.25, "max_slope_down": 0.5}),
        ((600, 90), {}),
    ],
)
def test_chunks_give_what_one_piece_does(shape, limits):
    heights, profile = valley(290, 600)[: shape[0], : shape[1]], Profile(name="one", **limits)
    heights = np.pad(heights, ((0, shape[0] - len(heights)), (0, 0)), "symmetric")
    bakes = []
    for chunk in 256, 1024:
        with as_large(chunk):
            bakes.append(terrain_graph.bake_graph(Surface(heights, 10.0, True), profile, 8))
    (info, members), (whole_info, whole) = bakes
    assert (info.regions, info.least_rate) == (whole_info.regions, whole_info.least_rate)
    assert info.quantum == pytest.approx(whole_info.quantum)
    assert same_partition(*(one["graph/one/regions.npy"] for one in (members, whole)))
    assert (
        np.abs(members["graph/one/rims.npy"].astype(int) - whole["graph/one/rims.npy"]).max() <= 1
    )
    for part in "portals", "arcs", "losses", *(("junctions", "highways") * info.has_sectors):
        np.testing.assert_array_equal(*(one[f"graph/one/{part}.npy"] for one in (members, whole)))


@pytest.mark.parametrize("side", [300, 322])
def test_a_map_is_a_few_times_its_heights(bake, side):
    heights = hills(side, side, 0, relief=30, smoothness=2)
    one, two = (bake(heights, names).stat().st_size for names in (["adult"], ["adult", "mule"]))
    assert one <= 32 * heights.size
    assert two - one <= 24 * heights.size


def test_a_killed_bake_resumes_on_workers_and_gives_the_same_file(valley_path, tmp_path):
    source, output = valley_path.with_suffix(".tif"), tmp_path / "map.nav"
    with subprocess.Popen(command(source, output), stdout=subprocess.DEVNULL) as killed:
        while killed.poll() is None and not list(tmp_path.glob(".*.work/graph/*/*/tiles/1/done")):
            time.sleep(0.005)
        killed.kill()
    assert not output.exists()
    printed = subprocess.check_output(command(source, output, "--workers", "2"), text=True)
    assert "resumed after" in printed
    assert output.read_bytes() == valley_path.read_bytes()
    assert [path.name for path in tmp_path.iterdir()] == ["map.nav"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's list of mappings")
@pytest.mark.parametrize("profiles", [["adult"], ["adult", "mule"]])
def test_no_work_is_still_mapped_when_it_is_removed(bake, monkeypatch, profiles):
    """Windows would keep those files."""
    remove, mapped = shutil.rmtree, []

    def remove_and_look(folder, **options):
        mapped.append(str(folder) in Path("/proc/self/maps").read_text())
        remove(folder, **options)

    with as_large(), monkeypatch.context() as patch:
        patch.setattr(shutil, "rmtree", remove_and_look)
        bake(hills(200, 300, 0), profiles)
    assert mapped == [False]


def test_work_on_other_heights_is_not_resumed(bake, tmp_path, monkeypatch):
    import navcore_bake

    sources = [write_dem(tmp_path / f"{seed}.tif", hills(200, 300, seed)) for seed in range(2)]
    with as_large():
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
            patch.setattr(terrain_graph, "bake_sectors", lambda *_: 1 / 0)
            navcore_bake.bake(sources[0], tmp_path / "map.nav", learn="none")
        navcore_bake.bake(sources[1], tmp_path / "map.nav", learn="none").close()
        assert (tmp_path / "map.nav").read_bytes() == bake(sources[1]).read_bytes()


def test_a_map_too_large_for_trials_is_served_by_fast(bake, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_WHOLE_CELLS", "50000")
    with as_large():
        terrain = navcore.load(bake(hills(200, 300, 0), learn="auto"))
        with pytest.raises(navcore.LimitError, match="NAVCORE_MAX_WHOLE_CELLS"):
            bake(hills(200, 300, 0), neighbours=16)
    assert terrain._graph(None).info.auto == "fast"
    assert terrain.route((0, 0), (2900, 1900)).status == "found"
