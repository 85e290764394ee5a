"""A client with the further requests that only the viewer makes."""

from navcore.arrays import Ints
from navcore.schema.wire import IDS
from navcore_bridge import messages
from navcore_bridge.client import Client
from navcore_bridge.packing import pack
from navcore_bridge.protocol import Reply


class ViewerClient(Client):
    @property
    def map_name(self) -> str:
        return str(self._copy.facts["name"])

    def mesh(self) -> bytes:
        """The map's triangles, as a .glb file."""
        return bytes(self._send(messages.MeshRequest())["glb"])

    def observe(self, token: str, routed: Ints, timeout: float | None = None) -> Reply:
        """The protocol's `observe` of a world, with the routes of the agents in `routed`."""
        request = messages.ObserveRequest(world=token, routes=pack(routed, IDS))
        return self._connection.call(request, timeout)
