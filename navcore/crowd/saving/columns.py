"""The columns of a saved world, and the one place that maps them to the kernels' records.

Each key is a column's name in the file, which docs/map-format.md documents. It must never change.
Each value is the field that holds it now. A column that a file lacks gets the field's default, and
one that is not listed is ignored. So fields can be added, renamed, reordered, resized or dropped
with no new version of the format.
"""

from typing import Any

import numpy as np

from navcore.schema.agents import AGENT_PARAMETERS

# Under "agents/".
AGENT_COLUMNS = {
    "id": "id",
    "profile": "profile",
    **{f"parameters/{parameter.name}": parameter.name for parameter in AGENT_PARAMETERS},
    "motion/position": "position",
    "motion/z": "ground_z",
    "motion/on_floor": "on_floor",
    "motion/velocity": "velocity",
    "motion/velocity_z": "climb",
    "motion/ground_speed": "pace",
    "motion/throttle": "throttle",
    "motion/state": "state",
    "motion/events": "events",
    "motion/woken": "woken",
    "motion/step_refused": "step_refused",
    "mobility/speed_model": "speed_model",
    "mobility/critical_slope": "critical_slope",
    "mobility/max_up": "max_up",
    "mobility/max_down": "max_down",
    "mobility/max_across": "max_across",
    "route/leg": "leg",
    "route/last_corner": "last_corner",
    "route/route_end": "route_end",
    "route/detour_rest": "detour_rest",
    "route/goal": "goal",
    "route/goal_z": "goal_z",
    "route/leg_start": "leg_start",
    "route/leg_heading": "leg_heading",
    "route/leg_length": "leg_length",
    "route/along_leg": "along",
    "route/after_leg": "after_leg",
    "route/arrival_distance": "reach",
    "route/goal_speed": "goal_speed",
    "route/chasing": "chasing",
    "route/goal_moved": "goal_moved",
    "steering/sight": "sight",
    "steering/course": "course",
    "steering/swerve": "swerve",
    "steering/blocker": "blocker",
    "steering/q_state": "situation",
    "steering/action": "action",
    "steering/turn": "turn",
    "steering/side": "side",
    "steering/decision_timer": "hold",
    "steering/decided": "decided",
    "steering/escaping": "escaping",
    "steering/halted": "halted",
    "progress/offset": "offset",
    "progress/remaining": "remaining",
    "progress/least_remaining": "least_remaining",
    "progress/way_round": "way_round",
    "progress/walked_round": "walked_round",
    "progress/stall_time": "stall",
    "progress/review_timer": "review",
    "progress/remaining_at_retry": "remaining_at_retry",
    "progress/retries": "retries",
    "progress/failures": "failures",
    "claim/way": "way",
    "claim/held_time": "held",
    "claim/glance_timer": "glance",
    "claim/confined_time": "confined",
    "claim/claim": "claim",
    "claim/insistence": "insistence",
    "yielding/way_out": "way_out",
    "yielding/waited": "waited",
    "yielding/thwarted": "thwarted",
    "yielding/home": "home",
    "yielding/home_z": "home_z",
    "yielding/kept_out": "kept_out",
    "yielding/tries": "tries",
    "yielding/displaced": "displaced",
    "yielding/returns_to": "returns_to",
    "link/link": "link",
    "link/link_time": "link_time",
    "link/bends_passed": "bends_passed",
    "link/stopping": "stopping",
    "orders/destination": "destination",
    "orders/destination_z": "destination_z",
    "orders/drive_velocity": "drive_velocity",
    "orders/glides": "glides",
    "orders/target": "target",
    "orders/keep_distance": "keep_distance",
    "orders/flees": "flees",
    "orders/alarmed": "alarmed",
    "orders/urged": "urged",
    "orders/caught_up": "caught_up",
    "orders/crowded_out": "crowded_out",
    "orders/goal_blocked": "goal_blocked",
    "orders/group": "group",
    "orders/slot": "slot",
    "orders/rally_point": "rally_point",
    "planning/needs_plan": "needs_plan",
    "planning/outdated": "outdated",
    "planning/stuck": "stuck",
    "planning/queued": "queued",
    "planning/planned": "planned",
    "planning/cut_off": "cut_off",
    "planning/review_pause": "pause",
    "planning/diverted_time": "bound",
    "planning/urgency": "urgency",
    "planning/waits": "waits",
    "planning/restarts": "restarts",
    "planning/start_cell": "start_cell",
    "planning/destination_cell": "destination_cell",
    "planning/route_cost": "route_cost",
    "learning/q_entry": "q_entry",
    "learning/reward": "reward",
    "learning/touching": "touching",
    "learning/touched": "touched",
    "learning/last_remaining": "last_remaining",
}
# The fields that loading works out, and so have no column.
DERIVED_AGENT_FIELDS = "graph", "node", "elbow_room"
DERIVED_OBSTACLE_FIELDS = "lowest_ground", "highest_ground"
# Under "obstacles/".
OBSTACLE_COLUMNS = {
    "id": "id",
    "centre": "origin",
    "rotation": "turn",
    "padding": "reach",
    "underside": "underside",
    "top": "top",
    "layers": "layers",
    "first_edge": "first_edge",
    "stop_edge": "stop_edge",
    "velocity": "velocity",
    "mobile": "mobile",
    "rest_time": "rested",
    "planning": "planning",
    "on_terrain": "on_terrain",
    "glides": "glides",
    "destination": "destination",
    "drive_velocity": "drive_velocity",
}
# Under "routes/", for the fields of `RouteArrays`.
ROUTE_COLUMNS = {
    "corners": "corners",
    "zs": "zs",
    "links": "links",
    "seconds": "seconds",
    "distances": "distances",
    "stretch_ends": "stretch_ends",
}

_STORED = {"b": np.bool_, "i": np.int64, "u": np.int64, "f": np.float64, "c": np.complex128}


def stored_type(kind: np.dtype[Any]) -> type:
    """A column's type in the file: the widest of its kind, however narrow the field is."""
    return _STORED[kind.kind]
