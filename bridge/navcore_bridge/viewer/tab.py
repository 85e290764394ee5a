"""One page in a browser. Each has its own camera, time, route and overlay."""

import math
from collections import deque

import numpy as np
import viser

from navcore import AgentState
from navcore_bridge.viewer import texts
from navcore_bridge.viewer.actors import Actors, AgentStyle, key_to
from navcore_bridge.viewer.backdrop import Backdrop
from navcore_bridge.viewer.camera import Camera
from navcore_bridge.viewer.ground import with_margin
from navcore_bridge.viewer.moments import Moment, Timeline
from navcore_bridge.viewer.panel import Action, Panel, Player, assign
from navcore_bridge.viewer.playback import Playback
from navcore_bridge.viewer.probe import Probe
from navcore_bridge.viewer.subject import Subject

_AIM = 0.04  # radians by which a click may miss an agent
_STATES = {state.value: state.name.lower() for state in AgentState}


class Tab:
    """One browser tab's state. viser's threads only queue actions; all else happens in `tick`."""

    def __init__(self, client: viser.ClientHandle, subject: Subject) -> None:
        self._client, self._subject, self._actions = client, subject, deque[Action]()
        do, self._ground = self._actions.append, subject.ground
        self._panel, self._probe = Panel(client.gui, subject), Probe(subject)
        self._camera = Camera(client, self._ground, subject.focus)
        self._backdrop = Backdrop(client.scene)
        self._actors = Actors(client.scene, subject)
        self._moment: Moment | None = None
        self._shown: object = None
        self._panel.clear.on_click(lambda _: do(self._probe.clear))
        self._panel.views.on_click(lambda event: do(lambda: self._look_at(event.target.value)))
        client.scene.on_click()(lambda event: do(lambda: self._click(event)))
        if subject.timeline is not None:
            self._playback = Playback(subject.timeline)
            self._player = Player(client.gui, subject.timeline, self._playback, do)
            client.scene.on_click(modifier="shift")(lambda event: do(lambda: self._choose(event)))

    def tick(self, seconds: float) -> None:
        while self._actions:
            self._actions.popleft()()
        if (ground := self._subject.ground) is not self._ground:
            self._ground = ground
            self._actors.move_to(ground)
            self._panel.fit_cut(ground)
            self._probe.forget()
        if self._subject.timeline is not None:
            with self._client.atomic():
                self._play(self._subject.timeline, seconds)
        self._camera.fit_window()
        self._camera.fit_depth()
        self._ask()
        self._backdrop.update(self._ground, self._camera.eye, self._cut, self._probe.overlay)
        self._panel.busy.content = "" if self._backdrop.is_whole else texts.paragraph("Drawing…")

    @property
    def _cut(self) -> float:
        return math.inf if self._camera.is_first_person else self._panel.cut

    def _play(self, timeline: Timeline, seconds: float) -> None:
        player, playback, camera = self._player, self._playback, self._camera
        playback.advance(seconds * player.speed)
        chosen = player.chosen
        if self._moment is None or self._shown != (playback.time, chosen):
            self._moment, self._shown = timeline.at(playback.time, chosen), (playback.time, chosen)
        moment, row = self._moment, self._moment.row_of(chosen)
        if player.first_person.value and row is not None:
            camera.ride(moment, row, player.turn.value, seconds)
        else:
            camera.leave()
        style = AgentStyle(
            chosen,
            player.colour.value == "State",
            player.true_size.value,
            player.routes.value,
            player.events.value,
            camera.is_first_person,
            self._cut,
        )
        self._actors.show_moment(moment, style, camera.eye)
        player.show_time()
        player.caption.content = texts.paragraph(moment.caption, *_latest_events(moment))
        player.key.content = texts.legend(key_to(moment, timeline.groups, style.by_state))
        player.about.content = texts.paragraph(_about(moment, chosen, timeline.groups))
        self._panel.notice.content = texts.paragraph(timeline.notice, style="color:#c01c28")

    def _ask(self) -> None:
        panel, probe = self._panel, self._probe
        probe.plan(panel.profile.value)
        self._actors.show_probe(probe.ends, probe.route, self._camera.eye)
        panel.route.content = texts.paragraph(probe.route_note)
        panel.clear.visible = bool(probe.ends)
        if self._backdrop.is_whole:  # Or else a moving agent's sight might never be drawn whole.
            agent = -1 if self._moment is None else self._player.chosen
            probe.cover(panel.overlay.value, panel.profile.value, self._moment, agent)
        legend = texts.legend(probe.overlay.legend) if probe.overlay else ""
        panel.legend.content = texts.paragraph(probe.overlay_note) + legend

    def _look_at(self, button: str) -> None:
        box = self._subject.ground.low, self._subject.ground.high
        if self._moment is not None:
            assign(self._player.first_person, False)
            if button == "All agents" and len(places := self._moment.positions):
                box = with_margin(places.min(axis=0), places.max(axis=0))
        self._camera.frame(box)

    def _click(self, event: viser.SceneClickEvent) -> None:
        ray = np.array(event.ray_origin), np.array(event.ray_direction)
        self._probe.click(self._subject.ground.pick(*ray, self._cut), self._panel.profile.value)

    def _choose(self, event: viser.SceneClickEvent) -> None:
        if self._moment is None or not len(self._moment.ids):
            return
        ways = self._moment.positions - event.ray_origin
        ways[:, 2] += self._moment.heights / 2
        cosines = ways @ event.ray_direction / np.linalg.norm(ways, axis=1).clip(1e-9)
        if cosines.max() > math.cos(_AIM):
            assign(self._player.agent, int(self._moment.ids[cosines.argmax()]))


def _about(moment: Moment, agent: int, groups: list[str]) -> str:
    if (row := moment.row_of(agent)) is None:
        return f"Agent {agent} is not in the world."
    state, speed = _STATES.get(moment.states[row], ""), np.linalg.norm(moment.velocities[row])
    return f"Agent {agent} ({groups[moment.groups[row]]}): {state}, {speed:.1f} m/s"


def _latest_events(moment: Moment) -> list[str]:
    return [
        f"{texts.clock(event.time)} agent {event.agent}: {event.kind.replace('_', ' ')}"
        for event in moment.events[-1:]
    ]
