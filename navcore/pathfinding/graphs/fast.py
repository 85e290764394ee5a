"""What steers `fast` over a graph's tiles, and what decides which of its routes need a proof."""

import math

import numpy as np

from navcore.pathfinding.graphs.terrain_graph import TerrainGraph
from navcore.pathfinding.hierarchy.audit import Audit, AuditLimits
from navcore.pathfinding.hierarchy.portal_graph import PortalGraph, PortalNodes
from navcore.pathfinding.hierarchy.portal_landmarks import PORTAL_POTENTIALS, PortalHeuristic
from navcore.pathfinding.hierarchy.sweeps import MOST_ARCS
from navcore.pathfinding.hierarchy.swerves import swerves_of
from navcore.pathfinding.search.landmarks import LandmarkHeuristic, new_targets

# One poor crossing can be a large share of a short route, so one of fewer steps of the median cost
# is always proved.
_PROVEN_STEPS = 240
# It proves every route on a map of so few cells, or with enough landmarks and few enough shortcuts.
_PROVABLE_CELLS, _PROVABLE_LANDMARKS, _PROVABLE_SHORTCUTS = 300_000, 64, 64
# Among so many links to a tile a route has its pick, and loses little by those that it passes over.
_LINKS_EVERYWHERE = 0.25


def portal_graph(graph: TerrainGraph) -> PortalGraph:
    return graph.guidance.portals.portal_graph()


def portal_heuristic(graph: TerrainGraph, nodes: PortalNodes) -> PortalHeuristic:
    rough = LandmarkHeuristic(graph.rough_bounds, new_targets(graph.info.graph.potentials))
    goal = np.zeros((1, PORTAL_POTENTIALS), np.uint16)
    return PortalHeuristic(nodes, rough, graph.guidance.portals.landmarks(), goal)


def audit_of(
    graph: TerrainGraph, portals: PortalGraph, heuristic: PortalHeuristic, proves_all: bool
) -> Audit:
    losses = np.maximum(graph.tiles.losses, heuristic.portal_landmarks.losses).ravel()
    lossy, links = np.flatnonzero(losses > 0), portals.links
    swerves = swerves_of(links, heuristic.nodes.portals, heuristic.nodes.across)
    are_everywhere = len(swerves) > _LINKS_EVERYWHERE * len(graph.tiles.arcs)
    awkward = np.flatnonzero(swerves * (not are_everywhere))
    limits = audit_limits(graph, proves_all)
    parts = lossy, losses[lossy], links, portals.highways, swerves, awkward
    return Audit(heuristic.nodes, heuristic.landmarks, *parts, limits)


def audit_limits(graph: TerrainGraph, proves_all: bool) -> AuditLimits:
    step = graph.info.graph.typical_arc
    least = math.inf if proves_all or _must_prove_all(graph) else _PROVEN_STEPS * step
    # The tiles overlook a way that is dearer than this, which such a route might do better to take.
    most = MOST_ARCS * graph.least_arc * graph.discounts.least_factor
    return AuditLimits(least, most, step)


def _must_prove_all(graph: TerrainGraph) -> bool:
    """Whether every route of `fast` is proved: proofs are quick here, or the audit is unsound.

    The borders' losses know nothing of knight's moves, or of steps that can be taken one way only.
    """
    grid, shortcuts = graph.info.graph, len(graph.bounds.shortcuts.costs)
    has_tight_bounds = grid.potentials >= _PROVABLE_LANDMARKS and shortcuts <= _PROVABLE_SHORTCUTS
    is_measured = grid.neighbours == 8 and graph.cost_params.is_reversible
    return graph.cells <= _PROVABLE_CELLS or has_tight_bounds or not is_measured
