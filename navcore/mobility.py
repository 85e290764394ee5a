"""Profiles: how fast a body moves on a slope, and what a step costs it."""

import math
from enum import IntEnum
from typing import Annotated, Literal, NamedTuple

import msgspec

from navcore.effort import EnergyModel, SpeedModel, joules_per_metre, slowdown
from navcore.jit import helper, inline

Positive = Annotated[float, msgspec.Meta(ge=1e-3, le=1e6)]
Size = Annotated[float, msgspec.Meta(ge=1e-3, le=1e3)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e6)]


class Objective(IntEnum):
    TIME = 0
    DISTANCE = 1
    ENERGY = 2


class Gait(NamedTuple):
    """The part of a profile that kernels need."""

    speed_model: int
    speed: float
    critical_slope: float
    max_up: float
    max_down: float
    max_across: float
    objective: int
    energy_model: int
    mass: float
    load: float
    energy_scale: float

    @property
    def on_floors(self) -> "Gait":
        """On a level it is the floor's own steepness that counts, and the bake sees to that."""
        return self._replace(max_up=math.inf, max_down=math.inf, max_across=math.inf)

    @property
    def has_limits(self) -> bool:
        return min(self.max_up, self.max_down, self.max_across) < math.inf

    @property
    def is_reversible(self) -> bool:
        """Whether it can take back every step that it can take."""
        return self.max_up == self.max_down


class Profile(msgspec.Struct, frozen=True, kw_only=True):
    """docs/profiles.md describes each field. Slopes are rise over run."""

    name: str
    role: str = ""
    minimise: Literal["time", "distance", "energy"] = "time"
    speed: Size = 1.42  # m/s on flat ground
    speed_model: Literal[
        "tobler", "langmuir", "irmischer-clarke", "wheeled", "exponential", "constant"
    ] = "tobler"
    critical_slope: Positive = 0.12  # at which a wheeled body goes at half speed
    energy_model: Literal["minetti", "herzog", "llobera-sluckin", "pandolf"] = "minetti"
    mass: Positive = 70.0  # kg
    load: Amount = 0.0  # kg
    energy_scale: Size = 1.0
    max_slope_up: Positive | None = None
    max_slope_down: Positive | None = None
    max_slope_across: Positive | None = None
    # On a level the bake fills in any that are left out. Only there do the last two matter.
    radius: Size | None = None  # m
    height: Size | None = None  # m
    step: Amount | None = None  # m
    steepest_floor: Positive | None = None
    # By kind of ground: how many times as long and as tiring it is. None bars it.
    cover: dict[str, Positive | None] = {}

    @property
    def size(self) -> tuple[float, float]:
        """Radius and height."""
        return self.radius or 0.3, self.height or 1.8

    @property
    def unit(self) -> str:
        return {"time": "s", "distance": "m", "energy": "kJ"}[self.minimise]

    @property
    def gait(self) -> Gait:
        return Gait(
            SpeedModel[self.speed_model.upper().replace("-", "_")].value,
            float(self.speed),
            float(self.critical_slope),
            float(self.max_slope_up or math.inf),
            float(self.max_slope_down or math.inf),
            float(self.max_slope_across or math.inf),
            Objective[self.minimise.upper()].value,
            EnergyModel[self.energy_model.upper().replace("-", "_")].value,
            float(self.mass),
            float(self.load),
            float(self.energy_scale),
        )


@inline
def speed_on(gait: Gait, slope: float) -> float:
    """Horizontal metres a second."""
    return gait.speed / slowdown(gait.speed_model, gait.critical_slope, slope)


@inline
def energy_on(gait: Gait, slope: float, speed: float) -> float:
    """Kilojoules a horizontal metre, at the speed that the slope allows."""
    joules = joules_per_metre(gait.energy_model, gait.mass, gait.load, speed, slope)
    return joules * gait.energy_scale * 1e-3


@helper
def _step_energy(gait: Gait, run: float, rise: float) -> float:
    return run * energy_on(gait, rise / run, speed_on(gait, rise / run))


@inline
def is_within_limits(gait: Gait, run: float, rise: float) -> bool:
    return (rise <= gait.max_up * run) & (-rise <= gait.max_down * run)


@inline
def eased(gait: Gait, run: float, rise: float) -> float:
    """The rise, or the limit's if it is too steep. A body that is forced there goes as on that."""
    return min(max(rise, -gait.max_down * run), gait.max_up * run)


@inline
def step_cost(gait: Gait, run: float, rise: float) -> float:
    """The cost of a straight step, or infinity if it is too steep up or down."""
    if not is_within_limits(gait, run, rise):
        return math.inf
    if gait.objective == Objective.TIME:
        return run * slowdown(gait.speed_model, gait.critical_slope, rise / run) / gait.speed
    if gait.objective == Objective.DISTANCE:
        return math.sqrt(run * run + rise * rise)
    return _step_energy(gait, run, rise)


@inline
def seconds_per_cost(gait: Gait) -> float:
    """On flat ground. A link takes as long as a walk there that costs the same."""
    return 1.0 if gait.objective == Objective.TIME else 1 / (gait.speed * step_cost(gait, 1.0, 0.0))
