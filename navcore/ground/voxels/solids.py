"""Whether a body can follow a line through the air."""

from navcore.arrays import Bools, Floats
from navcore.ground.voxels.settings import VoxelSettings


class Solids:
    def __init__(self, triangles: Floats, settings: VoxelSettings) -> None:
        """`triangles` is (N, 3, 3) corners."""
        raise NotImplementedError

    def are_clear(self, ways: Floats) -> Bools:
        """Whether the body's feet can follow each of these (ways, corners, 3) lines."""
        raise NotImplementedError

    def room(self, ways: Floats) -> Floats:
        """The (ways, 2) radius and height of the largest body that can; inf if any can."""
        raise NotImplementedError
