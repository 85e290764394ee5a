"""Writes a saved world."""

from typing import Any

from navcore.crowd.crowd import Crowd
from navcore.crowd.planning.dispatcher import Dispatcher
from navcore.crowd.policy import TABLE_SHAPE
from navcore.crowd.saving.bakes import describe
from navcore.crowd.saving.columns import AGENT_COLUMNS, OBSTACLE_COLUMNS, ROUTE_COLUMNS, stored_type
from navcore.crowd.saving.edits import edit_arrays, saved_links, shut_doors
from navcore.crowd.saving.header import LATEST, WorldHeader, WorldSettings
from navcore.pathfinding.graphs.cache import GraphCache
from navcore.pathfinding.graphs.saved_edits import edits_of
from navcore.storage.bundles import write_bundle


def write_world(
    path: object, graphs: GraphCache, crowd: Crowd, dispatcher: Dispatcher, settings: WorldSettings
) -> None:
    """Store a crowd and its map's edits. The dispatcher must have no search under way."""
    edits, obstacle_bvh = edits_of(graphs), crowd.obstacle_bvh
    header = WorldHeader(
        LATEST.format,
        LATEST.version,
        describe(graphs),
        settings,
        saved_links(edits),
        shut_doors(edits),
        graphs.next_link,
        graphs.next_structure,
        crowd.next_id,
        obstacle_bvh.next_id,
        crowd.ticks,
        dispatcher.searches,
        obstacle_bvh.has_changed,
    )
    # Packing renumbers the agents' corners and waypoints, so it comes first.
    arrays = _columns("routes", ROUTE_COLUMNS, crowd.store.pack(crowd.agents)._asdict())
    crowd.waypoints.pack(crowd.agents)
    arrays |= {"waypoints/points": crowd.waypoints.points, "waypoints/zs": crowd.waypoints.zs}
    arrays |= _columns("agents", AGENT_COLUMNS, crowd.agents)
    arrays |= _columns("obstacles", OBSTACLE_COLUMNS, obstacle_bvh.solids)
    arrays |= {"table": crowd.table.reshape(TABLE_SHAPE), "edges": obstacle_bvh.edges}
    write_bundle(path, header, arrays | edit_arrays(edits))


def _columns(folder: str, columns: dict[str, str], fields: Any) -> dict[str, Any]:
    return {
        f"{folder}/{name}": fields[field].astype(stored_type(fields[field].dtype), copy=False)
        for name, field in columns.items()
    }
