"""The choice of provider, I/O binding, and CUDA itself where there is a GPU."""

import numpy as np
import onnxruntime
import pytest

import navcore
from navcore.pathfinding.inference import device
from navcore.pathfinding.inference.device import CPU, CUDA, fault_of
from navcore_bridge import Client
from navcore_bridge.processes import server_process
from tests.benchmarks.inference import time_batches
from tests.commands import assert_fails_plainly, navcore_command
from tests.terrain import centres

MODELS = "landmark-mix", "mlp-cost", "mlp-factor"
NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1"}  # CUDA then really fails, on any machine.


@pytest.fixture
def gpu():
    if fault := fault_of(CUDA):
        pytest.skip(f"CUDA does not work here: {fault}")


def test_the_table_is_bound_once_and_gives_what_a_plain_run_does(studied, monkeypatch):
    bound, bind = [], onnxruntime.IOBinding.bind_ortvalue_input

    def watched(binding, name, value):
        bound.append((name, value))
        bind(binding, name, value)

    monkeypatch.setattr(onnxruntime.IOBinding, "bind_ortvalue_input", watched)
    terrain = navcore.load(studied.maps[0], device="cpu")
    maps = [terrain.heuristic_maps(goal, model="mlp-factor") for goal in centres(terrain, [3, 800])]
    assert [name for name, _ in bound] == ["table", "table"]
    assert bound[0][1] is bound[1][1]

    with np.load(studied.maps[0]) as members:
        onnx = members["model/length/mlp-factor/model.onnx"]
    cells = np.arange(1200)
    table = np.column_stack([0 * cells, centres(terrain, cells), terrain.heights.ravel()]).astype(
        "f4"
    )
    inputs = {
        "ends": table[[3, 800]],
        "backward": np.zeros(2, "f4"),
        "table": table,
        "cells": cells,
    }
    (expected,) = onnxruntime.InferenceSession(onnx, providers=[CPU]).run(None, inputs)
    np.testing.assert_allclose(np.reshape(maps, (2, -1)), expected, rtol=1e-6)


def test_auto_falls_back_quietly_and_cuda_fails_clearly(studied):
    path, ends = studied.maps[0], ("--from=0,0", "--to=300,200")
    info = navcore_command("info", path, **NO_GPU)
    assert (info.stdout.splitlines()[-1], info.stderr) == (f"inference {CPU}", "")
    route = navcore_command("route", path, *ends, "--model=mlp-cost", "--json", **NO_GPU)
    assert (route.stdout[:18], route.stderr) == ('{"status": "found"', "")
    for command in ["info"], ["route", *ends], ["serve", "--bind=tcp://127.0.0.1:*"]:
        result = navcore_command(*command, path, "--device=cuda", **NO_GPU)
        assert_fails_plainly(result, "the device cuda cannot be used")
    with pytest.raises(navcore.InputError, match="unknown device"):
        navcore.load(path, device="tpu")


def test_a_world_infers_on_the_cpu_whatever_the_device(studied, monkeypatch):
    monkeypatch.setattr(device, "fault_of", lambda _: "")
    maps = [navcore.load(studied.maps[0], device=name) for name in ("cpu", "cuda")]
    worlds = [navcore.World(one, planner="learned", model="mlp-cost") for one in maps]
    for world in worlds:
        world.set_goals(world.spawn([(10, 10), (40, 200)]), [(300, 250), (350, 30)])
    for _ in range(10):
        frames = [world.step(0.5) for world in worlds]
        np.testing.assert_array_equal(*(frame.positions for frame in frames))
    assert (frames[1].states == navcore.AgentState.MOVING).all()


def test_a_model_that_fails_on_cuda_after_all(studied, monkeypatch):
    if not fault_of(CUDA):
        pytest.skip("CUDA works here")
    expected = navcore.load(studied.maps[0], device="cpu").heuristic_maps((0, 0), model="mlp-cost")
    monkeypatch.setattr(device, "fault_of", lambda _: "")
    lenient, strict = (navcore.load(studied.maps[0], device=name) for name in ("auto", "cuda"))
    assert lenient.provider == CUDA
    np.testing.assert_array_equal(lenient.heuristic_maps((0, 0), model="mlp-cost"), expected)
    assert lenient.provider == CPU
    with pytest.raises(navcore.MapError, match=f"failed on the {CUDA}"):
        strict.heuristic_maps((0, 0), model="mlp-cost")


def test_the_servers_statistics_name_the_provider_and_count_inference(studied):
    local = navcore.load(studied.maps[0], device="cpu")
    with server_process(studied.maps[0], "--device=cpu") as address, Client(address) as client:
        before, options = client.stats(), {"planner": "learned-bidirectional", "model": "mlp-cost"}
        for _ in range(2):
            route = client.route((10, 10), (300, 200), **options)
        assert route.expanded == local.route((10, 10), (300, 200), **options).expanded
        client.world(model="mlp-factor")
        assert client.provider == CPU
        assert (
            client.stats().items()
            >= {
                "provider": CPU,
                "worlds": 1,
                "inference_batches": before["inference_batches"] + 1,
                "inferred": before["inferred"] + 2,
                "cache_hits": before["cache_hits"] + 2,
            }.items()
        )


def test_batches_of_every_size_can_be_timed(studied):
    seconds = time_batches(navcore.load(studied.maps[0], device="cpu"), "landmark-mix", 1024)
    assert list(seconds) == [1, 4, 16, 64, 256, 1024]


@pytest.mark.gpu
@pytest.mark.parametrize("model", MODELS)
def test_cuda_agrees_with_the_cpu(gpu, studied, model):
    cpu, cuda = (navcore.load(studied.maps[0], device=name) for name in ("cpu", "cuda"))
    goals = centres(cpu, np.arange(0, 1200, 7))
    expected = cpu.heuristic_maps(goals, model=model)
    np.testing.assert_allclose(cuda.heuristic_maps(goals, model=model), expected, rtol=1e-3)
    assert cuda.provider == navcore.load(studied.maps[0]).provider == CUDA
    for session in cuda._graph(None).model(model)._sessions.values():
        assert all(value.device_name() == "cuda" for value in session._resident.values())


@pytest.mark.gpu
@pytest.mark.parametrize("model", MODELS)
def test_batches_of_1_to_1024_goals_on_cuda(gpu, studied, model, capsys):
    for name in ("cpu", "cuda"):
        terrain = navcore.load(studied.maps[0], device=name)
        seconds = time_batches(terrain, model, 1024)
        with capsys.disabled():
            print(
                model, terrain.provider, {size: f"{s * 1000:.2f} ms" for size, s in seconds.items()}
            )
    assert (terrain.provider, max(seconds)) == (CUDA, 1024)
