"""The surfaces of a glTF or GLB scene, each where its nodes put it."""

import io
import json
import re
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh

from navcore import InputError, NavError
from navcore.limits import LEVEL_TRIANGLES
from navcore_bake.files import opened
from navcore_bake.level.pak import LEVEL_BYTES
from navcore_bake.level.scene import Scene, joined

# trimesh passes over these, and the level would come out with parts missing.
_UNREAD = {
    "KHR_draco_mesh_compression": "Draco compression",
    "EXT_meshopt_compression": "meshopt compression",
    "KHR_meshopt_compression": "meshopt compression",
    "EXT_mesh_gpu_instancing": "GPU instances",
}
_FAN = 6


def read_gltf(path: Path) -> tuple[Scene, list[Path]]:
    """Read a scene. Also returns the buffer files that it names."""
    content = _read(path)
    try:
        is_binary, header = content.startswith(b"glTF"), _header(content)
        _check(path, header)
        files = _side_files(path, header)
        names = _numbered(header)
        scene = trimesh.load_scene(
            io.BytesIO(_with_header(content, header)),
            file_type="glb" if is_binary else "gltf",
            resolver={uri: _read(file) for uri, file in files.items()},
            skip_materials=True,
        )
        return _placed(scene, names), list(files.values())
    except (NavError, MemoryError):
        raise
    except Exception:  # trimesh raises whatever a damaged file happens to trip
        raise InputError(f"{path} is truncated or corrupt, or is not glTF 2") from None


def buffer_files(path: Path) -> list[Path]:
    """The other files that `read_gltf` would read, or none if the scene is damaged."""
    try:
        return list(_side_files(path, _header(_read(path))).values())
    except (NavError, ValueError, AttributeError, TypeError, RecursionError):
        return []


def _header(content: bytes) -> Any:
    if content.startswith(b"glTF"):
        return json.loads(content[20 : 20 + int.from_bytes(content[12:16], "little")])
    return json.loads(content)


def _numbered(header: dict[str, Any]) -> dict[str, str]:
    """Rename the nodes, since trimesh alters names that repeat. Returns the old name of each.

    Cameras go too, since trimesh drops a camera's node with its mesh and its children.
    """
    names = {}
    for number, node in enumerate(header.get("nodes", [])):
        mesh = header["meshes"][node["mesh"]] if "mesh" in node else {}
        if name := node.get("name") or mesh.get("name"):
            names[f"node {number}."] = str(name)
        node["name"] = f"node {number}."
        node.pop("camera", None)
    return names


def _with_header(content: bytes, header: dict[str, Any]) -> bytes:
    text = json.dumps(header).encode()
    if not content.startswith(b"glTF"):
        return text
    text += b" " * (-len(text) % 4)
    rest = content[20 + int.from_bytes(content[12:16], "little") :]
    sizes = struct.pack("<II", 20 + len(text) + len(rest), len(text))
    return content[:8] + sizes + content[16:20] + text + rest


def _read(path: Path) -> bytes:
    with opened(path) as file:
        LEVEL_BYTES.check(path.stat().st_size)
        return file.read()


def _check(path: Path, header: dict[str, Any]) -> None:
    used = header.get("extensionsUsed", []) + header.get("extensionsRequired", [])
    unread = [_UNREAD[name] for name in used if name in _UNREAD]
    accessors = header.get("accessors", [])
    for part in (part for mesh in header.get("meshes", []) for part in mesh["primitives"]):
        positions = accessors[part["attributes"]["POSITION"]]
        unread += ["triangle fans"] * (part.get("mode") == _FAN)
        unread += ["sparse positions"] * ("sparse" in positions)
        unread += ["normalised positions"] * bool(positions.get("normalized"))
    for node in (node for node in header.get("nodes", []) if "mesh" in node):
        mesh = header["meshes"][node["mesh"]]
        unread += ["a morphed mesh"] * any(node.get("weights", mesh.get("weights", [])))
        unread += ["a skinned mesh"] * ("skin" in node)
    if unread:
        raise InputError(f"{path} has {unread[0]}, which navcore cannot read; export it without")
    LEVEL_BYTES.check(max((accessor["count"] * 4 for accessor in accessors), default=0))


def _side_files(path: Path, header: dict[str, Any]) -> dict[str, Path]:
    """The scene's external buffers, by URI. Any outside its own folder is refused."""
    files = {}
    for uri in (buffer.get("uri", "data:") for buffer in header.get("buffers", [])):
        if uri.startswith("data:"):
            continue
        name = unquote(uri).replace("\\", "/")
        if re.match(r"/|[A-Za-z][\w+.-]*:", name) or ".." in name.split("/"):
            raise InputError(
                f"{path} keeps its geometry at {uri[:100]!r}, outside its own folder; "
                "put that beside it, or export it as .glb"
            )
        files[uri] = path.parent / name
    return files


def _placed(scene: Any, names: dict[str, str]) -> Scene:
    instances = [(node, *scene.graph[node]) for node in scene.graph.nodes_geometry]
    meshes = [(node, matrix, scene.geometry.get(name)) for node, matrix, name in instances]
    meshes = [each for each in meshes if isinstance(each[-1], trimesh.Trimesh)]
    LEVEL_TRIANGLES.check(sum(max(len(mesh.faces), len(mesh.vertices) // 3) for *_, mesh in meshes))
    parts = [Scene(np.empty((0, 3)), np.empty((0, 3), np.int64), np.empty(0, np.int64), [])]
    for node, matrix, mesh in meshes:
        faces = np.arange(len(mesh.vertices))[mesh.faces]  # fails on an index out of range
        if np.linalg.det(matrix[:3, :3]) < 0:  # mirrored
            faces = faces[:, ::-1]
        vertices = np.asarray(mesh.vertices) @ matrix[:3, :3].T + matrix[:3, 3]
        line = scene.graph.transforms.shortest_path(scene.graph.base_frame, node)
        own = tuple(names[each] for each in line if each in names)
        parts.append(Scene(vertices, faces, np.zeros(len(faces), np.int64), [own]))
    return joined(parts)
