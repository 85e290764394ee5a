"""Which sectors of a map are damaged. The rest of it still serves."""

import threading

import numpy as np

from navcore.arrays import Floats
from navcore.errors import MapError
from navcore.terrain.tiling import SECTOR, tile_counts
from navcore.terrain.window import Window, whole


class Damage:
    """The sectors in which some member has failed its checksum, by row and column."""

    def __init__(self, name: str, shape: tuple[int, int], cell_size: float) -> None:
        self.shape, self._name, self._cell_size = shape, name, cell_size
        self.sectors: dict[tuple[int, int], str] = {}  # with that member
        self._noting = threading.Lock()

    def note(self, sector: tuple[int, int], member: str) -> None:
        with self._noting:  # Others may be going through the old ones.
            self.sectors = {sector: member} | self.sectors

    def window_of(self, sector: tuple[int, int]) -> Window:
        """The cells that a sector's checksums cover. The last of a row or column has the rest."""
        (top, bottom), (left, right) = (
            (place * SECTOR, cells if place == count - 1 else (place + 1) * SECTOR)
            for place, count, cells in zip(
                sector, tile_counts(self.shape, SECTOR), self.shape, strict=True
            )
        )
        return Window(top, bottom, left, right)

    def refuse(self, window: Window | None = None) -> None:
        """Raise `MapError` if any of a window is damaged, or by default any of the map."""
        for sector, member in self.sectors.items():
            if self.window_of(sector).overlaps(window or whole(self.shape)):
                raise self.error(self.window_of(sector), member)

    def refuse_near(self, points: Floats, others: Floats | None = None, reach: float = 0) -> None:
        """The same for the ground by some points, or in the boxes between them and the others."""
        for sector, member in self.sectors.items():
            ends = np.stack([points[:, :2], (points if others is None else others)[:, :2]])
            low, high = self._box(window := self.window_of(sector))
            margin = self._cell_size + reach
            meets = (ends.min(axis=0) <= high + margin) & (ends.max(axis=0) >= low - margin)
            if meets.all(axis=1).any():
                raise self.error(window, member)

    def error(self, window: Window, member: str) -> MapError:
        (west, south), (east, north) = self._box(window)
        return MapError(
            f"the map {self._name} is damaged in the tile of rows {window.top} to "
            f"{window.bottom - 1} and columns {window.left} to {window.right - 1} "
            f"(x {west:.10g} to {east:.10g} m, y {south:.10g} to {north:.10g} m), where {member} "
            "fails its checksum; bake it again"
        )

    def _box(self, window: Window) -> tuple[Floats, Floats]:
        rows, size = self.shape[0], self._cell_size
        low, high = (window.left, rows - window.bottom), (window.right - 1, rows - 1 - window.top)
        return np.multiply(low, size), np.multiply(high, size)
