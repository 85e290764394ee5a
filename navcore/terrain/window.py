"""A rectangle of cells."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

BLOCK = 16  # cells across the squares by which edits are tracked
Block = tuple[int, int]  # such a square's top row and left column


class Window(NamedTuple):
    """Rows from `top` and columns from `left`, up to but not including `bottom` and `right`."""

    top: int
    bottom: int
    left: int
    right: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    def moved(self, rows: int, columns: int) -> "Window":
        return Window(
            self.top + rows, self.bottom + rows, self.left + columns, self.right + columns
        )

    def overlaps(self, other: "Window") -> bool:
        in_rows = self.top < other.bottom and other.top < self.bottom
        return in_rows and self.left < other.right and other.left < self.right

    def widened(self, cells: int, shape: tuple[int, ...]) -> "Window":
        """This window with a margin, as far as a map of that shape allows."""
        return Window(
            max(self.top - cells, 0),
            min(self.bottom + cells, shape[0]),
            max(self.left - cells, 0),
            min(self.right + cells, shape[1]),
        )


def whole(shape: tuple[int, ...]) -> Window:
    return Window(0, shape[0], 0, shape[1])


def blocks_over(window: Window) -> Iterator[Block]:
    tops = range(window.top // BLOCK * BLOCK, window.bottom, BLOCK)
    return itertools.product(tops, range(window.left // BLOCK * BLOCK, window.right, BLOCK))


def window_of(block: Block, shape: tuple[int, ...]) -> Window:
    top, left = block
    return Window(top, min(top + BLOCK, shape[0]), left, min(left + BLOCK, shape[1]))
