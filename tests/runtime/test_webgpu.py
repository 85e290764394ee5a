"""The real shaders and ONNX Runtime's real WebGPU provider, on whatever adapter there is."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given

import navcore
from navcore.pathfinding.building import sizes
from navcore.pathfinding.fields.cpu import FieldsInLanes
from navcore.pathfinding.fields.gpu import FieldsOnDevice
from navcore.pathfinding.fields.inflows import inflows_of, one_each
from navcore.pathfinding.fields.lanes import BLOCK
from navcore.pathfinding.fields.residence import FieldGrid, buffers_for
from navcore.pathfinding.inference import adapters, device
from tests.benchmarks.gpu import report
from tests.commands import assert_fails_plainly, navcore_command
from tests.grids import grids_with_fields
from tests.runtime.test_goal_batches import send
from tests.terrain import ground_points, hills

# ONNX Runtime refuses the software adapter of Debian 12's Mesa.
SWIFTSHADER = Path("/usr/lib/chromium/vk_swiftshader_icd.json")


def give_up(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="module")
def adapter():
    if isinstance(found := adapters.best_adapter(), str):
        give_up(f"there is no WebGPU adapter: {found}")
    return found


@pytest.fixture
def batches(adapter, monkeypatch):
    """The size of each batch that the device completes."""
    sizes, spread = [], FieldsOnDevice._spread

    def watched(self, sources):
        spread(self, sources)
        sizes.append(sources.field_count)

    monkeypatch.setattr(FieldsOnDevice, "_spread", watched)
    return sizes


@pytest.fixture
def points(hilly):
    return ground_points(hilly, np.random.default_rng(0), 5)


@given(grids_with_fields())
def test_the_shader_agrees_with_dijkstra(adapter, case):
    grid, sources, expected = case
    buffers = buffers_for(FieldGrid(grid), adapter.device, len(sources) + 3)
    fields = FieldsOnDevice(adapter.device, grid, buffers, one_each(sources))
    rows, leaves = np.random.default_rng(0).integers(expected.shape, size=(40, 2)).T.copy()
    fields.read(np.arange(len(sources)), found := np.empty(expected.shape, "f4"))
    picked, paths = fields.pick(leaves), fields.trace(rows, leaves)
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-30)
    np.testing.assert_array_equal(picked, found[:, leaves])
    (on_cpu := FieldsInLanes(inflows_of(grid, BLOCK))).spread(one_each(sources))
    np.testing.assert_equal(tuple(paths), tuple(on_cpu.trace(rows, leaves)))


@pytest.mark.parametrize("profile", ["tobler", "adult"])
def test_fields_have_the_cpus_bits_through_edits(hilly_path, points, batches, profile):
    on_cpu, on_gpu = (navcore.load(hilly_path, device=name) for name in ("cpu", "gpu"))
    wall = np.zeros(on_cpu.shape, bool)
    wall[10:, 64] = True
    edits = (
        lambda terrain: None,
        lambda terrain: terrain.add_link((20, 20), (500, 420), 5.0),
        lambda terrain: terrain.set_heights(hills(20, 20, seed=3), row=50, col=10),
        lambda terrain: terrain.block(wall),
        lambda terrain: terrain.scale_cost(np.roll(wall, 5, axis=1), 4.0),
        lambda terrain: terrain.block(navcore.Box((300, 600), (200, 7), angle=0.4)),
        lambda terrain: terrain.block(navcore.Box((800, 200), (90, 30), angle=2.0)),
        lambda terrain: terrain.unblock(navcore.Box((300, 600), (80, 80))),
        lambda terrain: terrain.unblock(wall),
        lambda terrain: terrain.reset(),
    )
    for edit in edits:
        edit(on_cpu), edit(on_gpu)
        for way in "from", "to":
            found, expected = (
                m.cost_fields(points, profile, way, snap=30) for m in (on_gpu, on_cpu)
            )
            np.testing.assert_array_equal(found, expected)
    assert batches == [5] * 2 * len(edits)


def test_a_world_with_many_goals_is_the_same_on_any_device(hilly_path, batches):
    maps = (navcore.load(hilly_path, device=name) for name in ("cpu", "gpu"))
    worlds = [send(terrain, search_budget=10_000_000)[0] for terrain in maps]
    for _ in range(20):
        np.testing.assert_array_equal(*(world.step(0.5).positions for world in worlds))
    assert sum(batches) >= 32


def test_a_bake_is_the_same_on_any_device(bake, batches, monkeypatch):
    monkeypatch.setattr(sizes, "landmark_count", lambda _: 128)
    heights = hills(64, 64, seed=2)
    heights[:, 40] = np.nan  # Each landmark is then a cell on either side.
    maps = [navcore.load(bake(heights, device=name)) for name in ("cpu", "gpu")]
    np.testing.assert_array_equal(*(one._graph(None).potentials.whole() for one in maps))
    assert batches == [64, 64]


def test_an_edit_sends_only_its_tiles(hilly_path, points, adapter, monkeypatch):
    terrain = navcore.load(hilly_path, device="gpu")
    terrain.set_heights(terrain.heights[70:72, 90:92] + 1, row=70, col=90)
    terrain.cost_fields(points)
    sent, queue = [], type(adapter.device.queue)
    write = queue.write_buffer
    monkeypatch.setattr(queue, "write_buffer", lambda *all: (sent.append(len(all[3])), write(*all)))
    terrain.set_heights(terrain.heights[3:5, 3:5] + 1, row=3, col=3)
    terrain.cost_fields(points)
    assert sum(sent) == 33 * 33
    terrain.cost_fields(points)
    assert sum(sent) == 33 * 33
    for x in 150, 480:  # An outline changes no costs of the terrain's own, but cuts arcs.
        sent.clear()
        terrain.block(navcore.Box((x, 450), (25, 12), angle=0.4))
        terrain.cost_fields(points)
        assert sum(sent) == 33 * 33


def test_a_batch_is_split_to_fit(hilly, hilly_path, batches, monkeypatch):
    points = ground_points(hilly, np.random.default_rng(1), 20)
    monkeypatch.setenv("NAVCORE_MAX_BATCH_BYTES", "550000")
    terrain, expected = navcore.load(hilly_path, device="gpu"), hilly.cost_fields(points)
    np.testing.assert_array_equal(terrain.cost_fields(points), expected)
    assert batches == [17, 3]
    spread = FieldsOnDevice._spread

    def short_of_memory(self, sources):
        if sources.field_count > 8:
            raise MemoryError
        spread(self, sources)

    monkeypatch.setattr(FieldsOnDevice, "_spread", short_of_memory)
    np.testing.assert_array_equal(terrain.cost_fields(points), expected)
    assert batches[2:] == [8, 8, 4]


def test_auto_takes_only_hardware_and_outlives_it(hilly, hilly_path, points, batches, monkeypatch):
    expected = hilly.cost_fields(points)
    own = adapters._open.__wrapped__()[0]._replace(is_hardware=False)
    monkeypatch.setattr(device, "_WORTH_A_GPU", 0)
    monkeypatch.setattr(device, "_WORTH_OPENING", 0)
    monkeypatch.setattr(device, "best_adapter", lambda: own)
    lenient, strict = (navcore.load(hilly_path, device=name) for name in ("auto", "gpu"))
    lenient.cost_fields(points)
    assert batches == []
    own = own._replace(is_hardware=True)
    lenient.cost_fields(points)
    assert batches == [5]
    own.device.destroy()
    np.testing.assert_array_equal(lenient.cost_fields(points), expected)
    with pytest.raises(navcore.MapError, match=r"fields failed.*lost"):
        strict.cost_fields(points)


@pytest.mark.skipif(sys.platform != "linux", reason="hides Linux's drivers")
def test_with_no_adapter_gpu_says_why(flat_path, adapter):
    result = navcore_command("info", flat_path, "--device=gpu", VK_ICD_FILENAMES="none.json")
    assert_fails_plainly(result, "the device gpu cannot be used: no driver")


def test_models_on_the_webgpu_provider_agree_with_the_cpu(studied, adapter):
    if not (adapter.is_hardware or SWIFTSHADER.exists()):
        give_up("ONNX Runtime needs a GPU, or Chromium's software adapter")
    script = """
import sys, numpy as np, navcore
from navcore.pathfinding.inference import device
device._faults[device.CUDA] = "It would be preferred."
cpu, gpu = (navcore.load(sys.argv[1], device=name) for name in ("cpu", "gpu"))
assert gpu.provider == device.WEBGPU, device.fault_of(device.WEBGPU)
goals = cpu.nodes[::170]
for model in "landmark-mix", "mlp-cost", "mlp-factor":
    found, expected = (m.heuristic_maps(goals, model=model) for m in (gpu, cpu))
    np.testing.assert_allclose(found, expected, rtol=1e-3)
np.testing.assert_array_equal(gpu.cost_fields(goals), cpu.cost_fields(goals))
"""
    software = {"VK_ICD_FILENAMES": str(SWIFTSHADER), "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1"}
    environment = os.environ | ({} if adapter.is_hardware else software)
    command = [sys.executable, "-c", script, studied.maps[0]]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr


def test_the_benchmark_runs_and_owns_up_to_software(studied, adapter):
    text = "\n".join(report(studied.maps[0], most=4))
    assert ("not a GPU's" in text) != adapter.is_hardware
    assert "mlp-cost" in text


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's list of mappings")
def test_opengl_is_never_loaded(adapter):
    if adapter.is_hardware:
        pytest.skip("NVIDIA's Vulkan driver loads its own EGL")
    script = """
from navcore.pathfinding.inference.adapters import best_adapter
print(best_adapter().name, open("/proc/self/maps").read())
"""
    assert b"libEGL" not in subprocess.check_output([sys.executable, "-c", script], timeout=120)
