"""Decides whether a route over the tiles needs a proof, on maps where proofs are slow.

Portals cost a long route little, since its small losses at many crossings average out. So a route
goes unproved only if its cost is spread over many tiles, and if what it may have lost at its two
ends, at its links, and at the lossy borders that a better route could cross, is a small share of
that cost.
"""

import math
from typing import NamedTuple

from navcore.arrays import Floats, Floats32, Ints, Ints32
from navcore.jit import helper, inline, wide
from navcore.pathfinding.hierarchy.highways import Highways, is_coarse
from navcore.pathfinding.hierarchy.links import TileLinks
from navcore.pathfinding.hierarchy.portal_graph import PortalNodes, cell_of
from navcore.pathfinding.hierarchy.sweeps import QUANTA_PER_ARC
from navcore.pathfinding.search.chains import FAR
from navcore.pathfinding.search.landmarks import LandmarkHeuristic, least_to, quanta_between
from navcore.pathfinding.search.protocols import Frontier
from navcore.pathfinding.search.solvers import Unidirectional, trace_nodes
from navcore.terrain.tiling import SECTOR_TILES, SPAN, TILE, corner_of

_ROUNDING = 1 + 0.5 / QUANTA_PER_ARC  # The tiles' costs may be under the true ones by this factor.


class AuditLimits(NamedTuple):
    """The limits within which a route of `fast` needs no proof by an exact search."""

    least_cost: float
    most_cost: float
    step: float  # the median cost of an arc
    # Shares of the route's cost.
    longest_leg: float = 1 / 6  # from one portal to the next
    most_lost_at_ends: float = 0.03
    most_lost_at_borders: float = 0.03
    most_lost_at_links: float = 0.03


class Audit(NamedTuple):
    """The `BoundCheck` of a `PortalGraph`."""

    nodes: PortalNodes
    aimed: LandmarkHeuristic  # the search's own
    lossy: Ints  # the borders with a loss: twice a tile, plus one for its west side
    losses: Floats32
    links: TileLinks
    highways: Highways  # the search's own
    swerves: Floats  # by link
    awkward: Ints  # the links for whose swerves a better route might have been passed over
    limits: AuditLimits

    def cost_to_prove(self, solver: Unidirectional) -> float:
        cost = solver.path_cost()
        if self.limits.least_cost <= cost <= self.limits.most_cost:
            route = solver.nodes[: trace_nodes(solver)]
            if _passes(self, route, solver.frontier, cost):
                return 0.0
        return cost * _ROUNDING


@helper
def _passes(audit: Audit, route: Ints32, search: Frontier, cost: float) -> bool:
    start, limits = cell_of(audit.nodes, wide(route[0])), audit.limits
    return (
        _longest_leg(audit, route, search) <= limits.longest_leg * cost
        and _loss_at_ends(audit, route, search) <= limits.most_lost_at_ends * cost
        and _loss_at_links(audit, route) <= limits.most_lost_at_links * cost
        and _borders_lose_little(audit, start, cost)
        and _links_lose_little(audit, start, cost)
    )


@inline
def _link_to(audit: Audit, node: int) -> int:
    """The link by which a route comes to a node, or -1."""
    link = node - len(audit.nodes.portals)
    return link if 0 <= link < len(audit.swerves) else -1


@inline
def _toll_to(audit: Audit, node: int) -> float:
    link = _link_to(audit, node)
    return audit.links.costs[link] if link >= 0 else 0.0


@inline
def _longest_leg(audit: Audit, route: Ints32, search: Frontier) -> float:
    """The most that a route costs on foot from one portal to the next, or a tile of a highway."""
    longest = at_portal = 0.0
    for place in range(len(route)):
        node, last = wide(route[place]), wide(route[max(place - 1, 0)])
        at_portal += _toll_to(audit, node)
        is_highway = max(node, last) < len(audit.nodes.portals) and (
            _cells_apart(audit.nodes, node, last) > TILE
        )
        longest = max(
            longest, (search.cost_to(node) - at_portal) / (SECTOR_TILES if is_highway else 1)
        )
        if node < len(audit.nodes.portals):
            at_portal = search.cost_to(node)
    return longest


@inline
def _loss_at_links(audit: Audit, route: Ints32) -> float:
    """Each link holds a route to a line, which it leaves by a step or more for the next portal."""
    loss = 0.0
    for node in route:
        link = _link_to(audit, wide(node))
        loss += max(audit.swerves[link], audit.limits.step) if link >= 0 else 0.0
    return loss


@inline
def _loss_at_ends(audit: Audit, route: Ints32, search: Frontier) -> float:
    """The most that a route may have lost near its ends, where the borders' losses do not look."""
    first, last = 0, len(route) - 1
    while first < len(route) - 1 and _are_near(audit.nodes, wide(route[0]), wide(route[first])):
        first += 1
    while last > 0 and _are_near(audit.nodes, wide(route[last]), wide(route[-1])):
        last -= 1
    return _most_lost(audit, search, route[: first + 1]) + _most_lost(audit, search, route[last:])


@inline
def _are_near(nodes: PortalNodes, node: int, other: int) -> bool:
    return _cells_apart(nodes, node, other) < TILE


@inline
def _cells_apart(nodes: PortalNodes, node: int, other: int) -> int:
    row, column = divmod(cell_of(nodes, node), nodes.columns)
    other_row, other_column = divmod(cell_of(nodes, other), nodes.columns)
    return max(abs(row - other_row), abs(column - other_column))


@inline
def _most_lost(audit: Audit, search: Frontier, part: Ints32) -> float:
    """What a part of a route costs beyond its links, and the landmarks' bounds between those."""
    here, least = cell_of(audit.nodes, wide(part[0])), 0.0
    for node in part[1:]:
        link = _link_to(audit, wide(node))
        if link >= 0:
            least += _gap(audit, here, audit.links.tails[link]) + audit.links.costs[link]
            here = audit.links.heads[link]
    least += _gap(audit, here, cell_of(audit.nodes, wide(part[-1])))
    return max(search.cost_to(wide(part[-1])) - search.cost_to(wide(part[0])) - least, 0.0)


@inline
def _borders_lose_little(audit: Audit, start: int, cost: float) -> bool:
    """Whether the losses of the borders that a much cheaper path could cross are small in sum."""
    allowance = audit.limits.most_lost_at_borders * cost
    much_cheaper = cost - allowance
    for k in range(len(audit.lossy)):
        tile, is_west = divmod(audit.lossy[k], 2)
        beyond = max(tile - (1 if is_west else audit.nodes.across), 0)
        if is_coarse(audit.highways, tile) and is_coarse(audit.highways, beyond):
            continue
        if _least_through(audit, start, audit.lossy[k]) < much_cheaper:
            allowance -= audit.losses[k]
            if allowance < 0:
                return False
    return True


@inline
def _links_lose_little(audit: Audit, start: int, cost: float) -> bool:
    """The same for the swerves to the links that such a path could take."""
    allowance, links = audit.limits.most_lost_at_links * cost, audit.links
    much_cheaper = cost - allowance
    for link in audit.awkward:
        before = least_to(audit.aimed, start, links.tails[link]) + links.costs[link]
        if (
            before < much_cheaper
            and before + audit.aimed.estimate_from(links.heads[link]) < much_cheaper
        ):
            allowance -= audit.swerves[link]
            if allowance < 0:
                return False
    return True


@inline
def _least_through(audit: Audit, start: int, border: int) -> float:
    """The landmarks' bound on the cost of a path that crosses a border."""
    aimed, columns, least = audit.aimed, audit.nodes.columns, math.inf
    top, left = corner_of(audit.nodes.across, border // 2)
    for along in range(SPAN):
        cell = top * columns + left + along * (columns if border % 2 else 1)
        if cell >= len(aimed.bounds.cells.regions):
            break
        least = min(least, least_to(aimed, start, cell) + aimed.estimate_from(cell))
    return least


@inline
def _gap(audit: Audit, tail: int, head: int) -> float:
    quanta = quanta_between(audit.aimed.bounds, tail, head)
    return math.inf if quanta == FAR else quanta * audit.aimed.bounds.quantum
