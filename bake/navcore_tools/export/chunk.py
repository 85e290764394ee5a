"""The piece of a mesh that the glTF and OBJ writers take."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Floats32, Ints


class Chunk(NamedTuple):
    """A named piece of a mesh, in metres and in glTF's axes: east, up and south."""

    name: str
    positions: Floats32  # (N, 3)
    normals: Floats32  # (N, 3), of length 1
    uvs: Floats32  # (N, 2), from an image's top left corner
    triangles: Ints  # (M, 3) rows of the above, anticlockwise from the front


def faceted(name: str, faces: Floats) -> Chunk:
    """A flat-shaded chunk of (N, 3, 3) faces, with UVs in metres projected along the axes."""
    normals = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
    normals[~normals.any(axis=1)] = 0, 1, 0  # It has no area, and glTF wants a normal even so.
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    axes = np.array([(2, 1), (0, 2), (0, 1)])[np.abs(normals).argmax(axis=1)]
    uvs = np.take_along_axis(faces, axes[:, None], axis=2)
    return Chunk(
        name,
        faces.reshape(-1, 3).astype(np.float32),
        normals.repeat(3, axis=0).astype(np.float32),
        uvs.reshape(-1, 2).astype(np.float32),
        np.arange(3 * len(faces)).reshape(-1, 3),
    )
