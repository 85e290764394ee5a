"""Heightmaps for Godot's HeightMapShape3D: as a scene, or as bare floats."""

from pathlib import Path

import numpy as np

from navcore.arrays import Floats32
from navcore_bake.export.outputs import GENERATOR, exporting, settings_path, to_type, write_settings

# Godot drops the comment when it saves, so a scene that the user has changed is not replaced.
_SCENE_START = """[gd_scene format=3]

; {generator}
[sub_resource type="HeightMapShape3D" id="ground"]
map_width = {columns}
map_depth = {rows}
map_data = PackedFloat32Array("""
_SCENE_END = """)

[node name="Ground" type="StaticBody3D"]

[node name="Shape" type="CollisionShape3D" parent="."]
transform = Transform3D({transform})
shape = SubResource("ground")
"""


def write_godot(path: Path, heights: Floats32, cell_size: float) -> list[str]:
    """Returns what to tell the user."""
    rows, columns = heights.shape
    # The shape is centred and its cells are a unit wide. A collider may only be scaled evenly.
    data = (heights / cell_size).astype("<f4", copy=False)
    position = [(columns - 1) * cell_size / 2, 0.0, (1 - rows) * cell_size / 2]
    if path.suffix.lower() == ".tscn":
        _write_scene(path, data, position, cell_size)
        return [f"wrote {path}, a StaticBody3D to place at the origin"]
    settings = {"map_width": columns, "map_depth": rows, "position": position, "scale": cell_size}
    with exporting(settings_path(path)) as create:
        create(path).write(data.tobytes())
        write_settings(create(settings_path(path)), "godot", {"heights": path.name, **settings})
    scale = [cell_size] * 3
    return [
        f"HeightMapShape3D: Map Width {columns}, Map Depth {rows}",
        f"CollisionShape3D: Position {to_type(*position)}; Scale {to_type(*scale)}",
        f"wrote {path}",
        f"wrote {settings_path(path)}",
    ]


def _write_scene(path: Path, data: Floats32, position: list[float], scale: float) -> None:
    rows, columns = data.shape
    line = b", ".join([b"%.9g"] * columns)
    with exporting(path) as create:
        file = create(path)
        file.write(_SCENE_START.format(generator=GENERATOR, columns=columns, rows=rows).encode())
        for number, row in enumerate(data):
            file.write(b",\n" * (number > 0) + line % tuple(row.tolist()))
        transform = to_type(*np.eye(3).ravel() * scale, *position)
        file.write(_SCENE_END.format(transform=transform).encode())
