# Generated from navcore/schema by `python -m navcore_bridge.generate`; do not edit.
# fmt: off
# ruff: noqa
"""A msgspec type for each request, and for each command of a tick."""

from typing import Any, TypedDict, get_args

import msgspec

from navcore import Learning
from navcore.schema import maps, server, worlds
from navcore_bridge import protocol
from navcore_bridge.protocol import CrsText, Name, Names, PackedShape, Token


class HelloRequest(protocol.Request, tag="hello", kw_only=True):
    """Checks the protocol's version, and describes the server's maps and limits."""

    operation = server.Hello
    version: int


class StatsRequest(protocol.Request, tag="stats", kw_only=True):
    """The server's statistics."""

    operation = server.GetStats


class OpenCopyRequest(protocol.Request, tag="open_copy", kw_only=True):
    """Makes a copy of the maps to edit, unless there is one with that token."""

    operation = server.OpenCopy
    copy: Token
    lease: float | None = None
    source: Token | None = None


class CloseCopyRequest(protocol.Request, tag="close_copy", kw_only=True):
    """Lets go of a copy, which is freed as soon as no connection or world uses it."""

    operation = server.CloseCopy
    copy: Token


class GoodbyeRequest(protocol.Request, tag="goodbye", kw_only=True):
    """Lets the server forget its last reply to the request's `client`."""

    operation = server.Goodbye


class HeightsRequest(protocol.MapRequest, tag="heights", kw_only=True):
    """The elevation of each cell, with NaN for a hole."""

    operation = maps.GetHeights
    window: bytes | None = None
    edition: int | None = None


class MeshRequest(protocol.MapRequest, tag="mesh", kw_only=True):
    """The terrain's and the structures' triangles as a glTF mesh, with axes east, up, south."""

    operation = maps.GetMesh
    parts: Names | None = None
    window: bytes | None = None


class NodesRequest(protocol.MapRequest, tag="nodes", kw_only=True):
    """The centre of each cell, or of each of a level's polygons."""

    operation = maps.GetNodes


class FloorsRequest(protocol.MapRequest, tag="floors", kw_only=True):
    """A level's polygons as triangles, each with its node."""

    operation = maps.GetFloors


class WalkableRequest(protocol.MapRequest, tag="walkable", kw_only=True):
    """The ground and the links that a profile can use now, to draw. Large terrain is coarsened."""

    operation = maps.GetWalkable
    profile: Name | None = None


class LinksRequest(protocol.MapRequest, tag="links", kw_only=True):
    """The links that were baked into a level, in the order of their ids."""

    operation = maps.GetLinks


class DoorsRequest(protocol.MapRequest, tag="doors", kw_only=True):
    """A level's doors, each as a name and a box."""

    operation = maps.GetDoors


class MarksRequest(protocol.MapRequest, tag="marks", kw_only=True):
    """A level's spawn points and items, each as a class name and a point."""

    operation = maps.GetMarks


class RevisionRequest(protocol.MapRequest, tag="revision", kw_only=True):
    """A number that rises with each edit that changes the map."""

    operation = maps.GetRevision


class ToLocalRequest(protocol.MapRequest, tag="to_local", kw_only=True):
    """Converts points from the source's CRS, or another, to local metres."""

    operation = maps.ToLocal
    points: bytes
    crs: CrsText | None = None


class ToSourceRequest(protocol.MapRequest, tag="to_source", kw_only=True):
    """Converts points from local metres to the source's CRS."""

    operation = maps.ToSource
    points: bytes


class RoutesRequest(protocol.MapRequest, tag="routes", kw_only=True):
    """Finds a path for each pair of a start and a goal."""

    operation = maps.GetRoutes
    starts: bytes
    goals: bytes
    profile: Name | None = None
    planner: Name = 'auto'
    smooth: bool = True
    threads: int | None = None
    radius: float | None = None
    max_excess: float | None = None
    model: Name | None = None
    partial: bool = False
    budget: int | None = None
    snap: float | None = None
    via: bytes | None = None


class RouteToNearestRequest(protocol.MapRequest, tag="route_to_nearest", kw_only=True):
    """Finds the goal that costs least to reach, and the path to it."""

    operation = maps.RouteToNearest
    start: bytes
    goals: bytes
    profile: Name | None = None
    planner: Name = 'auto'
    smooth: bool = True
    radius: float | None = None
    max_excess: float | None = None
    model: Name | None = None
    snap: float | None = None


class NodeCostsRequest(protocol.MapRequest, tag="node_costs", kw_only=True):
    """The least cost of each node from, or to, any of the points."""

    operation = maps.NodeCosts
    points: bytes
    profile: Name | None = None
    direction: Name = 'from'
    radius: float | None = None
    snap: float | None = None


class CostFieldRequest(protocol.MapRequest, tag="cost_field", kw_only=True):
    """The least cost of each cell from, or to, any of the points."""

    operation = maps.CostField
    points: bytes
    profile: Name | None = None
    direction: Name = 'from'
    radius: float | None = None
    snap: float | None = None


class CostFieldsRequest(protocol.MapRequest, tag="cost_fields", kw_only=True):
    """For each point, the least cost of each cell from it, or to it."""

    operation = maps.CostFields
    points: bytes
    profile: Name | None = None
    direction: Name = 'from'
    smooth: bool = False
    threads: int | None = None
    radius: float | None = None
    snap: float | None = None


class NodeHeuristicsRequest(protocol.MapRequest, tag="node_heuristics", kw_only=True):
    """For each goal, a model's estimate of the cost to it from each node."""

    operation = maps.NodeHeuristics
    goals: bytes
    profile: Name | None = None
    model: Name | None = None
    threads: int | None = None
    snap: float | None = None


class HeuristicMapsRequest(protocol.MapRequest, tag="heuristic_maps", kw_only=True):
    """For each goal, a model's estimate of the cost to it from each cell."""

    operation = maps.GetHeuristicMaps
    goals: bytes
    profile: Name | None = None
    model: Name | None = None
    threads: int | None = None
    snap: float | None = None


class HeightAtRequest(protocol.MapRequest, tag="height_at", kw_only=True):
    """The ground's elevation at each point, or NaN."""

    operation = maps.HeightAt
    points: bytes


class NearestWalkableRequest(protocol.MapRequest, tag="nearest_walkable", kw_only=True):
    """The nearest walkable place to each point, or NaN if none is within the distance."""

    operation = maps.NearestWalkable
    points: bytes
    distance: float
    profile: Name | None = None
    radius: float | None = None


class RaycastRequest(protocol.MapRequest, tag="raycast", kw_only=True):
    """Whether each straight line can be walked, and the last point on it that can."""

    operation = maps.Raycast
    starts: bytes
    ends: bytes
    profile: Name | None = None
    radius: float | None = None
    snap: float | None = None


class ReachableRequest(protocol.MapRequest, tag="reachable", kw_only=True):
    """Whether any path leads from each start to its goal."""

    operation = maps.Reachable
    starts: bytes
    goals: bytes
    profile: Name | None = None
    radius: float | None = None
    snap: float | None = None


class RandomPointsRequest(protocol.MapRequest, tag="random_points", kw_only=True):
    """Random points that can be reached from the start."""

    operation = maps.RandomPoints
    start: bytes
    count: int
    seed: int = 0
    profile: Name | None = None
    within: float | None = None
    radius: float | None = None
    snap: float | None = None


class LineOfSightRequest(protocol.MapRequest, tag="line_of_sight", kw_only=True):
    """Whether each observer sees its target past the terrain and the structures."""

    operation = maps.LineOfSight
    observers: bytes
    targets: bytes
    eye_height: bytes | None = None
    target_height: bytes | None = None
    max_distance: bytes | None = None
    curvature: bool = True
    refraction: float | None = None
    threads: int | None = None
    snap: float | None = None


class ViewshedRequest(protocol.MapRequest, tag="viewshed", kw_only=True):
    """How many of the observers see each cell."""

    operation = maps.Viewshed
    observers: bytes
    eye_height: bytes | None = None
    target_height: bytes | None = None
    max_distance: bytes | None = None
    curvature: bool = True
    refraction: float | None = None
    threads: int | None = None
    snap: float | None = None


class BlockRequest(protocol.MapRequest, tag="block", kw_only=True):
    """Closes an area to paths and agents."""

    operation = maps.Block
    shape: PackedShape | None = None
    mask: bytes | None = None


class UnblockRequest(protocol.MapRequest, tag="unblock", kw_only=True):
    """Opens a blocked area again."""

    operation = maps.Unblock
    shape: PackedShape | None = None
    mask: bytes | None = None


class ShutDoorRequest(protocol.MapRequest, tag="shut_door", kw_only=True):
    """Shuts one of a level's doors."""

    operation = maps.ShutDoor
    door: Name


class OpenDoorRequest(protocol.MapRequest, tag="open_door", kw_only=True):
    """Opens one of a level's doors."""

    operation = maps.OpenDoor
    door: Name


class ScaleCostRequest(protocol.MapRequest, tag="scale_cost", kw_only=True):
    """Makes an area cost a multiple of what it was baked to."""

    operation = maps.ScaleCost
    shape: PackedShape | None = None
    mask: bytes | None = None
    factor: float
    profiles: Names | None = None


class AddLinkRequest(protocol.MapRequest, tag="add_link", kw_only=True):
    """Joins two points with an off-mesh link, whose cost is in the profile's unit."""

    operation = maps.AddLink
    start: bytes
    end: bytes
    cost: float
    capacity: int | None = None
    manual: bool = False
    two_way: bool = True
    profiles: Names | None = None
    snap: float | None = None


class RemoveLinkRequest(protocol.MapRequest, tag="remove_link", kw_only=True):
    """Removes a link that was added."""

    operation = maps.RemoveLink
    link: int


class AddStructureRequest(protocol.MapRequest, tag="add_structure", kw_only=True):
    """Places a mesh, such as a house or a bridge, whose floors can be walked."""

    operation = maps.AddStructure
    digest: Token | None = None
    vertices: bytes | None = None
    triangles: bytes | None = None
    at: bytes | None = None
    angle: float = 0


class RemoveStructureRequest(protocol.MapRequest, tag="remove_structure", kw_only=True):
    """Removes a structure that was added."""

    operation = maps.RemoveStructure
    structure: int


class SetHeightsRequest(protocol.MapRequest, tag="set_heights", kw_only=True):
    """Sets the terrain's heights in a north-up block of cells. NaN digs a hole."""

    operation = maps.SetHeights
    patch: bytes
    columns: int
    row: int = 0
    col: int = 0


class ResetRequest(protocol.MapRequest, tag="reset", kw_only=True):
    """Undoes every edit."""

    operation = maps.Reset


class OpenWorldRequest(protocol.MapRequest, tag="open_world", kw_only=True):
    """Opens a new world on a map, or restores a saved one."""

    operation = worlds.OpenWorld
    seed: int = 0
    threads: int | None = None
    avoidance: Name = 'hybrid'
    planner: Name = 'auto'
    max_excess: float | None = None
    model: Name | None = None
    arrival_distance: float = 0.5
    search_budget: int | None = None
    replan: bool = True
    learning: Learning | None = None
    q_table: bytes | None = None
    lease: float | None = None
    saved: bytes | None = None


class TickRequest(protocol.WorldRequest, tag="tick", kw_only=True):
    """Applies commands in order, and then steps the world."""

    operation = worlds.Tick
    world: Token
    commands: msgspec.Raw = protocol.NO_COMMANDS
    dt: float | None = None
    single: bool = False
    roster: int | None = None
    remaining: bool = False
    reasons: bool = False
    routes: bytes | None = None
    expect: tuple[int, int] | None = None


class WatchRequest(protocol.WorldRequest, tag="watch", kw_only=True):
    """The frame of the last step, which is empty before the first. Either token will do."""

    operation = worlds.Watch
    world: Token
    single: bool = False
    roster: int | None = None


class ObserveRequest(protocol.WorldRequest, tag="observe", kw_only=True):
    """All that there is to draw of a world. Either token will do."""

    operation = worlds.Observe
    world: Token
    routes: bytes | None = None


class FindCopyRequest(protocol.WorldRequest, tag="find_copy", kw_only=True):
    """The copy that a world is on. A watcher's token gets one that can only read."""

    operation = worlds.FindCopy
    world: Token


class SaveWorldRequest(protocol.WorldRequest, tag="save_world", kw_only=True):
    """The world as a file, which `open_world` can restore."""

    operation = worlds.SaveWorld
    world: Token


class SaveQTableRequest(protocol.WorldRequest, tag="save_q_table", kw_only=True):
    """The world's Q-table as a file, as it has learnt it so far."""

    operation = worlds.SaveQTable
    world: Token


class CloseWorldRequest(protocol.WorldRequest, tag="close_world", kw_only=True):
    """Frees a world."""

    operation = worlds.CloseWorld
    world: Token


class SpawnCommand(protocol.Command, tag="spawn", kw_only=True):
    """Adds idle agents."""

    operation = worlds.Spawn
    positions: bytes
    profile: Name | None = None
    radius: bytes | None = None
    speed: bytes | None = None
    height: bytes | None = None
    acceleration: bytes | None = None
    priority: bytes | None = None
    layers: bytes | None = None
    mask: bytes | None = None
    crowding: bytes | None = None
    snap: float | None = None


class ConfigureCommand(protocol.Command, tag="configure", kw_only=True):
    """Changes agents' parameters."""

    operation = worlds.Configure
    ids: bytes
    radius: bytes | None = None
    speed: bytes | None = None
    height: bytes | None = None
    acceleration: bytes | None = None
    priority: bytes | None = None
    layers: bytes | None = None
    mask: bytes | None = None
    crowding: bytes | None = None


class RemoveCommand(protocol.Command, tag="remove", kw_only=True):
    """Removes agents."""

    operation = worlds.Remove
    ids: bytes


class StopCommand(protocol.Command, tag="stop", kw_only=True):
    """Makes agents idle where they are."""

    operation = worlds.Stop
    ids: bytes


class SetGoalsCommand(protocol.Command, tag="set_goals", kw_only=True):
    """Sends agents to goals."""

    operation = worlds.SetGoals
    ids: bytes
    goals: bytes
    within: bytes | None = None
    partial: bool = False
    via: bytes | None = None
    loop: bool = False
    together: bool = False
    urgency: bytes | None = None
    snap: float | None = None


class FollowCommand(protocol.Command, tag="follow", kw_only=True):
    """Has agents keep within a distance of other agents."""

    operation = worlds.Follow
    ids: bytes
    others: bytes
    distance: bytes | None = None


class FleeCommand(protocol.Command, tag="flee", kw_only=True):
    """Has agents run from other agents, whenever those are within a distance."""

    operation = worlds.Flee
    ids: bytes
    others: bytes
    distance: bytes | None = None


class DriveCommand(protocol.Command, tag="drive", kw_only=True):
    """Moves agents straight to points, or at velocities, with no avoidance."""

    operation = worlds.Drive
    ids: bytes
    to: bytes | None = None
    velocity: bytes | None = None


class PlaceCommand(protocol.Command, tag="place", kw_only=True):
    """Teleports agents. Their orders stand."""

    operation = worlds.Place
    ids: bytes
    positions: bytes
    snap: float | None = None


class FinishLinksCommand(protocol.Command, tag="finish_links", kw_only=True):
    """Puts agents at the ends of the links that they are on."""

    operation = worlds.FinishLinks
    ids: bytes


class AddObstacleCommand(protocol.Command, tag="add_obstacle", kw_only=True):
    """Adds an obstacle for agents to steer round."""

    operation = worlds.AddObstacle
    shape: PackedShape
    layers: int = 1


class MoveObstaclesCommand(protocol.Command, tag="move_obstacles", kw_only=True):
    """Moves obstacles sideways, and turns them."""

    operation = worlds.MoveObstacles
    ids: bytes
    to: bytes | None = None
    velocity: bytes | None = None
    angle: bytes | None = None


class RemoveObstacleCommand(protocol.Command, tag="remove_obstacle", kw_only=True):
    """Removes an obstacle."""

    operation = worlds.RemoveObstacle
    obstacle: int


class TickReply(TypedDict, total=False):
    """A tick's reply. Its arrays stay in the message, which saves a copy."""

    id: int | None
    status: str
    message: str
    results: Any
    watch: Any
    next_agent: Any
    next_obstacle: Any
    steps: Any
    searches: Any
    roster: Any
    ids: memoryview
    positions: memoryview
    velocities: memoryview
    states: memoryview
    arrived: memoryview
    blocked: memoryview
    replanned: memoryview
    entered: memoryview
    route_counts: memoryview
    route_points: memoryview
    route_unknown: memoryview
    routes_cut: Any
    remaining: memoryview
    reason_ids: memoryview
    reason_causes: memoryview
    reason_obstacles: memoryview
    planning_ms: Any
    moving_ms: Any


AnyRequest = (
    HelloRequest
    | StatsRequest
    | OpenCopyRequest
    | CloseCopyRequest
    | GoodbyeRequest
    | HeightsRequest
    | MeshRequest
    | NodesRequest
    | FloorsRequest
    | WalkableRequest
    | LinksRequest
    | DoorsRequest
    | MarksRequest
    | RevisionRequest
    | ToLocalRequest
    | ToSourceRequest
    | RoutesRequest
    | RouteToNearestRequest
    | NodeCostsRequest
    | CostFieldRequest
    | CostFieldsRequest
    | NodeHeuristicsRequest
    | HeuristicMapsRequest
    | HeightAtRequest
    | NearestWalkableRequest
    | RaycastRequest
    | ReachableRequest
    | RandomPointsRequest
    | LineOfSightRequest
    | ViewshedRequest
    | BlockRequest
    | UnblockRequest
    | ShutDoorRequest
    | OpenDoorRequest
    | ScaleCostRequest
    | AddLinkRequest
    | RemoveLinkRequest
    | AddStructureRequest
    | RemoveStructureRequest
    | SetHeightsRequest
    | ResetRequest
    | OpenWorldRequest
    | TickRequest
    | WatchRequest
    | ObserveRequest
    | FindCopyRequest
    | SaveWorldRequest
    | SaveQTableRequest
    | CloseWorldRequest
)


AnyCommand = (
    SpawnCommand
    | ConfigureCommand
    | RemoveCommand
    | StopCommand
    | SetGoalsCommand
    | FollowCommand
    | FleeCommand
    | DriveCommand
    | PlaceCommand
    | FinishLinksCommand
    | AddObstacleCommand
    | MoveObstaclesCommand
    | RemoveObstacleCommand
)


MESSAGES: dict[str, Any] = {kind.operation.op: kind for kind in get_args(AnyRequest | AnyCommand)}
