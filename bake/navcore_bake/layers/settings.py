"""What a recipe or the flags say about one layer. docs/layers.md describes each key."""

from typing import Literal

import msgspec

from navcore import InputError

_WIDEST = 10_000.0  # m
_KEYS = {
    "land_cover": ("crs", "classes", "field", "layer"),
    "cost": ("crs",),
    "roads": ("crs", "classes", "field", "layer", "width", "bridges"),
    "rivers": ("crs", "classes", "field", "layer", "width"),
    "barriers": ("crs", "layer", "width"),
}


class LayerSource(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kind: Literal["land_cover", "cost", "roads", "rivers", "barriers"]
    file: str
    classes: str | None = None  # the path of a class table
    field: str | None = None  # the attribute that holds a feature's class
    width: float | None = None  # of lines, in metres
    crs: str | None = None  # overrides the file's; "local" is the map's own metres
    layer: str | None = None  # within a GeoPackage or a zip
    bridges: Literal["tagged", "all"] | None = None  # which roads cross rivers

    def __post_init__(self) -> None:
        keys = _KEYS[self.kind]
        for key in self.__struct_fields__[2:]:
            if getattr(self, key) is not None and key not in keys:
                raise InputError(f"a {self.kind} layer has no {key}; it takes {', '.join(keys)}")
        if self.width is not None and not 0 <= self.width <= _WIDEST:
            raise InputError(f"a layer's width is from 0 to {_WIDEST:,g} m, not {self.width:g}")
