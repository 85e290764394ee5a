"""The one declaration of the parameters that a caller may set on agents.

A line here makes a keyword of `World.spawn` and `World.configure`, with its check and its
documentation, a field of the kernels' agent record, and a column of a saved world. A parameter
whose default keeps the old behaviour needs no new version of that file.
"""

from typing import Annotated, NamedTuple, TypedDict, get_type_hints

from numpy.typing import ArrayLike

from navcore.checks import LARGEST

MOST_RADIUS = 1e3  # m


class AgentParameter(NamedTuple):
    """A parameter's name, followed by what its declaration states, in that order."""

    name: str
    unit: str
    least: float
    most: float
    default: float | None  # None stands for the profile's value, and one out of range for unset.
    meaning: str
    is_bits: bool = False  # a whole number with 32 bits, where a negative one is their complement

    @property
    def unset(self) -> float | None:
        """The value with which an engine's property leaves it to its default, if it needs one."""
        return 0 if self.least > 0 else -1 if self.default is None else None


Values = ArrayLike | None  # one for all the agents or one each; None is as if it were not given


class PositionalParameters(TypedDict, total=False):
    """The two parameters that `World.spawn` also takes by position."""

    radius: Annotated[Values, "m", 1e-3, MOST_RADIUS, None, "The radius of the agent's body."]
    speed: Annotated[Values, "m/s", 1e-3, 1e3, None, "The agent's top speed on flat ground."]


class KeywordParameters(TypedDict, total=False):
    """The parameters that are only ever given by keyword. A new one belongs at the end."""

    height: Annotated[Values, "m", 1e-3, 1e4, None, "The height of the agent's body."]
    acceleration: Annotated[
        Values, "m/s²", 1e-3, LARGEST, 0, "The agent's limit, by default from its speed and size."
    ]
    priority: Annotated[
        Values, "", -1e6, 1e6, 0, "An agent never makes way for one of lower priority."
    ]
    layers: Annotated[
        Values, "", -(2**32), 2**32 - 1, 1, "The avoidance layers that the agent is on.", True
    ]
    mask: Annotated[
        Values, "", -(2**32), 2**32 - 1, 1, "The layers whose agents and obstacles it avoids.", True
    ]
    crowding: Annotated[
        Values, "", 0, 1, None, "How much it slows in a dense crowd. With 1 it does as people do."
    ]


class AgentKeywords(PositionalParameters, KeywordParameters):
    """Every parameter, as the keywords of `World.configure`."""


AGENT_PARAMETERS = tuple(
    AgentParameter(name, *hint.__metadata__)
    for name, hint in get_type_hints(AgentKeywords, include_extras=True).items()
)
