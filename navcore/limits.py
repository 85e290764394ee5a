"""Named limits, each of which an environment variable of its name overrides."""

import os
from dataclasses import dataclass

from navcore.errors import InputError, LimitError


@dataclass(frozen=True)
class Limit:
    name: str
    default: int
    unit: str

    @property
    def value(self) -> int:
        text = os.environ.get(self.name, "").strip()
        if not text:
            return self.default
        if not (text.isdecimal() and len(text) < 19 and int(text) > 0):
            raise InputError(f"{self.name} must be a positive whole number, not {text[:40]!r}")
        return int(text)

    def check(self, count: int) -> None:
        if count > self.value:
            raise LimitError(
                f"{count:,} {self.unit} are over the limit of {self.value:,}; {self.name} sets it"
            )


CELLS = Limit("NAVCORE_MAX_CELLS", 400_000_000, "cells")
WHOLE_CELLS = Limit("NAVCORE_MAX_WHOLE_CELLS", 40_000_000, "cells that are built in one piece")
MAP_BYTES = Limit("NAVCORE_MAX_MAP_BYTES", 576 << 20, "bytes that a map keeps between calls")
SOURCE_CELLS = Limit("NAVCORE_MAX_SOURCE_CELLS", 400_000_000, "cells in the source raster")
UNPACKED_BYTES = Limit("NAVCORE_MAX_UNPACKED_BYTES", 4 << 30, "bytes in one archive")
PACKED_FILES = Limit("NAVCORE_MAX_PACKED_FILES", 100_000, "files in one archive")
TEXT_BYTES = Limit("NAVCORE_MAX_TEXT_BYTES", 256 << 20, "bytes in one text file")
FEATURES = Limit("NAVCORE_MAX_FEATURES", 5_000_000, "features in one vector layer")
LEVEL_TRIANGLES = Limit("NAVCORE_MAX_LEVEL_TRIANGLES", 10_000_000, "triangles in one level")
LEVEL_PATCHES = Limit("NAVCORE_MAX_LEVEL_PATCHES", 60_000_000, "patches of surface in one level")
VOXEL_COLUMNS = Limit("NAVCORE_MAX_VOXEL_COLUMNS", 200_000_000, "columns of voxels")
LEVEL_HULL_CUTS = Limit("NAVCORE_MAX_LEVEL_HULL_CUTS", 50_000_000, "cuts in one collision hull")
MESH_TRIANGLES = Limit("NAVCORE_MAX_MESH_TRIANGLES", 50_000_000, "triangles in one export")
MATRIX_PAIRS = Limit("NAVCORE_MAX_MATRIX_PAIRS", 25_000_000, "pairs in one matrix")
AGENTS = Limit("NAVCORE_MAX_AGENTS", 1_000_000, "agents")
OBSTACLES = Limit("NAVCORE_MAX_OBSTACLES", 100_000, "obstacles")
CORNERS = Limit("NAVCORE_MAX_CORNERS", 10_000, "corners in one polygon")
TRIANGLES = Limit("NAVCORE_MAX_TRIANGLES", 2_000_000, "triangles in one footprint")
LINKS = Limit("NAVCORE_MAX_LINKS", 100_000, "links")
BARRIERS = Limit("NAVCORE_MAX_BLOCKS", 1_000_000, "blocks")
STRUCTURES = Limit("NAVCORE_MAX_STRUCTURES", 100_000, "structures")
CLEARANCE = Limit("NAVCORE_MAX_CLEARANCE", 64, "cells of clearance")
OBSERVERS = Limit("NAVCORE_MAX_OBSERVERS", 100_000, "observers in one viewshed")
POINTS = Limit("NAVCORE_MAX_POINTS", 10_000_000, "random points in one call")
FIELD_BYTES = Limit("NAVCORE_MAX_FIELD_BYTES", 1 << 30, "bytes of goals' fields in one world")
ROUTES = Limit("NAVCORE_MAX_ROUTES", 1_000_000, "routes in one call")
STEP_SECONDS = Limit("NAVCORE_MAX_STEP_SECONDS", 600, "seconds in one step")
RESULT_BYTES = Limit("NAVCORE_MAX_RESULT_BYTES", 8 << 30, "bytes of fields in one call")
BATCH_BYTES = Limit("NAVCORE_MAX_BATCH_BYTES", 1 << 30, "bytes of heuristic maps in one inference")
CACHE_BYTES = Limit("NAVCORE_MAX_CACHE_BYTES", 256 << 20, "bytes of heuristic maps in one cache")
PAIRS = Limit("NAVCORE_MAX_PAIRS", 2_000_000_000, "pairs of cells in one dataset")
RECORDED = Limit("NAVCORE_MAX_RECORDED", 50_000_000, "positions in one recording")
RUNS = Limit("NAVCORE_MAX_RUNS", 1_000_000, "runs in one sweep")
WORKERS = Limit("NAVCORE_MAX_WORKERS", 1024, "worker processes")
KEPT_BYTES = Limit("NAVCORE_MAX_KEPT_BYTES", 8 << 30, "bytes of inputs that a worker keeps")
MESSAGE_BYTES = Limit("NAVCORE_MAX_MESSAGE_BYTES", 64 << 20, "bytes in one request")
REPLY_BYTES = Limit("NAVCORE_MAX_REPLY_BYTES", 1 << 30, "bytes of routes or maps in one reply")
SIGHT_STEPS = Limit("NAVCORE_MAX_SIGHT_STEPS", 10**11, "steps along lines of sight in one request")
COMMANDS = Limit("NAVCORE_MAX_COMMANDS", 10_000, "commands in one tick")
REQUESTS = Limit("NAVCORE_MAX_REQUESTS", 64, "requests waiting on one connection")
CLIENTS = Limit("NAVCORE_MAX_CLIENTS", 1024, "clients")
LEASE_SECONDS = Limit("NAVCORE_MAX_LEASE_SECONDS", 86_400, "seconds of lease")
OBSERVED_ROUTES = Limit("NAVCORE_MAX_OBSERVED_ROUTES", 1000, "routes for one watcher")
HISTORY_BYTES = Limit("NAVCORE_MAX_HISTORY_BYTES", 256 << 20, "bytes of a watched world's past")
WORLDS = Limit("NAVCORE_MAX_WORLDS", 256, "worlds on one server")
COPIES = Limit("NAVCORE_MAX_COPIES", 1024, "clients' copies of the maps on one server")
SENT_MESH_BYTES = Limit("NAVCORE_MAX_SENT_MESH_BYTES", 256 << 20, "bytes of a server's meshes")
