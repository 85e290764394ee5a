"""What a caller may set about an agent's body, checked."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navcore import checks
from navcore.errors import InputError
from navcore.terrain.clearance import RADIUS_RANGE

RANGES = {
    "radius": RADIUS_RANGE,
    "speed": (1e-3, 1e3),
    "height": (1e-3, 1e4),
    "acceleration": (1e-3, checks.LARGEST),
    "priority": (-1e6, 1e6),
    "layers": (-(2**32), 2**32 - 1),
    "mask": (-(2**32), 2**32 - 1),
}
_FIELDS = {"height": "stature"}  # An agent's `height` is that of the ground under it.


def checked_traits(count: int, **given: ArrayLike | None) -> dict[str, NDArray[Any]]:
    """By the agent's field, a value for each of `count` agents. Any that is None is left out."""
    return {
        _FIELDS.get(name, name): checks.one_or_each(
            checked_trait(name, values).ravel(), count, f"values of {name}"
        )
        for name, values in given.items()
        if values is not None
    }


def checked_trait(name: str, given: ArrayLike) -> NDArray[Any]:
    values = checks.within(given, name, *RANGES[name])
    if name not in ("layers", "mask"):
        return values
    if np.any(values % 1):
        raise InputError(f"{name} must be a whole number, with a bit for each layer")
    return np.asarray(values % 2**32)  # so that ~bit is all but that one
