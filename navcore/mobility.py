"""Profiles: how fast a body moves on a slope, and what a step costs it."""

import math
from enum import IntEnum
from typing import Annotated, Literal, NamedTuple

import msgspec

from navcore.effort import LANGMUIR_STEEP, EnergyModel, SpeedModel, joules_per_metre, slowdown
from navcore.jit import helper, inline

Positive = Annotated[float, msgspec.Meta(ge=1e-3, le=1e6)]
Size = Annotated[float, msgspec.Meta(ge=1e-3, le=1e3)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e6)]

COST_FUNCTIONS = (
    "length",
    "tobler",
    "tobler-off-path",
    "langmuir",
    "irmischer-clarke",
    "exponential",
    "wheeled",
    "minetti",
    "herzog",
    "llobera-sluckin",
    "pandolf",
)
_USUAL_GROUND = 1.0  # 45 degrees


class Objective(IntEnum):
    TIME = 0
    DISTANCE = 1
    ENERGY = 2


class CostParameters(NamedTuple):
    """The numbers of a `Profile` from which kernels work out speeds, costs and slope limits."""

    speed_model: int
    speed: float
    critical_slope: float
    max_up: float
    max_down: float
    max_across: float
    max_ground: float  # the steepness of the ground itself, whichever way it is crossed
    objective: int
    energy_model: int
    mass: float
    load: float
    energy_scale: float

    @property
    def on_floors(self) -> "CostParameters":
        """A copy without slope limits, for a level, whose bake leaves out steep floors."""
        return self._replace(
            max_up=math.inf, max_down=math.inf, max_across=math.inf, max_ground=math.inf
        )

    @property
    def has_limits(self) -> bool:
        return self.max_ground < math.inf  # Every other limit brings one on the ground.

    @property
    def is_reversible(self) -> bool:
        """Whether a body can take back every step that it can take."""
        return self.max_up == self.max_down


class Profile(msgspec.Struct, frozen=True, kw_only=True):
    """How one kind of body moves, as docs/profiles.md describes. Slopes are rise over run."""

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
    crowding: Share = 0.0  # how much it slows in a dense crowd; 1 is as people do
    max_slope_up: Positive | None = None
    max_slope_down: Positive | None = None
    max_slope_across: Positive | None = None
    # On a level the bake fills in any that are left out. Only there does `step` matter.
    radius: Size | None = None  # m
    height: Size | None = None  # m
    step: Amount | None = None  # m
    steepest_floor: Positive | None = None
    # By kind of ground: how many times as long and as tiring it is. None bars it.
    cover: dict[str, Positive | None] = {}

    @property
    def size(self) -> tuple[float, float]:
        """The body's radius and height in metres."""
        return self.radius or 0.3, self.height or 1.8

    @property
    def unit(self) -> str:
        return {"time": "s", "distance": "m", "energy": "kJ"}[self.minimise]

    @property
    def steepest_ground(self) -> float:
        """The steepest terrain that the body may stand on, so that it cannot zigzag up a cliff."""
        limits = self.max_slope_up, self.max_slope_down, self.max_slope_across
        usual = max(_USUAL_GROUND, *filter(None, limits)) if any(limits) else math.inf
        return self.steepest_floor or usual

    @property
    def is_cost_function(self) -> bool:
        """Whether the profile is a published cost function, which has no slope limits."""
        return self.name in COST_FUNCTIONS and self.steepest_ground == math.inf

    @property
    def cost_params(self) -> CostParameters:
        return CostParameters(
            SpeedModel[self.speed_model.upper().replace("-", "_")].value,
            float(self.speed),
            float(self.critical_slope),
            float(self.max_slope_up or math.inf),
            float(self.max_slope_down or math.inf),
            float(self.max_slope_across or math.inf),
            float(self.steepest_ground),
            Objective[self.minimise.upper()].value,
            EnergyModel[self.energy_model.upper().replace("-", "_")].value,
            float(self.mass),
            float(self.load),
            float(self.energy_scale),
        )


@inline
def speed_on(params: CostParameters, slope: float) -> float:
    """The speed on a slope, in horizontal metres a second."""
    return params.speed / slowdown(params.speed_model, params.critical_slope, slope)


@inline
def energy_on(params: CostParameters, slope: float, speed: float) -> float:
    """Kilojoules a horizontal metre, at the speed that the slope allows."""
    joules = joules_per_metre(params.energy_model, params.mass, params.load, speed, slope)
    return joules * params.energy_scale * 1e-3


@helper
def _energy_rate(params: CostParameters, slope: float) -> float:
    return energy_on(params, slope, speed_on(params, slope))


@inline
def cost_rate(params: CostParameters, slope: float) -> float:
    """The cost of a horizontal metre, whatever the limits."""
    if params.objective == Objective.TIME:
        return slowdown(params.speed_model, params.critical_slope, slope) / params.speed
    if params.objective == Objective.DISTANCE:
        return math.sqrt(1 + slope * slope)
    return _energy_rate(params, slope)


@inline
def slope_spacing(params: CostParameters) -> float:
    """A step in slope, between whose multiples the cost is smooth and close to a straight line."""
    return -LANGMUIR_STEEP / 4 if params.speed_model == SpeedModel.LANGMUIR else 0.05


@inline
def eased(params: CostParameters, slope: float) -> float:
    """A slope clamped to the limits. A body that is forced onto steeper ground goes as on those."""
    return min(max(slope, -params.max_down), params.max_up)


@inline
def step_cost(params: CostParameters, run: float, rise: float) -> float:
    """The cost of a straight step, or infinity if it is too steep up or down."""
    if not (rise <= params.max_up * run) & (-rise <= params.max_down * run):
        return math.inf
    return run * cost_rate(params, rise / run)


@inline
def seconds_per_cost(params: CostParameters) -> float:
    """The seconds that a unit of cost takes on flat ground, by which links are timed."""
    if params.objective == Objective.TIME:
        return 1.0
    return 1 / (params.speed * step_cost(params, 1.0, 0.0))
