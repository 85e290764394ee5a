"""A loaded map's graphs, each made on first use, and the edits that they all follow."""

import functools
import math
import weakref
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from navcore import checks, limits
from navcore.arrays import Floats32, Ints32
from navcore.errors import InputError
from navcore.ground.barriers import Barrier
from navcore.ground.scenery import Scenery
from navcore.pathfinding.graphs.changes import (
    AreaChange,
    Change,
    ChangeQueue,
    HeightChange,
    LinkChange,
    floors_changed,
)
from navcore.pathfinding.graphs.links import Link
from navcore.pathfinding.graphs.navmesh import Navmesh, reach_for
from navcore.pathfinding.graphs.navmesh_graph import NavmeshGraph
from navcore.pathfinding.graphs.opening import read_map_state
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.shortcuts import Discounts
from navcore.pathfinding.graphs.state import MapState
from navcore.pathfinding.graphs.terrain_graph import TerrainGraph
from navcore.pathfinding.inference.device import Device
from navcore.storage.archive import Members
from navcore.storage.manifest import Manifest, ProfileInfo
from navcore.storage.memory import zeros_by_node
from navcore.terrain.areas import Patch, grown
from navcore.terrain.paging import Pager
from navcore.terrain.surface import as_baked
from navcore.terrain.window import Window
from navcore.threads import SharedLock

_MOST_RADII = 256  # whose views of the navmeshes are kept

_MeshKey = tuple[str, TerrainGraph | None, float]  # a profile, its terrain's graph and a reach
Navmeshes = dict[_MeshKey, Navmesh]


def baked_graph(shared: MapState, info: ProfileInfo) -> ProfileGraph:
    """The graph that models are trained on: the terrain's, or that of a level as it was baked."""
    if not shared.is_level:
        return TerrainGraph(shared, info)
    radius, scenery = info.profile.size[0], shared.baked_scenery
    reach = reach_for(radius - scenery.site.floorplan.inset, 0.0)
    graph: NavmeshGraph = NavmeshGraph(
        Navmesh(shared, info, None, reach, scenery, {}), radius, lambda: graph
    )
    return graph


class GraphCache:
    """A `ProfileGraph` for each profile and radius in use.

    Callers hold `lock`: to read while they plan, and to write while they edit.
    """

    def __init__(self, members: Members, manifest: Manifest, pager: Pager, device: Device) -> None:
        self.manifest = manifest
        self._infos = {info.profile.name: info for info in manifest.profiles}
        self.profiles, self.lock = tuple(self._infos), SharedLock(pager)
        profiles = [info.profile for info in manifest.profiles]
        self.shared = shared = read_map_state(
            members, manifest.terrain, manifest.floorplan, manifest.cover, profiles, device, pager
        )
        self.building = shared.building
        self.next_link, self.next_structure = len(shared.listed_links), 0
        self.generation = 0  # rises whenever graphs that were given out may be out of date
        self._baked = {
            name: baked_graph(shared, info)
            for name, info in self._infos.items()
            if not shared.is_level
        }
        self._walked: dict[TerrainGraph, TerrainGraph] = {}
        # Those of an earlier generation stay until they are replaced, and so keep their districts.
        self._navmeshes: dict[_MeshKey, tuple[int, Navmesh]] = {}
        self._views: dict[tuple[str, float, bool], ProfileGraph] = {}
        self._change_queues = weakref.WeakSet[ChangeQueue]()

    def info(self, profile: str | None) -> ProfileInfo:
        if profile is None:
            return self._infos[self.profiles[0]]
        return self._infos[checks.choice(profile, self._infos, "profile")]

    def get(self, profile: str | None, radius: float = 0.0, walking: bool = False) -> ProfileGraph:
        """The graph for a body. Smooth routes and agents plan on the form for `walking`."""
        key = self.info(profile).profile.name, radius, walking
        if (graph := self._views.get(key)) is None:
            with self.building:
                if len(self._views) >= _MOST_RADII:
                    self._views = {}
                graph = self._views[key] = self._views.get(key) or self._view(*key)
        return graph

    def navmesh(self, profile: str, radius: float = 0.0, walking: bool = False) -> Navmesh:
        """The polygons that serve a radius. Bare terrain has none."""
        key = self._mesh_key(profile, radius, walking)
        with self.building:
            if self._navmeshes.get(key, (None,))[0] != self.generation:
                self._navmeshes[key] = self.generation, self._new_navmesh(*key)
            return self._navmeshes[key][1]

    def get_among(
        self, obstacles: Sequence[Barrier], profile: str, radius: float, made: Navmeshes
    ) -> ProfileGraph:
        """The graph for `walking` with further barriers. The caller keeps what has been `made`
        with just those, until the next generation.
        """
        shared, key = self.shared, self._mesh_key(profile, radius, walking=True)
        if key not in made:
            parts = shared.scenery, shared.links, obstacles
            made[key] = Navmesh(shared, self._infos[profile], key[1], key[2], *parts)
        return NavmeshGraph(made[key], radius, functools.partial(self.baked, profile))

    def _mesh_key(self, profile: str, radius: float, walking: bool) -> _MeshKey:
        shared, terrain = self.shared, self.terrain(profile, walking)
        own = radius - shared.scenery.site.floorplan.inset
        return profile, terrain, reach_for(own, shared.ground.cell_size if terrain else 0.0)

    def baked(self, profile: str) -> ProfileGraph:
        if profile not in self._baked:
            with self.building:
                if profile not in self._baked:
                    self._baked[profile] = baked_graph(self.shared, self._infos[profile])
        return self._baked[profile]

    def terrain(self, profile: str, walking: bool = False) -> TerrainGraph | None:
        graph = self._baked.get(profile)
        if not isinstance(graph, TerrainGraph):
            return None
        if walking and graph not in self._walked:
            with self.building:
                if graph not in self._walked:
                    self._walked[graph] = graph.for_walking()
        return self._walked[graph] if walking else graph

    def _view(self, profile: str, radius: float, walking: bool) -> ProfileGraph:
        shared, terrain = self.shared, self.terrain(profile, walking)
        if terrain:
            terrain.read_all()
            cells = radius / shared.ground.cell_size - 0.5  # Any path of cells keeps half a cell.
            limits.CLEARANCE.check(math.ceil(cells - 1e-9))
            if cells <= 0 and shared.scenery.is_bare_to(profile):
                return terrain
        navmesh = self.navmesh(profile, radius, walking)
        return NavmeshGraph(navmesh, radius, functools.partial(self.baked, profile))

    def _new_navmesh(self, profile: str, terrain: TerrainGraph | None, reach: float) -> Navmesh:
        shared = self.shared
        if shared.is_level and shared.scenery is shared.baked_scenery and not shared.links:
            baked = self.baked(profile)
            if isinstance(baked, NavmeshGraph) and baked.navmesh.reach == reach:
                return baked.navmesh
        return Navmesh(shared, self._infos[profile], terrain, reach, shared.scenery, shared.links)

    def chosen(self, profiles: str | Iterable[str] | None) -> tuple[str, ...]:
        """The profiles that an edit is for: one, several, or by default all."""
        names = checks.names(profiles)
        if names is None:
            return self.profiles
        return tuple(dict.fromkeys(checks.choice(name, self._infos, "profile") for name in names))

    def new_change_queue(self) -> ChangeQueue:
        self._change_queues.add(queue := ChangeQueue())
        return queue

    def set_scenery(self, scenery: Scenery, *changes: Change) -> None:
        if scenery is not self.shared.scenery:
            self.shared.scenery = scenery
            self._announce(*changes)

    def set_closed(self, patch: Patch, rank: int, profiles: tuple[str, ...]) -> None:
        """Block whole cells, or open them with a `rank` of 0."""
        shared, cells, profile_graphs = (
            self.shared,
            patch.window.slices,
            self._editable(profiles, patch.window),
        )
        changed, blocked = np.zeros_like(patch.cells), rank > 0
        for closed in map(shared.closed_to, profiles):
            changed |= patch.cells & ((closed[cells] != 0 if closed.size else False) != blocked)
        if not changed.any():
            return
        for closed in self._planes_of(profiles):
            closed[cells][changed & ((closed[cells] != 0) != blocked)] = rank
        if len(shared.closed):
            shared.ground.closed[cells] = shared.closed[:, *cells].min(axis=0)
        self._repair(profile_graphs, patch.window, reshaped=True)
        self._announce(AreaChange(profiles, patch._replace(cells=changed), not blocked, True))

    def _planes_of(self, profiles: tuple[str, ...]) -> list[Ints32]:
        """The arrays that say what is closed to these profiles, and to no other."""
        shared, shape = self.shared, self.shared.ground.heights.shape
        if not shared.ground.closed.size:
            shared.ground = shared.ground._replace(closed=zeros_by_node(shape, np.int32))
        if not len(shared.closed) and len(profiles) == len(self.profiles):
            return [shared.ground.closed]
        if not len(shared.closed):
            shared.closed = zeros_by_node((len(self.profiles), *shape), np.int32)
            np.copyto(shared.closed, shared.ground.closed, where=shared.ground.closed != 0)
            for graph in self._terrain_graphs():
                graph.refresh()
        return [shared.closed_to(name) for name in profiles]

    def set_factor(self, patch: Patch, factor: float, profiles: tuple[str, ...]) -> None:
        self._editable(profiles, patch.window)
        changes = []
        for name in profiles:
            extra = self.shared.surcharges.get(name)
            extra = (
                zeros_by_node(self.shared.ground.heights.shape, float) if extra is None else extra
            )
            shift = np.where(patch.cells, factor - 1 - extra[patch.window.slices], 0)
            if not shift.any():
                continue
            self.shared.surcharges[name] = extra
            extra[patch.window.slices][patch.cells] = factor - 1
            self._repair(self._graphs_of([name]), patch.window, reshaped=False)
            self.shared.discounts.setdefault(name, Discounts()).update(extra, patch.window)
            for cheaper, cells in ((False, shift > 0), (True, shift < 0)):
                if cells.any():
                    changes.append(AreaChange((name,), patch._replace(cells=cells), cheaper, False))
        self._announce(*changes)

    def set_heights(self, window: Window, heights: Floats32) -> None:
        shared, patch = self.shared, self.shared.relief.changed_by(window, heights)
        if patch is None:
            return
        profile_graphs, before = self._editable(self.profiles, patch.window), shared.scenery
        shared.relief.write(window, heights)
        shared.ground = shared.ground._replace(has_holes=shared.relief.has_holes)
        shared.scenery = replace(before, site=before.site.with_heights(shared.ground, patch.window))
        for potentials in shared.potentials.values():
            potentials.note_heights(patch.window)
        self._repair(profile_graphs, patch.window, reshaped=True)
        for graph in profile_graphs:
            around = patch.window.widened(graph.longest_step, graph.shape)
            if self._walked.get(graph) is graph and graph.barriers_in(around).any():
                del self._walked[graph]
        patch = grown(patch, shared.ground.heights.shape)  # The slopes round it have changed too.
        areas = (AreaChange(self.profiles, patch, cheaper, True) for cheaper in (False, True))
        floors = floors_changed(self.profiles, before.site.floorplan, shared.scenery.site.floorplan)
        self._announce(HeightChange(patch.window), *areas, *floors)

    def settle(self) -> None:
        """Make searches from now on depend on the present edits alone, and not on their order."""
        with self.building:
            if self._drop_unused_planes():
                for graph in self._terrain_graphs():
                    graph.refresh()
            for graph in self._terrain_graphs():
                graph.guidance.settle()
            self._begin_generation()

    def _drop_unused_planes(self) -> bool:
        """Kernels go another way for an array of zeros than for none. Returns whether any went."""
        shared, closed = self.shared, self.shared.ground.closed
        unscaled = [name for name, extra in shared.surcharges.items() if not extra.any()]
        for name in unscaled:
            del shared.surcharges[name], shared.discounts[name]
        if is_open := bool(closed.size and not closed.any() and not shared.closed.any()):
            shared.ground, shared.closed = as_baked(shared.ground), np.zeros((0, 0, 0), np.int32)
        return is_open or bool(unscaled)

    def add_link(self, link: Link, number: int | None = None) -> int:
        limits.LINKS.check(len(self.shared.links) + 1)
        number = self.next_link if number is None else number
        self.next_link = max(self.next_link, number + 1)
        self.shared.links[number] = link
        self._relink(LinkChange(link.profiles, number, added=True))
        return number

    def remove_link(self, number: int) -> None:
        if number < len(self.shared.listed_links) and number not in self.shared.links:
            raise InputError(f"link {number} is the map's own; to stop its use, block its start")
        if number not in self.shared.links:
            raise InputError(f"there is no link {number}: it was removed, or never added")
        self._relink(LinkChange(self.shared.links.pop(number).profiles, number, added=False))

    def _relink(self, change: LinkChange) -> None:
        for graph in self._terrain_graphs():
            graph.refresh()
        self._announce(change)

    def _terrain_graphs(self) -> list[TerrainGraph]:
        graphs = dict.fromkeys([*self._baked.values(), *self._walked.values()])
        return [graph for graph in graphs if isinstance(graph, TerrainGraph)]

    def _graphs_of(self, profiles: Iterable[str]) -> list[TerrainGraph]:
        return [graph for graph in self._terrain_graphs() if graph.profile.name in profiles]

    def _editable(self, profiles: Iterable[str], window: Window) -> list[TerrainGraph]:
        for graph in (graphs := self._graphs_of(profiles)):
            graph.prepare_edit(window)
        return graphs

    def _repair(self, graphs: list[TerrainGraph], changed: Window, reshaped: bool) -> None:
        self.shared.districts.forget(changed)
        for graph in graphs:
            graph.repair(changed, reshaped)

    def _begin_generation(self) -> None:
        self.generation, self._views = self.generation + 1, {}

    def _announce(self, *changes: Change) -> None:
        if changes:
            self.shared.revision += 1
            self._begin_generation()
        for queue in self._change_queues:
            queue.post(changes)
