"""Profiles: how fast a body moves on a slope, and what a step costs it."""

import math
from enum import IntEnum
from typing import Annotated, Literal, NamedTuple

import msgspec

from navcore.jit import inline

Positive = Annotated[float, msgspec.Meta(gt=0, le=1e6)]


class SpeedModel(IntEnum):
    TOBLER = 0
    LANGMUIR = 1


class Gait(NamedTuple):
    """The part of a profile that kernels need."""

    model: int
    speed: float
    max_slope: float
    by_length: bool


class Profile(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    minimise: Literal["time", "length"]
    speed_model: Literal["tobler", "langmuir"]
    speed: Positive  # m/s on flat ground
    max_slope: Positive | None = None  # rise over run, uphill or down
    radius: Positive = 0.3  # m
    height: Positive = 1.8  # m
    # By kind of ground: how many times as long and as tiring it is. None bars it.
    cover: dict[str, Positive | None] = {}

    @property
    def unit(self) -> str:
        return "m" if self.minimise == "length" else "s"

    @property
    def gait(self) -> Gait:
        model = SpeedModel[self.speed_model.upper()].value
        return Gait(model, self.speed, self.max_slope or math.inf, self.minimise == "length")


_TOBLER_FLAT = 6 / 3.6 * math.exp(-3.5 * 0.05)

PROFILES = {
    profile.name: profile
    for profile in (
        Profile(name="length", minimise="length", speed_model="tobler", speed=1.42),
        Profile(name="tobler", minimise="time", speed_model="tobler", speed=_TOBLER_FLAT),
        Profile(name="langmuir", minimise="time", speed_model="langmuir", speed=1 / 0.72),
        Profile(name="adult", minimise="time", speed_model="tobler", speed=1.42, max_slope=1.0),
    )
}


@inline
def slowdown(model: int, slope: float) -> float:
    """Time per horizontal metre on a slope (rise over run), relative to flat ground."""
    if model == SpeedModel.TOBLER:
        # The cap is reached past 88 degrees, and keeps costs and their sums finite.
        return math.exp(min(3.5 * (abs(slope + 0.05) - 0.05), 100.0))
    seconds_per_rise = 6.0 if slope >= 0 else 1.9998 if slope >= -0.2125 else -1.9998
    return 1.0 + seconds_per_rise * slope / 0.72


@inline
def step_cost(gait: Gait, run: float, rise: float) -> float:
    """The cost of a straight step, or infinity if the gait cannot take it."""
    if not abs(rise) <= gait.max_slope * run:
        return math.inf
    if gait.by_length:
        return math.sqrt(run * run + rise * rise)
    return run * slowdown(gait.model, rise / run) / gait.speed
