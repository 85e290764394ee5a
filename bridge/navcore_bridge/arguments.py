"""Turns a call's arguments into a message on the client, and back into arguments on the server."""

import io
import math
import numbers
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from navcore import InputError, Learning, Map, checks
from navcore.arrays import Bools, Floats32
from navcore.internal.maps import Shape, checked_heights, parse_crs, patch_of_mask
from navcore.schema import wire
from navcore.schema.operations import Operation
from navcore.storage.bundles import read_whole
from navcore_bridge.errors import BridgeError
from navcore_bridge.meshes import pack_mesh
from navcore_bridge.messages import MESSAGES
from navcore_bridge.packing import (
    pack,
    pack_points,
    pack_shape,
    unpack,
    unpack_points,
    unpack_shape,
)
from navcore_bridge.protocol import Command, Request

_CODE_OR_WKT = re.compile(r"\w+:\w+(\+\d+)?|[A-Z_]+\[.*\]", re.DOTALL)
_NAMES_A_FILE = re.compile(r"PARAMETERFILE|EXTENSION|(init|proj|grids|file)\s*=", re.IGNORECASE)


def message_for(
    operation: type[Operation], arguments: Mapping[str, Any], map_shape: tuple[int, ...] = ()
) -> Any:
    """The request or command that makes a call. Arguments that are missing take their defaults.

    `map_shape` is the shape that a mask must have on terrain. On a level the server checks it.
    """
    fields: dict[str, Any] = {}
    for field in operation.parameters:
        if (value := arguments.get(field.name, field.default)) is field.default:
            continue
        if field.type is wire.AREA:
            fields |= _pack_area(value, map_shape)
        elif field.type is wire.PATCH:
            fields |= _pack_patch(value)
        elif field.type is wire.MESH:
            fields |= pack_mesh(value)
        else:
            fields[field.key] = _pack(field, value)
    return MESSAGES[operation.op](**fields)


def arguments_of(message: Request | Command, map: Map) -> dict[str, Any]:
    """The keyword arguments for the facade. Nil fields are left out, so that its defaults apply.

    So is a mesh, which may be one of the server's `MeshCache`.
    """
    arguments: dict[str, Any] = {}
    for field in message.operation.parameters + message.operation.extra_arguments:
        if field.type is wire.AREA:
            arguments[field.name] = _unpack_area(message, map)
        elif field.type is wire.PATCH:
            arguments[field.name] = _unpack_patch(message)
        elif field.type is not wire.MESH and (value := getattr(message, field.key)) is not None:
            arguments[field.name] = _unpack(field, value, map)
    return arguments


def _pack(field: wire.WireField, value: Any) -> object:
    """What is not checked here is checked by the server's decoder, and then by its facade."""
    match field.type:
        case wire.IDS:
            return pack(checks.ids(value), wire.IDS)
        case wire.POINTS | wire.VECTORS:
            return pack_points(value, field.noun)
        case wire.POINT:
            return pack_points(checks.point(value, field.noun), field.noun)
        case wire.DISTANCES:
            return pack(checks.distances(value, field.noun), field.type)
        case array if array.is_array:
            return pack(checks.finite(value, field.noun), array)
        case wire.FLAG:
            return bool(value)
        case wire.STRICT_FLAG:
            return checks.flag(value, field.noun)
        case wire.NUMBER if not isinstance(value, numbers.Real):
            return checks.number(value, field.noun, -checks.LARGEST)
        case wire.ID:
            return checks.whole(value, field.noun, 0)
        case wire.NAMES:
            return checks.names(value)
        case wire.CRS:
            return parse_crs(value).to_wkt()
        case wire.SHAPE:
            return pack_shape(value)
        case wire.FILE:
            return read_whole(value, field.noun)
        case wire.LEARNING if not isinstance(value, Learning):
            raise InputError("learning must be a navcore.Learning")
    return value


def _unpack(field: wire.WireField, value: Any, map: Map) -> Any:
    match field.type:
        case wire.POINTS | wire.POINT | wire.VECTORS:
            return unpack_points(value, field.key)
        case array if array.is_array:
            return unpack(value, array, field.key)
        case wire.SHAPE:
            return unpack_shape(value, map)
        case wire.FILE:
            return io.BytesIO(value)
        # PROJ would open a file on the server that a CRS of any other form names.
        case wire.CRS if not _CODE_OR_WKT.fullmatch(value) or _NAMES_A_FILE.search(value):
            raise InputError("a CRS must be a code such as EPSG:4326, or WKT that names no file")
    return value


def _pack_area(area: Shape | Bools, map_shape: tuple[int, ...]) -> dict[str, object]:
    if not isinstance(area, np.ndarray):
        return {"shape": pack_shape(area)}
    patch_of_mask(area, map_shape or (area.size,))  # Refuses a mask of the wrong type or shape.
    return {"mask": pack(area, wire.FLAGS)}


def _unpack_area(edit: Any, map: Map) -> Shape | Bools:
    if (edit.shape is None) == (edit.mask is None):
        raise BridgeError("malformed request: it needs either a `shape` or a `mask`")
    if edit.mask is None:
        return unpack_shape(edit.shape, map)
    if not map.is_level and len(edit.mask) != (size := math.prod(map.shape)):
        raise InputError(f"a mask must have {size:,} bytes, not {len(edit.mask):,}")
    return unpack(edit.mask, wire.FLAGS).astype(bool).reshape(-1 if map.is_level else map.shape)


def _pack_patch(patch: ArrayLike) -> dict[str, object]:
    heights = checked_heights(patch, "the patch")
    return {"patch": pack(heights, wire.FLOATS32), "columns": heights.shape[1]}


def _unpack_patch(edit: Any) -> Floats32:
    heights = unpack(edit.patch, wire.FLOATS32, "patch")
    if not 0 < edit.columns <= len(heights) or len(heights) % edit.columns:
        raise InputError(f"{len(heights):,} heights do not fill rows of {edit.columns:,} columns")
    return heights.reshape(-1, edit.columns)
