"""The addon's plugin in the real editor, headless: the Bake button, and an export."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest

import navcore
from tests.bridge.godot.project import ROOT, Project


@pytest.fixture(scope="module")
def project(godot, tmp_path_factory):
    project = Project(godot, tmp_path_factory.mktemp("éditeur de jeu"))
    settings, checks = project.path / "project.godot", '"res://checks/editor_check/plugin.cfg", '
    settings.write_text(settings.read_text().replace('("res://addons', f'({checks}"res://addons'))
    return project


def bake_in_editor(project, scene):
    output = project.run("--headless", "--editor", "--", f"--scene={scene}", seconds=400)
    assert "SCRIPT ERROR" not in output, output
    return json.loads(re.search("^report (.*)", output, re.MULTILINE)[1])


@pytest.mark.parametrize(("scene", "middle"), [("hillside", (100, 6, -50)), ("hall", (0, 0, 0))])
def test_one_button_bakes_a_scene_and_draws_it(project, scene, middle):
    report, (x, y, z) = bake_in_editor(project, scene), middle
    assert (report["problem"], report["shares"] > 2) == ("", True)
    # The route goes round the wall's nearer end, and the crate's top has drops.
    assert report["routes"][:4] == pytest.approx([x - 10, z + 3, x + 10, z + 10.5], abs=0.3)
    assert report["links"][:2] == pytest.approx([x + 18, z + 13], abs=1)
    baked, saved = navcore.load(project.path / f"{scene}.nav"), project.path / f"{scene}.tscn"
    assert f'map_file = "res://{scene}.nav"' in saved.read_text()
    if scene == "hillside":
        assert "origin = Vector3(60, 0, -20)" in saved.read_text()
        assert report["ground"][:4] == pytest.approx([60, -80, 140, -20])
        assert baked.heights[[0, -1], [-1, 0]] == pytest.approx([6.6, 5.6])
    centre = np.array([40, 30, y] if scene == "hillside" else [0, 0, 0])
    places = (-20, -15), (20, -15), (20, 15), (-20, 15), (-10, -15)  # rock, crate, CSG, cart, bush
    rays = [baked.raycast(centre + (x, y - 5, 0), centre + (x, y + 5, 0))[0] for x, y in places]
    assert rays == [False, False, False, True, True]


def test_an_agent_off_the_map_is_named_and_the_rest_is_shown(project):
    report = bake_in_editor(project, "astray")
    assert re.match("Lost: .* off the map", report["problem"])
    assert report["is_shown"]
    assert report["routes"][:4] == pytest.approx([-10, 3, 10, 10.5], abs=0.3)


def test_a_scene_with_nothing_to_bake_says_so(project):
    assert "no meshes" in bake_in_editor(project, "bare")["problem"]


@pytest.mark.packages
def test_the_exported_example_runs_with_no_python(godot, tmp_path):
    project, game = Project(godot, tmp_path), tmp_path / "Mon jeu préféré"
    baker = ROOT / "examples/godot/bake_valley.py"
    subprocess.run([sys.executable, baker, project.path / "valley.nav"], check=True)
    game.mkdir()
    output = project.run("--headless", "--export-pack", "Linux", game / "village.pck", seconds=1500)
    assert "ERROR" not in output, output
    project.environment = {"PATH": str(game), "HOME": str(tmp_path)}
    check = "--script", "checks/exported.gd", "--", "--check=the_hero_walks"
    output = project.launch("--headless", "--main-pack", "village.pck", *check, folder=game)
    assert "finished" in output, output
    assert not re.search("ERROR|WARNING", output), output
