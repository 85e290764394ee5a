"""Turns a saved world of version 1 into today's form. No other code knows of that version.

It had no groups, and named its columns and chose their types as the records of that time did.
Its edits were all of whole cells, or on a level of squares, which it named by their numbers.
"""

import math
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
import shapely

from navcore.arrays import Floats, Ints
from navcore.crowd.agents import NONE, ON_TERRAIN
from navcore.crowd.saving.bakes import describe
from navcore.crowd.saving.columns import AGENT_COLUMNS, stored_type
from navcore.crowd.saving.edits import edit_arrays, shut_doors
from navcore.crowd.saving.header import SavedMap
from navcore.crowd.saving.patched_edits import area_of_cells, barriers_of_cells
from navcore.errors import InputError
from navcore.ground.barriers import Barrier, CostArea, Storeys
from navcore.ground.migration import is_old_level, old_doors, old_nodes
from navcore.pathfinding.graphs.cache import GraphCache
from navcore.pathfinding.graphs.editing import door_barriers
from navcore.pathfinding.graphs.saved_edits import NO_EDITS, Edits, by_value
from navcore.plane import as_points
from navcore.storage.archive import Archive, Bake
from navcore.storage.bundles import Arrays

# The columns whose names have changed, apart from gaining a group.
_RENAMED = {
    "agents/height": "agents/z",
    "agents/climb": "agents/velocity_z",
    "agents/pace": "agents/ground_speed",
    "agents/stirred": "agents/woken",
    "agents/snagged": "agents/step_refused",
    "agents/along": "agents/along_leg",
    "agents/beyond": "agents/after_leg",
    "agents/reach": "agents/arrival_distance",
    "agents/lead": "agents/goal_speed",
    "agents/tailing": "agents/chasing",
    "agents/drifting": "agents/goal_moved",
    "agents/situation": "agents/q_state",
    "agents/hold": "agents/decision_timer",
    "agents/effort": "agents/walked_round",
    "agents/stall": "agents/stall_time",
    "agents/review": "agents/review_timer",
    "agents/transit": "agents/link_time",
    "agents/cruise": "agents/drive_velocity",
    "agents/quarry": "agents/target",
    "agents/distance": "agents/keep_distance",
    "agents/muster": "agents/rally_point",
    "agents/asks": "agents/needs_plan",
    "agents/setbacks": "agents/restarts",
    "agents/origin": "agents/start_cell",
    "agents/choice": "agents/q_entry",
    "agents/earned": "agents/reward",
    "agents/stature": "agents/height",
    "obstacles/origin": "obstacles/centre",
    "obstacles/turn": "obstacles/rotation",
    "obstacles/reach": "obstacles/padding",
    "obstacles/cruise": "obstacles/drive_velocity",
}


def migrate(graphs: GraphCache, bake: Bake, header: bytes, arrays: Arrays) -> tuple[bytes, Arrays]:
    """A file's header and arrays as version 2 has them. An index out of range raises."""
    fields, migrated = msgspec.json.decode(header), _renamed(arrays)
    named = [name for name, _ in fields["layers"]]
    named += [name for link in fields["links"].values() for name in link["profiles"]]
    profiles = list(dict.fromkeys([*graphs.profiles, *named]))
    by_layer = np.array([profiles.index(name) for name, _ in fields["layers"]], np.int64)
    migrated["agents/profile"] = by_layer[_indices(arrays["agents/layer"])]
    blocked = _indices(migrated.pop("blocked")) + np.array([0, 1])  # Its first block had rank 0.
    if (arrays["agents/node"] != NONE).any() or _has_squares(fields["map"], graphs):
        level = _OldLevel(graphs, bake, fields["map"])
        saved, edits = describe(graphs), level.edits_of(blocked, migrated)
        level.name_floors(fields, migrated, arrays)
    else:
        saved = _old_terrain(fields["map"], graphs)
        _indices(math.prod(saved.shape) - 1 - blocked[:, 0])
        # A shape blocked and opened whole cells, so unblocking the same shape must clear them all.
        barriers = (
            replace(one, grain=saved.cell_size) for one in barriers_of_cells(blocked, saved)
        )
        edits = NO_EDITS._replace(barriers=dict.fromkeys(profiles, tuple(barriers)))
        migrated["routes/zs"] = np.full(len(arrays["routes/corners"]), ON_TERRAIN)
    key = saved.key if len(profiles) == len(graphs.profiles) else ""
    saved = msgspec.structs.replace(saved, key=key, profiles=profiles)
    fields |= {"map": saved, "doors": shut_doors(edits), "next_structure": 0}
    fields["has_rough_routes"] = True
    return msgspec.json.encode(fields), migrated | edit_arrays(edits)


def _renamed(arrays: Arrays) -> dict[str, Any]:
    grouped = {f"agents/{name.split('/')[-1]}": f"agents/{name}" for name in AGENT_COLUMNS}
    renamed: dict[str, Any] = {}
    for old_name, array in arrays.items():
        name = _RENAMED.get(old_name, old_name)
        renamed[grouped.get(name, name)] = array.astype(stored_type(array.dtype))
    return renamed


def _indices(numbers: Ints) -> Ints:
    """NumPy would count a negative one from the end."""
    if (numbers < 0).any():
        raise IndexError
    return numbers


def _key(heights: Any, cell_size: float) -> str:
    rows, columns = heights.shape
    return f"{rows}x{columns} {cell_size!r} {zlib.crc32(heights.data):08x}"


def _has_squares(key: str, graphs: GraphCache) -> bool:
    """Whether a world with no agents to tell by was on a level, which was stored as one row."""
    return key.startswith("1x") and graphs.shared.is_level


def _old_terrain(key: str, graphs: GraphCache) -> SavedMap:
    """It stored no georeference, so a later bake is taken to have the same origin."""
    present, (shape, cell_size, _) = describe(graphs), key.split()
    is_same = key == _key(graphs.shared.relief.baked, present.cell_size)
    is_same &= not graphs.shared.baked_scenery.has_floors
    return msgspec.structs.replace(
        present,
        key=present.key if is_same else "",
        shape=tuple(map(int, shape.split("x"))),
        cell_size=float(cell_size),
        sources=[],
    )


class _OldLevel:
    """The squares of a level of format version 1, which only that very file can tell."""

    def __init__(self, graphs: GraphCache, bake: Bake, key: str) -> None:
        self._graphs, self._size = graphs, graphs.manifest.cell_size
        is_old = isinstance(bake, Archive) and is_old_level(bake.manifest)
        self._points = old_nodes(bake) if isinstance(bake, Archive) and is_old else np.zeros((0, 3))
        if key != _key(self._points[None, :, 2].astype(np.float32), self._size):
            raise InputError(
                "this world was saved by an earlier navcore, on a level of which this map is not "
                "the same bake; load it once on that file, and save it again"
            )
        assert isinstance(bake, Archive)
        self._doors = old_doors(bake)

    def name_floors(self, fields: dict[str, Any], migrated: dict[str, Any], old: Arrays) -> None:
        """Give a z to all that named a square."""
        zs, count = self._points[:, 2], len(old["agents/id"])
        for link in fields["links"].values():
            link["start_z"], link["end_z"] = zs[_indices(np.array(link["nodes"]))].tolist()
        # Not every order brought every one of these up to date.
        squares = np.array(
            [old[f"agents/{name}"] for name in ("destination_cell", "goal_node", "node")]
        )
        for name, point in ("orders/destination_z", "destination"), ("route/goal_z", "goal"):
            misses = np.abs(as_points(self._points)[squares] - old[f"agents/{point}"])
            misses = np.where(squares < 0, np.inf, misses.clip(self._size))
            misses[0] += 1e-6 * (point == "goal")
            migrated[f"agents/{name}"] = zs[squares[misses.argmin(axis=0), np.arange(count)]]
        migrated["routes/zs"] = zs[_indices(old["routes/nodes"])]
        migrated["agents/motion/on_floor"] = np.ones(count, np.bool_)
        migrated["agents/planning/start_cell"] = np.full(count, NONE, np.int64)

    def edits_of(self, blocked: Ints, migrated: dict[str, Any]) -> Edits:
        """Takes the squares' cost factors out of `migrated`."""
        barriers, areas = {}, {}
        for name in self._graphs.profiles:
            barriers[name] = tuple(self._barriers(blocked, name))
            if f"scaled/{name}/cells" in migrated:
                squares, extras = (
                    migrated.pop(f"scaled/{name}/{part}") for part in ("cells", "extras")
                )
                areas[name] = tuple(
                    CostArea(area, storeys, extra + 1)
                    for extra, alike in by_value(_indices(squares), extras)
                    for area, storeys in self._pieces(alike)
                )
        return NO_EDITS._replace(barriers=barriers, areas=areas)

    def _barriers(self, blocked: Ints, profile: str) -> Iterator[Barrier]:
        """It did not store which doors were shut. A block of just a door's squares is that door."""
        shut = {name: own for name, own in self._doors.items() if np.isin(own, blocked[:, 0]).all()}
        # A shape took each square whose centre was within a radius and half a diagonal of it.
        spread = self._graphs.shared.body.radius + (math.sqrt(0.5) - 0.5) * self._size
        for rank, squares in by_value(*blocked.T):
            doors = [name for name, own in shut.items() if np.isin(squares, own).all()]
            if doors:
                yield from door_barriers(self._graphs, doors[0], profile, rank)
                continue
            for area, storeys in self._pieces(squares):
                yield Barrier(area, storeys, rank, grain=self._size, spread=spread)

    def _pieces(self, squares: Ints) -> Iterator[tuple[shapely.Geometry, Storeys]]:
        """Squares as an area for each band of heights, so that none reaches another storey."""
        leeway, origin = self._graphs.shared.body.height / 4, self._points[0, :2] / self._size
        for _, band in by_value(squares, self._points[squares, 2] // leeway):
            points: Floats = self._points[band]
            cells = np.round(points[:, :2] / self._size - origin).astype(np.int64)
            storeys = Storeys(points[:, 2].min() - leeway, points[:, 2].max() + leeway, False)
            yield area_of_cells(cells, origin - 0.5, self._size), storeys
