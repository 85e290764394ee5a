"""A map's ground as chunks of a simplified mesh."""

import itertools
from collections.abc import Iterator

import numpy as np

from navcore import LimitError, limits
from navcore.arrays import Floats32, Ints
from navcore.progress import Report
from navcore_bake.mesh.bisection import Bisection, shared_vertices
from navcore_bake.mesh.samples import corners, elevations, mean_of_known
from navcore_bake.messages import reworded
from navcore_tools.export.chunk import Chunk

_LARGEST_ROOT = 256  # Larger triangles would save next to nothing, and cost padding.


def terrain_chunks(
    heights: Floats32,
    cell_size: float,
    max_error: float,
    size: int,
    report: Report = lambda label, share: None,
) -> Iterator[Chunk]:
    """Squares of `size` cells, a power of two, within `max_error` metres of every cell's centre.

    A vertex depends only on where it is, so chunks agree to the bit along their borders.
    """
    cells = heights[::-1]
    report("simplifying", 0)
    root = min(size, _LARGEST_ROOT, 1 << (min(cells.shape) - 1).bit_length())
    mesh = Bisection(cells, max_error, root)
    squares = list(itertools.product(*(range(0, count - 1, size) for count in cells.shape)))
    if mesh.most_triangles > limits.MESH_TRIANGLES.value:
        count = sum(len(mesh.triangles(south, west, size)) for south, west in squares)
        with reworded(
            lambda message: f"{message}, and a larger --max-error makes fewer", LimitError
        ):
            limits.MESH_TRIANGLES.check(count)
    for done, (south, west) in enumerate(squares):
        report("writing chunks", done / len(squares))
        triangles = mesh.triangles(south, west, size)
        if len(triangles):
            yield _chunk(f"chunk_{west // size}_{south // size}", triangles, cells, cell_size)


def _chunk(name: str, triangles: Ints, cells: Floats32, cell_size: float) -> Chunk:
    rows, columns = cells.shape
    north, east, indices = shared_vertices(triangles)
    up = elevations(cells, north, east)
    rises = (  # over a cell each way, or the one way that has ground
        mean_of_known(
            elevations(cells, north + i, east + j) - up, up - elevations(cells, north - i, east - j)
        )
        for i, j in ((0, 2), (2, 0))
    )
    eastward, northward = (np.nan_to_num(rise) for rise in rises)
    normals = np.column_stack([-eastward, np.full(len(up), cell_size), northward])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    positions = np.column_stack([east * cell_size / 2, up, -north * cell_size / 2])
    uvs = np.column_stack([(east + 1) / (2 * columns), 1 - (north + 1) / (2 * rows)])
    positions, normals, uvs = (part.astype(np.float32) for part in (positions, normals, uvs))
    return Chunk(name, positions, normals, uvs, indices)


def error_between_centres(heights: Floats32) -> float:
    """The most, in metres, that flat triangles can add to the error away from cell centres.

    A bilinear square bows from its diagonal by a quarter of its twist. One that lacks a corner
    stays within a quarter of its relief.
    """
    most, band = 0.0, 256
    for row in range(0, len(heights) - 1, band):
        a, b, c, d = square = corners(heights[row : row + band + 1])
        twist = np.abs((a - b) - (c - d))
        by_hole = np.array([corner[np.isnan(twist)] for corner in square])
        relief = np.fmax.reduce(by_hole) - np.fmin.reduce(by_hole)
        most = max(np.nanmax(twist, initial=most), np.nanmax(relief, initial=most))
    return float(most) / 4
