"""navcore over a socket: a ZeroMQ server, and a client with the calls of `Map` and `World`."""

from typing import TYPE_CHECKING

from navcore_bridge.errors import BridgeError

__all__ = ["BridgeError", "Client", "RemoteWorld", "Watcher"]

if TYPE_CHECKING:
    from navcore_bridge.client import Client
    from navcore_bridge.remote_world import RemoteWorld, Watcher
else:

    def __getattr__(name: str) -> object:
        """Imports the client on first use, so that `navcore --help` does not wait for it."""
        if name not in __all__:
            raise AttributeError(f"module 'navcore_bridge' has no attribute {name!r}")
        from navcore_bridge import client

        return getattr(client, name)
