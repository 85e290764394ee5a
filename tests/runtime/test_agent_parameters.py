"""All that follows from the one declaration of an agent parameter."""

import inspect
import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import navcore
from navcore import AgentState, Frame, InputError, Learning, World
from navcore.crowd.agents import AGENT
from navcore.schema.agents import AGENT_PARAMETERS
from tests.runtime.edited import run_edited

FORMATS = Path(__file__).parents[1] / "formats"
NAMES = [parameter.name for parameter in AGENT_PARAMETERS]


@pytest.fixture
def world():
    return World(navcore.load(FORMATS / "map-v1.nav"))


def test_the_signatures_spell_out_every_parameter(world):
    spawn, configure = (
        inspect.signature(call).parameters for call in (world.spawn, world.configure)
    )
    assert list(spawn) == ["positions", "profile", *NAMES, "snap"]
    assert list(configure) == ["ids", *NAMES]
    positional = [name for name, one in spawn.items() if one.kind != one.KEYWORD_ONLY]
    assert positional == ["positions", "profile", "radius", "speed"]


def documented(thing, section):
    block = re.search(rf"^{section}:\n((?:    .*\n?)+)", inspect.getdoc(thing), re.M)
    return re.findall(r"^    (\S+): ", block[1], re.M) if block else []


def test_every_argument_and_attribute_is_documented():
    calls = [call for name, call in inspect.getmembers(World, callable) if name[0] != "_"]
    for call in World, *calls:
        arguments = [name for name in inspect.signature(call).parameters if name != "self"]
        assert documented(call, "Args") == arguments, call
    for kind in Frame, Learning:
        assert documented(kind, "Attributes") == [field.name for field in fields(kind)]
    assert documented(AgentState, "Attributes") == list(AgentState.__members__)


def test_an_unknown_keyword_is_refused_with_the_known_ones(world):
    ids = world.spawn((0, 0))
    with pytest.raises(TypeError, match=r"'heigth'.*radius, speed, height"):
        world.spawn((5, 5), heigth=None)
    with pytest.raises(TypeError, match="'snap'"):
        world.configure(ids, radius=2, snap=1)
    assert world._crowd.agents["radius"].tolist() == [0.3]


@pytest.mark.parametrize("parameter", AGENT_PARAMETERS, ids=NAMES)
def test_a_parameter_has_its_default_and_keeps_to_its_range(world, parameter):
    name, usual = parameter.name, {"radius": 0.3, "speed": 1.42, "height": 1.8, "crowding": 0}
    ids = world.spawn([(0, 0), (5, 0)], **{name: None})
    assert (world._crowd.agents[name] == usual.get(name, parameter.default)).all()
    values = [0.25, 1] if parameter.most == 1 else [2, 3]
    world.configure(ids, **{name: values})
    world.configure(ids, **{name: None})
    for value in np.nextafter([parameter.least, parameter.most], [-np.inf, np.inf]):
        with pytest.raises(InputError, match=name):
            world.configure(ids, **{name: value})
        with pytest.raises(InputError, match=name):
            world.spawn((9, 0), **{name: value})
    assert world._crowd.agents[name].tolist() == values


def test_the_passes_over_the_whole_crowd_read_two_cache_lines_of_a_record():
    names = "position", "needs_plan", "radius", "priority", "layers", "mask"
    assert max(AGENT.fields[name][1] for name in names) < 128


def test_a_new_parameter_is_its_declaration_and_its_use(tmp_path):
    declaration = '    haste: Annotated[Values, "", 0.1, 4, 1, "A factor on its pace."]\n'
    script = f"""
import inspect
terrain = navcore.load({str(FORMATS / "map-v1.nav")!r})
world = navcore.World(terrain)
ids = [*world.spawn((0, 0)), *world.spawn([(0, 5), (0, 10)], haste=0.5)]
world.configure(ids[2], haste=0.25)
world.set_goals(ids, [(20, 0), (20, 5), (20, 10)])
world.save("world")
speeds = navcore.World.load("world", terrain).step(2).velocities[:, 0]
print(*(speeds / speeds[0]).round(2))
try:
    world.configure(ids, haste=5)
except navcore.InputError as error:
    print(error)
for call in world.spawn, world.configure:
    assert "haste" in inspect.signature(call).parameters
    assert "haste: A factor on its pace." in call.__doc__
older = navcore.World.load({str(FORMATS / "world-v1.npz")!r}, terrain)
print(*older._crowd.agents["haste"])
"""
    output = run_edited(
        tmp_path,
        script,
        ("schema/agents.py", r"(?=\n\nclass AgentKeywords)", declaration),
        ("crowd/ground_query.py", r"pace = agent\.speed /", "pace = agent.speed * agent.haste /"),
    )
    assert output.splitlines() == [
        "1.0 0.5 0.25",
        "haste must be from 0.1 to 4, not 5",
        "1.0 1.0 1.0",
    ]
