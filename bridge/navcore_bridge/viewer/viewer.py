"""Sets the scene that all tabs share, and ticks each of them."""

import math
import time
from collections.abc import Callable

import click
import viser

from navcore_bridge.viewer.camera import FIELD_OF_VIEW, HAZE, overview
from navcore_bridge.viewer.subject import Subject
from navcore_bridge.viewer.tab import Tab

_PERIOD = 1 / 30  # seconds
_LONGEST_TICK = 0.5  # seconds. A slow answer from the map pauses the show, and skips none of it.
# viser's own background stands a metre from the camera, where a distant view clips it.
_SKY = f"<style>canvas[data-engine]{{background:linear-gradient(#96b8e0,rgb{HAZE} 50%)}}</style>"


class Viewer:
    def __init__(self, server: viser.ViserServer, subject: Subject) -> None:
        self._server, self._subject, self._notice = server, subject, ""
        self._tabs: dict[int, Tab] = {}
        server.gui.configure_theme(show_logo=False, show_share_button=False)
        server.gui.set_panel_label("navcore")
        server.gui.main_panel.dock_right()
        server.gui.add_html(_SKY)
        scene, camera, ground = server.scene, server.initial_camera, subject.ground
        scene.configure_default_lights(False, cast_shadow=False)
        scene.configure_environment_map(None)
        scene.add_light_ambient("/sky", intensity=1.6)
        scene.add_light_directional("/sun", intensity=1.8, position=(-1, -1, 2))
        camera.position, camera.look_at = overview(subject.focus, ground.pitch)
        camera.fov, camera.far = FIELD_OF_VIEW, 8 * math.dist(ground.low, ground.high)

    def run(self, should_stop: Callable[[], bool]) -> None:
        last = time.monotonic()
        while not should_stop():
            time.sleep(max(last + _PERIOD - time.monotonic(), 0.005))
            now = time.monotonic()
            self._tick(min(now - last, _LONGEST_TICK))
            last = now

    def _tick(self, seconds: float) -> None:
        self._tabs = {
            number: self._tabs.get(number) or Tab(client, self._subject)
            for number, client in self._server.get_clients().items()
        }
        for tab in self._tabs.values():
            tab.tick(seconds)
        notice = self._subject.timeline.notice if self._subject.timeline else ""
        if notice != self._notice:
            self._notice = notice
            line = "".join(filter(str.isprintable, notice)) or "The server answers again."
            click.echo(f"navcore: {line}", err=True)
