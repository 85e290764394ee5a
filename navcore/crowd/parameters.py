"""The checks and the documentation of agent parameters, all derived from their declaration."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from navcore import checks
from navcore.arrays import Floats, Points
from navcore.errors import InputError
from navcore.mobility import Profile
from navcore.plane import as_points
from navcore.schema.agents import AGENT_PARAMETERS, AgentParameter, Values

Method = TypeVar("Method", bound=Callable[..., Any])

_BY_NAME = {parameter.name: parameter for parameter in AGENT_PARAMETERS}
_FASTEST = 1e4  # m/s, for a driven agent or an obstacle


def profile_defaults(profile: Profile) -> dict[str, float]:
    """The values of the parameters whose default is the profile's."""
    radius, height = profile.size
    return {
        "radius": radius,
        "speed": profile.speed,
        "height": height,
        "crowding": profile.crowding,
    }


def checked_parameters(
    count: int, given: Mapping[str, Any], defaults: Mapping[str, float] = {}
) -> dict[str, Floats]:
    """By parameter, a value for each of `count` agents. None counts as not given."""
    for name in sorted(given.keys() - _BY_NAME):
        raise TypeError(f"unknown agent parameter {name!r}; choose from {', '.join(_BY_NAME)}")
    chosen = {**defaults, **{name: values for name, values in given.items() if values is not None}}
    return {
        name: checked_each(checked_parameter(name, chosen[name]), count, name)
        for name in _BY_NAME
        if name in chosen
    }


def checked_parameter(name: str, given: ArrayLike) -> Floats:
    """Values of any shape, within the parameter's range."""
    parameter = _BY_NAME[name]
    values = checks.within(given, name, parameter.least, parameter.most)
    if not parameter.is_bits:
        return values
    if np.any(values % 1):
        raise InputError(f"{name} must be a whole number, with a bit for each layer")
    return np.asarray(values % 2**32)  # so that ~bit is every layer but that one


def checked_each(values: ArrayLike, count: int, name: str) -> Floats:
    """`count` finite numbers, from that many or from one."""
    return checks.one_or_each(checks.finite(values, name).ravel(), count, f"values of {name}")


def checked_motion(
    to: ArrayLike | None, velocity: ArrayLike | None, count: int
) -> tuple[Points | None, Points]:
    """`count` destinations, if any were given, and `count` velocities, which are 0 by default."""
    given = checks.within((0, 0) if velocity is None else velocity, "velocity", -_FASTEST, _FASTEST)
    velocities = checks.one_or_each(checks.points(given, "velocity"), count, "velocities")
    ends = None if to is None else checks.one_or_each(checks.points(to, "to"), count, "points")
    return None if ends is None else as_points(ends), as_points(velocities)


def lists_parameters(method: Method) -> Method:
    """Spell out a method's `**parameters` in its signature and its docstring, as `help` shows them.

    The docstring's line that starts with `**parameters` is replaced by an entry for each.
    """
    signature, keyword = inspect.signature(method), inspect.Parameter.KEYWORD_ONLY
    *named, _ = signature.parameters.values()
    added = [
        inspect.Parameter(name, keyword, default=None, annotation=Values)
        for name in _BY_NAME
        if name not in signature.parameters
    ]
    # The sort is stable, so the added keywords come before the method's own.
    listed = sorted(added + named, key=lambda one: one.kind)
    vars(method)["__signature__"] = signature.replace(parameters=listed)
    before, _, rest = (inspect.getdoc(method) or "").partition("**parameters")
    entries = "\n    ".join(map(_entry_for, AGENT_PARAMETERS))
    method.__doc__ = before + entries + "\n" + rest.partition("\n")[2]
    return method


def _entry_for(parameter: AgentParameter) -> str:
    name, unit, least, most, default, meaning, is_bits = parameter
    span = f"From {least:g} to {most:g} {unit}".strip()
    span = "A whole number of 32 bits, in which `~2` is all but one" if is_bits else span
    start = "its profile's" if default is None else f"{default:g}"
    is_unset = default is not None and not least <= default <= most
    return f"{name}: {meaning}\n        {span}." + (
        "" if is_unset else f" A new agent has {start}."
    )
