"""What steers `fast` over a graph's tiles, and what decides which of its routes need a proof."""

import math

import numpy as np

from navcore.pathfinding.graphs.terrain_graph import TerrainGraph
from navcore.pathfinding.hierarchy.audit import Audit, AuditLimits
from navcore.pathfinding.hierarchy.portal_graph import PortalNodes
from navcore.pathfinding.hierarchy.portal_landmarks import PORTAL_POTENTIALS, PortalHeuristic
from navcore.pathfinding.hierarchy.sweeps import MOST_ARCS, TILE
from navcore.pathfinding.search.landmarks import LandmarkHeuristic, new_targets

# One poor crossing can be a large share of a short route, so one of fewer steps of the median cost
# is always proved.
_PROVEN_STEPS = 240
# It proves every route on a map of so few cells, or with enough landmarks and few enough shortcuts.
_PROVABLE_CELLS, _PROVABLE_LANDMARKS, _PROVABLE_SHORTCUTS = 300_000, 64, 64
# A route swerves from the portals to each link, which no border's loss allows for. Those swerves
# add up along a row of links, but little where links are everywhere and a route has its pick.
# For each of the two cases: the most steps that heeded links may save a route that goes unproved,
# and the least scale to which the others may lower its estimates.
_WITH_FEW_LINKS, _WITH_LINKS_EVERYWHERE = (4, 1.0), (TILE, 0.9)


def portal_heuristic(graph: TerrainGraph, nodes: PortalNodes) -> PortalHeuristic:
    bounds = graph.rough_bounds
    bounds = bounds._replace(quantum=bounds.shortcuts.scale * bounds.quantum)
    rough = LandmarkHeuristic(bounds, new_targets(graph.info.graph.potentials))
    portals = graph.portal_landmarks
    if not graph.guidance.potentials().is_baked:  # The portals' table no longer holds.
        portals = portals._replace(cells=portals.cells[:0], table=portals.table[:0])
    return PortalHeuristic(nodes, rough, portals, np.zeros((1, PORTAL_POTENTIALS), np.uint16))


def _must_prove_all(graph: TerrainGraph) -> bool:
    """Whether every route of `fast` is proved: proofs are quick here, or the audit is unsound.

    The borders' losses know nothing of knight's moves, or of steps that can be taken one way only.
    """
    grid, shortcuts = graph.info.graph, len(graph.bounds.shortcuts.costs)
    has_tight_bounds = grid.potentials >= _PROVABLE_LANDMARKS and shortcuts <= _PROVABLE_SHORTCUTS
    is_measured = grid.neighbours == 8 and graph.cost_params.is_reversible
    return graph.cells <= _PROVABLE_CELLS or has_tight_bounds or not is_measured


def audit_of(graph: TerrainGraph, heuristic: PortalHeuristic, proves_all: bool) -> Audit:
    losses = np.maximum(graph.tiles.losses, graph.portal_landmarks.losses).ravel()
    lossy = np.flatnonzero(losses > 0)
    step = graph.info.graph.typical_arc
    are_everywhere = len(graph.forward.jumps.tails) > len(graph.tiles.arcs)
    most_saving, least_scale = _WITH_LINKS_EVERYWHERE if are_everywhere else _WITH_FEW_LINKS
    proves_all |= _must_prove_all(graph) or graph.rough_bounds.shortcuts.scale < least_scale
    least = math.inf if proves_all else _PROVEN_STEPS * step
    # The tiles overlook a way that is dearer than this, which such a route might do better to take.
    most = MOST_ARCS * graph.least_arc * graph.discounts.least_factor
    limits = AuditLimits(least, most, most_saving * step)
    return Audit(heuristic.nodes, graph.bounds, heuristic.landmarks, lossy, losses[lossy], limits)
