"""Writes Wavefront OBJ, with an object for each chunk."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from navcore_tools.export.chunk import Chunk
from navcore_tools.export.outputs import GENERATOR, exporting

_BATCH = 1 << 16  # lines formatted at once


def write_obj(path: Path, chunks: Iterable[Chunk]) -> None:
    with exporting(path) as create:
        write_chunks(create(path), chunks)


def write_chunks(file: BinaryIO, chunks: Iterable[Chunk]) -> None:
    file.write(f"# {GENERATOR}: metres, with x east, y up and z south\n".encode())
    first = 1
    for chunk in chunks:
        # Unity splits a file by its groups, and Blender by its objects.
        file.write(f"o {chunk.name}\ng {chunk.name}\n".encode())
        _write_lines(file, b"v %.9g %.9g %.9g\n", chunk.positions)
        _write_lines(file, b"vt %.7f %.7f\n", chunk.uvs * (1, -1) + (0, 1))  # v runs upwards
        _write_lines(file, b"vn %.5f %.5f %.5f\n", chunk.normals)
        numbers = range(first, first + len(chunk.positions))
        corners = np.array([b"%d/%d/%d" % (n, n, n) for n in numbers], object)
        _write_lines(file, b"f %s %s %s\n", corners[chunk.triangles])
        first = numbers.stop


def _write_lines(file: BinaryIO, line: bytes, rows: NDArray[Any]) -> None:
    for start in range(0, len(rows), _BATCH):
        some = rows[start : start + _BATCH]
        file.write(line * len(some) % tuple(some.ravel().tolist()))
