"""All the layers of one map, and the edits that they follow."""

import functools
import threading
import weakref
from collections.abc import Iterable

import numpy as np

from navcore import checks, limits
from navcore.arrays import Bools
from navcore.errors import InputError
from navcore.inference.device import Device
from navcore.level.areas import patch_of_nodes
from navcore.planning.changes import AreaChange, Change, Inbox, LinkChange
from navcore.planning.layer import Layer
from navcore.planning.links import Link
from navcore.planning.opening import layer_for, read_shared
from navcore.planning.shortcuts import Discounts
from navcore.storage.archive import Archive
from navcore.terrain.areas import Patch
from navcore.threads import SharedLock


class Network:
    """Callers hold `lock`: to read while they plan, and to write while they edit."""

    def __init__(self, archive: Archive, device: Device) -> None:
        manifest = archive.manifest
        self._infos = {info.profile.name: info for info in manifest.layers}
        self.profiles, self.lock = tuple(self._infos), SharedLock()
        self.shared = read_shared(
            archive, manifest.terrain, manifest.level, manifest.cover, self.profiles, device
        )
        self._layers = {
            (name, 0): layer_for(self.shared, self._infos[name]) for name in self._infos
        }
        self._building = threading.Lock()
        self.next_link = self.baked_links = manifest.level.links if manifest.level else 0
        self._shut_doors: set[str] = set()
        self._inboxes = weakref.WeakSet[Inbox]()

    def layer(self, profile: str | None, clearance: int = 0) -> Layer:
        name = (
            self.profiles[0] if profile is None else checks.choice(profile, self._infos, "profile")
        )
        if (name, clearance) not in self._layers:
            with self._building:
                if (name, clearance) not in self._layers:
                    self._layers[name, clearance] = layer_for(
                        self.shared, self._infos[name], clearance
                    )
        return self._layers[name, clearance]

    def chosen(self, profiles: str | Iterable[str] | None) -> tuple[str, ...]:
        """The profiles that an edit is for: one, several, or by default all."""
        names = checks.names(profiles)
        if names is None:
            return self.profiles
        return tuple(dict.fromkeys(checks.choice(name, self._infos, "profile") for name in names))

    def new_inbox(self) -> Inbox:
        self._inboxes.add(inbox := Inbox())
        return inbox

    def set_blocked(self, patch: Patch, blocked: bool) -> None:
        ground, layers = self.shared.ground, self._editable(self.profiles)
        was = ground.closed[patch.window.slices] != 0 if ground.closed.size else False
        changed: Bools = patch.cells & (was != blocked)
        if not changed.any():
            return
        if not ground.closed.size:
            self.shared.ground = ground._replace(closed=np.zeros(ground.heights.shape, np.int32))
        self.shared.ground.closed[patch.window.slices][changed] = (
            self.shared.revision + 1 if blocked else 0
        )
        for layer in layers:
            layer.repair(patch.window, reshaped=True)
        self._announce(AreaChange(self.profiles, patch._replace(cells=changed), not blocked, True))

    def set_door(self, name: str, shut: bool) -> None:
        assert self.shared.fixtures is not None
        doors = self.shared.fixtures.doors
        self._shut_doors = self._shut_doors - {name} | ({name} if shut else set())
        nodes = doors[name]
        for other in () if shut else self._shut_doors:  # Doors may share floor.
            nodes = np.setdiff1d(nodes, doors[other])
        if len(nodes):
            self.set_blocked(patch_of_nodes(nodes), shut)

    def set_factor(self, patch: Patch, factor: float, profiles: tuple[str, ...]) -> None:
        self._editable(profiles)
        changes = []
        for name in profiles:
            base = self._layers[name, 0]
            extra = self.shared.surcharges.get(name)
            extra = np.zeros(base.shape) if extra is None else extra
            shift = np.where(patch.cells, factor - 1 - extra[patch.window.slices], 0)
            if not shift.any():
                continue
            self.shared.surcharges[name] = extra
            extra[patch.window.slices][patch.cells] = factor - 1
            for layer in self._editable([name]):
                layer.repair(patch.window, reshaped=False)
            spot_for = functools.partial(base.spot_round, margin=base.longest_step)
            discounts = self.shared.discounts.setdefault(name, Discounts())
            discounts.update(base.surface, patch.window, spot_for)
            for cheaper, cells in ((False, shift > 0), (True, shift < 0)):
                if cells.any():
                    changes.append(AreaChange((name,), patch._replace(cells=cells), cheaper, False))
        self._announce(*changes)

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
        for layer in self._layers.values():
            layer.refresh()
        self._announce(change)

    def _editable(self, profiles: Iterable[str]) -> list[Layer]:
        layers = [layer for (name, _), layer in self._layers.items() if name in profiles]
        for layer in layers:
            layer.read_editable()
        return layers

    def _announce(self, *changes: Change) -> None:
        self.shared.revision += bool(changes)
        for inbox in self._inboxes:
            inbox.post(changes)
