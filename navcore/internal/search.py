"""Graphs, planners and models. Training and evaluation run the runtime's own search."""

from navcore.arrays import Ints, Ints32
from navcore.graph import NO_NODE, Arcs, Graph, new_arcs
from navcore.pathfinding.batch import Batch
from navcore.pathfinding.building.landmarks import Field, potentials
from navcore.pathfinding.building.sizes import LARGE_CELLS, is_large
from navcore.pathfinding.building.terrain_graph import bake_graph
from navcore.pathfinding.building.workshop import TASKS_AT_ONCE, Arrays, Workshop
from navcore.pathfinding.estimates import heuristic_maps
from navcore.pathfinding.field_batches import fields_of, for_each_field, is_worth_a_batch, paths_of
from navcore.pathfinding.fields.cpu import neighbourly_groups
from navcore.pathfinding.graphs.cache import baked_graph
from navcore.pathfinding.graphs.navmesh_graph import NavmeshGraph
from navcore.pathfinding.graphs.opening import read_map_state
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.scratch import Scratch
from navcore.pathfinding.graphs.state import MapState
from navcore.pathfinding.graphs.terrain_graph import TerrainGraph
from navcore.pathfinding.hierarchy.portal_graph import PortalGraph, cell_of
from navcore.pathfinding.inference.batches import Inference
from navcore.pathfinding.inference.device import CPU, DEVICES, Device, Session
from navcore.pathfinding.inference.model import FEATURE_VERSION, Model, coordinates
from navcore.pathfinding.inference.portable import IDENTITY, OPEN_RATE, PortableModel, is_portable
from navcore.pathfinding.mesh.fields import costs_at
from navcore.pathfinding.mesh.graph import MeshGraph, new_ends
from navcore.pathfinding.mesh.sites import LANDMARKS, choose_sites
from navcore.pathfinding.mesh.solver import MeshSolver
from navcore.pathfinding.planners import (
    EFFORTS,
    LEARNED,
    PLANNERS,
    Planner,
    PlannerChoice,
    keys_for,
    method_for,
)
from navcore.pathfinding.route import STATUSES
from navcore.pathfinding.routes import RouteSettings, plan_routes
from navcore.pathfinding.search.astar import BestFirst, new_search
from navcore.pathfinding.search.bucket_queue import bucket_queue_for, fill_field
from navcore.pathfinding.search.heap import OUTSIDE, Heap, decrease_key, new_heap, pop, slot_of
from navcore.pathfinding.search.landmarks import MOST_QUANTA
from navcore.pathfinding.search.learned import SHARPNESS, LearnedHeuristic
from navcore.pathfinding.search.protocols import UNLIMITED, Heuristic
from navcore.pathfinding.search.solvers import (
    Bidirectional,
    BoundedSuboptimal,
    Solver,
    Unidirectional,
)
from navcore.pathfinding.solver_factories import DEFAULT_RATIO, Method, is_two_way
from navcore.pathfinding.walkable import fans_of, link_ends, walkable_triangles
from navcore.terrain.grid import GridGraph
from navcore.terrain.residence import ALL_PRESENT


def arcs_of(graph: ProfileGraph, backwards: bool) -> GridGraph | MeshGraph:
    """The graph as a kernel takes it, with the arcs that a field follows."""
    if isinstance(graph, NavmeshGraph):
        return graph.navmesh.graph(backwards, new_ends(graph.radius))
    assert isinstance(graph, TerrainGraph)
    return graph.backward if backwards else graph.forward


def shortest_path_tree(graph: ProfileGraph, sources: Ints, backwards: bool) -> Ints32:
    """Each node's parent in a field, or NO_NODE at the sources and out of reach."""
    sources = sources[sources != NO_NODE]
    if isinstance(graph, NavmeshGraph):
        queue = graph.navmesh.new_queue(graph.navmesh.field_width, len(sources))
    else:
        assert isinstance(graph, TerrainGraph)
        grid = graph.backward if backwards else graph.forward
        queue = bucket_queue_for(grid, graph.field_width, len(sources))
    queue.parents.fill(NO_NODE)
    fill_field(queue, arcs_of(graph, backwards), sources)
    return queue.parents[: graph.node_count]
