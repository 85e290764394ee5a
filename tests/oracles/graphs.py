"""A navmesh's arcs as one matrix, for scipy's Dijkstra."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from navcore.ground.polygons import BESIDE, PLAIN, marks_at
from navcore.terrain.grid import COLUMNS, ROWS


def _arcs_of_cells(navmesh):
    """Those whose rectangle of cells is all whole."""
    costs, columns = navmesh.terrain.for_field(navmesh.grid).costs, navmesh.grid.columns
    tails, arcs = np.nonzero(np.isfinite(costs))
    is_whole = np.isin(marks_at(navmesh.ground.marks, np.arange(len(costs))), (PLAIN, BESIDE))
    kept = np.ones(len(tails), bool)
    for down, across in np.ndindex(3, 3):
        row = np.sign(ROWS[arcs]) * np.minimum(down, abs(ROWS[arcs]))
        column = np.sign(COLUMNS[arcs]) * np.minimum(across, abs(COLUMNS[arcs]))
        kept &= is_whole[tails + row * columns + column]
    heads = tails + ROWS[arcs] * columns + COLUMNS[arcs]
    return tails[kept], heads[kept], costs[tails, arcs][kept]


def true_costs(graph, sources):
    """(sources, nodes): the least cost from each source, for the graph's radius."""
    navmesh = graph.navmesh
    waypoints, heads, costs, _ = navmesh.assembly.mesh
    owners = np.repeat(np.arange(len(waypoints)), waypoints["stop_arc"] - waypoints["first_arc"])
    arcs = np.concatenate(
        [np.arange(*ends) for ends in waypoints[["first_arc", "stop_arc"]].tolist()]
    )
    parts = [
        (navmesh.cells + owners, heads[arcs], costs[arcs]),
        navmesh.seams[0],
        navmesh.jumps[:3],
    ]
    parts += [_arcs_of_cells(navmesh)] if navmesh.cells else []
    tails, heads, costs = map(np.concatenate, zip(*parts, strict=True))
    fits = np.append(np.ones(navmesh.cells, bool), waypoints["width"] >= 2 * graph.radius - 1e-6)
    order = np.lexsort((costs, heads, tails))
    order = order[(fits[tails] & fits[heads] & np.isfinite(costs))[order]]
    best = order[np.diff([tails[order], heads[order]], prepend=-1).any(axis=0)]
    matrix = csr_array((costs[best] + 1e-300, (tails[best], heads[best])), (graph.node_count,) * 2)
    return dijkstra(matrix, indices=sources)


def assert_planners_agree(
    map, starts, goals, profile=None, radius=None, planners=("exact", "astar")
):
    """Returns the true costs. The default planner must keep its bound."""
    graph, options = map._graph(profile, radius), {"profile": profile, "radius": radius}
    here, there = (map._places(graph, points, None, "point").nodes for points in (starts, goals))
    expected = true_costs(graph, here.clip(0))[np.arange(len(here)), there]
    expected[np.minimum(here, there) < 0] = np.inf
    np.testing.assert_array_equal(map.reachable(starts, goals, **options), np.isfinite(expected))
    for planner in *planners, "auto", "fast":
        routes = map.routes(starts, goals, planner=planner, smooth=False, **options)
        costs = np.array([route.cost for route in routes])
        assert (costs >= expected * (1 - 1e-7) - 1e-6).all(), planner
        assert (
            costs <= expected * (1.05 if planner in ("auto", "fast") else 1 + 1e-7) + 1e-6
        ).all(), planner
    return expected
