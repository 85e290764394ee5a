"""Opens what `navcore view` was given: a map, a recording, or a server and one of its worlds."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import navcore
from navcore import InputError, Map, MapError
from navcore.storage.recording import load_recording
from navcore_bridge import protocol
from navcore_bridge.authentication import read_password
from navcore_bridge.viewer.client import ViewerClient
from navcore_bridge.viewer.following import Follower, ground_of
from navcore_bridge.viewer.ground import Bounds, GroundView
from navcore_bridge.viewer.live import Live
from navcore_bridge.viewer.moments import Timeline
from navcore_bridge.viewer.replay import Replay

_RECORDING = "recording.npz"
_PATIENCE = 30.0  # seconds, for a server's answer about its map


@dataclass(frozen=True)
class Subject:
    """The ground to draw, and the timeline of any agents on it."""

    title: str
    map: Map | ViewerClient
    latest_ground: Callable[[], GroundView]
    timeline: Timeline | None = None

    @property
    def ground(self) -> GroundView:
        """The ground as it is now. An edit on the server makes it another."""
        return self.latest_ground()

    @property
    def focus(self) -> Bounds:
        """The box that the camera frames at first."""
        timeline, ground = self.timeline, self.ground
        return timeline.box if isinstance(timeline, Replay) else (ground.low, ground.high)


@contextlib.contextmanager
def opened(
    source: str,
    world: str | None = None,
    map: str | None = None,
    share: str | None = None,
    password_file: Path | None = None,
    key: Path | None = None,
    server_key: Path | None = None,
) -> Iterator[Subject]:
    if "://" not in source:
        if any((world, share, password_file, key, server_key)):
            raise InputError(
                "--world, --share, a password and keys go with a server's address, such as "
                f"{protocol.DEFAULT_ADDRESS}, and not with a file"
            )
        yield _from_file(Path(source), map)
        return
    if world is not None and share is not None:
        raise InputError("a world is shown on its own copy of the map; leave out --share")
    password = None if password_file is None else read_password(password_file).decode()
    connect = partial(ViewerClient, source, password=password, key=key, server_key=server_key)
    connect().close()  # With no timeout, it waits for a server that is starting.
    connect = partial(connect, timeout=_PATIENCE)
    with contextlib.ExitStack() as stack:
        live = None
        if world is not None:
            live = stack.enter_context(contextlib.closing(Live(connect, world.strip())))
            if map not in (None, live.map):
                raise InputError(f"that world is on the map {live.map!r}; leave out --map")

        def client_of_the_copy() -> ViewerClient:
            client = connect(map=live.map if live else map, share=share)
            if live:
                client.watch(live.token)
            return client

        client = stack.enter_context(client_of_the_copy())
        follower = stack.enter_context(contextlib.closing(Follower(client_of_the_copy())))
        yield Subject(f"{client.map_name} at {source}", client, lambda: follower.ground, live)


def _from_file(path: Path, moved_map: str | None) -> Subject:
    if path.is_dir():
        if not (path / _RECORDING).is_file():
            raise InputError(f"the folder {path} has no {_RECORDING}; `navcore run` writes one")
        path /= _RECORDING
    if path.suffix.lower() != ".npz":
        if moved_map is not None:
            raise InputError("--map goes with a recording or a server, and not with a map")
        map = navcore.load(path)
        ground = ground_of(map)
        return Subject(path.name, map, lambda: ground)
    recording = load_recording(path)
    map_path = path.parent / recording.story.map if moved_map is None else Path(moved_map)
    if moved_map is None and not map_path.is_file():
        raise MapError(f"this recording's map is not at {map_path}; name it with --map")
    map = navcore.load(map_path)
    ground = ground_of(map)
    return Subject(recording.story.title, map, lambda: ground, Replay(recording, ground))
