"""Tells the formats of levels and structures apart."""

from pathlib import Path

BY_SUFFIX = {".bsp": "quake", ".pak": "quake", ".obj": "obj", ".gltf": "gltf", ".glb": "gltf"}
_BY_MAGIC = {b"BSP2": "quake", b"PACK": "quake", b"glTF": "gltf"}


def format_of(path: Path) -> str | None:
    by_suffix = BY_SUFFIX.get(path.suffix.lower())
    try:
        with path.open("rb") as file:
            return _BY_MAGIC.get(file.read(4), by_suffix)
    except OSError:
        return by_suffix


def is_level(path: Path) -> bool:
    return format_of(path) is not None


def side_files(path: Path) -> list[Path]:
    if format_of(path) != "gltf":
        return []
    from navcore_bake.level.gltf import buffer_files  # trimesh is slow to import

    return buffer_files(path)
