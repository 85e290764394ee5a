"""What clicks ask of the map: a route, and the cost or the sight from a point."""

import time

import numpy as np

from navcore import Map, NavError, Route, RouteStatus
from navcore.arrays import Floats
from navcore.internal.maps import graphs_of
from navcore_bridge.viewer.moments import EYE_LEVEL, Moment
from navcore_bridge.viewer.overlays import Overlay, cost_overlay, sight_overlay
from navcore_bridge.viewer.subject import Subject
from navcore_bridge.viewer.texts import clock

NO_OVERLAY, COST_FROM, COST_TO = "None", "Cost from the start", "Cost to the goal"
SIGHT, AGENT_SIGHT = "Sight from the start", "Sight of the agent"
_REACH = 2.0  # metres or cells, whichever is more, from a click to open ground
_LEAST_REST = 1.0  # seconds between a moving agent's viewsheds


class Probe:
    """A tab's route and overlay. Each is computed once, and if that fails a note says why."""

    def __init__(self, subject: Subject) -> None:
        self._map = subject.map
        self.ends: list[Floats] = []  # the start, and then the goal
        self.route: Route | None = None
        self.overlay: Overlay | None = None
        self.route_note = self.overlay_note = ""
        self._routed: object = None
        self._overlaid: tuple[object, object] = None, None
        self._rests_until = 0.0
        self.clear()

    def clear(self) -> None:
        self.ends, self.route, self.route_note = [], None, "Click the ground to set a start."

    def forget(self) -> None:
        """Have the route and the overlay computed again, since the map has been edited."""
        self._routed, self._overlaid = None, (None, None)

    def click(self, point: Floats | None, profile: str) -> None:
        """The first click sets the start, the second the goal, and the third begins again."""
        reach = _REACH * max(self._map.cell_size, 1)
        try:
            spot = (
                None if point is None else self._map.nearest_walkable(point, reach, profile=profile)
            )
        except NavError as error:
            self.route_note = _sentence(error)
            return
        if spot is None or np.isnan(spot).any():
            self.route_note = f"There is no ground for {profile} there."
            return
        self.ends = [*self.ends, spot] if len(self.ends) == 1 else [spot]
        self.route, self._routed, self.route_note = None, None, "Click again to set the goal."

    def plan(self, profile: str) -> None:
        if len(self.ends) < 2 or self._routed == profile:
            return
        self._routed, self.route = profile, None
        try:
            self.route = route = self._map.route(self.ends[0], self.ends[1], profile)
        except NavError as error:
            self.route_note = _sentence(error)
            return
        self.route_note = (
            f"{route.length:,.0f} m in {clock(route.time)}, climbing {route.climb:,.0f} m"
            if route.status == RouteStatus.FOUND
            else f"There is no way for {profile}."
        )

    def cover(self, kind: str, profile: str, moment: Moment | None, agent: int) -> None:
        """Compute the overlay of this kind, unless it is up to date."""
        point, eyes = self._anchor(kind, moment, agent)
        what, began = (kind, profile, agent if kind == AGENT_SIGHT else None), time.monotonic()
        question = what, None if point is None else tuple(point)
        is_resting = kind == AGENT_SIGHT and what == self._overlaid[0] and began < self._rests_until
        if question == self._overlaid or is_resting:
            return
        self._overlaid, self.overlay, self.overlay_note = question, None, ""
        if point is None:
            needed = {COST_TO: "a goal", AGENT_SIGHT: "an agent"}.get(kind, "a start")
            self.overlay_note = "" if kind == NO_OVERLAY else f"This needs {needed}."
            return
        try:
            self.overlay = self._overlay(kind, profile, point, eyes)
            self.overlay_note = self.overlay.title
        except NavError as error:
            self.overlay_note = _sentence(error)
        self._rests_until = began + max(_LEAST_REST, 5 * (time.monotonic() - began))

    def _anchor(self, kind: str, moment: Moment | None, agent: int) -> tuple[Floats | None, float]:
        """The overlay's point, and the height of the eyes there."""
        if kind == AGENT_SIGHT and moment and (row := moment.row_of(agent)) is not None:
            return moment.positions[row], EYE_LEVEL * moment.heights[row]
        end = {COST_FROM: 0, SIGHT: 0, COST_TO: 1}.get(kind, 2)
        return self.ends[end] if end < len(self.ends) else None, 1.7

    def _overlay(self, kind: str, profile: str, point: Floats, eyes: float) -> Overlay:
        if kind in (SIGHT, AGENT_SIGHT):
            counts = self._map.viewshed(point, eye_height=eyes)
            return sight_overlay(f"Where eyes {eyes:.1f} m up would see a person", counts)
        costs = self._map.node_costs(point, profile, "to" if kind == COST_TO else "from")
        return cost_overlay(f"Cost for {profile}, in {self._unit(profile)}", costs)

    def _unit(self, profile: str) -> str:
        if isinstance(self._map, Map):
            return graphs_of(self._map).get(profile).profile.unit
        return "that profile's unit"  # A server does not say.


def _sentence(error: NavError) -> str:
    return f"{str(error)[:1].upper()}{str(error)[1:]}."
