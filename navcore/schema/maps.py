"""The queries and edits of a map. `navcore.Map` documents their arguments in full."""

from navcore import limits
from navcore.schema import wire
from navcore.schema.operations import CELLS, NODES, MapEdit, MapQuery
from navcore.schema.wire import FLAG, FLAGS, FLOATS, FLOATS32, INTEGER, NAME, NUMBER, POINT, POINTS

PROFILE = NAME("profile", None)
PROFILES = wire.NAMES("profiles", None)
RADIUS = NUMBER("radius", None, "m", 0, 1000)
SNAP = NUMBER("snap", None, "m", 0)
THREADS = INTEGER("threads", None, least=1)
PLANNER = NAME("planner", "auto")
MAX_EXCESS = NUMBER("max_excess", None, least=0)
MODEL = NAME("model", None)

_START = POINT("start", noun="the start")
_GOAL = POINT("goal", noun="the goal")
_LINK_ENDS = POINT("start", noun="the link's start"), POINT("end", noun="the link's end")
_VIA = POINTS("via", None, note="for one pair only")
_WINDOW = wire.INTS("window", None, note="its first row and column, and how many of each")
_PARTIAL = FLAG("partial", False)
_BUDGET = INTEGER("budget", None, "expansions", 0)
_PLANNING = PROFILE, PLANNER, FLAG("smooth", True)
_SIGHT = (
    FLOATS("eye_height", 1.7, "m", 0),
    FLOATS("target_height", 1.7, "m", 0),
    wire.DISTANCES("max_distance", None, "m", 0),
    wire.STRICT_FLAG("curvature", True),
    NUMBER("refraction", None, "", -1, 1),
)


class GetHeights(MapQuery):
    """The elevation of each cell, with NaN for a hole."""

    facade = "property"
    extra_arguments = _WINDOW, INTEGER("edition", None)
    results = (FLOATS32("heights", unit="m"),)
    extra_results = (INTEGER("edition"),)
    axes = (CELLS,)


class GetMesh(MapQuery):
    """The terrain's and the structures' triangles as a glTF mesh, with axes east, up, south."""

    facade = None
    arguments = wire.NAMES("parts", None), _WINDOW
    results = (wire.FILE("glb"),)


class GetNodes(MapQuery):
    """The centre of each cell, or of each of a level's polygons."""

    facade = "property"
    results = (POINTS("points"),)
    axes = (NODES,)
    limit = limits.REPLY_BYTES


class GetFloors(MapQuery):
    """A level's polygons as triangles, each with its node."""

    facade = None
    results = POINTS("corners", note="three for each"), wire.INTS("nodes")


class GetWalkable(MapQuery):
    """The ground and the links that a profile can use now, to draw. Large terrain is coarsened."""

    facade = None
    arguments = (PROFILE,)
    results = (
        wire.POINTS32("corners", note="three for each triangle"),
        wire.POINTS32("link_ends", note="a start and an end for each link and direction"),
    )


class GetLinks(MapQuery):
    """The links that were baked into a level, in the order of their ids."""

    facade = "property"
    results = (wire.LINKS("links"),)


class GetDoors(MapQuery):
    """A level's doors, each as a name and a box."""

    facade = "property"
    results = (wire.DOORS("doors"),)


class GetMarks(MapQuery):
    """A level's spawn points and items, each as a class name and a point."""

    facade = "property"
    results = (wire.MARKS("marks"),)


class GetRevision(MapQuery):
    """A number that rises with each edit that changes the map."""

    facade = "property"
    results = (INTEGER("revision"),)


class ToLocal(MapQuery):
    """Converts points from the source's CRS, or another, to local metres."""

    arguments = POINTS("points"), wire.CRS("crs", None)
    results = (wire.CONVERTED_POINTS("points"),)


class ToSource(MapQuery):
    """Converts points from local metres to the source's CRS."""

    arguments = (POINTS("points"),)
    results = (wire.CONVERTED_POINTS("points"),)


class GetRoutes(MapQuery):
    """Finds a path for each pair of a start and a goal."""

    arguments = POINTS("starts"), POINTS("goals"), *_PLANNING, THREADS
    keywords = RADIUS, MAX_EXCESS, MODEL, _PARTIAL, _BUDGET, SNAP
    extra_arguments = (_VIA,)
    results = (wire.ROUTES("routes"),)


class GetRoute(MapQuery):
    """Finds one path, through any waypoints."""

    op = "routes"
    arguments = _START._replace(key="starts"), _GOAL._replace(key="goals"), *_PLANNING
    keywords = _VIA, RADIUS, MAX_EXCESS, MODEL, _PARTIAL, THREADS, _BUDGET, SNAP
    results = (wire.ROUTE("route"),)


class RouteToNearest(MapQuery):
    """Finds the goal that costs least to reach, and the path to it."""

    arguments = _START, POINTS("goals"), *_PLANNING
    keywords = RADIUS, MAX_EXCESS, MODEL, SNAP
    results = INTEGER("goal", None, note="its index, or nil"), wire.ROUTE("route")


class NodeCosts(MapQuery):
    """The least cost of each node from, or to, any of the points."""

    arguments = POINTS("points"), PROFILE, NAME("direction", "from")
    keywords = RADIUS, SNAP
    results = (FLOATS("costs"),)
    axes = (NODES,)


class CostField(NodeCosts):
    """The least cost of each cell from, or to, any of the points."""

    axes = (CELLS,)


class CostFields(MapQuery):
    """For each point, the least cost of each cell from it, or to it."""

    arguments = *NodeCosts.arguments, FLAG("smooth", False), THREADS
    keywords = RADIUS, SNAP
    results = (FLOATS32("costs"),)
    axes = "points", CELLS
    limit = limits.REPLY_BYTES


class NodeHeuristics(MapQuery):
    """For each goal, a model's estimate of the cost to it from each node."""

    arguments = POINTS("goals"), PROFILE, MODEL
    keywords = THREADS, SNAP
    results = (FLOATS32("maps"),)
    axes = "goals", NODES
    limit = limits.REPLY_BYTES


class GetHeuristicMaps(NodeHeuristics):
    """For each goal, a model's estimate of the cost to it from each cell."""

    axes = "goals", CELLS


class HeightAt(MapQuery):
    """The ground's elevation at each point, or NaN."""

    arguments = (POINTS("points"),)
    results = (FLOATS("heights", unit="m"),)
    per_point = True


class NearestWalkable(MapQuery):
    """The nearest walkable place to each point, or NaN if none is within the distance."""

    arguments = POINTS("points"), NUMBER("distance", unit="m", least=0)
    keywords = PROFILE, RADIUS
    results = (POINTS("points"),)
    per_point = True


class Raycast(MapQuery):
    """Whether each straight line can be walked, and the last point on it that can."""

    arguments = POINTS("starts"), POINTS("ends"), PROFILE
    keywords = RADIUS, SNAP
    results = FLAGS("clear"), POINTS("points")
    per_point = True


class Reachable(MapQuery):
    """Whether any path leads from each start to its goal."""

    arguments = POINTS("starts"), POINTS("goals"), PROFILE
    keywords = RADIUS, SNAP
    results = (FLAGS("reachable"),)
    per_point = True


class RandomPoints(MapQuery):
    """Random points that can be reached from the start."""

    arguments = _START, INTEGER("count", least=0), INTEGER("seed", 0, least=0), PROFILE
    keywords = NUMBER("within", None, "m", 0), RADIUS, SNAP
    results = (POINTS("points"),)


class LineOfSight(MapQuery):
    """Whether each observer sees its target past the terrain and the structures."""

    arguments = POINTS("observers"), POINTS("targets")
    keywords = *_SIGHT, THREADS, SNAP
    results = (FLAGS("visible"),)
    per_point = True


class Viewshed(MapQuery):
    """How many of the observers see each cell."""

    arguments = (POINTS("observers"),)
    keywords = *_SIGHT, THREADS, SNAP
    results = (wire.INTS32("counts"),)
    axes = (CELLS,)
    limit = limits.REPLY_BYTES


class Block(MapEdit):
    """Closes an area to paths and agents."""

    arguments = (wire.AREA("area"),)


class Unblock(Block):
    """Opens a blocked area again."""


class ShutDoor(MapEdit):
    """Shuts one of a level's doors."""

    arguments = (NAME("name", key="door"),)


class OpenDoor(ShutDoor):
    """Opens one of a level's doors."""


class ScaleCost(MapEdit):
    """Makes an area cost a multiple of what it was baked to."""

    arguments = wire.AREA("area"), NUMBER("factor", least=0.001, most=1e6)
    keywords = (PROFILES,)


class AddLink(MapEdit):
    """Joins two points with an off-mesh link, whose cost is in the profile's unit."""

    arguments = (
        *_LINK_ENDS,
        NUMBER("cost", least=0),
        INTEGER("capacity", None, least=1),
        FLAG("manual", False),
    )
    keywords = FLAG("two_way", True), PROFILES, SNAP
    results = (wire.ID("link"),)


class RemoveLink(MapEdit):
    """Removes a link that was added."""

    arguments = (wire.ID("link", noun="a link's id"),)


class AddStructure(MapEdit):
    """Places a mesh, such as a house or a bridge, whose floors can be walked."""

    arguments = wire.MESH("mesh"), POINT("at", (0, 0, 0)), NUMBER("angle", 0, "rad")
    results = (wire.ID("structure"),)


class RemoveStructure(MapEdit):
    """Removes a structure that was added."""

    arguments = (wire.ID("structure", noun="a structure's id"),)


class SetHeights(MapEdit):
    """Sets the terrain's heights in a north-up block of cells. NaN digs a hole."""

    arguments = wire.PATCH("patch"), INTEGER("row", 0, least=0), INTEGER("col", 0, least=0)


class Reset(MapEdit):
    """Undoes every edit."""
