"""Finds a scenario's places on its map."""

from collections.abc import Sequence

import numpy as np

from navcore import InputError, Map, Route, RouteStatus
from navcore.arrays import Bools, Floats
from navcore.internal.maps import profile_graph, space_of
from navcore_tools.gis.cells import labels_by_cell
from navcore_tools.gis.geography import info_of, metres_along
from navcore_tools.scenario.checking import places_in_order
from navcore_tools.scenario.coordinates import coordinates_of
from navcore_tools.scenario.settings import PlaceSettings, Scenario

PLANNER = "exact"  # A study's routes should be the best ones, whatever the map.


class ScenarioPlaces:
    """A scenario's places: `points` has each (x, y, z), and `notes` any compromise made."""

    def __init__(self, scenario: Scenario, terrain: Map) -> None:
        self._scenario, self._terrain = scenario, terrain
        self.given = coordinates_of(scenario, info_of(terrain), space_of(terrain))
        self.points: dict[str, Floats] = {}
        self.notes: list[str] = []
        # Coordinates come first, since they cannot move to suit the others.
        order = places_in_order(scenario)
        for name in sorted(order, key=lambda name: scenario.places[name].at is None):
            self.points[name] = self._find(name, scenario.places[name], f"places.{name}")

    def route_of(self, name: str, backwards: bool = False) -> Route:
        """A group's best way from its start to its goal, as the map now is."""
        profile, ends = self._scenario.profile_of(name), self._scenario.groups[name].ends
        start, goal = (self.points[end] for end in (ends[::-1] if backwards else ends))
        return self._terrain.route(
            start, goal, profile.name, PLANNER, radius=profile.size[0], threads=1
        )

    def _find(self, name: str, place: PlaceSettings, key: str) -> Floats:
        if place.at is not None:
            space, point = space_of(self._terrain), self.given.places[name]
            return np.asarray(space.rows_of(space.snap(point, None, key))[0])
        if place.along is not None:
            return self._along(place.along, place.share, key)
        return self._pick(name, place, key)

    def _along(self, group: str, share: float, key: str) -> Floats:
        route = self.route_of(group)
        if route.status != RouteStatus.FOUND:
            raise InputError(f"{key}.along: {group} has no route on this terrain")
        metres = metres_along(route.points)
        return np.array([np.interp(share * metres[-1], metres, axis) for axis in route.points.T])

    def _pick(self, name: str, place: PlaceSettings, key: str) -> Floats:
        (rows, columns), size = self._terrain.shape, self._terrain.cell_size
        low, high = np.reshape(place.within, (2, 2)) * (columns - 1, rows - 1) * size
        fit = np.isfinite(self._terrain.heights)
        fit &= self._between(low - size / 2, high + size / 2)
        if not fit.any():
            raise InputError(f"{key}.within: that part of the map has no ground")
        for group in self._visitors(name):
            if not (fit := fit & self._open_to(group, fit)).any():
                raise InputError(
                    f"{key}: {group} can reach no ground that fits it; widen within, or leave "
                    "them out of reachable_by"
                )
        if place.in_sight_of:
            fit &= self._terrain.viewshed(self.points[place.in_sight_of], threads=1) > 0
            if not fit.any():
                raise InputError(f"{key}.in_sight_of: no ground that fits it has that view")
        row, column = np.nonzero(fit)
        cells = np.column_stack(
            [column * size, (rows - 1 - row) * size, self._terrain.heights[fit]]
        )
        if place.near and place.distance:
            cells = self._near(cells, place.near, *place.distance, key)
        rank = cells[:, 2] * {"highest": -1, "lowest": 1}.get(str(place.pick), 0)
        cells = cells[rank == rank.min()]
        return np.asarray(cells[np.linalg.norm(cells[:, :2] - (low + high) / 2, axis=1).argmin()])

    def _between(self, low: Floats, high: Floats) -> Bools:
        y, x = (np.arange(count) * self._terrain.cell_size for count in self._terrain.shape)
        return np.outer(((low[1] <= y) & (y <= high[1]))[::-1], (low[0] <= x) & (x <= high[0]))

    def _near(self, cells: Floats, other: str, least: float, most: float, key: str) -> Floats:
        """The cells at that distance from another place, or else those that miss it least."""
        apart = np.linalg.norm(cells[:, :2] - self.points[other][:2], axis=1)
        miss = np.abs(apart - apart.clip(least, most))
        if miss.min() > 0:
            self.notes.append(
                f"{key}.distance: no ground that fits is {least:,.0f} to {most:,.0f} m from "
                f"{other}, so it is {apart[miss.argmin()]:,.0f} m away"
            )
        return np.asarray(cells[miss == miss.min()])

    def _visitors(self, name: str) -> Sequence[str]:
        """The groups that have to be able to reach a place."""
        listed, groups = self._scenario.places[name].reachable_by, self._scenario.groups
        return [one for one in groups if name in groups[one].ends] if listed is None else listed

    def _open_to(self, name: str, fit: Bools) -> Bools:
        """Where a group can go and return: from its other end, or in the largest fit region."""
        profile, ends = self._scenario.profile_of(name), self._scenario.groups[name].ends
        anchors = [self.points[e] for e in ends if e in self.points and name in self._visitors(e)]
        if not anchors:
            graph = profile_graph(self._terrain, profile.name, profile.size[0])
            regions = labels_by_cell(graph, graph.reach.regions(), missing=-1)
            largest = np.bincount(regions[fit & (regions >= 0)], minlength=1).argmax()
            return np.asarray(regions == largest)
        there, back = (
            self._terrain.cost_field(anchors[0], profile.name, way, radius=profile.size[0])
            for way in ("from", "to")
        )
        return np.asarray(np.isfinite(there + back))
