"""Turns a facade's result into a reply on the server, and back into that result on the client."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from navcore import Box, checks
from navcore.schema import wire
from navcore.schema.operations import CELLS, MapOperation, Operation
from navcore_bridge.packing import pack, pack_routes, unpack, unpack_routes, with_z
from navcore_bridge.protocol import Reply


def reply_with(operation: type[Operation], result: Any) -> Reply:
    """The fields of a reply that hold what the facade returned."""
    reply: Reply = {}
    values = [result] if len(operation.results) == 1 else result or ()
    for field, value in zip(operation.results, values, strict=True):
        reply |= _pack(field, value)
    return reply


def result_of(
    operation: type[Operation],
    reply: Reply,
    arguments: Mapping[str, Any],
    map_shape: tuple[int, ...] = (),
) -> Any:
    """What the facade returned for these `arguments`, in the shape that it has in process.

    `map_shape` is the map's rows and columns. A level has none, and edits change its nodes.
    """
    values = [_unpack(field, reply, arguments) for field in operation.results]
    if issubclass(operation, MapOperation) and operation.per_point:
        asked = [
            arguments[field.name] for field in operation.arguments if field.type is wire.POINTS
        ]
        values = [checks.one_or_many(rows, *asked) for rows in values]
    elif issubclass(operation, MapOperation) and operation.axes:
        counts = [len(checks.points(arguments[name], name)) for name in operation.axes[:-1]]
        nodes = -1 if all(counts) else math.prod(map_shape or [0])
        shape = (*counts, *(map_shape if operation.axes[-1] == CELLS else [nodes]))
        values = [rows.reshape(shape + rows.shape[1:]) for rows in values]
    return values[0] if len(values) == 1 else tuple(values) or None


def _pack(field: wire.WireField, value: Any) -> Reply:
    match field.type:
        case wire.CONVERTED_POINTS:
            return {field.key: pack(with_z(value), field.type)}
        case array if array.is_array:
            return {field.key: pack(value, array)}
        case wire.ROUTES:
            return pack_routes(value)
        case wire.ROUTE:
            return pack_routes([value])
        case wire.DOORS:
            rows = [(name, box.centre, box.size) for name, box in value.items()]
            return _pack_table(field.type, rows)
        case table if table.encoding == "table":
            return _pack_table(table, value)
    return {field.key: value}


def _unpack(field: wire.WireField, reply: Reply, arguments: Mapping[str, Any]) -> Any:
    match field.type:
        case wire.CONVERTED_POINTS:
            shape = np.shape(arguments["points"])
            return unpack(reply[field.key], field.type)[:, : shape[-1]].reshape(shape)
        case wire.FLAGS:
            return unpack(reply[field.key], field.type).astype(bool)
        case array if array.is_array:
            return unpack(reply[field.key], array)
        case wire.ROUTES:
            return unpack_routes(reply)
        case wire.ROUTE:
            return unpack_routes(reply)[0]
        case wire.DOORS:
            return {name: Box(*box) for name, *box in _unpack_table(field.type, reply)}
        case table if table.encoding == "table":
            return _unpack_table(table, reply)
    return reply[field.key]


def _pack_table(table: wire.WireType, rows: list[Any]) -> Reply:
    reply: Reply = {}
    for column, field in enumerate(table.parts):
        reply |= _pack(field, [row[column] for row in rows])
    return reply


def _unpack_table(table: wire.WireType, reply: Reply) -> list[Any]:
    names, *points = table.parts
    columns = (map(tuple, unpack(reply[field.key], field.type).tolist()) for field in points)
    return list(zip(reply[names.key], *columns, strict=True))
