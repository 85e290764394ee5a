"""How the kernels are built, checked in fresh processes."""

import ast
import gc
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import navcore
from tests.levels import ledge, write_obj

STORED = Path(__file__).parents[1] / "formats/map-v1.nav"

SCENE = f"""
import navcore
terrain = navcore.load({str(STORED)!r})
print(round(terrain.route((3, 2), (68, 71), planner="learned").cost, 6))
print(terrain.heuristic_maps((3, 2)).round(1).tolist())
terrain.block(navcore.Circle((40, 20), 4))
terrain.scale_cost(navcore.Box((20, 60), (30, 10)), 0.5)
terrain.add_link((0, 10), (30, 50), 2)
for planner in "astar", "bidirectional", "exact", "fast", "learned":
    print(round(terrain.route((3, 2), (68, 71), planner=planner).cost, 6))
print(terrain.cost_field((0, 0), direction="to").round(6).tolist())
world = navcore.World(terrain)
world.set_goals(world.spawn([(0, 0), (9, 0.1)]), [(20, 0), (0, 0)])
world.add_obstacle(navcore.Box((12, 0), (1, 2)))
print(world.step(12).positions.round(4).tolist())
"""


def run(script, **environment):
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, text=True, env=os.environ | environment, timeout=600)


def test_no_kernel_calls_another():
    """A kernel is machine code with an entry for Python, and nothing that a caller could use."""
    called, kernels = set(), set()
    for path in Path(__file__).parents[2].glob("[nb]*/**/*.py"):
        for function in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            marks = {getattr(mark, "id", None) for mark in getattr(function, "decorator_list", ())}
            if marks & {"kernel", "helper", "inline"}:
                calls = (one.func for one in ast.walk(function) if isinstance(one, ast.Call))
                called |= {scoped(one.id, path) for one in calls if isinstance(one, ast.Name)}
            if "kernel" in marks:
                kernels.add(scoped(function.name, path))
    assert len(kernels) > 100
    assert not called & kernels


def scoped(name, path):
    return (name, path) if name.startswith("_") else name


def test_kernels_agree_with_plain_python_which_checks_every_index():
    assert run(SCENE, NUMBA_DISABLE_JIT="1") == run(SCENE)


def test_a_second_process_compiles_nothing():
    run(SCENE)
    assert run(f"{SCENE}import sys; print('numba' in sys.modules)").split()[-1] == "False"


@pytest.mark.parametrize(
    "ask",
    [
        lambda m, far: m.cost_field((0, 0)),
        lambda m, far: m.route((0, 0), far, planner="astar"),
        lambda m, far: m.route((0, 0), far, planner="exact"),
        lambda m, far: m.raycast((0, 0), far),
        lambda m, far: m.viewshed((0, 0)),
    ],
)
def test_a_query_runs_no_python_for_each_cell(bake, ask):
    """A helper that Python calls stays plain Python, and is right but a hundred times slower."""

    def lines_run(side):
        terrain, events = navcore.load(bake(np.zeros((side, side)), size=1.0)), []

        def trace(frame, event, argument):
            events.append(event)
            return trace

        ask(terrain, (side - 1, side - 9))  # This one may compile.
        gc.collect()  # or earlier tests' finalisers might run in the trace
        previous = sys.gettrace()
        sys.settrace(trace)
        ask(terrain, (side - 1, side - 9))
        sys.settrace(previous)
        return len(events)

    assert min(lines_run(90) for _ in range(3)) < lines_run(30) + 200


def test_level_kernels_agree_with_plain_python(bake, tmp_path):
    path = bake(write_obj(tmp_path / "ledge.obj", ledge()), cell_size=0.3)
    script = f"""
import navcore
level = navcore.load({str(path)!r})
level.block(navcore.Circle((8, 3, 0), 0.5))
for planner in "astar", "exact", "fast":
    print(level.route((1, 1), (11, 4), planner=planner, radius=0.6).points.round(6).tolist())
world = navcore.World(level)
world.set_goals(world.spawn([(5, 1), (5, 2)]), (9, 1), together=True)
print(world.step(4).positions.round(4).tolist())
"""
    assert run(script, NUMBA_DISABLE_JIT="1") == run(script)


def test_importing_and_asking_for_help_load_nothing_heavy():
    script = """
import contextlib, sys, navcore
from navcore.cli.main import main
sys.argv[1:] = ["--help"]
with contextlib.suppress(SystemExit):
    main()
assert "numpy" not in sys.modules
navcore.World
print("loaded:", {"torch", "rasterio", "matplotlib", "onnxruntime", "pyproj"} & set(sys.modules))
"""
    output = run(script)
    assert "loaded: set()" in output
    assert all(name in output for name in ("bake", "demo", "loadtest", "route", "serve"))
