"""A loaded map's graphs, each made on first use, and the edits that they all follow."""

import collections
import weakref
from collections.abc import Iterable

import numpy as np

from navcore import checks, limits
from navcore.arrays import Floats32, Ints32
from navcore.errors import InputError
from navcore.pathfinding.graphs.changes import (
    AreaChange,
    Change,
    ChangeQueue,
    HeightChange,
    LinkChange,
)
from navcore.pathfinding.graphs.links import Link
from navcore.pathfinding.graphs.opening import new_profile_graph, read_map_state
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.shortcuts import Discounts
from navcore.pathfinding.inference.device import Device
from navcore.storage.archive import Members
from navcore.storage.manifest import Manifest
from navcore.terrain.areas import Patch, grown, patch_of_cells
from navcore.terrain.surface import as_baked
from navcore.terrain.window import Window
from navcore.threads import SharedLock


class GraphCache:
    """A `ProfileGraph` for each profile and clearance in use.

    Callers hold `lock`: to read while they plan, and to write while they edit.
    """

    def __init__(self, members: Members, manifest: Manifest, device: Device) -> None:
        self.manifest = manifest
        self._infos = {info.profile.name: info for info in manifest.profiles}
        self.profiles, self.lock = tuple(self._infos), SharedLock()
        self.shared = read_map_state(
            members, manifest.terrain, manifest.level, manifest.cover, self.profiles, device
        )
        self._graphs = {
            (name, 0): new_profile_graph(self.shared, self._infos[name]) for name in self._infos
        }
        self._walked: dict[ProfileGraph, ProfileGraph] = {}
        self.building = self.shared.building
        self.next_link = self.baked_links = manifest.level.links if manifest.level else 0
        self.shut_doors: set[str] = set()
        self._change_queues = weakref.WeakSet[ChangeQueue]()

    def get(self, profile: str | None, clearance: int = 0) -> ProfileGraph:
        name = (
            self.profiles[0] if profile is None else checks.choice(profile, self._infos, "profile")
        )
        if (key := (name, clearance)) not in self._graphs:
            with self.building:
                if key not in self._graphs:
                    self._graphs[key] = new_profile_graph(self.shared, self._infos[name], clearance)
        return self._graphs[key]

    def walked(self, graph: ProfileGraph) -> ProfileGraph:
        """The form of a graph on which smooth routes and agents plan."""
        if graph not in self._walked:
            with self.building:
                if graph not in self._walked:
                    self._walked[graph] = graph.for_walking()
        return self._walked[graph]

    def chosen(self, profiles: str | Iterable[str] | None) -> tuple[str, ...]:
        """The profiles that an edit is for: one, several, or by default all."""
        names = checks.names(profiles)
        if names is None:
            return self.profiles
        return tuple(dict.fromkeys(checks.choice(name, self._infos, "profile") for name in names))

    def new_change_queue(self) -> ChangeQueue:
        self._change_queues.add(queue := ChangeQueue())
        return queue

    def patches_of(
        self, area: object, profiles: tuple[str, ...]
    ) -> list[tuple[Patch, tuple[str, ...]]]:
        """The cells on which these profiles' bodies would touch an area, and whom each concerns."""
        names_by_height = collections.defaultdict[float, tuple[str, ...]](tuple)
        for name in profiles:
            names_by_height[self._infos[name].profile.size[1]] += (name,)
        patches = self.shared.space.patches_of(area, list(names_by_height))
        if all(patch.equals(patches[0]) for patch in patches[1:]):
            return [(patch, profiles) for patch in patches[:1]]
        return list(zip(patches, names_by_height.values(), strict=True))

    def set_blocked(self, patch: Patch, blocked: bool, profiles: tuple[str, ...]) -> None:
        shared, cells, profile_graphs = self.shared, patch.window.slices, self._editable(profiles)
        changed = np.zeros_like(patch.cells)
        for closed in map(shared.closed_to, profiles):
            changed |= patch.cells & ((closed[cells] != 0 if closed.size else False) != blocked)
        if not changed.any():
            return
        for closed in self._planes_of(profiles):
            is_new = changed & ((closed[cells] != 0) != blocked)
            closed[cells][is_new] = shared.revision + 1 if blocked else 0
        if len(shared.closed):
            shared.ground.closed[cells] = shared.closed[:, *cells].min(axis=0)
        for graph in profile_graphs:
            graph.repair(patch.window, reshaped=True)
        self._announce(AreaChange(profiles, patch._replace(cells=changed), not blocked, True))

    def _planes_of(self, profiles: tuple[str, ...]) -> list[Ints32]:
        """The arrays that say what is closed to these profiles, and to no other."""
        shared, shape = self.shared, self.shared.ground.heights.shape
        if not shared.ground.closed.size:
            shared.ground = shared.ground._replace(closed=np.zeros(shape, np.int32))
        if not len(shared.closed) and len(profiles) == len(self.profiles):
            return [shared.ground.closed]
        if not len(shared.closed):
            shared.closed = np.repeat(shared.ground.closed[None], len(self.profiles), axis=0)
            for graph in self._all_graphs():
                graph.refresh()
        return [shared.closed_to(name) for name in profiles]

    def set_door(self, name: str, shut: bool) -> None:
        assert self.shared.fixtures is not None
        doors = self.shared.fixtures.doors
        self.shut_doors = self.shut_doors - {name} | ({name} if shut else set())
        nodes = doors[name]
        for other in () if shut else self.shut_doors:  # Doors may share floor.
            nodes = np.setdiff1d(nodes, doors[other])
        if len(nodes):
            patch = patch_of_cells(nodes, self.shared.ground.heights.size)
            self.set_blocked(patch, shut, self.profiles)

    def set_factor(self, patch: Patch, factor: float, profiles: tuple[str, ...]) -> None:
        self._editable(profiles)
        changes = []
        for name in profiles:
            base = self._graphs[name, 0]
            extra = self.shared.surcharges.get(name)
            extra = np.zeros(base.shape) if extra is None else extra
            shift = np.where(patch.cells, factor - 1 - extra[patch.window.slices], 0)
            if not shift.any():
                continue
            self.shared.surcharges[name] = extra
            extra[patch.window.slices][patch.cells] = factor - 1
            for graph in self._editable([name]):
                graph.repair(patch.window, reshaped=False)
            self.shared.discounts.setdefault(name, Discounts()).update(extra, patch.window)
            for cheaper, cells in ((False, shift > 0), (True, shift < 0)):
                if cells.any():
                    changes.append(AreaChange((name,), patch._replace(cells=cells), cheaper, False))
        self._announce(*changes)

    def set_heights(self, window: Window, heights: Floats32) -> None:
        shared, patch = self.shared, self.shared.relief.changed_by(window, heights)
        if patch is None:
            return
        profile_graphs = self._editable(self.profiles)
        shared.relief.write(window, heights)
        shared.ground = shared.ground._replace(has_holes=shared.relief.has_holes)
        shared.space.bare = as_baked(shared.ground)
        for potentials in shared.potentials.values():
            potentials.note_heights(patch.window)
        for graph in profile_graphs:
            graph.repair(patch.window, reshaped=True)
            around = patch.window.widened(graph.longest_step, graph.shape)
            if self._walked.get(graph) is graph and graph.barriers_in(around).any():
                del self._walked[graph]
        patch = grown(patch, shared.ground.heights.shape)  # The slopes round it have changed too.
        areas = (AreaChange(self.profiles, patch, cheaper, True) for cheaper in (False, True))
        self._announce(HeightChange(patch.window), *areas)

    def settle(self) -> None:
        """Make searches from now on depend on the present edits alone, and not on their order."""
        for graph in self._all_graphs():
            graph.guidance.settle()

    def add_link(self, link: Link, number: int | None = None) -> int:
        limits.LINKS.check(len(self.shared.links) + 1)
        number = self.next_link if number is None else number
        self.next_link = max(self.next_link, number + 1)
        self.shared.links[number] = link
        self._relink(LinkChange(link.profiles, number, added=True))
        return number

    def remove_link(self, number: int) -> None:
        if number < self.baked_links:
            raise InputError(f"link {number} is the level's own; to stop its use, block its start")
        if number not in self.shared.links:
            raise InputError(f"there is no link {number}: it was removed, or never added")
        self._relink(LinkChange(self.shared.links.pop(number).profiles, number, added=False))

    def _relink(self, change: LinkChange) -> None:
        for graph in self._all_graphs():
            graph.refresh()
        self._announce(change)

    def _all_graphs(self) -> list[ProfileGraph]:
        return list(dict.fromkeys([*self._graphs.values(), *self._walked.values()]))

    def _editable(self, profiles: Iterable[str]) -> list[ProfileGraph]:
        profile_graphs = [graph for graph in self._all_graphs() if graph.profile.name in profiles]
        for graph in profile_graphs:
            graph.read_editable()
        return profile_graphs

    def _announce(self, *changes: Change) -> None:
        self.shared.revision += bool(changes)
        for queue in self._change_queues:
            queue.post(changes)
