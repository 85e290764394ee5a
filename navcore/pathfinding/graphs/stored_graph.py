"""Reads a profile's graph from a map, and checks whatever kernels would follow blindly."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

from navcore.arrays import Bytes, Halves, Ints, Ints32
from navcore.errors import MapError
from navcore.pathfinding.graphs.state import MapState
from navcore.pathfinding.hierarchy.highways import NO_HIGHWAYS, Highways
from navcore.pathfinding.hierarchy.portal_landmarks import PORTAL_POTENTIALS, PortalLandmarks
from navcore.pathfinding.hierarchy.portals import NO_PORTAL
from navcore.pathfinding.hierarchy.sweeps import TARGETS
from navcore.pathfinding.hierarchy.tiles import OWN, Tiles, is_sound
from navcore.pathfinding.search.landmarks import NO_RIMS
from navcore.storage.manifest import GraphPart, ProfileInfo, graph_member, index_of
from navcore.storage.memory import slabs
from navcore.terrain.sectors import PACKED, inflated, unpack
from navcore.terrain.tiling import SECTOR, rim_shape, sectors_of, tile_counts, tile_window


class StoredGraph:
    """The members of one profile on terrain. A method gives a copy for edits to change.

    On a large map such a copy takes memory only where it is written.
    """

    def __init__(self, shared: MapState, info: ProfileInfo) -> None:
        self._members, self._damage, self._info = shared.members, shared.pager.damage, info
        self._shape = shared.ground.heights.shape
        down, self._across = tile_counts(self._shape)
        self._tiles, self._portals = down * self._across, (down + 1) * self._across

    def regions(self) -> Ints32:
        """Each cell's connected region, or -1."""
        regions, count = self._copy("regions", np.int32, self._shape), self._info.graph.regions
        holds = all(part.min() >= -1 and part.max() < count for part in slabs(regions))
        self._require(holds and count <= regions.size, "regions")
        return regions.ravel()

    def tiles(self) -> Tiles:
        tiles = Tiles(
            self._copy("portals", np.int32, (self._portals, OWN)),
            self._copy("arcs", np.float32, (self._tiles, TARGETS, TARGETS)),
            self._copy("losses", np.float32, (self._tiles, 2)),
            self._across,
        )
        self._require(is_sound(tiles, self._shape), "portals")
        return tiles

    def landmarks(self) -> Halves:
        """(rows, columns, potentials), on a map that has no rims."""
        return self._copy("landmarks", np.uint16, (*self._shape, self._info.graph.potentials))

    def portal_table(self) -> Halves:
        return self._copy("portal_landmarks", np.uint16, (self._portals * OWN, PORTAL_POTENTIALS))

    @cached_property
    def rims(self) -> Halves:
        if not self._info.graph.has_rims:
            return NO_RIMS
        count = self._info.graph.potentials
        return self._array("rims", np.uint16, (*rim_shape(self._shape), count)).reshape(-1, count)

    @cached_property
    def portal_landmarks(self) -> PortalLandmarks:
        cells = self._array("portals", np.int32, (self._portals, OWN)).ravel()
        self._require(cells.min() >= -1 and cells.max() < np.prod(self._shape), "portals")
        table = self._array("portal_landmarks", np.uint16, (len(cells), PORTAL_POTENTIALS))
        losses = self._array("losses", np.float32, (self._tiles, 2))
        landmarks = PortalLandmarks(cells, table, losses, self._info.graph.quantum)
        if not self._info.graph.has_sectors:
            return landmarks
        down, across = tile_counts(self._shape, SECTOR)
        shape = down + 1, across, OWN, PORTAL_POTENTIALS
        own = self._array("junction_landmarks", np.uint16, shape).reshape(-1, PORTAL_POTENTIALS)
        return landmarks._replace(junction_numbers=self.highways.numbers, junction_table=own)

    @cached_property
    def highways(self) -> Highways:
        """As baked. The sectors beside a lossy border are fine."""
        if not self._info.graph.has_sectors:
            return NO_HIGHWAYS
        down, across = tile_counts(self._shape, SECTOR)
        junctions = self._array("junctions", np.int32, (down + 1, across, OWN)).ravel()
        cells, used = self._array("portals", np.int32, (self._portals, OWN)), junctions != NO_PORTAL
        self._require(junctions.min() >= NO_PORTAL and junctions.max() < cells.size, "junctions")
        self._require((cells.ravel()[junctions[used]] != NO_PORTAL).all(), "junctions")
        numbers = np.full(cells.size, -1, np.int32)
        numbers[junctions[used]] = np.flatnonzero(used)
        shape = down, across, TARGETS, TARGETS
        costs = self._array("highways", np.float32, shape).reshape(-1, TARGETS)
        starts = self._array("highway_starts", np.int32, shape).reshape(-1, TARGETS)
        north, west = self._array("lossy_sectors", np.bool_, (down, across, 2)).transpose(2, 0, 1)
        are_fine = north | west
        are_fine[:-1] |= north[1:]
        are_fine[:, :-1] |= west[:, 1:]
        sectors = sectors_of(np.arange(self._tiles), self._across).astype(np.int32)
        arrays = junctions, numbers, costs, costs.view(np.int32), starts, *self._steps(down, across)
        return Highways(
            *arrays, sectors, across, are_fine.ravel(), np.zeros(down * across + 1, bool)
        )

    def _steps(self, down: int, across: int) -> tuple[Ints, Bytes]:
        name = graph_member(self._info.profile.name, "highway_steps")
        steps = np.frombuffer(self._members.read(name), np.uint8)
        index = self._members.array(index_of(name), np.int64, (down, across, 3)).reshape(-1, 3)
        for sector, (first, stop, checksum) in enumerate(index.tolist()):
            if zlib_ng.crc32(steps[first:stop].data) != checksum:
                self._damage.note(divmod(sector, across), name)
        return index[:, 0].copy(), steps

    def read_trees(self, tile: int, trees: Bytes) -> None:
        """Write a tile's trees, on a map that has sectors."""
        name, (content, index) = graph_member(self._info.profile.name, "trees"), self._trees
        first, stop = index[tile].tolist()
        if (found := inflated(content[first:stop], trees.size)) is None:
            raise self._damage.error(tile_window(tile, self._shape), name)
        trees.data.cast("B")[:] = found

    @cached_property
    def _trees(self) -> tuple[memoryview, Ints]:
        name = graph_member(self._info.profile.name, "trees")
        index = self._members.array(index_of(name), np.int64, (self._tiles, 2))
        return self._members.read(name), index

    def _array(self, part: GraphPart, kind: type, shape: tuple[int, ...]) -> NDArray[Any]:
        if part in PACKED and self._info.graph.is_packed:
            return self._copy(part, kind, shape)
        return self._members.array(graph_member(self._info.profile.name, part), kind, shape)

    def _copy(self, part: GraphPart, kind: type, shape: tuple[int, ...]) -> NDArray[Any]:
        name = graph_member(self._info.profile.name, part)
        if part in PACKED and self._info.graph.is_packed:
            array: NDArray[Any] = np.empty(shape, kind)
            unpack(self._members, name, self._damage, array)
            return array
        return self._members.editable(name, kind, shape)

    def _require(self, holds: object, part: GraphPart) -> None:
        if not holds:
            name = graph_member(self._info.profile.name, part)
            raise MapError(f"the map is damaged: {name} has impossible values; bake it again")
