"""Triangles that a game places on a map."""

import hashlib

import numpy as np
from numpy.typing import ArrayLike

from navcore import checks, limits
from navcore.arrays import Floats, Ints32, frozen
from navcore.errors import InputError

_FARTHEST = 1e7  # m, within which a coordinate is still exact to well under a micrometre


class Mesh:
    """The shape of a structure, such as a house or a bridge. It cannot be changed.

    A detailed mesh is reduced to what its voxels can show when it is first placed. Equal meshes
    share that work, so the time of later placings follows from the structure's size, and hardly
    from its triangles. Its floors are found at each placing, since they depend on the ground there.

    Args:
        vertices: (N, 3) metres, with z up. They are copied.
        triangles: (M, 3) indices into `vertices`, each anticlockwise from outside.

    Raises:
        InputError: A coordinate is not finite, or an index is not that of a vertex.
        LimitError: There are more triangles than `NAVCORE_MAX_LEVEL_TRIANGLES`.
    """

    __slots__ = "__weakref__", "_digest", "_triangles", "_vertices"

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike) -> None:
        indices = _indices(triangles)
        points = checks.within(vertices, "vertices", -_FARTHEST, _FARTHEST)
        if points.ndim != 2 or points.shape[1] != 3 or not len(points):
            raise InputError(f"vertices must be (N, 3), but the shape is {points.shape}")
        is_good = (indices >= 0) & (indices < len(points))
        if indices.dtype.kind == "f":
            is_good &= indices == np.floor(indices)
        if not is_good.all():
            raise InputError(
                f"triangles must hold whole numbers from 0 to {len(points) - 1}, "
                f"not {indices[~is_good][0]}"
            )
        self._vertices = frozen(points + 0.0)  # -0.0 would change the digest
        self._triangles = frozen(np.array(indices, np.int32, order="C"))
        digest = hashlib.sha256(len(points).to_bytes(8, "little"))
        digest.update(self._vertices.data)
        digest.update(self._triangles.data)
        self._digest = digest.hexdigest()

    @property
    def vertices(self) -> Floats:
        """The (N, 3) corners, in metres."""
        return self._vertices

    @property
    def triangles(self) -> Ints32:
        """The (M, 3) indices into `vertices`."""
        return self._triangles

    @property
    def digest(self) -> str:
        """The SHA-256 of the content, in hexadecimal. Meshes are equal if their digests are."""
        return self._digest

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mesh) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def __repr__(self) -> str:
        return f"<Mesh of {len(self._triangles):,} triangles>"


def _indices(triangles: ArrayLike) -> np.ndarray:
    try:
        indices = np.asarray(triangles)
        if indices.dtype.kind not in "iuf":
            raise TypeError
    except (TypeError, ValueError):
        raise InputError("triangles must be whole numbers, three for each") from None
    if not indices.size:
        raise InputError("a mesh needs at least one triangle")
    if indices.ndim != 2 or indices.shape[1] != 3:
        raise InputError(f"triangles must be (M, 3), but the shape is {indices.shape}")
    limits.LEVEL_TRIANGLES.check(len(indices))
    return indices
