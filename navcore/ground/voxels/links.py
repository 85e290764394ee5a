"""The drops and jumps that a body could make from the edges of its floors."""

from collections.abc import Sequence
from typing import NamedTuple

from navcore.arrays import Bools, Floats, Ints
from navcore.ground.floors import BakedLink, Floorplan
from navcore.ground.voxels.settings import VoxelSettings
from navcore.ground.voxels.solids import Solids
from navcore.storage.manifest import LinkKind


class Candidates(NamedTuple):
    """Off-mesh links of one kind, with a row for each."""

    kind: LinkKind
    starts: Ints  # indices of floors; -1 for the terrain
    ends: Ints
    seconds: Floats
    ways: Floats  # (links, corners, 3) of the feet. A drop's: start, raised, over the end, end

    def only(self, kept: Bools | Ints) -> "Candidates":
        arrays = self.starts[kept], self.ends[kept], self.seconds[kept], self.ways[kept]
        return Candidates(self.kind, *arrays)

    def backwards(self) -> "Candidates":
        return Candidates(self.kind, self.ends, self.starts, self.seconds, self.ways[:, ::-1])


class LinkFinder:
    def __init__(self, plan: Floorplan, solids: Solids, settings: VoxelSettings) -> None:
        raise NotImplementedError

    def drops(self, depth: float, onto: Bools | None = None) -> Candidates:
        """Drops of up to `depth` metres, roomiest first. `onto` is by floor."""
        raise NotImplementedError

    def jumps(self) -> Candidates:
        """Jumps from one edge of floor to another, each as high as the body can jump."""
        raise NotImplementedError

    def thinned(
        self, groups: Sequence[Candidates], tolls: Floats | None = None
    ) -> list[Candidates]:
        """Those that save a real detour. `tolls` is by floor: what a metre there counts as."""
        raise NotImplementedError

    def links(self, group: Candidates) -> list[BakedLink]:
        """The candidates as links, each with its room."""
        raise NotImplementedError
