"""Draws a map's ground, and on a server draws it again whenever its copy is edited."""

import threading
import time

import numpy as np

from navcore import Map, NavError
from navcore_bridge.errors import BridgeError
from navcore_bridge.scenery import floors_of, joined, structures_of
from navcore_bridge.viewer.client import ViewerClient
from navcore_bridge.viewer.ground import GroundView
from navcore_bridge.viewer.landscape import Landscape
from navcore_bridge.viewer.level import LevelView
from navcore_bridge.viewer.terrain import TerrainView

_PERIOD = 0.5  # seconds between looks, at least
_REST = 4  # A look holds up edits, so the pause after it is this many times as long.


def ground_of(map: Map | ViewerClient, earlier: GroundView | None = None) -> GroundView:
    """The map as it is now. Its terrain is that of the `earlier` view if the heights are."""
    structures = joined(structures_of(map)) if isinstance(map, Map) else map.structures()
    if map.is_level:
        return LevelView(map, structures, floors_of(map) if isinstance(map, Map) else map.floors())
    heights = map.heights
    if isinstance(earlier, Landscape) and np.array_equal(earlier.terrain.heights, heights, True):
        return Landscape(earlier.terrain, structures)
    return Landscape(TerrainView(heights, map.cell_size), structures)


class Follower:
    """Keeps `ground` up with a client's map, on a thread that closes the client when it ends."""

    def __init__(self, client: ViewerClient) -> None:
        self._client, self._stop = client, threading.Event()
        try:
            self._revision, self.ground = client.revision, ground_of(client)
        except BaseException:
            client.close()
            raise
        threading.Thread(target=self._follow, daemon=True).start()

    def close(self) -> None:
        self._stop.set()

    def _follow(self) -> None:
        rest = _PERIOD
        with self._client as client:
            while not self._stop.wait(rest):
                began = time.monotonic()
                try:
                    if (revision := client.revision) != self._revision:
                        self._revision, self.ground = revision, ground_of(client, self.ground)
                    rest = max(_PERIOD, _REST * (time.monotonic() - began))
                except NavError as error:
                    if not isinstance(error, BridgeError) or error.status is not None:
                        return  # The copy has gone, and its last picture stays.
