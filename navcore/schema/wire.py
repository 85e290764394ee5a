"""The types that an operation's arguments and results may have, and the fields made of them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

REQUIRED = object()  # the default of a field that has none


class WireField(NamedTuple):
    """One argument or result of an operation. Make it by calling a `WireType`.

    Attributes:
        name: The name of the facade's parameter, or of the attribute that holds a result.
        type: How its value crosses the socket.
        default: The facade's default. A field that has one may be left out of a request.
        unit: Such as "m".
        least: The lowest value that the facade takes.
        most: The highest value that the facade takes.
        key: The field's name in a message.
        noun: What an error calls the field.
        note: A remark for the protocol page.
    """

    name: str
    type: "WireType"
    default: Any = REQUIRED
    unit: str = ""
    least: float | None = None
    most: float | None = None
    key: str = ""
    noun: str = ""
    note: str = ""

    @property
    def is_required(self) -> bool:
        return self.default is REQUIRED


Fields = tuple[WireField, ...]


@dataclass(frozen=True, eq=False)
class WireType:
    """How a Python value crosses the socket.

    Attributes:
        encoding: Its form in a message. The engines' calls and the protocol page depend on this.
        python: Its annotation in the Python client. An array has this as a result, and is any
            `ArrayLike` as an argument.
        dtype: For an array, the numpy type of one row of its little-endian bytes.
        parts: For a value that takes several fields of a message, those fields.
    """

    encoding: str
    python: str
    dtype: Any = None
    parts: Fields = ()

    @property
    def is_array(self) -> bool:
        return self.dtype is not None

    def __call__(self, name: str, *details: Any, **named: Any) -> WireField:
        """A `WireField` of this type, whose `key` and `noun` default to its `name`."""
        named = {"key": name, "noun": name} | named
        return WireField(name, self, *details, **named)


def flattened(fields: Fields) -> Fields:
    """The fields as a message holds them, with each that has parts replaced by those."""
    return tuple(part for field in fields for part in field.type.parts or (field,))


FLAG = WireType("bool", "bool")  # The client takes any value's truth.
STRICT_FLAG = WireType("bool", "bool")  # The client takes only True or False.
INTEGER = WireType("int", "int")
ID = WireType("int", "int")  # of one link, obstacle or the like
NUMBER = WireType("float", "float")
NAME = WireType("name", "str")
NAMES = WireType("names", "str | Iterable[str]")
TOKEN = WireType("token", "str")
CRS = WireType("crs", "object")
FILE = WireType("bin", "File")  # The client reads it, and the server's facade gets it opened.
LEARNING = WireType("learning", "navcore.Learning")
SHAPE = WireType("shape", "Shape")
COMMANDS = WireType("commands", "Any")
ID_PAIR = WireType("pair", "tuple[int, int]")
NESTED = WireType("nested", "Any")  # maps and arrays that the protocol page describes in prose

_XYZ = np.dtype(("<f8", 3))
POINTS = WireType("xyz", "Floats", _XYZ)
POINT = WireType("xyz", "Floats", _XYZ)  # exactly one
VECTORS = WireType("xyz", "Floats", _XYZ)  # velocities or sizes, which no engine's origin shifts
CONVERTED_POINTS = WireType("xyz", "Floats", _XYZ)  # a result, shaped like the argument `points`
POINTS32 = WireType("f32", "Floats32", np.dtype(("<f4", 3)))
FLOATS = WireType("f64", "Floats", np.dtype("<f8"))
DISTANCES = WireType("f64", "Floats", np.dtype("<f8"))  # Unlike FLOATS, they may be infinite.
FLOATS32 = WireType("f32", "Floats32", np.dtype("<f4"))
IDS = WireType("i64", "Ints", np.dtype("<i8"))
INTS = WireType("i64", "Ints", np.dtype("<i8"))
INTS32 = WireType("i32", "Ints32", np.dtype("<i4"))
TRIANGLES = WireType("i64", "Ints", np.dtype(("<i8", 3)))
BYTES = WireType("u8", "Bytes", np.dtype("u1"))
FLAGS = WireType("u8", "Bools", np.dtype("u1"))

AREA = WireType("area", "Shape | Bools", parts=(SHAPE("shape", None), FLAGS("mask", None)))
PATCH = WireType(
    "grid", "ArrayLike", parts=(FLOATS32("patch", unit="m"), INTEGER("columns", least=1))
)
_MESH_PARTS = TOKEN("digest", None), VECTORS("vertices", None), TRIANGLES("triangles", None)
MESH = WireType("mesh", "navcore.Mesh", parts=_MESH_PARTS)

# The attributes of `Route` that are one number each.
ROUTE_MEASURES = (
    FLOATS("cost", key="costs"),
    FLOATS("length", unit="m", key="lengths"),
    FLOATS("time", unit="s", key="times"),
    FLOATS("climb", unit="m", key="climbs"),
    FLOATS("energy", unit="kJ", key="energies"),
    INTS("expanded"),
)
_ROUTE_COLUMNS = (
    BYTES("statuses"),
    *ROUTE_MEASURES,
    INTS("counts"),
    POINTS("points", note="`counts` of them for each route in turn"),
    INTS("links", note="the route, the link and the point, for each link taken"),
)
ROUTE = WireType("routes", "navcore.Route", parts=_ROUTE_COLUMNS)
ROUTES = WireType("routes", "Sequence[navcore.Route]", parts=_ROUTE_COLUMNS)

# A table's first column is names, and its others are points.
_LINK_COLUMNS = NAMES("kinds"), POINTS("starts"), POINTS("ends")
_DOOR_COLUMNS = NAMES("names"), POINTS("centres"), VECTORS("sizes")
LINKS = WireType("table", "list[tuple[str, Vector, Vector]]", parts=_LINK_COLUMNS)
DOORS = WireType("table", "dict[str, navcore.Box]", parts=_DOOR_COLUMNS)
MARKS = WireType("table", "list[tuple[str, Vector]]", parts=(NAMES("kinds"), POINTS("points")))
