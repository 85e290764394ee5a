"""All that stands on the ground in one tab: agents, routes, obstacles and marks."""

from typing import NamedTuple

import numpy as np
import viser

from navcore import AgentState, Route
from navcore.arrays import Bytes, Floats, Ints
from navcore_bridge.viewer.drawing import PAWN, PEG, PIN, Drawing
from navcore_bridge.viewer.ground import GroundView, segments_of
from navcore_bridge.viewer.moments import Moment
from navcore_bridge.viewer.overlays import Colour
from navcore_bridge.viewer.subject import Subject

INKS: list[Colour] = [
    (20, 100, 255),
    (255, 130, 0),
    (150, 40, 220),
    (225, 20, 30),
    (0, 190, 210),
    (255, 90, 190),
    (250, 220, 0),
    (30, 30, 40),
]
STATE_INKS = [INKS[k] for k in (7, 6, 0, 1, 4, 3, 2, 5)]
ROUTE, OBSTACLE, _WHITE = (255, 0, 110), (200, 30, 20), (255, 255, 255)
_LINK, _DOOR, _START, _PLACE = (120, 70, 220), (230, 140, 20), (0, 200, 90), (255, 214, 40)
# The least heights, as shares of the distance from the camera.
_FIGURE, _DISTANT_FIGURE, _PIN, _EVENT = 0.022, 0.008, 0.035, 0.02
_CROWD = 500  # Past so many agents, figures shrink, down to half.
_MOST_EVENTS = 2000


class AgentStyle(NamedTuple):
    """How agents are drawn."""

    chosen: int
    by_state: bool
    is_true_size: bool
    has_routes: bool
    marked: str  # a kind of event
    is_first_person: bool
    cut: float


class Actors:
    def __init__(self, scene: viser.SceneApi, subject: Subject) -> None:
        self._ground, self._drawing = subject.ground, Drawing(scene, subject.ground)
        self._drawn: dict[str, tuple[object, object]] = {}
        places = subject.timeline.places if subject.timeline else {}
        self._places = self._ground.settle(np.reshape([*places.values()], (-1, 3)))
        for number, (name, place) in enumerate(zip(places, self._places, strict=True)):
            scene.add_label(f"/places/{number}", name[:80], position=place, anchor="top-center")
        self._drawing.lines("links", self._ground.links, _LINK, 1.5)
        self._drawing.walls("doors", self._ground.doors, _DOOR)

    def move_to(self, ground: GroundView) -> None:
        """Take the ground as an edit has left it, and draw everything on it again."""
        self._ground = self._drawing.ground = ground
        self._drawn.clear()

    def show_probe(self, ends: list[Floats], route: Route | None, eye: Floats) -> None:
        if self._is_new("pins", ends, tuple(eye)):
            self._drawing.look_from(eye)
            colours = [_PLACE] * len(self._places) + [_START, ROUTE][: len(ends)]
            self._pins("pins", np.vstack([self._places, *ends]), colours, eye, _PIN)
        if self._is_new("route", route):
            points = np.zeros((0, 3)) if route is None else route.points
            self._drawing.lines("route", self._ground.drape(segments_of(points))[0], ROUTE, 4)

    def show_moment(self, moment: Moment, style: AgentStyle, eye: Floats) -> None:
        if self._is_new("agents", moment, (style, tuple(eye))):
            self._show_agents(moment, style, eye)
            self._show_events(moment, style.marked, eye)
        if self._is_new("routes", moment.routes, style):
            self._show_routes(moment, style)
        if self._is_new("obstacles", moment.walls):
            self._drawing.walls("obstacles", moment.walls, OBSTACLE)

    def _is_new(self, name: str, thing: object, manner: object = None) -> bool:
        """Whether a thing, or the manner of showing it, differs from when it was last drawn."""
        last, self._drawn[name] = self._drawn.get(name), (thing, manner)
        return last is None or last[0] is not thing or last[1] != manner

    def _show_agents(self, moment: Moment, style: AgentStyle, eye: Floats) -> None:
        is_chosen = moment.ids == style.chosen
        is_shown = (moment.positions[:, 2] <= style.cut) & ~(is_chosen & style.is_first_person)
        share = _DISTANT_FIGURE if style.is_first_person else _FIGURE
        share *= np.clip((_CROWD / max(len(moment.ids), 1)) ** 0.25, 0.5, 1)
        distances = np.linalg.norm(moment.positions - eye, axis=1)
        least = share * distances * (not style.is_true_size)
        heights = np.maximum(moment.heights, least)
        sizes = np.column_stack([np.maximum(moment.radii, least / 4), heights])
        colours = _inks(moment.states, STATE_INKS) if style.by_state else _inks(moment.groups, INKS)
        # In a large crowd only the nearest get a figure of many triangles.
        is_near = distances <= np.sort(distances)[:_CROWD].max(initial=0)
        for name, mesh, rows in ("near", PAWN, is_near), ("far", PEG, ~is_near):
            rows = rows & is_shown
            self._drawing.figures(name, mesh, moment.positions[rows], sizes[rows], colours[rows])
        heads = (moment.positions + heights[:, None] * (0, 0, 1.1))[is_chosen & is_shown]
        self._pins("chosen", heads, [_WHITE] * len(heads), eye, _EVENT)

    def _show_events(self, moment: Moment, kind: str, eye: Floats) -> None:
        events = [event for event in moment.events if event.kind == kind][-_MOST_EVENTS:]
        places = np.reshape([event.position for event in events], (-1, 3))
        self._pins("events", places, [INKS[-1]] * len(events), eye, _EVENT)

    def _show_routes(self, moment: Moment, style: AgentStyle) -> None:
        segments, agents, groups = moment.routes
        is_under = (segments[..., 2] <= style.cut).any(axis=1)
        is_shown = ((agents == style.chosen) | style.has_routes) & is_under
        parts, owners = self._ground.drape(segments[is_shown])
        colours = _inks(groups[is_shown], INKS)
        is_chosen = agents[is_shown][owners] == style.chosen
        self._drawing.lines("routes", parts[~is_chosen], colours[owners][~is_chosen], 1.5)
        self._drawing.lines("chosen_route", parts[is_chosen], colours[owners][is_chosen], 3.5)

    def _pins(
        self, name: str, places: Floats, colours: list[Colour], eye: Floats, share: float
    ) -> None:
        heights = share * np.linalg.norm(places - eye, axis=1)
        self._drawing.figures(name, PIN, places, heights[:, None] * (0.25, 1), colours)


def key_to(moment: Moment, groups: list[str], by_state: bool) -> list[tuple[str, Colour]]:
    """The colours that are in use, with the number of agents in each."""
    names = [state.name.lower() for state in AgentState] if by_state else groups
    inks = STATE_INKS if by_state else INKS
    counts = np.bincount(moment.states if by_state else moment.groups, minlength=len(names))
    return [
        (f"{name}: {count:,}", inks[number % len(inks)])
        for number, (name, count) in enumerate(zip(names, counts, strict=False))
        if count or not by_state
    ]


def _inks(numbers: Ints | Bytes, inks: list[Colour]) -> Ints:
    return np.array(inks)[numbers % len(inks)]
