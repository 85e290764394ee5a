"""Builds one profile's arc costs, connected regions, landmarks and tiles over terrain."""

import numpy as np

from navcore.arrays import Floats, Halves, Ints, Ints32
from navcore.mobility import Profile
from navcore.pathfinding.building.landmarks import MOST_QUANTA, portal_field, potentials
from navcore.pathfinding.building.placement import for_landmarks, nodes_near
from navcore.pathfinding.building.sizes import is_large, landmark_count
from navcore.pathfinding.hierarchy.portal_landmarks import PORTAL_POTENTIALS
from navcore.pathfinding.hierarchy.portals import NO_PORTAL
from navcore.pathfinding.hierarchy.tiles import Tiles, build_tiles
from navcore.pathfinding.search.bucket_queue import bucket_queue_for, fill_field
from navcore.storage.archive import Content
from navcore.storage.manifest import GraphInfo, GraphPart, Neighbours, graph_member
from navcore.terrain.costs import baked_rule, fill_costs
from navcore.terrain.grid import COLUMNS, ROWS, Costs, grid_of, reversed_grid
from navcore.terrain.regions import label_regions
from navcore.terrain.surface import Surface
from navcore.terrain.window import Window
from navcore.threads import available, spread

_ROWS_PER_TASK = 256
_SAMPLE = 1 << 20


def bake_graph(
    surface: Surface, profile: Profile, neighbours: Neighbours
) -> tuple[GraphInfo, dict[str, Content]]:
    costs = _arc_costs(surface, profile, neighbours)
    regions = np.empty(surface.heights.shape, np.int32)
    region_count = label_regions(surface, costs, regions)
    least_arc = (costs.min(axis=0).min(axis=0) / np.hypot(ROWS, COLUMNS)[:neighbours]).min()
    least_arc = float(least_arc) if np.isfinite(least_arc) else surface.cell_size
    typical_arc = _percentile(costs[:, :, :8].ravel(), 50, least_arc)
    count = landmark_count(surface)
    is_reversible = profile.cost_params.is_reversible
    sites = regions.ravel() if is_reversible else _largest_components(surface, costs, regions)
    table, quantum = _cell_potentials(costs, sites, count, least_arc, typical_arc)
    tiles = build_tiles(costs, available())
    used = np.flatnonzero((tiles.portals != NO_PORTAL) & (sites[tiles.portals] >= 0))
    rate = least_arc / surface.cell_size
    info = GraphInfo(neighbours, region_count, rate, typical_arc, is_large(surface), count, quantum)
    parts: dict[GraphPart, np.ndarray] = {
        "costs": costs,
        "regions": regions,
        "landmarks": table.reshape(*regions.shape, count),
        "portals": tiles.portals,
        "arcs": tiles.arcs,
        "trees": tiles.trees,
        "losses": tiles.losses,
        "portal_landmarks": portal_potentials(
            tiles, used, sites, costs.shape[1], least_arc, quantum
        ),
    }
    return info, {graph_member(profile.name, part): array for part, array in parts.items()}


def survey_landmarks(
    surface: Surface, profile: Profile, costs: Costs, info: GraphInfo, least_arc: float
) -> tuple[Halves, float, Ints32]:
    """New potentials for edited ground, the cost of one step in them, and each cell's region."""
    regions = np.empty(surface.heights.shape, np.int32)
    if not label_regions(surface, costs, regions):
        return np.zeros((regions.size, info.potentials), np.uint16), info.quantum, regions.ravel()
    is_reversible = profile.cost_params.is_reversible
    sites = regions.ravel() if is_reversible else _largest_components(surface, costs, regions)
    table, quantum = _cell_potentials(costs, sites, info.potentials, least_arc, info.typical_arc)
    return table, quantum, regions.ravel()


def _arc_costs(surface: Surface, profile: Profile, neighbours: int) -> Costs:
    rows, columns = surface.heights.shape
    costs = np.empty((rows, columns, neighbours), np.float32 if is_large(surface) else np.float64)
    rule = int(baked_rule(profile, has_layers=surface.factors.size > 0))

    def fill(task: int) -> None:
        band = Window(task * _ROWS_PER_TASK, min((task + 1) * _ROWS_PER_TASK, rows), 0, columns)
        fill_costs(surface, profile.cost_params, rule, band, costs)

    spread(fill, -(-rows // _ROWS_PER_TASK), available())
    return costs


def _largest_components(surface: Surface, costs: Costs, regions: Ints32) -> Ints32:
    """Each cell's region if it lies in that region's largest component, and otherwise -1.

    A landmark on a peak that nobody can climb, or in a pit that nobody can leave, tells nothing.
    """
    components = np.empty_like(regions)
    count, is_open = label_regions(surface, costs, components, two_way=True), regions >= 0
    owners, largest = np.empty(count, np.int32), np.empty(regions.max() + 1, np.int32)
    owners[components[is_open]] = regions[is_open]
    by_size = np.argsort(np.bincount(components[is_open]), kind="stable")
    largest[owners[by_size]] = by_size  # The last for each region stands.
    return np.where(components == largest[regions], regions, np.int32(-1)).ravel()


def _percentile(values: Costs, percent: float, least: float) -> float:
    """A percentile of a sample of the finite values, and at least `least`."""
    sample = values[:: len(values) // _SAMPLE | 1]
    sample = sample[np.isfinite(sample)]
    return max(float(np.percentile(sample, percent)), least) if len(sample) else least


def _cell_potentials(
    costs: Costs, regions: Ints32, count: int, least_arc: float, typical_arc: float
) -> tuple[Halves, float]:
    """The cells' table of potentials, and the cost of one step in it."""
    forward, ground = grid_of(costs), np.flatnonzero(regions >= 0)
    places = for_landmarks(count)
    landmarks = [ground[chosen] for chosen in nodes_near(ground, regions, costs.shape[1], places)]

    def field(sources: Ints, backwards: bool) -> Floats:
        queue = bucket_queue_for(forward, 1.5 * least_arc, len(sources), paths=False)
        fill_field(queue, reversed_grid(forward) if backwards else forward, sources)
        return queue.costs

    # Cliffs can make some costs astronomical, and must not coarsen all the rest.
    widest = 1.5 * _percentile(field(landmarks[0], True), 99, least_arc)
    quantum = min(widest, 32 * sum(costs.shape[:2]) * typical_arc) / MOST_QUANTA
    return potentials(field, landmarks, len(regions), quantum), quantum


def portal_potentials(
    tiles: Tiles, used: Ints, regions: Ints32, columns: int, least_arc: float, quantum: float
) -> Halves:
    """The portals' table, whose landmarks are among those that are `used`."""
    cells = tiles.portals.ravel()
    places = for_landmarks(PORTAL_POTENTIALS)
    chosen = nodes_near(cells[used].astype(np.int64), regions, columns, places)
    field = portal_field(tiles, 8 * least_arc)
    return potentials(field, [used[indices] for indices in chosen], len(cells), quantum)
