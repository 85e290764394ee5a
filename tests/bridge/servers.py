"""A real server on a thread of this process, which spares the seconds that a new one takes."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import navcore
from navcore_bridge.authentication import Guard
from navcore_bridge.server import Server
from navcore_bridge.service import Service
from navcore_bridge.warming import warm_up

ANY_PORT = "tcp://127.0.0.1:*"


@contextlib.contextmanager
def serving(terrain, guard=None, lease=300, bind=ANY_PORT):
    server = Server(Service({"valley": terrain}, lease), guard or Guard(), lease)
    stop = threading.Event()
    with contextlib.closing(server), ThreadPoolExecutor(1) as pool:
        address, running = server.bind(bind), pool.submit(server.run, stop.is_set)
        try:
            yield address
        finally:
            stop.set()
            running.result()


def warmed(path):
    """A map to edit, for a client that would not wait while kernels are compiled."""
    warm_up(terrain := navcore.load(path))
    return terrain
