"""Saved worlds and Q-tables."""

import zipfile
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest

import navcore
from navcore import Box, Circle, InputError, Learning, Polygon, World
from tests.runtime.walks import start, walk
from tests.terrain import formation

FORMATS = Path(__file__).parents[1] / "formats"


def busy_world(terrain, **options):
    """One with a little of everything in it."""
    terrain.block(Circle((130, 160), 12))
    terrain.scale_cost(Box((250, 100), (60, 40)), 3)
    terrain.add_link((110, 110), (300, 210), cost=8)
    world, starts = World(terrain, **options), formation(12, 12, 1.5, (100, 100))
    ids = world.spawn(starts, radius=np.linspace(0.2, 0.5, 144), priority=np.arange(144) % 2)
    world.set_goals(ids[:60], 200 - starts[:60])
    world.set_goals(ids[60:80], starts[60:80] + (220, 110))
    world.set_goals(ids[80:100], (140, 90), together=True)
    world.follow(ids[100:110], ids[:10])
    world.flee(ids[110:120], ids[0], 15)
    world.drive(ids[120], velocity=(0.3, 0.1))
    world.remove(ids[125:130])
    world.add_obstacle(Polygon([(112, 92), (118, 92), (118, 104), (116, 94)]))
    world.move_obstacles(world.add_obstacle(Box((80, 100), (3, 2))), velocity=(1, 0))
    return world


def future(world):
    frames = [world.step(0.25) for _ in range(40)]
    late = world.spawn((90, 90))
    world.set_goals(np.append(late, 0), (150, 120))
    frames += [world.step(1) for _ in range(15)]
    return [array.tobytes() for frame in frames for array in astuple(frame)], world.searches


@pytest.mark.parametrize("seconds", [0, 0.1, 9, 40])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"learning": Learning(rate=0.2), "seed": 2**62},
        {"search_budget": 300, "planner": "learned"},
    ],
    ids=["usual", "learning", "backlog"],
)
def test_a_restored_world_continues_identically(hilly_path, tmp_path, seconds, options):
    world = busy_world(navcore.load(hilly_path), **options)
    if seconds:
        world.step(seconds)
    world.save(tmp_path / "world")
    assert future(World.load(tmp_path / "world", navcore.load(hilly_path), 1)) == future(world)


def test_saving_between_searches_changes_nothing(flat_path, tmp_path):
    world, twin = (busy_world(navcore.load(flat_path)) for _ in range(2))
    for _ in range(3):
        world.step(0.5), twin.step(0.5)
    world.save(tmp_path / "world")
    assert future(world) == future(twin)


@pytest.fixture(scope="module")
def saved(flat_path, tmp_path_factory):
    world, path = busy_world(navcore.load(flat_path)), tmp_path_factory.mktemp("saved") / "world"
    world.step(5)
    world.save(path)
    return path


def test_what_is_no_saved_world_is_explained(flat, flat_path, saved, tmp_path):
    (tmp_path / "short").write_bytes(saved.read_bytes()[:-500])
    World(flat).save_q_table(tmp_path / "table")
    for path in tmp_path / "short", tmp_path / "table", flat_path:
        with pytest.raises(InputError, match="not a saved world"):
            World.load(path, flat)
    with pytest.raises(InputError, match="cannot open"):
        World.load(tmp_path / "missing", flat)
    with pytest.raises(InputError, match="not a Q-table"):
        World(flat, q_table=saved)


def rewrite(source, path, name, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return path


def test_a_later_version_asks_for_an_upgrade(flat, saved, tmp_path):
    later = rewrite(saved, tmp_path / "w", "header.json", lambda t: t.replace(b'n":', b'n":9', 1))
    with pytest.raises(InputError, match="upgrade"):
        World.load(later, flat)


def test_a_file_with_wrong_values_is_refused_or_runs(flat_path, saved):
    def runs(name, noise):
        def change(content):
            return content[: len(content) - len(noise)] + noise

        path = rewrite(saved, saved.with_name("bent"), name, change)
        try:
            world = World.load(path, navcore.load(flat_path))
        except navcore.NavError:
            return False
        assert len(world.step(0.5).ids) == 139
        return True

    with zipfile.ZipFile(saved) as archive:
        names, random = archive.namelist(), np.random.default_rng(0)
    assert runs(names[0], b"")
    # Some fields take any value, and others index memory, so both outcomes must occur.
    assert {runs(name, random.bytes(16)) for name in names} == {True, False}


def test_a_table_of_version_1_opens():
    terrain = navcore.load(FORMATS / "map-v1.nav")
    table = FORMATS / "q-table-v1.npz"
    assert walk(start(terrain, (0, 0), (20, 0), [Box((9, 0), (1, 4))], q_table=table), 60).arrived


def test_what_a_world_learns_stays_in_it_unless_it_is_saved(flat, tmp_path):
    def run(**options):
        starts = formation(8, 8, 1.5, (500, 500))
        world = start(flat, starts, 1000 - starts, avoidance="q", **options)
        return walk(world, 20).positions.tobytes(), world

    before, (_, learner) = run()[0], run(learning=Learning(rate=0.5))
    learner.save_q_table(path := tmp_path / "table")
    assert run()[0] == before != run(q_table=path)[0]
    np.testing.assert_array_equal(World(flat, q_table=path)._crowd.table, learner._crowd.table)
