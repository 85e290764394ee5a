"""One tab's controls. Their values are read on each tick, and their presses are queued."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import viser

from navcore_bridge.viewer import probe, texts
from navcore_bridge.viewer.ground import GroundView
from navcore_bridge.viewer.moments import Timeline
from navcore_bridge.viewer.playback import Playback
from navcore_bridge.viewer.subject import Subject

Action = Callable[[], object]

_SPEEDS = 0.25, 0.5, 1, 2, 5, 10, 30, 100, 300, 1000
_MOST_KINDS, _LAST_ID = 50, 2**53
_WHOLE_SHOW = 90  # seconds that a recording takes at first, at most
_SETTLING = 1.0  # seconds after which a scrub is taken to be over


def assign(control: Any, value: object) -> None:
    """Set a control's value, which mypy takes to be read-only."""
    control.value = value


class Panel:
    """The controls for the map: its profile, route, overlay and cut."""

    def __init__(self, gui: viser.GuiApi, subject: Subject) -> None:
        is_level = subject.map.is_level
        gui.add_html(texts.paragraph(subject.title, style="font-weight:600"), order=0)
        self.notice = gui.add_html("", order=1)
        sights = [] if is_level else [probe.SIGHT, *[probe.AGENT_SIGHT] * bool(subject.timeline)]
        with gui.add_folder("Map", order=4):
            gui.add_html(texts.paragraph(subject.ground.note, style="color:#868e96"))
            self.profile = gui.add_dropdown("Profile", subject.map.profiles)
            self.route = gui.add_html("")
            self.overlay = gui.add_dropdown(
                "Overlay", [probe.NO_OVERLAY, probe.COST_FROM, probe.COST_TO, *sights]
            )
            self.legend = gui.add_html("")
            # Its top means no cut. A level begins just under that, without its roofs and towers.
            bottom, self._top = _span_of(ground := subject.ground)
            start = self._top - 0.5 * is_level
            self._cut = gui.add_slider(
                "Cut above", bottom, self._top, 0.5, start, visible=ground.has_storeys
            )
            self.clear = gui.add_button("Clear the route", visible=False)
            views = ["Whole map", *["All agents"] * bool(subject.timeline)]
            self.views = gui.add_button_group("Look at", views)
        self.busy = gui.add_html("", order=5)

    @property
    def cut(self) -> float:
        return self._cut.value if self._cut.value < self._top else math.inf

    def fit_cut(self, ground: GroundView) -> None:
        """Let the cut range over the ground as an edit has left it."""
        cut, (bottom, self._top) = self.cut if ground.has_storeys else math.inf, _span_of(ground)
        self._cut.min, self._cut.max, self._cut.visible = bottom, self._top, ground.has_storeys
        assign(self._cut, min(max(cut, bottom), self._top))


def _span_of(ground: GroundView) -> tuple[float, float]:
    return float(math.floor(ground.low[2])), float(math.ceil(ground.high[2]))


class Player:
    """The controls for time and for the agents."""

    def __init__(
        self,
        gui: viser.GuiApi,
        timeline: Timeline,
        playback: Playback,
        do: Callable[[Action], None],
    ) -> None:
        self._timeline, self._playback = timeline, playback
        self._settles_at = math.inf
        first, last = timeline.span
        usual = next((one for one in _SPEEDS[2:] if last - first <= one * _WHOLE_SHOW), _SPEEDS[-1])
        with gui.add_folder("Time", order=2):
            self._play = gui.add_button("Pause")
            self._time = gui.add_slider(
                "Seconds", first, max(last, first + 0.1), 0.1, first, marks=()
            )
            self._speed = gui.add_dropdown(
                "Speed", [f"{speed}x" for speed in _SPEEDS], initial_value=f"{usual}x"
            )
            self._catch_up = gui.add_button("Go live", visible=False)
            self.caption = gui.add_html("")
        with gui.add_folder("Agents", order=3):
            self.key = gui.add_html("")
            self.colour = gui.add_dropdown(
                "Colour by", ["State", "Profile"] if timeline.is_live else ["Group", "State"]
            )
            kinds = timeline.event_kinds[:_MOST_KINDS]
            self.events = gui.add_dropdown(
                "Mark events", list(dict.fromkeys(["None", *kinds])), visible=bool(kinds)
            )
            self.routes = gui.add_checkbox("Routes", True)
            self.true_size = gui.add_checkbox("True size", False)
            self.agent = gui.add_number("Agent", 0, min=0, step=1, hint="Or shift-click on one")
            self.first_person = gui.add_checkbox("First person", False)
            self.turn = gui.add_slider("Turn head", -180, 180, 5, 0, visible=False)
            self.about = gui.add_html("")
        self._play.on_click(lambda _: do(playback.toggle))
        self._catch_up.on_click(lambda _: do(playback.catch_up))

        # viser calls a coroutine at once, before a tick can overwrite the value.
        async def scrub(event: viser.GuiEvent[viser.GuiSliderHandle[float]]) -> None:
            if event.client is not None:
                do(partial(self._seek, event.target.value))

        self._time.on_update(scrub)

    @property
    def speed(self) -> float:
        return float(self._speed.value.removesuffix("x"))

    @property
    def chosen(self) -> int:
        return int(min(max(0, self.agent.value), _LAST_ID))

    def show_time(self) -> None:
        playback, (first, last) = self._playback, self._timeline.span
        self._play.label = "Pause" if playback.is_playing else "Play"
        self._catch_up.visible = self._timeline.is_live and not playback.is_following
        self._time.min = math.floor(first * 10) / 10
        self._time.max = math.ceil(last * 10 + 1e-6) / 10
        if has_settled := time.monotonic() >= self._settles_at:
            # A time from before the scrub may have reached the page after it. viser sends only
            # what it takes to be a change.
            self._settles_at = math.inf
            assign(self._time, playback.time + 0.01)
        if has_settled or playback.is_playing or playback.time in (first, last):
            assign(self._time, round(playback.time, 1))
        self.turn.visible = self.first_person.value

    def _seek(self, seconds: float) -> None:
        self._playback.seek(seconds)
        self._settles_at = time.monotonic() + _SETTLING
