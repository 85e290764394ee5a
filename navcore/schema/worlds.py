"""The requests to worlds, and the commands of a tick. `navcore.World` documents the commands."""

from navcore.schema import wire
from navcore.schema.agents import AGENT_PARAMETERS, PositionalParameters
from navcore.schema.maps import MAX_EXCESS, MODEL, PLANNER, PROFILE, SNAP, THREADS
from navcore.schema.operations import MapOperation, TickCommand, WorldOperation
from navcore.schema.wire import FILE, FLAG, FLOATS, IDS, INTEGER, INTS, NAME, NUMBER, POINTS, TOKEN

# A field for each agent parameter, which None leaves as it is. `agents` has its unit and range.
AGENT_FIELDS = tuple(FLOATS(parameter.name, None) for parameter in AGENT_PARAMETERS)
_BY_POSITION = tuple(
    one for one in AGENT_FIELDS if one.name in PositionalParameters.__annotations__
)

_WORLD = TOKEN("world")
_IDS = IDS("ids")
_MOTION = POINTS("to", None), wire.VECTORS("velocity", None, "m/s")
_ASKED = FLAG("remaining", False), FLAG("reasons", False)
_REASONS = INTS("reason_ids"), wire.BYTES("reason_causes"), INTS("reason_obstacles")
_ROUTED = IDS("routes", None, note="the agents whose routes are wanted")
_FRAME_OPTIONS = FLAG("single", False), INTEGER("roster", None)

_TOTALS = TOKEN("watch"), *map(INTEGER, ["next_agent", "next_obstacle", "steps", "searches"])
_AGENTS = _IDS, POINTS("positions"), wire.VECTORS("velocities"), wire.BYTES("states")
FRAME_ARRAYS = *_AGENTS, *map(IDS, ["arrived", "blocked", "replanned", "entered"])  # as in `Frame`
_FRAME = INTEGER("roster"), *FRAME_ARRAYS
_BODIES = *_AGENTS, INTS("profiles"), FLOATS("radii"), FLOATS("heights")
_EXTENTS = FLOATS("reaches"), FLOATS("undersides"), FLOATS("tops")
_OUTLINES = IDS("obstacles"), INTS("edge_counts"), FLOATS("edges"), *_EXTENTS
_ROUTES = INTS("route_counts"), POINTS("route_points"), IDS("route_unknown"), FLAG("routes_cut")


class OpenWorld(MapOperation):
    """Opens a new world on a map, or restores a saved one."""

    changes = True
    arguments = INTEGER("seed", 0, least=0), THREADS, NAME("avoidance", "hybrid")
    keywords = (
        PLANNER,
        MAX_EXCESS,
        MODEL,
        NUMBER("arrival_distance", 0.5, "m", 0.001),
        INTEGER("search_budget", None, "expansions", 1),
        wire.STRICT_FLAG("replan", True),
        wire.LEARNING("learning", None),
        FILE("q_table", None, noun="Q-table"),
        NUMBER("lease", None, "s", 0.1),
    )
    extra_arguments = (FILE("saved", None, note="in place of all but `threads` and `lease`"),)
    results = _WORLD, NUMBER("lease"), *_TOTALS


class Tick(WorldOperation):
    """Applies commands in order, and then steps the world."""

    changes = True
    arguments = _WORLD, wire.COMMANDS("commands", None), NUMBER("dt", None, "s", 0)
    keywords = *_FRAME_OPTIONS, *_ASKED, _ROUTED, wire.ID_PAIR("expect", None)
    results = wire.NESTED("results"), *_TOTALS, *_FRAME, *_ROUTES, FLOATS("remaining"), *_REASONS
    extra_results = NUMBER("planning_ms"), NUMBER("moving_ms")


class Watch(WorldOperation):
    """The frame of the last step, which is empty before the first. Either token will do."""

    arguments = _WORLD, *_FRAME_OPTIONS
    results = INTEGER("steps"), *_FRAME


class Observe(WorldOperation):
    """All that there is to draw of a world. Either token will do."""

    arguments = _WORLD, _ROUTED
    results = NAME("map"), TOKEN("watch"), INTEGER("steps"), *_BODIES, *_OUTLINES, *_ROUTES


class FindCopy(WorldOperation):
    """The copy that a world is on. A watcher's token gets one that can only read."""

    arguments = (_WORLD,)
    results = NAME("map"), TOKEN("copy")


class SaveWorld(WorldOperation):
    """The world as a file, which `open_world` can restore."""

    changes = True  # Searches that are under way begin again.
    arguments = (_WORLD,)
    results = (FILE("saved"),)


class SaveQTable(WorldOperation):
    """The world's Q-table as a file, as it has learnt it so far."""

    arguments = (_WORLD,)
    results = (FILE("q_table"),)


class CloseWorld(WorldOperation):
    """Frees a world."""

    changes = True
    arguments = (_WORLD,)


class Spawn(TickCommand):
    """Adds idle agents."""

    arguments = POINTS("positions"), PROFILE, *_BY_POSITION
    keywords = *(field for field in AGENT_FIELDS if field not in _BY_POSITION), SNAP
    results = (_IDS,)


class Configure(TickCommand):
    """Changes agents' parameters."""

    arguments = (_IDS,)
    keywords = AGENT_FIELDS


class Remove(TickCommand):
    """Removes agents."""

    arguments = (_IDS,)


class Stop(TickCommand):
    """Makes agents idle where they are."""

    arguments = (_IDS,)


class SetGoals(TickCommand):
    """Sends agents to goals."""

    arguments = (
        _IDS,
        POINTS("goals"),
        FLOATS("within", None, "m", 0.001, 1e6),
        wire.STRICT_FLAG("partial", False),
        POINTS("via", None),
        wire.STRICT_FLAG("loop", False),
    )
    keywords = FLAG("together", False), FLOATS("urgency", 0), SNAP


class Follow(TickCommand):
    """Has agents keep within a distance of other agents."""

    arguments = _IDS, IDS("targets", key="others"), FLOATS("distance", 1.0, "m", 0.05, 1e6)


class Flee(TickCommand):
    """Has agents run from other agents, whenever those are within a distance."""

    arguments = _IDS, IDS("threats", key="others"), FLOATS("distance", 20.0, "m", 0.05, 1e6)


class Drive(TickCommand):
    """Moves agents straight to points, or at velocities, with no avoidance."""

    arguments = (_IDS,)
    keywords = _MOTION


class Place(TickCommand):
    """Teleports agents. Their orders stand."""

    arguments = _IDS, POINTS("positions")
    keywords = (SNAP,)


class FinishLinks(TickCommand):
    """Puts agents at the ends of the links that they are on."""

    arguments = (_IDS,)


class AddObstacle(TickCommand):
    """Adds an obstacle for agents to steer round."""

    arguments = (wire.SHAPE("shape"),)
    keywords = (INTEGER("layers", 1),)
    results = (wire.ID("obstacle"),)
    extra_results = (POINTS("centre", note="by which it is moved and turned; its z is 0"),)


class MoveObstacles(TickCommand):
    """Moves obstacles sideways, and turns them."""

    arguments = (IDS("obstacles", key="ids"),)
    keywords = *_MOTION, FLOATS("angle", None, "rad")


class RemoveObstacle(TickCommand):
    """Removes an obstacle."""

    arguments = (wire.ID("obstacle", noun="an obstacle's id"),)
