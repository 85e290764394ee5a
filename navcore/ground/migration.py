"""Opens a level of format version 1 as one of today's. No other code knows how they differ.

Such a level is a graph of squares of floor, on each of which the body's centre may be anywhere.
It is stored as terrain of one row, with a column for each square.
"""

import msgspec
import numpy as np
from msgspec.structs import replace

from navcore.arrays import Bools, Floats, Ints
from navcore.errors import MapError
from navcore.ground.bodies import body_of
from navcore.ground.floors import BakedLink, Floorplan
from navcore.ground.old_squares import SIDES, Squares, components, merged
from navcore.ground.stored import KINDS, floorplan_parts
from navcore.ground.voxels.settings import Agility, Cover, VoxelSettings
from navcore.storage.archive import Archive, Members
from navcore.storage.manifest import (
    FILE,
    HEIGHTS,
    VERSION,
    BodyInfo,
    DoorInfo,
    Manifest,
    Point,
    ProfileInfo,
    Tally,
    TerrainInfo,
    graph_member,
)
from navcore.storage.overlay import Overlaid
from navcore.terrain.cover import read_cover


class _OldDoor(msgspec.Struct):
    centre: Point
    size: Point
    nodes: Tally


class _OldLevel(msgspec.Struct):
    origin: tuple[float, float]  # the centre of cell (0, 0)
    body: BodyInfo
    links: Tally
    bends: Tally
    doors: dict[str, _OldDoor]


class _OldManifest(msgspec.Struct):
    terrain: TerrainInfo
    level: _OldLevel


def is_old_level(manifest: Manifest) -> bool:
    return manifest.level is not None and manifest.floorplan is None


def migrated_level(archive: Archive) -> tuple[Members, Manifest]:
    """The members and the manifest that a level would have in today's format."""
    manifest, old = archive.manifest, _old_manifest(archive)
    assert manifest.level is not None
    squares, body = _read_squares(archive, old), old.level.body
    settings = _settings(manifest, old)
    # Twice the height, since the planes of two floors may each be off by a stair's step.
    floors = merged(squares, *_covers(archive, len(squares.cells)), 2 * body.height)
    links = _read_links(archive, old.level, squares.points)
    plan = Floorplan(body, floors, links=links, inset=body.radius)
    info, parts = floorplan_parts(plan, settings)
    sites = {
        graph_member(one.profile.name, "sites"): _sites(archive, one, squares.points)
        for one in manifest.profiles
    }
    level = replace(
        manifest.level,
        doors=_read_doors(archive, old.level, squares),
        scale=old.terrain.georeference.metres_per_unit,
    )
    info = replace(info, notes=old.terrain.notes)
    return Overlaid(archive, {**parts, **sites}), replace(
        manifest, version=VERSION, terrain=None, level=level, cover=None, floorplan=info
    )


def old_nodes(archive: Archive) -> Floats:
    """The (x, y, z) of each of a level's squares, by the number that a saved world has for it."""
    return _read_squares(archive, _old_manifest(archive)).points


def old_doors(archive: Archive) -> dict[str, Ints]:
    """The squares that each door blocked."""
    old = _old_manifest(archive)
    return _squares_of_doors(archive, old.level, old.terrain.shape[1])


def _old_manifest(archive: Archive) -> _OldManifest:
    try:
        return msgspec.json.decode(archive.read(FILE), type=_OldManifest)
    except msgspec.DecodeError as error:
        raise archive.damaged(f"its manifest is invalid ({error})") from None


def _read_squares(archive: Archive, old: _OldManifest) -> Squares:
    count, size = old.terrain.shape[1], old.terrain.cell_size
    heights = archive.array(HEIGHTS, np.float32, (1, count))[0]
    cells = archive.array("level/cells.npy", np.int32, (count, 2)).astype(np.int64)
    sides = archive.array("level/neighbours.npy", np.int32, (count, 8))[:, ::2].astype(np.int64)
    grades = archive.array("level/grades.npy", np.float32, (count, 2)).astype(float)
    points = np.column_stack([old.level.origin + cells * size, heights])
    _require((np.abs(points) < 1e8).all() and (cells >= 0).all() and 1e-3 <= size <= 100, "floors")
    _require((np.abs(grades) < 100).all() and ((sides >= -1) & (sides < count)).all(), "floors")
    tails, ways = np.nonzero(sides >= 0)
    heads = sides[tails, ways]
    is_next_door = (cells[heads] - cells[tails] == SIDES[ways]).all()
    _require(is_next_door and (sides[heads, ways ^ 2] == tails).all(), "floors")
    return Squares(size, cells, points, grades, sides)


def _settings(manifest: Manifest, old: _OldManifest) -> VoxelSettings:
    """What a structure that is added to the level gets its floors and drops by."""
    body = old.level.body
    bodies = tuple(body_of(info.profile, body) for info in manifest.profiles)
    given = {key: manifest.settings.get(key) for key in ("max_drop", "max_jump")}
    lengths = {key: x for key, x in given.items() if isinstance(x, int | float) and 0 <= x <= 1e4}
    return VoxelSettings(body, bodies, old.terrain.cell_size, Agility(**lengths))


def _covers(archive: Archive, count: int) -> tuple[Ints, list[Cover]]:
    """Each square's class of cover, and the classes."""
    names = tuple(info.profile.name for info in archive.manifest.profiles)
    cover = read_cover(archive, archive.manifest.cover, names, (1, count))
    factors = np.ones((len(names) + 1, count))
    if cover.slowing.size:
        factors[:-1] = cover.slowing[:, 0]
    if cover.weights.size:
        factors[-1] = cover.weights[0]
    classes = np.zeros(count, np.int64)
    for row in factors:
        values, numbers = np.unique(row, return_inverse=True)
        classes = np.unique(classes * len(values) + numbers, return_inverse=True)[1]
    kinds = factors[:, np.unique(classes, return_index=True)[1]].T.tolist()
    return classes, [Cover(tuple(slowing), weight) for *slowing, weight in kinds]


def _read_links(archive: Archive, level: _OldLevel, points: Floats) -> tuple[BakedLink, ...]:
    count = level.links
    links = archive.array("level/links.npy", np.int64, (count, 3))
    seconds = archive.array("level/link_seconds.npy", np.float64, (count,))
    spare = archive.array("level/link_room.npy", np.float64, (count, 2))
    bends = archive.array("level/bends.npy", np.float64, (level.bends, 3))
    firsts = archive.array("level/link_bends.npy", np.int64, (count + 1,))
    _require(((links >= 0) & (links < (len(points), len(points), len(KINDS)))).all(), "links")
    _require((np.diff(firsts, prepend=0, append=len(bends)) >= 0).all(), "links")
    _require((np.abs(bends) < 1e8).all(), "links")
    return tuple(
        BakedLink(
            KINDS[kind],
            np.vstack([points[start], bends[firsts[link] : firsts[link + 1]], points[end]]),
            seconds[link],
            *(spare[link] + (level.body.radius, level.body.height)),
        )
        for link, (start, end, kind) in enumerate(links.tolist())
    )


def _sites(archive: Archive, info: ProfileInfo, points: Floats) -> Floats:
    """Where each landmark lies in the largest region, so that a model's weights still suit it."""
    name, shape = info.profile.name, (1, len(points))
    regions = archive.array(graph_member(name, "regions"), np.int32, shape)[0]
    columns = info.graph.potentials
    table = archive.array(graph_member(name, "landmarks"), np.uint16, (*shape, columns))[0]
    _require(0 <= regions.max() < len(points), "regions")
    nodes = np.flatnonzero(regions == np.bincount(regions[regions >= 0]).argmax())
    is_to = np.arange(columns) % 2 == 0
    nearest = np.where(is_to, table[nodes].argmin(axis=0), table[nodes].argmax(axis=0))
    return np.asarray(points[nodes[nearest]])


def _squares_of_doors(archive: Archive, level: _OldLevel, squares: int) -> dict[str, Ints]:
    counts = [door.nodes for door in level.doors.values()]
    nodes = archive.array("level/doors.npy", np.int64, (sum(counts),))
    _require(((nodes >= 0) & (nodes < squares)).all(), "doors")
    return dict(zip(level.doors, np.split(nodes, np.cumsum(counts)), strict=False))


def _read_doors(archive: Archive, level: _OldLevel, squares: Squares) -> dict[str, DoorInfo]:
    doors = {}
    for name, own in _squares_of_doors(archive, level, len(squares.points)).items():
        door = level.doors[name]
        box = np.add(door.centre, np.outer((-0.5, 0.5), door.size))
        is_own = np.isin(np.arange(len(squares.points)), own)
        leaves = _leaves(box, is_own, squares, level.body)
        corners = tuple((tuple(low), tuple(high)) for low, high in np.array(leaves).tolist())
        doors[name] = DoorInfo(door.centre, door.size, leaves=corners)
    return doors


def _leaves(box: Floats, is_own: Bools, squares: Squares, body: BodyInfo) -> list[Floats]:
    """Boxes that bar the squares that a door did. Only the box round all its leaves was stored."""
    reach = np.array([body.radius, body.radius, 0])
    low, high = box[0] - reach - (0, 0, body.height), box[1] + reach
    if is_own[((low < squares.points) & (squares.points < high)).all(axis=1)].all():
        return [box]
    leaves, own = [], np.flatnonzero(is_own)
    tails, ways = np.nonzero(np.isin(squares.sides[own], own))
    parts = components(len(own), tails, np.searchsorted(own, squares.sides[own[tails], ways]))
    for part in range(parts.max(initial=-1) + 1):
        leaf = _leaf_over(own[parts == part], squares, body)
        leaf = np.array([np.maximum(leaf[0], box[0]), np.minimum(leaf[1], box[1])])
        leaves += [leaf] * bool((leaf[0] < leaf[1]).all())
    return leaves or [box]


def _leaf_over(nodes: Ints, squares: Squares, body: BodyInfo) -> Floats:
    """The box that a body touches on these squares. It reaches the wall where the floor ends."""
    points, margin = squares.points[nodes], body.radius + 2 * squares.size
    leaf = np.array([points.min(axis=0), points.max(axis=0)])
    leaf[:, 2] += -body.step, body.height
    for side, (end, axis) in enumerate([(1, 0), (1, 1), (0, 0), (0, 1)]):
        goes_on = (squares.sides[nodes[points[:, axis] == leaf[end, axis]], side] >= 0).any()
        leaf[end, axis] += (2 * end - 1) * (squares.size / 2 - body.radius if goes_on else margin)
    return leaf


def _require(is_sound: object, what: str) -> None:
    if not is_sound:
        raise MapError(f"the map is damaged: its {what} have impossible values; bake it again")
