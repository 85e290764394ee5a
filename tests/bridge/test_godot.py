"""The Godot addon and example, in a real headless Godot. The checks themselves are in godot/."""

import contextlib
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from navcore_bridge import Client
from navcore_bridge.authentication import Guard
from tests.bridge.godot.project import CLASSES, JOLT, ROOT, Project
from tests.bridge.servers import serving, starting, warmed

CHECKS = [
    (script.stem, name)
    for script in sorted(Path(__file__).with_name("godot").glob("*.gd"))
    for name in re.findall(r"^func (check_\w+)", script.read_text(), re.MULTILINE)
]


@pytest.fixture(scope="module")
def project(godot, tmp_path_factory):
    return Project(godot, tmp_path_factory.mktemp("godot"))


@pytest.fixture(scope="module")
def slope_path(project, bake):
    """It differs along each axis, so that no swap or flip can hide. godot/check.gd describes it."""
    east, north = np.meshgrid(np.arange(0, 161, 2), np.arange(120, -1, -2))
    heights = 100 + 0.05 * east + 0.1 * north
    heights[(abs(east - 145) <= 5) & (abs(north - 105) <= 5)] = np.nan
    return bake(heights, size=2.0)


@pytest.fixture(scope="module")
def slope_address(slope_path):
    with serving(warmed(slope_path)) as address:
        yield address


def run_check(project, script, name, address, **options):
    arguments = "--script", f"checks/{script}.gd", "--", f"--check={name}", f"--address={address}"
    output = project.run("--headless", *arguments, **options)
    assert "finished" in output, output
    assert not re.search("ERROR|WARNING", output), output


@contextlib.contextmanager
def restarting_on_cue(*served):
    with contextlib.ExitStack() as server:
        address = server.enter_context(serving(*served))

        def on_line(line):
            if line == "restart the server":
                server.close()
                server.enter_context(serving(*served, bind=address))

        yield address, on_line


def expect_no_worlds(address, **options):
    with Client(address, **options) as client:
        stats = client.stats()
    assert (stats["worlds"], stats["agents"]) == (0, 0)


def test_every_declaration_has_a_type(project):
    def check_only(source):
        (project.path / "checked.gd").write_text(source)
        return project.run("--headless", "--check-only", "--script", "checked.gd")

    scripts = [path.relative_to(project.path) for path in project.path.rglob("*.gd")]
    preloads = "".join(f'const S{n} := preload("{path}")\n' for n, path in enumerate(scripts))
    assert "ERROR" not in check_only(preloads)
    (project.path / "addons/untyped.gd").write_text("var anything = 1\n")
    assert "has no static type" in check_only('const S := preload("addons/untyped.gd")\n')


@pytest.mark.slow
def test_the_editor_imports_the_project_and_finds_the_same_classes(project, tmp_path):
    def entries():
        return sorted(re.findall(r'"(?:base|class|path)": .*"', (fresh.path / CLASSES).read_text()))

    fresh = Project(project.godot, tmp_path)
    ours = entries()
    (fresh.path / CLASSES).unlink()
    assert "SCRIPT ERROR" not in fresh.run("--headless", "--import", seconds=120)
    assert entries() == ours


@pytest.mark.parametrize(("script", "name"), CHECKS)
def test_in_godot(project, slope_address, script, name):
    run_check(project, script, name, slope_address)
    expect_no_worlds(slope_address)


@pytest.mark.parametrize(
    ("script", "name"),
    [
        ("scenery", "terrain_and_collider"),
        ("scenery", "square_colliders_cover_a_map_of_any_shape"),
        ("building", "the_terrain_follows_its_heights"),
    ],
)
def test_with_jolt(project, slope_address, script, name):
    (settings := project.path / "override.cfg").write_text(JOLT)
    try:
        run_check(project, script, f"check_{name}", slope_address)
    finally:
        settings.unlink()


def test_it_waits_for_a_server_that_is_starting(project, slope_path):
    with starting(warmed(slope_path)) as (address, make_ready):
        cue = {"on_line": lambda line: line == "make it ready" and make_ready()}
        run_check(project, "connection", "a_server_that_is_starting", address, **cue)


def test_a_restart_with_no_handler_is_a_warning(project, flat):
    with restarting_on_cue(flat) as (address, on_line):
        arguments = "--", "--check=a_restart_with_no_handler", f"--address={address}"
        script = "--script", "checks/connection.gd"
        assert "edits are gone" in project.run("--headless", *script, *arguments, on_line=on_line)


def test_100_km_from_the_origin(project, far_address):
    run_check(project, "far", "exact_to_a_centimetre", far_address)


def test_on_a_level(project, gatehouse_address):
    run_check(project, "level", "storeys", gatehouse_address)


def test_structures_return_after_a_restart(project, slope_path):
    with restarting_on_cue(warmed(slope_path)) as (address, on_line):
        name = "structures_return_after_a_restart"
        run_check(project, "building", name, address, on_line=on_line)


@pytest.fixture(scope="module")
def valley_address(project, tmp_path_factory):
    path = tmp_path_factory.mktemp("valley") / "valley.nav"
    subprocess.run([sys.executable, ROOT / "examples/godot/bake_valley.py", path], check=True)
    with serving(warmed(path)) as address:
        yield address


@pytest.mark.parametrize(
    "name", ["clicking_and_first_person", "the_crowd_finds_its_way_through_the_works"]
)
def test_the_example(project, valley_address, name):
    run_check(project, "example", name, valley_address, seconds=400)


def test_a_password_and_20_reconnects_then_a_restart(project, slope_path):
    with restarting_on_cue(warmed(slope_path), Guard(b"sesame")) as (address, restart_on_cue):
        run_check(project, "connection", "passwords", address)
        run_check(
            project, "connection", "reconnects_then_a_restart", address, on_line=restart_on_cue
        )
        expect_no_worlds(address, password="sesame")
        run_check(project, "connection", "quitting_while_the_server_is_silent", address, seconds=15)


def test_its_own_server_is_restarted_with_all_that_it_had(project, slope_path):
    run_check(project, "own_server", "crashes_lose_no_edits_and_no_agents", slope_path, seconds=900)


def test_its_own_server_fails_with_one_signal(project, slope_path):
    run_check(project, "own_server", "each_failure_is_one_signal", slope_path)


def test_its_own_server_does_not_outlive_a_killed_game(project, slope_path):
    def kill_the_game(line):
        if line.startswith("server "):
            servers.append(psutil.Process(int(line.split()[1])))
            servers[0].parent().kill()

    servers = []
    with pytest.raises(RuntimeError, match="status -9"):
        run_check(
            project, "own_server", "is_killed", slope_path, on_line=kill_the_game, seconds=900
        )
    with contextlib.suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 20
        while servers[0].status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
