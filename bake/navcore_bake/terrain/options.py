"""How to read a source. This module is light, so that a command may import it."""

import msgspec

ENCODINGS = ("terrain-rgb", "terrarium")
RAW_TYPES = ("uint8", "int16", "uint16", "int32", "uint32", "float32", "float64")
BYTE_ORDERS = ("little", "big")
FIRST_ROWS = ("north", "south")


class RasterOptions(msgspec.Struct, frozen=True):
    """How to read a raster. Each field is named as its flag, which docs/sources.md describes."""

    crs: str | None = None
    cell_size: float | None = None  # m
    z_scale: float | None = None  # metres per unit
    z_offset: float | None = None  # m
    bbox: tuple[float, float, float, float] | None = None  # west, south, east, north
    bbox_crs: str | None = None
    nodata: float | None = None
    fill_voids: int | None = None  # cells of the map
    sea_level: float | None = None  # m
    band: int | None = None  # from 1
    subdataset: str | None = None
    encoding: str | None = None
    tile: str | None = None  # Z/X/Y
    raw_size: tuple[int, int] | None = None  # columns, rows
    raw_type: str | None = None
    byte_order: str | None = None
    first_row: str | None = None

    def given(self, *names: str) -> list[str]:
        """The flags of the fields that are set, among those named or else among all."""
        fields = names or self.__struct_fields__
        given = (name for name in fields if getattr(self, name) not in (None, ()))
        return [f"--{name.replace('_', '-')}" for name in given]
