"""Builds the tiles and the sectors of a whole map from those of its chunks."""

from collections.abc import Sequence

import numpy as np
from zlib_ng import zlib_ng

from navcore.arrays import Halves, Ints32
from navcore.pathfinding.building.chunks import Chunks, squares_in
from navcore.pathfinding.building.highways import lay_highways
from navcore.pathfinding.building.junctions import choose_junctions
from navcore.pathfinding.building.workshop import Arrays, Workshop
from navcore.pathfinding.hierarchy.portals import NO_PORTAL
from navcore.pathfinding.hierarchy.sweeps import TARGETS
from navcore.pathfinding.hierarchy.tiles import (
    OWN,
    TREE_BYTES,
    Tiles,
    build_tiles,
    grow_portal_trees,
    new_tiles,
    portal_in,
)
from navcore.storage.archive import Content
from navcore.terrain.grid import Costs
from navcore.terrain.tiling import SECTOR, TILE, tile_counts
from navcore.terrain.window import Window
from navcore.threads import spread

Blob = tuple[Content, np.ndarray]  # bare bytes, and their index


def bake_tiles(
    chunks: Chunks, surveys: Sequence[Arrays], workshop: Workshop, keeps_trees: bool
) -> tuple[Tiles, Blob]:
    """The tiles, and their trees, each tile's deflated. The index has their starts and stops."""
    results = workshop.share(
        "tiles",
        _build_chunk,
        lambda chunk: (surveys[chunk]["costs"], chunks.core_in_frame(chunk), keeps_trees),
        chunks.total,
    )
    (down, across), tiles = tile_counts(chunks.shape), new_tiles(chunks.shape)
    tiles = tiles._replace(arcs=workshop.array(tiles.arcs.shape, np.float32))
    index, first = np.zeros((down, across, 2), np.int64), 0
    for chunk, result in enumerate(results):
        part, frame = squares_in(chunks.core(chunk), TILE), chunks.frame(chunk)
        rows, columns = np.divmod(own := result["portals"], frame.shape[1])
        cells = (frame.top + rows) * chunks.shape[1] + frame.left + columns
        tiles.portals.reshape(-1, across, OWN)[part] = np.where(own == NO_PORTAL, NO_PORTAL, cells)
        tiles.arcs.reshape(down, across, TARGETS, TARGETS)[part] = result["arcs"]
        tiles.losses.reshape(down, across, 2)[part] = result["losses"]
        stops = first + result["sizes"].cumsum().reshape(result["sizes"].shape)
        index[part], first = np.dstack([stops - result["sizes"], stops]), int(stops.max())
    return tiles, (workshop.joined(result["trees"] for result in results), index.reshape(-1, 2))


def _build_chunk(costs: Costs, core: Window, keeps_trees: bool, threads: int) -> Arrays:
    top, left = core.top + 1, core.left + 1  # Its rim is in the frame's tiles too.
    inner = Window(top, max(core.bottom - 1, top + 1), left, max(core.right - 1, left + 1))
    tiles, part = build_tiles(costs, threads, inner), squares_in(core, TILE)
    numbers = np.arange(len(tiles.arcs)).reshape(-1, tiles.across)[part]

    def deflated(place: int) -> bytes:
        trees = np.empty((TARGETS, TREE_BYTES), np.uint8)
        grow_portal_trees(tiles, costs, int(numbers.flat[place]), trees)
        return zlib_ng.compress(trees.data, 3)

    trees = spread(deflated, numbers.size, threads) if keeps_trees else [b""] * numbers.size
    return {
        "portals": tiles.portals[numbers],
        "arcs": tiles.arcs[numbers],
        "losses": tiles.losses[numbers],
        "trees": np.frombuffer(b"".join(trees), np.uint8),
        "sizes": np.array([*map(len, trees)]).reshape(numbers.shape),
    }


def bake_sectors(
    chunks: Chunks,
    surveys: Sequence[Arrays],
    tiles: Tiles,
    potentials: Halves,
    least_arc: float,
    workshop: Workshop,
) -> tuple[dict[str, np.ndarray], Blob]:
    """The sectors' arrays, and their highways' steps, whose index has starts, stops and CRCs."""
    (down, across), columns = tile_counts(chunks.shape, SECTOR), chunks.shape[1]
    rows = workshop.run(
        "junctions", lambda row: choose_junctions(tiles, columns, least_arc, row), down
    )
    junctions = np.full((down + 1, across, OWN), NO_PORTAL, np.int32)
    junctions[:down] = [row["junctions"] for row in rows]
    places = _places_of(junctions, tiles, columns)

    def arguments(chunk: int) -> tuple[object, ...]:
        costs = surveys[chunk]["costs"][chunks.core_in_frame(chunk).slices]
        own = places[squares_in(chunks.core(chunk), SECTOR)].reshape(-1, TARGETS, 2)
        return costs, own, 1.5 * least_arc

    results = workshop.share("highways", lay_highways, arguments, chunks.total)
    costs, starts = (np.empty((down, across, TARGETS, TARGETS), one) for one in ("f4", "i4"))
    index, first = np.empty((down, across, 3), np.int64), 0
    for chunk, result in enumerate(results):
        part, stops = squares_in(chunks.core(chunk), SECTOR), result["sizes"].cumsum()
        sums = [zlib_ng.crc32(one.data) for one in np.split(result["steps"], stops[:-1])]
        own = np.column_stack([first + stops - result["sizes"], first + stops, sums])
        for whole, values in (costs, result["costs"]), (starts, result["starts"]), (index, own):
            whole[part] = values.reshape(whole[part].shape)
        first += int(stops[-1])
    arrays: dict[str, np.ndarray] = {
        "junctions": junctions,
        "junction_landmarks": potentials[junctions],
        "lossy_sectors": np.array([row["are_lossy"] for row in rows]),
        "highways": costs,
        "highway_starts": starts,
    }
    return arrays, (workshop.joined(result["steps"] for result in results), index)


def _places_of(junctions: Ints32, tiles: Tiles, columns: int) -> np.ndarray:
    """(down, across, slots, 2): each junction's row and column within each sector, or -1s."""
    down, across = len(junctions) - 1, junctions.shape[1]
    slots = [portal_in(across, 0, slot) for slot in range(TARGETS)]
    portals = junctions.ravel()[np.arange(down * across)[:, None] * OWN + slots]
    places = np.dstack(np.divmod(tiles.portals.ravel()[portals].astype(np.int64), columns))
    places -= SECTOR * np.column_stack(np.divmod(np.arange(down * across), across))[:, None]
    places[portals == NO_PORTAL] = -1
    return places.reshape(down, across, TARGETS, 2)
