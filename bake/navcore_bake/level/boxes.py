"""The boxes of a Quake map's doors and triggers, as their least and greatest corners."""

import numpy as np

from navcore.arrays import Bools, Floats
from navcore.jit import kernel
from navcore.storage.manifest import BodyInfo

SLACK = 1e-4  # m, by which coordinates may be out through rounding


def touching(box: Floats, body: BodyInfo) -> Floats:
    """The box of the places where a body's feet are when it touches a box."""
    reach = [[-body.radius, -body.radius, -body.height], [body.radius, body.radius, 0]]
    return np.asarray(box + np.array(reach))


def widened(boxes: Floats, margin: float) -> Floats:
    """Boxes with their sides moved out, and their tops and bottoms only by a rounding error."""
    return np.asarray(boxes + np.outer((-1, 1), (margin, margin, SLACK)))


def in_boxes(points: Floats, boxes: Floats) -> Bools:
    """Whether each of (N, 3) points is in any of (boxes, 2, 3)."""
    is_inside = np.zeros(len(points), np.bool_)
    _find_inside(np.array(points, order="C"), np.array(boxes, order="C"), is_inside)
    return is_inside


@kernel
def _find_inside(points: Floats, boxes: Floats, is_inside: Bools) -> None:
    for box in range(len(boxes)):
        (west, south, bottom), (east, north, top) = boxes[box, 0], boxes[box, 1]
        for row in range(len(points)):
            x, y, z = points[row, 0], points[row, 1], points[row, 2]
            is_inside[row] |= west <= x <= east and south <= y <= north and bottom <= z <= top


def enter_box(ways: Floats, low: Floats, high: Floats) -> Bools:
    """Whether each of (N, corners, 3) paths enters a box."""
    entering = np.zeros(len(ways), np.bool_)
    near = np.flatnonzero((ways[..., 0] > low[0]).any(1) & (ways[..., 0] < high[0]).any(1))
    starts, moves = ways[near, :-1], np.diff(ways[near], axis=1)
    moves[moves == 0] = 1e-12
    one, other = (low + SLACK - starts) / moves, (high - SLACK - starts) / moves
    enters, leaves = np.minimum(one, other).max(axis=2), np.maximum(one, other).min(axis=2)
    entering[near] = (np.maximum(enters, 0) < np.minimum(leaves, 1)).any(axis=1)
    return entering
