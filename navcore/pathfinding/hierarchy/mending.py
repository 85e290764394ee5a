"""Mends the portals' potentials where tiles or links have changed, all the columns at once."""

from typing import NamedTuple

from navcore.arrays import Bools, Halves, Ints
from navcore.graph import Arcs
from navcore.jit import helper, inline, kernel, wide
from navcore.jit.vectors import largest_fall
from navcore.pathfinding.hierarchy.portal_graph import PortalGraph, arcs_of_portal
from navcore.pathfinding.hierarchy.portals import NO_PORTAL, PER_SIDE
from navcore.pathfinding.hierarchy.sweeps import TARGETS
from navcore.pathfinding.hierarchy.tiles import OWN, portal_in


class PortalMending(NamedTuple):
    """A table with a row for each portal and then each link's landing, and the work left on it."""

    table: Halves
    quantum: float
    tolerance: float  # quanta. Each move of a portal gains a little, which is not worth spreading.
    are_stale: Bools  # by tile
    are_covered: Bools  # by link: whether the table allows for it
    landed: Ints  # the links, in order of the tiles in which they end
    firsts: Ints  # by tile, and one more: its first in `landed`


@kernel
def mend_portals(graph: PortalGraph, mending: PortalMending, arcs: Arcs) -> None:
    """Bellman and Ford's method by tiles, in sweeps from each corner of the map by turns."""
    down, across, are_stale = graph.nodes.down, graph.nodes.across, mending.are_stale
    sweep, has_worked = 0, True
    while has_worked:
        has_worked = False
        for i in range(down):
            for j in range(across):
                row = down - 1 - i if sweep & 1 else i
                tile = row * across + (across - 1 - j if (sweep ^ sweep >> 1) & 1 else j)
                if are_stale[tile]:
                    are_stale[tile], has_worked = False, True
                    _relax_tile(graph, mending, tile, arcs)
        sweep += 1


@helper
def _relax_tile(graph: PortalGraph, mending: PortalMending, tile: int, arcs: Arcs) -> None:
    portals = graph.nodes.portals
    for slot in range(TARGETS):
        portal = portal_in(graph.nodes.across, tile, slot)
        if portals[portal] != NO_PORTAL:
            _relax(graph, mending, portal, arcs, arcs_of_portal(graph, tile, slot, arcs, wide(0)))
    for link in mending.landed[mending.firsts[tile] : mending.firsts[tile + 1]]:
        if mending.are_covered[link]:
            landing = len(portals) + link
            _relax(graph, mending, landing, arcs, graph.list_arcs(landing, arcs))


@helper
def _relax(graph: PortalGraph, mending: PortalMending, tail: int, arcs: Arcs, count: int) -> None:
    """Lower the tail's costs to the landmarks, and its heads' costs from them."""
    table, portals = mending.table, len(graph.nodes.portals)
    for arc in range(count):
        head, quanta = arcs.heads[arc], arcs.costs[arc] / mending.quantum
        if head >= portals and not mending.are_covered[head - portals]:
            continue
        if not largest_fall(table, tail, table, head) > quanta + mending.tolerance:
            continue
        step, highs, lows = round(quanta), table[tail], table[head]
        tail_gain = head_gain = 0
        for column in range(0, len(highs), 2):
            to_gain = max(wide(highs[column]) - wide(lows[column]) - step, 0)
            from_gain = max(wide(highs[column + 1]) - wide(lows[column + 1]) - step, 0)
            highs[column] -= to_gain
            lows[column + 1] += from_gain
            tail_gain, head_gain = tail_gain | to_gain, head_gain | from_gain
        if tail_gain:
            _mark_tiles(graph, mending.are_stale, tail)
        if head_gain:
            _mark_tiles(graph, mending.are_stale, head)


@kernel
def mark_tiles(graph: PortalGraph, nodes: Ints, are_stale: Bools) -> None:
    for node in nodes:
        _mark_tiles(graph, are_stale, node)


@inline
def _mark_tiles(graph: PortalGraph, are_stale: Bools, node: int) -> None:
    """Mark the tiles that hold the arcs to and from a node."""
    nodes, link = graph.nodes, node - len(graph.nodes.portals)
    if link < 0:
        own, slot = divmod(node, OWN)
        are_stale[own] = are_stale[own - (nodes.across if slot < PER_SIDE else 1)] = True
    else:
        are_stale[graph.links.tail_tiles[link]] = are_stale[graph.links.head_tiles[link]] = True
