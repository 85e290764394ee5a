"""A world's obstacles as they are added, moved and removed, and the trees that index them."""

import math

import numpy as np

from navcore.arrays import Ints, Points
from navcore.crowd.obstacles import NO_LEAF, NODE, SOLID, BvhNode, Obstacles, Solid, ends_of
from navcore.jit import helper, kernel, wide
from navcore.plane import norm, scaled
from navcore.records import Records
from navcore.shapes import Outline
from navcore.terrain.surface import Surface, height_at

_POINT = np.zeros((1, 2), np.complex128)
_FASTEST_GLIDE = 100.0  # m/s; a faster move is a jump
_MOST_SAMPLES = 64.0  # along each side of a box


class ObstacleBvh:
    """A world's obstacles. Those that never moved share one BVH, and each step rebuilds another."""

    def __init__(self) -> None:
        self._terrain: Surface | None = None
        self.obstacles = Obstacles(np.zeros(0, NODE), np.zeros(0, SOLID), _POINT, 0)
        self.count = self.next_id = 0
        self.has_changed = False  # If so, any resting agent may now be inside an obstacle.
        self._solids, self._edges = np.zeros(0, SOLID), _POINT[:0]
        self._added: list[tuple[Outline, int]] = []
        self._ids = self._mobile = np.zeros(0, np.int64)
        self._is_indexed = True

    @property
    def solids(self) -> Records:
        """The obstacles' records, in the order of their ids."""
        self._store_added()
        return self._solids

    @property
    def edges(self) -> Points:
        self._store_added()
        return self._edges

    @property
    def ids(self) -> Ints:
        self._store_added()
        return self._ids

    def restore(self, solids: Records, edges: Points) -> None:
        """Replace all the obstacles. The next `prepare` indexes them."""
        self._solids, self._edges, self.count, self._is_indexed = solids, edges, len(solids), False
        self._ids, self._added = np.array(solids["id"]), []

    def add(self, outline: Outline, layers: int) -> int:
        self._added.append((outline, layers))
        self.count, self.next_id, self.has_changed = self.count + 1, self.next_id + 1, True
        return self.next_id - 1

    def remove(self, row: int) -> None:
        solids = self.solids
        first, stop = solids[row].first_edge, solids[row].stop_edge
        solids = np.delete(solids, row)
        solids["first_edge"][row:] -= stop - first
        solids["stop_edge"][row:] -= stop - first
        self.restore(solids, np.delete(self._edges, slice(first, stop), 0))

    def move(
        self, rows: Ints, ends: Points | None, velocities: Points, turns: Points | None
    ) -> None:
        solids = self.solids
        self._is_indexed &= bool(solids["mobile"][rows].all())
        solids["mobile"][rows], solids["drive_velocity"][rows] = True, velocities
        solids["glides"][rows] = ends is not None
        for field, values in ("destination", ends), ("turn", turns):
            if values is not None:
                solids[field][rows] = values

    def prepare(self, driven: Records, seconds: float) -> None:
        """Set velocities and build the trees for a step, with the `driven` agents as obstacles."""
        count = len(self.solids)
        if not self._is_indexed or len(self.obstacles.solids) != count + len(driven):
            self._index(len(driven))
        if not len(self._mobile):
            return
        solids, rows = self.obstacles.solids, self._mobile
        solids[count:] = discs(driven, len(self._edges), self._terrain is None)
        set_velocities(solids, "origin", rows, seconds)
        self._sample_ground(rows)
        _build_tree(self.obstacles, self.obstacles.first_mobile, _in_order(solids, rows))

    def stand_on(self, terrain: Surface | None) -> None:
        """Take the terrain as it is now, or None if the map has storeys."""
        self._terrain = terrain
        if self._is_indexed:
            self._sample_ground(np.arange(len(self._solids)))

    def advance(self, seconds: float) -> None:
        if len(self._mobile):
            _advance(self.obstacles, self._mobile, seconds)

    def end_step(self) -> None:
        if len(self._mobile):
            end_glides(self.obstacles.solids, "origin", self._mobile)

    def _store_added(self) -> None:
        """Make records of the obstacles added since the last call, all at once for speed."""
        if not self._added:
            return
        outlines, layers = zip(*self._added, strict=True)
        new, sizes = np.zeros(len(outlines), SOLID), [len(one.edges) for one in outlines]
        new["id"] = np.arange(self.next_id - len(new), self.next_id)
        for field in Outline._fields[1:]:
            new[field] = [getattr(one, field) for one in outlines]
        new["stop_edge"], new["layers"] = len(self._edges) + np.cumsum(sizes), layers
        new["first_edge"] = new["stop_edge"] - sizes
        edges = np.concatenate([self._edges, *(one.edges for one in outlines)])
        self.restore(np.concatenate([self._solids, new], dtype=SOLID), edges)

    def _index(self, driven: int) -> None:
        count = len(self._solids)
        solids = np.concatenate([self._solids, np.zeros(driven, SOLID)], dtype=SOLID)
        solids["mobile"][count:] = True
        self._solids, self._mobile = solids[:count], np.flatnonzero(solids["mobile"])
        edges = np.concatenate([self._edges, _POINT])
        self.obstacles, self._is_indexed = index_of(solids, edges), True
        self._sample_ground(np.arange(count))

    def _sample_ground(self, rows: Ints) -> None:
        """Record the range of the terrain's z under these solids. With storeys it is unbounded."""
        solids = self.obstacles.solids
        solids["lowest_ground"][rows], solids["highest_ground"][rows] = -math.inf, math.inf
        boxes = rows[solids["underside"][rows] > -math.inf]  # Nothing else has one on terrain.
        if self._terrain is not None and len(boxes):
            _sample_under_boxes(self.obstacles, self._terrain, boxes)


def set_velocities(records: Records, position: str, rows: Ints, seconds: float) -> None:
    """Set the velocities of obstacles or driven agents, whose `position` field is named.

    One that would have to glide too fast jumps to its destination, and shoves nobody.
    """
    ends, glides = records["destination"][rows], records["glides"][rows]
    glide = (ends - records[position][rows]) / (seconds or math.inf)
    jumps = glides & (np.abs(glide) > _FASTEST_GLIDE)
    records[position][rows[jumps]], glide[jumps] = ends[jumps], 0
    records["velocity"][rows] = np.where(glides, glide, records["drive_velocity"][rows])


def end_glides(records: Records, position: str, rows: Ints) -> None:
    """Put the obstacles or driven agents that glided in this step exactly on their destinations."""
    rows = rows[records["glides"][rows]]
    records[position][rows], records["glides"][rows] = records["destination"][rows], False


def discs(agents: Records, edge: int, has_storeys: bool) -> Records:
    """Agents as circular solids. `edge` is the index of an edge of no length."""
    solids = np.zeros(len(agents), SOLID)
    solids["origin"], solids["reach"] = agents["position"], agents["radius"]
    solids["drive_velocity"], solids["layers"] = agents["velocity"], agents["layers"]
    solids["turn"], solids["mobile"] = 1, True
    solids["underside"] = np.where(has_storeys, agents["ground_z"], -math.inf)
    solids["top"] = np.where(has_storeys, agents["ground_z"] + agents["height"], math.inf)
    solids["lowest_ground"], solids["highest_ground"] = -math.inf, math.inf
    solids["first_edge"], solids["stop_edge"] = edge, edge + 1
    return solids


def index_of(solids: Records, edges: Points) -> Obstacles:
    """Build both trees over these solids."""
    still, mobile = np.flatnonzero(~solids["mobile"]), np.flatnonzero(solids["mobile"])
    first_mobile = max(2 * len(still) - 1, 0)
    nodes = np.zeros(first_mobile + max(2 * len(mobile) - 1, 0), NODE)
    obstacles = Obstacles(nodes, solids, edges, first_mobile)
    for root, rows in (0, still), (first_mobile, mobile):
        if len(rows):
            _build_tree(obstacles, root, _in_order(solids, rows))
    return obstacles


def _in_order(solids: Records, rows: Ints) -> Ints:
    """The rows in Morton order, so that any run of them lies close together."""
    if len(rows) < 4:
        return rows
    places = solids["origin"][rows].view(np.float64).reshape(-1, 2)
    places = places - places.min(axis=0)
    bits = (places * (65535 / (places.max() or 1))).astype(np.int64)
    for shift, kept in (8, 0x00FF00FF), (4, 0x0F0F0F0F), (2, 0x33333333), (1, 0x55555555):
        bits = (bits | bits << shift) & kept
    return rows.take(np.argsort(bits[:, 0] | bits[:, 1] << 1, kind="stable"))


@kernel
def _build_tree(obstacles: Obstacles, root: int, order: Ints) -> None:
    """Write a balanced tree of these solids at `root`. A tree of n leaves has 2n - 1 nodes."""
    nodes, leaves = obstacles.nodes, 0
    nodes[root].skip = stop = root + 2 * len(order) - 1
    for place in range(root, stop):
        node: BvhNode = nodes[place]
        node.solid, count = NO_LEAF, (node.skip - place + 1) // 2
        if count == 1:
            node.solid, leaves = order[leaves], leaves + 1
        else:
            second = place + 2 * (count // 2)
            nodes[place + 1].skip, nodes[second].skip = second, node.skip
    _fit(obstacles, root, stop)


@kernel
def _sample_under_boxes(obstacles: Obstacles, terrain: Surface, rows: Ints) -> None:
    """Find the lowest and highest terrain under each box, from two samples a cell."""
    for row in rows:
        solid: Solid = obstacles.solids[row]
        corner, second = ends_of(obstacles, solid, wide(solid.first_edge))
        across = second - corner
        along = ends_of(obstacles, solid, wide(solid.stop_edge - 1))[0] - corner
        columns = math.ceil(min(2 * norm(across) / terrain.cell_size, _MOST_SAMPLES)) + 1
        lines = math.ceil(min(2 * norm(along) / terrain.cell_size, _MOST_SAMPLES)) + 1
        lowest, highest = math.inf, -math.inf
        for line in range(lines + 1):
            for column in range(columns + 1):
                spot = corner + scaled(across, column / columns) + scaled(along, line / lines)
                height = height_at(terrain, spot)
                if not math.isnan(height):
                    lowest, highest = min(lowest, height), max(highest, height)
        if lowest <= highest:
            solid.lowest_ground, solid.highest_ground = lowest, highest


@kernel
def _advance(obstacles: Obstacles, rows: Ints, seconds: float) -> None:
    for row in rows:
        obstacles.solids[row].origin += obstacles.solids[row].velocity * seconds
    _fit(obstacles, obstacles.first_mobile, len(obstacles.nodes))


@helper
def _fit(obstacles: Obstacles, root: int, stop: int) -> None:
    """Recompute the bounds of the nodes from `root` to `stop`, from the leaves up."""
    for place in range(stop - 1, root - 1, -1):
        node: BvhNode = obstacles.nodes[place]
        if node.solid == NO_LEAF:
            a: BvhNode = obstacles.nodes[place + 1]
            b: BvhNode = obstacles.nodes[a.skip]
            node.west, node.south = min(a.west, b.west), min(a.south, b.south)
            node.east, node.north = max(a.east, b.east), max(a.north, b.north)
            node.speed = max(a.speed, b.speed)
            continue
        solid: Solid = obstacles.solids[node.solid]
        node.west = node.south = math.inf
        node.east = node.north = -math.inf
        node.speed, reach = norm(solid.velocity), solid.reach
        for edge in range(solid.first_edge, solid.stop_edge):
            corner = ends_of(obstacles, solid, edge)[0]
            x, y = corner.real, corner.imag
            node.west, node.south = min(node.west, x - reach), min(node.south, y - reach)
            node.east, node.north = max(node.east, x + reach), max(node.north, y + reach)
