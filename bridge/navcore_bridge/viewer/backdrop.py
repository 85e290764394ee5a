"""Keeps a tab supplied with the pieces of ground that its camera needs."""

import itertools
import time
from collections.abc import Hashable

import viser

from navcore.arrays import Floats
from navcore_bridge.viewer.ground import GroundView
from navcore_bridge.viewer.overlays import Overlay

_BUDGET = 0.05  # seconds of making pieces, before the agents move again
_OVERLAP = 1.0  # seconds for which old pieces stay, while the browser decodes the new
_MOST_SPARE = 150  # old pieces that stand in, since a fast camera may never have all of the new


class Backdrop:
    def __init__(self, scene: viser.SceneApi) -> None:
        self._scene, self._numbers = scene, itertools.count()
        self._shown: dict[tuple[Hashable, Overlay | None], viser.GlbHandle] = {}
        self._stale: list[tuple[float, viser.GlbHandle]] = []
        self.is_whole = False

    def update(self, ground: GroundView, eye: Floats, cut: float, overlay: Overlay | None) -> None:
        began = time.monotonic()
        while self._stale and self._stale[0][0] < began:
            self._stale.pop(0)[1].remove()
        wanted = [(piece, overlay) for piece in ground.pieces(eye, cut)]
        missing = [key for key in wanted if key not in self._shown]
        while missing and time.monotonic() < began + _BUDGET:
            key, name = missing.pop(0), f"/ground/{next(self._numbers)}"
            self._shown[key] = self._scene.add_glb(
                name, ground.model(*key), cast_shadow=False, receive_shadow=False
            )
        needed = set(wanted)
        spare = [key for key in self._shown if key not in needed]
        for key in spare[:-_MOST_SPARE] if missing else spare:
            self._stale.append((time.monotonic() + _OVERLAP, self._shown.pop(key)))
        self.is_whole = not (missing or self._stale)
