"""A saved world's format stands apart from the kernels' records."""

import io
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

import navcore
from navcore import AgentState, InputError, World
from navcore.crowd.agents import AGENT
from navcore.crowd.obstacles import SOLID
from navcore.crowd.routes import RouteArrays
from navcore.crowd.saving.columns import (
    AGENT_COLUMNS,
    DERIVED_AGENT_FIELDS,
    DERIVED_OBSTACLE_FIELDS,
    OBSTACLE_COLUMNS,
    ROUTE_COLUMNS,
)
from navcore.crowd.saving.version_1 import migrate
from tests.runtime.edited import run_edited
from tests.runtime.walks import walk

ROOT = Path(__file__).parents[2]
MAP, FIRST, SECOND = (
    ROOT / "tests/formats" / name for name in ("map-v1.nav", "world-v1.npz", "world-v2.npz")
)
LEVEL, FURNISHED = (
    ROOT / "tests/formats" / name for name in ("level-v1.nav", "level-world-v2.npz")
)
TABLES = {"agents": AGENT_COLUMNS, "obstacles": OBSTACLE_COLUMNS, "routes": ROUTE_COLUMNS}


def members_of(path):
    with np.load(path) as members:
        return dict(members)


def columns_in(members):
    return {name for name in members if name.split("/")[0] in TABLES}


def load(members, map=None):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("header.json", members["header.json"])
        for name in members.keys() - {"header.json"}:
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, members[name])
    return World.load(io.BytesIO(file.getvalue()), map or navcore.load(MAP))


def test_a_world_of_version_2_opens():
    terrain = navcore.load(MAP)
    world = World.load(SECOND, terrain)
    assert terrain.route((0, 10), (30, 50)).cost == pytest.approx(2)
    assert world._crowd.ids.tolist() == [0, 1, 2, 3, 5]
    assert world._crowd.agents["height"].tolist() == [1.5, 1.6, 1.7, 1.8, 2.0]
    frames = walk(world, 200)
    assert frames.states[-1].tolist() == [AgentState.ARRIVED] * 4 + [AgentState.DRIVEN]
    ends = frames.positions[-1, :4, :2]
    assert np.linalg.norm(ends - [(60, 5), (60, 5), (32, 52), (60, 5)], axis=1).max() < 4


def test_a_world_of_version_2_on_a_level_opens():
    level = navcore.load(LEVEL)
    world = World.load(FURNISHED, level)
    assert not level.raycast((-5, 2, 0), (-1, 2, 0))[0]
    states = walk(world, 60).states[[0, -1]].tolist()
    assert states[0][:2] == [AgentState.CROSSING, AgentState.BLOCKED]
    assert states[1] == [AgentState.ARRIVED, AgentState.BLOCKED, AgentState.ARRIVED]


@pytest.mark.parametrize(("path", "map"), [(SECOND, MAP), (FURNISHED, LEVEL)])
def test_every_stored_column_is_still_read_and_written_alike(path, map):
    World.load(path, navcore.load(map)).save(file := io.BytesIO())
    stored, again = members_of(path), members_of(io.BytesIO(file.getvalue()))
    for name in stored.keys() - {"header.json"}:
        np.testing.assert_array_equal(again[name], stored[name], name, strict=True)


def test_no_column_of_version_1_is_lost():
    first, terrain = members_of(FIRST), navcore.load(MAP)
    _, again = migrate(terrain._graphs, terrain._archive, first.pop("header.json"), first)
    read = {f"{folder}/{name}" for folder, columns in TABLES.items() for name in columns}
    numbered = "agents/node", "agents/goal_node", "agents/layer", "routes/nodes"
    assert columns_in(again) - read == {*numbered}
    assert (again["agents/parameters/height"] == first["agents/stature"]).all()
    assert (again["agents/motion/z"] == first["agents/height"]).all()


def test_every_field_has_a_column_unless_loading_derives_it():
    """One that had none would be lost, and a restored world would go on differently."""
    assert sorted([*AGENT_COLUMNS.values(), *DERIVED_AGENT_FIELDS]) == sorted(AGENT.names)
    assert sorted([*OBSTACLE_COLUMNS.values(), *DERIVED_OBSTACLE_FIELDS]) == sorted(SOLID.names)
    assert sorted(ROUTE_COLUMNS.values()) == sorted(RouteArrays._fields)


def test_the_manual_describes_every_column():
    text = (ROOT / "docs/map-format.md").read_text("utf-8")
    for folder, columns in TABLES.items():
        for group, _, name in (column.rpartition("/") for column in columns):
            heading = f" `{group or folder}/` " if group or folder != "agents" else " "
            row = re.search(rf"^\|{heading}\|(.*)", text, re.M)[1]
            assert f"`{name}`" in row or group == "parameters", name


def test_absent_columns_get_the_values_of_a_new_agent_and_obstacle():
    world = World(navcore.load(MAP), arrival_distance=0.7)
    world.spawn([(0, 0), (9, 0)])
    world.add_obstacle(navcore.Box((20, 0), (1, 2)))
    world.save(file := io.BytesIO())
    members = members_of(io.BytesIO(file.getvalue()))
    kept = "id", "profile", "position", "z", "goal", "destination", "centre", "stop_edge"
    for name in columns_in(members):
        if not name.startswith("routes/") and name.split("/")[-1] not in kept:
            del members[name]
    restored = load(members | {"agents/parameters/of_a_later_navcore": np.ones(2)})._crowd
    assert restored.agents.tolist() == world._crowd.agents.tolist()
    assert restored.obstacle_bvh.solids.tolist() == world._crowd.obstacle_bvh.solids.tolist()


@pytest.mark.parametrize(
    "name", ["agents/id", "agents/profile", "agents/motion/position", "routes/links"]
)
def test_a_column_that_has_no_default_is_required(name):
    members = members_of(SECOND)
    del members[name]
    with pytest.raises(InputError, match=name):
        load(members)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("agents/profile", 9),
        ("agents/motion/state", 256 + AgentState.MOVING),  # which a byte would take for valid
        ("agents/motion/position", 1e6),
        ("agents/parameters/height", 0),
        ("agents/route/route_end", 1000),
        ("agents/route/leg", 1000),
        ("agents/steering/q_state", -1),
        ("agents/learning/q_entry", 10_000),
        ("agents/orders/target", 4),
        ("agents/planning/start_cell", 64),
        ("obstacles/first_edge", 1),
        ("routes/stretch_ends", 1000),
        ("routes/zs", np.inf),
        ("obstacles/rotation", 0),
        ("heights/cells", 64),
        ("heights/metres", np.inf),
        ("blocked", (-1, 1)),
        ("blocked", (0, 0)),
        ("scaled/adult/cells", 64),
        ("scaled/adult/extras", -1),
    ],
)
def test_a_value_that_kernels_could_not_trust_is_refused_by_name(name, value):
    members = members_of(SECOND)
    members[name][0] = value
    with pytest.raises(InputError, match=name):
        load(members)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("structures/id", 7),
        ("structures/mesh", 1),
        ("structures/at", np.nan),
        ("meshes/0/triangles", 8),
        ("meshes/0/vertices", np.inf),
        ("barriers/corners", np.nan),
        ("barriers/ring_sizes", 2**40),
        ("barriers/polygon_sizes", 0),
        ("barriers/rank", 0),
        ("barriers/door", 1),
        ("barriers/grain", 1e-9),
        ("barriers/of/adult", 2),
        ("cost_areas/factor", 0),
        ("cost_areas/storeys", np.nan),
        ("agents/motion/on_floor", False),
        ("agents/route/goal_z", -np.inf),
        ("routes/zs", -np.inf),
    ],
)
def test_a_damaged_edit_is_refused_and_leaves_the_map_alone(name, value):
    members, level = members_of(FURNISHED), navcore.load(LEVEL)
    members[name][0] = value
    with pytest.raises(InputError, match=name.removesuffix("/triangles").removesuffix("/vertices")):
        load(members, level)
    assert level.revision == 0


def test_a_structure_that_cannot_be_placed_leaves_the_map_alone():
    members, level = members_of(FURNISHED), navcore.load(LEVEL)
    level.block(navcore.Circle((-6, 0, 0), 1))
    members["structures/at"][0] = 1e12
    with pytest.raises(InputError, match="too far"):
        load(members, level)
    assert level.revision == 1


@pytest.mark.parametrize("limit", ["AGENTS", "LEVEL_TRIANGLES", "BLOCKS"])
def test_a_world_that_is_past_a_limit_leaves_the_map_alone(monkeypatch, limit):
    level = navcore.load(LEVEL)
    monkeypatch.setenv(f"NAVCORE_MAX_{limit}", "1")
    with pytest.raises(navcore.LimitError, match=limit):
        World.load(FURNISHED, level)
    assert level.revision == 0


FUTURE = f"""
for path in {str(FIRST)!r}, {str(SECOND)!r}:
    frame = navcore.World.load(path, navcore.load({str(MAP)!r})).step(3)
    print(frame.positions.tolist(), frame.velocities.tolist(), frame.states)
"""
CHANGES = {
    "added": [
        ("crowd/agents.py", r"(?m)^(?=    climb: )", "    fatigue: float = 0.5\n"),
        ("crowd/saving/columns.py", r'(?m)^(?=    "motion/z")', '    "motion/f": "fatigue",\n'),
    ],
    "renamed": [("crowd/**/*.py", r"\bground_z\b", "elevation")],
    "reordered": [("crowd/agents.py", r"(    AgentMotion,\n)((?:    Agent\w+,\n)+)", r"\2\1")],
    "widened": [("crowd/agents.py", r": (Index|Byte)\b", ": int")],
}


@pytest.fixture(scope="module")
def future(tmp_path_factory):
    return run_edited(tmp_path_factory.mktemp("unchanged"), FUTURE)


@pytest.mark.parametrize("change", CHANGES)
def test_saved_worlds_go_on_alike_after_a_change_to_the_record(future, tmp_path, change):
    assert run_edited(tmp_path, FUTURE, *CHANGES[change]) == future
