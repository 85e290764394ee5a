"""The layout of a BSP file, in version 29 and in BSP2, which widens its indices."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from navcore import InputError

Lumps = dict[str, NDArray[Any]]

_VERSIONS = {(29).to_bytes(4, "little"): "29", b"BSP2": "BSP2"}
_OTHER_FORMATS = {
    b"\x1c\0\0\0": "a pre-release Quake map (BSP 28)",
    b"\x1e\0\0\0": "a Half-Life map (BSP 30)",
    b"IBSP\x26": "a Quake 2 map (IBSP 38)",
    b"QBSP": "a Quake 2 map (QBSP)",
    b"IBSP": "a map for Quake 3 or a game of its engine (IBSP)",
    b"RBSP": "a map for a game of Quake 3's engine (RBSP)",
    b"VBSP": "a Source map (VBSP)",
    b"2PSB": "a Quake map in the abandoned 2PSB format",
    b" 46Q": "a Quake 64 map",
}


def layout(version: str) -> dict[str, np.dtype[Any]]:
    """The record of each lump, in the order of the header."""
    index, extent = ("<u2", "<i2") if version == "29" else ("<u4", "<f4")
    box = ("box", extent, (2, 3))
    children, faces = ("children", index, 2), [("first", index), ("count", index)]
    records: dict[str, Any] = {
        "entities": "u1",
        "planes": [("plane", "<f4", 4), ("axis", "<i4")],
        "textures": "u1",
        "vertices": [("point", "<f4", 3)],
        "visibility": "u1",
        "nodes": [("plane", "<u4"), children, box, *faces],
        "texinfo": [("axes", "<f4", 8), ("texture", "<u4"), ("flags", "<i4")],
        "faces": [
            *[("plane", index), ("side", index), ("first", "<u4"), ("count", index)],
            *[("texinfo", index), ("styles", "u1", 4), ("light", "<i4")],
        ],
        "lighting": "u1",
        "clipnodes": [("plane", "<u4"), children],
        "leaves": [("contents", "<i4"), ("visibility", "<i4"), box, *faces, ("sounds", "u1", 4)],
        "marksurfaces": index,
        "edges": [("ends", index, 2)],
        "surfedges": "<i4",
        "models": [
            *[("box", "<f4", (2, 3)), ("origin", "<f4", 3), ("roots", "<i4", 4)],
            *[("leaves", "<i4"), ("first", "<u4"), ("count", "<u4")],
        ],
    }
    return {name: np.dtype(record) for name, record in records.items()}


def version_of(content: bytes, label: str) -> str:
    if content[:4] in _VERSIONS:
        return _VERSIONS[content[:4]]
    for magic, kind in _OTHER_FORMATS.items():
        if content.startswith(magic):
            raise InputError(
                f"{label} is {kind}; navcore reads Quake's BSP 29 and BSP2, "
                "so compile it to one of those, or export it as glTF or OBJ"
            )
    raise InputError(f"{label} is not a Quake map: it does not begin as BSP 29 or BSP2 does")


def split(content: bytes, version: str) -> Lumps:
    """Views of the file's lumps as records. Their values are not yet checked."""
    records = layout(version)
    header = 4 + 8 * len(records)
    if len(content) < header:
        raise InputError("it ends inside its header")
    spans = np.frombuffer(content, "<u4", 2 * len(records), 4).reshape(-1, 2).tolist()
    end = header
    for (offset, size), name in sorted(zip(spans, records, strict=True)):
        if not size:
            continue
        if offset + size > len(content):
            raise InputError(f"its lump of {name} runs past the end of the file")
        if offset < end:
            raise InputError(f"its lump of {name} has a bad offset, inside another part")
        if size % records[name].itemsize:
            raise InputError(f"its lump of {name} is not a whole number of records")
        end = offset + size
    view = memoryview(content)
    return {
        name: np.frombuffer(view[offset : offset + size], record)
        for (offset, size), (name, record) in zip(spans, records.items(), strict=True)
    }
