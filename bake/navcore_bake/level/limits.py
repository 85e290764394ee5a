"""How large a level may be."""

from navcore.limits import Limit

LEVEL_TRIANGLES = Limit("NAVCORE_MAX_LEVEL_TRIANGLES", 10_000_000, "triangles in one level")
LEVEL_PATCHES = Limit("NAVCORE_MAX_LEVEL_PATCHES", 60_000_000, "patches of surface in one level")
LEVEL_NODES = Limit("NAVCORE_MAX_LEVEL_NODES", 20_000_000, "squares of floor in one level")
LEVEL_HULL_CUTS = Limit("NAVCORE_MAX_LEVEL_HULL_CUTS", 50_000_000, "cuts in one collision hull")
