"""Members that are checked sector by sector, so that damage to one leaves the others usable."""

import contextlib
import itertools
import math
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

from navcore.arrays import frozen
from navcore.storage.archive import Archive, Content, Members, Scalar
from navcore.storage.manifest import index_of, packed_form
from navcore.storage.memory import release
from navcore.terrain.damage import Damage
from navcore.terrain.paging import Pager
from navcore.terrain.tiling import SECTOR, SECTOR_TILES, tile_counts


class _Layout(NamedTuple):
    step: int  # entries along each side of a sector
    blank: float  # what stands in for damaged values, and is safe to compute with
    is_busy: bool = False  # whether a long route reads it all along its way
    first_axis: int = 0
    per_tile: int = 0  # rows, if the tiles come one after another


_LAYOUTS = {
    "heights": _Layout(SECTOR, math.nan, is_busy=True),
    "slowing": _Layout(SECTOR, math.nan, is_busy=True, first_axis=1),
    "weights": _Layout(SECTOR, 1),
    "regions": _Layout(SECTOR, -1),
    "rims": _Layout(SECTOR_TILES, 0),
    "arcs": _Layout(SECTOR_TILES, math.inf, per_tile=1),
    "portal_landmarks": _Layout(SECTOR_TILES, 0, per_tile=16),
    "junction_landmarks": _Layout(1, 0, is_busy=True),
    "highways": _Layout(1, math.inf, is_busy=True),
    "highway_starts": _Layout(1, 0, is_busy=True),
}
PACKED = "regions", "rims"  # on a map that is too small to gain by mapping them


def sector_indexes(
    arrays: Mapping[str, NDArray[Any]], shape: tuple[int, ...]
) -> dict[str, Content]:
    """The checksums of each sector of those members that can have them, on a map of several."""
    counts, indexes = tile_counts(shape, SECTOR), dict[str, Content]()
    for name, array in arrays.items():
        if counts != (1, 1) and (layout := _layout_of(name)):
            sums = [_checksum(part) for _, part in _sectors(array, layout, shape)]
            indexes[index_of(name)] = np.array(sums, np.uint32).reshape(counts)
    return indexes


def packed(name: str, array: NDArray[Any], shape: tuple[int, ...]) -> dict[str, Content]:
    """A member with each sector deflated, and its index, which has where each one stops."""
    parts = []
    for _, part in _sectors(array, _LAYOUTS[PurePosixPath(name).stem], shape):
        # Neighbours' values are close, so their differences have high bytes that deflate well.
        rises = np.diff(part, axis=_along(part), prepend=part.dtype.type(0))
        planes = np.ascontiguousarray(rises).view(np.uint8).reshape(-1, part.itemsize).T
        parts.append(zlib_ng.compress(planes.tobytes()))
    stops = np.cumsum([*map(len, parts)]).reshape(tile_counts(shape, SECTOR))
    return {packed_form(name): b"".join(parts), index_of(name): stops}


def unpack(members: Members, name: str, damage: Damage, array: NDArray[Any]) -> None:
    """Fill an array from a member that was `packed`."""
    layout, content = _LAYOUTS[PurePosixPath(name).stem], members.read(packed_form(name))
    stops = members.array(index_of(name), np.int64, tile_counts(damage.shape, SECTOR)).ravel()
    ranges = itertools.pairwise([0, *stops.tolist()])
    for (sector, part), span in zip(_sectors(array, layout, damage.shape), ranges, strict=True):
        if (planes := inflated(content[slice(*span)], part.nbytes)) is None:
            part[...] = layout.blank
            damage.note(sector, packed_form(name))
            continue
        rises = np.frombuffer(planes, np.uint8).reshape(part.itemsize, -1)
        values = np.stack(list(rises), axis=1).view(part.dtype).reshape(part.shape)
        np.cumsum(values, axis=_along(part), dtype=part.dtype, out=part)


def inflated(content: memoryview, size: int) -> bytes | None:
    """What zlib's stream holds, if that passes its checksum and has this size."""
    inflating = zlib_ng.decompressobj()
    with contextlib.suppress(zlib_ng.error):  # type: ignore[arg-type]
        found = inflating.decompress(content, size + 1)
        return found if inflating.eof and len(found) == size else None
    return None


def _along(part: NDArray[Any]) -> int:
    """The axis along which a part's cells are neighbours."""
    return 1 if part.ndim == 2 else 2


class SalvagedMembers:
    """The `Members` of a file. A damaged sector is blank in them, and the pager knows of it."""

    def __init__(self, archive: Archive, pager: Pager) -> None:
        self._archive, self._pager = archive, pager
        self._blobs: dict[str, NDArray[np.uint8]] = {}

    def read(self, name: str) -> memoryview:
        """A member with an index is not checked. Its reader checks each part that it uses."""
        if index_of(name) not in self._archive:
            return self._archive.read(name)
        if name not in self._blobs:
            self._blobs[name] = np.frombuffer(self._archive.unchecked(name), np.uint8)
            self._pager.watch(name, self._blobs[name], is_busy="highway" in name)
        return self._blobs[name].data

    def array(self, name: str, dtype: type[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]:
        if self._needs_salvage(name):
            return frozen(self.editable(name, dtype, shape))
        return self._watched(name, self._archive.array(name, dtype, shape))

    def editable(self, name: str, dtype: type[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]:
        archive, damage, layout = self._archive, self._pager.damage, _layout_of(name)
        if layout is None or not self._needs_salvage(name):
            return self._watched(name, archive.editable(name, dtype, shape))
        counts, array = (
            tile_counts(damage.shape, SECTOR),
            archive.unchecked_copy(name, dtype, shape),
        )
        sums = archive.array(index_of(name), np.uint32, counts)
        for sector, part in _sectors(array, layout, damage.shape):
            if _checksum(part) != sums[sector]:
                part[...] = layout.blank
                damage.note(sector, name)
        return self._watched(name, array)

    def _needs_salvage(self, name: str) -> bool:
        return index_of(name) in self._archive and not self._archive.is_sound(name)

    def _watched(self, name: str, array: NDArray[Scalar]) -> NDArray[Scalar]:
        if layout := _layout_of(name):
            # Its views have this as their base, and so keep it alive.
            owner = array.base if isinstance(array.base, np.ndarray) else array
            self._pager.watch(name, owner, layout.is_busy)
        return array


def _layout_of(name: str) -> _Layout | None:
    return _LAYOUTS.get(PurePosixPath(name).stem)


def _sectors(
    array: NDArray[Any], layout: _Layout, shape: tuple[int, ...]
) -> Iterator[tuple[tuple[int, int], NDArray[Any]]]:
    """Each sector's part of an array. The last of a row or column has whatever is left."""
    if layout.per_tile:
        array = array.reshape(-1, tile_counts(shape)[1], layout.per_tile * array[0].size)
    grid = np.moveaxis(array, range(layout.first_axis), range(2, 2 + layout.first_axis))
    rows, columns = (
        [
            *itertools.starmap(
                slice, itertools.pairwise([*range(0, n * layout.step, layout.step), None])
            )
        ]
        for n in tile_counts(shape, SECTOR)
    )
    for row, band in enumerate(rows):
        for column, part in enumerate(columns):
            yield (row, column), grid[band, part]
        if grid.flags.c_contiguous:
            release(grid[band])


def _checksum(part: NDArray[Any]) -> int:
    return zlib_ng.crc32(np.ascontiguousarray(part).ravel().view(np.uint8).data)
