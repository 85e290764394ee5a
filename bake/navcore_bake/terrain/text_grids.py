"""ESRI and GRASS ASCII grids, in which GDAL takes any word for zero and ignores a multiplier."""

import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import rasterio
from rasterio.io import DatasetReader
from rasterio.windows import Window

from navcore import InputError, limits
from navcore.arrays import Floats

_DRIVERS = "AAIGrid", "GRASSASCIIGrid"
_ENTRY = re.compile(
    rb"\s*(ncols|nrows|[xy]llc[a-z]+|cellsize|d[xy]|nodata_value"
    rb"|north|south|east|west|rows|cols|null|type|multiplier|proj|zone|[ensw-]{3} resol)\b"
    rb"[ \t:]*(\S+)",
    re.IGNORECASE,
)
_NO_VALUE = b"*", b"na", b"nan", b"-nan", b"null"
_OF_NUMBERS = b"0123456789.,eE+- \t\r\n\x1a"
_BLOCK = 1 << 22  # bytes


def mended(dataset: Any, name: str, new_folder: Callable[[], Path]) -> Any:
    """The dataset itself if GDAL reads it truly, or else a true copy in a new folder."""
    if dataset.driver not in _DRIVERS:
        return dataset
    with Path(dataset.name).open("rb") as file:
        header = _header(file)
        start, marker = file.tell(), header.get(b"null", header.get(b"nodata_value"))
        nodata, multiplier = _number(marker), _number(header.get(b"multiplier", b"1"))
        if multiplier is None:
            raise InputError(f"{name} has a multiplier that is no number")
        has_words = any(block.translate(None, _OF_NUMBERS) for block in _blocks(file))
        if not has_words and multiplier == 1 and (marker is None or nodata is not None):
            return dataset
        limits.SOURCE_CELLS.check(dataset.width * dataset.height)
        file.seek(start)
        holes = {*_NO_VALUE, marker} if marker and nodata is None else set(_NO_VALUE)
        path = new_folder() / "grid.tif"
        place = {"crs": dataset.crs, "transform": dataset.transform, "nodata": nodata}
        with rasterio.open(
            path, "w", "GTiff", *dataset.shape[::-1], 1, dtype="float64", **place
        ) as copy:
            copy.scales = (multiplier,)
            _write(copy, (_values(block, holes, name) for block in _blocks(file)), name)
    return DatasetReader(str(path), driver=["GTiff"])


def _header(file: BinaryIO) -> dict[bytes, bytes]:
    """Leaves the file at its first value."""
    head, entries, end = file.read(4096), {}, 0
    while entry := _ENTRY.match(head, end):
        entries[entry[1].lower()], end = entry[2].lower(), entry.end()
    file.seek(end)
    return entries


def _number(word: bytes | None) -> float | None:
    try:
        number = float((word or b"").replace(b",", b"."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    """Each ends between two values."""
    while block := file.read(_BLOCK):
        ahead = file.read(64)
        rest = len(re.split(rb"\s", ahead)[0])
        file.seek(rest - len(ahead), 1)
        yield block + ahead[:rest]


def _values(block: bytes, holes: set[bytes], name: str) -> Floats:
    words = block.rstrip(b"\x1a").lower().replace(b",", b".").split()
    try:
        return np.array([math.nan if word in holes else float(word) for word in words])
    except ValueError as error:
        word = str(error).partition(": b")[2][:40]
        raise InputError(f"{name} holds {word}, which is neither a number nor its nodata") from None


def _write(copy: Any, runs: Iterator[Floats], name: str) -> None:
    row, left = 0, np.zeros(0)
    for run in runs:
        left = np.concatenate([left, run])
        if rows := min(len(left) // copy.width, copy.height - row):
            whole, left = np.split(left, [rows * copy.width])
            copy.write(whole.reshape(rows, -1), 1, window=Window(0, row, copy.width, rows))
            row += rows
        if row == copy.height:
            return
    raise InputError(f"{name} cannot be read to its end: it is truncated or damaged")
