"""The graph stage of a level: where one profile's landmarks stand. The rest is made as it loads."""

import numpy as np

from navcore.internal.maps import Profile
from navcore.internal.search import LANDMARKS, MapState, NavmeshGraph, baked_graph, choose_sites
from navcore.storage.manifest import GraphInfo, ProfileInfo, graph_member
from navcore_bake.stages import Parts


def bake_level_graph(shared: MapState, profile: Profile) -> tuple[GraphInfo, Parts]:
    unknown = GraphInfo(8, 1, 1.0, 1.0, LANDMARKS, 1.0)
    graph = baked_graph(shared, ProfileInfo(profile, unknown, {}, {}, "exact"))
    assert isinstance(graph, NavmeshGraph)
    navmesh, components = graph.navmesh, graph.reach.components
    core = np.flatnonzero(components == np.bincount(components[components >= 0]).argmax())
    sites, quantum = choose_sites(navmesh.field, core, navmesh.least_arc)
    regions = len(np.unique(graph.reach.regions()[components >= 0]))
    info = GraphInfo(8, regions, navmesh.least_rate, navmesh.least_arc, LANDMARKS, quantum)
    return info, {graph_member(profile.name, "sites"): graph.points_of(sites)}
