"""Heightmaps for Godot's HeightMapShape3D: as a scene, or as bare floats.

Shapes are square, since Jolt turns any other into triangles, which takes seconds. What lies beyond
the map is a hole. The addon's height_square.gd lays out a served map in the same way.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from navcore.arrays import Floats32
from navcore_tools.export.chunk import Chunk
from navcore_tools.export.outputs import (
    GENERATOR,
    exporting,
    settings_path,
    to_type,
    write_settings,
)
from navcore_tools.export.structures import write_beside

_LEAST_SPAN = 3  # cells. Jolt makes triangles of a smaller square too.
_LEAST_STRIDE = 256  # cells, so that a narrow map does not get thousands of squares
_MOST_PADDING = 64  # times the map. Beyond that, its triangles take less memory than one square.

# Godot drops the comment when it saves, so a scene that the user has changed is not replaced.
_SCENE_START = "[gd_scene format=3]\n\n; {generator}\n"
_SHAPE_START = """[sub_resource type="HeightMapShape3D" id="ground{suffix}"]
map_width = {side}
map_depth = {side}
map_data = PackedFloat32Array("""
_MESH_START = """[sub_resource type="ConcavePolygonShape3D" id="ground{suffix}"]
backface_collision = true
data = PackedVector3Array("""
_BODY = '[node name="Ground" type="StaticBody3D"]\n'
_COLLIDER = """
[node name="Shape{suffix}" type="CollisionShape3D" parent="."]
transform = Transform3D({transform})
shape = SubResource("ground{suffix}")
"""


class _SampleWindow(NamedTuple):
    """A rectangle of the map's samples, counted from the north-west. It may pass the map's edge."""

    top: int
    left: int
    rows: int
    columns: int

    def cut_from(self, data: Floats32) -> Floats32:
        part = data[self.top : self.top + self.rows, self.left : self.left + self.columns]
        padding = (0, self.rows - part.shape[0]), (0, self.columns - part.shape[1])
        return np.pad(part, padding, constant_values=np.nan)

    def centre(self, map_rows: int, cell_size: float) -> list[float]:
        east = self.left + (self.columns - 1) / 2
        south = self.top + (self.rows - 1) / 2 - (map_rows - 1)
        return [east * cell_size, 0.0, south * cell_size]


def write_godot(
    path: Path, heights: Floats32, cell_size: float, structures: Sequence[Chunk] = ()
) -> list[str]:
    """Write a .tscn scene or bare floats. Returns the lines to print."""
    # A shape is centred and its cells are a unit wide. A collider may only be scaled evenly.
    data = (heights / cell_size).astype("<f4", copy=False)
    if path.suffix.lower() == ".tscn":
        _write_scene(path, data, cell_size, structures)
        return [f"wrote {path}, a StaticBody3D to place at the origin"]
    side = max(*data.shape, _LEAST_SPAN + 1)
    is_narrow = side**2 > _MOST_PADDING * data.size
    window = _SampleWindow(0, 0, *data.shape) if is_narrow else _SampleWindow(0, 0, side, side)
    position = window.centre(len(data), cell_size)
    settings = {"heights": path.name, "map_width": window.columns, "map_depth": window.rows}
    settings |= {"position": position, "scale": cell_size}
    with exporting(settings_path(path)) as create:
        create(path).write(window.cut_from(data).tobytes())
        keys, written = write_beside(create, path, structures)
        write_settings(create(settings_path(path)), "godot", settings | keys)
    return [
        f"HeightMapShape3D: Map Width {window.columns}, Map Depth {window.rows}",
        f"CollisionShape3D: Position {to_type(*position)}; Scale {to_type(*[cell_size] * 3)}",
        *["this map is too narrow for one square, so Jolt loads a .tscn of it faster"] * is_narrow,
        f"wrote {path}",
        *written,
        f"wrote {settings_path(path)}",
    ]


def _squares(rows: int, columns: int) -> list[_SampleWindow]:
    """A row or a column of square windows that covers the map. Neighbours share an edge."""
    length, width = max(rows, columns) - 1, min(rows, columns) - 1
    count = max(1, round(length / max(width, _LEAST_STRIDE)))
    span = max(width, math.ceil(length / count), _LEAST_SPAN)
    corners = [(0, start) if columns > rows else (start, 0) for start in range(0, length, span)]
    return [_SampleWindow(top, left, span + 1, span + 1) for top, left in corners]


def _write_scene(path: Path, data: Floats32, cell_size: float, structures: Sequence[Chunk]) -> None:
    squares = {str(n) if n > 1 else "": one for n, one in enumerate(_squares(*data.shape), 1)}
    with exporting(path) as create:
        file = create(path)
        file.write(_SCENE_START.format(generator=GENERATOR).encode())
        for suffix, square in squares.items():
            file.write(_SHAPE_START.format(suffix=suffix, side=square.rows).encode())
            _write_numbers(file, square.cut_from(data))
        for chunk in structures:
            file.write(_MESH_START.format(suffix=chunk.name.title()).encode())
            clockwise = chunk.triangles[:, ::-1]  # as Godot's front faces are
            _write_numbers(file, chunk.positions[clockwise].reshape(-1, 9))
        file.write(_BODY.encode())
        for suffix, square in squares.items():
            centre = square.centre(len(data), cell_size)
            transform = to_type(*np.eye(3).ravel() * cell_size, *centre)
            file.write(_COLLIDER.format(suffix=suffix, transform=transform).encode())
        for chunk in structures:
            transform = to_type(*np.eye(4, 3).ravel())
            file.write(_COLLIDER.format(suffix=chunk.name.title(), transform=transform).encode())


def _write_numbers(file: BinaryIO, rows: Floats32) -> None:
    """Write the rest of a packed array."""
    line = b", ".join([b"%.9g"] * rows.shape[1])
    for number, row in enumerate(rows):
        file.write(b",\n" * (number > 0) + line % tuple(row.tolist()))
    file.write(b")\n\n")
