"""`navcore export corridor`: the cost of the best route through each cell."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from navcore import InputError, checks, limits
from navcore.arrays import Bools, Floats
from navcore.internal.search import NO_NODE, ProfileGraph
from navcore.progress import progress_bar
from navcore_tools.gis.answers import GisExport, Labelled
from navcore_tools.gis.cells import least_by_cell
from navcore_tools.gis.options import GEOJSON, GEOTIFF
from navcore_tools.gis.sites import Sites

_USUAL_EXCESS = 0.05


class _Corridor(NamedTuple):
    """The cost of the best route through each cell, between one pair of ends."""

    ends: dict[str, str]  # the names of its start and goal, if it has one of each
    costs: Floats  # of the best route through each cell
    best: float

    def cells_within(self, excess: float) -> Bools:
        # The sums along the best path differ in their last bits.
        return self.costs <= self.best * (1 + excess + 1e-9)


class _Fields(NamedTuple):
    """Costs by node from the starts and to the goals, each with its site, or with None for all."""

    graph: ProfileGraph
    outward: list[tuple[Floats, Sites | None]]
    inward: list[tuple[Floats, Sites | None]]

    def corridors(self) -> Iterator[_Corridor]:
        """Each pair's corridor, lazily since there may be many. An unconnected pair has none."""
        for (there, start), (back, goal) in itertools.product(self.outward, self.inward):
            if start and goal and start.nodes[0] == goal.nodes[0]:
                continue
            if (best := float((costs := there + back).min())) < math.inf:
                ends = {"from": start.names[0], "to": goal.names[0]} if start and goal else {}
                yield _Corridor(ends, least_by_cell(self.graph, costs), best)


def export_corridors(export: GisExport, max_excess: float | None, all_pairs: bool) -> None:
    """One corridor from any start to any goal, or with `all_pairs` one from each to each.

    If a start is also a goal the first would be just that cell, so `all_pairs` is then implied.
    """
    excess = _USUAL_EXCESS if max_excess is None else checks.number(max_excess, "--max-excess", 0)
    shared = np.intersect1d(export.starts.nodes, export.goals.nodes)
    fields, unit = _fields(export, all_pairs or bool((shared != NO_NODE).any())), export.unit
    surface, inside = np.full(export.info.shape, np.inf), np.zeros(export.info.shape, bool)
    bests = []
    for corridor in fields.corridors():
        cells = corridor.cells_within(excess)
        np.minimum(surface, corridor.costs, out=surface, where=max_excess is None or cells)
        inside |= cells
        bests.append(corridor.best)
    if not bests:
        raise InputError(
            "there is no corridor, since no way leads from --from to another cell of "
            f"--to{export.barred}"
        )

    def outline(corridor: _Corridor) -> Labelled:
        properties = {**corridor.ends, "cost": corridor.best, "unit": unit, "max_excess": excess}
        return corridor.cells_within(excess), lambda _: properties

    def write_outlines(path: Path) -> None:
        export.write_areas(path, map(outline, fields.corridors()))

    costs = (
        f"the best route costs {bests[0]:,.1f}"
        if len(bests) == 1
        else f"the best routes of {len(bests):,} pairs cost {min(bests):,.1f} to {max(bests):,.1f}"
    )
    export.write(
        {
            GEOTIFF: lambda path: export.write_raster(path, surface, "corridor", unit=unit),
            GEOJSON: write_outlines,
        },
        f"{costs} {unit}, and {inside.sum():,} cells are on one within {100 * excess:g}% of that",
    )


def _fields(export: GisExport, all_pairs: bool) -> _Fields:
    graph, starts, goals = export.graph, export.starts, export.goals
    if not all_pairs:
        there, back = graph.field(starts.nodes, False), graph.field(goals.nodes, True)
        return _Fields(graph, [(there, None)], [(back, None)])
    count = len(starts.names) + len(goals.names)
    limits.MATRIX_PAIRS.check(len(starts.names) * len(goals.names))
    limits.RESULT_BYTES.check(8 * count * graph.node_count)
    fields = _Fields(graph, [], [])
    with progress_bar() as report:
        for sites, found, backwards in (
            (starts, fields.outward, False),
            (goals, fields.inward, True),
        ):
            for index, name in enumerate(sites.names):
                report("finding costs", (len(fields.outward) + len(fields.inward)) / count)
                site = Sites([name], sites.points[index, None], sites.nodes[index, None])
                found.append((graph.field(site.nodes, backwards), site))
    return fields
