"""The grid maps of the Moving AI benchmarks, as flat ground with holes."""

import codecs
import re
from pathlib import Path

import numpy as np

from navcore import InputError, limits
from navcore.arrays import Floats32
from navcore.storage.manifest import Georeference, TerrainInfo
from navcore_bake.terrain.options import RasterOptions

_OPEN = b".GS"  # ground, and swamp
_SHUT = b"@OTW"  # out of bounds, trees, and water, which cannot be entered from the ground
_HEADER_BYTES = 256
_MARKS = {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


def _text(content: bytes) -> str:
    return content.decode(_MARKS.get(content[:2], "utf-8-sig"), "replace")


def is_moving_ai(path: Path) -> bool:
    """By its content, since other programs also call their files `.map`."""
    try:
        with path.open("rb") as file:
            return bool(
                re.match(r"\s*type\s+octile\b", _text(file.read(_HEADER_BYTES)), re.IGNORECASE)
            )
    except OSError:
        return False


def read_moving_ai(path: Path, options: RasterOptions) -> tuple[TerrainInfo, Floats32]:
    """Its first row is the northern one."""
    if options.crs is not None:
        raise InputError(f"{path} does not say where it lies, so --crs cannot place it")
    for flag in options.given():
        if flag != "--cell-size":
            raise InputError(f"{path} is a Moving AI map, to which {flag} does not apply")
    with path.open("rb") as file:
        rows, columns = _size(path, _text(head := file.read(_HEADER_BYTES)))
        limits.CELLS.check(rows * columns)
        # Enough for any way of saving that many rows, so a file that is far longer is not read.
        text = _text(head + file.read(4 * (rows + 16) * (columns + 64)))
    lines = [line.strip() for line in text.replace("\x1a", "").upper().splitlines()]
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line][4:]
    for number, line in numbered:
        if stray := line.strip((_OPEN + _SHUT).decode()):
            raise InputError(f"{path}, line {number}: {stray[0]!r} is no tile of a Moving AI map")
        if len(line) != columns:
            raise InputError(
                f"{path}, line {number}: {len(line)} tiles, but the width is {columns}"
            )
    if len(numbered) != rows:
        raise InputError(f"{path} has {len(numbered)} rows of tiles, but its height is {rows}")
    tiles = np.frombuffer("".join(line for _, line in numbered).encode(), np.uint8)
    is_open = np.isin(tiles, list(_OPEN)).reshape(rows, columns)
    if not is_open.any():
        raise InputError(f"{path} has no ground: every tile is blocked")
    size, note = options.cell_size or 1.0, "a Moving AI map: flat, with its first row in the north"
    place = Georeference(None, None, (0.0, 0.0), 1.0, 1.0)
    info = TerrainInfo((rows, columns), size, int(is_open.sum()), (0.0, 0.0), place, [note])
    return info, np.where(is_open, 0, np.nan).astype(np.float32)


def _size(path: Path, head: str) -> tuple[int, int]:
    lines = [line.lower().split() for line in head.splitlines() if line.strip()]
    stated = {line[0]: line[1] for line in lines[1:3] if len(line) == 2}
    height, width = stated.get("height", ""), stated.get("width", "")
    if lines[3:4] != [["map"]] or not all(
        size.isdecimal() and int(size) for size in (height, width)
    ):
        raise InputError(
            f"{path} must begin with the lines `type octile`, `height N`, `width N` and `map`"
        )
    return int(height), int(width)
