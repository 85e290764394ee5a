import math

import msgspec
import pytest

from navcore import InputError
from navcore.profiles import AGENTS
from navcore_bake.profiles.reading import read_profile, read_profiles

PORTER = """\
# A porter
version = 1
role = "transport"
minimise = "energy"
energy_model = "pandolf"
speed = 1.15
crowding = 0.5
load = 32.5
max_slope_up = "30 degrees"
max_slope_down = "40%"
max_slope_across = 0.5
radius = 0.4
height = 1.7
step = 0.3

[cover]
forest = 1.5
open_water = "impassable"
"""


@pytest.fixture
def read(tmp_path):
    def run(text, encoding="utf-8"):
        (tmp_path / "porter.toml").write_bytes(text.encode(encoding))
        return read_profile(str(tmp_path / "porter.toml"))

    return run


def test_every_key_is_read(read):
    assert msgspec.structs.asdict(read(PORTER)) == {
        "name": "porter",
        "role": "transport",
        "minimise": "energy",
        "speed": 1.15,
        "speed_model": "tobler",
        "critical_slope": 0.12,
        "energy_model": "pandolf",
        "mass": 70,
        "load": 32.5,
        "energy_scale": 1,
        "crowding": 0.5,
        "max_slope_up": pytest.approx(3**-0.5),
        "max_slope_down": 0.4,
        "max_slope_across": 0.5,
        "radius": 0.4,
        "height": 1.7,
        "step": 0.3,
        "steepest_floor": None,
        "cover": {"forest": 1.5, "open_water": None},
    }


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (PORTER.replace("\n", "\r\n\r\n"), "utf-8-sig"),
        (PORTER.replace("30 degrees", "30°"), "cp1252"),
        (PORTER, "utf-16"),
        (PORTER.replace(".", ","), "utf-8"),
        (PORTER.replace("1.15", '"1,15"').replace("32.5", '"32.5"'), "utf-8"),
        (PORTER.upper().replace("TRANSPORT", "transport"), "utf-8"),
        (PORTER.replace("_", "-").replace('"impassable"', "inf"), "utf-8"),
    ],
)
def test_a_profile_reads_the_same_however_it_was_saved(read, text, encoding):
    assert read(text, encoding) == read(PORTER)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sped = 1", "unknown key 'sped'; did you mean 'speed'"),
        ("max_slop = 1", "did you mean 'max_slope'"),
        ('minimize = "time"', "did you mean 'minimise'"),
        ('speed_model = "tobbler"', "speed_model: unknown value 'tobbler'; did you mean 'tobler'"),
        ('base = "oxcart"', "did you mean 'ox_cart'"),
        ("max_slope = 30", 'give its unit, as in "30 degrees"'),
        ('max_slope_up = "95 degrees"', "max_slope_up: 95 degrees is not a slope"),
        ("speed = 0", "speed: expected float >="),
        ("speed = nan", "speed: expected float"),
        ('speed = "fast"', "speed: expected float, got str"),
        ("speed = 1\nSpeed = 2", "gives speed twice"),
        ("load = 1,200", "with a decimal point, and no commas"),
        ('load = "1,200"', "load: expected float"),
        ("My porter\nspeed = 1", "begin a title or a remark with #"),
        ("minimise = time", "put text in quotes"),
        ("role = \u201cguard\u201d", "straight quotes"),
        ("cover = 2", "cover must be a table"),
        ("[cover]\nforest = -1", "cover"),
        ('name = "../up"', "a profile's name is"),
        ("version = 2", "upgrade navcore"),
        ("x = " + "[" * 5000, "nested too deeply"),
    ],
)
def test_a_fault_is_named(read, text, message):
    with pytest.raises(InputError, match=message) as error:
        read(text)
    assert "porter.toml" in str(error.value)


def test_a_profile_takes_what_it_leaves_out_from_its_base(read):
    mule = read_profile("Mule")
    own = read('base = "mule"\nload = 60\nmax_slope_across = "none"\n[cover]\nriver = "impassable"')
    cover = mule.cover | {"river": None}
    changes = {"name": "porter", "load": 60, "max_slope_across": None, "cover": cover}
    assert own == msgspec.structs.replace(mule, **changes)
    assert read('speed_model = "langmuir"').speed == 1 / 0.72


def test_the_agents_differ_as_their_names_say():
    adult, elder, family, pursuer, game, mule, cart = read_profiles([*AGENTS, "ADULT", "ox-cart"])
    assert adult.crowding == elder.crowding == 1 > game.crowding == cart.crowding == 0
    assert (adult.speed, adult.max_slope_up, adult.max_slope_down) == (1.42, 1, 1)
    assert pursuer.speed > adult.speed > elder.speed > family.speed
    assert mule.max_slope_up == pytest.approx(math.tan(math.radians(25)))
    assert cart.load > mule.load
    assert cart.max_slope_up < mule.max_slope_up
    assert (cart.cover["river"], mule.cover["river"]) == (None, 6)


def test_two_profiles_cannot_share_a_name(tmp_path):
    (tmp_path / "adult.toml").write_text("speed = 2")
    with pytest.raises(InputError, match="two profiles are called adult"):
        read_profiles(["adult", str(tmp_path / "adult.toml")])


@pytest.mark.parametrize(
    ("text", "message"),
    [("[cover]\nforest = 2\nSpeed = 1", r"put speed above \[cover\]"), ("# To do\n", "is empty")],
)
def test_a_profile_that_does_not_say_what_was_meant_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
