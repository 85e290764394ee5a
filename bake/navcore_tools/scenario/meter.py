"""Adds up what agents walk, by the functions that measure a `Route`."""

import math

import numpy as np

from navcore import Map
from navcore.arrays import Bools, Floats, Ints
from navcore.internal.maps import (
    Objective,
    as_baked,
    as_climbed,
    as_points,
    cost_rate,
    graphs_of,
    heights_at,
    line_costs,
    surface_of,
)
from navcore_tools.scenario.settings import Scenario

_OFF_TERRAIN = 0.01  # m


class Meter:
    """An odometer for each agent. `totals` has distance, climb and energy; `loads` the kg held."""

    def __init__(self, scenario: Scenario, terrain: Map, groups: Ints) -> None:
        self.totals = np.zeros((len(groups), 3))
        self.loads = np.array([scenario.load_of(name) for name in scenario.groups], float)[groups]
        self._groups, self._bare = groups, as_baked(surface_of(terrain))
        self._has_structures = bool(scenario.terrain.structures)
        cover, self._ways = graphs_of(terrain).shared.cover, []
        for name in scenario.groups:
            profile = scenario.profile_of(name)
            # What has been walked counts, even where a sidestep was past the limits.
            cost_params = profile.cost_params.on_floors._replace(
                objective=Objective.ENERGY.value, speed=float(scenario.speed_of(name))
            )
            self._ways.append(
                (self._bare._replace(factors=cover.slowing_of(profile.name)), cost_params)
            )

    def add(self, agents: Ints, before: Floats, after: Floats) -> None:
        if self._has_structures:
            on_terrain = self._are_on_terrain(before) & self._are_on_terrain(after)
            self._add_on_floors(agents[~on_terrain], (after - before)[~on_terrain])
            agents, before, after = agents[on_terrain], before[on_terrain], after[on_terrain]
        self._add_on_terrain(agents, before, after)

    def _are_on_terrain(self, rows: Floats) -> Bools:
        return np.asarray(
            np.abs(heights_at(self._bare, as_points(rows)) - rows[:, 2]) < _OFF_TERRAIN
        )

    def _add_on_floors(self, agents: Ints, steps: Floats) -> None:
        """Steps to or from a floor count as straight."""
        for agent, (east, north, rise) in zip(agents.tolist(), steps.tolist(), strict=True):
            run, (_, cost_params) = math.hypot(east, north), self._ways[self._groups[agent]]
            slope = as_climbed(rise / max(run, 1e-9))
            rate = cost_rate(cost_params._replace(load=self.loads[agent]), slope)
            self.totals[agent] += math.hypot(run, rise), max(rise, 0.0), rate * run

    def _add_on_terrain(self, agents: Ints, before: Floats, after: Floats) -> None:
        starts, ends = as_points(before), as_points(after)
        runs = np.abs(ends - starts)
        # On fine terrain one step spans several cells, whose ups and downs all count.
        pieces = max(math.ceil(4 * runs.max(initial=0) / self._bare.cell_size), 1)
        points = starts + np.outer(np.arange(pieces + 1) / pieces, ends - starts)
        heights = heights_at(self._bare, points.ravel()).reshape(points.shape)
        rises = _or_zero(heights[1:] - heights[:-1])
        self.totals[agents, 0] += np.hypot(runs / pieces, rises).sum(axis=0)
        self.totals[agents, 1] += np.maximum(rises, 0).sum(axis=0)
        groups, loads = self._groups[agents], self.loads[agents]
        for group, load in set(zip(groups.tolist(), loads.tolist(), strict=True)):
            (surface, cost_params), alike = self._ways[group], (groups == group) & (loads == load)
            energies = line_costs(
                surface, cost_params._replace(load=load), starts[alike], ends[alike]
            )
            self.totals[agents[alike], 2] += _or_zero(energies)


def _or_zero(values: Floats) -> Floats:
    """Zero what is not finite: a step's straight line can clip a hole that the agent went round."""
    return np.where(np.isfinite(values), values, 0.0)
