"""Answers about a whole graph: exact cost fields and connected regions."""

import math

import numpy as np

from navcore.arrays import Bools, Floats, Ints, Ints32
from navcore.jit import kernel
from navcore.search.astar import NO_NODE, STAMP, UNLIMITED, Search, add_source, restart, resume
from navcore.search.heuristics import Blind
from navcore.search.protocols import Graph

NO_REGION = -1


def cost_field(search: Search, graph: Graph, sources: Ints) -> Floats:
    """By node, the least cost from any source; infinite where there is no path."""
    field = np.empty(len(search.costs))
    _fill_field(search, graph, sources, field)
    return field


@kernel
def _fill_field(search: Search, graph: Graph, sources: Ints, field: Floats) -> None:
    restart(search)
    for source in sources:
        add_source(search, source)
    resume(search, graph, Blind(0.0), NO_NODE, UNLIMITED, False)
    for node in range(len(field)):
        reached = search.stamps[node] == search.counters[STAMP]
        field[node] = search.costs[node] if reached else math.inf


def label_regions(graph: Graph, is_ground: Bools) -> Ints32:
    """Number the parts of a graph in which every arc has a reverse. No path joins two parts."""
    regions = np.full(len(is_ground), NO_REGION, np.int32)
    _flood(graph, is_ground, regions, np.empty_like(regions))
    return regions


@kernel
def _flood(graph: Graph, is_ground: Bools, regions: Ints32, stack: Ints32) -> None:
    region = 0
    for seed in range(len(regions)):
        if regions[seed] != NO_REGION or not is_ground[seed]:
            continue
        regions[seed], stack[0], waiting = region, seed, 1
        while waiting:
            waiting -= 1
            node = int(np.int64(stack[waiting]))
            for arc in range(graph.arc_count(node)):
                other, cost = graph.arc_at(node, arc)
                if cost < math.inf and regions[other] == NO_REGION:
                    regions[other], stack[waiting] = region, other
                    waiting += 1
        region += 1
