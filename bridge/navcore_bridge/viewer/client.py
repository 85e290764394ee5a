"""A client with the further requests that only the viewer makes."""

from navcore.arrays import Ints
from navcore.schema.maps import GetFloors
from navcore.schema.wire import IDS
from navcore_bridge import messages
from navcore_bridge.client import Client
from navcore_bridge.packing import pack, unpack_arrays
from navcore_bridge.protocol import Reply
from navcore_bridge.scenery import FloorTriangles, triangles_in
from navcore_bridge.terrain_mesh import Triangles


class ViewerClient(Client):
    @property
    def map_name(self) -> str:
        return str(self._copy.facts["name"])

    def structures(self) -> Triangles:
        return triangles_in(self._send(messages.MeshRequest(parts=["baked", "added"]))["glb"])

    def floors(self) -> FloorTriangles:
        arrays = unpack_arrays(GetFloors.results, self._send(messages.FloorsRequest()))
        return FloorTriangles(arrays["corners"].reshape(-1, 3, 3), arrays["nodes"])

    def observe(self, token: str, routed: Ints, timeout: float | None = None) -> Reply:
        """The protocol's `observe` of a world, with the routes of the agents in `routed`."""
        request = messages.ObserveRequest(world=token, routes=pack(routed, IDS))
        return self._connection.call(request, timeout)
