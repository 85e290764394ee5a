"""What terrain and levels have in common, for drawing."""

from collections.abc import Hashable, Sequence
from typing import Protocol

import numpy as np

from navcore.arrays import Floats, Ints
from navcore_bridge.viewer.overlays import Overlay

Bounds = tuple[Floats, Floats]  # a box, by its lowest corner and its highest

_SUN = np.array([-0.55, 0.4, 0.73])  # in the north-west, and off the diagonal so that walls differ


class GroundView(Protocol):
    """The ground as the viewer draws it.

    Points are rows of local metres, and segments are (N, 2, 3). Nothing above the height `cut` is
    shown.
    """

    low: Floats  # the corners of its box
    high: Floats
    links: Floats  # segments
    doors: Floats  # walls, as a `Moment` has them
    has_storeys: bool  # and so something to cut
    note: str  # on how to read the picture
    pitch: float  # radians by which the camera looks down at first
    slack: float  # the share of its distance by which what is drawn may be off

    def pieces(self, eye: Floats, cut: float) -> Sequence[Hashable]:
        """The keys of the pieces of ground to draw for this eye, most important first."""

    def model(self, piece: Hashable, overlay: Overlay | None) -> bytes:
        """One piece as binary glTF."""

    def pick(self, origin: Floats, direction: Floats, cut: float) -> Floats | None:
        """The first point of ground on a ray."""

    def settle(self, points: Floats) -> Floats:
        """The points, moved up or down onto the ground."""

    def drape(self, segments: Floats) -> tuple[Floats, Ints]:
        """Segments cut into parts that follow the ground, and the index of each part's segment."""

    def stand(self, walls: Floats) -> tuple[Floats, Floats]:
        """The segments along the feet and along the tops of a `Moment`'s walls."""

    def clearance(self, eye: Floats) -> float:
        """About how many metres the eye is from the ground."""


def brightness(normals: Floats) -> Floats:
    """The shading of surfaces with these (..., 3) unit normals. It is about 1 on the flat."""
    return np.asarray(0.5 + 0.68 * (normals @ _SUN).clip(-0.25))


def segments_of(line: Floats) -> Floats:
    return np.stack([line[:-1], line[1:]], axis=1)


def with_margin(low: Floats, high: Floats) -> Bounds:
    """A box round agents, in which none is at the edge of the picture."""
    margin = (5 + 0.1 * (high - low).max()) * np.array([1, 1, 0])
    return low - margin, high + margin
